/* The entry points of `fuzzer --target=NAME [LIBFUZZER_ARGUMENT...]`. libFuzzer ignores flags with two
 * dashes. */
#include "fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *name = "";
static fuzz_target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    for (int i = 1; i < *argc; i++) {
        sm_slice argument = sm_slice_of((*argv)[i]);
        if (sm_slice_skip(&argument, "--target="))
            name = argument.at;
    }
    target = fuzz_find_target(name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target(name, (sm_slice){(const char *)data, size});
    return 0;
}
