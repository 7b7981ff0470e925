/* cmocka, with the headers that it needs before it, and two assertions of our own. */
#ifndef SM_TESTS_UNIT_H
#define SM_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"

#define assert_ok(call) assert_int_equal(call, SM_OK)

/* Checks a buffer's text, and empties it. */
static inline void assert_text(sm_buffer *buffer, const char *expected)
{
    assert_string_equal(sm_buffer_string(buffer), expected);
    sm_buffer_fini(buffer);
}

/* A seeded sequence that is the same everywhere. */
static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

#endif
