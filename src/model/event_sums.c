/* Applying the rules of event tables. */
#include "model/event_sums.h"

#include "model/bulk.h"

bool sm_events_adds_to(const sm_events *table, sm_metric_id metric)
{
    for (size_t i = 0; i < table->rules.count; i++) {
        if (table->rules.at[i].metric.row == metric.row)
            return true;
    }
    return false;
}

const sm_events *sm_metric_table(const sm_profile *profile, sm_metric_id metric)
{
    for (size_t i = 0; i < profile->tables.count; i++) {
        if (sm_events_adds_to(&profile->tables.at[i], metric))
            return &profile->tables.at[i];
    }
    return NULL;
}

typedef struct block {
    const sm_events *table;
    const uint32_t *rows;
    size_t first, count;
} block;

static void load(const block *b, uint32_t column, int64_t *cells)
{
    const sm_cells ones = {.constant = 1};
    sm_cells_load(column == SM_NO_COLUMN ? &ones : &b->table->columns.at[column].cells, b->rows, b->first,
                  b->count, cells);
}

/* Nanoseconds to microseconds is the usual case, and a constant divisor becomes a multiplication. Made for
 * the viewer's benchmark. */
static inline int64_t divide(int64_t value, int64_t divisor)
{
    if (divisor == 1)
        return value;
    return divisor == 1000 ? value / 1000 : value / divisor;
}

static sm_status apply_rule(const block *b, const sm_event_rule *rule, uint32_t kind_column, int64_t *values)
{
    int64_t cells[SM_BLOCK_ROWS], sources[SM_BLOCK_ROWS], kinds[SM_BLOCK_ROWS];
    load(b, rule->column, cells);
    load(b, SM_EVENT_SOURCE, sources);
    load(b, rule->kinds ? kind_column : SM_NO_COLUMN, kinds);
    bool overflows = false;
    for (size_t i = 0; i < b->count; i++) {
        bool is_of_kind = !rule->kinds || ((uint64_t)kinds[i] < 32 && rule->kinds >> kinds[i] & 1);
        if (cells[i] == SM_NULL || !is_of_kind || sources[i] < rule->first_source ||
            sources[i] > rule->last_source)
            continue;
        int64_t value = rule->counts ? cells[i] > 0 : divide(cells[i], rule->divisor);
        overflows |= __builtin_mul_overflow(value, rule->factor, &value) ||
                     __builtin_add_overflow(values[i], value, &values[i]);
    }
    return overflows ? SM_ERR_LIMIT : SM_OK;
}

sm_status sm_events_values(const sm_profile *profile, const sm_events *table, sm_metric_id metric,
                           const uint32_t *rows, size_t first, size_t count, int64_t *values)
{
    uint32_t kind_column = sm_profile_find_column(profile, table, SM_SLICE("kind"));
    memset(values, 0, count * sizeof *values);
    for (size_t done = 0; done < count; done += SM_BLOCK_ROWS) {
        block b = {table, rows ? rows + done : NULL, first + done, sm_block_size(done, count)};
        for (size_t i = 0; i < table->rules.count; i++) {
            if (table->rules.at[i].metric.row == metric.row)
                SM_TRY(apply_rule(&b, &table->rules.at[i], kind_column, values + done));
        }
    }
    return SM_OK;
}

static sm_status find_sum_rows(sm_profile *profile, const block *b, bool keep_labels, bool keep_runs,
                               uint32_t *sum_rows)
{
    int64_t stacks[SM_BLOCK_ROWS], labels[SM_BLOCK_ROWS], runs[SM_BLOCK_ROWS];
    load(b, SM_EVENT_STACK, stacks);
    load(b, SM_EVENT_LABELS, labels);
    load(b, SM_EVENT_RUN, runs);
    for (size_t i = 0; i < b->count; i++) {
        sm_sum_key key = {{(uint32_t)stacks[i]},
                          {keep_labels ? (uint32_t)labels[i] : 0},
                          keep_runs ? (uint32_t)runs[i] : 0};
        SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, key, &sum_rows[i]));
    }
    return SM_OK;
}

sm_status sm_events_add_to_sums(sm_profile *profile, const sm_events *table, const uint32_t *rows,
                                size_t count, bool keep_labels, bool keep_runs)
{
    uint32_t sum_rows[SM_BLOCK_ROWS];
    int64_t values[SM_BLOCK_ROWS];
    for (size_t done = 0; done < count && table->rules.count; done += SM_BLOCK_ROWS) {
        block b = {table, rows ? rows + done : NULL, done, sm_block_size(done, count)};
        SM_TRY(find_sum_rows(profile, &b, keep_labels, keep_runs, sum_rows));
        for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++) {
            if (!sm_events_adds_to(table, m))
                continue;
            SM_TRY(sm_events_values(profile, table, m, b.rows, b.first, b.count, values));
            SM_TRY(sm_profile_add_all(profile, SM_PART_SAMPLES, m, sum_rows, values, b.count, 1));
        }
    }
    return SM_OK;
}
