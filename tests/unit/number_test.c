/* Exact numbers: parsing, rounding and printing. */
#include "unit.h"

#include "report/amount.h"

static void decimals_round_half_to_even(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int shift;
        unsigned places;
        int64_t digits;
    } cases[] = {{"12", 0, 0, 12},
                 {"-2.50", 0, 1, -25},
                 {"2,5", 0, 1, 25},
                 {"3.0", 0, 0, 3},
                 {"1.5E3", 0, 0, 1500},
                 {"0.0000005", 0, 0, 0},
                 {"0.0000015", 0, 6, 2},
                 {"0.00000050000000000000000000000000000000000000000000001", 0, 6, 1},
                 {"22.999999999998", 0, 0, 23},
                 {"1e-400", 0, 0, 0},
                 {"577.372762", 9, 0, 577372762000},
                 {"9223372036854775807", 0, 0, INT64_MAX}};
    for (size_t i = 0; i < SM_COUNT(cases); i++) {
        sm_decimal value;
        assert_ok(sm_parse_decimal(sm_slice_of(cases[i].text), cases[i].shift, SM_MAX_PLACES, &value));
        assert_int_equal(value.digits, cases[i].digits);
        assert_int_equal(value.places, cases[i].places);
    }
}

static void what_is_no_number_or_too_large_is_refused(void **state)
{
    (void)state;
    sm_decimal value;
    const char *const malformed[] = {"", "-", ".", "1.2.3", "1e", "0x10", "1 ", "nan"};
    for (size_t i = 0; i < SM_COUNT(malformed); i++)
        assert_int_equal(sm_parse_decimal(sm_slice_of(malformed[i]), 0, 6, &value), SM_ERR_FORMAT);
    assert_int_equal(sm_parse_decimal(SM_SLICE("9223372036854775808"), 0, 6, &value), SM_ERR_LIMIT);
    assert_int_equal(sm_parse_decimal(SM_SLICE("1e2000000000"), 0, 6, &value), SM_ERR_LIMIT);
    assert_int_equal(sm_parse_decimal(SM_SLICE("9999999999.5"), 9, 0, &value), SM_ERR_LIMIT);
}

static void quotients_keep_six_places(void **state)
{
    (void)state;
    static const struct {
        int64_t value, divisor;
        const char *text;
    } cases[] = {{1, 3, "0.333333"}, {-5, 2, "-2.5"},          {1, 2000000, "0"},
                 {-1, 3000000, "0"}, {3, 2000000, "0.000002"}, {INT64_MIN, 1, "-9223372036854775808"}};
    for (size_t i = 0; i < SM_COUNT(cases); i++) {
        sm_buffer text = {0};
        sm_buffer_quotient(&text, cases[i].value, cases[i].divisor);
        assert_text(&text, cases[i].text);
    }
}

static void amounts_read_naturally(void **state)
{
    (void)state;
    static const struct {
        int64_t value;
        const char *unit, *text;
    } cases[] = {{12345, "us", "12.3 ms"},
                 {999600, "us", "1.00 s"},
                 {7, "us", "7 µs"},
                 {7500001000, "10ns", "75.0 s"},
                 {-1536, "bytes", "-1.50 KiB"},
                 {1023, "bytes", "1,023 B"},
                 {1234567, "count", "1,234,567"},
                 {0, "ns", "0"}};
    for (size_t i = 0; i < SM_COUNT(cases); i++) {
        sm_buffer text = {0};
        sm_buffer_amount(&text, cases[i].value,
                         &(sm_measure){.unit = sm_slice_of(cases[i].unit), .divisor = 1});
        assert_text(&text, cases[i].text);
    }
    sm_buffer share = {0};
    sm_buffer_share(&share, INT64_MAX / 3, INT64_MAX);
    assert_text(&share, "33.3%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(decimals_round_half_to_even),
                                       cmocka_unit_test(what_is_no_number_or_too_large_is_refused),
                                       cmocka_unit_test(quotients_keep_six_places),
                                       cmocka_unit_test(amounts_read_naturally)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
