/* From a trace's call tree to stacks and samples. */
#include "read/xdebug/nodes.h"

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
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        sm_xdebug_sums *sums = &tree->sums.at[node];
        if (sums->of[SM_XDEBUG_CALLS]) {
            SM_TRY(SM_VEC_PUSH(&tree->earlier_runs, (sm_xdebug_row){node, sink->profile->run_count, *sums}));
            *sums = (sm_xdebug_sums){0};
        }
    }
    return SM_OK;
}

/* For one node: the stack of its callers, each at its call site, and that with the node's own frame. */
typedef struct placed {
    sm_stack_id callers, stack;
} placed;

typedef struct emitter {
    const sm_xdebug_tree *tree;
    sm_sink *sink;
    const sm_metric_id *metrics;
    placed *nodes;
    sm_frame_id *frames; /* by name: the function's frame at no particular line */
} emitter;

static sm_status own_frame(emitter *e, uint32_t node, sm_frame_id *frame)
{
    sm_function function = {.name = site_of(e->tree, node)->name};
    sm_frame_id *known = &e->frames[function.name.row];
    if (!known->row) {
        const sm_xdebug_function *learnt = function_of(e->tree, node);
        function.file.row = learnt->has_many_files ? 0 : learnt->file.row;
        sm_frame key = {0};
        SM_TRY(sm_profile_function(e->sink->profile, &function, &key.function));
        SM_TRY(sm_profile_frame(e->sink->profile, &key, known));
    }
    *frame = *known;
    return SM_OK;
}

static sm_status place(emitter *e, uint32_t node)
{
    sm_profile *profile = e->sink->profile;
    uint32_t parent = e->tree->nodes.at[node].parent;
    const sm_xdebug_site *site = site_of(e->tree, node);
    placed *p = &e->nodes[node];
    sm_frame_id frame;
    p->callers = e->nodes[parent].stack;
    if (parent && site->line && !function_of(e->tree, parent)->is_built_in) {
        sm_frame caller = profile->frames.at[profile->stacks.at[p->callers.row].frame.row];
        caller.line = site->line;
        if (site->file.row != profile->functions.at[caller.function.row].file.row)
            caller.file = site->file;
        SM_TRY(sm_profile_frame(profile, &caller, &frame));
        SM_TRY(sm_profile_stack(profile, e->nodes[parent].callers, frame, &p->callers));
    }
    SM_TRY(own_frame(e, node, &frame));
    return sm_profile_stack(profile, p->callers, frame, &p->stack);
}

static sm_status emit_sums(emitter *e, uint32_t node, uint32_t run, const sm_xdebug_sums *sums)
{
    uint32_t row;
    SM_TRY(sm_profile_row(e->sink->profile, SM_PART_SAMPLES,
                          (sm_sum_key){e->nodes[node].stack, SM_NO_LABELS, run}, &row));
    for (size_t i = 0; i < SM_XDEBUG_METRICS; i++) {
        if (e->metrics[i].row != SM_NO_METRIC.row)
            SM_TRY(sm_sink_add(e->sink, SM_PART_SAMPLES, row, e->metrics[i], sums->of[i]));
    }
    return SM_OK;
}

static sm_status emit(emitter *e)
{
    const sm_xdebug_tree *tree = e->tree;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        SM_TRY(place(e, node));
        if (tree->sums.at[node].of[SM_XDEBUG_CALLS])
            SM_TRY(emit_sums(e, node, 0, &tree->sums.at[node]));
    }
    for (size_t i = 0; i < tree->earlier_runs.count; i++) {
        const sm_xdebug_row *row = &tree->earlier_runs.at[i];
        SM_TRY(emit_sums(e, row->node, row->run, &row->sums));
    }
    return SM_OK;
}

sm_status sm_xdebug_tree_emit(const sm_xdebug_tree *tree, sm_sink *sink,
                              const sm_metric_id metrics[SM_XDEBUG_METRICS])
{
    emitter e = {tree, sink, metrics, SM_NEW_ARRAY(placed, tree->nodes.count),
                 SM_NEW_ARRAY(sm_frame_id, tree->functions.count)};
    sm_status status = e.nodes && e.frames ? emit(&e) : SM_ERR_MEMORY;
    free(e.nodes);
    free(e.frames);
    return status;
}
