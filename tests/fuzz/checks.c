/* What must hold for any profile that a reader has accepted. */
#include <inttypes.h>

#include "fuzz.h"
#include "mill/mill.h"
#include "model/runs.h"
#include "report/query.h"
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

void fuzz_check_totals(const sm_profile *profile, unsigned variant)
{
    sm_metric_id metric;
    if (!choose_metric(profile, variant >> 1, &metric))
        return;
    int64_t total = sm_metric_total(profile, metric);
    sm_whole_query whole = {0};
    const sm_graph *graph;
    FUZZ_CHECK(!sm_whole_query_begin(&whole, profile, metric) &&
                   !sm_query_graph(&whole.query, SM_BY_FUNCTION, true, &graph),
               "no call graph");
    FUZZ_CHECK(graph->total == total, "the call graph has %" PRId64 " of %" PRId64, graph->total, total);
    if (!sm_profile_has_edges(profile)) {
        sm_tree tree;
        FUZZ_CHECK(!sm_query_tree(&whole.query, variant & 1, false, &tree) &&
                       !sm_tree_split(&tree, 0, &whole.query.user.error),
                   "no call tree");
        int64_t sum = tree.nodes.at[0].self;
        for (size_t node = 1; node < tree.nodes.count; node++)
            sum += tree.nodes.at[node].total;
        FUZZ_CHECK(sum == total, "the call tree has %" PRId64 " of %" PRId64, sum, total);
        sm_tree_fini(&tree);
    }
    sm_whole_query_fini(&whole);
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

void fuzz_check_export(sm_profile *profile, unsigned variant)
{
    /* The writers that compress are left out: their set-up would take most of the time. */
    static const char *const names[] = {"folded", "speedscope", "trace-event", "xhprof", "callgrind"};
    const sm_writer *writer;
    sm_output output = {0};
    sm_error error = {""};
    sm_write_job job = {
        .output = &output, .error = &error, .threads = 1, .keeps_order = profile->tables.count};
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
