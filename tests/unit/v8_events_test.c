/* The event tables of V8's profiles and of trace events. */
#include <stdio.h>
#include <unistd.h>

#include "model/metric.h"
#include "read/read.h"
#include "unit.h"

static sm_profile *read_text(const char *text)
{
    char path[] = "/tmp/stackmill-test-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
    sm_paths paths = {0};
    sm_error error;
    sm_profile *profile;
    assert_ok(sm_paths_add(&paths, path, &error));
    sm_status status = sm_read(&paths, &(sm_read_options){.events = SM_EVENTS_KEEP}, &profile, &error);
    unlink(path);
    sm_paths_fini(&paths);
    assert_ok(status);
    return profile;
}

static uint32_t row_by_time(const sm_events *table, uint32_t rank)
{
    for (uint32_t row = 0;; row++) {
        uint32_t earlier = 0;
        for (uint32_t other = 0; other < table->count; other++)
            earlier += sm_events_get(table, SM_EVENT_TS, other) < sm_events_get(table, SM_EVENT_TS, row);
        if (earlier == rank)
            return row;
        assert_true(row + 1 < table->count);
    }
}

/* Rows are taken in time order. A stack shows as its innermost function, and an unknown value as "-". */
static void assert_column(const sm_profile *profile, const char *table_name, const char *name,
                          const char *expected)
{
    const sm_events *table = sm_profile_find_table(profile, sm_slice_of(table_name));
    assert_non_null(table);
    uint32_t column = sm_profile_find_column(profile, table, sm_slice_of(name));
    assert_int_not_equal(column, SM_NO_COLUMN);
    sm_buffer text = {0};
    for (uint32_t row = 0; row < table->count; row++) {
        int64_t value = sm_events_get(table, column, row_by_time(table, row));
        sm_buffer_text(&text, row ? " " : "");
        if (column == SM_EVENT_STACK)
            sm_buffer_add(&text, sm_profile_frame_name(profile, profile->stacks.at[value].frame));
        else if (value == SM_NULL)
            sm_buffer_char(&text, '-');
        else
            sm_buffer_i64(&text, value);
    }
    assert_text(&text, expected);
}

#define NODES                                                            \
    "\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"}}," \
    "{\"id\":2,\"parent\":1,\"callFrame\":{\"functionName\":\"a\"}},"    \
    "{\"id\":3,\"parent\":2,\"callFrame\":{\"functionName\":\"b\"}}]"

static void cpu_samples_come_in_time_order(void **state)
{
    (void)state;
    sm_profile *profile = read_text(
        "{" NODES ",\"startTime\":100,\"endTime\":200,\"samples\":[2,3,2],\"timeDeltas\":[10,30,-5]}");
    assert_column(profile, "samples", "ts", "10000 35000 40000");
    assert_column(profile, "samples", "stack", "a a b");
    assert_column(profile, "samples", "samples", "1 1 1");
    assert_column(profile, "samples", "cpu", "25 5 60");
    assert_column(profile, "samples", "cpu_id", "- - -");
    sm_profile_free(profile);
}

static void a_heap_profile_has_samples_without_times(void **state)
{
    (void)state;
    sm_profile *profile =
        read_text("{\"head\":{\"callFrame\":{\"functionName\":\"(root)\"},\"selfSize\":0,\"children\":["
                  "{\"callFrame\":{\"functionName\":\"a\"},\"selfSize\":48}]}}");
    assert_column(profile, "samples", "ts", "-");
    assert_column(profile, "samples", "stack", "a");
    assert_column(profile, "samples", "inuse_space", "48");
    sm_profile_free(profile);
}

static void slices_and_samples_share_a_clock(void **state)
{
    (void)state;
    sm_profile *profile =
        read_text("[{\"ph\":\"X\",\"name\":\"draw\",\"pid\":1,\"tid\":2,\"ts\":102,\"dur\":3},"
                  "{\"ph\":\"X\",\"name\":\"main\",\"pid\":1,\"tid\":2,\"ts\":100,\"dur\":10},"
                  "{\"ph\":\"P\",\"name\":\"Profile\",\"pid\":1,\"tid\":2,\"id\":1,\"args\":{\"data\":{"
                  "\"startTime\":101}}},"
                  "{\"ph\":\"P\",\"name\":\"ProfileChunk\",\"pid\":1,\"tid\":9,\"id\":1,\"args\":{\"data\":{"
                  "\"cpuProfile\":{" NODES ",\"samples\":[3,2]},\"timeDeltas\":[2,4]}}}]");
    assert_column(profile, "calls", "ts", "0 2000");
    assert_column(profile, "calls", "stack", "main draw");
    assert_column(profile, "calls", "duration", "10000 3000");
    assert_column(profile, "calls", "self", "7000 3000");
    assert_column(profile, "calls", "depth", "0 1");
    assert_column(profile, "samples", "ts", "3000 7000");
    assert_column(profile, "samples", "tid", "2 2");

    const sm_events *calls = sm_profile_find_table(profile, SM_SLICE("calls"));
    assert_int_equal(calls->rules.count, 1);
    assert_int_equal(calls->rules.at[0].column, sm_profile_find_column(profile, calls, SM_SLICE("self")));
    assert_int_equal(sm_metric_total(profile, calls->rules.at[0].metric), 10000);
    sm_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cpu_samples_come_in_time_order),
                                       cmocka_unit_test(a_heap_profile_has_samples_without_times),
                                       cmocka_unit_test(slices_and_samples_share_a_clock)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
