/* What to load, and how to transform it. Every front end fills this in; all that it points to is borrowed. */
#ifndef SM_LOAD_OPTIONS_H
#define SM_LOAD_OPTIONS_H

#include "base/number.h"
#include "load/store_choice.h"
#include "read/options.h"
#include "transform/frame_filter.h"

typedef struct sm_load_options {
    sm_words inputs;          /* files, folders, or "-" */
    const sm_path *in_memory; /* in their place, unless it is NULL */
    sm_store_choice store; /* in their place, if it has a location; otherwise it chooses among their runs */
    sm_words run_ids;      /* if there are any, only the runs whose ids start so */
    sm_read_options read;  /* the detail that the question needs, and `where` */
    const char *output;    /* a path that is about to be replaced, and so must not be an input; may be NULL */

    bool is_diff, normalize;
    bool compares_two_counts;   /* if the inputs have two on each line, those become the sides */
    size_t earlier_inputs;      /* how many of them are the earlier side */
    sm_decimal slowest_percent; /* unless it is 0, the later side is this share of each page's runs */
    bool mean;
    const char *weights; /* such as "2,4,1", for a weighted mean; may be NULL */

    const char *metric;     /* NULL for the default */
    bool any_metric;        /* the question is about no one metric, so no input is left out for lacking it */
    const char *table;      /* the event table that the question is about; may be NULL */
    sm_slice label;         /* the key that it groups by; may be empty */
    bool is_of_runs;        /* it is about each run's total and labels, and `read` keeps runs apart */
    sm_label_keys run_keys; /* the labels by which it groups them; if all are wanted, so are their ids */

    /* Transforms, in the order in which they apply. */
    sm_words symbols; /* folders */
    bool split_recursion;
    const char *root_label;
    sm_words renames;
    sm_frame_options frames;
    bool prunes;
    sm_decimal prune_percent;
    sm_words keeps;
    bool demangle;
    bool adds_live; /* the heap's events gain their running total, unless another table is named */

    bool needs_events;  /* sums cannot answer it, so a store's runs without events are left out */
    bool is_for_heap;   /* the peak will be added to it */
    bool is_for_export; /* the profile itself is wanted, with its labels, and may be changed */
    bool is_for_sql;    /* its dictionaries are shown, so they must hold only what is selected */
    bool is_for_viewer; /* queries will choose their own metric and selection */
    bool keeps_events_of_pipe;
    bool exports_runs;  /* those of one file, or all if `read` keeps them, stay apart with their times and ids
                         */
    bool drops_secrets; /* what is made of it will be passed on */
} sm_load_options;

/* The name of an option that was given whose effect single events would not show, or NULL. */
static inline const char *sm_load_option_on_sums(const sm_load_options *options)
{
    return options->weights           ? "weights"
           : options->mean            ? "mean"
           : options->prunes          ? "prune"
           : options->keeps.count     ? "keep"
           : options->root_label      ? "root-label"
           : options->split_recursion ? "split-recursion"
                                      : NULL;
}

#endif
