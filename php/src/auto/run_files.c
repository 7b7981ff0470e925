/* Keeping track of a run's files, and of what went wrong in writing them. */
#include "run_files.h"

#include <errno.h>
#include <unistd.h>

#include "../log.h"
#include "model/run_parts.h"

void sm_run_files_init(sm_run_files *files, const char *base, const char *folder, uint64_t max_bytes)
{
    *files = (sm_run_files){.max_bytes = max_bytes, .lock = -1};
    if (*folder != '/')
        sm_buffer_printf(&files->folder, "%s/", base);
    sm_buffer_text(&files->folder, folder);
    sm_buffer_string(&files->folder);
}

static void unlock(sm_run_files *files)
{
    if (files->lock >= 0)
        close(files->lock);
    files->lock = -1;
}

void sm_run_files_begin(sm_run_files *files, const char *run_id, uint64_t id_high)
{
    unlock(files);
    files->run_id = run_id;
    files->id_high = id_high;
    files->last = (sm_folder_file){0};
    files->earlier.count = 0;
}

void sm_run_files_fini(sm_run_files *files)
{
    unlock(files);
    sm_buffer_fini(&files->folder);
    SM_VEC_FINI(&files->earlier);
}

void sm_run_files_write(sm_run_files *files, sm_slice bytes)
{
    bool has_deleted = false;
    int failure = files->folder.status ? ENOMEM
                                       : sm_folder_save(files->folder.at, files->run_id, bytes,
                                                        files->max_bytes, &files->last, &has_deleted);
    if (failure)
        files->failure = failure;
    if (has_deleted)
        files->has_deleted = true;
    if (failure || has_deleted)
        files->has_news = true;
}

void sm_run_files_checkpoint(sm_run_files *files, sm_slice bytes)
{
    /* The lock belongs to this descriptor, so it ends with the process, however that ends. */
    if (files->lock < 0 && !files->folder.status) {
        files->lock = sm_folder_open(files->folder.at, O_RDONLY);
        struct flock lock = sm_run_lock(files->id_high, F_RDLCK);
        if (files->lock >= 0)
            fcntl(files->lock, F_OFD_SETLK, &lock);
    }
    sm_run_files_write(files, bytes);
}

void sm_run_files_close_part(sm_run_files *files)
{
    if (*files->last.name && files->earlier.count < SM_REMEMBERED_PARTS)
        (void)SM_VEC_PUSH(&files->earlier, files->last);
    files->last = (sm_folder_file){0};
}

void sm_run_files_delete(sm_run_files *files)
{
    sm_run_files_close_part(files);
    for (size_t i = 0; i < files->earlier.count; i++)
        sm_folder_delete(files->folder.at, &files->earlier.at[i]);
}

bool sm_run_files_has_news(sm_run_files *files)
{
    return atomic_exchange(&files->has_news, false);
}

void sm_run_files_log_news(sm_run_files *files)
{
    int failure = atomic_exchange(&files->failure, 0);
    const char *folder = files->folder.status ? "its folder" : files->folder.at;
    if (failure)
        sm_log_once("cannot write a profile to %s: %s", folder, strerror(failure));
    if (atomic_exchange(&files->has_deleted, false))
        sm_log_once("%s has reached stackmill.max_dir_size, so its oldest profiles are being deleted",
                    folder);
}
