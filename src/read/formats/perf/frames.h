/* Naming the frames of `perf script`: stackcollapse-perf.pl's rules, less those that damage a name. */
#ifndef SM_READ_FORMATS_PERF_FRAMES_H
#define SM_READ_FORMATS_PERF_FRAMES_H

#include "model/stack_path.h"
#include "read/formats/perf/syntax.h"
#include "read/sink.h"

/* A parsed frame line, less what the options do not keep. Its texts are rows of sm_perf_frames.texts. */
typedef struct sm_perf_site {
    uint32_t symbol, module, file, line;
    uint64_t address;
} sm_perf_site;

/* What a site became, which depends on a context: whether the process is Java, and for an inlined
 * function, whose line does not name it, the module. */
typedef struct sm_perf_naming_result {
    uint32_t context;
    uint32_t first, count; /* in `named`; JIT symbols can stand for several frames */
    bool is_inlined;
} sm_perf_naming_result;

/* A zeroed set is empty. */
typedef struct sm_perf_frames {
    sm_pool texts;
    SM_DICT(sm_perf_site) sites;
    SM_VEC(sm_perf_naming_result) results; /* by site */
    SM_VEC(sm_frame_id) named;
    sm_buffer name;
    sm_u32_vec chain; /* the frames of one sample, from the root on */
    sm_stack_path path;
} sm_perf_frames;

void sm_perf_frames_fini(sm_perf_frames *frames);

sm_status sm_perf_frames_site(sm_perf_frames *frames, const sm_read_options *options,
                              const sm_perf_frame *frame, uint32_t *site);

/* Replaces `*site` with one that has the "file:line" of `source`, if it has that form. */
sm_status sm_perf_frames_locate(sm_perf_frames *frames, sm_slice source, uint32_t *site);

/* The stack of a sample: its COMM, then its sites, which are given from the leaf up. */
sm_status sm_perf_frames_stack(sm_perf_frames *frames, sm_sink *sink, sm_slice comm,
                               const sm_perf_fields *fields, const sm_u32_vec *sites, sm_stack_id *stack);

#endif
