/* The other ids by which a run can be found. In a file they are properties of the run's source. */
#ifndef SM_MODEL_RUN_ALIASES_H
#define SM_MODEL_RUN_ALIASES_H

#include "model/profile.h"

/* A zeroed id is none. Several runs can share either. */
typedef struct sm_run_aliases {
    sm_run_id sampler; /* what our sampler called it, in its files' names and in X-Stackmill-Run */
    sm_run_id trace;   /* the W3C trace that it was a part of */
} sm_run_aliases;

static inline bool sm_run_id_is_set(sm_run_id id)
{
    return id.high || id.low;
}

/* Reads 1 to 32 hexadecimal digits as the start of an id. `mask` gets the bits that they cover. */
bool sm_run_id_parse(sm_slice text, sm_run_id *id, sm_run_id *mask);

/* For sources in rising order. `*next_property` starts at 0, and moves past those of the source. */
sm_run_aliases sm_source_aliases(const sm_profile *profile, uint32_t source, size_t *next_property);

#endif
