/* A store's filter, ids and fairness, applied to one file. */
#include "load/file_choice.h"

#include "load/file_labels.h"
#include "model/rewrite.h"
#include "model/runs.h"
#include "store/times.h"

static bool has_passing_row(const sm_profile *profile, uint32_t run, const bool *passing)
{
    bool has_rows = false;
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        sm_row_range rows = sm_sums_of_runs(sums, run, run);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            if (sm_sums_is_zero(sums, row))
                continue;
            if (passing[sums->keys.at[row].labels.row])
                return true;
            has_rows = true;
        }
    }
    return !has_rows && passing[sm_profile_run(profile, run).labels.row];
}

static bool do_all_rows_pass(const sm_profile *profile, const bool *passing)
{
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++) {
            if (!passing[sums->keys.at[row].labels.row])
                return false;
        }
    }
    return true;
}

static sm_status keep_passing_rows(sm_profile *profile, const bool *passing)
{
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sum_key *keys = rewrite.old[part].keys.at;
        for (uint32_t row = 0; !status && row < rewrite.old[part].keys.count; row++) {
            if (passing[keys[row].labels.row])
                status = sm_rewrite_carry(&rewrite, part, row, part, keys[row], SM_CARRY_ALL);
        }
    }
    sm_rewrite_fini(&rewrite);
    return status;
}

static sm_status keep_passing_events(sm_events *table, const bool *passing)
{
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, table->count), count = 0;
    if (!rows)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < table->count; row++) {
        rows[count] = row;
        count += passing[sm_events_get(table, SM_EVENT_LABELS, row)];
    }
    sm_status status = count == table->count ? SM_OK : sm_events_gather(table, rows, count);
    free(rows);
    return status;
}

static void mark_by_filter(const sm_file_choice *choice, const sm_store_filter *filter,
                           const sm_profile *profile, const bool *passing, bool *is_dropped)
{
    for (uint32_t run = 1; run <= profile->run_count; run++) {
        int64_t start_ns = sm_profile_run(profile, run).start_ns;
        is_dropped[run] |=
            !sm_store_filter_covers(filter, start_ns ? start_ns / SM_NS_PER_S : choice->words->now_s) ||
            (passing && !has_passing_row(profile, run, passing));
    }
}

static uint32_t mark_unfair(sm_unfair_runs rule, const sm_profile *profile, bool *is_dropped)
{
    bool drops = rule == SM_DROP_UNFAIR;
    for (uint32_t run = 1; rule == SM_DROP_UNFAIR_BESIDE_FAIR && !drops && run <= profile->run_count; run++)
        drops = !is_dropped[run] && sm_profile_is_fair_run(profile, run);
    uint32_t count = 0;
    for (uint32_t run = 1; drops && run <= profile->run_count; run++) {
        if (!is_dropped[run] && !sm_profile_is_fair_run(profile, run))
            count += is_dropped[run] = true;
    }
    return count;
}

static sm_status apply(sm_file_choice *choice, sm_side side, sm_profile *profile, const bool *passing,
                       bool *is_dropped)
{
    sm_run_search_mark_others(&choice->search, profile, NULL, is_dropped);
    mark_by_filter(choice, &choice->filters[side], profile, passing, is_dropped);
    uint32_t count = 0;
    for (uint32_t run = 1; run <= profile->run_count; run++)
        count += !is_dropped[run];
    choice->chosen[side] += count;
    uint32_t unfair = mark_unfair(choice->unfair, profile, is_dropped);
    choice->dropped_as_unfair += unfair;
    /* Damage may have cost the file the very runs that were wanted, so that is still told. */
    if (count == unfair && profile->run_count && !sm_profile_is_damaged(profile)) {
        sm_profile_clear(profile);
        return SM_OK;
    }
    SM_TRY(sm_profile_drop_runs(profile, is_dropped));
    for (size_t i = 0; passing && i < profile->tables.count; i++)
        SM_TRY(keep_passing_events(&profile->tables.at[i], passing));
    return !passing || do_all_rows_pass(profile, passing) ? SM_OK : keep_passing_rows(profile, passing);
}

static sm_status choose(void *context, const sm_path *path, sm_profile *profile, sm_error *error)
{
    sm_file_choice *choice = context;
    sm_side side = choice->words->sides[SM_BEFORE] ? (sm_side)path->operand : SM_BEFORE;
    bool *is_dropped = SM_NEW_ARRAY(bool, profile->run_count), *passing = NULL;
    sm_status status = is_dropped ? SM_OK : SM_ERR_MEMORY;
    if (!status && choice->filters[side].tests.count) {
        passing = SM_NEW_ARRAY(bool, profile->labels.count);
        status =
            passing ? sm_file_labels_test(&choice->filters[side], profile, passing, error) : SM_ERR_MEMORY;
    }
    status = status ? status : apply(choice, side, profile, passing, is_dropped);
    free(is_dropped);
    free(passing);
    return status;
}

static bool has_range(const sm_store_filter *filter)
{
    return filter->since_s || filter->until_s < SM_STORE_END_S;
}

static bool chooses(const sm_store_filter *filter)
{
    return has_range(filter) || filter->tests.count;
}

sm_status sm_file_choice_init(sm_file_choice *choice, const sm_load_options *options, sm_unfair_runs unfair,
                              sm_run_options *of_runs, sm_error *error)
{
    const sm_store_choice *words = &options->store;
    *choice = (sm_file_choice){words, .unfair = unfair};
    SM_TRY(sm_run_search_init(&choice->search, &options->run_ids, error));
    sm_run_detail detail = unfair ? SM_RUNS_KEYED : SM_RUNS_PLAIN;
    for (sm_side side = 0; side < SM_SIDES; side++) {
        sm_store_filter *filter = &choice->filters[side];
        SM_TRY(sm_store_choice_filter(words, words->sides[side] ? side : SM_SIDES, filter, error));
        detail = chooses(filter) ? SM_RUNS_LABELLED : detail;
        of_runs->wants_times |= has_range(filter);
    }
    detail = options->run_ids.count ? SM_RUNS_IDENTIFIED : detail;
    if (detail) {
        of_runs->detail = detail > of_runs->detail ? detail : of_runs->detail;
        of_runs->choose = choose;
        of_runs->context = choice;
    }
    return SM_OK;
}

sm_status sm_file_choice_check(const sm_file_choice *choice, sm_error *error)
{
    const sm_store_choice *words = choice->words;
    SM_TRY(sm_run_search_check(&choice->search, error));
    for (sm_side side = 0; side < (words->sides[SM_BEFORE] ? SM_SIDES : 1); side++) {
        if (choice->chosen[side] || !chooses(&choice->filters[side]))
            continue;
        sm_error_set(error, "the input has no run that matches");
        const char *const given[][2] = {{side == SM_BEFORE ? "before" : "after", words->sides[side]},
                                        {"since", words->since},
                                        {"until", words->until}};
        for (size_t i = 0; i < SM_COUNT(given); i++) {
            if (given[i][1])
                sm_error_append(error, " --%s %s", given[i][0], given[i][1]);
        }
        for (size_t i = 0; i < words->labels.count; i++)
            sm_error_append(error, " --label %s", words->labels.at[i]);
        sm_error_append(error, " (`stackmill runs` shows their times and labels)");
        return SM_ERR_NOT_FOUND;
    }
    return SM_OK;
}

void sm_file_choice_fini(sm_file_choice *choice)
{
    sm_run_search_fini(&choice->search);
    for (sm_side side = 0; side < SM_SIDES; side++)
        sm_store_filter_fini(&choice->filters[side]);
}
