/* What must hold for any profile that a reader has accepted. */
#include <inttypes.h>

#include "analysis/graph.h"
#include "analysis/tree.h"
#include "fuzz.h"
#include "mill/mill.h"
#include "model/runs.h"
#include "write/export.h"

bool fuzz_succeeded(sm_status status, const sm_error *error, const char *what)
{
    FUZZ_CHECK(!status || error->message[0], "%s failed with status %d and no message", what, status);
    return !status;
}

static bool choose_metric(const sm_profile *profile, unsigned variant, sm_metric_id *metric)
{
    if (!profile->metrics.count)
        return false;
    sm_error error = {""};
    sm_string_id name = profile->metrics.at[variant % profile->metrics.count].name;
    return fuzz_succeeded(sm_metric_choose(profile, sm_profile_text(profile, name).at, metric, &error),
                          &error, "choosing a metric");
}

static void check_graph(const sm_profile *profile, sm_metric_id metric, int64_t total)
{
    sm_graph graph;
    FUZZ_CHECK(!sm_graph_build(&graph, profile, metric, &(sm_graph_options){.edges = true}), "no call graph");
    FUZZ_CHECK(graph.total == total, "the call graph has %" PRId64 " of %" PRId64, graph.total, total);
    sm_graph_fini(&graph);
}

static void check_tree(const sm_profile *profile, sm_metric_id metric, int64_t total, bool invert)
{
    sm_tree tree;
    FUZZ_CHECK(!sm_tree_build(&tree, profile, metric, &(sm_tree_options){.invert = invert}), "no call tree");
    FUZZ_CHECK(tree.total.at[0] == total, "the call tree has %" PRId64 " of %" PRId64, tree.total.at[0],
               total);
    sm_tree_fini(&tree);
}

void fuzz_check_totals(const sm_profile *profile, unsigned variant)
{
    sm_metric_id metric;
    if (!choose_metric(profile, variant >> 1, &metric))
        return;
    int64_t total = sm_metric_total(profile, metric);
    check_graph(profile, metric, total);
    if (!sm_profile_has_edges(profile))
        check_tree(profile, metric, total, variant & 1);
}

sm_buffer fuzz_encode(sm_profile *profile)
{
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        if (sums->keys.count && !sums->keys.at[0].run) {
            FUZZ_CHECK(!sm_profile_join_runs(profile), "the runs cannot be joined");
            break;
        }
    }
    sm_buffer file = {0};
    FUZZ_CHECK(!sm_mill_encode(profile, NULL, &file), "the profile cannot be encoded");
    return file;
}

void fuzz_check_mill(sm_profile *profile)
{
    static const sm_read_options everything = {
        true, true, true, true, SM_EVENTS_KEEP, .threads = 1, .chunk_bytes = 4096};
    sm_error error;
    sm_buffer first = fuzz_encode(profile);
    sm_profile *copy = fuzz_read_path(fuzz_path_of(sm_buffer_slice(&first)), &everything, &error);
    FUZZ_CHECK(copy, "our own .mill file is refused: %s", error.message);
    FUZZ_CHECK(copy->metrics.count == profile->metrics.count, ".mill changes the metrics");
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++)
        FUZZ_CHECK(sm_metric_total(copy, metric) == sm_metric_total(profile, metric),
                   ".mill changes a total");
    sm_buffer second = fuzz_encode(copy);
    FUZZ_CHECK(sm_slice_equal(sm_buffer_slice(&first), sm_buffer_slice(&second)),
               "converting a .mill file again changes it");
    sm_buffer_fini(&first);
    sm_buffer_fini(&second);
    sm_profile_free(copy);
}

static void ignore_note(void *context, const char *text)
{
    (void)context;
    (void)text;
}

void fuzz_check_export(sm_profile *profile, unsigned variant)
{
    /* The writers that compress are left out: their set-up would take most of the time. */
    static const char *const names[] = {"folded", "speedscope", "trace-event", "xhprof", "callgrind"};
    const sm_writer *writer;
    sm_output output = {0};
    sm_error error = {""};
    sm_write_job job = {.output = &output,
                        .error = &error,
                        .note = ignore_note,
                        .threads = 1,
                        .keeps_order = profile->tables.count};
    FUZZ_CHECK(!sm_writer_choose(names[variant % SM_COUNT(names)], NULL, &writer, &error), "%s",
               error.message);
    if (choose_metric(profile, variant / SM_COUNT(names), &job.metric)) {
        sm_status status = sm_export(writer, profile, job);
        /* The command has one message for every sum that overflows. */
        if (status != SM_ERR_LIMIT)
            fuzz_succeeded(status, &error, writer->name);
    }
    sm_buffer_fini(&output.text);
}
