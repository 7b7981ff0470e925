/* How the PHP extension marks the files of one run. docs/formats/mill.md has the rules. */
#ifndef SM_MODEL_RUN_PARTS_H
#define SM_MODEL_RUN_PARTS_H

#include <fcntl.h>
#include <stdint.h>

/* Properties. All the files of a run have the same id, of hexadecimal digits, which also ends their names. */
#define SM_PROPERTY_RUN_ID "run_id"
#define SM_PROPERTY_PART "part"             /* from 1; absent from a finished run of one file */
#define SM_PROPERTY_UNFINISHED "unfinished" /* the run went on after the file was written */
enum { SM_RUN_ID_DIGITS = 32 };

/* While a run with files goes on, its process holds this lock on their folder: a read lock on one byte,
 * chosen by the first half of the id. So a reader can tell a run that goes on from one that was killed. */
static inline struct flock sm_run_lock(uint64_t id_high, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(id_high >> 4), .l_len = 1};
}

#endif
