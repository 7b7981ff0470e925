/* The lexer for callgrind files.
 *
 * It decodes the numbers and sorts the other lines into kinds; the join reads those from their
 * text. A token is one line, or one of the two groups of lines that Xdebug
 * writes for every call, with the blank line after it if there is one:
 *
 *     fl=(2)         cfl=(1)
 *     fn=(7)         cfn=(6)
 *     12 230 64      calls=1 0 0
 *                    13 50 32
 */
#ifndef SM_READ_FORMATS_CALLGRIND_TOKENS_H
#define SM_READ_FORMATS_CALLGRIND_TOKENS_H

#include "read/sink.h"

enum { SM_CALLGRIND_MAX_POSITIONS = 3 };

/* The numbers of a group. The first four are written at once. */
typedef struct sm_callgrind_group {
    uint32_t function, line, costs[2];
    uint32_t file;
} sm_callgrind_group;

enum { SM_CALLGRIND_GROUP_COLUMNS = 3 }; /* of its last line */

typedef enum sm_callgrind_kind {
    SM_CALLGRIND_BLANK, /* also a comment or a jump */
    SM_CALLGRIND_NUMBERS,
    SM_CALLGRIND_CALLS,
    SM_CALLGRIND_OBJECT,
    SM_CALLGRIND_FILE,
    SM_CALLGRIND_INLINED_FILE,
    SM_CALLGRIND_FUNCTION,
    SM_CALLGRIND_CALLED_OBJECT,
    SM_CALLGRIND_CALLED_FILE,
    SM_CALLGRIND_CALLED_FUNCTION,
    SM_CALLGRIND_JUMP_FILE,
    SM_CALLGRIND_JUMP_FUNCTION,
    SM_CALLGRIND_TEXT,
    SM_CALLGRIND_BLOCK_GROUP,
    SM_CALLGRIND_CALL_GROUP
} sm_callgrind_kind;

typedef struct sm_callgrind_token {
    uint8_t kind;
    uint8_t relative; /* numbers: bit i is set if the one in column i has a sign or is `*` */
    uint8_t huge;     /* numbers: one more than the last column, up to 255, that is beyond INT64_MAX */
    uint8_t line_count;
    uint32_t count; /* numbers: how many there are */
    const char *start;
} sm_callgrind_token;

typedef struct sm_callgrind_lexer {
    SM_VEC(sm_callgrind_token) tokens;
    SM_VEC(sm_callgrind_group) groups;
    sm_i64_vec numbers; /* of all other lines of numbers, in order */
} sm_callgrind_lexer;

sm_status sm_callgrind_lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count);
void sm_callgrind_lexer_fini(void *state);

/* The token for the one line at `start`. Its numbers, if any, go to `numbers`. Returns the next line. */
const char *sm_callgrind_lex_line(const char *start, sm_callgrind_token *token, int64_t *numbers);

/* A token's first line, without the space around it. */
sm_slice sm_callgrind_line(const sm_callgrind_token *token);
/* What follows the `=` in the line of a name or a count of calls. */
sm_slice sm_callgrind_argument(const sm_callgrind_token *token);

/* Takes the next word off `rest`; spaces and tabs part words. */
bool sm_callgrind_next_word(sm_slice *rest, sm_slice *word);
/* Decimal, or hexadecimal after "0x". */
bool sm_callgrind_parse_number(sm_slice word, uint64_t *value);

#endif
