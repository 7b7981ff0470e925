/* One sampled request or job, and its files.
 *
 * The helper thread writes a checkpoint of a run that lasts: its file so far, labelled as if the process had
 * been killed. So nothing needs doing when that happens. A run that grows is cut into parts. */
#ifndef SM_PHP_AUTO_RUN_H
#define SM_PHP_AUTO_RUN_H

#include "../php_heap.h"
#include "../sampler.h"
#include "allocations.h"
#include "labels.h"
#include "model/run_parts.h"
#include "outcome.h"
#include "run_files.h"
#include "sampling/span_log.h"
#include "settings.h"

typedef enum sm_choice {
    SM_UNCHOSEN, /* it is kept only if it is slow or fails */
    SM_CHOSEN_AT_RANDOM,
    SM_CHOSEN_BY_TRIGGER
} sm_choice;

/* It must not move while it runs. */
typedef struct sm_php_run {
    sm_sampler sampler; /* its lock guards the rest, and `own_labels` */
    char id[SM_RUN_ID_DIGITS + 1], trace_id[SM_TRACE_ID_DIGITS + 1];
    sm_choice choice;
    _Atomic sm_outcome outcome;
    sm_settings settings; /* only the numbers last */
    const sm_php_labels *own_labels;
    sm_php_labels labels;
    const void *timed_out; /* PHP's flag */
    bool has_xdebug;
    pid_t pid;
    uint64_t began_ns; /* on the monotonic clock, as are the next two */

    const volatile sm_php_heap *heap; /* NULL if it is not known */
    size_t seen_peak_bytes;           /* PHP's, which is of the whole request */
    sm_allocations *allocations;      /* NULL unless they are sampled */
    sm_span_log spans;

    sm_recording part; /* the profile is the sampler's */
    uint32_t part_number;
    uint64_t part_began_ns, saved_ns;
    sm_run_files files; /* not under the lock: they are the helper's until the sampler stops */
} sm_php_run;

/* False, with a line in the log, if sampling cannot start. `own_labels` are the script's, and are borrowed.
 */
bool sm_php_run_begin(sm_php_run *run, sm_choice choice, const sm_php_labels *own_labels);
/* Writes it, if it is to be kept and `is_wanted`. */
void sm_php_run_end(sm_php_run *run, bool is_wanted);

/* Later samples get the root frame `[after response]`. */
void sm_php_run_mark_response(sm_php_run *run);
/* For PHP's thread, with the lock: its stack now, in the part's profile. */
sm_status sm_php_run_walk_here(sm_php_run *run, sm_stack_id *stack);

#endif
