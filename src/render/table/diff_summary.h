/* What a comparison says above its table: the whole, the verdict on it, and the culprits. */
#ifndef SM_RENDER_TABLE_DIFF_SUMMARY_H
#define SM_RENDER_TABLE_DIFF_SUMMARY_H

#include "render/table/people.h"

/* Paragraphs, each followed by a blank line. */
void sm_diff_summary_for_people(const sm_diff *diff, const sm_table_style *style, sm_buffer *text);
/* The same as members of a JSON object. A page also gets `summary`, and the culprits' ids and shown names. */
void sm_json_put_diff(sm_json_writer *json, const sm_diff *diff, bool is_for_page);

/* "+1.2 ms (+5.0%)" */
void sm_diff_spell_growth(const sm_diff *diff, sm_buffer *text);

#endif
