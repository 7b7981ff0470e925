/* Sorting a view: a radix sort for each key, the last key first, on only the bits that differ.
 *
 * A word holds up to 32 bits of a key above its row. Every pass is cut into parts, each of which counts and
 * then moves its own words, so passes are parallel and stable. */
#include "base/parallel.h"
#include "events/rowset.h"

enum { MAX_DIGIT_BITS = 11, PIECE_BITS = 32, BLOCK_ROWS = 1024, MAX_PARTS = 16, MIN_PART_ROWS = 64 * 1024 };

typedef struct part {
    size_t start, end;
    int64_t low, high;    /* of the known ranks */
    uint64_t ones, zeros; /* the bits that any of them has set, and has clear */
    bool has_null, is_sorted;
    uint32_t offsets[1 << MAX_DIGIT_BITS];
} part;

typedef struct sorting {
    sm_rowset *view;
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
    size_t count = end - first < BLOCK_ROWS ? end - first : BLOCK_ROWS;
    sm_rowset_load(s->view, s->view->keys[s->key].field.column, first, count, ranks);
    sm_ranks_apply(&s->view->ranks[s->key], ranks, count);
    const bool descending = s->view->keys[s->key].descending;
    for (size_t i = 0; i < count && descending; i++)
        ranks[i] = (int64_t)(0 - (uint64_t)ranks[i]);
    return count;
}

static sm_status survey(void *context, size_t index)
{
    const sorting *s = context;
    part *p = &s->parts[index];
    int64_t ranks[BLOCK_ROWS], low = INT64_MAX, high = SM_NULL;
    uint64_t ones = 0, zeros = 0, previous = 0;
    bool has_null = false, is_sorted = true;
    /* Starting one early checks the order across parts too. */
    for (size_t first = p->start - (index > 0); first < p->end; first += BLOCK_ROWS) {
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
    int64_t ranks[BLOCK_ROWS];
    for (size_t first = p->start; first < p->end; first += BLOCK_ROWS) {
        for (size_t i = 0, count = load_ranks(s, first, p->end, ranks); i < count; i++) {
            uint64_t key = ranks[i] == SM_NULL ? s->null_key
                                               : ((uint64_t)ranks[i] - (uint64_t)s->origin) >> s->shared_bits;
            s->words[first + i] =
                key >> s->piece_shift << PIECE_BITS | sm_rowset_row(s->view, (uint32_t)(first + i));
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
    for (uint32_t *rows = s->view->rows; s->is_last_digit && word < end; word++)
        rows[p->offsets[*word >> shift & mask]++] = (uint32_t)*word;
    for (uint64_t *spare = s->spare; word < end; word++)
        spare[p->offsets[*word >> shift & mask]++] = *word;
    return SM_OK;
}

static sm_status in_parts(sorting *s, sm_status (*work)(void *, size_t))
{
    return sm_parallel_for(s->view->threads, s->part_count, work, s);
}

static sm_status sort_piece(sorting *s, unsigned bits)
{
    sm_rowset *view = s->view;
    SM_TRY(in_parts(s, fill));
    if (!view->rows && !(view->rows = SM_NEW_ARRAY(uint32_t, view->count)))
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
    sm_rowset *view = s->view;
    for (size_t i = 0; i < s->part_count; i++) {
        s->parts[i].start = view->count * i / s->part_count;
        s->parts[i].end = view->count * (i + 1) / s->part_count;
    }
    for (; view->key_count; view->key_count--)
        sm_ranks_fini(&view->ranks[view->key_count - 1]);
    for (size_t i = 0; i < count; i++) {
        view->keys[view->key_count++] = keys[i];
        SM_TRY(sm_ranks_init(&view->ranks[i], view->profile, &view->table->columns.at[keys[i].field.column],
                             &keys[i].field));
    }
    for (s->key = count; s->key--;)
        SM_TRY(sort_by_key(s));
    return SM_OK;
}

sm_status sm_rowset_sort(sm_rowset *view, const sm_sort_key *keys, size_t count)
{
    size_t parts = view->count / MIN_PART_ROWS + 1;
    sorting s = {.view = view,
                 .part_count = parts < MAX_PARTS ? parts : MAX_PARTS,
                 .parts = SM_NEW_ARRAY(part, MAX_PARTS),
                 .words = malloc(((size_t)view->count + 1) * sizeof(uint64_t)),
                 .spare = malloc(((size_t)view->count + 1) * sizeof(uint64_t))};
    sm_status status = s.parts && s.words && s.spare ? sort(&s, keys, count) : SM_ERR_MEMORY;
    free(s.parts);
    free(s.words);
    free(s.spare);
    return status;
}
