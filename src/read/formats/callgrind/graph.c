/* From names to frames, and from costs to edges. The format does not say which functions are roots, so this
 * keeps each one's books: what it spent, less what its callers paid for. The sink bounds each metric's
 * magnitudes before a value is booked here, so the books cannot overflow. */
#include "read/formats/callgrind/graph.h"

typedef struct sm_callgrind_account {
    uint32_t routine, payments;
    bool has_caller;
    int64_t returns;        /* calls that are known to have ended; only Xdebug tells */
    int64_t calls;          /* from routines of the file */
    int64_t paid, heaviest; /* in the main column: by other routines, and for its costliest callee */
} account;

/* Valgrind has a word for a file or an object that it does not know. */
static sm_string_id if_known(const sm_profile *profile, sm_string_id id)
{
    return sm_slice_is(sm_profile_text(profile, id), "???") ? (sm_string_id){0} : id;
}

sm_status sm_callgrind_intern(sm_callgrind_graph *graph, sm_callgrind_name key, uint32_t line,
                              uint32_t *routine)
{
    SM_TRY(SM_DICT_INTERN(&graph->names, &key, routine));
    SM_TRY(SM_VEC_COVER(&graph->latest, (size_t)key.name.row + 1));
    graph->latest.at[key.name.row] = *routine + 1;
    if (*routine < graph->routines.count)
        return SM_OK;
    sm_profile *profile = graph->sink->profile;
    sm_slice name = sm_profile_text(profile, key.name), plain = name, digits;
    uint64_t level; /* as in "f'2" */
    bool has_level = sm_slice_cut_last(&plain, '\'', &digits) && plain.size && sm_parse_u64(digits, &level);
    size_t size = has_level ? plain.size : name.size;
    graph->has_levels |= has_level;
    /* The lines that Xdebug gives PHP's built-in functions are their callers'. */
    bool is_built_in = sm_slice_is(sm_profile_text(profile, key.file), "php:internal");
    sm_callgrind_routine added = {.line = is_built_in ? 0 : line, .is_built_in = is_built_in};
    sm_function function = {
        .file = if_known(profile, key.file), .module = if_known(profile, key.object), .line = added.line};
    sm_frame frame = {0};
    SM_TRY(
        sm_profile_string(profile, size ? sm_slice_head(name, size) : SM_SLICE("[unknown]"), &function.name));
    SM_TRY(sm_profile_string(profile, sm_slice_from(name, size), &frame.level));
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &added.frame));
    return SM_VEC_PUSH(&graph->routines, added);
}

/* Before 2.2 Xdebug names no file for a callee, but the callee's own block has come by then. */
sm_status sm_callgrind_find_callee(sm_callgrind_graph *graph, sm_callgrind_name key, uint32_t *routine)
{
    uint32_t latest = key.name.row < graph->latest.count ? graph->latest.at[key.name.row] : 0;
    bool lacks_file = graph->producer == SM_CALLGRIND_BY_XDEBUG && !key.file.row && latest;
    return sm_callgrind_find(graph, lacks_file ? graph->names.at[latest - 1] : key, 0, routine);
}

sm_status sm_callgrind_frame(const sm_callgrind_graph *graph, sm_callgrind_place place, sm_frame_id *frame)
{
    const sm_read_options *options = graph->sink->options;
    *frame = graph->routines.at[place.routine].frame;
    if ((!options->lines && !options->addresses) || graph->routines.at[place.routine].is_built_in)
        return SM_OK;
    sm_profile *profile = graph->sink->profile;
    sm_callgrind_name key = graph->names.at[place.routine];
    sm_frame placed = profile->frames.at[frame->row];
    placed.line = place.line;
    placed.address = place.address;
    if (place.file.row != key.file.row)
        placed.file = if_known(profile, place.file);
    placed = sm_frame_keep(placed, options->lines, options->addresses);
    if (placed.address)
        SM_TRY(sm_profile_mapping(profile, &(sm_mapping){.path = if_known(profile, key.object)},
                                  &placed.mapping));
    return sm_profile_frame(profile, &placed, frame);
}

static int64_t *unpaid_of(const sm_callgrind_graph *graph, size_t at)
{
    return graph->unpaid.at + at * graph->columns.count;
}

/* Adds `values`, times `sign`, to what a routine's callers have not paid for. */
static sm_status book(sm_callgrind_graph *graph, uint32_t routine, int sign, uint32_t *at)
{
    size_t width = graph->columns.count;
    if (!graph->routines.at[routine].account) {
        SM_TRY(SM_VEC_PUSH(&graph->accounts, (account){.routine = routine}));
        SM_TRY(SM_VEC_COVER(&graph->unpaid, graph->accounts.count * width));
        graph->routines.at[routine].account = (uint32_t)graph->accounts.count;
    }
    *at = graph->routines.at[routine].account - 1;
    for (size_t i = 0; i < width; i++)
        unpaid_of(graph, *at)[i] += sign * graph->values.at[i];
    return SM_OK;
}

sm_status sm_callgrind_add_self(sm_callgrind_graph *graph, sm_callgrind_place place, const int64_t *costs,
                                size_t count, int64_t returns)
{
    sm_frame_id frame;
    uint32_t at;
    SM_TRY(sm_callgrind_load(graph, costs, count, SM_NULL));
    SM_TRY(sm_callgrind_frame(graph, place, &frame));
    SM_TRY(sm_sink_self_cost(graph->sink, graph->type, frame, graph->labels, graph->values.at));
    SM_TRY(book(graph, place.routine, 1, &at));
    graph->accounts.at[at].returns += returns;
    return SM_OK;
}

sm_status sm_callgrind_add_calls(sm_callgrind_graph *graph, sm_callgrind_place place, uint32_t callee,
                                 const int64_t *costs, size_t count, int64_t calls)
{
    bool is_other = callee != place.routine;
    sm_frame_id from, to = graph->routines.at[callee].frame;
    sm_edge edge;
    uint32_t row;
    SM_TRY(sm_callgrind_load(graph, costs, count, calls));
    SM_TRY(sm_callgrind_frame(graph, place, &from));
    SM_TRY(sm_sink_edge(graph->sink, graph->type, from, to, graph->labels, graph->values.at));
    SM_TRY(book(graph, place.routine, is_other, &edge.caller));
    SM_TRY(book(graph, callee, -is_other, &edge.callee));
    account *payer = &graph->accounts.at[edge.caller], *payee = &graph->accounts.at[edge.callee];
    payee->calls += calls;
    payee->has_caller |= is_other;
    if (!is_other || !graph->has_loose_sums)
        return SM_OK;
    int64_t cost = graph->values.at[graph->main_column];
    payee->paid += cost;
    payee->payments++;
    payer->heaviest = cost > payer->heaviest ? cost : payer->heaviest;
    return SM_DICT_INTERN(&graph->edges, &edge, &row);
}

/* A converter's edges within a cycle hold recursion once or many times, but they cancel out in the cycle's
 * sum. So one member takes over that sum: the one with the costliest call, which is the outermost. */
static sm_status join_cycles(sm_callgrind_graph *graph, uint32_t *cycle, uint32_t *head)
{
    account *accounts = graph->accounts.at;
    uint32_t count = (uint32_t)graph->accounts.count;
    SM_TRY(sm_cycles_find(graph->edges.at, graph->edges.count, count, cycle));
    memcpy(head, cycle, count * sizeof *head);
    for (uint32_t i = count; i-- > 0;)
        head[cycle[i]] = accounts[i].heaviest >= accounts[head[cycle[i]]].heaviest ? i : head[cycle[i]];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t to = head[cycle[i]];
        for (size_t column = 0; to != i && column < graph->columns.count; column++) {
            unpaid_of(graph, to)[column] += unpaid_of(graph, i)[column];
            unpaid_of(graph, i)[column] = 0;
        }
        accounts[to].has_caller &= to == i;
    }
    /* Unless another function calls into the cycle, that member is a root. */
    for (const sm_edge *edge = graph->edges.at; edge < graph->edges.at + graph->edges.count; edge++)
        accounts[head[cycle[edge->callee]]].has_caller |= cycle[edge->caller] != cycle[edge->callee];
    return SM_OK;
}

/* A function that spent more than its callers paid was also a root, as is the `clone` in which a thread
 * begins, or the outermost frame of a stack that was too deep to record. */
static bool has_spent_more(const sm_callgrind_graph *graph, size_t at)
{
    const int64_t *unpaid = unpaid_of(graph, at);
    const account *books = &graph->accounts.at[at];
    /* Converters round each figure, and time their own work unevenly. */
    if (graph->has_loose_sums)
        return unpaid[graph->main_column] > (__int128_t)books->paid / 4 + books->payments;
    bool has_more = graph->producer != SM_CALLGRIND_BY_XDEBUG && unpaid[0] > 0;
    for (size_t i = 1; i < graph->columns.count && graph->producer == SM_CALLGRIND_BY_XTREE; i++)
        has_more |= unpaid[i] > 0;
    return has_more;
}

static sm_status settle(sm_callgrind_graph *graph, size_t at)
{
    account books = graph->accounts.at[at];
    sm_frame_id frame = graph->routines.at[books.routine].frame;
    int64_t root_calls = books.returns > books.calls ? books.returns - books.calls : 0;
    graph->routines.at[books.routine].account = 0;
    if (books.calls + root_calls) {
        SM_TRY(sm_callgrind_load(graph, NULL, 0, books.calls + root_calls));
        SM_TRY(sm_sink_self_cost(graph->sink, graph->type, frame, graph->labels, graph->values.at));
    }
    if (books.has_caller && !root_calls && !has_spent_more(graph, at))
        return SM_OK;
    memcpy(graph->values.at, unpaid_of(graph, at), graph->columns.count * sizeof *graph->values.at);
    graph->values.at[graph->columns.count] = root_calls;
    return sm_sink_edge(graph->sink, graph->type, (sm_frame_id){0}, frame, graph->labels, graph->values.at);
}

sm_status sm_callgrind_settle(sm_callgrind_graph *graph)
{
    if (graph->edges.count) {
        uint32_t *room = SM_NEW_ARRAY(uint32_t, 2 * graph->accounts.count);
        sm_status status = room ? join_cycles(graph, room, room + graph->accounts.count) : SM_ERR_MEMORY;
        free(room);
        SM_DICT_FINI(&graph->edges);
        SM_TRY(status);
    }
    for (size_t i = 0; i < graph->accounts.count; i++)
        SM_TRY(settle(graph, i));
    graph->accounts.count = graph->unpaid.count = 0;
    return SM_OK;
}

void sm_callgrind_graph_fini(sm_callgrind_graph *graph)
{
    SM_DICT_FINI(&graph->names);
    SM_VEC_FINI(&graph->routines);
    SM_VEC_FINI(&graph->latest);
    SM_DICT_FINI(&graph->definitions);
    SM_VEC_FINI(&graph->columns);
    SM_VEC_FINI(&graph->terms);
    SM_VEC_FINI(&graph->values);
    SM_VEC_FINI(&graph->accounts);
    SM_VEC_FINI(&graph->unpaid);
    SM_DICT_FINI(&graph->edges);
}
