/* A record is a number that says which aliases follow it and how large the event file is. */
#include "store/folder/extras.h"

#include <endian.h>

#include "mill/columns.h"

enum { HAS_SAMPLERS_ID = 1, HAS_TRACE_ID = 2, SIZE_SHIFT = 2 };

static void put_id(sm_buffer *records, sm_run_id id)
{
    const uint64_t halves[] = {htobe64(id.high), htobe64(id.low)};
    if (sm_run_id_is_set(id))
        sm_buffer_add(records, (sm_slice){(const char *)halves, sizeof halves});
}

sm_status sm_folder_extras_encode(const sm_batch *batch, sm_buffer *records, sm_buffer *event_files)
{
    bool has_any = false;
    for (size_t i = 0; i < batch->stored.count; i++)
        has_any |= sm_extras_are_any(&batch->stored.at[i].extras);
    for (size_t i = 0; has_any && i < batch->stored.count; i++) {
        const sm_extras *extras = &batch->stored.at[i].extras;
        sm_mill_put_number(records, extras->event_file.size << SIZE_SHIFT |
                                        (sm_run_id_is_set(extras->aliases.sampler) ? HAS_SAMPLERS_ID : 0) |
                                        (sm_run_id_is_set(extras->aliases.trace) ? HAS_TRACE_ID : 0));
        put_id(records, extras->aliases.sampler);
        put_id(records, extras->aliases.trace);
        if (extras->event_file.size)
            sm_buffer_add(event_files, extras->event_file);
    }
    return records->status ? records->status : event_files->status;
}

static bool take_id(sm_slice *records, sm_run_id *id)
{
    uint64_t halves[2];
    if (records->size < sizeof halves)
        return false;
    memcpy(halves, records->at, sizeof halves);
    *records = sm_slice_from(*records, sizeof halves);
    *id = (sm_run_id){be64toh(halves[0]), be64toh(halves[1])};
    return true;
}

bool sm_folder_extras_decode(sm_batch *batch, sm_slice records, sm_slice event_files)
{
    for (size_t i = 0, count = records.size ? batch->stored.count : 0; i < count; i++) {
        sm_extras *extras = &batch->stored.at[i].extras;
        uint64_t head;
        if (!sm_mill_take_number(&records, &head) ||
            (head & HAS_SAMPLERS_ID && !take_id(&records, &extras->aliases.sampler)) ||
            (head & HAS_TRACE_ID && !take_id(&records, &extras->aliases.trace)))
            return false;
        uint64_t size = head >> SIZE_SHIFT;
        if (size > event_files.size || size > SM_MAX_EVENT_FILE_BYTES)
            return false;
        extras->event_file = sm_slice_head(event_files, size);
        event_files = sm_slice_from(event_files, size);
    }
    return !event_files.size;
}
