/* Reading and setting the properties of a run's parts. */
#include "model/run_parts.h"

#include <inttypes.h>

#include "base/number.h"

static sm_slice property_of(const sm_profile *profile, const char *key)
{
    return sm_profile_text(profile, sm_profile_property(profile, 0, key));
}

static uint32_t parse_number(sm_slice text)
{
    uint64_t number;
    return sm_parse_u64(text, &number) && number <= UINT32_MAX ? (uint32_t)number : 0;
}

uint32_t sm_profile_part(const sm_profile *profile)
{
    bool is_one_run = profile->sources.count == 1 && profile->run_count == 1;
    return is_one_run ? parse_number(property_of(profile, SM_PROPERTY_PART)) : 0;
}

sm_part_range sm_part_range_parse(sm_slice text)
{
    sm_slice last;
    return sm_slice_cut_last(&text, '-', &last) ? (sm_part_range){parse_number(text), parse_number(last)}
                                                : (sm_part_range){0};
}

sm_part_range sm_profile_parts(const sm_profile *profile)
{
    return profile->sources.count == 1 ? sm_part_range_parse(property_of(profile, SM_PROPERTY_PARTS))
                                       : (sm_part_range){0};
}

static sm_status say_missing(sm_profile *profile, const char *kind, bool is_note, const char *text)
{
    sm_damage damage = {.is_note = is_note, .count = 1};
    sm_error place;
    sm_error_set(&place, "run %s", property_of(profile, SM_PROPERTY_RUN_ID).at);
    SM_TRY(sm_profile_string(profile, sm_slice_of(kind), &damage.kind));
    SM_TRY(sm_profile_string(profile, sm_slice_of(text), &damage.text));
    SM_TRY(sm_profile_string(profile, sm_slice_of(place.message), &damage.place));
    return sm_profile_damage(profile, damage);
}

sm_status sm_profile_close_parts(sm_profile *profile, sm_part_range range, uint32_t count)
{
    sm_profile_drop_property(profile, SM_PROPERTY_PART);
    sm_profile_drop_property(profile, SM_PROPERTY_UNFINISHED);
    sm_error text;
    sm_error_set(&text, "%" PRIu32 "-%" PRIu32, range.first, range.last);
    SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_PARTS, sm_slice_of(text.message)));
    if (range.first > 1)
        SM_TRY(say_missing(profile, "late_start", true,
                           "its first parts are missing: they were shipped already, not named, or deleted at "
                           "stackmill.max_dir_size"));
    return count > range.last - range.first ? SM_OK
                                            : say_missing(profile, "missing_parts", false,
                                                          "some of its parts are missing, and their time");
}
