/* Modes and groups. */
#include "io/permissions.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

sm_access sm_permissions_read(const char *path, const struct stat *file)
{
    bool is_kept = S_ISREG(file->st_mode) || S_ISDIR(file->st_mode);
    if (!is_kept || ((file->st_mode & S_IRGRP) && (file->st_mode & S_IROTH)))
        return (sm_access){.readers = SM_READERS_ALL};
    /* With an access control list, the group's bits are only a limit on its entries. */
    if (!(file->st_mode & S_IRGRP) || getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
        return (sm_access){.readers = SM_READERS_OWNER};
    return (sm_access){SM_READERS_GROUP, file->st_gid};
}

bool sm_permissions_let_all(const char *path, mode_t bits)
{
    char rest[PATH_MAX];
    if (!realpath(path, rest))
        return false;
    for (char *slash; (slash = strrchr(rest, '/')); *slash = '\0', bits = S_IXOTH) {
        struct stat file;
        if (stat(rest, &file) != 0 || (file.st_mode & bits) != bits)
            return false;
    }
    return true;
}

bool sm_permissions_restrict(int file, sm_access access)
{
    struct stat now;
    if (access.readers == SM_READERS_ALL)
        return true;
    if (fstat(file, &now) != 0)
        return false;
    bool has_group = access.readers == SM_READERS_GROUP &&
                     (now.st_gid == access.group || fchown(file, (uid_t)-1, access.group) == 0);
    mode_t mode = now.st_mode & ALLPERMS & ~(mode_t)(S_IRWXO | (has_group ? 0 : S_IRWXG));
    /* FAT and its like have no permissions to restrict. */
    return mode == (now.st_mode & ALLPERMS) || fchmod(file, mode) == 0 ||
           (now.st_uid != geteuid() && errno == EPERM) || errno == ENOTSUP;
}
