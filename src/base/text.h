/* Names are raw bytes. These helpers treat them as UTF-8 where they can. */
#ifndef SM_BASE_TEXT_H
#define SM_BASE_TEXT_H

#include "base/buffer.h"

enum { SM_REPLACEMENT_CHARACTER = 0xfffd };

/* Takes one character off a text that is not empty and returns its bytes. A byte that starts no valid
 * sequence is taken alone and comes back as the replacement character. */
sm_slice sm_text_next(sm_slice *text, uint32_t *code);

/* Appends text that is safe for a terminal: valid UTF-8, with control characters as spaces. */
void sm_buffer_printable(sm_buffer *buffer, sm_slice text);

/* Whether `needle` occurs in `text`, ignoring the case of ASCII letters. */
bool sm_text_contains(sm_slice text, sm_slice needle);

/* Finds the candidate that a mistyped word most likely meant. Set `typed`, zero the rest. */
typedef struct sm_suggestion {
    sm_slice typed;
    sm_slice best; /* size 0 if nothing is near */
    size_t distance;
} sm_suggestion;

void sm_suggestion_offer(sm_suggestion *suggestion, sm_slice candidate);
/* Appends "; did you mean 'x'?" if anything was near. */
void sm_suggestion_explain(const sm_suggestion *suggestion, sm_error *error);

/* Appends two lines: an excerpt, and a caret below a place within it. */
void sm_error_point_at(sm_error *error, sm_slice excerpt, const char *place);

#endif
