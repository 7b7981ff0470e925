/* The names of the frames that stand for what a program does rather than for its functions, such as
 * `[sql] select * from item where id = ?`. There are only so many of each kind. */
#ifndef SM_SAMPLING_SPAN_NAMES_H
#define SM_SAMPLING_SPAN_NAMES_H

#include "base/buffer.h"
#include "base/pool.h"

typedef enum sm_span_kind {
    SM_SPAN_SQL,
    SM_SPAN_HTTP,
    SM_SPAN_CACHE,
    SM_SPAN_TEMPLATE,
    SM_SPAN_HOOK,
    SM_SPAN_OWN,
    SM_SPAN_KINDS
} sm_span_kind;

/* The states of the column `kind`. */
#define SM_SPAN_KIND_STATES "sql,http,cache,template,hook,span"

enum { SM_MAX_SPAN_NAMES = 1000 };

/* A zeroed one is empty. */
typedef struct sm_span_names {
    sm_pool names;
    uint32_t counts[SM_SPAN_KINDS];
    bool has_overflowed;
} sm_span_names;

/* Empties the buffer, and puts `[sql] ` or the like in it. The text is to follow. */
void sm_span_name_begin(sm_buffer *name, sm_span_kind kind);

/* The text of such a name. */
sm_slice sm_span_name_text(sm_slice name);

/* Finds its row among `names`; past the limit, that of `[sql] (other)` or the like. */
sm_status sm_span_names_admit(sm_span_names *names, sm_span_kind kind, sm_slice name, uint32_t *row);

void sm_span_names_fini(sm_span_names *names);

#endif
