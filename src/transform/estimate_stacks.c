/* The costliest paths are grown first, then each function's self cost is dealt out among the
 * paths that end in it. A few thousand edges make millions of paths, so the cheapest are cut off, except
 * that every function gets at least one. */
#include "transform/estimate_stacks.h"

#include "model/rewrite.h"

enum { MAX_PATHS = 300000, MIN_PATHS = 3000 };
/* Looking for cycles is cut off too, since it takes a step for each caller of each candidate. */
enum { STEPS_PER_PATH = 300 };
static const double least_share_of_whole = 1e-6;

/* A function at one recursion level. Lists are linked by positions plus one. */
typedef struct vertex {
    double incoming; /* the weight of all edges from elsewhere */
    double placed;   /* the sum of its paths' shares */
    uint32_t first_link, first_path;
} vertex;

/* Those of one caller are neighbours, the heaviest first. */
typedef struct link {
    double weight;
    sm_frame_id site;
    uint32_t caller, callee, arrival;
} link;

typedef struct path {
    double cost;
    sm_stack_id above; /* the stack of its callers */
    uint32_t vertex, parent, next;
} path;

/* A path's costliest way on that has not been tried. Each has one at a time, however many its links. */
typedef struct candidate {
    double cost;
    uint32_t parent, link;
} candidate;

/* A row of costs or edges. Sorted, the rows of one run and label set are a call graph. */
typedef struct entry {
    uint32_t run, labels, part, row;
} entry;

typedef struct estimator {
    sm_rewrite rewrite;
    sm_profile *profile;
    sm_metric_id guide, calls;
    size_t budget, steps;
    SM_VEC(entry) entries;
    uint32_t *node_of_frame;

    SM_DICT(uint32_t) nodes; /* numbers the vertices; 0 is the root */
    SM_VEC(vertex) vertices;
    SM_VEC(link) links;
    SM_VEC(path) paths;
    SM_VEC(candidate) heap;
    double least_cost;
} estimator;

static bool goes_first(const candidate *a, const candidate *b)
{
    return a->cost > b->cost || (a->cost == b->cost && a->parent < b->parent);
}

static sm_status push_candidate(estimator *u, candidate added)
{
    SM_TRY(SM_VEC_PUSH(&u->heap, added));
    size_t at = u->heap.count - 1;
    for (; at && goes_first(&added, &u->heap.at[(at - 1) / 2]); at = (at - 1) / 2)
        u->heap.at[at] = u->heap.at[(at - 1) / 2];
    u->heap.at[at] = added;
    return SM_OK;
}

static candidate pop_candidate(estimator *u)
{
    candidate *heap = u->heap.at, best = heap[0], last = heap[--u->heap.count];
    size_t at = 0;
    for (size_t child = 1; child < u->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < u->heap.count && goes_first(&heap[child + 1], &heap[child]);
        if (!goes_first(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

static sm_status find_vertex(estimator *u, sm_frame_id frame, uint32_t *found)
{
    uint32_t *node = &u->node_of_frame[frame.row];
    if (frame.row && !*node) {
        SM_TRY(sm_profile_node(u->profile, frame, &frame));
        *node = frame.row;
    }
    SM_TRY(SM_DICT_INTERN(&u->nodes, node, found));
    return SM_VEC_COVER(&u->vertices, (size_t)*found + 1);
}

static sm_status add_entry(estimator *u, const entry *e)
{
    const sm_sums *sums = &u->rewrite.old[e->part];
    sm_stack_id stack = sums->keys.at[e->row].stack;
    sm_frame_id site = sm_profile_caller(u->profile, stack);
    uint32_t caller, callee;
    SM_TRY(find_vertex(u, site, &caller));
    SM_TRY(find_vertex(u, sm_profile_leaf(u->profile, stack), &callee));
    if (e->part == SM_PART_COSTS || caller == callee)
        return SM_OK;
    /* Calls decide between edges that cost nothing. */
    double weight = (double)sm_magnitude(sm_sums_value(sums, u->guide, e->row)) +
                    1e-9 * (1 + (double)sm_magnitude(sm_sums_value(sums, u->calls, e->row)));
    SM_TRY(SM_VEC_PUSH(&u->links, (link){weight, site, caller, callee, (uint32_t)u->links.count}));
    u->vertices.at[callee].incoming += weight;
    u->least_cost += caller ? 0 : weight * least_share_of_whole;
    return SM_OK;
}

static int compare_links(const void *left, const void *right)
{
    const link *a = left, *b = right;
    if (a->caller != b->caller)
        return SM_ORDER(a->caller, b->caller);
    return a->weight != b->weight ? SM_ORDER(b->weight, a->weight) : SM_ORDER(b->arrival, a->arrival);
}

static void sort_links(estimator *u)
{
    if (u->links.count)
        qsort(u->links.at, u->links.count, sizeof *u->links.at, compare_links);
    for (size_t at = u->links.count; at; at--)
        u->vertices.at[u->links.at[at - 1].caller].first_link = (uint32_t)at;
}

static bool is_affordable(const estimator *u, double cost)
{
    return cost >= u->least_cost && u->paths.count < u->budget && u->steps < u->budget * STEPS_PER_PATH;
}

static bool returns_to_itself(estimator *u, uint32_t parent, uint32_t callee)
{
    for (uint32_t at = parent; at; at = u->paths.at[at - 1].parent, u->steps++) {
        if (u->paths.at[at - 1].vertex == callee)
            return true;
    }
    return false;
}

static double share_of(const estimator *u, const path *p)
{
    double incoming = u->vertices.at[p->vertex].incoming;
    return incoming > 0 && p->parent ? p->cost / incoming : 1;
}

/* A vertex's earliest path tries every link, so that each callee is reached. */
static sm_status offer(estimator *u, uint32_t parent, uint32_t link_at)
{
    const path *p = &u->paths.at[parent - 1];
    if (!link_at || link_at > u->links.count || u->links.at[link_at - 1].caller != p->vertex)
        return SM_OK;
    double cost = share_of(u, p) * u->links.at[link_at - 1].weight;
    return !p->next || is_affordable(u, cost) ? push_candidate(u, (candidate){cost, parent, link_at}) : SM_OK;
}

static sm_status add_path(estimator *u, path p, sm_frame_id site)
{
    vertex *v = &u->vertices.at[p.vertex];
    if (site.row)
        SM_TRY(sm_profile_stack(u->profile, p.above, site, &p.above));
    p.next = v->first_path;
    SM_TRY(SM_VEC_PUSH(&u->paths, p));
    v->first_path = (uint32_t)u->paths.count;
    v->placed += share_of(u, &p);
    return offer(u, v->first_path, v->first_link);
}

static sm_status grow_from(estimator *u, uint32_t root)
{
    SM_TRY(add_path(u, (path){.vertex = root}, (sm_frame_id){0}));
    while (u->heap.count) {
        candidate best = pop_candidate(u);
        const link *l = &u->links.at[best.link - 1];
        path grown = {best.cost, u->paths.at[best.parent - 1].above, l->callee, .parent = best.parent};
        if (!u->vertices.at[l->callee].first_path ||
            (is_affordable(u, best.cost) && !returns_to_itself(u, best.parent, l->callee)))
            SM_TRY(add_path(u, grown, l->site));
        SM_TRY(offer(u, best.parent, best.link + 1));
    }
    return SM_OK;
}

/* After the root come functions that nobody calls, then cycles that nothing enters. */
static sm_status grow_paths(estimator *u)
{
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t at = 0; at < u->nodes.count; at++) {
            if (!u->vertices.at[at].first_path && (pass || u->vertices.at[at].incoming == 0))
                SM_TRY(grow_from(u, at));
        }
    }
    return SM_OK;
}

/* How much of a value is dealt out once this fraction of the shares is served. Rounding these running sums,
 * not the parts, makes the parts add up. */
static int64_t portion(int64_t value, double fraction)
{
    const int64_t one = INT64_C(1) << 52;
    return (int64_t)sm_divide_rounded((__int128_t)value * (int64_t)(fraction * (double)one), one);
}

static sm_status deal_out(estimator *u, uint32_t cost_row)
{
    const sm_sums *costs = &u->rewrite.old[SM_PART_COSTS];
    sm_sum_key key = costs->keys.at[cost_row];
    sm_frame_id leaf = sm_profile_leaf(u->profile, key.stack);
    uint32_t at, row;
    SM_TRY(find_vertex(u, leaf, &at));
    const vertex *v = &u->vertices.at[at];
    double before = 0;
    for (at = v->first_path; at; at = u->paths.at[at - 1].next) {
        const path *p = &u->paths.at[at - 1];
        double after = v->placed > 0 ? before + share_of(u, p) / v->placed : 1;
        after = p->next && after < 1 ? after : 1;
        for (sm_metric_id m = {0}; m.row < u->profile->metrics.count; m.row++) {
            int64_t value = sm_sums_value(costs, m, cost_row);
            value = portion(value, after) - portion(value, before);
            if (!value)
                continue;
            SM_TRY(sm_profile_stack(u->profile, p->above, leaf, &key.stack));
            SM_TRY(sm_profile_row(u->profile, SM_PART_SAMPLES, key, &row));
            SM_TRY(sm_profile_add(u->profile, SM_PART_SAMPLES, row, m, value));
        }
        before = after;
    }
    return SM_OK;
}

static sm_status estimate_graph(estimator *u, const entry *first, const entry *end)
{
    SM_DICT_CLEAR(&u->nodes);
    u->vertices.count = u->links.count = u->paths.count = u->steps = 0;
    u->least_cost = 0;
    u->budget = MIN_PATHS + MAX_PATHS * (size_t)(end - first) / u->entries.count;
    for (const entry *e = first; e < end; e++)
        SM_TRY(add_entry(u, e));
    sort_links(u);
    SM_TRY(grow_paths(u));
    for (const entry *e = first; e < end && e->part == SM_PART_COSTS; e++)
        SM_TRY(deal_out(u, e->row));
    return SM_OK;
}

static int compare_frames(const sm_profile *profile, sm_frame_id left, sm_frame_id right)
{
    const sm_frame *a = &profile->frames.at[left.row], *b = &profile->frames.at[right.row];
    const sm_function *f = &profile->functions.at[sm_profile_identity(profile, a->function).row],
                      *g = &profile->functions.at[sm_profile_identity(profile, b->function).row];
    const sm_string_id texts[][2] = {{f->name, g->name},
                                     {a->level, b->level},
                                     {f->file, g->file},
                                     {f->module, g->module},
                                     {a->file, b->file}};
    for (size_t i = 0; i < SM_COUNT(texts); i++) {
        if (texts[i][0].row != texts[i][1].row)
            return sm_profile_compare_texts(profile, texts[i][0], texts[i][1]);
    }
    return a->line != b->line ? SM_ORDER(a->line, b->line) : SM_ORDER(a->address, b->address);
}

/* By name within a call graph, so that ties and rounding do not depend on the order of the input. */
static int compare_entries(const void *left, const void *right, void *context)
{
    const estimator *u = context;
    const entry *a = left, *b = right;
    if (a->run != b->run || a->labels != b->labels)
        return a->run != b->run ? SM_ORDER(a->run, b->run) : SM_ORDER(a->labels, b->labels);
    if (a->part != b->part)
        return SM_ORDER(a->part, b->part);
    sm_stack_id x = u->rewrite.old[a->part].keys.at[a->row].stack,
                y = u->rewrite.old[b->part].keys.at[b->row].stack;
    int order = compare_frames(u->profile, sm_profile_leaf(u->profile, x), sm_profile_leaf(u->profile, y));
    return order ? order
                 : compare_frames(u->profile, sm_profile_caller(u->profile, x),
                                  sm_profile_caller(u->profile, y));
}

static sm_status copy_samples(estimator *u, uint32_t *next, uint32_t last_run)
{
    const sm_sums *samples = &u->rewrite.old[SM_PART_SAMPLES];
    for (; *next < samples->keys.count && samples->keys.at[*next].run <= last_run; ++*next)
        SM_TRY(sm_rewrite_carry(&u->rewrite, SM_PART_SAMPLES, *next, SM_PART_SAMPLES, samples->keys.at[*next],
                                SM_CARRY_ALL));
    return SM_OK;
}

static sm_status estimate(estimator *u)
{
    for (sm_part part = SM_PART_COSTS; part <= SM_PART_EDGES; part++) {
        for (uint32_t row = 0; row < u->rewrite.old[part].keys.count; row++) {
            sm_sum_key key = u->rewrite.old[part].keys.at[row];
            SM_TRY(SM_VEC_PUSH(&u->entries, (entry){key.run, key.labels.row, part, row}));
        }
    }
    if (!u->entries.at)
        return SM_OK;
    qsort_r(u->entries.at, u->entries.count, sizeof(entry), compare_entries, u);
    uint32_t next_sample = 0;
    for (size_t first = 0, end = 0; first < u->entries.count; first = end) {
        const entry *e = &u->entries.at[first];
        while (end < u->entries.count && u->entries.at[end].run == e->run &&
               u->entries.at[end].labels == e->labels)
            end++;
        SM_TRY(copy_samples(u, &next_sample, e->run));
        SM_TRY(estimate_graph(u, e, &u->entries.at[end]));
    }
    return copy_samples(u, &next_sample, UINT32_MAX);
}

static bool can_guide(const sm_profile *profile, sm_metric_id metric)
{
    const sm_sums *edges = &profile->parts[SM_PART_EDGES];
    for (uint32_t row = 0; row < edges->keys.count; row++) {
        if (sm_sums_value(edges, metric, row) < 0)
            return false;
    }
    return true;
}

sm_status sm_profile_estimate_stacks(sm_profile *profile, sm_metric_id metric)
{
    if (!sm_profile_has_edges(profile))
        return SM_OK;
    estimator u = {.profile = profile,
                   .guide = can_guide(profile, metric) ? metric : profile->default_metric,
                   .calls = sm_metric_calls(profile),
                   .node_of_frame = SM_NEW_ARRAY(uint32_t, profile->frames.count)};
    for (size_t i = 0; i < profile->metrics.count; i++)
        profile->metrics.at[i].estimated = true;
    sm_rewrite_init(&u.rewrite, profile);
    sm_status status = u.node_of_frame ? estimate(&u) : SM_ERR_MEMORY;
    sm_rewrite_fini(&u.rewrite);
    free(u.node_of_frame);
    SM_VEC_FINI(&u.entries);
    SM_DICT_FINI(&u.nodes);
    SM_VEC_FINI(&u.vertices);
    SM_VEC_FINI(&u.links);
    SM_VEC_FINI(&u.paths);
    SM_VEC_FINI(&u.heap);
    return status;
}
