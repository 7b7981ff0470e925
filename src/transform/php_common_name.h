/* A PHP function's common name: as much of it as all of a profile's profilers and deploys agree on. */
#ifndef SM_TRANSFORM_PHP_COMMON_NAME_H
#define SM_TRANSFORM_PHP_COMMON_NAME_H

#include "base/buffer.h"
#include "model/profile.h"

typedef struct sm_php_namer {
    const sm_profile *profile;
    unsigned seen;
    bool is_mixed, is_all_xhprof; /* the first: it has the names of several profilers */
    sm_pool homes;                /* of closures: classes without namespace, and files without ".php" */
    sm_u32_vec home_uses;         /* by home: in a class, in a file, or both */
    sm_buffer name;               /* the last that was spelt */
} sm_php_namer;

/* Call sm_php_namer_fini() whether or not this succeeds. */
sm_status sm_php_namer_init(sm_php_namer *namer, const sm_profile *profile);
void sm_php_namer_fini(sm_php_namer *namer);

/* Any other language's name stays as it is. */
sm_status sm_php_namer_spell(sm_php_namer *namer, uint32_t function, bool is_root);

#endif
