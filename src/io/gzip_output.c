/* Compressing with zlib. The header has no name or time, so equal content gives equal files. */
#include "io/gzip_output.h"

#define ZLIB_CONST
#include <zlib.h>

enum { STEP_BYTES = 128 * 1024, GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

sm_status sm_gzip_output_init(sm_gzip_output *gzip, sm_output *output)
{
    *gzip = (sm_gzip_output){.output = output, .stream = calloc(1, sizeof(z_stream))};
    bool is_ready = gzip->stream && deflateInit2(gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
    return is_ready ? SM_OK : SM_ERR_MEMORY;
}

void sm_gzip_output_fini(sm_gzip_output *gzip)
{
    deflateEnd(gzip->stream);
    free(gzip->stream);
    sm_buffer_fini(&gzip->plain);
}

static sm_status pack(sm_gzip_output *gzip, sm_slice bytes, int flush, sm_error *error)
{
    z_stream *stream = gzip->stream;
    sm_buffer *packed = &gzip->output->text;
    stream->next_in = (const Bytef *)bytes.at;
    stream->avail_in = (uInt)bytes.size;
    do {
        if (!sm_buffer_room(packed, STEP_BYTES))
            return SM_ERR_MEMORY;
        stream->next_out = (Bytef *)packed->at + packed->count;
        stream->avail_out = STEP_BYTES;
        deflate(stream, flush); /* cannot fail on a sound stream */
        packed->count += STEP_BYTES - stream->avail_out;
        SM_TRY(sm_output_spill(gzip->output, error));
    } while (!stream->avail_out);
    return SM_OK;
}

static sm_status drain(sm_gzip_output *gzip, sm_error *error)
{
    SM_TRY(gzip->plain.status);
    sm_slice plain = sm_buffer_slice(&gzip->plain);
    for (size_t at = 0; at < plain.size; at += STEP_BYTES)
        SM_TRY(pack(gzip, sm_slice_head(sm_slice_from(plain, at), STEP_BYTES), Z_NO_FLUSH, error));
    gzip->plain.count = 0;
    return SM_OK;
}

sm_status sm_gzip_output_spill(sm_gzip_output *gzip, sm_error *error)
{
    return gzip->plain.count >= STEP_BYTES ? drain(gzip, error) : gzip->plain.status;
}

sm_status sm_gzip_output_finish(sm_gzip_output *gzip, sm_error *error)
{
    SM_TRY(drain(gzip, error));
    return pack(gzip, SM_SLICE(""), Z_FINISH, error);
}
