/* Coding columns. The writer tries each mode and takes the one with the fewest significant bits. */
#include "mill/columns.h"

#include "base/number.h"
#include "model/cells.h"

typedef enum mode { PLAIN, DELTA, RELATIVE, CONSTANT, HAS_NULLS } mode;

enum { MAX_NUMBER_BYTES = 10 };

static uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

/* Needs room for MAX_NUMBER_BYTES. Returns the end. */
static inline char *write_number(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at = (char)number;
    return at + 1;
}

void sm_mill_put_number(sm_buffer *bytes, uint64_t number)
{
    if (sm_buffer_room(bytes, MAX_NUMBER_BYTES))
        bytes->count = (size_t)(write_number(bytes->at + bytes->count, number) - bytes->at);
}

typedef struct trial {
    mode mode;
    uint64_t factor, bits;
} trial;

static int64_t difference(mode m, int64_t value, int64_t previous, const int64_t *base, size_t row)
{
    return (int64_t)((uint64_t)value - (uint64_t)(m == DELTA ? previous : m == RELATIVE ? base[row] : 0));
}

/* A mode that meets a difference of -2^63 cannot be used, since no number is left for it beside null's. */
__attribute__((always_inline)) static inline trial try_mode(mode m, const int64_t *values, size_t count,
                                                            const int64_t *base)
{
    trial t = {m, 0, 0};
    uint64_t nonzero = 0;
    int64_t previous = 0;
    for (size_t row = 0; row < count; row++) {
        if (values[row] == SM_NULL)
            continue;
        uint64_t size = sm_magnitude(difference(m, values[row], previous, base, row));
        if (size > INT64_MAX)
            return (trial){m, 1, UINT64_MAX};
        previous = values[row];
        t.bits += size ? 64 - (unsigned)__builtin_clzll(size) : 0;
        nonzero += size != 0;
        while (t.factor != 1 && size) {
            uint64_t rest = t.factor % size;
            t.factor = size;
            size = rest;
        }
    }
    t.factor += !t.factor;
    t.bits -= nonzero * (63 - (unsigned)__builtin_clzll(t.factor));
    return t;
}

/* Differences hide repeats from the compressor, so they must save a good part of the bits. */
static trial choose_mode(const int64_t *values, size_t count, const int64_t *base)
{
    trial best = try_mode(PLAIN, values, count, base);
    best.bits -= best.bits / 3;
    trial t = try_mode(DELTA, values, count, base);
    best = t.bits < best.bits ? t : best;
    t = base ? try_mode(RELATIVE, values, count, base) : best;
    best = t.bits < best.bits ? t : best;
    return best;
}

sm_status sm_mill_put_column(sm_mill_writer *writer, const int64_t *values, size_t count, const int64_t *base,
                             bool bounds_count)
{
    sm_buffer *bytes = &writer->bytes;
    if (!count)
        return bytes->status;
    bool is_constant = !bounds_count, has_nulls = false;
    for (size_t row = 0; row < count; row++) {
        is_constant &= values[row] == values[0];
        has_nulls |= values[row] == SM_NULL;
    }
    if (is_constant) {
        sm_mill_put_number(bytes, CONSTANT);
        sm_mill_put_number(bytes, zigzag((uint64_t)values[0]));
        return bytes->status;
    }
    trial t = choose_mode(values, count, base);
    sm_mill_put_number(bytes, t.mode | (has_nulls ? HAS_NULLS : 0));
    sm_mill_put_number(bytes, t.factor);
    int64_t previous = 0;
    for (size_t row = 0; row < count && sm_buffer_room(bytes, (size_t)SM_BLOCK_ROWS * MAX_NUMBER_BYTES);) {
        char *at = bytes->at + bytes->count;
        for (size_t end = row + sm_block_size(row, count); row < end; row++) {
            if (values[row] == SM_NULL) {
                *at++ = 0;
                continue;
            }
            int64_t step = difference(t.mode, values[row], previous, base, row);
            at = write_number(at, zigzag((uint64_t)(t.factor == 1 ? step : step / (int64_t)t.factor)) +
                                      has_nulls);
            previous = values[row];
        }
        bytes->count = (size_t)(at - bytes->at);
    }
    SM_TRY(bytes->status);
    return SM_VEC_PUSH(&writer->breaks, bytes->count);
}

bool sm_mill_take_number(sm_slice *rest, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < rest->size && i < MAX_NUMBER_BYTES; i++) {
        uint64_t byte = (unsigned char)rest->at[i];
        *number |= (byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            *rest = sm_slice_from(*rest, i + 1);
            return i < MAX_NUMBER_BYTES - 1 || byte <= 1;
        }
    }
    return false;
}

bool sm_mill_take_count(sm_slice *rest, size_t *count)
{
    uint64_t number;
    bool is_valid = sm_mill_take_number(rest, &number) && number <= rest->size && number < UINT32_MAX - 1;
    *count = is_valid ? (size_t)number : 0;
    return is_valid;
}

bool sm_mill_take_column(sm_slice *rest, int64_t *values, size_t count, const int64_t *base)
{
    uint64_t kind, factor, previous = 0;
    if (!count)
        return true;
    if (!sm_mill_take_number(rest, &kind) || !sm_mill_take_number(rest, &factor) ||
        kind >= (CONSTANT | HAS_NULLS))
        return false;
    bool has_nulls = kind & HAS_NULLS;
    mode m = (mode)(kind & ~(uint64_t)HAS_NULLS);
    for (size_t row = 0; m == CONSTANT && row < count; row++)
        values[row] = (int64_t)unzigzag(factor);
    if (m == CONSTANT || (m == RELATIVE && !base))
        return m == CONSTANT;
    sm_slice bytes = *rest;
    for (size_t row = 0; row < count; row++) {
        uint64_t number;
        if (!sm_mill_take_number(&bytes, &number))
            return false;
        values[row] = SM_NULL;
        if (has_nulls && !number)
            continue;
        previous = unzigzag(number - has_nulls) * factor + (m == DELTA      ? previous
                                                            : m == RELATIVE ? (uint64_t)base[row]
                                                                            : 0);
        values[row] = (int64_t)previous;
    }
    *rest = bytes;
    return true;
}
