/* `perf script` text: putting its lines, which syntax.h describes, together into samples.
 *
 * Frames are nearly all of a file and repeat endlessly, so each distinct one is parsed once, and each
 * distinct chain of them is named once. The caches were chosen on the benchmark fold-perf. */
#include "base/scan_wide.h"
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/perf/frames.h"
#include "read/formats/perf/metrics.h"
#include "read/formats/perf/syntax.h"

static const sm_damage_kind open_end = {
    "open_end", "no blank line follows the last sample, so its stack may be cut short; it was counted", true};
static const sm_damage_kind lost_samples = {
    "lost_samples", "perf lost samples while it recorded; a larger `perf record -m` helps", true};

/* What the start of a file has, and so is expected of the rest. */
typedef struct shape {
    bool has_headers, has_times, has_periods, has_chains, has_modules, closes_chains;
    bool has_event; /* the one that was asked for */
} shape;

enum { CPU, EVENT, PERIOD, VALUES };

typedef struct reader {
    shape shape;
    sm_sample_type *certain, *doubtful; /* for the shards; the second is a title if it comes first */
    sm_perf_metrics metrics;            /* belongs to route() */
} reader;

/* A site numbers a frame's text: its line, less what does not matter to the options, and perhaps a newline
 * and its source line. 0 is no frame. The low bits are flags; find_stack() sets the second. */
enum { IS_INLINED = 1, HAS_CALLERS_ADDRESS = 2, SITE_STEP = 4 };

enum { CACHED_BYTES = 120, CACHED_LINES = 8192, SETS = 1 << 14, WAYS = 4, BLOCK_LINES = 128 };

/* A thousand lines make up most of a recording, and this finds one with a single memory access and no branch
 * on its length. */
typedef struct cached_line {
    char text[CACHED_BYTES];
    uint32_t size, site;
} cached_line;

/* The rarer lines, and whole chains, are known by 110 bits of their hash, 14 of which choose a set. That
 * spares a series of dependent cache misses. */
typedef struct hashed {
    uint64_t hash;
    uint32_t more_hash, value;
} hashed;

typedef struct cache {
    cached_line lines[CACHED_LINES];
    hashed sets[SETS][WAYS];
} cache;

typedef struct sample {
    sm_perf_kind opened_by; /* SM_PERF_BLANK if no sample is open */
    bool has_chain;
    bool is_orphaned; /* frames without a header are being skipped */
    uint64_t line;
    size_t first, end;   /* the lines that its frames are among, from the leaf up; `end` is 0 without any */
    uint64_t blank_line; /* the last, if a blank line follows each of its lines; otherwise 0 */
} sample;

static const sample no_sample = {.opened_by = SM_PERF_BLANK};

typedef struct lexer {
    const reader *reader;
    sm_sink *sink;
    sm_slice lines;         /* the batch */
    sm_u32_vec ends, sites; /* by line: its end, and its site if it is known to have a frame */
    sample sample;

    sm_local_interner texts; /* of the sites */
    bool has_inlined;        /* any of them */
    sm_id_map uses;          /* see push_frames() */
    sm_u32_vec named;        /* the frames of each use, and a 0 */
    cache *cache;            /* NULL until a batch is large enough to repay its memory */
    sm_u32_vec frames;
    sm_buffer text;

    sm_perf_header header; /* of the open sample, or the last */
    sm_slice header_line;  /* empty unless the next header may be taken for its like */
    bool is_interned;      /* the rest are that header's */
    sm_frame_id root;
    sm_labels_id labels;
    sm_string_id event;
} lexer;

static void lexer_fini(void *state)
{
    lexer *l = state;
    SM_VEC_FINI(&l->ends);
    SM_VEC_FINI(&l->sites);
    sm_local_interner_fini(&l->texts);
    sm_id_map_fini(&l->uses);
    SM_VEC_FINI(&l->named);
    free(l->cache);
    SM_VEC_FINI(&l->frames);
    sm_buffer_fini(&l->text);
    *l = (lexer){0};
}

static sm_slice line_at(const lexer *l, size_t i)
{
    return sm_slice_between(l->lines.at + (i ? l->ends.at[i - 1] + 1 : 0), l->lines.at + l->ends.at[i]);
}

/* The value kept for a hash. A new one is 0, for the caller to set, and displaces the oldest of its set. */
static uint32_t *recall(cache *c, XXH128_hash_t hash)
{
    hashed *set = c->sets[hash.high64 % SETS];
    uint32_t more_hash = (uint32_t)(hash.high64 >> 32), found = 0;
    for (unsigned way = 0; way < WAYS; way++)
        found |= (uint32_t)((set[way].hash == hash.low64) & (set[way].more_hash == more_hash)) << way;
    if (found)
        return &set[__builtin_ctz(found)].value;
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    *set = (hashed){hash.low64, more_hash, 0};
    return &set->value;
}

static sm_slice site_text(const lexer *l, uint32_t site)
{
    return l->texts.words.at[site / SITE_STEP - 1];
}

/* The site of these three pieces together. */
static sm_status intern_site(lexer *l, sm_slice first, sm_slice second, sm_slice third, uint32_t *site)
{
    l->text.count = 0;
    sm_buffer_add(&l->text, first);
    sm_buffer_add(&l->text, second);
    sm_buffer_add(&l->text, third);
    SM_TRY(l->text.status);
    uint32_t word;
    SM_TRY(sm_pool_intern(&l->texts.words, sm_buffer_slice(&l->text), &word));
    SM_TRY(sm_local_interner_end(&l->texts));
    uint32_t *known = &l->texts.meanings.at[word];
    sm_frame_text frame;
    if (!*known && sm_perf_parse_frame(l->texts.words.at[word], &frame))
        *known = (word + 1) * SITE_STEP + (frame.is_inlined ? IS_INLINED : 0);
    *site = *known;
    l->has_inlined |= *site & IS_INLINED;
    return SM_OK;
}

/* Without its address and offset a function has one site, not dozens that each thread would have to name. */
static sm_status find_site(lexer *l, sm_slice frame, uint32_t *site)
{
    sm_slice address = sm_perf_address(frame);
    const char *name = sm_slice_end(address), *end = sm_slice_end(frame);
    const sm_read_options *options = l->sink->options;
    if (options->addresses || options->perf.addresses || options->perf.kernel || !address.size ||
        address.size > 16 || name == end || *name != ' ' || sm_slice_starts(frame, "\t\t"))
        return intern_site(l, frame, SM_SLICE(""), SM_SLICE(""), site);
    const char *plus = memchr(name, '+', (size_t)(end - name)), *after = end;
    if (plus && sm_slice_starts(sm_slice_between(plus, end), "+0x"))
        after = sm_slice_end(sm_perf_address(sm_slice_between(plus + 3, end)));
    if (!plus || !sm_slice_starts(sm_slice_between(after, end), " ("))
        plus = after = end;
    return intern_site(l, SM_SLICE("0"), sm_slice_between(name, plus), sm_slice_between(after, end), site);
}

SM_SCAN_INLINE bool holds(const cached_line *entry, sm_slice line, bool is_wide)
{
    const char *text = (const char *)entry;
    __uint128_t same = sm_scan_same(text, line.at, is_wide) |
                       (__uint128_t)sm_scan_same(text + 64, line.at + 64, is_wide) << 64;
    return (entry->size == line.size) & !(~same & (((__uint128_t)1 << entry->size) - 1));
}

/* Finds the sites of those of a block's lines that start with a tab. Each loop prefetches for the next. It
 * reads SM_SCAN_PAD bytes from the start of a line. */
SM_SCAN_INLINE sm_status scan_block(lexer *l, size_t first, size_t count, bool is_wide)
{
    sm_slice lines[BLOCK_LINES];
    cached_line *entries[BLOCK_LINES];
    for (size_t i = 0; i < count; i++) {
        sm_slice line = lines[i] = line_at(l, first + i);
        /* These columns hold the end of the address. */
        uint64_t hash = sm_hash_u64(sm_scan_word(line.at + 11) + line.size);
        entries[i] = &l->cache->lines[hash % CACHED_LINES * (line.at[0] == '\t')];
        __builtin_prefetch(entries[i]->text);
        __builtin_prefetch(entries[i]->text + 64);
    }
    size_t missed[BLOCK_LINES], missed_count = 0;
    uint32_t *sites = l->sites.at + first;
    for (size_t i = 0; i < count; i++) {
        bool is_held = holds(entries[i], lines[i], is_wide);
        sites[i] = entries[i]->site * is_held;
        missed[missed_count] = i;
        missed_count += !is_held & (lines[i].at[0] == '\t');
    }
    XXH128_hash_t hashes[BLOCK_LINES];
    for (size_t k = 0; k < missed_count; k++) {
        hashes[k] = XXH3_128bits(lines[missed[k]].at, lines[missed[k]].size);
        __builtin_prefetch(l->cache->sets[hashes[k].high64 % SETS]);
    }
    for (size_t k = 0; k < missed_count; k++) {
        size_t i = missed[k];
        uint32_t *site = recall(l->cache, hashes[k]);
        if (!*site)
            SM_TRY(find_site(l, lines[i], site));
        sites[i] = *site;
        if (lines[i].size <= CACHED_BYTES) {
            memcpy(entries[i]->text, lines[i].at, CACHED_BYTES);
            entries[i]->size = (uint32_t)lines[i].size;
            entries[i]->site = *site;
        }
    }
    return SM_OK;
}

/* Fills `ends`, and `sites` for the frames that follow a tab and end in a newline. A 0 follows the sites. */
SM_SCAN_INLINE sm_status scan(lexer *l, bool is_wide)
{
    SM_TRY(sm_scan_newlines(l->lines, &l->ends, is_wide));
    l->sites.count = 0;
    SM_TRY(SM_VEC_COVER(&l->sites, l->ends.count + 1));
    size_t count = l->ends.count - l->sink->unterminated;
    for (size_t i = 0; l->cache && i < count; i += BLOCK_LINES)
        SM_TRY(scan_block(l, i, count - i < BLOCK_LINES ? count - i : BLOCK_LINES, is_wide));
    for (size_t i = 0; !l->cache && i < count; i++) {
        if (line_at(l, i).at[0] == '\t')
            SM_TRY(find_site(l, line_at(l, i), &l->sites.at[i]));
    }
    return SM_OK;
}

SM_SCAN_WIDE static sm_status scan_wide(lexer *l)
{
    return scan(l, true);
}

/* A site's frames depend only on its use: whether it is in Java, and its `host`, the function that it is
 * inlined in or else the site itself. The usual use has a small key, which needs no hashing. */
static sm_status push_frames(lexer *l, uint32_t site, uint32_t host, bool is_java)
{
    uint64_t use = (uint64_t)(host ^ site) / SITE_STEP << 33 | (uint64_t)is_java << 32 | site / SITE_STEP;
    uint32_t first = sm_id_map_get(&l->uses, use); /* plus one */
    if (!first) {
        sm_frame_text frame, outer;
        sm_perf_parse_frame(site_text(l, site), &frame);
        sm_perf_parse_frame(site_text(l, host), &outer);
        frame.module = outer.is_inlined ? SM_SLICE("") : outer.module;
        first = (uint32_t)l->named.count + 1;
        SM_TRY(sm_perf_frames(l->sink, frame, is_java, &l->named));
        SM_TRY(SM_VEC_PUSH(&l->named, 0));
        SM_TRY(sm_id_map_set(&l->uses, use, first));
    }
    for (const uint32_t *frame = &l->named.at[first - 1]; *frame; frame++)
        SM_TRY(SM_VEC_PUSH(&l->frames, *frame));
    return SM_OK;
}

/* Adding the root also keeps chains apart from lines. As a seed it could cancel out against a site. */
static XXH128_hash_t hash_chain(const lexer *l, size_t first, size_t end)
{
    XXH128_hash_t hash = XXH3_128bits(l->sites.at + first, (end - first) * sizeof *l->sites.at);
    return (XXH128_hash_t){hash.low64 + l->root.row + 1, hash.high64 + sm_hash_u64(l->root.row)};
}

static sm_status find_stack(lexer *l, sm_stack_id *stack)
{
    uint32_t *sites = l->sites.at;
    size_t first = l->sample.first, end = l->sample.end;
    /* perf names no module for an inlined function. The next frame at its address that is not inlined has it,
     * if there is one: a function whose symbol has another name is marked as inlined too. */
    for (size_t i = first + 1, callee = first; l->has_inlined && i < end; i++) {
        if (sites[i] && sites[callee] & IS_INLINED &&
            sm_slice_equal(sm_perf_address(line_at(l, callee)), sm_perf_address(line_at(l, i))))
            sites[callee] |= HAS_CALLERS_ADDRESS;
        callee = sites[i] ? i : callee;
    }
    /* The next chain most likely follows a blank line and a header. This is for the benchmark `distinct`. */
    size_t next_end = end + 2;
    while (next_end < l->ends.count && sites[next_end])
        next_end++;
    if (l->cache && end && next_end > end + 2)
        __builtin_prefetch(l->cache->sets[hash_chain(l, end + 2, next_end).high64 % SETS]);
    uint32_t *known = l->cache ? recall(l->cache, hash_chain(l, first, end)) : &(uint32_t){0};
    if ((stack->row = *known))
        return SM_OK;
    l->frames.count = 0;
    if (l->root.row)
        SM_TRY(SM_VEC_PUSH(&l->frames, l->root.row));
    bool is_java = sm_slice_starts(l->header.comm, "java"); /* as the root's name does */
    uint32_t host = 0;
    for (size_t i = end; i-- > first;) {
        host = sites[i] && !(sites[i] & HAS_CALLERS_ADDRESS) ? sites[i] : host;
        if (sites[i])
            SM_TRY(push_frames(l, sites[i], host, is_java));
    }
    SM_TRY(sm_sink_check_depth(l->sink, l->frames.count));
    SM_TRY(sm_sink_new_stack(l->sink, l->frames.at, l->frames.count, stack));
    *known = stack->row;
    return SM_OK;
}

/* NULL if the sample is not to be believed: a header of only a name and a number could be any text. */
static const sm_sample_type *type_of_sample(const lexer *l)
{
    const reader *r = l->reader;
    bool is_header = l->sample.opened_by == SM_PERF_HEADER;
    if (l->sample.end || l->header.time_ns != SM_NULL || (is_header && l->header.event.size))
        return r->certain;
    return is_header && !r->shape.has_modules && !r->shape.has_times ? r->doubtful : NULL;
}

static sm_status report_sample(lexer *l)
{
    const sm_sample_type *type = type_of_sample(l);
    if (!type)
        return sm_sink_damage(l->sink, &sm_damage_stray_line);
    const sm_perf_header *h = &l->header;
    if (!l->is_interned) {
        SM_TRY(sm_perf_root_frame(l->sink, h->comm, h->pid, h->tid, &l->root));
        SM_TRY(sm_profile_string(l->sink->profile, h->event, &l->event));
        SM_TRY(SM_SINK_LABELS(l->sink, &l->labels, SM_NUMBER_LABEL("pid", h->pid),
                              SM_NUMBER_LABEL("tid", h->tid), SM_NUMBER_LABEL("cpu_id", h->cpu),
                              SM_TEXT_LABEL("thread", h->comm)));
        l->is_interned = true;
    }
    sm_event event = {h->time_ns, h->pid, h->tid, .labels = l->labels};
    SM_TRY(find_stack(l, &event.stack));
    return sm_sink_sample(l->sink, type, &event, (int64_t[VALUES]){h->cpu, l->event.row, h->period});
}

static sm_status close_sample(lexer *l)
{
    uint64_t place = l->sink->place;
    l->sink->place = l->sample.line;
    if (l->sample.opened_by != SM_PERF_BLANK)
        SM_TRY(report_sample(l));
    l->sink->place = place;
    l->sample = no_sample;
    return SM_OK;
}

static sm_status open_sample(lexer *l, sm_perf_kind kind, const sm_perf_header *header, sm_slice line)
{
    SM_TRY(close_sample(l));
    l->sample = (sample){kind, .has_chain = kind == SM_PERF_CHAIN, .line = l->sink->place};
    l->header = *header;
    l->header_line = sm_slice_head(line, header->time.size && !header->frame.size ? SIZE_MAX : 0);
    l->is_interned = false;
    return SM_OK;
}

/* Most headers differ from the one before only in their time. */
static bool repeats_header(const lexer *l, sm_slice line, int64_t *time_ns)
{
    if (!line.size || line.size != l->header_line.size)
        return false;
    size_t start = (size_t)(l->header.time.at - l->header_line.at), end = start + l->header.time.size;
    return memcmp(line.at, l->header_line.at, start) == 0 &&
           sm_slice_equal(sm_slice_from(line, end), sm_slice_from(l->header_line, end)) &&
           sm_perf_parse_time((sm_slice){line.at + start, l->header.time.size}, time_ns);
}

static sm_status add_frame(lexer *l, sm_slice frame)
{
    sample *s = &l->sample;
    size_t i = l->sink->place - 1;
    SM_TRY(find_site(l, frame, &l->sites.at[i]));
    if (!l->sites.at[i])
        return sm_sink_damage(l->sink, s->end ? &sm_damage_bad_line : &sm_damage_stray_line);
    s->first = s->end ? s->first : i;
    s->end = i + 1;
    return SM_OK;
}

/* Gives the last frame a source line, unless it has one. */
static sm_status read_source(lexer *l, sm_slice line)
{
    if (!l->sample.end || !(l->sink->options->lines || sm_slice_ends(line, "(inlined)")))
        return SM_OK;
    uint32_t *site = &l->sites.at[l->sample.end - 1];
    sm_slice frame = site_text(l, *site);
    return memchr(frame.at, '\n', frame.size) ? SM_OK : intern_site(l, frame, SM_SLICE("\n"), line, site);
}

static sm_status read_frame(lexer *l, sm_perf_kind kind, const sm_perf_header *header)
{
    sample *s = &l->sample;
    if (s->opened_by == SM_PERF_BLANK && l->reader->shape.has_headers) {
        bool is_reported = s->is_orphaned, is_frame = l->sites.at[l->sink->place - 1];
        s->is_orphaned = true;
        return is_reported ? SM_OK
                           : sm_sink_damage(l->sink, is_frame ? &sm_damage_bad_line : &sm_damage_stray_line);
    }
    if (s->opened_by == SM_PERF_BLANK || s->opened_by == SM_PERF_FRAME) {
        SM_TRY(open_sample(l, kind, header, header->frame));
    } else if (!s->has_chain) {
        s->has_chain = true;
        s->first = s->end = 0; /* what looked like a frame in the header was another field */
    }
    return add_frame(l, header->frame);
}

/* Line ends converted twice leave a blank after every line, and then it takes two to end a sample. */
static sm_status read_blank(lexer *l)
{
    sample *s = &l->sample;
    uint64_t line = l->sink->place;
    bool is_spacing = s->blank_line ? line > s->blank_line + 1
                                    : s->opened_by == SM_PERF_HEADER && !l->sample.end && line == s->line + 1;
    s->blank_line = line;
    return is_spacing ? SM_OK : close_sample(l);
}

static sm_status read_line(lexer *l, sm_slice line)
{
    sm_perf_header header;
    if (repeats_header(l, line, &header.time_ns)) {
        SM_TRY(close_sample(l));
        l->sample = (sample){SM_PERF_HEADER, .line = l->sink->place};
        l->header.time_ns = header.time_ns;
        return SM_OK;
    }
    sm_perf_kind kind = sm_perf_classify(line, &header);
    switch (kind) {
    case SM_PERF_CHAIN:
    case SM_PERF_FRAME:
        return read_frame(l, kind, &header);
    case SM_PERF_SOURCE:
        return read_source(l, line);
    case SM_PERF_HEADER:
    case SM_PERF_BARE:
        SM_TRY(open_sample(l, kind, &header, line));
        return header.frame.size ? add_frame(l, header.frame) : SM_OK;
    case SM_PERF_BLANK:
        return read_blank(l);
    default:
        SM_TRY(close_sample(l));
        return sm_slice_find(line, " PERF_RECORD_LOST") ? sm_sink_damage(l->sink, &lost_samples) : SM_OK;
    }
}

/* perf ends every line, but editors may not. A last line counts if it closes with its module. */
static bool is_whole(const lexer *l, sm_slice line)
{
    sm_perf_header header;
    sm_perf_kind kind = sm_perf_classify(line, &header);
    sm_frame_text frame;
    if (l->sink->stream_cut || kind == SM_PERF_OTHER || kind == SM_PERF_SOURCE)
        return !l->sink->stream_cut;
    return sm_perf_parse_frame(header.frame, &frame) && (frame.module.size || !l->reader->shape.has_modules);
}

/* Frames come from the leaf up, so a chain that is cut would have the wrong root. */
static sm_status end_input(lexer *l, bool is_cut)
{
    const sample *s = &l->sample;
    const shape *expected = &l->reader->shape;
    bool awaits_frames = s->opened_by != SM_PERF_BLANK && !l->sample.end && !s->blank_line;
    is_cut |= awaits_frames && expected->has_chains && type_of_sample(l);
    if (is_cut && (s->has_chain || awaits_frames))
        l->sample = no_sample;
    if (s->has_chain && !s->blank_line && (expected->closes_chains || l->sink->unterminated))
        SM_TRY(sm_sink_damage(l->sink, &open_end));
    SM_TRY(close_sample(l));
    return is_cut ? sm_sink_cut(l->sink) : SM_OK;
}

static sm_status read_records(const void *state, void *lexing, sm_sink *sink, sm_slice lines)
{
    enum { MAX_HELD_BYTES = 32 * 1024 * 1024, MIN_CACHED_BATCH_BYTES = 64 * 1024 };
    lexer *l = lexing;
    if (l->texts.words.bytes.held_bytes > MAX_HELD_BYTES)
        lexer_fini(l); /* the input seems never to repeat itself */
    if (!l->cache && lines.size >= MIN_CACHED_BATCH_BYTES) {
        if (!(l->cache = aligned_alloc(sizeof(cached_line), sizeof *l->cache)))
            return SM_ERR_MEMORY;
        memset(l->cache, 0, sizeof *l->cache);
    }
    l->reader = state;
    l->sink = sink;
    l->lines = lines;
    l->header_line.size = 0;
    l->sample = no_sample;
    SM_TRY(sm_scan_is_wide() ? scan_wide(l) : scan(l, false));
    sample *s = &l->sample;
    for (size_t i = 0; i < l->ends.count; sink->place = i) {
        /* The bulk of a file: known frames that go on with a chain, or begin it. */
        if (l->sites.at[i] && (s->has_chain || (s->opened_by == SM_PERF_HEADER && !s->end))) {
            s->first = s->end ? s->first : i;
            while (l->sites.at[i])
                i++;
            s->end = i;
            s->has_chain = true;
            continue;
        }
        sm_slice line = sm_lines_trim(line_at(l, i));
        sink->place = ++i;
        if (sink->unterminated && i == l->ends.count && !is_whole(l, line))
            return end_input(l, true);
        SM_TRY(read_line(l, line));
    }
    return sink->ends_input ? end_input(l, sink->ends_cut_input) : close_sample(l);
}

static sm_perf_kind kind_of(sm_slice line)
{
    return sm_perf_classify(sm_lines_trim(line), &(sm_perf_header){0});
}

/* A header ends the sample before it. Without headers, chains have an empty line in their place. */
static bool is_boundary(sm_slice before, sm_slice after)
{
    if (after.size > 1 && after.at[0] == '\t')
        return false;
    sm_perf_kind kind = kind_of(after);
    return kind == SM_PERF_HEADER || kind == SM_PERF_BARE ||
           (kind == SM_PERF_BLANK && kind_of(before) >= SM_PERF_BLANK);
}

static bool is_boundary_of_frames(sm_slice before, sm_slice after)
{
    return kind_of(after) == SM_PERF_FRAME || is_boundary(before, after);
}

static sm_status route(void *state, sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                       const sm_decimal *values)
{
    reader *r = state;
    if (type == r->doubtful && !r->metrics.events.count)
        return SM_OK;
    return sm_perf_metrics_sample(&r->metrics, sink, *event, (sm_string_id){(uint32_t)values[EVENT].digits},
                                  values[CPU].digits, values[PERIOD].digits, SM_NULL);
}

/* Looks at the first samples, or at all of the head if an `event` is sought. */
static shape learn_shape(sm_slice head, const char *event)
{
    enum { MAX_HEADERS = 32 };
    shape found = {0};
    sm_perf_kind before = SM_PERF_BLANK;
    size_t headers = 0;
    for (sm_slice line; (event || headers < MAX_HEADERS) && sm_slice_next(&head, '\n', &line);) {
        sm_perf_header header;
        sm_perf_kind kind = sm_perf_classify(sm_lines_trim(line), &header);
        sm_frame_text frame;
        if (!found.has_modules && sm_perf_parse_frame(header.frame, &frame))
            found.has_modules = frame.module.size > 0;
        bool begins_chain = kind <= SM_PERF_FRAME && (before == SM_PERF_HEADER || before == SM_PERF_BARE);
        found.has_times |= header.time_ns != SM_NULL;
        found.has_periods |= header.time_ns != SM_NULL && header.period != SM_NULL;
        found.has_headers |= found.has_times || begins_chain || (kind == SM_PERF_HEADER && header.frame.size);
        found.has_chains |= kind == SM_PERF_CHAIN || begins_chain;
        found.closes_chains |= found.has_chains && kind == SM_PERF_BLANK && head.at;
        found.has_event |= event && sm_slice_is(header.event, event);
        headers += kind == SM_PERF_HEADER || kind == SM_PERF_FRAME;
        before = kind;
    }
    return found;
}

/* perf right-aligns an address in `width` columns, but so may any table. */
static sm_evidence weigh_frame(sm_slice text, size_t width)
{
    sm_frame_text frame;
    sm_slice offset;
    /* bpftrace can print frames as perf does, but its offsets are decimal. */
    if (!sm_perf_parse_frame(text, &frame) ||
        (sm_slice_cut_last(&(sm_slice){frame.name.at, frame.name.size}, '+', &offset) &&
         sm_parse_u64(offset, &(uint64_t){0})))
        return SM_NO;
    bool is_indented = sm_is_space(text.at[0]);
    if ((is_indented || frame.address >> 24) &&
        (sm_slice_starts(frame.module, "/") || sm_slice_starts(frame.module, "[")))
        return SM_YES;
    if (!is_indented || sm_slice_end(sm_perf_address(text)) != text.at + width)
        return SM_NO;
    return text.at[0] == '\t' ? SM_YES : frame.name.size ? SM_MAYBE : SM_NO;
}

static sm_evidence weigh_line(sm_slice line)
{
    /* Folded stacks are long, and would take time to parse. */
    if (sm_is_digit(line.at[line.size - 1]) && memchr(line.at, ';', line.size))
        return SM_NO;
    sm_perf_header header;
    sm_perf_kind kind = sm_perf_classify(line, &header);
    bool is_timed = header.time_ns != SM_NULL;
    if ((is_timed && (header.tid != SM_NULL || (header.event.size && header.period != SM_NULL))) ||
        (kind == SM_PERF_OTHER && sm_slice_find(line, " PERF_RECORD_")))
        return SM_YES;
    sm_evidence evidence = weigh_frame(header.frame, kind == SM_PERF_HEADER ? 18 : 17);
    /* ftrace's lines are much the same, but have "COMM-TID [CPU]". */
    if (!evidence && is_timed && header.event.size && header.cpu == SM_NULL &&
        !memchr(header.comm.at, '[', header.comm.size))
        return SM_MAYBE;
    return evidence == SM_MAYBE && memchr(line.at, '%', line.size) ? SM_NO : evidence;
}

static sm_evidence weigh(sm_slice head)
{
    unsigned fitting = 0;
    bool has_banner = false;
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        /* A map of bpftrace's, whose keys can hold anything. */
        if (line.at[0] == '@' && memchr(line.at, '[', line.size))
            return SM_NO;
        has_banner |= sm_slice_starts(line, "# perf version");
        sm_evidence evidence = weigh_line(line);
        if (evidence == SM_YES)
            return SM_YES;
        fitting += evidence == SM_MAYBE;
    }
    return fitting && 2 * fitting >= lines.count ? SM_MAYBE
           : has_banner && !lines.count          ? SM_NEED_MORE
                                                 : SM_NO;
}

/* With `-F ip,sym` and no call chains, each line is a sample that looks like a frame of a chain. */
static sm_evidence detect_frames(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    sm_slice line;
    while (sm_head_next_line(&lines, &line) && line.at[0] == '#')
        continue;
    if (!lines.count || line.at[0] != ' ' || kind_of(line) != SM_PERF_FRAME)
        return SM_NO;
    shape found = learn_shape(head, NULL);
    return found.has_headers || found.has_chains ? SM_NO : weigh(head);
}

static sm_evidence detect(sm_slice head)
{
    return detect_frames(head) ? SM_NO : weigh(head);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    r->shape = learn_shape(head, sink->options->perf.event);
    r->metrics = (sm_perf_metrics){.has_periods = r->shape.has_periods, .has_exact_name = r->shape.has_event};
    SM_TRY(sm_sink_type_without_events(sink, &r->certain));
    SM_TRY(sm_sink_type_without_events(sink, &r->doubtful));
    for (int i = 0; i < VALUES; i++) {
        sm_column_spec value = {"", .type = i == EVENT ? SM_TYPE_STRING : SM_TYPE_INTEGER};
        SM_TRY(sm_sink_type_column(sink, r->certain, &value));
        SM_TRY(sm_sink_type_column(sink, r->doubtful, &value));
    }
    sm_error producer = {"perf"};
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (sm_slice_skip(&line, "# perf version : "))
            sm_error_set(&producer, "perf %.*s", SM_SLICE_ARGS(line));
        else if (sm_slice_skip(&line, "# cmdline : "))
            SM_TRY(sm_sink_property(sink, "command", line));
    }
    return sm_profile_string(sink->profile, sm_slice_of(producer.message), &sm_sink_source(sink)->producer);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    if (!r->metrics.events.count && !sink->cut_reported)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "no samples; expected what `perf script` prints after `perf record`");
    return sm_perf_metrics_finish(&r->metrics, sink);
}

static void reader_fini(void *state)
{
    sm_perf_metrics_fini(&((reader *)state)->metrics);
}

#define EITHER_FORM                                                                                    \
    .name = "perf-script", .kind = SM_RECORDS,                                                         \
    .detail = SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES, .reader_size = sizeof(reader), \
    .start = start, .finish = finish, .reader_fini = reader_fini, .lexer_size = sizeof(lexer),         \
    .lexer_fini = lexer_fini, .read_records = read_records, .route = route

const sm_format sm_format_perf_script = {EITHER_FORM, .detect = detect, .is_boundary = is_boundary};
const sm_format sm_format_perf_script_frames = {EITHER_FORM, .detect = detect_frames,
                                                .is_boundary = is_boundary_of_frames};
