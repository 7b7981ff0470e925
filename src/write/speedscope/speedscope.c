/* A speedscope file from sums: one sampled profile, with a sample for each stack of functions. They are in
 * order of names, so its "time order" view is a flame graph. */
#include "analysis/frame_count.h"
#include "write/speedscope/json.h"
#include "write/speedscope/timeline.h"

typedef struct node {
    uint32_t parent;
    sm_function_id function;
} node;

typedef struct visit {
    uint32_t node;
    size_t prefix_size; /* of the parent's path */
} visit;

typedef struct writer {
    const sm_profile *profile;
    sm_speedscope_json json;
    SM_DICT(node) nodes;
    uint32_t *node_of_stack;
    int64_t *self;         /* by node */
    sm_u32_vec shown;      /* the nodes that lead to a sample, by parent and then by name */
    uint32_t *child_count; /* by node: of those */
    uint32_t *first_child; /* by node: a position in `shown` */
    SM_VEC(visit) pending;
    sm_buffer path;
} writer;

static sm_status build_nodes(writer *w, sm_metric_id metric)
{
    const sm_profile *profile = w->profile;
    SM_TRY(SM_DICT_INTERN(&w->nodes, &(node){0}, &w->node_of_stack[0]));
    for (uint32_t row = 1; row < profile->stacks.count; row++) {
        sm_stack stack = profile->stacks.at[row];
        node key = {w->node_of_stack[stack.parent.row],
                    sm_profile_identity(profile, profile->frames.at[stack.frame.row].function)};
        SM_TRY(SM_DICT_INTERN(&w->nodes, &key, &w->node_of_stack[row]));
    }
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < sums->keys.count; row++)
        w->self[w->node_of_stack[sums->keys.at[row].stack.row]] += sm_sums_value(sums, metric, row);
    return SM_OK;
}

static int compare_texts(const sm_profile *profile, sm_string_id a, sm_string_id b)
{
    return sm_slice_compare(sm_profile_text(profile, a), sm_profile_text(profile, b));
}

static int compare_siblings(const void *left, const void *right, void *context)
{
    const writer *w = context;
    const sm_function *functions = w->profile->functions.at;
    const sm_function *a = &functions[w->nodes.at[*(const uint32_t *)left].function.row],
                      *b = &functions[w->nodes.at[*(const uint32_t *)right].function.row];
    int order = compare_texts(w->profile, a->name, b->name);
    order = order ? order : compare_texts(w->profile, a->file, b->file);
    order = order ? order : SM_ORDER(a->line, b->line);
    order = order ? order : SM_ORDER(a->column, b->column);
    order = order ? order : compare_texts(w->profile, a->module, b->module);
    return order ? order : compare_texts(w->profile, a->link_name, b->link_name);
}

static bool is_shown(const writer *w, uint32_t row)
{
    return w->self[row] > 0 || w->child_count[row];
}

static sm_status list_children(writer *w)
{
    for (uint32_t row = w->nodes.count; row-- > 1;)
        w->child_count[w->nodes.at[row].parent] += is_shown(w, row);
    uint32_t end = 0;
    for (uint32_t row = 0; row < w->nodes.count; row++)
        w->first_child[row] = end += w->child_count[row];
    SM_TRY(SM_VEC_COVER(&w->shown, (size_t)end + 1));
    for (uint32_t row = 1; row < w->nodes.count; row++) {
        if (is_shown(w, row))
            w->shown.at[--w->first_child[w->nodes.at[row].parent]] = row;
    }
    return SM_OK;
}

static sm_status write_node(writer *w, visit v)
{
    w->path.count = v.prefix_size;
    if (v.node) {
        uint32_t index;
        SM_TRY(sm_speedscope_json_index(&w->json, w->nodes.at[v.node].function, &index));
        sm_buffer_text(&w->path, v.prefix_size ? "," : "");
        sm_buffer_i64(&w->path, index);
        SM_TRY(w->path.status);
    }
    if (w->self[v.node] > 0)
        SM_TRY(sm_speedscope_json_sample(&w->json, sm_buffer_slice(&w->path), w->self[v.node]));
    uint32_t *children = w->shown.at + w->first_child[v.node];
    qsort_r(children, w->child_count[v.node], sizeof *children, compare_siblings, w);
    for (uint32_t i = w->child_count[v.node]; i--;)
        SM_TRY(SM_VEC_PUSH(&w->pending, (visit){children[i], w->path.count}));
    return SM_OK;
}

static sm_status write_all(writer *w, const sm_write_job *job)
{
    SM_TRY(build_nodes(w, job->metric));
    SM_TRY(list_children(w));
    bool has_negative = false;
    for (uint32_t row = 0; row < w->nodes.count; row++)
        has_negative |= w->self[row] < 0;
    if (has_negative)
        job->note(job->context, "speedscope cannot hold negative values; those stacks are left out");
    sm_speedscope_json_begin(&w->json);
    sm_speedscope_json_begin_sampled(&w->json, sm_metric_measure(w->profile, job->metric).name);
    SM_TRY(write_node(w, (visit){0}));
    while (w->pending.count)
        SM_TRY(write_node(w, w->pending.at[--w->pending.count]));
    SM_TRY(sm_speedscope_json_end_sampled(&w->json));
    return sm_speedscope_json_end(&w->json);
}

static sm_status write_profile(const sm_write_job *job)
{
    if (job->keeps_order)
        return sm_speedscope_write_timeline(job);
    SM_TRY(sm_frames_check_stacks(job->profile, job->error));
    uint32_t count = job->profile->stacks.count;
    writer w = {.profile = job->profile,
                .json = {.job = job},
                .node_of_stack = SM_NEW_ARRAY(uint32_t, count),
                .self = SM_NEW_ARRAY(int64_t, count),
                .child_count = SM_NEW_ARRAY(uint32_t, count),
                .first_child = SM_NEW_ARRAY(uint32_t, count)};
    bool has_room = w.node_of_stack && w.self && w.child_count && w.first_child;
    sm_status status = has_room ? write_all(&w, job) : SM_ERR_MEMORY;
    sm_speedscope_json_fini(&w.json);
    SM_DICT_FINI(&w.nodes);
    free(w.node_of_stack);
    free(w.self);
    free(w.child_count);
    free(w.first_child);
    SM_VEC_FINI(&w.shown);
    SM_VEC_FINI(&w.pending);
    sm_buffer_fini(&w.path);
    return status;
}

const sm_writer sm_writer_speedscope = {"speedscope", SM_PATTERNS("*.speedscope.json", "*.speedscope"),
                                        SM_HOLDS_STACKS | SM_HOLDS_FILES | SM_HOLDS_ORDER, write_profile};
