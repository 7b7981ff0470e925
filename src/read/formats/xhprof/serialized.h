/* Runs as PHP's serialize() writes them. */
#ifndef SM_READ_FORMATS_XHPROF_SERIALIZED_H
#define SM_READ_FORMATS_XHPROF_SERIALIZED_H

#include "read/formats/xhprof/usual_edges.h"

/* Set `run` and zero the rest. */
typedef struct sm_xhprof_serialized {
    sm_xhprof_run *run;
    sm_buffer rest;  /* the start of an entry that a chunk's end has cut */
    uint64_t offset; /* of the first byte not yet used */
    bool in_run;
    uint64_t entries_left;
    uint64_t string_offset, string_size; /* of the string that waits for more bytes; size 0 if none does */
    bool in_noise;                       /* a line after a run that is not one */
    sm_xhprof_layout layout;
    sm_xhprof_batch batch;
} sm_xhprof_serialized;

bool sm_xhprof_serialized_detect(sm_slice head);
/* `bytes` is followed by SM_SCAN_PAD readable bytes. */
sm_status sm_xhprof_serialized_feed(sm_xhprof_serialized *parser, sm_slice bytes);
sm_status sm_xhprof_serialized_finish(sm_xhprof_serialized *parser);
void sm_xhprof_serialized_fini(sm_xhprof_serialized *parser);

#endif
