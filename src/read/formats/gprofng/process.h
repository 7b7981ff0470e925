/* One process of an experiment, and the readers of its files. Each reads the file that the sink names. Times
 * count from the start of the first process. */
#ifndef SM_READ_FORMATS_GPROFNG_PROCESS_H
#define SM_READ_FORMATS_GPROFNG_PROCESS_H

#include "read/common/address_space.h"
#include "read/common/heap_tracker.h"
#include "read/common/id_map.h"
#include "read/formats/gprofng/log.h"
#include "read/sink_samples.h"

/* Addresses, leaf first, which another piece may continue toward the root. */
typedef struct sm_gprofng_piece {
    size_t first, count; /* in `addresses` */
    uint64_t link;       /* 0: none */
    uint64_t visit;      /* the last site whose stack passed here, plus one */
} sm_gprofng_piece;

/* A site is all events of one thread with one stack key, in one epoch. */
typedef struct sm_gprofng_site_key {
    int64_t tid, stack_key, epoch_ns;
} sm_gprofng_site_key;

typedef struct sm_gprofng_process {
    sm_sink *sink;
    const sm_gprofng_log *log;
    sm_slice name;
    int64_t zero_ns; /* on the packets' clock */
    sm_address_space space;

    /* Positions plus one: in `pieces` by a piece's id, and in `first_ids` by a stack's key. */
    sm_id_map piece_rows, key_rows;
    SM_VEC(sm_gprofng_piece) pieces;
    sm_u64_vec first_ids, addresses;

    SM_DICT(int64_t) threads;
    SM_DICT(sm_gprofng_site_key) site_keys;
    SM_VEC(sm_event) sites; /* without their times */
} sm_gprofng_process;

sm_status sm_gprofng_read_map(sm_gprofng_process *process);
sm_status sm_gprofng_read_stacks(sm_gprofng_process *process);
sm_status sm_gprofng_read_heap(sm_gprofng_process *process, const sm_gprofng_layout *layout);
sm_status sm_gprofng_read_events(sm_gprofng_process *process, const sm_gprofng_layout *layout);
sm_status sm_gprofng_read_overview(sm_gprofng_process *process);
void sm_gprofng_process_fini(sm_gprofng_process *process);

/* Positions among the values of a known kind's samples. The first is the time that one stands for. */
enum {
    SM_GPROFNG_TIME,
    SM_GPROFNG_IO_KIND,
    SM_GPROFNG_IO_FD,
    SM_GPROFNG_IO_BYTES,
    SM_GPROFNG_IO_PATH,
    SM_GPROFNG_IO_VALUES
};

/* Declares the metrics and the table of a layout, if it is of this kind. */
sm_status sm_gprofng_declare(sm_sink *sink, sm_gprofng_layout *layout, sm_gprofng_kind kind);
extern const sm_heap_spec sm_gprofng_heap_spec;

/* The labels of a thread, or of the whole process for SM_NULL. */
static inline sm_status sm_gprofng_labels(const sm_gprofng_process *process, int64_t tid,
                                          sm_labels_id *labels)
{
    return SM_SINK_LABELS(process->sink, labels, SM_TEXT_LABEL("process", process->name),
                          SM_NUMBER_LABEL("pid", process->log->pid), SM_NUMBER_LABEL("tid", tid));
}

/* Finds a row of `sites`. A stack that is missing, or has broken links, is damage and goes as far as it is
 * known. */
sm_status sm_gprofng_find_site(sm_gprofng_process *process, sm_gprofng_site_key key, uint32_t *site);

#endif
