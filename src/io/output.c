/* Whole-or-nothing output. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "io/permissions.h"

static sm_status fail(sm_output *output, sm_error *error)
{
    output->failure = errno;
    if (output->failure == ENOMEM)
        return SM_ERR_MEMORY;
    return sm_fail(error, SM_ERR_IO, "cannot write %s: %s", output->name, strerror(output->failure));
}

typedef struct handle_path {
    char at[sizeof "/proc/self/fd/2147483647"];
} handle_path;

static handle_path path_of(int file)
{
    handle_path path;
    snprintf(path.at, sizeof path.at, "/proc/self/fd/%d", file);
    return path;
}

/* A file without a name vanishes however the process ends. NFS and FAT have none, and naming one takes
 * /proc. */
static int open_unnamed(const char *folder)
{
    int file = open(*folder ? folder : ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (file < 0 || access(path_of(file).at, F_OK) == 0)
        return file;
    close(file);
    return -1;
}

/* The name starts with a dot, so that a folder read as input leaves it out. */
static sm_status open_temporary(sm_output *output, const struct stat *existing, sm_error *error)
{
    uint64_t random;
    output->target = existing ? realpath(output->name, NULL) : strdup(output->name);
    if (!output->target || getentropy(&random, sizeof random) != 0 ||
        (existing && access(output->target, W_OK) != 0))
        return fail(output, error);
    sm_slice folder = sm_slice_of(output->target);
    folder.size -= sm_slice_basename(folder).size;
    sm_buffer_printf(&output->temporary, "%.*s", SM_SLICE_ARGS(folder));
    SM_TRY(output->temporary.status);
    output->file = open_unnamed(output->temporary.at);
    output->owns_file = output->is_unnamed = output->file >= 0;
    sm_buffer_printf(&output->temporary, ".stackmill-%016" PRIx64 ".tmp", random);
    if (!output->is_unnamed && !output->temporary.status)
        output->file = open(output->temporary.at, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (output->file < 0 || output->temporary.status) {
        output->temporary.count = 0;
        return output->temporary.status ? output->temporary.status : fail(output, error);
    }
    output->owns_file = true;
    return existing && fchmod(output->file, existing->st_mode & 0777) != 0 ? fail(output, error) : SM_OK;
}

/* The descriptor that a path such as /dev/fd/1 stands for, perhaps by way of links; otherwise -1. */
static int descriptor_of(sm_slice path)
{
    enum { MAX_LINKS = 8 };
    char targets[2][PATH_MAX];
    for (int links = 0; links < MAX_LINKS && path.size; links++) {
        uint64_t number;
        if (sm_slice_is(path, "/dev/stdout"))
            return STDOUT_FILENO;
        if (sm_slice_skip(&path, "/dev/fd/") || sm_slice_skip(&path, "/proc/self/fd/") ||
            sm_slice_skip(&path, "/proc/thread-self/fd/"))
            return sm_parse_u64(path, &number) && number <= INT_MAX ? (int)number : -1;
        char *target = targets[links % 2];
        ssize_t size = readlink(path.at, target, PATH_MAX - 1);
        target[size < 0 ? 0 : size] = '\0';
        path = sm_slice_of(*target == '/' ? target : "");
    }
    return -1;
}

sm_status sm_output_open(sm_output *output, const char *path, sm_error *error)
{
    *output = (sm_output){.has_file = true, .file = STDOUT_FILENO, .name = "standard output"};
    if (!path || strcmp(path, "-") == 0)
        return SM_OK;
    output->name = path;
    /* Opening it again would lose its place in the file, and replacing the file would lose a log. */
    output->file = descriptor_of(sm_slice_of(path));
    if (output->file >= 0)
        return fcntl(output->file, F_GETFD) < 0 ? fail(output, error) : SM_OK;
    struct stat existing;
    if (stat(path, &existing) != 0)
        return open_temporary(output, NULL, error);
    if (S_ISREG(existing.st_mode))
        return open_temporary(output, &existing, error);
    output->file = open(path, O_WRONLY | O_CLOEXEC);
    output->owns_file = output->file >= 0;
    return output->owns_file ? SM_OK : fail(output, error);
}

sm_status sm_output_restrict(sm_output *output, sm_access access, sm_error *error)
{
    return !output->temporary.count || sm_permissions_restrict(output->file, access) ? SM_OK
                                                                                     : fail(output, error);
}

/* Whoever shares our standard output may have made it non-blocking. */
static bool can_try_again(int file)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    return poll(&(struct pollfd){file, .events = POLLOUT}, 1, -1) >= 0 || errno == EINTR;
}

sm_status sm_output_flush(sm_output *output, sm_error *error)
{
    SM_TRY(output->text.status);
    if (output->max_bytes && output->text.count > output->max_bytes)
        return sm_fail(error, SM_ERR_LIMIT, "the file would be over %zu bytes; write it with a command",
                       output->max_bytes);
    if (!output->has_file)
        return SM_OK;
    for (sm_slice rest = sm_buffer_slice(&output->text); rest.size;) {
        ssize_t written = write(output->file, rest.at, rest.size);
        if (written >= 0)
            rest = sm_slice_from(rest, (size_t)written);
        else if (!can_try_again(output->file))
            return fail(output, error);
    }
    output->text.count = 0;
    return SM_OK;
}

/* A link cannot replace a file, so even an unnamed one goes by way of the temporary name. */
static sm_status complete(sm_output *output, sm_error *error)
{
    SM_TRY(sm_output_flush(output, error));
    if (output->is_unnamed &&
        linkat(AT_FDCWD, path_of(output->file).at, AT_FDCWD, output->temporary.at, AT_SYMLINK_FOLLOW) != 0)
        return fail(output, error);
    output->is_unnamed = false;
    return SM_OK;
}

sm_status sm_output_sync(sm_output *output, sm_error *error)
{
    SM_TRY(complete(output, error));
    return fsync(output->file) == 0 ? SM_OK : fail(output, error);
}

sm_status sm_output_commit(sm_output *output, sm_error *error)
{
    SM_TRY(complete(output, error));
    if (!output->owns_file)
        return SM_OK;
    output->owns_file = false;
    if (close(output->file) != 0 ||
        (output->temporary.count && rename(output->temporary.at, output->target) != 0))
        return fail(output, error);
    output->temporary.count = 0;
    return SM_OK;
}

void sm_output_fini(sm_output *output)
{
    if (output->owns_file)
        close(output->file);
    if (output->temporary.count && !output->is_unnamed)
        unlink(output->temporary.at);
    free(output->target);
    sm_buffer_fini(&output->temporary);
    sm_buffer_fini(&output->text);
    *output = (sm_output){0};
}
