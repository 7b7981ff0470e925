/* Packing and unpacking one section. */
#include "io/mill_zstd.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
    /* A higher level takes a second for each few MB. */
    SMALL_BYTES = 2 * 1024 * 1024,
    SMALL_LEVEL = 16,
    LARGE_LEVEL = 7,
    FAST_LEVEL = 3,
    /* A shorter column does not pay for entropy tables of its own. */
    MIN_BLOCK_BYTES = 512
};

static sm_status pack_part(ZSTD_CCtx *context, sm_slice bytes, ZSTD_EndDirective how, sm_buffer *out)
{
    ZSTD_inBuffer input = {bytes.at, bytes.size, 0};
    for (size_t left = 1; left;) {
        if (!sm_buffer_room(out, ZSTD_CStreamOutSize()))
            return out->status;
        ZSTD_outBuffer output = {out->at, out->capacity - 1, out->count};
        left = ZSTD_compressStream2(context, &output, &input, how);
        if (ZSTD_isError(left))
            return SM_ERR_MEMORY;
        out->count = output.pos;
    }
    return SM_OK;
}

static sm_status pack_at(int level, sm_slice bytes, const size_t *breaks, size_t break_count, sm_buffer *out)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return SM_ERR_MEMORY;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setPledgedSrcSize(context, bytes.size);
    sm_status status = SM_OK;
    size_t done = 0;
    for (size_t i = 0; !status && i < break_count; i++) {
        if (breaks[i] - done < MIN_BLOCK_BYTES || breaks[i] == bytes.size)
            continue;
        status =
            pack_part(context, sm_slice_between(bytes.at + done, bytes.at + breaks[i]), ZSTD_e_flush, out);
        done = breaks[i];
    }
    if (!status)
        status = pack_part(context, sm_slice_from(bytes, done), ZSTD_e_end, out);
    ZSTD_freeCCtx(context);
    return status;
}

static sm_status pack(sm_slice bytes, const size_t *breaks, size_t break_count, sm_buffer *out)
{
    return pack_at(bytes.size < SMALL_BYTES ? SMALL_LEVEL : LARGE_LEVEL, bytes, breaks, break_count, out);
}

static sm_status pack_fast(sm_slice bytes, const size_t *breaks, size_t break_count, sm_buffer *out)
{
    return pack_at(FAST_LEVEL, bytes, breaks, break_count, out);
}

/* The buffer grows with what really comes out, whatever size is claimed. */
static sm_status unpack_with(ZSTD_DCtx *context, sm_slice bytes, uint64_t size, sm_buffer *out)
{
    ZSTD_inBuffer input = {bytes.at, bytes.size, 0};
    size_t start = out->count;
    for (;;) {
        if (!sm_buffer_room(out, ZSTD_DStreamOutSize()))
            return out->status;
        ZSTD_outBuffer output = {out->at, out->capacity - 1, out->count};
        size_t left = ZSTD_decompressStream(context, &output, &input);
        if (ZSTD_isError(left))
            return ZSTD_getErrorCode(left) == ZSTD_error_memory_allocation ? SM_ERR_MEMORY : SM_ERR_FORMAT;
        out->count = output.pos;
        if (!left || out->count - start > size || (input.pos == input.size && output.pos < output.size))
            return !left && out->count - start == size && input.pos == input.size ? SM_OK : SM_ERR_FORMAT;
    }
}

static sm_status unpack(sm_slice bytes, uint64_t size, sm_buffer *out)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    sm_status status = context ? unpack_with(context, bytes, size, out) : SM_ERR_MEMORY;
    ZSTD_freeDCtx(context);
    return status;
}

const sm_mill_codec sm_mill_zstd = {pack, unpack}, sm_mill_zstd_fast = {pack_fast, unpack};
