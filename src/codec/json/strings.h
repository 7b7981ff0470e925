/* The strings of JSON, as real writers emit them. Text is followed by SM_SCAN_PAD readable bytes.
 *
 * A string may hold any byte, but no line of it may start with a brace: that is a record that follows one
 * that was cut. Half a surrogate pair, which JavaScript writes where it has cut a string, becomes U+FFFD.
 *
 * PyTorch escapes nothing. So a string with an escape that JSON lacks, such as "torch\nn\utils.py", is taken
 * as it is written, and so is a member's value with pairs of quotes in it, such as "print("a")". */
#ifndef SM_CODEC_JSON_STRINGS_H
#define SM_CODEC_JSON_STRINGS_H

#include "base/slice.h"

/* The closing quote of the string whose content starts at `at`, the newline that breaks it off, or `end`. */
const char *sm_json_string_end(const char *at, const char *end, bool *has_escapes);

/* For a member's string that runs on after `quote`: the quote that really closes it, NULL if there is none,
 * or `end` if more text is needed to tell. */
const char *sm_json_string_end_unescaped(const char *quote, const char *end);

/* Decodes a string's content into `room`, which holds SM_SCAN_PAD bytes more than that. */
sm_slice sm_json_string_decode(sm_slice written, char *room);

#endif
