/* The cost of each line of a function, for a profile that was read with its lines. */
#ifndef SM_ANALYSIS_LINES_H
#define SM_ANALYSIS_LINES_H

#include "analysis/graph.h"

typedef struct sm_line_cost {
    sm_function_id function;
    sm_string_id file;
    uint32_t line; /* 0 for cost that the input places on no line */
    int64_t self, total;
} sm_line_cost;

/* In order of function, file and line. */
typedef SM_VEC(sm_line_cost) sm_lines;

/* Appends the function's lines that have a cost, from a graph that is grouped SM_BY_LINE. Inlining can
 * spread them over several files; the function's own comes first. */
sm_status sm_lines_add(sm_lines *lines, const sm_graph *graph, const sm_profile *profile,
                       sm_function_id function);

#endif
