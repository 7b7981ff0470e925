/* The inputs' damage and notes, and then the query's warnings, as a table. */
#include "base/secrets.h"
#include "sql/catalog.h"

static const sm_sql_column caveats_columns[] = {SM_SQL_COLUMN("level", TEXT), SM_SQL_COLUMN("kind", TEXT),
                                                SM_SQL_COLUMN("count", NUMBER), SM_SQL_COLUMN("place", TEXT),
                                                SM_SQL_COLUMN("text", TEXT)};

static sm_status load_caveats(sm_sql_vtab *table)
{
    table->end = (uint32_t)table->catalog->profile->damage.count + table->catalog->query->warnings.count;
    return SM_OK;
}

static sm_sql_value caveats_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { LEVEL, KIND, COUNT, PLACE, TEXT };
    const sm_profile *profile = table->catalog->profile;
    if (row >= profile->damage.count) {
        if (column != TEXT)
            return sm_sql_text(sm_slice_of(column == LEVEL ? "warning" : ""));
        /* It may name an input as it was before the profile lost its secrets. */
        sm_add_without_secrets(&table->scratch,
                               table->catalog->query->warnings.at[row - profile->damage.count]);
        return sm_sql_text(sm_buffer_slice(&table->scratch));
    }
    const sm_damage *damage = &profile->damage.at[row];
    const sm_sql_value cells[] = {[LEVEL] = sm_sql_text(sm_slice_of(damage->is_note ? "note" : "damage")),
                                  [KIND] = sm_sql_string(profile, damage->kind),
                                  [COUNT] = sm_sql_integer((int64_t)damage->count),
                                  [PLACE] = sm_sql_string(profile, damage->place),
                                  [TEXT] = sm_sql_string(profile, damage->text)};
    return cells[column];
}

sm_status sm_sql_add_caveats(sm_sql_catalog *catalog)
{
    return sm_sql_add_tables(catalog,
                             &(sm_sql_vtab){"caveats", SM_SQL_COLUMNS(caveats), .load = load_caveats}, 1);
}
