/* The JSON parser against yajl and against itself, on random texts. */
#include "json_oracle.h"
#include "unit.h"

#define PICK(seed, choices) (choices)[next_random(seed) % SM_COUNT(choices)]

static void add_digits(sm_buffer *text, uint64_t *seed, unsigned most)
{
    sm_buffer_char(text, (char)('1' + next_random(seed) % 9));
    for (unsigned count = next_random(seed) % most; count; count--)
        sm_buffer_char(text, (char)('0' + next_random(seed) % 10));
}

static void add_scalar(sm_buffer *text, uint64_t *seed)
{
    static const char *const words[] = {"null", "true", "false",   "0",    "-0",
                                        "0.50", "1e3",  "-2.5E-7", "\"X\""};
    static const char *const pieces[] = {"a",
                                         "\\\\",
                                         "\\\"",
                                         "\\n\\t\\/\\b",
                                         "\\u00e9\\u20AC\\u0000",
                                         ",",
                                         ",1,2,3,",
                                         "\\\":{[",
                                         "é",
                                         "a stretch of text that has no escape in it"};
    unsigned kind = next_random(seed) % 4;
    if (kind == 0) {
        sm_buffer_text(text, PICK(seed, words));
    } else if (kind == 1) {
        sm_buffer_text(text, next_random(seed) % 4 ? "" : "-");
        add_digits(text, seed, 22);
        if (next_random(seed) % 2) {
            sm_buffer_char(text, '.');
            add_digits(text, seed, 20);
        }
    } else {
        sm_buffer_char(text, '"');
        for (unsigned count = next_random(seed) % 6; count; count--)
            sm_buffer_text(text, PICK(seed, pieces));
        sm_buffer_char(text, '"');
    }
}

/* Neighbours mostly have the same keys and types. */
static void add_records(sm_buffer *text, uint64_t *seed)
{
    for (unsigned count = 2 + next_random(seed) % 8; count; count--) {
        sm_buffer_printf(text, "{\"%c\":", next_random(seed) % 8 ? 'a' : 'b');
        add_digits(text, seed, 9);
        sm_buffer_text(text, count > 1 ? ",\"c\":\"X\"}," : "}");
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static void add_container(sm_buffer *text, uint64_t *seed, const char *space, unsigned depth)
{
    static const char *const keys[] = {"a", "b", "c", "a key that is long", "\\u0061", "", "thirteen long"};
    unsigned kind = next_random(seed) % 8, count = next_random(seed) % (kind ? 7 : 400);
    bool is_object = kind % 2;
    sm_buffer_char(text, is_object ? '{' : '[');
    for (unsigned i = 0; i < count; i++) {
        sm_buffer_printf(text, "%s%s", i ? "," : "", space);
        if (is_object && next_random(seed) % 4)
            sm_buffer_printf(text, "\"%s\"%s:%s", PICK(seed, keys), next_random(seed) % 8 ? "" : space,
                             space);
        else if (is_object)
            sm_buffer_printf(text, "\"%u\":", next_random(seed));
        if (!is_object && kind && next_random(seed) % 3 == 0)
            add_records(text, seed);
        else if (!kind)
            add_digits(text, seed, next_random(seed) % 50 ? 4 : 12);
        else if (depth && next_random(seed) % 2)
            add_container(text, seed, space, depth - 1);
        else
            add_scalar(text, seed);
    }
    sm_buffer_printf(text, "%s%c", space, is_object ? '}' : ']');
}

static sm_buffer random_json(uint64_t *seed)
{
    static const char *const spaces[] = {"", "", " ", "\r\n\t ", "\n"};
    const char *space = PICK(seed, spaces);
    sm_buffer text = {0};
    for (unsigned count = 1 + next_random(seed) % 8; count; count--) {
        sm_buffer_char(&text, text.count ? ',' : '[');
        add_container(&text, seed, space, 4);
    }
    sm_buffer_char(&text, ']');
    return text;
}

static void check_chunks(sm_slice text, uint64_t *seed)
{
    const size_t sizes[] = {1 + next_random(seed) % 8, 1 + next_random(seed) % 300, 4096};
    for (size_t i = 0; i < SM_COUNT(sizes); i++) {
        if (!is_alike_in_chunks(text, sizes[i], next_random(seed) % 4 == 0))
            fail_msg("chunks of %zu change the reading of %.*s", sizes[i], SM_SLICE_ARGS(text));
    }
}

static void strict_json_is_read_as_yajl_reads_it(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        sm_buffer text = random_json(&seed);
        assert_int_equal(ask_yajl(sm_buffer_slice(&text)), AGREES);
        check_chunks(sm_buffer_slice(&text), &seed);
        sm_buffer_fini(&text);
    }
}

static void spoilt_json_is_read_alike_in_any_chunks(void **state)
{
    (void)state;
    static const char bytes[] = ",,::\"\"\"[]{}0-.ex\\\n ";
    uint64_t seed = 2;
    for (int round = 0; round < 1500; round++) {
        sm_buffer text = random_json(&seed);
        for (unsigned count = 1 + next_random(&seed) % 3; count; count--)
            text.at[next_random(&seed) % text.count] = PICK(&seed, bytes);
        text.count -= next_random(&seed) % 4 ? 0 : next_random(&seed) % text.count;
        assert_int_not_equal(ask_yajl(sm_buffer_slice(&text)), DIFFERS);
        check_chunks(sm_buffer_slice(&text), &seed);
        sm_buffer_fini(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(strict_json_is_read_as_yajl_reads_it),
                                       cmocka_unit_test(spoilt_json_is_read_alike_in_any_chunks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
