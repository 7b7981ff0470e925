/* Finding bytes 64 at a time. This and scan_wide.h are the only SIMD: SSE2, which SIMDe maps to NEON.
 *
 * Unless it says otherwise, everything here reads past the end of its text, which must be followed by
 * SM_SCAN_PAD readable bytes. */
#ifndef SM_BASE_SCAN_H
#define SM_BASE_SCAN_H

#include <simde/x86/sse2.h>
#include <stdint.h>

#include "base/slice.h"
#include "base/vec.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "digits are read a word at a time, lowest byte first"
#endif

enum { SM_SCAN_PAD = 128 };

static inline uint64_t sm_scan_16(const char *at, char byte)
{
    simde__m128i equal = simde_mm_cmpeq_epi8(simde_mm_loadu_si128(at), simde_mm_set1_epi8((int8_t)byte));
    return (uint32_t)simde_mm_movemask_epi8(equal);
}

/* Bit i is set if at[i] is `byte`. */
static inline uint64_t sm_scan_64(const char *at, char byte)
{
    return sm_scan_16(at, byte) | sm_scan_16(at + 16, byte) << 16 | sm_scan_16(at + 32, byte) << 32 |
           sm_scan_16(at + 48, byte) << 48;
}

static inline uint64_t sm_scan_digits_16(const char *at)
{
    /* Moves '0'..'9' to the ten lowest signed values. */
    simde__m128i moved = simde_mm_add_epi8(simde_mm_loadu_si128(at), simde_mm_set1_epi8(128 - '0'));
    return (uint32_t)simde_mm_movemask_epi8(simde_mm_cmplt_epi8(moved, simde_mm_set1_epi8(-128 + 10)));
}

/* The position of the lowest set bit, which is cleared. The mask must not be 0. */
static inline unsigned sm_scan_take(uint64_t *mask)
{
    unsigned bit = (unsigned)__builtin_ctzll(*mask);
    *mask &= *mask - 1;
    return bit;
}

/* These two read just their own bytes, at any alignment. */
static inline uint64_t sm_scan_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint32_t sm_scan_u32(const char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* `count` (1 to 8) bytes that are known to be digits, with zeros before them. */
static inline uint64_t sm_scan_field(const char *at, unsigned count)
{
    return sm_scan_word(at) << ((0 - 8 * count) & 63);
}

/* The value of a field, found by pairing its digits three times. */
static inline uint32_t sm_scan_field_number(uint64_t word)
{
    word = (word & 0x0f0f0f0f0f0f0f0fU) * (10 * 256 + 1) >> 8;
    word = (word & 0x00ff00ff00ff00ffU) * (100 * 65536 + 1) >> 16;
    return (uint32_t)((word & 0x0000ffff0000ffffU) * ((10000ULL << 32) + 1) >> 32);
}

static inline uint32_t sm_scan_number(const char *at, unsigned count)
{
    return sm_scan_field_number(sm_scan_field(at, count));
}

/* The same for 1 to 16 digits. */
static inline uint64_t sm_scan_long_number(const char *at, unsigned count)
{
    if (count <= 8)
        return sm_scan_number(at, count);
    return sm_scan_number(at, count - 8) * 100000000ULL + sm_scan_number(at + count - 8, 8);
}

/* Visits each occurrence of one byte in a text. */
typedef struct sm_scanner {
    const char *block;
    const char *end;
    uint64_t mask; /* occurrences left in `block` */
    char byte;
} sm_scanner;

static inline sm_scanner sm_scanner_start(sm_slice text, char byte)
{
    return (sm_scanner){text.at, sm_slice_end(text), sm_scan_64(text.at, byte), byte};
}

/* The next occurrence, or the end of the text. */
static inline const char *sm_scanner_next(sm_scanner *scanner)
{
    while (!scanner->mask) {
        if (scanner->end - scanner->block <= 64)
            return scanner->end;
        scanner->block += 64;
        scanner->mask = sm_scan_64(scanner->block, scanner->byte);
    }
    const char *found = scanner->block + sm_scan_take(&scanner->mask);
    return found < scanner->end ? found : scanner->end;
}

#endif
