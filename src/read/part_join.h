/* Making one .mill file, in memory, of the parts of a run. */
#ifndef SM_READ_PART_JOIN_H
#define SM_READ_PART_JOIN_H

#include "io/paths.h"
#include "model/run_parts.h"

/* Start with a zeroed one, and free `file`. */
typedef struct sm_joined_run {
    sm_buffer file;      /* empty if all the files have gone */
    sm_part_range range; /* of the parts that it stands for */
    bool was_whole;      /* the first file is a run by itself, and `file` is its copy */
    bool has_lost;       /* some file has gone */
} sm_joined_run;

sm_status sm_parts_join(const sm_part_files *files, bool with_events, sm_joined_run *joined, sm_error *error);

/* Reads one such file into `bytes`, and from there into a profile, with all its detail. Both are emptied
 * first. */
sm_status sm_part_file_read(const char *name, bool with_events, sm_buffer *bytes, sm_profile *profile,
                            sm_error *error);

#endif
