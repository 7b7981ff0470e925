/* A store's catalogue and the sums of its groups, with the store changing between the two. */
#include "unit.h"

#include "io/private_folder.h"
#include "model/identity.h"
#include "model/metric.h"
#include "store/load.h"
#include "store/push.h"

enum { FIRST_S = 1772323200 };

typedef struct fixture {
    sm_buffer folder;
    sm_store *store;
    sm_store_filter filter;
    sm_read_options options;
    sm_store_query query;
    sm_profile *catalogue;
    sm_error error;
} fixture;

static void push(fixture *f, const char *stacks, int64_t time_s, const char *host)
{
    sm_push one = {f->store, &f->options, {.service = SM_SLICE("shop")}, .time_s = time_s};
    sm_path path = {"stacks", strlen(stacks), .bytes = stacks};
    assert_ok(sm_store_filter_label(&one.annotation, SM_SLICE("zone=eu"), &f->error));
    assert_ok(sm_store_filter_label(&one.annotation, sm_slice_of(host), &f->error));
    assert_ok(sm_push_run(&one, &(sm_paths){.list = {&path, 1, 1}}, &f->error));
    sm_store_filter_fini(&one.annotation);
}

/* Four profiles, worth 1, 10, 100 and 1000 in order of time, and their catalogue. */
static int set_up(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    assert_ok(sm_private_folder_make(&f->folder, sm_temporary_folder(""), "stackmill-test", &f->error));
    assert_ok(sm_store_open(f->folder.at, SM_STORE_WRITE, NULL, &f->store, &f->error));
    push(f, "main;c 100\n", FIRST_S + 2, "host=a");
    push(f, "main;a 1\n", FIRST_S, "host=a");
    push(f, "main;a 400\nmain;b 600\n", FIRST_S + 3, "host=b");
    push(f, "main;b 10\n", FIRST_S + 1, "host=b");
    f->filter = (sm_store_filter){SM_SLICE("shop"), .until_s = SM_STORE_END_S};
    f->query = (sm_store_query){&f->filter, 1, .options = &f->options};
    assert_ok(sm_store_load_runs(f->store, &f->query, &f->catalogue, &f->error));
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    sm_profile_free(f->catalogue);
    sm_store_close(f->store);
    sm_private_folder_remove(&f->folder);
    free(f);
    return 0;
}

static int64_t total_of(const sm_profile *profile, uint32_t run)
{
    return sm_metric_total_of_runs(profile, profile->default_metric, (sm_run_range){run, run});
}

static bool has_label(const sm_profile *profile, uint32_t run, const char *key)
{
    return sm_profile_find_label(profile, sm_profile_run(profile, run).labels, sm_slice_of(key));
}

static void a_catalogue_has_totals_in_order_of_time_and_no_stacks(void **state)
{
    fixture *f = *state;
    assert_int_equal(f->catalogue->run_count, 4);
    assert_int_equal(f->catalogue->stacks.count, 1);
    for (uint32_t run = 1, total = 1; run <= 4; run++, total *= 10) {
        assert_int_equal(total_of(f->catalogue, run), total);
        assert_int_equal(sm_profile_run(f->catalogue, run).start_ns,
                         (FIRST_S + (int64_t)run - 1) * SM_NS_PER_S);
    }
    sm_profile *hosts;
    f->query.catalogue_keys = (sm_label_keys){&SM_SLICE("host"), 1};
    assert_ok(sm_store_load_runs(f->store, &f->query, &hosts, &f->error));
    assert_true(has_label(hosts, 1, "host") && !has_label(hosts, 1, "zone") &&
                has_label(f->catalogue, 1, "zone"));
    sm_profile_free(hosts);
}

static void groups_come_in_order_of_their_numbers_with_what_their_runs_share(void **state)
{
    fixture *f = *state;
    sm_profile *sums;
    push(f, "main;late 5\n", FIRST_S + 1, "host=a");
    assert_ok(sm_store_load_groups(f->store, &f->query, f->catalogue,
                                   (const uint32_t[]){0, UINT32_MAX, 0, 7, UINT32_MAX}, &sums, &f->error));
    sm_run single = sm_profile_run(sums, 1), pair = sm_profile_run(sums, 2);
    assert_int_equal(sums->run_count, 2);
    assert_true(single.size == 1 && total_of(sums, 1) == 100 && has_label(sums, 1, "host"));
    assert_memory_equal(&single.id, &f->catalogue->runs.at[2].id, sizeof single.id);
    assert_true(pair.size == 2 && total_of(sums, 2) == 1001 && !sm_run_has_id(&pair));
    assert_true(has_label(sums, 2, "zone") && !has_label(sums, 2, "host"));
    assert_int_equal(pair.start_ns, (int64_t)FIRST_S * SM_NS_PER_S);
    assert_int_equal(sums->parts[SM_PART_SAMPLES].keys.count, 3);
    sm_profile_free(sums);
}

static void a_drop_fails_only_the_groups_that_it_touches(void **state)
{
    fixture *f = *state;
    sm_profile *sums;
    assert_ok(sm_store_drop(f->store, SM_SLICE(""), FIRST_S + 1, &(uint64_t){0}, &f->error));
    assert_int_equal(sm_store_load_groups(f->store, &f->query, f->catalogue,
                                          (const uint32_t[]){0, 1, 1, 1, 1}, &sums, &f->error),
                     SM_ERR_IO);
    assert_non_null(strstr(f->error.message, "try again"));
    assert_ok(sm_store_load_groups(f->store, &f->query, f->catalogue, (const uint32_t[]){0, 0, 1, 1, 1},
                                   &sums, &f->error));
    assert_int_equal(total_of(sums, 1), 1110);
    sm_profile_free(sums);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_catalogue_has_totals_in_order_of_time_and_no_stacks),
                                       TEST(groups_come_in_order_of_their_numbers_with_what_their_runs_share),
                                       TEST(a_drop_fails_only_the_groups_that_it_touches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
