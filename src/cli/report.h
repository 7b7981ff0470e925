/* What the commands that print a table share: --format, -n and --sort. */
#ifndef SM_CLI_REPORT_H
#define SM_CLI_REPORT_H

#include "base/text.h"
#include "cli/session.h"
#include "render/table/order.h"

typedef struct sm_report {
    sm_table table;
    sm_table_style style;
    sm_table_order order;
    size_t limit;
    sm_u32_vec rows; /* the command adds those that it wants shown */
} sm_report;

/* Reads the options, so call it before loading: a mistake then costs no time. `report->table` must have
 * its columns. `default_order` may be NULL for a table that is not sorted. */
sm_status sm_report_prepare(sm_report *report, sm_session *session, const char *default_order);
/* The same without --sort, for a table whose columns are not known yet. */
sm_status sm_report_prepare_style(sm_report *report, sm_session *session);

/* Sorts the rows from `first` on. */
void sm_report_sort(sm_report *report, size_t first);

/* Prints the rows, up to the limit. */
sm_status sm_report_print(sm_report *report, sm_session *session);
void sm_report_fini(sm_report *report);

/* Fails for the FUNCTION operand that `suggestion` has as typed. */
sm_status sm_report_no_function(const sm_suggestion *suggestion, sm_error *error);

/* For a column of calls. */
static inline sm_measure sm_calls_measure(int64_t divisor)
{
    return (sm_measure){SM_SLICE("calls"), SM_SLICE("count"), divisor, false};
}

#endif
