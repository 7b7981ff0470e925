/* The lines of `perf script` as tokens. Frame lines are nearly all of a file and repeat endlessly, so the
 * lexer only numbers them, and the join parses each distinct one once. */
#ifndef SM_READ_FORMATS_PERF_TOKENS_H
#define SM_READ_FORMATS_PERF_TOKENS_H

#include "read/common/local_interner.h"
#include "read/formats/perf/syntax.h"
#include "read/options.h"

typedef struct sm_perf_header_token {
    sm_perf_fields fields;
    uint32_t comm, event; /* in `names` */
    bool has_frame;
} sm_perf_header_token;

typedef struct sm_perf_lexer {
    sm_u32_vec ends;       /* by line */
    SM_VEC(uint8_t) kinds; /* by line: an sm_perf_kind */
    sm_u32_vec words;      /* in `lines`: one for each frame, a header's included, and each source line */
    SM_VEC(sm_perf_header_token) headers; /* one for each HEADER or BARE line */
    sm_local_interner lines, names;

    struct sm_perf_cached_line *cache;
    SM_VEC(uint16_t) entries; /* by line: its place in the cache */
    SM_VEC(sm_slice) missed;
    sm_u32_vec missed_at, found; /* by missed text: its place in `words`, and its word */
    sm_slice last_header,
        last_time; /* of this batch; empty unless the next header may be taken for its like */
} sm_perf_lexer;

sm_status sm_perf_lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count);
void sm_perf_lexer_fini(void *state);

#endif
