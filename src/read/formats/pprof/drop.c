/* Matching function names as pprof does: whole, but without their arguments. */
#include "read/formats/pprof/drop.h"

static const sm_damage_kind bad_pattern = {
    "bad_pattern", "drop_frames or keep_frames is not a regular expression; no frames were dropped", false};

static sm_status compile(const sm_pprof_file *file, unsigned number, sm_pattern **regex)
{
    sm_slice text;
    SM_TRY(sm_pprof_field_text(file, number, &text));
    if (!text.size)
        return SM_OK;
    sm_buffer whole = {0};
    sm_buffer_text(&whole, "^(");
    sm_buffer_add(&whole, text);
    sm_buffer_text(&whole, ")\\z");
    sm_status status = whole.status ? whole.status : sm_pattern_new(sm_buffer_slice(&whole), regex);
    sm_buffer_fini(&whole);
    return status || sm_pattern_is_regex(*regex) ? status : SM_ERR_ARGUMENT;
}

sm_status sm_pprof_drop_init(sm_pprof_drop *drop, const sm_pprof_file *file)
{
    sm_status status = compile(file, SM_PPROF_DROP_FRAMES, &drop->drop);
    if (!status && drop->drop)
        status = compile(file, SM_PPROF_KEEP_FRAMES, &drop->keep);
    if (status != SM_ERR_ARGUMENT)
        return status;
    sm_pprof_drop_fini(drop);
    return sm_sink_damage(file->sink, &bad_pattern);
}

void sm_pprof_drop_fini(sm_pprof_drop *drop)
{
    sm_pattern_free(drop->drop);
    sm_pattern_free(drop->keep);
    *drop = (sm_pprof_drop){0};
}

static sm_slice without_arguments(sm_slice name)
{
    sm_slice_skip(&name, "."); /* PowerPC's mark of an entry point */
    sm_slice rest = name;
    while (rest.size) {
        if (sm_slice_skip(&rest, "(anonymous namespace)") || sm_slice_skip(&rest, "operator()"))
            continue;
        if (rest.at[0] == '(')
            break;
        rest = sm_slice_from(rest, 1);
    }
    return sm_slice_between(name.at, rest.at);
}

sm_status sm_pprof_drop_test(sm_pprof_drop *drop, sm_sink *sink, sm_slice name, bool *is_dropped)
{
    *is_dropped = false;
    if (!drop->drop || !name.size)
        return SM_OK;
    name = without_arguments(name);
    bool is_kept = false;
    sm_error error;
    sm_status status = sm_pattern_match(drop->drop, name, is_dropped, &error);
    if (!status && *is_dropped && drop->keep)
        status = sm_pattern_match(drop->keep, name, &is_kept, &error);
    *is_dropped &= !is_kept;
    return status ? sm_sink_fail(sink, SM_ERR_LIMIT, "drop_frames: %s", sm_error_text(&error, status))
                  : SM_OK;
}
