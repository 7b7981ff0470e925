/* Writing profiles, and keeping their folder under its limit.
 *
 * Listing the folder for each profile would be slow, so writers keep a counter: a hidden file that is one
 * byte long for each block in use. Appending to it needs no lock. Whoever takes it past the limit lists the
 * folder, deletes down to nine tenths, and corrects the counter. */
#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/vec.h"

/* php-20240131T235959.123456Z-RUNID.mill, so that names sort by age. Nothing else is ever deleted. */
#define NAME_PATTERN "php-????????T??????.??????Z-????????????????????????????????.mill"

enum { BLOCK_BYTES = 4096, NAME_BYTES = 96, FILE_MODE = 0640, FOLDER_MODE = 0750 };

typedef struct entry {
    char name[sizeof "." NAME_PATTERN];
    uint64_t blocks;
} entry;

typedef SM_VEC(entry) entries;

static uint64_t blocks_of(uint64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

/* A file has a dot before its name until it is whole. One that a killed process left ages like the rest. */
static const char *final_name(const char *name)
{
    return name + (*name == '.');
}

/* Writing past `ulimit -f` would raise a signal that kills the application. */
static bool may_grow_to(uint64_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

static int write_all(int file, sm_slice rest)
{
    while (rest.size) {
        ssize_t written = write(file, rest.at, rest.size);
        if (written >= 0)
            rest = sm_slice_from(rest, (size_t)written);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_profile(int folder, const char *run_id, sm_slice bytes, sm_folder_file *profile)
{
    struct timespec now;
    struct tm fields;
    char date[sizeof "20240131T235959"] = "", name[NAME_BYTES];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &fields));
    snprintf(name, sizeof name, ".php-%s.%06ldZ-%s.mill", date, now.tv_nsec / 1000, run_id);
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (file < 0)
        return errno;
    int failure = write_all(file, bytes);
    if (close(file) != 0 && !failure)
        failure = errno;
    /* A process that has dropped root may be unable to replace its own file. Readers take the longer of two.
     */
    if (!failure && (!*profile->name || renameat(folder, name, folder, profile->name) != 0)) {
        if (renameat(folder, name, folder, final_name(name)) == 0)
            memcpy(profile->name, final_name(name), sizeof profile->name);
        else
            failure = errno;
    }
    if (failure)
        unlinkat(folder, name, 0);
    else
        profile->size_bytes = bytes.size;
    return failure;
}

static int list_profiles(int folder, entries *list)
{
    int again = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = again < 0 ? NULL : fdopendir(again);
    int failure = listing ? 0 : errno;
    for (const struct dirent *found; listing && !failure && (found = readdir(listing));) {
        struct stat file;
        size_t size = strlen(found->d_name);
        if (size >= sizeof list->at->name || fnmatch(NAME_PATTERN, final_name(found->d_name), 0) != 0 ||
            fstatat(folder, found->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        entry profile = {.blocks = blocks_of((uint64_t)file.st_size)};
        memcpy(profile.name, found->d_name, size);
        failure = SM_VEC_PUSH(list, profile) ? ENOMEM : 0;
    }
    if (listing)
        closedir(listing);
    else if (again >= 0)
        close(again);
    return failure;
}

static int compare_ages(const void *left, const void *right)
{
    return strcmp(final_name(((const entry *)left)->name), final_name(((const entry *)right)->name));
}

/* Leaves room for `coming` blocks, and sets `*blocks` to what is then in use. */
static int delete_oldest(int folder, uint64_t max_blocks, uint64_t coming, uint64_t *blocks,
                         bool *has_deleted)
{
    entries list = {0};
    int failure = list_profiles(folder, &list);
    *blocks = coming;
    for (size_t i = 0; i < list.count; i++)
        *blocks += list.at[i].blocks;
    if (list.count)
        qsort(list.at, list.count, sizeof *list.at, compare_ages);
    for (size_t i = 0; !failure && i<list.count && * blocks> max_blocks - max_blocks / 10; i++) {
        *has_deleted = true;
        if (unlinkat(folder, list.at[i].name, 0) == 0 || errno == ENOENT)
            *blocks -= list.at[i].blocks;
    }
    SM_VEC_FINI(&list);
    return failure ? failure : *blocks > max_blocks ? EDQUOT : 0;
}

static int add_to_counter(int counter, uint64_t blocks)
{
    static const char marks[256];
    int failure = 0;
    for (size_t step; blocks && !failure; blocks -= step) {
        step = blocks < sizeof marks ? (size_t)blocks : sizeof marks;
        failure = write_all(counter, (sm_slice){marks, step});
    }
    return failure;
}

static uint64_t read_counter(int counter)
{
    off_t size = lseek(counter, 0, SEEK_END);
    return size < 0 ? 0 : (uint64_t)size;
}

static int reserve(int folder, int counter, uint64_t coming, uint64_t max_blocks, bool *has_deleted)
{
    uint64_t counted = read_counter(counter);
    if (!may_grow_to(counted + coming))
        return EFBIG;
    /* An empty counter is new, and says nothing yet. If the lock is taken, room is being made. */
    if ((counted && counted + coming <= max_blocks) || flock(counter, LOCK_EX | LOCK_NB) != 0)
        return add_to_counter(counter, coming);
    uint64_t blocks;
    counted = read_counter(counter);
    int failure = delete_oldest(folder, max_blocks, coming, &blocks, has_deleted);
    if (failure)
        return failure;
    uint64_t now = read_counter(counter);
    blocks += now > counted ? now - counted : 0; /* what others added meanwhile */
    if (!may_grow_to(blocks))
        return EFBIG;
    return ftruncate(counter, (off_t)blocks) == 0 ? 0 : errno;
}

static int make_room(int folder, uint64_t blocks, uint64_t max_blocks, bool *has_deleted)
{
    /* One for each user, so that a job run as root cannot lock the web server out. */
    char name[NAME_BYTES];
    snprintf(name, sizeof name, ".stackmill-tally-%u", (unsigned)geteuid());
    int counter =
        openat(folder, name, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, FILE_MODE);
    if (counter < 0)
        return errno;
    /* In a shared folder the name could be another's link to some other file. */
    struct stat file;
    bool is_ours = fstat(counter, &file) == 0 && file.st_nlink == 1 && S_ISREG(file.st_mode);
    int failure = is_ours ? reserve(folder, counter, blocks, max_blocks, has_deleted) : EPERM;
    close(counter);
    return failure;
}

int sm_folder_open(const char *path, int flags)
{
    int folder = open(path, flags | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && errno == ENOENT && (mkdir(path, FOLDER_MODE) == 0 || errno == EEXIST))
        folder = open(path, flags | O_DIRECTORY | O_CLOEXEC);
    return folder;
}

int sm_folder_save(const char *path, const char *run_id, sm_slice bytes, uint64_t max_bytes,
                   sm_folder_file *file, bool *has_deleted)
{
    uint64_t blocks = blocks_of(bytes.size), before = blocks_of(file->size_bytes),
             max_blocks = max_bytes / BLOCK_BYTES;
    if (!may_grow_to(bytes.size) || (max_bytes && blocks > max_blocks))
        return EFBIG;
    int folder = sm_folder_open(path, O_PATH);
    if (folder < 0)
        return errno;
    int failure =
        max_bytes && blocks > before ? make_room(folder, blocks - before, max_blocks, has_deleted) : 0;
    if (!failure)
        failure = write_profile(folder, run_id, bytes, file);
    close(folder);
    return failure;
}

void sm_folder_delete(const char *path, const sm_folder_file *file)
{
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    unlinkat(folder, file->name, 0);
    close(folder);
}
