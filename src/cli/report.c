/* Options for tables. */
#include "cli/report.h"

#include <locale.h>

#include "cli/shaping.h"
#include "cli/terminal.h"

enum { ROWS_FOR_PEOPLE = 30 };

sm_status sm_report_prepare_style(sm_report *report, sm_session *session)
{
    static const char *const formats[] = {"table", "markdown", "tsv", "csv", "json", NULL};
    const sm_args *args = &session->args;
    unsigned format = SM_AS_TABLE;
    SM_TRY(sm_args_choice(args, SM_OPT_FORMAT, formats, &format, &session->error));
    report->style.format = (sm_table_format)format;
    if (format == SM_AS_TABLE) {
        report->style.width = sm_terminal_width(session->output.file);
        report->style.colour = sm_terminal_wants_colour(session->output.file);
        /* Tables are always UTF-8. This tells wcwidth() so. */
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    if (sm_table_is_for_people(&report->style))
        SM_TRY(sm_shaping_for_people(session));
    uint32_t limit = sm_table_is_for_people(&report->style) ? ROWS_FOR_PEOPLE : 0;
    SM_TRY(sm_args_number(args, SM_OPT_ROWS, 0, UINT32_MAX, &limit, &session->error));
    report->limit = limit ? limit : SIZE_MAX;
    return SM_OK;
}

sm_status sm_report_prepare(sm_report *report, sm_session *session, const char *default_order)
{
    SM_TRY(sm_report_prepare_style(report, session));
    const sm_args *args = &session->args;
    const char *order = sm_args_has(args, SM_OPT_SORT) ? sm_args_text(args, SM_OPT_SORT) : default_order;
    return order ? sm_table_order_parse(&report->order, &report->table, sm_slice_of(order), &session->error)
                 : SM_OK;
}

void sm_report_sort(sm_report *report, size_t first)
{
    if (first < report->rows.count)
        sm_table_sort(&report->order, report->rows.at + first, report->rows.count - first);
}

sm_status sm_report_print(sm_report *report, sm_session *session)
{
    sm_table *table = &report->table;
    table->profile = session->profile;
    table->rows = report->rows.at;
    table->row_count = report->rows.count < report->limit ? report->rows.count : report->limit;
    table->rows_left_out += report->rows.count - table->row_count;
    return sm_table_write(table, &report->style, &session->output, &session->error);
}

void sm_report_fini(sm_report *report)
{
    SM_VEC_FINI(&report->rows);
}

sm_status sm_report_no_function(const sm_suggestion *suggestion, sm_error *error)
{
    sm_error_set(error, "there is no function '%s'", suggestion->typed.at);
    sm_suggestion_explain(suggestion, error);
    sm_error_append(error, "\n`stackmill top --match TEXT` finds names.");
    return SM_ERR_NOT_FOUND;
}
