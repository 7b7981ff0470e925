/* The state of a trace that is being read, and the handlers of its packets. */
#ifndef SM_READ_FORMATS_PERFETTO_READER_H
#define SM_READ_FORMATS_PERFETTO_READER_H

#include "read/formats/perfetto/clocks.h"
#include "read/formats/perfetto/interned.h"
#include "read/formats/perfetto/names.h"
#include "read/formats/perfetto/predecode.h"
#include "read/formats/perfetto/schema.h"
#include "read/formats/perfetto/tasks.h"
#include "read/formats/perfetto/unpack.h"

typedef struct sm_perfetto_totals {
    uint64_t allocated_bytes, freed_bytes, allocations, frees;
} sm_perfetto_totals;

typedef struct sm_perfetto_site {
    int64_t pid;
    uint64_t callstack_id;
    sm_string_id heap;
    sm_stack_id stack;
} sm_perfetto_site;

typedef struct sm_perfetto_heap_sample {
    sm_perfetto_site site; /* its stack is not known yet */
    sm_perfetto_totals totals;
    int64_t trace_ns;
    bool is_at_max;
} sm_perfetto_heap_sample;

/* The heap dumps of one sequence. */
typedef struct sm_perfetto_dumps {
    uint64_t next_index;
    bool is_open; /* more packets of this dump are to come */
    SM_VEC(sm_perfetto_heap_sample) waiting;
    sm_perfetto_store defined;
    SM_DICT(sm_perfetto_site) sites;
    SM_VEC(sm_perfetto_totals) totals_of_site;
} sm_perfetto_dumps;

/* What a StackSample's weight counts. */
typedef struct sm_perfetto_counter {
    sm_string_id name;
    uint64_t unit;
} sm_perfetto_counter;

/* The packets of one writer. */
typedef struct sm_perfetto_sequence {
    uint64_t valid_in_era; /* its state is valid if this is the reader's era */
    bool has_profile;
    uint64_t default_clock;
    sm_perfetto_counter default_counter;
    sm_perfetto_thread thread; /* `reference_ns` moves on with each streaming sample */
    bool has_thread_descriptor;
    sm_perfetto_clock_set clocks;
    sm_perfetto_store *interned; /* never NULL; the reader's empty one until something is defined */
    sm_perfetto_dumps *dumps;    /* NULL until the first */
} sm_perfetto_sequence;

typedef struct sm_perfetto_sample_metrics {
    bool has_samples, has_weight, has_mixed_weights;
    sm_metric_id samples, weight;
    uint64_t weight_unit;
    uint32_t table, samples_cell, weight_cell;
    sm_u32_vec row_of_stack; /* while labels are not kept: the row of sums plus one, or 0 */
} sm_perfetto_sample_metrics;

typedef struct sm_perfetto_heap_metrics {
    bool declared;
    sm_metric_id inuse_space, inuse_objects, alloc_space, alloc_objects;
    uint32_t table;
} sm_perfetto_heap_metrics;

typedef struct sm_perfetto_reader {
    sm_perfetto_context context;
    sm_buffer seam; /* the start of a packet whose end is yet to come */
    uint64_t seam_offset;
    size_t seam_missing; /* bytes, at least */
    sm_perfetto_unpacker unpacker;
    uint64_t packed_bytes, unpacked_bytes; /* of all compressed packets so far */

    SM_DICT(uint64_t) sequence_ids;
    SM_VEC(sm_perfetto_sequence) sequences;
    uint32_t last_sequence;
    uint64_t era; /* from 1; it moves on when packets of unknown sequences are lost */
    sm_perfetto_store empty_store;
    bool has_profile;
    size_t waiting_count; /* heap samples of all open dumps */

    sm_perfetto_clocks clocks;
    sm_perfetto_tasks tasks;
    sm_perfetto_names names;
    sm_perfetto_sample_metrics sampled;
    sm_perfetto_heap_metrics heap;
} sm_perfetto_reader;

/* packet.c */
sm_status sm_perfetto_read_packet(sm_perfetto_reader *reader, sm_slice bytes);
/* Does what sm_perfetto_read_packet() would with the packet's bytes. */
sm_status sm_perfetto_take_packet(sm_perfetto_reader *reader, const sm_perfetto_plain_sample *found);
void sm_perfetto_sequences_fini(sm_perfetto_reader *reader);

/* samples.c */
sm_status sm_perfetto_declare_samples(sm_perfetto_reader *reader);
sm_status sm_perfetto_read_counter(sm_perfetto_context *context, sm_slice descriptor,
                                   sm_perfetto_counter *counter);
sm_status sm_perfetto_read_perf_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                       sm_perfetto_time time, sm_slice bytes);
sm_status sm_perfetto_take_perf_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                       sm_perfetto_time time, const sm_perfetto_plain_sample *found);
sm_status sm_perfetto_read_stack_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                        sm_perfetto_time time, sm_slice bytes);
sm_status sm_perfetto_read_streaming(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                     sm_perfetto_time time, sm_slice bytes);

/* heap.c */
sm_status sm_perfetto_read_dump(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice bytes);
/* At a clear, and at the end: counts what there is of an open dump, and forgets the running totals. */
sm_status sm_perfetto_end_dumps(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence);
void sm_perfetto_dumps_free(sm_perfetto_dumps *dumps);

#endif
