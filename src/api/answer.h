/* What stands behind the handle of a graph, a tree, a diff or a rowset: a query and its report. */
#ifndef SM_API_ANSWER_H
#define SM_API_ANSWER_H

#include "api/boundary.h"
#include "report/functions.h"

typedef struct sm_api_answer {
    sm_whole_query whole; /* it has the error */
    sm_report report;
    SM_VEC(stackmill_graph_edge) edges; /* of a graph */
} sm_api_answer;

/* Begins a zeroed answer's query of a whole profile. The metric's name may be NULL. */
sm_status sm_api_ask(sm_api_answer *answer, const stackmill_profile *profile, const char *name);
/* Ends the making of an answer, which may be NULL if memory was out. On failure it frees that. */
stackmill_status sm_api_answered(sm_api_answer *answer, sm_status status, stackmill_error *error);
/* For one at the start of a block from calloc(), or NULL. */
void sm_api_answer_free(sm_api_answer *answer);

static inline int64_t sm_api_number(const sm_api_answer *answer, size_t row, unsigned field)
{
    return sm_report_cell(&answer->report, row, field).number;
}

static inline const char *sm_api_text(const sm_api_answer *answer, size_t row, unsigned field)
{
    sm_cell cell = sm_report_cell(&answer->report, row, field);
    return cell.text.at ? cell.text.at : "";
}

/* The initialisers of the fields that say which function a row is of. */
#define SM_API_FUNCTION(answer, row)                                                                      \
    .function = sm_api_text(answer, row, SM_FIELD_NAME), .file = sm_api_text(answer, row, SM_FIELD_FILE), \
    .module = sm_api_text(answer, row, SM_FIELD_MODULE),                                                  \
    .line = (uint32_t)sm_api_number(answer, row, SM_FIELD_LINE)
#define SM_API_COST(answer, row)                                                                            \
    .self = sm_api_number(answer, row, SM_FIELD_SELF), .total = sm_api_number(answer, row, SM_FIELD_TOTAL), \
    .calls = sm_api_number(answer, row, SM_FIELD_CALLS)

#endif
