/* Growing, merging and handing over the trees of calls. */
#include "read/formats/callgrind/forest.h"

/* A pass of this size stays in the second-level cache. */
enum { PASS_NODES = 8192 };

/* The slot that holds the path's row in `merged`, or the free one where it belongs. A dictionary would keep
 * the size of the largest pass, and so miss the cache in all the small ones. */
static inline uint32_t *find_slot(uint32_t *slots, size_t mask, const sm_callgrind_node *merged,
                                  sm_callgrind_path path)
{
    for (size_t at = sm_hash_u64(((uint64_t)path.parent << 32 | path.routine) + ((uint64_t)path.line << 18));;
         at++) {
        uint32_t *slot = &slots[at & mask];
        const sm_callgrind_path *known = &merged[*slot].path;
        if (!*slot ||
            (known->parent == path.parent && known->routine == path.routine && known->line == path.line))
            return slot;
    }
}

/* Gives each changed node its image in `merged`, where parents come first. Row 0 is no node. There, a
 * node's own `image` is its first child, which spares most calls the table and its cache misses. */
static sm_status merge_paths(sm_callgrind_forest *forest)
{
    size_t first = forest->unchanged_nodes, changed = forest->nodes.count - first;
    size_t mask = SIZE_MAX >> __builtin_clzll(2 * changed);
    forest->slots.count = 0;
    SM_TRY(SM_VEC_COVER(&forest->slots, mask + 1));
    SM_TRY(SM_VEC_RESERVE(&forest->merged, changed + 1));
    sm_callgrind_node *nodes = forest->nodes.at, *merged = forest->merged.at;
    uint32_t count = 1;
    for (size_t i = forest->nodes.count; i-- > first;) {
        sm_callgrind_node *node = &nodes[i];
        sm_callgrind_path path = node->path;
        uint32_t own_slot = 0, *slot = &own_slot;
        if (path.parent) {
            path.parent = nodes[path.parent].image;
            slot = &merged[path.parent].image;
            if (*slot && (merged[*slot].path.routine != path.routine || merged[*slot].path.line != path.line))
                slot = find_slot(forest->slots.at, mask, merged, path);
        }
        if (!*slot) {
            *slot = node->image = count;
            merged[count++] = (sm_callgrind_node){.path = path, .calls = node->calls, .self = node->self};
            continue;
        }
        node->image = *slot;
        merged[node->image].calls += node->calls;
        for (size_t column = 0; column < SM_CALLGRIND_XDEBUG_COLUMNS; column++)
            merged[node->image].self.of[column] += node->self.of[column];
    }
    forest->merged.count = count;
    return SM_OK;
}

__attribute__((noinline)) static sm_status merge(sm_callgrind_forest *forest)
{
    SM_TRY(merge_paths(forest));
    uint32_t end = (uint32_t)(forest->unchanged_nodes + forest->merged.count - 1);
    for (size_t i = forest->unchanged_roots; i < forest->roots.count; i++)
        forest->roots.at[i].node = end - forest->nodes.at[forest->roots.at[i].node].image;
    for (uint32_t row = 1; row < forest->merged.count; row++) {
        sm_callgrind_node *node = &forest->nodes.at[end - row];
        *node = forest->merged.at[row];
        node->path.parent = node->path.parent ? end - node->path.parent : 0;
    }
    forest->nodes.count = forest->merged_nodes = forest->unchanged_nodes = end;
    forest->unchanged_roots = forest->roots.count;
    return SM_OK;
}

/* A pass goes over no more old nodes than new ones, and twice as many roots, which bounds the work for each
 * call. */
static bool is_due(const sm_callgrind_forest *forest)
{
    size_t fresh = forest->nodes.count - forest->merged_nodes;
    return fresh >= PASS_NODES && fresh >= forest->merged_nodes - forest->unchanged_nodes &&
           2 * fresh >= forest->roots.count - forest->unchanged_roots;
}

sm_status sm_callgrind_forest_add(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs,
                                  const sm_callgrind_block *block)
{
    for (size_t column = 0; column < SM_CALLGRIND_XDEBUG_COLUMNS; column++) {
        forest->magnitudes[column] += sm_magnitude(block->self.of[column]);
        if (SM_UNLIKELY(forest->magnitudes[column] > INT64_MAX))
            return sm_sink_overflow(arcs->sink);
    }
    if (SM_UNLIKELY(forest->nodes.count == INT32_MAX))
        return sm_sink_fail(arcs->sink, SM_ERR_LIMIT,
                            "too many calls are waiting for their callers to return");

    size_t parked = 0;
    if (SM_UNLIKELY(forest->has_fibers || block->routine >= forest->switches.count ||
                    forest->switches.at[block->routine]))
        SM_TRY(sm_callgrind_fibers_follow(forest, arcs, block, &parked));
    size_t first = forest->roots.count - (block->calls.count - parked);
    for (size_t i = parked; i < block->calls.count; i++)
        sm_callgrind_forest_adopt(forest, first + i - parked, &block->calls.at[i]);
    if (SM_UNLIKELY(first < forest->unchanged_roots)) {
        forest->unchanged_roots = first;
        forest->unchanged_nodes = first ? forest->roots.at[first - 1].node + 1 : 0;
    }
    forest->roots.count = first;
    SM_TRY(SM_VEC_PUSH(&forest->roots,
                       (sm_callgrind_root){(uint32_t)forest->nodes.count,
                                           arcs->routines.rows.at[block->routine].name, block->total,
                                           .calls = block->calls.count & INT32_MAX}));
    SM_TRY(SM_VEC_PUSH(&forest->nodes,
                       (sm_callgrind_node){.path.routine = block->routine, .calls = 1, .self = block->self}));
    return SM_UNLIKELY(is_due(forest)) ? merge(forest) : SM_OK;
}

static void clear(sm_callgrind_forest *forest)
{
    forest->nodes.count = forest->roots.count = forest->latest.count = forest->parked = 0;
    forest->has_fibers = false;
    forest->searches = 0;
    SM_DICT_FINI(&forest->keys);
    forest->merged_nodes = forest->unchanged_roots = forest->unchanged_nodes = 0;
}

/* Xdebug puts all of a call's own cost on the function's first line. */
static sm_callgrind_place own_place(const sm_callgrind_arcs *arcs, uint32_t routine)
{
    const sm_profile *profile = arcs->sink->profile;
    sm_callgrind_place place = {.routine = routine};
    if (arcs->sink->options->lines)
        place.line =
            profile->functions.at[profile->frames.at[arcs->routines.frames.at[routine].row].function.row]
                .line;
    return place;
}

static sm_callgrind_place call_place(const sm_callgrind_forest *forest, const sm_callgrind_node *node)
{
    return (sm_callgrind_place){.routine = forest->nodes.at[node->path.parent].path.routine,
                                .line = node->path.line};
}

static sm_status push(sm_callgrind_arcs *arcs, sm_callgrind_place place, sm_stack_id *stack)
{
    sm_frame_id frame;
    SM_TRY(sm_callgrind_frame(&arcs->routines, arcs->sink->profile, place, &frame));
    return sm_profile_stack(arcs->sink->profile, *stack, frame, stack);
}

static sm_status load(sm_callgrind_arcs *arcs, const sm_callgrind_node *node, int64_t calls)
{
    return sm_callgrind_events_load(&arcs->events, arcs->sink, node->self.of, arcs->events.listed_count,
                                    calls);
}

/* A node's image is its stack. */
sm_status sm_callgrind_forest_to_samples(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs)
{
    sm_sink *sink = arcs->sink;
    SM_TRY(sm_callgrind_events_load(&arcs->events, sink, NULL, 0, 0)); /* even no calls are a metric */
    for (size_t i = forest->nodes.count; i-- > 0;) {
        sm_callgrind_node *node = &forest->nodes.at[i];
        sm_event event =
            sm_event_of((sm_stack_id){node->path.parent ? forest->nodes.at[node->path.parent].image : 0});
        event.labels = arcs->labels;
        if (node->path.parent && sink->options->lines) {
            event.stack = sink->profile->stacks.at[event.stack.row].parent;
            SM_TRY(push(arcs, call_place(forest, node), &event.stack));
        }
        SM_TRY(push(arcs, own_place(arcs, node->path.routine), &event.stack));
        node->image = event.stack.row;
        SM_TRY(load(arcs, node, node->calls));
        SM_TRY(sm_sink_sample(sink, arcs->events.type, &event, arcs->events.values.at));
    }
    clear(forest);
    return SM_OK;
}

sm_status sm_callgrind_forest_to_arcs(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs)
{
    sm_callgrind_node *nodes = forest->nodes.at;
    for (size_t i = 0; i < forest->nodes.count; i++) {
        SM_TRY(load(arcs, &nodes[i], 0));
        SM_TRY(sm_callgrind_arcs_self(arcs, own_place(arcs, nodes[i].path.routine), nodes[i].calls));
    }
    /* Children come first, so each `self` has grown into a total by its turn. */
    for (size_t i = 0; i < forest->nodes.count; i++) {
        const sm_callgrind_node *node = &nodes[i];
        if (!node->path.parent)
            continue;
        SM_TRY(load(arcs, node, node->calls));
        SM_TRY(sm_callgrind_arcs_call(arcs, call_place(forest, node), node->path.routine));
        for (size_t column = 0; column < SM_CALLGRIND_XDEBUG_COLUMNS; column++)
            nodes[node->path.parent].self.of[column] += node->self.of[column];
    }
    clear(forest);
    return SM_OK;
}

void sm_callgrind_forest_fini(sm_callgrind_forest *forest)
{
    SM_VEC_FINI(&forest->nodes);
    SM_VEC_FINI(&forest->roots);
    SM_VEC_FINI(&forest->slots);
    SM_VEC_FINI(&forest->merged);
    SM_VEC_FINI(&forest->switches);
    SM_DICT_FINI(&forest->keys);
    SM_VEC_FINI(&forest->latest);
}
