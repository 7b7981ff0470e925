/* Sample types become metrics, and the rest goes to the table of sources. */
#include "read/formats/pprof/header.h"

#include "codec/caveats.h"

static sm_status read_type(const sm_pprof_file *file, sm_slice message, sm_slice *name, sm_slice *unit)
{
    sm_pprof_record record;
    SM_TRY(sm_pprof_read_record(file, message, &record));
    SM_TRY(sm_pprof_text(file, record.of[SM_PPROF_TYPE_NAME], name));
    SM_TRY(sm_pprof_text(file, record.of[SM_PPROF_TYPE_UNIT], unit));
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
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (sm_slice_equal(sm_profile_text(profile, profile->metrics.at[i].name), name))
            return true;
    }
    return false;
}

/* pprof can pick a type by position, so a name may repeat there. Here a repeated one gets that position. */
static sm_status declare(sm_sink *sink, sm_slice name, sm_slice unit, sm_metric_id *metric)
{
    sm_buffer own = {0};
    sm_buffer_add(&own, name.size ? name : SM_SLICE("samples"));
    while (!own.status && is_taken(sink->profile, sm_buffer_slice(&own)))
        sm_buffer_printf(&own, "_%zu", sink->profile->metrics.count);
    name = sm_buffer_slice(&own);
    unit = unit.size ? unit : SM_SLICE("count");
    sm_status status =
        own.status ? own.status : sm_sink_metric(sink, name, unit, roles_of(name, unit), metric);
    sm_buffer_fini(&own);
    return status;
}

static sm_status read_sample_types(const sm_pprof_file *file)
{
    const sm_pprof_messages *types = &file->fields[SM_PPROF_SAMPLE_TYPE];
    if (!types->count)
        return sm_sink_fail(file->sink, SM_ERR_FORMAT, "the profile has no sample types");
    sm_slice wanted, name, unit;
    SM_TRY(sm_pprof_field_text(file, SM_PPROF_DEFAULT_TYPE, &wanted));
    bool has_default = false;
    for (size_t i = 0; i < types->count; i++) {
        sm_metric_id metric;
        SM_TRY(read_type(file, types->at[i], &name, &unit));
        SM_TRY(declare(file->sink, name, unit, &metric));
        if (!has_default)
            file->sink->profile->default_metric = metric;
        has_default |= wanted.size && sm_slice_equal(name, wanted);
    }
    choose_time(file->sink->profile);
    return SM_OK;
}

static sm_status read_times(const sm_pprof_file *file)
{
    sm_source *source = sm_sink_source(file->sink);
    source->start_ns = (int64_t)file->numbers[SM_PPROF_TIME];
    source->duration_ns = (int64_t)file->numbers[SM_PPROF_DURATION];
    source->period = (int64_t)file->numbers[SM_PPROF_PERIOD];
    const sm_pprof_messages *types = &file->fields[SM_PPROF_PERIOD_TYPE];
    if (!types->count)
        return SM_OK;
    sm_slice name, unit;
    SM_TRY(read_type(file, types->at[types->count - 1], &name, &unit));
    SM_TRY(sm_profile_string(file->sink->profile, name, &source->period_name));
    return sm_profile_string(file->sink->profile, unit, &source->period_unit);
}

static sm_status read_comments(const sm_pprof_file *file, sm_slice indexes)
{
    sm_pprof_move(file, indexes.at);
    sm_proto numbers = sm_proto_of(indexes);
    for (uint64_t index; sm_proto_next_number(&numbers, &index);) {
        sm_slice text;
        SM_TRY(sm_pprof_text(file, index, &text));
        sm_status status = sm_caveats_parse(file->sink->profile, text);
        SM_TRY(status == SM_ERR_FORMAT ? sm_sink_property(file->sink, "comment", text) : status);
    }
    return sm_pprof_check(file, &numbers);
}

static sm_status read_property(const sm_pprof_file *file, unsigned number, const char *key)
{
    sm_slice text;
    SM_TRY(sm_pprof_field_text(file, number, &text));
    return text.size ? sm_sink_property(file->sink, key, text) : SM_OK;
}

sm_status sm_pprof_header_read(sm_pprof_file *file)
{
    SM_TRY(read_sample_types(file));
    SM_TRY(read_times(file));
    for (size_t i = 0; i < file->fields[SM_PPROF_COMMENT].count; i++)
        SM_TRY(read_comments(file, file->fields[SM_PPROF_COMMENT].at[i]));
    SM_TRY(sm_sink_check_carried_damage(file->sink));
    SM_TRY(read_property(file, SM_PPROF_DOC_URL, "doc_url"));
    SM_TRY(read_property(file, SM_PPROF_DROP_FRAMES, "drop_frames"));
    return read_property(file, SM_PPROF_KEEP_FRAMES, "keep_frames");
}
