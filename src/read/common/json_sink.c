/* Feeding the JSON parser, and getting past noise and broken lines. */
#include "read/common/json_sink.h"

static const sm_damage_kind bad_json = {
    "bad_line", "the JSON is broken here; it was skipped up to the next line that starts with {", false};

sm_status sm_json_sink_init(sm_json_sink *json, sm_sink *sink, const sm_json_rule *rules,
                            sm_json_handler *handler, void *context)
{
    json->sink = sink;
    return sm_json_parser_init(&json->parser, rules, handler, context, &sink->place);
}

void sm_json_sink_fini(sm_json_sink *json)
{
    sm_json_parser_fini(&json->parser);
}

/* Turns the outcome of a call of the parser into success, damage or a failure with its place. */
static sm_status judge(sm_json_sink *json, sm_status status)
{
    if (!status)
        return SM_OK;
    sm_sink *sink = json->sink;
    const char *problem = json->parser.problem.message;
    if (*problem)
        sm_sink_explain(sink, "%s", problem);
    bool is_noise = *problem && sm_json_parser_is_after_value(&json->parser);
    if (status != SM_ERR_FORMAT || sink->options->strict || !(json->has_lines || is_noise))
        return status;
    if (!json->first_error.message[0])
        json->first_error = *sink->error;
    json->is_skipping = true;
    return sm_sink_damage(sink, &bad_json);
}

static sm_status begin_record(sm_json_sink *json)
{
    bool is_cut = false;
    if (!json->is_skipping)
        SM_TRY(judge(json, sm_json_parser_finish(&json->parser, &is_cut)));
    if (is_cut) {
        json->sink->place = json->offset - 1;
        SM_TRY(judge(json, sm_sink_fail(json->sink, SM_ERR_FORMAT, "the line ends before its JSON does")));
    }
    json->is_skipping = false;
    return sm_json_parser_restart(&json->parser, json->offset);
}

/* Parses or skips the start of `bytes`, and leaves in it what was used. */
static sm_status take_piece(sm_json_sink *json, sm_slice *bytes)
{
    if ((json->has_lines || json->is_skipping) && json->is_at_line_start && bytes->at[0] == '{')
        SM_TRY(begin_record(json));
    bool by_line = json->has_lines || json->is_skipping;
    for (const char *at = bytes->at, *end = sm_slice_end(*bytes);
         by_line && (at = memchr(at, '\n', (size_t)(end - at))) && ++at < end;) {
        if (*at == '{') {
            *bytes = sm_slice_between(bytes->at, at);
            break;
        }
    }
    if (json->is_skipping)
        return SM_OK;
    SM_TRY(judge(json, sm_json_parser_feed(&json->parser, *bytes)));
    if (json->is_skipping && !by_line)
        bytes->size = json->sink->place > json->offset ? json->sink->place - json->offset : 1;
    return SM_OK;
}

sm_status sm_json_sink_feed(void *reader, sm_sink *sink, sm_slice bytes)
{
    sm_json_sink *json = reader;
    json->offset = sink->place;
    while (bytes.size) {
        sm_slice piece = bytes;
        SM_TRY(take_piece(json, &piece));
        json->is_at_line_start = sm_slice_ends(piece, "\n");
        json->offset += piece.size;
        bytes = sm_slice_from(bytes, piece.size);
    }
    return SM_OK;
}

sm_status sm_json_sink_finish(sm_json_sink *json, bool *is_cut)
{
    *is_cut = false;
    if (!json->is_skipping)
        SM_TRY(judge(json, sm_json_parser_finish(&json->parser, is_cut)));
    json->sink->place = json->offset;
    return SM_OK;
}

typedef struct probe {
    sm_json_parser parser;
    sm_json_weigh *weigh;
    void *context;
    sm_evidence best;
} probe;

static sm_status on_probed(void *context, const sm_json_event *event)
{
    probe *p = context;
    sm_evidence evidence = p->weigh(p->context, event);
    p->best = evidence > p->best ? evidence : p->best;
    return p->best == SM_YES || sm_json_parser_is_after_value(&p->parser) ? SM_ERR_NOT_FOUND : SM_OK;
}

sm_evidence sm_json_evidence(sm_slice head, const sm_json_rule *rules, sm_json_weigh *weigh, void *context)
{
    head = sm_slice_trim(head);
    if (!sm_slice_starts(head, "{") && !sm_slice_starts(head, "["))
        return SM_NO;
    probe p = {.weigh = weigh, .context = context};
    uint64_t place = 0;
    bool is_open = !sm_json_parser_init(&p.parser, rules, on_probed, &p, &place) &&
                   !sm_json_parser_feed(&p.parser, head) && !sm_json_parser_is_after_value(&p.parser);
    sm_json_parser_fini(&p.parser);
    return is_open && !p.best ? SM_NEED_MORE : p.best;
}
