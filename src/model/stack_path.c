/* With millions of stacks, every probe of the dictionary misses the cache, and most commands never look a
 * stack up again. Below a new stack all are new and take consecutive rows, so in a profile that starts empty
 * it is enough to index where such chains branch off. Tuned on the pprof benchmark. */
#include "model/stack_path.h"

#include "base/huge_pages.h"

enum { MAX_STACKS = 1 << 30, FIRST_SLOTS = 512, LANES = 8, ROWS_A_LINE = 8, ROWS_AHEAD = 128 };
enum { FIRST_STRIDING_ROWS = 1 << 16, LAST_STRIDING_ROWS = 1 << 21 };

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
    if (path->branch_count++ >= path->branch_mask / 3 * 2 || !path->branches)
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
    /* Room that is not used costs no memory, but each copy on the way there does. */
    size_t stride = first >= FIRST_STRIDING_ROWS && first < LAST_STRIDING_ROWS ? 8 : 1;
    if (first + count > path->capacity)
        SM_TRY(sm_vec_grow(&profile->stacks.at, &path->capacity, (first + count) * stride, sizeof(sm_stack)));
    sm_stack *rows = profile->stacks.at + first;
    __builtin_prefetch(first + ROWS_AHEAD < path->capacity ? rows + ROWS_AHEAD : rows, 1);
    for (uint32_t i = 0; i < count; parent = first + i++) {
        rows[i] = (sm_stack){{parent}, {frames[i]}};
        steps[i] = (sm_stack_step){frames[i], first + i};
    }
    profile->stacks.index.capacity = profile->stacks.count = first + (uint32_t)count;
    return add_branch(path, profile->stacks.at, first);
}

/* `found` is NULL, or by frame: its stack, or 0 from where on that is not known. */
static inline sm_status extend(sm_stack_path *path, sm_profile *profile, size_t shared,
                               const uint32_t *frames, const uint32_t *found, size_t count, sm_stack_id *id)
{
    if (profile->stacks.count == 1 && count) {
        free(profile->stacks.index.slots);
        profile->stacks.index = (sm_dict_index){.capacity = 1};
        path->capacity = 1;
    }
    SM_TRY(SM_VEC_RESERVE(&path->steps, shared + count + 1));
    sm_stack_step *steps = path->steps.at + shared;
    size_t done = 0, known = count < path->steps.count - shared ? count : path->steps.count - shared;
    for (; found && done < count && found[done]; done++, known = 0)
        steps[done] = (sm_stack_step){frames[done], found[done]};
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
    return extend(path, profile, 0, frames, NULL, count, id);
}

/* Following one stack is a series of waits for memory. So a list is cut into lanes, which take turns to
 * follow their stacks as far as those exist: one stops wherever it has to fetch something. */
typedef struct lane {
    size_t stack, end; /* in the list */
    uint32_t position; /* in its frames */
    uint32_t *path;    /* by depth: what is found of this stack */
    uint32_t depth;
    uint32_t next; /* the row that may go on with it, or 0 while the slot of `hash` is fetched */
    uint32_t hash;
    bool is_branch; /* `next` came from that slot */
} lane;

/* Goes on to the next stack whose shared frames were found. */
static void leave_stack(lane *l, const sm_stack_list *list)
{
    while (++l->stack < l->end && list->shared[l->stack] > l->depth)
        continue;
    if (l->stack == l->end)
        return;
    l->depth = list->shared[l->stack];
    l->position = list->starts[l->stack];
    l->next = l->path[l->depth] + 1;
    l->is_branch = false;
}

/* False if the slots have no such hash. Otherwise it starts to fetch the chain there. */
static bool probe(lane *l, const sm_stack_path *path, const sm_profile *profile)
{
    uint32_t at = l->hash & path->branch_mask;
    while (path->branches[at].stack && path->branches[at].hash != l->hash)
        at = (at + 1) & path->branch_mask;
    l->next = path->branches[at].stack;
    l->is_branch = true;
    __builtin_prefetch(&profile->stacks.at[l->next]);
    __builtin_prefetch(
        &profile->stacks.at[l->next + ROWS_A_LINE < profile->stacks.count ? l->next + ROWS_A_LINE : 0]);
    return l->next;
}

/* It gives a stack up where two hashes are alike; extend() finds the rest. */
static void take_turn(lane *l, const sm_stack_path *path, const sm_profile *profile,
                      const sm_stack_list *list)
{
    if (!l->next) {
        if (probe(l, path, profile))
            return;
        leave_stack(l, list);
    }
    for (; l->stack < l->end; leave_stack(l, list)) {
        uint32_t position = l->position, end = list->starts[l->stack + 1], *to = l->path + l->depth;
        sm_stack key = {{*to}, {0}};
        for (uint32_t row = l->next; position < end; row++) {
            key.frame.row = list->frames[position];
            if (row >= profile->stacks.count || memcmp(&profile->stacks.at[row], &key, sizeof key) != 0)
                break;
            key.parent.row = *++to = path->found.at[position++] = row;
        }
        bool was_misled = l->is_branch && position == l->position;
        l->depth += position - l->position;
        l->position = position;
        if (position < end && !was_misled) {
            l->next = 0;
            l->hash = sm_dict_hash(&key, sizeof key);
            __builtin_prefetch(&path->branches[l->hash & path->branch_mask]);
            return;
        }
    }
}

static sm_status find_ahead(sm_stack_path *path, const sm_profile *profile, const sm_stack_list *list)
{
    lane lanes[LANES];
    SM_TRY(SM_VEC_RESERVE(&path->lane_paths, list->starts[list->count] + LANES));
    for (size_t i = 0, first = 0, end = 0; i < LANES; i++, first = end) {
        while (end < list->count && (end < list->count * (i + 1) / LANES || list->shared[end]))
            end++;
        lanes[i] =
            (lane){first, end, list->starts[first], path->lane_paths.at + list->starts[first] + i, .next = 1};
        lanes[i].path[0] = 0;
    }
    for (bool is_busy = true; is_busy;) {
        is_busy = false;
        for (lane *l = lanes; l < lanes + LANES; l++) {
            if (l->stack < l->end)
                take_turn(l, path, profile, list);
            is_busy |= l->stack < l->end;
        }
    }
    return SM_OK;
}

sm_status sm_stack_path_intern_all(sm_stack_path *path, sm_profile *profile, const sm_stack_list *list,
                                   sm_stack_id *ids)
{
    path->found.count = 0;
    SM_TRY(SM_VEC_COVER(&path->found, (size_t)list->starts[list->count] + 1));
    if (path->branches && !profile->stacks.index.slots)
        SM_TRY(find_ahead(path, profile, list));
    for (size_t i = 0; i < list->count; i++) {
        uint32_t start = list->starts[i];
        SM_TRY(extend(path, profile, list->shared[i], list->frames + start, path->found.at + start,
                      list->starts[i + 1] - start, &ids[i]));
    }
    return SM_OK;
}
