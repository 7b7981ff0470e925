/* Growing, merging and handing over the trees of calls. */
#include "read/formats/callgrind/forest.h"

static const sm_damage_kind tangled = {"no_call_tree",
                                       "the calls are not listed one by one in order of return; only the "
                                       "call graph was read, so trees are estimated",
                                       true};
static const sm_damage_kind unknown_call = {
    "unknown_call", "a function lists a call that has no block; its cost is missing", false};

typedef struct sm_callgrind_node {
    uint32_t parent; /* a later node; 0 for none */
    uint32_t routine;
    uint32_t line;  /* of the call, in the parent */
    uint32_t image; /* during a pass: what the node has become */
    int64_t calls;
    sm_callgrind_costs self;
} tree_node;

/* The last node of a tree that has no owner yet. */
typedef struct sm_callgrind_root {
    uint32_t node;
    sm_string_id name;
    /* The rest serves Fibers. */
    uint64_t total;
    uint32_t calls : 31, is_owned : 1;
    uint32_t earlier; /* the last that was parked with the same key, plus one */
} tree_root;

static void add_costs(sm_callgrind_costs *sum, sm_callgrind_costs costs)
{
    for (size_t column = 0; column < SM_CALLGRIND_XDEBUG_COLUMNS; column++)
        sum->of[column] += costs.of[column];
}

/* Makes a root the child of the node that is added next. */
static void adopt(sm_callgrind_forest *forest, size_t root, const sm_callgrind_call *call)
{
    tree_node *node = &forest->nodes.at[forest->roots.at[root].node];
    node->parent = (uint32_t)forest->nodes.count;
    node->line = call->line;
}

/* The slot with the row in `merged` of this path, or the free one where it belongs. A parent's `image` there
 * is its first child, which spares most calls the table and its cache misses. A dictionary would keep the
 * size of the largest pass, and so miss the cache in all the small ones. */
static inline uint32_t *find_slot(uint32_t *slots, size_t mask, tree_node *merged, uint32_t parent,
                                  const tree_node *node)
{
    uint32_t *slot = &merged[parent].image;
    if (!*slot || (merged[*slot].routine == node->routine && merged[*slot].line == node->line))
        return slot;
    size_t at = sm_hash_u64(((uint64_t)parent << 32 | node->routine) + ((uint64_t)node->line << 18));
    do
        slot = &slots[at++ & mask];
    while (*slot && (merged[*slot].parent != parent || merged[*slot].routine != node->routine ||
                     merged[*slot].line != node->line));
    return slot;
}

/* Gives each changed node its image in `merged`, where parents come first and row 0 is no node. Then it
 * copies those back. */
__attribute__((noinline)) static sm_status merge(sm_callgrind_forest *forest)
{
    size_t first = forest->unchanged_nodes, changed = forest->nodes.count - first;
    size_t mask = SIZE_MAX >> __builtin_clzll(2 * changed);
    forest->slots.count = 0;
    SM_TRY(SM_VEC_COVER(&forest->slots, mask + 1));
    SM_TRY(SM_VEC_RESERVE(&forest->merged, changed + 1));
    tree_node *nodes = forest->nodes.at, *merged = forest->merged.at;
    uint32_t count = 0;
    for (size_t i = forest->nodes.count; i-- > first;) {
        tree_node *node = &nodes[i];
        uint32_t parent = node->parent ? nodes[node->parent].image : 0;
        uint32_t *slot = parent ? find_slot(forest->slots.at, mask, merged, parent, node) : &(uint32_t){0};
        if (*slot) {
            merged[*slot].calls += node->calls;
            add_costs(&merged[*slot].self, node->self);
        } else {
            merged[ *slot = ++count] =
                (tree_node){parent, node->routine, node->line, 0, node->calls, node->self};
        }
        node->image = *slot;
    }
    uint32_t end = (uint32_t)first + count;
    for (size_t i = forest->unchanged_roots; i < forest->roots.count; i++)
        forest->roots.at[i].node = end - nodes[forest->roots.at[i].node].image;
    for (uint32_t row = 1; row <= count; row++) {
        tree_node *node = &nodes[end - row];
        *node = merged[row];
        node->parent = node->parent ? end - node->parent : 0;
    }
    forest->nodes.count = forest->merged_nodes = forest->unchanged_nodes = end;
    forest->unchanged_roots = forest->roots.count;
    return SM_OK;
}

/* A pass goes over no more old nodes than new ones, and twice as many roots, which bounds the work for each
 * call. */
static bool is_due(const sm_callgrind_forest *forest)
{
    enum { PASS_NODES = 8192 }; /* a pass of this size stays in the second-level cache */
    size_t fresh = forest->nodes.count - forest->merged_nodes;
    return fresh >= PASS_NODES && fresh >= forest->merged_nodes - forest->unchanged_nodes &&
           2 * fresh >= forest->roots.count - forest->unchanged_roots;
}

/* Fibers.
 *
 * Each has a stack of its own, and their returns are interleaved. The block of `Fiber->start`, `->resume`,
 * `->throw` or `Fiber::suspend` marks a switch. The trees that wait for an owner at a switch are parked, and
 * a later block finds its own among them by name and total time.
 *
 * Xdebug rounds each figure, so a tree's total is off by at most its number of calls. Up to NEAR calls, a
 * tree is filed under its total, and otherwise under ANY_TOTAL, where at most MAX_TRIES are compared.
 * Equal calls can take each other's trees, and the last of them then takes the nearest that is left. Beyond
 * FAR that needs a search through all trees, of which a run gets MAX_SEARCHES. */
enum { NEAR = 16, FAR = 256, MAX_TRIES = 4096, MAX_SEARCHES = 256 };
#define ANY_TOTAL UINT64_MAX

typedef struct sm_callgrind_root_key {
    uint64_t name, total;
} root_key;

enum { UNSEEN, STAYS, RESUMES, SUSPENDS, ROLES };

static uint8_t role_named(sm_slice name)
{
    if (!sm_slice_skip(&name, "php::Fiber"))
        return STAYS;
    if (sm_slice_is(name, "->start") || sm_slice_is(name, "->resume") || sm_slice_is(name, "->throw"))
        return RESUMES;
    return sm_slice_is(name, "::suspend") ? SUSPENDS : STAYS;
}

static sm_status park(sm_callgrind_forest *forest)
{
    for (; forest->parked < forest->roots.count; forest->parked++) {
        tree_root *root = &forest->roots.at[forest->parked];
        root_key key = {root->name.row, root->calls > NEAR ? ANY_TOTAL : root->total};
        uint32_t row;
        SM_TRY(SM_DICT_INTERN(&forest->keys, &key, &row));
        SM_TRY(SM_VEC_COVER(&forest->latest, forest->keys.count));
        root->earlier = forest->latest.at[row];
        forest->latest.at[row] = (uint32_t)forest->parked + 1;
    }
    return SM_OK;
}

static bool is_call(const tree_root *root, const sm_callgrind_call *call)
{
    return !root->is_owned && root->name.row == call->callee.name.row &&
           (uint64_t)call->total.of[0] - root->total + root->calls <= 2 * (uint64_t)root->calls;
}

/* These give a position among the roots plus one, or 0. */
static uint32_t find_under(sm_callgrind_forest *forest, const sm_callgrind_call *call, uint64_t total,
                           bool takes_any)
{
    uint32_t row = SM_DICT_FIND(&forest->keys, &((root_key){call->callee.name.row, total}));
    uint32_t *link = row == SM_DICT_MISSING ? &(uint32_t){0} : &forest->latest.at[row];
    for (unsigned tries = 0; *link && tries < MAX_TRIES;) {
        tree_root *root = &forest->roots.at[*link - 1];
        if (takes_any ? !root->is_owned : is_call(root, call))
            return *link;
        if (root->is_owned) {
            *link = root->earlier;
        } else {
            link = &root->earlier;
            tries++;
        }
    }
    return 0;
}

static uint32_t find_around(sm_callgrind_forest *forest, const sm_callgrind_call *call, uint64_t reach)
{
    uint32_t found = 0;
    for (uint64_t step = 1; !found && step <= 2 * reach + 1; step++) {
        uint64_t off = step % 2 ? step / 2 : 0 - step / 2;
        found = find_under(forest, call, (uint64_t)call->total.of[0] + off, reach == FAR);
    }
    return found;
}

static uint32_t find(sm_callgrind_forest *forest, const sm_callgrind_call *call)
{
    uint32_t found = find_around(forest, call, NEAR);
    found = found ? found : find_under(forest, call, ANY_TOTAL, false);
    found = found ? found : find_around(forest, call, FAR);
    if (found || forest->searches == MAX_SEARCHES)
        return found;
    forest->searches++;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < forest->parked; i++) {
        const tree_root *root = &forest->roots.at[i];
        uint64_t off = sm_magnitude((int64_t)(root->total - (uint64_t)call->total.of[0]));
        if (!root->is_owned && root->name.row == call->callee.name.row && off < least) {
            least = off;
            found = i + 1;
        }
    }
    return found;
}

/* Before a block is added: notices a switch, and adopts the trees of those calls that were parked. They are
 * the block's first `*parked`. */
__attribute__((noinline)) static sm_status follow_fibers(sm_callgrind_forest *forest,
                                                         sm_callgrind_graph *graph, size_t *parked)
{
    uint8_t *role = &graph->routines.at[forest->routine].fiber_role;
    if (*role == UNSEEN)
        *role = role_named(sm_profile_text(graph->sink->profile, graph->names.at[forest->routine].name));
    if (!(forest->has_fibers |= *role != STAYS))
        return SM_OK;
    size_t root = forest->roots.count, count = forest->calls.count;
    while (count && root > forest->parked &&
           is_call(&forest->roots.at[root - 1], &forest->calls.at[count - 1])) {
        root--;
        count--;
    }
    /* No block marks the switch back from a Fiber that is destroyed while it is suspended. */
    if (*role != STAYS || (count && root > forest->parked)) {
        SM_TRY(park(forest));
        count = forest->calls.count;
    }
    *parked = count;
    forest->unchanged_roots = forest->unchanged_nodes = 0;
    /* Calls that no switch came between are neighbours. */
    for (size_t before = forest->parked; count-- > 0;) {
        const sm_callgrind_call *call = &forest->calls.at[count];
        size_t found = before && is_call(&forest->roots.at[before - 1], call) ? before : find(forest, call);
        if (!found) {
            SM_TRY(sm_sink_damage(graph->sink, &unknown_call));
            continue;
        }
        before = found - 1;
        forest->roots.at[before].is_owned = true;
        adopt(forest, before, call);
    }
    return SM_OK;
}

/* The calls that switch also hold all that ran elsewhere until they returned, so their costs are replaced.
 * Xdebug does not tell what switching itself took. The time of the run that no other function has is the
 * most that it can be, and goes to the calls that resume, in proportion. */
static sm_status count_fibers_once(sm_callgrind_forest *forest, sm_callgrind_graph *graph, int64_t run_time)
{
    int64_t of[ROLES] = {0}, before = 0, dealt = 0;
    const tree_node *end = forest->nodes.at + forest->nodes.count;
    for (const tree_node *node = forest->nodes.at; node < end; node++)
        of[graph->routines.at[node->routine].fiber_role] += node->self.of[0] > 0 ? node->self.of[0] : 0;
    int64_t left = run_time > of[STAYS] ? sm_clamp(run_time - of[STAYS], 0, of[RESUMES]) : 0;
    for (tree_node *node = forest->nodes.at; node < end; node++) {
        uint8_t role = graph->routines.at[node->routine].fiber_role;
        int64_t time = node->self.of[0];
        if (role != STAYS)
            node->self = (sm_callgrind_costs){0};
        if (role == RESUMES && time > 0 && of[RESUMES]) {
            before += time;
            node->self.of[0] = (int64_t)((__int128_t)left * before / of[RESUMES]) - dealt;
            dealt += node->self.of[0];
        }
    }
    return sm_sink_note(graph->sink, "fibers",
                        "the program has Fibers; each is a root of its own, and its costs were taken out of "
                        "Fiber->start, ->resume, ->throw and Fiber::suspend");
}

/* Blocks. */

/* Whether the block's calls are those that returned last, or may have been parked. */
static inline bool fits(const sm_callgrind_forest *forest, bool checks_names)
{
    if (forest->calls.count > forest->roots.count || forest->has_fibers)
        return forest->has_fibers;
    size_t first = forest->roots.count - forest->calls.count;
    for (size_t i = 0; i < forest->calls.count; i++) {
        const sm_callgrind_call *call = &forest->calls.at[i];
        if (call->count != 1 ||
            (checks_names && forest->roots.at[first + i].name.row != call->callee.name.row))
            return false;
    }
    return true;
}

/* The block owns a tree for each of its calls. Without Fibers, there must be that many. */
__attribute__((always_inline)) static inline sm_status add_block(sm_callgrind_forest *forest,
                                                                 sm_callgrind_graph *graph)
{
    for (size_t column = 0; column < SM_CALLGRIND_XDEBUG_COLUMNS; column++) {
        forest->magnitudes[column] += sm_magnitude(forest->self.of[column]);
        if (SM_UNLIKELY(forest->magnitudes[column] > INT64_MAX))
            return sm_sink_overflow(graph->sink);
    }
    if (SM_UNLIKELY(forest->nodes.count == INT32_MAX))
        return sm_sink_fail(graph->sink, SM_ERR_LIMIT,
                            "too many calls are waiting for their callers to return");
    size_t parked = 0;
    if (SM_UNLIKELY(forest->has_fibers || graph->routines.at[forest->routine].fiber_role != STAYS))
        SM_TRY(follow_fibers(forest, graph, &parked));
    size_t first = forest->roots.count - (forest->calls.count - parked);
    uint64_t total = (uint64_t)forest->self.of[0];
    for (size_t i = 0; i < forest->calls.count; i++) {
        total += (uint64_t)forest->calls.at[i].total.of[0];
        if (i >= parked)
            adopt(forest, first + i - parked, &forest->calls.at[i]);
    }
    if (SM_UNLIKELY(first < forest->unchanged_roots)) {
        forest->unchanged_roots = first;
        forest->unchanged_nodes = first ? forest->roots.at[first - 1].node + 1 : 0;
    }
    forest->roots.count = first;
    SM_TRY(SM_VEC_PUSH(&forest->roots,
                       (tree_root){(uint32_t)forest->nodes.count, graph->names.at[forest->routine].name,
                                   total, .calls = forest->calls.count & INT32_MAX}));
    SM_TRY(SM_VEC_PUSH(&forest->nodes,
                       (tree_node){.routine = forest->routine, .calls = 1, .self = forest->self}));
    return SM_UNLIKELY(is_due(forest)) ? merge(forest) : SM_OK;
}

/* Xdebug puts all of a call's own cost on the function's first line. */
static sm_callgrind_place own_place(const sm_callgrind_graph *graph, const tree_node *node)
{
    return (sm_callgrind_place){.routine = node->routine, .line = graph->routines.at[node->routine].line};
}

static sm_callgrind_place call_place(const sm_callgrind_forest *forest, const tree_node *node)
{
    return (sm_callgrind_place){.routine = forest->nodes.at[node->parent].routine, .line = node->line};
}

/* Hands the trees and the block to the graph. */
__attribute__((noinline)) static sm_status give_up(sm_callgrind_forest *forest, sm_callgrind_graph *graph)
{
    const size_t width = SM_CALLGRIND_XDEBUG_COLUMNS, call_count = forest->calls.count;
    SM_TRY(sm_sink_damage(graph->sink, &tangled));
    forest->calls.count = 0;
    SM_TRY(add_block(forest, graph));
    tree_node *nodes = forest->nodes.at, *end = nodes + forest->nodes.count;
    for (const tree_node *node = nodes; node < end; node++)
        SM_TRY(sm_callgrind_add_self(graph, own_place(graph, node), node->self.of, width, node->calls));
    /* Children come first, so each `self` has grown into a total by its turn. */
    for (const tree_node *node = nodes; node < end; node++) {
        if (!node->parent)
            continue;
        SM_TRY(sm_callgrind_add_calls(graph, call_place(forest, node), node->routine, node->self.of, width,
                                      node->calls));
        add_costs(&nodes[node->parent].self, node->self);
    }
    for (size_t i = 0; i < call_count; i++) {
        const sm_callgrind_call *call = &forest->calls.at[i];
        sm_callgrind_place place = {.routine = forest->routine, .line = call->line};
        uint32_t callee;
        SM_TRY(sm_callgrind_find_callee(graph, call->callee, &callee));
        SM_TRY(sm_callgrind_add_calls(graph, place, callee, call->total.of, width, call->count));
    }
    sm_callgrind_forest_fini(forest);
    return SM_OK;
}

sm_status sm_callgrind_forest_end_block(sm_callgrind_forest *forest, sm_callgrind_graph *graph, bool is_last)
{
    if (!forest->in_block)
        return SM_OK;
    forest->in_block = false;
    if (SM_UNLIKELY(!fits(forest, true))) {
        if (!is_last || forest->is_whole || !fits(forest, false))
            return give_up(forest, graph);
        /* A block that is cut lists only its first n calls. It made at least n, so the last n are its own. */
        for (size_t i = 0; i < forest->calls.count; i++)
            forest->calls.at[i].line = 0;
        SM_TRY(sm_sink_cut(graph->sink));
    }
    return add_block(forest, graph);
}

static sm_status push(sm_callgrind_graph *graph, sm_callgrind_place place, sm_stack_id *stack)
{
    sm_frame_id frame;
    SM_TRY(sm_callgrind_frame(graph, place, &frame));
    return sm_profile_stack(graph->sink->profile, *stack, frame, stack);
}

/* Here a node's image is its stack. */
sm_status sm_callgrind_forest_finish(sm_callgrind_forest *forest, sm_callgrind_graph *graph, int64_t run_time)
{
    sm_sink *sink = graph->sink;
    SM_TRY(sm_callgrind_forest_end_block(forest, graph, true));
    if (forest->has_fibers)
        SM_TRY(count_fibers_once(forest, graph, run_time));
    if (forest->is_growing)
        SM_TRY(sm_callgrind_load(graph, NULL, 0, 0)); /* even no calls are a metric */
    for (size_t i = forest->nodes.count; i-- > 0;) {
        tree_node *node = &forest->nodes.at[i];
        sm_event event = sm_event_of((sm_stack_id){node->parent ? forest->nodes.at[node->parent].image : 0});
        event.labels = graph->labels;
        if (node->parent && sink->options->lines) {
            event.stack = sink->profile->stacks.at[event.stack.row].parent;
            SM_TRY(push(graph, call_place(forest, node), &event.stack));
        }
        SM_TRY(push(graph, own_place(graph, node), &event.stack));
        node->image = event.stack.row;
        SM_TRY(sm_callgrind_load(graph, node->self.of, graph->listed_count, node->calls));
        SM_TRY(sm_sink_sample(sink, graph->type, &event, graph->values.at));
    }
    return SM_OK;
}

void sm_callgrind_forest_fini(sm_callgrind_forest *forest)
{
    SM_VEC_FINI(&forest->calls);
    SM_VEC_FINI(&forest->nodes);
    SM_VEC_FINI(&forest->roots);
    SM_VEC_FINI(&forest->slots);
    SM_VEC_FINI(&forest->merged);
    SM_DICT_FINI(&forest->keys);
    SM_VEC_FINI(&forest->latest);
    *forest = (sm_callgrind_forest){0};
}
