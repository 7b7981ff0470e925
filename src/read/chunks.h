/* Feeding an input to a reader of records or of a stream. */
#ifndef SM_READ_CHUNKS_H
#define SM_READ_CHUNKS_H

#include "read/format.h"

/* A reader of bytes does not get the title. Leaves the end of the input as the sink's place. */
sm_status sm_chunks_feed(sm_input *input, size_t title_bytes, const sm_format *format, void *reader,
                         sm_sink *sink, bool *is_cut);

#endif
