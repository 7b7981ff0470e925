/* Tables for people: aligned for a terminal, or Markdown. */
#ifndef SM_RENDER_TABLE_PEOPLE_H
#define SM_RENDER_TABLE_PEOPLE_H

#include "io/output.h"
#include "report/report.h"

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

/* Widths follow wcwidth(), so they are right for wide characters if the program has set a UTF-8 locale. */
sm_status sm_table_write_for_people(const sm_report *report, const sm_table_style *style, sm_output *output,
                                    sm_error *error);

/* Appends text that Markdown shows as it is, in a paragraph or a cell. */
void sm_markdown_text(sm_buffer *buffer, sm_slice text);

#endif
