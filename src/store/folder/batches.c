/* A segment is a batch already. */
#include "store/folder/batches.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/number.h"
#include "io/input.h"
#include "store/folder/snapshot.h"

#define CLOCK "[0-2][0-9][0-5][0-9][0-5][0-9]"

typedef struct passing_on {
    const sm_batch_reading *reading;
    bool has_any;
} passing_on;

static sm_status decode(const void *context, sm_shot *shot, sm_error *error)
{
    (void)context;
    return sm_segment_read_rest(&shot->segment, error);
}

static sm_status pass_on(void *context, sm_shot *shot, sm_error *error)
{
    passing_on *p = context;
    p->has_any = true;
    shot->segment.batch.service = p->reading->filter->service;
    return p->reading->take(p->reading->context, &shot->segment.batch, error);
}

sm_status sm_folder_batches(sm_store *store, const sm_batch_reading *reading, sm_error *error)
{
    passing_on p = {.reading = reading};
    sm_snapshot_walk walk = {reading->filter, NULL, reading->threads, &p, decode, pass_on, reading->segment};
    SM_TRY(sm_snapshot_walk_run(&walk, store, error));
    /* One that is there and does not count was replaced long ago, by one that the user can name too. */
    return reading->segment && !p.has_any && access(reading->segment, F_OK) != 0
               ? sm_fail(error, SM_ERR_IO, "%s has just been replaced; push its folder", reading->segment)
               : SM_OK;
}

static bool find_kind(const char *path, uint64_t *kind)
{
    sm_slice name = sm_slice_basename(sm_slice_of(path)), digits;
    if (fnmatch("[0-9]*-[0-9]*_" CLOCK "-" CLOCK "_????????????????.mill", name.at, 0) != 0)
        return false;
    name.size -= strlen(".mill");
    return sm_slice_cut_last(&name, '_', &digits) && sm_parse_hex(digits, kind);
}

bool sm_folder_is_segment(const char *path)
{
    return find_kind(path, &(uint64_t){0});
}

static sm_status read_stray(sm_segment *segment, sm_input *input, const sm_path *path, sm_error *error)
{
    SM_TRY(sm_input_open(input, path, error));
    SM_TRY(sm_input_peek(input, path->size_bytes, &segment->bytes, error));
    SM_TRY(sm_segment_read_index(segment, error));
    SM_TRY(sm_segment_read_rest(segment, error));
    sm_batch *batch = &segment->batch;
    batch->service = sm_profile_text(batch->profile, batch->profile->sources.at[0].path);
    batch->access = path->access;
    return SM_OK;
}

sm_status sm_folder_stray_batch(const sm_batch_reading *reading, sm_error *error)
{
    struct stat file;
    if (stat(reading->segment, &file) != 0)
        return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", reading->segment, strerror(errno));
    sm_path path = sm_path_of(reading->segment, &file);
    sm_segment segment = {.name.last_s = SM_STORE_END_S - 1, .path = strdup(path.name)};
    if (!segment.path)
        return SM_ERR_MEMORY;
    find_kind(path.name, &segment.name.kind);
    sm_input input;
    sm_status status = read_stray(&segment, &input, &path, error);
    status = status ? status : reading->take(reading->context, &segment.batch, error);
    segment.bytes.size = 0; /* they are the input's */
    sm_segment_fini(&segment);
    sm_input_fini(&input);
    return status;
}
