/* Tables for programs: TSV, CSV and JSON, with exact numbers. */
#include "render/table/table.h"

#include "render/json.h"
#include "render/table/diff_summary.h"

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

static sm_status write_separated(const sm_report *report, bool is_csv, sm_output *output, sm_error *error)
{
    sm_buffer *text = &output->text;
    for (size_t line = 0; line <= report->rows.count; line++) {
        for (size_t i = 0; i < report->exact.count; i++) {
            const sm_column *column = &report->exact.at[i];
            sm_cell cell = line ? sm_report_cell(report, line - 1, column->field)
                                : sm_cell_text(sm_slice_of(column->name));
            if (i)
                sm_buffer_char(text, is_csv ? ',' : '\t');
            if (cell.kind == SM_CELL_NUMBER)
                sm_buffer_quotient(text, cell.number,
                                   column->measure ? sm_report_measure(report, column)->divisor : 1);
            else if (cell.kind == SM_CELL_NUMERAL)
                sm_buffer_add(text, cell.text);
            else if (cell.kind == SM_CELL_TEXT && is_csv)
                add_csv_text(text, cell.text);
            else if (cell.kind == SM_CELL_TEXT)
                sm_buffer_add_replacing(text, cell.text, "\t\n\r", ' ');
        }
        sm_buffer_char(text, '\n');
        SM_TRY(sm_output_spill(output, error));
    }
    return SM_OK;
}

static sm_status write_json(const sm_report *report, const sm_warnings *warnings, sm_output *output,
                            sm_error *error)
{
    sm_json_writer json = {&output->text, .is_spaced = true};
    sm_json_open(&json, NULL, '{');
    if (report->has_total)
        sm_json_put_measure(&json, report->measures.at, &report->total);
    if (report->diff)
        sm_json_put_diff(&json, report->diff, false);
    if (report->add_json)
        report->add_json(report->context, &json);
    sm_json_put_caveats(&json, report->profile, warnings, false);
    if (!report->has_no_json_rows) {
        sm_json_open(&json, "rows", '[');
        for (size_t position = 0; position < report->rows.count; position++) {
            json.starts_line = true;
            sm_json_open(&json, NULL, '{');
            for (const sm_column *column = report->exact.at; column < report->exact.at + report->exact.count;
                 column++)
                sm_json_put_cell(&json, column->name, report, column,
                                 sm_report_cell(report, position, column->field));
            sm_json_close(&json, '}');
            SM_TRY(sm_output_spill(output, error));
        }
        json.starts_line = report->rows.count > 0;
        sm_json_close(&json, ']');
    }
    sm_json_close(&json, '}');
    sm_buffer_char(&output->text, '\n');
    return output->text.status;
}

sm_status sm_table_write(const sm_report *report, const sm_warnings *warnings, const sm_table_style *style,
                         sm_output *output, sm_error *error)
{
    if (style->format == SM_AS_JSON)
        return write_json(report, warnings, output, error);
    if (!sm_table_is_for_people(style))
        return write_separated(report, style->format == SM_AS_CSV, output, error);
    if (report->diff)
        sm_diff_summary_for_people(report->diff, style, &output->text);
    return report->diff && !report->rows.count ? output->text.status
                                               : sm_table_write_for_people(report, style, output, error);
}
