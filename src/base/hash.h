/* Hashing. XXH3's output is frozen, so these values may be stored. */
#ifndef SM_BASE_HASH_H
#define SM_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

static inline uint64_t sm_hash_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

/* For keys that are a few integers. Every input bit reaches the low bits of the result. */
static inline uint64_t sm_hash_u64(uint64_t value)
{
    __uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

#endif
