/* The scans that the hottest lexers spend their time in, with SSE2 or NEON and again with AVX2.
 *
 * Such a lexer is an always_inline function of `is_wide`, which it passes on to the scans. It is compiled
 * twice: with true in an SM_SCAN_WIDE function, for where sm_scan_is_wide(), and with false. The padding of
 * scan.h is needed here too. */
#ifndef SM_BASE_SCAN_WIDE_H
#define SM_BASE_SCAN_WIDE_H

#include "base/scan.h"

#define SM_SCAN_INLINE __attribute__((always_inline)) static inline

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>

#define SM_SCAN_WIDE __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 makes this false. */
static inline bool sm_scan_is_wide(void)
{
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&
           CPU_FEATURE_ACTIVE(POPCNT);
}

typedef char sm_scan_lanes __attribute__((vector_size(32), aligned(1), may_alias));
typedef unsigned char sm_scan_unsigned_lanes __attribute__((vector_size(32), aligned(1), may_alias));

#define SM_SCAN_LANES(at) ((const sm_scan_lanes *)(at))
#define SM_SCAN_MASK(low, high)                                   \
    ((uint32_t)__builtin_ia32_pmovmskb256((sm_scan_lanes)(low)) | \
     (uint64_t)(uint32_t)__builtin_ia32_pmovmskb256((sm_scan_lanes)(high)) << 32)

SM_SCAN_WIDE static inline uint64_t sm_scan_wide_64(const char *at, char byte)
{
    return SM_SCAN_MASK(SM_SCAN_LANES(at)[0] == byte, SM_SCAN_LANES(at)[1] == byte);
}

SM_SCAN_WIDE static inline uint64_t sm_scan_wide_same(const char *a, const char *b)
{
    return SM_SCAN_MASK(SM_SCAN_LANES(a)[0] == SM_SCAN_LANES(b)[0],
                        SM_SCAN_LANES(a)[1] == SM_SCAN_LANES(b)[1]);
}

SM_SCAN_WIDE static inline uint64_t sm_scan_wide_digits(const char *at)
{
    const sm_scan_unsigned_lanes *lanes = (const sm_scan_unsigned_lanes *)at;
    return SM_SCAN_MASK((sm_scan_lanes)(lanes[0] + (128 - '0')) < -128 + 10,
                        (sm_scan_lanes)(lanes[1] + (128 - '0')) < -128 + 10);
}

#define SM_SCAN_EITHER(is_wide, wide, narrow) ((is_wide) ? (wide) : (narrow))
#else
#define SM_SCAN_WIDE
#define SM_SCAN_EITHER(is_wide, wide, narrow) ((void)(is_wide), (narrow))

static inline bool sm_scan_is_wide(void)
{
    return false;
}
#endif

static inline uint64_t sm_scan_same_16(const char *a, const char *b)
{
    return (uint32_t)simde_mm_movemask_epi8(
        simde_mm_cmpeq_epi8(simde_mm_loadu_si128(a), simde_mm_loadu_si128(b)));
}

/* Each of these three gives a bit for each of 64 bytes. */

SM_SCAN_INLINE uint64_t sm_scan_bytes(const char *at, char byte, bool is_wide)
{
    return SM_SCAN_EITHER(is_wide, sm_scan_wide_64(at, byte), sm_scan_64(at, byte));
}

SM_SCAN_INLINE uint64_t sm_scan_same(const char *a, const char *b, bool is_wide)
{
    return SM_SCAN_EITHER(is_wide, sm_scan_wide_same(a, b),
                          sm_scan_same_16(a, b) | sm_scan_same_16(a + 16, b + 16) << 16 |
                              sm_scan_same_16(a + 32, b + 32) << 32 | sm_scan_same_16(a + 48, b + 48) << 48);
}

SM_SCAN_INLINE uint64_t sm_scan_digits(const char *at, bool is_wide)
{
    return SM_SCAN_EITHER(is_wide, sm_scan_wide_digits(at),
                          sm_scan_digits_16(at) | sm_scan_digits_16(at + 16) << 16 |
                              sm_scan_digits_16(at + 32) << 32 | sm_scan_digits_16(at + 48) << 48);
}

/* Does for four fields at once what sm_scan_field_number() does for one. */
static inline void sm_scan_four_numbers(const uint64_t fields[4], void *values)
{
    simde__m128i halves[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        simde__m128i digits = simde_mm_and_si128(
            simde_mm_set_epi64x((int64_t)fields[2 * i + 1], (int64_t)fields[2 * i]), simde_mm_set1_epi8(15));
        simde__m128i pairs =
            simde_mm_srli_epi16(simde_mm_mullo_epi16(digits, simde_mm_set1_epi16(10 * 256 + 1)), 8);
        halves[i] = simde_mm_madd_epi16(pairs, simde_mm_set1_epi32(1 << 16 | 100));
    }
    simde_mm_storeu_si128(values, simde_mm_madd_epi16(simde_mm_packs_epi32(halves[0], halves[1]),
                                                      simde_mm_set1_epi32(1 << 16 | 10000)));
}

/* Lists the offset of each newline in a text of under 4 GiB.
 *
 * Line lengths defeat the branch predictor, so each block writes its first three offsets whether or not
 * it has that many, and the count alone says which are real. */
SM_SCAN_INLINE sm_status sm_scan_newlines(sm_slice text, sm_u32_vec *ends, bool is_wide)
{
    enum { STRETCH = 4096 };
    size_t count = 0;
    for (size_t start = 0; start < text.size; start += STRETCH) {
        SM_TRY(SM_VEC_RESERVE(ends, count + STRETCH + 3));
        uint32_t *out = ends->at + count;
        for (size_t at = start, end = text.size - start < STRETCH ? text.size : start + STRETCH; at < end;
             at += 64) {
            uint64_t mask = sm_scan_bytes(text.at + at, '\n', is_wide);
            uint32_t *first = out;
            if (is_wide)
                out += __builtin_popcountll(mask);
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++) {
                first[i] = (uint32_t)at + (uint32_t)__builtin_ctzll(mask | 1ULL << 63);
                out += !is_wide && mask;
                mask &= mask - 1;
            }
            for (first += 3; SM_UNLIKELY(mask); out = first)
                *first++ = (uint32_t)at + sm_scan_take(&mask);
        }
        count = (size_t)(out - ends->at);
    }
    while (count && ends->at[count - 1] >= text.size)
        count--;
    ends->count = count;
    return SM_OK;
}

#endif
