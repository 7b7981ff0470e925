/* Copies the chain of a running thread's calls, in as short a time as can be. */
#ifndef SM_SAMPLING_ZEND_CALLS_H
#define SM_SAMPLING_ZEND_CALLS_H

#include "base/vec.h"
#include "sampling/zend_thread.h"

typedef struct sm_zend_call_copy {
    sm_address at;
    sm_zend_call call;
} sm_zend_call_copy;

typedef SM_VEC(sm_zend_call_copy) sm_zend_call_list;

enum { SM_ZEND_WINDOW_BYTES = 24 * 1024 };

/* A copy of a stretch of memory. */
typedef struct sm_zend_window {
    sm_address_range range;
    char *bytes;
} sm_zend_window;

/* Starts zeroed. */
typedef struct sm_zend_calls {
    sm_zend_call_list list; /* innermost first */
    bool is_cut;            /* it goes on beyond the limit */
    /* For each activity: 0, or one more than the address of the call that set it off. */
    sm_address activity_callers[SM_ZEND_ACTIVITIES];

    sm_zend_vm vm;
    sm_zend_window top, page;
} sm_zend_calls;

/* Copies up to `limit` calls. With `adds_delegators`, the generators that wait in `yield from` are listed in
 * place of the one frame that stands for them. SM_ERR_FORMAT if the chain broke as it was read, and SM_ERR_IO
 * if nothing can be read. */
sm_status sm_zend_calls_copy(sm_zend_calls *calls, sm_zend_thread *thread, size_t limit,
                             bool adds_delegators);

/* Reads part of a call, as it was then if it is near the innermost. */
bool sm_zend_calls_read(sm_zend_calls *calls, sm_memory *memory, sm_address from, void *to, size_t size);

void sm_zend_calls_fini(sm_zend_calls *calls);

#endif
