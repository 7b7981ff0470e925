/* Names, listings and durable writes. */
#include "store/folder/layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "io/durable.h"
#include "io/permissions.h"

#define MARKER_TEXT "stackmill folder store "

enum { VERSION = 1 };

static sm_status fail(sm_error *error, const char *action, const char *path)
{
    return errno == ENOMEM ? SM_ERR_MEMORY
                           : sm_fail(error, SM_ERR_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

static sm_status check_marker(sm_store *store, const char *marker, bool may_create, sm_error *error)
{
    const char *root = store->name.at;
    FILE *file = fopen(marker, "re");
    if (!file && errno != ENOENT)
        return fail(error, "read", marker);
    if (!file && !may_create)
        return sm_fail(error, SM_ERR_NOT_FOUND, "there is no store in %s; `stackmill push` makes one", root);
    if (!file) {
        store->is_new = access(root, F_OK) != 0;
        SM_TRY(sm_durable_folder(root, (sm_access){0}, error));
        return sm_durable_file(marker, SM_SLICE(MARKER_TEXT "1\n"), (sm_access){0}, error);
    }
    char text[64];
    sm_slice content = sm_slice_trim((sm_slice){text, fread(text, 1, sizeof text, file)});
    fclose(file);
    uint64_t version;
    if (!sm_slice_skip(&content, MARKER_TEXT) || !sm_parse_u64(content, &version))
        return sm_fail(error, SM_ERR_FORMAT, "%s is damaged: it should say '" MARKER_TEXT "%d'", marker,
                       VERSION);
    return version == VERSION ? SM_OK
                              : sm_fail(error, SM_ERR_FORMAT,
                                        "%s is a store of version %" PRIu64 ", which needs a newer stackmill",
                                        root, version);
}

static sm_status name_marker(const sm_store *store, sm_buffer *marker)
{
    sm_buffer_printf(marker, "%s/" SM_FOLDER_MARKER, store->name.at);
    return marker->status;
}

sm_status sm_folder_prepare(sm_store *store, bool may_create, sm_error *error)
{
    sm_buffer marker = {0};
    sm_status status = name_marker(store, &marker);
    status = status ? status : check_marker(store, marker.at, may_create, error);
    sm_buffer_fini(&marker);
    return status;
}

sm_status sm_folder_restrict(sm_store *store, sm_access access, sm_error *error)
{
    sm_buffer marker = {0};
    sm_status status = name_marker(store, &marker);
    status = status ? status : sm_durable_restrict(store->name.at, access, error);
    status = status ? status : sm_durable_restrict(marker.at, access, error);
    store->is_new = status != SM_OK;
    sm_buffer_fini(&marker);
    return status;
}

/* A folder that is not there is empty. */
static sm_status list_folder(const char *path, sm_pool *names, sm_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR ? SM_OK : fail(error, "list", path);
    sm_status status = SM_OK;
    uint32_t row;
    for (struct dirent *entry; !status && (errno = 0, entry = readdir(folder));)
        status = sm_pool_intern(names, sm_slice_of(entry->d_name), &row);
    if (!status && errno)
        status = fail(error, "list", path);
    closedir(folder);
    return status;
}

static bool stands_as_it_is(char c, size_t position)
{
    return sm_is_digit(c) || sm_is_letter(c) || c == '-' || c == '_' || (c == '.' && position);
}

/* False for a name that no service has, such as lost+found. */
static bool unescape(sm_slice name, sm_buffer *service)
{
    for (size_t i = 0; i < name.size; i++) {
        uint64_t code = (unsigned char)name.at[i];
        bool is_escaped =
            code == '%' && i + 2 < name.size && sm_parse_hex((sm_slice){name.at + i + 1, 2}, &code);
        if (is_escaped == stands_as_it_is((char)code, i))
            return false;
        sm_buffer_char(service, (char)code);
        i += is_escaped ? 2 : 0;
    }
    return true;
}

sm_status sm_folder_services(const char *root, sm_pool *services, sm_error *error)
{
    sm_pool names = {0};
    sm_buffer service = {0};
    sm_status status = list_folder(root, &names, error);
    for (uint32_t i = 0, row; i < names.count && !status; i++) {
        service.count = 0;
        if (unescape(names.at[i], &service))
            status =
                service.status ? service.status : sm_pool_intern(services, sm_buffer_slice(&service), &row);
    }
    sm_pool_fini(&names);
    sm_buffer_fini(&service);
    return status;
}

/* A drop can remove the folder while others wait for its lock, and then `*is_gone`. */
static sm_status lock(sm_service_folder *locked, bool may_be_missing, bool *is_gone)
{
    const char *path = locked->path.at;
    locked->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (locked->lock < 0) {
        struct stat link;
        int failure = errno;
        *is_gone =
            !may_be_missing && failure == ENOENT && (lstat(path, &link) != 0 || !S_ISLNK(link.st_mode));
        errno = failure;
        return *is_gone || (may_be_missing && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG))
                   ? SM_OK
                   : fail(locked->error, "open", path);
    }
    while (flock(locked->lock, locked->is_writing ? LOCK_EX : LOCK_SH) != 0) {
        if (errno != EINTR)
            return fail(locked->error, "lock", path);
    }
    struct stat held, named;
    if (fstat(locked->lock, &held) != 0)
        return fail(locked->error, "lock", path);
    *is_gone = stat(path, &named) != 0 || named.st_ino != held.st_ino || named.st_dev != held.st_dev;
    if (*is_gone) {
        close(locked->lock);
        locked->lock = -1;
    }
    return SM_OK;
}

/* Unless `access` is NULL, it makes the folder. */
static sm_status open_service(sm_service_folder *locked, const sm_access *access)
{
    sm_slice service = locked->service;
    locked->lock = -1;
    sm_buffer_printf(&locked->path, "%s/", locked->root);
    for (size_t i = 0; i < service.size; i++)
        sm_buffer_printf(&locked->path, stands_as_it_is(service.at[i], i) ? "%c" : "%%%02X",
                         (unsigned char)service.at[i]);
    locked->service_size = locked->path.count;
    SM_TRY(locked->path.status);
    for (bool is_gone = true; is_gone;) {
        if (access)
            SM_TRY(sm_durable_folder(locked->path.at, *access, locked->error));
        SM_TRY(lock(locked, !access, &is_gone));
    }
    return SM_OK;
}

sm_status sm_service_folder_open(sm_service_folder *locked, const char *root, sm_slice service,
                                 sm_error *error)
{
    *locked = (sm_service_folder){root, service, .error = error};
    return open_service(locked, NULL);
}

sm_status sm_service_folder_open_to_drop(sm_service_folder *locked, const char *root, sm_slice service,
                                         sm_error *error)
{
    *locked = (sm_service_folder){root, service, .is_writing = true, .error = error};
    return open_service(locked, NULL);
}

sm_status sm_service_folder_open_to_write(sm_service_folder *locked, const char *root, sm_slice service,
                                          sm_access access, sm_error *error)
{
    *locked = (sm_service_folder){root, service, .is_writing = true, .error = error};
    return open_service(locked, &access);
}

void sm_service_folder_close(sm_service_folder *locked)
{
    if (locked->lock >= 0)
        close(locked->lock);
    locked->lock = -1;
    sm_buffer_fini(&locked->path);
}

static void add_clock(sm_buffer *path, int64_t time_s)
{
    int seconds = (int)(time_s % SM_DAY_S);
    sm_buffer_printf(path, "%02d%02d%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static const char *day_path(sm_service_folder *locked, int64_t time_s)
{
    locked->path.count = locked->service_size;
    sm_buffer_char(&locked->path, '/');
    sm_time_print(&locked->path, time_s);
    locked->path.count -= locked->path.status ? 0 : strlen("T14:30:05Z");
    return sm_buffer_string(&locked->path);
}

const char *sm_service_folder_path(sm_service_folder *locked, const sm_segment_name *name)
{
    day_path(locked, name->first_s);
    sm_buffer_printf(&locked->path, "/%" PRIu64 "-%" PRIu64 "_", name->first, name->last);
    add_clock(&locked->path, name->first_s);
    sm_buffer_char(&locked->path, '-');
    add_clock(&locked->path, name->last_s);
    sm_buffer_printf(&locked->path, "_%016" PRIx64 ".mill", name->kind);
    return sm_buffer_string(&locked->path);
}

static bool take_number(sm_slice *rest, char separator, uint64_t *number)
{
    sm_slice digits;
    return sm_slice_next(rest, separator, &digits) && sm_parse_u64(digits, number);
}

static bool take_clock(sm_slice *rest, char separator, int64_t day_s, int64_t *time_s)
{
    uint64_t clock;
    if (!take_number(rest, separator, &clock) || clock > 235959)
        return false;
    *time_s = day_s + (int64_t)(clock / 10000 * 3600 + clock / 100 % 100 * 60 + clock % 100);
    return true;
}

static bool parse_name(sm_service_folder *locked, sm_slice text, int64_t day_s, sm_segment_name *name)
{
    sm_slice rest = text, kind;
    return take_number(&rest, '-', &name->first) && take_number(&rest, '_', &name->last) &&
           take_clock(&rest, '-', day_s, &name->first_s) && take_clock(&rest, '_', day_s, &name->last_s) &&
           sm_slice_next(&rest, '.', &kind) && sm_parse_hex(kind, &name->kind) && name->first <= name->last &&
           sm_slice_equal(sm_slice_basename(sm_slice_of(sm_service_folder_path(locked, name))), text);
}

/* Whatever replaces a segment comes before it: it has more numbers, or after a drop it begins later. */
static int compare_names(const void *left, const void *right)
{
    const sm_segment_name *a = left, *b = right;
    if (a->kind != b->kind)
        return SM_ORDER(a->kind, b->kind);
    if (a->first != b->first)
        return SM_ORDER(a->first, b->first);
    return a->last != b->last ? SM_ORDER(b->last, a->last) : SM_ORDER(b->first_s, a->first_s);
}

static sm_status pass_over_replaced(sm_service_folder *locked, sm_segment_names *names, size_t first)
{
    if (names->count == first)
        return SM_OK;
    qsort(names->at + first, names->count - first, sizeof *names->at, compare_names);
    size_t kept = first + 1;
    for (size_t i = kept; i < names->count; i++) {
        const sm_segment_name *before = &names->at[kept - 1], *name = &names->at[i];
        if (name->kind != before->kind || name->first > before->last)
            names->at[kept++] = *name;
        else if (name->last > before->last)
            return sm_fail(locked->error, SM_ERR_FORMAT,
                           "%s overlaps another segment; were two stores copied into one?",
                           sm_service_folder_path(locked, name));
        else if (locked->is_writing)
            SM_TRY(sm_service_folder_remove(locked, name));
    }
    names->count = kept;
    return SM_OK;
}

static sm_status list_day(sm_service_folder *locked, int64_t day_s, sm_segment_names *names)
{
    sm_pool entries = {0};
    size_t first = names->count;
    sm_status status = list_folder(day_path(locked, day_s), &entries, locked->error);
    if (!status && locked->is_writing && entries.count)
        status = sm_durable_sync(day_path(locked, day_s), locked->error);
    for (uint32_t i = 0; i < entries.count && !status; i++) {
        sm_segment_name name;
        if (parse_name(locked, entries.at[i], day_s, &name)) {
            status = SM_VEC_PUSH(names, name);
        } else if (locked->is_writing && sm_slice_starts(entries.at[i], ".stackmill-")) {
            day_path(locked, day_s);
            sm_buffer_printf(&locked->path, "/%s", entries.at[i].at);
            unlink(sm_buffer_string(&locked->path));
        }
    }
    sm_pool_fini(&entries);
    status = status ? status : locked->path.status;
    status = status ? status : pass_over_replaced(locked, names, first);
    names->count = status ? first : names->count;
    return status;
}

static int compare_days(const void *left, const void *right)
{
    return SM_ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

typedef sm_status day_visitor(sm_service_folder *locked, int64_t day_s, sm_segment_names *names);

/* It goes on after a day that fails, and reports the last. */
static sm_status visit_days(sm_service_folder *locked, int64_t since_s, int64_t until_s, day_visitor *visit,
                            sm_segment_names *names)
{
    if (locked->lock < 0)
        return SM_OK;
    sm_pool entries = {0};
    sm_i64_vec days = {0};
    locked->path.count = locked->service_size;
    sm_status status = list_folder(sm_buffer_string(&locked->path), &entries, locked->error);
    for (uint32_t i = 0; i < entries.count && !status; i++) {
        struct tm parts = {0};
        const char *rest =
            entries.at[i].size == strlen("2026-03-01") ? strptime(entries.at[i].at, "%F", &parts) : NULL;
        int64_t day_s = timegm(&parts);
        if (rest && !*rest && day_s >= 0 && day_s < until_s && day_s + SM_DAY_S > since_s)
            status = SM_VEC_PUSH(&days, day_s);
    }
    if (days.count)
        qsort(days.at, days.count, sizeof *days.at, compare_days);
    for (size_t i = 0; i < days.count; i++) {
        sm_status visited = visit(locked, days.at[i], names);
        status = visited ? visited : status;
    }
    sm_pool_fini(&entries);
    SM_VEC_FINI(&days);
    return status;
}

sm_status sm_service_folder_list(sm_service_folder *locked, int64_t since_s, int64_t until_s,
                                 sm_segment_names *names)
{
    return visit_days(locked, since_s, until_s, list_day, names);
}

sm_status sm_folder_access(const char *root, sm_slice service, sm_access *access, sm_error *error)
{
    sm_service_folder locked;
    sm_segment_names names = {0};
    sm_status status = sm_service_folder_open(&locked, root, service, error);
    status = status ? status : sm_service_folder_list(&locked, 0, SM_STORE_END_S, &names);
    *access = (sm_access){0};
    for (size_t i = 0; i < names.count && !status; i++) {
        struct stat file;
        const char *path = sm_service_folder_path(&locked, &names.at[i]);
        if (stat(path, &file) == 0)
            *access = sm_access_stricter(*access, sm_permissions_read(path, &file));
        else
            status = fail(error, "read", path);
    }
    SM_VEC_FINI(&names);
    sm_service_folder_close(&locked);
    return status;
}

sm_status sm_service_folder_write(sm_service_folder *locked, const sm_segment_name *name, sm_slice bytes,
                                  sm_access access)
{
    sm_service_folder_path(locked, name); /* the longer path first, so that the shorter cannot fail */
    SM_TRY(locked->path.status);
    SM_TRY(sm_durable_folder(day_path(locked, name->first_s), access, locked->error));
    return sm_durable_file(sm_service_folder_path(locked, name), bytes, access, locked->error);
}

sm_status sm_service_folder_remove(sm_service_folder *locked, const sm_segment_name *name)
{
    return unlink(sm_service_folder_path(locked, name)) == 0 ? SM_OK
                                                             : fail(locked->error, "remove", locked->path.at);
}

static sm_status tidy_day(sm_service_folder *locked, int64_t day_s, sm_segment_names *names)
{
    (void)names;
    const char *path = day_path(locked, day_s);
    return rmdir(path) == 0 || errno == ENOENT ? SM_OK : sm_durable_sync(path, locked->error);
}

sm_status sm_service_folder_tidy(sm_service_folder *locked, int64_t until_s)
{
    if (locked->lock < 0)
        return SM_OK;
    SM_TRY(visit_days(locked, 0, until_s, tidy_day, NULL));
    locked->path.count = locked->service_size;
    const char *path = sm_buffer_string(&locked->path);
    return sm_durable_sync(rmdir(path) == 0 ? locked->root : path, locked->error);
}
