/* A report: the typed rows that answer a question. It holds no cells, but gives each when it is asked for. */
#ifndef SM_REPORT_REPORT_H
#define SM_REPORT_REPORT_H

#include "analysis/diff/diff.h"
#include "base/warnings.h"
#include "codec/json/writer.h"
#include "events/rowset.h"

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
    sm_slice text; /* stays valid until the next cell is asked for; if the report is sorted, longer */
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
    unsigned field; /* what the report's `cell` function is asked for */
    bool is_text;
    unsigned measure; /* a position among the report's measures, plus one; 0 for plain integers */
    /* For people only. */
    bool is_name;   /* a function's, which is shortened by its own rule */
    bool as_share;  /* of the report's total */
    bool with_sign; /* a change, so a gain has a '+' */
    bool optional;  /* left out if all its cells are null */
} sm_column;

typedef struct sm_columns {
    const sm_column *at;
    size_t count;
} sm_columns;

#define SM_COLUMNS(array)      \
    {                          \
        array, SM_COUNT(array) \
    }

/* The measures that most reports have. */
enum { SM_AS_COST = 1, SM_AS_CALLS };

/* A zeroed report is empty. */
typedef struct sm_report {
    sm_columns exact;      /* for TSV, CSV, JSON and sorting */
    sm_columns for_people; /* for the terminal and Markdown */
    sm_cell (*cell)(const void *context, uint32_t row, unsigned field);
    void *context;
    void (*context_fini)(void *context); /* if set, the report owns the context, and frees it after this */

    sm_u32_vec rows;      /* in order. With no capacity they are borrowed, and NULL is 0, 1, 2... */
    size_t rows_left_out; /* SIZE_MAX if there are more, which were not counted */
    SM_VEC(sm_measure) measures;

    const sm_profile *profile; /* whose damage and notes it has; may be NULL */
    bool has_total;            /* it is about one metric, the first measure */
    int64_t total;
    const sm_diff *diff;                                         /* NULL unless it compares two sides */
    sm_buffer headline;                                          /* for people, in place of a total */
    void (*add_json)(const void *context, sm_json_writer *json); /* optional: more members */
    bool has_no_json_rows;                                       /* those say it all */
} sm_report;

/* Gives the report a zeroed context of its own, or returns NULL. */
void *sm_report_new_context(sm_report *report, size_t size, void (*fini)(void *context));
sm_status sm_report_set_total(sm_report *report, const sm_profile *profile, sm_measure measure,
                              sm_measure calls, int64_t total);
void sm_report_fini(sm_report *report);

static inline sm_cell sm_report_cell(const sm_report *report, size_t position, unsigned field)
{
    return report->cell(report->context, report->rows.at ? report->rows.at[position] : (uint32_t)position,
                        field);
}

/* NULL for plain integers. */
static inline const sm_measure *sm_report_measure(const sm_report *report, const sm_column *column)
{
    return column->measure ? &report->measures.at[column->measure - 1] : NULL;
}

typedef struct sm_order {
    struct {
        unsigned field;
        bool descending;
    } keys[SM_MAX_SORT_KEYS];
    size_t count;
} sm_order;

/* Which rows are wanted. A zeroed value is all, in the report's usual order. */
typedef struct sm_page {
    sm_order order;
    size_t limit;      /* 0 is none */
    const char *match; /* NULL, or text that a row's name must hold, in any case */
    bool for_people;
} sm_page;

/* Sets the `field` and `is_text` of the column with this name, or says why there is none. */
typedef sm_status sm_key_finder(void *context, sm_slice name, sm_column *column, sm_error *error);

/* Reads "self:desc,function", or NULL for no keys. Numbers descend and text ascends unless told. */
sm_status sm_order_read(sm_order *order, const char *keys, sm_key_finder *find, void *context,
                        sm_error *error);
/* The same for fixed columns. */
sm_status sm_order_parse(sm_order *order, sm_columns columns, const char *keys, sm_error *error);

/* Nulls come last. Ties break by the text columns and then the others, so no order depends on ids. */
void sm_report_sort(const sm_report *report, const sm_order *order, uint32_t *rows, size_t count);

/* Sorts the rows from `first` on, by `usual` unless the page has an order, and leaves out those past its
 * limit. */
sm_status sm_report_take_page(sm_report *report, const sm_page *page, const sm_order *usual, size_t first);

#endif
