/* The tables and views of one profile. Each file that fills the catalog has a function here. */
#ifndef SM_SQL_CATALOG_H
#define SM_SQL_CATALOG_H

#include "report/tree.h"
#include "sql/vtab.h"

/* What is worked out from the profile stays zeroed until a query needs it. */
typedef struct sm_sql_catalog {
    sm_query *query; /* NULL while a statement is only checked */
    const sm_profile *profile;
    sqlite3 *db;
    SM_VEC(sm_sql_vtab *) tables;
    sm_arena arena; /* the tables, their columns and their names; freed after the database is closed */

    sm_report flat, tree, runs;
    const sm_graph *graph;
    sm_u32_vec edge_rows; /* those of the graph that have a cost */
    uint32_t *stack_depths;
    sm_u32_vec label_sets, label_rows; /* a pair for each label of each set */
} sm_sql_catalog;

/* The catalog starts zeroed. Close it whether or not this succeeds. The second has no rows to load. */
sm_status sm_sql_catalog_open(sm_sql_catalog *catalog, sm_query *query);
sm_status sm_sql_catalog_open_profile(sm_sql_catalog *catalog, const sm_profile *profile);
void sm_sql_catalog_close(sm_sql_catalog *catalog);

/* Adds a copy of each, and sets its catalog. */
sm_status sm_sql_add_tables(sm_sql_catalog *catalog, const sm_sql_vtab *tables, size_t count);

sm_status sm_sql_add_dictionaries(sm_sql_catalog *catalog);
sm_status sm_sql_add_costs(sm_sql_catalog *catalog);
sm_status sm_sql_add_runs(sm_sql_catalog *catalog);
sm_status sm_sql_add_events(sm_sql_catalog *catalog);
sm_status sm_sql_add_caveats(sm_sql_catalog *catalog);
sm_status sm_sql_add_perfetto_views(sm_sql_catalog *catalog);
sm_status sm_sql_add_functions(sm_sql_catalog *catalog);

/* The frames of a stack as text, in the table's scratch space; and the innermost one's name. */
sm_sql_value sm_sql_stack(sm_sql_vtab *table, const sm_profile *profile, sm_stack_id stack);
sm_sql_value sm_sql_leaf(const sm_profile *profile, sm_stack_id stack);

static inline sm_sql_value sm_sql_string(const sm_profile *profile, sm_string_id id)
{
    return sm_sql_text(sm_profile_text(profile, id));
}

/* The fields of a table that NAME_columns and NAME_cell() fill. */
#define SM_SQL_COLUMNS(name) name##_columns, SM_COUNT(name##_columns), name##_cell
#define SM_SQL_COLUMN(column_name, column_kind)   \
    {                                             \
        column_name, .kind = SM_SQL_##column_kind \
    }

#endif
