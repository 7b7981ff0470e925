/* From the paths of segments to their days, services and stores. */
#include "store/origins.h"

#include <errno.h>

#include "io/permissions.h"
#include "store/folder/batches.h"
#include "store/folder/layout.h"

/* What a segment's path is made of, from its end. */
enum { SEGMENT, DAY, SERVICE, ROOT };

typedef struct taking {
    sm_origins *origins;
    const char *destination;
    sm_error *error;
    sm_buffer folders[ROOT + 1]; /* of the segment in hand */
    sm_pool taken;               /* the days and services that have been, as paths */
    sm_pool services;            /* of the last store that was opened */
    sm_pool service_paths;       /* like `services` */
} taking;

static sm_status open_store(sm_origins *origins, const char *location, sm_store **store, sm_error *error)
{
    SM_TRY(SM_VEC_PUSH(&origins->stores, NULL));
    SM_TRY(sm_store_open(location, SM_STORE_COPY, NULL, store, error));
    origins->stores.at[origins->stores.count - 1] = *store;
    return SM_OK;
}

static sm_status add_origin(sm_origins *origins, sm_origin origin)
{
    origin.filter.service.at = sm_arena_copy(&origins->texts, origin.filter.service);
    return origin.filter.service.at ? SM_VEC_PUSH(&origins->list, origin) : SM_ERR_MEMORY;
}

sm_status sm_origins_add_url(sm_origins *origins, const char *url, sm_error *error)
{
    /* Nothing says who may read a database. */
    sm_origin origin = {.filter = SM_STORE_EVERYTHING, .access.readers = SM_READERS_OWNER};
    sm_pool services = {0};
    SM_TRY(open_store(origins, url, &origin.store, error));
    sm_status status = origin.store->backend->service_names(origin.store, &services, error);
    for (uint32_t i = 0; !status && i < services.count; i++) {
        origin.filter.service = services.at[i];
        status = add_origin(origins, origin);
    }
    sm_pool_fini(&services);
    return status;
}

static sm_slice parent_of(sm_slice path)
{
    sm_slice name;
    if (!sm_slice_cut_last(&path, '/', &name))
        return SM_SLICE(".");
    while (sm_slice_ends(path, "/"))
        path.size--;
    return path.size ? path : SM_SLICE("/");
}

static sm_slice name_at(const taking *t, int level)
{
    return sm_slice_basename(sm_buffer_slice(&t->folders[level]));
}

/* False if the path does not spell out the names of the day and the service. */
static bool split_path(taking *t, sm_slice path)
{
    bool is_spelled = true;
    for (int level = SEGMENT; level <= ROOT; level++, path = parent_of(path)) {
        t->folders[level].count = 0;
        sm_buffer_add(&t->folders[level], path);
        sm_buffer_string(&t->folders[level]);
        is_spelled &=
            level == ROOT || !(sm_slice_is(name_at(t, level), ".") || sm_slice_is(name_at(t, level), ".."));
    }
    return is_spelled;
}

/* Links are followed only if need be, since a service's folder may be one. */
static sm_status find_folders(taking *t, const char *path)
{
    if (!split_path(t, sm_slice_of(path))) {
        char *real = realpath(path, NULL);
        if (!real)
            return sm_fail(t->error, SM_ERR_IO, "cannot read %s: %s", path, strerror(errno));
        split_path(t, sm_slice_of(real));
        free(real);
    }
    for (int level = SEGMENT; level <= ROOT; level++)
        SM_TRY(t->folders[level].status);
    return SM_OK;
}

/* How far above the segment the operand is. */
static int level_of(const char *operand, const char *path)
{
    int level = SEGMENT;
    for (sm_slice rest = sm_slice_of(path + strlen(operand)), name; sm_slice_next(&rest, '/', &name);)
        level += name.size > 0;
    return level;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static sm_access access_of_folders(const taking *t)
{
    sm_access access = {0};
    struct stat folder;
    for (int level = SERVICE; level <= ROOT; level++) {
        if (stat(t->folders[level].at, &folder) == 0)
            access = sm_access_stricter(access, sm_permissions_read(t->folders[level].at, &folder));
    }
    return access;
}

/* Opens the store in hand, unless it was the last. */
static sm_status enter_store(taking *t, sm_store **store)
{
    sm_origins *origins = t->origins;
    const char *root = t->folders[ROOT].at;
    *store = origins->stores.count ? origins->stores.at[origins->stores.count - 1] : NULL;
    if (*store && strcmp(sm_store_name(*store), root) == 0)
        return SM_OK;
    sm_pool_fini(&t->services);
    sm_pool_fini(&t->service_paths);
    SM_TRY(open_store(origins, root, store, t->error));
    sm_status status = (*store)->backend->service_names(*store, &t->services, t->error);
    for (uint32_t i = 0, row; !status && i < t->services.count; i++) {
        /* Another user's service need not open for its folder's name to be known. */
        sm_service_folder locked;
        (void)sm_service_folder_open(&locked, root, t->services.at[i], &(sm_error){0});
        status = locked.path.status ? locked.path.status
                                    : sm_pool_intern(&t->service_paths,
                                                     sm_slice_basename(sm_buffer_slice(&locked.path)), &row);
        sm_service_folder_close(&locked);
    }
    return status;
}

static bool find_day(const taking *t, int64_t *day_s)
{
    sm_error text;
    sm_error_set(&text, "%.*sT00:00Z", SM_SLICE_ARGS(name_at(t, DAY)));
    return name_at(t, DAY).size == strlen("2026-03-01") &&
           !sm_time_parse(sm_slice_of(text.message), 0, day_s, &(sm_error){0});
}

static sm_status take_segment(taking *t, const sm_path *path, int level)
{
    sm_origin origin = {.filter = SM_STORE_EVERYTHING, .segment = path->name};
    int64_t day_s;
    SM_TRY(find_folders(t, path->name));
    if (!find_day(t, &day_s))
        return add_origin(t->origins, origin);
    if (level > ROOT && is_same_file(t->folders[ROOT].at, t->destination))
        return SM_OK;
    SM_TRY(enter_store(t, &origin.store));
    uint32_t service = sm_pool_find(&t->service_paths, name_at(t, SERVICE)), known = t->taken.count, row;
    if (service == SM_POOL_MISSING) {
        origin.store = NULL;
        return add_origin(t->origins, origin);
    }
    SM_TRY(sm_pool_intern(&t->taken, sm_buffer_slice(&t->folders[level < SERVICE ? level : SERVICE]), &row));
    if (row < known)
        return SM_OK;
    origin.filter.service = t->services.at[service];
    origin.segment = level == SEGMENT ? path->name : NULL;
    origin.access = access_of_folders(t);
    if (level < SERVICE) {
        origin.filter.since_s = day_s;
        origin.filter.until_s = day_s + SM_DAY_S;
    }
    return add_origin(t->origins, origin);
}

sm_status sm_origins_take(sm_origins *origins, sm_paths *paths, const char *const *operands,
                          const char *destination, sm_error *error)
{
    taking t = {origins, destination, .error = error};
    sm_status status = SM_OK;
    size_t kept = 0;
    for (size_t i = 0; !status && i < paths->list.count; i++) {
        const sm_path *path = &paths->list.at[i];
        if (path->is_regular && sm_folder_is_segment(path->name))
            status = take_segment(&t, path, level_of(operands[path->operand], path->name));
        else
            paths->list.at[kept++] = *path;
    }
    paths->list.count = kept;
    for (int level = SEGMENT; level <= ROOT; level++)
        sm_buffer_fini(&t.folders[level]);
    sm_pool_fini(&t.taken);
    sm_pool_fini(&t.services);
    sm_pool_fini(&t.service_paths);
    return status;
}

void sm_origins_fini(sm_origins *origins)
{
    for (size_t i = 0; i < origins->stores.count; i++)
        sm_store_close(origins->stores.at[i]);
    SM_VEC_FINI(&origins->stores);
    SM_VEC_FINI(&origins->list);
    sm_arena_fini(&origins->texts);
}
