/* From a trace's call tree to stacks and samples. */
#include "read/formats/xdebug/nodes.h"

sm_status sm_xdebug_tree_init(sm_xdebug_tree *tree)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&tree->sites, &(sm_xdebug_site){0}, &row));
    SM_TRY(SM_DICT_INTERN(&tree->nodes, &(sm_xdebug_node){0}, &row));
    return SM_VEC_COVER(&tree->sums, 1);
}

void sm_xdebug_tree_fini(sm_xdebug_tree *tree)
{
    SM_DICT_FINI(&tree->sites);
    SM_DICT_FINI(&tree->nodes);
    SM_VEC_FINI(&tree->sums);
    SM_VEC_FINI(&tree->functions);
    SM_VEC_FINI(&tree->placed);
    SM_VEC_FINI(&tree->bare_sites);
    SM_VEC_FINI(&tree->called);
    SM_VEC_FINI(&tree->earlier_runs);
}

sm_status sm_xdebug_tree_site(sm_xdebug_tree *tree, sm_profile *profile, sm_slice word, uint32_t *site)
{
    sm_xdebug_columns columns = sm_xdebug_split(word);
    sm_xdebug_site key = {0};
    uint64_t line;
    if (sm_parse_u64(columns.line, &line) && line <= UINT32_MAX)
        key.line = (uint32_t)line;
    SM_TRY(sm_profile_string(profile, columns.name, &key.name));
    SM_TRY(sm_profile_string(profile, columns.file, &key.file));
    SM_TRY(SM_VEC_COVER(&tree->functions, profile->strings.count));
    return SM_DICT_INTERN(&tree->sites, &key, site);
}

sm_status sm_xdebug_tree_bare_site(sm_xdebug_tree *tree, uint32_t site, uint32_t *bare)
{
    SM_TRY(SM_VEC_COVER(&tree->bare_sites, (size_t)site + 1));
    if (!tree->bare_sites.at[site]) {
        sm_xdebug_site key = {.name = tree->sites.at[site].name};
        SM_TRY(SM_DICT_INTERN(&tree->sites, &key, &tree->bare_sites.at[site]));
    }
    *bare = tree->bare_sites.at[site];
    return SM_OK;
}

static const sm_xdebug_site *site_of(const sm_xdebug_tree *tree, uint32_t node)
{
    return &tree->sites.at[tree->nodes.at[node].site];
}

static sm_xdebug_function *function_of(const sm_xdebug_tree *tree, uint32_t node)
{
    return &tree->functions.at[site_of(tree, node)->name.row];
}

sm_status sm_xdebug_tree_learn(sm_xdebug_tree *tree, sm_profile *profile, uint32_t node,
                               sm_xdebug_columns columns, bool is_direct)
{
    sm_xdebug_function *function = function_of(tree, node);
    function->is_built_in = sm_slice_is(columns.user, "0") && !columns.target.size;
    function->has_many_files |= columns.target.size > 0;

    /* What a built-in calls back is reported at the built-in's own call site. */
    sm_xdebug_function *caller = function_of(tree, tree->nodes.at[node].parent);
    if (!is_direct || caller->is_built_in || caller->has_many_files)
        return SM_OK;
    if (!caller->file.row)
        return sm_profile_string(profile, columns.file, &caller->file);
    caller->has_many_files = !sm_slice_equal(sm_profile_text(profile, caller->file), columns.file);
    return SM_OK;
}

sm_status sm_xdebug_tree_end_run(sm_xdebug_tree *tree, const sm_sink *sink)
{
    for (size_t i = 0; i < tree->called.count; i++) {
        uint32_t node = tree->called.at[i];
        sm_xdebug_sums *sums = &tree->sums.at[node];
        SM_TRY(SM_VEC_PUSH(&tree->earlier_runs, (sm_xdebug_row){node, sink->profile->run_count, *sums}));
        *sums = (sm_xdebug_sums){0};
    }
    tree->called.count = 0;
    return SM_OK;
}

static sm_status own_frame(sm_xdebug_tree *tree, sm_profile *profile, uint32_t node, sm_frame_id *frame)
{
    sm_xdebug_function *learnt = function_of(tree, node);
    if (!learnt->frame.row) {
        sm_function function = {.name = site_of(tree, node)->name};
        function.file.row = learnt->has_many_files ? 0 : learnt->file.row;
        sm_frame key = {0};
        SM_TRY(sm_profile_function(profile, &function, &key.function));
        SM_TRY(sm_profile_frame(profile, &key, &learnt->frame));
    }
    *frame = learnt->frame;
    return SM_OK;
}

static sm_status frame_at(sm_profile *profile, const sm_xdebug_function *function, sm_string_id file,
                          uint32_t line, sm_frame_id *frame)
{
    *frame = function->frame;
    if (!line || function->is_built_in)
        return SM_OK;
    sm_frame key = profile->frames.at[frame->row];
    key.line = line;
    if (file.row != profile->functions.at[key.function.row].file.row)
        key.file = file;
    return sm_profile_frame(profile, &key, frame);
}

sm_status sm_xdebug_tree_place(sm_xdebug_tree *tree, sm_profile *profile, uint32_t node)
{
    SM_TRY(SM_VEC_COVER(&tree->placed, tree->nodes.count));
    uint32_t parent = tree->nodes.at[node].parent;
    const sm_xdebug_site *site = site_of(tree, node);
    sm_xdebug_placed *p = &tree->placed.at[node];
    sm_frame_id frame;
    p->callers = tree->placed.at[parent].stack;
    if (parent && site->line) {
        SM_TRY(frame_at(profile, function_of(tree, parent), site->file, site->line, &frame));
        SM_TRY(sm_profile_stack(profile, tree->placed.at[parent].callers, frame, &p->callers));
    }
    SM_TRY(own_frame(tree, profile, node, &frame));
    return sm_profile_stack(profile, p->callers, frame, &p->stack);
}

sm_status sm_xdebug_tree_final_frame(const sm_xdebug_tree *tree, sm_profile *profile, sm_frame_id *frame)
{
    sm_frame early = profile->frames.at[frame->row];
    sm_function function = profile->functions.at[early.function.row];
    return frame_at(profile, &tree->functions.at[function.name.row],
                    early.file.row ? early.file : function.file, early.line, frame);
}

static sm_status emit_row(const sm_xdebug_tree *tree, sm_sink *sink, const sm_xdebug_row *from)
{
    uint32_t row;
    SM_TRY(sm_profile_row(sink->profile, SM_PART_SAMPLES,
                          (sm_sum_key){tree->placed.at[from->node].stack, SM_NO_LABELS, from->run}, &row));
    const int64_t *sums = from->sums.of + SM_XDEBUG_METRICS - sink->profile->metrics.count;
    for (sm_metric_id metric = {0}; metric.row < sink->profile->metrics.count; metric.row++)
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metric, sums[metric.row]));
    return SM_OK;
}

sm_status sm_xdebug_tree_emit(sm_xdebug_tree *tree, sm_sink *sink)
{
    for (size_t name = 0; name < tree->functions.count; name++)
        tree->functions.at[name].frame.row = 0;
    SM_TRY(SM_DICT_RESERVE(&sink->profile->stacks, tree->nodes.count));
    SM_TRY(SM_DICT_RESERVE(&sink->profile->parts[SM_PART_SAMPLES].keys, tree->nodes.count));
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        SM_TRY(sm_xdebug_tree_place(tree, sink->profile, node));
        if (tree->sums.at[node].of[SM_XDEBUG_CALLS])
            SM_TRY(emit_row(tree, sink, &(sm_xdebug_row){node, 0, tree->sums.at[node]}));
    }
    for (size_t i = 0; i < tree->earlier_runs.count; i++)
        SM_TRY(emit_row(tree, sink, &tree->earlier_runs.at[i]));
    return SM_OK;
}
