/* Exact numbers to and from text. No locale and no floating point is involved. */
#ifndef SM_BASE_NUMBER_H
#define SM_BASE_NUMBER_H

#include "base/buffer.h"

enum { SM_MAX_PLACES = 6 };

/* The number digits / 10^places, with no more places than it needs. */
typedef struct sm_decimal {
    int64_t digits;
    unsigned places;
} sm_decimal;

/* Each of these takes the whole text or fails; a value out of range fails too. */
bool sm_parse_u64(sm_slice text, uint64_t *value);
bool sm_parse_i64(sm_slice text, int64_t *value);
bool sm_parse_hex(sm_slice text, uint64_t *value);

/* Reads "-12", "3.5", "3,5" or "1e-3", times 10^shift, rounded half to even to at most `max_places`.
 * Returns SM_ERR_FORMAT if it is no number and SM_ERR_LIMIT if it is too large; neither has a message. */
sm_status sm_parse_decimal(sm_slice text, int shift, unsigned max_places, sm_decimal *value);

/* 10^exponent, for an exponent up to 18. */
int64_t sm_power_of_ten(unsigned exponent);

/* dividend / divisor, rounded half to even. The divisor is positive. */
__int128_t sm_divide_rounded(__int128_t dividend, __int128_t divisor);

void sm_buffer_i64(sm_buffer *buffer, int64_t value);

/* Appends value / divisor with at most six places, rounded half to even. The divisor is positive. */
void sm_buffer_quotient(sm_buffer *buffer, int64_t value, int64_t divisor);

static inline uint64_t sm_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static inline uint64_t sm_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline int64_t sm_clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* -1, 0 or 1, for comparison functions. */
#define SM_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
