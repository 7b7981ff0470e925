/* `flame`: an interactive flame graph. */
#include "render/flame/flame.h"

#include <unistd.h>

#include "cli/command.h"
#include "render/html/offline_page.h"

/* flamegraph.pl takes abbreviations, and some have become the usual spelling. */
static sm_option_id spelling(const sm_args *args, sm_option_id full, sm_option_id abbreviated)
{
    return sm_args_has(args, full) ? full : abbreviated;
}

static void read_text(const sm_args *args, sm_option_id id, const char **value)
{
    const char *text = sm_args_text(args, id);
    if (text && *text)
        *value = text;
}

static bool parse_amount(sm_slice text, sm_decimal *value)
{
    return sm_parse_decimal(text, 0, SM_MAX_PLACES, value) == SM_OK && value->digits >= 0;
}

static sm_status read_positive(const sm_args *args, sm_option_id id, sm_decimal *value, sm_error *error)
{
    const char *text = sm_args_text(args, id);
    if (!text || (parse_amount(sm_slice_of(text), value) && value->digits))
        return SM_OK;
    return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs a number above 0, not '%s'", sm_options[id].name,
                   text);
}

static sm_status read_size(const sm_args *args, sm_option_id id, unsigned max, double *value, sm_error *error)
{
    sm_decimal size = {0};
    SM_TRY(read_positive(args, id, &size, error));
    if (size.digits)
        *value = (double)size.digits / (double)sm_power_of_ten(size.places);
    return *value <= max ? SM_OK
                         : sm_fail(error, SM_ERR_ARGUMENT, "--%s is at most %u", sm_options[id].name, max);
}

static sm_status read_font(const sm_args *args, sm_font *font, sm_error *error)
{
    read_text(args, SM_OPT_FONTTYPE, &font->family);
    if (sm_args_has(args, SM_OPT_FONTTYPE))
        font->advance = 0.59;
    SM_TRY(read_size(args, SM_OPT_FONTSIZE, 1000, &font->size_px, error));
    return read_size(args, SM_OPT_FONTWIDTH, 10, &font->advance, error);
}

static sm_status read_style(const sm_args *args, sm_flame_style *style, sm_error *error)
{
    style->icicle = sm_args_has(args, SM_OPT_INVERTED);
    if (style->icicle)
        style->title = "Icicle Graph";
    if (sm_args_has(args, SM_OPT_FLAMECHART))
        style->title = "Flame Chart";
    read_text(args, SM_OPT_TITLE, &style->title);
    read_text(args, SM_OPT_SUBTITLE, &style->subtitle);
    read_text(args, SM_OPT_NOTES, &style->description);
    read_text(args, SM_OPT_NAMETYPE, &style->name_type);
    SM_TRY(sm_args_number(args, SM_OPT_WIDTH, 50, 1000000, &style->width_px, error));
    SM_TRY(sm_args_number(args, SM_OPT_HEIGHT, 1, 1000, &style->row_px, error));
    return read_font(args, &style->font, error);
}

static sm_status read_colors(const sm_args *args, sm_flame_options *options, sm_error *error)
{
    unsigned palette = options->palette;
    SM_TRY(
        sm_args_choice(args, spelling(args, SM_OPT_COLORS, SM_OPT_COLOR), sm_palette_names, &palette, error));
    options->palette = (sm_palette)palette;
    if (sm_args_has(args, spelling(args, SM_OPT_COLORS, SM_OPT_COLOR)))
        options->style.background = sm_palette_background(options->palette);
    options->swaps_colors = sm_args_has(args, SM_OPT_NEGATE);
    const char *text = sm_args_text(args, spelling(args, SM_OPT_BGCOLORS, SM_OPT_BGCOLOR));
    if (!text || sm_background_parse(sm_slice_of(text), &options->style.background))
        return SM_OK;
    return sm_fail(error, SM_ERR_ARGUMENT, "--bgcolors needs yellow, blue, green, grey or #rrggbb, not '%s'",
                   text);
}

static sm_status read_limits(const sm_args *args, sm_flame_options *options, sm_error *error)
{
    SM_TRY(sm_args_number(args, SM_OPT_DEPTH, 0, INT32_MAX, &options->max_depth, error));
    const char *text = sm_args_text(args, SM_OPT_MINWIDTH);
    if (!text)
        return SM_OK;
    /* Someone who names a width gets that width, however large the file. */
    options->max_bytes = 0;
    sm_slice number = sm_slice_of(text);
    options->min_width_is_percent = sm_slice_ends(number, "%");
    number.size -= options->min_width_is_percent;
    if (parse_amount(number, &options->min_width))
        return SM_OK;
    return sm_fail(error, SM_ERR_ARGUMENT,
                   "--minwidth needs pixels, such as 0.5, or a share, such as 1%%, not '%s'", text);
}

static sm_status read_options(const sm_args *args, sm_flame_options *options, sm_error *error)
{
    read_text(args, SM_OPT_COUNTNAME, &options->count_name);
    SM_TRY(read_positive(args, SM_OPT_FACTOR, &options->factor, error));
    SM_TRY(read_positive(args, SM_OPT_TOTAL, &options->total, error));
    SM_TRY(read_style(args, &options->style, error));
    SM_TRY(read_colors(args, options, error));
    return read_limits(args, options, error);
}

static sm_status draw_chart(sm_session *session, const sm_flame_options *options)
{
    const char *on_sums = sm_args_first_of(&session->args, SM_OPTION_LIST(SM_OPT_INVERT, SM_OPT_REVERSE));
    on_sums = on_sums ? on_sums : sm_load_option_on_sums(&session->options);
    if (on_sums)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "--%s works on sums, and --flamechart keeps single events", on_sums);
    session->options.read.events = SM_EVENTS_KEEP;
    SM_TRY(sm_session_query(session));
    return sm_flame_chart_write(&session->query, options, &session->output);
}

static sm_status draw_svg(sm_session *session)
{
    const sm_args *args = &session->args;
    sm_flame_options options = sm_flame_defaults();
    SM_TRY(read_options(args, &options, &session->error));
    if (sm_args_has(args, SM_OPT_FLAMECHART))
        return draw_chart(session, &options);
    session->options.compares_two_counts = true;
    SM_TRY(sm_session_query(session));
    bool invert = sm_args_has(args, SM_OPT_INVERT) || sm_args_has(args, SM_OPT_REVERSE);
    if (!session->dataset.options.is_diff)
        return sm_flame_write(&session->query, invert, &options, &session->output);
    options = sm_flame_diff_defaults();
    SM_TRY(read_options(args, &options, &session->error));
    return sm_flame_diff_write(&session->query, invert, &options, &session->output);
}

static const sm_option_group picture_options = {
    "Picture, as in flamegraph.pl",
    SM_OPTION_LIST(SM_OPT_FLAMECHART, SM_OPT_REVERSE, SM_OPT_INVERTED, SM_OPT_TITLE, SM_OPT_SUBTITLE,
                   SM_OPT_NOTES, SM_OPT_WIDTH, SM_OPT_HEIGHT, SM_OPT_MINWIDTH, SM_OPT_COUNTNAME,
                   SM_OPT_NAMETYPE, SM_OPT_FACTOR, SM_OPT_TOTAL, SM_OPT_COLORS, SM_OPT_COLOR, SM_OPT_BGCOLORS,
                   SM_OPT_BGCOLOR, SM_OPT_NEGATE, SM_OPT_HASH, SM_OPT_CP, SM_OPT_RANDOM, SM_OPT_FONTTYPE,
                   SM_OPT_FONTSIZE, SM_OPT_FONTWIDTH)};

static sm_status refuse_for_html(sm_session *session, const sm_option_id *ids)
{
    for (; *ids; ids++) {
        if (*ids != SM_OPT_TITLE && sm_args_has(&session->args, *ids))
            return sm_fail(&session->error, SM_ERR_ARGUMENT,
                           "--%s is for SVG; an HTML file has its own controls", sm_options[*ids].name);
    }
    return SM_OK;
}

static sm_status write_html(sm_session *session)
{
    SM_TRY(refuse_for_html(session, picture_options.ids));
    SM_TRY(refuse_for_html(session, SM_OPTION_LIST(SM_OPT_INVERT, SM_OPT_DEPTH)));
    session->options.is_for_viewer = session->options.any_metric = true;
    SM_TRY(sm_session_load(session));
    return sm_offline_page_write(&session->dataset, sm_args_text(&session->args, SM_OPT_TITLE),
                                 &session->output, &session->query.warnings, &session->error);
}

static sm_status run(sm_session *session)
{
    if (!sm_args_has(&session->args, SM_OPT_OUTPUT) && isatty(session->output.file))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "a picture is not for the terminal: give -o FILE.svg or -o FILE.html, or redirect it");
    sm_session_for_people(session);
    session->options.drops_secrets = true;
    return sm_args_output_is_html(&session->args) ? write_html(session) : draw_svg(session);
}

const sm_command sm_command_flame = {
    .name = "flame",
    .operands = "[INPUT...]",
    .summary = "Draw an interactive flame graph, as SVG or HTML",
    .examples =
        "stackmill flame trace.xt -o time.svg  # where the time goes\n"
        "stackmill flame trace.xt -o trace.html  # the viewer, as one file to pass on\n"
        "stackmill flame trace.xt --flamechart -o order.svg  # what ran when\n"
        "stackmill flame trace.xt -m memory --colors mem -o memory.svg  # who takes and frees memory\n"
        "perf script | stackmill flame --invert --inverted > leaves.svg  # hot functions, then callers\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_OUTPUT, SM_OPT_INVERT, SM_OPT_DEPTH),
    .groups = SM_OPTION_GROUPS(&picture_options, &sm_stack_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
