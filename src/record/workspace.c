/* Making that folder, and filling it. Modes are set outright, since the umask must not narrow them. */
#include "record/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "io/input.h"
#include "io/output.h"
#include "io/permissions.h"
#include "io/private_folder.h"

enum { PASSABLE = 0711, LISTABLE = 0755, READABLE = 0644, WRITABLE = 01777 };

static bool may_change_user(void)
{
    return geteuid() == 0;
}

static sm_status fail(sm_error *error, const char *verb, const char *path)
{
    return sm_fail(error, SM_ERR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

static sm_status make_folder(const sm_buffer *path, mode_t mode, sm_error *error)
{
    SM_TRY(path->status);
    return mkdir(path->at, S_IRWXU) == 0 && (!may_change_user() || chmod(path->at, mode) == 0)
               ? SM_OK
               : fail(error, "make", path->at);
}

sm_status sm_workspace_make(sm_workspace *space, sm_error *error)
{
    /* A colon would split it in PHP_INI_SCAN_DIR, and the others cannot be quoted in a setting. */
    const char *parent = sm_temporary_folder(":'\r\n");
    if (may_change_user() && !sm_permissions_let_all(parent, S_IXOTH))
        parent = P_tmpdir;
    SM_TRY(sm_private_folder_make(&space->outer, parent, "stackmill-record-", error));
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret) != 0 ||
        (may_change_user() && chmod(space->outer.at, PASSABLE) != 0))
        return fail(error, "make a folder in", space->outer.at);
    sm_buffer_printf(&space->folder, "%s/%016" PRIx64 "%016" PRIx64, space->outer.at, secret[0], secret[1]);
    return make_folder(&space->folder, LISTABLE, error);
}

void sm_workspace_fini(sm_workspace *space)
{
    sm_private_folder_remove(&space->outer);
    sm_buffer_fini(&space->folder);
    sm_buffer_fini(&space->profiles);
}

sm_status sm_workspace_write(const sm_workspace *space, const char *name, sm_slice bytes, sm_error *error)
{
    sm_buffer path = {0};
    sm_output file = {0};
    sm_buffer_printf(&path, "%s/%s", space->folder.at, name);
    sm_status status = path.status ? path.status : sm_output_open(&file, path.at, error);
    sm_buffer_add(&file.text, bytes);
    status = status ? status : sm_output_commit(&file, error);
    if (!status && may_change_user() && chmod(path.at, READABLE) != 0)
        status = fail(error, "write", path.at);
    sm_output_fini(&file);
    sm_buffer_fini(&path);
    return status;
}

sm_status sm_workspace_share_library(const sm_workspace *space, sm_buffer *path, sm_error *error)
{
    struct statvfs system;
    /* Where nothing may be executed, a copy would serve nobody, and the original serves root at least. */
    if (!may_change_user() || sm_permissions_let_all(path->at, S_IROTH) ||
        statvfs(space->folder.at, &system) != 0 || (system.f_flag & ST_NOEXEC))
        return SM_OK;
    sm_buffer bytes = {0};
    sm_status status = sm_input_read_whole(path->at, &bytes, error);
    status = status ? status : sm_workspace_write(space, "stackmill.so", sm_buffer_slice(&bytes), error);
    sm_buffer_fini(&bytes);
    SM_TRY(status);
    path->count = 0;
    sm_buffer_printf(path, "%s/stackmill.so", space->folder.at);
    return path->status;
}

sm_status sm_workspace_open_profiles(sm_workspace *space, sm_error *error)
{
    space->profiles.count = 0;
    sm_buffer_printf(&space->profiles, "%s/%u", space->folder.at, ++space->profile_folders);
    return make_folder(&space->profiles, WRITABLE, error);
}

/* A link would have us read, as root, whatever a command that has dropped root points it at. */
static sm_status add_if_regular(const sm_workspace *space, const char *name, sm_paths *paths, sm_error *error)
{
    sm_buffer path = {0};
    struct stat file;
    sm_buffer_printf(&path, "%s/%s", space->profiles.at, name);
    sm_status status = path.status;
    if (!status && !sm_path_is_left_out(sm_slice_of(name)) && lstat(path.at, &file) == 0 &&
        S_ISREG(file.st_mode))
        status = sm_paths_add(paths, path.at, error);
    sm_buffer_fini(&path);
    return status;
}

sm_status sm_workspace_collect_profiles(const sm_workspace *space, sm_paths *paths, sm_error *error)
{
    struct dirent **entries;
    const char *folder = space->profiles.at;
    int count = chmod(folder, S_IRWXU) == 0 ? scandir(folder, &entries, NULL, alphasort) : -1;
    if (count < 0)
        return fail(error, "read", folder);
    sm_status status = SM_OK;
    for (int i = 0; i < count; i++) {
        status = status ? status : add_if_regular(space, entries[i]->d_name, paths, error);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}
