/* The lines of an Xdebug trace as tokens. Computerised traces (trace_format=1), with tabs between columns:
 *
 *     level number 0 time memory name user target file line [argc args...]     entry
 *     level number 1 time memory                                               exit
 *     level number R ...  or  level "" A ...                                   return value, assignment
 *     "" "" "" time memory                                                     closing line
 *
 * Human-readable ones (trace_format=0) show the level by indentation and have no exits:
 *
 *     0.0006     424976     -> name(args) /file.php:4
 *
 * Array keys and property names are written raw, so a record's arguments can run on over further lines. */
#ifndef SM_READ_FORMATS_XDEBUG_RECORDS_H
#define SM_READ_FORMATS_XDEBUG_RECORDS_H

#include "read/common/local_interner.h"
#include "read/format.h"

typedef enum sm_xdebug_kind {
    SM_XDEBUG_ENTRY,
    SM_XDEBUG_EXIT,
    SM_XDEBUG_CLOSING,
    SM_XDEBUG_VALUE, /* a return value or an assignment */
    SM_XDEBUG_START, /* its time is since 1970, or 0 */
    SM_XDEBUG_END,
    SM_XDEBUG_BLANK, /* or a header */
    SM_XDEBUG_TEXT,  /* no record: more arguments, a title, or damage */
    SM_XDEBUG_BROKEN /* begins as an entry or exit does, and is neither */
} sm_xdebug_kind;

typedef enum sm_xdebug_switch {
    SM_XDEBUG_NO_SWITCH,
    SM_XDEBUG_STARTS,
    SM_XDEBUG_SUSPENDS,
    SM_XDEBUG_RESUMES
} sm_xdebug_switch;

/* What a human-readable entry has to tell one Fiber from another. */
typedef struct sm_xdebug_clues {
    uint32_t file_hash; /* these two are of its call site */
    unsigned line : 30;
    unsigned fiber_switch : 2;
} sm_xdebug_clues;

typedef struct sm_xdebug_record {
    int64_t time_us, memory_bytes;
    union {
        struct {
            uint32_t number;
            uint32_t columns; /* where in `lines` an entry's name starts */
        };
        sm_xdebug_clues clues;
    };
    uint32_t word; /* an entry's name; if call sites are wanted, all its columns from name to line */
    unsigned level : 28;
    unsigned kind : 4;
} sm_xdebug_record;

typedef struct sm_xdebug_lexer {
    sm_slice lines;
    sm_u32_vec ends;
    SM_VEC(sm_xdebug_record) records; /* one for each line */
    sm_u32_vec entries;               /* the line of each entry */
    SM_VEC(sm_slice) names;           /* by entry */
    sm_u32_vec words;                 /* by entry */
    sm_local_interner sites;
    sm_buffer scratch;
} sm_xdebug_lexer;

/* An entry's columns from its name on; those that are missing are empty. */
typedef struct sm_xdebug_columns {
    sm_slice name, user, target, file, line;
} sm_xdebug_columns;

sm_xdebug_columns sm_xdebug_split(sm_slice text);

/* The date of a line "TRACE START", or 0. It is in whole seconds, since stored ids cover it so. */
int64_t sm_xdebug_start_ns(sm_slice line);

sm_evidence sm_xdebug_detect_computerised(sm_slice head);
sm_evidence sm_xdebug_detect_human(sm_slice head);
sm_status sm_xdebug_lex_computerised(void *state, const sm_read_options *options, sm_slice lines,
                                     size_t *line_count);
sm_status sm_xdebug_lex_human(void *state, const sm_read_options *options, sm_slice lines,
                              size_t *line_count);
void sm_xdebug_lexer_fini(void *state);

#endif
