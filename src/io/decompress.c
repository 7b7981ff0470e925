/* Adapters from ISA-L, libzstd, liblzma and iconv to one decoder interface. */
#include "io/decompress.h"

#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The most that `zstd --long` can write, and more than xz can. Only what the data fills is touched. */
enum { MAX_WINDOW_LOG = 31 };

static void advance(sm_transfer *transfer, size_t in_left, size_t room_left)
{
    transfer->in = sm_slice_from(transfer->in, transfer->in.size - in_left);
    transfer->out += transfer->room - room_left;
    transfer->room = room_left;
}

static sm_status refuse(sm_transfer *transfer, const char *needs)
{
    transfer->needs = needs;
    return SM_ERR_LIMIT;
}

static sm_status refuse_window(sm_transfer *transfer)
{
    return refuse(transfer, "a window of more than 2 GiB");
}

static bool gzip_detect(sm_slice head)
{
    return sm_slice_starts(head, "\x1f\x8b");
}

static void *gzip_open(void)
{
    struct inflate_state *state = malloc(sizeof *state);
    if (state) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
    }
    return state;
}

static sm_status gzip_step(void *opened, sm_transfer *transfer)
{
    struct inflate_state *state = opened;
    if (transfer->complete) {
        isal_inflate_reset(state);
        state->crc_flag = ISAL_GZIP;
    }
    state->next_in = (uint8_t *)transfer->in.at;
    state->avail_in = (uint32_t)transfer->in.size;
    state->next_out = (uint8_t *)transfer->out;
    state->avail_out = (uint32_t)transfer->room;
    int result = isal_inflate(state);
    advance(transfer, state->avail_in, state->avail_out);
    transfer->complete = state->block_state == ISAL_BLOCK_FINISH;
    return result == ISAL_DECOMP_OK ? SM_OK : SM_ERR_FORMAT;
}

/* A skippable frame, such as pzstd starts with, has one of sixteen magic numbers. */
static bool zstd_detect(sm_slice head)
{
    return sm_slice_starts(head, "\x28\xb5\x2f\xfd") ||
           (head.size && (head.at[0] & 0xf0) == 0x50 &&
            sm_slice_starts(sm_slice_from(head, 1), "\x2a\x4d\x18"));
}

static void *zstd_open(void)
{
    ZSTD_DCtx *state = ZSTD_createDCtx();
    if (state)
        ZSTD_DCtx_setParameter(state, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    return state;
}

static sm_status zstd_step(void *state, sm_transfer *transfer)
{
    ZSTD_inBuffer in = {transfer->in.at, transfer->in.size, 0};
    ZSTD_outBuffer out = {transfer->out, transfer->room, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    advance(transfer, in.size - in.pos, out.size - out.pos);
    transfer->complete = result == 0;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return SM_OK;
    case ZSTD_error_memory_allocation:
        return SM_ERR_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge:
        return refuse_window(transfer);
    case ZSTD_error_dictionary_wrong:
        return refuse(transfer, "the dictionary that it was packed with");
    default:
        return SM_ERR_FORMAT;
    }
}

static void zstd_close(void *state)
{
    ZSTD_freeDCtx(state);
}

static bool xz_detect(sm_slice head)
{
    return sm_slice_starts(head, "\xfd"
                                 "7zXZ");
}

static bool xz_begin(lzma_stream *state)
{
    enum { STATE_BYTES = 1 << 20 }; /* the limit counts these beside the window */
    return lzma_stream_decoder(state, (1ULL << MAX_WINDOW_LOG) + STATE_BYTES, 0) == LZMA_OK;
}

static void *xz_open(void)
{
    lzma_stream *state = calloc(1, sizeof *state);
    if (state && !xz_begin(state)) {
        free(state);
        return NULL;
    }
    return state;
}

static sm_status xz_step(void *opened, sm_transfer *transfer)
{
    lzma_stream *state = opened;
    if (transfer->complete && !xz_begin(state))
        return SM_ERR_MEMORY;
    state->next_in = (const uint8_t *)transfer->in.at;
    state->avail_in = transfer->in.size;
    state->next_out = (uint8_t *)transfer->out;
    state->avail_out = transfer->room;
    lzma_ret result = lzma_code(state, LZMA_RUN);
    advance(transfer, state->avail_in, state->avail_out);
    transfer->complete = result == LZMA_STREAM_END;
    switch (result) {
    case LZMA_OK:
    case LZMA_STREAM_END:
    case LZMA_BUF_ERROR: /* no progress: the input is cut */
        return SM_OK;
    case LZMA_MEM_ERROR:
        return SM_ERR_MEMORY;
    case LZMA_MEMLIMIT_ERROR:
        return refuse_window(transfer);
    case LZMA_OPTIONS_ERROR:
        return refuse(transfer, "a newer liblzma");
    default:
        return SM_ERR_FORMAT;
    }
}

static void xz_close(void *state)
{
    lzma_end(state);
    free(state);
}

static bool utf16_detect(sm_slice head)
{
    return sm_slice_starts(head, "\xff\xfe") || sm_slice_starts(head, "\xfe\xff");
}

static void *utf16_open(void)
{
    iconv_t state = iconv_open("UTF-8", "UTF-16");
    return (intptr_t)state == -1 ? NULL : state;
}

static sm_status utf16_step(void *state, sm_transfer *transfer)
{
    char *in = (char *)transfer->in.at, *out = transfer->out;
    size_t in_left = transfer->in.size, room_left = transfer->room;
    bool invalid = iconv(state, &in, &in_left, &out, &room_left) == (size_t)-1 && errno == EILSEQ;
    advance(transfer, in_left, room_left);
    transfer->complete = !in_left;
    return invalid ? SM_ERR_FORMAT : SM_OK;
}

static void utf16_close(void *state)
{
    iconv_close(state);
}

static const sm_codec codecs[] = {
    {"gzip", gzip_detect, gzip_open, gzip_step, free, true},
    {"zstd", zstd_detect, zstd_open, zstd_step, zstd_close, true},
    {"xz", xz_detect, xz_open, xz_step, xz_close, true},
    {"UTF-16", utf16_detect, utf16_open, utf16_step, utf16_close, false},
};

const sm_codec *sm_codec_detect(sm_slice head)
{
    for (size_t i = 0; i < SM_COUNT(codecs); i++) {
        if (codecs[i].detect(head))
            return &codecs[i];
    }
    return NULL;
}
