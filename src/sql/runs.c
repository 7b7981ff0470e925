/* The rows of `runs` as a table. */
#include "report/runs.h"

#include "sql/catalog.h"

/* The first three are the report's own. */
static const sm_sql_column runs_columns[] = {SM_SQL_COLUMN("run", TEXT), SM_SQL_COLUMN("time", TEXT),
                                             SM_SQL_COLUMN("total", NUMBER), SM_SQL_COLUMN("labels_id", KEY),
                                             SM_SQL_COLUMN("number", KEY)};

static sm_status load_runs(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->catalog;
    SM_TRY(sm_report_runs(&catalog->runs, catalog->query, NULL, 0));
    table->end = (uint32_t)catalog->runs.rows.count;
    return SM_OK;
}

static sm_sql_value runs_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { RUN, TIME, TOTAL, LABELS_ID, NUMBER };
    const sm_report *report = &table->catalog->runs;
    uint32_t number = report->rows.at[row];
    if (column == NUMBER)
        return sm_sql_integer(number);
    if (column == LABELS_ID)
        return sm_sql_nonzero(sm_profile_run(table->catalog->profile, number).labels.row);
    sm_cell cell = sm_report_cell(report, row, report->exact.at[column].field);
    return column == TOTAL ? sm_sql_quotient(cell.number, report->measures.at[0].divisor)
                           : sm_sql_text(cell.text);
}

sm_status sm_sql_add_runs(sm_sql_catalog *catalog)
{
    return sm_sql_add_tables(catalog, &(sm_sql_vtab){"runs", SM_SQL_COLUMNS(runs), .load = load_runs}, 1);
}
