/* Reading what the options name. */
#include "load/inputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include "io/input.h"
#include "read/read.h"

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
        if (sm_path_is_pipe(path))
            return true;
    }
    return false;
}

static sm_status hold_in_memory(sm_path *path, sm_arena *arena, sm_error *error)
{
    sm_buffer bytes = {0};
    sm_slice held = {0};
    sm_status status = sm_input_read_whole(path->name, &bytes, error);
    status = status ? status : sm_arena_keep(arena, &bytes, &held);
    path->name = strcmp(path->name, "-") == 0 ? "standard input" : path->name;
    path->bytes = held.at;
    path->size_bytes = held.size;
    sm_buffer_fini(&bytes);
    return status;
}

sm_status sm_inputs_list_twice(sm_paths *paths, sm_error *error)
{
    for (size_t i = 0, count = paths->list.count; i < count; i++) {
        if (sm_path_is_pipe(&paths->list.at[i]))
            SM_TRY(hold_in_memory(&paths->list.at[i], &paths->names, error));
        sm_path again = paths->list.at[i];
        paths->list.at[i].operand = SM_BEFORE;
        again.operand = SM_AFTER;
        SM_TRY(SM_VEC_PUSH(&paths->list, again));
    }
    paths->operand_count = SM_SIDES;
    return SM_OK;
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

static bool is_file(const char *name, const struct stat *file)
{
    struct stat named;
    bool exists = (strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &named) : stat(name, &named)) == 0;
    return exists && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

static sm_status protect_inputs(const char *target, const sm_paths *paths, sm_error *error)
{
    struct stat output;
    if (!target || stat(target, &output) != 0)
        return SM_OK;
    for (const sm_path *path = paths->list.at; path < paths->list.at + paths->list.count; path++) {
        bool is_input = !path->bytes && is_file(path->name, &output);
        for (size_t i = 0; path->part_files && i < path->part_files->count; i++)
            is_input |= is_file(path->part_files->at[i].name, &output);
        if (is_input)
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
