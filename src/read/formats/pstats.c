/* Python's pstats files, from cProfile, profile, yappi and profiling.sampling: one dictionary in the format
 * of the module `marshal`, with times in seconds.
 *
 *     {(file, line, name): (primitive calls, all calls, self, total, {caller's key: EDGE})}
 *
 * An EDGE is (all calls, primitive calls, self, total), or from the module `profile` a bare count of calls.
 * The sampler counts samples in place of calls, has the running line in its keys, and ends with the entry
 * ("__sampled__",): True. Any object can be a reference to an earlier one, which is then read again. */
#include "read/common/call_graph.h"
#include "read/format.h"

/* Not a failure: the bytes ran out. */
#define IS_CUT SM_ERR_NOT_FOUND

enum { IS_REFERRED_TO = 0x80 };

static const sm_damage_kind trailing = {"trailing_bytes", "something follows the profile; it was skipped",
                                        false};

typedef struct reader {
    sm_sink *sink;
    sm_buffer space;
    sm_slice bytes;
    sm_u64_vec objects, interned; /* offsets: of those that are referred to; of Python 2's interned strings */
    sm_sample_type *type;
    sm_call_graph graph;
    size_t code_head_bytes;
    bool is_sampled, has_bare_calls;
} reader;

/* An object whose type has been read. */
typedef struct object {
    char type;
    size_t *at; /* where the rest is: the caller's position, or for a reference `elsewhere` */
    size_t elsewhere;
} object;

static sm_status fail(reader *r, const char *expected)
{
    return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected %s in the pstats data", expected);
}

static sm_status take_bytes(reader *r, size_t *at, uint64_t size, sm_slice *bytes)
{
    if (size > r->bytes.size - *at)
        return IS_CUT;
    *bytes = (sm_slice){r->bytes.at + *at, size};
    *at += size;
    return sm_sink_charge(r->sink, 1 + size / SM_SINK_TEXT_BYTES_PER_STEP);
}

static sm_status take_word(reader *r, size_t *at, size_t size, uint64_t *word)
{
    sm_slice bytes;
    SM_TRY(take_bytes(r, at, size, &bytes));
    for (*word = 0; size--;)
        *word = *word << 8 | (uint8_t)bytes.at[size];
    return SM_OK;
}

static sm_status enter(sm_u64_vec *offsets, size_t offset)
{
    bool is_new = !offsets->count || offset > offsets->at[offsets->count - 1];
    return is_new ? SM_VEC_PUSH(offsets, offset) : SM_OK;
}

static sm_status open_object(reader *r, size_t *at, object *o)
{
    uint64_t type, index;
    size_t start = r->sink->place = *at;
    SM_TRY(take_word(r, o->at = at, 1, &type));
    if (type == 'r' || type == 'R') {
        const sm_u64_vec *offsets = type == 'r' ? &r->objects : &r->interned;
        SM_TRY(take_word(r, at, 4, &index));
        if (index >= offsets->count)
            return fail(r, "a reference to an earlier object");
        o->elsewhere = offsets->at[index];
        SM_TRY(take_word(r, o->at = &o->elsewhere, 1, &type));
    } else if (type & IS_REFERRED_TO || type == 't') {
        SM_TRY(enter(type == 't' ? &r->interned : &r->objects, start));
    }
    o->type = (char)(type % IS_REFERRED_TO);
    return SM_OK;
}

static bool is_tuple(const object *o)
{
    return o->type == ')' || o->type == '(';
}

static sm_status take_count(reader *r, const object *tuple, uint64_t *count)
{
    return is_tuple(tuple) ? take_word(r, tuple->at, tuple->type == ')' ? 1 : 4, count) : fail(r, "a tuple");
}

static bool is_text(char type)
{
    return type && strchr("zZaAuts", type);
}

static sm_status read_text(reader *r, const object *o, sm_slice *text)
{
    uint64_t size;
    SM_TRY(take_word(r, o->at, o->type == 'z' || o->type == 'Z' ? 1 : 4, &size));
    return take_bytes(r, o->at, size, text);
}

static sm_status skip_objects(reader *r, size_t *at, uint64_t count, unsigned depth);

// NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it
/* Four to six numbers by Python's version, eight objects, the first line, and a table of lines. From 3.11 on
 * the fifth object is bytes, and a second table follows. */
static sm_status skip_code(reader *r, size_t *at, unsigned depth)
{
    sm_slice skipped;
    object fifth;
    for (size_t size = 16; !r->code_head_bytes && size <= 24 && size < r->bytes.size - *at; size += 4)
        r->code_head_bytes = (uint8_t)r->bytes.at[*at + size] % IS_REFERRED_TO == 's' ? size : 0;
    SM_TRY(take_bytes(r, at, r->code_head_bytes, &skipped));
    SM_TRY(skip_objects(r, at, 4, depth));
    SM_TRY(open_object(r, &(size_t){*at}, &fifth));
    SM_TRY(skip_objects(r, at, 4, depth));
    SM_TRY(take_bytes(r, at, 4, &skipped));
    return skip_objects(r, at, fifth.type == 's' ? 2 : 1, depth);
}

/* Steps over all that code can hold: strings, numbers, singletons, tuples, frozen sets, slices and code. */
static sm_status skip_objects(reader *r, size_t *at, uint64_t count, unsigned depth)
{
    enum { MAX_DEPTH = 100 };
    for (object o; count--;) {
        sm_slice skipped;
        uint64_t size = 0;
        SM_TRY(open_object(r, at, &o));
        if (o.at != at)
            continue;
        if (is_text(o.type)) {
            SM_TRY(read_text(r, &o, &skipped));
        } else if (!o.type || !strchr("iIgylNTF.)(>:c", o.type) || depth == MAX_DEPTH) {
            return fail(r, "a constant of a code object");
        } else if (o.type == 'c') {
            SM_TRY(skip_code(r, at, depth + 1));
        } else if (strchr(")(>:", o.type)) {
            SM_TRY(take_word(r, at, o.type == ':' ? 0 : o.type == ')' ? 1 : 4, &size));
            count += o.type == ':' ? 3 : size;
        } else {
            SM_TRY(take_word(r, at, strchr("iIgyl", o.type) ? 4 : 0, &size));
            size = o.type == 'l'          ? 2 * sm_magnitude((int32_t)size)
                   : o.type == 'y'        ? 12
                   : strchr("Ig", o.type) ? 4
                                          : 0;
            SM_TRY(take_bytes(r, at, size, &skipped));
        }
    }
    return SM_OK;
}
// NOLINTEND(misc-no-recursion)

/* `python -m profile` names its outermost entry with the script's code, and not with a string. */
static sm_status take_text(reader *r, size_t *at, sm_slice *text)
{
    object o;
    SM_TRY(open_object(r, at, &o));
    *text = SM_SLICE("<code object>");
    return is_text(o.type) ? read_text(r, &o, text)
           : o.type == 'c' ? skip_code(r, o.at, 0)
                           : fail(r, "a string");
}

/* A signed count of 15-bit digits, and those from the lowest up. */
static sm_status read_long(reader *r, const object *o, double *value)
{
    uint64_t count, digit;
    SM_TRY(take_word(r, o->at, 4, &count));
    double weight = (int32_t)count < 0 ? -1 : 1;
    *value = 0;
    for (count = sm_magnitude((int32_t)count); count; count--) {
        SM_TRY(take_word(r, o->at, 2, &digit));
        *value += (double)digit * weight;
        weight *= 1 << 15;
    }
    return SM_OK;
}

/* Gives the number times 10^shift, rounded to the nearest. None counts as 0. */
static sm_status read_number(reader *r, const object *o, unsigned shift, int64_t *rounded)
{
    uint64_t word = 0;
    double value = 0;
    if (o->type == 'i' || o->type == 'I' || o->type == 'g') {
        SM_TRY(take_word(r, o->at, o->type == 'i' ? 4 : 8, &word));
        value = o->type == 'i' ? (int32_t)word : (double)(int64_t)word;
        if (o->type == 'g')
            memcpy(&value, &word, sizeof value);
    } else if (o->type == 'l') {
        SM_TRY(read_long(r, o, &value));
    } else if (o->type == 'f') {
        sm_slice text;
        sm_decimal decimal;
        SM_TRY(take_word(r, o->at, 1, &word));
        SM_TRY(take_bytes(r, o->at, word, &text));
        if (sm_parse_decimal(text, (int)shift, 0, &decimal))
            return fail(r, "a finite number within 64 bits");
        *rounded = decimal.digits;
        return SM_OK;
    } else if (o->type != 'N') {
        return fail(r, "a number");
    }
    value *= (double)sm_power_of_ten(shift);
    if (!(value > -0x1p63 && value < 0x1p63))
        return fail(r, "a finite number within 64 bits");
    *rounded = (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
    return SM_OK;
}

static sm_status take_number(reader *r, size_t *at, unsigned shift, int64_t *rounded)
{
    object o;
    SM_TRY(open_object(r, at, &o));
    return read_number(r, &o, shift, rounded);
}

typedef struct figures {
    int64_t primitive_calls, calls, self_ns, total_ns;
} figures;

/* Writers differ on which count comes first. */
static sm_status read_figures(reader *r, const object *tuple, uint64_t size, figures *f)
{
    enum { NS_PLACES = 9 };
    uint64_t count;
    int64_t first, second;
    SM_TRY(take_count(r, tuple, &count));
    if (count != size)
        return fail(r, "two counts and two times");
    SM_TRY(take_number(r, tuple->at, 0, &first));
    SM_TRY(take_number(r, tuple->at, 0, &second));
    *f = (figures){.primitive_calls = first < second ? first : second,
                   .calls = first < second ? second : first};
    SM_TRY(take_number(r, tuple->at, NS_PLACES, &f->self_ns));
    return take_number(r, tuple->at, NS_PLACES, &f->total_ns);
}

/* Reads a key. `*function` is none for the sampler's mark; `*place` also has the running line. */
static sm_status read_key(reader *r, const object *key, sm_frame_id *function, sm_frame_id *place)
{
    uint64_t count;
    int64_t line;
    sm_frame_text text = {0};
    SM_TRY(take_count(r, key, &count));
    function->row = 0;
    if (count != 3)
        return count == 1 && r->is_sampled ? take_text(r, key->at, &text.name)
                                           : fail(r, "(file, line, name)");
    SM_TRY(take_text(r, key->at, &text.file));
    SM_TRY(take_number(r, key->at, 0, &line));
    SM_TRY(take_text(r, key->at, &text.name));
    text.file.size = sm_slice_is(text.file, "~") ? 0 : text.file.size; /* a built-in */
    uint32_t number = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
    text.start_line = r->is_sampled ? 0 : number;
    SM_TRY(sm_sink_frame(r->sink, &text, function));
    *place = *function;
    text.line = number;
    return r->is_sampled ? sm_sink_frame(r->sink, &text, place) : SM_OK;
}

/* Where only counts are known, each call or sample has an equal share of the callee's total. */
static sm_call_cost share_of(const reader *r, const figures *callee, int64_t count)
{
    int64_t all = r->is_sampled ? callee->calls : callee->primitive_calls;
    int64_t total =
        all > 0 ? (int64_t)sm_divide_rounded((__int128_t)callee->total_ns * sm_clamp(count, 0, all), all) : 0;
    return (sm_call_cost){total, r->is_sampled ? 0 : count};
}

static sm_status read_callers(reader *r, size_t *at, sm_frame_id callee, const figures *own)
{
    object callers, key, value;
    int64_t unclaimed = own->calls;
    SM_TRY(open_object(r, at, &callers));
    if (callers.type != '{')
        return fail(r, "a dictionary of callers");
    for (;;) {
        sm_frame_id caller, place;
        figures edge;
        SM_TRY(open_object(r, callers.at, &key));
        if (key.type == '0')
            break;
        SM_TRY(read_key(r, &key, &caller, &place));
        SM_TRY(open_object(r, callers.at, &value));
        SM_TRY(is_tuple(&value) ? read_figures(r, &value, 4, &edge) : read_number(r, &value, 0, &edge.calls));
        r->has_bare_calls |= !is_tuple(&value) && !r->is_sampled;
        unclaimed -= sm_clamp(edge.calls, 0, unclaimed > 0 ? unclaimed : 0);
        SM_TRY(sm_call_graph_add_edge(&r->graph, caller, callee,
                                      is_tuple(&value) ? (sm_call_cost){edge.total_ns, edge.calls}
                                                       : share_of(r, own, edge.calls)));
    }
    if (!r->is_sampled || unclaimed <= 0)
        return SM_OK;
    return sm_call_graph_add_edge(&r->graph, (sm_frame_id){0}, callee, share_of(r, own, unclaimed));
}

static sm_status read_entries(reader *r, size_t *at)
{
    object entries, key, value;
    SM_TRY(open_object(r, at, &entries));
    if (entries.type != '{')
        return fail(r, "a dictionary");
    for (;;) {
        sm_frame_id function, place;
        figures own;
        SM_TRY(open_object(r, at, &key));
        if (key.type == '0')
            return SM_OK;
        SM_TRY(read_key(r, &key, &function, &place));
        SM_TRY(open_object(r, at, &value));
        if (!function.row)
            continue;
        SM_TRY(read_figures(r, &value, 5, &own));
        SM_TRY(sm_sink_self_cost(r->sink, r->type, place, SM_NO_LABELS, (int64_t[]){own.self_ns, own.calls}));
        SM_TRY(sm_call_graph_add_function(&r->graph, function,
                                          (sm_call_cost){own.total_ns, r->is_sampled ? 0 : own.calls}));
        SM_TRY(read_callers(r, value.at, function, &own));
    }
}

static sm_status read_file(void *state, sm_sink *sink, const sm_file *file)
{
    reader *r = state;
    r->sink = sink;
    SM_TRY(sm_file_read(file, 0, file->size_bytes, &r->space, &r->bytes, sink->error));
    sm_sink_add_budget(sink, r->bytes.size);
    r->is_sampled = sm_slice_ends(r->bytes, "__sampled__T0");
    sm_sink_source(sink)->detail |= r->is_sampled ? SM_DETAIL_LINES : 0;
    SM_TRY(sm_sink_type_without_events(sink, &r->type));
    SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE("time"), SM_SLICE("ns"), SM_ROLE_TIME));
    if (!r->is_sampled)
        SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE("calls"), SM_SLICE("count"), SM_ROLE_CALLS));

    size_t at = 0;
    sm_status status = read_entries(r, &at);
    SM_TRY(status == IS_CUT ? sm_sink_cut(sink) : status);
    sink->place = at;
    if (!status && at < r->bytes.size)
        SM_TRY(sm_sink_damage(sink, &trailing));
    if (r->has_bare_calls)
        SM_TRY(sm_sink_note(sink, "no_edge_times",
                            "the module `profile` records no time for each caller, so a function's total was "
                            "shared out by their calls; cProfile records it"));
    SM_TRY(sm_call_graph_report(&r->graph, sink, r->type));
    return status ? SM_OK : sm_call_graph_note_gap(sink);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_buffer_fini(&r->space);
    SM_VEC_FINI(&r->objects);
    SM_VEC_FINI(&r->interned);
    sm_call_graph_fini(&r->graph);
}

/* A dictionary, a tuple of three and a string. */
static sm_evidence detect(sm_slice head)
{
    const uint8_t *bytes = (const uint8_t *)head.at;
    if (head.size < 7 || bytes[0] % IS_REFERRED_TO != '{')
        return SM_NO;
    bool is_small = bytes[1] % IS_REFERRED_TO == ')' && bytes[2] == 3;
    bool is_large = bytes[1] % IS_REFERRED_TO == '(' && memcmp(bytes + 2, "\3\0\0\0", 4) == 0;
    return (is_small || is_large) && is_text((char)(bytes[is_small ? 3 : 6] % IS_REFERRED_TO)) ? SM_YES
                                                                                               : SM_NO;
}

const sm_format sm_format_pstats = {
    .name = "pstats",
    .kind = SM_RANDOM_ACCESS,
    .detect = detect,
    .reader_size = sizeof(reader),
    .read_file = read_file,
    .reader_fini = reader_fini,
};
