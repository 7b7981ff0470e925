/* The pipeline joins in order and reports the earliest failure, whatever the threads do. */
#include "unit.h"

#include <sched.h>

#include "base/pipeline.h"

enum { JOBS = 2000 };

typedef struct counter {
    unsigned first_bad, claimed, joined, out_of_order;
    unsigned jobs[2 * SM_MAX_THREADS];
} counter;

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    counter *c = context;
    c->jobs[slot] = c->claimed++;
    *last = c->claimed == JOBS;
    return SM_OK;
}

static sm_status work(void *context, size_t slot, sm_error *error)
{
    const counter *c = context;
    if (c->jobs[slot] % 3 == 0)
        sched_yield();
    return c->jobs[slot] >= c->first_bad ? sm_fail(error, SM_ERR_FORMAT, "job %u", c->jobs[slot]) : SM_OK;
}

static sm_status join(void *context, size_t slot, sm_error *error)
{
    (void)error;
    counter *c = context;
    c->out_of_order += c->jobs[slot] != c->joined++;
    return SM_OK;
}

static void jobs_join_in_order_until_one_fails(void **state)
{
    (void)state;
    for (unsigned threads = 1; threads <= SM_MAX_THREADS; threads *= 2) {
        sm_error error;
        counter good = {.first_bad = JOBS}, bad = {.first_bad = 999};
        assert_ok(sm_pipeline_run(&(sm_pipeline){&good, threads, claim, work, join}, &error));
        assert_int_equal(good.joined, JOBS);
        assert_int_equal(sm_pipeline_run(&(sm_pipeline){&bad, threads, claim, work, join}, &error),
                         SM_ERR_FORMAT);
        assert_string_equal(error.message, "job 999");
        assert_int_equal(bad.joined, 999);
        assert_int_equal(good.out_of_order + bad.out_of_order, 0);
    }
}

typedef struct nest {
    atomic_int spare;
    unsigned claimed;
} nest;

static sm_status claim_outer(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)slot, (void)error;
    *last = ++((nest *)context)->claimed == 5;
    return SM_OK;
}

static sm_status run_inner(void *context, size_t slot, sm_error *error)
{
    (void)slot;
    counter c = {.first_bad = JOBS};
    SM_TRY(
        sm_pipeline_run_in_pool(&(sm_pipeline){&c, 4, claim, work, join}, &((nest *)context)->spare, error));
    return c.joined == JOBS && !c.out_of_order ? SM_OK : SM_ERR_FORMAT;
}

static void nested_runs_give_all_threads_back_to_their_pool(void **state)
{
    (void)state;
    nest n = {.spare = 3};
    assert_ok(sm_pipeline_run_in_pool(&(sm_pipeline){&n, 4, claim_outer, run_inner, NULL}, &n.spare,
                                      &(sm_error){0}));
    assert_int_equal(n.spare, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(jobs_join_in_order_until_one_fails),
                                       cmocka_unit_test(nested_runs_give_all_threads_back_to_their_pool)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
