/* What of a timeline no command shows: windows, and rowsets of some rows. */
#include <unistd.h>

#include "analysis/timeline.h"
#include "read/read.h"
#include "unit.h"

static int read_samples(void **state)
{
    const char text[] = "m;a 10\nm;b 10\nm;a 10\nn 10\n";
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
    *state = profile;
    return status != SM_OK;
}

static int free_samples(void **state)
{
    sm_profile_free(*state);
    return 0;
}

static void assert_spans(const sm_rowset *rowset, sm_timeline_options options, const char *expected)
{
    const sm_profile *profile = rowset->profile;
    sm_timeline timeline = {0};
    sm_buffer text = {0};
    assert_ok(sm_timeline_add(&timeline, rowset, NULL, profile->default_metric, &options, &(sm_error){""}));
    for (size_t i = 0; i < timeline.spans.count; i++) {
        const sm_span *span = &timeline.spans.at[i];
        sm_buffer_add(&text, sm_profile_text(profile, profile->functions.at[span->function.row].name));
        sm_buffer_printf(&text, ":%d+%d ", (int)span->start, (int)span->width);
    }
    sm_timeline_fini(&timeline);
    assert_text(&text, expected);
}

static void a_window_cuts_spans(void **state)
{
    const sm_profile *profile = *state;
    sm_rowset rowset = sm_rowset_of(profile, profile->tables.at, 1);
    assert_spans(&rowset, (sm_timeline_options){.from = 15, .to = 22}, "m:15+7 b:15+5 a:20+2 ");
    assert_spans(&rowset, (sm_timeline_options){.from = 30}, "n:30+10 ");
}

static void rows_that_become_neighbours_merge(void **state)
{
    const sm_profile *profile = *state;
    sm_rowset rowset = sm_rowset_of(profile, profile->tables.at, 1);
    assert_ok(sm_rowset_set_rows(&rowset, (const uint32_t[]){0, 2}, 2));
    assert_spans(&rowset, (sm_timeline_options){0}, "m:0+20 a:0+20 ");
    sm_rowset_fini(&rowset);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_window_cuts_spans),
                                       cmocka_unit_test(rows_that_become_neighbours_merge)};
    return cmocka_run_group_tests(tests, read_samples, free_samples);
}
