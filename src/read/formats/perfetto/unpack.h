/* Unpacking the compressed packets within a trace. */
#ifndef SM_READ_FORMATS_PERFETTO_UNPACK_H
#define SM_READ_FORMATS_PERFETTO_UNPACK_H

#include "base/buffer.h"

/* Perfetto's writers compress about half a megabyte at a time. */
enum { SM_PERFETTO_MAX_UNPACKED_BYTES = 128 * 1024 * 1024 };

/* Zeroed, it is ready. */
typedef struct sm_perfetto_unpacker {
    struct inflate_state *zlib;
    struct ZSTD_DCtx_s *zstd;
    sm_buffer bytes; /* the result */
} sm_perfetto_unpacker;

/* Without a message, they return SM_ERR_FORMAT for corrupt data and SM_ERR_LIMIT for too much. */
sm_status sm_perfetto_unpack_zlib(sm_perfetto_unpacker *unpacker, sm_slice packed);
sm_status sm_perfetto_unpack_zstd(sm_perfetto_unpacker *unpacker, sm_slice packed);

void sm_perfetto_unpacker_fini(sm_perfetto_unpacker *unpacker);

#endif
