/* The spans of one thread: calls that are counted and timed one by one, among samples.
 *
 * Each moment counts once. While a timed span runs, time is measured and is the newest such span's; a sample
 * in it then adds no wall time, and one in a callback takes its time from the span. */
#ifndef SM_SAMPLING_SPAN_LOG_H
#define SM_SAMPLING_SPAN_LOG_H

#include "sampling/recording.h"
#include "sampling/zend_thread.h"

/* Past so many in a recording, only a span that lasts a period gets a row. */
enum { SM_MAX_SPAN_ROWS = 10000 };

/* A span has either or both. */
typedef enum sm_span_role {
    SM_SPAN_COUNTED = 1, /* it is a call and a row. Otherwise it is more waiting for an earlier one */
    SM_SPAN_TIMED = 2    /* the thread does nothing else meanwhile, callbacks aside */
} sm_span_role;

typedef struct sm_open_span {
    sm_span_kind kind;
    unsigned roles;    /* a set of sm_span_role */
    sm_stack_id stack; /* with the span's own frame */
    uint64_t began_ns; /* on the monotonic clock, as are all times here. 0 in a free slot */
    int64_t wall_ns;   /* its own so far, that no row has */
} sm_open_span;

/* It is harmless once its span has ended, or its log has. A zeroed one is none. */
typedef struct sm_span_id {
    uint64_t began_ns;
    uint32_t slot;
} sm_span_id;

typedef struct sm_piece_key {
    uint32_t stack, period;
} sm_piece_key;

/* Zero it, and set `recording` and `ticked_ns`. */
typedef struct sm_span_log {
    sm_recording *recording;
    uint64_t recording_began_ns, ticked_ns;

    sm_span_names names;
    SM_VEC(sm_frame_id) frame_of_name; /* in this recording, or none */
    sm_zend_marks marks;               /* of the timed spans that are running, oldest first */
    sm_u32_vec running;                /* their slots */
    SM_VEC(sm_open_span) slots;
    sm_u32_vec free_slots;
    uint64_t settled_ns;   /* until when the running spans have had their time */
    int64_t measured_ns;   /* since the last sample */
    double missed_periods; /* outside spans, that no sample has yet */
    sm_stack_id
        last_inner_stack; /* sampled within a span. A late sample can repeat it after that has ended */
    SM_DICT(sm_piece_key) pieces; /* numbered like the recording's */
    bool has_dropped_rows;        /* in this recording */
} sm_span_log;

void sm_span_log_fini(sm_span_log *log);

/* The span's `stack` is its caller's, and gets a frame of that name, unless the name is empty. `call` is the
 * address of the call that it is in. */
sm_span_id sm_span_log_begin(sm_span_log *log, sm_open_span span, sm_slice name, sm_address call);
bool sm_span_log_is_open(const sm_span_log *log, sm_span_id id);
/* Stops a timed span's clock, before it is known whose the time is. */
void sm_span_log_pause(sm_span_log *log, sm_span_id id, uint64_t now_ns);
/* `duration_ns` is negative if it is the time since the span began. */
void sm_span_log_end(sm_span_log *log, sm_span_id id, uint64_t now_ns, int64_t duration_ns);
/* Gives a paused span's time in equal shares to the frames of these others, in place of its own. */
void sm_span_log_share(sm_span_log *log, sm_span_id id, const sm_span_id *others, size_t count);
/* Ends a span that is not running as if it had never begun. */
void sm_span_log_cancel(sm_span_log *log, sm_span_id id);

/* Sets a sample's `extra_ns`. With `is_late`, not even its last period ended now. */
void sm_span_log_tick(sm_span_log *log, sm_recorded_sample *sample, uint64_t now_ns, bool is_late);

static inline bool sm_span_log_has_open(const sm_span_log *log)
{
    return log->free_slots.count < log->slots.count;
}

/* Adds the open spans to the recording as if they ended now, or only their time. The caller is to take those
 * rows out again. */
void sm_span_log_add_open(sm_span_log *log, uint64_t now_ns, bool only_time);
/* The recording has begun anew, and the open spans go on in it. The old one has their time so far. */
void sm_span_log_carry_on(sm_span_log *log, const sm_profile *old, uint64_t now_ns);

#endif
