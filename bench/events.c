/* Times rowsets on the heap table of an experiment that is already loaded; bench/events compares them with
 * DuckDB. Prints a line for each round of each query: its name, its seconds, and a figure from its answer. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "cli/heap_tuning.h"
#include "events/grouping.h"
#include "read/read.h"

enum { ROUNDS = 5, SIZE = SM_EVENT_COMMON + SM_HEAP_SIZE, ADDRESS = SM_EVENT_COMMON + SM_HEAP_ADDRESS };

static sm_status filter(sm_rowset *rowset, int64_t *figure, sm_error *error)
{
    sm_filter *compiled;
    SM_TRY(sm_filter_new(rowset->profile, rowset->table, SM_SLICE("size >= 128 && kind == malloc && ts > 1s"),
                         SM_NAMES_MUST_EXIST, &compiled, error));
    sm_status status = sm_rowset_filter(rowset, compiled, error);
    sm_filter_free(compiled);
    *figure = rowset->count;
    return status;
}

static sm_status sort(sm_rowset *rowset, int64_t *figure, sm_error *error)
{
    (void)error;
    const sm_sort_key keys[] = {{{.column = SIZE}, true}, {{.column = ADDRESS}, false}};
    SM_TRY(sm_rowset_sort(rowset, keys, SM_COUNT(keys)));
    *figure = sm_events_get(rowset->table, SIZE, sm_rowset_row(rowset, rowset->count / 4));
    return SM_OK;
}

static sm_status summarise(const sm_rowset *rowset, sm_summary summary, int64_t *figure)
{
    const sm_summary summaries[] = {summary, {.kind = SM_COUNT_ROWS}};
    sm_events groups;
    sm_status status = sm_rowset_group(rowset, &(sm_field){.column = SM_EVENT_STACK}, 1, summaries,
                                       SM_COUNT(summaries), &groups);
    *figure = 0;
    for (uint32_t row = 0; !status && row < groups.count; row++)
        *figure += sm_events_get(&groups, 1, row);
    sm_events_fini(&groups);
    return status;
}

static sm_status group(sm_rowset *rowset, int64_t *figure, sm_error *error)
{
    (void)error;
    return summarise(rowset, (sm_summary){SM_SUM, SIZE, 0}, figure);
}

static sm_status percentile(sm_rowset *rowset, int64_t *figure, sm_error *error)
{
    (void)error;
    return summarise(rowset, (sm_summary){SM_PERCENTILE, SIZE, 990000}, figure);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static sm_status run(const sm_profile *profile, sm_error *error)
{
    const struct {
        const char *name;
        sm_status (*run)(sm_rowset *, int64_t *, sm_error *);
    } queries[] = {{"filter", filter}, {"sort", sort}, {"group", group}, {"percentile", percentile}};
    const sm_events *table = sm_profile_find_table(profile, SM_SLICE("heap"));
    if (!table || !table->count)
        return sm_fail(error, SM_ERR_NOT_FOUND, "the input has no heap events");
    for (size_t i = 0; i < SM_COUNT(queries) * ROUNDS; i++) {
        sm_rowset rowset = sm_rowset_of(profile, table, 0);
        int64_t figure;
        double start = seconds();
        sm_status status = queries[i / ROUNDS].run(&rowset, &figure, error);
        sm_rowset_fini(&rowset);
        SM_TRY(status);
        printf("%s %.6f %" PRId64 "\n", queries[i / ROUNDS].name, seconds() - start, figure);
    }
    return SM_OK;
}

int main(int argc, char **argv)
{
    sm_tune_heap();
    sm_paths paths = {0};
    sm_profile *profile = NULL;
    sm_error error = {"usage: bench-events EXPERIMENT"};
    sm_status status = argc == 2 ? sm_paths_add(&paths, argv[1], &error) : SM_ERR_ARGUMENT;
    if (!status)
        status = sm_read(&paths, &(sm_read_options){.events = SM_EVENTS_KEEP}, &profile, &error);
    if (!status)
        status = run(profile, &error);
    if (status)
        fprintf(stderr, "%s\n", sm_error_text(&error, status));
    sm_profile_free(profile);
    sm_paths_fini(&paths);
    return status != SM_OK;
}
