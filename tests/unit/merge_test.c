/* Merging: units, means, and which functions are the same. */
#include "unit.h"

#include "analysis/packages.h"
#include "model/merge.h"
#include "report/query.h"

/* A profile with one sample of `value` for each file, in a function named "init". */
static sm_profile *profile_of(const char *metric, const char *unit, int64_t value, const char *const *files)
{
    sm_profile *p = sm_profile_new();
    sm_metric m = {.roles = SM_ROLE_TIME};
    assert_ok(sm_profile_string(p, sm_slice_of(metric), &m.name));
    assert_ok(sm_profile_string(p, sm_slice_of(unit), &m.unit));
    assert_ok(sm_profile_string(p, SM_SLICE("wall time"), &m.quantity));
    assert_ok(SM_VEC_PUSH(&p->metrics, m));
    for (; *files; files++, value *= 2) {
        sm_function function = {0};
        sm_frame frame = {0};
        sm_frame_id id;
        sm_sum_key key = {0};
        uint32_t row = 0;
        assert_ok(sm_profile_string(p, SM_SLICE("init"), &function.name));
        assert_ok(sm_profile_string(p, sm_slice_of(*files), &function.file));
        assert_ok(sm_profile_function(p, &function, &frame.function));
        assert_ok(sm_profile_frame(p, &frame, &id));
        assert_ok(sm_profile_stack(p, SM_STACK_ROOT, id, &key.stack));
        assert_ok(sm_profile_row(p, SM_PART_SAMPLES, key, &row));
        assert_ok(sm_profile_add(p, SM_PART_SAMPLES, row, (sm_metric_id){0}, value));
    }
    return p;
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Merges and frees two profiles, and checks the result's unit and rows. */
static void assert_merged(sm_profile *a, sm_profile *b, const char *expected)
{
    sm_profile *sum;
    sm_error error;
    assert_ok(sm_profiles_add_up((const sm_profile *const[]){a, b}, 2, false, false, &sum, &error));
    sm_profile_free(a);
    sm_profile_free(b);
    sm_whole_query whole = {0};
    const sm_graph *graph;
    sm_buffer text = {0};
    assert_ok(sm_whole_query_begin(&whole, sum, (sm_metric_id){0}));
    assert_ok(sm_query_graph(&whole.query, SM_BY_FUNCTION, false, &graph));
    sm_buffer_add(&text, graph->measure.unit);
    for (uint32_t row = 1; row < graph->groups->rows.count; row++) {
        if (graph->costs[row].self) {
            sm_buffer_printf(&text, ", %s ", graph->groups->shown[row].at);
            sm_buffer_quotient(&text, graph->costs[row].self, graph->measure.divisor);
        }
    }
    assert_text(&text, expected);
    sm_whole_query_fini(&whole);
    sm_profile_free(sum);
}

static void the_finest_unit_wins_in_either_order(void **state)
{
    (void)state;
    assert_merged(profile_of("wt", "us", 3, FILES("")), profile_of("time", "10ns", 5, FILES("")),
                  "10ns, init 305");
    assert_merged(profile_of("time", "10ns", 5, FILES("")), profile_of("wt", "us", 3, FILES("")),
                  "10ns, init 305");
}

static void means_add_up_exactly(void **state)
{
    (void)state;
    sm_profile *a = profile_of("wt", "us", 1, FILES("")), *b = profile_of("wt", "us", 1, FILES(""));
    a->divisor = 4;
    b->divisor = 6;
    assert_merged(a, b, "us, init 0.416667");
}

static void a_lone_name_matches_wherever_it_moved(void **state)
{
    (void)state;
    assert_merged(profile_of("wt", "us", 1, FILES("/r1/a.php")),
                  profile_of("wt", "us", 10, FILES("/r2/b.php")), "us, init 11");
}

static void namesakes_match_by_the_end_of_their_paths(void **state)
{
    (void)state;
    assert_merged(profile_of("wt", "us", 1, FILES("/r1/a/x.c", "/r1/b/x.c")),
                  profile_of("wt", "us", 100, FILES("/r2/b/x.c", "/r2/a/x.c", "/r2/a/y.c")),
                  "us, init (a/x.c) 201, init (b/x.c) 102, init (y.c) 400");
}

static void namesakes_within_one_input_stay_apart(void **state)
{
    (void)state;
    assert_merged(profile_of("wt", "us", 1, FILES("/a/x.c")),
                  profile_of("wt", "us", 10, FILES("/a/x.c", "/b/x.c")),
                  "us, init (a/x.c) 11, init (b/x.c) 20");
}

static void classes_are_found_in_each_language(void **state)
{
    (void)state;
    const char *const cases[][2] = {{"Shop\\Cart->add", "Shop\\Cart"},
                                    {"Shop\\Cart->Shop\\{closure:/a/b.php:1-2}", "Shop\\Cart"},
                                    {"require::/srv/a.php", ""},
                                    {"/srv/a.php", ""},
                                    {"std::map<a::b, c>::operator<", "std::map<a::b, c>"},
                                    {"java.util.Map.get", "java.util.Map"},
                                    {"net/http.(*conn).serve", "net/http.(*conn)"},
                                    {"parse.part.0", ""}};
    for (size_t i = 0; i < SM_COUNT(cases); i++) {
        sm_buffer text = {0};
        sm_buffer_add(&text, sm_class_of(sm_slice_of(cases[i][0])));
        assert_text(&text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_finest_unit_wins_in_either_order),
                                       cmocka_unit_test(means_add_up_exactly),
                                       cmocka_unit_test(a_lone_name_matches_wherever_it_moved),
                                       cmocka_unit_test(namesakes_match_by_the_end_of_their_paths),
                                       cmocka_unit_test(namesakes_within_one_input_stay_apart),
                                       cmocka_unit_test(classes_are_found_in_each_language)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
