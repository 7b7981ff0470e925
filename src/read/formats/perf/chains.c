/* Finding frame lines and stacks fast, and naming them. The caches were chosen on the perf benchmark. */
#include "read/formats/perf/chains.h"

#include "base/scan_wide.h"
#include "read/formats/perf/frames.h"
#include "read/formats/perf/syntax.h"

enum { CACHED_BYTES = 120, CACHED_LINES = 8192, PREFETCHED_LINES = 24, SET_BITS = 14, WAYS = 4 };
/* A smaller batch is a seam or a small file, which would not repay the cache's memory. */
enum { MIN_CACHED_BATCH_BYTES = 64 * 1024 };
enum { MAX_HELD_BYTES = 32 * 1024 * 1024 }; /* for input that never repeats itself */

enum { NO_FRAME, CALLED, INLINED };

/* A thousand lines make up most of a recording, and this finds one with a single memory access and no branch
 * on its length. A zeroed entry is the empty line's. */
typedef struct cached_line {
    char text[CACHED_BYTES];
    uint32_t size, site;
} cached_line;

/* The rarer lines, and whole stacks, are known by 110 bits of their hash, 14 of which choose a set. That
 * spares a chain of dependent cache misses. */
typedef struct hashed {
    uint64_t hash;
    uint32_t more_hash, row;
} hashed;

typedef struct sm_perf_cache {
    cached_line lines[CACHED_LINES];
    hashed sets[1 << SET_BITS][WAYS];
} sm_perf_cache;

static hashed *set_of(const sm_perf_chains *c, XXH128_hash_t hash)
{
    return c->cache ? c->cache->sets[hash.high64 >> (64 - SET_BITS)] : NULL;
}

/* 0 if it is not known. */
static uint32_t recall(const sm_perf_chains *c, XXH128_hash_t hash)
{
    const hashed *set = set_of(c, hash);
    uint32_t row = 0;
    for (size_t way = 0; set && way < WAYS; way++)
        row |= set[way].row * ((set[way].hash == hash.low64) & (set[way].more_hash == (uint32_t)hash.high64));
    return row;
}

static void remember(sm_perf_chains *c, XXH128_hash_t hash, uint32_t row)
{
    hashed *set = set_of(c, hash);
    if (set) {
        memmove(set + 1, set, (WAYS - 1) * sizeof *set);
        *set = (hashed){hash.low64, (uint32_t)hash.high64, row};
    }
}

void sm_perf_chains_fini(sm_perf_chains *c)
{
    sm_u32_vec *numbers[] = {&c->ends,     &c->sites, &c->chain,  &c->frames,
                             &c->use_ends, &c->named, &c->stacks, &c->missed};
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        SM_VEC_FINI(numbers[i]);
    sm_pool_fini(&c->texts);
    SM_VEC_FINI(&c->kinds);
    SM_DICT_FINI(&c->uses);
    sm_buffer_fini(&c->text);
    SM_VEC_FINI(&c->entries);
    SM_VEC_FINI(&c->hashes);
    free(c->cache);
    c->cache = NULL;
}

static bool parse_site(sm_slice text, sm_frame_text *frame)
{
    sm_slice line = text;
    sm_slice_next(&text, '\n', &line);
    bool is_frame = sm_perf_parse_frame(line, frame);
    if (text.at)
        sm_perf_parse_source(text, frame);
    return is_frame;
}

static sm_status intern_site(sm_perf_chains *c, sm_slice text, uint32_t *site)
{
    SM_TRY(c->text.status);
    SM_TRY(sm_pool_intern(&c->texts, text, site));
    if (*site == c->kinds.count) {
        sm_frame_text frame;
        SM_TRY(SM_VEC_PUSH(&c->kinds, !parse_site(text, &frame) ? NO_FRAME
                                      : frame.is_inlined        ? INLINED
                                                                : CALLED));
        SM_TRY(SM_VEC_PUSH(&c->frames, 0));
    }
    *site = c->kinds.at[*site] == NO_FRAME ? 0 : *site;
    return SM_OK;
}

/* Without its address and offset a function has one site, and not dozens that each thread would have to name.
 */
static sm_status find_site(sm_perf_chains *c, sm_slice frame, uint32_t *site)
{
    sm_slice address = sm_perf_address(frame);
    const char *name = sm_slice_end(address), *end = sm_slice_end(frame);
    if (c->keeps_addresses || !address.size || address.size > 16 || name == end || *name != ' ' ||
        sm_slice_starts(frame, "\t\t"))
        return intern_site(c, frame, site);
    const char *plus = memchr(name, '+', (size_t)(end - name)), *after = end;
    if (plus && sm_slice_starts(sm_slice_between(plus, end), "+0x"))
        after = sm_slice_end(sm_perf_address(sm_slice_between(plus + 3, end)));
    if (!plus || !sm_slice_starts(sm_slice_between(after, end), " ("))
        plus = after = end;
    c->text.count = 0;
    sm_buffer_char(&c->text, '0');
    sm_buffer_add(&c->text, sm_slice_between(name, plus));
    sm_buffer_add(&c->text, sm_slice_between(after, end));
    return intern_site(c, sm_buffer_slice(&c->text), site);
}

/* The entry for a line, chosen by the columns that hold the end of its address. Like the comparison,
 * it needs SM_SCAN_PAD readable bytes from the line's start. */
static inline uint16_t cache_entry(sm_slice line)
{
    return sm_hash_u64(sm_scan_word(line.at + 11) + line.size) % CACHED_LINES & (0U - (line.at[0] == '\t'));
}

SM_SCAN_INLINE bool cache_holds(const cached_line *entry, sm_slice line, bool is_wide)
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

/* Fills `sites` from the cache, and lists the lines after a tab that it lacks. */
SM_SCAN_INLINE sm_status scan(sm_perf_chains *c, sm_slice lines, bool is_wide)
{
    static const cached_line no_cache;
    SM_TRY(sm_scan_newlines(lines, &c->ends, is_wide));
    size_t count = c->ends.count, missed = 0;
    SM_TRY(SM_VEC_RESERVE(&c->sites, count + 1));
    SM_TRY(SM_VEC_RESERVE(&c->missed, count + 1));
    SM_TRY(SM_VEC_COVER(&c->entries, count + PREFETCHED_LINES));
    const uint32_t *ends = c->ends.at;
    uint32_t *sites = c->sites.at, *missed_at = c->missed.at;
    uint16_t *entries = c->entries.at;
    const cached_line *cache = c->cache ? c->cache->lines : &no_cache;
    for (size_t i = 0, start = 0; c->cache && i < count; start = ends[i++] + 1)
        entries[i] = cache_entry((sm_slice){lines.at + start, ends[i] - start});
    for (size_t i = 0, start = 0; i < count; start = ends[i++] + 1) {
        const char *coming = (const char *)&cache[entries[i + PREFETCHED_LINES]];
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + 64);
        const cached_line *entry = &cache[entries[i]];
        bool is_held = cache_holds(entry, (sm_slice){lines.at + start, ends[i] - start}, is_wide);
        sites[i] = entry->site & (0 - (uint32_t)is_held);
        missed_at[missed] = (uint32_t)i;
        missed += !is_held & (lines.at[start] == '\t');
    }
    sites[count] = 0;
    c->missed.count = missed;
    return SM_OK;
}

SM_SCAN_WIDE static sm_status scan_wide(sm_perf_chains *c, sm_slice lines)
{
    return scan(c, lines, true);
}

static sm_status find_missed(sm_perf_chains *c)
{
    SM_TRY(SM_VEC_RESERVE(&c->hashes, c->missed.count));
    for (size_t i = 0; i < c->missed.count; i++) {
        sm_slice line = sm_perf_chains_line(c, c->missed.at[i]);
        c->hashes.at[i] = XXH3_128bits_withSeed(line.at, line.size, 1); /* the stacks have no seed */
        __builtin_prefetch(set_of(c, c->hashes.at[i]));
    }
    for (size_t i = 0; i < c->missed.count; i++) {
        sm_slice line = sm_perf_chains_line(c, c->missed.at[i]);
        uint32_t *site = &c->sites.at[c->missed.at[i]];
        if (!(*site = recall(c, c->hashes.at[i]))) {
            SM_TRY(find_site(c, line, site));
            remember(c, c->hashes.at[i], *site);
        }
        if (c->cache && line.size <= CACHED_BYTES) {
            cached_line *entry = &c->cache->lines[cache_entry(line)];
            memcpy(entry->text, line.at, CACHED_BYTES);
            entry->size = (uint32_t)line.size;
            entry->site = *site;
        }
    }
    return SM_OK;
}

sm_status sm_perf_chains_begin(sm_perf_chains *c, const sm_read_options *options, sm_slice lines)
{
    if (c->texts.bytes.held_bytes > MAX_HELD_BYTES)
        sm_perf_chains_fini(c);
    if (!c->cache && lines.size >= MIN_CACHED_BATCH_BYTES) {
        if (!(c->cache = aligned_alloc(sizeof(cached_line), sizeof *c->cache)))
            return SM_ERR_MEMORY;
        memset(c->cache, 0, sizeof *c->cache);
    }
    c->stacks.count = 0;
    c->lines = lines;
    c->keeps_addresses = options->addresses || options->perf.addresses || options->perf.kernel;
    SM_TRY(intern_site(c, SM_SLICE(""), &(uint32_t){0}));
    SM_TRY(sm_scan_is_wide() ? scan_wide(c, lines) : scan(c, lines, false));
    SM_TRY(SM_VEC_RESERVE(&c->chain, c->ends.count));
    return find_missed(c);
}

sm_status sm_perf_chains_add(sm_perf_chains *c, size_t i, sm_slice frame)
{
    SM_TRY(find_site(c, frame, &c->sites.at[i]));
    return c->sites.at[i] ? SM_VEC_PUSH(&c->chain, (uint32_t)i) : SM_ERR_FORMAT;
}

sm_status sm_perf_chains_locate(sm_perf_chains *c, sm_slice source)
{
    uint32_t *site = &c->sites.at[c->chain.at[c->chain.count - 1]];
    sm_slice frame = c->texts.at[*site];
    if (memchr(frame.at, '\n', frame.size))
        return SM_OK;
    c->text.count = 0;
    sm_buffer_add(&c->text, frame);
    sm_buffer_char(&c->text, '\n');
    sm_buffer_add(&c->text, source);
    return intern_site(c, sm_buffer_slice(&c->text), site);
}

static sm_status name_use(sm_perf_chains *c, sm_sink *sink, sm_perf_use use)
{
    sm_frame_text frame, host;
    parse_site(c->texts.at[use.site], &frame);
    if (frame.is_inlined) {
        parse_site(c->texts.at[use.host], &host);
        frame.module = host.is_inlined ? SM_SLICE("") : host.module;
    }
    size_t first = c->named.count;
    SM_TRY(sm_perf_frames(sink, frame, use.is_java, &c->named));
    /* Only a name that starts with an L is another in Java. */
    if (c->named.count == first + 1 && !frame.is_inlined && !sm_slice_starts(frame.name, "L"))
        c->frames.at[use.site] = c->named.at[first];
    return SM_VEC_PUSH(&c->use_ends, (uint32_t)c->named.count);
}

/* For the site at `i` of the chain, if its frame is not simply known. */
static sm_status push_use(sm_perf_chains *c, size_t i, uint32_t *host, sm_sink *sink, bool is_java)
{
    /* perf names no module for an inlined function. The next frame at its address that is not inlined has it,
     * if there is one: a function whose symbol has another name is marked as inlined too. */
    const uint32_t *line = &c->chain.at[i], *sites = c->sites.at;
    bool is_inlined = c->kinds.at[sites[*line]] == INLINED, has_caller = i + 1 < c->chain.count;
    if (!is_inlined || !has_caller ||
        !sm_slice_equal(sm_perf_address(sm_perf_chains_line(c, line[0])),
                        sm_perf_address(sm_perf_chains_line(c, line[1]))))
        *host = sites[*line];
    else if (c->kinds.at[sites[line[1]]] == CALLED)
        *host = sites[line[1]];
    sm_perf_use use = {sites[*line], *host, is_java};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&c->uses, &use, &row));
    if (row == c->use_ends.count)
        SM_TRY(name_use(c, sink, use));
    for (uint32_t k = row ? c->use_ends.at[row - 1] : 0; k < c->use_ends.at[row]; k++)
        SM_TRY(SM_VEC_PUSH(&c->stacks, c->named.at[k]));
    return SM_VEC_RESERVE(&c->stacks, c->stacks.count + i);
}

sm_status sm_perf_chains_close(sm_perf_chains *c, sm_sink *sink, sm_frame_id root, bool is_java,
                               sm_perf_closed_chain *closed)
{
    size_t first = c->stacks.count, end = first + (root.row != 0);
    SM_TRY(SM_VEC_RESERVE(&c->stacks, first + c->chain.count + 1));
    c->stacks.at[first] = root.row;
    uint32_t host = 0;
    for (size_t i = c->chain.count; i--;) {
        if ((c->stacks.at[end++] = c->frames.at[c->sites.at[c->chain.at[i]]]))
            continue;
        c->stacks.count = end - 1;
        SM_TRY(push_use(c, i, &host, sink, is_java));
        end = c->stacks.count;
    }
    c->stacks.count = end;
    *closed = (sm_perf_closed_chain){first, end - first,
                                     XXH3_128bits(c->stacks.at + first, (end - first) * sizeof(uint32_t))};
    __builtin_prefetch(set_of(c, closed->hash));
    return SM_OK;
}

sm_status sm_perf_chains_stack(sm_perf_chains *c, sm_sink *sink, const sm_perf_closed_chain *closed,
                               sm_stack_id *stack)
{
    if ((stack->row = recall(c, closed->hash)))
        return SM_OK;
    SM_TRY(sm_sink_check_depth(sink, closed->count));
    SM_TRY(sm_sink_new_stack(sink, c->stacks.at + closed->first, closed->count, stack));
    remember(c, closed->hash, stack->row);
    return SM_OK;
}
