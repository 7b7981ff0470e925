/* Reporting costs and edges, and finding the roots. The sink bounds each metric's magnitudes before a value
 * is booked here, so the books cannot overflow. */
#include "read/formats/callgrind/arcs.h"

static int64_t *unpaid_of(const sm_callgrind_arcs *arcs, size_t account)
{
    return arcs->unpaid.at + account * arcs->events.columns.count;
}

/* Adds the events' values, times `sign`, to what a routine's callers have not paid for. */
static sm_status book(sm_callgrind_arcs *arcs, uint32_t routine, int sign, uint32_t *account)
{
    size_t width = arcs->events.columns.count;
    SM_TRY(SM_VEC_COVER(&arcs->account_of, (size_t)routine + 1));
    if (!arcs->account_of.at[routine]) {
        SM_TRY(SM_VEC_PUSH(&arcs->accounts, (sm_callgrind_account){.routine = routine}));
        SM_TRY(SM_VEC_COVER(&arcs->unpaid, arcs->accounts.count * width));
        arcs->account_of.at[routine] = (uint32_t)arcs->accounts.count;
    }
    *account = arcs->account_of.at[routine] - 1;
    for (size_t i = 0; i < width; i++)
        unpaid_of(arcs, *account)[i] += sign * arcs->events.values.at[i];
    return SM_OK;
}

sm_status sm_callgrind_arcs_self(sm_callgrind_arcs *arcs, sm_callgrind_place place, int64_t returns)
{
    sm_frame_id frame;
    uint32_t account;
    SM_TRY(sm_callgrind_frame(&arcs->routines, arcs->sink->profile, place, &frame));
    SM_TRY(sm_sink_self_cost(arcs->sink, arcs->events.type, frame, arcs->labels, arcs->events.values.at));
    SM_TRY(book(arcs, place.routine, 1, &account));
    arcs->accounts.at[account].returns += returns;
    return SM_OK;
}

sm_status sm_callgrind_arcs_call(sm_callgrind_arcs *arcs, sm_callgrind_place place, uint32_t callee)
{
    const int64_t *values = arcs->events.values.at, cost = values[arcs->events.main_column];
    bool is_other = callee != place.routine;
    sm_frame_id frame;
    sm_edge edge;
    uint32_t row;
    SM_TRY(sm_callgrind_frame(&arcs->routines, arcs->sink->profile, place, &frame));
    SM_TRY(sm_sink_edge(arcs->sink, arcs->events.type, frame, arcs->routines.frames.at[callee], arcs->labels,
                        values));
    SM_TRY(book(arcs, place.routine, is_other, &edge.caller));
    SM_TRY(book(arcs, callee, -is_other, &edge.callee));
    sm_callgrind_account *from = &arcs->accounts.at[edge.caller], *to = &arcs->accounts.at[edge.callee];
    to->calls += values[arcs->events.columns.count];
    to->has_caller |= is_other;
    if (!is_other || !arcs->has_loose_sums)
        return SM_OK;
    to->paid += cost;
    to->payments++;
    from->heaviest = cost > from->heaviest ? cost : from->heaviest;
    return SM_DICT_INTERN(&arcs->edges, &edge, &row);
}

/* A converter's edges within a cycle hold recursion once or many times, but they cancel out in the cycle's
 * sum. So one member takes over that sum: the one with the costliest call, which is the outermost. */
static sm_status join_cycles(sm_callgrind_arcs *arcs, uint32_t *cycle, uint32_t *head)
{
    sm_callgrind_account *accounts = arcs->accounts.at;
    uint32_t count = (uint32_t)arcs->accounts.count;
    SM_TRY(sm_cycles_find(arcs->edges.at, arcs->edges.count, count, cycle));
    memcpy(head, cycle, count * sizeof *head);
    for (uint32_t i = count; i-- > 0;)
        head[cycle[i]] = accounts[i].heaviest >= accounts[head[cycle[i]]].heaviest ? i : head[cycle[i]];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t to = head[cycle[i]];
        for (size_t column = 0; to != i && column < arcs->events.columns.count; column++) {
            unpaid_of(arcs, to)[column] += unpaid_of(arcs, i)[column];
            unpaid_of(arcs, i)[column] = 0;
        }
        accounts[to].has_caller &= to == i;
    }
    /* Unless another function calls into the cycle, that member is a root. */
    for (const sm_edge *edge = arcs->edges.at; edge < arcs->edges.at + arcs->edges.count; edge++)
        accounts[head[cycle[edge->callee]]].has_caller |= cycle[edge->caller] != cycle[edge->callee];
    return SM_OK;
}

/* A function that spent more than its callers paid was also a root, as is the `clone` in which a thread
 * begins, or the outermost frame of a stack that was too deep to record. */
static bool has_spent_more(const sm_callgrind_arcs *arcs, size_t at, sm_callgrind_producer producer)
{
    const int64_t *unpaid = unpaid_of(arcs, at);
    const sm_callgrind_account *account = &arcs->accounts.at[at];
    /* Converters round each figure, and time their own work unevenly. */
    if (arcs->has_loose_sums)
        return unpaid[arcs->events.main_column] > (__int128_t)account->paid / 4 + account->payments;
    bool has_more = producer != SM_CALLGRIND_BY_XDEBUG && unpaid[0] > 0;
    for (size_t i = 1; i < arcs->events.columns.count && producer == SM_CALLGRIND_BY_XTREE; i++)
        has_more |= unpaid[i] > 0;
    return has_more;
}

static sm_status settle(sm_callgrind_arcs *arcs, size_t at, sm_callgrind_producer producer)
{
    sm_callgrind_events *events = &arcs->events;
    sm_callgrind_account account = arcs->accounts.at[at];
    sm_frame_id frame = arcs->routines.frames.at[account.routine];
    int64_t root_calls = account.returns > account.calls ? account.returns - account.calls : 0;
    arcs->account_of.at[account.routine] = 0;
    if (account.calls + root_calls) {
        SM_TRY(sm_callgrind_events_load(events, arcs->sink, NULL, 0, account.calls + root_calls));
        SM_TRY(sm_sink_self_cost(arcs->sink, events->type, frame, arcs->labels, events->values.at));
    }
    if (account.has_caller && !root_calls && !has_spent_more(arcs, at, producer))
        return SM_OK;
    memcpy(events->values.at, unpaid_of(arcs, at), events->columns.count * sizeof *events->values.at);
    events->values.at[events->columns.count] = root_calls;
    return sm_sink_edge(arcs->sink, events->type, (sm_frame_id){0}, frame, arcs->labels, events->values.at);
}

sm_status sm_callgrind_arcs_settle(sm_callgrind_arcs *arcs, sm_callgrind_producer producer)
{
    if (arcs->edges.count) {
        uint32_t *room = SM_NEW_ARRAY(uint32_t, 2 * arcs->accounts.count);
        sm_status status = room ? join_cycles(arcs, room, room + arcs->accounts.count) : SM_ERR_MEMORY;
        free(room);
        SM_DICT_FINI(&arcs->edges);
        SM_TRY(status);
    }
    for (size_t i = 0; i < arcs->accounts.count; i++)
        SM_TRY(settle(arcs, i, producer));
    arcs->accounts.count = arcs->unpaid.count = 0;
    return SM_OK;
}

void sm_callgrind_arcs_fini(sm_callgrind_arcs *arcs)
{
    SM_DICT_FINI(&arcs->routines.rows);
    SM_VEC_FINI(&arcs->routines.frames);
    SM_VEC_FINI(&arcs->routines.latest);
    SM_VEC_FINI(&arcs->events.definitions);
    SM_VEC_FINI(&arcs->events.columns);
    SM_VEC_FINI(&arcs->events.terms);
    SM_VEC_FINI(&arcs->events.values);
    SM_VEC_FINI(&arcs->accounts);
    SM_VEC_FINI(&arcs->account_of);
    SM_VEC_FINI(&arcs->unpaid);
    SM_DICT_FINI(&arcs->edges);
}
