/* The state of a trace that is being read, and what its files ask of each other. All starts zeroed. */
#ifndef SM_READ_FORMATS_PERFETTO_READER_H
#define SM_READ_FORMATS_PERFETTO_READER_H

#include "codec/proto/record.h"
#include "read/common/id_map.h"
#include "read/format.h"
#include "read/formats/perfetto/packet.h"

/* What a sequence can define under ids of its own: four kinds of strings, and then messages. */
enum { SM_PERFETTO_NAMES = 1, SM_PERFETTO_BUILD_IDS, SM_PERFETTO_MAPPING_PATHS, SM_PERFETTO_SOURCE_PATHS };
enum { SM_PERFETTO_MAPPINGS = 5, SM_PERFETTO_FRAMES, SM_PERFETTO_CALLSTACKS };
enum { SM_PERFETTO_TASKS = 8, SM_PERFETTO_EXECUTIONS, SM_PERFETTO_COUNTERS, SM_PERFETTO_KINDS };

typedef struct sm_perfetto_entry {
    uint32_t start, size; /* in the store's bytes */
    uint32_t row;         /* what it stands for in the profile; 0 until it is used */
    uint32_t samples; /* of a callstack: 0, or one more than have been counted and are yet to be reported */
} sm_perfetto_entry;

/* Definitions are kept as they came, since they may precede what they refer to and many are never used. */
typedef struct sm_perfetto_store {
    sm_buffer bytes;
    SM_VEC(sm_perfetto_entry) entries;
    sm_id_map ids[SM_PERFETTO_KINDS]; /* an entry plus one */
    const sm_sample_type *counted;    /* the type of its entries' samples */
} sm_perfetto_store;

typedef SM_VEC(struct sm_perfetto_clock) sm_perfetto_clocks;

/* What a sample was taken on: a perf event, or the counter of a StackSample. */
typedef struct sm_perfetto_counter {
    sm_string_id name, unit; /* the unit of its weights; none if it has none */
    uint64_t multiplier;     /* of its weights; 0 means 1 */
} sm_perfetto_counter;

/* Where a value comes from. What is unknown is SM_NULL, or no string. */
typedef struct sm_perfetto_origin {
    int64_t pid, tid, cpu;
    sm_string_id heap, counter;
} sm_perfetto_origin;

/* The packets of one writer. */
typedef struct sm_perfetto_sequence {
    int64_t pid, tid, reference_ns; /* of its thread, or SM_NULL; the time moves on with streaming samples */
    uint64_t valid_before_era;      /* its state is valid while the reader's era is less */
    bool has_profile, has_thread_descriptor;
    uint64_t default_clock;
    sm_perfetto_counter default_counter;
    sm_string_id timebase;
    sm_perfetto_clocks clocks;   /* the private ones */
    sm_perfetto_store *interned; /* NULL until it is needed */

    uint64_t next_dump_index;
    bool has_open_dump; /* more of its packets are to come */
    SM_VEC(struct sm_perfetto_heap_sample) waiting;
    sm_perfetto_store *defined_in_dump;
    SM_DICT(struct sm_perfetto_site) sites;
    sm_u64_vec totals; /* the running ones of each site */
} sm_perfetto_sequence;

/* Code that a symbol can be for. `rel_pc` is an address in the ELF file's own terms. */
typedef struct sm_perfetto_place {
    sm_string_id path, build_id;
    uint64_t rel_pc;
} sm_perfetto_place;

enum { SM_PERFETTO_PAYLOADS = 136 };

typedef struct sm_perfetto {
    sm_sink *sink;
    sm_slice window; /* the bytes of the input that are in hand */
    sm_buffer seam;  /* the start of a packet whose end is yet to come */
    uint64_t window_offset, seam_offset, seam_missing_bytes;
    struct sm_perfetto_queue *queue; /* of compressed packets */
    sm_proto broken;                 /* the message that made a function fail, if its `fault` is set */
    sm_buffer text;

    sm_id_map sequence_rows; /* plus one */
    SM_VEC(sm_perfetto_sequence) sequences;
    sm_perfetto_sequence *sequence; /* of the packet in hand */
    uint64_t clock;                 /* likewise; 0 is the trace's */
    int64_t time_ns;                /* on that clock, or SM_NULL */
    uint64_t era;                   /* it moves on when packets of unknown sequences are lost */
    bool has_profile;
    uint64_t unread[SM_PERFETTO_PAYLOADS]; /* packets, by their payload's field; 0 for the higher ones */
    uint64_t out_of_scope, with_followers; /* samples */

    sm_perfetto_clocks clocks;
    uint64_t primary_clock;    /* 0 until it is named or used */
    int64_t first_ns, last_ns; /* of all samples and dumps */
    bool has_span;

    sm_u32_vec frames;      /* of the stack in hand */
    sm_pool known_frames;   /* those of earlier stacks, as bytes */
    sm_id_map known_stacks; /* by row of those */

    SM_DICT(sm_perfetto_counter) counters;
    SM_VEC(sm_sample_type *) type_of_counter;
    bool has_weight;
    sm_buffer descriptor; /* the last that a StackSample gave, and what it said */
    sm_perfetto_counter described;
    sm_sample_type *heap_type;
    size_t waiting_count; /* heap samples of all open dumps */

    sm_id_map process_names, thread_names; /* rows of strings */
    SM_DICT(sm_perfetto_origin) origins;
    SM_VEC(sm_labels_id) labels_of_origin;
    sm_id_map named_labels; /* by row of those */

    SM_DICT(sm_perfetto_place) places;     /* that have symbols */
    SM_VEC(sm_row_range) symbols_of_place; /* innermost first */
    SM_VEC(sm_function) symbols;           /* their `line` is that of the place */
    sm_pool words;           /* "class.method", "class.method package", and the names that they stand for */
    sm_id_map clear_of_word; /* a word plus one */
} sm_perfetto;

/* Call after the last field of a message. A broken one fails, up to sm_perfetto_recover(). */
static inline sm_status sm_perfetto_check(sm_perfetto *r, sm_proto message)
{
    if (!SM_UNLIKELY(message.fault))
        return SM_OK;
    r->broken = message;
    return SM_ERR_FORMAT;
}

static inline sm_status sm_perfetto_damage(sm_perfetto *r, const char *name, const char *text)
{
    return sm_sink_damage(r->sink, &(sm_damage_kind){name, text, false});
}

/* Moves the sink's place to `at`. Unpacked or stored bytes have no offset, and leave it alone. */
static inline void sm_perfetto_locate(sm_perfetto *r, const char *at)
{
    uint64_t within = (uintptr_t)at - (uintptr_t)r->window.at;
    if (within < r->window.size)
        r->sink->place = r->window_offset + within;
}

/* A process, thread or processor number, or SM_NULL. */
static inline int64_t sm_perfetto_id(const sm_proto_record *record, unsigned field)
{
    return sm_proto_has(record, field) && !record->starts[field] ? (int64_t)record->values[field] : SM_NULL;
}

static inline sm_status sm_perfetto_string(sm_perfetto *r, const sm_proto_record *record, unsigned field,
                                           sm_string_id *id)
{
    return sm_profile_string(r->sink->profile, sm_proto_get_bytes(record, field), id);
}

/* trace.c. Parsing fails like sm_perfetto_check(). Recovering turns such a failure into counted damage, and
 * passes any other status on. */
sm_status sm_perfetto_parse(sm_perfetto *r, sm_slice bytes, sm_proto_record *record);
sm_status sm_perfetto_recover(sm_perfetto *r, sm_status status);
sm_status sm_perfetto_read_unpacked(sm_perfetto *r, sm_perfetto_chunk *chunk);

/* Takes the payload of the packet in hand. */
typedef sm_status sm_perfetto_payload_reader(sm_perfetto *r, sm_slice bytes);
sm_perfetto_payload_reader sm_perfetto_read_perf_sample, sm_perfetto_read_stack_sample,
    sm_perfetto_read_streaming, sm_perfetto_read_defaults, sm_perfetto_read_dump, sm_perfetto_read_snapshot,
    sm_perfetto_read_process_tree, sm_perfetto_read_thread, sm_perfetto_read_track, sm_perfetto_read_symbols,
    sm_perfetto_read_deobfuscation;

/* compressed.c. The queue must be read before any later packet is. */
sm_status sm_perfetto_queue_packed(sm_perfetto *r, const sm_perfetto_packet *p);
sm_status sm_perfetto_read_queue(sm_perfetto *r);
void sm_perfetto_queue_free(struct sm_perfetto_queue *queue);

/* stacks.c. Defining keeps a message under the id in its field 1, unless that id is taken. `kinds` has the
 * kind of each field of `bytes` that is such a message, and otherwise 0. */
sm_status sm_perfetto_define(sm_perfetto *r, sm_perfetto_store **store, sm_slice bytes, const uint8_t *kinds,
                             size_t count);
void sm_perfetto_forget(sm_perfetto_store *store);
/* A stack that cannot be resolved is counted as damage, and is the root. `dump` is NULL, or what Android 10
 * defined in a heap dump; it comes before what the sequence did. */
sm_status sm_perfetto_stack(sm_perfetto *r, const sm_perfetto_store *dump, uint64_t id, sm_stack_id *stack);
sm_status sm_perfetto_inline_stack(sm_perfetto *r, sm_slice bytes, sm_stack_id *stack);
sm_status sm_perfetto_build_id(sm_perfetto *r, sm_slice raw, sm_string_id *id);

/* A place's `rel_pc` is its frame's address plus this. */
static inline uint64_t sm_perfetto_rel_pc_shift(const sm_mapping *mapping)
{
    return mapping->file_offset + mapping->load_bias - mapping->start;
}

/* NULL if the id is not defined. Valid until the next definition. */
static inline sm_perfetto_entry *sm_perfetto_find(const sm_perfetto_store *store, unsigned kind, uint64_t id)
{
    uint32_t row = store ? sm_id_map_get(&store->ids[kind], id) : 0;
    return row ? &store->entries.at[row - 1] : NULL;
}

static inline sm_slice sm_perfetto_message(const sm_perfetto_store *store, const sm_perfetto_entry *entry)
{
    return (sm_slice){store->bytes.at + entry->start, entry->size};
}

/* samples.c. Where only sums are wanted, a series just counts; report those before the ids change. Finishing
 * says what `samples` counts, and declares it if the trace has no metric. */
sm_status sm_perfetto_read_series(sm_perfetto *r, const sm_perfetto_packet *series,
                                  const sm_perfetto_chunk *chunk);
sm_status sm_perfetto_report_counted(sm_perfetto *r);
sm_status sm_perfetto_finish_samples(sm_perfetto *r);

/* heap.c. Ending counts what there is of the sequence's open dump, and forgets the running totals. */
sm_status sm_perfetto_end_dumps(sm_perfetto *r);

/* clocks.c */
static inline bool sm_perfetto_clock_is_private(uint64_t id)
{
    return id >= 64 && id < 128;
}

/* Sets the time in hand, by its clock's unit and deltas. Every packet on a private clock must come once. */
void sm_perfetto_set_time(sm_perfetto *r, uint64_t timestamp);
/* The time in hand as that of a sample or a dump, which widens the trace's span. It may be SM_NULL. */
sm_status sm_perfetto_event_time(sm_perfetto *r, int64_t *trace_ns);
/* Widens the span by all timestamps between two on a shared clock; false if those two do not tell how far. */
bool sm_perfetto_cover_times(sm_perfetto *r, int64_t least, int64_t greatest);
/* Gives the source its time range, and makes the times of events count from its start. */
sm_status sm_perfetto_set_span(sm_perfetto *r);
void sm_perfetto_clocks_fini(sm_perfetto_clocks *clocks);

/* names.c. Labels lack the names of processes and threads until those are added, at the end. */
sm_status sm_perfetto_labels(sm_perfetto *r, const sm_perfetto_origin *origin, sm_labels_id *labels);
/* Also drops the lines and addresses that the options do not keep. */
sm_status sm_perfetto_add_names(sm_perfetto *r);

#endif
