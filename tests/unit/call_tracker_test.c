/* Self costs and rows from entries and exits. */
#include "read/common/call_tracker.h"
#include "unit.h"

typedef struct fixture {
    sm_error error;
    sm_sink sink;
    sm_call_type type;
    sm_call_tracker calls;
} fixture;

static void begin(fixture *f, unsigned uses)
{
    static const sm_read_options options = {.events = SM_EVENTS_KEEP};
    *f = (fixture){.sink = {sm_profile_new(), &options, "test", .error = &f->error}};
    assert_ok(sm_call_type_init(&f->type, &f->sink));
    assert_ok(sm_call_type_total(&f->type, SM_SLICE("wall"), SM_SLICE("ns"), 0, uses | SM_TOTAL_CLOCK));
    assert_ok(sm_call_type_total(&f->type, SM_SLICE("heap"), SM_SLICE("bytes"), 0, uses | SM_TOTAL_MEMORY));
    f->calls = (sm_call_tracker){&f->type, .thread = sm_event_of(SM_STACK_ROOT)};
}

static void end(fixture *f)
{
    sm_calls_fini(&f->calls);
    sm_sink_fini(&f->sink);
    sm_profile_free(f->sink.profile);
}

/* Enters `name`, or leaves if it is NULL. */
static void step(fixture *f, const char *name, sm_decimal wall, sm_decimal heap)
{
    assert_ok(sm_calls_advance_decimal(&f->calls, (sm_decimal[]){wall, heap}));
    sm_frame_id frame;
    if (name)
        assert_ok(sm_profile_frame_named(f->sink.profile, sm_slice_of(name), &frame));
    assert_ok(name ? sm_calls_enter(&f->calls, frame, 0) : sm_calls_leave(&f->calls));
}

/* Rows are in order of exit. */
static void assert_column(const fixture *f, const char *name, int64_t first, int64_t second)
{
    const sm_events *table = &f->sink.profile->tables.at[0];
    uint32_t column = sm_profile_find_column(f->sink.profile, table, sm_slice_of(name));
    assert_int_equal(sm_events_get(table, column, 0), first);
    assert_int_equal(sm_events_get(table, column, 1), second);
}

static void test_a_change_goes_to_the_innermost_call(void **state)
{
    (void)state;
    fixture f;
    begin(&f, 0);
    step(&f, "main", (sm_decimal){100, 0}, (sm_decimal){1000, 0});
    step(&f, "free", (sm_decimal){110, 0}, (sm_decimal){1500, 0});
    step(&f, NULL, (sm_decimal){117, 0}, (sm_decimal){1200, 0});
    assert_ok(sm_calls_advance(&f.calls, (int64_t[]){120, 1201}));
    assert_ok(sm_calls_leave_all(&f.calls));
    assert_column(&f, "ts", 110, 100);
    assert_column(&f, "duration", 7, 20);
    assert_column(&f, "self", 7, 13);
    assert_column(&f, "depth", 1, 0);
    assert_column(&f, "memory", -300, 201);
    assert_column(&f, "heap", -300, 501);
    assert_int_equal(sm_metric_total(f.sink.profile, (sm_metric_id){0}), 20);
    assert_int_equal(sm_metric_total(f.sink.profile, (sm_metric_id){1}), 201);
    end(&f);
}

static void test_fractions_that_come_late_are_exact(void **state)
{
    (void)state;
    fixture f;
    begin(&f, SM_TOTAL_FRACTIONS);
    step(&f, "main", (sm_decimal){1, 0}, (sm_decimal){8, 0});
    step(&f, "work", (sm_decimal){3, 0}, (sm_decimal){85, 1});
    step(&f, NULL, (sm_decimal){725, 2}, (sm_decimal){10, 0});
    step(&f, NULL, (sm_decimal){9, 0}, (sm_decimal){10, 0});
    assert_column(&f, "ts", 3, 1);
    assert_column(&f, "duration", 4, 8);
    assert_column(&f, "wall", 425, 375);
    assert_column(&f, "heap", 15, 5);
    assert_int_equal(f.sink.profile->metrics.at[0].places, 2);
    assert_int_equal(sm_metric_total(f.sink.profile, (sm_metric_id){0}), 800);
    end(&f);
}

static void test_overflow_is_an_error(void **state)
{
    (void)state;
    fixture f;
    begin(&f, 0);
    step(&f, "main", (sm_decimal){-INT64_MAX, 0}, (sm_decimal){0, 0});
    assert_int_equal(sm_calls_advance(&f.calls, (int64_t[]){INT64_MAX, 0}), SM_ERR_LIMIT);
    end(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_change_goes_to_the_innermost_call),
                                       cmocka_unit_test(test_fractions_that_come_late_are_exact),
                                       cmocka_unit_test(test_overflow_is_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
