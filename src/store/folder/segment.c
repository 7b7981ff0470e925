/* Encoding and checking segments. */
#include "store/folder/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/mill_zstd.h"
#include "io/permissions.h"
#include "mill/store_index.h"
#include "model/event_tables.h"
#include "model/import.h"
#include "store/folder/extras.h"

static sm_status declare_table(sm_profile *index, const char *name, size_t own_columns)
{
    uint32_t table, cell;
    SM_TRY(sm_events_declare_other(index, sm_slice_of(name), &table));
    for (size_t i = 0; i < own_columns; i++) {
        char column[24];
        snprintf(column, sizeof column, "c%zu", i);
        SM_TRY(sm_events_declare_column(index, table, &(sm_column_spec){.name = column}, &cell));
    }
    return SM_OK;
}

static sm_status index_stored(const sm_batch *batch, sm_importer *importer, uint32_t run, int64_t *cells)
{
    const sm_stored *stored = &batch->stored.at[run - 1];
    sm_events *tables = importer->to->tables.at;
    size_t width = batch->profile->metrics.count;
    cells[SM_EVENT_TS] = stored->time_ns;
    cells[SM_EVENT_RUN] = run;
    sm_index_put_hash(cells + SM_EVENT_COMMON, stored->id.high);
    sm_index_put_hash(cells + SM_EVENT_COMMON + SM_INDEX_HASH_WORDS, stored->id.low);
    for (uint32_t set = stored->label_sets.begin; set < stored->label_sets.end; set++) {
        sm_labels_id labels = batch->label_sets.at[set];
        SM_TRY(sm_import_labels(importer, &labels));
        cells[SM_EVENT_LABELS] = labels.row;
        memcpy(cells + SM_INDEX_FIRST_TOTAL, batch->totals.at + set * width, width * sizeof *cells);
        SM_TRY(sm_events_append(&tables[SM_INDEX_SETS], cells));
    }
    cells[SM_EVENT_LABELS] = 0;
    for (uint32_t i = stored->namesakes.begin; i < stored->namesakes.end; i++) {
        sm_index_put_hash(cells + SM_EVENT_COMMON, batch->namesakes.at[i]);
        SM_TRY(sm_events_append(&tables[SM_INDEX_NAMESAKES], cells));
    }
    return SM_OK;
}

static sm_status encode_index(const sm_batch *batch, sm_importer *importer, int64_t *cells, sm_buffer *out)
{
    sm_profile *index = importer->to;
    index->run_count = index->sources.at[0].runs = (uint32_t)batch->stored.count;
    index->sources.at[0].has_events = true;
    SM_TRY(declare_table(index, "sets", SM_INDEX_FIRST_TOTAL - SM_EVENT_COMMON + index->metrics.count));
    SM_TRY(declare_table(index, "namesakes", SM_INDEX_HASH_WORDS));
    for (uint32_t run = 1; run <= batch->stored.count; run++)
        SM_TRY(index_stored(batch, importer, run, cells));
    return sm_mill_encode(index, &sm_mill_zstd, out);
}

static sm_status encode(const sm_batch *batch, sm_buffer *out)
{
    sm_importer importer = {.from = batch->profile};
    sm_buffer index = {0}, extras = {0}, event_files = {0};
    int64_t *cells = SM_NEW_ARRAY(int64_t, SM_INDEX_FIRST_TOTAL + batch->profile->metrics.count);
    sm_status status = cells ? sm_kind_describe(batch->profile, &importer.to) : SM_ERR_MEMORY;
    if (!status)
        status = encode_index(batch, &importer, cells, &index);
    status = status ? status : sm_folder_extras_encode(batch, &extras, &event_files);
    const sm_mill_extra sections[] = {{SM_INDEX_TAG, sm_buffer_slice(&index)},
                                      {SM_EXTRAS_TAG, sm_buffer_slice(&extras)},
                                      {SM_EVENT_FILES_TAG, sm_buffer_slice(&event_files)}};
    if (!status)
        status = sm_mill_encode_with(batch->profile, &sm_mill_zstd, sections, SM_COUNT(sections), out);
    free(cells);
    sm_buffer_fini(&index);
    sm_buffer_fini(&extras);
    sm_buffer_fini(&event_files);
    sm_profile_free(importer.to);
    sm_importer_fini(&importer);
    return status;
}

sm_status sm_segment_write(const sm_batch *batch, sm_service_folder *locked, sm_segment_name name)
{
    name.first_s = SM_STORE_END_S;
    name.last_s = 0;
    for (size_t i = 0; i < batch->stored.count; i++) {
        int64_t time_s = sm_stored_time_s(&batch->stored.at[i]);
        name.first_s = time_s < name.first_s ? time_s : name.first_s;
        name.last_s = time_s > name.last_s ? time_s : name.last_s;
    }
    sm_buffer bytes = {0};
    sm_status status = encode(batch, &bytes);
    status = status ? status : sm_service_folder_write(locked, &name, sm_buffer_slice(&bytes), batch->access);
    sm_buffer_fini(&bytes);
    return status;
}

sm_status sm_segment_map(sm_segment *segment, sm_service_folder *locked, const sm_segment_name *name)
{
    *segment = (sm_segment){*name, strdup(sm_service_folder_path(locked, name)), .bytes = SM_SLICE("")};
    if (!segment->path || locked->path.status)
        return SM_ERR_MEMORY;
    int file = open(segment->path, O_RDONLY | O_CLOEXEC);
    struct stat about = {0};
    bool is_open = file >= 0 && fstat(file, &about) == 0;
    void *bytes =
        is_open && about.st_size ? mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_SHARED, file, 0) : NULL;
    int failure = errno;
    if (file >= 0)
        close(file);
    segment->is_forbidden = !is_open && failure == EACCES;
    if (!is_open || bytes == MAP_FAILED)
        return sm_fail(locked->error, SM_ERR_IO, "cannot read %s: %s", segment->path, strerror(failure));
    segment->batch.access = sm_permissions_read(segment->path, &about);
    if (bytes)
        segment->bytes = (sm_slice){bytes, (size_t)about.st_size};
    return SM_OK;
}

void sm_segment_fini(sm_segment *segment)
{
    if (segment->bytes.size)
        munmap((void *)segment->bytes.at, segment->bytes.size);
    free(segment->path);
    sm_batch_fini(&segment->batch);
    *segment = (sm_segment){0};
}

static sm_status take_set(sm_segment *segment, const sm_events *sets, uint32_t row)
{
    sm_batch *batch = &segment->batch;
    size_t run = (size_t)sm_events_get(sets, SM_EVENT_RUN, row);
    if (run > batch->stored.count) {
        sm_stored stored = {sm_index_run_id(sets, row), sm_events_get(sets, SM_EVENT_TS, row),
                            .label_sets = {row, row}};
        if (run != batch->stored.count + 1 || sm_stored_time_s(&stored) < segment->name.first_s ||
            sm_stored_time_s(&stored) > segment->name.last_s)
            return SM_ERR_FORMAT;
        SM_TRY(SM_VEC_PUSH(&batch->stored, stored));
    }
    batch->stored.at[run - 1].label_sets.end++;
    for (uint32_t column = SM_INDEX_FIRST_TOTAL; column < sets->columns.count; column++)
        SM_TRY(SM_VEC_PUSH(&batch->totals, sm_events_get(sets, column, row)));
    return SM_VEC_PUSH(&batch->label_sets,
                       (sm_labels_id){(uint32_t)sm_events_get(sets, SM_EVENT_LABELS, row)});
}

/* SM_ERR_FORMAT has no message. */
static sm_status take_tables(sm_segment *segment)
{
    sm_batch *batch = &segment->batch;
    const sm_profile *index = batch->profile;
    const sm_events *tables = index->tables.at;
    SM_TRY(sm_kind_id(index, &batch->kind));
    if (batch->kind != segment->name.kind || index->tables.count <= SM_INDEX_NAMESAKES ||
        tables[SM_INDEX_SETS].columns.count != SM_INDEX_FIRST_TOTAL + index->metrics.count ||
        tables[SM_INDEX_NAMESAKES].columns.count != SM_EVENT_COMMON + SM_INDEX_HASH_WORDS)
        return SM_ERR_FORMAT;
    for (uint32_t row = 0; row < tables[SM_INDEX_SETS].count; row++)
        SM_TRY(take_set(segment, &tables[SM_INDEX_SETS], row));
    if (batch->stored.count != index->run_count)
        return SM_ERR_FORMAT;
    for (uint32_t row = 0; row < tables[SM_INDEX_NAMESAKES].count; row++) {
        sm_row_range *own =
            &batch->stored.at[sm_events_get(&tables[SM_INDEX_NAMESAKES], SM_EVENT_RUN, row) - 1].namesakes;
        *own = (sm_row_range){own->end ? own->begin : row, row + 1};
        SM_TRY(
            SM_VEC_PUSH(&batch->namesakes, sm_index_hash(&tables[SM_INDEX_NAMESAKES], SM_EVENT_COMMON, row)));
    }
    return SM_OK;
}

static sm_status explain(const sm_segment *segment, sm_status status, const sm_mill_reading *reading,
                         sm_error *error)
{
    return status != SM_ERR_FORMAT
               ? status
               : sm_fail(error, status, "%s: offset %" PRIu64 ": %s; restore it, or move it out of the store",
                         segment->path, *reading->offset, reading->error->message);
}

sm_status sm_segment_read_index(sm_segment *segment, sm_error *error)
{
    uint64_t offset = 0, inner_offset;
    sm_error reason = {"the segment's index is missing, or does not fit its name"};
    sm_mill_reading reading = {&sm_mill_zstd,
                               .labels = true,
                               .runs = true,
                               .events = true,
                               &offset,
                               &reason,
                               .unchecked = SM_EVENT_FILES_TAG};
    sm_mill_reading inner = reading;
    inner.offset = &inner_offset;
    enum { FILES, EXTRAS, INDEX };
    sm_mill_extra found[] = {[FILES] = {.tag = SM_EVENT_FILES_TAG},
                             [EXTRAS] = {.tag = SM_EXTRAS_TAG},
                             [INDEX] = {.tag = SM_INDEX_TAG}};
    if (!(segment->batch.profile = sm_profile_new()))
        return SM_ERR_MEMORY;
    sm_status status = sm_mill_find_extras(segment->bytes, &reading, found, SM_COUNT(found));
    segment->extras = found[EXTRAS].bytes;
    segment->event_files = found[FILES].bytes;
    if (!status)
        status = found[INDEX].bytes.size ? sm_mill_decode(found[INDEX].bytes, &inner, segment->batch.profile)
                                         : SM_ERR_FORMAT;
    return explain(segment, status ? status : take_tables(segment), &reading, error);
}

sm_status sm_segment_open(sm_segment *segment, sm_service_folder *locked, const sm_segment_name *name)
{
    SM_TRY(sm_segment_map(segment, locked, name));
    return sm_segment_read_index(segment, locked->error);
}

sm_status sm_segment_read_values(sm_segment *segment, bool lines, bool addresses, sm_error *error)
{
    uint64_t offset = 0, kind = 0;
    sm_error reason = {"the segment's values do not fit its index"};
    sm_mill_reading reading = {&sm_mill_zstd, lines,   addresses,
                               true,          true,    false,
                               &offset,       &reason, .unchecked = SM_EVENT_FILES_TAG};
    sm_profile *profile = segment->batch.profile;
    sm_profile_clear(profile);
    sm_status status = sm_mill_decode(segment->bytes, &reading, profile);
    if (!status)
        status = sm_kind_id(profile, &kind);
    if (!status && (kind != segment->name.kind || profile->run_count != segment->batch.stored.count))
        status = SM_ERR_FORMAT;
    return explain(segment, status, &reading, error);
}

sm_status sm_segment_read_extras(sm_segment *segment, sm_error *error)
{
    if (sm_folder_extras_decode(&segment->batch, segment->extras, segment->event_files))
        return SM_OK;
    uint64_t offset = segment->extras.size ? (uint64_t)(segment->extras.at - segment->bytes.at) : 0;
    sm_error reason = {"the segment's extras do not fit its index"};
    return explain(segment, SM_ERR_FORMAT, &(sm_mill_reading){.offset = &offset, &reason}, error);
}

sm_status sm_segment_read_rest(sm_segment *segment, sm_error *error)
{
    SM_TRY(sm_segment_read_values(segment, true, true, error));
    return sm_segment_read_extras(segment, error);
}
