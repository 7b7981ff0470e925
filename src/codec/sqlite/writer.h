/* Writing an SQLite database file (sqlite.org/fileformat.html), one whole table after another. Rows that come
 * in order fill their pages one by one, which is several times faster than INSERT and needs no file to read
 * back.
 *
 * For each row, put its values and end it. The last table must be the schema, which names the others. */
#ifndef SM_CODEC_SQLITE_WRITER_H
#define SM_CODEC_SQLITE_WRITER_H

#include "io/output.h"

enum { SM_SQLITE_PAGE_BYTES = 4096, SM_SQLITE_MAX_COLUMNS = 2000, SM_SQLITE_MAX_VARINT_BYTES = 5 };

typedef struct sm_sqlite_child {
    uint32_t page, last_id;
} sm_sqlite_child;

/* It starts zeroed. */
typedef struct sm_sqlite_writer {
    sm_output *output;
    sm_error *error;
    uint32_t page_count;

    SM_VEC(sm_sqlite_child) children;   /* the table's pages that have no parent yet */
    uint8_t page[SM_SQLITE_PAGE_BYTES]; /* that is being filled */
    size_t cell_count, cell_bytes;
    uint32_t last_id;

    /* Of the row. */
    uint8_t types[(SM_SQLITE_MAX_COLUMNS + 1) * SM_SQLITE_MAX_VARINT_BYTES];
    size_t type_bytes;
    sm_buffer record; /* room for the types, and then the values */
} sm_sqlite_writer;

/* `output` is empty. Unless it is a file of its own, it holds the whole database in memory until the end,
 * since the first page is known last. */
sm_status sm_sqlite_begin(sm_sqlite_writer *w, sm_output *output, sm_error *error);
void sm_sqlite_writer_fini(sm_sqlite_writer *w);

/* A row has from 2 to SM_SQLITE_MAX_COLUMNS values. That of an INTEGER PRIMARY KEY is null. */
static inline void sm_sqlite_put_null(sm_sqlite_writer *w)
{
    w->types[w->type_bytes++] = 0;
}

void sm_sqlite_put_integer(sm_sqlite_writer *w, int64_t value);
void sm_sqlite_put_real(sm_sqlite_writer *w, double value);
/* Bytes that are not UTF-8 become U+FFFD. */
void sm_sqlite_put_text(sm_sqlite_writer *w, sm_slice text);

/* The ids of a table's rows must rise. */
sm_status sm_sqlite_end_row(sm_sqlite_writer *w, uint32_t id);
/* `*root` is the table's `rootpage` in the schema. */
sm_status sm_sqlite_end_table(sm_sqlite_writer *w, uint32_t *root);
/* Ends the schema, and the file. */
sm_status sm_sqlite_finish(sm_sqlite_writer *w);

#endif
