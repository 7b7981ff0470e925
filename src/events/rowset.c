/* Choosing a rowset's rows, sorting them, and seeking among them. */
#include "events/rowset.h"

#include "base/number.h"
#include "base/parallel.h"
#include "events/quickselect.h"

void sm_rowset_fini(sm_rowset *rowset)
{
    for (; rowset->key_count; rowset->key_count--)
        sm_ranks_fini(&rowset->ranks[rowset->key_count - 1]);
    free(rowset->rows);
    rowset->rows = NULL;
}

sm_status sm_rowset_set_rows(sm_rowset *rowset, const uint32_t *rows, uint32_t count)
{
    uint32_t *copy = SM_NEW_ARRAY(uint32_t, count);
    if (!copy)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        copy[i] = rows[i];
    sm_rowset_fini(rowset);
    rowset->rows = copy;
    rowset->count = count;
    return SM_OK;
}

sm_status sm_rowset_filter(sm_rowset *rowset, sm_filter *filter, sm_error *error)
{
    sm_u32_vec kept = {0};
    sm_status status =
        sm_filter_run(filter, rowset->table, rowset->rows, rowset->count, rowset->threads, &kept, error);
    free(status ? kept.at : rowset->rows);
    if (!status) {
        rowset->rows = kept.at;
        rowset->count = (uint32_t)kept.count;
    }
    return status;
}

/* Sorting a rowset: a radix sort for each key, the last key first, on only the bits that differ.
 *
 * A word holds up to 32 bits of a key above its row. Every pass is cut into parts, each of which counts and
 * then moves its own words, so passes are parallel and stable. */

enum { MAX_DIGIT_BITS = 11, PIECE_BITS = 32, MAX_PARTS = 16, MIN_PART_ROWS = 64 * 1024 };

typedef struct part {
    size_t start, end;
    int64_t low, high;    /* of the known ranks */
    uint64_t ones, zeros; /* the bits that any of them has set, and has clear */
    bool has_null, is_sorted;
    uint32_t offsets[1 << MAX_DIGIT_BITS];
} part;

typedef struct sorting {
    sm_rowset *rowset;
    size_t key, part_count;
    part *parts;
    uint64_t *words, *spare;

    /* A rank's distance from `origin`, less the low bits that all share, is what is sorted. */
    int64_t origin;
    unsigned shared_bits, piece_shift;
    uint64_t null_key;
    unsigned digit_shift, digit_mask;
    bool is_last_digit;
} sorting;

static size_t load_ranks(const sorting *s, size_t first, size_t end, int64_t *ranks)
{
    size_t count = sm_block_size(first, end);
    sm_rowset_load(s->rowset, s->rowset->keys[s->key].field.column, first, count, ranks);
    sm_ranks_apply(&s->rowset->ranks[s->key], ranks, count);
    const bool descending = s->rowset->keys[s->key].descending;
    for (size_t i = 0; i < count && descending; i++)
        ranks[i] = (int64_t)(0 - (uint64_t)ranks[i]);
    return count;
}

static sm_status survey(void *context, size_t index)
{
    const sorting *s = context;
    part *p = &s->parts[index];
    int64_t ranks[SM_BLOCK_ROWS], low = INT64_MAX, high = SM_NULL;
    uint64_t ones = 0, zeros = 0, previous = 0;
    bool has_null = false, is_sorted = true;
    /* Starting one early checks the order across parts too. */
    for (size_t first = p->start - (index > 0); first < p->end; first += SM_BLOCK_ROWS) {
        for (size_t i = 0, count = load_ranks(s, first, p->end, ranks); i < count; i++) {
            uint64_t place = (uint64_t)ranks[i] + INT64_MAX; /* SM_NULL is the last */
            is_sorted &= place >= previous;
            previous = place;
            has_null |= ranks[i] == SM_NULL;
            low = ranks[i] < low && ranks[i] != SM_NULL ? ranks[i] : low;
            high = ranks[i] > high ? ranks[i] : high;
            ones |= (uint64_t)ranks[i];
            zeros |= ~(uint64_t)ranks[i];
        }
    }
    *p = (part){p->start, p->end, low, high, ones, zeros, has_null, .is_sorted = is_sorted};
    return SM_OK;
}

static sm_status fill(void *context, size_t index)
{
    const sorting *s = context;
    const part *p = &s->parts[index];
    int64_t ranks[SM_BLOCK_ROWS];
    for (size_t first = p->start; first < p->end; first += SM_BLOCK_ROWS) {
        for (size_t i = 0, count = load_ranks(s, first, p->end, ranks); i < count; i++) {
            uint64_t key = ranks[i] == SM_NULL ? s->null_key
                                               : ((uint64_t)ranks[i] - (uint64_t)s->origin) >> s->shared_bits;
            s->words[first + i] =
                key >> s->piece_shift << PIECE_BITS | sm_rowset_row(s->rowset, (uint32_t)(first + i));
        }
    }
    return SM_OK;
}

static sm_status count_digits(void *context, size_t index)
{
    const sorting *s = context;
    part *p = &s->parts[index];
    memset(p->offsets, 0, sizeof p->offsets);
    const unsigned shift = s->digit_shift, mask = s->digit_mask;
    for (const uint64_t *word = s->words + p->start, *end = s->words + p->end; word < end; word++)
        p->offsets[*word >> shift & mask]++;
    return SM_OK;
}

static sm_status move_words(void *context, size_t index)
{
    const sorting *s = context;
    part *p = &s->parts[index];
    const unsigned shift = s->digit_shift, mask = s->digit_mask;
    const uint64_t *word = s->words + p->start, *end = s->words + p->end;
    for (uint32_t *rows = s->rowset->rows; s->is_last_digit && word < end; word++)
        rows[p->offsets[*word >> shift & mask]++] = (uint32_t)*word;
    for (uint64_t *spare = s->spare; word < end; word++)
        spare[p->offsets[*word >> shift & mask]++] = *word;
    return SM_OK;
}

static sm_status in_parts(sorting *s, sm_status (*work)(void *, size_t))
{
    return sm_parallel_for(s->rowset->threads, s->part_count, work, s);
}

static sm_status sort_piece(sorting *s, unsigned bits)
{
    sm_rowset *rowset = s->rowset;
    SM_TRY(in_parts(s, fill));
    if (!rowset->rows && !(rowset->rows = SM_NEW_ARRAY(uint32_t, rowset->count)))
        return SM_ERR_MEMORY;
    unsigned passes = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS, digit_bits = (bits + passes - 1) / passes;
    s->digit_mask = (1U << digit_bits) - 1;
    for (unsigned pass = 0; pass < passes; pass++) {
        s->digit_shift = PIECE_BITS + pass * digit_bits;
        s->is_last_digit = pass == passes - 1;
        SM_TRY(in_parts(s, count_digits));
        for (uint32_t digit = 0, offset = 0; digit <= s->digit_mask; digit++) {
            for (part *p = s->parts; p < s->parts + s->part_count; p++) {
                offset += p->offsets[digit];
                p->offsets[digit] = offset - p->offsets[digit];
            }
        }
        SM_TRY(in_parts(s, move_words));
        uint64_t *moved = s->is_last_digit ? s->words : s->spare;
        s->spare = s->is_last_digit ? s->spare : s->words;
        s->words = moved;
    }
    return SM_OK;
}

static sm_status sort_by_key(sorting *s)
{
    SM_TRY(in_parts(s, survey));
    part *all = s->parts;
    for (const part *p = all + 1; p < s->parts + s->part_count; p++) {
        all->low = p->low < all->low ? p->low : all->low;
        all->high = p->high > all->high ? p->high : all->high;
        all->ones |= p->ones;
        all->zeros |= p->zeros;
        all->has_null |= p->has_null;
        all->is_sorted &= p->is_sorted;
    }
    if (all->is_sorted)
        return SM_OK;
    s->origin = all->low;
    s->shared_bits = (unsigned)__builtin_ctzll(all->ones & all->zeros);
    s->null_key = (((uint64_t)all->high - (uint64_t)all->low) >> s->shared_bits) + all->has_null;
    unsigned bits = 64 - (unsigned)__builtin_clzll(s->null_key);
    for (s->piece_shift = 0; s->piece_shift < bits; s->piece_shift += PIECE_BITS)
        SM_TRY(sort_piece(s, bits - s->piece_shift < PIECE_BITS ? bits - s->piece_shift : PIECE_BITS));
    return SM_OK;
}

static sm_status sort(sorting *s, const sm_sort_key *keys, size_t count)
{
    sm_rowset *rowset = s->rowset;
    for (size_t i = 0; i < s->part_count; i++) {
        s->parts[i].start = rowset->count * i / s->part_count;
        s->parts[i].end = rowset->count * (i + 1) / s->part_count;
    }
    for (; rowset->key_count; rowset->key_count--)
        sm_ranks_fini(&rowset->ranks[rowset->key_count - 1]);
    for (size_t i = 0; i < count; i++) {
        rowset->keys[rowset->key_count++] = keys[i];
        SM_TRY(sm_ranks_init(&rowset->ranks[i], rowset->profile,
                             &rowset->table->columns.at[keys[i].field.column], &keys[i].field));
    }
    for (s->key = count; s->key--;)
        SM_TRY(sort_by_key(s));
    return SM_OK;
}

sm_status sm_rowset_sort(sm_rowset *rowset, const sm_sort_key *keys, size_t count)
{
    size_t parts = rowset->count / MIN_PART_ROWS + 1;
    sorting s = {.rowset = rowset,
                 .part_count = parts < MAX_PARTS ? parts : MAX_PARTS,
                 .parts = SM_NEW_ARRAY(part, MAX_PARTS),
                 .words = malloc(((size_t)rowset->count + 1) * sizeof(uint64_t)),
                 .spare = malloc(((size_t)rowset->count + 1) * sizeof(uint64_t))};
    sm_status status = s.parts && s.words && s.spare ? sort(&s, keys, count) : SM_ERR_MEMORY;
    free(s.parts);
    free(s.words);
    free(s.spare);
    return status;
}

/* Finding the rows that can lead an order: a sample gives a bound, and one pass keeps what is within it. */

enum { SAMPLE_ROWS = 32768 };

typedef struct race {
    sm_rowset *rowset;
    const sm_sort_key *key;
    sm_ranks ranks;
    sm_u32_vec leaders;
} race;

/* The key of some rows, such that lower comes earlier and unknown last. */
static void load_places(const race *r, size_t first, size_t count, int64_t *places)
{
    const bool descending = r->key->descending;
    sm_rowset_load(r->rowset, r->key->field.column, first, count, places);
    sm_ranks_apply(&r->ranks, places, count);
    for (size_t i = 0; i < count; i++)
        places[i] = places[i] == SM_NULL ? INT64_MAX : descending ? -places[i] - 1 : places[i] - 1;
}

/* A place that at least `wanted` rows reach, since that many of a sample do. */
static sm_status find_bound(const race *r, size_t wanted, int64_t *bound)
{
    int64_t *places = SM_NEW_ARRAY(int64_t, SAMPLE_ROWS);
    if (!places)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < SAMPLE_ROWS; i++)
        load_places(r, i * (r->rowset->count / SAMPLE_ROWS), 1, &places[i]);
    *bound = sm_quickselect(places, SAMPLE_ROWS, wanted - 1);
    free(places);
    return SM_OK;
}

static sm_status keep_leaders(race *r, size_t wanted, size_t ties)
{
    sm_rowset *rowset = r->rowset;
    int64_t places[SM_BLOCK_ROWS], bound;
    SM_TRY(sm_ranks_init(&r->ranks, rowset->profile, &rowset->table->columns.at[r->key->field.column],
                         &r->key->field));
    SM_TRY(find_bound(r, wanted, &bound));
    for (size_t first = 0; first < rowset->count; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, rowset->count);
        load_places(r, first, count, places);
        for (size_t i = 0; i < count; i++) {
            if (places[i] > bound || (places[i] == bound && !ties))
                continue;
            ties -= places[i] == bound;
            SM_TRY(SM_VEC_PUSH(&r->leaders, sm_rowset_row(rowset, (uint32_t)(first + i))));
        }
    }
    return sm_rowset_set_rows(rowset, r->leaders.at, (uint32_t)r->leaders.count);
}

sm_status sm_rowset_sort_start(sm_rowset *rowset, const sm_sort_key *keys, size_t count, size_t wanted)
{
    race r = {rowset, .key = keys};
    bool is_early = rowset->count >= SAMPLE_ROWS && wanted && wanted <= SAMPLE_ROWS;
    sm_status status = is_early ? keep_leaders(&r, wanted, count == 1 ? wanted : SIZE_MAX) : SM_OK;
    sm_ranks_fini(&r.ranks);
    SM_VEC_FINI(&r.leaders);
    return status ? status : sm_rowset_sort(rowset, keys, count);
}

static int compare_at(const sm_rowset *rowset, uint32_t position, const int64_t *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t pair[] = {
            sm_events_get(rowset->table, rowset->keys[i].field.column, sm_rowset_row(rowset, position)),
            cells[i]};
        sm_ranks_apply(&rowset->ranks[i], pair, 2);
        bool is_reversed = rowset->keys[i].descending || pair[0] == SM_NULL || pair[1] == SM_NULL;
        if (pair[0] != pair[1])
            return is_reversed ? SM_ORDER(pair[1], pair[0]) : SM_ORDER(pair[0], pair[1]);
    }
    return 0;
}

bool sm_rowset_seek(const sm_rowset *rowset, const int64_t *cells, size_t count, sm_relation relation,
                    uint32_t *position)
{
    int least_order = relation == SM_UP_TO_KEY || relation == SM_AFTER_KEY;
    uint32_t low = 0;
    for (uint32_t high = rowset->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_at(rowset, middle, cells, count) < least_order)
            low = middle + 1;
        else
            high = middle;
    }
    *position = low - (relation < SM_AT_KEY);
    return *position < rowset->count && (relation != SM_AT_KEY || compare_at(rowset, low, cells, count) == 0);
}

sm_status sm_events_sort(const sm_profile *profile, sm_events *table, const sm_sort_key *keys, size_t count,
                         unsigned threads)
{
    sm_rowset order = sm_rowset_of(profile, table, threads);
    sm_status status = sm_rowset_sort(&order, keys, count);
    if (!status && order.rows)
        status = sm_events_gather(table, order.rows, order.count);
    sm_rowset_fini(&order);
    return status;
}
