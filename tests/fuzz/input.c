/* Taking an input apart. seeds.py puts inputs together. */
#include "fuzz.h"

fuzz_options fuzz_take_options(sm_slice *input)
{
    fuzz_options options = {0};
    if (input->size >= sizeof options) {
        input->size -= sizeof options;
        memcpy(&options, sm_slice_end(*input), sizeof options);
    }
    return options;
}

bool fuzz_next_part(sm_slice *rest, sm_slice *part)
{
    if (!rest->size)
        return false;
    const char *end = sm_slice_find(*rest, FUZZ_PART_END);
    *part = end ? sm_slice_between(rest->at, end) : *rest;
    *rest = sm_slice_from(*rest, part->size + (end ? strlen(FUZZ_PART_END) : 0));
    return true;
}
