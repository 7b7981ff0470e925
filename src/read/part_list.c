/* Names say which files may belong together, and only those files are opened to see whether they do. So a
 * folder of runs of one file each costs a look-up for each name (bench/fleet).
 *
 * A run can end between the listing and the test of its lock, and its last part would then be missed. But
 * once its lock is seen to be free it writes no more, so a second look at the folder finds all that it has.
 */
#include "read/part_list.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/dates.h"
#include "base/number.h"
#include "io/input.h"
#include "model/run_parts.h"
#include "read/part_join.h"

/* More than the coarsest file system rounds its times by. */
#define QUIET_NS (INT64_C(3) * SM_NS_PER_S)

/* What is known of the files that have one id in their names. */
typedef struct named_run {
    uint32_t last_file, file_count;
    bool is_running, is_partly_listed;
} named_run;

typedef struct named_file {
    uint32_t path, run;
    uint32_t previous; /* of the same run */
} named_file;

/* A file that has been opened. */
typedef struct member {
    sm_path *path;
    uint32_t part;       /* 0 for a run by itself */
    sm_part_range holds; /* the parts that such a run takes the place of */
    int64_t duration_ns;
    bool is_placed;
} member;

typedef struct grouping {
    sm_paths *paths;
    sm_error *error;
    SM_DICT(sm_run_id) ids;
    SM_VEC(named_run) runs; /* by row of `ids` */
    SM_VEC(named_file) files;
    sm_pool names; /* of `files`, without their folders; filled when first needed */
    SM_VEC(member) members;
    sm_buffer text;
    sm_profile *scratch;
} grouping;

/* The digits of a name that ends in -ID.mill; empty for any other. */
static sm_slice id_in_name(sm_slice name, sm_run_id *id)
{
    enum { HALF = SM_RUN_ID_DIGITS / 2, ENDING_BYTES = SM_RUN_ID_DIGITS + sizeof ".mill" - 1 };
    if (name.size <= ENDING_BYTES || !sm_slice_ends(name, ".mill"))
        return SM_SLICE("");
    const char *digits = sm_slice_end(name) - ENDING_BYTES;
    bool is_id = digits[-1] == '-' && sm_parse_hex((sm_slice){digits, HALF}, &id->high) &&
                 sm_parse_hex((sm_slice){digits + HALF, HALF}, &id->low);
    return is_id ? (sm_slice){digits, SM_RUN_ID_DIGITS} : SM_SLICE("");
}

static sm_status index_names(grouping *g)
{
    for (uint32_t i = 0; i < g->paths->list.count; i++) {
        sm_path *path = &g->paths->list.at[i];
        sm_run_id id;
        uint32_t row;
        if (!path->is_regular || path->bytes || !id_in_name(sm_slice_of(path->name), &id).size)
            continue;
        path->may_vanish = true;
        SM_TRY(SM_DICT_INTERN(&g->ids, &id, &row));
        SM_TRY(SM_VEC_COVER(&g->runs, (size_t)row + 1));
        named_run *run = &g->runs.at[row];
        SM_TRY(SM_VEC_PUSH(&g->files, (named_file){i, row, run->last_file}));
        run->last_file = (uint32_t)g->files.count - 1;
        run->file_count++;
    }
    return SM_OK;
}

static sm_path *path_of(const grouping *g, size_t file)
{
    return &g->paths->list.at[g->files.at[file].path];
}

static bool is_locked(int folder, struct flock lock)
{
    return fcntl(folder, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static sm_status look_again(grouping *g, DIR *folder)
{
    for (size_t i = g->names.count ? g->files.count : 0; i < g->files.count; i++)
        SM_TRY(
            sm_pool_intern(&g->names, sm_slice_basename(sm_slice_of(path_of(g, i)->name)), &(uint32_t){0}));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        sm_slice name = sm_slice_of(entry->d_name);
        sm_run_id id;
        if (sm_pool_find(&g->names, name) != SM_POOL_MISSING || sm_path_is_left_out(name) ||
            !id_in_name(name, &id).size)
            continue;
        uint32_t row = SM_DICT_FIND(&g->ids, &id);
        if (row != SM_DICT_MISSING)
            g->runs.at[row].is_partly_listed = true;
    }
    return SM_OK;
}

/* For these files, which share a folder. One that cannot be listed has no locks for us to see. */
static sm_status find_open_runs(grouping *g, sm_slice folder_path, size_t begin, size_t end)
{
    g->text.count = 0;
    sm_buffer_printf(&g->text, "%.*s.", SM_SLICE_ARGS(folder_path));
    SM_TRY(g->text.status);
    DIR *folder = opendir(g->text.at);
    if (!folder)
        return errno == EACCES || errno == ENOENT
                   ? SM_OK
                   : sm_fail(g->error, SM_ERR_IO, "cannot read %s: %s", g->text.at, strerror(errno));
    bool has_locks = is_locked(dirfd(folder), (struct flock){.l_type = F_WRLCK});
    for (size_t i = begin; has_locks && i < end; i++) {
        uint32_t row = g->files.at[i].run;
        g->runs.at[row].is_running |= is_locked(dirfd(folder), sm_run_lock(g->ids.at[row].high, F_WRLCK));
    }
    struct stat status;
    bool is_quiet = fstat(dirfd(folder), &status) == 0 &&
                    sm_timespec_ns(status.st_mtim) < path_of(g, begin)->listed_ns - QUIET_NS;
    sm_status result = is_quiet ? SM_OK : look_again(g, folder);
    closedir(folder);
    return result;
}

static sm_status visit_folders(grouping *g)
{
    for (size_t begin = 0, end; begin < g->files.count; begin = end) {
        sm_slice folder = sm_path_folder(path_of(g, begin));
        for (end = begin + 1;
             end < g->files.count && sm_slice_equal(sm_path_folder(path_of(g, end)), folder);)
            end++;
        SM_TRY(find_open_runs(g, folder, begin, end));
    }
    return SM_OK;
}

/* A file that is damaged, forbidden, gone or of another run stays an input of its own, for reading to deal
 * with. */
static sm_status open_member(grouping *g, sm_path *path)
{
    if (!g->scratch && !(g->scratch = sm_profile_new()))
        return SM_ERR_MEMORY;
    sm_profile *profile = g->scratch;
    sm_status status = sm_part_file_read(path->name, false, &g->text, profile, g->error);
    if (status == SM_ERR_FORMAT || (status == SM_ERR_IO && access(path->name, R_OK) != 0)) {
        sm_error_blank(g->error);
        return SM_OK;
    }
    SM_TRY(status);
    sm_slice id = sm_profile_text(profile, sm_profile_property(profile, 0, SM_PROPERTY_RUN_ID));
    if (!sm_slice_equal(id, id_in_name(sm_slice_of(path->name), &(sm_run_id){0})))
        return SM_OK;
    member found = {path, sm_profile_part(profile), sm_profile_parts(profile),
                    .duration_ns = profile->sources.at[0].duration_ns};
    if (!found.holds.first)
        found.holds = (sm_part_range){1, 1};
    return SM_VEC_PUSH(&g->members, found);
}

/* Runs by themselves come first, and of two versions of a part the longer. */
static int compare_members(const void *left, const void *right)
{
    const member *a = left, *b = right;
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns > b->duration_ns ? -1 : 1;
    int order = strcmp(a->path->name, b->path->name);
    return order ? order : a->path < b->path ? -1 : 1;
}

/* Makes one path of `head` and the parts in a range. The others lose their names, and so their places. */
static sm_status gather(grouping *g, member *head, sm_part_range range, const named_run *run)
{
    sm_part_files *files = SM_ARENA_ARRAY(&g->paths->names, sm_part_files, 1);
    if (!files || !(files->at = SM_ARENA_ARRAY(&g->paths->names, sm_part_file, g->members.count)))
        return SM_ERR_MEMORY;
    files->is_running = head->part && run->is_running;
    files->is_partly_listed = head->part && run->is_partly_listed;
    sm_path whole = *head->path, *place = head->path;
    for (member *m = head; m < g->members.at + g->members.count; m++) {
        if (m != head && (m->is_placed || m->part < range.first || m->part > range.last))
            continue;
        bool is_stale = m != head && (!head->part || m->part == files->at[files->count - 1].part);
        files->at[files->count++] = (sm_part_file){m->path->name, m->part, is_stale};
        whole.size_bytes += m == head || is_stale ? 0 : m->path->size_bytes;
        whole.access = sm_access_stricter(whole.access, m->path->access);
        place = m->path < place ? m->path : place;
        m->is_placed = true;
        m->path->name = NULL;
    }
    whole.part_files = files->count > 1 || files->is_running || files->is_partly_listed ? files : NULL;
    *place = whole;
    return SM_OK;
}

static sm_status group_side(grouping *g, const named_run *run, size_t later_operand, bool is_later)
{
    g->members.count = 0;
    for (uint32_t i = 0, file = run->last_file; i < run->file_count; i++, file = g->files.at[file].previous) {
        sm_path *path = path_of(g, file);
        if (path->name && (path->operand >= later_operand) == is_later)
            SM_TRY(open_member(g, path));
    }
    if (g->members.count)
        qsort(g->members.at, g->members.count, sizeof *g->members.at, compare_members);
    for (member *m = g->members.at; m < g->members.at + g->members.count; m++) {
        if (!m->is_placed)
            SM_TRY(gather(g, m, m->part ? (sm_part_range){1, UINT32_MAX} : m->holds, run));
    }
    return SM_OK;
}

static sm_status group(grouping *g, size_t later_operand)
{
    SM_TRY(index_names(g));
    SM_TRY(visit_folders(g));
    for (const named_run *run = g->runs.at; run < g->runs.at + g->runs.count; run++) {
        if (run->file_count == 1 && !run->is_running && !run->is_partly_listed)
            continue;
        SM_TRY(group_side(g, run, later_operand, false));
        SM_TRY(group_side(g, run, later_operand, true));
    }
    return SM_OK;
}

sm_status sm_paths_group_parts(sm_paths *paths, size_t later_operand, sm_error *error)
{
    grouping g = {paths, .error = error};
    sm_status status = group(&g, later_operand);
    size_t kept = 0;
    for (size_t i = 0; i < paths->list.count; i++) {
        if (paths->list.at[i].name)
            paths->list.at[kept++] = paths->list.at[i];
    }
    paths->list.count = kept;
    SM_DICT_FINI(&g.ids);
    SM_VEC_FINI(&g.runs);
    SM_VEC_FINI(&g.files);
    SM_VEC_FINI(&g.members);
    sm_pool_fini(&g.names);
    sm_buffer_fini(&g.text);
    sm_profile_free(g.scratch);
    return status;
}
