/* Replays opening, duplicating and closing, in time order. */
#include "read/formats/gprofng/descriptors.h"

#include "read/sink_events.h"

enum { IO_OPEN = 2, IO_CLOSE = 3 };

static int compare_calls(const void *left, const void *right)
{
    const sm_gprofng_io_call *a = left, *b = right;
    return a->ts != b->ts ? SM_ORDER(a->ts, b->ts) : SM_ORDER(a->row, b->row);
}

static int64_t path_of(const sm_gprofng_descriptors *d, int64_t fd)
{
    uint32_t row = fd < 0 ? SM_DICT_MISSING : SM_DICT_FIND(&d->numbers, &fd);
    return row == SM_DICT_MISSING ? SM_NULL : d->paths.at[row];
}

static sm_status set_path(sm_gprofng_descriptors *d, int64_t fd, int64_t path)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&d->numbers, &fd, &row));
    SM_TRY(SM_VEC_COVER(&d->paths, (size_t)row + 1));
    d->paths.at[row] = path;
    return SM_OK;
}

static sm_status replay(sm_gprofng_descriptors *d, sm_events *table, const sm_gprofng_io_call *call)
{
    int64_t kind = sm_events_get(table, SM_EVENT_COMMON + SM_IO_KIND, call->row);
    int64_t fd = sm_events_get(table, SM_EVENT_COMMON + SM_IO_FD, call->row);
    int64_t path = sm_events_get(table, SM_EVENT_COMMON + SM_IO_PATH, call->row);
    if (path == SM_NULL)
        path = path_of(d, kind == IO_OPEN ? call->original_fd : fd);
    if (kind == IO_OPEN || kind == IO_CLOSE)
        SM_TRY(set_path(d, fd, kind == IO_OPEN ? path : SM_NULL));
    return sm_events_set(table, SM_EVENT_COMMON + SM_IO_PATH, call->row, path);
}

sm_status sm_gprofng_descriptors_name(sm_gprofng_descriptors *descriptors, sm_profile *profile,
                                      sm_events *table)
{
    static const char *const standard[] = {"stdin", "stdout", "stderr"};
    for (size_t fd = 0; fd < SM_COUNT(standard); fd++) {
        sm_string_id name;
        SM_TRY(sm_profile_string(profile, sm_slice_of(standard[fd]), &name));
        SM_TRY(set_path(descriptors, (int64_t)fd, name.row));
    }
    qsort(descriptors->calls.at, descriptors->calls.count, sizeof *descriptors->calls.at, compare_calls);
    for (size_t i = 0; i < descriptors->calls.count; i++)
        SM_TRY(replay(descriptors, table, &descriptors->calls.at[i]));
    return SM_OK;
}

void sm_gprofng_descriptors_fini(sm_gprofng_descriptors *descriptors)
{
    SM_VEC_FINI(&descriptors->calls);
    SM_DICT_FINI(&descriptors->numbers);
    SM_VEC_FINI(&descriptors->paths);
}
