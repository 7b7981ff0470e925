/* Selecting from a profile: the command's loading, with a copy of it in place of files. */
#include "api/boundary.h"
#include "load/dataset.h"
#include "model/copy.h"
#include "model/runs.h"

enum {
    ALL_FLAGS = STACKMILL_SELECT_NO_INLINE | STACKMILL_SELECT_MEAN | STACKMILL_SELECT_DEMANGLE |
                STACKMILL_SELECT_KEEP_RUNS
};

static sm_words words_of(const char *const *list)
{
    sm_words words = {.at = (const char **)list};
    while (list && list[words.count])
        words.count++;
    return words;
}

static sm_status select_from(const sm_profile *profile, const stackmill_select_options *options,
                             sm_dataset *dataset, sm_error *error)
{
    SM_TRY(sm_api_check_bits("flags", options->flags, ALL_FLAGS, error));
    for (size_t i = 0; options->where && i < profile->sources.count; i++) {
        if (profile->sources.at[i].is_summed)
            return sm_fail(
                error, SM_ERR_ARGUMENT,
                "'where' needs the samples of %s; keep STACKMILL_KEEP_LABELS and STACKMILL_KEEP_EVENTS",
                sm_profile_text(profile, profile->sources.at[i].path).at);
    }
    bool mean = options->flags & STACKMILL_SELECT_MEAN;
    sm_load_options load = {.read = {.lines = true,
                                     .addresses = true,
                                     .runs = options->flags & STACKMILL_SELECT_KEEP_RUNS,
                                     .events = mean ? SM_EVENTS_NONE : SM_EVENTS_KEEP,
                                     .where = options->where,
                                     .threads = sm_api_threads(options->threads)},
                            .mean = mean,
                            .metric = options->metric,
                            .symbols = words_of(options->symbols),
                            .frames = {{words_of(options->focus), words_of(options->ignore),
                                        words_of(options->hide), words_of(options->show)},
                                       .no_inline = options->flags & STACKMILL_SELECT_NO_INLINE},
                            .demangle = options->flags & STACKMILL_SELECT_DEMANGLE};
    sm_profile *copy;
    SM_TRY(sm_profile_copy(profile, !mean || options->where, &copy));
    SM_TRY(sm_dataset_adopt(dataset, &load, copy, error));
    dataset->owned->default_metric = dataset->metric;
    if (mean)
        SM_TRY(sm_profile_join_runs(dataset->owned));
    for (size_t i = 0; mean && i < dataset->owned->sources.count; i++)
        dataset->owned->sources.at[i].is_summed = true;
    return SM_OK;
}

stackmill_status stackmill_select(const stackmill_profile *profile, const stackmill_select_options *given,
                                  stackmill_profile **selected, stackmill_error *error)
{
    sm_error reason;
    stackmill_select_options options;
    sm_dataset dataset = {0};
    sm_status status = SM_API_TAKE(&options, given, sm_error_blank(&reason));
    status = status ? status : select_from(sm_api_model(profile), &options, &dataset, &reason);
    for (uint32_t i = 0; options.note && i < dataset.warnings.count; i++)
        options.note(options.note_context, dataset.warnings.at[i].at);
    status = sm_api_publish(status, dataset.owned, selected);
    dataset.owned = NULL;
    sm_dataset_fini(&dataset);
    return sm_api_result(status, &reason, error);
}
