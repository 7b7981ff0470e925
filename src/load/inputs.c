/* Reading what the options name. */
#include "load/inputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include "read/read.h"
#include "store/load.h"

sm_status sm_inputs_list(const sm_words *inputs, sm_paths *paths, sm_error *error)
{
    for (size_t i = 0; i < inputs->count; i++)
        SM_TRY(sm_paths_add(paths, inputs->at[i], error));
    if (paths->list.count)
        return SM_OK;
    if (isatty(STDIN_FILENO))
        return sm_fail(error, SM_ERR_ARGUMENT, "no input: name a file or a folder, or pipe a profile in");
    return sm_paths_add(paths, "-", error);
}

bool sm_inputs_have_pipe(const sm_paths *paths)
{
    for (const sm_path *path = paths->list.at; path < paths->list.at + paths->list.count; path++) {
        if (strcmp(path->name, "-") == 0 || !(path->is_regular || path->is_bundle))
            return true;
    }
    return false;
}

/* Only the ratios matter, so all are scaled to the most places that any has. */
static sm_status read_list(sm_i64_vec *list, const char *text, sm_error *error)
{
    unsigned places = 0;
    for (int pass = 0; pass < 2; pass++) {
        sm_slice rest = sm_slice_of(text);
        for (sm_slice word; sm_slice_next(&rest, ',', &word);) {
            sm_decimal weight;
            if (sm_parse_decimal(sm_slice_trim(word), pass ? (int)places : 0, SM_MAX_PLACES, &weight) ||
                weight.digits < 0)
                return sm_fail(error, SM_ERR_ARGUMENT,
                               "--weights takes numbers from 0 up, such as 2,4,1, not '%.*s'",
                               SM_SLICE_ARGS(word));
            if (pass)
                SM_TRY(SM_VEC_PUSH(list, weight.digits));
            else if (weight.places > places)
                places = weight.places;
        }
    }
    return SM_OK;
}

static sm_status assign(sm_i64_vec *weights, const sm_i64_vec *list, const sm_paths *paths, sm_error *error)
{
    bool by_operand = list->count == paths->operand_count;
    if (!list->count || (!by_operand && list->count != paths->list.count)) {
        sm_error_set(error, "--weights has %zu, but it needs one for each of the %zu inputs", list->count,
                     paths->operand_count);
        if (paths->list.count != paths->operand_count)
            sm_error_append(error, ", or of their %zu files", paths->list.count);
        return SM_ERR_ARGUMENT;
    }
    bool any = false;
    for (size_t i = 0; i < paths->list.count; i++) {
        int64_t weight = list->at[by_operand ? paths->list.at[i].operand : i];
        any |= weight > 0;
        SM_TRY(SM_VEC_PUSH(weights, weight));
    }
    return any ? SM_OK : sm_fail(error, SM_ERR_ARGUMENT, "--weights cannot all be 0");
}

static sm_status protect_inputs(const char *target, const sm_paths *paths, sm_error *error)
{
    struct stat output, input;
    if (!target || stat(target, &output) != 0)
        return SM_OK;
    for (size_t i = 0; i < paths->list.count; i++) {
        const char *name = paths->list.at[i].name;
        bool exists = (strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input)) == 0;
        if (exists && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return sm_fail(error, SM_ERR_IO, "%s is an input, and inputs are never changed; write elsewhere",
                           target);
    }
    return SM_OK;
}

sm_status sm_inputs_read_files(const sm_load_options *options, const sm_paths *paths, sm_read_options read,
                               sm_profile **profile, sm_error *error)
{
    sm_i64_vec list = {0}, weights = {0};
    sm_status status = options->weights ? read_list(&list, options->weights, error) : SM_OK;
    if (!status && options->weights)
        status = assign(&weights, &list, paths, error);
    read.weights = weights.at;
    *profile = NULL;
    status = status ? status : protect_inputs(options->output, paths, error);
    status = status ? status : sm_read(paths, &read, profile, error);
    SM_VEC_FINI(&list);
    SM_VEC_FINI(&weights);
    return status;
}

sm_status sm_inputs_read_store(const sm_load_options *options, sm_read_options read, sm_profile **profile,
                               sm_profile_counts *label_counts, sm_error *error)
{
    *profile = NULL;
    if (!options->store.service)
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "name the service with --service; `stackmill store list` shows them");
    sm_store_filter filters[SM_SIDES] = {0};
    sm_store_query query = {filters, options->is_diff ? SM_SIDES : 1, &read, options->label,
                            .is_for_mean = options->mean};
    if (options->root_label)
        query.label_key = options->read.labels ? SM_SLICE("") : sm_slice_of(options->root_label);
    sm_status status = SM_OK;
    for (sm_side side = 0; !status && side < query.filter_count; side++)
        status = sm_store_choice_filter(&options->store, options->is_diff ? side : SM_SIDES, &filters[side],
                                        error);
    sm_store *store = NULL;
    status = status ? status : sm_store_open(options->store.location, SM_STORE_READ, NULL, &store, error);
    if (!status && options->mean && options->label.size)
        status = sm_store_labels(store, filters, label_counts, error);
    status = status ? status : sm_store_load(store, &query, profile, error);
    if (!status && read.strict && sm_profile_is_damaged(*profile))
        status = sm_fail(error, SM_ERR_FORMAT,
                         "a profile was pushed from a damaged input, which is fatal with --strict");
    sm_store_close(store);
    for (sm_side side = 0; side < SM_SIDES; side++)
        sm_store_filter_fini(&filters[side]);
    return status;
}
