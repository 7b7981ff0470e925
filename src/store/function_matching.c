/* Finding the names that several functions share, and joining the functions of every other name. */
#include "store/function_matching.h"

#include "base/number.h"

/* By function. The caller frees it; NULL when memory is out. */
static bool *functions_in_use(const sm_profile *profile)
{
    bool *used = SM_NEW_ARRAY(bool, (size_t)profile->functions.count + profile->stacks.count);
    if (!used)
        return NULL;
    bool *reached = used + profile->functions.count;
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            reached[sums->keys.at[row].stack.row] = true;
    }
    for (uint32_t row = profile->stacks.count; row-- > 1;) {
        sm_stack stack = profile->stacks.at[row];
        reached[stack.parent.row] |= reached[row];
        used[profile->frames.at[stack.frame.row].function.row] |= reached[row];
    }
    return used;
}

static uint64_t hash_of(const sm_profile *profile, sm_string_id name)
{
    return sm_hash_bytes(sm_profile_text(profile, name).at, sm_profile_text(profile, name).size);
}

static int compare_hashes(const void *left, const void *right)
{
    return SM_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

sm_status sm_store_shared_names(const sm_profile *profile, sm_u64_vec *namesakes)
{
    size_t first = namesakes->count;
    bool *used = functions_in_use(profile);
    uint32_t *bearers = SM_NEW_ARRAY(uint32_t, profile->strings.count);
    sm_status status = used && bearers ? SM_OK : SM_ERR_MEMORY;
    for (uint32_t row = 1; !status && row < profile->functions.count; row++) {
        sm_string_id name = profile->functions.at[row].name;
        if (used[row] && ++bearers[name.row] == 2)
            status = SM_VEC_PUSH(namesakes, hash_of(profile, name));
    }
    if (namesakes->count > first)
        qsort(namesakes->at + first, namesakes->count - first, sizeof *namesakes->at, compare_hashes);
    free(used);
    free(bearers);
    return status;
}

static bool is_greater(const sm_profile *profile, const sm_function *a, const sm_function *b)
{
    int order = strverscmp(sm_profile_text(profile, a->file).at, sm_profile_text(profile, b->file).at);
    order = order
                ? order
                : strverscmp(sm_profile_text(profile, a->module).at, sm_profile_text(profile, b->module).at);
    order = order ? order : SM_ORDER(a->line, b->line);
    order = order ? order : SM_ORDER(a->column, b->column);
    return (order ? order
                  : sm_slice_compare(sm_profile_text(profile, a->link_name),
                                     sm_profile_text(profile, b->link_name))) > 0;
}

static sm_status unify(sm_profile *profile, const sm_u64_vec *namesakes, const bool *used, uint32_t *greatest)
{
    SM_DICT(uint64_t) shared = {0};
    sm_status status = SM_VEC_COVER(&profile->same_as, profile->functions.count);
    for (uint32_t i = 0, row; i < namesakes->count && !status; i++)
        status = SM_DICT_INTERN(&shared, &namesakes->at[i], &row);
    const sm_function *functions = profile->functions.at;
    for (uint32_t row = 1; row < profile->functions.count && !status; row++) {
        uint32_t *best = &greatest[functions[row].name.row];
        uint64_t hash = hash_of(profile, functions[row].name);
        if (used[row] && SM_DICT_FIND(&shared, &hash) == SM_DICT_MISSING &&
            (!*best || is_greater(profile, &functions[row], &functions[*best])))
            *best = row;
    }
    for (uint32_t row = 1; row < profile->functions.count && !status; row++) {
        uint32_t best = greatest[functions[row].name.row];
        profile->same_as.at[row] = best == row ? 0 : best;
    }
    SM_DICT_FINI(&shared);
    return status;
}

sm_status sm_store_match_functions(sm_profile *profile, const sm_u64_vec *namesakes)
{
    bool *used = functions_in_use(profile);
    uint32_t *greatest = SM_NEW_ARRAY(uint32_t, profile->strings.count);
    sm_status status = used && greatest ? unify(profile, namesakes, used, greatest) : SM_ERR_MEMORY;
    free(used);
    free(greatest);
    return status;
}
