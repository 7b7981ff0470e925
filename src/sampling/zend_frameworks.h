/* The frames `[hook] NAME`, `[template] NAME` and `[span] NAME`. They are read from the stack like any other,
 * so a framework's code is not changed, and costs nothing more between samples. */
#ifndef SM_SAMPLING_ZEND_FRAMEWORKS_H
#define SM_SAMPLING_ZEND_FRAMEWORKS_H

#include "sampling/span_names.h"
#include "sampling/zend_calls.h"
#include "sampling/zend_code.h"

typedef struct sm_zend_named_call {
    size_t index;         /* among the calls */
    sm_address argument;  /* the zval with the name */
    size_t text_at, size; /* of its copy in `texts` */
} sm_zend_named_call;

/* Starts zeroed. */
typedef struct sm_zend_frameworks {
    sm_span_names names;
    sm_pool seen; /* names as PHP has them, each after the number of its row */
    SM_VEC(sm_frame_id) frame_of_seen;
    SM_DICT(sm_function_id) methods; /* of classes that name themselves */
    SM_VEC(sm_frame_id) frame_of_method;
    sm_u32_vec row_of_function; /* plus one; 0 if it has not been looked up */

    /* Of the last calls: those that an argument named, and whether any other's should have. */
    SM_VEC(sm_zend_named_call) named;
    bool has_unnamed;

    sm_buffer texts, name; /* scratch, as is the next */
    sm_zend_calls again;
} sm_zend_frameworks;

/* Sets `above` and `below` in the positions of these calls, of which up to `limit` were copied. */
sm_status sm_zend_frameworks_label(sm_zend_frameworks *frameworks, sm_profile *profile,
                                   sm_zend_thread *thread, const sm_zend_call_list *calls, size_t limit,
                                   sm_zend_position *positions);

void sm_zend_frameworks_fini(sm_zend_frameworks *frameworks);

#endif
