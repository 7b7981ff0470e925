/* Demangling a profile, and finding a function by either spelling. */
#include "symbols/names.h"

#include "model/rewrite.h"
#include "symbols/demangle.h"

typedef struct demangling {
    sm_u32_vec new_rows; /* by function; 0 if it stays */
    sm_buffer name;
} demangling;

static sm_status demangle_functions(demangling *d, sm_profile *profile)
{
    uint32_t count = profile->functions.count;
    for (sm_function_id id = {1}; id.row < count; id.row++) {
        sm_function function = profile->functions.at[id.row];
        if (!sm_demangle(sm_profile_text(profile, function.name), SM_DEMANGLE_FULL, &d->name))
            continue;
        function.link_name = function.name;
        sm_function_id demangled;
        SM_TRY(sm_profile_string(profile, sm_buffer_slice(&d->name), &function.name));
        SM_TRY(sm_profile_function(profile, &function, &demangled));
        SM_TRY(SM_VEC_COVER(&d->new_rows, count));
        d->new_rows.at[id.row] = demangled.row;
    }
    return d->name.status;
}

static sm_status replace(void *context, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    const demangling *d = context;
    sm_frame frame = profile->frames.at[id.row];
    sm_function_id demangled = {d->new_rows.at[sm_profile_identity(profile, frame.function).row]};
    if (demangled.row) {
        sm_frame_move(profile, &frame, demangled);
        SM_TRY(sm_profile_frame(profile, &frame, &id));
    }
    return SM_VEC_PUSH(frames, id.row);
}

sm_status sm_profile_demangle(sm_profile *profile)
{
    demangling d = {0};
    sm_status status = demangle_functions(&d, profile);
    if (!status && d.new_rows.count)
        status = sm_profile_replace_frames(profile, replace, &d);
    SM_VEC_FINI(&d.new_rows);
    sm_buffer_fini(&d.name);
    return status;
}

sm_slice sm_function_spelling(const sm_profile *profile, sm_function_id id, unsigned nth, sm_buffer *scratch)
{
    const sm_function *function = &profile->functions.at[id.row];
    sm_slice stored = sm_profile_text(profile, nth < 2 ? function->name : function->link_name);
    if (nth >= 2 && function->link_name.row == function->name.row)
        return SM_SLICE("");
    if (nth % 2 == 0)
        return stored;
    return sm_demangle(stored, SM_DEMANGLE_FULL, scratch) ? sm_buffer_slice(scratch) : SM_SLICE("");
}

static bool spells(sm_slice name, sm_slice typed, sm_buffer *scratch)
{
    for (sm_demangle_style style = SM_DEMANGLE_FULL; style <= SM_DEMANGLE_SHORT; style++) {
        if (sm_demangle(name, style, scratch) && sm_slice_equal(sm_buffer_slice(scratch), typed))
            return true;
    }
    /* A library's symbols can have versions, as in "malloc@@GLIBC_2.2.5". */
    sm_slice rest = sm_slice_from(name, typed.size < name.size ? typed.size : name.size);
    bool has_version = sm_slice_starts(rest, "@@") || sm_slice_starts(rest, "@GLIBC");
    return name.size && sm_slice_equal(has_version ? sm_slice_head(name, typed.size) : name, typed);
}

bool sm_function_answers_to(const sm_profile *profile, sm_function_id id, sm_slice typed, sm_buffer *scratch)
{
    const sm_function *function = &profile->functions.at[id.row];
    return spells(sm_profile_text(profile, function->name), typed, scratch) ||
           spells(sm_profile_text(profile, function->link_name), typed, scratch);
}
