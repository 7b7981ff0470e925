/* Making and removing a private folder. */
#include "io/private_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

const char *sm_temporary_folder(const char *forbidden)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder == '/' && !strpbrk(folder, forbidden) ? folder : P_tmpdir;
}

sm_status sm_private_folder_make(sm_buffer *path, const char *parent, const char *prefix, sm_error *error)
{
    sm_buffer_printf(path, "%s/%sXXXXXX", parent, prefix);
    if (!path->status && mkdtemp(path->at))
        return SM_OK;
    path->count = 0;
    return sm_fail(error, SM_ERR_IO, "cannot make a folder in %s: %s", parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)entry, (void)kind, (void)place;
    remove(path);
    return 0;
}

void sm_private_folder_remove(sm_buffer *path)
{
    enum { OPEN_FOLDERS = 4 };
    if (path->count)
        nftw(path->at, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    sm_buffer_fini(path);
}

sm_status sm_private_file_open(FILE **file, sm_error *error)
{
    const char *folder = sm_temporary_folder("");
    sm_buffer path = {0};
    sm_buffer_printf(&path, "%s/stackmill-XXXXXX", folder);
    int descriptor = path.status ? -1 : mkostemp(path.at, O_CLOEXEC);
    *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    sm_status status =
        *file ? SM_OK : sm_fail(error, SM_ERR_IO, "cannot make a file in %s: %s", folder, strerror(errno));
    if (descriptor >= 0)
        unlink(path.at);
    if (descriptor >= 0 && !*file)
        close(descriptor);
    sm_buffer_fini(&path);
    return status;
}
