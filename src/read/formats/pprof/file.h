/* A pprof file in memory, with its top-level fields sorted by kind. Any of them can refer to a later one,
 * so nothing can be understood before the end. */
#ifndef SM_READ_FORMATS_PPROF_FILE_H
#define SM_READ_FORMATS_PPROF_FILE_H

#include "codec/proto/pprof_schema.h"
#include "codec/proto/reader.h"
#include "read/sink.h"

typedef SM_VEC(sm_slice) sm_pprof_messages;

typedef struct sm_pprof_file {
    sm_sink *sink;
    sm_buffer bytes;
    sm_pprof_messages fields[SM_PPROF_FIELDS]; /* by number: messages, strings, and runs of comments */
    uint64_t numbers[SM_PPROF_FIELDS];
    const char *number_at[SM_PPROF_FIELDS];
    sm_u32_vec string_rows; /* by index: the profile's row plus one, once it is used */
} sm_pprof_file;

/* Call once `sink` is set and `bytes` is whole. */
sm_status sm_pprof_file_index(sm_pprof_file *file);
void sm_pprof_file_fini(sm_pprof_file *file);

/* Makes `at` the place that complaints name. */
static inline void sm_pprof_move(const sm_pprof_file *file, const char *at)
{
    file->sink->place = (uint64_t)(at - file->bytes.at);
}

/* Fails if reading `proto` stopped at a fault. */
sm_status sm_pprof_check(const sm_pprof_file *file, const sm_proto *proto);

/* The numbers of a message, by field number; 0 for those that it lacks. */
typedef struct sm_pprof_record {
    uint64_t of[SM_PPROF_MAPPING_HAS_INLINING + 1];
} sm_pprof_record;

/* Also moves to the message. */
sm_status sm_pprof_read_record(const sm_pprof_file *file, sm_slice message, sm_pprof_record *record);

/* Each takes an index into the string table. */
sm_status sm_pprof_text(const sm_pprof_file *file, uint64_t index, sm_slice *text);
sm_status sm_pprof_string(sm_pprof_file *file, uint64_t index, sm_string_id *id);
/* The string of a top-level field. */
sm_status sm_pprof_field_text(const sm_pprof_file *file, unsigned number, sm_slice *text);

/* Numbers the ids of one kind of message from 0, in order of arrival. A zeroed one is empty. */
typedef struct sm_pprof_ids {
    SM_DICT(uint64_t) ids;
    uint32_t in_order; /* ids from 1 to this came first and in order, as they nearly always do */
} sm_pprof_ids;

sm_status sm_pprof_ids_add(sm_pprof_ids *ids, const sm_pprof_file *file, const char *kind, uint64_t id);

/* SM_DICT_MISSING if there is none. */
static inline uint32_t sm_pprof_ids_find(const sm_pprof_ids *ids, uint64_t id)
{
    return id - 1 < ids->in_order ? (uint32_t)id - 1 : SM_DICT_FIND(&ids->ids, &id);
}

void sm_pprof_explain_missing(const sm_pprof_file *file, const char *kind, uint64_t id);
#define sm_pprof_missing(file, kind, id) (sm_pprof_explain_missing(file, kind, id), SM_ERR_FORMAT)

#endif
