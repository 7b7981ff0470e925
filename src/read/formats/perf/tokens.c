/* Lexing `perf script`. */
#include "read/formats/perf/tokens.h"

#include "read/common/lines.h"
#include "read/formats/perf/line_cache.h"

/* A smaller batch is a seam or a small file, which would not repay the cache's memory. */
enum { MIN_CACHED_BATCH_BYTES = 64 * 1024 };
enum { PREFETCHED_LINES = 24 };

/* Words that the cache lacks are found together, at the end of the batch. */
static sm_status add_word(sm_perf_lexer *l, sm_slice text)
{
    SM_TRY(SM_VEC_PUSH(&l->missed_at, (uint32_t)l->words.count++));
    return SM_VEC_PUSH(&l->missed, text);
}

static sm_status find_missed(sm_perf_lexer *l)
{
    SM_TRY(SM_VEC_RESERVE(&l->found, l->missed.count));
    SM_TRY(sm_pool_intern_all(&l->lines.words, l->missed.at, l->missed.count, l->found.at));
    for (size_t i = 0; i < l->missed.count; i++) {
        sm_slice line = l->missed.at[i];
        l->words.at[l->missed_at.at[i]] = l->found.at[i];
        if (l->cache && line.at[0] == '\t')
            sm_perf_cache_store(&l->cache[sm_perf_cache_entry(line)], line, l->found.at[i]);
    }
    return SM_OK;
}

/* Most headers differ from the one before only in their time. */
static bool repeats_header(const sm_perf_lexer *l, sm_slice line, int64_t *time_ns)
{
    if (!l->last_time.size || line.size != l->last_header.size)
        return false;
    size_t start = (size_t)(l->last_time.at - l->last_header.at), end = start + l->last_time.size;
    return memcmp(line.at, l->last_header.at, start) == 0 &&
           sm_slice_equal(sm_slice_from(line, end), sm_slice_from(l->last_header, end)) &&
           sm_perf_parse_time((sm_slice){line.at + start, l->last_time.size}, time_ns);
}

static sm_status lex_line(sm_perf_lexer *l, sm_slice line, uint8_t *kind)
{
    int64_t time_ns;
    line = sm_lines_trim(line);
    if (repeats_header(l, line, &time_ns)) {
        sm_perf_header_token token = l->headers.at[l->headers.count - 1];
        token.fields.time_ns = time_ns;
        *kind = SM_PERF_HEADER;
        return SM_VEC_PUSH(&l->headers, token);
    }
    sm_perf_header header;
    *kind = (uint8_t)sm_perf_classify(line, &header);
    if (*kind <= SM_PERF_SOURCE)
        return add_word(l, line);
    if (*kind > SM_PERF_BARE)
        return SM_OK;
    sm_perf_header_token token = {.fields = header.fields, .has_frame = header.frame.size > 0};
    SM_TRY(sm_pool_intern(&l->names.words, header.comm, &token.comm));
    SM_TRY(sm_pool_intern(&l->names.words, header.event, &token.event));
    l->last_header = line;
    l->last_time = sm_slice_head(header.time, token.has_frame ? 0 : SIZE_MAX);
    if (token.has_frame)
        SM_TRY(add_word(l, header.frame));
    return SM_VEC_PUSH(&l->headers, token);
}

static inline sm_slice line_at(const uint32_t *ends, sm_slice lines, size_t i)
{
    return sm_slice_between(i ? lines.at + ends[i - 1] + 1 : lines.at, lines.at + ends[i]);
}

/* Takes lines from `i` on for as long as the cache has them, and returns the first that it lacks. */
SM_SCAN_INLINE size_t take_cached(sm_perf_lexer *l, sm_slice lines, size_t i, bool is_wide)
{
    const uint32_t *ends = l->ends.at;
    const uint16_t *entries = l->entries.at;
    const sm_perf_cached_line *cache = l->cache;
    uint32_t *word = l->words.at + l->words.count;
    uint8_t *kinds = l->kinds.at;
    const char *start = line_at(ends, lines, i).at;
    for (size_t count = l->ends.count; i < count; start = lines.at + ends[i++] + 1) {
        const char *coming = (const char *)&cache[entries[i + PREFETCHED_LINES]];
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + 64);
        sm_slice line = sm_slice_between(start, lines.at + ends[i]);
        if (!line.size || !sm_perf_cache_holds(&cache[entries[i]], line, is_wide))
            break;
        kinds[i] = SM_PERF_CHAIN;
        *word++ = cache[entries[i]].word;
    }
    l->words.count = (size_t)(word - l->words.at);
    return i;
}

static inline sm_status choose_entries(sm_perf_lexer *l, sm_slice lines)
{
    size_t count = l->ends.count;
    SM_TRY(SM_VEC_COVER(&l->entries, count + PREFETCHED_LINES));
    const char *start = lines.at;
    for (size_t i = 0; i < count; start = lines.at + l->ends.at[i++] + 1)
        l->entries.at[i] = sm_perf_cache_entry(sm_slice_between(start, lines.at + l->ends.at[i]));
    return SM_OK;
}

static sm_status begin_batch(sm_perf_lexer *l, sm_slice lines)
{
    sm_local_interner_begin(&l->lines);
    sm_local_interner_begin(&l->names);
    l->headers.count = l->words.count = l->missed.count = l->missed_at.count = l->last_time.size = 0;
    bool is_new = !l->cache && lines.size >= MIN_CACHED_BATCH_BYTES;
    if (is_new && !(l->cache = aligned_alloc(sizeof *l->cache, SM_PERF_CACHED_LINES * sizeof *l->cache)))
        return SM_ERR_MEMORY;
    if (is_new || (l->cache && !l->lines.words.count))
        memset(l->cache, 0, SM_PERF_CACHED_LINES * sizeof *l->cache);
    return SM_OK;
}

SM_SCAN_INLINE sm_status lex_lines(sm_perf_lexer *l, sm_slice lines, bool is_wide)
{
    SM_TRY(sm_scan_newlines(lines, &l->ends, is_wide));
    size_t count = l->ends.count;
    SM_TRY(SM_VEC_RESERVE(&l->kinds, count));
    SM_TRY(SM_VEC_RESERVE(&l->words, count));
    if (l->cache)
        SM_TRY(choose_entries(l, lines));
    for (size_t i = 0; i < count; i++) {
        if (l->cache && (i = take_cached(l, lines, i, is_wide)) == count)
            break;
        SM_TRY(lex_line(l, line_at(l->ends.at, lines, i), &l->kinds.at[i]));
    }
    return SM_OK;
}

SM_SCAN_WIDE static sm_status lex_wide(sm_perf_lexer *l, sm_slice lines)
{
    return lex_lines(l, lines, true);
}

sm_status sm_perf_lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    sm_perf_lexer *l = state;
    SM_TRY(begin_batch(l, lines));
    SM_TRY(sm_scan_is_wide() ? lex_wide(l, lines) : lex_lines(l, lines, false));
    *line_count = l->ends.count;
    SM_TRY(find_missed(l));
    SM_TRY(sm_local_interner_end(&l->names));
    return sm_local_interner_end(&l->lines);
}

void sm_perf_lexer_fini(void *state)
{
    sm_perf_lexer *l = state;
    SM_VEC_FINI(&l->ends);
    SM_VEC_FINI(&l->kinds);
    SM_VEC_FINI(&l->words);
    SM_VEC_FINI(&l->headers);
    sm_local_interner_fini(&l->lines);
    sm_local_interner_fini(&l->names);
    free(l->cache);
    SM_VEC_FINI(&l->entries);
    SM_VEC_FINI(&l->missed);
    SM_VEC_FINI(&l->missed_at);
    SM_VEC_FINI(&l->found);
}
