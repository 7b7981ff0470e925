/* Building a profile. A builder is a reader whose input is the caller, so it reports to a sink. */
#include <inttypes.h>

#include "api/boundary.h"
#include "model/copy.h"
#include "model/quantity.h"
#include "read/sink_events.h"

enum { MAX_METRICS = 1024 };

struct stackmill_builder {
    sm_sink sink;
    sm_read_options options;
    sm_error error;
    bool is_broken;  /* memory ran out, perhaps halfway through a sample */
    bool is_started; /* it has had a sample, so its metrics are settled */
    SM_VEC(sm_label) labels;
    sm_i64_vec cells; /* of one event */
};

static stackmill_status conclude(stackmill_builder *builder, sm_status status, stackmill_error *error)
{
    if (!status)
        return STACKMILL_OK;
    builder->is_broken |= status == SM_ERR_MEMORY;
    stackmill_status result = sm_api_result(status, &builder->error, error);
    sm_error_blank(&builder->error);
    return result;
}

/* The result of `step`, which is not taken if the builder is broken. */
#define ATTEMPT(builder, step, error) conclude(builder, (builder)->is_broken ? SM_ERR_MEMORY : (step), error)

static sm_status check_id(stackmill_builder *b, const char *field, uint32_t id, uint32_t count)
{
    if (SM_UNLIKELY(id >= count))
        return sm_fail(&b->error, SM_ERR_ARGUMENT,
                       "'%s' is %" PRIu32 ", an id that this builder has not given", field, id);
    return SM_OK;
}

static sm_status check_string(stackmill_builder *b, const char *field, stackmill_string_id id)
{
    return check_id(b, field, id, b->sink.profile->strings.count);
}

static sm_status start(stackmill_builder *b, const stackmill_builder_options *given, sm_error *error)
{
    stackmill_builder_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("keep", options.keep, STACKMILL_KEEP_EVENTS, error));
    b->options = (sm_read_options){
        .runs = true, .events = options.keep ? SM_EVENTS_KEEP : SM_EVENTS_NONE, .threads = 1};
    b->sink =
        (sm_sink){.profile = sm_profile_new(), .options = &b->options, .name = "(built)", .error = &b->error};
    if (!b->sink.profile)
        return SM_ERR_MEMORY;
    sm_sink_next_run(&b->sink);
    return SM_VEC_PUSH(&b->sink.profile->sources, (sm_source){0});
}

stackmill_status stackmill_builder_new(const stackmill_builder_options *options, stackmill_builder **builder,
                                       stackmill_error *error)
{
    sm_error reason = {0};
    stackmill_builder *made = calloc(1, sizeof *made);
    sm_status status = made ? start(made, options, &reason) : SM_ERR_MEMORY;
    if (status)
        stackmill_builder_free(made);
    *builder = status ? NULL : made;
    return sm_api_result(status, &reason, error);
}

void stackmill_builder_free(stackmill_builder *builder)
{
    if (!builder)
        return;
    sm_profile_free(builder->sink.profile);
    sm_sink_fini(&builder->sink);
    SM_VEC_FINI(&builder->labels);
    SM_VEC_FINI(&builder->cells);
    free(builder);
}

/* Roles let a metric merge with its like from other profilers. */
static unsigned roles_of(sm_slice name, sm_slice unit)
{
    if (sm_unit_ns(unit))
        return sm_slice_is(name, "cpu")                                 ? SM_ROLE_CPU | SM_ROLE_TIME
               : sm_slice_is(name, "wall") || sm_slice_is(name, "time") ? SM_ROLE_TIME
                                                                        : 0;
    return sm_slice_is(name, "calls") ? SM_ROLE_CALLS : 0;
}

static sm_status add_metric(stackmill_builder *b, sm_slice name, sm_slice unit)
{
    const sm_profile *profile = b->sink.profile;
    if (b->is_started)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "metrics must be added before the first sample");
    if (!name.size || !unit.size)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a metric needs a name and a unit");
    if (profile->metrics.count == MAX_METRICS)
        return sm_fail(&b->error, SM_ERR_LIMIT, "more than %d metrics", MAX_METRICS);
    if (sm_metric_named(profile, name).row != SM_NO_METRIC.row)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "there is already a metric '%s'", name.at);
    return sm_sink_metric(&b->sink, name, unit, roles_of(name, unit), &(sm_metric_id){0});
}

stackmill_status stackmill_builder_add_metric(stackmill_builder *builder, const char *name, const char *unit,
                                              stackmill_error *error)
{
    return ATTEMPT(builder, add_metric(builder, sm_slice_of(name), sm_slice_of(unit)), error);
}

stackmill_status stackmill_builder_add_string(stackmill_builder *builder, const char *text, size_t length,
                                              stackmill_string_id *id, stackmill_error *error)
{
    sm_slice slice = {length ? text : "", length};
    return ATTEMPT(builder, sm_pool_intern(&builder->sink.profile->strings, slice, id), error);
}

static sm_status add_mapping(stackmill_builder *b, const stackmill_mapping *given, stackmill_mapping_id *id)
{
    stackmill_mapping m;
    SM_TRY(SM_API_TAKE(&m, given, &b->error));
    SM_TRY(check_string(b, "path", m.path));
    SM_TRY(check_string(b, "build_id", m.build_id));
    sm_mapping mapping = {{m.path}, {m.build_id}, m.start, m.end, .file_offset = m.file_offset};
    sm_mapping_id added;
    SM_TRY(sm_profile_mapping(b->sink.profile, &mapping, &added));
    *id = added.row;
    return SM_OK;
}

stackmill_status stackmill_builder_add_mapping(stackmill_builder *builder, const stackmill_mapping *mapping,
                                               stackmill_mapping_id *id, stackmill_error *error)
{
    return ATTEMPT(builder, add_mapping(builder, mapping, id), error);
}

static sm_status check_frame(stackmill_builder *b, const stackmill_frame *frame)
{
    if (!frame->function)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a frame needs a function's name");
    SM_TRY(sm_api_check_bits("inlined", frame->inlined, 1, &b->error));
    SM_TRY(check_string(b, "function", frame->function));
    SM_TRY(check_string(b, "file", frame->file));
    SM_TRY(check_string(b, "module", frame->module));
    SM_TRY(check_string(b, "line_file", frame->line_file));
    return check_id(b, "mapping", frame->mapping, b->sink.profile->mappings.count);
}

static sm_status add_frame(stackmill_builder *b, const stackmill_frame *given, stackmill_frame_id *id)
{
    stackmill_frame f;
    SM_TRY(SM_API_TAKE(&f, given, &b->error));
    SM_TRY(check_frame(b, &f));
    sm_function function = {{f.function}, {f.file}, {f.module}, .line = f.function_line};
    sm_frame frame = {.mapping = {f.mapping},
                      .file = {f.line_file == f.file ? 0 : f.line_file},
                      .line = f.line,
                      .inlined = f.inlined,
                      .address = f.address};
    sm_frame_id added;
    SM_TRY(sm_profile_function(b->sink.profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(b->sink.profile, &frame, &added));
    sm_sink_source(&b->sink)->detail |=
        (f.line ? SM_DETAIL_LINES : 0) | (f.address ? SM_DETAIL_ADDRESSES : 0);
    *id = added.row;
    return SM_OK;
}

stackmill_status stackmill_builder_add_frame(stackmill_builder *builder, const stackmill_frame *frame,
                                             stackmill_frame_id *id, stackmill_error *error)
{
    return ATTEMPT(builder, add_frame(builder, frame, id), error);
}

static sm_status add_stack(stackmill_builder *b, sm_stack_id parent, sm_frame_id frame,
                           stackmill_stack_id *id)
{
    sm_profile *profile = b->sink.profile;
    SM_TRY(check_id(b, "parent", parent.row, profile->stacks.count));
    SM_TRY(check_id(b, "frame", frame.row, profile->frames.count));
    if (!frame.row)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a stack needs a frame");
    sm_stack_id added;
    SM_TRY(sm_profile_stack(profile, parent, frame, &added));
    *id = added.row;
    return SM_OK;
}

stackmill_status stackmill_builder_add_stack(stackmill_builder *builder, stackmill_stack_id parent,
                                             stackmill_frame_id frame, stackmill_stack_id *id,
                                             stackmill_error *error)
{
    return ATTEMPT(builder, add_stack(builder, (sm_stack_id){parent}, (sm_frame_id){frame}, id), error);
}

static sm_status check_label(stackmill_builder *b, const stackmill_label *label)
{
    if (!label->key)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a label needs a key");
    if (label->text && (label->number || label->unit))
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a label is text or a number, not both");
    SM_TRY(check_string(b, "key", label->key));
    SM_TRY(check_string(b, "text", label->text));
    SM_TRY(check_string(b, "unit", label->unit));
    return check_id(b, "rest", label->rest, b->sink.profile->labels.count);
}

static sm_status add_label(stackmill_builder *b, const stackmill_label *given, stackmill_labels_id *id)
{
    sm_profile *profile = b->sink.profile;
    stackmill_label l;
    SM_TRY(SM_API_TAKE(&l, given, &b->error));
    SM_TRY(check_label(b, &l));
    b->labels.count = 0;
    for (uint32_t row = l.rest; row; row = profile->labels.at[row].rest.row)
        SM_TRY(SM_VEC_PUSH(&b->labels, profile->labels.at[row]));
    SM_TRY(SM_VEC_PUSH(&b->labels, (sm_label){.key = {l.key}, {l.text}, {l.unit}, l.number}));
    sm_labels_id added;
    SM_TRY(sm_profile_labels(profile, b->labels.at, b->labels.count, &added));
    sm_sink_source(&b->sink)->detail |= SM_DETAIL_LABELS;
    *id = added.row;
    return SM_OK;
}

stackmill_status stackmill_builder_add_label(stackmill_builder *builder, const stackmill_label *label,
                                             stackmill_labels_id *id, stackmill_error *error)
{
    return ATTEMPT(builder, add_label(builder, label, id), error);
}

static sm_status check_sample(stackmill_builder *b, const stackmill_sample *sample)
{
    const sm_profile *profile = b->sink.profile;
    SM_TRY(check_id(b, "stack", sample->stack, profile->stacks.count));
    SM_TRY(check_id(b, "labels", sample->labels, profile->labels.count));
    if (!sample->values || !sample->value_count || sample->value_count != profile->metrics.count)
        return sm_fail(&b->error, SM_ERR_ARGUMENT,
                       "a sample needs a value for each metric: it has %zu for %zu",
                       sample->values ? sample->value_count : 0, profile->metrics.count);
    if (b->options.events && sample->time_ns < 0)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a sample's time cannot be negative");
    for (size_t i = 0; i < sample->value_count; i++) {
        if (sm_magnitude(sample->values[i]) > INT64_MAX - profile->metrics.at[i].magnitude)
            return sm_fail(&b->error, SM_ERR_LIMIT,
                           "with this sample, the sum of '%s' would not fit in 64 bits",
                           sm_profile_text(profile, profile->metrics.at[i].name).at);
    }
    return SM_OK;
}

/* The first metric's cell follows the table's own, and the others follow it. */
static sm_status declare_table(stackmill_builder *b)
{
    uint32_t table, cell;
    SM_TRY(sm_sink_table(&b->sink, SM_TABLE_SAMPLES, &table));
    for (sm_metric_id metric = {0}; metric.row < b->sink.profile->metrics.count; metric.row++)
        SM_TRY(sm_sink_metric_column(&b->sink, table, metric, &cell));
    return SM_VEC_COVER(&b->cells, SM_SAMPLE_CELLS + b->sink.profile->metrics.count);
}

static sm_status add_event(stackmill_builder *b, const stackmill_sample *s)
{
    if (!b->sink.profile->tables.count)
        SM_TRY(declare_table(b));
    b->cells.at[SM_SAMPLE_CPU_ID] = SM_NULL;
    memcpy(b->cells.at + SM_SAMPLE_CELLS, s->values, s->value_count * sizeof *s->values);
    sm_event event = {
        s->time_ns, s->pid ? s->pid : SM_NULL, s->tid ? s->tid : SM_NULL, {s->stack}, .labels = {s->labels}};
    return sm_sink_event(&b->sink, 0, &event, b->cells.at);
}

static sm_status add_sample(stackmill_builder *b, const stackmill_sample *given)
{
    stackmill_sample s;
    uint32_t row;
    SM_TRY(SM_API_TAKE(&s, given, &b->error));
    SM_TRY(check_sample(b, &s));
    b->is_started = true;
    if (b->options.events)
        SM_TRY(add_event(b, &s));
    SM_TRY(sm_sink_row(&b->sink, SM_PART_SAMPLES, (sm_stack_id){s.stack}, (sm_labels_id){s.labels}, &row));
    for (sm_metric_id metric = {0}; metric.row < s.value_count; metric.row++)
        SM_TRY(sm_profile_add(b->sink.profile, SM_PART_SAMPLES, row, metric, s.values[metric.row]));
    return SM_OK;
}

stackmill_status stackmill_builder_add_sample(stackmill_builder *builder, const stackmill_sample *sample,
                                              stackmill_error *error)
{
    return ATTEMPT(builder, add_sample(builder, sample), error);
}

static sm_status intern(sm_profile *profile, const char *text, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_of(text ? text : ""), id);
}

static sm_status describe(sm_profile *profile, const stackmill_source *given, const char *name)
{
    sm_source *source = profile->sources.at;
    source->runs = 1;
    source->start_ns = given->start_ns;
    source->duration_ns = given->duration_ns;
    source->period = given->period;
    source->detail |= source->has_events ? SM_DETAIL_TIMES : 0;
    SM_TRY(intern(profile, given->name ? given->name : name, &source->path));
    SM_TRY(intern(profile, "libstackmill", &source->format));
    SM_TRY(intern(profile, given->producer, &source->producer));
    SM_TRY(intern(profile, given->period_name, &source->period_name));
    return intern(profile, given->period_unit, &source->period_unit);
}

static void forget_samples(stackmill_builder *b)
{
    sm_profile *profile = b->sink.profile;
    sm_sums_fini(&profile->parts[SM_PART_SAMPLES]);
    for (size_t i = 0; i < profile->metrics.count; i++)
        profile->metrics.at[i].magnitude = 0;
    while (profile->tables.count)
        sm_events_fini(&profile->tables.at[--profile->tables.count]);
    SM_DICT_FINI(&b->sink.threads);
    b->sink.last_thread = 0;
}

static sm_status finish(stackmill_builder *b, const stackmill_source *given, sm_profile **profile)
{
    stackmill_source source;
    SM_TRY(SM_API_TAKE(&source, given, &b->error));
    if (source.duration_ns < 0 || source.period < 0)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a duration or a period cannot be negative");
    if (!b->sink.profile->metrics.count)
        return sm_fail(&b->error, SM_ERR_ARGUMENT, "a profile needs a metric");
    /* A spell without samples gets its table too, so that it merges with others that have events. */
    if (b->options.events && !b->sink.profile->tables.count)
        SM_TRY(declare_table(b));
    b->sink.runs_are_settled = false;
    SM_TRY(sm_sink_finish_events(&b->sink));
    SM_TRY(sm_profile_copy(b->sink.profile, true, profile));
    forget_samples(b);
    SM_TRY(describe(*profile, &source, b->sink.name));
    /* What its samples count is known only now. Without events, its sums are its samples. */
    for (size_t i = 0; i < (*profile)->metrics.count; i++)
        (*profile)->metrics.at[i].quantity.row = 0;
    (*profile)->sources.at[0].is_summed = false;
    return sm_profile_find_quantities(*profile);
}

stackmill_status stackmill_builder_finish(stackmill_builder *builder, const stackmill_source *source,
                                          stackmill_profile **profile, stackmill_error *error)
{
    sm_profile *made = NULL;
    sm_status status = builder->is_broken ? SM_ERR_MEMORY : finish(builder, source, &made);
    return conclude(builder, sm_api_publish(status, made, profile), error);
}
