/* Turning yajl's tokens into events for the values that a table of rules names. */
#include "io/json.h"

#include <assert.h>
#include <yajl/yajl_parse.h>

static sm_json_level *innermost(const sm_json_parser *parser)
{
    return &parser->levels.at[parser->levels.count - 1];
}

/* Where yajl stands after an error depends on the chunks, so the last good token is noted instead. */
static sm_json_parser *note_token(void *context)
{
    sm_json_parser *parser = context;
    parser->token_end = parser->chunk_offset + yajl_get_bytes_consumed(parser->yajl);
    return parser;
}

/* yajl's callbacks return whether to go on. */
static int proceed(sm_json_parser *parser, sm_status status)
{
    parser->status = status;
    return !status;
}

static sm_status report(sm_json_parser *parser, const sm_json_event *event)
{
    *parser->place = parser->token_end;
    return parser->handler(parser->context, event);
}

static const sm_json_rule *rule_for_key(const sm_json_level *level, const sm_slice *key)
{
    for (const sm_json_rule *rule = level->rules; rule && rule->types && rule->parent == level->node;
         rule++) {
        if (!rule->key)
            return rule;
        if (key && (!key->size || key->at[0] == rule->key[0]) && sm_slice_is(*key, rule->key))
            return rule;
    }
    return NULL;
}

static bool is_alternative(const sm_json_rule *rule, const sm_json_rule *first)
{
    return rule->types && rule->parent == first->parent &&
           (rule->key && first->key ? strcmp(rule->key, first->key) == 0 : rule->key == first->key);
}

static sm_status fail_type(sm_json_parser *parser, const sm_json_rule *first, const sm_json_event *event)
{
    enum { SHOWN_BYTES = 80 };
    static const char *const names[] = {"an object", "an array", "a string", "a number", "a boolean", "null"};
    sm_error_set(&parser->problem, "expected %s", names[__builtin_ctz(first->types)]);
    if (event->key.size)
        sm_error_append(&parser->problem, " for \"%.*s\"",
                        SM_SLICE_ARGS(sm_slice_head(event->key, SHOWN_BYTES)));
    sm_error_append(&parser->problem, ", but found %s", names[__builtin_ctz(event->type)]);
    return SM_ERR_FORMAT;
}

/* Completes the event for a value; its node is SM_JSON_IGNORE if the value is unwanted. */
static inline sm_status identify(sm_json_parser *parser, sm_json_event *event)
{
    event->node = SM_JSON_IGNORE;
    if (parser->skipped_depth)
        return SM_OK;
    sm_json_level *level = innermost(parser);
    const sm_json_rule *rule = level->next;
    event->index = level->count++;
    if (!rule)
        return SM_OK;
    event->key = level->is_object ? sm_buffer_slice(&parser->key) : SM_SLICE("");
    while (!(rule->types & event->type)) {
        if (!is_alternative(++rule, level->next))
            return event->type == SM_JSON_NULL ? SM_OK : fail_type(parser, level->next, event);
    }
    event->node = rule->node;
    return SM_OK;
}

static int on_scalar(void *context, sm_json_type type, sm_slice text)
{
    sm_json_parser *parser = note_token(context);
    sm_json_event event = {.type = type, .text = text};
    sm_status status = identify(parser, &event);
    return proceed(parser, status || event.node == SM_JSON_IGNORE ? status : report(parser, &event));
}

static sm_status push_level(sm_json_parser *parser, int node, bool is_object)
{
    sm_json_level level = {.rules = parser->rules_of[node], .node = node, .is_object = is_object};
    level.next = is_object ? NULL : rule_for_key(&level, NULL);
    return SM_VEC_PUSH(&parser->levels, level);
}

static sm_status open_value(sm_json_parser *parser, sm_json_type type)
{
    if (parser->levels.count + parser->skipped_depth > SM_JSON_MAX_DEPTH)
        return sm_fail(&parser->problem, SM_ERR_LIMIT, "the JSON is nested more than %d deep",
                       SM_JSON_MAX_DEPTH);
    sm_json_event event = {.type = type, .text = SM_SLICE("")};
    SM_TRY(identify(parser, &event));
    if (event.node == SM_JSON_IGNORE) {
        parser->skipped_depth++;
        return SM_OK;
    }
    SM_TRY(push_level(parser, event.node, type == SM_JSON_OBJECT));
    return report(parser, &event);
}

static int on_close(void *context)
{
    sm_json_parser *parser = note_token(context);
    if (parser->skipped_depth) {
        parser->skipped_depth--;
        return true;
    }
    const sm_json_level *level = &parser->levels.at[--parser->levels.count];
    sm_json_event event = {level->node, SM_JSON_END, SM_SLICE(""), SM_SLICE(""), level->count};
    return proceed(parser, report(parser, &event));
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    sm_json_parser *parser = note_token(context);
    if (parser->skipped_depth)
        return true;
    sm_json_level *level = innermost(parser);
    sm_slice key = {(const char *)text, size};
    level->next = rule_for_key(level, &key);
    parser->key.count = 0;
    if (level->next)
        sm_buffer_add(&parser->key, key);
    return proceed(parser, parser->key.status);
}

static int on_null(void *context)
{
    return on_scalar(context, SM_JSON_NULL, SM_SLICE(""));
}

static int on_boolean(void *context, int value)
{
    return on_scalar(context, SM_JSON_BOOLEAN, value ? SM_SLICE("true") : SM_SLICE("false"));
}

static int on_number(void *context, const char *text, size_t size)
{
    return on_scalar(context, SM_JSON_NUMBER, (sm_slice){text, size});
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return on_scalar(context, SM_JSON_STRING, (sm_slice){(const char *)text, size});
}

static int on_object(void *context)
{
    return proceed(context, open_value(note_token(context), SM_JSON_OBJECT));
}

static int on_array(void *context)
{
    return proceed(context, open_value(note_token(context), SM_JSON_ARRAY));
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

sm_status sm_json_parser_init(sm_json_parser *parser, const sm_json_rule *rules, sm_json_handler *handler,
                              void *context, uint64_t *place)
{
    *parser = (sm_json_parser){.handler = handler, .context = context, .chunk_offset = *place};
    parser->place = place;
    for (const sm_json_rule *rule = rules; rule->types; rule++) {
        assert(rule->parent >= 0 && rule->parent < SM_JSON_MAX_NODES && rule->node < SM_JSON_MAX_NODES);
        assert(!parser->rules_of[rule->parent] || rule[-1].parent == rule->parent);
        if (!parser->rules_of[rule->parent])
            parser->rules_of[rule->parent] = rule;
    }
    parser->yajl = yajl_alloc(&callbacks, NULL, parser);
    if (!parser->yajl)
        return SM_ERR_MEMORY;
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    /* Names are raw bytes everywhere else too. */
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    return push_level(parser, SM_JSON_TOP, false);
}

void sm_json_parser_fini(sm_json_parser *parser)
{
    if (parser->yajl)
        yajl_free(parser->yajl);
    parser->yajl = NULL;
    SM_VEC_FINI(&parser->levels);
    sm_buffer_fini(&parser->key);
}

static sm_status conclude(sm_json_parser *parser, yajl_status outcome)
{
    if (outcome == yajl_status_ok)
        return SM_OK;
    *parser->place = parser->token_end;
    if (parser->status)
        return parser->status;
    unsigned char *text = yajl_get_error(parser->yajl, 0, NULL, 0);
    if (!text)
        return SM_ERR_MEMORY;
    sm_error_set(&parser->problem, "what follows is not JSON (%.*s)",
                 SM_SLICE_ARGS(sm_slice_trim(sm_slice_of((const char *)text))));
    yajl_free_error(parser->yajl, text);
    return SM_ERR_FORMAT;
}

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes)
{
    yajl_status outcome = yajl_parse(parser->yajl, (const unsigned char *)bytes.at, bytes.size);
    parser->chunk_offset += bytes.size;
    return conclude(parser, outcome);
}

sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut)
{
    *is_cut = parser->levels.count + parser->skipped_depth > 1;
    return *is_cut ? SM_OK : conclude(parser, yajl_complete_parse(parser->yajl));
}

void sm_json_parser_skip(sm_json_parser *parser)
{
    assert(parser->levels.count > 1);
    parser->levels.count--;
    parser->skipped_depth++;
}

void sm_json_probe(sm_slice head, const sm_json_rule *rules, sm_json_handler *handler, void *context)
{
    head = sm_slice_trim(head);
    if (!sm_slice_starts(head, "{") && !sm_slice_starts(head, "["))
        return;
    sm_json_parser parser;
    uint64_t place = 0;
    if (!sm_json_parser_init(&parser, rules, handler, context, &place))
        (void)sm_json_parser_feed(&parser, head);
    sm_json_parser_fini(&parser);
}
