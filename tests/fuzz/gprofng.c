/* The target for gprofng. Each part of an input is one file of an experiment: a name, a newline and the
 * content. They are written to a temporary folder. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

#define DESCENDANT "_f1.er"

enum { BLOCK_BYTES = 65536, UNPADDED = 128 };

/* No other is written, so an input cannot name a file outside the folder. */
static const char *const names[] = {"log.xml",
                                    "map.xml",
                                    "data.frameinfo",
                                    "profile",
                                    "heaptrace",
                                    "synctrace",
                                    "iotrace",
                                    "hwcounter",
                                    "overview",
                                    "warnings.xml",
                                    DESCENDANT "/log.xml",
                                    DESCENDANT "/map.xml",
                                    DESCENDANT "/data.frameinfo",
                                    DESCENDANT "/profile",
                                    DESCENDANT "/heaptrace"};

static void write_part(int folder, sm_slice content, bool is_padded)
{
    sm_slice name;
    sm_slice_next(&content, '\n', &name);
    for (size_t i = 0; i < SM_COUNT(names) && content.at; i++) {
        if (!sm_slice_is(name, names[i]))
            continue;
        if (sm_slice_starts(name, DESCENDANT))
            mkdirat(folder, DESCENDANT, S_IRWXU);
        int file = openat(folder, names[i], O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU);
        FUZZ_CHECK(write(file, content.at, content.size) == (ssize_t)content.size, "cannot write %s",
                   names[i]);
        /* The collector fills the last block with zeros, which are not worth fuzzing. */
        if (is_padded && content.size < BLOCK_BYTES && !sm_slice_ends(name, ".xml"))
            FUZZ_CHECK(ftruncate(file, BLOCK_BYTES) == 0, "cannot pad %s", names[i]);
        close(file);
    }
}

void fuzz_gprofng(const char *name, sm_slice input)
{
    fuzz_options options = fuzz_take_options(&input);
    sm_buffer path = fuzz_folder_new();
    int folder = open(path.at, O_RDONLY | O_DIRECTORY);
    FUZZ_CHECK(folder >= 0, "cannot open %s", path.at);
    for (sm_slice part; fuzz_next_part(&input, &part);)
        write_part(folder, part, !(options.detail & UNPADDED));
    close(folder);
    fuzz_read(name, (sm_path){path.at, .is_bundle = true}, options);
    fuzz_folder_free(&path);
}
