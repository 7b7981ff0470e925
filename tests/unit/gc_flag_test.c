/* Reading the collector's flag from machine code, for compilers and processors that the tests of PHP do not
 * run. */
#include <unistd.h>

#include "record/attach/gc_flag.h"
#include "unit.h"

enum { ENABLED_AT = 2 * 4096 + 64, PROTECTED_AT = ENABLED_AT + 64 };

static _Alignas(4096) uint8_t image[3 * 4096];

/* The flag's offset in the image, or 0. */
static size_t find(sm_instruction_set instructions, const void *enabled, const void *protected, size_t size)
{
    sm_address start = (uintptr_t)image;
    memset(image, 0, sizeof image);
    memcpy(image + ENABLED_AT, enabled, size);
    memcpy(image + PROTECTED_AT, protected, size);
    sm_memory memory = {getpid(), .mapped = &(sm_mapped_memory){{{start, start + sizeof image}}, 1}};
    sm_address flag = sm_gc_flag_find(
        &memory, (sm_gc_getters){instructions, false, start + ENABLED_AT, start + PROTECTED_AT});
    return flag ? flag - start : 0;
}

/* bti c; adrp x0, two pages back; ldrb w0, [x0, #168 or #170]; ret */
static void arm64_loads_from_a_page(void **state)
{
    (void)state;
    const uint32_t enabled[] = {0xd503245f, 0xd0ffffe0, 0x3942a000, 0xd65f03c0};
    const uint32_t protected[] = {0xd503245f, 0xd0ffffe0, 0x3942a800, 0xd65f03c0};
    assert_int_equal(find(SM_ARM64, enabled, protected, sizeof enabled), 169);
    assert_int_equal(find(SM_X86_64, enabled, protected, sizeof enabled), 0);
}

/* mov 258(%rip), %al; ret. The second function lies 64 bytes on. */
static void x86_loads_a_byte_alone(void **state)
{
    (void)state;
    assert_int_equal(find(SM_X86_64, "\x8a\x05\x02\x01\0\0\xc3", "\x8a\x05\xc4\0\0\0\xc3", 7),
                     ENABLED_AT + 265);
}

static void bytes_that_are_not_two_apart_are_not_believed(void **state)
{
    (void)state;
    assert_int_equal(find(SM_X86_64, "\x8a\x05\x02\x01\0\0\xc3", "\x8a\x05\xc3\0\0\0\xc3", 7), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(arm64_loads_from_a_page),
                                       cmocka_unit_test(x86_loads_a_byte_alone),
                                       cmocka_unit_test(bytes_that_are_not_two_apart_are_not_believed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
