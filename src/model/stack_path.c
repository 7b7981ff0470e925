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

sm_status sm_stack_path_extend(sm_stack_path *path, sm_profile *profile, size_t shared,
                               const uint32_t *frames, size_t count, sm_stack_id *id)
{
    if (profile->stacks.count == 1 && count) {
        free(profile->stacks.index.slots);
        profile->stacks.index = (sm_dict_index){.capacity = 1};
        path->capacity = 1;
    }
    SM_TRY(SM_VEC_RESERVE(&path->steps, shared + count + 1));
    sm_stack_step *steps = path->steps.at + shared;
    size_t done = 0, known = count < path->steps.count - shared ? count : path->steps.count - shared;
    while (done < known && steps[done].frame == frames[done])
        done++;
    path->steps.count = shared + done;
    bool has_own_index = path->capacity && !profile->stacks.index.slots;
    sm_stack_id stack = {shared + done ? path->steps.at[shared + done - 1].stack : 0};
    for (; done < count; done++) {
        uint32_t parent = stack.row;
        if (!has_own_index) {
            SM_TRY(sm_profile_stack(profile, stack, (sm_frame_id){frames[done]}, &stack));
        } else if ((stack.row = find_child(path, profile, parent, frames[done])) == SM_DICT_MISSING) {
            SM_TRY(add_chain(path, profile, parent, frames + done, count - done, steps + done));
            stack.row = steps[count - 1].stack;
            break;
        }
        steps[done] = (sm_stack_step){frames[done], stack.row};
    }
    path->steps.count = shared + count;
    *id = stack;
    return SM_OK;
}

sm_status sm_stack_path_intern(sm_stack_path *path, sm_profile *profile, const uint32_t *frames, size_t count,
                               sm_stack_id *id)
{
    return sm_stack_path_extend(path, profile, 0, frames, count, id);
}
