/* Making output no more readable than its input. */
#ifndef SM_IO_PERMISSIONS_H
#define SM_IO_PERMISSIONS_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/access.h"

/* By the file's own permissions. A pipe or a device restricts nothing. */
sm_access sm_permissions_read(const char *path, const struct stat *file);

/* Whether every user can reach the path, and has these of the bits S_IRWXO there. */
bool sm_permissions_let_all(const char *path, mode_t bits);

/* Takes away all the permissions of those who may not read. For a group, the file or folder becomes that
 * group's, or private if it cannot. False, with errno, on failure. */
bool sm_permissions_restrict(int file, sm_access access);

#endif
