/* What the formats that come in lines share. */
#ifndef SM_READ_COMMON_LINES_H
#define SM_READ_COMMON_LINES_H

#include "read/sink.h"

/* Takes off the line's end, and the byte order mark that `cat` leaves where it joins two files. */
static inline sm_slice sm_lines_trim(sm_slice line)
{
    sm_slice_skip(&line, "\xef\xbb\xbf");
    return sm_slice_trim_end(line);
}

/* Takes the next line off a batch, trimmed, and makes it the sink's place. Blank lines are passed over. */
static inline bool sm_lines_next(sm_sink *sink, sm_slice *lines, sm_slice *line)
{
    while (lines->size && sm_slice_next(lines, '\n', line)) {
        sink->place++;
        *line = sm_lines_trim(*line);
        if (line->size)
            return true;
    }
    return false;
}

/* For a format's `detect`: steps through the lines that are not blank, less their line ends, and stops
 * after as many as a title or a shell's noise could take. Set `rest` and zero the count. */
typedef struct sm_head_lines {
    sm_slice rest; /* `at` is NULL after a line that had no end */
    unsigned count;
} sm_head_lines;

static inline bool sm_head_next_line(sm_head_lines *lines, sm_slice *line)
{
    enum { MAX_LINES = 200 };
    while (lines->count < MAX_LINES && sm_slice_next(&lines->rest, '\n', line)) {
        *line = sm_slice_trim_end(*line);
        /* perf's header is all comments, and has no bound. */
        lines->count += line->size && line->at[0] != '#';
        if (line->size)
            return true;
    }
    return false;
}

#endif
