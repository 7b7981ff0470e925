/* Each value is a letter and its content. Symbols and objects are numbered apart, in order of their start,
 * and
 * `;` and `@` refer to them; what they refer to is then read again. */
#include "read/formats/stackprof/marshal.h"

enum { MAX_DEPTH = 100 };

typedef struct walker {
    sm_sink *sink;
    sm_slice bytes;
    size_t at;
    const sm_json_rule *rules;
    sm_json_handler *handler;
    void *context;
    sm_u64_vec symbols, objects; /* their offsets */
    unsigned depth, links;       /* that are being followed */
    char digits[24];             /* of the last integer */
} walker;

/* Where a value stands. Without a parent that is wanted, it is only stepped over. */
typedef struct position {
    int parent;
    sm_slice key;
    uint64_t index;
} position;

static const position unwanted = {SM_JSON_IGNORE, {"", 0}, 0};

static sm_status walk(walker *w, position where, sm_slice *text);

static sm_status take_bytes(walker *w, int64_t size, sm_slice *bytes)
{
    if (size < 0)
        return sm_sink_fail(w->sink, SM_ERR_FORMAT, "a length in the Marshal data is negative");
    if ((uint64_t)size > w->bytes.size - w->at)
        return SM_ERR_NOT_FOUND;
    *bytes = (sm_slice){w->bytes.at + w->at, (size_t)size};
    w->at += bytes->size;
    return sm_sink_charge(w->sink, 1 + bytes->size / SM_SINK_TEXT_BYTES_PER_STEP);
}

static uint64_t little_endian(sm_slice bytes)
{
    uint64_t word = 0;
    while (bytes.size)
        word = word << 8 | (uint8_t)bytes.at[--bytes.size];
    return word;
}

/* A signed byte: 0, a number five further from 0, or a count of up to four bytes that has the number's sign.
 */
static sm_status take_integer(walker *w, int64_t *value)
{
    sm_slice bytes;
    SM_TRY(take_bytes(w, 1, &bytes));
    int64_t first = (int64_t)((uint8_t)*bytes.at ^ 0x80U) - 0x80;
    if (first > 4 || first < -4) {
        *value = first > 0 ? first - 5 : first + 5;
        return SM_OK;
    }
    SM_TRY(take_bytes(w, first < 0 ? -first : first, &bytes));
    *value = (int64_t)little_endian(bytes) - (first < 0 ? INT64_C(1) << 8 * bytes.size : 0);
    return SM_OK;
}

static sm_status take_sized(walker *w, int64_t unit_bytes, sm_slice *bytes)
{
    int64_t size;
    SM_TRY(take_integer(w, &size));
    return take_bytes(w, size * unit_bytes, bytes);
}

static sm_slice spell(walker *w, bool is_negative, uint64_t magnitude)
{
    char *end = w->digits + sizeof w->digits, *at = end;
    do
        *--at = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (is_negative)
        *--at = '-';
    return sm_slice_between(at, end);
}

/* Finds the event's node, and reports it if it is wanted. */
static sm_status report(walker *w, position where, sm_json_event *event)
{
    bool has_rule = false;
    event->node = SM_JSON_IGNORE;
    event->key = where.key;
    event->index = where.index;
    for (const sm_json_rule *rule = w->rules; where.parent != SM_JSON_IGNORE && rule->types; rule++) {
        if (rule->parent != where.parent || (rule->key && !sm_slice_is(where.key, rule->key)))
            continue;
        has_rule = true;
        if (rule->types & event->type) {
            event->node = rule->node;
            return rule->node == SM_JSON_IGNORE ? SM_OK : w->handler(w->context, event);
        }
    }
    if (has_rule && event->type != SM_JSON_NULL)
        return sm_sink_fail(w->sink, SM_ERR_FORMAT,
                            "this Marshal value is not of the type that belongs here");
    return SM_OK;
}

// NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it
/* A count, and that many items or pairs. */
static sm_status walk_items(walker *w, int node, bool has_keys)
{
    int64_t count;
    SM_TRY(take_integer(w, &count));
    position where = {node, SM_SLICE(""), 0};
    for (sm_slice text; (int64_t)where.index < count; where.index++) {
        char key[sizeof w->digits];
        if (has_keys)
            SM_TRY(walk(w, unwanted, &where.key));
        if (has_keys && sm_slice_end(where.key) == w->digits + sizeof w->digits)
            where.key.at = memcpy(key, where.key.at, where.key.size);
        SM_TRY(walk(w, where, &text));
    }
    sm_json_event end = {node, SM_JSON_END, .text = SM_SLICE(""), .key = SM_SLICE(""), .index = where.index};
    return node == SM_JSON_IGNORE ? SM_OK : w->handler(w->context, &end);
}

static sm_status follow_link(walker *w, const sm_u64_vec *offsets, position where, sm_slice *text)
{
    int64_t index;
    SM_TRY(take_integer(w, &index));
    if ((uint64_t)index >= offsets->count)
        return sm_sink_fail(w->sink, SM_ERR_FORMAT, "this Marshal reference is to nothing before it");
    /* An object can hold itself. */
    if (where.parent == SM_JSON_IGNORE && !strchr(":\"l", w->bytes.at[offsets->at[index]]))
        return SM_OK;
    size_t after = w->at;
    w->at = offsets->at[index];
    w->links++;
    SM_TRY(walk(w, where, text));
    w->links--;
    w->at = after;
    return SM_OK;
}

static sm_status number(walker *w, sm_u64_vec *offsets, size_t start)
{
    return w->links ? SM_OK : SM_VEC_PUSH(offsets, start);
}

/* Objects of other classes. What follows the letter is spelt as: a Value, Bytes, Pairs, 1 byte, and the point
 * at which the object gets its Number. */
static sm_status step_over(walker *w, char letter, size_t start)
{
    static const char *const layouts[] = {"oNVP", "SNVP", "uVBN", "UNVV", "dNVV", "/NB1",
                                          "cNB",  "mNB",  "MNB",  "0",    "T",    "F"};
    size_t i = 0;
    while (i < SM_COUNT(layouts) && *layouts[i] != letter)
        i++;
    if (i == SM_COUNT(layouts))
        return sm_sink_fail(w->sink, SM_ERR_FORMAT, "expected a value in the Marshal data");
    sm_slice text;
    for (const char *part = layouts[i] + 1; *part; part++) {
        SM_TRY(*part == 'N'   ? number(w, &w->objects, start)
               : *part == 'V' ? walk(w, unwanted, &text)
               : *part == 'B' ? take_sized(w, 1, &text)
               : *part == 'P' ? walk_items(w, SM_JSON_IGNORE, true)
                              : take_bytes(w, 1, &text));
    }
    return SM_OK;
}

static sm_status walk_scalar(walker *w, char letter, size_t start, sm_json_event *event)
{
    int64_t value;
    sm_slice sign;
    event->type = SM_JSON_NUMBER;
    switch (letter) {
    case 'i':
        SM_TRY(take_integer(w, &value));
        event->text = spell(w, value < 0, sm_magnitude(value));
        return SM_OK;
    case 'l':
        SM_TRY(take_bytes(w, 1, &sign));
        SM_TRY(take_sized(w, 2, &event->text));
        event->text =
            event->text.size > 8 ? SM_SLICE("inf") : spell(w, *sign.at == '-', little_endian(event->text));
        return number(w, &w->objects, start);
    case 'f':
    case '"':
    case ':':
        event->type = letter == 'f' ? SM_JSON_NUMBER : SM_JSON_STRING;
        SM_TRY(take_sized(w, 1, &event->text));
        return number(w, letter == ':' ? &w->symbols : &w->objects, start);
    default:
        event->type = strchr("TF", letter) ? SM_JSON_BOOLEAN : SM_JSON_NULL;
        return step_over(w, letter, start);
    }
}

static sm_status walk_value(walker *w, position where, sm_slice *text)
{
    size_t start = w->sink->place = w->at;
    sm_slice letter, other;
    sm_json_event event = {.text = SM_SLICE("")};
    SM_TRY(take_bytes(w, 1, &letter));
    switch (*letter.at) {
    case ';':
    case '@':
        return follow_link(w, *letter.at == ';' ? &w->symbols : &w->objects, where, text);
    case 'I': /* instance variables follow, such as a string's encoding */
        SM_TRY(walk(w, where, text));
        return walk_items(w, SM_JSON_IGNORE, true);
    case 'e': /* a module or a subclass comes first */
    case 'C':
        SM_TRY(walk(w, unwanted, &other));
        return walk(w, where, text);
    case '[':
    case '{':
    case '}': /* a hash, and then its default */
        event.type = *letter.at == '[' ? SM_JSON_ARRAY : SM_JSON_OBJECT;
        SM_TRY(number(w, &w->objects, start));
        SM_TRY(report(w, where, &event));
        SM_TRY(walk_items(w, event.node, event.type == SM_JSON_OBJECT));
        return *letter.at == '}' ? walk(w, unwanted, &other) : SM_OK;
    default:
        SM_TRY(walk_scalar(w, *letter.at, start, &event));
        *text = event.text;
        return report(w, where, &event);
    }
}

/* `*text` is that of a string or a number, and otherwise empty. */
static sm_status walk(walker *w, position where, sm_slice *text)
{
    *text = SM_SLICE("");
    if (++w->depth > MAX_DEPTH)
        return sm_sink_fail(w->sink, SM_ERR_LIMIT, "the Marshal data is nested more than %d deep", MAX_DEPTH);
    SM_TRY(walk_value(w, where, text));
    w->depth--;
    return SM_OK;
}
// NOLINTEND(misc-no-recursion)

sm_status sm_ruby_read(sm_sink *sink, const sm_file *file, const sm_json_rule *rules,
                       sm_json_handler *handler, void *context)
{
    walker w = {sink, .rules = rules, .handler = handler, .context = context};
    sm_buffer space = {0};
    sm_status status = sm_file_read(file, 0, file->size_bytes, &space, &w.bytes, sink->error);
    sm_sink_add_budget(sink, w.bytes.size);
    /* `stackprof --dump` writes a newline after each value. */
    for (sm_slice text; !status && w.at < w.bytes.size;
         w.at += w.at < w.bytes.size && w.bytes.at[w.at] == '\n') {
        sink->place = w.at;
        w.symbols.count = w.objects.count = 0;
        if (!(status = take_bytes(&w, 2, &text)))
            status = sm_slice_is(text, SM_RUBY_MAGIC)
                         ? walk(&w, (position){SM_JSON_TOP, SM_SLICE(""), 0}, &text)
                         : sm_sink_fail(sink, SM_ERR_FORMAT, "expected the start of Marshal data, 04 08");
    }
    sm_buffer_fini(&space);
    SM_VEC_FINI(&w.symbols);
    SM_VEC_FINI(&w.objects);
    return status;
}
