/* Each change is followed by an fsync() of the folder that names it. */
#include "io/durable.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "io/permissions.h"

static sm_status fail(const char *action, const char *path, sm_error *error)
{
    return sm_fail(error, SM_ERR_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

sm_status sm_durable_sync(const char *path, sm_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    sm_status status = file < 0 || fsync(file) != 0 ? fail("write", path, error) : SM_OK;
    if (file >= 0)
        close(file);
    return status;
}

sm_status sm_durable_sync_parent(const char *path, sm_error *error)
{
    char *copy = strdup(path);
    sm_status status = copy ? sm_durable_sync(dirname(copy), error) : SM_ERR_MEMORY;
    free(copy);
    return status;
}

sm_status sm_durable_restrict(const char *path, sm_access access, sm_error *error)
{
    if (access.readers == SM_READERS_ALL)
        return SM_OK;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_done = file >= 0 && sm_permissions_restrict(file, access) && fsync(file) == 0;
    sm_status status = is_done ? SM_OK : fail("set the permissions of", path, error);
    if (file >= 0)
        close(file);
    return status;
}

static sm_status make_folder(const char *path, sm_access access, sm_error *error)
{
    if (mkdir(path, access.readers == SM_READERS_ALL     ? 0777
                    : access.readers == SM_READERS_GROUP ? 0770
                                                         : 0700) == 0)
        return sm_durable_restrict(path, access, error);
    return errno == EEXIST ? SM_OK : fail("make the folder", path, error);
}

sm_status sm_durable_folder(const char *path, sm_access readable, sm_error *error)
{
    char *copy = strdup(path);
    sm_status status = copy ? SM_OK : SM_ERR_MEMORY;
    for (size_t end = 1; !status && path[end - 1]; end++) {
        if (path[end] && path[end] != '/')
            continue;
        copy[end] = '\0';
        bool is_new = access(copy, F_OK) != 0;
        if (is_new)
            status = make_folder(copy, path[end] ? (sm_access){0} : readable, error);
        /* The last one may be the work of a process that died before this point. */
        if (!status && (is_new || !path[end]))
            status = sm_durable_sync_parent(copy, error);
        copy[end] = path[end];
    }
    free(copy);
    return status;
}

static sm_status write_whole(sm_output *output, const char *path, sm_slice bytes, sm_access access,
                             sm_error *error)
{
    SM_TRY(sm_output_open(output, path, error));
    SM_TRY(sm_output_restrict(output, access, error));
    sm_buffer_add(&output->text, bytes);
    SM_TRY(sm_output_sync(output, error));
    SM_TRY(sm_output_commit(output, error));
    return sm_durable_sync_parent(path, error);
}

sm_status sm_durable_file(const char *path, sm_slice bytes, sm_access access, sm_error *error)
{
    sm_output output;
    sm_status status = write_whole(&output, path, bytes, access, error);
    sm_output_fini(&output);
    return status;
}
