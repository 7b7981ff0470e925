/* What is kept of a pprof file until its end. Any part can refer to a later one, so nothing can be understood
 * before that. */
#ifndef SM_READ_FORMATS_PPROF_READER_H
#define SM_READ_FORMATS_PPROF_READER_H

#include "codec/proto/pprof_schema.h"
#include "codec/proto/record.h"
#include "read/common/id_map.h"
#include "read/format.h"

/* A top-level field other than a sample. */
typedef struct sm_pprof_field {
    uint32_t start, size; /* of its value in `kept` */
    uint32_t place;       /* of that in the file */
} sm_pprof_field;

/* A location is these words. Its frames are the real function and then those inlined into it. If drop_frames
 * matches one, the second word is one more than the frames above the first such. */
enum { SM_PPROF_FRAME_COUNT, SM_PPROF_DROP, SM_PPROF_FRAMES };

/* Its ids and values start where those of the sample before end. */
typedef struct sm_pprof_sample {
    uint32_t place, ids_end, values_end;
    uint32_t shared_locations; /* the outermost of the sample before, whose ids are not kept again */
    uint32_t labels;           /* a row of `label_sets` plus one, or 0 */
} sm_pprof_sample;

typedef struct sm_pprof_reader {
    sm_sink *sink;
    sm_buffer unread; /* the start of a field */
    uint64_t read_bytes;

    sm_buffer kept;
    SM_VEC(sm_pprof_field) fields[SM_PPROF_FIELDS]; /* by number */
    sm_u32_vec string_rows; /* by index: the profile's row plus one, once it is used */

    SM_VEC(sm_pprof_sample) samples;
    sm_buffer ids, own_ids, last_ids, own_labels; /* as the file spells them */
    sm_i64_vec values;
    sm_pool label_sets;

    sm_u32_vec locations;
    sm_id_map location_starts; /* in those, plus one */
} sm_pprof_reader;

/* Gives a field's value, and makes it the place that complaints name. */
static inline sm_slice sm_pprof_open(const sm_pprof_reader *r, sm_pprof_field field)
{
    r->sink->place = field.place;
    return (sm_slice){r->kept.at + field.start, field.size};
}

/* Fails if reading `proto` stopped at a fault. */
static inline sm_status sm_pprof_check(sm_sink *sink, sm_proto proto)
{
    return proto.fault ? sm_sink_fail(sink, SM_ERR_FORMAT, "%s", sm_proto_fault_text(proto.fault)) : SM_OK;
}

void sm_pprof_explain_missing(sm_sink *sink, const char *kind, uint64_t id);
#define sm_pprof_missing(sink, kind, id) (sm_pprof_explain_missing(sink, kind, id), SM_ERR_FORMAT)

/* The last value of a top-level field, or 0. */
uint64_t sm_pprof_number(const sm_pprof_reader *r, unsigned field);
/* Each takes an index into the string table. */
sm_status sm_pprof_text(const sm_pprof_reader *r, uint64_t index, sm_slice *text);
sm_status sm_pprof_string(sm_pprof_reader *r, uint64_t index, sm_string_id *id);

sm_status sm_pprof_keep_sample(sm_pprof_reader *r, sm_slice message);

/* At the end, in this order. The type gets a metric for each of the file's sample types. */
sm_status sm_pprof_read_header(sm_pprof_reader *r, sm_sample_type *type);
sm_status sm_pprof_read_locations(sm_pprof_reader *r);
sm_status sm_pprof_read_samples(sm_pprof_reader *r, const sm_sample_type *type);

#endif
