/* What `diff` says above its table: the whole, the verdict on it, and the culprits. */
#ifndef SM_CLI_DIFF_SUMMARY_H
#define SM_CLI_DIFF_SUMMARY_H

#include "analysis/diff/diff.h"
#include "render/table/table.h"

typedef struct sm_diff_summary {
    const sm_diff *diff;
    const sm_profile *profile;
    const sm_slice *names; /* by function, for people */
    bool normalized;
} sm_diff_summary;

/* Paragraphs, each followed by a blank line. */
void sm_diff_summary_for_people(const sm_diff_summary *summary, const sm_table_style *style, sm_buffer *text);
/* Members of a JSON object, each followed by ", ". */
void sm_diff_summary_json(const sm_diff_summary *summary, sm_buffer *text);

/* "+1.2 ms (+5.0%)" */
void sm_diff_spell_growth(const sm_diff *diff, sm_buffer *text);

#endif
