/* Each run's rows are in order of time, so a range is one stretch of each. */
#include "events/time_range.h"

#include "model/metric.h"

/* The first position whose cell is at least `least`, where the column does not fall. */
static uint32_t bisect(const sm_rowset *rows, uint32_t column, sm_row_range range, int64_t least)
{
    while (range.begin < range.end) {
        uint32_t middle = range.begin + (range.end - range.begin) / 2;
        if (sm_events_get(rows->table, column, sm_rowset_row(rows, middle)) < least)
            range.begin = middle + 1;
        else
            range.end = middle;
    }
    return range.begin;
}

sm_status sm_stretches_find(sm_stretches *found, sm_time_range range)
{
    const sm_rowset *rows = &found->rows;
    if (!range.is_set)
        return SM_VEC_PUSH(&found->positions, (sm_row_range){0, rows->count});
    int64_t from = range.from_ns == SM_NULL ? SM_NULL + 1 : range.from_ns;
    for (sm_row_range run = {0}; run.end < rows->count;) {
        run.begin = run.end;
        run.end = bisect(rows, SM_EVENT_RUN, (sm_row_range){run.begin, rows->count},
                         sm_events_get(rows->table, SM_EVENT_RUN, sm_rowset_row(rows, run.begin)) + 1);
        SM_TRY(SM_VEC_PUSH(&found->positions, (sm_row_range){bisect(rows, SM_EVENT_TS, run, from),
                                                             bisect(rows, SM_EVENT_TS, run, range.to_ns)}));
    }
    return SM_OK;
}

sm_status sm_stretches_gather(const sm_stretches *found, const bool *wants_stack, sm_rowset *rows)
{
    *rows = sm_rowset_of(found->rows.profile, found->rows.table, found->rows.threads);
    size_t count = 0;
    for (size_t i = 0; i < found->positions.count; i++)
        count += found->positions.at[i].end - found->positions.at[i].begin;
    if (count == rows->count && !wants_stack)
        return SM_OK;
    uint32_t *kept = rows->rows = SM_NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; kept && i < found->positions.count; i++) {
        for (uint32_t at = found->positions.at[i].begin, end = found->positions.at[i].end; at < end; at++) {
            *kept = sm_rowset_row(&found->rows, at);
            kept += !wants_stack || wants_stack[sm_events_stack(rows->table, *kept).row];
        }
    }
    rows->count = (uint32_t)(kept - rows->rows);
    return kept ? SM_OK : SM_ERR_MEMORY;
}

static int64_t table_end(const sm_profile *profile, const sm_events *table)
{
    const sm_rowset rows = sm_rowset_of(profile, table, 1);
    uint32_t column = sm_profile_find_column(profile, table, SM_SLICE("duration"));
    bool lasts = column != SM_NO_COLUMN && table->columns.at[column].type == SM_TYPE_INTEGER &&
                 sm_unit_ns(sm_profile_text(profile, table->columns.at[column].unit)) == 1;
    int64_t times[SM_BLOCK_ROWS], durations[SM_BLOCK_ROWS] = {0}, end = 0;
    for (size_t first = 0; first < table->count; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, table->count);
        sm_rowset_load(&rows, SM_EVENT_TS, first, count, times);
        if (lasts)
            sm_rowset_load(&rows, column, first, count, durations);
        for (size_t i = 0; i < count; i++) {
            int64_t last = (times[i] < SM_MAX_TIME_NS ? times[i] : SM_MAX_TIME_NS) +
                           sm_clamp(durations[i], 1, SM_MAX_TIME_NS);
            end = last > end ? last : end;
        }
    }
    return end;
}

int64_t sm_events_end_ns(const sm_profile *profile)
{
    int64_t end = 0;
    for (size_t i = 0; i < profile->tables.count; i++)
        end = sm_clamp(table_end(profile, &profile->tables.at[i]), end, SM_MAX_TIME_NS);
    return end;
}
