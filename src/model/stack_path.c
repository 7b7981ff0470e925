/* With millions of stacks every probe of the dictionary misses the cache, and each waits for the one before.
 * So this probes only where a stack branches off the known ones. Tuned on the pprof benchmark. */
#include "model/stack_path.h"

/* Rows that were added together follow each other, so a child is most often in the next row. */
static uint32_t find_child(const sm_profile *profile, uint32_t parent, uint32_t frame)
{
    sm_stack key = {{parent}, {frame}};
    uint32_t next = parent + 1;
    if (next < profile->stacks.count && memcmp(&profile->stacks.at[next], &key, sizeof key) == 0)
        return next;
    return SM_DICT_FIND(&profile->stacks, &key);
}

/* Below a new stack all are new, so their rows are known ahead and their slots can be fetched together. */
static sm_status add_chain(sm_profile *profile, uint32_t parent, const uint32_t *frames, size_t count,
                           sm_stack_step *steps)
{
    uint32_t first = profile->stacks.count;
    SM_TRY(SM_DICT_RESERVE(&profile->stacks, first + count));
    sm_stack *rows = profile->stacks.at + first;
    sm_dict_index index = profile->stacks.index;
    for (uint32_t i = 0; i < count; parent = first + i++) {
        sm_stack stack = {{parent}, {frames[i]}};
        __builtin_prefetch(&index.slots[sm_dict_hash(&stack, sizeof stack) & index.mask], 1);
        rows[i] = stack;
        steps[i] = (sm_stack_step){frames[i], first + i};
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = sm_dict_hash(&rows[i], sizeof *rows);
        while (index.slots[at & index.mask])
            at++;
        index.slots[at & index.mask] = first + i + 1;
    }
    profile->stacks.count += (uint32_t)count;
    return SM_OK;
}

sm_status sm_stack_path_intern(sm_stack_path *path, sm_profile *profile, const uint32_t *frames, size_t count,
                               sm_stack_id *id)
{
    SM_TRY(SM_VEC_RESERVE(&path->steps, count));
    sm_stack_step *steps = path->steps.at;
    size_t depth = 0, known = count < path->steps.count ? count : path->steps.count;
    while (depth < known && steps[depth].frame == frames[depth])
        depth++;
    uint32_t stack = depth ? steps[depth - 1].stack : 0;
    for (; depth < count; depth++) {
        uint32_t child = find_child(profile, stack, frames[depth]);
        if (child == SM_DICT_MISSING)
            break;
        stack = child;
        steps[depth] = (sm_stack_step){frames[depth], stack};
    }
    path->steps.count = depth;
    if (depth < count)
        SM_TRY(add_chain(profile, stack, frames + depth, count - depth, steps + depth));
    path->steps.count = count;
    id->row = count ? steps[count - 1].stack : 0;
    return SM_OK;
}
