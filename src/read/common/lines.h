/* What the formats that come in lines share. */
#ifndef SM_READ_COMMON_LINES_H
#define SM_READ_COMMON_LINES_H

#include "base/slice.h"

/* Takes off the line's end, and the byte order mark that `cat` leaves where it joins two files. */
static inline sm_slice sm_lines_trim(sm_slice line)
{
    sm_slice_skip(&line, "\xef\xbb\xbf");
    return sm_slice_trim_end(line);
}

#endif
