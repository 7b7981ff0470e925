/* Looking up extras. */
#include "store/extras.h"

sm_status sm_extras_index_add(sm_extras_index *index, sm_run_id id, sm_extras extras)
{
    if (index->only_traced && !sm_run_id_is_set(extras.aliases.trace))
        return SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&index->ids, &id, &row));
    extras.event_file.at = NULL;
    return row == index->extras.count ? SM_VEC_PUSH(&index->extras, extras) : SM_OK;
}

sm_extras *sm_extras_index_find(const sm_extras_index *index, sm_run_id id)
{
    uint32_t row = SM_DICT_FIND(&index->ids, &id);
    return row == SM_DICT_MISSING ? NULL : &index->extras.at[row];
}

void sm_extras_index_fini(sm_extras_index *index)
{
    SM_DICT_FINI(&index->ids);
    SM_VEC_FINI(&index->extras);
    sm_arena_fini(&index->event_files);
}

sm_run_aliases sm_alias_finder_get(sm_alias_finder *finder, uint32_t run)
{
    const sm_profile *profile = finder->profile;
    for (; run > finder->last_run && finder->next_source < profile->sources.count; finder->next_source++) {
        finder->of_source = sm_source_aliases(profile, finder->next_source, &finder->next_property);
        finder->last_run += profile->sources.at[finder->next_source].runs;
    }
    const sm_extras *stored =
        finder->stored ? sm_extras_index_find(finder->stored, sm_profile_run(profile, run).id) : NULL;
    return stored ? stored->aliases : finder->of_source;
}
