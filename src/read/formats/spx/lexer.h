/* The lines of an SPX report's events, as tokens. SPX 0.4 writes
 *
 *     FUNCTION 1|0 TOTAL...           7 1 157304 1288
 *
 * and 0.5 writes the line of the call in hexadecimal, or a minus for an exit, and changes for totals:
 *
 *     LINE|FUNCTION|CHANGE...         1c|7|a157304|a1288
 *     -FUNCTION|CHANGE...             -r1|210|
 *
 * There an empty number is 0, `a` marks a total, and `rN` is the function of the Nth event before. */
#ifndef SM_READ_FORMATS_SPX_LEXER_H
#define SM_READ_FORMATS_SPX_LEXER_H

#include "read/common/call_tracker.h"

enum { SM_SPX_PLACES = 4, SM_SPX_MAX_BACK = 4 };

typedef enum sm_spx_kind { SM_SPX_TEXT, SM_SPX_ENTRY, SM_SPX_EXIT } sm_spx_kind;

/* One line. */
typedef struct sm_spx_token {
    uint32_t function;
    uint16_t call_line; /* 0 if unknown */
    uint8_t kind;       /* an sm_spx_kind */
    uint8_t value_count;
    bool is_compact;    /* as 0.5 writes it */
    bool refers_back;   /* `function` is the N of `rN` */
    bool has_changes;   /* otherwise totals */
    bool has_fractions; /* its values are 10^SM_SPX_PLACES times the real ones */
} sm_spx_token;

typedef struct sm_spx_lexer {
    SM_VEC(sm_spx_token) tokens;
    sm_i64_vec values;      /* of all events */
    SM_VEC(sm_slice) texts; /* of all other lines, trimmed */
} sm_spx_lexer;

/* As sm_format describes them. */
sm_status sm_spx_lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count);
void sm_spx_lexer_fini(void *state);

#endif
