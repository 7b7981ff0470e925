/* The folder of profiles, which many processes write to at once. */
#ifndef SM_PHP_AUTO_FOLDER_H
#define SM_PHP_AUTO_FOLDER_H

#include <stdint.h>

#include "base/slice.h"
#include "model/run_parts.h"

/* A profile in the folder; zeroed if there is none yet. */
typedef struct sm_folder_file {
    char name[sizeof "php-20240131T235959.123456Z-.mill" + SM_RUN_ID_DIGITS];
    uint64_t size_bytes;
} sm_folder_file;

/* As open(). Makes the folder if its parent exists. */
int sm_folder_open(const char *path, int flags);

/* Writes a file or replaces it, whole or not at all. If the profiles then take more than `max_bytes` (0 is no
 * limit), deletes the oldest and sets `*has_deleted`. Never waits for a lock. Returns an errno. */
int sm_folder_save(const char *path, const char *run_id, sm_slice bytes, uint64_t max_bytes,
                   sm_folder_file *file, bool *has_deleted);
void sm_folder_delete(const char *path, const sm_folder_file *file);

#endif
