/* Opening the files of an experiment. The sink's `name` is the file in hand, so that messages name it. */
#ifndef SM_READ_FORMATS_GPROFNG_FILES_H
#define SM_READ_FORMATS_GPROFNG_FILES_H

#include "read/sink.h"

typedef struct sm_gprofng_file {
    int descriptor; /* -1 if there is no such file */
    uint64_t size;  /* when it was opened; what a running program adds later is not read */
} sm_gprofng_file;

/* Points the sink at the start of a file in `folder`. `path` holds the name. */
sm_status sm_gprofng_file_name(sm_sink *sink, sm_buffer *path, const char *folder, const char *name);

/* A missing file is damage. Close it whether or not this succeeds. */
sm_status sm_gprofng_file_open(sm_sink *sink, sm_gprofng_file *file);
void sm_gprofng_file_close(sm_gprofng_file *file);

/* Appends `size` bytes, or fewer at the end of the file. Any thread may call it; it sets no message, and
 * leaves the cause of SM_ERR_IO in errno. */
sm_status sm_gprofng_file_read(const sm_gprofng_file *file, uint64_t offset, size_t size, sm_buffer *bytes);

/* Appends the whole file, which is refused unless its size fits in an int with room to spare. */
sm_status sm_gprofng_file_load(sm_sink *sink, sm_buffer *bytes);

/* Damage: the file stops within a record or a block. */
extern const sm_damage_kind sm_gprofng_damage_cut;

static inline uint16_t sm_gprofng_u16(const char *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t sm_gprofng_u32(const char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t sm_gprofng_u64(const char *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* Wraps where a damaged value would overflow. */
static inline int64_t sm_gprofng_minus(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

#endif
