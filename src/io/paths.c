/* Listing input files. */
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/dates.h"
#include "base/dict.h"
#include "io/permissions.h"

bool sm_path_is_left_out(sm_slice name)
{
    static const char *const endings[] = {"~",     "#",        ".tmp", ".temp",
                                          ".part", ".partial", ".swp", ".crdownload"};
    for (size_t i = 0; i < SM_COUNT(endings); i++) {
        if (sm_slice_ends(name, endings[i]))
            return true;
    }
    return sm_slice_starts(name, ".");
}

sm_path sm_path_of(const char *name, const struct stat *status)
{
    sm_path path = {name, .is_regular = S_ISREG(status->st_mode), .is_bundle = S_ISDIR(status->st_mode)};
    path.size_bytes = path.is_regular ? (uint64_t)status->st_size : 0;
    path.changed_ns = path.is_regular || path.is_bundle ? sm_timespec_ns(status->st_mtim) : 0;
    path.access = sm_permissions_read(name, status);
    return path;
}

bool sm_file_has_gone(const char *name)
{
    return access(name, F_OK) != 0 && errno == ENOENT;
}

bool sm_file_is_regular(const char *name)
{
    struct stat status;
    return stat(name, &status) == 0 && S_ISREG(status.st_mode);
}

int64_t sm_path_made_ns(const sm_path *path)
{
    struct statx status;
    bool is_known =
        statx(AT_FDCWD, path->name, 0, STATX_BTIME, &status) == 0 && (status.stx_mask & STATX_BTIME);
    return is_known ? sm_timespec_ns((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec})
                    : 0;
}

static sm_status push(sm_paths *paths, const char *name, const struct stat *status)
{
    sm_path path = sm_path_of(name, status);
    struct stat redirected;
    if (strcmp(name, "-") == 0 && fstat(STDIN_FILENO, &redirected) == 0) {
        sm_path file = sm_path_of("/dev/stdin", &redirected);
        path.changed_ns = file.changed_ns;
        path.access = file.access;
    }
    path.name = sm_arena_copy(&paths->names, sm_slice_of(name));
    path.operand = paths->operand_count;
    return path.name ? SM_VEC_PUSH(&paths->list, path) : SM_ERR_MEMORY;
}

sm_status sm_path_holds(const char *folder, const char *name, bool *holds)
{
    sm_buffer marker = {0};
    sm_buffer_printf(&marker, "%s/%s", folder, name);
    sm_status status = marker.status;
    *holds = !status && access(marker.at, F_OK) == 0;
    sm_buffer_fini(&marker);
    return status;
}

/* "data" and "data.0" could be any files. perf's parts are bare records, and only "data" has a header. */
static bool starts_as_perf_data(const char *folder, const char *name)
{
    char magic[8] = "";
    int parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int file = parent < 0 ? -1 : openat(parent, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool does =
        file >= 0 && pread(file, magic, sizeof magic, 0) > 0 && memcmp(magic, "PERFILE2", sizeof magic) == 0;
    if (file >= 0)
        close(file);
    if (parent >= 0)
        close(parent);
    return does;
}

sm_status sm_path_bundle_format(const char *folder, const char **format)
{
    bool has_log, has_parts, has_kernel;
    SM_TRY(sm_path_holds(folder, "log.xml", &has_log));
    SM_TRY(sm_path_holds(folder, "data.0", &has_parts));
    SM_TRY(sm_path_holds(folder, "kcore_dir", &has_kernel));
    bool is_perf = (has_kernel || (has_parts && !starts_as_perf_data(folder, "data.0"))) &&
                   starts_as_perf_data(folder, "data");
    *format = has_log ? "gprofng" : is_perf ? "perf-data" : NULL;
    return SM_OK;
}

static sm_status enter_folder(sm_paths *paths, FTS *walk, FTSENT *entry)
{
    const char *format;
    SM_TRY(sm_path_bundle_format(entry->fts_path, &format));
    if (!format)
        return SM_OK;
    fts_set(walk, entry, FTS_SKIP);
    return push(paths, entry->fts_path, entry->fts_statp);
}

typedef struct file_key {
    uint64_t device, inode;
} file_key;

typedef SM_DICT(file_key) file_set;

static sm_status is_unwanted(file_set *seen, const FTSENT *entry, bool *unwanted)
{
    *unwanted = entry->fts_level > 0 && sm_path_is_left_out(sm_slice_of(entry->fts_name));
    if (*unwanted || (entry->fts_info != FTS_F && entry->fts_info != FTS_D))
        return SM_OK;
    uint32_t before = seen->count, row;
    SM_TRY(SM_DICT_INTERN(seen, (&(file_key){entry->fts_statp->st_dev, entry->fts_statp->st_ino}), &row));
    *unwanted = row < before;
    return SM_OK;
}

static sm_status visit(sm_paths *paths, file_set *seen, FTS *walk, FTSENT *entry, sm_error *error)
{
    bool unwanted;
    SM_TRY(is_unwanted(seen, entry, &unwanted));
    if (unwanted) {
        fts_set(walk, entry, FTS_SKIP);
        return SM_OK;
    }
    if (entry->fts_level > 0 && entry->fts_info == FTS_NS && entry->fts_errno == ENOENT)
        return SM_OK; /* it has gone since its folder was read */
    switch (entry->fts_info) {
    case FTS_F:
        return push(paths, entry->fts_path, entry->fts_statp);
    case FTS_D:
        return enter_folder(paths, walk, entry);
    case FTS_SLNONE: /* reading will say that it has gone */
        return push(paths, entry->fts_path, &(struct stat){.st_mode = S_IFREG | S_IRWXU});
    case FTS_DNR:
    case FTS_NS:
    case FTS_ERR:
        return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", entry->fts_path,
                       strerror(entry->fts_errno ? entry->fts_errno : ENOENT));
    default: /* a folder on the way back, a link that loops, a socket */
        return SM_OK;
    }
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static sm_status add_folder(sm_paths *paths, const char *folder, sm_error *error)
{
    size_t before = paths->list.count;
    int64_t now_ns = sm_clock_ns(CLOCK_REALTIME);
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return SM_ERR_MEMORY;
    sm_status status = SM_OK;
    file_set seen = {0};
    for (FTSENT *entry; !status && (entry = fts_read(walk));)
        status = visit(paths, &seen, walk, entry, error);
    if (!status && errno)
        status = sm_fail(error, SM_ERR_IO, "cannot read %s: %s", folder, strerror(errno));
    fts_close(walk);
    SM_DICT_FINI(&seen);
    for (size_t i = before; i < paths->list.count; i++)
        paths->list.at[i].listed_ns = now_ns;
    if (!status && paths->list.count == before)
        return sm_fail(error, SM_ERR_NOT_FOUND,
                       "%s: the folder is empty, but for any dot files and temporary files", folder);
    return status;
}

sm_status sm_paths_add(sm_paths *paths, const char *operand, sm_error *error)
{
    struct stat status = {0};
    if (strcmp(operand, "-") != 0 && stat(operand, &status) != 0)
        return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", operand, strerror(errno));
    SM_TRY(S_ISDIR(status.st_mode) ? add_folder(paths, operand, error) : push(paths, operand, &status));
    paths->operand_count++;
    return SM_OK;
}

void sm_paths_fini(sm_paths *paths)
{
    SM_VEC_FINI(&paths->list);
    sm_arena_fini(&paths->names);
}
