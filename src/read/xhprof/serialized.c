/* Parsing serialize()'s arrays, strings and numbers; nothing else can be part of a run.
 *
 *     a:2:{s:10:"main()==>f";a:2:{s:2:"ct";i:1;s:2:"wt";d:7.5;}s:6:"main()";a:2:{...}}
 *
 * A string's length counts bytes, and nothing in it is escaped. An entry of the outer array is taken whole,
 * or put off until more bytes have come. */
#include "read/xhprof/serialized.h"

#include <inttypes.h>

#include "base/scan.h"

/* Not a failure: the bytes ran out. It never leaves this file. */
#define NEEDS_MORE SM_ERR_NOT_FOUND

enum { SAFE_DIGITS = 18, MAX_NUMBER_BYTES = 400 };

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

static void learn(sm_xhprof_lead_in *lead_in, sm_slice bytes)
{
    if (bytes.size > sizeof lead_in->words)
        return;
    lead_in->size = (unsigned)bytes.size;
    memcpy(lead_in->words, bytes.at, bytes.size);
    memset(lead_in->masks, 0, sizeof lead_in->masks);
    memset(lead_in->masks, 0xff, bytes.size);
}

/* Takes any key and number; leaves the column in `lead_in`. */
static sm_status take_value(cursor *c, sm_xhprof_lead_in *lead_in, sm_decimal *value)
{
    const char *start = c->at;
    sm_slice key = SM_SLICE(""), text = key;
    lead_in->size = 0;
    SM_TRY(take_key(c, &key));
    sink_at(c, start);
    SM_TRY(sm_xhprof_column_of(c->parser->run, key, &lead_in->column));
    if (!sees(c, 'i') && !sees(c, 'd'))
        return fail_type(c, "a number");
    SM_TRY(take_number(c, &text));
    learn(lead_in, sm_slice_between(start, text.at));
    sink_at(c, text.at);
    return sm_xhprof_parse_value(c->parser->run, text, value);
}

/* The usual case of take_value(), for the merge benchmark: the key of last time, and a short whole number.
 * It may look at the padding, but takes nothing of it. */
static inline bool take_usual_value(cursor *c, const sm_xhprof_lead_in *lead_in, sm_decimal *value)
{
    uint64_t words[2];
    _Static_assert(2 * sizeof words + 2 <= SM_SCAN_PAD, "the padding covers a whole value");
    memcpy(words, c->at, sizeof words);
    if (!lead_in->size || ((words[0] ^ lead_in->words[0]) & lead_in->masks[0]) ||
        ((words[1] ^ lead_in->words[1]) & lead_in->masks[1]))
        return false;
    /* Lengths vary, so a loop over the digits would be mispredicted. The next value waits only for `at`. */
    const char *number = c->at + lead_in->size;
    const char *at = number + __builtin_ctzll(sm_scan_16(number, ';') | 1U << 16);
    bool is_negative = *number == '-';
    const char *first = number + is_negative;
    unsigned count = (unsigned)__builtin_ctzll(~sm_scan_digits_16(first));
    if (count - 1 >= sizeof(uint64_t) || (size_t)(at - first) != count || at >= c->end)
        return false;
    int64_t digits = sm_scan_number(first, count);
    *value = (sm_decimal){is_negative ? -digits : digits, 0};
    c->at = at + 1;
    return true;
}

static sm_status take_edge(cursor *c, sm_slice key)
{
    sm_xhprof_lead_in *lead_ins = c->parser->lead_ins;
    sm_decimal values[SM_XHPROF_MAX_COLUMNS];
    uint64_t count;
    SM_TRY(take_size(c, '{', &count));
    if (count > SM_XHPROF_MAX_COLUMNS)
        return sm_sink_fail(sink_at(c, c->at), SM_ERR_LIMIT, "more than %d metrics", SM_XHPROF_MAX_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        if (SM_UNLIKELY(!take_usual_value(c, &lead_ins[i], &values[i])))
            SM_TRY(take_value(c, &lead_ins[i], &values[i]));
    }
    SM_TRY(take(c, '}'));
    sink_at(c, c->used);
    SM_TRY(sm_xhprof_add_edge(c->parser->run, key));
    for (size_t i = 0; i < count; i++)
        SM_TRY(sm_xhprof_set_value(c->parser->run, lead_ins[i].column, values[i]));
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
    return sm_xhprof_add_sample(c->parser->run, stack);
}

/* Takes white space between runs, a run's opening, one entry or a run's end. */
static sm_status step(cursor *c)
{
    sm_xhprof_serialized *parser = c->parser;
    if (parser->entries_left) {
        SM_TRY(take_entry(c));
        parser->entries_left--;
    } else if (parser->in_run) {
        SM_TRY(take(c, '}'));
        parser->in_run = false;
        return sm_xhprof_end(parser->run, SM_NO_LABELS);
    } else if (sm_is_space(*c->at)) {
        c->at++;
    } else {
        uint64_t count;
        SM_TRY(sees(c, 'a') ? take_size(c, '{', &count) : fail_type(c, "an array"));
        parser->entries_left = count;
        parser->in_run = true;
        sink_at(c, c->used);
        return sm_xhprof_begin(parser->run);
    }
    return SM_OK;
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

sm_status sm_xhprof_serialized_feed(sm_xhprof_serialized *parser, sm_slice bytes)
{
    sm_buffer *rest = &parser->rest;
    if (!rest->count) {
        SM_TRY(parse(parser, &bytes));
        sm_buffer_add(rest, bytes);
        return rest->status;
    }
    sm_buffer_add(rest, bytes);
    bytes.size = rest->count;
    sm_buffer_repeat(rest, '\0', SM_SCAN_PAD);
    SM_TRY(rest->status);
    bytes.at = rest->at;
    SM_TRY(parse(parser, &bytes));
    if (bytes.at != rest->at)
        memmove(rest->at, bytes.at, bytes.size);
    rest->count = bytes.size;
    return SM_OK;
}

sm_status sm_xhprof_serialized_finish(sm_xhprof_serialized *parser)
{
    sm_sink *sink = parser->run->sink;
    if (parser->string_size) {
        sink->place = parser->string_offset;
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "this string's length, %" PRIu64
                            ", goes past the end of the input; is the file cut short?",
                            parser->string_size);
    }
    if (parser->in_run || parser->rest.count)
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
