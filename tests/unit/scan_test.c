/* The vectorised scanning against plain loops. */
#include "unit.h"

#include "base/number.h"
#include "base/scan_wide.h"

enum { MAX_SIZE = 9000 };

static void newlines_are_those_a_loop_finds(void **state)
{
    (void)state;
    static char text[MAX_SIZE + SM_SCAN_PAD];
    uint64_t seed = 1;
    sm_u32_vec ends = {0};
    for (int round = 0; round < 300; round++) {
        uint32_t rarity = 1 + next_random(&seed) % 90;
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)(next_random(&seed) % rarity ? next_random(&seed) : '\n');
        sm_slice slice = {text + round % 7, next_random(&seed) % (MAX_SIZE - 7)};
        sm_scanner scanner = sm_scanner_start(slice, '\n');
        assert_ok(sm_scan_newlines(slice, &ends, round % 2 && sm_scan_is_wide()));
        size_t count = 0;
        for (size_t i = 0; i < slice.size; i++) {
            if (slice.at[i] == '\n') {
                assert_true(count < ends.count && ends.at[count++] == i);
                assert_ptr_equal(sm_scanner_next(&scanner), slice.at + i);
            }
        }
        assert_int_equal(ends.count, count);
        assert_ptr_equal(sm_scanner_next(&scanner), sm_slice_end(slice));
    }
    SM_VEC_FINI(&ends);
}

static void digits_are_those_a_loop_reads(void **state)
{
    (void)state;
    char text[SM_SCAN_PAD] = {0};
    uint64_t seed = 2, expected;
    for (unsigned round = 0; round < 4096; round++) {
        unsigned count = 1 + round % 16;
        for (unsigned i = 0; i < 64; i++)
            text[i] = (char)(i < count ? '0' + next_random(&seed) % 10 : next_random(&seed));
        assert_true(sm_parse_u64((sm_slice){text, count}, &expected));
        assert_int_equal(sm_scan_long_number(text, count), expected);
        bool is_wide = round / 16 % 2 && sm_scan_is_wide();
        for (unsigned i = 0; i < 64; i++) {
            assert_int_equal(sm_scan_digits(text, is_wide) >> i & 1, sm_is_digit(text[i]));
            assert_int_equal(sm_scan_same(text, text + 1, is_wide) >> i & 1, text[i] == text[i + 1]);
        }
    }
}

static void four_numbers_are_those_read_one_by_one(void **state)
{
    (void)state;
    uint64_t seed = 3, fields[4], expected[4];
    for (unsigned round = 0; round < 4096; round++) {
        for (unsigned k = 0; k < 4; k++) {
            char text[8];
            unsigned count = 1 + (round >> 3 * k & 7);
            for (unsigned i = 0; i < sizeof text; i++)
                text[i] = (char)(round == 4095 ? '9' : '0' + next_random(&seed) % 10);
            assert_true(sm_parse_u64((sm_slice){text, count}, &expected[k]));
            fields[k] = sm_scan_field(text, count);
        }
        uint32_t values[4];
        sm_scan_four_numbers(fields, values);
        for (unsigned k = 0; k < 4; k++)
            assert_int_equal(values[k], expected[k]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(newlines_are_those_a_loop_finds),
                                       cmocka_unit_test(digits_are_those_a_loop_reads),
                                       cmocka_unit_test(four_numbers_are_those_read_one_by_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
