/* phpspy's traces: frames from the leaf up, and then comments. With -1, tabs stand for the line ends in a
 * trace.
 *
 *     0 usleep <internal>:-1
 *     1 Shop\Cart::add /srv/shop/cart.php:12      the line on which the function starts
 *     # pid = 20525
 *
 * The program runs on while it is read, so a trace may lack its root. */
#include "base/secrets.h"
#include "model/labels.h"
#include "read/common/lines.h"
#include "read/format.h"

typedef struct reader {
    sm_sample_type *type;
    int64_t start_ns; /* of the first trace with a time; 0 until then */
} reader;

typedef struct lexer {
    sm_buffer route;
    uint64_t peeks;
} lexer;

typedef struct trace {
    int64_t time_ns, pid, memory_bytes;
    sm_slice uri;
} trace;

static const trace no_trace = {SM_NULL, SM_NULL, SM_NULL, {"", 0}};

static bool skip_depth(sm_slice *text, uint64_t *depth)
{
    sm_slice word;
    return sm_slice_next(text, ' ', &word) && text->at && sm_parse_u64(word, depth);
}

static bool parse_frame(sm_slice text, sm_frame_text *frame)
{
    sm_slice number;
    int64_t line;
    if (!sm_slice_next(&text, ' ', &frame->name) || !text.at || !sm_slice_cut_last(&text, ':', &number) ||
        !sm_parse_i64(number, &line))
        return false;
    frame->file = sm_slice_is(text, "<internal>") ? SM_SLICE("") : text;
    frame->start_line = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
    return true;
}

static sm_evidence detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    uint64_t depth, next = UINT64_MAX;
    sm_frame_text frame;
    for (sm_slice line, field; sm_head_next_line(&lines, &line);) {
        for (bool fits = sm_is_digit(line.at[0]); fits && sm_slice_next(&line, '\t', &field);) {
            fits = skip_depth(&field, &depth) && parse_frame(field, &frame);
            if (fits &&
                (depth == next || (!depth && (!frame.file.size || sm_slice_ends(frame.file, ".php")))))
                return SM_YES;
            next = fits && !depth ? 1 : UINT64_MAX;
        }
    }
    return SM_NO;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    const sm_column_spec memory = {"memory", SM_TYPE_INTEGER, "Memory in use", .unit = "bytes"};
    sink->rows_are_final = true;
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &r->type));
    SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    return sm_sink_type_column(sink, r->type, &memory);
}

/* The query string, the cookies and the values of variables are never kept. */
static void read_comment(lexer *l, trace *t, sm_slice text)
{
    sm_decimal time;
    sm_slice used;
    if (sm_slice_skip(&text, "# uri = "))
        t->uri = sm_slice_is(text, "-") ? no_trace.uri : text;
    else if (sm_slice_skip(&text, "# trace_ts = "))
        t->time_ns = sm_parse_decimal(text, 9, 0, &time) || time.digits <= 0 ? SM_NULL : time.digits;
    else if (sm_slice_skip(&text, "# pid = ") && !sm_parse_i64(text, &t->pid))
        t->pid = SM_NULL;
    else if (sm_slice_skip(&text, "# mem ") && sm_slice_next(&text, ' ', &used) &&
             !sm_parse_i64(used, &t->memory_bytes))
        t->memory_bytes = SM_NULL;
    else
        l->peeks += sm_slice_starts(text, "# varpeek ") || sm_slice_starts(text, "# glopeek ");
}

static sm_status end_trace(const reader *r, lexer *l, sm_sink *sink, const trace *t)
{
    if (!sink->frames.count)
        return SM_OK;
    l->route.count = 0;
    if (t->uri.size && sink->options->labels)
        sm_add_route(&l->route, t->uri);
    SM_TRY(l->route.status);
    sm_event event = {t->time_ns, t->pid, .tid = t->pid};
    SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, &event.stack));
    SM_TRY(SM_SINK_LABELS(sink, &event.labels, SM_NUMBER_LABEL("pid", t->pid),
                          SM_TEXT_LABEL(SM_LABEL_PATH, sm_buffer_slice(&l->route))));
    return sm_sink_sample(sink, r->type, &event, (int64_t[]){1, t->memory_bytes});
}

static sm_status read_field(const reader *r, lexer *l, sm_sink *sink, trace *t, sm_slice text,
                            bool is_open_end)
{
    uint64_t depth;
    if (text.at[0] == '#') {
        read_comment(l, t, text);
        return SM_OK;
    }
    /* phpspy's own messages come between traces. */
    if (sm_slice_starts(text, "0 ") || !sm_is_digit(text.at[0])) {
        SM_TRY(end_trace(r, l, sink, t));
        *t = no_trace;
    }
    bool is_numbered = skip_depth(&text, &depth);
    sm_status status = is_numbered && depth == sink->frames.count
                           ? sm_sink_push_parsed(sink, text, parse_frame)
                           : SM_ERR_FORMAT;
    if (is_open_end && (sink->stream_cut || status == SM_ERR_FORMAT)) {
        sink->frames.count = 0; /* what is left would have the wrong root */
        return sm_sink_cut(sink);
    }
    if (status != SM_ERR_FORMAT)
        return status;
    return sm_sink_damage(sink, is_numbered ? &sm_damage_bad_line : &sm_damage_stray_line);
}

static sm_status read_traces(const void *r, void *l, sm_sink *sink, sm_slice lines)
{
    trace t = no_trace;
    for (sm_slice line, field; sm_lines_next(sink, &lines, &line);) {
        while (sm_slice_next(&line, '\t', &field)) {
            if (field.size)
                SM_TRY(read_field(r, l, sink, &t, field, sink->unterminated && !lines.size && !line.at));
        }
    }
    return end_trace(r, l, sink, &t);
}

static bool starts_trace(sm_slice before, sm_slice line)
{
    (void)before;
    return sm_slice_starts(line, "0 ");
}

static sm_status route(void *state, sm_sink *sink, const sm_sample_type *type, const sm_event *given,
                       const sm_decimal *values)
{
    reader *r = state;
    sm_event event = *given;
    if (event.ts != SM_NULL && !r->start_ns) {
        sm_sink_source(sink)->detail |= SM_DETAIL_TIMES;
        SM_TRY(sm_sink_run_start(sink, r->start_ns = event.ts));
    }
    event.ts -= event.ts == SM_NULL ? 0 : r->start_ns;
    sm_sink_source(sink)->detail |= event.pid != SM_NULL || event.labels.row ? SM_DETAIL_LABELS : 0;
    return sm_sink_decimal_sample(sink, type, &event, values);
}

static sm_status count_peeks(void *state, sm_sink *sink, void *lexed)
{
    (void)state;
    lexer *l = lexed;
    uint64_t peeks = l->peeks;
    l->peeks = 0;
    return sm_sink_pass_over(sink, SM_SLICE("values of variables"), peeks);
}

static void lexer_fini(void *state)
{
    sm_buffer_fini(&((lexer *)state)->route);
}

const sm_format sm_format_phpspy = {
    .name = "phpspy",
    .kind = SM_RECORDS,
    .request_labels = SM_MAY_HAVE_PATH,
    .detect = detect,
    .reader_size = sizeof(reader),
    .lexer_size = sizeof(lexer),
    .start = start,
    .lexer_fini = lexer_fini,
    .read_records = read_traces,
    .is_boundary = starts_trace,
    .route = route,
    .join = count_peeks,
    .expected = "phpspy's traces, lines like \"0 usleep <internal>:-1\"",
};
