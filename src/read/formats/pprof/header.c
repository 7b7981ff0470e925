/* Sample types become metrics, and the rest goes to the table of sources. */
#include "codec/caveats.h"
#include "read/formats/pprof/reader.h"

static sm_status read_type(const sm_pprof_reader *r, sm_pprof_field field, sm_slice *name, sm_slice *unit)
{
    sm_proto_record record;
    SM_TRY(sm_pprof_check(r->sink, sm_proto_parse(sm_pprof_open(r, field), &record)));
    SM_TRY(sm_pprof_text(r, sm_proto_get(&record, SM_PPROF_TYPE_NAME), name));
    SM_TRY(sm_pprof_text(r, sm_proto_get(&record, SM_PPROF_TYPE_UNIT), unit));
    *unit = sm_pprof_unit(*unit, false);
    return SM_OK;
}

static unsigned roles_of(sm_slice name, sm_slice unit)
{
    static const struct {
        const char *name, *unit;
        unsigned roles;
    } known[] = {{"alloc_space", "bytes", SM_ROLE_ALLOC_SPACE},
                 {"inuse_space", "bytes", SM_ROLE_INUSE_SPACE},
                 {"memory", "bytes", SM_ROLE_MEMORY},
                 {"mu", "bytes", SM_ROLE_MEMORY},
                 {"calls", "count", SM_ROLE_CALLS}};
    for (size_t i = 0; i < SM_COUNT(known); i++) {
        if (sm_slice_is(name, known[i].name) && sm_slice_is(unit, known[i].unit))
            return known[i].roles;
    }
    return sm_unit_ns(unit) && (sm_slice_starts(name, "cpu") || sm_slice_ends(name, "cpu")) ? SM_ROLE_CPU : 0;
}

/* `time` is the first duration other than CPU time, or else that. */
static void choose_time(sm_profile *profile)
{
    sm_metric *chosen = NULL;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        sm_metric *metric = &profile->metrics.at[i];
        if (sm_unit_ns(sm_profile_text(profile, metric->unit)) &&
            (!chosen || (chosen->roles && !metric->roles)))
            chosen = metric;
    }
    if (chosen)
        chosen->roles |= SM_ROLE_TIME;
}

static bool is_taken(const sm_profile *profile, sm_slice name)
{
    return sm_metric_named(profile, name).row != SM_NO_METRIC.row;
}

/* pprof can pick a type by position, so a name may repeat there. Here a repeated one gets that position. */
static sm_status declare(sm_sink *sink, sm_sample_type *type, sm_slice name, sm_slice unit)
{
    sm_buffer own = {0};
    sm_buffer_add(&own, name.size ? name : SM_SLICE("samples"));
    while (!own.status && is_taken(sink->profile, sm_buffer_slice(&own)))
        sm_buffer_printf(&own, "_%zu", sink->profile->metrics.count);
    name = sm_buffer_slice(&own);
    unit = unit.size ? unit : SM_SLICE("count");
    sm_status status =
        own.status ? own.status : sm_sink_type_metric(sink, type, name, unit, roles_of(name, unit));
    sm_buffer_fini(&own);
    return status;
}

static sm_status read_sample_types(const sm_pprof_reader *r, sm_sample_type *type)
{
    if (!r->fields[SM_PPROF_SAMPLE_TYPE].count)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "the profile has no sample types");
    sm_slice wanted, name, unit;
    SM_TRY(sm_pprof_text(r, sm_pprof_number(r, SM_PPROF_DEFAULT_TYPE), &wanted));
    bool has_default = false;
    for (uint32_t i = 0; i < r->fields[SM_PPROF_SAMPLE_TYPE].count; i++) {
        SM_TRY(read_type(r, r->fields[SM_PPROF_SAMPLE_TYPE].at[i], &name, &unit));
        SM_TRY(declare(r->sink, type, name, unit));
        if (!has_default)
            r->sink->profile->default_metric.row = i;
        has_default |= wanted.size && sm_slice_equal(name, wanted);
    }
    choose_time(r->sink->profile);
    return SM_OK;
}

static sm_status read_times(const sm_pprof_reader *r)
{
    sm_source *source = sm_sink_source(r->sink);
    source->start_ns = (int64_t)sm_pprof_number(r, SM_PPROF_TIME);
    source->duration_ns = (int64_t)sm_pprof_number(r, SM_PPROF_DURATION);
    source->period = (int64_t)sm_pprof_number(r, SM_PPROF_PERIOD);
    size_t count = r->fields[SM_PPROF_PERIOD_TYPE].count;
    if (!count)
        return SM_OK;
    sm_slice name, unit;
    SM_TRY(read_type(r, r->fields[SM_PPROF_PERIOD_TYPE].at[count - 1], &name, &unit));
    SM_TRY(sm_profile_string(r->sink->profile, name, &source->period_name));
    return sm_profile_string(r->sink->profile, unit, &source->period_unit);
}

static sm_status read_comments(const sm_pprof_reader *r, sm_pprof_field indexes)
{
    sm_proto numbers = sm_proto_of(sm_pprof_open(r, indexes));
    for (uint64_t index; sm_proto_next_number(&numbers, &index);) {
        sm_slice text;
        SM_TRY(sm_pprof_text(r, index, &text));
        sm_status status = sm_caveats_parse(r->sink->profile, text);
        SM_TRY(status == SM_ERR_FORMAT ? sm_sink_property(r->sink, "comment", text) : status);
    }
    return sm_pprof_check(r->sink, numbers);
}

static sm_status read_property(const sm_pprof_reader *r, unsigned field, const char *key)
{
    sm_slice text;
    SM_TRY(sm_pprof_text(r, sm_pprof_number(r, field), &text));
    return text.size ? sm_sink_property(r->sink, key, text) : SM_OK;
}

sm_status sm_pprof_read_header(sm_pprof_reader *r, sm_sample_type *type)
{
    SM_TRY(read_sample_types(r, type));
    SM_TRY(read_times(r));
    for (size_t i = 0; i < r->fields[SM_PPROF_COMMENT].count; i++)
        SM_TRY(read_comments(r, r->fields[SM_PPROF_COMMENT].at[i]));
    SM_TRY(sm_sink_check_carried_damage(r->sink));
    SM_TRY(read_property(r, SM_PPROF_DOC_URL, "doc_url"));
    SM_TRY(read_property(r, SM_PPROF_DROP_FRAMES, "drop_frames"));
    return read_property(r, SM_PPROF_KEEP_FRAMES, "keep_frames");
}
