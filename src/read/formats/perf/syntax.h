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

#include "read/sink_frames.h"

typedef struct sm_perf_header {
    int64_t pid, tid, cpu, time_ns, period; /* each may be SM_NULL */
    sm_slice comm, time, event, frame;      /* each may be empty */
} sm_perf_header;

typedef enum sm_perf_kind {
    SM_PERF_CHAIN,  /* has a tab before or after its address: a frame of a call chain, if it parses */
    SM_PERF_FRAME,  /* a frame after spaces: part of a chain that lost its tabs, or a sample by itself */
    SM_PERF_SOURCE, /* the source line of the frame above */
    SM_PERF_HEADER,
    SM_PERF_BARE, /* text with none of a header's numbers: a lone COMM if frames follow, otherwise noise */
    SM_PERF_BLANK,
    SM_PERF_OTHER /* a comment, a record that is no sample, or more about the sample above */
} sm_perf_kind;

/* `line` has no white space at its end. Fills `header`, of which a CHAIN or FRAME has only the `frame`. */
sm_perf_kind sm_perf_classify(sm_slice line, sm_perf_header *header);

/* Reads "SECONDS.FRACTION:". */
bool sm_perf_parse_time(sm_slice text, int64_t *time_ns);

/* The digits that start a frame. */
static inline sm_slice sm_perf_address(sm_slice frame)
{
    sm_slice text = sm_slice_trim(frame), digits = {text.at, 0};
    while (digits.size < text.size && sm_is_hex(text.at[digits.size]))
        digits.size++;
    return digits;
}

/* Parses a frame, which a newline and its source line may follow. The name and the module come without
 * offsets. An inlined function's module means nothing. */
bool sm_perf_parse_frame(sm_slice text, sm_frame_text *frame);

#endif
