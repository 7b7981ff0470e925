/* The JSON parser as a stream format's reader and as its detector. */
#include "read/common/json_sink.h"

static const sm_damage_kind bad_json = {
    "bad_line", "the JSON is broken here; it was skipped up to the next line that starts with {", false};

/* Turns a failure of the parser into damage, or gives it its place. */
static sm_status judge(sm_json_parser *parser, sm_status status)
{
    sm_json_sink *json = (sm_json_sink *)parser;
    sm_sink *sink = json->sink;
    const char *problem = parser->problem.message;
    if (*problem)
        sm_sink_explain(sink, "%s", problem);
    bool is_noise = *problem && sm_json_parser_is_after_value(parser);
    if (status != SM_ERR_FORMAT || sink->options->strict || !(json->has_lines || is_noise))
        return status;
    if (!json->first_error.message[0])
        json->first_error = *sink->error;
    return sm_sink_damage(sink, &bad_json);
}

sm_status sm_json_sink_init(sm_json_sink *json, sm_sink *sink, const sm_json_rule *rules,
                            sm_json_handler *handler, void *context)
{
    json->sink = sink;
    SM_TRY(sm_json_parser_init(&json->parser, rules, handler, context, &sink->place));
    json->parser.recover = judge;
    json->parser.has_lines = json->has_lines;
    return SM_OK;
}

void sm_json_sink_fini(sm_json_sink *json)
{
    sm_json_parser_fini(&json->parser);
}

sm_status sm_json_sink_finish(sm_json_sink *json, bool *is_cut)
{
    return sm_json_parser_finish(&json->parser, is_cut);
}

sm_status sm_json_sink_predecode(void *lexer, sm_slice bytes)
{
    return sm_json_lexer_scan(lexer, bytes);
}

sm_status sm_json_sink_join(void *reader, sm_sink *sink, void *lexer)
{
    (void)sink;
    return sm_json_parser_join(reader, lexer);
}

void sm_json_sink_lexer_fini(void *lexer)
{
    sm_json_tape_fini(&((sm_json_lexer *)lexer)->tape);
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
    if (!sm_json_starts(head))
        return SM_NO;
    probe p; /* its parser is large, and zeroes itself */
    p.weigh = weigh;
    p.context = context;
    p.best = SM_NO;
    uint64_t place = 0;
    bool is_cut = false;
    sm_status status = sm_json_parser_init(&p.parser, rules, on_probed, &p, &place);
    status = status ? status : sm_json_parser_feed(&p.parser, head);
    status = status ? status : sm_json_parser_finish(&p.parser, &is_cut);
    sm_json_parser_fini(&p.parser);
    if (status == SM_ERR_MEMORY)
        return SM_NO_MEMORY;
    return is_cut && !p.best ? SM_NEED_MORE : p.best;
}
