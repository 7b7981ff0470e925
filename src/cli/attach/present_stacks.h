/* `record --pid PID --once`: what each PHP thread is doing now. */
#ifndef SM_CLI_ATTACH_PRESENT_STACKS_H
#define SM_CLI_ATTACH_PRESENT_STACKS_H

#include "record/attach/target.h"

/* Looks at each thread, and appends its stack as text that is safe for a terminal. */
sm_status sm_present_stacks_write(sm_target *target, sm_buffer *out);

#endif
