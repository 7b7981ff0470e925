/* The lines of `perf script`. A sample is a header, its frames from the leaf up, and a blank line:
 *
 *     COMM [PID/]TID [CPU] TIME: PERIOD EVENT: tracepoint text
 *     <tab>   ADDRESS SYMBOL+0xOFFSET (MODULE)
 *       FILE:LINE
 *
 * -F can remove any field. COMM can hold spaces and colons and end in a number, so a header is parsed
 * outward from its time. Without a call chain a sample is one line, with its frame at the end. */
#ifndef SM_READ_FORMATS_PERF_SYNTAX_H
#define SM_READ_FORMATS_PERF_SYNTAX_H

#include <stdint.h>

#include "base/slice.h"
#include "model/cells.h"

#define SM_PERF_ABSENT SM_NULL

typedef struct sm_perf_fields {
    int64_t pid, tid, cpu, time_ns, period; /* each may be SM_PERF_ABSENT */
} sm_perf_fields;

typedef struct sm_perf_header {
    sm_perf_fields fields;
    sm_slice comm, time, event, frame; /* each may be empty */
} sm_perf_header;

typedef enum sm_perf_kind {
    SM_PERF_CHAIN,  /* starts with a tab: a frame of a call chain, if it parses */
    SM_PERF_FRAME,  /* a frame after spaces: part of a chain that lost its tabs, or a sample by itself */
    SM_PERF_SOURCE, /* the source line of the frame above */
    SM_PERF_HEADER,
    SM_PERF_BARE, /* text with none of a header's numbers: a lone COMM if frames follow, otherwise noise */
    SM_PERF_BLANK,
    SM_PERF_OTHER /* a comment, or a record that is no sample */
} sm_perf_kind;

/* `line` has no white space at its end. Fills `header` for a HEADER or BARE line. */
sm_perf_kind sm_perf_classify(sm_slice line, sm_perf_header *header);

/* Reads "SECONDS.FRACTION:". */
bool sm_perf_parse_time(sm_slice text, int64_t *time_ns);

typedef struct sm_perf_frame {
    uint64_t address;
    sm_slice symbol; /* without its offset */
    sm_slice module;
} sm_perf_frame;

bool sm_perf_parse_frame(sm_slice line, sm_perf_frame *frame);

/* The symbol without its argument list. */
sm_slice sm_perf_cut_arguments(sm_slice symbol);

#endif
