/* Tokens as yajl finds them. Numbers stay text, so none is rounded or depends on the locale. */
#include "codec/json/yajl.h"

#include <yajl/yajl_parse.h>

#include "codec/json/heap.h"
#include "codec/json/tokens.h"

/* Where yajl stands after an error depends on the chunks, so the last good token is noted instead. */
static bool is_new_token(sm_json_parser *parser)
{
    if (!parser->is_catching_up)
        parser->token_end = parser->chunk_offset + yajl_get_bytes_consumed(parser->yajl);
    return !parser->is_catching_up;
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

sm_status sm_json_yajl_open(sm_json_parser *parser)
{
    sm_json_yajl_close(parser);
    parser->heap = calloc(1, sizeof *parser->heap);
    if (!parser->heap)
        return SM_ERR_MEMORY;
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    yajl_alloc_funcs functions = sm_json_heap_functions(parser->heap);
    parser->yajl = yajl_alloc(&callbacks, &functions, parser);
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    /* Names are raw bytes everywhere else too. */
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    return SM_OK;
}

void sm_json_yajl_close(sm_json_parser *parser)
{
    if (parser->heap)
        sm_json_heap_fini(parser->heap);
    free(parser->heap);
    parser->heap = NULL;
    parser->yajl = NULL;
}

static sm_status parse(sm_json_parser *parser, sm_slice bytes)
{
    if (setjmp(parser->heap->escape))
        return SM_ERR_MEMORY;
    if (yajl_parse(parser->yajl, (const unsigned char *)bytes.at, bytes.size) == yajl_status_ok)
        return SM_OK;
    *parser->place = parser->token_end;
    if (parser->status)
        return parser->status;
    unsigned char *text = yajl_get_error(parser->yajl, 0, NULL, 0);
    sm_error_set(&parser->problem, "what follows is not JSON (%.*s)",
                 SM_SLICE_ARGS(sm_slice_trim(sm_slice_of((const char *)text))));
    if (strstr((const char *)text, "invalid object key"))
        sm_error_append(&parser->problem, "; is there a stray or a decimal comma?");
    yajl_free_error(parser->yajl, text);
    return SM_ERR_FORMAT;
}

enum { ESCAPE_BYTES = 6, PAIR_BYTES = 10 };

/* How many bytes fit the start of a surrogate pair. A second half alone fits as far as a first one. */
static size_t match_pair(sm_slice text)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    static const char *const allowed[PAIR_BYTES] = {"\\", "u",  "dD", hex + 8, hex,
                                                    hex,  "\\", "u",  "dD",    "cdefCDEF"};
    size_t size = 0;
    while (size < PAIR_BYTES && size < text.size && text.at[size] && strchr(allowed[size], text.at[size]))
        size++;
    return size > ESCAPE_BYTES && (text.at[3] | ' ') > 'b' ? ESCAPE_BYTES : size;
}

/* JavaScript writes half a pair where it has cut a string. yajl would join that with any escape after it, or
 * in some builds drop the next byte or abort, so it gets U+FFFD instead. */
static sm_status mend_surrogates(sm_buffer *copy, sm_slice *text)
{
    const char *start = text->at, *end = sm_slice_end(*text);
    for (const char *at = start; at < end && (at = memchr(at, '\\', (size_t)(end - at)));) {
        size_t size = match_pair(sm_slice_between(at, end));
        if (size < PAIR_BYTES && at + size == end) {
            text->size = (size_t)(at - start);
            break;
        }
        if (size >= ESCAPE_BYTES && size < PAIR_BYTES) {
            if (text->at == start) {
                copy->count = 0;
                sm_buffer_add(copy, *text);
                SM_TRY(copy->status);
                text->at = copy->at;
            }
            memcpy(copy->at + (at - start), "\\ufffd", ESCAPE_BYTES);
        }
        at += size == PAIR_BYTES ? size : 2;
    }
    return SM_OK;
}

sm_status sm_json_yajl_feed(sm_json_parser *parser, sm_slice *bytes)
{
    sm_slice text = *bytes;
    SM_TRY(mend_surrogates(&parser->text_copy, &text));
    SM_TRY(parse(parser, text));
    parser->chunk_offset += text.size;
    *bytes = sm_slice_from(*bytes, text.size);
    return SM_OK;
}

sm_status sm_json_yajl_catch_up(sm_json_parser *parser, sm_slice text)
{
    parser->is_catching_up = true;
    sm_status status = parse(parser, text);
    parser->is_catching_up = false;
    return status;
}
