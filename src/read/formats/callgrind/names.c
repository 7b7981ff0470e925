/* From `(12) name` to strings, and from those to frames. */
#include "read/formats/callgrind/names.h"

/* Xdebug's file for PHP's built-in functions. The lines that it gives them are their callers'. */
#define BUILT_IN_FILE "php:internal"
/* Valgrind's word for a file or an object that it does not know. */
#define UNKNOWN "???"

static bool take_id(sm_slice *text, uint64_t *id)
{
    sm_slice rest = *text, digits;
    if (!sm_slice_skip(&rest, "(") || !sm_slice_next(&rest, ')', &digits) || !rest.at ||
        !sm_callgrind_parse_number(digits, id))
        return false;
    *text = sm_slice_trim(rest);
    return true;
}

sm_status sm_callgrind_name(sm_id_map *ids, sm_sink *sink, const sm_callgrind_token *token,
                            sm_string_id *name)
{
    sm_slice text = sm_callgrind_argument(token);
    uint64_t id;
    bool has_id = take_id(&text, &id);
    if (text.size || !has_id) {
        SM_TRY(sm_profile_string(sink->profile, text, name));
        return has_id ? sm_id_map_set(ids, id, name->row + 1) : SM_OK;
    }
    uint32_t known = sm_id_map_get(ids, id);
    if (!known)
        return sm_sink_fail(
            sink, SM_ERR_FORMAT,
            "\"%.*s\" uses a name id that no earlier line defines; is part of the file missing?",
            SM_SLICE_ARGS(sm_callgrind_line(token)));
    name->row = known - 1;
    return SM_OK;
}

static bool is_text(const sm_profile *profile, sm_string_id id, const char *text)
{
    return sm_slice_is(sm_profile_text(profile, id), text);
}

static sm_string_id if_known(const sm_profile *profile, sm_string_id id)
{
    return is_text(profile, id, UNKNOWN) ? (sm_string_id){0} : id;
}

/* The size of a name without its level, as in "f'2". */
static size_t size_without_level(sm_slice name)
{
    size_t size = name.size;
    while (size && sm_is_digit(name.at[size - 1]))
        size--;
    return size > 1 && size < name.size && name.at[size - 1] == '\'' ? size - 1 : name.size;
}

static sm_status add_frame(sm_callgrind_routines *routines, sm_profile *profile, sm_callgrind_routine key,
                           int64_t line)
{
    sm_slice name = sm_profile_text(profile, key.name);
    size_t size = size_without_level(name);
    routines->has_levels |= size < name.size;
    sm_function function = {.file = if_known(profile, key.file), .module = if_known(profile, key.object)};
    if (!is_text(profile, key.file, BUILT_IN_FILE))
        function.line = sm_callgrind_line_number(line);
    sm_frame frame = {0};
    sm_frame_id id;
    SM_TRY(sm_profile_string(profile, sm_slice_head(name, size), &function.name));
    SM_TRY(sm_profile_string(profile, sm_slice_from(name, size), &frame.level));
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(&routines->frames, id);
}

sm_status sm_callgrind_routine_any(sm_callgrind_routines *routines, sm_profile *profile,
                                   sm_callgrind_routine key, int64_t line, uint32_t *routine)
{
    SM_TRY(SM_DICT_INTERN(&routines->rows, &key, routine));
    SM_TRY(SM_VEC_COVER(&routines->latest, (size_t)key.name.row + 1));
    routines->latest.at[key.name.row] = *routine + 1;
    return *routine < routines->frames.count ? SM_OK : add_frame(routines, profile, key, line);
}

sm_status sm_callgrind_frame(const sm_callgrind_routines *routines, sm_profile *profile,
                             sm_callgrind_place place, sm_frame_id *frame)
{
    const sm_callgrind_routine *routine = &routines->rows.at[place.routine];
    *frame = routines->frames.at[place.routine];
    if ((!place.file.row && !place.line && !place.address) || is_text(profile, routine->file, BUILT_IN_FILE))
        return SM_OK;
    sm_frame placed = profile->frames.at[frame->row];
    placed.line = place.line;
    placed.address = place.address;
    if (place.file.row != routine->file.row)
        placed.file = if_known(profile, place.file);
    if (place.address)
        SM_TRY(sm_profile_mapping(profile, &(sm_mapping){.path = if_known(profile, routine->object)},
                                  &placed.mapping));
    return sm_profile_frame(profile, &placed, frame);
}
