/* Memory allocated, held at the peak and leaked, and by whom. */
#ifndef SM_REPORT_HEAP_H
#define SM_REPORT_HEAP_H

#include "report/functions.h"

/* The last is only in a report by stack. */
extern const sm_columns sm_heap_columns;

/* Takes a zeroed report, and a zeroed query, which it begins once it has added the peak to the dataset. That
 * must be loaded with `is_for_heap`, and its runs apart. */
sm_status sm_report_heap(sm_report *report, sm_query *query, sm_dataset *dataset, sm_group_by by,
                         bool by_stack, const sm_page *page);

#endif
