/* Typed row numbers, so that mixing two kinds fails to compile. Row 0 means none, or the root. */
#ifndef SM_MODEL_IDS_H
#define SM_MODEL_IDS_H

#include <stdint.h>

#define SM_DEFINE_ID(name) \
    typedef struct name {  \
        uint32_t row;      \
    } name

SM_DEFINE_ID(sm_string_id);
SM_DEFINE_ID(sm_mapping_id);
SM_DEFINE_ID(sm_function_id);
SM_DEFINE_ID(sm_frame_id);
SM_DEFINE_ID(sm_stack_id);
SM_DEFINE_ID(sm_labels_id);
/* The exception: metric 0 is a profile's first metric. */
SM_DEFINE_ID(sm_metric_id);

#define SM_STACK_ROOT ((sm_stack_id){0})
#define SM_NO_LABELS ((sm_labels_id){0})
#define SM_NO_METRIC ((sm_metric_id){UINT32_MAX})

#endif
