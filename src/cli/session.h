/* One run of a command: its arguments, the profile that they name, and its output. */
#ifndef SM_CLI_SESSION_H
#define SM_CLI_SESSION_H

#include "cli/args.h"
#include "io/output.h"
#include "io/paths.h"
#include "model/metric.h"
#include "read/options.h"
#include "store/filter.h"

typedef struct sm_session {
    sm_args args;
    size_t first_input;      /* the operands before it are the command's own */
    sm_read_options plan;    /* a command asks for more detail here before it loads */
    const char *metric_name; /* NULL for the default */
    bool all_metrics;        /* the command is about no one metric, so the inputs need share none */
    bool needs_stacks;       /* edge data is to be unfolded while loading */
    sm_profile *profile;
    sm_metric_id metric;
    bool keeps_runs_of_one_file;  /* set plan.runs if there is one input and no mean */
    bool keeps_events_of_pipe;    /* set plan.events if an input cannot be read a second time */
    bool is_silent;               /* as with --quiet */
    sm_u32_vec operand_of_source; /* which operand led to each of the profile's sources */
    const char *store_location;   /* NULL unless a store is read; see store_input.h */
    sm_store_filter store_filter;
    sm_slice only_label;  /* if not empty, the command needs no label with another key */
    sm_i64_vec run_sizes; /* from a store: by run, how many profiles it is the sum of */
    int64_t now_s;
    sm_output output; /* open before the command runs, and committed if it succeeds */
    sm_error error;
    int exit_status; /* if the command succeeds */
} sm_session;

/* Reads the inputs, warns of damage, chooses the metric and applies --focus and its kin. */
sm_status sm_session_load(sm_session *session);

/* Three of its steps, for a command that reads by itself. */
sm_status sm_session_read_plan(sm_session *session);
sm_status sm_session_list_inputs(sm_session *session, sm_paths *paths);
void sm_session_warn_of_damage(const sm_session *session, const sm_profile *profile);

/* The event table that --table names, or else the one that suits the metric and --where. */
sm_status sm_session_table(sm_session *session, const sm_events **table);

/* For a command that finds its metric only after loading: checks --where against that metric's table. */
sm_status sm_session_check_where(sm_session *session, sm_metric_id metric);

/* Unfolds any edge data into estimated stacks. */
sm_status sm_session_need_stacks(sm_session *session);

/* Prints "stackmill: warning: ..." unless --quiet was given. */
void sm_session_warn(const sm_session *session, const char *format, ...) SM_PRINTF(2, 3);

void sm_session_fini(sm_session *session);

#endif
