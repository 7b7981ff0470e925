/* Samples are nearly all of a large file. Batches of them are decoded into frames in parallel, and then
 * interned in order. */
#include "read/formats/pprof/samples.h"

#include "base/pipeline.h"
#include "base/scan.h"
#include "model/stack_path.h"
#include "read/sink_events.h"

enum { BATCH_SAMPLES = 1024, PREFETCH_SAMPLES = 8, PREFETCH_BYTES = 1024, MAX_ID_BYTES = 10 };

/* Where a sample's items end in its batch. */
typedef struct sample_ends {
    size_t frames, labels;
} sample_ends;

typedef struct raw_label {
    uint64_t key, text, number, unit;
    const char *at;
} raw_label;

typedef struct batch {
    size_t first, count;
    SM_VEC(sample_ends) decoded; /* stops before a sample that is at fault */
    sm_u32_vec frames;
    sm_i64_vec values;
    SM_VEC(raw_label) labels;

    /* Of the latest sample. */
    sm_pprof_messages id_runs;
    sm_u32_vec locations;      /* those that it does not share, innermost first */
    SM_VEC(size_t) frame_ends; /* by location, outermost first: how many frames there are up to its end */
    sm_slice last_ids;         /* empty unless the next sample can share them */
    size_t last_start;         /* in `frames` */

    /* A decoder must not touch the real sink, so it complains to a copy. */
    sm_pprof_file file;
    sm_sink sink;
    sm_status status;
    sm_error problem;
} batch;

typedef struct sample_reader {
    sm_pprof_file *file;
    const sm_pprof_locations *locations;
    size_t metric_count;
    batch *batches;
    size_t next_sample; /* belongs to the claim */

    /* These belong to the join. */
    sm_stack_path path;
    sm_stack_id stacks[BATCH_SAMPLES];
    SM_VEC(sm_label) labels;
    uint32_t table;
    sm_i64_vec cells;
} sample_reader;

/* Ids of one to three bytes come in no order, so branching on each byte would mostly guess wrong.
 * The file is followed by padding. */
static inline bool next_id(sm_proto *ids, uint64_t *id)
{
    uint32_t word;
    memcpy(&word, ids->at, sizeof word);
    uint32_t last_bytes = ~word & 0x80808080U;
    if (SM_UNLIKELY(!last_bytes))
        return sm_proto_varint(ids, id);
    const char *next = ids->at + __builtin_ctz(last_bytes) / 8 + 1;
    if (SM_UNLIKELY(next > ids->end))
        return sm_proto_stop(ids, ids->at, SM_PROTO_PAST_END);
    word &= last_bytes ^ (last_bytes - 1);
    *id = (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) | (word >> 3 & 0x7f << 21);
    ids->at = next;
    return true;
}

static sm_status decode_locations(const sample_reader *r, batch *b, sm_slice bytes)
{
    bytes = sm_slice_head(bytes, (size_t)MAX_ID_BYTES * (SM_SINK_MAX_DEPTH + 2));
    SM_TRY(SM_VEC_RESERVE(&b->locations, b->locations.count + bytes.size));
    const sm_pprof_ids known = r->locations->ids;
    const sm_pprof_location *locations = r->locations->locations.at;
    uint32_t *rows = b->locations.at;
    size_t count = b->locations.count;
    sm_proto ids = sm_proto_of(bytes);
    for (uint64_t id; ids.at < ids.end && next_id(&ids, &id);) {
        uint32_t row = rows[count++] = sm_pprof_ids_find(&known, id);
        if (SM_UNLIKELY(row == SM_DICT_MISSING))
            return sm_pprof_missing(&b->file, "location", id);
        __builtin_prefetch(&locations[row]);
    }
    b->locations.count = count;
    SM_TRY(sm_sink_check_depth(&b->sink, count));
    return sm_pprof_check(&b->file, &(sm_proto){ids.at, ids.end, ids.fault});
}

/* As in pprof, a dropped function ends the stack only once a location without any lies above it. */
static sm_status expand_locations(const sm_pprof_locations *all, batch *b)
{
    bool may_end = false;
    SM_TRY(SM_VEC_RESERVE(&b->frame_ends, b->frame_ends.count + b->locations.count));
    for (size_t i = b->locations.count; i--;) {
        uint32_t row = b->locations.at[i], drop = row < all->drops.count ? all->drops.at[row] : 0;
        const sm_pprof_location *location = &all->locations.at[row];
        uint32_t count = SM_UNLIKELY(drop > 1 || (drop && may_end)) ? drop - 1 : location->count;
        SM_TRY(SM_VEC_RESERVE(&b->frames, b->frames.count + count + sizeof *location));
        /* Copying a fixed size spares a branch on how many were inlined. */
        uint32_t *to = b->frames.at + b->frames.count;
        memcpy(to, location, sizeof *location);
        if (SM_UNLIKELY(location->count > SM_PPROF_NEAR_FRAMES)) {
            SM_TRY(sm_sink_charge(&b->sink, count));
            memcpy(to, all->far_frames.at + location->frames[0], count * sizeof *to);
        }
        b->frames.count += count;
        b->frame_ends.at[b->frame_ends.count++] = b->frames.count - b->last_start;
        if (drop && may_end)
            break;
        may_end |= !drop;
    }
    return SM_OK;
}

/* How many bytes end both lists of ids, from the start of an id on; `*count` is the number of ids in them. */
static size_t shared_callers(sm_slice a, sm_slice b, size_t *count)
{
    const uint64_t high_bits = 0x8080808080808080U;
    size_t size = 0, limit = a.size < b.size ? a.size : b.size;
    *count = 0;
    for (; size + sizeof(uint64_t) <= limit; size += sizeof(uint64_t)) {
        uint64_t word = sm_scan_word(sm_slice_end(a) - size - sizeof word);
        if (word != sm_scan_word(sm_slice_end(b) - size - sizeof word))
            break;
        *count += ((~word & high_bits) >> 7) * 0x0101010101010101U >> 56;
    }
    if (!*count)
        return 0;
    /* The first of them may have begun differently. */
    --*count;
    while (*(sm_slice_end(a) - size--) & 0x80)
        continue;
    return size;
}

/* Neighbouring samples tend to have the same callers, which need not be decoded again. */
static sm_status decode_stack(const sample_reader *r, batch *b)
{
    sm_pprof_messages *runs = &b->id_runs;
    bool can_share = runs->count == 1 && !r->locations->drops.count;
    sm_slice ids = can_share ? runs->at[0] : (sm_slice){"", 0};
    size_t shared_bytes = shared_callers(ids, b->last_ids, &b->frame_ends.count);
    b->last_ids = ids;
    b->locations.count = 0;
    for (size_t i = 0; i < runs->count; i++)
        SM_TRY(decode_locations(r, b, sm_slice_head(runs->at[i], runs->at[i].size - shared_bytes)));
    size_t start = b->frames.count,
           shared = b->frame_ends.count ? b->frame_ends.at[b->frame_ends.count - 1] : 0;
    SM_TRY(sm_sink_charge(&b->sink, shared));
    SM_TRY(SM_VEC_RESERVE(&b->frames, start + shared));
    if (shared)
        memcpy(b->frames.at + start, b->frames.at + b->last_start, shared * sizeof *b->frames.at);
    b->frames.count += shared;
    b->last_start = start;
    return expand_locations(r->locations, b);
}

static sm_status decode_values(batch *b, sm_proto values)
{
    for (uint64_t value; sm_proto_next_number(&values, &value);)
        SM_TRY(SM_VEC_PUSH(&b->values, (int64_t)value));
    return sm_pprof_check(&b->file, &values);
}

static sm_status decode_label(batch *b, sm_slice message)
{
    sm_pprof_record record;
    SM_TRY(sm_pprof_read_record(&b->file, message, &record));
    return SM_VEC_PUSH(&b->labels, (raw_label){record.of[SM_PPROF_LABEL_KEY], record.of[SM_PPROF_LABEL_TEXT],
                                               record.of[SM_PPROF_LABEL_NUMBER],
                                               record.of[SM_PPROF_LABEL_UNIT], message.at});
}

static sm_status decode_sample(const sample_reader *r, batch *b, sm_slice message)
{
    size_t first_value = b->values.count;
    b->id_runs.count = 0;
    sm_pprof_move(&b->file, message.at);
    __builtin_prefetch(message.at + PREFETCH_BYTES);
    __builtin_prefetch(message.at + PREFETCH_BYTES + 64);
    sm_proto sample = sm_proto_of(message);
    for (sm_proto_field field; sm_proto_next(&sample, &field);) {
        switch (field.tag) {
        case SM_PROTO_VARINT(SM_PPROF_SAMPLE_LOCATION):
        case SM_PROTO_BYTES(SM_PPROF_SAMPLE_LOCATION):
            SM_TRY(SM_VEC_PUSH(&b->id_runs, sm_slice_between(field.start, sample.at)));
            break;
        case SM_PROTO_VARINT(SM_PPROF_SAMPLE_VALUE):
        case SM_PROTO_BYTES(SM_PPROF_SAMPLE_VALUE):
            SM_TRY(decode_values(b, sm_proto_numbers(&sample, &field)));
            break;
        case SM_PROTO_BYTES(SM_PPROF_SAMPLE_LABEL):
            SM_TRY(decode_label(b, sm_proto_bytes(&field)));
            sm_pprof_move(&b->file, message.at);
            break;
        default:
            break;
        }
    }
    SM_TRY(sm_pprof_check(&b->file, &sample));
    if (b->values.count - first_value != r->metric_count)
        return sm_sink_fail(&b->sink, SM_ERR_FORMAT,
                            "this sample has %zu values, but there are %zu sample types",
                            b->values.count - first_value, r->metric_count);
    SM_TRY(decode_stack(r, b));
    SM_TRY(sm_sink_check_depth(&b->sink, b->frames.count - b->last_start));
    return SM_VEC_PUSH(&b->decoded, (sample_ends){b->frames.count, b->labels.count});
}

static sm_status claim_batch(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    sample_reader *r = context;
    batch *b = &r->batches[slot];
    size_t left = r->file->fields[SM_PPROF_SAMPLE].count - r->next_sample;
    *last = left <= BATCH_SAMPLES;
    b->first = r->next_sample;
    b->count = *last ? left : BATCH_SAMPLES;
    r->next_sample += b->count;
    return SM_OK;
}

/* A fault waits for the join, which may find one in an earlier sample. */
static sm_status decode_batch(void *context, size_t slot, sm_error *error)
{
    (void)error;
    const sample_reader *r = context;
    batch *b = &r->batches[slot];
    b->decoded.count = b->frames.count = b->values.count = b->labels.count = 0;
    b->last_ids = SM_SLICE("");
    b->sink.charged_steps = 0; /* this only bounds the batch; the join keeps the account */
    for (size_t i = 0; i < b->count && !b->status; i++)
        b->status = decode_sample(r, b, b->file.fields[SM_PPROF_SAMPLE].at[b->first + i]);
    return SM_OK;
}

static sm_status read_label(sample_reader *r, const raw_label *raw)
{
    sm_pprof_file *file = r->file;
    sm_label label = {0};
    sm_pprof_move(file, raw->at);
    SM_TRY(sm_pprof_string(file, raw->key, &label.key));
    SM_TRY(sm_pprof_string(file, raw->text, &label.text));
    SM_TRY(sm_sink_charge_text(file->sink, sm_profile_text(file->sink->profile, label.key).size));
    if (!label.text.row) {
        sm_slice unit;
        SM_TRY(sm_pprof_text(file, raw->unit, &unit));
        label.number = (int64_t)raw->number;
        /* An empty text and a bare 0 look alike, and pprof ignores both. A 0 can have its key as a unit. */
        if (!label.number && !unit.size)
            return SM_OK;
        if (unit.size &&
            (label.number || !sm_slice_equal(unit, sm_profile_text(file->sink->profile, label.key))))
            SM_TRY(sm_profile_string(file->sink->profile, sm_pprof_unit(unit, false), &label.unit));
    }
    sm_sink_source(file->sink)->detail |= SM_DETAIL_LABELS;
    bool is_wanted =
        sm_label_keys_have(file->sink->options->label_keys, sm_profile_text(file->sink->profile, label.key));
    return is_wanted ? SM_VEC_PUSH(&r->labels, label) : SM_OK;
}

static sm_status add_event(sample_reader *r, const sm_event *event, const int64_t *values)
{
    memcpy(r->cells.at + SM_SAMPLE_CELLS, values, r->metric_count * sizeof *values);
    return sm_sink_event(r->file->sink, r->table, event, r->cells.at);
}

static sm_status add_sample(sample_reader *r, const batch *b, size_t i)
{
    sm_sink *sink = r->file->sink;
    sample_ends start = i ? b->decoded.at[i - 1] : (sample_ends){0}, end = b->decoded.at[i];
    sm_event event = {.ts = SM_NULL, .pid = SM_NULL, .tid = SM_NULL, .stack = r->stacks[i]};
    r->labels.count = 0;
    for (size_t label = start.labels; label < end.labels; label++)
        SM_TRY(read_label(r, &b->labels.at[label]));
    if (sink->options->labels || sink->options->events >= SM_EVENTS_FILTER)
        SM_TRY(sm_profile_labels(sink->profile, r->labels.at, r->labels.count, &event.labels));

    sm_pprof_move(r->file, r->file->fields[SM_PPROF_SAMPLE].at[b->first + i].at);
    const int64_t *values = b->values.at + i * r->metric_count;
    uint32_t row;
    SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, event.stack,
                       sink->options->labels ? event.labels : SM_NO_LABELS, &row));
    for (uint32_t metric = 0; metric < r->metric_count; metric++)
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, (sm_metric_id){metric}, values[metric]));
    return sink->options->events ? add_event(r, &event, values) : SM_OK;
}

/* In a pass of their own, so that the misses on the rows of sums can overlap afterwards. */
static sm_status intern_stacks(sample_reader *r, const batch *b)
{
    for (size_t i = 0, start = 0; i < b->decoded.count; start = b->decoded.at[i++].frames) {
        size_t depth = b->decoded.at[i].frames - start;
        sm_pprof_move(r->file, r->file->fields[SM_PPROF_SAMPLE].at[b->first + i].at);
        SM_TRY(sm_sink_charge(r->file->sink, depth));
        r->stacks[i] = SM_STACK_ROOT;
        if (depth)
            SM_TRY(sm_stack_path_intern(&r->path, r->file->sink->profile, b->frames.at + start, depth,
                                        &r->stacks[i]));
    }
    return SM_OK;
}

__attribute__((always_inline)) static inline void prefetch_row(const sm_profile *profile, sm_stack_id stack)
{
    const sm_dict_index *index = &profile->parts[SM_PART_SAMPLES].keys.index;
    sm_sum_key key = {.stack = stack};
    if (index->slots)
        __builtin_prefetch(&index->slots[sm_dict_hash(&key, sizeof key) & index->mask]);
}

static sm_status join_batch(void *context, size_t slot, sm_error *error)
{
    sample_reader *r = context;
    const batch *b = &r->batches[slot];
    r->file->sink->error = error;
    SM_TRY(intern_stacks(r, b));
    for (size_t i = 0; i < b->decoded.count; i++) {
        if (i + PREFETCH_SAMPLES < b->decoded.count)
            prefetch_row(r->file->sink->profile, r->stacks[i + PREFETCH_SAMPLES]);
        SM_TRY(add_sample(r, b, i));
    }
    if (b->status)
        *error = b->problem;
    return b->status;
}

static sm_status declare_table(sample_reader *r)
{
    sm_sink *sink = r->file->sink;
    SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &r->table));
    for (uint32_t metric = 0, cell; metric < r->metric_count; metric++) {
        SM_TRY(sm_sink_metric_column(sink, r->table, (sm_metric_id){metric}, &cell));
        if (cell != SM_SAMPLE_CELLS + metric)
            return sm_sink_fail(sink, SM_ERR_FORMAT, "two sample types have names that look alike");
    }
    SM_TRY(SM_VEC_COVER(&r->cells, SM_SAMPLE_CELLS + r->metric_count));
    r->cells.at[SM_SAMPLE_CPU_ID] = SM_NULL;
    return SM_OK;
}

static sm_status run(sample_reader *r, size_t slots)
{
    sm_sink *sink = r->file->sink;
    if (sink->options->events)
        SM_TRY(declare_table(r));
    for (batch *b = r->batches; b < r->batches + slots; b++) {
        b->sink = *sink;
        b->sink.error = &b->problem;
        b->file = *r->file;
        b->file.sink = &b->sink;
    }
    sm_error *error = sink->error;
    sm_status status = sm_pipeline_run(
        &(sm_pipeline){r, sink->options->threads, claim_batch, decode_batch, join_batch}, error);
    sink->error = error;
    return status;
}

sm_status sm_pprof_samples_read(sm_pprof_file *file, const sm_pprof_locations *locations)
{
    size_t slots = sm_pipeline_slots(file->sink->options->threads);
    sample_reader r = {file, locations, file->sink->profile->metrics.count,
                       .batches = SM_NEW_ARRAY(batch, slots)};
    if (!r.batches)
        return SM_ERR_MEMORY;
    sm_status status = run(&r, slots);
    for (batch *b = r.batches; b < r.batches + slots; b++) {
        SM_VEC_FINI(&b->decoded);
        SM_VEC_FINI(&b->frames);
        SM_VEC_FINI(&b->values);
        SM_VEC_FINI(&b->labels);
        SM_VEC_FINI(&b->id_runs);
        SM_VEC_FINI(&b->locations);
        SM_VEC_FINI(&b->frame_ends);
    }
    free(r.batches);
    sm_stack_path_fini(&r.path);
    SM_VEC_FINI(&r.labels);
    SM_VEC_FINI(&r.cells);
    return status;
}
