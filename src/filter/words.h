/* The literals and names of the filter language. */
#ifndef SM_FILTER_WORDS_H
#define SM_FILTER_WORDS_H

#include "filter/terms.h"

static inline bool sm_is_name_byte(char c)
{
    return sm_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.' ||
           (unsigned char)c >= 0x80;
}

/* Takes a number, a string or a name off the start of `rest`. */
sm_status sm_term_read(sm_compiler *compiler, sm_slice *rest, sm_term *term);

#endif
