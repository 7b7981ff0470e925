/* Parsing serialize()'s arrays, strings and numbers; nothing else can be part of a run.
 *
 *     a:2:{s:10:"main()==>f";a:2:{s:2:"ct";i:1;s:2:"wt";d:7.5;}s:6:"main()";a:2:{...}}
 *
 * A string's length counts bytes, and nothing in it is escaped. An entry of the outer array is taken whole,
 * or put off until more bytes have come. */
#include <inttypes.h>

#include "base/scan.h"
#include "read/formats/xhprof/run.h"

/* Not a failure: the bytes ran out. It never leaves this file. */
#define NEEDS_MORE SM_ERR_NOT_FOUND

enum { SAFE_DIGITS = 18, MAX_NUMBER_BYTES = 400, MAX_ENTRY_BYTES = 256 * 1024 * 1024, SEAM_BYTES = 1024 };

/* The bytes before a number, such as `s:2:"wt";i:`. */
typedef struct value_lead_in {
    uint64_t words[2], masks[2];
    size_t size;
} value_lead_in;

/* What follows an edge's key. A zeroed layout fits no edge. */
typedef struct edge_layout {
    size_t count;
    value_lead_in opening; /* such as `";a:5:{` */
    value_lead_in values[SM_XHPROF_BATCH_COLUMNS];
} edge_layout;

typedef struct reader {
    sm_xhprof_run run;
    sm_buffer rest;  /* the start of an entry that a chunk's end has cut */
    uint64_t offset; /* of the first byte not yet used */
    uint64_t entries_left;
    uint64_t string_offset, string_size; /* of the string that waits for more bytes; size 0 if none does */
    bool in_run, in_noise;               /* noise is a line after a run that is not one */
    edge_layout layout;
    sm_xhprof_batch batch;
} reader;

/* A fast path, made for the merge benchmark. It takes edges that are written just like the last one that the
 * general parser took, and stops at anything else. So that parser alone decides what is wrong with a text,
 * and small chunks give the plain twin. Each step returns where it ended, or NULL; it may look at the
 * padding. */

/* False if the text is too long. */
static bool set_lead_in(value_lead_in *lead_in, sm_slice text)
{
    if (text.size > sizeof lead_in->words)
        return false;
    *lead_in = (value_lead_in){.size = text.size};
    memcpy(lead_in->words, text.at, text.size);
    memset(lead_in->masks, 0xff, text.size);
    return true;
}

static inline bool fits(const char *at, const value_lead_in *lead_in)
{
    return !(((sm_scan_word(at) ^ lead_in->words[0]) & lead_in->masks[0]) |
             ((sm_scan_word(at + sizeof(uint64_t)) ^ lead_in->words[1]) & lead_in->masks[1]));
}

/* Takes `s:4:"a::b`. */
static inline const char *scan_key(const char *at, const char *end, sm_slice *key)
{
    enum { MAX_DIGITS = 4 };
    unsigned digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at + 2));
    if (memcmp(at, "s:", 2) != 0 || digits - 1 >= MAX_DIGITS || memcmp(at + 2 + digits, ":\"", 2) != 0)
        return NULL;
    *key = (sm_slice){at + 4 + digits, sm_scan_number(at + 2, digits)};
    return (ptrdiff_t)key->size < end - key->at ? sm_slice_end(*key) : NULL;
}

/* Takes `-123;`. Lengths vary, so a loop over the digits would be mispredicted. */
static inline const char *scan_number(const char *at, int64_t *value)
{
    enum { MAX_DIGITS = 15 };
    unsigned digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
    if (SM_UNLIKELY(digits - 1 >= sizeof(uint64_t))) {
        bool is_negative = *at == '-';
        at += is_negative;
        digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
        if (digits - 1 >= MAX_DIGITS)
            return NULL;
        *value = (int64_t)sm_scan_long_number(at, digits) * (is_negative ? -1 : 1);
    } else {
        *value = sm_scan_number(at, digits);
    }
    return at[digits] == ';' ? at + digits + 1 : NULL;
}

/* Such a key is left to the parser that can say where it is. */
static inline bool may_lack_name(sm_slice key)
{
    return !key.size || key.at[0] == '=' || key.at[key.size - 1] == '>';
}

static inline const char *scan_edge(const edge_layout *layout, const char *at, const char *end,
                                    sm_xhprof_batch *restrict batch, size_t row)
{
    at = scan_key(at, end, &batch->keys[row]);
    if (!at || !fits(at, &layout->opening) || may_lack_name(batch->keys[row]))
        return NULL;
    at += layout->opening.size;
    for (size_t i = 0; i < layout->count; i++) {
        const value_lead_in *lead_in = &layout->values[i];
        if (!fits(at, lead_in) || !(at = scan_number(at + lead_in->size, &batch->values[i][row])) ||
            at >= end)
            return NULL;
    }
    return *at == '}' ? at + 1 : NULL;
}

/* The general parser. */

typedef struct cursor {
    reader *parser;
    const char *at, *end;
    const char *used; /* the byte at the parser's offset */
} cursor;

static sm_sink *sink_at(const cursor *c, const char *at)
{
    sm_sink *sink = c->parser->run.sink;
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
    SM_TRY(sm_xhprof_column_of(&c->parser->run, key, &value->column));
    if (!sees(c, 'i') && !sees(c, 'd'))
        return fail_type(c, "a number");
    SM_TRY(take_number(c, &text));
    value->lead_in = sm_slice_between(start, text.at);
    sink_at(c, text.at);
    return sm_xhprof_parse_value(&c->parser->run, text, &value->number);
}

static void learn_layout(reader *parser, sm_slice key, const named_value *values, size_t count)
{
    edge_layout *layout = &parser->layout;
    bool is_usual = count && count <= SM_XHPROF_BATCH_COLUMNS && *sm_slice_end(key) == '"' &&
                    set_lead_in(&layout->opening, sm_slice_between(sm_slice_end(key), values->lead_in.at));
    for (size_t i = 0; is_usual && i < count; i++) {
        parser->batch.columns[i] = values[i].column;
        is_usual = set_lead_in(&layout->values[i], values[i].lead_in);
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
    SM_TRY(sm_xhprof_add_edge(&c->parser->run, key));
    for (size_t i = 0; i < count; i++)
        SM_TRY(sm_xhprof_set_value(&c->parser->run, values[i].column, values[i].number));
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
    return sm_xhprof_add_sample(&c->parser->run, key, stack);
}

static sm_status take_entries(cursor *c)
{
    reader *parser = c->parser;
    size_t count = 0,
           most = parser->entries_left < SM_XHPROF_BATCH_EDGES ? parser->entries_left : SM_XHPROF_BATCH_EDGES;
    const char *at = c->at, *end = c->end;
    for (const char *next; parser->layout.count && count < most &&
                           (next = scan_edge(&parser->layout, at, end, &parser->batch, count));
         at = next)
        count++;
    SM_TRY(count ? SM_OK : take_entry(c));
    parser->entries_left -= count ? count : 1;
    if (!count)
        return SM_OK;
    sink_at(c, c->at);
    c->at = at;
    parser->batch.edge_count = count;
    parser->batch.column_count = parser->layout.count;
    return sm_xhprof_add_batch(&parser->run, &parser->batch);
}

/* Takes white space, a run's opening, or noise such as the prompt that follows `cat`. */
static sm_status take_between_runs(cursor *c)
{
    reader *parser = c->parser;
    if (parser->in_noise || sm_is_space(*c->at)) {
        parser->in_noise &= *c->at++ != '\n';
        return SM_OK;
    }
    if (sees(c, 'a') && c->at + 1 == c->end)
        return NEEDS_MORE;
    if (parser->run.ended && !sm_slice_starts(sm_slice_between(c->at, c->end), "a:")) {
        parser->in_noise = true;
        return sm_sink_damage(sink_at(c, c->at), &sm_damage_bad_line);
    }
    uint64_t count = 0;
    SM_TRY(sees(c, 'a') ? take_size(c, '{', &count) : fail_type(c, "an array"));
    parser->entries_left = count;
    parser->in_run = true;
    sink_at(c, c->used);
    return sm_xhprof_begin(&parser->run, count);
}

static sm_status step(cursor *c)
{
    reader *parser = c->parser;
    if (parser->entries_left)
        return take_entries(c);
    if (!parser->in_run)
        return take_between_runs(c);
    SM_TRY(take(c, '}'));
    parser->in_run = false;
    return sm_xhprof_end(&parser->run, SM_NO_LABELS);
}

/* Leaves in `bytes` what could not be used yet. */
static sm_status parse(reader *parser, sm_slice *bytes)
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

static sm_status feed(void *state, sm_sink *sink, sm_slice bytes)
{
    reader *parser = state;
    sm_buffer *rest = &parser->rest;
    if (rest->count > MAX_ENTRY_BYTES) {
        sink->place = parser->offset;
        return sm_sink_fail(sink, SM_ERR_LIMIT, "this entry is longer than %d MiB", MAX_ENTRY_BYTES >> 20);
    }
    /* The entry that the last chunk's end has cut is completed by copying little more than it needs. */
    while (rest->count && bytes.size) {
        sm_slice piece = sm_slice_head(bytes, rest->count + SEAM_BYTES);
        sm_buffer_add(rest, piece);
        sm_buffer_repeat(rest, '\0', SM_SCAN_PAD);
        SM_TRY(rest->status);
        sm_slice left = {rest->at, rest->count - SM_SCAN_PAD};
        SM_TRY(parse(parser, &left));
        bool is_past_seam = left.size <= piece.size;
        bytes = sm_slice_from(bytes, is_past_seam ? piece.size - left.size : piece.size);
        rest->count = is_past_seam ? 0 : left.size;
        if (left.at != rest->at)
            memmove(rest->at, left.at, rest->count);
    }
    SM_TRY(bytes.size ? parse(parser, &bytes) : SM_OK);
    sm_buffer_add(rest, bytes);
    return rest->status;
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *parser = state;
    bool is_cut = parser->in_run || parser->rest.count;
    /* Part of a call graph gives wrong self costs, so a cut run is of no use; whole ones before it are. */
    if (is_cut && parser->run.ended)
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

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *parser = state;
    parser->offset = sink->place;
    return sm_xhprof_init(&parser->run, sink);
}

static void reader_fini(void *state)
{
    reader *parser = state;
    sm_buffer_fini(&parser->rest);
    sm_xhprof_fini(&parser->run);
}

/* No other profiler uses serialize(), so whatever is wrong further on deserves the parser's message. */
static sm_evidence detect(sm_slice head)
{
    head = sm_slice_trim(head);
    bool is_array = sm_slice_skip(&head, "a");
    if (!is_array && !sm_slice_skip(&head, "O"))
        return SM_NO;
    size_t size = 0;
    for (bool has_colon = sm_slice_skip(&head, ":");
         has_colon && size < head.size && sm_is_digit(head.at[size]);)
        size++;
    if (size + 2 > head.size)
        return SM_NEED_MORE;
    return size && sm_slice_starts(sm_slice_from(head, size), is_array ? ":{" : ":\"") ? SM_YES : SM_NO;
}

const sm_format sm_format_xhprof_serialized = {
    .name = "xhprof",
    .kind = SM_STREAM,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .feed = feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
