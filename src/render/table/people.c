/* Tables for people. Cells are spelt twice, to measure and to print, so that none need be stored. */
#include "render/table/people.h"

#include <wchar.h>

#include "base/text.h"
#include "model/difference.h"
#include "render/short_name.h"
#include "report/amount.h"

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define RED "\x1b[31m"
#define YELLOW "\x1b[33m"
#define BLUE "\x1b[34m"
#define PLAIN "\x1b[0m"
#define ELLIPSIS "\xe2\x80\xa6"

enum { GAP = 2, MIN_TEXT_WIDTH = 12, MAX_INDENT = 32 };
/* A wider text pushes the rest of its own line aside, and does not pad every other. */
enum { MAX_ALIGNED_WIDTH = 120 };

typedef struct printer {
    const sm_report *report;
    const sm_table_style *style;
    sm_buffer *text;
    size_t *widths; /* by column; 0 if it is left out */
    size_t last;    /* the last column shown */
    sm_buffer cell;
} printer;

void sm_markdown_text(sm_buffer *buffer, sm_slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.at[i];
        /* A zero-width space keeps "@name" and "#12" from becoming a mention or a link to an issue. */
        sm_buffer_repeat(buffer, '\\', c && strchr("\\`*_[]<>|~&$!", c));
        sm_buffer_char(buffer, c);
        sm_buffer_text(buffer, c == '@' || c == '#' ? "&#8203;" : "");
    }
}

static size_t take_width(sm_slice *text)
{
    uint32_t code;
    sm_text_next(text, &code);
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(sm_slice text)
{
    size_t width = 0;
    while (width < text.size && (unsigned char)text.at[width] < 0x80)
        width++;
    text = sm_slice_from(text, width);
    while (text.size)
        width += take_width(&text);
    return width;
}

/* Keeps a third from the start and the rest from the end. Returns the width. */
static size_t add_fitted(sm_buffer *buffer, sm_slice text, size_t room)
{
    size_t width = width_of(text), head = 0;
    if (width <= room) {
        sm_buffer_add(buffer, text);
        return width;
    }
    sm_slice rest = text;
    while (head < room / 3)
        head += take_width(&rest);
    sm_buffer_add(buffer, sm_slice_between(text.at, rest.at));
    sm_buffer_text(buffer, ELLIPSIS);
    while (width + 1 > room && rest.size)
        width -= take_width(&rest);
    sm_buffer_add(buffer, rest);
    return width + 1;
}

static double count_columns(const void *context, sm_slice text)
{
    (void)context;
    return (double)width_of(text);
}

/* The same for a function's name after `levels` of indentation, which gives way only to leave it room. */
static size_t add_fitted_name(sm_buffer *buffer, sm_slice text, uint32_t levels, size_t room)
{
    if (width_of(text) <= room)
        return add_fitted(buffer, text, room);
    size_t indent = levels > MAX_INDENT ? (size_t)(sm_slice_find(text, "] ") + 2 - text.at) : levels;
    size_t most = room > (size_t)2 * MIN_TEXT_WIDTH ? room - MIN_TEXT_WIDTH : room / 2;
    size_t kept = indent < most ? indent : most, start = buffer->count;
    sm_buffer_add(buffer, (sm_slice){text.at + indent - kept, kept});
    sm_buffer_short_name(buffer, sm_slice_from(text, indent), (double)(room - kept),
                         (sm_ruler){count_columns, NULL});
    return width_of(sm_slice_from(sm_buffer_slice(buffer), start));
}

static void spell_indent(printer *p, uint32_t levels)
{
    for (uint32_t level = 0; level < levels && level < MAX_INDENT; level++)
        sm_buffer_text(&p->cell, p->style->format == SM_AS_MARKDOWN ? "\xc2\xa0\xc2\xa0" : " ");
    if (levels > MAX_INDENT)
        sm_buffer_printf(&p->cell, "[%u] ", levels);
}

static sm_slice spell(printer *p, const sm_column *column, sm_cell cell)
{
    p->cell.count = 0;
    if (cell.kind == SM_CELL_TEXT || cell.kind == SM_CELL_NUMERAL) {
        spell_indent(p, cell.indent);
        sm_buffer_printable(&p->cell, cell.text);
    } else if (cell.kind == SM_CELL_NUMBER) {
        sm_buffer_repeat(&p->cell, '+', column->with_sign && cell.number > 0);
        if (column->as_share)
            sm_buffer_share(&p->cell, cell.number,
                            sm_measure_whole(p->report->measures.at, p->report->total));
        else if (column->measure)
            sm_buffer_amount(&p->cell, cell.number, sm_report_measure(p->report, column));
        else
            sm_buffer_i64(&p->cell, cell.number);
    }
    return sm_buffer_slice(&p->cell);
}

static sm_cell heading(const sm_column *column)
{
    return sm_cell_text(sm_slice_of(column->name));
}

static void measure(printer *p)
{
    const sm_report *report = p->report;
    for (size_t i = 0; i < report->for_people.count; i++) {
        const sm_column *column = &report->for_people.at[i];
        size_t width = width_of(spell(p, column, heading(column)));
        bool is_used = !column->optional;
        for (size_t position = 0; position < report->rows.count; position++) {
            sm_cell cell = sm_report_cell(report, position, column->field);
            size_t cell_width = width_of(spell(p, column, cell));
            width = cell_width > width ? cell_width : width;
            is_used |= cell.kind != SM_CELL_NULL;
        }
        p->widths[i] = is_used ? width + !width : 0;
    }
}

static bool is_too_wide(const printer *p)
{
    size_t width = 0;
    for (size_t i = 0; i < p->report->for_people.count; i++)
        width += p->widths[i] ? p->widths[i] + GAP : 0;
    return width > p->style->width + GAP;
}

/* Narrows the widest text first, leaving a name twice the room of others. If that is not enough, shares go,
 * and then optional columns. */
static void fit(printer *p)
{
    const sm_columns *columns = &p->report->for_people;
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->at[i].is_text && p->widths[i] > p->style->width + MIN_TEXT_WIDTH)
            p->widths[i] = p->style->width + MIN_TEXT_WIDTH;
    }
    while (is_too_wide(p)) {
        size_t widest = SIZE_MAX, spare = SIZE_MAX, most = 0;
        for (size_t i = 0; i < columns->count; i++) {
            const sm_column *column = &columns->at[i];
            size_t width = column->is_name ? p->widths[i] / 2 : p->widths[i];
            if (column->is_text && p->widths[i] > MIN_TEXT_WIDTH && width > most) {
                widest = i;
                most = width;
            }
            if (p->widths[i] && (column->as_share || (column->optional && spare == SIZE_MAX)))
                spare = i;
        }
        if (widest != SIZE_MAX)
            p->widths[widest]--;
        else if (spare != SIZE_MAX)
            p->widths[spare] = 0;
        else
            return;
    }
}

static const char *colour_of(const printer *p, const sm_column *column, sm_cell cell)
{
    if (cell.kind != SM_CELL_NUMBER)
        return "";
    if (column->with_sign)
        return cell.number > 0 ? RED : cell.number < 0 ? BLUE : "";
    if (!column->as_share)
        return "";
    uint64_t tenth = sm_magnitude(sm_measure_whole(p->report->measures.at, p->report->total)) / 10,
             magnitude = sm_magnitude(cell.number);
    return magnitude > tenth ? RED : magnitude > tenth / 5 ? YELLOW : DIM;
}

static void print_cell(printer *p, size_t i, sm_cell cell, bool is_heading)
{
    const sm_column *column = &p->report->for_people.at[i];
    sm_slice text = spell(p, column, cell);
    if (p->style->format == SM_AS_MARKDOWN) {
        sm_buffer_text(p->text, "| ");
        sm_markdown_text(p->text, text);
        sm_buffer_text(p->text, i == p->last ? " |" : " ");
        return;
    }
    const char *colour = !p->style->colour ? "" : is_heading ? BOLD : colour_of(p, column, cell);
    sm_buffer_repeat(p->text, ' ', column->is_text ? 0 : p->widths[i] - width_of(text));
    sm_buffer_text(p->text, colour);
    size_t width = column->is_name && !p->cell.status
                       ? add_fitted_name(p->text, text, cell.indent, p->widths[i])
                       : add_fitted(p->text, text, p->widths[i]);
    sm_buffer_text(p->text, *colour ? PLAIN : "");
    size_t aligned = p->widths[i] < MAX_ALIGNED_WIDTH ? p->widths[i] : MAX_ALIGNED_WIDTH;
    sm_buffer_repeat(p->text, ' ', GAP + (column->is_text && width < aligned ? aligned - width : 0));
}

/* Line 0 has the headings. */
static void print_line(printer *p, size_t line)
{
    const sm_columns *columns = &p->report->for_people;
    for (size_t i = 0; i < columns->count; i++) {
        if (p->widths[i])
            print_cell(p, i,
                       line ? sm_report_cell(p->report, line - 1, columns->at[i].field)
                            : heading(&columns->at[i]),
                       !line);
    }
    while (p->text->count && p->text->at[p->text->count - 1] == ' ')
        p->text->count--;
    sm_buffer_char(p->text, '\n');
    if (line || p->style->format != SM_AS_MARKDOWN)
        return;
    for (size_t i = 0; i < columns->count; i++)
        sm_buffer_text(p->text, !p->widths[i] ? "" : columns->at[i].is_text ? "|:--" : "|--:");
    sm_buffer_text(p->text, "|\n");
}

/* Prints what has been spelt as a line of its own. */
static void print_remark(printer *p, const char *colour)
{
    if (p->style->format == SM_AS_MARKDOWN) {
        sm_markdown_text(p->text, sm_buffer_slice(&p->cell));
    } else {
        sm_buffer_text(p->text, p->style->colour ? colour : "");
        add_fitted(p->text, sm_buffer_slice(&p->cell), p->style->width ? p->style->width : SIZE_MAX);
        sm_buffer_text(p->text, p->style->colour ? PLAIN : "");
    }
    sm_buffer_char(p->text, '\n');
}

static void print_summary(printer *p)
{
    const sm_measure *m = p->report->measures.at;
    bool is_named = sm_unit_find(m->unit)->size || sm_slice_is(m->unit, "count");
    p->cell.count = 0;
    sm_buffer_text(&p->cell, "Total ");
    sm_buffer_printable(&p->cell, m->name);
    sm_buffer_text(&p->cell, ": ");
    sm_buffer_amount(&p->cell, p->report->total, m);
    sm_buffer_repeat(&p->cell, ' ', !is_named);
    sm_buffer_printable(&p->cell, is_named ? SM_SLICE("") : m->unit);
    if (m->base) {
        sm_buffer_text(&p->cell, ", a difference; shares are of ");
        sm_buffer_amount(&p->cell, m->base, m);
    }
    sm_buffer_text(&p->cell, m->estimated ? " (the breakdown is estimated)" : "");
    sm_buffer_text(&p->cell, sm_profile_is_damaged(p->report->profile) ? ", from damaged input" : "");
    print_remark(p, BOLD);
    sm_buffer_char(p->text, '\n');
}

static sm_status print(printer *p, sm_output *output, sm_error *error)
{
    const sm_report *report = p->report;
    measure(p);
    if (p->style->format == SM_AS_TABLE && p->style->width)
        fit(p);
    for (size_t i = 0; i < report->for_people.count; i++)
        p->last = p->widths[i] ? i : p->last;
    if (report->headline.count)
        sm_buffer_printf(p->text, "%.*s\n\n", SM_SLICE_ARGS(sm_buffer_slice(&report->headline)));
    else if (report->has_total && !report->diff)
        print_summary(p);
    for (size_t line = 0; line <= report->rows.count; line++) {
        SM_TRY(p->cell.status);
        print_line(p, line);
        SM_TRY(sm_output_spill(output, error));
    }
    if (report->rows_left_out) {
        sm_buffer_char(p->text, '\n');
        p->cell.count = 0;
        if (report->rows_left_out == SIZE_MAX)
            sm_buffer_text(&p->cell, "Many");
        else
            sm_buffer_amount(&p->cell, (int64_t)report->rows_left_out,
                             &(sm_measure){.unit = SM_SLICE(""), .divisor = 1});
        sm_buffer_printf(&p->cell, " more row%s; -n 0 shows all", report->rows_left_out == 1 ? "" : "s");
        print_remark(p, DIM);
    }
    return p->cell.status;
}

sm_status sm_table_write_for_people(const sm_report *report, const sm_table_style *style, sm_output *output,
                                    sm_error *error)
{
    printer p = {report, style, &output->text, .widths = SM_NEW_ARRAY(size_t, report->for_people.count)};
    sm_status status = p.widths ? print(&p, output, error) : SM_ERR_MEMORY;
    free(p.widths);
    sm_buffer_fini(&p.cell);
    return status;
}
