/* Welch's test on stratified means: a value's mean is that of its pages' means, weighted as on the later
 * side. */
#include "analysis/diff/by_label.h"

#include <math.h>

#include "model/labels.h"

static const double VALUES_CHANCE = 0.05; /* of calling any unchanged value real */

typedef struct stratum_key {
    uint32_t value, page;
} stratum_key;

/* Of the runs of one side. One of them can be the sum of many, from a store. */
typedef struct moments {
    double count, size, sum, calls;
    double deviations; /* the sum of size * (own mean - mean)^2 */
} moments;

typedef struct stratum {
    moments of[SM_SIDES];
    uint32_t run; /* the last that had it, and what that adds */
    double cost, calls;
} stratum;

typedef struct estimate {
    bool has_shared_page;
    moments pooled[SM_SIDES];
    double variance, doubt; /* of the difference; see Welch and Satterthwaite */
} estimate;

typedef struct comparing {
    sm_label_changes *changes;
    const sm_profile *profile;
    const sm_run_groups *pages;
    sm_metric_id metric, calls;
    sm_slice key;
    sm_buffer text;
    sm_u32_vec value_of_labels; /* plus one */
    SM_DICT(stratum_key) keys;
    SM_VEC(stratum) strata;
    sm_u32_vec touched;         /* by the present run */
    SM_VEC(estimate) estimates; /* by value */
} comparing;

static void join(moments *to, moments more)
{
    if (to->size > 0 && more.size > 0) {
        double gap = to->sum / to->size - more.sum / more.size;
        more.deviations += gap * gap * to->size * more.size / (to->size + more.size);
    }
    *to = (moments){to->count + more.count, to->size + more.size, to->sum + more.sum, to->calls + more.calls,
                    to->deviations + more.deviations};
}

static sm_status touch(comparing *c, uint32_t run, sm_labels_id labels, stratum **found)
{
    uint32_t *value = &c->value_of_labels.at[labels.row], row;
    if (!*value) {
        c->text.count = 0;
        sm_label_print(&c->text, c->profile, sm_profile_find_label(c->profile, labels, c->key));
        SM_TRY(c->text.status);
        SM_TRY(sm_pool_intern(&c->changes->values, sm_buffer_slice(&c->text), value));
        ++*value;
    }
    SM_TRY(SM_DICT_INTERN(&c->keys, (&(stratum_key){*value - 1, c->pages->of_run[run]}), &row));
    SM_TRY(SM_VEC_COVER(&c->strata, (size_t)row + 1));
    *found = &c->strata.at[row];
    if ((*found)->run == run)
        return SM_OK;
    (*found)->run = run;
    (*found)->cost = (*found)->calls = 0;
    return SM_VEC_PUSH(&c->touched, row);
}

static sm_status add_run(comparing *c, uint32_t number)
{
    sm_run run = sm_profile_run(c->profile, number);
    stratum *s;
    c->touched.count = 0;
    for (sm_part part = SM_PART_SAMPLES; part <= SM_PART_COSTS; part++) {
        const sm_sums *sums = &c->profile->parts[part];
        for (sm_row_range rows = sm_sums_of_runs(sums, number, number); rows.begin < rows.end; rows.begin++) {
            SM_TRY(touch(c, number, sums->keys.at[rows.begin].labels, &s));
            s->cost += (double)sm_sums_value(sums, c->metric, rows.begin);
            s->calls += (double)sm_sums_value(sums, c->calls, rows.begin);
        }
    }
    if (!c->touched.count)
        SM_TRY(touch(c, number, run.labels, &s));
    for (size_t i = 0; i < c->touched.count; i++) {
        s = &c->strata.at[c->touched.at[i]];
        join(&s->of[run.side], (moments){1, (double)run.size, s->cost, s->calls, 0});
    }
    return SM_OK;
}

/* Adds a stratum to its value's means, which are divided by the later side's runs at the end. */
static void add_stratum(sm_label_change *row, estimate *e, const moments *of, sm_sampling sampling)
{
    double weight = of[SM_AFTER].size > 0 ? of[SM_AFTER].size : of[SM_BEFORE].size;
    for (sm_side side = 0; side < SM_SIDES; side++) {
        if (of[side].size <= 0)
            continue;
        double mean = of[side].sum / of[side].size;
        row->runs[side] += (int64_t)of[side].size;
        row->cost[side] += weight * mean;
        row->calls[side] += weight * of[side].calls / of[side].size;
        /* A single run varies as the other side's do. If both are single, it may be off by all of itself. */
        const moments *like = &of[of[side].count > 1 ? side : !side];
        double spread = like->count > 1 ? like->deviations / (like->count - 1) : mean * mean;
        double variance = weight * weight *
                          fmax(spread, sampling.sample_cost * fmax(fabs(mean), sampling.sample_cost)) /
                          of[side].size;
        e->variance += variance;
        e->doubt += variance * variance / fmax(1, like->count - 1) * (like == &of[side] ? 1 : 2);
    }
}

static void conclude(sm_label_change *row, const estimate *e, double chance, bool judges)
{
    double weight = (double)(row->runs[SM_AFTER] ? row->runs[SM_AFTER] : row->runs[SM_BEFORE]);
    for (sm_side side = 0; side < SM_SIDES; side++) {
        row->cost[side] /= weight;
        row->calls[side] /= weight;
    }
    sm_change change = {row->cost[SM_BEFORE], row->cost[SM_AFTER], sqrt(e->variance) / weight,
                        e->doubt > 0 ? e->variance * e->variance / e->doubt : INFINITY};
    if (judges && row->runs[SM_BEFORE] && row->runs[SM_AFTER] &&
        row->runs[SM_BEFORE] + row->runs[SM_AFTER] > SM_SIDES)
        row->verdict = sm_change_is_real(change, chance) ? SM_REAL : SM_NOISE;
}

static sm_status compare(comparing *c, const sm_comparison *comparison)
{
    sm_label_changes *changes = c->changes;
    SM_TRY(SM_VEC_COVER(&c->value_of_labels, (size_t)c->profile->labels.count + 1));
    for (uint32_t run = 1; run <= c->profile->run_count; run++)
        SM_TRY(add_run(c, run));
    SM_TRY(SM_VEC_COVER(&changes->rows, changes->values.count));
    SM_TRY(SM_VEC_COVER(&c->estimates, changes->values.count));
    sm_sampling sampling = sm_sampling_find(c->profile, c->metric, (sm_run_range){0});
    for (uint32_t i = 0; i < c->keys.count; i++) {
        const moments *of = c->strata.at[i].of;
        estimate *e = &c->estimates.at[c->keys.at[i].value];
        for (sm_side side = 0; side < SM_SIDES; side++)
            join(&e->pooled[side], of[side]);
        if (of[SM_BEFORE].size > 0 && of[SM_AFTER].size > 0) {
            e->has_shared_page = true;
            add_stratum(&changes->rows.at[c->keys.at[i].value], e, of, sampling);
        }
    }
    for (uint32_t value = 0; value < changes->values.count; value++) {
        estimate *e = &c->estimates.at[value];
        if (!e->has_shared_page)
            add_stratum(&changes->rows.at[value], e, e->pooled, sampling);
        conclude(&changes->rows.at[value], e, VALUES_CHANCE / changes->values.count,
                 !comparison->judges_nothing);
    }
    return SM_OK;
}

sm_status sm_label_changes_find(sm_label_changes *changes, const sm_profile *profile,
                                const sm_run_groups *pages, sm_metric_id metric, sm_slice key,
                                const sm_comparison *comparison)
{
    comparing c = {changes, profile, pages, metric, sm_metric_calls_for(profile, metric), .key = key};
    sm_status status = compare(&c, comparison);
    sm_buffer_fini(&c.text);
    SM_VEC_FINI(&c.value_of_labels);
    SM_DICT_FINI(&c.keys);
    SM_VEC_FINI(&c.strata);
    SM_VEC_FINI(&c.touched);
    SM_VEC_FINI(&c.estimates);
    return status;
}

void sm_label_changes_fini(sm_label_changes *changes)
{
    sm_pool_fini(&changes->values);
    SM_VEC_FINI(&changes->rows);
}
