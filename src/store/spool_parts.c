/* Two shippers must not join overlapping stretches of a run, so this holds flock() on the folder. */
#include "store/spool_parts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/durable.h"
#include "io/output.h"
#include "read/part_join.h"

static sm_status fail(sm_error *error, const char *verb, const char *path)
{
    return sm_fail(error, SM_ERR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* By way of a name that nobody can guess, since output follows links and PHP's user can make them here. */
static sm_status replace_first(const sm_path *path, sm_slice bytes, sm_error *error)
{
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return fail(error, "replace", path->name);
    sm_buffer hidden = {0};
    sm_buffer_printf(&hidden, "%.*s.stackmill-%016" PRIx64 ".tmp", SM_SLICE_ARGS(sm_path_folder(path)),
                     random);
    sm_output output = {0};
    sm_status status = hidden.status ? hidden.status : sm_output_open(&output, hidden.at, error);
    status = status ? status : sm_output_restrict(&output, path->access, error);
    sm_buffer_add(&output.text, bytes);
    status = status ? status : sm_output_sync(&output, error);
    status = status ? status : sm_output_commit(&output, error);
    if (!status && rename(hidden.at, path->name) != 0) {
        status = fail(error, "replace", path->name);
        unlink(hidden.at);
    }
    sm_output_fini(&output);
    sm_buffer_fini(&hidden);
    return status;
}

/* Each step is on disk before the next, and the last before the joined file can be removed. */
static sm_status remove_held(const sm_path *path, sm_part_range held, sm_error *error)
{
    SM_TRY(sm_durable_sync_parent(path->name, error));
    const sm_part_files *files = path->part_files;
    for (const sm_part_file *file = files->at + 1; file < files->at + files->count; file++) {
        if (file->part >= held.first && file->part <= held.last && unlink(file->name) != 0 && errno != ENOENT)
            return fail(error, "remove", file->name);
    }
    return sm_durable_sync_parent(path->name, error);
}

static sm_status join_in_place(const sm_path *path, const sm_part_files *files, bool *is_ready,
                               sm_error *error)
{
    sm_joined_run joined = {0};
    sm_status status = sm_parts_join(files, true, &joined, error);
    /* If a file has gone, the list is out of date, and the next will do. */
    bool is_current = !status && !joined.has_lost;
    if (is_current && !joined.was_whole)
        status = replace_first(path, sm_buffer_slice(&joined.file), error);
    if (is_current && !status)
        status = remove_held(path, joined.range, error);
    *is_ready = is_current && !status;
    sm_buffer_fini(&joined.file);
    /* One run that cannot be joined must not end the shipper. */
    return status && status != SM_ERR_MEMORY ? SM_ERR_IO : status;
}

sm_status sm_spool_join_parts(const sm_path *path, bool *is_ready, sm_error *error)
{
    sm_part_files files = *path->part_files;
    uint32_t newest = files.at[files.count - 1].part;
    while (files.is_running && files.count && files.at[files.count - 1].part == newest)
        files.count--;
    *is_ready = false;
    if (!files.count)
        return SM_OK;
    sm_buffer name = {0};
    sm_buffer_printf(&name, "%.*s.", SM_SLICE_ARGS(sm_path_folder(path)));
    int folder = name.status ? -1 : open(name.at, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    sm_buffer_fini(&name);
    if (folder < 0)
        return fail(error, "lock the folder of", path->name);
    /* NFS has no such lock for a folder. */
    bool is_ours = flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    sm_status status = is_ours ? join_in_place(path, &files, is_ready, error) : SM_OK;
    close(folder);
    return status;
}
