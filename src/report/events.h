/* The rows of an event table, or groups of them. */
#ifndef SM_REPORT_EVENTS_H
#define SM_REPORT_EVENTS_H

#include "events/grouping.h"
#include "report/query.h"
#include "report/report.h"

typedef enum sm_reader { SM_FOR_PROGRAMS, SM_FOR_PEOPLE, SM_FOR_BROWSERS } sm_reader;

typedef struct sm_events_options {
    const sm_events *table;
    const char *columns, *group_by, *sort; /* each is a list with commas, or NULL */
    size_t limit;                          /* 0 is none */
    /* People and browsers are spared the columns that say nothing, and get addresses in hexadecimal. */
    sm_reader reader;
} sm_events_options;

/* Takes a zeroed report, and borrows from the query. */
sm_status sm_report_events(sm_report *report, sm_query *query, const sm_events_options *options);

/* The report's rows, in their order. */
const sm_rowset *sm_report_rowset(const sm_report *report);

#endif
