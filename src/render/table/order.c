/* Sorting a table's rows. */
#include "render/table/order.h"

#include "base/text.h"

static sm_status find_column(const sm_table *table, sm_slice name, const sm_column **column, sm_error *error)
{
    for (size_t i = 0; i < table->exact.count; i++) {
        *column = &table->exact.at[i];
        if (sm_slice_is(name, (*column)->name))
            return SM_OK;
    }
    sm_suggestion suggestion = {.typed = name};
    sm_error_set(error, "cannot sort by '%.*s' (the columns are", SM_SLICE_ARGS(name));
    for (size_t i = 0; i < table->exact.count; i++) {
        sm_suggestion_offer(&suggestion, sm_slice_of(table->exact.at[i].name));
        sm_error_append(error, "%s %s", i ? "," : "", table->exact.at[i].name);
    }
    sm_error_append(error, ")");
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_ARGUMENT;
}

sm_status sm_table_order_parse(sm_table_order *order, const sm_table *table, sm_slice text, sm_error *error)
{
    *order = (sm_table_order){.table = table};
    for (sm_slice name; sm_slice_next(&text, ',', &name); order->count++) {
        if (order->count == SM_MAX_SORT_KEYS)
            return sm_fail(error, SM_ERR_ARGUMENT, "cannot sort by more than %d keys", SM_MAX_SORT_KEYS);
        sm_slice direction = SM_SLICE("");
        bool is_told = sm_slice_cut_last(&name, ':', &direction), descending = sm_slice_is(direction, "desc");
        if (is_told && !descending && !sm_slice_is(direction, "asc"))
            return sm_fail(error, SM_ERR_ARGUMENT, "a sort order is asc or desc, not '%.*s'",
                           SM_SLICE_ARGS(direction));
        const sm_column *column;
        SM_TRY(find_column(table, sm_slice_trim(name), &column, error));
        order->keys[order->count].column = column;
        order->keys[order->count].descending = is_told ? descending : !column->is_text;
    }
    return SM_OK;
}

static int compare_cells(const sm_table *table, const sm_column *column, bool descending, uint32_t left,
                         uint32_t right)
{
    sm_cell a = table->cell(table->context, left, column->field),
            b = table->cell(table->context, right, column->field);
    if (a.kind != b.kind)
        return SM_ORDER(b.kind, a.kind);
    int order = a.kind == SM_CELL_TEXT ? sm_slice_compare(a.text, b.text) : SM_ORDER(a.number, b.number);
    return descending ? -order : order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const sm_table_order *order = context;
    const sm_columns *columns = &order->table->exact;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int result = 0;
    for (size_t i = 0; i < order->count && !result; i++)
        result = compare_cells(order->table, order->keys[i].column, order->keys[i].descending, a, b);
    for (int is_text = 1; is_text >= 0; is_text--) {
        for (size_t i = 0; i < columns->count && !result; i++) {
            if (columns->at[i].is_text == is_text)
                result = compare_cells(order->table, &columns->at[i], false, a, b);
        }
    }
    return result;
}

void sm_table_sort(const sm_table_order *order, uint32_t *rows, size_t count)
{
    if (count > 1)
        qsort_r(rows, count, sizeof *rows, compare_rows, (void *)order);
}
