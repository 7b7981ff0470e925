/* With `-z`, the kernel's records are one zstd stream that is never ended. It is cut into compressed records,
 * between which perf's own come, and a record within it can go on in the next. */
#include "read/formats/perf/data/records.h"

enum { PAGE_BYTES = 4096, MAX_KEPT_BYTES = 16 << 20 };

static size_t block_bytes(const sm_perf_blocks *blocks)
{
    return SM_PERF_MAX_RECORD_BYTES + blocks->read_bytes;
}

void sm_perf_blocks_fini(sm_perf_blocks *blocks)
{
    for (sm_perf_block *block; (block = blocks->all); free(block)) {
        blocks->all = block->next;
        free(block->bytes);
    }
}

static sm_status take_block(sm_perf_blocks *blocks, sm_perf_block **block)
{
    if ((*block = blocks->free)) {
        blocks->free = (*block)->next_free;
        return SM_OK;
    }
    if (!(*block = calloc(1, sizeof **block)))
        return SM_ERR_MEMORY;
    (*block)->next = blocks->all;
    blocks->all = *block;
    return posix_memalign((void **)&(*block)->bytes, PAGE_BYTES, block_bytes(blocks)) ? SM_ERR_MEMORY : SM_OK;
}

/* The window holds less than a record. That moves to a new block, so that what follows it starts at a page:
 * the kernel copies faster to there. */
static sm_status make_room(sm_perf_blocks *blocks, sm_perf_window *window, size_t wanted)
{
    if (window->block && (size_t)(window->block->bytes + block_bytes(blocks) - window->end) >= wanted)
        return SM_OK;
    sm_perf_block *block;
    SM_TRY(take_block(blocks, &block));
    block->users = 1;
    size_t kept = (size_t)(window->end - window->at);
    char *end = block->bytes + (kept + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    if (window->block) {
        memcpy(end - kept, window->at, kept);
        sm_perf_block_release(blocks, window->block);
    }
    *window = (sm_perf_window){block, end - kept, end};
    return SM_OK;
}

static sm_status read_more(sm_perf_records *r, size_t *got, sm_error *error)
{
    size_t size = r->blocks->read_bytes - r->read_offset % r->blocks->read_bytes;
    size = size < r->end_offset - r->read_offset ? size : r->end_offset - r->read_offset;
    SM_TRY(make_room(r->blocks, &r->raw, size));
    SM_TRY(r->input->is_plain ? sm_input_read_at(r->input, r->read_offset, r->raw.end, size, got, error)
                              : sm_input_read(r->input, r->raw.end, size, got, error));
    r->raw.end += *got;
    r->read_offset += *got;
    return SM_OK;
}

static sm_status unpack_more(sm_perf_records *r)
{
    if (!r->zstd && !(r->zstd = ZSTD_createDCtx()))
        return SM_ERR_MEMORY;
    SM_TRY(make_room(r->blocks, &r->unpacked, 1));
    ZSTD_outBuffer out = {r->unpacked.end,
                          (size_t)(r->unpacked.block->bytes + block_bytes(r->blocks) - r->unpacked.end), 0};
    if (ZSTD_isError(ZSTD_decompressStream(r->zstd, &out, &r->packed)))
        r->ending = SM_PERF_BAD_ZSTD;
    r->unpacked.end += out.pos;
    r->has_more_packed = r->packed.pos < r->packed.size || out.pos == out.size;
    return SM_OK;
}

static void begin_unpacking(sm_perf_records *r, const char *record)
{
    sm_slice body = sm_slice_between(record + SM_PERF_HEADER_BYTES, record + sm_perf_record_size(record));
    if (sm_perf_record_type(record) == SM_PERF_RECORD_COMPRESSED_ALIGNED) {
        if (body.size < 8 || sm_scan_word(body.at) > body.size - 8) {
            r->ending = SM_PERF_BAD_ZSTD;
            return;
        }
        body = (sm_slice){body.at + 8, sm_scan_word(body.at)};
    }
    r->packed = (ZSTD_inBuffer){body.at, body.size, 0};
    r->has_more_packed = body.size > 0;
}

/* NULL if the window holds no whole record. */
static inline const char *take_record(sm_perf_records *r, sm_perf_window *window)
{
    size_t held = (size_t)(window->end - window->at);
    if (held < SM_PERF_HEADER_BYTES)
        return NULL;
    size_t size = sm_perf_record_size(window->at);
    if (SM_UNLIKELY(size < SM_PERF_HEADER_BYTES))
        r->ending = SM_PERF_BAD_SIZE;
    if (size > held || r->ending)
        return NULL;
    window->at += size;
    return window->at - size;
}

sm_status sm_perf_records_next(sm_perf_records *r, const char **record, sm_perf_block **block,
                               sm_error *error)
{
    while (!r->ending) {
        *block = r->unpacked.block;
        if ((*record = take_record(r, &r->unpacked)))
            return SM_OK;
        if (r->ending)
            break;
        if (r->has_more_packed) {
            SM_TRY(unpack_more(r));
            continue;
        }
        r->offset = r->read_offset - (uint64_t)(r->raw.end - r->raw.at);
        *block = r->raw.block;
        if ((*record = take_record(r, &r->raw))) {
            uint32_t type = sm_perf_record_type(*record);
            if (type != SM_PERF_RECORD_COMPRESSED && type != SM_PERF_RECORD_COMPRESSED_ALIGNED)
                return SM_OK;
            begin_unpacking(r, *record);
        } else if (!r->ending) {
            size_t got;
            SM_TRY(read_more(r, &got, error));
            bool is_whole = r->raw.at == r->raw.end && r->unpacked.at == r->unpacked.end &&
                            (r->end_offset == UINT64_MAX || r->read_offset == r->end_offset);
            r->ending = got ? SM_PERF_GOES_ON : is_whole ? SM_PERF_ENDED : SM_PERF_CUT;
        }
    }
    *record = NULL;
    return SM_OK;
}

sm_status sm_perf_records_skip(sm_perf_records *r, uint64_t size, sm_buffer *kept, sm_error *error)
{
    /* Such a record is never compressed, and reading on would overwrite what is being unpacked. */
    if (r->has_more_packed)
        r->ending = SM_PERF_BAD_ZSTD;
    for (size_t got = 1; size && !r->ending; r->ending = got ? SM_PERF_GOES_ON : SM_PERF_CUT) {
        sm_slice part = sm_slice_head(sm_slice_between(r->raw.at, r->raw.end), size);
        if (kept && kept->count < MAX_KEPT_BYTES)
            sm_buffer_add(kept, part);
        r->raw.at += part.size;
        if ((size -= part.size))
            SM_TRY(read_more(r, &got, error));
    }
    return kept ? kept->status : SM_OK;
}

void sm_perf_records_fini(sm_perf_records *r)
{
    ZSTD_freeDCtx(r->zstd);
}
