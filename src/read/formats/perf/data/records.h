/* The records of one file or pipe, in its order, and unpacked. */
#ifndef SM_READ_FORMATS_PERF_DATA_RECORDS_H
#define SM_READ_FORMATS_PERF_DATA_RECORDS_H

#include <zstd.h>

#include "io/input.h"
#include "read/formats/perf/data/layout.h"

/* Records stay where they were read. Their block is used again when the last of them has been let go. */
typedef struct sm_perf_block {
    char *bytes;
    size_t users;
    uint64_t batch; /* the last that took a share */
    struct sm_perf_block *next_free, *next;
} sm_perf_block;

/* Set the first, and zero the rest. */
typedef struct sm_perf_blocks {
    size_t read_bytes; /* how much to read at once */
    sm_perf_block *free, *all;
} sm_perf_blocks;

static inline void sm_perf_block_release(sm_perf_blocks *blocks, sm_perf_block *block)
{
    if (!--block->users) {
        block->next_free = blocks->free;
        blocks->free = block;
    }
}

void sm_perf_blocks_fini(sm_perf_blocks *blocks);

/* What has been read into a block, and not yet taken. */
typedef struct sm_perf_window {
    sm_perf_block *block;
    char *at, *end;
} sm_perf_window;

typedef enum sm_perf_ending {
    SM_PERF_GOES_ON,
    SM_PERF_ENDED,
    SM_PERF_CUT,
    SM_PERF_BAD_SIZE,
    SM_PERF_BAD_ZSTD
} sm_perf_ending;

/* Set the first four, and zero the rest. */
typedef struct sm_perf_records {
    sm_perf_blocks *blocks;
    sm_input *input;
    uint64_t read_offset, end_offset; /* a pipe is at the first already, and the second is UINT64_MAX */

    uint64_t offset; /* of the last record, or of the compressed one that it came from */
    sm_perf_ending ending;
    sm_perf_window raw, unpacked;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    bool has_more_packed;
} sm_perf_records;

/* `*record` is NULL at the end. Otherwise it is whole, and lives until the next call or for as long as the
 * caller counts itself among the users of `*block`. */
sm_status sm_perf_records_next(sm_perf_records *records, const char **record, sm_perf_block **block,
                               sm_error *error);

/* Passes the bytes that follow a record and that its size does not count. `kept`, which may be NULL, gets the
 * first few megabytes. */
sm_status sm_perf_records_skip(sm_perf_records *records, uint64_t size, sm_buffer *kept, sm_error *error);

void sm_perf_records_fini(sm_perf_records *records);

#endif
