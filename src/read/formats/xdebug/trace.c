/* Xdebug traces: from records to the costs of stacks.
 *
 * Whatever time passed, and memory changed, between two records is charged to the call that was current.
 * An entry's parent is the nearest current call of a lower level. Level is not always depth: a destructor
 * comes two levels below its caller, a trace can begin at any level, and a Fiber's function starts again
 * at level 2, straight after `Fiber->start`. Appended runs are summed.
 *
 * A trace never says where a function is defined, only where each call was made from. A function's file
 * is therefore known only once it has called something. So the reader keeps a call tree of its own, with the
 * sums by node (benchmark: fold-trace), and interns the stacks at the end. Rows of events cannot wait for
 * that, so they get early frames, whose functions have no file. */
#include "model/rewrite.h"
#include "read/common/lines.h"
#include "read/formats/xdebug/calls.h"

static const sm_damage_kind lost_entry = {
    "lost_entry", "this call ends but never began, so a line is missing; costs around it are misplaced",
    false};

enum { NS_PER_US = 1000 };
enum { TIME, CALLS, LEAF_CALLS, MEMORY, METRICS };
/* The values of a row. Those before DEPTH are known only when the call has ended. */
enum { DURATION, SELF, TOTAL_MEMORY, SELF_MEMORY, IS_LEAF, DEPTH, CALL_FILE, CALL_LINE, VALUES };

/* Who is called and, if that is wanted, from where. */
typedef struct call_site {
    sm_string_id name, file;
    uint32_t line;
} call_site;

typedef struct tree_node {
    uint32_t parent, site;
} tree_node;

typedef struct node_sums {
    int64_t of[METRICS];
} node_sums;

typedef struct run_sums {
    uint32_t node, run;
    node_sums sums;
} run_sums;

/* The stack of a node's callers, each at its call site, and that with the node's own frame. */
typedef struct node_stacks {
    sm_stack_id callers, own;
} node_stacks;

typedef struct function_facts {
    sm_string_id file;
    sm_frame_id frame; /* at no particular line, once it is interned */
    bool is_built_in;
    bool has_many_files; /* an include, or {main} of different scripts */
} function_facts;

typedef struct moment {
    int64_t time_us, memory_bytes;
} moment;

/* A call can be charged after its exit, while a Fiber that it began is ending. It is therefore reported only
 * when its slot is used again, or when the run ends. */
typedef struct call_cost {
    moment self;
    uint32_t node; /* 0 if there is nothing to report */
    bool has_called;
    /* The rest is for its row. */
    bool has_exit;
    uint32_t site, depth, row;
    moment entry, exit;
} call_cost;

typedef struct reader {
    /* Each record rewrites these two. Unless they start on a boundary of 16 bytes, the speed varies by a
     * sixth with where the heap puts the reader (benchmark: fold-dense). */
    moment now; /* at the last record */
    sm_xdebug_calls calls;
    SM_VEC(call_cost) costs; /* by slot of `calls` */
    sm_sample_type *type;
    bool is_human, has_rows;

    /* Site 0 and node 0 are "none". */
    SM_DICT(call_site) sites;
    SM_DICT(tree_node) nodes;
    SM_VEC(function_facts) functions; /* by name */
    SM_VEC(node_stacks) stacks;       /* by node */
    SM_VEC(node_sums) sums;           /* by node; unused if there are rows */
    SM_VEC(run_sums) runs;            /* if runs are kept apart: the nodes that each has called */

    bool in_run;
    bool has_entry;        /* in this run */
    uint32_t first_number; /* exits of earlier calls are normal in a trace begun mid-request */
    bool in_arguments;     /* the last record could run on over further lines */
    uint64_t text_line;    /* the first within a run that is no record, or 0 */
} reader;

static sm_status intern_site(reader *r, sm_profile *profile, sm_slice word, uint32_t *site)
{
    sm_xdebug_columns columns = sm_xdebug_split(word);
    call_site key = {0};
    uint64_t line;
    if (sm_parse_u64(columns.line, &line) && line <= UINT32_MAX)
        key.line = (uint32_t)line;
    SM_TRY(sm_profile_string(profile, columns.name, &key.name));
    SM_TRY(sm_profile_string(profile, columns.file, &key.file));
    SM_TRY(SM_VEC_COVER(&r->functions, profile->strings.count));
    return SM_DICT_INTERN(&r->sites, &key, site);
}

static sm_string_id name_of(const reader *r, uint32_t node)
{
    return r->sites.at[r->nodes.at[node].site].name;
}

/* Learns what a new node's entry tells of its function and, if it was called directly, of its parent's. */
static sm_status learn(reader *r, sm_profile *profile, uint32_t node, sm_xdebug_columns columns,
                       bool is_direct)
{
    function_facts *function = &r->functions.at[name_of(r, node).row];
    function->is_built_in = sm_slice_is(columns.user, "0") && !columns.target.size;
    function->has_many_files |= columns.target.size > 0;

    /* What a built-in calls back is reported at the built-in's own call site. */
    function_facts *caller = &r->functions.at[name_of(r, r->nodes.at[node].parent).row];
    if (!is_direct || caller->is_built_in || caller->has_many_files)
        return SM_OK;
    if (!caller->file.row)
        return sm_profile_string(profile, columns.file, &caller->file);
    caller->has_many_files = !sm_slice_equal(sm_profile_text(profile, caller->file), columns.file);
    return SM_OK;
}

/* The frame of a function at a line of a file, or at line 0 for none. */
static sm_status frame_at(reader *r, sm_profile *profile, sm_string_id name, sm_string_id file, uint32_t line,
                          sm_frame_id *frame)
{
    function_facts *facts = &r->functions.at[name.row];
    if (!facts->frame.row) {
        sm_function function = {name, .file.row = facts->has_many_files ? 0 : facts->file.row};
        sm_frame own = {0};
        SM_TRY(sm_profile_function(profile, &function, &own.function));
        SM_TRY(sm_profile_frame(profile, &own, &facts->frame));
    }
    *frame = facts->frame;
    if (!line || facts->is_built_in)
        return SM_OK;
    sm_frame key = {profile->frames.at[frame->row].function, .line = line};
    if (file.row != profile->functions.at[key.function.row].file.row)
        key.file = file;
    return sm_profile_frame(profile, &key, frame);
}

/* Interns a node's stacks, after its parent's. */
static sm_status intern_stacks(reader *r, sm_profile *profile, uint32_t node)
{
    SM_TRY(SM_VEC_COVER(&r->stacks, r->nodes.count));
    uint32_t parent = r->nodes.at[node].parent;
    call_site site = r->sites.at[r->nodes.at[node].site];
    node_stacks *stacks = &r->stacks.at[node];
    sm_frame_id frame;
    stacks->callers = r->stacks.at[parent].own;
    if (parent && site.line) {
        SM_TRY(frame_at(r, profile, name_of(r, parent), site.file, site.line, &frame));
        SM_TRY(sm_profile_stack(profile, r->stacks.at[parent].callers, frame, &stacks->callers));
    }
    SM_TRY(frame_at(r, profile, site.name, site.file, 0, &frame));
    return sm_profile_stack(profile, stacks->callers, frame, &stacks->own);
}

/* A row that is kept takes its place when the call begins, since many can begin in one microsecond. A call
 * that has not returned lasts until now. */
static sm_status report_row(const reader *r, sm_sink *sink, call_cost *call, bool is_final)
{
    sm_event event = sm_event_of(r->stacks.at[call->node].own);
    call_site site = r->sites.at[call->site];
    int64_t values[VALUES] = {SM_NULL, SM_NULL, SM_NULL, call->self.memory_bytes, !call->has_called};
    values[DEPTH] = call->depth;
    values[CALL_FILE] = site.file.row ? site.file.row : SM_NULL;
    values[CALL_LINE] = site.line ? site.line : SM_NULL;
    bool overflows = __builtin_mul_overflow(call->entry.time_us, NS_PER_US, &event.ts);
    if (!r->is_human) {
        moment end = call->has_exit ? call->exit : r->now;
        values[TOTAL_MEMORY] = end.memory_bytes - call->entry.memory_bytes;
        overflows |= __builtin_mul_overflow(call->self.time_us, NS_PER_US, &values[SELF]);
        overflows |= __builtin_mul_overflow(end.time_us - call->entry.time_us, NS_PER_US, &values[DURATION]);
    }
    if (overflows)
        return sm_sink_overflow(sink);
    if (sink->rows_are_final)
        return sm_sink_sample(sink, r->type, &event, values);
    return is_final ? sm_sink_end_sample(sink, r->type, &event, values, DEPTH, call->row)
                    : sm_sink_begin_sample(sink, r->type, &event, values, &call->row);
}

static inline sm_status report(reader *r, sm_sink *sink, call_cost *call)
{
    if (SM_UNLIKELY(!call->node))
        return SM_OK;
    if (r->has_rows)
        return report_row(r, sink, call, true);
    int64_t *sums = r->sums.at[call->node].of;
    if (SM_UNLIKELY(!sums[CALLS]++) && sink->options->runs)
        SM_TRY(SM_VEC_PUSH(&r->runs, (run_sums){call->node, .run = sink->profile->run_count}));
    sums[LEAF_CALLS] += !call->has_called;
    bool overflows = __builtin_add_overflow(sums[TIME], call->self.time_us, &sums[TIME]) ||
                     __builtin_add_overflow(sums[MEMORY], call->self.memory_bytes, &sums[MEMORY]);
    return SM_UNLIKELY(overflows) ? sm_sink_overflow(sink) : SM_OK;
}

/* Calls that are still open end here, so that no stray record after the run is charged to them. */
static sm_status end_run(reader *r, sm_sink *sink)
{
    r->in_run = r->has_entry = false;
    for (size_t i = 1; i < r->costs.count; i++)
        SM_TRY(report(r, sink, &r->costs.at[i]));
    r->costs.count = 1;
    for (size_t i = r->runs.count; i-- && r->runs.at[i].run == sink->profile->run_count;) {
        r->runs.at[i].sums = r->sums.at[r->runs.at[i].node];
        r->sums.at[r->runs.at[i].node] = (node_sums){0};
    }
    return sm_xdebug_calls_reset(&r->calls);
}

static sm_status cut_run(reader *r, sm_sink *sink)
{
    if (!r->in_run)
        return SM_OK;
    SM_TRY(sm_sink_cut(sink));
    return end_run(r, sink);
}

static inline sm_status charge(reader *r, sm_sink *sink, const sm_xdebug_record *record)
{
    moment change = {record->time_us - r->now.time_us, record->memory_bytes - r->now.memory_bytes};
    moment *self = &r->costs.at[r->calls.current].self;
    r->now = (moment){record->time_us, record->memory_bytes};
    bool overflows = __builtin_add_overflow(self->time_us, change.time_us, &self->time_us) ||
                     __builtin_add_overflow(self->memory_bytes, change.memory_bytes, &self->memory_bytes);
    return SM_UNLIKELY(overflows) && r->calls.current ? sm_sink_overflow(sink) : SM_OK;
}

static void climb(reader *r, const sm_profile *profile, uint32_t level)
{
    sm_xdebug_calls *calls = &r->calls;
    if (sm_slice_is(sm_profile_text(profile, name_of(r, r->costs.at[calls->current].node)), "Fiber->start"))
        return;
    while (calls->current && calls->slots.at[calls->current].level >= level)
        sm_xdebug_calls_switch(calls, calls->slots.at[calls->current].parent);
}

static sm_status add_node(reader *r, sm_sink *sink, const sm_xdebug_lexer *lexer,
                          const sm_xdebug_record *entry, uint32_t node)
{
    SM_TRY(sm_sink_check_depth(sink, entry->level));
    SM_TRY(SM_VEC_COVER(&r->sums, (size_t)node + 1));
    bool is_direct = r->calls.current && r->calls.slots.at[r->calls.current].level + 1 == entry->level;
    if (!r->is_human)
        SM_TRY(learn(r, sink->profile, node, sm_xdebug_split(sm_slice_from(lexer->lines, entry->columns)),
                     is_direct));
    return r->has_rows ? intern_stacks(r, sink->profile, node) : SM_OK;
}

static inline sm_status enter(reader *r, sm_sink *sink, sm_xdebug_lexer *lexer, const sm_xdebug_record *entry)
{
    uint32_t number = entry->number;
    if (SM_UNLIKELY(r->is_human))
        SM_TRY(sm_xdebug_calls_infer(&r->calls, entry, &number));
    else if (SM_UNLIKELY(r->calls.slots.at[r->calls.current].level >= entry->level))
        climb(r, sink->profile, entry->level);
    uint32_t *site = &lexer->sites.meanings.at[entry->word];
    if (SM_UNLIKELY(!*site))
        SM_TRY(intern_site(r, sink->profile, lexer->sites.words.at[entry->word], site));

    uint32_t parent = r->calls.current, node;
    tree_node key = {r->costs.at[parent].node, *site};
    if (r->has_rows && !sink->options->lines) /* the row has the call site, but the stack does not */
        SM_TRY(SM_DICT_INTERN(&r->sites, &(call_site){.name = r->sites.at[*site].name}, &key.site));
    SM_TRY(SM_DICT_INTERN(&r->nodes, &key, &node));
    if (SM_UNLIKELY(node >= r->sums.count))
        SM_TRY(add_node(r, sink, lexer, entry, node));

    SM_TRY(sm_xdebug_calls_enter(&r->calls, number, entry->level));
    SM_TRY(SM_VEC_COVER(&r->costs, (size_t)r->calls.current + 1));
    call_cost *call = &r->costs.at[r->calls.current], *caller = &r->costs.at[parent];
    SM_TRY(report(r, sink, call));
    caller->has_called = true;
    *call =
        (call_cost){.node = node, .site = *site, .depth = parent ? caller->depth + 1 : 0, .entry = r->now};
    return r->has_rows && !sink->rows_are_final ? report_row(r, sink, call, false) : SM_OK;
}

static inline sm_status leave(reader *r, sm_sink *sink, uint32_t number)
{
    uint32_t call = sm_xdebug_calls_leave(&r->calls, number);
    r->costs.at[call].exit = r->now;
    r->costs.at[call].has_exit = true;
    if (call)
        return SM_OK;
    bool is_lost = r->in_run ? r->has_entry && number > r->first_number : sink->profile->run_count > 0;
    return is_lost ? sm_sink_damage(sink, &lost_entry) : SM_OK;
}

static sm_status join_rare(reader *r, sm_sink *sink, const sm_xdebug_record *record)
{
    switch ((sm_xdebug_kind)record->kind) {
    case SM_XDEBUG_START:
        r->in_arguments = false;
        SM_TRY(cut_run(r, sink));
        sm_sink_next_run(sink);
        r->in_run = true;
        return sm_sink_run_start(sink, record->time_us * NS_PER_US);
    case SM_XDEBUG_CLOSING:
        r->in_arguments = false;
        SM_TRY(charge(r, sink, record));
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

static sm_status join(void *state, sm_sink *sink, void *lexed)
{
    reader *r = state;
    sm_xdebug_lexer *lexer = lexed;
    const sm_xdebug_record *record = lexer->records.at, *end = record + lexer->ends.count;
    /* Xdebug flushes whole lines, so the numbers of one without its newline cannot be trusted. */
    if (sink->unterminated && record->kind != SM_XDEBUG_END)
        return r->in_run ? sm_sink_cut(sink) : SM_OK;
    for (; record < end; record++, sink->place++) {
        if (SM_UNLIKELY(record->kind > SM_XDEBUG_EXIT)) {
            SM_TRY(join_rare(r, sink, record));
            continue;
        }
        bool is_entry = r->in_arguments = record->kind == SM_XDEBUG_ENTRY;
        if (SM_UNLIKELY(!r->has_entry) && is_entry) {
            if (!r->in_run)
                sm_sink_next_run(sink);
            r->in_run = r->has_entry = true;
            r->first_number = record->number;
        }
        SM_TRY(charge(r, sink, record));
        SM_TRY(is_entry ? enter(r, sink, lexer, record) : leave(r, sink, record->number));
    }
    return SM_OK;
}

/* Without exits there is no time. */
static sm_status declare(reader *r, sm_sink *sink)
{
    static const sm_column_spec columns[VALUES] = {
        {.name = "duration"},
        {.name = "self"},
        {.name = "memory"},
        {"self_memory", SM_TYPE_INTEGER, "Change in memory use in the function's own code", .unit = "bytes"},
        {"is_leaf", SM_TYPE_INTEGER, "1 if it made no call", .is_hidden = true},
        {.name = "depth"},
        {"file", .type = SM_TYPE_STRING},
        {.name = "line"}};
    static const struct {
        const char *name, *unit;
        unsigned roles;
        sm_event_rule rule;
    } metrics[METRICS] = {{"time", "us", SM_ROLE_TIME, {.column = SELF, .divisor = NS_PER_US}},
                          {"calls", "count", SM_ROLE_CALLS, {.column = SM_NO_COLUMN}},
                          {"leaf_calls", "count", 0, {.column = IS_LEAF}},
                          {"memory", "bytes", SM_ROLE_MEMORY, {.column = SELF_MEMORY}}};
    SM_TRY(sm_sink_type(sink, SM_TABLE_CALLS, &r->type));
    for (size_t i = 0; i < VALUES; i++)
        SM_TRY(sm_sink_type_column(sink, r->type, &columns[i]));
    for (size_t i = r->is_human ? CALLS : TIME; i < METRICS; i++)
        SM_TRY(sm_sink_type_rule(sink, r->type, sm_slice_of(metrics[i].name), sm_slice_of(metrics[i].unit),
                                 metrics[i].roles, metrics[i].rule));
    return SM_OK;
}

static sm_status describe(sm_sink *sink, sm_slice head)
{
    sm_error producer = {"Xdebug"};
    sm_head_lines lines = {head, 0};
    sm_slice line = SM_SLICE("");
    while (sm_head_next_line(&lines, &line) && !sm_slice_starts(line, "TRACE START [")) {
        if (sm_slice_skip(&line, "Version: "))
            sm_error_set(&producer, "Xdebug %.*s", SM_SLICE_ARGS(line));
    }
    sm_sink_source(sink)->start_ns = sm_xdebug_start_ns(line);
    return sm_profile_string(sink->profile, sm_slice_of(producer.message), &sm_sink_source(sink)->producer);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    uint32_t none;
    SM_TRY(SM_DICT_INTERN(&r->sites, &(call_site){0}, &none));
    SM_TRY(SM_DICT_INTERN(&r->nodes, &(tree_node){0}, &none));
    SM_TRY(SM_VEC_COVER(&r->costs, 1));
    SM_TRY(sm_xdebug_calls_reset(&r->calls));
    r->has_rows = sink->options->events >= SM_EVENTS_FILTER;
    sink->rows_are_final = sink->options->events == SM_EVENTS_FILTER;
    sink->calls_in_order = true;
    SM_TRY(declare(r, sink));
    return describe(sink, head);
}

static sm_status start_human(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    r->is_human = true;
    SM_TRY(start(r, sink, head));
    /* Without exits, what a caller does after a call returns is charged to that call. */
    sink->profile->metrics.at[MEMORY - 1].estimated = true;
    return sm_profile_string(
        sink->profile,
        SM_SLICE("A human-readable trace does not record when calls end, so it has no time. "
                 "Record with xdebug.trace_format=1 to get it."),
        &sm_sink_source(sink)->hint);
}

static sm_status add_sums(const reader *r, sm_sink *sink, const run_sums *from)
{
    uint32_t row;
    sm_sum_key key = {r->stacks.at[from->node].own, SM_NO_LABELS, from->run};
    SM_TRY(sm_profile_row(sink->profile, SM_PART_SAMPLES, key, &row));
    for (sm_metric_id metric = {0}; metric.row < sink->profile->metrics.count; metric.row++)
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metric, from->sums.of[metric.row + r->is_human]));
    return SM_OK;
}

/* Makes the final frames and stacks, and gives them the sums. */
static sm_status add_tree(reader *r, sm_sink *sink)
{
    for (size_t name = 0; name < r->functions.count; name++)
        r->functions.at[name].frame.row = 0;
    SM_TRY(SM_DICT_RESERVE(&sink->profile->stacks, r->nodes.count));
    SM_TRY(SM_DICT_RESERVE(&sink->profile->parts[SM_PART_SAMPLES].keys, r->nodes.count));
    for (uint32_t node = 1; node < r->nodes.count; node++) {
        SM_TRY(intern_stacks(r, sink->profile, node));
        if (r->sums.at[node].of[CALLS])
            SM_TRY(add_sums(r, sink, &(run_sums){node, 0, r->sums.at[node]}));
    }
    for (size_t i = 0; i < r->runs.count; i++)
        SM_TRY(add_sums(r, sink, &r->runs.at[i]));
    return SM_OK;
}

static sm_status push_final_frame(void *state, sm_profile *profile, sm_frame_id frame, sm_u32_vec *frames)
{
    sm_frame early = profile->frames.at[frame.row];
    sm_string_id name = profile->functions.at[early.function.row].name;
    SM_TRY(frame_at(state, profile, name, sm_frame_file(profile, &early), early.line, &frame));
    return SM_VEC_PUSH(frames, frame.row);
}

static sm_status replace_early_frames(reader *r, sm_sink *sink)
{
    /* The filter holds the sums of the rows that it has seen, and they have early frames too. */
    if (sink->where)
        SM_TRY(sm_sink_finish_filter(sink));
    sm_profile *profile = sink->profile;
    SM_TRY(sm_profile_replace_frames(profile, push_final_frame, r));
    /* Early functions stay in the dictionary, where they would pass for others of the same name. */
    SM_TRY(SM_VEC_COVER(&profile->same_as, profile->functions.count));
    SM_TRY(SM_VEC_COVER(&r->functions, profile->strings.count)); /* for those of earlier inputs */
    for (uint32_t row = 1; row < profile->functions.count; row++) {
        sm_frame_id final = r->functions.at[profile->functions.at[row].name.row].frame;
        uint32_t function = profile->frames.at[final.row].function.row;
        profile->same_as.at[row] = function == row ? 0 : function;
    }
    return SM_OK;
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    if (!sink->profile->run_count)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "no Xdebug trace records; expected a line \"TRACE START\"");
    if (r->text_line && r->nodes.count == 1 && !r->is_human) {
        sink->place = r->text_line;
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "neither this line nor any other is a call; were the tabs turned into spaces?");
    }
    SM_TRY(cut_run(r, sink));
    if (r->calls.has_guessed)
        SM_TRY(sm_sink_note(sink, "fibers_inferred",
                            "this form of trace does not say which Fiber runs, so some callers were "
                            "inferred; xdebug.trace_format=1 has them exactly"));
    SM_TRY(add_tree(r, sink));
    if (sink->options->events == SM_EVENTS_COUNT)
        sink->profile->tables.at[r->type->table].dropped =
            (uint64_t)sm_metric_total(sink->profile, (sm_metric_id){CALLS - r->is_human});
    return r->has_rows ? replace_early_frames(r, sink) : SM_OK;
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_xdebug_calls_fini(&r->calls);
    SM_VEC_FINI(&r->costs);
    SM_DICT_FINI(&r->sites);
    SM_DICT_FINI(&r->nodes);
    SM_VEC_FINI(&r->functions);
    SM_VEC_FINI(&r->stacks);
    SM_VEC_FINI(&r->sums);
    SM_VEC_FINI(&r->runs);
}

#define EITHER_FORM                                                                         \
    .name = "xdebug-trace", .kind = SM_STREAM, .detail = SM_DETAIL_LINES | SM_DETAIL_TIMES, \
    .reader_size = sizeof(reader), .finish = finish, .reader_fini = reader_fini,            \
    .lexer_size = sizeof(sm_xdebug_lexer), .join = join, .lexer_fini = sm_xdebug_lexer_fini

const sm_format sm_format_xdebug_trace = {EITHER_FORM, .detect = sm_xdebug_detect_computerised,
                                          .start = start, .lex = sm_xdebug_lex_computerised};
const sm_format sm_format_xdebug_human = {EITHER_FORM, .detect = sm_xdebug_detect_human, .start = start_human,
                                          .lex = sm_xdebug_lex_human};
