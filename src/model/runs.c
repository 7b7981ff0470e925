/* Operations on whole runs. */
#include "model/runs.h"

#include <stdio.h>

#include "model/labels.h"
#include "model/rewrite.h"

#define SUM_OF "the sum of "

/* What all the sources with runs have in common. */
static sm_status describe_sum(sm_profile *profile, sm_source *sum, size_t *count)
{
    for (sm_source *s = profile->sources.at; s < profile->sources.at + profile->sources.count; s++) {
        if (!s->runs)
            continue;
        if (!(*count)++)
            *sum = *s;
        if (s->format.row != sum->format.row)
            SM_TRY(sm_profile_string(profile, SM_SLICE("mixed"), &sum->format));
        sum->producer.row *= s->producer.row == sum->producer.row;
        sum->period *= s->period == sum->period && s->period_unit.row == sum->period_unit.row;
        sum->start_ns = s->start_ns < sum->start_ns ? s->start_ns : sum->start_ns;
        sum->detail |= s->detail;
        sum->marks_recursion &= s->marks_recursion;
        s->runs = 0;
    }
    char name[64];
    snprintf(name, sizeof name, SUM_OF "%zu inputs", *count);
    sum->duration_ns = 0;
    sum->runs = 1;
    return sm_profile_string(profile, sm_slice_of(name), &sum->path);
}

bool sm_source_is_sum(const sm_profile *profile, uint32_t source)
{
    return sm_slice_starts(sm_profile_text(profile, profile->sources.at[source].path), SUM_OF);
}

static sm_status add_sum_source(sm_profile *profile)
{
    sm_source sum = {0};
    size_t count = 0;
    SM_TRY(describe_sum(profile, &sum, &count));
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++)
        SM_TRY(SM_VEC_PUSH(&profile->offers, (sm_offer){(uint32_t)profile->sources.count, m}));
    return SM_VEC_PUSH(&profile->sources, sum);
}

sm_status sm_profile_join_runs(sm_profile *profile)
{
    if (profile->runs.count)
        profile->runs.at[0].size = 1;
    if (profile->run_count <= 1)
        return SM_OK;
    profile->runs.count = 0;
    profile->run_count = 1;
    if (profile->sources.count == 1)
        profile->sources.at[0].runs = 1;
    else
        SM_TRY(add_sum_source(profile));
    return sm_profile_collapse(profile, true, false);
}

bool sm_profile_keeps_runs(const sm_profile *profile)
{
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        if (sums->keys.count && !sums->keys.at[0].run)
            return false;
    }
    return true;
}

sm_status sm_profile_set_run_size(sm_profile *profile, uint32_t number, int64_t size)
{
    sm_run run = sm_profile_run(profile, number);
    run.size = size;
    return sm_profile_set_run(profile, number, run);
}

bool sm_profile_has_run_sizes(const sm_profile *profile)
{
    for (size_t i = 0; i < profile->runs.count; i++) {
        if (profile->runs.at[i].size != 1)
            return true;
    }
    return false;
}

int64_t sm_profile_size_of_runs(const sm_profile *profile, sm_run_range runs)
{
    int64_t size = 0;
    for (uint32_t run = runs.first; run <= runs.last; run++) {
        if (__builtin_add_overflow(size, sm_profile_run_size(profile, run), &size))
            return INT64_MAX;
    }
    return size;
}

/* Leaves `*labels` as it is if the run has no row with a value. */
static sm_status find_shared_labels(sm_profile *profile, uint32_t run, sm_labels_id *labels, bool *has_rows)
{
    sm_labels_id last = SM_NO_LABELS;
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        sm_row_range rows = sm_sums_of_runs(sums, run, profile->run_count > 1 ? run : 0);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            if ((*has_rows && sums->keys.at[row].labels.row == last.row) || sm_sums_is_zero(sums, row))
                continue;
            last = sums->keys.at[row].labels;
            if (!*has_rows)
                *labels = last;
            *has_rows = true;
            SM_TRY(sm_labels_intersect(profile, labels, last));
            if (!labels->row)
                return SM_OK;
        }
    }
    return SM_OK;
}

/* A request too short to sample still counts in a mean, so the sampler gives its labels as properties.
 * `*next` moves past those of the source. */
static sm_status read_label_properties(sm_profile *profile, uint32_t source, size_t *next, sm_labels_id *set)
{
    SM_VEC(sm_label) labels = {0};
    sm_status status = SM_OK;
    for (; !status && *next < profile->properties.count && profile->properties.at[*next].source <= source;
         ++*next) {
        sm_property property = profile->properties.at[*next];
        sm_slice value = sm_profile_text(profile, property.text), key;
        if (!sm_slice_is(sm_profile_text(profile, property.key), "label") ||
            !sm_slice_next(&value, '=', &key) || !value.at)
            continue;
        sm_label label = {0};
        status = sm_label_set_text(&label, profile, key, value);
        status = status ? status : SM_VEC_PUSH(&labels, label);
    }
    status = status ? status : sm_profile_labels(profile, labels.at, labels.count, set);
    SM_VEC_FINI(&labels);
    return status;
}

sm_status sm_profile_find_run_labels(sm_profile *profile)
{
    size_t next_property = 0;
    for (uint32_t source = 0, number = 1; source < profile->sources.count; source++) {
        sm_labels_id noted;
        SM_TRY(read_label_properties(profile, source, &next_property, &noted));
        for (uint32_t end = number + profile->sources.at[source].runs; number < end; number++) {
            sm_run run = sm_profile_run(profile, number);
            bool has_rows = false;
            SM_TRY(find_shared_labels(profile, number, &run.labels, &has_rows));
            if (!has_rows && !run.labels.row)
                run.labels = noted;
            SM_TRY(sm_profile_set_run(profile, number, run));
        }
    }
    return SM_OK;
}

bool sm_profile_is_fair_run(const sm_profile *profile, uint32_t run)
{
    const sm_label *kept =
        sm_profile_find_label(profile, sm_profile_run(profile, run).labels, SM_SLICE(SM_LABEL_KEPT));
    return !kept || sm_slice_is(sm_profile_text(profile, kept->text), SM_KEPT_AT_RANDOM);
}

static sm_status total_run(sm_rewrite *rewrite, uint32_t run)
{
    sm_profile *profile = rewrite->profile;
    uint32_t target;
    SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, (sm_sum_key){.run = run}, &target));
    for (const sm_sums *sums = rewrite->old; sums <= rewrite->old + SM_PART_COSTS; sums++) {
        sm_row_range rows = sm_sums_of_runs(sums, run, run);
        for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++) {
            int64_t total = 0;
            for (uint32_t row = rows.begin; row < rows.end; row++)
                total += sm_sums_value(sums, m, row);
            SM_TRY(sm_profile_add(profile, SM_PART_SAMPLES, target, m, total));
        }
    }
    return SM_OK;
}

sm_status sm_profile_total_runs(sm_profile *profile)
{
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (uint32_t run = 1; !status && run <= profile->run_count; run++)
        status = total_run(&rewrite, run);
    sm_rewrite_fini(&rewrite);
    return status;
}

sm_status sm_profile_show_empty_runs(sm_profile *profile)
{
    bool *has_rows = SM_NEW_ARRAY(bool, profile->run_count), adds = false;
    sm_status status = has_rows ? SM_OK : SM_ERR_MEMORY;
    for (const sm_sums *sums = profile->parts; !status && sums < profile->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            has_rows[sums->keys.at[row].run] = true;
    }
    for (uint32_t run = 1; !status && run <= profile->run_count; run++) {
        sm_sum_key key = {SM_STACK_ROOT, sm_profile_run(profile, run).labels, run};
        adds |= !has_rows[run];
        status = has_rows[run] ? SM_OK : sm_profile_row(profile, SM_PART_SAMPLES, key, &(uint32_t){0});
    }
    free(has_rows);
    return status || !adds ? status : sm_profile_sort_runs(profile);
}

/* A counting sort. `next` is zeroed, and `order` has a place for each row. */
static sm_status carry_in_order(sm_rewrite *rewrite, sm_part part, uint32_t *next, uint32_t *order)
{
    const sm_sum_key *keys = rewrite->old[part].keys.at;
    uint32_t count = rewrite->old[part].keys.count;
    for (uint32_t row = 0; row < count; row++)
        next[keys[row].run + 1]++;
    for (uint32_t run = 0; run < rewrite->profile->run_count; run++)
        next[run + 1] += next[run];
    for (uint32_t row = 0; row < count; row++)
        order[next[keys[row].run]++] = row;
    for (uint32_t i = 0; i < count; i++)
        SM_TRY(sm_rewrite_carry(rewrite, part, order[i], part, keys[order[i]], SM_CARRY_ALL));
    return SM_OK;
}

sm_status sm_profile_sort_runs(sm_profile *profile)
{
    if (profile->run_count <= 1)
        return SM_OK;
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (sm_part part = 0; !status && part < SM_PART_COUNT; part++) {
        uint32_t *next = SM_NEW_ARRAY(uint32_t, (size_t)profile->run_count + 1),
                 *order = SM_NEW_ARRAY(uint32_t, rewrite.old[part].keys.count);
        status = next && order ? carry_in_order(&rewrite, part, next, order) : SM_ERR_MEMORY;
        free(next);
        free(order);
    }
    sm_rewrite_fini(&rewrite);
    return status;
}

static sm_status renumber_events(sm_events *table, const uint32_t *new_run)
{
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, table->count), count = 0;
    sm_status status = rows ? SM_OK : SM_ERR_MEMORY;
    for (uint32_t row = 0; !status && row < table->count; row++) {
        uint32_t run = new_run[sm_events_get(table, SM_EVENT_RUN, row)];
        rows[count] = row;
        count += run > 0;
        status = sm_events_set(table, SM_EVENT_RUN, row, run);
    }
    status = status || count == table->count ? status : sm_events_gather(table, rows, count);
    free(rows);
    return status;
}

static sm_status renumber_runs(sm_profile *profile, const bool *is_dropped, uint32_t *new_run)
{
    uint32_t kept = 0, run = 0;
    size_t offer = 0, offers = 0;
    for (uint32_t i = 0; i < profile->sources.count; i++) {
        sm_source *source = &profile->sources.at[i];
        bool had_runs = source->runs;
        for (uint32_t last = run + source->runs; run < last;) {
            source->runs -= is_dropped[++run];
            new_run[run] = is_dropped[run] ? 0 : ++kept;
            if (new_run[run] && kept <= profile->runs.count)
                profile->runs.at[kept - 1] = sm_profile_run(profile, run);
        }
        for (; offer < profile->offers.count && profile->offers.at[offer].source == i; offer++) {
            if (source->runs || !had_runs)
                profile->offers.at[offers++] = profile->offers.at[offer];
        }
    }
    profile->offers.count = offers;
    if (kept == profile->run_count)
        return SM_OK;
    SM_TRY(sm_profile_rekey(profile, (sm_rekeying){true, true, new_run}));
    profile->run_count = kept;
    profile->runs.count = profile->runs.count < kept ? profile->runs.count : kept;
    for (size_t i = 0; i < profile->tables.count; i++)
        SM_TRY(renumber_events(&profile->tables.at[i], new_run));
    return SM_OK;
}

sm_status sm_profile_drop_runs(sm_profile *profile, const bool *is_dropped)
{
    uint32_t *new_run = SM_NEW_ARRAY(uint32_t, profile->run_count);
    sm_status status = new_run ? renumber_runs(profile, is_dropped, new_run) : SM_ERR_MEMORY;
    free(new_run);
    return status;
}

/* `sizes` is zeroed, and by metric. There is one divisor, so metrics that fewer runs have are scaled up. */
static sm_status divide_by_runs(sm_profile *profile, int64_t *sizes)
{
    const int64_t limit = INT64_MAX / sm_power_of_ten(SM_MAX_PLACES) / profile->divisor;
    size_t at = 0;
    for (uint32_t i = 0, run = 0; i < profile->sources.count; run += profile->sources.at[i++].runs) {
        int64_t size =
            sm_profile_size_of_runs(profile, (sm_run_range){run + 1, run + profile->sources.at[i].runs});
        for (; at < profile->offers.count && profile->offers.at[at].source == i; at++) {
            if (size > limit || (sizes[profile->offers.at[at].metric.row] += size) > limit)
                return SM_ERR_LIMIT;
        }
    }
    int64_t common = 1;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        int64_t factor =
            sizes[i] ? sizes[i] / (int64_t)sm_common_divisor((uint64_t)common, (uint64_t)sizes[i]) : 1;
        if (__builtin_mul_overflow(common, factor, &common) || common > limit)
            return SM_ERR_LIMIT;
    }
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++)
        SM_TRY(sm_metric_multiply(profile, m, sizes[m.row] ? common / sizes[m.row] : 1));
    profile->divisor *= common;
    return SM_OK;
}

sm_status sm_profile_take_mean(sm_profile *profile, sm_error *error)
{
    if (profile->run_count && !sm_profile_size_of_runs(profile, (sm_run_range){1, profile->run_count}))
        return sm_fail(error, SM_ERR_NOT_FOUND, "every valid run has a weight of 0, so there is no mean");
    int64_t *sizes = SM_NEW_ARRAY(int64_t, profile->metrics.count);
    sm_status status = sizes ? divide_by_runs(profile, sizes) : SM_ERR_MEMORY;
    free(sizes);
    return status == SM_ERR_LIMIT ? sm_fail(error, status, "the weights are too large for an exact mean")
                                  : status;
}
