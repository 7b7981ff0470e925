/* Reading the files of an experiment. The sink's `name` is the file in hand, so that messages name it. */
#ifndef SM_READ_FORMATS_GPROFNG_FILES_H
#define SM_READ_FORMATS_GPROFNG_FILES_H

#include "read/sink.h"

/* Fills an empty buffer with the whole file, which is refused unless its size fits in an int with room to
 * spare. Here and below, a missing file is damage, and what a running program adds after it is opened is not
 * read. */
sm_status sm_gprofng_file_load(sm_sink *sink, sm_buffer *bytes);

extern const sm_damage_kind sm_gprofng_damage_cut, sm_gprofng_damage_bad_packet;

/* Part of a file of packets. A packet starts with a 16-bit size and a 16-bit type. Each thread of the program
 * fills blocks of its own, so file order is not time order. */
typedef struct sm_gprofng_chunk {
    size_t index;
    uint64_t offset; /* of `bytes` in the file */
    sm_buffer bytes;
    sm_u32_vec packets, bad; /* where each starts in `bytes`; the first are whole */
    size_t end;              /* of the last packet, which may reach into the next chunk */
    bool is_cut;             /* the file stops within the packet at `end` */
} sm_gprofng_chunk;

typedef struct sm_gprofng_walk {
    void *context;
    uint16_t type;                                             /* of the packets wanted; 0 for all */
    uint32_t least_size;                                       /* shorter ones are damage */
    sm_status (*join)(void *context, sm_gprofng_chunk *chunk); /* in file order */
    /* Optional. Runs on any thread, perhaps twice for a chunk, and can only run out of memory. */
    sm_status (*decode)(void *context, sm_gprofng_chunk *chunk);
    size_t extra_size; /* of the walk's own data, which follows each chunk in one struct */
    void (*extra_fini)(sm_gprofng_chunk *chunk);
    bool is_repeat; /* the file's damage has been counted */
} sm_gprofng_walk;

sm_status sm_gprofng_walk_file(sm_sink *sink, const sm_gprofng_walk *walk);

/* The collector's XML files are elements without a root, padded with NULs, and perhaps still growing. */
typedef struct sm_gprofng_element {
    const char *name;
    const char *const *attributes; /* names and values in turn, then NULL */
} sm_gprofng_element;

typedef struct sm_gprofng_xml_handler {
    void *context;
    sm_status (*start)(void *context, const sm_gprofng_element *element);
    /* Optional. `text` is what follows the last start tag. */
    sm_status (*end)(void *context, const char *name, sm_slice text);
} sm_gprofng_xml_handler;

/* Reads the file that the sink names, and keeps the sink's place at the line. Bad lines are damage. */
sm_status sm_gprofng_xml_read(sm_sink *sink, const sm_gprofng_xml_handler *handler);

/* Empty if it is absent. */
sm_slice sm_gprofng_attribute(const sm_gprofng_element *element, const char *name);
/* Interns an attribute or a text. */
sm_status sm_gprofng_text(sm_sink *sink, sm_slice utf8, sm_string_id *id);
/* Decimal, or hexadecimal after "0x" or "+0x". */
bool sm_gprofng_number(const sm_gprofng_element *element, const char *name, uint64_t *value);
/* The attribute "tstamp". */
bool sm_gprofng_time(const sm_gprofng_element *element, int64_t *ns);

#define SM_GPROFNG_LOAD(type, at) (*(const type *)memcpy(&(type){0}, at, sizeof(type)))
#define sm_gprofng_u16(at) SM_GPROFNG_LOAD(uint16_t, at)
#define sm_gprofng_u32(at) SM_GPROFNG_LOAD(uint32_t, at)
#define sm_gprofng_u64(at) SM_GPROFNG_LOAD(uint64_t, at)

/* Wraps where a damaged value would overflow. */
static inline int64_t sm_gprofng_minus(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

#endif
