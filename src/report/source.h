/* A function's source, with the cost of each line. The profile must have been read with its lines. */
#ifndef SM_REPORT_SOURCE_H
#define SM_REPORT_SOURCE_H

#include "report/functions.h"

/* Fields that follow those of a function. A heading names the function and the file of the rows below it, and
 * is the only row in which SM_FIELD_IS_FOUND is not null. */
enum { SM_FIELD_SOURCE = SM_FIELD_COUNT, SM_FIELD_SHOWN_SOURCE, SM_FIELD_IS_FOUND };

typedef struct sm_source_options {
    sm_function_name function;
    const char *folder; /* below which files are looked for; NULL to read none */
    bool with_headings, for_people;
} sm_source_options;

/* Takes a zeroed report, and borrows from the query. Of a comparison it has the later side's means. */
sm_status sm_report_source(sm_report *report, sm_query *query, const sm_source_options *options);

#endif
