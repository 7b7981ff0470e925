/* Splitting the nodes of a call tree. */
#include "analysis/tree.h"

#include <math.h>

#include "analysis/stacks.h"
#include "model/runs.h"

/* Stacks share their callers, and inverted ones do not, so that tree can take the square of the depth. */
enum { FREE_NODES = 12000000, FREE_STEPS = 200000000, MORE_PER_STACK = 200, MAX_NODES = 1 << 30 };

/* The sides of a comparison have different divisors, so its sizes are this many parts of the larger one. */
#define COMPARED_STEPS 1e15

/* Among the stacks that have a size or calls, or lead to some; 0 for none. */
typedef struct sm_stack_links {
    uint32_t first_child, next_sibling;
} links;

typedef struct sm_tree_member {
    uint32_t at;     /* the stack whose leaf has the node's key; 0 once an inverted one has passed its root */
    uint32_t origin; /* the stack whose cost it brings: `at` with all below, or if inverted the leaf's own */
} member;

typedef struct ranked {
    sm_slice name, shown;
    uint32_t group;
} ranked;

static int compare_ranked(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    int order = sm_slice_compare(a->name, b->name);
    order = order ? order : sm_slice_compare(a->shown, b->shown);
    return order ? order : SM_ORDER(a->group, b->group);
}

static sm_status fold_name(sm_tree_keys *keys, sm_slice *name)
{
    if (!memchr(name->at, ';', name->size) && !memchr(name->at, '\n', name->size))
        return SM_OK;
    sm_buffer copy = {(char *)sm_arena_copy(&keys->arena, *name), .count = name->size};
    if (!(name->at = copy.at))
        return SM_ERR_MEMORY;
    sm_buffer_replace(&copy, 0, ';', ':');
    sm_buffer_replace(&copy, 0, '\n', ' ');
    return SM_OK;
}

static sm_status rank(sm_tree_keys *keys, bool folded, ranked *order, uint32_t *of_group)
{
    const sm_groups *functions = keys->functions;
    uint32_t count = functions->rows.count;
    for (uint32_t group = 0; group < count; group++) {
        order[group] = (ranked){sm_groups_name(functions, group), functions->shown[group], group};
        if (folded)
            SM_TRY(fold_name(keys, &order[group].name));
    }
    qsort(order, count, sizeof *order, compare_ranked);
    for (uint32_t i = 0; i < count; i++) {
        if (!folded || !i || !sm_slice_equal(order[i].name, order[i - 1].name)) {
            keys->names[keys->count] = folded ? order[i].name : order[i].shown;
            keys->groups[keys->count++] = order[i].group;
        }
        of_group[order[i].group] = keys->count - 1;
    }
    for (uint32_t row = 0; row < functions->profile->frames.count; row++)
        keys->of_frame[row] = of_group[functions->of_frame[row]];
    return SM_OK;
}

sm_status sm_tree_keys_build(sm_tree_keys *keys, const sm_groups *functions, bool folded)
{
    uint32_t count = functions->rows.count;
    *keys = (sm_tree_keys){.functions = functions};
    keys->of_frame = SM_ARENA_ARRAY(&keys->arena, uint32_t, functions->profile->frames.count);
    keys->groups = SM_ARENA_ARRAY(&keys->arena, uint32_t, count);
    keys->names = SM_ARENA_ARRAY(&keys->arena, sm_slice, count);
    ranked *order = SM_NEW_ARRAY(ranked, count);
    uint32_t *of_group = SM_NEW_ARRAY(uint32_t, count);
    sm_status status = keys->of_frame && keys->groups && keys->names && order && of_group
                           ? rank(keys, folded, order, of_group)
                           : SM_ERR_MEMORY;
    free(order);
    free(of_group);
    return status;
}

void sm_tree_keys_fini(sm_tree_keys *keys)
{
    sm_arena_fini(&keys->arena);
}

/* Sums the magnitudes of self costs. */
static sm_status measure_side(const sm_profile *profile, const int64_t *self, sm_cost_columns *size)
{
    uint32_t count = profile->stacks.count;
    int64_t *total = SM_NEW_ARRAY(int64_t, count);
    *size = (sm_cost_columns){SM_NEW_ARRAY(int64_t, count), total};
    if (!size->self || !total)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < count; row++)
        total[row] = size->self[row] = (int64_t)sm_magnitude(self[row]);
    sm_stacks_accumulate(profile, total);
    return SM_OK;
}

static void columns_fini(sm_cost_columns *columns)
{
    free(columns->self);
    free((int64_t *)columns->total);
}

/* Turns the later side's sizes into those of both. */
static void join_sizes(sm_stack_costs *c, const sm_cost_columns *before, bool normalize)
{
    int64_t *total = (int64_t *)c->size.total, *needed = (int64_t *)before->total;
    double after_divisor = (double)c->measure.divisor;
    if (normalize && needed[0] && total[0])
        c->before_divisor = (double)needed[0] / ((double)total[0] / after_divisor);
    double whole = fmax((double)needed[0] / c->before_divisor, (double)total[0] / after_divisor);
    double earlier = whole > 0 ? COMPARED_STEPS / whole / c->before_divisor : 0;
    double later = whole > 0 ? COMPARED_STEPS / whole / after_divisor : 0;
    for (uint32_t row = 0; row < c->profile->stacks.count; row++) {
        c->size.self[row] =
            (int64_t)ceil(fmax((double)before->self[row] * earlier, (double)c->size.self[row] * later));
        c->sides[row] = (uint8_t)((needed[row] != 0) | (total[row] != 0) << 1);
        total[row] = (int64_t)ceil(fmax((double)needed[row] * earlier, (double)total[row] * later));
        needed[row] = 0;
    }
    for (uint32_t row = c->profile->stacks.count; row--;) {
        total[row] = total[row] > needed[row] ? total[row] : needed[row];
        needed[c->profile->stacks.at[row].parent.row] += total[row];
    }
}

static sm_status add_earlier_side(sm_stack_costs *c, sm_metric_id metric, const sm_run_range *sides,
                                  bool normalize)
{
    const sm_profile *profile = c->profile;
    int64_t later_size = sm_profile_size_of_runs(profile, sides[1]);
    c->before_divisor = (double)c->measure.divisor * (double)sm_profile_size_of_runs(profile, sides[0]);
    c->measure.divisor *= later_size;
    c->calls_measure.divisor *= later_size;
    c->before = (sm_cost_columns){sm_stacks_sum(profile, metric, sides[0], false),
                                  sm_stacks_sum(profile, metric, sides[0], true)};
    sm_cost_columns size = {0};
    c->sides = SM_NEW_ARRAY(uint8_t, profile->stacks.count);
    sm_status status = c->before.self && c->before.total && c->sides
                           ? measure_side(profile, c->before.self, &size)
                           : SM_ERR_MEMORY;
    if (!status) {
        c->has_negative |= size.total[0] != c->before.total[0];
        join_sizes(c, &size, normalize);
    }
    columns_fini(&size);
    return status;
}

sm_status sm_stack_costs_build(sm_stack_costs *c, const sm_profile *profile, const sm_tree_keys *keys,
                               sm_metric_id metric, const int64_t *totals, const sm_run_range *sides,
                               bool normalize)
{
    sm_metric_id calls = sm_metric_calls_for(profile, metric);
    sm_run_range runs = sides ? sides[1] : (sm_run_range){0};
    uint32_t count = profile->stacks.count;
    *c = (sm_stack_costs){profile,
                          keys,
                          {sm_stacks_sum(profile, metric, runs, false), totals},
                          .calls = calls.row == SM_NO_METRIC.row ? NULL
                                                                 : sm_stacks_sum(profile, calls, runs, false),
                          .links = SM_NEW_ARRAY(links, count),
                          .measure = sm_metric_measure(profile, metric),
                          .calls_measure = sm_metric_calls_measure(profile, calls)};
    if (!c->cost.self || !c->links || (c->calls_measure.divisor && !c->calls))
        return SM_ERR_MEMORY;
    int64_t signs = 0;
    for (uint32_t row = 0; row < count; row++)
        signs |= c->cost.self[row];
    c->has_negative = signs < 0;
    c->size = c->cost;
    if (c->has_negative || sides)
        SM_TRY(measure_side(profile, c->cost.self, &c->size));
    if (sides)
        SM_TRY(add_earlier_side(c, metric, sides, normalize));
    for (uint32_t row = count; row-- > 1;) {
        if (!c->size.total[row] && !c->links[row].first_child && !(c->calls && c->calls[row]))
            continue;
        links *parent = &c->links[profile->stacks.at[row].parent.row];
        c->links[row].next_sibling = parent->first_child;
        parent->first_child = row;
    }
    return SM_OK;
}

void sm_stack_costs_fini(sm_stack_costs *costs)
{
    if (costs->size.self != costs->cost.self)
        columns_fini(&costs->size);
    columns_fini(&costs->before);
    free(costs->cost.self);
    free(costs->sides);
    free(costs->calls);
    free(costs->links);
}

sm_status sm_tree_init(sm_tree *tree, const sm_stack_costs *costs, bool invert)
{
    *tree = (sm_tree){costs, invert, .child_of_key = SM_NEW_ARRAY(uint32_t, costs->keys->count)};
    if (!tree->child_of_key)
        return SM_ERR_MEMORY;
    sm_tree_node root = {
        .self = costs->cost.self[0], .total = costs->cost.total[0], .size = costs->size.total[0]};
    if (invert)
        root.size = costs->size.self[0];
    else
        SM_TRY(SM_VEC_PUSH(&tree->members, (member){0, 0}));
    for (uint32_t row = 1; invert && row < costs->profile->stacks.count; row++) {
        root.size += costs->size.self[row];
        if (costs->size.self[row] || (costs->calls && costs->calls[row]))
            SM_TRY(SM_VEC_PUSH(&tree->members, (member){row, row}));
    }
    root.member_count = (uint32_t)tree->members.count;
    if (costs->before.self)
        SM_TRY(SM_VEC_PUSH(&tree->before,
                           (sm_tree_before){costs->before.self[0], costs->before.total[0], costs->sides[0]}));
    return SM_VEC_PUSH(&tree->nodes, root);
}

void sm_tree_fini(sm_tree *tree)
{
    SM_VEC_FINI(&tree->nodes);
    SM_VEC_FINI(&tree->before);
    SM_VEC_FINI(&tree->members);
    SM_VEC_FINI(&tree->next);
    SM_VEC_FINI(&tree->keys);
    free(tree->child_of_key);
    tree->child_of_key = NULL;
}

static inline uint32_t key_of(const sm_tree *tree, uint32_t stack)
{
    return tree->costs->keys->of_frame[tree->costs->profile->stacks.at[stack].frame.row];
}

static inline sm_status add_next(sm_tree *tree, member next)
{
    uint32_t key = key_of(tree, next.at);
    if (!tree->child_of_key[key]++)
        SM_TRY(SM_VEC_PUSH(&tree->keys, key));
    return SM_VEC_PUSH(&tree->next, next);
}

/* Lists what lies one level on, and returns in `*place` where the children's members can go. Inverted ones
 * take the place of their parent's, after those that end there, so they need no more memory however deep the
 * tree. */
static sm_status step(sm_tree *tree, const sm_tree_node *node, size_t *place)
{
    enum { NEAR = 8, FAR = 16 };
    const sm_stack_costs *costs = tree->costs;
    *place = tree->invert ? node->first_member : tree->members.count;
    const sm_stack *stacks = costs->profile->stacks.at;
    for (size_t i = node->first_member, end = i + node->member_count; i < end; i++) {
        member m = tree->members.at[i];
        if (!tree->invert) {
            for (uint32_t at = costs->links[m.at].first_child; at; at = costs->links[at].next_sibling)
                SM_TRY(add_next(tree, (member){at, at}));
            continue;
        }
        /* Each member reads its stack and then that one's parent, both far from the last. */
        if (i + FAR < end) {
            __builtin_prefetch(&stacks[tree->members.at[i + FAR].at]);
            __builtin_prefetch(&stacks[stacks[tree->members.at[i + NEAR].at].parent.row]);
        }
        m.at = node->depth ? stacks[m.at].parent.row : m.at;
        if (m.at)
            SM_TRY(add_next(tree, m));
        else
            tree->members.at[(*place)++] = m;
    }
    if (tree->invert)
        return SM_OK;
    tree->members.count += tree->next.count;
    return SM_VEC_RESERVE(&tree->members, tree->members.count);
}

static int compare_keys(const void *left, const void *right)
{
    return SM_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_keys(sm_tree *tree)
{
    enum { FEW = 24, SCAN_IS_CHEAPER = 64 };
    uint32_t *keys = tree->keys.at;
    if (tree->keys.count <= FEW) {
        for (size_t i = 1, at; i < tree->keys.count; i++) {
            uint32_t key = keys[i];
            for (at = i; at && keys[at - 1] > key; at--)
                keys[at] = keys[at - 1];
            keys[at] = key;
        }
    } else if (tree->keys.count > tree->costs->keys->count / SCAN_IS_CHEAPER) {
        for (uint32_t key = 0; key < tree->costs->keys->count; key++) {
            if (tree->child_of_key[key])
                *keys++ = key;
        }
    } else {
        qsort(keys, tree->keys.count, sizeof *keys, compare_keys);
    }
}

static void deal_members(sm_tree *tree)
{
    enum { AHEAD = 16 };
    const sm_stack_costs *costs = tree->costs;
    const bool invert = tree->invert;
    for (size_t i = 0; i < tree->next.count; i++) {
        member m = tree->next.at[i];
        if (i + AHEAD < tree->next.count) {
            __builtin_prefetch(&costs->profile->stacks.at[tree->next.at[i + AHEAD].at]);
            __builtin_prefetch(&costs->cost.self[tree->next.at[i + AHEAD].origin]);
        }
        uint32_t row = tree->child_of_key[key_of(tree, m.at)];
        sm_tree_node *child = &tree->nodes.at[row];
        bool ends = !invert || !costs->profile->stacks.at[m.at].parent.row;
        tree->members.at[child->first_member + child->member_count++] = m;
        child->self += ends * costs->cost.self[m.origin];
        child->total += (invert ? costs->cost.self : costs->cost.total)[m.origin];
        child->size += (invert ? costs->size.self : costs->size.total)[m.origin];
        child->calls += costs->calls ? costs->calls[m.origin] : 0;
        if (costs->before.self) {
            tree->before.at[row].sides |=
                invert ? (costs->before.self[m.origin] != 0) | (costs->cost.self[m.origin] != 0) << 1U
                       : costs->sides[m.origin];
            tree->before.at[row].self += ends * costs->before.self[m.origin];
            tree->before.at[row].total += (invert ? costs->before.self : costs->before.total)[m.origin];
        }
    }
}

sm_status sm_tree_split(sm_tree *tree, uint32_t node, sm_error *error)
{
    if (tree->nodes.at[node].first_child)
        return SM_OK;
    size_t place, first = tree->nodes.count;
    tree->next.count = tree->keys.count = 0;
    SM_TRY(step(tree, &tree->nodes.at[node], &place));
    uint64_t more = (uint64_t)tree->costs->profile->stacks.count * MORE_PER_STACK;
    if ((tree->steps += tree->next.count) > FREE_STEPS + more || first > FREE_NODES + more ||
        first > MAX_NODES)
        return sm_fail(error, SM_ERR_LIMIT,
                       "the stacks are too deep to invert; --depth, --prune or --focus leaves fewer frames");
    sort_keys(tree);
    SM_TRY(SM_VEC_RESERVE(&tree->nodes, first + tree->keys.count));
    sm_tree_node *parent = &tree->nodes.at[node];
    parent->first_child = (uint32_t)first;
    parent->child_count = (uint32_t)tree->keys.count;
    for (size_t i = 0; i < tree->keys.count; i++) {
        uint32_t *child = &tree->child_of_key[tree->keys.at[i]];
        tree->nodes.at[first + i] =
            (sm_tree_node){node, tree->keys.at[i], parent->depth + 1, .first_member = (uint32_t)place};
        place += *child;
        *child = (uint32_t)tree->nodes.count++;
    }
    if (tree->before.count)
        SM_TRY(SM_VEC_COVER(&tree->before, tree->nodes.count));
    deal_members(tree);
    for (size_t i = 0; i < tree->keys.count; i++)
        tree->child_of_key[tree->keys.at[i]] = 0;
    return SM_OK;
}

sm_status sm_tree_grow(sm_tree *tree, int64_t min_size, uint32_t max_depth, sm_error *error)
{
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        if (tree->nodes.at[node].size >= min_size && (!max_depth || tree->nodes.at[node].depth < max_depth))
            SM_TRY(sm_tree_split(tree, node, error));
    }
    return SM_OK;
}

int64_t *sm_tree_gains(const sm_tree *tree)
{
    int64_t *gains = SM_NEW_ARRAY(int64_t, tree->nodes.count);
    for (size_t row = tree->nodes.count; gains && row--;) {
        const sm_tree_node *node = &tree->nodes.at[row];
        gains[row] += node->self > 0 ? node->self : 0;
        gains[node->parent] += row ? gains[row] : 0;
    }
    return gains;
}

void sm_tree_mark_stacks(const sm_tree *tree, uint32_t node, bool *stacks)
{
    const sm_tree_node *marked = &tree->nodes.at[node];
    const sm_profile *profile = tree->costs->profile;
    stacks[0] = !node;
    for (uint32_t i = 0; i < marked->member_count; i++)
        stacks[tree->members.at[marked->first_member + i].origin] = true;
    for (uint32_t row = 1; (!tree->invert || !node) && row < profile->stacks.count; row++)
        stacks[row] |= stacks[profile->stacks.at[row].parent.row];
}

bool sm_tree_has_marked(const sm_tree *tree, uint32_t node, const bool *stacks)
{
    const member *members = tree->members.at + tree->nodes.at[node].first_member;
    for (uint32_t i = 0; i < tree->nodes.at[node].member_count; i++) {
        if (stacks[members[i].at])
            return true;
    }
    return false;
}
