/* What a command wants from reading. Zeroed options give sums by function, which is the cheapest. */
#ifndef SM_READ_OPTIONS_H
#define SM_READ_OPTIONS_H

#include "io/paths.h"
#include "model/import.h"

/* How perf's frames are named; these are stackcollapse-perf.pl's options. */
typedef struct sm_perf_naming {
    bool pid, tid, kernel, jit, addresses;
    const char *event; /* the one that `period` and `samples` count; NULL for the first */
} sm_perf_naming;

typedef enum sm_event_use {
    SM_EVENTS_NONE,
    SM_EVENTS_COUNT,
    SM_EVENTS_FILTER, /* they are needed only to tell which values go into the sums */
    SM_EVENTS_KEEP
} sm_event_use;

/* What to find out about each run, before any filter. Each level includes those before it. */
typedef enum sm_run_detail {
    SM_RUNS_PLAIN,
    SM_RUNS_KEYED,     /* its labels with the wanted keys */
    SM_RUNS_LABELLED,  /* all its labels, and those of its samples */
    SM_RUNS_IDENTIFIED /* its id and time */
} sm_run_detail;

typedef struct sm_run_options {
    sm_run_detail detail;
    sm_label_keys keys; /* the labels that a run keeps in the end */
    bool wants_times;   /* at any level of detail */
    bool only_totals;   /* see sm_profile_total_runs(); it needs `runs` */

    /* Optional, and called on any thread with each input that has the detail. It may drop runs, or clear the
     * profile. From SM_RUNS_LABELLED on it comes before `where`, and may drop sums and events too. */
    sm_status (*choose)(void *context, const sm_path *path, sm_profile *profile, sm_error *error);
    void *context;
} sm_run_options;

typedef struct sm_read_options {
    /* What to keep apart. Each costs memory for more distinct stacks or sums. */
    bool lines;     /* places within a function, by line */
    bool addresses; /* places within a function, by mapping and address */
    bool labels;
    bool runs;
    sm_event_use events;
    bool events_only_for_peak;   /* a reader that gives the heap's peak as a metric need keep none */
    bool addresses_only_to_name; /* a reader that names its addresses by itself need keep none */
    /* Optional: with SM_EVENTS_NONE, a .mill file's events are kept if this says so of the rest of it. */
    bool (*wants_mill_events)(const sm_profile *profile);
    sm_run_options of_runs;
    sm_label_keys label_keys; /* a reader may pass over the labels that have other keys */

    const char *where; /* a filter for events and labelled samples, or NULL */

    const int64_t *weights; /* by input, or NULL: a factor for its values, and what its runs count for */
    const bool *skips;      /* by input, or NULL: those not to read */

    struct sm_former_runs *former; /* optional, for one input; see model/identity.h */

    const char *format;    /* NULL: detect it */
    bool may_find_nothing; /* it is no error if every input is skipped, or has gone */
    bool strict;           /* damage is an error */
    sm_perf_naming perf;
    const struct sm_catalog *symbols; /* optional: where such a reader looks first */
    /* For a recording that we make ourselves. Its main event is the one that tells time on the CPU, and what
     * a process that we start does before its exec is not the command's. */
    bool is_own_recording, starts_at_exec;

    unsigned threads;   /* 0: one for each core */
    size_t chunk_bytes; /* 0: the tuned size. No answer depends on it */

    /* Optional. Called by one thread at a time; `total_bytes` is 0 when it is unknown. */
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *progress_context;
} sm_read_options;

#endif
