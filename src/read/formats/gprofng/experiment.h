/* What the readers of an experiment's files share. Each reads the file that the sink names, so that messages
 * name it too. A missing file is damage, and what a running program adds to an open file is not read. */
#ifndef SM_READ_FORMATS_GPROFNG_EXPERIMENT_H
#define SM_READ_FORMATS_GPROFNG_EXPERIMENT_H

#include "base/scan.h"
#include "read/common/address_space.h"
#include "read/common/heap_tracker.h"
#include "read/common/id_map.h"
#include "read/sink_samples.h"

#define sm_gprofng_u16(at) ((uint16_t)sm_scan_word(at))
#define sm_gprofng_u32(at) ((uint32_t)sm_scan_word(at))

/* Wraps where a damaged value would overflow. */
static inline int64_t sm_gprofng_minus(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

/* It is zeroed if it is absent. */
typedef struct sm_gprofng_field {
    const char *name, *description;
    sm_type type;
    uint32_t size, offset; /* a text has no size, and ends at a NUL */
    bool is_signed;
} sm_gprofng_field;

/* A number's value, or a double's bits; 0 if it is absent. */
static inline int64_t sm_gprofng_get(const char *packet, const sm_gprofng_field *field)
{
    int64_t word = (int64_t)sm_scan_word(packet + field->offset);
    if (field->size < sizeof word)
        return !field->size ? 0 : field->is_signed ? (int64_t)(int32_t)word : word & UINT32_MAX;
    return word;
}

enum { SM_GPROFNG_MAX_FIELDS = 256 };
/* Kinds of event, in the order in which they offer the default metric. */
enum { SM_GPROFNG_CLOCK, SM_GPROFNG_HEAP, SM_GPROFNG_SYNC, SM_GPROFNG_IO, SM_GPROFNG_OTHER };

/* One kind of packet. All texts are the profile's strings. */
typedef struct sm_gprofng_layout {
    const char *profile, *file; /* such as "hwcounter" and "hwcounters" */
    uint16_t type;
    uint32_t least_size; /* of a packet that has all the fields */
    int64_t tick_ns;
    SM_VEC(sm_gprofng_field) fields;
    /* The rest is from sm_gprofng_declare(). */
    unsigned kind;
    bool is_incomplete; /* it lacks something that its kind needs */
    sm_gprofng_field time, thread, stack;
    SM_VEC(sm_gprofng_field) sources; /* of its kind's values */
    sm_sample_type *samples;
    sm_heap_type heap;
} sm_gprofng_layout;

/* A site is all events of one thread with one stack key, in one epoch. The key 0 is no stack. */
typedef struct sm_gprofng_site_key {
    int64_t tid, stack_key, epoch_ns;
} sm_gprofng_site_key;

typedef struct sm_gprofng_process {
    sm_sink *sink;
    const char *folder;
    sm_slice name;
    int64_t zero_ns; /* the start of the first process, from which the times of all count */

    /* From log.xml. */
    bool is_experiment, is_not_64_bit, has_ended, lost_timer;
    int64_t pid;
    int64_t start_ns, duration_ns; /* the start is on the packets' clock */
    int64_t date_ns;               /* of the start, since 1970 */
    sm_string_id command, version;
    SM_VEC(sm_gprofng_layout) layouts;

    sm_address_space space; /* from map.xml */

    /* From data.frameinfo. */
    SM_VEC(struct sm_gprofng_piece) pieces;
    sm_id_map piece_rows, key_rows; /* positions in `pieces` plus one, by id and by a stack's key */
    sm_u64_vec addresses;

    SM_DICT(int64_t) threads;
    SM_DICT(sm_gprofng_site_key) site_keys;
    SM_VEC(sm_event) sites; /* without their times */
} sm_gprofng_process;

/* What all processes share. */
typedef struct sm_gprofng_experiment {
    sm_sink *sink;
    SM_VEC(sm_gprofng_process) processes; /* the first, and then its descendants */
    sm_buffer path;                       /* of the file in hand */
    sm_arena texts;

    /* From the folder `archives`, where each file is opened when a frame first needs it. */
    sm_slice archives;
    SM_DICT(sm_string_id) object_paths;
    SM_VEC(struct sm_gprofng_object) objects; /* by row of those */
    SM_VEC(struct sm_gprofng_symbol) symbols;
} sm_gprofng_experiment;

typedef enum sm_gprofng_xml { SM_GPROFNG_LOG, SM_GPROFNG_MAP } sm_gprofng_xml;

sm_status sm_gprofng_read_xml(sm_gprofng_process *process, sm_gprofng_xml file);
sm_status sm_gprofng_read_stacks(sm_gprofng_process *process);
sm_status sm_gprofng_read_heap(sm_gprofng_process *process, const sm_gprofng_layout *layout);
sm_status sm_gprofng_read_events(sm_gprofng_process *process, const sm_gprofng_layout *layout);
sm_status sm_gprofng_read_overview(sm_gprofng_process *process);

/* Declares the metrics and the tables of the process's layouts that are of this kind. */
sm_status sm_gprofng_declare(sm_gprofng_process *process, unsigned kind);

/* For an address space, whose context is the experiment. */
sm_status sm_gprofng_name_code(void *context, const sm_mapping *mapping, uint64_t offset, sm_string_id *name);

/* Finds a row of `sites`. A stack that is missing, or has broken links, is damage and goes as far as it is
 * known. */
sm_status sm_gprofng_find_site(sm_gprofng_process *process, sm_gprofng_site_key key, uint32_t *site);

/* Fills an empty buffer with the whole file, which is refused unless its size fits well in an int. */
sm_status sm_gprofng_load_file(sm_sink *sink, sm_buffer *bytes);

extern const sm_damage_kind sm_gprofng_damage_cut, sm_gprofng_damage_bad_packet;

/* Part of a file of packets. */
typedef struct sm_gprofng_chunk {
    uint64_t index;
    uint64_t offset, end; /* in the file: of `bytes`, and of the first packet that they do not hold whole */
    sm_buffer bytes;
    sm_u32_vec packets, bad; /* where each starts in `bytes` */
} sm_gprofng_chunk;

void sm_gprofng_chunk_fini(void *chunk);

typedef struct sm_gprofng_walk {
    void *context;
    uint16_t type;       /* of the packets wanted; 0 for all */
    uint32_t least_size; /* shorter ones are damage */
    /* Takes each packet, in file order. */
    sm_status (*read)(void *context, const char *packet);
    /* In place of `read`. The first runs on any thread, perhaps twice for a chunk, and can only run out of
     * memory. The second follows in file order. */
    sm_status (*decode)(void *context, sm_gprofng_chunk *chunk);
    sm_status (*join)(void *context, sm_gprofng_chunk *chunk);
    size_t batch_size; /* with those, of a struct that starts with the chunk */
    void (*batch_fini)(void *batch);
    bool is_repeat; /* the file's damage has been counted */
} sm_gprofng_walk;

sm_status sm_gprofng_walk_file(sm_sink *sink, const sm_gprofng_walk *walk);

#endif
