/* The cells of event tables. */
#include "render/table/event_table.h"

#include <inttypes.h>

typedef struct listing {
    const sm_rowset *view;
    const sm_shown_field *fields;
    bool for_people;
    sm_buffer *text;
} listing;

static sm_cell spelled(const listing *l, sm_cell_kind kind)
{
    return (sm_cell){kind, .text = sm_buffer_slice(l->text)};
}

static sm_cell cell(const void *context, uint32_t row, unsigned shown)
{
    const listing *l = context;
    const sm_profile *profile = l->view->profile;
    const sm_field *field = &l->fields[shown].field;
    const sm_event_column *column = &l->view->table->columns.at[field->column];
    union {
        int64_t whole;
        double real;
    } value = {sm_cells_get(&column->cells, row)};
    l->text->count = 0;
    if (value.whole == SM_NULL || column->type == SM_TYPE_INTEGER)
        return sm_cell_number_if(value.whole != SM_NULL, value.whole);
    if (column->type == SM_TYPE_DOUBLE) {
        sm_buffer_printf(l->text, l->for_people ? "%.6g" : "%.17g", value.real);
        return spelled(l, SM_CELL_NUMERAL);
    }
    if (column->type == SM_TYPE_ADDRESS) {
        sm_buffer_printf(l->text, l->for_people ? "0x%" PRIx64 : "%" PRIu64, (uint64_t)value.whole);
        return spelled(l, SM_CELL_NUMERAL);
    }
    if (!sm_field_print(l->text, profile, column, field, value.whole))
        return (sm_cell){0};
    const sm_label *label =
        field->part == SM_ONE_LABEL
            ? sm_profile_find_label(profile, (sm_labels_id){(uint32_t)value.whole}, field->key)
            : NULL;
    return spelled(l, label && !label->text.row ? SM_CELL_NUMERAL : SM_CELL_TEXT);
}

sm_status sm_write_events(const sm_rowset *view, const sm_shown_field *fields, size_t count, size_t limit,
                          const sm_table_style *style, sm_output *output, sm_error *error)
{
    sm_buffer text = {0};
    listing l = {view, fields, sm_table_is_for_people(style), &text};
    sm_column *columns = SM_NEW_ARRAY(sm_column, count);
    sm_measure *measures = SM_NEW_ARRAY(sm_measure, count);
    size_t shown = 0, rows = view->count < limit ? view->count : limit;
    for (unsigned i = 0; columns && measures && i < count; i++) {
        const sm_event_column *column = &view->table->columns.at[fields[i].field.column];
        measures[i] = (sm_measure){sm_slice_of(fields[i].name), sm_profile_text(view->profile, column->unit),
                                   sm_power_of_ten(column->places), false};
        if (!l.for_people || !fields[i].is_for_programs)
            columns[shown++] = (sm_column){fields[i].name, i, sm_type_is_text(column->type),
                                           column->unit.row || column->places ? &measures[i] : NULL,
                                           .optional = fields[i].is_optional};
    }
    sm_table table = {{columns, shown},   {columns, shown},        cell, &l, view->rows, rows,
                      view->count - rows, .profile = view->profile};
    sm_status status = columns && measures ? sm_table_write(&table, style, output, error) : SM_ERR_MEMORY;
    status = status ? status : text.status;
    free(columns);
    free(measures);
    sm_buffer_fini(&text);
    return status;
}
