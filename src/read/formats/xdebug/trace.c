/* Xdebug traces: from records to costs.
 *
 * Whatever time passed, and memory changed, between two records is charged to the call that was current.
 * An entry's parent is the nearest current call of a lower level. Level is not always depth: a destructor
 * comes two levels below its caller, a trace can begin at any level, and a Fiber's function starts again
 * at level 2, straight after `Fiber->start`. Appended runs are summed. */
#include "read/common/lines.h"
#include "read/formats/xdebug/fibers.h"
#include "read/formats/xdebug/rows.h"

static const sm_damage_kind lost_entry = {
    "lost_entry", "this call ends but never began, so a line is missing; costs around it are misplaced",
    false};

typedef struct reader {
    /* Each record rewrites these two. Unless they start on a boundary of 16 bytes, the speed varies by a
     * sixth with where the heap puts the reader (benchmark: fold-dense). */
    sm_xdebug_moment now; /* at the last record */
    sm_xdebug_calls calls;
    bool is_human;
    sm_xdebug_fibers fibers; /* of the human-readable form */
    sm_xdebug_tree tree;
    sm_xdebug_rows rows;
    bool has_rows;

    bool in_run;
    bool has_entry;        /* in this run */
    uint32_t first_number; /* exits of earlier calls are normal in a trace begun mid-request */
    bool in_arguments;     /* the last record could run on over further lines */
    bool saw_trace;
    uint64_t text_line; /* the first within a run that is no record, or 0 */
} reader;

/* Calls that are still open end here, so that no stray record after the run is charged to them. */
static sm_status end_run(reader *r, sm_sink *sink)
{
    r->in_run = r->has_entry = false;
    SM_TRY(sm_xdebug_rows_flush(&r->rows, sink, r->now));
    SM_TRY(sm_xdebug_calls_reset(&r->calls));
    r->fibers.resumers.count = r->fibers.suspended.count = 0;
    return sink->options->runs ? sm_xdebug_tree_end_run(&r->tree, sink) : SM_OK;
}

static sm_status begin_run(reader *r, sm_sink *sink)
{
    if (r->in_run) {
        SM_TRY(sm_sink_cut(sink));
        SM_TRY(end_run(r, sink));
    }
    sm_sink_next_run(sink);
    r->in_run = r->saw_trace = true;
    return SM_OK;
}

/* Returns whether a sum overflowed. */
static inline bool charge(reader *r, const sm_xdebug_record *record, bool has_rows)
{
    sm_xdebug_moment change = {record->time_us - r->now.time_us, record->memory_bytes - r->now.memory_bytes};
    r->now = (sm_xdebug_moment){record->time_us, record->memory_bytes};
    if (has_rows)
        return sm_xdebug_rows_charge(&r->rows, r->calls.current, change);
    uint32_t node = r->calls.at[r->calls.current].node;
    int64_t *sums = r->tree.sums.at[node].of;
    bool overflowed = __builtin_add_overflow(sums[SM_XDEBUG_TIME], change.time_us, &sums[SM_XDEBUG_TIME]);
    overflowed |=
        __builtin_add_overflow(sums[SM_XDEBUG_MEMORY], change.memory_bytes, &sums[SM_XDEBUG_MEMORY]);
    return overflowed && node;
}

static void climb(reader *r, const sm_profile *profile, uint32_t level)
{
    sm_xdebug_calls *calls = &r->calls;
    sm_string_id name = r->tree.sites.at[r->tree.nodes.at[calls->at[calls->current].node].site].name;
    if (sm_slice_is(sm_profile_text(profile, name), "Fiber->start"))
        return;
    while (calls->current && calls->at[calls->current].level >= level)
        sm_xdebug_calls_switch(calls, calls->at[calls->current].parent);
}

static sm_status add_node(reader *r, sm_sink *sink, const sm_xdebug_lexer *lexer,
                          const sm_xdebug_record *record, uint32_t node)
{
    SM_TRY(sm_sink_check_depth(sink, record->level));
    SM_TRY(SM_VEC_COVER(&r->tree.sums, (size_t)node + 1));
    bool is_direct = r->calls.current && r->calls.at[r->calls.current].level + 1 == record->level;
    if (!r->is_human)
        SM_TRY(sm_xdebug_tree_learn(&r->tree, sink->profile, node,
                                    sm_xdebug_split(sm_slice_from(lexer->lines, record->columns)),
                                    is_direct));
    return r->has_rows ? sm_xdebug_tree_place(&r->tree, sink->profile, node) : SM_OK;
}

__attribute__((always_inline)) static inline sm_status enter(reader *r, sm_sink *sink, sm_xdebug_lexer *lexer,
                                                             const sm_xdebug_record *record, bool has_rows)
{
    uint32_t number = record->number;
    if (SM_UNLIKELY(r->is_human))
        SM_TRY(sm_xdebug_fibers_find_caller(&r->fibers, &r->calls, record, &number));
    else if (SM_UNLIKELY(r->calls.at[r->calls.current].level >= record->level))
        climb(r, sink->profile, record->level);
    uint32_t *site = &lexer->sites.meanings.at[record->word];
    if (SM_UNLIKELY(!*site))
        SM_TRY(sm_xdebug_tree_site(&r->tree, sink->profile, lexer->sites.words.at[record->word], site));

    sm_xdebug_call *parent = &r->calls.at[r->calls.current];
    sm_xdebug_node key = {parent->node, *site};
    if (has_rows && !sink->options->lines)
        SM_TRY(sm_xdebug_tree_bare_site(&r->tree, *site, &key.site));
    uint32_t node;
    SM_TRY(SM_DICT_INTERN(&r->tree.nodes, &key, &node));
    if (SM_UNLIKELY(node >= r->tree.sums.count))
        SM_TRY(add_node(r, sink, lexer, record, node));

    if (has_rows) {
        SM_TRY(sm_xdebug_calls_enter(&r->calls, number, record->level, node));
        return sm_xdebug_rows_enter(&r->rows, sink, &r->calls, &r->tree.sites.at[*site],
                                    r->tree.placed.at[node].stack, r->now);
    }
    /* A call counts as a leaf until it makes one. */
    sm_xdebug_sums *sums = r->tree.sums.at;
    sums[parent->node].of[SM_XDEBUG_LEAF_CALLS] -= !parent->has_called;
    parent->has_called = true;
    if (SM_UNLIKELY(!sums[node].of[SM_XDEBUG_CALLS]++) && sink->options->runs)
        SM_TRY(SM_VEC_PUSH(&r->tree.called, node));
    sums[node].of[SM_XDEBUG_LEAF_CALLS]++;
    return sm_xdebug_calls_enter(&r->calls, number, record->level, node);
}

static inline sm_status leave(reader *r, sm_sink *sink, uint32_t number, bool has_rows)
{
    if (has_rows)
        sm_xdebug_rows_leave(&r->rows, sm_xdebug_calls_find(&r->calls, number), r->now);
    if (sm_xdebug_calls_leave(&r->calls, number))
        return SM_OK;
    bool is_lost = r->in_run ? r->has_entry && number > r->first_number : r->saw_trace;
    return is_lost ? sm_sink_damage(sink, &lost_entry) : SM_OK;
}

static sm_status first_entry(reader *r, sm_sink *sink, const sm_xdebug_record *record)
{
    if (!r->in_run)
        SM_TRY(begin_run(r, sink));
    r->has_entry = true;
    r->first_number = record->number;
    return SM_OK;
}

static sm_status join_rare(reader *r, sm_sink *sink, const sm_xdebug_record *record)
{
    switch ((sm_xdebug_kind)record->kind) {
    case SM_XDEBUG_START:
        r->in_arguments = false;
        SM_TRY(begin_run(r, sink));
        return sm_sink_run_start(sink, record->time_us * 1000);
    case SM_XDEBUG_CLOSING:
        r->in_arguments = false;
        if (charge(r, record, r->has_rows))
            return sm_sink_overflow(sink);
        sm_xdebug_calls_switch(&r->calls, 0);
        return SM_OK;
    case SM_XDEBUG_END:
        return r->in_run ? end_run(r, sink) : SM_OK;
    case SM_XDEBUG_VALUE:
        r->in_arguments = true;
        return SM_OK;
    case SM_XDEBUG_TEXT:
        if (!r->in_run || r->in_arguments)
            return SM_OK;
        r->text_line = r->text_line ? r->text_line : sink->place;
        return sm_sink_damage(sink, &sm_damage_bad_line);
    case SM_XDEBUG_BROKEN:
        r->in_arguments = true;
        return sm_sink_damage(sink, &sm_damage_bad_line);
    default:
        return SM_OK;
    }
}

/* It is compiled twice, so that sums alone pay nothing for rows. */
__attribute__((always_inline)) static inline sm_status join_records(reader *r, sm_sink *sink,
                                                                    sm_xdebug_lexer *lexer, bool has_rows)
{
    const sm_xdebug_record *record = lexer->records.at, *end = record + lexer->records.count;
    for (; record < end; record++, sink->place++) {
        if (SM_UNLIKELY(record->kind > SM_XDEBUG_EXIT)) {
            SM_TRY(join_rare(r, sink, record));
            continue;
        }
        r->in_arguments = record->kind == SM_XDEBUG_ENTRY;
        if (SM_UNLIKELY(!r->has_entry) && r->in_arguments)
            SM_TRY(first_entry(r, sink, record));
        if (SM_UNLIKELY(charge(r, record, has_rows)))
            return sm_sink_overflow(sink);
        SM_TRY(record->kind == SM_XDEBUG_ENTRY ? enter(r, sink, lexer, record, has_rows)
                                               : leave(r, sink, record->number, has_rows));
    }
    return SM_OK;
}

static sm_status join(void *state, sm_sink *sink, void *lexed)
{
    reader *r = state;
    sm_xdebug_lexer *lexer = lexed;
    /* Xdebug flushes whole lines, so the numbers of one without its newline cannot be trusted. */
    if (sink->unterminated && lexer->records.at[0].kind != SM_XDEBUG_END)
        return r->in_run ? sm_sink_cut(sink) : SM_OK;
    return r->has_rows ? join_records(r, sink, lexer, true) : join_records(r, sink, lexer, false);
}

static sm_status describe(sm_sink *sink, sm_slice head)
{
    sm_source *source = sm_sink_source(sink);
    sm_error producer = {"Xdebug"};
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (sm_slice_skip(&line, "Version: "))
            sm_error_set(&producer, "Xdebug %.*s", SM_SLICE_ARGS(line));
        if (!sm_slice_starts(line, "TRACE START ["))
            continue;
        source->start_ns = sm_xdebug_start_ns(line);
        break;
    }
    return sm_profile_string(sink->profile, sm_slice_of(producer.message), &source->producer);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    SM_TRY(sm_xdebug_tree_init(&r->tree));
    SM_TRY(sm_xdebug_calls_reset(&r->calls));
    r->has_rows = sink->options->events >= SM_EVENTS_FILTER;
    SM_TRY(sm_xdebug_rows_init(&r->rows, sink, !r->is_human));
    return describe(sink, head);
}

static sm_status start_human(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    r->is_human = true;
    SM_TRY(start(r, sink, head));
    /* Without exits, what a caller does after a call returns is charged to that call. */
    sink->profile->metrics.at[SM_XDEBUG_MEMORY - 1].estimated = true;
    return sm_profile_string(
        sink->profile,
        SM_SLICE("A human-readable trace does not record when calls end, so it has no time. "
                 "Record with xdebug.trace_format=1 to get it."),
        &sm_sink_source(sink)->hint);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    if (!r->saw_trace)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "no Xdebug trace records; expected a line \"TRACE START\"");
    if (r->text_line && r->tree.nodes.count == 1 && !r->is_human) {
        sink->place = r->text_line;
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "neither this line nor any other is a call; were the tabs turned into spaces?");
    }
    if (r->in_run) {
        SM_TRY(sm_sink_cut(sink));
        SM_TRY(end_run(r, sink));
    }
    if (r->fibers.has_guessed)
        SM_TRY(sm_sink_note(sink, "fibers_inferred",
                            "this form of trace does not say which Fiber runs, so some callers were "
                            "inferred; xdebug.trace_format=1 has them exactly"));
    SM_TRY(sm_xdebug_tree_emit(&r->tree, sink));
    if (sink->options->events == SM_EVENTS_COUNT)
        sink->profile->tables.at[r->rows.type->table].dropped =
            (uint64_t)sm_metric_total(sink->profile, (sm_metric_id){SM_XDEBUG_CALLS - r->is_human});
    return r->has_rows ? sm_xdebug_rows_settle(&r->tree, sink) : SM_OK;
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_xdebug_tree_fini(&r->tree);
    sm_xdebug_calls_fini(&r->calls);
    sm_xdebug_fibers_fini(&r->fibers);
    SM_VEC_FINI(&r->rows.calls);
}

#define EITHER_FORM                                                                         \
    .name = "xdebug-trace", .kind = SM_STREAM, .detail = SM_DETAIL_LINES | SM_DETAIL_TIMES, \
    .reader_size = sizeof(reader), .finish = finish, .reader_fini = reader_fini,            \
    .lexer_size = sizeof(sm_xdebug_lexer), .join = join, .lexer_fini = sm_xdebug_lexer_fini

const sm_format sm_format_xdebug_trace = {EITHER_FORM, .detect = sm_xdebug_detect_computerised,
                                          .start = start, .lex = sm_xdebug_lex_computerised};
const sm_format sm_format_xdebug_human = {EITHER_FORM, .detect = sm_xdebug_detect_human, .start = start_human,
                                          .lex = sm_xdebug_lex_human};
