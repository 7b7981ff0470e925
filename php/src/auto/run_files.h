/* The files of one run: one for each part, of which the last is replaced as it grows. */
#ifndef SM_PHP_AUTO_RUN_FILES_H
#define SM_PHP_AUTO_RUN_FILES_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "folder.h"

enum { SM_REMEMBERED_PARTS = 4096 };

typedef struct sm_run_files {
    sm_buffer folder;
    uint64_t max_bytes;
    const char *run_id;
    uint64_t id_high;
    int lock;                       /* the folder, once there is a checkpoint; else -1 */
    sm_folder_file last;            /* the open part's */
    SM_VEC(sm_folder_file) earlier; /* up to SM_REMEMBERED_PARTS, to delete if the run is not kept */
    /* For PHP's thread to log. */
    atomic_int failure;
    atomic_bool has_deleted, has_news;
} sm_run_files;

/* A relative `folder` begins at `base`. */
void sm_run_files_init(sm_run_files *files, const char *base, const char *folder, uint64_t max_bytes);
/* Names the run, and forgets the files of any before. `run_id` is borrowed. */
void sm_run_files_begin(sm_run_files *files, const char *run_id, uint64_t id_high);
void sm_run_files_fini(sm_run_files *files);

/* Each writes the open part. After a checkpoint, readers can tell that the run goes on. */
void sm_run_files_write(sm_run_files *files, sm_slice bytes);
void sm_run_files_checkpoint(sm_run_files *files, sm_slice bytes);
void sm_run_files_close_part(sm_run_files *files);
void sm_run_files_delete(sm_run_files *files);

/* Whether there is something new to log, which only PHP's thread can do. */
bool sm_run_files_has_news(sm_run_files *files);
void sm_run_files_log_news(sm_run_files *files);

#endif
