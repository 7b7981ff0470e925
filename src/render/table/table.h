/* Tables in the five output styles. A table holds no cells: it asks for each one when it needs it. */
#ifndef SM_RENDER_TABLE_TABLE_H
#define SM_RENDER_TABLE_TABLE_H

#include "io/output.h"
#include "model/metric.h"

typedef enum sm_cell_kind {
    SM_CELL_NULL,
    SM_CELL_NUMBER,
    SM_CELL_TEXT,
    SM_CELL_NUMERAL /* `text` is a JSON number */
} sm_cell_kind;

typedef struct sm_cell {
    sm_cell_kind kind;
    uint32_t indent; /* levels, for people */
    int64_t number;
    sm_slice text; /* stays valid until the next cell is asked for; if the table is sorted, longer */
} sm_cell;

static inline sm_cell sm_cell_number(int64_t number)
{
    return (sm_cell){.kind = SM_CELL_NUMBER, .number = number};
}

/* Null unless `known`. */
static inline sm_cell sm_cell_number_if(bool known, int64_t number)
{
    return known ? sm_cell_number(number) : (sm_cell){0};
}

static inline sm_cell sm_cell_text(sm_slice text)
{
    return (sm_cell){.kind = SM_CELL_TEXT, .text = text};
}

/* Null if the text is empty. */
static inline sm_cell sm_cell_text_if_any(sm_slice text)
{
    return text.size ? sm_cell_text(text) : (sm_cell){0};
}

typedef struct sm_column {
    const char *name;
    unsigned field; /* what the table's `cell` function is asked for */
    bool is_text;
    const sm_measure *measure; /* how its numbers print; NULL for plain integers */
    /* For people only. */
    bool is_name;   /* a function's, which is shortened by its own rule */
    bool as_share;  /* of the table's total */
    bool with_sign; /* a change, so a gain has a '+' */
    bool optional;  /* left out if all its cells are null */
} sm_column;

typedef struct sm_columns {
    const sm_column *at;
    size_t count;
} sm_columns;

#define SM_COLUMNS(array) ((sm_columns){array, SM_COUNT(array)})

typedef struct sm_table {
    sm_columns exact;      /* for TSV, CSV, JSON and sorting */
    sm_columns for_people; /* for the terminal and Markdown */
    sm_cell (*cell)(const void *context, uint32_t row, unsigned field);
    const void *context;

    const uint32_t *rows; /* in the order to print; NULL for 0, 1, 2... */
    size_t row_count;
    size_t rows_left_out;

    const sm_profile *profile; /* whose damage is shown */
    const sm_measure *measure; /* NULL if the table is not about one metric */
    int64_t total;
    /* Optional: adds members to the JSON object, each followed by ", ". */
    void (*add_json)(const void *context, sm_buffer *text);
} sm_table;

typedef enum sm_table_format {
    SM_AS_TABLE,
    SM_AS_MARKDOWN,
    SM_AS_TSV,
    SM_AS_CSV,
    SM_AS_JSON
} sm_table_format;

typedef struct sm_table_style {
    sm_table_format format;
    unsigned width; /* of the terminal; 0 for no limit */
    bool colour;
} sm_table_style;

static inline bool sm_table_is_for_people(const sm_table_style *style)
{
    return style->format <= SM_AS_MARKDOWN;
}

static inline sm_cell sm_table_cell(const sm_table *table, size_t position, const sm_column *column)
{
    return table->cell(table->context, table->rows ? table->rows[position] : (uint32_t)position,
                       column->field);
}

sm_status sm_table_write(const sm_table *table, const sm_table_style *style, sm_output *output,
                         sm_error *error);

#endif
