/* Matching ids by their leading bits. */
#include "load/run_search.h"

#include "base/number.h"
#include "model/run_parts.h"
#include "model/runs.h"

enum { HALF_DIGITS = 16, ID_DIGITS = 32 };
/* With fewer, the sampler's ids, which `runs` does not show, would make short prefixes ambiguous. */
enum { MIN_SAMPLER_DIGITS = 8 };

typedef struct sm_sought_run {
    const char *text;
    sm_run_id bits, mask;
    sm_run_id found;
    bool is_found, is_ambiguous;
} sought_run;

static bool parse_id(sm_slice text, sm_run_id *bits, sm_run_id *mask)
{
    *bits = *mask = (sm_run_id){0};
    for (size_t i = 0; i < text.size; i++) {
        uint64_t digit;
        if (i == ID_DIGITS || !sm_parse_hex((sm_slice){text.at + i, 1}, &digit))
            return false;
        size_t shift = 4 * (HALF_DIGITS - 1 - i % HALF_DIGITS);
        *(i < HALF_DIGITS ? &bits->high : &bits->low) |= digit << shift;
        *(i < HALF_DIGITS ? &mask->high : &mask->low) |= UINT64_C(0xf) << shift;
    }
    return text.size > 0;
}

sm_status sm_run_search_init(sm_run_search *search, const sm_words *ids, sm_error *error)
{
    *search = (sm_run_search){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < ids->count; i++) {
        sought_run run = {.text = ids->at[i]};
        if (!parse_id(sm_slice_of(run.text), &run.bits, &run.mask))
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

/* `samplers` is the id that our sampler gave the run, or NULL. */
static bool is_sought(sm_run_search *search, sm_run_id id, const sm_run_id *samplers)
{
    bool is_any = false;
    for (sought_run *run = search->sought.at; run < search->sought.at + search->sought.count; run++) {
        if (!begins(run, id) &&
            !(samplers && begins(run, *samplers) && strlen(run->text) >= MIN_SAMPLER_DIGITS))
            continue;
        pthread_mutex_lock(&search->lock);
        run->is_ambiguous |= run->is_found && !sm_run_id_equal(run->found, id);
        run->found = id;
        run->is_found = is_any = true;
        pthread_mutex_unlock(&search->lock);
    }
    return is_any;
}

/* `*next` moves past the properties of the source. */
static bool find_samplers_id(const sm_profile *profile, uint32_t source, size_t *next, sm_run_id *id)
{
    bool is_found = false;
    for (; *next < profile->properties.count && profile->properties.at[*next].source <= source; ++*next) {
        const sm_property *property = &profile->properties.at[*next];
        if (sm_slice_is(sm_profile_text(profile, property->key), SM_PROPERTY_RUN_ID))
            is_found = parse_id(sm_profile_text(profile, property->text), id, &(sm_run_id){0});
    }
    return is_found;
}

void sm_run_search_mark_others(sm_run_search *search, const sm_profile *profile, bool *is_dropped)
{
    size_t next_property = 0;
    for (uint32_t source = 0, run = 1; search->sought.count && source < profile->sources.count; source++) {
        sm_run_id samplers;
        bool is_sampled = find_samplers_id(profile, source, &next_property, &samplers);
        for (uint32_t end = run + profile->sources.at[source].runs; run < end; run++)
            is_dropped[run] |=
                !is_sought(search, sm_profile_run(profile, run).id, is_sampled ? &samplers : NULL);
    }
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
