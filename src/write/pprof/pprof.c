/* pprof's profile.proto, gzipped: the samples, and what the profile says of itself. */
#include "analysis/stacks.h"
#include "codec/caveats.h"
#include "codec/proto/pprof_schema.h"
#include "codec/proto/writer.h"
#include "write/pprof/tables.h"
#include "write/writer.h"

typedef struct sample_type {
    sm_metric_id metric;
    sm_slice name, unit;     /* in pprof's words */
    int64_t factor, divisor; /* a value is the stored one times `factor`, divided by `divisor` */
    int64_t remainder;       /* what rounding has left over so far, in parts of `divisor` */
} sample_type;

typedef struct writer {
    const sm_write_job *job;
    const sm_profile *profile;
    sm_gzip_output out;
    sm_pprof_tables tables;
    SM_VEC(sample_type) types;
    sm_u32_vec comment_sources; /* by string: the first source with that comment, plus one */
    sm_buffer caveats;
} writer;

static bool is_whole(const sm_profile *profile, const sample_type *type)
{
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; type->factor % type->divisor && row < sums->keys.count; row++) {
        if ((__int128_t)sm_sums_value(sums, type->metric, row) * type->factor % type->divisor)
            return false;
    }
    return true;
}

/* A mean or a decimal is exact in pprof only if a finer unit makes it whole. Only time has finer units. */
static sample_type fit(const sm_write_job *job, sm_metric_id metric)
{
    const sm_profile *profile = job->profile;
    sm_measure measure = sm_metric_measure(profile, metric);
    sample_type type = {metric, measure.name, sm_pprof_unit(measure.unit, true), 1, measure.divisor, 0};
    int64_t unit_ns = sm_unit_ns(measure.unit);
    bool is_ours_alone = unit_ns && sm_slice_equal(type.unit, measure.unit);
    bool fits_ns = (__int128_t)profile->metrics.at[metric.row].magnitude * unit_ns / type.divisor < INT64_MAX;
    if (unit_ns && fits_ns && (is_ours_alone || !is_whole(profile, &type))) {
        type.unit = sm_pprof_unit(SM_SLICE("ns"), true);
        type.factor = unit_ns;
    }
    if (!is_whole(profile, &type))
        sm_write_note(
            job, "'%s' is rounded, since pprof cannot hold fractions; its total is kept to the nearest unit",
            type.name.at);
    return type;
}

/* One for each metric that all inputs have. */
static sm_status choose_types(writer *w, const sm_write_job *job)
{
    for (sm_metric_id metric = {0}; metric.row < job->profile->metrics.count; metric.row++) {
        if (metric.row == job->metric.row || !sm_metric_find_lacking(job->profile, metric))
            SM_TRY(SM_VEC_PUSH(&w->types, fit(job, metric)));
        else
            sm_write_note(job, "'%s' is left out, since not every input has it",
                          sm_metric_measure(job->profile, metric).name.at);
    }
    return SM_OK;
}

/* Each value takes on the rounding error of the ones before, so that the total stays true. */
static int64_t next_value(sample_type *type, int64_t stored)
{
    if (type->divisor == 1 || !stored)
        return stored * type->factor;
    __int128_t exact = (__int128_t)stored * type->factor;
    if (exact % type->divisor == 0)
        return (int64_t)(exact / type->divisor);
    exact += type->remainder;
    __int128_t value = sm_divide_rounded(exact, type->divisor);
    type->remainder = (int64_t)(exact - value * type->divisor);
    return (int64_t)value;
}

static void put_text(writer *w, unsigned field, sm_slice text)
{
    sm_proto_put_number(&w->out.plain, field, sm_pprof_tables_text(&w->tables, text));
}

static void write_type(writer *w, unsigned field, sm_slice name, sm_slice unit)
{
    size_t start = sm_proto_begin(&w->out.plain, field);
    put_text(w, SM_PPROF_TYPE_NAME, name);
    put_text(w, SM_PPROF_TYPE_UNIT, unit);
    sm_proto_end(&w->out.plain, start);
}

static void write_label(writer *w, const sm_label *label)
{
    sm_buffer *out = &w->out.plain;
    sm_slice key = sm_profile_text(w->profile, label->key);
    size_t start = sm_proto_begin(out, SM_PPROF_SAMPLE_LABEL);
    put_text(w, SM_PPROF_LABEL_KEY, key);
    if (label->text.row) {
        put_text(w, SM_PPROF_LABEL_TEXT, sm_profile_text(w->profile, label->text));
    } else {
        sm_proto_put_number(out, SM_PPROF_LABEL_NUMBER, (uint64_t)label->number);
        /* pprof ignores a bare 0. Where a label has no unit it assumes the key, so we can say that. */
        if (label->unit.row)
            put_text(w, SM_PPROF_LABEL_UNIT, sm_pprof_unit(sm_profile_text(w->profile, label->unit), true));
        else if (!label->number)
            put_text(w, SM_PPROF_LABEL_UNIT, key);
    }
    sm_proto_end(out, start);
}

/* False if all are 0. */
static bool write_values(writer *w, uint32_t row)
{
    sm_buffer *out = &w->out.plain;
    bool has_value = false;
    size_t start = sm_proto_begin(out, SM_PPROF_SAMPLE_VALUE);
    for (sample_type *type = w->types.at; type < w->types.at + w->types.count; type++) {
        int64_t stored = sm_sums_value(&w->profile->parts[SM_PART_SAMPLES], type->metric, row);
        int64_t value = next_value(type, stored);
        sm_proto_put_varint(out, (uint64_t)value);
        has_value |= value != 0;
    }
    sm_proto_end(out, start);
    return has_value;
}

static sm_status write_stack(writer *w, sm_stack_id stack)
{
    sm_buffer *out = &w->out.plain;
    size_t start = sm_proto_begin(out, SM_PPROF_SAMPLE_LOCATION);
    for (uint32_t location; stack.row;) {
        SM_TRY(sm_pprof_tables_pop(&w->tables, &stack, &location));
        sm_proto_put_varint(out, location);
    }
    sm_proto_end(out, start);
    return SM_OK;
}

static sm_status write_sample(writer *w, uint32_t row)
{
    sm_buffer *out = &w->out.plain;
    sm_sum_key key = w->profile->parts[SM_PART_SAMPLES].keys.at[row];
    size_t before = out->count, start = sm_proto_begin(out, SM_PPROF_SAMPLE);
    if (!write_values(w, row)) {
        out->count = before;
        return SM_OK;
    }
    if (key.stack.row)
        SM_TRY(write_stack(w, key.stack));
    for (sm_labels_id id = key.labels; id.row; id = w->profile->labels.at[id.row].rest)
        write_label(w, &w->profile->labels.at[id.row]);
    sm_proto_end(out, start);
    return sm_gzip_output_spill(&w->out, w->job->error);
}

/* Several inputs add up as in pprof: the earliest start, all durations, and the longest period. */
static void write_times(writer *w)
{
    const sm_profile *profile = w->profile;
    sm_source all = profile->sources.at[0];
    bool has_period = true;
    for (size_t i = 1; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        if (source->start_ns && (!all.start_ns || source->start_ns < all.start_ns))
            all.start_ns = source->start_ns;
        if (__builtin_add_overflow(all.duration_ns, source->duration_ns, &all.duration_ns))
            all.duration_ns = INT64_MAX;
        has_period &=
            source->period_name.row == all.period_name.row && source->period_unit.row == all.period_unit.row;
        all.period = source->period > all.period ? source->period : all.period;
    }
    sm_proto_put_number(&w->out.plain, SM_PPROF_TIME, (uint64_t)all.start_ns);
    sm_proto_put_number(&w->out.plain, SM_PPROF_DURATION, (uint64_t)(all.duration_ns / profile->divisor));
    if (has_period && (all.period_name.row || all.period_unit.row))
        write_type(w, SM_PPROF_PERIOD_TYPE, sm_profile_text(profile, all.period_name),
                   sm_pprof_unit(sm_profile_text(profile, all.period_unit), true));
    sm_proto_put_number(&w->out.plain, SM_PPROF_PERIOD, has_period ? (uint64_t)all.period : 0);
}

static sm_status write_comment(writer *w, const sm_property *comment)
{
    SM_TRY(SM_VEC_COVER(&w->comment_sources, (size_t)comment->text.row + 1));
    uint32_t *first = &w->comment_sources.at[comment->text.row];
    if (*first && *first != comment->source + 1)
        return SM_OK;
    *first = comment->source + 1;
    sm_proto_put_varint(&w->out.plain, SM_PROTO_VARINT(SM_PPROF_COMMENT));
    sm_proto_put_varint(&w->out.plain, sm_pprof_tables_string(&w->tables, comment->text));
    return SM_OK;
}

static sm_status write_properties(writer *w)
{
    const sm_profile *profile = w->profile;
    /* Named frames were dropped on reading, and a second time could drop more. */
    bool awaits_names = !w->tables.has_names;
    for (size_t i = 0; i < profile->properties.count; i++) {
        const sm_property *property = &profile->properties.at[i];
        sm_slice key = sm_profile_text(profile, property->key),
                 text = sm_profile_text(profile, property->text);
        if (sm_slice_is(key, "comment"))
            SM_TRY(write_comment(w, property));
        else if (property->source)
            continue;
        else if (sm_slice_is(key, "doc_url"))
            put_text(w, SM_PPROF_DOC_URL, text);
        else if (awaits_names && sm_slice_is(key, "drop_frames"))
            put_text(w, SM_PPROF_DROP_FRAMES, text);
        else if (awaits_names && sm_slice_is(key, "keep_frames"))
            put_text(w, SM_PPROF_KEEP_FRAMES, text);
    }
    return SM_OK;
}

static sm_status write_caveats(writer *w)
{
    sm_caveats_spell(&w->caveats, "", w->profile, SM_NO_METRIC);
    for (sm_slice rest = sm_buffer_slice(&w->caveats), line; rest.size && sm_slice_next(&rest, '\n', &line);)
        put_text(w, SM_PPROF_COMMENT, line);
    return w->caveats.status;
}

static sm_status write_all(writer *w)
{
    const sm_write_job *job = w->job;
    SM_TRY(sm_gzip_output_init(&w->out, job->output));
    SM_TRY(sm_stacks_check_size(w->profile, job->error));
    SM_TRY(sm_pprof_tables_start(&w->tables));
    SM_TRY(choose_types(w, job));
    for (size_t i = 0; i < w->types.count; i++) {
        const sample_type *type = &w->types.at[i];
        write_type(w, SM_PPROF_SAMPLE_TYPE, type->name, type->unit);
        if (type->metric.row == job->metric.row && i + 1 < w->types.count)
            put_text(w, SM_PPROF_DEFAULT_TYPE, type->name);
    }
    for (uint32_t row = 0; row < w->profile->parts[SM_PART_SAMPLES].keys.count; row++)
        SM_TRY(write_sample(w, row));
    SM_TRY(sm_pprof_tables_write(&w->tables, &w->out, job->error));
    write_times(w);
    SM_TRY(write_properties(w));
    SM_TRY(write_caveats(w));
    SM_TRY(sm_pprof_tables_write_strings(&w->tables, &w->out, job->error));
    return sm_gzip_output_finish(&w->out, job->error);
}

static sm_status write_pprof(const sm_write_job *job)
{
    writer w = {job, job->profile, .tables = {.profile = job->profile}};
    sm_status status = write_all(&w);
    sm_gzip_output_fini(&w.out);
    sm_pprof_tables_fini(&w.tables);
    SM_VEC_FINI(&w.types);
    sm_buffer_fini(&w.caveats);
    SM_VEC_FINI(&w.comment_sources);
    return status;
}

const sm_writer sm_writer_pprof = {
    .name = "pprof",
    .patterns = SM_PATTERNS("*.pb.gz", "*.pprof", "*.pprof.gz", "*.pb", "*.pgo"),
    .capacities = SM_HOLDS_STACKS | SM_HOLDS_METRICS | SM_HOLDS_FILES | SM_HOLDS_LINES | SM_HOLDS_ADDRESSES |
                  SM_HOLDS_LABELS,
    .write = write_pprof,
};
