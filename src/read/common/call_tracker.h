/* From a thread's entries and exits to self costs, and to rows of the table `calls`.
 *
 * A file gives running totals with each event: a clock, the memory in use. The change from one event to the
 * next is the cost of the innermost open call, and is dropped if none is open.
 *
 *     SM_TRY(sm_call_type_init(&r->type, sink));
 *     SM_TRY(sm_call_type_total(&r->type, SM_SLICE("wall"), SM_SLICE("ns"), SM_ROLE_TIME, SM_TOTAL_CLOCK));
 *     sm_call_tracker calls = {&r->type, .thread = event};
 *     ...
 *     SM_TRY(sm_calls_advance(&calls, &now_ns));
 *     SM_TRY(is_entry ? sm_calls_enter(&calls, frame, 0) : sm_calls_leave(&calls));
 *     ...
 *     SM_TRY(sm_calls_leave_all(&calls)); */
#ifndef SM_READ_COMMON_CALL_TRACKER_H
#define SM_READ_COMMON_CALL_TRACKER_H

#include "read/sink_samples.h"

enum { SM_MAX_CALL_TOTALS = 32 };

/* What else a total is. At most one is the clock, and one the memory. */
enum {
    SM_TOTAL_CLOCK = 1,    /* in ns; it gives a row's `ts`, `duration` and `self` */
    SM_TOTAL_MEMORY = 2,   /* in bytes; it gives a row's `memory` */
    SM_TOTAL_FRACTIONS = 4 /* it, or another value of its metric, can have decimal places */
};

/* Which totals the events have. Threads can share a type, and it owns nothing. */
typedef struct sm_call_type {
    sm_sink *sink;
    sm_sample_type *samples; /* a rule without a column can be added to it, to count the calls */
    uint32_t total_count;
    int clock, memory; /* positions among the totals, or -1 */
    bool has_fractions;
} sm_call_type;

sm_status sm_call_type_init(sm_call_type *type, sm_sink *sink);
/* The same, with rows in a table of another name. */
sm_status sm_call_type_init_in(sm_call_type *type, sm_sink *sink, sm_slice table);
/* Declares the next total's metric. All are declared before the first event. */
sm_status sm_call_type_total(sm_call_type *type, sm_slice name, sm_slice unit, unsigned roles, unsigned uses);
/* Like sm_sink_shift_times(), for the table of calls alone. A zeroed type has none. */
sm_status sm_call_type_shift_times(const sm_call_type *type, int64_t start_ns);

typedef struct sm_open_call {
    sm_stack_id stack;
    uint32_t slot; /* in the cache */
    int64_t
        tag; /* the reader's own, such as the id that the exit must have, or the time at which it is due */
} sm_open_call;

/* One thread's open calls. Set the first two members and zero the rest. */
typedef struct sm_call_tracker {
    const sm_call_type *type;
    sm_event thread; /* what its rows share. Outermost calls go below `stack`, and `ts` is ignored */

    SM_VEC(sm_open_call) open; /* outermost first */
    sm_i64_vec values;         /* of each open call: the cells up to SM_CALL_MEMORY, then its self costs */
    int64_t totals[SM_MAX_CALL_TOTALS]; /* at the latest event */
    unsigned places;                    /* totals and values are 10^places times the real ones */
    struct sm_cached_call *cache;       /* NULL until there have been enough calls to pay for it */
    uint32_t uncached_count;
} sm_call_tracker;

void sm_calls_fini(sm_call_tracker *calls);

/* NULL if no call is open. */
static inline const sm_open_call *sm_calls_innermost(const sm_call_tracker *calls)
{
    return calls->open.count ? &calls->open.at[calls->open.count - 1] : NULL;
}

/* The innermost call's own cost so far, in one of the totals. */
static inline int64_t sm_calls_self(const sm_call_tracker *calls, size_t position)
{
    return calls->values.at[calls->values.count - calls->type->total_count + position];
}

/* Hot. Moves on to the next event's totals. They may fall; a reader that forbids that compares them with
 * `calls->totals` first. */
static inline sm_status sm_calls_advance(sm_call_tracker *calls, const int64_t *totals)
{
    size_t count = calls->type->total_count;
    bool overflows = false;
    /* NOLINTBEGIN(clang-analyzer-core.*): it cannot know that there are `count` totals */
    for (size_t i = 0; i < count; i++) {
        if (calls->open.count) {
            int64_t change, *self = &calls->values.at[calls->values.count - count + i];
            overflows |= __builtin_sub_overflow(totals[i], calls->totals[i], &change);
            overflows |= __builtin_add_overflow(*self, change, self);
        }
        calls->totals[i] = totals[i];
    }
    /* NOLINTEND(clang-analyzer-core.*) */
    return SM_UNLIKELY(overflows) ? sm_sink_overflow(calls->type->sink) : SM_OK;
}

/* The same, for totals with SM_TOTAL_FRACTIONS. Once `places` is above 0, all events must come this way. */
sm_status sm_calls_advance_decimal(sm_call_tracker *calls, const sm_decimal *totals);

/* Like sm_calls_enter(), for callers that differ from the open calls, as by their lines. */
sm_status sm_calls_enter_below(sm_call_tracker *calls, sm_stack_id callers, sm_frame_id frame, int64_t tag);

/* Hot. A call begins at the latest totals. */
static inline sm_status sm_calls_enter(sm_call_tracker *calls, sm_frame_id frame, int64_t tag)
{
    const sm_open_call *caller = sm_calls_innermost(calls);
    return sm_calls_enter_below(calls, caller ? caller->stack : calls->thread.stack, frame, tag);
}

/* Hot. The innermost call, which there must be, ends at the latest totals and is reported. */
sm_status sm_calls_leave(sm_call_tracker *calls);

/* For the end of a thread, or a cut. The tracker can then serve another thread, with any type. */
sm_status sm_calls_leave_all(sm_call_tracker *calls);

#endif
