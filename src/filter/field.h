/* What a name means in a query: a column, the leaf of the stack, or a label. */
#ifndef SM_FILTER_FIELD_H
#define SM_FILTER_FIELD_H

#include "base/buffer.h"
#include "model/event_tables.h"

typedef enum sm_field_part { SM_WHOLE_CELL, SM_LEAF_OF_STACK, SM_ONE_LABEL } sm_field_part;

typedef struct sm_field {
    uint32_t column;
    sm_field_part part;
    sm_slice key; /* of the label */
} sm_field;

/* A column comes before a label of its name, which is then "label.KEY". The key borrows from `name`.
 * If there is neither, this returns false and leaves the field of such a label. */
bool sm_field_find(const sm_profile *profile, const sm_events *table, sm_slice name, sm_field *field);

/* Appends to a message a suggestion for `name`, and lines that list the columns and labels on offer. */
void sm_field_explain(const sm_profile *profile, const sm_events *table, sm_slice name, sm_error *error);

/* Appends a stack's frames with ';' between them. One within a name becomes ':'. */
void sm_stack_print(sm_buffer *text, const sm_profile *profile, sm_stack_id stack);
/* Appends the text of a cell, for a column of text. False if it is unknown. */
bool sm_field_print(sm_buffer *text, const sm_profile *profile, const sm_event_column *column,
                    const sm_field *field, int64_t cell);

#endif
