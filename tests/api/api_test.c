/* The public interface, as a program sees it. */
#include <pthread.h>

#include "shop.h"

static const char shop_folded[] = "main 30\nmain;pay 20\nmain;pay;tax 10\n";

static stackmill_profile *shop(int64_t cpu_ms)
{
    stackmill_profile *profile = NULL;
    assert_ok(build_shop(cpu_ms, &profile, NULL));
    return profile;
}

static char *written(const stackmill_profile *profile, const char *format, size_t *length)
{
    char *bytes;
    stackmill_write_options options = {.size = sizeof options, .format = format};
    stackmill_write_memory(profile, &options, &bytes, length, NULL);
    return bytes;
}

/* Frees the profile. */
static void assert_folded(stackmill_profile *profile, const char *expected)
{
    char *text = written(profile, "folded", &(size_t){0});
    assert_string_equal(text, expected);
    free(text);
    stackmill_profile_free(profile);
}

static void every_format_reads_back(void **state)
{
    for (size_t i = 0, length; i < COUNT(formats); i++) {
        char *bytes = written(*state, formats[i], &length);
        stackmill_profile *copy;
        stackmill_graph *graph;
        stackmill_graph_row first = {.size = sizeof first};
        if (strcmp(formats[i], "flame") == 0) {
            assert_non_null(strstr(bytes, "</svg>"));
        } else {
            assert_ok(stackmill_read_memory(bytes, length, NULL, &copy, NULL));
            assert_ok(stackmill_graph_new(copy, NULL, &graph, NULL));
            assert_ok(stackmill_graph_get_row(graph, 0, &first));
            assert_string_equal(first.function, "main");
            assert_true(first.self && first.total == 2 * first.self);
            stackmill_graph_free(graph);
            stackmill_profile_free(copy);
        }
        free(bytes);
    }
}

static void perf_data_is_named_from_the_given_folders(void **state)
{
    (void)state;
    const char *const folders[] = {FIXTURES "/perf-data/symbols", NULL};
    const stackmill_read_options options = {sizeof options, .symbols = folders};
    stackmill_profile *profile;
    assert_ok(stackmill_read_path(FIXTURES "/perf-data/packed.data", &options, &profile, NULL));
    char *text = written(profile, "folded", &(size_t){0});
    assert_non_null(strstr(text, "bakery;_start;open_shop;bakery::prove;bakery::knead;bakery::fold "));
    free(text);
    stackmill_profile_free(profile);
}

static void events_lead_to_stacks_and_edges_to_rows(void **state)
{
    stackmill_column column = {.size = sizeof column};
    stackmill_cell cell = {.size = sizeof cell};
    stackmill_stack stack = {.size = sizeof stack};
    stackmill_frame frame = {.size = sizeof frame};
    size_t index = 0;
    for (; column.type != STACKMILL_TYPE_STACK; index++)
        assert_ok(stackmill_profile_get_column(*state, 0, index, &column));
    assert_int_equal(stackmill_profile_get_cell(*state, 0, index - 1, 3, &cell), STACKMILL_ERROR_NOT_FOUND);
    assert_ok(stackmill_profile_get_cell(*state, 0, index - 1, 0, &cell));
    assert_ok(stackmill_profile_get_stack(*state, cell.id, &stack));
    assert_ok(stackmill_profile_get_frame(*state, stack.frame, &frame));
    assert_string_equal(stackmill_profile_string(*state, frame.function, NULL), "tax");
    assert_true(frame.line == 7 && frame.address == 5000);

    stackmill_graph *graph;
    stackmill_graph_edge edge = {.size = sizeof edge};
    assert_ok(stackmill_graph_new(*state, NULL, &graph, NULL));
    assert_ok(stackmill_graph_get_edge(graph, 0, &edge));
    assert_true(edge.caller == 0 && edge.callee == 1 && edge.total == 30);
    assert_ok(stackmill_graph_get_edge(graph, 2, &edge));
    assert_true(edge.caller == STACKMILL_NO_CALLER && edge.total == 60);
    stackmill_graph_free(graph);
}

static void a_builder_survives_errors_and_finishing(void **state)
{
    (void)state;
    stackmill_builder *b;
    stackmill_profile *profile;
    stackmill_error error;
    uint32_t id;
    assert_ok(stackmill_builder_new(NULL, &b, NULL));
    assert_ok(stackmill_builder_add_metric(b, "cpu", "ms", NULL));
    for (int round = 0; round < 2; round++) {
        assert_ok(add_shop(b, 10, NULL));
        stackmill_sample sample = {sizeof sample, .values = &(int64_t){INT64_MAX}, .value_count = 1};
        assert_int_equal(stackmill_builder_add_sample(b, &sample, NULL), STACKMILL_ERROR_LIMIT);
        sample.stack = 4;
        const stackmill_status refused[] = {
            stackmill_builder_add_sample(b, &sample, &error),
            stackmill_builder_add_metric(b, "late", "ms", NULL),
            stackmill_builder_add_stack(b, 0, 4, &id, NULL),
            stackmill_builder_add_frame(b, &(stackmill_frame){sizeof(stackmill_frame), .function = 99}, &id,
                                        NULL),
            stackmill_builder_add_frame(b, &(stackmill_frame){.function = 1}, &id, NULL),
            stackmill_builder_add_label(b, &(stackmill_label){sizeof(stackmill_label), 2, .key = 1}, &id,
                                        NULL)};
        for (size_t i = 0; i < COUNT(refused); i++)
            assert_int_equal(refused[i], STACKMILL_ERROR_ARGUMENT);
        assert_non_null(strstr(error.message, "'stack' is 4"));
        assert_ok(stackmill_builder_finish(b, NULL, &profile, NULL));
        assert_folded(profile, shop_folded);
    }
    stackmill_builder_free(b);
}

static void structs_of_a_later_version_work(void **state)
{
    struct {
        stackmill_sum known;
        int64_t later;
    } sum = {{.size = sizeof sum}, 1};
    assert_ok(stackmill_profile_get_sum(*state, 0, 0, &sum.known));
    assert_true(sum.known.value == 30 && sum.later == 0 && sum.known.size == sizeof sum);

    struct {
        stackmill_read_options known;
        int64_t later;
    } options = {{.size = sizeof options}, 1};
    stackmill_profile *profile;
    assert_int_equal(stackmill_read_memory("a 1\n", 4, &options.known, &profile, NULL),
                     STACKMILL_ERROR_ARGUMENT);
    assert_null(profile);
    options.later = 0;
    assert_ok(stackmill_read_memory("\xef\xbb\xbfx 1\nx 29", 10, &options.known, &profile, NULL));
    assert_folded(profile, "x 3\n");
}

static void a_diff_takes_the_mean_of_merged_runs(void **state)
{
    stackmill_profile *slow = shop(20), *odd = shop(1010), *merged;
    const stackmill_profile *runs[] = {slow, odd, slow};
    stackmill_diff *diff;
    stackmill_diff_row row = {.size = sizeof row};
    assert_ok(stackmill_merge(runs, 3, NULL, &merged, NULL));
    assert_int_equal(stackmill_diff_new(*state, merged, NULL, &diff, NULL), STACKMILL_ERROR_ARGUMENT);
    assert_folded(merged, "main 3150\nmain;pay 2100\nmain;pay;tax 1050\n");
    stackmill_merge_options options = {sizeof options, STACKMILL_KEEP_RUNS};
    assert_ok(stackmill_merge(runs, 3, &options, &merged, NULL));
    assert_ok(stackmill_diff_new(*state, merged, NULL, &diff, NULL));
    stackmill_profile_free(merged);
    stackmill_profile_free(slow);
    stackmill_profile_free(odd);
    assert_ok(stackmill_diff_get_row(diff, 1, &row));
    assert_string_equal(row.function, "pay");
    stackmill_diff_info info = {.size = sizeof info};
    assert_ok(stackmill_diff_get_info(diff, &info));
    assert_true(row.self_before == 20 * info.divisor && row.self_after == 700 * info.divisor &&
                row.total_after == 1050 * info.divisor);
    stackmill_diff_free(diff);
}

static void count_note(void *count, const char *text)
{
    *(int *)count += strstr(text, "nosuch") != NULL;
}

static stackmill_profile *selected(const stackmill_profile *profile, stackmill_select_options options)
{
    stackmill_profile *result;
    options.size = sizeof options;
    assert_ok(stackmill_select(profile, &options, &result, NULL));
    return result;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static void a_selection_is_a_profile_of_its_own(void **state)
{
    int notes = 0;
    assert_folded(selected(*state, (stackmill_select_options){.focus = LIST("pay"),
                                                              .hide = LIST("nosuch", "^pay$"),
                                                              .note = count_note,
                                                              .note_context = &notes}),
                  "main 20\nmain;tax 10\n");
    assert_int_equal(notes, 1);
    stackmill_profile *early = selected(*state, (stackmill_select_options){.where = "ts < 3ns"}), *sum, *none;
    stackmill_table table = {.size = sizeof table};
    assert_ok(stackmill_profile_get_table(early, 0, &table));
    assert_int_equal(table.row_count, 2);

    const stackmill_profile *both[] = {*state, early};
    assert_ok(stackmill_merge(both, 2, NULL, &sum, NULL));
    stackmill_profile_free(early);
    stackmill_select_options on_sums = {.size = sizeof on_sums, .where = "cpu > 25"};
    assert_int_equal(stackmill_select(sum, &on_sums, &none, NULL), STACKMILL_ERROR_ARGUMENT);
    assert_null(none);
    assert_folded(selected(sum, (stackmill_select_options){.flags = STACKMILL_SELECT_MEAN}),
                  "main 15\nmain;pay 20\nmain;pay;tax 10\n");
    stackmill_profile_free(sum);
}

static void a_call_graph_keeps_its_runs_if_asked(void **state)
{
    (void)state;
    stackmill_profile *run, *runs, *focused;
    stackmill_diff *diff;
    assert_ok(stackmill_read_path(FIXTURES "/xhprof/flags.xhprof", NULL, &run, NULL));
    stackmill_merge_options apart = {sizeof apart, STACKMILL_KEEP_RUNS};
    assert_ok(stackmill_merge((const stackmill_profile *[]){run, run}, 2, &apart, &runs, NULL));
    focused = selected(
        runs, (stackmill_select_options){.focus = LIST("main"), .flags = STACKMILL_SELECT_KEEP_RUNS});
    assert_ok(stackmill_diff_new(run, focused, NULL, &diff, NULL));
    stackmill_diff_info info = {.size = sizeof info};
    assert_ok(stackmill_diff_get_info(diff, &info));
    assert_true(info.total_before && info.total_before == info.total_after);
    stackmill_diff_free(diff);
    stackmill_profile_free(focused);
    stackmill_profile_free(runs);
    stackmill_profile_free(run);
}

static void an_inverted_tree_starts_at_the_costliest_leaf(void **state)
{
    stackmill_tree *tree;
    stackmill_tree_options options = {sizeof options, .flags = STACKMILL_TREE_INVERT, .max_depth = 2};
    stackmill_tree_node node = {.size = sizeof node};
    const struct {
        const char *function;
        size_t parent;
        int64_t total;
    } expected[] = {{"main", STACKMILL_NO_CALLER, 30},
                    {"pay", STACKMILL_NO_CALLER, 20},
                    {"main", 1, 20},
                    {"tax", STACKMILL_NO_CALLER, 10},
                    {"pay", 3, 10}};
    assert_ok(stackmill_tree_new(*state, &options, &tree, NULL));
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_ok(stackmill_tree_get_node(tree, i, &node));
        assert_string_equal(node.function, expected[i].function);
        assert_true(node.parent == expected[i].parent && node.total == expected[i].total);
    }
    assert_int_equal(stackmill_tree_get_node(tree, COUNT(expected), &node), STACKMILL_ERROR_NOT_FOUND);
    stackmill_tree_free(tree);
}

static void a_rowset_sorts_and_seeks(void **state)
{
    stackmill_rowset *rowset;
    stackmill_rowset_options options = {sizeof options, .sort = "cpu:desc,leaf"};
    stackmill_cell cost = {sizeof cost, 20, .is_known = true},
                   leaf = {sizeof leaf, .id = 9999, .is_known = true};
    const stackmill_cell *cells[] = {&cost, &leaf};
    size_t row, position;
    assert_ok(stackmill_rowset_new(*state, &options, &rowset, NULL));
    assert_ok(stackmill_rowset_get_row(rowset, 0, &row));
    assert_int_equal(row, 2);
    assert_int_equal(stackmill_rowset_get_row(rowset, 3, &row), STACKMILL_ERROR_NOT_FOUND);
    const size_t positions[] = {0, 1, 1, 1, 2};
    for (stackmill_relation relation = STACKMILL_LESS; relation <= STACKMILL_GREATER; relation++) {
        assert_ok(stackmill_rowset_seek(rowset, cells, 1, relation, &position, NULL));
        assert_int_equal(position, positions[relation - STACKMILL_LESS]);
    }
    assert_int_equal(stackmill_rowset_seek(rowset, cells, 2, STACKMILL_EQUAL, &position, NULL),
                     STACKMILL_ERROR_ARGUMENT);
    cost.integer = 25;
    assert_int_equal(stackmill_rowset_seek(rowset, cells, 1, STACKMILL_EQUAL, &position, NULL),
                     STACKMILL_ERROR_NOT_FOUND);
    stackmill_rowset_free(rowset);
    options.sort = "nosuch";
    assert_int_not_equal(stackmill_rowset_new(*state, &options, &rowset, NULL), STACKMILL_OK);
    assert_null(rowset);
}

static void structs_of_the_first_version_are_not_overrun(void **state)
{
    stackmill_metric metric = {offsetof(stackmill_metric, quantity), .quantity = "untouched"};
    assert_ok(stackmill_profile_get_metric(*state, 0, &metric));
    assert_int_equal(metric.total, 60);
    assert_string_equal(metric.quantity, "untouched");
    metric.size = sizeof metric;
    assert_ok(stackmill_profile_get_metric(*state, 0, &metric));
    assert_string_equal(metric.quantity, "cpu");
}

static void *use_shared(void *profile)
{
    stackmill_diff *diff;
    if (stackmill_diff_new(profile, profile, NULL, &diff, NULL))
        return NULL;
    stackmill_diff_free(diff);
    stackmill_profile *part;
    stackmill_select_options options = {sizeof options, .where = "ts > 1ns", .hide = LIST("pay")};
    if (stackmill_select(profile, &options, &part, NULL))
        return NULL;
    stackmill_profile_free(part);
    for (size_t i = 0; i < COUNT(formats); i++)
        free(written(profile, formats[i], &(size_t){0}));
    return written(profile, "folded", &(size_t){0});
}

static void threads_share_a_profile(void **state)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_shared, *state), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *text;
        assert_int_equal(pthread_join(threads[i], &text), 0);
        assert_string_equal(text, shop_folded);
        free(text);
    }
}

int main(void)
{
    stackmill_profile *profile = shop(10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_format_reads_back, profile),
        cmocka_unit_test_prestate(events_lead_to_stacks_and_edges_to_rows, profile),
        cmocka_unit_test(perf_data_is_named_from_the_given_folders),
        cmocka_unit_test(a_builder_survives_errors_and_finishing),
        cmocka_unit_test_prestate(structs_of_a_later_version_work, profile),
        cmocka_unit_test_prestate(a_diff_takes_the_mean_of_merged_runs, profile),
        cmocka_unit_test_prestate(a_selection_is_a_profile_of_its_own, profile),
        cmocka_unit_test_prestate(a_call_graph_keeps_its_runs_if_asked, profile),
        cmocka_unit_test_prestate(an_inverted_tree_starts_at_the_costliest_leaf, profile),
        cmocka_unit_test_prestate(a_rowset_sorts_and_seeks, profile),
        cmocka_unit_test_prestate(structs_of_the_first_version_are_not_overrun, profile),
        cmocka_unit_test_prestate(threads_share_a_profile, profile),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    stackmill_profile_free(profile);
    return failures;
}
