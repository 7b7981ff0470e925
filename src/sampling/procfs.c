/* The formats are those of proc(5). */
#include "sampling/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"

enum { PATH_BYTES = 64, HEAD_BYTES = 512, BLOCK_BYTES = 4096 };

int sm_procfs_open_process(pid_t pid)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int sm_procfs_open_of_thread(int process, pid_t tid, const char *name)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "task/%d/%s", tid, name);
    return openat(process, path, O_RDONLY | O_CLOEXEC);
}

sm_slice sm_procfs_reread(int file, char *to, size_t size)
{
    ssize_t got = pread(file, to, size, 0);
    return (sm_slice){to, got > 0 ? (size_t)got : 0};
}

sm_slice sm_procfs_read(int process, const char *name, char *to, size_t size)
{
    errno = 0;
    int file = openat(process, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SM_SLICE("");
    sm_slice text = sm_procfs_reread(file, to, size);
    close(file);
    return text;
}

bool sm_procfs_has_ended(int process)
{
    char bytes[HEAD_BYTES];
    sm_slice stat = sm_procfs_read(process, "stat", bytes, sizeof bytes), rest;
    if (!sm_slice_cut_last(&stat, ')', &rest))
        return errno != EMFILE && errno != ENFILE;
    return sm_slice_starts(rest, " Z") || sm_slice_starts(rest, " X");
}

uint64_t sm_procfs_status_number(sm_slice status, const char *key)
{
    const char *found = sm_slice_find(status, key);
    sm_slice rest = found ? sm_slice_between(found + strlen(key), sm_slice_end(status)) : SM_SLICE(""), line;
    uint64_t number;
    return sm_slice_next(&rest, '\n', &line) && sm_parse_u64(sm_slice_trim(line), &number) ? number : 0;
}

pid_t sm_procfs_process_of(int thread)
{
    char bytes[HEAD_BYTES];
    return (pid_t)sm_procfs_status_number(sm_procfs_read(thread, "status", bytes, sizeof bytes), "\nTgid:");
}

static sm_status add_id(sm_pids *ids, sm_slice text)
{
    uint64_t id;
    return sm_parse_u64(text, &id) ? SM_VEC_PUSH(ids, (pid_t)id) : SM_OK;
}

sm_status sm_procfs_list_threads(int process, sm_pids *tids)
{
    int file = openat(process, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return SM_OK;
    DIR *folder = fdopendir(file);
    if (!folder) {
        close(file);
        return SM_OK;
    }
    sm_status status = SM_OK;
    for (const struct dirent *entry; !status && (entry = readdir(folder));)
        status = add_id(tids, sm_slice_of(entry->d_name));
    closedir(folder);
    return status;
}

sm_status sm_procfs_list_children(int process, pid_t tid, sm_pids *pids)
{
    int file = sm_procfs_open_of_thread(process, tid, "children");
    if (file < 0)
        return SM_OK;
    sm_buffer text = {0};
    for (ssize_t got;
         sm_buffer_room(&text, BLOCK_BYTES) && (got = read(file, text.at + text.count, BLOCK_BYTES)) > 0;)
        text.count += (size_t)got;
    close(file);
    sm_status status = text.status;
    for (sm_slice rest = sm_buffer_slice(&text), word; !status && sm_slice_next(&rest, ' ', &word);)
        status = add_id(pids, word);
    sm_buffer_fini(&text);
    return status;
}
