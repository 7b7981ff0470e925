/* The JSON parser's life, and which of its two sources of tokens gets which bytes. */
#include "codec/json/reader.h"

#include <assert.h>

#include "codec/json/plain.h"
#include "codec/json/tokens.h"
#include "codec/json/yajl.h"

enum { LONG_TOKEN_BYTES = 64 * 1024, MAX_TOKEN_BYTES = 256 * 1024 * 1024 };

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

sm_status sm_json_parser_init(sm_json_parser *parser, const sm_json_rule *rules, sm_json_handler *handler,
                              void *context, uint64_t *place)
{
    *parser = (sm_json_parser){.handler = handler, .context = context};
    parser->place = place;
    for (const sm_json_rule *rule = rules; rule->types; rule++) {
        assert(rule->parent >= 0 && rule->parent < SM_JSON_MAX_NODES && rule->node < SM_JSON_MAX_NODES);
        assert(!parser->rules_of[rule->parent] || rule[-1].parent == rule->parent);
        if (!parser->rules_of[rule->parent])
            parser->rules_of[rule->parent] = rule;
    }
    return sm_json_parser_restart(parser, *place);
}

sm_status sm_json_parser_restart(sm_json_parser *parser, uint64_t offset)
{
    parser->problem.message[0] = '\0';
    parser->chunk_offset = parser->token_end = offset;
    parser->levels.count = parser->closers.count = parser->held.count = parser->skipped_depth = 0;
    parser->status = SM_OK;
    SM_TRY(sm_json_yajl_open(parser));
    return sm_json_push_level(parser, SM_JSON_TOP, false);
}

void sm_json_parser_fini(sm_json_parser *parser)
{
    sm_json_yajl_close(parser);
    SM_VEC_FINI(&parser->levels);
    SM_VEC_FINI(&parser->closers);
    sm_buffer_fini(&parser->key_copy);
    sm_buffer_fini(&parser->text_copy);
    sm_buffer_fini(&parser->summary);
    sm_buffer_fini(&parser->held);
}

static uint64_t bytes_since_token(const sm_json_parser *parser)
{
    return parser->chunk_offset - parser->token_end;
}

/* Whether `piece`, which yajl has just taken, ends with a comma between values. */
static bool is_after_comma(const sm_json_parser *parser, sm_slice piece)
{
    uint64_t size = bytes_since_token(parser);
    return parser->closers.count && size <= piece.size &&
           sm_slice_is(sm_slice_trim(sm_slice_from(piece, piece.size - size)), ",");
}

/* yajl cannot pause, so it gets one comma at a time. Given more of a string it goes over all of it again, so
 * a piece without a token is followed by a longer one. What must wait for more bytes becomes `held`. */
static sm_status parse(sm_json_parser *parser, sm_slice bytes)
{
    sm_slice left = SM_SLICE("");
    while (bytes.size) {
        uint64_t least = bytes_since_token(parser) / 2;
        const char *comma = least < bytes.size ? memchr(bytes.at + least, ',', bytes.size - least) : NULL;
        sm_slice piece = left = comma ? sm_slice_between(bytes.at, comma + 1) : bytes;
        bytes = sm_slice_from(bytes, piece.size);
        SM_TRY(sm_json_yajl_feed(parser, &left));
        if (comma && is_after_comma(parser, piece))
            SM_TRY(sm_json_plain_scan(parser, &bytes));
    }
    if (left.size && !parser->held.count)
        sm_buffer_add(&parser->held, left);
    else if (left.size)
        memmove(parser->held.at, left.at, left.size);
    SM_TRY(parser->held.status);
    parser->held.count = left.size;
    if (bytes_since_token(parser) <= MAX_TOKEN_BYTES)
        return SM_OK;
    *parser->place = parser->token_end;
    return sm_fail(&parser->problem, SM_ERR_LIMIT, "the JSON value that follows is longer than %d MiB",
                   MAX_TOKEN_BYTES >> 20);
}

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes)
{
    uint64_t token_bytes = bytes_since_token(parser);
    bool is_long = token_bytes > LONG_TOKEN_BYTES;
    if (!is_long && !parser->held.count)
        return parse(parser, bytes);
    sm_buffer_add(&parser->held, bytes);
    SM_TRY(parser->held.status);
    /* Chunks are gathered for the same reason that pieces grow. */
    if (is_long && parser->held.count < token_bytes && token_bytes + parser->held.count <= MAX_TOKEN_BYTES)
        return SM_OK;
    return parse(parser, sm_buffer_slice(&parser->held));
}

sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut)
{
    SM_TRY(parse(parser, sm_buffer_slice(&parser->held)));
    *is_cut = parser->closers.count > 0;
    /* yajl_complete_parse() would pass over a string that is left open after the last value. */
    return *is_cut ? SM_OK : sm_json_yajl_feed(parser, &SM_SLICE("\n"));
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
