/* Writing a profile to a path or to memory. Writers change the profile, so they get a copy. */
#include "api/boundary.h"
#include "model/copy.h"
#include "render/flame/flame.h"
#include "write/export.h"

static sm_status write_flame(const sm_write_job *job)
{
    sm_flame_options options = sm_flame_defaults();
    return sm_flame_write(job->query, false, &options, job->output);
}

static const sm_writer flame = {"flame", SM_PATTERNS("*.svg"), SM_HOLDS_STACKS, write_flame};

static sm_status choose_writer(const char *format, const char *path, const sm_writer **writer,
                               sm_error *error)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    *writer = &flame;
    if (format ? strcmp(format, flame.name) == 0 : ending && strcasecmp(ending, ".svg") == 0)
        return SM_OK;
    if (sm_writer_choose(format, path, writer, error) == SM_OK)
        return SM_OK;
    if (format)
        sm_error_set(error, "cannot write '%s'; the formats are", format);
    else
        sm_error_set(error, "%s; set 'format' to one of",
                     path ? "the path does not tell the format" : "no format is given");
    for (const sm_writer *const *known = sm_writers; *known; known++)
        sm_error_append(error, " %s,", (*known)->name);
    sm_error_append(error, " %s", flame.name);
    return SM_ERR_ARGUMENT;
}

/* Without a `path`, the bytes stay in the output. */
static sm_status write_profile(const sm_profile *profile, const char *path,
                               const stackmill_write_options *given, sm_output *output, sm_error *error)
{
    stackmill_write_options options;
    const sm_writer *writer;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(choose_writer(options.format, path, &writer, error));
    sm_write_job job = {.metric = profile->default_metric,
                        .output = output,
                        .error = error,
                        .note = options.note,
                        .context = options.note_context,
                        .threads = sm_api_threads(options.threads),
                        .keeps_order = (writer->capacities & SM_HOLDS_ORDER) && profile->tables.count};
    if (options.metric || writer->capacities != SM_HOLDS_ALL)
        SM_TRY(sm_metric_choose(profile, options.metric, &job.metric, error));
    if (path)
        SM_TRY(sm_output_open(output, path, error));
    sm_profile *copy;
    SM_TRY(sm_profile_copy(profile, job.keeps_order, &copy));
    sm_status status = sm_export(writer, copy, job);
    sm_profile_free(copy);
    return status;
}

stackmill_status stackmill_write_path(const stackmill_profile *profile, const char *path,
                                      const stackmill_write_options *options, stackmill_error *error)
{
    sm_error reason;
    sm_output output = {0};
    sm_status status =
        write_profile(sm_api_model(profile), sm_api_path(path), options, &output, sm_error_blank(&reason));
    if (!status)
        status = sm_output_commit(&output, &reason);
    sm_output_fini(&output);
    return sm_api_result(status, &reason, error);
}

stackmill_status stackmill_write_memory(const stackmill_profile *profile,
                                        const stackmill_write_options *options, char **bytes, size_t *length,
                                        stackmill_error *error)
{
    sm_error reason;
    sm_output output = {0};
    sm_status status = write_profile(sm_api_model(profile), NULL, options, &output, sm_error_blank(&reason));
    sm_buffer_char(&output.text, '\0');
    status = status ? status : output.text.status;
    *bytes = status ? NULL : output.text.at;
    *length = status ? 0 : output.text.count - 1;
    if (!status)
        output.text = (sm_buffer){0};
    sm_output_fini(&output);
    return sm_api_result(status, &reason, error);
}
