/* The lexer for callgrind files: one token for each line.
 *
 * It decodes what makes up nearly all of a file, which is numbers and references to names. The join reads
 * the few other lines from their text. */
#ifndef SM_READ_CALLGRIND_TOKENS_H
#define SM_READ_CALLGRIND_TOKENS_H

#include "base/slice.h"
#include "base/vec.h"
#include "read/plan.h"

enum { SM_GRIND_MAX_POSITIONS = 3 };

typedef enum sm_grind_kind {
    SM_GRIND_BLANK, /* also a comment or a jump */
    SM_GRIND_NUMBERS,
    SM_GRIND_CALLS,
    SM_GRIND_OBJECT,
    SM_GRIND_FILE,
    SM_GRIND_INLINED_FILE,
    SM_GRIND_FUNCTION,
    SM_GRIND_CALLED_OBJECT,
    SM_GRIND_CALLED_FILE,
    SM_GRIND_CALLED_FUNCTION,
    SM_GRIND_JUMP_FILE,
    SM_GRIND_JUMP_FUNCTION,
    SM_GRIND_TEXT
} sm_grind_kind;

typedef struct sm_grind_token {
    uint8_t kind;
    bool is_decoded;  /* a name or a count of calls: `value` is all there is to know */
    uint8_t relative; /* numbers: bit i is set if the one in column i has a sign or is `*` */
    uint8_t huge;     /* numbers: one more than the last column, up to 255, that is beyond INT64_MAX */
    uint32_t value;   /* a name's id, a count of calls, or how many numbers the line has */
} sm_grind_token;

typedef struct sm_grind_lexer {
    sm_slice lines;
    sm_u32_vec ends; /* of the lines */
    SM_VEC(sm_grind_token) tokens;
    sm_i64_vec numbers; /* of all lines of numbers, in order */
} sm_grind_lexer;

sm_status sm_grind_lex(void *lexer, const sm_plan *plan, sm_slice lines, size_t *line_count);
void sm_grind_lexer_fini(void *lexer);

/* A token's line, without the space around it. */
sm_slice sm_grind_line(const sm_grind_lexer *lexer, const sm_grind_token *token);
/* What follows the `=` in the line of a name or a count of calls. */
sm_slice sm_grind_argument(const sm_grind_lexer *lexer, const sm_grind_token *token);

/* Takes the next word off `rest`; spaces and tabs part words. */
bool sm_grind_next_word(sm_slice *rest, sm_slice *word);
/* Decimal, or hexadecimal after "0x". */
bool sm_grind_parse_number(sm_slice word, uint64_t *value);

#endif
