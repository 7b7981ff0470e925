/* Matching ids by their leading bits. */
#include "load/run_search.h"

#include "model/runs.h"

/* With fewer, aliases would make short prefixes of the runs' own ids ambiguous. */
enum { MIN_ALIAS_DIGITS = 8 };

typedef struct sm_sought_run {
    const char *text;
    sm_run_id bits, mask;
    sm_run_id found;
    bool is_found, is_ambiguous;
} sought_run;

sm_status sm_run_search_init(sm_run_search *search, const sm_words *ids, sm_error *error)
{
    *search = (sm_run_search){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < ids->count; i++) {
        sought_run run = {.text = ids->at[i]};
        if (!sm_run_id_parse(sm_slice_of(run.text), &run.bits, &run.mask))
            return sm_fail(error, SM_ERR_ARGUMENT,
                           "--run takes a hexadecimal id that `stackmill runs` shows, or its start, not '%s'",
                           run.text);
        SM_TRY(SM_VEC_PUSH(&search->sought, run));
    }
    return SM_OK;
}

void sm_run_search_fini(sm_run_search *search)
{
    SM_VEC_FINI(&search->sought);
}

static bool begins(const sought_run *run, sm_run_id id)
{
    return (id.high & run->mask.high) == run->bits.high && (id.low & run->mask.low) == run->bits.low;
}

static bool begins_alias(const sought_run *run, sm_run_id alias)
{
    return sm_run_id_is_set(alias) && begins(run, alias) && strlen(run->text) >= MIN_ALIAS_DIGITS;
}

/* Runs that are found by one alias are not ambiguous, however many they are. */
static bool is_sought(sm_run_search *search, sm_run_id own, sm_run_aliases aliases)
{
    bool is_any = false;
    for (sought_run *run = search->sought.at; run < search->sought.at + search->sought.count; run++) {
        sm_run_id id = begins_alias(run, aliases.trace)     ? aliases.trace
                       : begins_alias(run, aliases.sampler) ? aliases.sampler
                                                            : own;
        if (!begins(run, id))
            continue;
        pthread_mutex_lock(&search->lock);
        run->is_ambiguous |= run->is_found && !sm_run_id_equal(run->found, id);
        run->found = id;
        run->is_found = is_any = true;
        pthread_mutex_unlock(&search->lock);
    }
    return is_any;
}

void sm_run_search_mark_others(sm_run_search *search, const sm_profile *profile,
                               const sm_extras_index *stored, bool *is_dropped)
{
    sm_alias_finder finder = {profile, .stored = stored};
    for (uint32_t run = 1; search->sought.count && run <= profile->run_count; run++)
        is_dropped[run] |=
            !is_sought(search, sm_profile_run(profile, run).id, sm_alias_finder_get(&finder, run));
}

sm_status sm_run_search_check(const sm_run_search *search, sm_error *error)
{
    for (const sought_run *run = search->sought.at; run < search->sought.at + search->sought.count; run++) {
        if (!run->is_found)
            return sm_fail(error, SM_ERR_NOT_FOUND,
                           "no run has an id that starts with %s; `stackmill runs` lists them", run->text);
        if (run->is_ambiguous)
            return sm_fail(error, SM_ERR_NOT_FOUND,
                           "--run %s is ambiguous: several ids start with it, so give more digits",
                           run->text);
    }
    return SM_OK;
}

sm_status sm_profile_drop_repeated_runs(sm_profile *profile)
{
    SM_DICT(sm_run_id) seen[SM_SIDES] = {0};
    bool *is_dropped = SM_NEW_ARRAY(bool, profile->run_count);
    sm_status status = is_dropped ? SM_OK : SM_ERR_MEMORY;
    for (uint32_t number = 1; !status && number <= profile->run_count; number++) {
        sm_run run = sm_profile_run(profile, number);
        uint32_t before = seen[run.side].count, row = 0;
        status = SM_DICT_INTERN(&seen[run.side], &run.id, &row);
        is_dropped[number] = row < before;
    }
    status = status ? status : sm_profile_drop_runs(profile, is_dropped);
    for (sm_side side = 0; side < SM_SIDES; side++)
        SM_DICT_FINI(&seen[side]);
    free(is_dropped);
    return status;
}
