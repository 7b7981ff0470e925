/* Opening and reading the files of an experiment. */
#include "read/formats/gprofng/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LOADED_BYTES = 256 * 1024 * 1024 };

const sm_damage_kind sm_gprofng_damage_cut = {"cut", "the file is cut short; the answer is for what is there",
                                              false};
static const sm_damage_kind missing = {"missing_file", "this file is missing; the answer is for the others",
                                       false};

sm_status sm_gprofng_file_name(sm_sink *sink, sm_buffer *path, const char *folder, const char *name)
{
    path->count = 0;
    sm_buffer_printf(path, "%s%s%s", folder, sm_slice_ends(sm_slice_of(folder), "/") ? "" : "/", name);
    sink->name = sm_buffer_string(path);
    sink->place = 0;
    sink->place_is_line = false;
    return path->status;
}

sm_status sm_gprofng_file_open(sm_sink *sink, sm_gprofng_file *file)
{
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    *file = (sm_gprofng_file){open(sink->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0};
    if (file->descriptor < 0 && errno == ENOENT)
        return sm_sink_damage(sink, &missing);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return sm_fail(sink->error, SM_ERR_IO, "%s: %s", sink->name, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return sm_fail(sink->error, SM_ERR_FORMAT, "%s: expected a regular file", sink->name);
    file->size = (uint64_t)status.st_size;
    sm_sink_add_budget(sink, file->size);
    return SM_OK;
}

void sm_gprofng_file_close(sm_gprofng_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
}

sm_status sm_gprofng_file_read(const sm_gprofng_file *file, uint64_t offset, size_t size, sm_buffer *bytes)
{
    uint64_t end = offset + size < file->size ? offset + size : file->size;
    if (offset < end && !sm_buffer_room(bytes, end - offset))
        return SM_ERR_MEMORY;
    while (offset < end) {
        ssize_t got = pread(file->descriptor, bytes->at + bytes->count, end - offset, (off_t)offset);
        if (got <= 0)
            return got ? SM_ERR_IO : SM_OK;
        bytes->count += (size_t)got;
        offset += (size_t)got;
    }
    return SM_OK;
}

sm_status sm_gprofng_file_load(sm_sink *sink, sm_buffer *bytes)
{
    sm_gprofng_file file;
    sm_status status = sm_gprofng_file_open(sink, &file);
    if (!status && file.size > MAX_LOADED_BYTES)
        status = sm_fail(sink->error, SM_ERR_LIMIT, "%s: it has more than %d MiB", sink->name,
                         MAX_LOADED_BYTES >> 20);
    if (!status && (status = sm_gprofng_file_read(&file, 0, file.size, bytes)) == SM_ERR_IO)
        sm_error_set(sink->error, "%s: %s", sink->name, strerror(errno));
    sm_gprofng_file_close(&file);
    return status;
}
