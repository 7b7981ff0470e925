/* Second opinions on the JSON parser, for its unit test and its fuzz target: yajl's, and its own with other
 * chunks. Each reading is written down as text, and the texts are compared. */
#ifndef SM_TESTS_JSON_ORACLE_H
#define SM_TESTS_JSON_ORACLE_H

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "base/scan.h"
#include "codec/json/reader.h"

enum { VALUE = 1, RECORD, MEMBER, OTHER_MEMBER, LIST, ITEM };

static const sm_json_rule every_value[] = {
    {SM_JSON_TOP, NULL, SM_JSON_ANY, VALUE}, {VALUE, NULL, SM_JSON_ANY, VALUE}, {0}};

/* One rule of each kind. */
static const sm_json_rule some_values[] = {
    {SM_JSON_TOP, NULL, SM_JSON_ANY, VALUE},
    {VALUE, "b", SM_JSON_ANY, SM_JSON_IGNORE},
    {VALUE, "c", SM_JSON_OBJECT | SM_JSON_RECORD | SM_JSON_OR_SKIP, RECORD},
    {VALUE, "a key that is long", SM_JSON_ARRAY | SM_JSON_OR_SKIP, LIST},
    {VALUE, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, RECORD},
    {VALUE, NULL, SM_JSON_ANY, VALUE},
    {RECORD, "a", SM_JSON_STRING | SM_JSON_NUMBER | SM_JSON_OR_SKIP, MEMBER},
    {RECORD, "c", SM_JSON_ARRAY | SM_JSON_OR_SKIP, LIST},
    {RECORD, "a key that is long", SM_JSON_ANY, OTHER_MEMBER},
    {LIST, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS | SM_JSON_OR_SKIP, ITEM},
    {0}};

typedef struct reading {
    sm_json_parser parser; /* first */
    sm_buffer notes;
    uint64_t place;
} reading;

static inline int note(sm_buffer *notes, unsigned type, const void *text, size_t size)
{
    sm_buffer_printf(notes, "%u:", type);
    sm_buffer_add(notes, (sm_slice){text, size});
    sm_buffer_char(notes, '\n');
    return true;
}

static inline sm_status note_event(void *context, const sm_json_event *event)
{
    reading *r = context;
    if (event->key.size)
        note(&r->notes, SM_JSON_KEY, event->key.at, event->key.size);
    note(&r->notes, event->type, event->text.at, event->text.size);
    return SM_OK;
}

/* A number must have the value of its text. */
static inline void note_token(reading *r, const sm_json_token *token, uint64_t place)
{
    sm_decimal quick, plain;
    int64_t whole, plain_whole;
    sm_status status = sm_json_decimal(token, 3, 2, &quick);
    bool is_whole = sm_json_i64(token, &whole);
    if (status != sm_parse_decimal(token->text, 3, 2, &plain) ||
        is_whole != sm_parse_i64(token->text, &plain_whole) ||
        (!status && (quick.digits != plain.digits || quick.places != plain.places)) ||
        (is_whole && whole != plain_whole))
        abort();
    if (is_whole)
        sm_buffer_printf(&r->notes, "%" PRId64, whole);
    else
        note(&r->notes, token->type, token->text.at, token->text.size);
    sm_buffer_printf(&r->notes, "@%" PRIu64 "\n", place);
}

static inline sm_status note_all_of_event(void *context, const sm_json_event *event)
{
    reading *r = context;
    for (size_t i = 0; event->type == SM_JSON_INTEGERS && i < event->integer_count; i++)
        sm_buffer_printf(&r->notes, "%d#%" PRIu64 " %" PRId64 "@%" PRIu64 "\n", event->node, event->index + i,
                         event->integers[i].value, event->integers[i].place);
    if (event->type == SM_JSON_INTEGERS)
        return SM_OK;
    sm_buffer_printf(&r->notes, "%d#%" PRIu64 " %.*s", event->node, event->index, SM_SLICE_ARGS(event->key));
    if (event->type & (SM_JSON_OBJECT | SM_JSON_ARRAY | SM_JSON_END))
        sm_buffer_printf(&r->notes, "%u@%" PRIu64 "\n", event->type, r->place);
    else
        note_token(r, event->token, r->place);
    for (int node = MEMBER; event->node == RECORD && node <= OTHER_MEMBER; node++) {
        if (sm_json_member(event, node))
            note_token(r, sm_json_member(event, node), sm_json_parser_member_place(&r->parser, node));
    }
    if (event->node == VALUE && event->type == SM_JSON_NUMBER && sm_slice_is(event->text, "7"))
        sm_json_parser_skip(&r->parser);
    return SM_OK;
}

static inline sm_status note_problem(sm_json_parser *parser, sm_status status)
{
    reading *r = (reading *)parser;
    sm_buffer_printf(&r->notes, "%s@%" PRIu64 "\n", parser->problem.message, r->place);
    return status == SM_ERR_FORMAT ? SM_OK : status;
}

/* Chunks go through two lexers in turn; a size of 0 feeds the whole text. The caller owns the result. */
static inline sm_buffer read_json(sm_slice text, const sm_json_rule *rules, size_t chunk_bytes,
                                  bool has_lines)
{
    reading *r = calloc(1, sizeof *r);
    sm_json_lexer *lexers = SM_NEW_ARRAY(sm_json_lexer, 2);
    char *chunk = malloc(chunk_bytes + SM_SCAN_PAD);
    if (!r || !lexers || !chunk)
        abort();
    sm_status status = sm_json_parser_init(
        &r->parser, rules, rules == every_value ? note_event : note_all_of_event, r, &r->place);
    r->parser.recover = note_problem;
    r->parser.has_lines = has_lines;
    if (!chunk_bytes && !status)
        status = sm_json_parser_feed(&r->parser, text);
    for (size_t turn = 0; chunk_bytes && text.size && !status; turn++) {
        sm_slice piece = sm_slice_head(text, chunk_bytes);
        text = sm_slice_from(text, piece.size);
        /* What follows a chunk must not matter. */
        memset(chunk, "\",1} \\["[turn % 7], chunk_bytes + SM_SCAN_PAD);
        piece.at = memcpy(chunk, piece.at, piece.size);
        status = sm_json_lexer_scan(&lexers[turn % 2], piece);
        status = status ? status : sm_json_parser_join(&r->parser, &lexers[turn % 2]);
    }
    bool is_cut = false;
    if (status || sm_json_parser_finish(&r->parser, &is_cut) || is_cut)
        sm_buffer_text(&r->notes, "unfinished");
    sm_buffer notes = r->notes;
    sm_json_parser_fini(&r->parser);
    sm_json_tape_fini(&lexers[0].tape);
    sm_json_tape_fini(&lexers[1].tape);
    free(chunk);
    free(lexers);
    free(r);
    return notes;
}

static inline int yajl_null(void *notes)
{
    return note(notes, SM_JSON_NULL, "", 0);
}

static inline int yajl_boolean(void *notes, int value)
{
    return note(notes, SM_JSON_BOOLEAN, value ? "true" : "false", value ? 4 : 5);
}

static inline int yajl_number(void *notes, const char *text, size_t size)
{
    return note(notes, SM_JSON_NUMBER, text, size);
}

static inline int yajl_string(void *notes, const unsigned char *text, size_t size)
{
    return note(notes, SM_JSON_STRING, text, size);
}

static inline int yajl_key(void *notes, const unsigned char *text, size_t size)
{
    return !size || note(notes, SM_JSON_KEY, text, size);
}

static inline int yajl_object(void *notes)
{
    return note(notes, SM_JSON_OBJECT, "", 0);
}

static inline int yajl_array(void *notes)
{
    return note(notes, SM_JSON_ARRAY, "", 0);
}

static inline int yajl_end(void *notes)
{
    return note(notes, SM_JSON_END, "", 0);
}

/* Frees both. */
static inline bool are_equal(sm_buffer a, sm_buffer b)
{
    bool is_equal = sm_slice_equal(sm_buffer_slice(&a), sm_buffer_slice(&b));
    sm_buffer_fini(&a);
    sm_buffer_fini(&b);
    return is_equal;
}

typedef enum verdict { NOT_JUDGED, AGREES, DIFFERS } verdict;

/* yajl judges one strict object or array. It also takes form feeds for spaces, and misreads half a surrogate
 * pair, so texts that may have either are left out. */
static inline verdict ask_yajl(sm_slice text)
{
    static const yajl_callbacks callbacks = {yajl_null,   yajl_boolean, NULL,        NULL,
                                             yajl_number, yajl_string,  yajl_object, yajl_key,
                                             yajl_end,    yajl_array,   yajl_end};
    sm_slice trimmed = sm_slice_trim(text);
    if (!sm_json_starts(text) || !(sm_slice_ends(trimmed, "]") || sm_slice_ends(trimmed, "}")) ||
        sm_slice_find(text, "\\ud") || sm_slice_find(text, "\\uD") || sm_slice_find(text, "\f") ||
        sm_slice_find(text, "\v"))
        return NOT_JUDGED;
    sm_buffer notes = {0};
    yajl_handle yajl = yajl_alloc(&callbacks, NULL, &notes);
    yajl_config(yajl, yajl_dont_validate_strings, 1);
    yajl_config(yajl, yajl_allow_trailing_garbage, 1);
    bool is_valid = yajl_parse(yajl, (const unsigned char *)trimmed.at, trimmed.size) == yajl_status_ok &&
                    yajl_get_bytes_consumed(yajl) == trimmed.size &&
                    yajl_complete_parse(yajl) == yajl_status_ok;
    yajl_free(yajl);
    bool is_equal = are_equal(notes, read_json(text, every_value, 0, false));
    return !is_valid ? NOT_JUDGED : is_equal ? AGREES : DIFFERS;
}

static inline bool is_alike_in_chunks(sm_slice text, size_t chunk_bytes, bool has_lines)
{
    return are_equal(read_json(text, some_values, 0, has_lines),
                     read_json(text, some_values, chunk_bytes, has_lines));
}

#endif
