/* `fuzz-replay TARGET FILE...` gives each file to a target once, and prints its name first. It needs neither
 * clang nor libFuzzer. */
#include <sys/stat.h>

#include "fuzz.h"

static void replay(fuzz_target *target, const char *name, const char *path)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    FUZZ_CHECK(file && fstat(fileno(file), &status) == 0, "cannot open %s", path);
    /* No spare room, so that a sanitizer sees a read past the end. */
    size_t size = (size_t)status.st_size;
    char *bytes = malloc(size ? size : 1);
    FUZZ_CHECK(bytes && fread(bytes, 1, size, file) == size, "cannot read %s", path);
    fclose(file);
    puts(path);
    fflush(stdout);
    target(name, (sm_slice){bytes, size});
    free(bytes);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: fuzz-replay TARGET FILE...\n", stderr);
        return 2;
    }
    fuzz_target *target = fuzz_find_target(argv[1]);
    for (int i = 2; i < argc; i++)
        replay(target, argv[1], argv[i]);
    return 0;
}
