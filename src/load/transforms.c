/* From options to changes of the loaded profile. */
#include "load/transforms.h"

#include "analysis/graph.h"
#include "model/difference.h"
#include "symbols/names.h"
#include "symbols/symbolize.h"
#include "transform/prune.h"
#include "transform/rename.h"
#include "transform/root_label.h"

static void warn_of_unnamed(const sm_profile *profile, sm_warnings *warnings,
                            const sm_unnamed_module *modules, size_t count)
{
    enum { MAX_NAMED = 10 };
    for (size_t i = 0; i < count && i < MAX_NAMED; i++) {
        const char *path = modules[i].path.row ? sm_profile_text(profile, modules[i].path).at : "[unknown]";
        const char *id = sm_profile_text(profile, modules[i].build_id).at;
        if (!*id)
            sm_warn(warnings, "no symbols for %s: the input gives no build id", path);
        else if (modules[i].has_file)
            sm_warn(
                warnings,
                "no symbols for %s: the file with build id %s names none of its addresses; is it stripped?",
                path, id);
        else
            sm_warn(warnings, "no symbols for %s: no file has build id %s", path, id);
    }
    if (count > MAX_NAMED)
        sm_warn(warnings, "no symbols for %zu more", count - MAX_NAMED);
}

sm_status sm_load_symbols(const sm_load_options *options, const sm_catalog *catalog, sm_profile *profile,
                          sm_warnings *warnings)
{
    sm_symbolize_job job = {catalog, options->read.lines, .keep_addresses = options->read.addresses};
    sm_status status = sm_profile_symbolize(profile, &job);
    warn_of_unnamed(profile, warnings, job.unnamed.at, job.unnamed.count);
    if (!(sm_profile_detail(profile) & SM_DETAIL_ADDRESSES))
        sm_warn(warnings, "--symbols changes nothing: the input has no addresses");
    SM_DICT_FINI(&job.unnamed);
    return status;
}

static sm_status replace(sm_profile **profile, sm_profile *const *result, sm_status status)
{
    if (!status) {
        sm_profile_free(*profile);
        *profile = *result;
    }
    return status;
}

static sm_status split_recursion(sm_profile *profile, sm_warnings *warnings)
{
    for (uint32_t row = 1; row < profile->frames.count; row++) {
        if (profile->frames.at[row].level.row)
            return sm_profile_split_recursion(profile);
    }
    sm_warn(warnings, "--split-recursion changes nothing: the input marks no levels of recursion");
    return SM_OK;
}

static sm_status filter_frames(const sm_frame_options *options, sm_estimating how, sm_profile **profile,
                               sm_warnings *warnings, sm_error *error)
{
    sm_frame_filter filter;
    sm_profile *result = *profile;
    sm_status status = sm_frame_filter_init(&filter, *profile, options, error);
    if (!status && (sm_frame_filter_drops(&filter) || sm_frame_filter_hides(&filter)))
        status = sm_profile_filter_frames(*profile, &filter, how, &result);
    if (!status)
        sm_selection_warn(*profile, result, &filter, warnings);
    sm_frame_filter_fini(&filter);
    return result == *profile ? status : replace(profile, &result, status);
}

static sm_status choose_kept(const sm_load_options *options, const sm_graph *graph, sm_u32_vec *chosen,
                             sm_error *error)
{
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        if (!graph->edges.at[row].caller)
            SM_TRY(SM_VEC_PUSH(chosen, graph->edges.at[row].callee));
    }
    for (size_t i = 0; i < options->keeps.count; i++)
        SM_TRY(sm_groups_find(graph->groups, (sm_function_name){.text = sm_slice_of(options->keeps.at[i])},
                              chosen, error));
    return SM_OK;
}

static sm_status choose_costly(sm_decimal percent, const sm_graph *graph, sm_u32_vec *chosen)
{
    __int128_t least =
        (__int128_t)sm_magnitude(sm_measure_whole(&graph->measure, graph->total)) * percent.digits;
    for (uint32_t group = 1; group < graph->groups->rows.count; group++) {
        if ((__int128_t)sm_magnitude(graph->costs[group].total) * 100 * sm_power_of_ten(percent.places) >=
            least)
            SM_TRY(SM_VEC_PUSH(chosen, group));
    }
    return SM_OK;
}

static sm_status prune(const sm_load_options *options, sm_profile *profile, sm_metric_id metric,
                       sm_pruning pruning, sm_error *error)
{
    sm_groups groups;
    sm_stack_groups placed = {0};
    sm_graph graph = {0};
    sm_u32_vec chosen = {0};
    bool *is_chosen = SM_NEW_ARRAY(bool, profile->functions.count), keeps = pruning == SM_KEEP_CALLS;
    sm_status status = sm_groups_build(&groups, profile, SM_BY_FUNCTION, SM_SLICE(""));
    status = status      ? status
             : is_chosen ? sm_stack_groups_build(&placed, profile, &groups, false)
                         : SM_ERR_MEMORY;
    status = status ? status
                    : sm_graph_build(&graph, profile, &(sm_graph_options){&placed, metric, .edges = keeps});
    if (!status)
        status = keeps ? choose_kept(options, &graph, &chosen, error)
                       : choose_costly(options->prune_percent, &graph, &chosen);
    for (size_t i = 0; !status && i < chosen.count; i++)
        is_chosen[groups.rows.at[chosen.at[i]].function.row] = true;
    sm_graph_fini(&graph);
    sm_stack_groups_fini(&placed);
    sm_groups_fini(&groups);
    status = status ? status : sm_profile_prune(profile, metric, pruning, is_chosen);
    SM_VEC_FINI(&chosen);
    free(is_chosen);
    return status;
}

sm_status sm_load_transforms(const sm_load_options *options, sm_estimating how, bool filters_frames,
                             sm_profile **profile, sm_warnings *warnings, sm_error *error)
{
    sm_profile *result;
    if (options->split_recursion)
        SM_TRY(split_recursion(*profile, warnings));
    if (options->root_label)
        SM_TRY(sm_profile_root_label(*profile, sm_slice_of(options->root_label), error));
    if (options->renames.count)
        SM_TRY(replace(profile, &result,
                       sm_profile_rename(*profile, &options->renames, &result, warnings, error)));
    if (filters_frames)
        SM_TRY(filter_frames(&options->frames, how, profile, warnings, error));
    if (options->prunes)
        SM_TRY(prune(options, *profile, how.metric, SM_KEEP_FUNCTIONS, error));
    if (options->keeps.count)
        SM_TRY(prune(options, *profile, how.metric, SM_KEEP_CALLS, error));
    /* Late, so that nothing before it can depend on the style of the output. */
    return options->demangle ? sm_profile_demangle(*profile) : SM_OK;
}
