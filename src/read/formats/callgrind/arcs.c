/* Filling the profile's costs and edges. The sink bounds each metric's magnitudes before a value is booked
 * here, so the books cannot overflow. */
#include "read/formats/callgrind/arcs.h"

static sm_status open_account(sm_callgrind_arcs *arcs, uint32_t routine)
{
    SM_TRY(SM_VEC_COVER(&arcs->accounts, (size_t)routine + 1));
    if (arcs->accounts.at[routine].is_open)
        return SM_OK;
    arcs->accounts.at[routine].is_open = true;
    return SM_VEC_PUSH(&arcs->open, routine);
}

static sm_status book(sm_callgrind_arcs *arcs, uint32_t routine, int sign, const int64_t *costs)
{
    for (size_t i = 0; i < arcs->events->columns.count; i++) {
        size_t metric = arcs->events->columns.at[i].metric.row;
        SM_TRY(SM_VEC_COVER(&arcs->unpaid, metric + 1));
        SM_TRY(SM_VEC_COVER(&arcs->unpaid.at[metric], (size_t)routine + 1));
        arcs->unpaid.at[metric].at[routine] += sign * costs[i];
    }
    return SM_OK;
}

static sm_status stack_of(sm_callgrind_arcs *arcs, sm_stack_id parent, sm_callgrind_place place,
                          sm_stack_id *stack)
{
    sm_frame_id frame;
    SM_TRY(open_account(arcs, place.routine));
    SM_TRY(sm_callgrind_frame(arcs->routines, arcs->sink->profile, place, &frame));
    return sm_profile_stack(arcs->sink->profile, parent, frame, stack);
}

static sm_status row_of(sm_callgrind_arcs *arcs, sm_part part, sm_stack_id parent, sm_callgrind_place place,
                        uint32_t *row)
{
    sm_stack_id stack;
    SM_TRY(stack_of(arcs, parent, place, &stack));
    return sm_sink_row(arcs->sink, part, stack, arcs->labels, row);
}

static sm_status add_calls(sm_callgrind_arcs *arcs, sm_part part, uint32_t row, int64_t calls)
{
    if (!arcs->has_calls)
        SM_TRY(sm_callgrind_calls_metric(arcs->sink, &arcs->calls));
    arcs->has_calls = true;
    return sm_sink_add(arcs->sink, part, row, arcs->calls, calls);
}

sm_status sm_callgrind_arcs_self(sm_callgrind_arcs *arcs, sm_callgrind_place place, int64_t returns,
                                 const int64_t *costs)
{
    uint32_t row;
    SM_TRY(row_of(arcs, SM_PART_COSTS, SM_STACK_ROOT, place, &row));
    SM_TRY(sm_callgrind_events_add(arcs->events, arcs->sink, SM_PART_COSTS, row, costs));
    arcs->accounts.at[place.routine].returns += returns;
    return book(arcs, place.routine, 1, costs);
}

sm_status sm_callgrind_arcs_call(sm_callgrind_arcs *arcs, sm_callgrind_place place, uint32_t callee,
                                 int64_t calls, const int64_t *costs)
{
    sm_stack_id caller;
    uint32_t row;
    SM_TRY(stack_of(arcs, SM_STACK_ROOT, place, &caller));
    SM_TRY(row_of(arcs, SM_PART_EDGES, caller, (sm_callgrind_place){.routine = callee}, &row));
    SM_TRY(sm_callgrind_events_add(arcs->events, arcs->sink, SM_PART_EDGES, row, costs));
    SM_TRY(add_calls(arcs, SM_PART_EDGES, row, calls));
    arcs->accounts.at[callee].calls += calls;
    if (callee == place.routine)
        return SM_OK;
    arcs->accounts.at[callee].has_caller = true;
    SM_TRY(book(arcs, place.routine, 1, costs));
    return book(arcs, callee, -1, costs);
}

static int64_t unpaid_of(const sm_callgrind_arcs *arcs, size_t metric, uint32_t routine)
{
    bool is_booked = metric < arcs->unpaid.count && routine < arcs->unpaid.at[metric].count;
    return is_booked ? arcs->unpaid.at[metric].at[routine] : 0;
}

static sm_status add_root(sm_callgrind_arcs *arcs, uint32_t routine, int64_t calls)
{
    uint32_t row;
    SM_TRY(row_of(arcs, SM_PART_EDGES, SM_STACK_ROOT, (sm_callgrind_place){.routine = routine}, &row));
    for (uint32_t metric = 0; metric < arcs->unpaid.count; metric++)
        SM_TRY(sm_sink_add(arcs->sink, SM_PART_EDGES, row, (sm_metric_id){metric},
                           unpaid_of(arcs, metric, routine)));
    return calls ? add_calls(arcs, SM_PART_EDGES, row, calls) : SM_OK;
}

static sm_status settle(sm_callgrind_arcs *arcs, uint32_t routine, bool is_exact)
{
    sm_callgrind_account account = arcs->accounts.at[routine];
    sm_callgrind_place place = {.routine = routine};
    int64_t root_calls = account.returns > account.calls ? account.returns - account.calls : 0;
    uint32_t row;
    if (account.calls + root_calls) {
        SM_TRY(row_of(arcs, SM_PART_COSTS, SM_STACK_ROOT, place, &row));
        SM_TRY(add_calls(arcs, SM_PART_COSTS, row, account.calls + root_calls));
    }
    bool is_root = !account.has_caller || root_calls || (is_exact && unpaid_of(arcs, 0, routine) > 0);
    if (is_root)
        SM_TRY(add_root(arcs, routine, root_calls));
    for (size_t metric = 0; metric < arcs->unpaid.count; metric++) {
        if (unpaid_of(arcs, metric, routine))
            arcs->unpaid.at[metric].at[routine] = 0;
    }
    arcs->accounts.at[routine] = (sm_callgrind_account){0};
    return SM_OK;
}

sm_status sm_callgrind_arcs_settle(sm_callgrind_arcs *arcs, bool is_exact)
{
    for (size_t i = 0; i < arcs->open.count; i++)
        SM_TRY(settle(arcs, arcs->open.at[i], is_exact));
    arcs->open.count = 0;
    return SM_OK;
}

void sm_callgrind_arcs_fini(sm_callgrind_arcs *arcs)
{
    for (size_t i = 0; i < arcs->unpaid.count; i++)
        SM_VEC_FINI(&arcs->unpaid.at[i]);
    SM_VEC_FINI(&arcs->unpaid);
    SM_VEC_FINI(&arcs->accounts);
    SM_VEC_FINI(&arcs->open);
}
