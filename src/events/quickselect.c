/* Selection by radix: each round keeps the 256th of the range that holds the answer. No order of the input
 * makes it slow, and equal values, which are the rule among sizes, end it early. */
#include "events/quickselect.h"

int64_t sm_quickselect(int64_t *values, size_t count, size_t place)
{
    for (;;) {
        int64_t low = values[0], high = low;
        for (size_t i = 1; i < count; i++) {
            low = values[i] < low ? values[i] : low;
            high = values[i] > high ? values[i] : high;
        }
        if (low == high || !place || place == count - 1)
            return place ? high : low;
        int bits = 64 - __builtin_clzll((uint64_t)high - (uint64_t)low), shift = bits > 8 ? bits - 8 : 0;
        uint32_t sizes[256] = {0}, bucket = 0;
        for (size_t i = 0; i < count; i++)
            sizes[((uint64_t)values[i] - (uint64_t)low) >> shift]++;
        for (; place >= sizes[bucket]; bucket++)
            place -= sizes[bucket];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            values[kept] = values[i];
            kept += ((uint64_t)values[i] - (uint64_t)low) >> shift == bucket;
        }
        count = kept;
    }
}
