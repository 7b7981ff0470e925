/* Kinds as stores keep them. */
#include "store/kind.h"

#include "io/mill_zstd.h"

sm_status sm_kind_encode(const sm_profile *profile, sm_buffer *out)
{
    sm_profile *description;
    SM_TRY(sm_kind_describe(profile, &description));
    sm_status status = sm_mill_encode(description, NULL, out);
    sm_profile_free(description);
    return status;
}

sm_status sm_kind_decode(sm_slice file, sm_profile **description, sm_error *error)
{
    *description = NULL;
    uint64_t offset;
    sm_profile *decoded = sm_profile_new();
    sm_mill_reading reading = {&sm_mill_zstd, .offset = &offset, .error = error};
    sm_status status = decoded ? sm_mill_decode(file, &reading, decoded) : SM_ERR_MEMORY;
    if (!status)
        status = sm_kind_describe(decoded, description);
    sm_profile_free(decoded);
    return status;
}

void sm_kinds_fini(sm_kinds *kinds)
{
    for (size_t i = 0; i < kinds->count; i++) {
        sm_profile_free(kinds->at[i].description);
        SM_VEC_FINI(&kinds->at[i].namesakes);
    }
    SM_VEC_FINI(kinds);
}
