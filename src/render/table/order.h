/* Sorting a table's rows by its columns. */
#ifndef SM_RENDER_TABLE_ORDER_H
#define SM_RENDER_TABLE_ORDER_H

#include "render/table/table.h"

enum { SM_MAX_SORT_KEYS = 10 };

typedef struct sm_table_order {
    const sm_table *table;
    struct {
        const sm_column *column;
        bool descending;
    } keys[SM_MAX_SORT_KEYS];
    size_t count;
} sm_table_order;

/* Reads "self:desc,function". Numbers descend and text ascends unless told. */
sm_status sm_table_order_parse(sm_table_order *order, const sm_table *table, sm_slice text, sm_error *error);

/* Nulls come last. Ties break by the text columns and then the others, so no order depends on ids. */
void sm_table_sort(const sm_table_order *order, uint32_t *rows, size_t count);

#endif
