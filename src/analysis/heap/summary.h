/* Who allocated, held and leaked memory. Each figure is a metric, whatever its format calls it. */
#ifndef SM_ANALYSIS_HEAP_SUMMARY_H
#define SM_ANALYSIS_HEAP_SUMMARY_H

#include "analysis/groups.h"
#include "analysis/heap/replay.h"

typedef enum sm_heap_figure {
    SM_FIGURE_ALLOCATED,
    SM_FIGURE_PEAK,
    SM_FIGURE_LEAKED,
    SM_FIGURE_ALLOCATIONS,
    SM_FIGURE_TEMPORARY,
    SM_FIGURE_COUNT
} sm_heap_figure;

typedef struct sm_heap_row {
    uint32_t group; /* that of the allocator's caller, or of the labels */
    int64_t of[SM_FIGURE_COUNT];
} sm_heap_row;

/* A zeroed summary is empty. */
typedef struct sm_heap_summary {
    sm_metric_id metrics[SM_FIGURE_COUNT]; /* SM_NO_METRIC for what the input cannot tell */
    sm_metric_id main_metric;              /* the first that it can */
    sm_heap_peak peak;
    sm_heap_row total;
    SM_VEC(sm_heap_row) rows; /* by group, or by row of `stacks` */
    sm_pool stacks;           /* frames with ';' between them */
} sm_heap_summary;

/* Finds the metrics, and adds those that come from events. The profile must have its runs apart. */
sm_status sm_heap_summary_init(sm_heap_summary *summary, sm_profile *profile, bool keep_labels,
                               sm_error *error);

/* Fills the rows and the total. Of several runs, only the one with the highest peak counts towards that. */
sm_status sm_heap_summary_add(sm_heap_summary *summary, const sm_profile *profile, const sm_groups *groups,
                              bool by_stack);

void sm_heap_summary_fini(sm_heap_summary *summary);

#endif
