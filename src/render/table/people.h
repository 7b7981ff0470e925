/* Tables for people: aligned for a terminal, or Markdown. */
#ifndef SM_RENDER_TABLE_PEOPLE_H
#define SM_RENDER_TABLE_PEOPLE_H

#include "render/table/table.h"

/* Widths follow wcwidth(), so they are right for wide characters if the program has set a UTF-8 locale. */
sm_status sm_table_write_for_people(const sm_table *table, const sm_table_style *style, sm_output *output,
                                    sm_error *error);

/* Appends text that Markdown shows as it is, in a paragraph or a cell. */
void sm_markdown_text(sm_buffer *buffer, sm_slice text);

#endif
