/* How the PHP extension marks the files of one run. docs/formats/mill.md has the rules. */
#ifndef SM_MODEL_RUN_PARTS_H
#define SM_MODEL_RUN_PARTS_H

#include <fcntl.h>

#include "model/profile.h"

/* Properties. All the files of a run have the same id, of hexadecimal digits, which also ends their names. */
#define SM_PROPERTY_RUN_ID "run_id"
#define SM_PROPERTY_PART "part"             /* from 1; absent from a finished run of one file */
#define SM_PROPERTY_UNFINISHED "unfinished" /* the run went on after the file was written */
#define SM_PROPERTY_PARTS "parts"       /* FIRST-LAST, in place of those two, once a reader has joined them */
#define SM_PROPERTY_TRACE_ID "trace_id" /* of the W3C trace that the request was part of, in lower case */
#define SM_PROPERTY_SLOW "slow"         /* it took stackmill.slow_ms, whatever it was kept for */
#define SM_PROPERTY_HEAP_ID \
    "heap_id" /* the same in the runs of a worker, each of which has all that it holds */
enum { SM_RUN_ID_DIGITS = 32, SM_TRACE_ID_DIGITS = 32 };

/* While a run with files goes on, its process holds this lock on their folder: a read lock on one byte,
 * chosen by the first half of the id. So a reader can tell a run that goes on from one that was killed. */
static inline struct flock sm_run_lock(uint64_t id_high, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(id_high >> 4), .l_len = 1};
}

/* Both ends belong to it. A zeroed one is none. */
typedef struct sm_part_range {
    uint32_t first, last;
} sm_part_range;

sm_part_range sm_part_range_parse(sm_slice text);

/* Which part of its run a file is, or 0; and which parts it was joined from, if any. */
uint32_t sm_profile_part(const sm_profile *profile);
sm_part_range sm_profile_parts(const sm_profile *profile);

/* Marks a profile of one source as a run by itself, made of `count` parts from that range, and says if any
 * are missing. */
sm_status sm_profile_close_parts(sm_profile *profile, sm_part_range range, uint32_t count);

#endif
