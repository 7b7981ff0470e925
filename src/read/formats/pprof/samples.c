/* Samples are nearly all of a large file, and neighbours tend to have the same callers. So while the file is
 * still being unpacked, only the ids that differ from the sample before are kept. At the end, batches of
 * those become frames in parallel, and then stacks in order. Tuned on the benchmark top-pprof. */
#include "base/scan.h"
#include "model/bulk.h"
#include "model/difference.h"
#include "read/common/batches.h"
#include "read/formats/pprof/reader.h"

enum { BATCH_SAMPLES = 1024, SHARING_SAMPLES = 128, PREFETCH_BYTES = 512, COPIED_FRAMES = 4 };

/* How many bytes end both lists of ids, from the start of an id on; `*count` is the number of ids in them. */
static size_t shared_callers(sm_slice a, sm_slice b, uint32_t *count)
{
    const uint64_t high_bits = 0x8080808080808080U;
    size_t size = 0, limit = a.size < b.size ? a.size : b.size;
    for (; size + sizeof(uint64_t) <= limit; size += sizeof(uint64_t)) {
        uint64_t word = sm_scan_word(sm_slice_end(a) - size - sizeof word);
        if (word != sm_scan_word(sm_slice_end(b) - size - sizeof word))
            break;
        *count += (uint32_t)(((~word & high_bits) >> 7) * 0x0101010101010101U >> 56);
    }
    if (!*count)
        return 0;
    /* The first of them may have begun differently. */
    --*count;
    while (*(sm_slice_end(a) - size--) & 0x80)
        continue;
    return size;
}

sm_status sm_pprof_keep_sample(sm_pprof_reader *r, sm_slice message)
{
    sm_buffer spare = r->last_ids;
    r->last_ids = r->own_ids;
    r->own_ids = spare;
    r->own_ids.count = r->own_labels.count = 0;
    r->last_ids.count *= r->samples.count % SHARING_SAMPLES != 0;
    sm_proto fields = sm_proto_of(message);
    const char *start = fields.at;
    for (sm_proto_field field; sm_proto_next(&fields, &field); start = fields.at) {
        sm_proto numbers = sm_proto_numbers(&fields, &field);
        unsigned number = field.tag & 5 ? 0 : field.tag >> 3; /* none of them has a fixed size */
        if (number == SM_PPROF_SAMPLE_LOCATION) {
            sm_buffer_add(&r->own_ids, sm_slice_between(numbers.at, numbers.end));
            numbers.fault = numbers.end[-1] & 0x80 ? SM_PROTO_PAST_END : SM_PROTO_FINE;
        } else if (field.tag == SM_PROTO_BYTES(SM_PPROF_SAMPLE_LABEL)) {
            sm_buffer_add(&r->own_labels, sm_slice_between(start, fields.at));
        }
        for (uint64_t value; number == SM_PPROF_SAMPLE_VALUE && sm_proto_next_number(&numbers, &value);)
            SM_TRY((int64_t)value == SM_NULL ? sm_sink_overflow(r->sink)
                                             : SM_VEC_PUSH(&r->values, (int64_t)value));
        SM_TRY(sm_pprof_check(r->sink, numbers));
    }
    SM_TRY(sm_pprof_check(r->sink, fields));
    sm_pprof_sample sample = {(uint32_t)r->sink->place, .values_end = (uint32_t)r->values.count};
    sm_slice ids = sm_buffer_slice(&r->own_ids);
    ids.size -= shared_callers(ids, sm_buffer_slice(&r->last_ids), &sample.shared_locations);
    sm_buffer_add(&r->ids, ids);
    sample.ids_end = (uint32_t)r->ids.count;
    SM_TRY(r->own_labels.count
               ? sm_pool_intern(&r->label_sets, sm_buffer_slice(&r->own_labels), &sample.labels)
               : SM_OK);
    sample.labels += r->own_labels.count > 0;
    return r->own_ids.status || r->own_labels.status ? SM_ERR_MEMORY : SM_VEC_PUSH(&r->samples, sample);
}

/* A stack down to some location. As in pprof, a dropped function ends it only below a location without any.
 */
typedef struct level {
    uint32_t depth;
    bool may_end, has_ended;
} level;

typedef struct batch {
    size_t first, count;
    sm_u32_vec frames, starts;
    SM_VEC(level) levels;
    uint32_t shared_frames[BATCH_SAMPLES], frame_starts[BATCH_SAMPLES + 1];
} batch;

typedef struct label_set {
    sm_labels_id labels;
    bool is_read, is_of_base;
} label_set;

typedef struct samples {
    sm_pprof_reader *reader;
    const sm_sample_type *type;
    sm_sink blank;      /* a copy for decoders to complain to */
    size_t next_sample; /* belongs to the claim */
    sm_stack_path path;
    label_set *sets;
    SM_VEC(sm_label) labels;
} samples;

static sm_status claim(void *context, void *state, bool *is_last, sm_error *error)
{
    (void)error;
    samples *s = context;
    batch *b = state;
    size_t left = s->reader->samples.count - s->next_sample;
    *is_last = left <= BATCH_SAMPLES;
    b->first = s->next_sample;
    s->next_sample += b->count = *is_last ? left : BATCH_SAMPLES;
    return SM_OK;
}

/* Ids of one to three bytes come in no order, so branching on each byte would mostly guess wrong. */
static inline bool next_id(sm_proto *ids, uint64_t *id)
{
    uint32_t word = (uint32_t)sm_scan_word(ids->at), last_bytes = ~word & 0x80808080U;
    if (SM_UNLIKELY(!last_bytes))
        return sm_proto_varint(ids, id);
    word &= last_bytes ^ (last_bytes - 1);
    *id = (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) | (word >> 3 & 0x7f << 21);
    ids->at += __builtin_ctz(last_bytes) / 8 + 1;
    return true;
}

/* Leaves where each location starts in `starts`, which has room for as many as there are bytes. */
static sm_status find_locations(const sm_pprof_reader *r, sm_sink *sink, sm_slice bytes, uint32_t *starts,
                                size_t *count)
{
    const sm_id_map map = r->location_starts;
    uint32_t *to = starts;
    sm_proto ids = sm_proto_of(bytes);
    __builtin_prefetch(ids.at + PREFETCH_BYTES);
    for (uint64_t id; ids.at < ids.end && next_id(&ids, &id); to++) {
        if (SM_UNLIKELY(!(*to = sm_id_map_get(&map, id))))
            return sm_pprof_missing(sink, "location", id);
        __builtin_prefetch(r->locations.at + *to);
    }
    SM_TRY(sm_sink_check_depth(sink, *count = (size_t)(to - starts)));
    return sm_pprof_check(sink, ids);
}

static sm_status decode_stack(const sm_pprof_reader *r, batch *b, sm_sink *sink, sm_slice bytes)
{
    size_t count;
    SM_TRY(SM_VEC_RESERVE(&b->starts, bytes.size + 1));
    SM_TRY(find_locations(r, sink, bytes, b->starts.at, &count));
    SM_TRY(SM_VEC_RESERVE(&b->levels, b->levels.count + count));
    level *at = b->levels.at + b->levels.count - 1;
    for (level last = *at; count--; *++at = last) {
        const uint32_t *location = r->locations.at + b->starts.at[count] - 1;
        uint32_t kept = location[SM_PPROF_FRAME_COUNT], drop = location[SM_PPROF_DROP];
        if (SM_UNLIKELY(drop || last.has_ended))
            kept = last.has_ended ? 0 : drop > 1 || last.may_end ? drop - 1 : kept;
        last = (level){last.depth + kept, last.may_end || !drop, last.has_ended || (drop && last.may_end)};
        SM_TRY(SM_VEC_RESERVE(&b->frames, b->frames.count + kept + COPIED_FRAMES));
        /* Copying a fixed size spares a branch on how many were inlined. */
        uint32_t *to = b->frames.at + b->frames.count;
        memcpy(to, location + SM_PPROF_FRAMES, COPIED_FRAMES * sizeof *to);
        if (SM_UNLIKELY(kept > COPIED_FRAMES)) {
            SM_TRY(sm_sink_charge(sink, kept));
            memcpy(to, location + SM_PPROF_FRAMES, kept * sizeof *to);
        }
        b->frames.count += kept;
    }
    return sm_sink_check_depth(sink, at->depth);
}

/* What it charges only bounds the batch; the join keeps the account. */
static sm_status decode(void *context, void *state, sm_error *error)
{
    const samples *s = context;
    const sm_pprof_reader *r = s->reader;
    batch *b = state;
    sm_sink sink = s->blank;
    sink.error = error;
    b->frames.count = 0;
    SM_TRY(SM_VEC_RESERVE(&b->frames, 1));
    SM_TRY(SM_VEC_COVER(&b->levels, 1));
    for (size_t i = 0; i < b->count; i++) {
        const sm_pprof_sample *sample = &r->samples.at[b->first + i];
        sm_pprof_sample before = b->first + i ? sample[-1] : (sm_pprof_sample){0};
        sink.place = sample->place;
        if (sample->values_end - before.values_end != s->type->values.count)
            return sm_sink_fail(&sink, SM_ERR_FORMAT,
                                "this sample has %u values, but there are %zu sample types",
                                sample->values_end - before.values_end, s->type->values.count);
        b->levels.count = sample->shared_locations + 1;
        b->shared_frames[i] = b->levels.at[sample->shared_locations].depth;
        SM_TRY(decode_stack(r, b, &sink,
                            sm_slice_between(r->ids.at + before.ids_end, r->ids.at + sample->ids_end)));
        b->frame_starts[i + 1] = (uint32_t)b->frames.count;
    }
    return SM_OK;
}

static sm_status read_label(samples *s, sm_slice message, label_set *set)
{
    sm_pprof_reader *r = s->reader;
    sm_proto_record fields;
    SM_TRY(sm_pprof_check(r->sink, sm_proto_parse(message, &fields)));
    sm_profile *profile = r->sink->profile;
    sm_label label = {0};
    SM_TRY(sm_pprof_string(r, sm_proto_get(&fields, SM_PPROF_LABEL_KEY), &label.key));
    SM_TRY(sm_pprof_string(r, sm_proto_get(&fields, SM_PPROF_LABEL_TEXT), &label.text));
    sm_slice key = sm_profile_text(profile, label.key), unit;
    SM_TRY(sm_sink_charge_text(r->sink, key.size));
    if (!label.text.row) {
        SM_TRY(sm_pprof_text(r, sm_proto_get(&fields, SM_PPROF_LABEL_UNIT), &unit));
        label.number = (int64_t)sm_proto_get(&fields, SM_PPROF_LABEL_NUMBER);
        /* An empty text and a bare 0 look alike, and pprof ignores both. A 0 can have its key as a unit. */
        if (!label.number && !unit.size)
            return SM_OK;
        if (unit.size && (label.number || !sm_slice_equal(unit, key)))
            SM_TRY(sm_profile_string(profile, sm_pprof_unit(unit, false), &label.unit));
    }
    sm_sink_source(r->sink)->detail |= SM_DETAIL_LABELS;
    set->is_of_base |= sm_label_marks_base(profile, &label);
    bool is_wanted = r->sink->options->labels && sm_label_keys_have(r->sink->options->label_keys, key);
    return is_wanted ? SM_VEC_PUSH(&s->labels, label) : SM_OK;
}

static sm_status read_labels(samples *s, sm_slice bytes, label_set *set)
{
    set->is_read = true;
    s->labels.count = 0;
    sm_proto fields = sm_proto_of(bytes);
    for (sm_slice label; sm_proto_next_bytes(&fields, SM_PPROF_SAMPLE_LABEL, &label);)
        SM_TRY(read_label(s, label, set));
    return sm_profile_labels(s->reader->sink->profile, s->labels.at, s->labels.count, &set->labels);
}

/* Stacks are found in a pass of their own, so that the misses on the rows of sums can overlap afterwards. */
static sm_status join(void *context, void *state)
{
    samples *s = context;
    const batch *b = state;
    const sm_pprof_reader *r = s->reader;
    sm_sink *sink = r->sink;
    sm_stack_id stacks[BATCH_SAMPLES + SM_SUMS_AHEAD + 1] = {0};
    sink->place = b->count ? r->samples.at[b->first].place : sink->place;
    SM_TRY(sm_sink_charge(sink, b->frames.count));
    sm_stack_list list = {b->count, b->shared_frames, b->frame_starts, b->frames.at};
    SM_TRY(sm_stack_path_intern_all(&s->path, sink->profile, &list, stacks));
    for (size_t i = 0, width = s->type->values.count; i < b->count; i++) {
        sm_sums_prefetch(&sink->profile->parts[SM_PART_SAMPLES], stacks + i);
        const sm_pprof_sample *sample = &r->samples.at[b->first + i];
        const int64_t *values = r->values.at + sample->values_end - width;
        label_set *set = &s->sets[sample->labels];
        sink->place = sample->place;
        if (sample->labels && !set->is_read)
            SM_TRY(read_labels(s, r->label_sets.at[sample->labels - 1], set));
        sm_event event = sm_event_of(stacks[i]);
        event.labels = set->labels;
        SM_TRY(sm_sink_sample(sink, s->type, &event, values));
        for (size_t metric = 0; set->is_of_base && metric < width; metric++)
            sink->profile->metrics.at[metric].base += (int64_t)sm_magnitude(values[metric]);
    }
    return SM_OK;
}

static void batch_fini(void *state)
{
    batch *b = state;
    SM_VEC_FINI(&b->frames);
    SM_VEC_FINI(&b->starts);
    SM_VEC_FINI(&b->levels);
}

sm_status sm_pprof_read_samples(sm_pprof_reader *r, const sm_sample_type *type)
{
    /* Both are read a few items at a time. */
    sm_buffer_repeat(&r->ids, '\0', sizeof(uint64_t));
    SM_TRY(r->ids.status ? r->ids.status : SM_VEC_COVER(&r->locations, r->locations.count + COPIED_FRAMES));
    SM_TRY(SM_DICT_RESERVE(&r->sink->profile->parts[SM_PART_SAMPLES].keys, r->samples.count + 1));
    samples s = {r, type, *r->sink, .sets = SM_NEW_ARRAY(label_set, r->label_sets.count + 1)};
    sm_batches batches = {&s, sizeof(batch), claim, decode, .join = join, .batch_fini = batch_fini};
    sm_status status = s.sets ? sm_batches_run(&batches, r->sink) : SM_ERR_MEMORY;
    sm_stack_path_fini(&s.path);
    free(s.sets);
    SM_VEC_FINI(&s.labels);
    return status;
}
