/* Reading a profile from a path or from memory. */
#include "read/read.h"
#include "symbols/catalog.h"

#include "api/boundary.h"
#include "read/part_list.h"
#include "transform/estimate_stacks.h"

enum {
    ALL_DETAIL = STACKMILL_KEEP_LINES | STACKMILL_KEEP_ADDRESSES | STACKMILL_KEEP_LABELS |
                 STACKMILL_KEEP_RUNS | STACKMILL_KEEP_EVENTS
};

static sm_status read_paths(const sm_paths *paths, const stackmill_read_options *given, sm_profile **profile,
                            sm_error *error)
{
    stackmill_read_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("keep", options.keep, ALL_DETAIL, error));
    SM_TRY(sm_api_check_bits("flags", options.flags, STACKMILL_READ_STRICT | STACKMILL_READ_ESTIMATE_STACKS,
                             error));
    sm_read_options read = {.lines = options.keep & STACKMILL_KEEP_LINES,
                            .addresses = options.keep & STACKMILL_KEEP_ADDRESSES,
                            .labels = options.keep & STACKMILL_KEEP_LABELS,
                            .runs = options.keep & (STACKMILL_KEEP_RUNS | STACKMILL_KEEP_EVENTS),
                            .events = options.keep & STACKMILL_KEEP_EVENTS ? SM_EVENTS_KEEP : SM_EVENTS_NONE,
                            .format = options.format,
                            .strict = options.flags & STACKMILL_READ_STRICT,
                            .threads = sm_api_threads(options.threads)};
    sm_catalog symbols = {0};
    read.symbols = &symbols;
    sm_status status = SM_OK;
    for (const char *const *folder = options.symbols; !status && folder && *folder; folder++)
        status = sm_catalog_add(&symbols, *folder, error);
    status = status ? status : sm_read(paths, &read, profile, error);
    sm_catalog_fini(&symbols);
    SM_TRY(status);
    bool estimates = options.flags & STACKMILL_READ_ESTIMATE_STACKS;
    return estimates ? sm_profile_estimate_stacks(*profile, (*profile)->default_metric) : SM_OK;
}

stackmill_status stackmill_read_path(const char *path, const stackmill_read_options *options,
                                     stackmill_profile **profile, stackmill_error *error)
{
    sm_error reason;
    sm_paths paths = {0};
    sm_profile *model = NULL;
    sm_status status = sm_paths_add(&paths, sm_api_path(path), sm_error_blank(&reason));
    status = status ? status : sm_paths_group_parts(&paths, 0, &reason);
    if (!status)
        status = read_paths(&paths, options, &model, &reason);
    sm_paths_fini(&paths);
    return sm_api_result(sm_api_publish(status, model, profile), &reason, error);
}

stackmill_status stackmill_read_memory(const void *bytes, size_t length,
                                       const stackmill_read_options *options, stackmill_profile **profile,
                                       stackmill_error *error)
{
    sm_error reason;
    sm_path path = {.name = "(memory)", .size_bytes = length, .bytes = length ? bytes : ""};
    sm_profile *model = NULL;
    sm_status status =
        read_paths(&(sm_paths){.list = {&path, 1, 1}}, options, &model, sm_error_blank(&reason));
    return sm_api_result(sm_api_publish(status, model, profile), &reason, error);
}
