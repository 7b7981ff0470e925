/* Exact numbers to and from text. */
#include "base/number.h"

bool sm_parse_u64(sm_slice text, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!sm_is_digit(text.at[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text.at[i] - '0', &sum))
            return false;
    }
    *value = sum;
    return text.size > 0;
}

bool sm_parse_i64(sm_slice text, int64_t *value)
{
    bool negative = sm_slice_skip(&text, "-");
    uint64_t magnitude;
    if (!sm_parse_u64(text, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

bool sm_parse_hex(sm_slice text, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.at[i];
        if (!sm_is_hex(c) || sum >> 60)
            return false;
        sum = sum << 4 | (uint64_t)(sm_is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    *value = sum;
    return text.size > 0;
}

int64_t sm_power_of_ten(unsigned exponent)
{
    static const int64_t powers[] = {1,      10,      100,      1000,      10000,
                                     100000, 1000000, 10000000, 100000000, 1000000000};
    return exponent <= 9 ? powers[exponent] : powers[9] * powers[exponent - 9];
}

__int128_t sm_divide_rounded(__int128_t dividend, __int128_t divisor)
{
    __int128_t magnitude = dividend < 0 ? -dividend : dividend;
    __int128_t quotient = magnitude / divisor, rest = magnitude % divisor;
    quotient += rest > divisor - rest || (rest == divisor - rest && quotient % 2);
    return dividend < 0 ? -quotient : quotient;
}

/* A number as written: digits * 10^exponent. */
typedef struct written {
    __int128_t digits;
    int64_t exponent;
} written;

/* Takes the digits and the point off `text`. About 36 digits are kept; of any beyond them only
 * "not all zero" can affect rounding, and an odd last digit records that. */
static bool take_mantissa(sm_slice *text, written *number)
{
    const __int128_t full = (__int128_t)1 << 118;
    bool seen_point = false, seen_digit = false;
    for (; text->size; *text = sm_slice_from(*text, 1)) {
        char c = text->at[0];
        if ((c == '.' || c == ',') && !seen_point) {
            seen_point = true;
        } else if (!sm_is_digit(c)) {
            break;
        } else if (number->digits < full) {
            number->digits = number->digits * 10 + (c - '0');
            number->exponent -= seen_point;
            seen_digit = true;
        } else {
            number->digits |= c != '0';
            number->exponent += !seen_point;
        }
    }
    return seen_digit;
}

static bool take_sign(sm_slice *text)
{
    return !sm_slice_skip(text, "+") && sm_slice_skip(text, "-");
}

static sm_status settle(written number, unsigned max_places, sm_decimal *value)
{
    int64_t excess = -number.exponent - max_places;
    if (excess > 0) {
        __int128_t divisor = 1;
        for (int64_t i = 0; i < excess && i < 38; i++)
            divisor *= 10;
        number = (written){sm_divide_rounded(number.digits, divisor), -(int64_t)max_places};
    }
    if (!number.digits)
        number.exponent = 0;
    for (; number.exponent < 0 && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    for (; number.exponent > 0 && number.digits <= INT64_MAX; number.exponent--)
        number.digits *= 10;
    if (number.digits > INT64_MAX)
        return SM_ERR_LIMIT;
    *value = (sm_decimal){(int64_t)number.digits, (unsigned)-number.exponent};
    return SM_OK;
}

/* Takes the usual case: no sign, and a whole number of at most 18 digits once it is shifted. */
static bool parse_quickly(sm_slice text, int shift, int64_t *value)
{
    size_t point = text.size;
    int64_t digits = 0;
    if (!text.size || text.size > 18 || !sm_is_digit(text.at[0]))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        if (sm_is_digit(text.at[i]))
            digits = digits * 10 + (text.at[i] - '0');
        else if (text.at[i] == '.' && point == text.size)
            point = i;
        else
            return false;
    }
    int zeros = shift - (point == text.size ? 0 : (int)(text.size - point - 1));
    if (zeros < 0 || (int)point + shift > 18)
        return false;
    *value = digits * sm_power_of_ten((unsigned)zeros);
    return true;
}

sm_status sm_parse_decimal(sm_slice text, int shift, unsigned max_places, sm_decimal *value)
{
    value->places = 0;
    if (parse_quickly(text, shift, &value->digits))
        return SM_OK;

    bool negative = take_sign(&text);
    written number = {0, shift};
    if (!take_mantissa(&text, &number))
        return SM_ERR_FORMAT;
    if (sm_slice_skip(&text, "e") || sm_slice_skip(&text, "E")) {
        int64_t direction = take_sign(&text) ? -1 : 1;
        uint64_t exponent;
        if (!sm_parse_u64(text, &exponent) || exponent > INT32_MAX)
            return SM_ERR_FORMAT;
        number.exponent += direction * (int64_t)exponent;
    } else if (text.size) {
        return SM_ERR_FORMAT;
    }
    SM_TRY(settle(number, max_places, value));
    if (negative)
        value->digits = -value->digits;
    return SM_OK;
}

static void add_u64(sm_buffer *buffer, uint64_t value, size_t min_digits)
{
    char text[20], *end = text + sizeof text, *at = end;
    for (; value || (size_t)(end - at) < min_digits; value /= 10)
        *--at = (char)('0' + value % 10);
    sm_buffer_add(buffer, sm_slice_between(at, end));
}

void sm_buffer_i64(sm_buffer *buffer, int64_t value)
{
    if (value < 0)
        sm_buffer_char(buffer, '-');
    add_u64(buffer, sm_magnitude(value), 1);
}

void sm_buffer_quotient(sm_buffer *buffer, int64_t value, int64_t divisor)
{
    if (divisor == 1) {
        sm_buffer_i64(buffer, value);
        return;
    }
    const int64_t one = sm_power_of_ten(SM_MAX_PLACES);
    uint64_t whole = sm_magnitude(value) / (uint64_t)divisor,
             fraction = sm_magnitude(value) % (uint64_t)divisor;
    /* Most divisors are powers of ten, which need no rounding. Made for writing trace events. */
    if (fraction)
        fraction = one % divisor ? (uint64_t)sm_divide_rounded((__int128_t)fraction * one, divisor)
                                 : fraction * (uint64_t)(one / divisor);
    if (value < 0 && (whole || fraction))
        sm_buffer_char(buffer, '-');
    add_u64(buffer, whole + (fraction == (uint64_t)one), 1);
    fraction %= (uint64_t)one;
    if (!fraction)
        return;
    size_t places = SM_MAX_PLACES;
    for (; fraction % 10 == 0; fraction /= 10)
        places--;
    sm_buffer_char(buffer, '.');
    add_u64(buffer, fraction, places);
}
