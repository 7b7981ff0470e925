/* Temporary folders, for the targets that read more than one file. */
#include <ftw.h>

#include "fuzz.h"

sm_buffer fuzz_folder_new(void)
{
    const char *temporary = getenv("TMPDIR");
    sm_buffer path = {0};
    sm_buffer_printf(&path, "%s/stackmill-fuzz-XXXXXX", temporary ? temporary : P_tmpdir);
    FUZZ_CHECK(!path.status && mkdtemp(path.at), "cannot make %s", sm_buffer_string(&path));
    return path;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about;
    (void)kind;
    (void)place;
    return remove(path);
}

void fuzz_folder_free(sm_buffer *path)
{
    enum { MAX_OPEN_FOLDERS = 4 };
    FUZZ_CHECK(nftw(path->at, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0, "cannot remove %s",
               path->at);
    sm_buffer_fini(path);
}
