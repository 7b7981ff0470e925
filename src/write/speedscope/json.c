/* The text of a speedscope file. */
#include "write/speedscope/json.h"

#include "codec/json/writer.h"

typedef struct unit {
    const char *ours, *theirs;
    int64_t factor;
} unit;

static unit unit_of(const sm_write_job *job)
{
    static const unit units[] = {{"ns", "nanoseconds", 1},  {"10ns", "nanoseconds", 10},
                                 {"us", "microseconds", 1}, {"ms", "milliseconds", 1},
                                 {"s", "seconds", 1},       {"bytes", "bytes", 1},
                                 {"count", "none", 1}};
    for (size_t i = 0; i < SM_COUNT(units); i++) {
        if (sm_slice_is(sm_metric_measure(job->profile, job->metric).unit, units[i].ours))
            return units[i];
    }
    return (unit){NULL, "none", 1};
}

void sm_speedscope_json_begin(sm_speedscope_json *json)
{
    const sm_write_job *job = json->job;
    if (!unit_of(job).ours)
        job->note(job->context, "speedscope cannot hold this metric's unit; the values are plain numbers");
    sm_buffer_text(&job->output->text, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                                       "\"exporter\":\"stackmill@" SM_VERSION "\",\n\"profiles\":[");
}

sm_status sm_speedscope_json_index(sm_speedscope_json *json, sm_function_id function, uint32_t *index)
{
    return SM_DICT_INTERN(&json->functions, &function, index);
}

static void begin_profile(sm_speedscope_json *json, const char *type, sm_slice name)
{
    sm_buffer *text = &json->job->output->text;
    sm_buffer_printf(text, "%s\n{\"type\":\"%s\",\"name\":", json->has_profile ? "," : "", type);
    sm_json_string(text, name);
    sm_buffer_printf(text, ",\"unit\":\"%s\",", unit_of(json->job).theirs);
    json->has_profile = true;
}

sm_status sm_speedscope_json_begin_evented(sm_speedscope_json *json, sm_slice name, int64_t end)
{
    const sm_write_job *job = json->job;
    sm_buffer *text = &job->output->text;
    json->factor = unit_of(job).factor;
    json->divisor = sm_metric_measure(job->profile, job->metric).divisor;
    json->has_event = false;
    if (__builtin_mul_overflow(end, json->factor, &end))
        return sm_fail(job->error, SM_ERR_LIMIT, "the total is too large to write in nanoseconds");
    begin_profile(json, "evented", name);
    sm_buffer_text(text, "\"startValue\":0,\"endValue\":");
    sm_buffer_quotient(text, end, json->divisor);
    sm_buffer_text(text, ",\"events\":[");
    return text->status;
}

sm_status sm_speedscope_json_event(sm_speedscope_json *json, char type, uint32_t index, int64_t at)
{
    sm_buffer *text = &json->job->output->text;
    sm_buffer_text(text, json->has_event ? ",\n{\"type\":\"" : "\n{\"type\":\"");
    sm_buffer_char(text, type);
    sm_buffer_text(text, "\",\"frame\":");
    sm_buffer_i64(text, index);
    sm_buffer_text(text, ",\"at\":");
    sm_buffer_quotient(text, at * json->factor, json->divisor);
    sm_buffer_char(text, '}');
    json->has_event = true;
    return sm_output_spill(json->job->output, json->job->error);
}

sm_status sm_speedscope_json_end_evented(sm_speedscope_json *json)
{
    sm_buffer_text(&json->job->output->text, "]}");
    return json->job->output->text.status;
}

void sm_speedscope_json_begin_sampled(sm_speedscope_json *json, sm_slice name)
{
    begin_profile(json, "sampled", name);
    sm_buffer_text(&json->job->output->text, "\"samples\":[");
    json->weights.count = 0;
}

sm_status sm_speedscope_json_sample(sm_speedscope_json *json, sm_slice indexes, int64_t weight)
{
    sm_buffer *text = &json->job->output->text;
    sm_buffer_text(text, json->weights.count ? ",\n[" : "\n[");
    sm_buffer_add(text, indexes);
    sm_buffer_char(text, ']');
    SM_TRY(SM_VEC_PUSH(&json->weights, weight));
    return sm_output_spill(json->job->output, json->job->error);
}

sm_status sm_speedscope_json_end_sampled(sm_speedscope_json *json)
{
    const sm_write_job *job = json->job;
    sm_buffer *text = &job->output->text;
    int64_t divisor = sm_metric_measure(job->profile, job->metric).divisor, factor = unit_of(job).factor;
    int64_t total = 0;
    sm_buffer_text(text, "],\n\"weights\":[");
    for (size_t i = 0; i < json->weights.count; i++) {
        int64_t weight;
        if (__builtin_mul_overflow(json->weights.at[i], factor, &weight) ||
            __builtin_add_overflow(total, weight, &total))
            return sm_fail(job->error, SM_ERR_LIMIT, "the total is too large to write in nanoseconds");
        sm_buffer_text(text, i ? "," : "");
        sm_buffer_quotient(text, weight, divisor);
        SM_TRY(sm_output_spill(job->output, job->error));
    }
    sm_buffer_text(text, "],\n\"startValue\":0,\"endValue\":");
    sm_buffer_quotient(text, total, divisor);
    sm_buffer_char(text, '}');
    return text->status;
}

static void add_frame(sm_buffer *text, const sm_profile *profile, const sm_function *function)
{
    sm_buffer_text(text, "\n{\"name\":");
    sm_json_string(text, sm_profile_text(profile, function->name));
    if (function->file.row) {
        sm_buffer_text(text, ",\"file\":");
        sm_json_string(text, sm_profile_text(profile, function->file));
    }
    if (function->line)
        sm_buffer_printf(text, ",\"line\":%u", function->line);
    if (function->column)
        sm_buffer_printf(text, ",\"col\":%u", function->column);
    sm_buffer_char(text, '}');
}

sm_status sm_speedscope_json_end(sm_speedscope_json *json)
{
    const sm_write_job *job = json->job;
    sm_buffer *text = &job->output->text;
    bool has_modules = false;
    sm_buffer_text(text, "],\n\"shared\":{\"frames\":[");
    for (uint32_t i = 0; i < json->functions.count; i++) {
        const sm_function *function = &job->profile->functions.at[json->functions.at[i].row];
        has_modules |= function->module.row != 0;
        sm_buffer_text(text, i ? "," : "");
        add_frame(text, job->profile, function);
        SM_TRY(sm_output_spill(job->output, job->error));
    }
    sm_buffer_text(text, "]}}\n");
    if (has_modules)
        job->note(job->context, "speedscope cannot hold modules");
    return text->status;
}

void sm_speedscope_json_fini(sm_speedscope_json *json)
{
    SM_DICT_FINI(&json->functions);
    SM_VEC_FINI(&json->weights);
}
