/* Paths are opened one part at a time, so that no link is followed even if the folder changes meanwhile. */
#include "io/source_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/function_matching.h"

enum { MAX_SOURCE_BYTES = 64 << 20, READ_BYTES = 64 << 10, MAX_LISTED = 200000 };

/* Looks before it opens, since opening a device or a pipe can have effects. */
static int open_part(int folder, sm_slice part, bool is_last)
{
    char name[NAME_MAX + 1];
    if (part.size > NAME_MAX || sm_slice_is(part, "..") || memchr(part.at, '\0', part.size))
        return -1;
    memcpy(name, part.at, part.size);
    name[part.size] = '\0';
    struct stat about;
    if (is_last && (fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(about.st_mode) ||
                    about.st_size > MAX_SOURCE_BYTES))
        return -1;
    return openat(folder, part.size ? name : ".",
                  O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | (is_last ? 0 : O_DIRECTORY));
}

static int open_below(int root, sm_slice path, bool is_file)
{
    int at = root;
    for (sm_slice part; at >= 0 && sm_slice_next(&path, '/', &part);) {
        int next = open_part(at, part, is_file && !path.at);
        if (at != root)
            close(at);
        at = next;
    }
    return at;
}

/* Cuts `*path` down to the end that was found. */
static int open_longest_end(int root, sm_slice *path)
{
    for (sm_slice dropped; path->at && path->size; sm_slice_next(path, '/', &dropped)) {
        int found = path->at[0] == '/' || path->size > PATH_MAX ? -1 : open_below(root, *path, true);
        if (found >= 0)
            return found;
    }
    return -1;
}

/* Adds the files of the folder at `path`, which is empty or ends in a slash, to the listing, and its folders
 * to `pending`. */
static void list_entries(sm_buffer *listing, sm_buffer *pending, int root, const char *path, size_t *entries)
{
    int folder = open_below(root, sm_slice_of(path), false);
    DIR *stream = folder < 0 ? NULL : fdopendir(folder);
    for (struct dirent *entry; stream && *entries <= MAX_LISTED && (entry = readdir(stream)); ++*entries) {
        bool is_unknown = entry->d_type == DT_UNKNOWN;
        if (entry->d_type == DT_REG || is_unknown)
            sm_buffer_printf(listing, "%s%s%c", path, entry->d_name, '\0');
        if ((entry->d_type == DT_DIR || is_unknown) && entry->d_name[0] != '.')
            sm_buffer_printf(pending, "%s%s/%c", path, entry->d_name, '\0');
    }
    if (stream)
        closedir(stream);
    else if (folder >= 0)
        close(folder);
}

/* In a folder that is too large to list, no file is known to be the best, so none is listed. */
static sm_status list_folder(sm_source_file *file, const char *folder, int root)
{
    if (sm_slice_is(sm_buffer_slice(&file->listed_folder), folder))
        return SM_OK;
    file->listed_folder.count = file->listing.count = 0;
    sm_buffer pending = {0};
    sm_buffer_char(&pending, '\0');
    size_t entries = 0;
    for (size_t next = 0; next < pending.count && entries <= MAX_LISTED;
         next += strlen(pending.at + next) + 1) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s", pending.at + next) < PATH_MAX)
            list_entries(&file->listing, &pending, root, path, &entries);
    }
    sm_status status = pending.status ? pending.status : file->listing.status;
    sm_buffer_fini(&pending);
    if (entries > MAX_LISTED)
        file->listing.count = 0;
    SM_TRY(status);
    sm_buffer_text(&file->listed_folder, folder);
    return file->listed_folder.status;
}

/* Replaces `*path` with the one that was found. */
static int open_best_listed(const sm_source_file *file, int root, sm_slice *path)
{
    sm_slice wanted = *path;
    int64_t most = 0;
    bool is_single = false;
    for (sm_slice rest = sm_buffer_slice(&file->listing), listed; sm_slice_next(&rest, '\0', &listed);) {
        int64_t shared = sm_paths_common_end(listed, wanted);
        is_single &= shared != most;
        if (shared > most) {
            most = shared;
            is_single = true;
            *path = listed;
        }
    }
    return is_single ? open_below(root, *path, true) : -1;
}

static sm_status read_lines(sm_source_file *file, int descriptor, sm_error *error)
{
    sm_buffer *bytes = &file->bytes;
    for (ssize_t size = 1; size && bytes->count <= MAX_SOURCE_BYTES; bytes->count += (size_t)size) {
        if (!sm_buffer_room(bytes, READ_BYTES))
            return SM_ERR_MEMORY;
        size = read(descriptor, bytes->at + bytes->count, READ_BYTES);
        if (size < 0)
            return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", sm_buffer_string(&file->path),
                           strerror(errno));
    }
    sm_slice rest = sm_buffer_slice(bytes);
    sm_slice_skip(&rest, "\xef\xbb\xbf");
    for (sm_slice line; rest.size && sm_slice_next(&rest, '\n', &line);) {
        line.size -= sm_slice_ends(line, "\r");
        SM_TRY(SM_VEC_PUSH(&file->lines, line));
    }
    return SM_OK;
}

sm_status sm_source_file_read(sm_source_file *file, const char *folder, sm_slice path, sm_error *error)
{
    file->path.count = file->bytes.count = file->lines.count = 0;
    int root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return sm_fail(error, SM_ERR_IO, "cannot open the source folder %s: %s", folder, strerror(errno));
    sm_buffer wanted = {0};
    sm_buffer_add(&wanted, path);
    sm_buffer_replace(&wanted, 0, '\\', '/'); /* a profile from Windows */
    path = sm_buffer_slice(&wanted);
    int found = open_longest_end(root, &path);
    sm_status status = wanted.status;
    if (found < 0 && !status && wanted.count) {
        path = sm_buffer_slice(&wanted);
        status = list_folder(file, folder, root);
        found = status ? -1 : open_best_listed(file, root, &path);
    }
    close(root);
    if (found >= 0) {
        sm_buffer_add(&file->path, path);
        status = file->path.status ? file->path.status : read_lines(file, found, error);
        close(found);
    }
    sm_buffer_fini(&wanted);
    return status;
}

void sm_source_file_fini(sm_source_file *file)
{
    sm_buffer_fini(&file->path);
    sm_buffer_fini(&file->bytes);
    SM_VEC_FINI(&file->lines);
    sm_buffer_fini(&file->listed_folder);
    sm_buffer_fini(&file->listing);
}
