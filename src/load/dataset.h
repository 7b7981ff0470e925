/* A dataset: a loaded profile, frozen, with all that questions about it share. */
#ifndef SM_LOAD_DATASET_H
#define SM_LOAD_DATASET_H

#include <stdatomic.h>

#include "analysis/diff/by_label.h"
#include "analysis/diff/slow_labels.h"
#include "io/paths.h"
#include "load/cache.h"
#include "load/options.h"
#include "store/store.h"
#include "transform/selection.h"

typedef enum sm_events_state {
    SM_EVENTS_ABSENT,
    SM_EVENTS_LOADING,
    SM_EVENTS_READY,
    SM_EVENTS_FAILED
} sm_events_state;

/* It must not move. Once it is loaded, any number of threads can query it. */
typedef struct sm_dataset {
    sm_load_options options;
    const sm_profile *sums;
    sm_profile *owned; /* the same, unless it is borrowed. Only add to it before any query */
    sm_metric_id metric;
    sm_comparison diff;
    sm_label_changes label_changes; /* of a comparison by label */
    sm_slow_labels slow_labels;     /* if the options ask for the slowest runs */
    sm_warnings warnings;
    sm_frame_options pending;       /* left to each query, which is cheaper than a copy */
    sm_profile_counts label_counts; /* from a store, for a mean by label */
    sm_extras_index extras;         /* from a store, if runs are listed or named */
    sm_events sums_table;           /* see sm_sums_table_init() */
    bool can_reload;
    bool is_summed_by_store; /* as against read from files, or from a store's event files */

    /* The next group may be read once the state is no longer SM_EVENTS_LOADING. */
    _Atomic sm_events_state state;
    _Atomic unsigned loaded_per_mille;
    const sm_profile *events;
    int64_t events_end_ns; /* just after the last event or call ends; 0 if no event has a time */
    sm_error events_error;
    struct sm_dataset *with_events;
    pthread_t loader;
    bool has_loader;

    sm_cache cache;
} sm_dataset;

/* Call sm_dataset_fini() whether or not these succeed; `sums` may then have damage to report. The second
 * reads nothing, and transforms a profile that it takes over, which must have its labels and events for
 * `where`. */
sm_status sm_dataset_load(sm_dataset *dataset, const sm_load_options *options, sm_error *error);
sm_status sm_dataset_adopt(sm_dataset *dataset, const sm_load_options *options, sm_profile *adopted,
                           sm_error *error);
/* Takes a zeroed one too. It waits for any events that are loading. */
void sm_dataset_fini(sm_dataset *dataset);

/* Reads the inputs again on a thread of its own, with their events, if they have times. */
sm_status sm_dataset_start_events(sm_dataset *dataset);

/* The event table that the options name, or else the one that suits the metric and `where`. */
sm_status sm_dataset_table(const sm_dataset *dataset, const sm_events **table, sm_error *error);

/* How to estimate stacks for this dataset's question. */
sm_estimating sm_dataset_estimating(const sm_dataset *dataset, sm_metric_id metric);

/* Whether inputs that lack the metric would show in its answers, unless they were left out. */
bool sm_dataset_must_leave_out(const sm_dataset *dataset, sm_metric_id metric);
/* Says how many inputs lack it, unless they are a store's, where that is normal. */
void sm_dataset_warn_of_lacking(const sm_dataset *dataset, sm_metric_id metric, sm_warnings *warnings);

/* Appends a few words that name the inputs. */
void sm_dataset_title(const sm_dataset *dataset, sm_buffer *title);

#endif
