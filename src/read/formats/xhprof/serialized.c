/* Parsing serialize()'s arrays, strings and numbers; nothing else can be part of a run.
 *
 *     a:2:{s:10:"main()==>f";a:2:{s:2:"ct";i:1;s:2:"wt";d:7.5;}s:6:"main()";a:2:{...}}
 *
 * A string's length counts bytes, and nothing in it is escaped. An entry of the outer array is taken whole,
 * or put off until more bytes have come. */
#include "read/formats/xhprof/serialized.h"

#include <inttypes.h>

#include "base/scan.h"

/* Not a failure: the bytes ran out. It never leaves this file. */
#define NEEDS_MORE SM_ERR_NOT_FOUND

enum { SAFE_DIGITS = 18, MAX_NUMBER_BYTES = 400, MAX_ENTRY_BYTES = 256 * 1024 * 1024, SEAM_BYTES = 1024 };

typedef struct cursor {
    sm_xhprof_serialized *parser;
    const char *at, *end;
    const char *used; /* the byte at the parser's offset */
} cursor;

static sm_sink *sink_at(const cursor *c, const char *at)
{
    sm_sink *sink = c->parser->run->sink;
    sink->place = c->parser->offset + (uint64_t)(at - c->used);
    return sink;
}

static sm_status fail_expected(const cursor *c, const char *wanted)
{
    return c->at == c->end
               ? NEEDS_MORE
               : sm_sink_fail(sink_at(c, c->at), SM_ERR_FORMAT, "expected %s in the serialised data", wanted);
}

static bool sees(const cursor *c, char byte)
{
    return c->at < c->end && *c->at == byte;
}

/* Where a value should start. */
static sm_status fail_type(const cursor *c, const char *wanted)
{
    bool is_object = sees(c, 'O') || sees(c, 'C') || sees(c, 'E');
    if (!is_object && !sees(c, 'R') && !sees(c, 'r'))
        return fail_expected(c, wanted);
    return sm_sink_fail(sink_at(c, c->at), SM_ERR_FORMAT,
                        "a serialised %s cannot be part of an XHProf run; expected %s",
                        is_object ? "object" : "reference", wanted);
}

static inline sm_status take(cursor *c, char byte)
{
    if (SM_UNLIKELY(!sees(c, byte)))
        return fail_expected(c, (char[]){'\'', byte, '\'', '\0'});
    c->at++;
    return SM_OK;
}

/* Takes `a:3:{` or `s:3:"`, whose letter has been seen. */
static inline sm_status take_size(cursor *c, char opening, uint64_t *size)
{
    c->at++;
    SM_TRY(take(c, ':'));
    const char *start = c->at;
    for (*size = 0; c->at < c->end && sm_is_digit(*c->at); c->at++)
        *size = *size * 10 + (uint64_t)(*c->at - '0');
    if (c->at == start)
        return fail_expected(c, "a length");
    if (c->at - start > SAFE_DIGITS)
        return sm_sink_fail(sink_at(c, start), SM_ERR_FORMAT, "this length goes past the end of the input");
    SM_TRY(take(c, ':'));
    return take(c, opening);
}

static inline sm_status take_string(cursor *c, sm_slice *text)
{
    const char *start = c->at;
    uint64_t size;
    SM_TRY(take_size(c, '"', &size));
    if (size > (size_t)(c->end - c->at)) {
        c->parser->string_offset = sink_at(c, start)->place;
        c->parser->string_size = size;
        return NEEDS_MORE;
    }
    *text = (sm_slice){c->at, size};
    c->at += size;
    if (c->at < c->end && *c->at != '"')
        return sm_sink_fail(
            sink_at(c, start), SM_ERR_FORMAT,
            "this string is not %" PRIu64 " bytes long, as it says; was the file edited or recoded?", size);
    SM_TRY(take(c, '"'));
    return take(c, ';');
}

/* Takes `i:12;` or `d:1.5;`, whose letter has been seen. */
static sm_status take_number(cursor *c, sm_slice *text)
{
    c->at++;
    SM_TRY(take(c, ':'));
    const char *start = c->at;
    while (c->at < c->end && *c->at != ';' && c->at - start < MAX_NUMBER_BYTES)
        c->at++;
    *text = sm_slice_between(start, c->at);
    return take(c, ';');
}

/* PHP makes an integer of any key that looks like one. */
static inline sm_status take_key(cursor *c, sm_slice *key)
{
    if (sees(c, 's'))
        return take_string(c, key);
    return sees(c, 'i') ? take_number(c, key) : fail_type(c, "a key");
}

typedef struct named_value {
    sm_slice lead_in; /* all before the number */
    unsigned column;
    sm_decimal number;
} named_value;

static sm_status take_value(cursor *c, named_value *value)
{
    const char *start = c->at;
    sm_slice key = SM_SLICE(""), text = key;
    SM_TRY(take_key(c, &key));
    sink_at(c, start);
    SM_TRY(sm_xhprof_column_of(c->parser->run, key, &value->column));
    if (!sees(c, 'i') && !sees(c, 'd'))
        return fail_type(c, "a number");
    SM_TRY(take_number(c, &text));
    value->lead_in = sm_slice_between(start, text.at);
    sink_at(c, text.at);
    return sm_xhprof_parse_value(c->parser->run, text, &value->number);
}

static void learn_layout(sm_xhprof_serialized *parser, sm_slice key, const named_value *values, size_t count)
{
    sm_xhprof_layout *layout = &parser->layout;
    bool is_usual =
        count && count <= SM_XHPROF_BATCH_COLUMNS && *sm_slice_end(key) == '"' &&
        sm_xhprof_lead_in_set(&layout->opening, sm_slice_between(sm_slice_end(key), values->lead_in.at));
    for (size_t i = 0; is_usual && i < count; i++) {
        parser->batch.columns[i] = values[i].column;
        is_usual = sm_xhprof_lead_in_set(&layout->values[i], values[i].lead_in);
    }
    layout->count = is_usual ? count : 0;
}

static sm_status take_edge(cursor *c, sm_slice key)
{
    named_value values[SM_XHPROF_MAX_COLUMNS];
    uint64_t count = 0;
    SM_TRY(take_size(c, '{', &count));
    if (count > SM_XHPROF_MAX_COLUMNS)
        return sm_sink_fail(sink_at(c, c->at), SM_ERR_LIMIT, "more than %d metrics", SM_XHPROF_MAX_COLUMNS);
    for (size_t i = 0; i < count; i++)
        SM_TRY(take_value(c, &values[i]));
    SM_TRY(take(c, '}'));
    learn_layout(c->parser, key, values, count);
    sink_at(c, c->used);
    SM_TRY(sm_xhprof_add_edge(c->parser->run, key));
    for (size_t i = 0; i < count; i++)
        SM_TRY(sm_xhprof_set_value(c->parser->run, values[i].column, values[i].number));
    return SM_OK;
}

static sm_status take_entry(cursor *c)
{
    sm_slice key = SM_SLICE(""), stack = key;
    SM_TRY(take_key(c, &key));
    if (sees(c, 'a'))
        return take_edge(c, key);
    if (!sees(c, 's') || !sm_xhprof_is_timestamp(key))
        return fail_type(c, "an array of values");
    SM_TRY(take_string(c, &stack));
    sink_at(c, c->used);
    return sm_xhprof_add_sample(c->parser->run, key, stack);
}

static sm_status take_entries(cursor *c)
{
    sm_xhprof_serialized *parser = c->parser;
    sm_slice text = sm_slice_between(c->at, c->end);
    sm_xhprof_take_usual_edges(&parser->layout, &text, parser->entries_left, &parser->batch);
    if (!parser->batch.edge_count) {
        SM_TRY(take_entry(c));
        parser->entries_left--;
        return SM_OK;
    }
    sink_at(c, c->at);
    c->at = text.at;
    parser->entries_left -= parser->batch.edge_count;
    return sm_xhprof_add_batch(parser->run, &parser->batch);
}

/* Takes white space, a run's opening, or noise such as the prompt that follows `cat`. */
static sm_status take_between_runs(cursor *c)
{
    sm_xhprof_serialized *parser = c->parser;
    if (parser->in_noise || sm_is_space(*c->at)) {
        parser->in_noise &= *c->at++ != '\n';
        return SM_OK;
    }
    if (sees(c, 'a') && c->at + 1 == c->end)
        return NEEDS_MORE;
    if (parser->run->ended && !sm_slice_starts(sm_slice_between(c->at, c->end), "a:")) {
        parser->in_noise = true;
        return sm_sink_damage(sink_at(c, c->at), &sm_damage_bad_line);
    }
    uint64_t count = 0;
    SM_TRY(sees(c, 'a') ? take_size(c, '{', &count) : fail_type(c, "an array"));
    parser->entries_left = count;
    parser->in_run = true;
    sink_at(c, c->used);
    return sm_xhprof_begin(parser->run, count);
}

static sm_status step(cursor *c)
{
    sm_xhprof_serialized *parser = c->parser;
    if (parser->entries_left)
        return take_entries(c);
    if (!parser->in_run)
        return take_between_runs(c);
    SM_TRY(take(c, '}'));
    parser->in_run = false;
    return sm_xhprof_end(parser->run, SM_NO_LABELS);
}

/* Leaves in `bytes` what could not be used yet. */
static sm_status parse(sm_xhprof_serialized *parser, sm_slice *bytes)
{
    cursor c = {parser, bytes->at, sm_slice_end(*bytes), bytes->at};
    sm_status status = SM_OK;
    parser->string_size = 0;
    while (c.at < c.end && !(status = step(&c))) {
        parser->offset += (uint64_t)(c.at - c.used);
        c.used = c.at;
    }
    *bytes = sm_slice_between(c.used, c.end);
    return status == NEEDS_MORE ? SM_OK : status;
}

/* Completes the entry that the last chunk's end has cut, copying little more of `bytes` than that needs. */
static sm_status parse_seam(sm_xhprof_serialized *parser, sm_slice *bytes)
{
    sm_buffer *rest = &parser->rest;
    if (rest->count > MAX_ENTRY_BYTES) {
        parser->run->sink->place = parser->offset;
        return sm_sink_fail(parser->run->sink, SM_ERR_LIMIT, "this entry is longer than %d MiB",
                            MAX_ENTRY_BYTES >> 20);
    }
    sm_slice piece = sm_slice_head(*bytes, rest->count + SEAM_BYTES);
    sm_buffer_add(rest, piece);
    sm_buffer_repeat(rest, '\0', SM_SCAN_PAD);
    SM_TRY(rest->status);
    rest->count -= SM_SCAN_PAD;
    sm_slice left = sm_buffer_slice(rest);
    SM_TRY(parse(parser, &left));
    bool is_past_seam = left.size <= piece.size;
    *bytes = sm_slice_from(*bytes, is_past_seam ? piece.size - left.size : piece.size);
    rest->count = is_past_seam ? 0 : left.size;
    if (left.at != rest->at)
        memmove(rest->at, left.at, rest->count);
    return SM_OK;
}

sm_status sm_xhprof_serialized_feed(sm_xhprof_serialized *parser, sm_slice bytes)
{
    while (parser->rest.count && bytes.size)
        SM_TRY(parse_seam(parser, &bytes));
    if (!bytes.size)
        return SM_OK;
    SM_TRY(parse(parser, &bytes));
    sm_buffer_add(&parser->rest, bytes);
    return parser->rest.status;
}

sm_status sm_xhprof_serialized_finish(sm_xhprof_serialized *parser)
{
    sm_sink *sink = parser->run->sink;
    bool is_cut = parser->in_run || parser->rest.count;
    /* Part of a call graph gives wrong self costs, so a cut run is of no use; whole ones before it are. */
    if (is_cut && parser->run->ended)
        return sm_sink_cut(sink);
    if (parser->string_size) {
        sink->place = parser->string_offset;
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "this string's length, %" PRIu64
                            ", goes past the end of the input; is the file cut short?",
                            parser->string_size);
    }
    if (is_cut)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "an array's length goes past the end of the input; is the file cut short?");
    return SM_OK;
}

void sm_xhprof_serialized_fini(sm_xhprof_serialized *parser)
{
    sm_buffer_fini(&parser->rest);
}

/* No other profiler uses serialize(), so whatever is wrong further on deserves the parser's message. */
bool sm_xhprof_serialized_detect(sm_slice head)
{
    head = sm_slice_trim(head);
    bool is_array = sm_slice_skip(&head, "a:");
    if (!is_array && !sm_slice_skip(&head, "O:"))
        return false;
    size_t digits = 0;
    while (digits < head.size && sm_is_digit(head.at[digits]))
        digits++;
    return digits && sm_slice_starts(sm_slice_from(head, digits), is_array ? ":{" : ":\"");
}
