/* Tables for programs: TSV, CSV and JSON, with exact numbers. */
#include "render/table/table.h"

#include "codec/json/writer.h"
#include "render/table/people.h"

static void add_number(sm_buffer *text, int64_t number, const sm_measure *measure)
{
    sm_buffer_quotient(text, number, measure ? measure->divisor : 1);
}

static void add_tsv_text(sm_buffer *text, sm_slice cell)
{
    size_t start = text->count;
    sm_buffer_add(text, cell);
    for (const char *separator = "\t\n\r"; *separator; separator++)
        sm_buffer_replace(text, start, *separator, ' ');
}

/* A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe leads it.
 * Some split at ';', so a cell that holds one is quoted too. */
static void add_csv_text(sm_buffer *text, sm_slice cell)
{
    sm_slice trimmed = sm_slice_trim(cell);
    bool is_formula = (trimmed.size && trimmed.at[0] && strchr("=+-@", trimmed.at[0])) ||
                      sm_slice_starts(cell, "\t") || sm_slice_starts(cell, "\r");
    bool needs_quotes = false;
    for (const char *special = ",;\"\t\n\r"; *special; special++)
        needs_quotes |= memchr(cell.at, *special, cell.size) != NULL;
    sm_buffer_repeat(text, '"', needs_quotes);
    sm_buffer_repeat(text, '\'', is_formula);
    for (sm_slice piece; sm_slice_next(&cell, '"', &piece);) {
        sm_buffer_add(text, piece);
        sm_buffer_repeat(text, '"', cell.at ? 2 : 0);
    }
    sm_buffer_repeat(text, '"', needs_quotes);
}

static sm_status write_separated(const sm_table *table, bool is_csv, sm_output *output, sm_error *error)
{
    sm_buffer *text = &output->text;
    for (size_t line = 0; line <= table->row_count; line++) {
        for (size_t i = 0; i < table->exact.count; i++) {
            const sm_column *column = &table->exact.at[i];
            sm_cell cell =
                line ? sm_table_cell(table, line - 1, column) : sm_cell_text(sm_slice_of(column->name));
            if (i)
                sm_buffer_char(text, is_csv ? ',' : '\t');
            if (cell.kind == SM_CELL_NUMBER)
                add_number(text, cell.number, column->measure);
            else if (cell.kind == SM_CELL_NUMERAL)
                sm_buffer_add(text, cell.text);
            else if (cell.kind == SM_CELL_TEXT)
                (is_csv ? add_csv_text : add_tsv_text)(text, cell.text);
        }
        sm_buffer_char(text, '\n');
        SM_TRY(sm_output_spill(output, error));
    }
    return SM_OK;
}

static void add_json_head(const sm_table *table, sm_buffer *text)
{
    sm_buffer_char(text, '{');
    if (table->measure) {
        sm_buffer_text(text, "\"metric\": ");
        sm_json_string(text, table->measure->name);
        sm_buffer_text(text, ", \"unit\": ");
        sm_json_string(text, table->measure->unit);
        sm_buffer_text(text, ", \"total\": ");
        add_number(text, table->total, table->measure);
        sm_buffer_printf(text, ", \"estimated\": %s, ", table->measure->estimated ? "true" : "false");
    }
    if (table->add_json)
        table->add_json(table->context, text);
    sm_buffer_text(text, "\"damage\": ");
    sm_json_damage(text, table->profile);
    sm_buffer_text(text, ", \"rows\": [");
}

static sm_status write_json(const sm_table *table, sm_output *output, sm_error *error)
{
    sm_buffer *text = &output->text;
    add_json_head(table, text);
    for (size_t position = 0; position < table->row_count; position++) {
        sm_buffer_text(text, position ? ",\n{" : "\n{");
        for (size_t i = 0; i < table->exact.count; i++) {
            const sm_column *column = &table->exact.at[i];
            sm_cell cell = sm_table_cell(table, position, column);
            sm_buffer_text(text, i ? ", " : "");
            sm_json_string(text, sm_slice_of(column->name));
            sm_buffer_text(text, ": ");
            if (cell.kind == SM_CELL_NUMBER)
                add_number(text, cell.number, column->measure);
            else if (cell.kind == SM_CELL_NUMERAL)
                sm_buffer_add(text, cell.text);
            else if (cell.kind == SM_CELL_TEXT)
                sm_json_string(text, cell.text);
            else
                sm_buffer_text(text, "null");
        }
        sm_buffer_char(text, '}');
        SM_TRY(sm_output_spill(output, error));
    }
    sm_buffer_text(text, table->row_count ? "\n]}\n" : "]}\n");
    return text->status;
}

sm_status sm_table_write(const sm_table *table, const sm_table_style *style, sm_output *output,
                         sm_error *error)
{
    if (sm_table_is_for_people(style))
        return sm_table_write_for_people(table, style, output, error);
    if (style->format == SM_AS_JSON)
        return write_json(table, output, error);
    return write_separated(table, style->format == SM_AS_CSV, output, error);
}
