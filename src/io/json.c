/* The JSON parser's life, and its tokens as yajl finds them. */
#include "io/json.h"

#include <assert.h>
#include <yajl/yajl_parse.h>

#include "io/json_heap.h"
#include "io/json_tokens.h"

sm_status sm_json_fail_type(sm_json_parser *parser, const sm_json_rule *first, const sm_json_event *event)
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

/* Where yajl stands after an error depends on the chunks, so the last good token is noted instead. */
static bool is_new_token(sm_json_parser *parser)
{
    parser->token_end = parser->chunk_offset + yajl_get_bytes_consumed(parser->yajl);
    if (!parser->repeated_tokens)
        return true;
    parser->repeated_tokens--;
    return false;
}

/* yajl's callbacks return whether to go on. */
static int proceed(sm_json_parser *parser, sm_status status)
{
    parser->status = status;
    return !status;
}

static int on_scalar(void *context, sm_json_type type, sm_slice text)
{
    return !is_new_token(context) || proceed(context, sm_json_scalar(context, type, text));
}

static int on_close(void *context)
{
    return !is_new_token(context) || proceed(context, sm_json_close(context));
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    if (!is_new_token(context))
        return true;
    sm_json_key(context, (sm_slice){(const char *)text, size});
    return proceed(context, sm_json_keep_key(context));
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
    return !is_new_token(context) || proceed(context, sm_json_open(context, SM_JSON_OBJECT));
}

static int on_array(void *context)
{
    return !is_new_token(context) || proceed(context, sm_json_open(context, SM_JSON_ARRAY));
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

static sm_status open_yajl(sm_json_parser *parser)
{
    parser->heap = calloc(1, sizeof *parser->heap);
    if (!parser->heap)
        return SM_ERR_MEMORY;
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    yajl_alloc_funcs functions = sm_json_heap_functions(parser->heap);
    parser->yajl = yajl_alloc(&callbacks, &functions, parser);
    return SM_OK;
}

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
    SM_TRY(open_yajl(parser));
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    /* Names are raw bytes everywhere else too. */
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    return sm_json_push_level(parser, SM_JSON_TOP, false);
}

void sm_json_parser_fini(sm_json_parser *parser)
{
    if (parser->heap)
        sm_json_heap_fini(parser->heap);
    free(parser->heap);
    parser->heap = NULL;
    parser->yajl = NULL;
    SM_VEC_FINI(&parser->levels);
    sm_buffer_fini(&parser->key_copy);
}

static sm_status conclude(sm_json_parser *parser, yajl_status outcome)
{
    if (outcome == yajl_status_ok)
        return SM_OK;
    *parser->place = parser->token_end;
    if (parser->status)
        return parser->status;
    unsigned char *text = yajl_get_error(parser->yajl, 0, NULL, 0);
    sm_error_set(&parser->problem, "what follows is not JSON (%.*s)",
                 SM_SLICE_ARGS(sm_slice_trim(sm_slice_of((const char *)text))));
    yajl_free_error(parser->yajl, text);
    return SM_ERR_FORMAT;
}

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes)
{
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    yajl_status outcome = yajl_parse(parser->yajl, (const unsigned char *)bytes.at, bytes.size);
    parser->chunk_offset += bytes.size;
    return conclude(parser, outcome);
}

sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut)
{
    *is_cut = parser->levels.count + parser->skipped_depth > 1;
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    return *is_cut ? SM_OK : conclude(parser, yajl_complete_parse(parser->yajl));
}

void sm_json_parser_skip(sm_json_parser *parser)
{
    assert(parser->levels.count > 1);
    parser->levels.count--;
    parser->skipped_depth++;
}

sm_status sm_json_probe(sm_slice head, const sm_json_rule *rules, sm_json_handler *handler, void *context)
{
    head = sm_slice_trim(head);
    if (!sm_slice_starts(head, "{") && !sm_slice_starts(head, "["))
        return SM_OK;
    sm_json_parser parser;
    uint64_t place = 0;
    sm_status status = sm_json_parser_init(&parser, rules, handler, context, &place);
    if (!status)
        status = sm_json_parser_feed(&parser, head);
    sm_json_parser_fini(&parser);
    return status == SM_ERR_MEMORY ? status : SM_OK;
}
