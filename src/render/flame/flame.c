/* A call tree as a flame graph: the colours, hover texts and notes that give its boxes their meaning. */
#include "render/flame/flame.h"

#include "model/difference.h"
#include "report/amount.h"

sm_flame_options sm_flame_defaults(void)
{
    return (sm_flame_options){.style = {.title = "Flame Graph",
                                        .name_type = "Function:",
                                        .font = {"Verdana, 'DejaVu Sans', sans-serif", 12, 0},
                                        .background = sm_palette_background(SM_PALETTE_HOT),
                                        .width_px = 1200,
                                        .row_px = 16},
                              .factor = {1, 0},
                              .min_width = {1, 1},
                              .max_depth = 1000,
                              .max_bytes = 10000000};
}

void sm_flame_add_unit(const sm_flame *flame, sm_buffer *text)
{
    sm_slice unit = flame->measure.unit;
    sm_buffer_char(text, ' ');
    if (flame->options.count_name) {
        sm_buffer_text(text, flame->options.count_name);
    } else if (!unit.size || sm_slice_is(unit, "count")) {
        sm_buffer_add(text, flame->measure.name);
    } else {
        sm_buffer_text(text, sm_is_digit(unit.at[0]) ? "\xc3\x97 " : "");
        sm_buffer_add(text, sm_slice_is(unit, "us") ? SM_SLICE("\xc2\xb5s") : unit);
    }
}

/* "1,234 samples", "870 µs", or "12.3 ms = 12,345 µs". */
void sm_flame_add_value(const sm_flame *flame, sm_buffer *text, int64_t value)
{
    sm_measure exact = {.unit = SM_SLICE("count"), .divisor = flame->measure.divisor};
    value *= flame->options.factor.digits;
    if (!flame->options.count_name && sm_unit_find(flame->measure.unit)->size) {
        int64_t unit_ns = sm_unit_ns(flame->measure.unit);
        bool fits_unit = sm_magnitude(value / exact.divisor) < 1000 && value % exact.divisor == 0;
        if (value && (!fits_unit || unit_ns == 10)) {
            sm_buffer_amount(text, value, &flame->measure);
            sm_buffer_text(text, " = ");
        }
    }
    sm_buffer_amount(text, value, &exact);
    sm_flame_add_unit(flame, text);
}

/* Two places, as the narrowest boxes need and as flamegraph.pl prints. */
void sm_flame_add_share(const sm_flame *flame, sm_buffer *text, int64_t part, bool is_root)
{
    int64_t whole = sm_measure_whole(&flame->measure, flame->span);
    if (is_root && part == whole) {
        sm_buffer_text(text, "100%");
        return;
    }
    int64_t hundredths = (int64_t)sm_divide_rounded((__int128_t)sm_magnitude(part) * 10000, whole);
    sm_buffer_repeat(text, '-', part < 0);
    sm_buffer_i64(text, hundredths / 100);
    sm_buffer_text(text, hundredths % 100 < 10 ? ".0" : ".");
    sm_buffer_i64(text, hundredths % 100);
    sm_buffer_char(text, '%');
}

static void describe_node(const void *context, const sm_flame_box *box, sm_buffer *text)
{
    const sm_flame *g = context;
    sm_buffer_text(text, g->measure.estimated ? "estimated " : "");
    if (box->key == SM_FLAME_LEFT_OUT) {
        sm_buffer_text(text, "not drawn");
    } else {
        int64_t total = g->tree.nodes.at[box->key].total;
        sm_flame_add_value(g, text, total);
        if (sm_magnitude(total) != (uint64_t)box->width) {
            int64_t gained = (int64_t)(((__int128_t)box->width + total) / 2);
            sm_buffer_text(text, ", net of +");
            sm_flame_add_value(g, text, gained);
            sm_buffer_text(text, " and ");
            sm_flame_add_value(g, text, total - gained);
        }
    }
    sm_buffer_text(text, ", ");
    bool is_net = g->measure.base && box->key != SM_FLAME_LEFT_OUT;
    sm_flame_add_share(g, text, is_net ? g->tree.nodes.at[box->key].total : box->width, !box->depth);
}

static void color_boxes(sm_flame *g)
{
    sm_palette palette = g->options.palette;
    uint32_t waker_depth = UINT32_MAX; /* in a chain graph, the frames on top of "--" woke those below it */
    for (size_t i = 0; i < g->layout.boxes.count; i++) {
        sm_flame_box *box = &g->layout.boxes.at[i];
        sm_slice name = box->is_stand_in ? box->name
                                         : sm_groups_name(g->tree.costs->keys->functions,
                                                          sm_tree_function(&g->tree, box->key));
        if (box->depth <= waker_depth)
            waker_depth =
                palette == SM_PALETTE_CHAIN && sm_slice_is(box->name, "--") ? box->depth : UINT32_MAX;
        if (box->is_stand_in)
            box->color = box->depth ? SM_FLAME_LEFT_OUT_COLOR : SM_FLAME_ROOT_COLOR;
        else if (g->tree.nodes.at[box->key].total < 0)
            box->color = sm_palette_color(sm_palette_contrast(palette), name);
        else
            box->color = sm_palette_color(box->depth > waker_depth ? SM_PALETTE_WAKEUP : palette, name);
        box->name = sm_palette_unmarked(palette, box->name);
    }
}

static void write_notes(sm_flame *g)
{
    sm_buffer *notes = &g->notes;
    if (g->measure.estimated)
        sm_buffer_text(notes, SM_FLAME_ESTIMATED_NOTE);
    if (g->tree.costs->has_negative)
        sm_buffer_printf(notes,
                         "Some values are negative. Widths %scount them by their size; "
                         "frames with a negative total are %s.\n",
                         g->measure.base ? "" : "and shares ",
                         sm_palette_names[sm_palette_contrast(g->options.palette)]);
    if (g->measure.base) {
        sm_buffer_text(notes, "This is a difference. Shares are of ");
        sm_flame_add_value(g, notes, g->measure.base);
        sm_buffer_text(notes, ".\n");
    }
    if (g->layout.has_narrow) {
        sm_buffer_text(notes, "Frames under ");
        sm_flame_add_value(g, notes, g->layout.min_width);
        sm_buffer_text(notes, " are too narrow to draw. Grey boxes gather them.\n");
    }
}

static sm_flame_limits limits_for(const sm_flame_options *options, int64_t span)
{
    __int128_t whole = options->min_width_is_percent ? 100 : options->style.width_px - 2 * SM_FLAME_MARGIN_PX;
    whole *= sm_power_of_ten(options->min_width.places);
    __int128_t width = ((__int128_t)options->min_width.digits * span + whole - 1) / whole;
    int64_t min_width = width < 1 ? 1 : width > span ? span : (int64_t)width;
    return (sm_flame_limits){min_width, options->max_depth, options->max_bytes};
}

sm_status sm_flame_scale(sm_flame *flame, sm_measure measure, int64_t width, sm_error *error)
{
    const sm_flame_options *options = &flame->options;
    flame->measure = measure;
    if (!width)
        return sm_fail(error, SM_ERR_NOT_FOUND, "nothing to draw: no stack has any '%.*s'",
                       SM_SLICE_ARGS(flame->measure.name));
    __int128_t total = sm_divide_rounded((__int128_t)options->total.digits * flame->measure.divisor,
                                         sm_power_of_ten(options->total.places));
    if (total > INT64_MAX)
        return sm_fail(error, SM_ERR_LIMIT, "the total is too large to hold exactly");
    flame->span = total > width ? (int64_t)total : width;
    int64_t largest;
    if (__builtin_mul_overflow(flame->span, options->factor.digits, &largest) ||
        __builtin_mul_overflow(flame->measure.divisor, sm_power_of_ten(options->factor.places),
                               &flame->measure.divisor))
        return sm_fail(error, SM_ERR_LIMIT, "the values times the factor are too large to hold exactly");
    flame->limits = limits_for(options, flame->span);
    return SM_OK;
}

sm_status sm_flame_lay_out(sm_flame *flame, sm_query *query, bool invert)
{
    SM_TRY(sm_query_tree(query, invert, false, &flame->tree));
    SM_TRY(
        sm_flame_scale(flame, flame->tree.costs->measure, flame->tree.nodes.at[0].size, &query->user.error));
    return sm_flame_layout_build(&flame->layout, &flame->tree, 0, &flame->limits, &query->user.error);
}

sm_status sm_flame_finish(sm_flame *flame, sm_status status,
                          void (*describe)(const void *, const sm_flame_box *, sm_buffer *),
                          sm_output *output, sm_error *error)
{
    sm_buffer *notes = &flame->notes;
    if (flame->layout.has_deep)
        sm_buffer_printf(notes, "Frames deeper than level %u are not drawn.\n", flame->options.max_depth);
    if (flame->layout.has_long_names)
        sm_buffer_printf(notes, "Names are cut to %d bytes.\n", SM_FLAME_NAME_BYTES);
    sm_flame_picture picture = {flame->layout.boxes.at,
                                flame->layout.boxes.count,
                                flame->span,
                                sm_buffer_slice(notes),
                                describe,
                                flame};
    status = status ? status : notes->status;
    status = status ? status : sm_flame_draw(&picture, &flame->options.style, output, error);
    sm_tree_fini(&flame->tree);
    sm_flame_layout_fini(&flame->layout);
    sm_buffer_fini(notes);
    return status;
}

sm_status sm_flame_write(sm_query *query, bool invert, const sm_flame_options *options, sm_output *output)
{
    sm_flame g = {.options = *options};
    sm_status status = sm_flame_lay_out(&g, query, invert);
    if (!status) {
        color_boxes(&g);
        write_notes(&g);
    }
    return sm_flame_finish(&g, status, describe_node, output, &query->user.error);
}
