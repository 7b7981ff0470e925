/* Stacks as massif and DHAT write them, and as Rust's dhat crate imitates them. */
#ifndef SM_READ_FORMATS_VALGRIND_FRAMES_H
#define SM_READ_FORMATS_VALGRIND_FRAMES_H

#include "read/sink_frames.h"

typedef struct sm_valgrind_frame {
    uint64_t address;
    uint32_t line;
    sm_function function;
} sm_valgrind_frame;

typedef SM_VEC(sm_valgrind_frame) sm_valgrind_frames;

/* Reads "0xADDRESS: NAME (FILE:LINE)" or "0xADDRESS: NAME (in MODULE)". Any part may be missing. */
sm_status sm_valgrind_read_frame(sm_sink *sink, sm_slice text, sm_valgrind_frame *frame);

/* Interns frames that are leaf first. With none, the stack is "[unknown]". */
sm_status sm_valgrind_stack(sm_sink *sink, const sm_valgrind_frames *frames, sm_stack_id *stack);

#endif
