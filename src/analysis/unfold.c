/* Unfolding: the costliest paths are grown first, then each function's self cost is dealt out among the
 * paths that end in it. A few thousand edges make millions of paths, so the cheapest are cut off, except
 * that every function gets at least one. */
#include "analysis/unfold.h"

#include "model/rewrite.h"

enum { MAX_PATHS = 300000, MIN_PATHS = 3000 };
static const double least_share_of_whole = 1e-6;

/* A function at one recursion level. Lists are linked by positions plus one. */
typedef struct vertex {
    double incoming; /* the weight of all edges from elsewhere */
    double placed;   /* the sum of its paths' shares */
    uint32_t first_link, first_path;
} vertex;

typedef struct link {
    double weight;
    sm_frame_id site;
    uint32_t callee, next;
} link;

typedef struct path {
    double cost;
    sm_stack_id above; /* the stack of its callers; for a candidate, of its parent's callers */
    sm_frame_id site;  /* where its parent calls it */
    uint32_t vertex, parent, next;
    uint32_t arrival;
} path;

/* A row of costs or edges. Sorted, the rows of one run and label set are a call graph. */
typedef struct entry {
    uint32_t run, labels, part, row;
} entry;

typedef struct unfolding {
    sm_rewrite rewrite;
    sm_profile *profile;
    sm_metric_id guide, calls;
    size_t budget;
    SM_VEC(entry) entries;
    uint32_t *node_of_frame;

    SM_DICT(uint32_t) nodes; /* numbers the vertices; 0 is the root */
    SM_VEC(vertex) vertices;
    SM_VEC(link) links;
    SM_VEC(path) paths, heap;
    uint32_t arrivals;
    double least_cost;
} unfolding;

static bool goes_first(const path *a, const path *b)
{
    return a->cost > b->cost || (a->cost == b->cost && a->arrival < b->arrival);
}

static sm_status push_candidate(unfolding *u, path candidate)
{
    candidate.arrival = u->arrivals++;
    SM_TRY(SM_VEC_PUSH(&u->heap, candidate));
    size_t at = u->heap.count - 1;
    for (; at && goes_first(&candidate, &u->heap.at[(at - 1) / 2]); at = (at - 1) / 2)
        u->heap.at[at] = u->heap.at[(at - 1) / 2];
    u->heap.at[at] = candidate;
    return SM_OK;
}

static path pop_candidate(unfolding *u)
{
    path *heap = u->heap.at, best = heap[0], last = heap[--u->heap.count];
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

static sm_status find_vertex(unfolding *u, sm_frame_id frame, uint32_t *found)
{
    uint32_t *node = &u->node_of_frame[frame.row];
    if (frame.row && !*node) {
        SM_TRY(sm_profile_node(u->profile, frame, &frame));
        *node = frame.row;
    }
    SM_TRY(SM_DICT_INTERN(&u->nodes, node, found));
    return SM_VEC_COVER(&u->vertices, (size_t)*found + 1);
}

static sm_status add_entry(unfolding *u, const entry *e)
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
    SM_TRY(SM_VEC_PUSH(&u->links, (link){weight, site, callee, u->vertices.at[caller].first_link}));
    u->vertices.at[caller].first_link = (uint32_t)u->links.count;
    u->vertices.at[callee].incoming += weight;
    u->least_cost += caller ? 0 : weight * least_share_of_whole;
    return SM_OK;
}

static bool is_wanted(const unfolding *u, uint32_t callee, double cost)
{
    return !u->vertices.at[callee].first_path || (cost >= u->least_cost && u->paths.count < u->budget);
}

static bool returns_to_itself(const unfolding *u, const path *candidate)
{
    for (uint32_t at = candidate->parent; at; at = u->paths.at[at - 1].parent) {
        if (u->paths.at[at - 1].vertex == candidate->vertex)
            return true;
    }
    return false;
}

static double share_of(const unfolding *u, const path *p)
{
    double incoming = u->vertices.at[p->vertex].incoming;
    return incoming > 0 && p->parent ? p->cost / incoming : 1;
}

static sm_status add_path(unfolding *u, path p)
{
    vertex *v = &u->vertices.at[p.vertex];
    if (p.site.row)
        SM_TRY(sm_profile_stack(u->profile, p.above, p.site, &p.above));
    p.next = v->first_path;
    SM_TRY(SM_VEC_PUSH(&u->paths, p));
    v->first_path = (uint32_t)u->paths.count;
    double share = share_of(u, &p);
    v->placed += share;
    for (uint32_t at = v->first_link; at; at = u->links.at[at - 1].next) {
        const link *l = &u->links.at[at - 1];
        if (is_wanted(u, l->callee, share * l->weight))
            SM_TRY(push_candidate(
                u, (path){share * l->weight, p.above, l->site, l->callee, .parent = v->first_path}));
    }
    return SM_OK;
}

static sm_status grow_from(unfolding *u, uint32_t root)
{
    SM_TRY(add_path(u, (path){.vertex = root}));
    while (u->heap.count) {
        path best = pop_candidate(u);
        if (!u->vertices.at[best.vertex].first_path ||
            (is_wanted(u, best.vertex, best.cost) && !returns_to_itself(u, &best)))
            SM_TRY(add_path(u, best));
    }
    return SM_OK;
}

/* After the root come functions that nobody calls, then cycles that nothing enters. */
static sm_status grow_paths(unfolding *u)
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

static sm_status deal_out(unfolding *u, uint32_t cost_row)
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

static sm_status unfold_graph(unfolding *u, const entry *first, const entry *end)
{
    SM_DICT_CLEAR(&u->nodes);
    u->vertices.count = u->links.count = u->paths.count = 0;
    u->least_cost = 0;
    u->budget = MIN_PATHS + MAX_PATHS * (size_t)(end - first) / u->entries.count;
    for (const entry *e = first; e < end; e++)
        SM_TRY(add_entry(u, e));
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
            return sm_slice_compare(sm_profile_text(profile, texts[i][0]),
                                    sm_profile_text(profile, texts[i][1]));
    }
    return a->line != b->line ? SM_ORDER(a->line, b->line) : SM_ORDER(a->address, b->address);
}

/* By name within a call graph, so that ties and rounding do not depend on the order of the input. */
static int compare_entries(const void *left, const void *right, void *context)
{
    const unfolding *u = context;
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

static sm_status copy_samples(unfolding *u, uint32_t *next, uint32_t last_run)
{
    const sm_sums *samples = &u->rewrite.old[SM_PART_SAMPLES];
    for (; *next < samples->keys.count && samples->keys.at[*next].run <= last_run; ++*next)
        SM_TRY(sm_rewrite_carry(&u->rewrite, SM_PART_SAMPLES, *next, SM_PART_SAMPLES, samples->keys.at[*next],
                                SM_CARRY_ALL));
    return SM_OK;
}

static sm_status unfold(unfolding *u)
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
        SM_TRY(unfold_graph(u, e, &u->entries.at[end]));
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

sm_status sm_profile_unfold(sm_profile *profile, sm_metric_id metric)
{
    if (!sm_profile_has_edges(profile))
        return SM_OK;
    unfolding u = {.profile = profile,
                   .guide = can_guide(profile, metric) ? metric : profile->default_metric,
                   .calls = sm_metric_calls(profile),
                   .node_of_frame = SM_NEW_ARRAY(uint32_t, profile->frames.count)};
    for (size_t i = 0; i < profile->metrics.count; i++)
        profile->metrics.at[i].estimated = true;
    sm_rewrite_init(&u.rewrite, profile);
    sm_status status = u.node_of_frame ? unfold(&u) : SM_ERR_MEMORY;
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
