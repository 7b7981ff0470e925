/* The files of valgrind's massif: a header, and snapshots of which some have a tree.
 *
 *     time_unit: i
 *     snapshot=8
 *     time=2587329
 *     mem_heap_B=900
 *     heap_tree=peak
 *     n2: 900 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 *      n1: 895 0x109221: feast (larder.c:23)
 *       n0: 895 0x1092B7: main (larder.c:34)
 *      n0: 5 in 1 place, below massif's threshold (1.00%)
 *
 * A node has its number of children and its bytes, and children are callers. Massif marks a peak only at a
 * free, so it may mark none. Files that were joined give a run each. */
#include <inttypes.h>

#include "read/common/heap_tracker.h"
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/valgrind/frames.h"

enum { NUMBER, TIME, HEAP, EXTRA, STACKS, FIELDS };

static const char *const keys[FIELDS] = {
    "snapshot=", "time=", "mem_heap_B=", "mem_heap_extra_B=", "mem_stacks_B="};
static const sm_column_spec columns[FIELDS] = {
    {"snapshot", SM_TYPE_INTEGER, "The snapshot's number", .unit = NULL},
    {"time", SM_TYPE_INTEGER, "When it was taken, in the file's time_unit", .unit = NULL},
    {"heap", SM_TYPE_INTEGER, "Memory that the program asked for and holds", .unit = "bytes"},
    {"heap_extra", SM_TYPE_INTEGER, "The allocator's overhead", .unit = "bytes"},
    {"stacks", SM_TYPE_INTEGER, "The threads' stacks, with --stacks=yes", .unit = "bytes"}};

typedef enum tree_kind { MISSING, EMPTY, DETAILED, PEAK } tree_kind;

typedef struct snapshot {
    int64_t fields[FIELDS], ts;
    tree_kind tree;
    size_t first_share;
} snapshot;

/* What one stack holds in one snapshot. */
typedef struct share {
    sm_stack_id stack;
    int64_t bytes;
} share;

/* What the lines so far have not accounted for. */
typedef struct node {
    uint64_t children;
    int64_t bytes;
} node;

typedef struct reader {
    sm_sink *sink;
    sm_sample_type *of_snapshots, *of_shares;
    bool has_begun, awaits_tree;
    int time_places; /* from the unit of time to ns; 0 if it is no clock's */
    SM_VEC(snapshot) snapshots;
    SM_VEC(share) shares;
    SM_VEC(node) open;         /* from the top of the tree down */
    sm_valgrind_frames frames; /* of those below the top */
} reader;

static sm_evidence detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    bool has_description = false;
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        has_description |= sm_slice_starts(line, "desc:");
        if (has_description && sm_slice_starts(line, "time_unit: "))
            return SM_YES;
    }
    return SM_NO;
}

static sm_status close_nodes(reader *r, size_t depth)
{
    for (; r->open.count > depth; r->frames.count -= r->frames.count > 0) {
        share own = {.bytes = r->open.at[--r->open.count].bytes};
        if (!own.bytes)
            continue;
        SM_TRY(sm_valgrind_stack(r->sink, &r->frames, &own.stack));
        SM_TRY(SM_VEC_PUSH(&r->shares, own));
    }
    return SM_OK;
}

static bool parse_node(sm_slice *line, node *parsed)
{
    sm_slice children, bytes;
    return sm_slice_skip(line, "n") && sm_slice_next(line, ':', &children) && line->at &&
           sm_slice_skip(line, " ") && sm_slice_next(line, ' ', &bytes) && line->at &&
           sm_parse_u64(children, &parsed->children) && sm_parse_i64(bytes, &parsed->bytes) &&
           parsed->bytes >= 0;
}

/* A node that makes no sense is skipped with all below it, and its bytes stay with its parent. */
static sm_status read_node(reader *r, sm_slice line, size_t depth)
{
    node added;
    if (!parse_node(&line, &added) || depth > r->open.count || (!depth && !r->awaits_tree))
        return sm_sink_damage(r->sink, &sm_damage_bad_line);
    SM_TRY(close_nodes(r, depth));
    r->awaits_tree = false;
    if (!depth && sm_slice_find(line, " : "))
        return sm_sink_fail(
            r->sink, SM_ERR_FORMAT,
            "these snapshots are the different counts of --xtree-memory; give --xtree-memory-file "
            "a name that ends in .kcg, and read that");
    if (!depth)
        return SM_VEC_PUSH(&r->open, added);
    node *parent = &r->open.at[depth - 1];
    if (!parent->children || added.bytes > parent->bytes)
        return sm_sink_damage(r->sink, &sm_damage_bad_line);
    *parent = (node){parent->children - 1, parent->bytes - added.bytes};
    sm_valgrind_frame frame;
    SM_TRY(sm_valgrind_read_frame(
        r->sink, sm_slice_starts(line, "in ") ? SM_SLICE("[below threshold]") : line, &frame));
    SM_TRY(SM_VEC_PUSH(&r->frames, frame));
    return SM_VEC_PUSH(&r->open, added);
}

static sm_status end_snapshot(reader *r)
{
    bool is_whole = !r->awaits_tree && r->snapshots.count && r->snapshots.at[r->snapshots.count - 1].tree;
    for (size_t i = 0; i < r->open.count; i++)
        is_whole &= !r->open.at[i].children;
    r->awaits_tree = false;
    SM_TRY(close_nodes(r, 0));
    return is_whole ? SM_OK : sm_sink_cut(r->sink);
}

/* The marked peak, or else the largest snapshot with a tree, or else the largest. */
static sm_status choose_peak(reader *r, const snapshot **peak)
{
    const snapshot *best = r->snapshots.at, *largest = best;
    for (const snapshot *s = best; s < r->snapshots.at + r->snapshots.count; s++) {
        largest = s->fields[HEAP] > largest->fields[HEAP] ? s : largest;
        if (s->tree > best->tree || (s->tree == best->tree && s->fields[HEAP] > best->fields[HEAP]))
            best = s;
    }
    *peak = best;
    if (best->tree < DETAILED)
        return sm_sink_note(r->sink, "no_tree", "no snapshot has stacks; record with --detailed-freq=1");
    /* Massif marks a new peak only if it is 1% above the last. */
    return largest->fields[HEAP] - best->fields[HEAP] <= best->fields[HEAP] / 50
               ? SM_OK
               : sm_sink_note(r->sink, "missed_peak",
                              "peak_space is that of snapshot %" PRId64
                              ", but massif did not mark the larger snapshot %" PRId64 " (%" PRId64 " bytes)",
                              best->fields[NUMBER], largest->fields[NUMBER], largest->fields[HEAP]);
}

static sm_status report_snapshot(reader *r, const snapshot *s, size_t end_share, bool is_peak)
{
    sm_event event = sm_event_of(SM_STACK_ROOT);
    event.ts = s->ts;
    SM_TRY(sm_sink_sample(r->sink, r->of_snapshots, &event, s->fields));
    for (size_t i = s->first_share; i < end_share; i++) {
        const share *own = &r->shares.at[i];
        event.stack = own->stack;
        SM_TRY(sm_sink_sample(r->sink, r->of_shares, &event,
                              (int64_t[]){s->fields[NUMBER], own->bytes, is_peak ? own->bytes : SM_NULL}));
    }
    if (!is_peak || end_share > s->first_share || !s->fields[HEAP])
        return SM_OK;
    SM_TRY(sm_valgrind_stack(r->sink, &r->frames, &event.stack));
    return sm_sink_sample(r->sink, r->of_shares, &event,
                          (int64_t[]){s->fields[NUMBER], s->fields[HEAP], s->fields[HEAP]});
}

static sm_status end_run(reader *r)
{
    SM_TRY(end_snapshot(r));
    if (!r->snapshots.count)
        return SM_OK;
    const snapshot *peak, *end = r->snapshots.at + r->snapshots.count;
    sm_sink_next_run(r->sink);
    SM_TRY(choose_peak(r, &peak));
    if (peak->ts != SM_NULL)
        SM_TRY(sm_heap_note_peak_time(r->sink, peak->ts));
    for (const snapshot *s = r->snapshots.at; s < end; s++)
        SM_TRY(report_snapshot(r, s, s + 1 < end ? s[1].first_share : r->shares.count, s == peak));
    r->snapshots.count = r->shares.count = 0;
    return SM_OK;
}

static bool read_field(reader *r, sm_slice line)
{
    static const char *const trees[] = {[EMPTY] = "heap_tree=empty", "heap_tree=detailed", "heap_tree=peak"};
    snapshot *s = &r->snapshots.at[r->snapshots.count - 1];
    for (tree_kind kind = EMPTY; kind <= PEAK && !s->tree; kind++) {
        if (sm_slice_is(line, trees[kind])) {
            s->tree = kind;
            r->awaits_tree = kind != EMPTY;
            return true;
        }
    }
    size_t field = 0;
    while (field < FIELDS && !sm_slice_skip(&line, keys[field]))
        field++;
    sm_decimal value;
    if (field == TIME && r->time_places && !sm_parse_decimal(line, r->time_places, 0, &value))
        s->ts = value.digits;
    if (field == FIELDS || sm_parse_decimal(line, 0, 0, &value) || value.digits < 0)
        return false;
    s->fields[field] = value.digits;
    return true;
}

static sm_status read_line(reader *r, sm_slice line)
{
    sm_slice text = sm_slice_trim(line);
    if (sm_slice_starts(line, "desc:")) {
        r->has_begun = true;
        return r->snapshots.count ? end_run(r) : SM_OK;
    }
    if (!r->has_begun || line.at[0] == '#')
        return SM_OK;
    if (sm_slice_starts(line, "snapshot=")) {
        if (r->snapshots.count)
            SM_TRY(end_snapshot(r));
        SM_TRY(SM_VEC_PUSH(&r->snapshots, (snapshot){.ts = SM_NULL, .first_share = r->shares.count}));
    }
    if (r->snapshots.count && text.at[0] == 'n')
        return read_node(r, text, line.size - text.size);
    if (r->snapshots.count)
        return read_field(r, line) ? SM_OK : sm_sink_damage(r->sink, &sm_damage_bad_line);
    if (sm_slice_skip(&line, "cmd: "))
        return sm_sink_property(r->sink, "command", line);
    /* Anything else in the header is a further line of the command. */
    if (!sm_slice_skip(&line, "time_unit: "))
        return SM_OK;
    r->time_places = sm_slice_is(line, "ms") ? 6 : sm_slice_is(line, "s") ? 9 : 0;
    sm_sink_source(r->sink)->detail |= r->time_places ? SM_DETAIL_TIMES : 0;
    return sm_sink_property(r->sink, "time_unit", line);
}

/* A file has at most a thousand snapshots, and its lines are all read in the join. */
static sm_status lex(void *lexer, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    *(sm_slice *)lexer = lines;
    *line_count = 0;
    for (sm_slice line; lines.size && sm_slice_next(&lines, '\n', &line);)
        ++*line_count;
    return SM_OK;
}

static sm_status join(void *state, sm_sink *sink, void *lexer)
{
    sm_slice *lines = lexer, line;
    sm_sink_add_budget(sink, lines->size);
    sink->place--;
    while (sm_lines_next(sink, lines, &line)) {
        bool may_be_whole =
            !sink->stream_cut && (sm_slice_ends(line, ")") || sm_slice_ends(line, "???") ||
                                  sm_slice_ends(line, "=empty") || sm_slice_ends(line, "etc."));
        SM_TRY(sink->unterminated && !may_be_whole ? sm_sink_cut(sink) : read_line(state, line));
    }
    return SM_OK;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    static const sm_column_spec bytes = {"bytes", SM_TYPE_INTEGER, "What the stack holds", .unit = "bytes"};
    reader *r = state;
    r->sink = sink;
    SM_TRY(sm_sink_type_in_other_table(sink, SM_SLICE("trees"), &r->of_shares));
    SM_TRY(sm_sink_type_column(sink, r->of_shares, &columns[NUMBER]));
    SM_TRY(sm_sink_type_column(sink, r->of_shares, &bytes));
    SM_TRY(sm_sink_type_metric(sink, r->of_shares, SM_SLICE("peak_space"), SM_SLICE("bytes"), 0));
    SM_TRY(sm_sink_type_in_other_table(sink, SM_SLICE("snapshots"), &r->of_snapshots));
    for (size_t i = 0; i < FIELDS; i++)
        SM_TRY(sm_sink_type_column(sink, r->of_snapshots, &columns[i]));
    return SM_OK;
}

static sm_status finish(void *state, sm_sink *sink)
{
    SM_TRY(end_run(state));
    return sink->profile->run_count
               ? SM_OK
               : sm_sink_fail(sink, SM_ERR_FORMAT, "expected massif's header and snapshots");
}

static void reader_fini(void *state)
{
    reader *r = state;
    SM_VEC_FINI(&r->snapshots);
    SM_VEC_FINI(&r->shares);
    SM_VEC_FINI(&r->open);
    SM_VEC_FINI(&r->frames);
}

const sm_format sm_format_massif = {
    .name = "massif",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .lexer_size = sizeof(sm_slice),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .lex = lex,
    .join = join,
};
