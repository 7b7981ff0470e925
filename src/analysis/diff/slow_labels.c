/* Each value of each label gets a one-sided Cochran-Mantel-Haenszel test, with the pages as strata: if the
 * value makes no difference, the number of a page's slow runs that have it is hypergeometric, and the
 * statistic is the sum of these numbers. Its tail is exact where that is cheap, and otherwise Bennett's upper
 * bound. Bonferroni's correction shares the risk equally among the keys, and each key's part among its
 * values. A value can matter on one page alone, as one tenant's searches, so half of its risk goes to a test
 * of each stratum by itself.
 *
 * Values are chosen stepwise. The strongest is taken, and then splits every stratum in two, so the next must
 * tell slow from fast among runs that agree on it. A host that merely serves the guilty tenant does not. */
#include "analysis/diff/slow_labels.h"

#include <math.h>

#include "base/number.h"
#include "model/labels.h"

#define FALSE_ALARM_RATE 0.01
/* With enough runs the slightest difference passes the test, and is still no answer. */
#define LEAST_EXPLAINED 0.02

enum { MAX_EXACT_RANGE = 400 };

typedef struct counts {
    uint32_t all, slow;
} counts;

typedef struct evidence {
    double surplus, variance; /* of the slow runs that have the value, over those expected */
    double explained;         /* runs */
    uint32_t slow;            /* how many have it */
    uint32_t least, range;    /* that number could be from `least` to `least + range` */
} evidence;

typedef struct search {
    const sm_profile *profile;
    const sm_run_groups *pages;
    const bool *is_slow;
    counts whole;

    SM_DICT(sm_label) values; /* without their `rest` */
    uint32_t *value_of_label;
    sm_u32_vec starts, runs; /* the runs of a value are those from its start to the next */
    double *limits;          /* by value: the chance below which it passes; 0 if it is not tried */

    uint32_t *stratum_of_run;
    SM_VEC(counts) strata, having; /* the second is of the value last weighed */
    sm_u32_vec touched;            /* the strata in which that occurs */

    uint32_t chosen[SM_MAX_SLOW_LABELS];
    size_t chosen_count;
} search;

/* The page itself, XHGui's second, and what being slow causes. */
static bool is_no_cause(sm_slice key)
{
    return sm_slice_is(key, SM_LABEL_PATH) || sm_slice_is(key, "time") || sm_slice_is(key, SM_LABEL_KEPT) ||
           sm_slice_is(key, SM_LABEL_OUTCOME);
}

static sm_status number_values(search *s)
{
    for (uint32_t row = 0; row < s->profile->labels.count; row++) {
        sm_label value = s->profile->labels.at[row];
        value.rest = SM_NO_LABELS;
        SM_TRY(SM_DICT_INTERN(&s->values, &value, &s->value_of_label[row]));
    }
    return SM_OK;
}

/* Counts each value's runs, or once there is room lists them. A set that has a value twice counts once. */
static void visit_labels(search *s, uint32_t *last_run)
{
    const sm_label *labels = s->profile->labels.at;
    memset(last_run, 0, s->values.count * sizeof *last_run);
    for (uint32_t run = s->profile->run_count; run; run--) {
        if (sm_run_groups_size(s->pages, s->pages->of_run[run]) < 2)
            continue;
        for (uint32_t row = sm_profile_run(s->profile, run).labels.row; row; row = labels[row].rest.row) {
            uint32_t value = s->value_of_label[row];
            if (last_run[value] == run)
                continue;
            last_run[value] = run;
            if (s->runs.at)
                s->runs.at[--s->starts.at[value]] = run;
            else
                s->starts.at[value]++;
        }
    }
}

static sm_status list_runs(search *s, uint32_t *last_run)
{
    SM_TRY(SM_VEC_COVER(&s->starts, (size_t)s->values.count + 1));
    visit_labels(s, last_run);
    for (uint32_t value = 1; value <= s->values.count; value++) {
        if (__builtin_add_overflow(s->starts.at[value], s->starts.at[value - 1], &s->starts.at[value]))
            return SM_ERR_MEMORY;
    }
    SM_TRY(SM_VEC_COVER(&s->runs, (size_t)s->starts.at[s->values.count] + 1));
    visit_labels(s, last_run);
    return SM_OK;
}

/* The runs that have the value leave each stratum for a new one. */
static sm_status split_strata(search *s, uint32_t value, uint32_t *count)
{
    uint32_t *new_stratum = SM_NEW_ARRAY(uint32_t, *count);
    if (!new_stratum)
        return SM_ERR_MEMORY;
    for (uint32_t i = s->starts.at[value]; i < s->starts.at[value + 1]; i++) {
        uint32_t *stratum = &s->stratum_of_run[s->runs.at[i]];
        if (!new_stratum[*stratum])
            new_stratum[*stratum] = (*count)++;
        *stratum = new_stratum[*stratum];
    }
    free(new_stratum);
    return SM_OK;
}

/* By page, and by each chosen value but the one at position `except`. */
static sm_status stratify(search *s, size_t except)
{
    uint32_t count = s->pages->count, run_count = s->profile->run_count;
    memcpy(s->stratum_of_run, s->pages->of_run, ((size_t)run_count + 1) * sizeof *s->stratum_of_run);
    for (size_t i = 0; i < s->chosen_count; i++)
        SM_TRY(i == except ? SM_OK : split_strata(s, s->chosen[i], &count));
    s->strata.count = s->having.count = s->touched.count = 0;
    SM_TRY(SM_VEC_COVER(&s->strata, count));
    SM_TRY(SM_VEC_COVER(&s->having, count));
    SM_TRY(SM_VEC_RESERVE(&s->touched, count));
    for (uint32_t run = 1; run <= run_count; run++) {
        s->strata.at[s->stratum_of_run[run]].all++;
        s->strata.at[s->stratum_of_run[run]].slow += s->is_slow[run];
    }
    return SM_OK;
}

static uint32_t least_overlap(counts stratum, uint32_t having)
{
    return having > stratum.all - stratum.slow ? having - (stratum.all - stratum.slow) : 0;
}

static uint32_t most_overlap(counts stratum, uint32_t having)
{
    return having < stratum.slow ? having : stratum.slow;
}

static void add_stratum(evidence *e, counts stratum, counts having)
{
    e->slow += having.slow;
    e->least += least_overlap(stratum, having.all);
    e->range += most_overlap(stratum, having.all) - least_overlap(stratum, having.all);
    if (having.all == stratum.all)
        return;
    double all = stratum.all, slow = stratum.slow, with = having.all;
    e->surplus += having.slow - with * slow / all;
    e->variance += with * (all - with) * slow * (all - slow) / (all * all * (all - 1));
    e->explained += having.slow - with * (slow - having.slow) / (all - with);
}

static evidence weigh(search *s, uint32_t value)
{
    while (s->touched.count)
        s->having.at[s->touched.at[--s->touched.count]] = (counts){0};
    for (uint32_t i = s->starts.at[value]; i < s->starts.at[value + 1]; i++) {
        uint32_t run = s->runs.at[i], stratum = s->stratum_of_run[run];
        if (!s->having.at[stratum].all++)
            s->touched.at[s->touched.count++] = stratum;
        s->having.at[stratum].slow += s->is_slow[run];
    }
    evidence e = {0};
    for (size_t i = 0; i < s->touched.count; i++)
        add_stratum(&e, s->strata.at[s->touched.at[i]], s->having.at[s->touched.at[i]]);
    return e;
}

/* Fills in the chance of each overlap from the least on, and returns the last position. */
static uint32_t hypergeometric(counts stratum, uint32_t having, double *chances)
{
    uint32_t least = least_overlap(stratum, having), range = most_overlap(stratum, having) - least;
    double highest = chances[0] = 0, sum = 0;
    for (uint32_t i = 0; i < range; i++) {
        double k = least + i, neither = (double)stratum.all - stratum.slow - having + k;
        chances[i + 1] = chances[i] + log((having - k) * (stratum.slow - k) / ((k + 1) * (neither + 1)));
        highest = fmax(highest, chances[i + 1]);
    }
    for (uint32_t i = 0; i <= range; i++)
        sum += chances[i] = exp(chances[i] - highest);
    for (uint32_t i = 0; i <= range; i++)
        chances[i] /= sum;
    return range;
}

/* For the value last weighed: convolves the strata's distributions. */
static double exact_tail(const search *s, sm_u32_vec strata, const evidence *e)
{
    double sums[MAX_EXACT_RANGE + 1] = {1}, chances[MAX_EXACT_RANGE + 1], tail = 0;
    uint32_t last = 0;
    for (const uint32_t *stratum = strata.at; stratum < strata.at + strata.count; stratum++) {
        uint32_t range = hypergeometric(s->strata.at[*stratum], s->having.at[*stratum].all, chances);
        last += range;
        for (uint32_t total = last + 1; range && total--;) {
            double chance = 0;
            for (uint32_t own = 0; own <= range && own <= total; own++)
                chance += chances[own] * sums[total - own];
            sums[total] = chance;
        }
    }
    for (uint32_t total = e->slow - e->least; total <= last; total++)
        tail += sums[total];
    return tail;
}

/* It holds because a hypergeometric count is distributed as a sum of independent trials. */
static double bennett_tail(const evidence *e)
{
    return exp(e->surplus - (e->variance + e->surplus) * log1p(e->surplus / e->variance));
}

/* In standard deviations. */
static double strength_of(const evidence *e)
{
    return e->range ? e->surplus / sqrt(e->variance) : 0;
}

/* For the value last weighed. Nothing under two standard deviations is rare enough. */
static bool is_rare(const search *s, sm_u32_vec strata, const evidence *e, double limit)
{
    if (strength_of(e) < 2 || e->explained < LEAST_EXPLAINED * s->whole.slow)
        return false;
    return bennett_tail(e) < limit || (e->range <= MAX_EXACT_RANGE && exact_tail(s, strata, e) < limit);
}

/* Returns the strength of the value last weighed, or 0 if it does not pass. */
static double test(const search *s, uint32_t value, const evidence *e)
{
    double limit = s->limits[value] / (s->touched.count > 1 ? 2 : 1);
    double strength = is_rare(s, s->touched, e, limit) ? strength_of(e) : 0;
    for (size_t i = 0; s->touched.count > 1 && i < s->touched.count; i++) {
        evidence own = {0};
        add_stratum(&own, s->strata.at[s->touched.at[i]], s->having.at[s->touched.at[i]]);
        if (strength_of(&own) > strength &&
            is_rare(s, (sm_u32_vec){s->touched.at + i, 1, 0}, &own, limit / (double)s->touched.count))
            strength = strength_of(&own);
    }
    return strength;
}

/* Values that only one run has, or that never differ within a page, are not tried, and so cost the others
 * nothing. `tried` is zeroed, and by string. */
static void share_risk(search *s, uint32_t *tried)
{
    uint32_t keys = 0;
    for (uint32_t value = 0; value < s->values.count; value++) {
        sm_string_id key = s->values.at[value].key;
        if (s->starts.at[value + 1] - s->starts.at[value] > 1 &&
            !is_no_cause(sm_profile_text(s->profile, key)) && weigh(s, value).range) {
            s->limits[value] = FALSE_ALARM_RATE;
            keys += !tried[key.row]++;
        }
    }
    for (uint32_t value = 0; value < s->values.count; value++) {
        if (s->limits[value] > 0)
            s->limits[value] /= (double)keys * tried[s->values.at[value].key.row];
    }
}

/* So that no answer depends on the order of the inputs. */
static bool is_named_first(const search *s, uint32_t left, uint32_t right)
{
    const sm_label *a = &s->values.at[left], *b = &s->values.at[right];
    int order = sm_profile_compare_texts(s->profile, a->key, b->key);
    order = order ? order : sm_profile_compare_texts(s->profile, a->text, b->text);
    return order ? order < 0 : a->number < b->number;
}

/* Returns 0, which is no label's, if none passes. */
static uint32_t find_strongest(search *s)
{
    static const double rounding = 1e-9;
    uint32_t best = 0;
    double most = 0;
    for (uint32_t value = 1; value < s->values.count; value++) {
        if (s->limits[value] <= 0)
            continue;
        evidence e = weigh(s, value);
        double strength = test(s, value, &e), lead = strength - most;
        if (strength > 0 && (lead > rounding || (lead > -rounding && is_named_first(s, value, best)))) {
            best = value;
            most = strength;
        }
    }
    return best;
}

static sm_status choose_forwards(search *s)
{
    for (uint32_t best; s->chosen_count < SM_MAX_SLOW_LABELS && (best = find_strongest(s));) {
        s->chosen[s->chosen_count++] = best;
        SM_TRY(stratify(s, SIZE_MAX));
    }
    return SM_OK;
}

/* A host that serves two guilty tenants can be the strongest at first, and say nothing once they are known.
 */
static sm_status drop_confounded(search *s)
{
    for (size_t i = 0; i < s->chosen_count;) {
        SM_TRY(stratify(s, i));
        evidence e = weigh(s, s->chosen[i]);
        if (test(s, s->chosen[i], &e) > 0)
            i++;
        else
            memmove(s->chosen + i, s->chosen + i + 1, (--s->chosen_count - i) * sizeof *s->chosen);
    }
    return SM_OK;
}

static sm_status spell(const search *s, const sm_label *value, sm_arena *texts, sm_slow_label *label)
{
    sm_buffer text = {0};
    sm_buffer_add(&text, sm_profile_text(s->profile, value->key));
    sm_status status = sm_arena_keep(texts, &text, &label->key);
    text.count = 0;
    sm_label_print(&text, s->profile, value);
    status = status ? status : sm_arena_keep(texts, &text, &label->value);
    sm_buffer_fini(&text);
    return status;
}

static sm_status describe(search *s, sm_slow_labels *labels)
{
    for (size_t i = 0; i < s->chosen_count; i++) {
        uint32_t value = s->chosen[i], having = s->starts.at[value + 1] - s->starts.at[value];
        SM_TRY(stratify(s, i));
        evidence e = weigh(s, value);
        sm_slow_label label = {.slow_share = (double)e.slow / s->whole.slow,
                               .other_share = (double)(having - e.slow) / (s->whole.all - s->whole.slow),
                               .explains = e.explained / s->whole.slow};
        SM_TRY(spell(s, &s->values.at[value], &labels->texts, &label));
        size_t place = labels->count++;
        for (; place && labels->at[place - 1].explains < label.explains; place--)
            labels->at[place] = labels->at[place - 1];
        labels->at[place] = label;
    }
    return SM_OK;
}

/* `scratch` is zeroed, and has room for a number by label and by string. */
static sm_status find(search *s, uint32_t *scratch, sm_slow_labels *labels)
{
    SM_TRY(number_values(s));
    SM_TRY(list_runs(s, scratch + s->profile->strings.count));
    SM_TRY(stratify(s, SIZE_MAX));
    for (const counts *page = s->strata.at; page < s->strata.at + s->strata.count; page++) {
        if (page->all > 1)
            s->whole = (counts){s->whole.all + page->all, s->whole.slow + page->slow};
    }
    share_risk(s, scratch);
    SM_TRY(choose_forwards(s));
    SM_TRY(drop_confounded(s));
    return describe(s, labels);
}

sm_status sm_slow_labels_find(sm_slow_labels *labels, const sm_profile *profile, const sm_run_groups *pages,
                              const bool *is_slow)
{
    search s = {profile,
                pages,
                is_slow,
                .value_of_label = SM_NEW_ARRAY(uint32_t, profile->labels.count),
                .limits = SM_NEW_ARRAY(double, profile->labels.count),
                .stratum_of_run = SM_NEW_ARRAY(uint32_t, profile->run_count)};
    uint32_t *scratch = SM_NEW_ARRAY(uint32_t, (size_t)profile->strings.count + profile->labels.count);
    sm_status status = s.value_of_label && s.limits && s.stratum_of_run && scratch ? find(&s, scratch, labels)
                                                                                   : SM_ERR_MEMORY;
    free(scratch);
    SM_DICT_FINI(&s.values);
    free(s.value_of_label);
    SM_VEC_FINI(&s.starts);
    SM_VEC_FINI(&s.runs);
    free(s.limits);
    free(s.stratum_of_run);
    SM_VEC_FINI(&s.strata);
    SM_VEC_FINI(&s.having);
    SM_VEC_FINI(&s.touched);
    return status;
}

void sm_slow_labels_fini(sm_slow_labels *labels)
{
    sm_arena_fini(&labels->texts);
}
