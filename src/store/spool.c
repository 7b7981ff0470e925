/* Finding the finished files of a watched folder, and taking them out of it. */
#include "store/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dates.h"
#include "io/durable.h"
#include "read/part_list.h"
#include "store/claim.h"
#include "store/folder/layout.h"
#include "store/spool_parts.h"

#define ASIDE_NAME ".unreadable"

/* How long the first part of a run that goes on waits for the run to end. */
enum { PATIENCE_MS = 10 * 60 * 1000 };
enum { BLIND_SETTLE_MS = 60000, NS_PER_MS = 1000000, ASIDE_MODE = 0750 };

static sm_status fail(sm_error *error, const char *verb, const char *path, int failure)
{
    return sm_fail(error, SM_ERR_IO, "cannot %s %s: %s", verb, path, strerror(failure));
}

static sm_spool_mark mark_of(const struct stat *file)
{
    return (sm_spool_mark){file->st_dev, file->st_ino, (uint64_t)file->st_size,
                           sm_timespec_ns(file->st_mtim)};
}

static bool is_marked(const struct stat *file, const sm_spool_mark *mark)
{
    return file->st_dev == mark->device && file->st_ino == mark->inode &&
           (uint64_t)file->st_size == mark->size_bytes && sm_timespec_ns(file->st_mtim) == mark->changed_ns;
}

/* A time in the future counts too, or a file from a host with a wrong clock would wait for it. */
static bool is_older(int64_t changed_ns, int limit_ms)
{
    int64_t age_ms = (sm_clock_ns(CLOCK_REALTIME) - changed_ns) / NS_PER_MS;
    return age_ms >= limit_ms || age_ms <= -limit_ms;
}

/* Linux refuses a read lease while anyone has the file open for writing. Only the file's owner may ask, so
 * for others a long silence has to do. */
static bool is_settled(const char *path, int64_t changed_ns)
{
    if (!is_older(changed_ns, SM_SPOOL_SETTLE_MS))
        return false;
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == EACCES || is_older(changed_ns, BLIND_SETTLE_MS);
    int failure = fcntl(file, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
    close(file);
    return !failure || (failure != EAGAIN && is_older(changed_ns, BLIND_SETTLE_MS));
}

/* `*path` becomes the new one, which the spool owns; or NULL if another shipper was first. */
static sm_status rename_to(sm_spool *spool, const char **path, sm_claim claim, sm_error *error)
{
    sm_buffer text = {0};
    sm_claim_add_path(&text, &claim);
    const char *old = *path;
    *path = text.status ? NULL : sm_arena_copy(&spool->paths.names, sm_buffer_slice(&text));
    sm_buffer_fini(&text);
    if (!*path)
        return SM_ERR_MEMORY;
    if (rename(old, *path) == 0)
        return SM_OK;
    *path = NULL;
    return errno == ENOENT ? SM_OK : fail(error, "rename", old, errno);
}

static sm_status take(sm_spool *spool, const char **path, uint64_t inode, uint64_t begin, sm_error *error)
{
    return rename_to(spool, path,
                     (sm_claim){SM_CLAIM_TAKEN, sm_claim_of(*path).original, inode, .begin = begin}, error);
}

/* `*path` becomes NULL unless the file is now sealed, and `file` is kept up to date. */
static sm_status seal(sm_spool *spool, const char **path, struct stat *file, sm_error *error)
{
    for (sm_claim claim; *path && (claim = sm_claim_of(*path)).state != SM_CLAIM_SEALED;) {
        sm_spool_mark mark = mark_of(file);
        if (!is_settled(*path, mark.changed_ns)) {
            spool->has_unsettled = true;
            *path = NULL;
        } else if (claim.state == SM_CLAIM_FREE) {
            SM_TRY(take(spool, path, mark.inode, 0, error));
        } else if (lstat(*path, file) == 0 && is_marked(file, &mark)) {
            claim.state = SM_CLAIM_SEALED;
            claim.begin *= claim.begin <= mark.size_bytes; /* or else its writer has begun anew */
            claim.end = mark.size_bytes;
            claim.changed_ns = (uint64_t)mark.changed_ns;
            SM_TRY(rename_to(spool, path, claim, error));
        }
        if (*path && (lstat(*path, file) != 0 || !S_ISREG(file->st_mode)))
            *path = NULL;
    }
    return SM_OK;
}

static sm_status add_file(sm_spool *spool, FTSENT *entry, sm_error *error)
{
    struct stat file = *entry->fts_statp;
    const char *name = sm_arena_copy(&spool->paths.names, sm_slice_of(entry->fts_path));
    if (!name)
        return SM_ERR_MEMORY;
    /* No part of a .mill file can pass for the whole, so it need not wait. */
    bool is_piece = !sm_slice_ends(sm_slice_of(name), ".mill");
    if (is_piece)
        SM_TRY(seal(spool, &name, &file, error));
    if (!name)
        return SM_OK;
    sm_path path = sm_path_of(name, &file);
    if (is_piece) {
        sm_claim claim = sm_claim_of(name);
        path.is_piece = true;
        path.offset_bytes = claim.begin;
        path.size_bytes = claim.end - claim.begin;
        path.changed_ns = (int64_t)claim.changed_ns;
        entry->fts_parent->fts_number = true;
    }
    path.is_spooled = true;
    path.operand = spool->marks.count; /* by which it finds its mark again, once runs are grouped */
    SM_TRY(SM_VEC_PUSH(&spool->marks, mark_of(&file)));
    return SM_VEC_PUSH(&spool->paths.list, path);
}

static sm_status enter_folder(FTS *walk, FTSENT *entry)
{
    const char *bundle_format;
    bool is_store;
    SM_TRY(sm_path_bundle_format(entry->fts_path, &bundle_format));
    SM_TRY(sm_path_holds(entry->fts_path, SM_FOLDER_MARKER, &is_store));
    if (bundle_format || is_store)
        fts_set(walk, entry, FTS_SKIP);
    return SM_OK;
}

static sm_status visit(sm_spool *spool, FTS *walk, FTSENT *entry, sm_error *error)
{
    if (entry->fts_level > 0 && sm_path_is_left_out(sm_slice_of(entry->fts_name))) {
        fts_set(walk, entry, FTS_SKIP);
        return SM_OK;
    }
    switch (entry->fts_info) {
    case FTS_F:
        return add_file(spool, entry, error);
    case FTS_DP: /* its sealed names must outlast a loss of power, as what is shipped of them will */
        return entry->fts_number ? sm_durable_sync(entry->fts_path, error) : SM_OK;
    case FTS_D:
        return enter_folder(walk, entry);
    case FTS_DNR:
    case FTS_NS:
    case FTS_ERR:
        return entry->fts_level > 0 && entry->fts_errno == ENOENT
                   ? SM_OK
                   : fail(error, "read", entry->fts_path, entry->fts_errno);
    default: /* a folder on the way back, a link, a pipe */
        return SM_OK;
    }
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* For a path with `part_files`. It and its mark become those of the joined file, if that `*is_ready`. */
static sm_status join_parts(sm_spool *spool, sm_path *path, sm_spool_mark *mark, bool *is_ready,
                            sm_error *error)
{
    const sm_part_files *files = path->part_files;
    *is_ready = false;
    if (!files->is_partly_listed && (!files->is_running || is_older(path->changed_ns, PATIENCE_MS)))
        SM_TRY(sm_spool_join_parts(path, is_ready, error));
    struct stat file;
    *is_ready = *is_ready && lstat(path->name, &file) == 0;
    spool->has_unsettled |= !*is_ready && !files->is_running;
    if (*is_ready) {
        *mark = mark_of(&file);
        path->size_bytes = mark->size_bytes;
        path->part_files = NULL;
    }
    return SM_OK;
}

/* Leaves in the list only files that are runs by themselves. */
static sm_status settle_runs(sm_spool *spool, sm_error *error)
{
    sm_status status = sm_paths_group_parts(&spool->paths, 0, error);
    size_t count = status ? 0 : spool->paths.list.count;
    const sm_spool_mark *listed = spool->marks.at;
    spool->paths.list.count = 0;
    spool->marks = (sm_spool_marks){0};
    for (size_t i = 0; i < count && status != SM_ERR_MEMORY; i++) {
        sm_path path = spool->paths.list.at[i];
        sm_spool_mark mark = listed[path.operand];
        bool is_ready = true;
        sm_status step = path.part_files ? join_parts(spool, &path, &mark, &is_ready, error) : SM_OK;
        if (is_ready && !(step = SM_VEC_PUSH(&spool->marks, mark)))
            spool->paths.list.at[spool->paths.list.count++] = path;
        status = step ? step : status;
    }
    free((void *)listed);
    return status;
}

sm_status sm_spool_list(sm_spool *spool, sm_error *error)
{
    sm_spool_fini(spool);
    spool->paths.operand_count = 1;
    FTS *walk = fts_open((char *const[]){(char *)spool->folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_XDEV | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return SM_ERR_MEMORY;
    sm_status status = SM_OK;
    for (FTSENT *entry; status != SM_ERR_MEMORY && (entry = fts_read(walk));) {
        sm_status visited = visit(spool, walk, entry, error);
        status = visited ? visited : status;
    }
    if (!status && errno)
        status = fail(error, "read", spool->folder, errno);
    fts_close(walk);
    sm_status settled = settle_runs(spool, error);
    return settled ? settled : status;
}

static bool is_unchanged(const sm_spool *spool, size_t file)
{
    struct stat now;
    return lstat(spool->paths.list.at[file].name, &now) == 0 && is_marked(&now, &spool->marks.at[file]);
}

bool sm_spool_is_final(sm_spool *spool, size_t file)
{
    if (!is_unchanged(spool, file))
        return false;
    bool is_final = is_settled(spool->paths.list.at[file].name, spool->marks.at[file].changed_ns);
    spool->has_unsettled |= !is_final;
    return is_final;
}

sm_status sm_spool_remove(sm_spool *spool, size_t file, sm_error *error)
{
    const sm_path *listed = &spool->paths.list.at[file];
    const sm_spool_mark *mark = &spool->marks.at[file];
    const char *path = listed->name;
    struct stat now;
    /* Under its own name, another file could take its place between the look and the removal. */
    if (!listed->is_piece && !is_unchanged(spool, file))
        return SM_OK;
    if (!listed->is_piece)
        SM_TRY(take(spool, &path, mark->inode, 0, error));
    if (!path || lstat(path, &now) != 0)
        return SM_OK;
    uint64_t end = listed->offset_bytes + listed->size_bytes;
    if (listed->is_piece ? (uint64_t)now.st_size == end : is_marked(&now, mark))
        return unlink(path) == 0 || errno == ENOENT ? SM_OK : fail(error, "remove", path, errno);
    spool->has_unsettled = true;
    return listed->is_piece ? take(spool, &path, now.st_ino, (uint64_t)now.st_size > end ? end : 0, error)
                            : SM_OK;
}

/* `place` ends with the file's name within `aside`, which starts at `name_at`. Returns an errno. */
static int move_into(int aside, const char *path, sm_buffer *place, size_t name_at)
{
    size_t plain_size = place->count;
    for (unsigned copy = 2; !place->status; copy++) {
        if (renameat2(AT_FDCWD, path, aside, sm_buffer_string(place) + name_at, RENAME_NOREPLACE) == 0)
            return 0;
        if (errno != EEXIST)
            return errno;
        place->count = plain_size;
        sm_buffer_printf(place, ".%u", copy);
    }
    return ENOMEM;
}

sm_status sm_spool_set_aside(const sm_spool *spool, size_t file, sm_buffer *place, sm_error *error)
{
    const char *path = spool->paths.list.at[file].name;
    /* Moved back, it is to be shipped from where it was. */
    sm_claim claim = sm_claim_of(path);
    sm_slice name = sm_slice_basename(claim.begin ? sm_slice_of(path) : claim.original);
    sm_buffer_printf(place, "%s/" ASIDE_NAME, spool->folder);
    SM_TRY(place->status);
    bool exists = mkdir(place->at, ASIDE_MODE) == 0 || errno == EEXIST;
    int aside = exists ? open(place->at, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (aside < 0)
        return fail(error, "set files aside in", place->at, errno);
    sm_buffer_printf(place, "/%.*s", SM_SLICE_ARGS(name));
    int failure = move_into(aside, path, place, place->count - name.size);
    close(aside);
    if (failure)
        place->count = 0;
    return failure && failure != ENOENT ? fail(error, "set aside", path, failure) : SM_OK;
}

void sm_spool_fini(sm_spool *spool)
{
    sm_paths_fini(&spool->paths);
    SM_VEC_FINI(&spool->marks);
    *spool = (sm_spool){.folder = spool->folder};
}
