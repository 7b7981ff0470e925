/* Simulated sites: which labels are blamed for the slowest 5% of each page. */
#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "load/slowest.h"
#include "model/metric.h"

typedef enum scenario {
    NO_CAUSE,
    SLOW_PAGE,   /* one host and one tenant get most of the slowest page's requests */
    TIED,        /* totals are a few ticks, and the hosts come one after the other */
    TENANT,      /* t3 is slow */
    CONFOUNDED,  /* and nearly all its requests go to h1 */
    TWO_TENANTS, /* t3 is slow, and t5 less often; both use h1 */
    SCENARIOS
} scenario;

static double uniform(uint64_t *seed)
{
    return (next_random(seed) + 0.5) / 2147483648.0;
}

static sm_label label_of(sm_profile *p, const char *key, uint32_t number)
{
    char text[16];
    sm_label label = {0};
    snprintf(text, sizeof text, "%c%u", key[0], number);
    assert_ok(sm_profile_string(p, sm_slice_of(key), &label.key));
    assert_ok(sm_profile_string(p, sm_slice_of(text), &label.text));
    return label;
}

static void add_run(sm_profile *p, scenario s, uint32_t run, uint64_t *seed)
{
    uint32_t page = next_random(seed) % 4, host = next_random(seed) % 4, tenant = next_random(seed) % 10;
    double noise = sqrt(-2 * log(uniform(seed))) * cos(6.2831853 * uniform(seed));
    double total = 1000 * (1 << 2 * page) * exp(0.25 * noise);
    bool is_guilty = s >= TENANT && (tenant == 3 || (s == TWO_TENANTS && tenant == 5 && uniform(seed) < 0.5));
    if (s == SLOW_PAGE && page == 3 && uniform(seed) < 0.9)
        host = tenant = 1;
    if (s == TIED)
        host = 4 * (run - 1) / p->run_count;
    if (s >= CONFOUNDED && (tenant == 3 || (s == TWO_TENANTS && tenant == 5)) && uniform(seed) < 0.95)
        host = 1;
    total = s == TIED ? 1 + (uniform(seed) < 0.02) : is_guilty ? 3 * total : total;
    sm_label labels[] = {label_of(p, "path", page),
                         label_of(p, "host", host),
                         label_of(p, "tenant", tenant),
                         label_of(p, "version", next_random(seed) % 2),
                         label_of(p, "user", next_random(seed) % (p->run_count / 4)),
                         label_of(p, "request", run),
                         label_of(p, "kept", noise > 1.5)};
    sm_run record = {.size = 1, .id.high = s == TIED ? run : next_random(seed)};
    uint32_t row = 0;
    assert_ok(sm_profile_labels(p, labels, SM_COUNT(labels), &record.labels));
    assert_ok(sm_profile_set_run(p, run, record));
    assert_ok(sm_profile_row(p, SM_PART_SAMPLES, (sm_sum_key){.run = run}, &row));
    assert_ok(sm_profile_add(p, SM_PART_SAMPLES, row, (sm_metric_id){0}, (int64_t)total));
}

/* The percentage of trials in which just the `expected` values are named, in that order. */
static double percent_right(scenario s, uint32_t runs, unsigned trials, const char *expected)
{
    unsigned right = 0;
    for (uint64_t trial = 0, seed = runs * SCENARIOS + s; trial < trials; trial++) {
        sm_profile *p = sm_profile_new();
        assert_ok(SM_VEC_PUSH(&p->metrics, (sm_metric){0}));
        assert_ok(SM_VEC_PUSH(&p->sources, (sm_source){.runs = p->run_count = runs}));
        for (uint32_t run = 1; run <= runs; run++)
            add_run(p, s, run, &seed);
        sm_slow_labels labels = {0};
        sm_warnings warnings = {0};
        sm_buffer named = {0};
        assert_ok(
            sm_slowest_choose(p, (sm_metric_id){0}, (sm_decimal){5, 0}, &labels, &warnings, &(sm_error){0}));
        for (size_t i = 0; i < labels.count; i++)
            sm_buffer_add(&named, labels.at[i].value);
        right += sm_slice_is(sm_buffer_slice(&named), expected);
        sm_buffer_fini(&named);
        sm_pool_fini(&warnings);
        sm_slow_labels_fini(&labels);
        sm_profile_free(p);
    }
    return 100.0 * right / trials;
}

static void names_none_where_there_is_none(void **state)
{
    (void)state;
    for (scenario s = NO_CAUSE; s <= TIED; s++) {
        assert_true(percent_right(s, 100, 500, "") > 98);
        assert_true(percent_right(s, 400, 500, "") > 98);
    }
}

static void finds_the_cause_and_not_what_rides_along(void **state)
{
    (void)state;
    for (scenario s = TENANT; s <= CONFOUNDED; s++) {
        assert_true(percent_right(s, 100, 200, "t3") > 75);
        assert_true(percent_right(s, 1000, 50, "t3") > 95);
    }
    assert_true(percent_right(CONFOUNDED, 100000, 1, "t3") > 95);
}

static void ranks_two_causes_by_what_they_explain(void **state)
{
    (void)state;
    assert_true(percent_right(TWO_TENANTS, 5000, 20, "t3t5") > 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_none_where_there_is_none),
                                       cmocka_unit_test(finds_the_cause_and_not_what_rides_along),
                                       cmocka_unit_test(ranks_two_causes_by_what_they_explain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
