/* Finding how long the events last. */
#include "viewer/event_axis.h"

#include <inttypes.h>

#include "viewer/site.h"

/* Keeps all arithmetic on the axis far from overflow; it is 73 years. */
#define MAX_NS (INT64_MAX / 4)

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static int64_t table_end(const sm_profile *profile, const sm_events *table)
{
    const sm_rowset view = sm_rowset_of(profile, table, 1);
    uint32_t column = sm_profile_find_column(profile, table, SM_SLICE("duration"));
    bool lasts = column != SM_NO_COLUMN && table->columns.at[column].type == SM_TYPE_INTEGER &&
                 sm_unit_ns(sm_profile_text(profile, table->columns.at[column].unit)) == 1;
    int64_t times[SM_AXIS_BLOCK_ROWS], durations[SM_AXIS_BLOCK_ROWS] = {0}, end = 0;
    for (size_t first = 0; first < table->count; first += SM_AXIS_BLOCK_ROWS) {
        size_t count = sm_axis_block(first, table->count);
        sm_rowset_load(&view, SM_EVENT_TS, first, count, times);
        if (lasts)
            sm_rowset_load(&view, column, first, count, durations);
        for (size_t i = 0; i < count; i++) {
            int64_t last = (times[i] < MAX_NS ? times[i] : MAX_NS) + clamp(durations[i], 1, MAX_NS);
            end = last > end ? last : end;
        }
    }
    return end;
}

int64_t sm_axis_end(const sm_profile *profile)
{
    int64_t end = 0;
    for (size_t i = 0; i < profile->tables.count; i++)
        end = clamp(table_end(profile, &profile->tables.at[i]), end, MAX_NS);
    return end;
}

sm_status sm_axis_read(sm_request *request, bool obeys_range, sm_axis *axis)
{
    int64_t buckets = 500, start = 0, end = request->site->events_end_ns;
    SM_TRY(sm_request_integer(request, "buckets", 1, SM_AXIS_MAX_BUCKETS, &buckets));
    if (obeys_range) {
        start = clamp(request->scope.from_ns, 0, end);
        end = clamp(request->scope.to_ns, start, end);
    }
    int64_t step = clamp((end - start + buckets - 1) / buckets, 1, MAX_NS);
    *axis = (sm_axis){start, end, step, (size_t)((end - start + step - 1) / step)};
    return SM_OK;
}

void sm_axis_reply(sm_buffer *reply, const sm_axis *axis)
{
    sm_buffer_printf(reply, "\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"step\":%" PRId64, axis->start_ns,
                     axis->end_ns, axis->step_ns);
}
