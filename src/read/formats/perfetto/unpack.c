/* A stream is unpacked whole, so that its checksum is known before any of its packets counts. */
#include "read/formats/perfetto/unpack.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

enum { STEP_BYTES = 1024 * 1024 };

static sm_status make_room(sm_buffer *bytes)
{
    if (bytes->count >= SM_PERFETTO_MAX_UNPACKED_BYTES)
        return SM_ERR_LIMIT;
    return sm_buffer_room(bytes, STEP_BYTES) ? SM_OK : SM_ERR_MEMORY;
}

sm_status sm_perfetto_unpack_zlib(sm_perfetto_unpacker *unpacker, sm_slice packed)
{
    if (!unpacker->zlib && !(unpacker->zlib = malloc(sizeof *unpacker->zlib)))
        return SM_ERR_MEMORY;
    struct inflate_state *state = unpacker->zlib;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)packed.at;
    state->avail_in = (uint32_t)packed.size;
    sm_buffer *bytes = &unpacker->bytes;
    bytes->count = 0;
    do {
        SM_TRY(make_room(bytes));
        state->next_out = (uint8_t *)bytes->at + bytes->count;
        state->avail_out = STEP_BYTES;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return SM_ERR_FORMAT;
        bytes->count += STEP_BYTES - state->avail_out;
    } while (state->block_state != ISAL_BLOCK_FINISH && !state->avail_out);
    return state->block_state == ISAL_BLOCK_FINISH ? SM_OK : SM_ERR_FORMAT;
}

sm_status sm_perfetto_unpack_zstd(sm_perfetto_unpacker *unpacker, sm_slice packed)
{
    if (!unpacker->zstd && !(unpacker->zstd = ZSTD_createDCtx()))
        return SM_ERR_MEMORY;
    ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {packed.at, packed.size, 0};
    sm_buffer *bytes = &unpacker->bytes;
    for (bytes->count = 0;;) {
        SM_TRY(make_room(bytes));
        ZSTD_outBuffer out = {bytes->at + bytes->count, STEP_BYTES, 0};
        size_t wanted = ZSTD_decompressStream(unpacker->zstd, &out, &in);
        bytes->count += out.pos;
        if (!wanted && in.pos == in.size)
            return SM_OK;
        if (ZSTD_isError(wanted) || (in.pos == in.size && out.pos < out.size))
            return SM_ERR_FORMAT;
    }
}

void sm_perfetto_unpacker_fini(sm_perfetto_unpacker *unpacker)
{
    free(unpacker->zlib);
    ZSTD_freeDCtx(unpacker->zstd);
    sm_buffer_fini(&unpacker->bytes);
}
