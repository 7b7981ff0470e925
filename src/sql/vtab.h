/* A read-only SQLite virtual table that asks for each cell when it needs it, so no row is copied. */
#ifndef SM_SQL_VTAB_H
#define SM_SQL_VTAB_H

#include <sqlite3.h>

#include "base/buffer.h"
#include "model/events.h"

typedef struct sm_sql_value {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT; 0 is null */
    int64_t integer;
    double real;
    sm_slice text; /* outlives the query, unless it is in the table's `scratch` */
} sm_sql_value;

typedef enum sm_sql_kind {
    SM_SQL_ID,  /* the row's number */
    SM_SQL_KEY, /* whole numbers or null, which comparisons find without a scan */
    SM_SQL_NUMBER,
    SM_SQL_TEXT
} sm_sql_kind;

typedef struct sm_sql_column {
    const char *name;
    sm_sql_kind kind;
    bool is_hidden; /* from `SELECT *` */
    unsigned field; /* if the table shows a report */
} sm_sql_column;

typedef struct sm_sql_vtab sm_sql_vtab;
struct sm_sql_vtab {
    const char *name;
    const sm_sql_column *columns;
    size_t column_count;
    sm_sql_value (*cell)(sm_sql_vtab *table, uint32_t row, unsigned column);
    const sm_events *events; /* NULL unless it shows an event table */
    struct sm_sql_catalog *catalog;
    uint32_t first, end;
    /* NULL, or what is left to do, such as setting `end`. Called if a query names the table, and then reset.
     */
    sm_status (*load)(sm_sql_vtab *table);

    sm_buffer scratch; /* emptied before each cell */
};

/* Returns an SQLite code. `table` must outlive `db`. */
int sm_sql_vtab_create(sqlite3 *db, sm_sql_vtab *table);

static inline sm_sql_value sm_sql_integer(int64_t integer)
{
    return (sm_sql_value){SQLITE_INTEGER, .integer = integer};
}

/* For ids and line numbers, where 0 means none. */
static inline sm_sql_value sm_sql_nonzero(int64_t integer)
{
    return integer ? sm_sql_integer(integer) : (sm_sql_value){0};
}

/* An integer whenever the quotient is whole; null for a divisor of 0. */
static inline sm_sql_value sm_sql_quotient(int64_t value, int64_t divisor)
{
    if (!divisor)
        return (sm_sql_value){0};
    if (divisor == 1 || value % divisor == 0)
        return sm_sql_integer(value / divisor);
    return (sm_sql_value){SQLITE_FLOAT, .real = (double)value / (double)divisor};
}

/* Null if the text is empty. */
static inline sm_sql_value sm_sql_text(sm_slice text)
{
    return (sm_sql_value){text.size ? SQLITE_TEXT : 0, .text = text};
}

#endif
