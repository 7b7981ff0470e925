/* Decoding an event table. */
#include <math.h>

#include "base/number.h"
#include "mill/decoder.h"
#include "model/event_tables.h"

static bool is_valid_rule(const sm_profile *profile, const sm_events *table, const sm_event_rule *rule)
{
    bool has_column =
        rule->column < table->columns.count && table->columns.at[rule->column].type <= SM_TYPE_ADDRESS;
    return rule->metric.row < profile->metrics.count && (has_column || rule->column == SM_NO_COLUMN) &&
           rule->divisor > 0;
}

static sm_status read_description(sm_mill_decoder *d, sm_events *table)
{
    SM_TRY(sm_mill_read_list(d, &sm_mill_columns));
    SM_MILL_MOVE_ROWS(d, &table->columns);
    SM_TRY(sm_mill_require(
        d, table->columns.count <= SM_MAX_COLUMNS && sm_events_has_its_columns(d->profile, table),
        "columns"));
    for (size_t i = 0; i < table->columns.count; i++)
        SM_TRY(sm_mill_require(
            d, table->columns.at[i].type <= SM_TYPE_SOURCE && table->columns.at[i].places <= SM_MAX_PLACES,
            "columns"));
    SM_TRY(sm_mill_read_list(d, &sm_mill_rules));
    SM_MILL_MOVE_ROWS(d, &table->rules);
    for (size_t i = 0; i < table->rules.count; i++)
        SM_TRY(sm_mill_require(d, is_valid_rule(d->profile, table, &table->rules.at[i]), "rules"));
    return SM_OK;
}

static bool is_finite(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value);
}

/* Checks the cells in d->column, and turns ids into the profile's. */
static bool convert_cells(sm_mill_decoder *d, const sm_event_column *column, uint32_t position, size_t count)
{
    sm_mill_kind kind = sm_mill_kind_of(column->type);
    const sm_u32_vec *ids = kind < SM_MILL_DICTIONARY_COUNT ? &d->ids[kind] : NULL;
    uint64_t limit = ids                             ? ids->count
                     : sm_type_is_text(column->type) ? sm_column_id_count(d->profile, column)
                     : position == SM_EVENT_RUN      ? (uint64_t)d->profile->run_count + 1
                                                     : 0;
    bool is_needed = position >= SM_EVENT_SOURCE && position <= SM_EVENT_RUN,
         is_ordered = position == SM_EVENT_SOURCE || position == SM_EVENT_RUN;
    int64_t *cells = d->column.at, least = position == SM_EVENT_RUN;
    for (size_t row = 0; row < count && (limit || column->type == SM_TYPE_DOUBLE); row++) {
        if (cells[row] == SM_NULL && !is_needed)
            continue;
        if (limit ? cells[row] < least || (uint64_t)cells[row] >= limit : !is_finite(cells[row]))
            return false;
        least = is_ordered ? cells[row] : 0;
        cells[row] = ids ? ids->at[cells[row]] : cells[row];
    }
    return true;
}

sm_status sm_mill_read_table(sm_mill_decoder *d)
{
    sm_profile *profile = d->profile;
    uint64_t name;
    SM_TRY(sm_mill_require(d, profile->tables.count < SM_MILL_MAX_TABLES, "tables"));
    SM_TRY(sm_mill_require(d, sm_mill_take_number(&d->rest, &name) && name < d->ids[SM_MILL_STRING].count,
                           "tables"));
    sm_string_id id = {d->ids[SM_MILL_STRING].at[name]};
    SM_TRY(sm_mill_require(d, !sm_profile_find_table(profile, sm_profile_text(profile, id)), "tables"));
    SM_TRY(SM_VEC_PUSH(&profile->tables, (sm_events){.name = id}));
    sm_events *table = &profile->tables.at[profile->tables.count - 1];
    SM_TRY(read_description(d, table));

    size_t count;
    SM_TRY(sm_mill_require(d, sm_mill_take_count(&d->rest, &count), "events"));
    SM_TRY(SM_VEC_RESERVE(&d->times, count + 1));
    for (uint32_t i = 0; i < table->columns.count; i++) {
        SM_TRY(sm_mill_read_column(d, count, i == SM_EVENT_TS ? NULL : d->times.at, "events"));
        if (i == SM_EVENT_TS)
            memcpy(d->times.at, d->column.at, count * sizeof *d->times.at);
        SM_TRY(sm_mill_require(d, convert_cells(d, &table->columns.at[i], i, count), "events"));
        for (size_t row = 0; row < count; row++)
            SM_TRY(sm_cells_set(&table->columns.at[i].cells, row, row, d->column.at[row]));
    }
    table->count = (uint32_t)count;
    return SM_OK;
}
