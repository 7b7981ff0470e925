/* The state of a trace that is being read, and what its files ask of each other. All starts zeroed. */
#ifndef SM_READ_FORMATS_PERFETTO_READER_H
#define SM_READ_FORMATS_PERFETTO_READER_H

#include "read/common/id_map.h"
#include "read/format.h"
#include "read/formats/perfetto/packet.h"

typedef enum sm_perfetto_kind {
    SM_PERFETTO_NAMES = 1,
    SM_PERFETTO_BUILD_IDS,
    SM_PERFETTO_MAPPING_PATHS,
    SM_PERFETTO_SOURCE_PATHS,
    SM_PERFETTO_MAPPINGS,
    SM_PERFETTO_FRAMES,
    SM_PERFETTO_CALLSTACKS,
    SM_PERFETTO_TASKS,
    SM_PERFETTO_EXECUTIONS,
    SM_PERFETTO_COUNTERS,
    SM_PERFETTO_KINDS
} sm_perfetto_kind;

typedef struct sm_perfetto_entry {
    uint32_t start, size; /* in the store's bytes */
    uint32_t row;         /* what it stands for in the profile; 0 until it is used */
    uint32_t samples;     /* of a callstack in `counted`: one more than are yet to be reported */
} sm_perfetto_entry;

/* The messages that a sequence has defined under ids of its own. They are kept as they came, since they may
 * precede what they refer to and many are never used. */
typedef struct sm_perfetto_store {
    sm_buffer bytes;
    SM_VEC(sm_perfetto_entry) entries;
    sm_id_map ids[SM_PERFETTO_KINDS]; /* an entry plus one */
    sm_u32_vec counted;
} sm_perfetto_store;

typedef SM_VEC(struct sm_perfetto_clock) sm_perfetto_clocks;

/* Clock 0 is the trace's. */
typedef struct sm_perfetto_time {
    uint64_t clock;
    int64_t ns; /* or SM_NULL */
} sm_perfetto_time;

/* What a sample was taken on: a perf event, or the counter of a StackSample. */
typedef struct sm_perfetto_counter {
    sm_string_id name, unit; /* the unit of its weights; none if it has none */
    uint64_t multiplier;     /* 0 means 1 */
} sm_perfetto_counter;

/* Where a value comes from. What is unknown is SM_NULL, or no string. */
typedef struct sm_perfetto_origin {
    int64_t pid, tid, cpu;
    sm_string_id heap, counter;
} sm_perfetto_origin;

/* The packets of one writer. */
typedef struct sm_perfetto_sequence {
    uint64_t valid_before_era; /* its state is valid while the reader's era is less */
    bool has_profile, has_thread_descriptor;
    uint64_t default_clock;
    sm_perfetto_counter default_counter, timebase;
    const sm_sample_type *perf_type; /* of the timebase; NULL until it has a sample */
    int64_t pid, tid, reference_ns;  /* of its thread, or SM_NULL; the time moves on with streaming samples */
    sm_perfetto_clocks clocks;       /* the private ones */
    sm_perfetto_store *interned;     /* NULL until it is needed */
    struct sm_perfetto_dumps *dumps; /* likewise */
} sm_perfetto_sequence;

/* Symbols and deobfuscation maps, which are appended to a finished trace. */
typedef struct sm_perfetto_place {
    sm_string_id path, build_id;
    uint64_t rel_pc;
} sm_perfetto_place;

typedef struct sm_perfetto_names {
    SM_DICT(sm_perfetto_place) places;
    SM_VEC(sm_row_range) symbols_of_place; /* innermost first */
    SM_VEC(sm_function) symbols;           /* their `line` is that of the place */
    sm_pool words;           /* "class.method", "class.method package", and the names that they stand for */
    sm_id_map clear_of_word; /* a word plus one */
} sm_perfetto_names;

enum { SM_PERFETTO_PAYLOADS = 136 };

typedef struct sm_perfetto {
    sm_sink *sink;
    sm_slice window; /* the bytes of the input that are in hand */
    uint64_t window_offset;
    sm_proto broken; /* the message that made a function fail, if its `fault` is set */
    sm_buffer seam;  /* the start of a packet whose end is yet to come */
    uint64_t seam_offset;
    size_t seam_missing;             /* bytes, at least */
    struct sm_perfetto_queue *queue; /* of compressed packets */
    bool is_unpacking;

    sm_id_map sequence_rows; /* plus one */
    SM_VEC(sm_perfetto_sequence) sequences;
    uint64_t era; /* it moves on when packets of unknown sequences are lost */
    bool has_profile;
    uint64_t
        unread[SM_PERFETTO_PAYLOADS]; /* packets, by their payload's field; 0 stands for the higher ones */
    uint64_t out_of_scope, with_followers; /* samples */

    sm_perfetto_clocks clocks;
    uint64_t primary_clock; /* 0 until it is named or used */
    bool has_span;
    int64_t first_ns, last_ns; /* of all samples and dumps */

    sm_u32_vec frames;      /* of the stack in hand */
    sm_pool known_frames;   /* those of earlier stacks, as bytes */
    sm_id_map known_stacks; /* by row of those */

    sm_id_map process_names, thread_names; /* rows of strings */
    SM_DICT(sm_perfetto_origin) origins;
    SM_VEC(sm_labels_id) labels_of_origin;

    SM_DICT(sm_perfetto_counter) counters;
    SM_VEC(sm_sample_type *) type_of_counter;
    bool has_weight;
    sm_buffer descriptor; /* the last that a StackSample gave, and what it said */
    sm_perfetto_counter described;
    uint32_t last_counter;
    sm_sample_type *heap_type;
    size_t waiting_count; /* heap samples of all open dumps */
    sm_perfetto_names names;
    sm_buffer text;
} sm_perfetto;

/* trace.c. Reading goes through the whole packets at the start of `*bytes`, and leaves the rest there. */
sm_status sm_perfetto_read_packets(sm_perfetto *r, sm_slice *bytes);
sm_status sm_perfetto_read_chunk(sm_perfetto *r, const sm_perfetto_chunk *chunk, sm_slice *bytes);
/* Like sm_perfetto_split(), and fails like sm_perfetto_check(). */
sm_status sm_perfetto_parse(sm_perfetto *r, sm_slice bytes, sm_perfetto_record *record);
/* Turns a failure that came from a broken message into counted damage, and passes any other status on. */
sm_status sm_perfetto_recover(sm_perfetto *r, sm_status status);

/* Call after the last field of a message. A broken one fails, up to sm_perfetto_recover(). */
static inline sm_status sm_perfetto_check(sm_perfetto *r, sm_proto message)
{
    if (!SM_UNLIKELY(message.fault))
        return SM_OK;
    r->broken = message;
    return SM_ERR_FORMAT;
}

/* Moves the sink's place to `at`. Unpacked or stored bytes have no offset of their own, and leave it alone.
 */
static inline void sm_perfetto_locate(sm_perfetto *r, const char *at)
{
    uint64_t within = (uintptr_t)at - (uintptr_t)r->window.at;
    if (within < r->window.size)
        r->sink->place = r->window_offset + within;
}

static inline sm_status sm_perfetto_string(sm_perfetto *r, const sm_perfetto_record *record, unsigned field,
                                           sm_string_id *id)
{
    return sm_profile_string(r->sink->profile, sm_perfetto_bytes(record, field), id);
}

/* compressed.c. The queue must be read before any later packet is. */
sm_status sm_perfetto_queue_packed(sm_perfetto *r, sm_slice packed, bool is_zstd);
sm_status sm_perfetto_read_queue(sm_perfetto *r);
void sm_perfetto_queue_free(struct sm_perfetto_queue *queue);

/* sequence.c */
sm_status sm_perfetto_read_packet(sm_perfetto *r, const sm_perfetto_chunk *chunk,
                                  const sm_perfetto_packet *p);
sm_status sm_perfetto_end_sequences(sm_perfetto *r);

/* interned.c. Defining keeps a message under the id in its field 1, unless that id is taken. `kinds` has the
 * kind of each field of `bytes` that is such a message, and otherwise 0. */
sm_status sm_perfetto_define(sm_perfetto *r, sm_perfetto_store **store, sm_slice bytes, const uint8_t *kinds,
                             size_t count);
void sm_perfetto_forget(sm_perfetto_store *store);
void sm_perfetto_store_free(sm_perfetto_store *store);

/* NULL if the id is not defined. Valid until the next definition. */
__attribute__((always_inline)) static inline sm_perfetto_entry *
sm_perfetto_find(const sm_perfetto_store *store, sm_perfetto_kind kind, uint64_t id)
{
    uint32_t row = store ? sm_id_map_get(&store->ids[kind], id) : 0;
    return row ? &store->entries.at[row - 1] : NULL;
}

static inline sm_slice sm_perfetto_message(const sm_perfetto_store *store, const sm_perfetto_entry *entry)
{
    return (sm_slice){store->bytes.at + entry->start, entry->size};
}

/* stacks.c. A stack that cannot be resolved is counted as damage, and is the root. `dump` is NULL, or what
 * Android 10 defined in a heap dump; it comes first. */
sm_status sm_perfetto_stack(sm_perfetto *r, const sm_perfetto_store *interned, const sm_perfetto_store *dump,
                            uint64_t id, sm_stack_id *stack);
sm_status sm_perfetto_inline_stack(sm_perfetto *r, sm_slice callstack, sm_stack_id *stack);
sm_status sm_perfetto_build_id(sm_perfetto *r, sm_slice raw, sm_string_id *id);

/* Perfetto's `rel_pc`, which is an address in the ELF file's own terms, is the frame's address plus this. */
static inline uint64_t sm_perfetto_rel_pc_shift(const sm_mapping *mapping)
{
    return mapping->file_offset + mapping->load_bias - mapping->start;
}

/* samples.c */
sm_status sm_perfetto_read_sample_defaults(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice perf,
                                           sm_slice stack);
sm_status sm_perfetto_read_perf_sample(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                       sm_slice bytes);
sm_status sm_perfetto_read_stack_sample(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                        sm_slice bytes);
sm_status sm_perfetto_read_streaming(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                     sm_slice bytes);
/* Where only sums are wanted, a series just counts. Report those before the ids or the timebase change. */
sm_status sm_perfetto_read_series(sm_perfetto *r, sm_perfetto_sequence *s, const sm_perfetto_chunk *chunk,
                                  const sm_perfetto_packet *series);
sm_status sm_perfetto_report_counted(sm_perfetto *r, sm_perfetto_sequence *s);
/* Says what `samples` counts, and declares it if the trace has no metric. */
sm_status sm_perfetto_finish_samples(sm_perfetto *r);

/* heap.c. Ending counts what there is of an open dump, and forgets the running totals. */
sm_status sm_perfetto_read_dump(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes);
sm_status sm_perfetto_end_dumps(sm_perfetto *r, sm_perfetto_sequence *s);
void sm_perfetto_dumps_free(struct sm_perfetto_dumps *dumps);

/* clocks.c */
static inline bool sm_perfetto_clock_is_private(uint64_t id)
{
    return id >= 64 && id < 128;
}

sm_status sm_perfetto_read_snapshot(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes);
/* Applies the clock's unit and its deltas. Every packet on a private clock must come here, once. */
sm_perfetto_time sm_perfetto_packet_time(sm_perfetto *r, sm_perfetto_sequence *s, uint64_t id,
                                         uint64_t timestamp);
/* For the time of a sample or a dump, which widens the trace's span. `*trace_ns` is SM_NULL if it is unknown.
 */
sm_status sm_perfetto_event_time(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                 int64_t *trace_ns);
/* Widens the span by all timestamps between two on a shared clock; false if those two do not tell how far. */
bool sm_perfetto_cover_times(sm_perfetto *r, uint64_t id, uint64_t least, uint64_t greatest);
/* Gives the source its time range, and makes the times of events count from its start. */
sm_status sm_perfetto_set_span(sm_perfetto *r);
void sm_perfetto_clocks_fini(sm_perfetto_clocks *clocks);

/* tasks.c. Labels lack the names of processes and threads until those are added, at the end. */
sm_status sm_perfetto_read_process_tree(sm_perfetto *r, sm_slice bytes);
sm_status sm_perfetto_read_thread(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes);
sm_status sm_perfetto_read_track(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes);
sm_status sm_perfetto_labels(sm_perfetto *r, const sm_perfetto_origin *origin, sm_labels_id *labels);
sm_status sm_perfetto_name_tasks(sm_perfetto *r);

/* names.c. Naming frames also drops the lines and addresses that the options do not keep. */
sm_status sm_perfetto_read_symbols(sm_perfetto *r, sm_slice bytes);
sm_status sm_perfetto_read_deobfuscation(sm_perfetto *r, sm_slice bytes);
sm_status sm_perfetto_name_frames(sm_perfetto *r);

#endif
