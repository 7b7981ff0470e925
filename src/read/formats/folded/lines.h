/* The syntax of a line of folded stacks. Names may hold spaces and end in numbers, so the value is found from
 * the right. */
#ifndef SM_READ_FORMATS_FOLDED_LINES_H
#define SM_READ_FORMATS_FOLDED_LINES_H

#include "read/common/lines.h"

/* Takes a number and the space before it off a line. It fails like sm_parse_decimal(), and then takes none.
 */
static inline sm_status sm_folded_cut_value(sm_slice *line, sm_decimal *value)
{
    size_t size = line->size;
    while (size && !sm_is_space(line->at[size - 1]))
        size--;
    SM_TRY(size ? sm_parse_decimal(sm_slice_from(*line, size), 0, SM_MAX_PLACES, value) : SM_ERR_FORMAT);
    line->size = size - 1;
    return SM_OK;
}

/* "$ cat a | head -n 5" is a shell's, but "$ (jquery.js:3);each 5" is a stack. */
static inline bool sm_folded_is_comment(sm_slice line)
{
    if (!sm_slice_starts(line, "$ "))
        return sm_slice_starts(line, "# ");
    return sm_folded_cut_value(&line, &(sm_decimal){0}) == SM_ERR_FORMAT || sm_slice_find(line, " -") ||
           sm_slice_find(line, "; ");
}

/* Steps through the stacks of an input's start, less their values. */
static inline bool sm_folded_next_stack(sm_head_lines *lines, sm_slice *stack, sm_decimal *value)
{
    while (sm_head_next_line(lines, stack)) {
        if (!sm_folded_is_comment(*stack) && !sm_folded_cut_value(stack, value))
            return true;
    }
    return false;
}

#endif
