/* The target for the JSON parser. An input is a byte that chooses the chunks, and a text. */
#include "../unit/json_oracle.h"
#include "fuzz.h"

void fuzz_json(const char *name, sm_slice input)
{
    (void)name;
    if (!input.size)
        return;
    unsigned choice = (unsigned char)input.at[0];
    sm_slice text = sm_slice_from(input, 1);
    FUZZ_CHECK(ask_yajl(text) != DIFFERS, "yajl reads this otherwise");
    FUZZ_CHECK(is_alike_in_chunks(text, 1 + choice / 2, choice % 2), "the chunks change the reading");
}
