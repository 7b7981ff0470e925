/* A cache in front of the interner, for frame lines. A thousand lines make up most of a recording, and this
 * finds one with a single memory access and no branch on its length. Chosen on the perf benchmark. */
#ifndef SM_READ_FORMATS_PERF_LINE_CACHE_H
#define SM_READ_FORMATS_PERF_LINE_CACHE_H

#include "base/hash.h"
#include "base/scan_wide.h"

enum { SM_PERF_CACHED_BYTES = 120, SM_PERF_CACHED_LINES = 8192 };

/* A zeroed entry is empty. */
typedef struct sm_perf_cached_line {
    char text[SM_PERF_CACHED_BYTES];
    uint32_t size, word;
} sm_perf_cached_line;

/* The entry for a line, chosen by the columns that hold the end of its address. Like the comparison,
 * it needs SM_SCAN_PAD readable bytes from the line's start. */
static inline uint16_t sm_perf_cache_entry(sm_slice line)
{
    return sm_hash_u64(sm_scan_word(line.at + 11) + line.size) % SM_PERF_CACHED_LINES;
}

SM_SCAN_INLINE bool sm_perf_cache_holds(const sm_perf_cached_line *entry, sm_slice line, bool is_wide)
{
    const char *text = (const char *)entry;
    uint64_t first = ~sm_scan_same(text, line.at, is_wide),
             second = ~sm_scan_same(text + 64, line.at + 64, is_wide);
    /* Whatever differs beyond the line's end does not matter. */
    size_t in_first = (size_t)__builtin_ctzll(first | 1ULL << 63),
           in_second = (size_t)__builtin_ctzll(second | 1ULL << 63);
    size_t same = in_first + ((in_second + 1) & (0 - (size_t)(first == 0)));
    return (entry->size == line.size) & (same >= line.size);
}

static inline void sm_perf_cache_store(sm_perf_cached_line *entry, sm_slice line, uint32_t word)
{
    if (line.size > SM_PERF_CACHED_BYTES)
        return;
    memcpy(entry->text, line.at, line.size);
    entry->size = (uint32_t)line.size;
    entry->word = word;
}

#endif
