/* The heap's replay over random rowsets, against a plain loop. */
#include "analysis/heap/replay.h"
#include "read/sink_events.h"
#include "unit.h"

enum { BLOCKS = 300, PROCESSES = 3, SEEDS = 50 };

typedef struct block {
    int64_t ts, pid, size, leaked, freed_ts;
} block;

static int64_t below(uint64_t *seed, uint32_t limit)
{
    return next_random(seed) % limit;
}

/* Some blocks are freed just as another is allocated, as by realloc, and some only in part. */
static void add_blocks(sm_sink *sink, uint64_t *seed, block *blocks)
{
    uint32_t table;
    assert_ok(sm_sink_table(sink, SM_TABLE_HEAP, &table));
    for (int64_t i = 0; i < BLOCKS; i++) {
        block b = {2 * i, below(seed, PROCESSES), 1 + below(seed, 1000), 0, 2 * i + 1 + below(seed, 200)};
        if (!below(seed, 10))
            b.leaked = below(seed, 2) ? b.size : b.size / 2;
        if (b.leaked == b.size)
            b.freed_ts = SM_NULL;
        const int64_t cells[SM_HEAP_CELLS] = {
            [SM_HEAP_SIZE] = b.size, [SM_HEAP_LEAKED] = b.leaked, [SM_HEAP_FREED_TS] = b.freed_ts};
        assert_ok(sm_sink_event(sink, table, &(sm_event){.ts = b.ts, .pid = b.pid}, cells));
        blocks[i] = b;
    }
}

static int64_t held_at(const block *b, const block *now)
{
    if (b->pid != now->pid || b->ts > now->ts)
        return 0;
    return b->freed_ts != SM_NULL && b->freed_ts <= now->ts ? b->leaked : b->size;
}

static void check_rowset(const sm_rowset *rowset, const block *blocks)
{
    int64_t live[BLOCKS];
    sm_heap_peaks peaks = {0};
    assert_ok(sm_heap_replay(rowset, live, &peaks));
    uint32_t highest = 0;
    for (uint32_t i = 0; i < rowset->count; i++) {
        int64_t total = 0;
        for (uint32_t k = 0; k < rowset->count; k++)
            total += held_at(&blocks[rowset->rows[k]], &blocks[rowset->rows[i]]);
        assert_int_equal(live[i], total);
        highest = total > live[highest] ? i : highest;
    }
    assert_int_equal(peaks.count, 1);
    assert_int_equal(peaks.at[0].bytes, live[highest]);
    assert_int_equal(peaks.at[0].end, highest + 1);
    for (uint32_t k = 0; k <= highest; k++)
        assert_int_equal(sm_heap_held(rowset, peaks.at, k),
                         held_at(&blocks[rowset->rows[k]], &blocks[rowset->rows[highest]]));
    SM_VEC_FINI(&peaks);
}

static void kept_allocations_bring_their_own_frees(void **state)
{
    (void)state;
    for (unsigned round = 0; round < SEEDS; round++) {
        uint64_t seed = round + 1;
        sm_sink sink = {sm_profile_new(), .options = &(sm_read_options){.events = SM_EVENTS_KEEP}};
        block blocks[BLOCKS];
        add_blocks(&sink, &seed, blocks);
        uint32_t rows[BLOCKS], count = 0;
        for (uint32_t row = 0; row < BLOCKS; row++) {
            if (below(&seed, 3))
                rows[count++] = row;
        }
        sm_rowset rowset = sm_rowset_of(sink.profile, sm_heap_table(sink.profile), 1);
        assert_ok(sm_rowset_set_rows(&rowset, rows, count));
        check_rowset(&rowset, blocks);
        sm_rowset_fini(&rowset);
        SM_DICT_FINI(&sink.threads);
        sm_profile_free(sink.profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kept_allocations_bring_their_own_frees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
