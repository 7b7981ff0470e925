/* The places where binaries and their debug files are kept, and the checks that a file there is the one. */
#include "symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dates.h"

#define DEBUG_FOLDER "/usr/lib/debug"

typedef struct search {
    const sm_mapped_file *file;
    sm_located *found;
    sm_buffer path;       /* the next to try */
    sm_buffer debug_link; /* the name that the binary gives for its debug file */
} search;

static sm_buffer *fresh(sm_buffer *path)
{
    path->count = 0;
    return path;
}

void sm_build_id_cache_path(sm_buffer *path, const sm_build_id *id, const char *suffix)
{
    const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    sm_buffer_printf(fresh(path), "%s%s/.build-id/%.2s/%s%s",
                     folder ? folder
                     : home ? home
                            : "",
                     folder ? "" : "/.debug", id->hex, id->hex + 2, suffix);
}

/* A file that replaces another often gets its inode, but then has another generation. Where the file system
 * does not tell that, or the file was written in place, only its time can tell. */
static bool is_same_inode(const sm_mapped_file *file, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat status;
    long generation = 0;
    /* overlayfs can put the number of a layer in the upper bits. */
    bool is_same = fstat(descriptor, &status) == 0 &&
                   (!file->inode || (uint32_t)status.st_ino == (uint32_t)file->inode) &&
                   (!file->recorded_ns || sm_timespec_ns(status.st_mtim) <= file->recorded_ns) &&
                   (!file->generation || ioctl(descriptor, FS_IOC_GETVERSION, &generation) != 0 ||
                    (uint32_t)generation == (uint32_t)file->generation);
    close(descriptor);
    return is_same;
}

/* `is_mapped_path`: the file is where the binary was, so a build id need not be known. */
static sm_status try_path(search *s, bool is_mapped_path)
{
    const char *path = sm_buffer_string(&s->path);
    SM_TRY(s->path.status);
    Elf *elf = sm_elf_open(path);
    if (!elf)
        return SM_OK;
    sm_build_id id = sm_build_id_of_elf(elf);
    bool is_same = s->found->build_id.hex[0] ? sm_build_id_equal(&id, &s->found->build_id)
                                             : is_mapped_path && is_same_inode(s->file, path);
    const char *link = is_same && !s->debug_link.count ? dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0}) : NULL;
    sm_buffer_text(&s->debug_link, link ? link : "");
    elf_end(elf);
    s->found->has_changed |= is_mapped_path && !is_same;
    if (!is_same)
        return SM_OK;
    s->found->build_id = id;
    return sm_pool_intern(&s->found->paths, sm_buffer_slice(&s->path), &(uint32_t){0});
}

static sm_status try_mapped_path(search *s)
{
    const sm_mapped_file *file = s->file;
    if (file->path[0] != '/' && !(file->build_id.hex[0] && strcmp(file->path, SM_OWN_VDSO) == 0))
        return SM_OK;
    sm_slice path = sm_slice_of(file->path);
    path.size -= sm_slice_ends(path, " (deleted)") ? strlen(" (deleted)") : 0;
    uint32_t before = s->found->paths.count;
    sm_buffer_add(fresh(&s->path), path);
    SM_TRY(try_path(s, file->path[0] == '/'));
    if (s->found->paths.count > before || file->pid <= 0 || !(file->build_id.hex[0] || file->inode))
        return SM_OK;
    bool has_changed = s->found->has_changed;
    sm_buffer_printf(fresh(&s->path), "/proc/%d/root%.*s", file->pid, SM_SLICE_ARGS(path));
    SM_TRY(try_path(s, true));
    s->found->has_changed = has_changed;
    return SM_OK;
}

static sm_status try_debug_link(search *s)
{
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
    sm_slice folder = sm_slice_of(s->file->path);
    if (!s->debug_link.count || !sm_slice_cut_last(&folder, '/', &(sm_slice){0}))
        return s->debug_link.status;
    for (size_t i = 0; i < SM_COUNT(places); i++) {
        sm_buffer_printf(fresh(&s->path), "%s%.*s%s/%s", places[i][0], SM_SLICE_ARGS(folder), places[i][1],
                         sm_buffer_string(&s->debug_link));
        SM_TRY(try_path(s, false));
    }
    return SM_OK;
}

static sm_status try_all(search *s, const sm_catalog *catalog)
{
    /* Before perf 4.8 an entry of the cache was the file itself. */
    static const char *const cached[] = {"/elf", "/debug", "/vdso", ""};
    const sm_build_id *id = &s->found->build_id;
    SM_TRY(sm_catalog_find(catalog, id, &s->found->paths));
    SM_TRY(try_mapped_path(s));
    if (!id->hex[0])
        return SM_OK;
    if (!s->file->build_id.hex[0]) /* only the file at the path has told it */
        SM_TRY(sm_catalog_find(catalog, id, &s->found->paths));
    for (size_t i = 0; i < SM_COUNT(cached); i++) {
        sm_build_id_cache_path(&s->path, id, cached[i]);
        SM_TRY(try_path(s, false));
    }
    sm_buffer_printf(fresh(&s->path), DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id->hex, id->hex + 2);
    SM_TRY(try_path(s, false));
    return try_debug_link(s);
}

sm_status sm_locate(const sm_mapped_file *file, const sm_catalog *catalog, sm_located *found)
{
    search s = {file, .found = found};
    found->build_id = file->build_id;
    sm_status status = try_all(&s, catalog);
    sm_buffer_fini(&s.path);
    sm_buffer_fini(&s.debug_link);
    return status;
}
