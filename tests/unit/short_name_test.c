/* Shortening names. The viewer's tests run the same vectors. */
#include "unit.h"

#include <stdio.h>

#include "base/text.h"
#include "render/short_name.h"

/* As the vectors define it. The context counts the bytes that have been measured. */
static double measure(const void *context, sm_slice text)
{
    double width = 0;
    *(size_t *)context += text.size;
    while (text.size) {
        uint32_t code;
        sm_text_next(&text, &code);
        width += code >= 0x3000 && code != SM_REPLACEMENT_CHARACTER ? 2 : 1;
    }
    return width;
}

/* Returns how many bytes were measured. */
static size_t check(sm_slice name, double room, const char *expected)
{
    size_t measured = 0;
    sm_buffer shown = {0};
    sm_buffer_short_name(&shown, name, room, (sm_ruler){measure, &measured});
    assert_text(&shown, expected);
    return measured;
}

static void the_vectors_hold(void **state)
{
    (void)state;
    FILE *file = fopen(VECTORS "/short_names.tsv", "r");
    assert_non_null(file);
    char line[512], name[512] = "", *expected;
    size_t count = 0;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (line[0] == '\t') {
            double room = strtod(line, &expected);
            count += check(sm_slice_of(name), room, expected + 1) > 0;
        } else {
            memcpy(name, line, sizeof name);
        }
    }
    assert_int_equal(fclose(file), 0);
    assert_true(count > 50);
}

static void bytes_that_are_not_utf8_are_characters(void **state)
{
    (void)state;
    check(SM_SLICE("caf\xe9::\xe6\x97x\xff"), 5, "…\xe6\x97x\xff");
    check(SM_SLICE("caf\xe9::\xe6\x97x\xff"), 3, "\xe6\x97…");
}

static void huge_names_take_linear_time(void **state)
{
    (void)state;
    const char *const cases[][2] = {{"a<", "a<…"}, {"a::", "…f"}, {"a(b).", "…f"}, {":/a/", "…f"}};
    for (size_t i = 0; i < SM_COUNT(cases); i++) {
        sm_buffer name = {0};
        while (name.count < 1000000)
            sm_buffer_text(&name, cases[i][0]);
        sm_buffer_char(&name, 'f');
        assert_true(check(sm_buffer_slice(&name), 3, cases[i][1]) < 10 * name.count);
        sm_buffer_fini(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_vectors_hold),
                                       cmocka_unit_test(bytes_that_are_not_utf8_are_characters),
                                       cmocka_unit_test(huge_names_take_linear_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
