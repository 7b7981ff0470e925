/* What every public function needs: errors, size-prefixed structs, and the handle of a profile. */
#ifndef SM_API_BOUNDARY_H
#define SM_API_BOUNDARY_H

#include "model/profile.h"
#include "stackmill.h"

/* A public profile is the model's own, under a type that callers cannot look into. */
static inline const sm_profile *sm_api_model(const stackmill_profile *profile)
{
    return (const sm_profile *)profile;
}

/* Ends the making of a profile, and passes on its `status`: `*handle` gets it, or else it is freed. */
sm_status sm_api_publish(sm_status status, sm_profile *profile, stackmill_profile **handle);

/* The public form of a result. `to` may be NULL. */
stackmill_status sm_api_result(sm_status status, const sm_error *error, stackmill_error *to);

/* Copies a caller's struct, of any version, over `*to`. NULL gives zeros.
 *
 * Each that callers fill is in its first version, so none is smaller than ours. None may end in padding. */
#define SM_API_TAKE(to, from, error) sm_api_take(to, 1 ? (from) : (to), sizeof *(to), error)
sm_status sm_api_take(void *to, const void *from, size_t size, sm_error *error);

/* Fills a caller's struct, of any version, and leaves its `size` alone. `least` is that of the first. */
#define SM_API_GIVE(to, from) SM_API_GIVE_GROWN(to, from, sizeof *(to))
#define SM_API_GIVE_GROWN(to, from, least) sm_api_give(to, 1 ? (from) : (to), sizeof *(to), least)
stackmill_status sm_api_give(void *to, const void *from, size_t size, size_t least);

/* Fails if the field of this name has bits other than `allowed`. */
sm_status sm_api_check_bits(const char *field, uint64_t bits, uint64_t allowed, sm_error *error);

/* The engine takes "-" for a standard stream, but to a library it is a name like any other. */
static inline const char *sm_api_path(const char *path)
{
    return strcmp(path, "-") == 0 ? "./-" : path;
}

static inline unsigned sm_api_threads(size_t threads)
{
    return threads < UINT16_MAX ? (unsigned)threads : UINT16_MAX;
}

#endif
