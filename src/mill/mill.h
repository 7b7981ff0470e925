/* Our own file format, which docs/formats/mill.md specifies. Compression is passed in, so this links no
 * library. */
#ifndef SM_MILL_MILL_H
#define SM_MILL_MILL_H

#include "base/buffer.h"
#include "model/profile.h"

#define SM_MILL_MAGIC "\x89MILL\r\n\x1a"

/* A file with more is not read. Both are looked up by name, one after another. */
enum { SM_MILL_MAX_METRICS = 4096, SM_MILL_MAX_TABLES = 4096 };

/* zstd. Both append to `out`. */
typedef struct sm_mill_codec {
    /* `breaks` are the offsets at which columns end: statistics change there. */
    sm_status (*pack)(sm_slice bytes, const size_t *breaks, size_t break_count, sm_buffer *out);
    /* SM_ERR_FORMAT, without a message, unless it unpacks to exactly `size` bytes. */
    sm_status (*unpack)(sm_slice bytes, uint64_t size, sm_buffer *out);
} sm_mill_codec;

/* Appends the whole file. The profile has one run, or keeps its runs apart. `codec` may be NULL. */
sm_status sm_mill_encode(const sm_profile *profile, const sm_mill_codec *codec, sm_buffer *out);

/* The same in half the time (bench/php-requests): without compression, with even those dictionary rows that
 * nothing uses, and not all in order. For a profile in which no function stands for another. */
sm_status sm_mill_encode_hastily(const sm_profile *profile, sm_buffer *out);

/* A section that is optional, and is stored as it is. An empty one is left out. */
typedef struct sm_mill_extra {
    const char *tag;
    sm_slice bytes;
} sm_mill_extra;

/* The same, with some of those. */
sm_status sm_mill_encode_with(const sm_profile *profile, const sm_mill_codec *codec,
                              const sm_mill_extra *extras, size_t extra_count, sm_buffer *out);

typedef struct sm_mill_reading {
    const sm_mill_codec *codec;
    bool lines, addresses, labels, runs, events; /* what to keep; the rest adds up */
    uint64_t *offset;                            /* receives the place of a fault */
    sm_error *error;
    bool store_index; /* if the file is a store's segment, its runs get what the index says of them */
    bool bases;       /* find those of a saved difference; they hold only for the whole file */
    /* Optional: the events are kept after all if this says so of the rest of the profile. */
    bool (*wants_events)(const sm_profile *profile);
    const char *unchecked; /* optional: the tag of a section that is not even read for its checksum */
} sm_mill_reading;

/* Checks everything before it is used. The profile has no sources, metrics or sums yet. */
sm_status sm_mill_decode(sm_slice file, const sm_mill_reading *reading, sm_profile *profile);

/* Gives each the bytes of the section with its tag, which are empty if there is none. It checks the file. */
sm_status sm_mill_find_extras(sm_slice file, const sm_mill_reading *reading, sm_mill_extra *extras,
                              size_t extra_count);

#endif
