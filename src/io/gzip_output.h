/* Gzipped output. A writer appends to `plain`, and calls sm_gzip_output_spill() now and then. */
#ifndef SM_IO_GZIP_OUTPUT_H
#define SM_IO_GZIP_OUTPUT_H

#include "io/output.h"

typedef struct sm_gzip_output {
    sm_buffer plain;
    sm_output *output;
    struct z_stream_s *stream;
} sm_gzip_output;

/* Call sm_gzip_output_fini() even after a failure. */
sm_status sm_gzip_output_init(sm_gzip_output *gzip, sm_output *output);
void sm_gzip_output_fini(sm_gzip_output *gzip);

/* Compresses and empties `plain` if it has grown large, and reports any failure so far. */
sm_status sm_gzip_output_spill(sm_gzip_output *gzip, sm_error *error);
/* Compresses the rest, and ends the stream. */
sm_status sm_gzip_output_finish(sm_gzip_output *gzip, sm_error *error);

#endif
