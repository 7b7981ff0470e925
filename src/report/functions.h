/* The function table: cost by function, line, file and so on, of one profile or of a comparison. With it, who
 * calls a function and whom it calls. */
#ifndef SM_REPORT_FUNCTIONS_H
#define SM_REPORT_FUNCTIONS_H

#include "report/query.h"
#include "report/report.h"

/* What any report can say of a group, and then of its figures. */
enum {
    SM_FIELD_ID,
    SM_FIELD_FUNCTION_ROW, /* in the profile */
    SM_FIELD_NAME,
    SM_FIELD_SHOWN_NAME,
    SM_FIELD_FILE,
    SM_FIELD_LINE,
    SM_FIELD_MODULE,
    SM_FIELD_MODULE_NAME,
    SM_FIELD_SELF, /* these three are of the later side, in a comparison */
    SM_FIELD_TOTAL,
    SM_FIELD_CALLS,
    SM_FIELD_SELF_BEFORE,
    SM_FIELD_TOTAL_BEFORE,
    SM_FIELD_CALLS_BEFORE,
    SM_FIELD_SELF_DELTA,
    SM_FIELD_TOTAL_DELTA,
    SM_FIELD_CALLS_DELTA,
    SM_FIELD_SELF_CHANGE, /* the size of the delta */
    SM_FIELD_TOTAL_CHANGE,
    SM_FIELD_VERDICT,
    SM_FIELD_IS_REAL,
    SM_FIELD_ROLE,     /* among callers and callees */
    SM_FIELD_OF,       /* and the id of the function whose they are */
    SM_FIELD_OWN_SELF, /* null for them */
    SM_FIELD_COUNT
};

#define SM_PLACE_COLUMNS                                                                 \
    {"file", SM_FIELD_FILE, .is_text = true}, {"line", SM_FIELD_LINE, .is_text = false}, \
    {                                                                                    \
        "module", SM_FIELD_MODULE, .is_text = true                                       \
    }

/* For a field up to SM_FIELD_MODULE_NAME. */
sm_cell sm_group_cell(const sm_groups *groups, uint32_t group, unsigned field);

/* By sm_group_by, as --by takes them. */
extern const char *const sm_group_by_names[SM_BY_LABEL + 1];
/* Warns if the input lacks what its rows are grouped by. */
void sm_groups_warn_if_blank(const sm_groups *groups, sm_warnings *warnings);

extern const sm_columns sm_function_columns, sm_diff_columns, sm_caller_columns;
extern const char *const sm_verdict_names[];

typedef enum sm_role_of_row { SM_CALLER, SM_ITSELF, SM_CALLEE } sm_role_of_row;

/* What a row of these reports is a position in. */
typedef struct sm_function_row {
    uint32_t group, of;
    sm_role_of_row role;
    sm_diff_item figures; /* without a comparison, only `after` */
} sm_function_row;

const sm_function_row *sm_report_function_row(const sm_report *report, size_t position);

/* Both take a zeroed report, and borrow from the query. The first has a row for each group with a cost; with
 * `with_ends`, also for each that a call with a cost is from or to. */
sm_status sm_report_functions(sm_report *report, sm_query *query, sm_group_by by, bool with_ends,
                              const sm_page *page);

/* For each function so named: its callers, itself and its callees, each with the cost that passes between the
 * two. The page's limit holds for each side, so that many callers never push the callees out. */
sm_status sm_report_callers(sm_report *report, sm_query *query, sm_function_name name, const sm_page *page);

#endif
