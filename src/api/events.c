/* Walking a profile's event tables. */
#include "api/boundary.h"
#include "base/number.h"

static const sm_event_column *column_at(const sm_profile *profile, size_t table, size_t column)
{
    bool exists = table < profile->tables.count && column < profile->tables.at[table].columns.count;
    return exists ? &profile->tables.at[table].columns.at[column] : NULL;
}

stackmill_status stackmill_profile_get_table(const stackmill_profile *profile, size_t index,
                                             stackmill_table *table)
{
    const sm_profile *p = sm_api_model(profile);
    if (index >= p->tables.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_events *events = &p->tables.at[index];
    stackmill_table found = {.name = sm_profile_text(p, events->name).at,
                             .column_count = events->columns.count,
                             .row_count = events->count};
    return SM_API_GIVE(table, &found);
}

stackmill_status stackmill_profile_get_column(const stackmill_profile *profile, size_t table, size_t index,
                                              stackmill_column *column)
{
    static const stackmill_type types[] = {
        [SM_TYPE_INTEGER] = STACKMILL_TYPE_INTEGER, [SM_TYPE_ADDRESS] = STACKMILL_TYPE_ADDRESS,
        [SM_TYPE_DOUBLE] = STACKMILL_TYPE_REAL,     [SM_TYPE_STRING] = STACKMILL_TYPE_STRING,
        [SM_TYPE_ENUM] = STACKMILL_TYPE_STRING,     [SM_TYPE_STACK] = STACKMILL_TYPE_STACK,
        [SM_TYPE_LABELS] = STACKMILL_TYPE_LABELS,   [SM_TYPE_SOURCE] = STACKMILL_TYPE_SOURCE};
    const sm_profile *p = sm_api_model(profile);
    const sm_event_column *c = column_at(p, table, index);
    if (!c)
        return STACKMILL_ERROR_NOT_FOUND;
    stackmill_column found = {.name = sm_profile_text(p, c->name).at,
                              .unit = sm_profile_text(p, c->unit).at,
                              .divisor = sm_power_of_ten(c->places),
                              .type = types[c->type]};
    return SM_API_GIVE(column, &found);
}

/* sm_api_publish() has made each state a string. */
static stackmill_string_id state_string(const sm_profile *profile, const sm_event_column *column,
                                        int64_t state)
{
    sm_slice states = sm_profile_text(profile, column->states);
    for (sm_slice name; sm_slice_next(&states, ',', &name); state--) {
        if (!state)
            return sm_pool_find(&profile->strings, name);
    }
    return 0;
}

static stackmill_cell known_cell(const sm_profile *profile, const sm_event_column *column, int64_t value)
{
    stackmill_cell cell = {.is_known = true};
    if (column->type == SM_TYPE_INTEGER || column->type == SM_TYPE_ADDRESS)
        cell.integer = value;
    else if (column->type == SM_TYPE_DOUBLE)
        memcpy(&cell.real, &value, sizeof cell.real);
    else
        cell.id = column->type == SM_TYPE_ENUM ? state_string(profile, column, value) : (uint32_t)value;
    return cell;
}

stackmill_status stackmill_profile_get_cell(const stackmill_profile *profile, size_t table, size_t column,
                                            size_t row, stackmill_cell *cell)
{
    const sm_profile *p = sm_api_model(profile);
    const sm_event_column *c = column_at(p, table, column);
    if (!c || row >= p->tables.at[table].count)
        return STACKMILL_ERROR_NOT_FOUND;
    int64_t value = sm_cells_get(&c->cells, (uint32_t)row);
    stackmill_cell found = value == SM_NULL ? (stackmill_cell){0} : known_cell(p, c, value);
    return SM_API_GIVE(cell, &found);
}
