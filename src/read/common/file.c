/* Parts of a file, from the disk or from memory. */
#include "read/common/file.h"

#include "base/scan.h"

enum { STEP_BYTES = 256 * 1024 };

sm_status sm_file_open(sm_file *file, sm_input *input, sm_error *error)
{
    *file = (sm_file){input, .size_bytes = input->file_bytes};
    if (input->is_plain)
        return SM_OK;
    sm_buffer *whole = &file->whole;
    for (size_t got = STEP_BYTES; got == STEP_BYTES; whole->count += got) {
        SM_TRY(SM_VEC_RESERVE(whole, whole->count + STEP_BYTES + SM_SCAN_PAD));
        SM_TRY(sm_input_read(input, whole->at + whole->count, STEP_BYTES, &got, error));
    }
    memset(whole->at + whole->count, 0, SM_SCAN_PAD);
    file->size_bytes = whole->count;
    return SM_OK;
}

sm_status sm_file_read(const sm_file *file, uint64_t offset, uint64_t size, sm_buffer *space, sm_slice *bytes,
                       sm_error *error)
{
    offset = offset < file->size_bytes ? offset : file->size_bytes;
    size = size < file->size_bytes - offset ? size : file->size_bytes - offset;
    if (file->whole.at) {
        *bytes = (sm_slice){file->whole.at + offset, size};
        return SM_OK;
    }
    SM_TRY(SM_VEC_RESERVE(space, size + SM_SCAN_PAD));
    SM_TRY(sm_input_read_at(file->input, offset, space->at, size, &space->count, error));
    memset(space->at + space->count, 0, SM_SCAN_PAD);
    *bytes = sm_buffer_slice(space);
    return SM_OK;
}
