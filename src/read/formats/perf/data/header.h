/* What a recording says of itself: its events, its machine and its binaries' build ids. A file has that in
 * sections before and after its records, and a pipe in its first records. */
#ifndef SM_READ_FORMATS_PERF_DATA_HEADER_H
#define SM_READ_FORMATS_PERF_DATA_HEADER_H

#include "io/input.h"
#include "read/common/id_map.h"
#include "read/formats/perf/data/layout.h"
#include "symbols/catalog.h"

enum { SM_PERF_PIPE_HEADER_BYTES = 16 };

/* It starts zeroed. */
typedef struct sm_perf_header {
    SM_VEC(sm_perf_attr *) attrs;
    sm_id_map ids; /* the number of an id's event, plus one */
    sm_pool paths;
    SM_VEC(sm_build_id) build_ids; /* by row of those */
    sm_buffer version, command, machine, release;
    uint32_t previous_tid_at, state_at, next_tid_at; /* among the fields of sched_switch; 0 if not known */
    int64_t clock_start_ns; /* since 1970: when perf's clock was 0; 0 if it is not known */
    bool has_parts;         /* its samples are in the other files of its folder */

    /* Of a file. */
    uint64_t data_start, data_end;
    bool is_cut;

    /* From sm_perf_events_settle() on, threads can share all but the build ids. */
    bool is_settled;
    bool has_switch_records, has_waits, has_monotonic_clock;
    const sm_perf_attr *running; /* the first event of that role, or NULL */
} sm_perf_header;

/* `input` is plain, and holds a file and not a pipe's stream. */
sm_status sm_perf_header_read(sm_perf_header *header, const sm_input *input, sm_error *error);

/* These take the parts of a pipe's header, and do nothing once it is settled. The first takes any of perf's
 * own records, and gives SM_ERR_FORMAT, without a message, for a bad one. */
sm_status sm_perf_header_take_record(sm_perf_header *header, const char *record);
void sm_perf_header_take_tracing_data(sm_perf_header *header, sm_slice data);

/* Reads a record that gives a file's build id. False if it is bad or a guest's. */
bool sm_perf_parse_build_id(sm_slice record, sm_slice *path, sm_build_id *id);

void sm_perf_header_fini(sm_perf_header *header);

/* NULL if there is none. */
static inline const sm_perf_attr *sm_perf_header_attr(const sm_perf_header *header, uint64_t id)
{
    uint32_t number = sm_id_map_get(&header->ids, id);
    return number ? header->attrs.at[number - 1] : NULL;
}

#endif
