/* Rowsets against plain loops, on seeded tables: of every width, with unknown values, and in several parts.
 */
#include "unit.h"

#include "base/number.h"
#include "events/grouping.h"

enum { TINY = SM_EVENT_COMMON, SMALL, WIDE, REAL, ADDRESS, WORD, COLUMNS, WORDS = 40 };

typedef union cell {
    int64_t whole;
    double real;
} cell;

static int64_t random_cell(uint64_t *seed, uint32_t column, const sm_string_id *words)
{
    int64_t number = next_random(seed);
    if (number % 11 == 0)
        return SM_NULL;
    switch (column) {
    case TINY:
        return number % 7 - 3;
    case SMALL:
        return (number % 2000 - 500) * 16;
    case REAL:
        return (cell){.real = (double)(number % 101 - 50) / 4 + 0.0}.whole;
    case WORD:
        return words[number % WORDS].row;
    default:
        return (int64_t)((uint64_t)number * 0x9e3779b97f4a7c15U) / (column == WIDE ? 1 << 20 : 1);
    }
}

static sm_profile *random_profile(uint64_t seed, uint32_t rows)
{
    static const char *const names[COLUMNS] = {[TINY] = "tiny", "small", "wide", "real", "address", "word"};
    static const sm_type types[COLUMNS] = {[REAL] = SM_TYPE_DOUBLE, SM_TYPE_ADDRESS, SM_TYPE_STRING};
    sm_profile *profile = sm_profile_new();
    sm_events table = {0};
    sm_string_id words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        assert_ok(sm_profile_string(
            profile, (sm_slice){(char[]){(char)('a' + i * 7 % 26), (char)('0' + i % 10)}, 2}, &words[i]));
    for (size_t i = 0; i < COLUMNS; i++) {
        sm_event_column column = {.type = types[i]};
        assert_ok(sm_profile_string(profile, sm_slice_of(names[i] ? names[i] : ""), &column.name));
        assert_ok(sm_events_add_column(&table, column));
    }
    for (uint32_t row = 0; row < rows; row++) {
        int64_t cells[COLUMNS] = {0};
        for (uint32_t i = TINY; i < COLUMNS; i++)
            cells[i] = random_cell(&seed, i, words);
        assert_ok(sm_events_append(&table, cells));
    }
    assert_ok(SM_VEC_PUSH(&profile->tables, table));
    return profile;
}

static int compare_cells(const sm_profile *profile, const sm_sort_key *key, cell a, cell b)
{
    if (a.whole == SM_NULL || b.whole == SM_NULL)
        return (a.whole == SM_NULL) - (b.whole == SM_NULL);
    uint32_t column = key->field.column;
    int order = column == WORD ? sm_slice_compare(profile->strings.at[a.whole], profile->strings.at[b.whole])
                : column == REAL    ? SM_ORDER(a.real, b.real)
                : column == ADDRESS ? SM_ORDER((uint64_t)a.whole, (uint64_t)b.whole)
                                    : SM_ORDER(a.whole, b.whole);
    return key->descending ? -order : order;
}

static int compare_to(const sm_rowset *rowset, uint32_t row, const int64_t *cells)
{
    int order = 0;
    for (size_t k = 0; k < rowset->key_count && !order; k++)
        order = compare_cells(rowset->profile, &rowset->keys[k],
                              (cell){sm_events_get(rowset->table, rowset->keys[k].field.column, row)},
                              (cell){cells[k]});
    return order;
}

static void load_keys(const sm_rowset *rowset, uint32_t row, int64_t *cells)
{
    for (size_t k = 0; k < rowset->key_count; k++)
        cells[k] = sm_events_get(rowset->table, rowset->keys[k].field.column, row);
}

static void check_seeks(const sm_rowset *rowset, const int64_t *cells)
{
    uint32_t before = 0, equal = 0, found = 0;
    for (uint32_t i = 0; i < rowset->count; i++) {
        int order = compare_to(rowset, sm_rowset_row(rowset, i), cells);
        before += order < 0;
        equal += order == 0;
    }
    const int64_t expected[] = {(int64_t)before - 1, (int64_t)before + equal - 1,
                                equal ? (int64_t)before : -1, before, before + equal};
    for (sm_relation r = SM_BEFORE_KEY; r <= SM_AFTER_KEY; r++) {
        bool exists = expected[r] >= 0 && expected[r] < rowset->count;
        assert_int_equal(sm_rowset_seek(rowset, cells, rowset->key_count, r, &found), exists);
        assert_true(!exists || found == expected[r]);
    }
}

static void sorts_stably_and_seeks(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 24; round++) {
        sm_profile *profile = random_profile(round, round % 12 ? 1 + next_random(&seed) % 3000 : 140000);
        sm_rowset rowset = sm_rowset_of(profile, profile->tables.at, 1 + round % 3);
        sm_sort_key keys[SM_MAX_SORT_KEYS];
        size_t count = round == 1 ? SM_MAX_SORT_KEYS : 1 + round % 3;
        for (size_t k = 0; k < count; k++)
            keys[k] = (sm_sort_key){{.column = TINY + next_random(&seed) % (COLUMNS - TINY)},
                                    next_random(&seed) % 2};
        assert_ok(sm_rowset_sort(&rowset, keys, count));
        int64_t cells[SM_MAX_SORT_KEYS] = {0};
        for (uint32_t i = 1; i < rowset.count; i++) {
            load_keys(&rowset, sm_rowset_row(&rowset, i), cells);
            int order = compare_to(&rowset, sm_rowset_row(&rowset, i - 1), cells);
            assert_true(order < 0 ||
                        (order == 0 && sm_rowset_row(&rowset, i - 1) < sm_rowset_row(&rowset, i)));
        }
        for (int probe = 0; probe < 6; probe++) {
            load_keys(&rowset, next_random(&seed) % rowset.count, cells);
            cells[0] += probe % 2 && keys[0].field.column < REAL && cells[0] != SM_NULL;
            check_seeks(&rowset, cells);
        }
        sm_rowset_fini(&rowset);
        sm_profile_free(profile);
    }
}

static void filters_whole_tables_and_given_rows(void **state)
{
    (void)state;
    sm_profile *profile = random_profile(7, 600000);
    const sm_events *table = profile->tables.at;
    sm_filter *filter;
    sm_error error;
    assert_ok(sm_filter_new(
        profile, table,
        SM_SLICE(
            "tiny >= 0 && small < 9000 || real * 2 > 20.5 || address > 0xf000000000000000 && word ~ '^a'"),
        SM_NAMES_MUST_EXIST, &filter, &error));
    for (uint32_t step = 1; step <= 2; step++) {
        sm_rowset rowset = sm_rowset_of(profile, table, 3);
        sm_u32_vec rows = {0};
        for (uint32_t row = 0; row < table->count; row += step)
            assert_ok(SM_VEC_PUSH(&rows, row));
        if (step > 1)
            assert_ok(sm_rowset_set_rows(&rowset, rows.at, (uint32_t)rows.count));
        assert_ok(sm_rowset_filter(&rowset, filter, &error));
        uint32_t kept = 0;
        for (uint32_t row = 0; row < table->count; row += step) {
            int64_t small = sm_events_get(table, SMALL, row), word = sm_events_get(table, WORD, row);
            if ((sm_events_get(table, TINY, row) >= 0 && small != SM_NULL && small < 9000) ||
                (cell){sm_events_get(table, REAL, row)}.real > 10.25 ||
                ((uint64_t)sm_events_get(table, ADDRESS, row) > 0xf000000000000000 && word != SM_NULL &&
                 profile->strings.at[word].at[0] == 'a'))
                assert_int_equal(sm_rowset_row(&rowset, kept++), row);
        }
        assert_int_equal(rowset.count, kept);
        SM_VEC_FINI(&rows);
        sm_rowset_fini(&rowset);
    }
    sm_filter_free(filter);
    sm_profile_free(profile);
}

static int compare_numbers(const void *a, const void *b)
{
    return SM_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static uint32_t check_group(const sm_events *table, const sm_events *groups, uint32_t group, int64_t *values)
{
    uint32_t rows = 0, known = 0;
    int64_t sum = 0;
    double real_sum = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        if (sm_events_get(table, TINY, row) != sm_events_get(groups, 0, group) ||
            sm_events_get(table, WORD, row) != sm_events_get(groups, 1, group))
            continue;
        rows++;
        real_sum += (cell){sm_events_get(table, REAL, row)}.real;
        values[known] = sm_events_get(table, WIDE, row);
        sum += values[known] == SM_NULL ? 0 : values[known++];
    }
    qsort(values, known, sizeof *values, compare_numbers);
    assert_int_equal(sm_events_get(groups, 2, group), rows);
    assert_int_equal(sm_events_get(groups, 3, group), known ? sum : SM_NULL);
    const uint32_t places[] = {0, known - 1, (known + 1) / 2 - 1, (known * 99 + 99) / 100 - 1};
    for (uint32_t i = 0; i < SM_COUNT(places); i++)
        assert_int_equal(sm_events_get(groups, 4 + i, group), known ? values[places[i]] : SM_NULL);
    assert_true((cell){sm_events_get(groups, 8, group)}.real == real_sum);
    return rows;
}

static void groups_with_every_summary(void **state)
{
    (void)state;
    const sm_field keys[] = {{.column = TINY}, {.column = WORD}};
    const sm_summary summaries[] = {{SM_COUNT_ROWS, 0, 0},
                                    {SM_SUM, WIDE, 0},
                                    {SM_MINIMUM, WIDE, 0},
                                    {SM_MAXIMUM, WIDE, 0},
                                    {SM_PERCENTILE, WIDE, 500000},
                                    {SM_PERCENTILE, WIDE, 990000},
                                    {SM_SUM, REAL, 0}};
    const uint32_t sizes[] = {0, 1, 900, 70000};
    for (size_t i = 0; i < SM_COUNT(sizes); i++) {
        sm_profile *profile = random_profile(i, sizes[i]);
        sm_rowset rowset = sm_rowset_of(profile, profile->tables.at, 2);
        sm_events groups;
        int64_t *values = SM_NEW_ARRAY(int64_t, sizes[i]);
        assert_ok(sm_rowset_group(&rowset, keys, SM_COUNT(keys), summaries, SM_COUNT(summaries), &groups));
        uint32_t rows = 0;
        for (uint32_t group = 0; group < groups.count; group++)
            rows += check_group(rowset.table, &groups, group, values);
        assert_int_equal(rows, sizes[i]);
        free(values);
        sm_events_fini(&groups);
        sm_profile_free(profile);
    }
}

/* TINY and REAL have few enough values to count them, and WIDE has not. */
static void percentiles_are_those_of_a_sort(void **state)
{
    (void)state;
    enum { ROWS = 140000 };
    const uint32_t columns[] = {TINY, REAL, WIDE}, shares[] = {0, 250000, 500000, 999000, 1000000};
    sm_profile *profile = random_profile(5, ROWS);
    for (size_t i = 0; i < SM_COUNT(columns); i++) {
        sm_rowset rowset = sm_rowset_of(profile, profile->tables.at, 2), sorted = rowset;
        const sm_field key = {.column = columns[i] == TINY ? WORD : TINY};
        sm_summary summaries[SM_COUNT(shares)];
        for (size_t k = 0; k < SM_COUNT(shares); k++)
            summaries[k] = (sm_summary){SM_PERCENTILE, columns[i], shares[k]};
        sm_events groups;
        assert_ok(sm_rowset_group(&rowset, &key, columns[i] != REAL, summaries, SM_COUNT(shares), &groups));
        assert_ok(sm_rowset_sort(&sorted, &(sm_sort_key){.field.column = columns[i]}, 1));
        int64_t *values = SM_NEW_ARRAY(int64_t, ROWS);
        for (uint32_t group = 0, keys = columns[i] != REAL; group < groups.count; group++) {
            uint64_t known = 0;
            for (uint32_t at = 0; at < ROWS; at++) {
                uint32_t row = sm_rowset_row(&sorted, at);
                values[known] = sm_events_get(rowset.table, columns[i], row);
                known += values[known] != SM_NULL && (!keys || sm_events_get(rowset.table, key.column, row) ==
                                                                   sm_events_get(&groups, 0, group));
            }
            for (uint32_t k = 0; k < SM_COUNT(shares); k++)
                assert_int_equal(sm_events_get(&groups, keys + k, group),
                                 values[shares[k] ? (known * shares[k] - 1) / 1000000 : 0]);
        }
        free(values);
        sm_events_fini(&groups);
        sm_rowset_fini(&sorted);
    }
    sm_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_stably_and_seeks), cmocka_unit_test(filters_whole_tables_and_given_rows),
        cmocka_unit_test(groups_with_every_summary), cmocka_unit_test(percentiles_are_those_of_a_sort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
