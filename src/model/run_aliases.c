/* Reading ids from text. */
#include "model/run_aliases.h"

#include "base/number.h"
#include "model/run_parts.h"

enum { HALF_DIGITS = SM_RUN_ID_DIGITS / 2 };

bool sm_run_id_parse(sm_slice text, sm_run_id *id, sm_run_id *mask)
{
    *id = *mask = (sm_run_id){0};
    for (size_t i = 0; i < text.size; i++) {
        uint64_t digit;
        if (i == SM_RUN_ID_DIGITS || !sm_parse_hex((sm_slice){text.at + i, 1}, &digit))
            return false;
        size_t shift = 4 * (HALF_DIGITS - 1 - i % HALF_DIGITS);
        *(i < HALF_DIGITS ? &id->high : &id->low) |= digit << shift;
        *(i < HALF_DIGITS ? &mask->high : &mask->low) |= UINT64_C(0xf) << shift;
    }
    return text.size > 0;
}

static sm_run_id whole_id(sm_slice text)
{
    sm_run_id id, mask;
    return text.size == SM_RUN_ID_DIGITS && sm_run_id_parse(text, &id, &mask) ? id : (sm_run_id){0};
}

sm_run_aliases sm_source_aliases(const sm_profile *profile, uint32_t source, size_t *next_property)
{
    sm_run_aliases aliases = {0};
    for (; *next_property < profile->properties.count; ++*next_property) {
        sm_property property = profile->properties.at[*next_property];
        if (property.source > source)
            break;
        sm_slice key = sm_profile_text(profile, property.key);
        if (property.source == source && sm_slice_is(key, SM_PROPERTY_RUN_ID))
            aliases.sampler = whole_id(sm_profile_text(profile, property.text));
        else if (property.source == source && sm_slice_is(key, SM_PROPERTY_TRACE_ID))
            aliases.trace = whole_id(sm_profile_text(profile, property.text));
    }
    return aliases;
}
