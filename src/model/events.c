/* Building event tables. */
#include "model/events.h"

sm_status sm_events_add_column(sm_events *table, sm_event_column column)
{
    column.cells = (sm_cells){.constant = SM_NULL};
    return SM_VEC_PUSH(&table->columns, column);
}

sm_status sm_events_append(sm_events *table, const int64_t *cells)
{
    uint32_t row = table->count;
    if (SM_UNLIKELY(row == UINT32_MAX - 1))
        return SM_ERR_LIMIT;
    for (size_t i = 0; i < table->columns.count; i++)
        SM_TRY(sm_cells_set(&table->columns.at[i].cells, row, row, cells[i]));
    table->count++;
    return SM_OK;
}

sm_status sm_events_gather(sm_events *table, const uint32_t *rows, uint32_t count)
{
    for (size_t i = 0; i < table->columns.count; i++)
        SM_TRY(sm_cells_gather(&table->columns.at[i].cells, rows, count));
    table->count = count;
    return SM_OK;
}

void sm_events_fini(sm_events *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        sm_cells_fini(&table->columns.at[i].cells);
    SM_VEC_FINI(&table->columns);
    SM_VEC_FINI(&table->rules);
}
