/* What all reports share, and the order of their rows. */
#include "report/report.h"

#include "base/text.h"
#include "events/quickselect.h"

void *sm_report_new_context(sm_report *report, size_t size, void (*fini)(void *context))
{
    report->context = calloc(1, size);
    report->context_fini = report->context ? fini : NULL;
    return report->context;
}

sm_status sm_report_set_total(sm_report *report, const sm_profile *profile, sm_measure measure,
                              sm_measure calls, int64_t total)
{
    report->profile = profile;
    report->has_total = true;
    report->total = total;
    SM_TRY(SM_VEC_PUSH(&report->measures, measure));
    return SM_VEC_PUSH(&report->measures, calls);
}

void sm_report_fini(sm_report *report)
{
    if (report->context_fini) {
        report->context_fini(report->context);
        free(report->context);
    }
    if (report->rows.capacity)
        free(report->rows.at);
    SM_VEC_FINI(&report->measures);
    sm_buffer_fini(&report->headline);
    *report = (sm_report){0};
}

sm_status sm_order_read(sm_order *order, const char *keys, sm_key_finder *find, void *context,
                        sm_error *error)
{
    sm_slice text = keys ? sm_slice_of(keys) : (sm_slice){0};
    *order = (sm_order){0};
    for (sm_slice name; sm_slice_next(&text, ',', &name); order->count++) {
        if (order->count == SM_MAX_SORT_KEYS)
            return sm_fail(error, SM_ERR_ARGUMENT, "cannot sort by more than %d keys", SM_MAX_SORT_KEYS);
        name = sm_slice_trim(name);
        /* Any other colon is part of a name, as in `cycles:u`. */
        bool ascends = sm_slice_ends(name, ":asc"), descends = sm_slice_ends(name, ":desc");
        name.size -= ascends ? strlen(":asc") : descends ? strlen(":desc") : 0;
        sm_column column = {0};
        SM_TRY(find(context, sm_slice_trim(name), &column, error));
        order->keys[order->count].field = column.field;
        order->keys[order->count].descending = descends || (!ascends && !column.is_text);
    }
    return SM_OK;
}

static sm_status find_column(void *context, sm_slice name, sm_column *column, sm_error *error)
{
    const sm_columns columns = *(const sm_columns *)context;
    for (size_t i = 0; i < columns.count; i++) {
        *column = columns.at[i];
        if (sm_slice_is(name, column->name))
            return SM_OK;
    }
    sm_suggestion suggestion = {.typed = name};
    sm_error_set(error, "cannot sort by '%.*s' (the columns are", SM_SLICE_ARGS(name));
    for (size_t i = 0; i < columns.count; i++) {
        sm_suggestion_offer(&suggestion, sm_slice_of(columns.at[i].name));
        sm_error_append(error, "%s %s", i ? "," : "", columns.at[i].name);
    }
    sm_error_append(error, "; each may end in :asc or :desc)");
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_ARGUMENT;
}

sm_status sm_order_parse(sm_order *order, sm_columns columns, const char *keys, sm_error *error)
{
    return sm_order_read(order, keys, find_column, &columns, error);
}

typedef struct sorting {
    const sm_report *report;
    const sm_order *order;
} sorting;

static int compare_cells(const sm_report *report, unsigned field, bool descending, uint32_t left,
                         uint32_t right)
{
    sm_cell a = report->cell(report->context, left, field), b = report->cell(report->context, right, field);
    if (a.kind != b.kind)
        return SM_ORDER(b.kind, a.kind);
    int order = a.kind == SM_CELL_TEXT ? sm_slice_compare(a.text, b.text) : SM_ORDER(a.number, b.number);
    return descending ? -order : order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const sorting *s = context;
    const sm_columns *columns = &s->report->exact;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int result = 0;
    for (size_t i = 0; i < s->order->count && !result; i++)
        result = compare_cells(s->report, s->order->keys[i].field, s->order->keys[i].descending, a, b);
    for (int is_text = 1; is_text >= 0; is_text--) {
        for (size_t i = 0; i < columns->count && !result; i++) {
            if (columns->at[i].is_text == is_text)
                result = compare_cells(s->report, columns->at[i].field, false, a, b);
        }
    }
    return result;
}

void sm_report_sort(const sm_report *report, const sm_order *order, uint32_t *rows, size_t count)
{
    if (count > 1)
        qsort_r(rows, count, sizeof *rows, compare_rows, &(sorting){report, order});
}

/* Lower for an earlier row, by the first key alone. All text ranks the same. */
static int64_t rank_of(const sm_report *report, const sm_order *order, uint32_t row)
{
    sm_cell cell = report->cell(report->context, row, order->keys[0].field);
    if (cell.kind != SM_CELL_NUMBER)
        return cell.kind == SM_CELL_NULL ? INT64_MAX : INT64_MIN;
    return order->keys[0].descending ? ~cell.number : cell.number;
}

/* Drops the rows that cannot be among the first, so that thousands need not be sorted to show thirty. */
static sm_status keep_leaders(const sm_report *report, const sm_order *order, uint32_t *rows, size_t *count,
                              size_t wanted)
{
    int64_t *ranks = SM_NEW_ARRAY(int64_t, 2 * *count);
    if (!ranks)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < *count; i++)
        ranks[i] = ranks[*count + i] = rank_of(report, order, rows[i]);
    int64_t last = sm_quickselect(ranks + *count, *count, wanted - 1);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        rows[kept] = rows[i];
        kept += ranks[i] <= last;
    }
    *count = kept;
    free(ranks);
    return SM_OK;
}

sm_status sm_report_take_page(sm_report *report, const sm_page *page, const sm_order *usual, size_t first)
{
    const sm_order *order = page->order.count ? &page->order : usual;
    size_t count = report->rows.count - first,
           wanted = page->limit && page->limit < count ? page->limit : count;
    report->rows_left_out += count - wanted;
    report->rows.count = first + wanted;
    if (wanted < count)
        SM_TRY(keep_leaders(report, order, report->rows.at + first, &count, wanted));
    if (count)
        sm_report_sort(report, order, report->rows.at + first, count);
    return SM_OK;
}
