/* The event tables and addresses of a Perfetto trace. */
#include "unit.h"

#include <unistd.h>

#include "read/read.h"
#include "read/sink_events.h"

/* Clocks: boottime 1000 is coarse 100 and monotonic 0. */
#define SNAPSHOT \
    "\x0a\x15\x32\x13\x0a\x05\x08\x06\x10\xe8\x07\x0a\x04\x08\x04\x10\x64\x0a\x04\x08\x03\x10\x00"
/* A clear; mapping 1 {start 64, load bias 2, offset 8}, frame 1 {rel_pc 32} and callstack 1. */
#define DEFINITIONS                                                        \
    "\x0a\x1d\x68\x01\x62\x19\x9a\x01\x08\x08\x01\x20\x40\x30\x02\x40\x08" \
    "\x32\x06\x08\x01\x18\x01\x20\x20\x3a\x04\x08\x01\x10\x01"
/* A dump of process 7 with one sample. Each argument is one byte. */
#define DUMP(time, allocated, freed, allocations, frees)                                          \
    "\x0a\x15\xaa\x02\x12\x2a\x10\x08\x07\x48" time "\x12\x0a\x08\x01\x10" allocated "\x18" freed \
    "\x28" allocations "\x30" frees
/* At boottime 1005 on processor 3. */
#define PERF_SAMPLE "\x0a\x0a\x40\xed\x07\x92\x04\x04\x08\x03\x20\x01"
/* Thread 8 starts at monotonic 1 us, and is sampled 2 us later. */
#define STREAMING "\x0a\x07\xe2\x02\x04\x10\x08\x30\x01\x0a\x07\xb2\x03\x04\x08\x01\x10\x02"

static sm_profile *read_trace(sm_slice bytes)
{
    char name[] = "perfetto-test-XXXXXX";
    int file = mkstemp(name);
    assert_int_equal(write(file, bytes.at, bytes.size), bytes.size);
    close(file);
    sm_paths paths = {0};
    sm_error error = {0};
    sm_profile *profile;
    assert_ok(sm_paths_add(&paths, name, &error));
    sm_status status =
        sm_read(&paths, &(sm_read_options){.events = SM_EVENTS_KEEP, .addresses = true, .strict = true},
                &profile, &error);
    unlink(name);
    sm_paths_fini(&paths);
    assert_string_equal(error.message, "");
    assert_ok(status);
    return profile;
}

static void assert_column(const sm_profile *profile, const char *table_name, const char *name,
                          const char *expected)
{
    const sm_events *table = sm_profile_find_table(profile, sm_slice_of(table_name));
    assert_non_null(table);
    uint32_t column = sm_profile_find_column(profile, table, sm_slice_of(name));
    assert_int_not_equal(column, SM_NO_COLUMN);
    sm_buffer text = {0};
    for (uint32_t row = 0; row < table->count; row++) {
        int64_t value = sm_events_get(table, column, row);
        if (value == SM_NULL)
            sm_buffer_text(&text, "- ");
        else
            sm_buffer_printf(&text, "%lld ", (long long)value);
    }
    assert_text(&text, expected);
}

static void heap_rows_hold_changes_and_add_up(void **state)
{
    (void)state;
    sm_profile *profile = read_trace(SM_SLICE(SNAPSHOT DEFINITIONS DUMP(
        "\x64", "\x32", "\x00", "\x05", "\x00") DUMP("\x6e", "\x3c", "\x14", "\x06", "\x02")));
    assert_column(profile, "heap", "ts", "0 10 10 ");
    assert_column(profile, "heap", "kind", "0 0 1 ");
    assert_column(profile, "heap", "size", "50 10 0 ");
    assert_column(profile, "heap", "freed", "0 0 20 ");
    assert_column(profile, "heap", "allocations", "5 1 0 ");
    assert_column(profile, "heap", "frees", "0 0 2 ");
    const sm_events *table = &profile->tables.at[0];
    int64_t totals[4] = {0};
    for (size_t i = 0; i < table->rules.count; i++) {
        sm_event_rule rule = table->rules.at[i];
        for (uint32_t row = 0; row < table->count; row++)
            totals[rule.metric.row] += sm_events_get(table, rule.column, row) * rule.factor;
    }
    for (uint32_t metric = 0; metric < SM_COUNT(totals); metric++)
        assert_int_equal(totals[metric], sm_metric_total(profile, (sm_metric_id){metric}));
    sm_profile_free(profile);
}

static void samples_share_one_clock(void **state)
{
    (void)state;
    sm_profile *profile = read_trace(SM_SLICE(SNAPSHOT DEFINITIONS PERF_SAMPLE STREAMING));
    assert_column(profile, "samples", "ts", "0 2995 ");
    assert_column(profile, "samples", "cpu_id", "3 - ");
    assert_column(profile, "samples", "tid", "- 8 ");
    assert_column(profile, "samples", "samples", "1 - ");
    assert_column(profile, "samples", "wall-time:samples", "- 1 ");
    sm_stack_id stack = sm_events_stack(&profile->tables.at[0], 0);
    assert_int_equal(profile->frames.at[profile->stacks.at[stack.row].frame.row].address, 64 + 32 - 2 - 8);
    sm_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(heap_rows_hold_changes_and_add_up),
                                       cmocka_unit_test(samples_share_one_clock)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
