/* The target for .mill. Random changes never pass a checksum, so an input is a list of sections, each a tag
 * and its content, and gets its container here. One that starts like a file is read as it is. */
#include "fuzz.h"
#include "mill/sections.h"

enum { TAG_BYTES = 4 };

sm_buffer fuzz_frame_sections(sm_slice parts, const char *extra_tag, sm_slice extra)
{
    sm_mill_file file = {0};
    sm_mill_writer content = {0};
    for (sm_slice part; fuzz_next_part(&parts, &part) && part.size >= TAG_BYTES;) {
        char tag[TAG_BYTES + 1] = "";
        memcpy(tag, part.at, TAG_BYTES);
        sm_buffer_add(&content.bytes, sm_slice_from(part, TAG_BYTES));
        FUZZ_CHECK(!sm_mill_add_section(&file, tag, false, &content, NULL), "no room for a section");
    }
    sm_buffer_add(&content.bytes, extra);
    FUZZ_CHECK(!extra_tag || !sm_mill_add_section(&file, extra_tag, false, &content, NULL),
               "no room for a section");
    sm_buffer whole = {0};
    FUZZ_CHECK(!sm_mill_finish_file(&file, &whole), "no room for the file");
    sm_buffer_fini(&content.bytes);
    sm_buffer_fini(&file.directory);
    sm_buffer_fini(&file.bodies);
    return whole;
}

void fuzz_mill(const char *name, sm_slice input)
{
    if (sm_slice_starts(input, SM_MILL_MAGIC)) {
        fuzz_file(name, input);
        return;
    }
    fuzz_options options = fuzz_take_options(&input);
    sm_buffer file = fuzz_frame_sections(input, NULL, SM_SLICE(""));
    fuzz_read(name, fuzz_path_of(sm_buffer_slice(&file)), options);
    sm_buffer_fini(&file);
}
