/* Fails each allocation in turn. A call must then say so or give its usual answer, and leak nothing. */
#include <stdio.h>
#include <unistd.h>

#include "failing_heap.h"
#include "shop.h"

typedef struct job {
    const char *name; /* a path or a format */
    uint64_t keep;
    const stackmill_profile *inputs[2];
    stackmill_profile *profile; /* this or `bytes` is the answer, if it has one to compare */
    char *bytes;
    size_t length;
    size_t threads;
    stackmill_error error;
} job;

/* Hashes the answer, and frees it. */
static uint64_t digest(job *j)
{
    stackmill_write_options mill = {.size = sizeof mill, .format = "mill"};
    if (j->profile)
        assert_ok(stackmill_write_memory(j->profile, &mill, &j->bytes, &j->length, NULL));
    uint64_t hash = 0;
    for (size_t i = 0; i < j->length; i++)
        hash = hash * 1099511628211U + (unsigned char)j->bytes[i];
    stackmill_profile_free(j->profile);
    free(j->bytes);
    return hash;
}

static void fail_each(stackmill_status (*run)(job *), job start)
{
    job j = start;
    assert_ok(run(&j));
    uint64_t usual = digest(&j);
    for (long turn = 1, live = live_blocks;; turn++) {
        j = start;
        allocations_to_failure = turn;
        stackmill_status status = run(&j);
        bool was_reached = allocations_to_failure <= 0;
        allocations_to_failure = 0;
        if (status && (status != STACKMILL_ERROR_MEMORY || j.profile || j.bytes))
            fail_msg("%s, allocation %ld: status %d, %s", j.name, turn, status, j.error.message);
        if (!status && digest(&j) != usual)
            fail_msg("%s, allocation %ld: a wrong answer", j.name, turn);
        if (live_blocks != live)
            fail_msg("%s, allocation %ld: %ld blocks leak", j.name, turn, live_blocks - live);
        if (!was_reached) {
            assert_true(turn > 1 && !status);
            return;
        }
    }
}

static stackmill_status build(job *j)
{
    return build_shop(10, &j->profile, &j->error);
}

static stackmill_status read_path(job *j)
{
    stackmill_read_options options = {
        .size = sizeof options, .keep = j->keep, .threads = j->threads ? j->threads : 1};
    return stackmill_read_path(j->name, &options, &j->profile, &j->error);
}

static stackmill_status merge(job *j)
{
    stackmill_merge_options options = {sizeof options, j->keep};
    return stackmill_merge(j->inputs, 2, &options, &j->profile, &j->error);
}

static stackmill_status compare(job *j)
{
    stackmill_diff *diff;
    stackmill_status status = stackmill_diff_new(j->inputs[0], j->inputs[1], NULL, &diff, &j->error);
    stackmill_diff_free(diff);
    return status;
}

static stackmill_status make_graph(job *j)
{
    stackmill_graph *graph;
    stackmill_status status = stackmill_graph_new(j->inputs[0], NULL, &graph, &j->error);
    stackmill_graph_free(graph);
    return status;
}

static stackmill_status select_some(job *j)
{
    stackmill_select_options options = {sizeof options, .where = "run == 1",
                                        .hide = (const char *[]){"a", NULL}, .flags = j->keep, .threads = 1};
    return stackmill_select(j->inputs[0], &options, &j->profile, &j->error);
}

static stackmill_status make_tree(job *j)
{
    stackmill_tree *tree;
    stackmill_tree_options options = {sizeof options, .flags = STACKMILL_TREE_INVERT};
    stackmill_status status = stackmill_tree_new(j->inputs[0], &options, &tree, &j->error);
    stackmill_tree_free(tree);
    return status;
}

static stackmill_status sort_events(job *j)
{
    stackmill_rowset *rowset;
    stackmill_rowset_options options = {sizeof options, .sort = "leaf,ts", .threads = 1};
    stackmill_status status = stackmill_rowset_new(j->inputs[0], &options, &rowset, &j->error);
    stackmill_rowset_free(rowset);
    return status;
}

static stackmill_status write_memory(job *j)
{
    stackmill_write_options options = {.size = sizeof options, .format = j->name, .threads = 1};
    return stackmill_write_memory(j->inputs[0], &options, &j->bytes, &j->length, &j->error);
}

static stackmill_status write_path(job *j)
{
    return stackmill_write_path(j->inputs[0], j->name, NULL, &j->error);
}

enum { EVERYTHING = 2 * STACKMILL_KEEP_EVENTS - 1 };

static void building(void **state)
{
    (void)state;
    fail_each(build, (job){.name = "build"});
}

static void reading(void **path)
{
    fail_each(read_path, (job){.name = *path});
    fail_each(read_path, (job){.name = *path, .keep = EVERYTHING});
}

/* The small profile in each format, speedscope's among them, in a folder that several threads read. */
static void reading_a_folder(void **state)
{
    (void)state;
    char folder[] = "allocation_test.XXXXXX", paths[COUNT(formats) - 1][64];
    stackmill_profile *shop = NULL;
    assert_non_null(mkdtemp(folder));
    assert_ok(build_shop(10, &shop, NULL));
    for (size_t i = 0; i < COUNT(paths); i++) {
        stackmill_write_options options = {.size = sizeof options, .format = formats[i]};
        snprintf(paths[i], sizeof paths[i], "%s/%s", folder, formats[i]);
        assert_ok(stackmill_write_path(shop, paths[i], &options, NULL));
    }
    stackmill_profile_free(shop);
    fail_each(read_path, (job){.name = folder, .keep = STACKMILL_KEEP_RUNS, .threads = 2});
    for (size_t i = 0; i < COUNT(paths); i++)
        assert_int_equal(unlink(paths[i]), 0);
    assert_int_equal(rmdir(folder), 0);
}

static void using(void **path)
{
    job input = {.name = *path, .keep = EVERYTHING};
    assert_ok(read_path(&input));
    stackmill_profile *p = input.profile;
    fail_each(merge, (job){"merge", .inputs = {p, p}});
    fail_each(merge, (job){"merge events", STACKMILL_KEEP_EVENTS, .inputs = {p, p}});
    fail_each(compare, (job){"diff", .inputs = {p, p}});
    fail_each(make_graph, (job){"graph", .inputs = {p}});
    fail_each(select_some, (job){"select", .inputs = {p}});
    fail_each(select_some, (job){"mean", STACKMILL_SELECT_MEAN | STACKMILL_SELECT_DEMANGLE, .inputs = {p}});
    fail_each(make_tree, (job){"tree", .inputs = {p}});
    if (!stackmill_profile_get_table(p, 0, &(stackmill_table){.size = sizeof(stackmill_table)}))
        fail_each(sort_events, (job){"rowset", .inputs = {p}});
    for (size_t i = 0; i < COUNT(formats); i++)
        fail_each(write_memory, (job){formats[i], .inputs = {p}});
    fail_each(write_path, (job){"allocation_test.folded", .inputs = {p}});
    assert_int_equal(unlink("allocation_test.folded"), 0);
    stackmill_profile_free(p);
}

#define ON(test, path)                                           \
    {                                                            \
#test " " path, test, .initial_state = FIXTURES "/" path \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(building),
        cmocka_unit_test(reading_a_folder),
        ON(reading, "callgrind/shop.cachegrind"),
        ON(reading, "cpuprofile/shop.cpuprofile.zst"),
        ON(reading, "folded/xdebug-memory.xt.zst"),
        ON(reading, "heapprofile/shop.heapprofile.zst"),
        ON(reading, "mill/calls.mill"),
        ON(reading, "perf-data/packed.data"),
        ON(reading, "perf-script/tracepoint.txt.zst"),
        ON(reading, "pprof/cpu.pb.gz"),
        ON(reading, "trace-event/shop.json.zst"),
        ON(reading, "xdebug-trace/fibers.xt"),
        ON(reading, "xdebug-trace/human-legacy-v29.xt"),
        ON(reading, "xhprof/flags.xhprof"),
        ON(reading, "xhprof/pretty.json"),
        ON(using, "xdebug-trace/fibers.xt"),
        ON(using, "xhprof/flags.xhprof"),
        ON(using, "pprof/cpu.pb.gz"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
