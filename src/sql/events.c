/* Event tables in SQL: their own columns, then the leaf, and the ids that join them to the dictionaries. */
#include "filter/field.h"
#include "sql/catalog.h"

enum { ADDED_ID, ADDED_LEAF, ADDED_STACK_ID, ADDED_LABELS_ID, ADDED_COUNT };

static sm_sql_value own_cell(sm_sql_vtab *table, const sm_profile *profile, const sm_event_column *column,
                             uint32_t row)
{
    union {
        int64_t whole;
        double real;
    } cell = {sm_cells_get(&column->cells, row)};
    if (cell.whole == SM_NULL)
        return (sm_sql_value){0};
    switch (column->type) {
    case SM_TYPE_INTEGER:
    case SM_TYPE_ADDRESS:
        return column->places ? sm_sql_quotient(cell.whole, sm_power_of_ten(column->places))
                              : sm_sql_integer(cell.whole);
    case SM_TYPE_DOUBLE:
        return (sm_sql_value){SQLITE_FLOAT, .real = cell.real};
    case SM_TYPE_STRING:
        return sm_sql_string(profile, (sm_string_id){(uint32_t)cell.whole});
    default:
        sm_field_print(&table->scratch, profile, column, &(sm_field){0}, cell.whole);
        return sm_sql_text(sm_buffer_slice(&table->scratch));
    }
}

static sm_sql_value cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    const sm_profile *profile = table->catalog->profile;
    const sm_events *events = table->events;
    if (column < events->columns.count)
        return own_cell(table, profile, &events->columns.at[column], row);
    switch (column - events->columns.count) {
    case ADDED_LEAF:
        return sm_sql_leaf(profile, sm_events_stack(events, row));
    case ADDED_STACK_ID:
        return sm_sql_nonzero(sm_events_stack(events, row).row);
    default:
        return sm_sql_nonzero(sm_events_get(events, SM_EVENT_LABELS, row));
    }
}

static sm_sql_kind kind_of(const sm_event_column *column)
{
    if (sm_type_is_text(column->type))
        return SM_SQL_TEXT;
    return column->type == SM_TYPE_DOUBLE || column->places ? SM_SQL_NUMBER : SM_SQL_KEY;
}

/* Inputs name metrics, and SQL ignores case, so a name can be taken. It then gains underscores. */
static sm_status name_column(sm_sql_catalog *catalog, sm_sql_column *columns, size_t count, size_t at,
                             const char *name)
{
    sm_buffer text = {0};
    sm_buffer_text(&text, name);
    for (size_t i = 0; i < count && !text.status;) {
        bool is_taken = columns[i].name && sqlite3_stricmp(columns[i].name, sm_buffer_string(&text)) == 0;
        sm_buffer_repeat(&text, '_', is_taken);
        i = is_taken ? 0 : i + 1;
    }
    sm_slice kept;
    sm_status status = sm_arena_keep(&catalog->arena, &text, &kept);
    columns[at].name = kept.at;
    sm_buffer_fini(&text);
    return status;
}

static sm_status add_table(sm_sql_catalog *catalog, const sm_events *events)
{
    static const sm_sql_column added[ADDED_COUNT] = {SM_SQL_COLUMN("id", ID), SM_SQL_COLUMN("leaf", TEXT),
                                                     SM_SQL_COLUMN("stack_id", KEY),
                                                     SM_SQL_COLUMN("labels_id", KEY)};
    const sm_profile *profile = catalog->profile;
    size_t own = events->columns.count, count = own + ADDED_COUNT;
    sm_sql_column *columns = SM_ARENA_ARRAY(&catalog->arena, sm_sql_column, count);
    if (!columns)
        return SM_ERR_MEMORY;
    memcpy(columns + own, added, sizeof added);
    for (size_t i = 0; i < own; i++) {
        const sm_event_column *column = &events->columns.at[i];
        columns[i] = (sm_sql_column){NULL, kind_of(column), .is_hidden = column->is_hidden};
        SM_TRY(name_column(catalog, columns, count, i, sm_profile_text(profile, column->name).at));
    }
    sm_sql_vtab table = {
        sm_profile_text(profile, events->name).at, columns, count, cell, events, .end = events->count};
    return sm_sql_add_tables(catalog, &table, 1);
}

sm_status sm_sql_add_events(sm_sql_catalog *catalog)
{
    for (size_t i = 0; i < catalog->profile->tables.count; i++)
        SM_TRY(add_table(catalog, &catalog->profile->tables.at[i]));
    return SM_OK;
}
