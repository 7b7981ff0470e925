/* With millions of stacks, every probe of the dictionary misses the cache, and most commands never look a
 * stack up again. Below a new stack all are new and take consecutive rows, so in a profile that starts empty
 * it is enough to index where such chains branch off. Tuned on the pprof benchmark. */
#include "model/stack_path.h"

#include "base/huge_pages.h"

enum { MAX_STACKS = 1 << 30, FIRST_SLOTS = 512 };

/* SM_DICT_MISSING if there is none. */
static uint32_t find_child(const sm_stack_path *path, const sm_profile *profile, uint32_t parent,
                           uint32_t frame)
{
    sm_stack key = {{parent}, {frame}};
    uint32_t next = parent + 1;
    if (next < profile->stacks.count && memcmp(&profile->stacks.at[next], &key, sizeof key) == 0)
        return next;
    if (!path->branches)
        return SM_DICT_MISSING;
    for (uint32_t hash = sm_dict_hash(&key, sizeof key), at = hash;; at++) {
        sm_stack_branch branch = path->branches[at & path->branch_mask];
        if (!branch.stack)
            return SM_DICT_MISSING;
        if (branch.hash == hash && memcmp(&profile->stacks.at[branch.stack], &key, sizeof key) == 0)
            return branch.stack;
    }
}

static void place(const sm_stack_path *path, sm_stack_branch branch)
{
    uint32_t at = branch.hash;
    while (path->branches[at & path->branch_mask].stack)
        at++;
    path->branches[at & path->branch_mask] = branch;
}

static sm_status grow_branches(sm_stack_path *path)
{
    sm_stack_branch *old = path->branches;
    size_t old_slots = old ? (size_t)path->branch_mask + 1 : 0, slots = old ? old_slots * 2 : FIRST_SLOTS;
    sm_stack_branch *fresh = sm_huge_pages_offer(SM_NEW_ARRAY(sm_stack_branch, slots));
    if (!fresh)
        return SM_ERR_MEMORY;
    path->branches = fresh;
    path->branch_mask = (uint32_t)(slots - 1);
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].stack)
            place(path, old[i]);
    }
    free(old);
    return SM_OK;
}

static sm_status add_branch(sm_stack_path *path, const sm_stack *stacks, uint32_t row)
{
    if (path->branch_count++ >= path->branch_mask / 3 * 2)
        SM_TRY(grow_branches(path));
    place(path, (sm_stack_branch){sm_dict_hash(&stacks[row], sizeof *stacks), row});
    return SM_OK;
}

/* A dictionary that looks full builds its index afresh when the next row is interned. */
static sm_status add_chain(sm_stack_path *path, sm_profile *profile, uint32_t parent, const uint32_t *frames,
                           size_t count, sm_stack_step *steps)
{
    uint32_t first = profile->stacks.count;
    if (first + count > MAX_STACKS)
        return SM_ERR_MEMORY;
    if (first + count > path->capacity)
        SM_TRY(sm_vec_grow(&profile->stacks.at, &path->capacity, first + count, sizeof(sm_stack)));
    sm_stack *rows = profile->stacks.at + first;
    for (uint32_t i = 0; i < count; parent = first + i++) {
        rows[i] = (sm_stack){{parent}, {frames[i]}};
        steps[i] = (sm_stack_step){frames[i], first + i};
    }
    profile->stacks.index.capacity = profile->stacks.count = first + (uint32_t)count;
    return add_branch(path, profile->stacks.at, first);
}

/* Each of these fills `steps` from `depth` on. */

static sm_status extend_unindexed(sm_stack_path *path, sm_profile *profile, const uint32_t *frames,
                                  size_t count, size_t depth)
{
    sm_stack_step *steps = path->steps.at;
    for (uint32_t parent = depth ? steps[depth - 1].stack : 0; depth < count; depth++) {
        uint32_t child = find_child(path, profile, parent, frames[depth]);
        if (child == SM_DICT_MISSING)
            return add_chain(path, profile, parent, frames + depth, count - depth, steps + depth);
        steps[depth] = (sm_stack_step){frames[depth], child};
        parent = child;
    }
    return SM_OK;
}

static sm_status extend_indexed(sm_stack_step *steps, sm_profile *profile, const uint32_t *frames,
                                size_t count, size_t depth)
{
    for (sm_stack_id stack = {depth ? steps[depth - 1].stack : 0}; depth < count; depth++) {
        SM_TRY(sm_profile_stack(profile, stack, (sm_frame_id){frames[depth]}, &stack));
        steps[depth] = (sm_stack_step){frames[depth], stack.row};
    }
    return SM_OK;
}

sm_status sm_stack_path_intern(sm_stack_path *path, sm_profile *profile, const uint32_t *frames, size_t count,
                               sm_stack_id *id)
{
    if (profile->stacks.count == 1 && count) {
        free(profile->stacks.index.slots);
        profile->stacks.index = (sm_dict_index){.capacity = 1};
        path->capacity = 1;
    }
    SM_TRY(SM_VEC_RESERVE(&path->steps, count));
    sm_stack_step *steps = path->steps.at;
    size_t depth = 0, known = count < path->steps.count ? count : path->steps.count;
    while (depth < known && steps[depth].frame == frames[depth])
        depth++;
    path->steps.count = depth;
    bool has_own_index = path->capacity && !profile->stacks.index.slots;
    SM_TRY(has_own_index ? extend_unindexed(path, profile, frames, count, depth)
                         : extend_indexed(steps, profile, frames, count, depth));
    path->steps.count = count;
    id->row = count ? steps[count - 1].stack : 0;
    return SM_OK;
}
