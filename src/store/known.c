/* Matching a store's ids with a batch's. */
#include "store/known.h"

#include "base/number.h"
#include "store/filter.h"

static sm_status add_key(sm_known *known, uint32_t position, sm_run_id id, int64_t first_ns, int64_t last_ns)
{
    uint64_t key = sm_run_id_timeless(id);
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&known->keys, &key, &row));
    SM_TRY(SM_VEC_COVER(&known->first_link, (size_t)row + 1));
    SM_TRY(SM_VEC_PUSH(&known->links, (sm_known_link){position, known->first_link.at[row]}));
    known->first_link.at[row] = (uint32_t)known->links.count;
    int64_t since_s = first_ns / SM_NS_PER_S, until_s = last_ns / SM_NS_PER_S + 1;
    known->since_s = since_s < known->since_s ? since_s : known->since_s;
    known->until_s = until_s > known->until_s ? until_s : known->until_s;
    return SM_OK;
}

/* The first link of an id's list, plus one; 0 if there is none. */
static uint32_t find_links(const sm_known *known, sm_run_id id)
{
    uint64_t key = sm_run_id_timeless(id);
    uint32_t row = SM_DICT_FIND(&known->keys, &key);
    return row == SM_DICT_MISSING ? 0 : known->first_link.at[row];
}

static void note(sm_known *known, sm_run_id id, int64_t time_ns, bool is_in_store)
{
    for (uint32_t link = find_links(known, id); link; link = known->links.at[link - 1].next) {
        uint32_t position = known->links.at[link - 1].position;
        sm_stored *stored = &known->batch->stored.at[position];
        bool is_former = sm_run_id_equal(id, stored->former.id);
        stored->was_known |= is_in_store && (sm_run_id_equal(id, stored->id) ||
                                             (is_former && time_ns == stored->former.time_ns));
        stored->was_known |= is_in_store && stored->file.lacks_start && time_ns <= stored->time_ns;
        /* The first release kept a file's time in whole seconds. */
        int64_t made_ns = stored->file.made_ns - (is_former ? stored->file.made_ns % SM_NS_PER_S : 0);
        known->has_earlier.at[position] |=
            stored->file.may_have_grown && time_ns >= made_ns && time_ns < stored->time_ns;
    }
}

sm_status sm_known_init(sm_known *known, sm_batch *batch)
{
    *known = (sm_known){batch, .since_s = SM_STORE_END_S};
    SM_TRY(SM_VEC_COVER(&known->has_earlier, batch->stored.count));
    for (uint32_t i = 0; i < batch->stored.count; i++) {
        sm_stored *stored = &batch->stored.at[i];
        stored->was_known = false;
        int64_t first_ns = stored->file.may_have_grown ? stored->file.made_ns : stored->time_ns;
        if (stored->file.lacks_start)
            first_ns = sm_clamp(first_ns - (int64_t)SM_DAY_S * SM_NS_PER_S, 0, first_ns);
        SM_TRY(add_key(known, i, stored->id, first_ns, stored->time_ns));
        if (!sm_run_id_equal(stored->former.id, stored->id) &&
            !sm_run_id_equal(stored->former.id, (sm_run_id){0}))
            SM_TRY(add_key(known, i, stored->former.id, stored->former.time_ns, stored->former.time_ns));
    }
    return SM_OK;
}

void sm_known_note(sm_known *known, sm_run_id id, int64_t time_ns)
{
    note(known, id, time_ns, true);
}

/* A file whose last run has an earlier equal did not grow: it is an equal file of another time. */
static bool has_grown(const sm_known *known, const sm_stored *stored)
{
    for (uint32_t link = find_links(known, stored->file.last_run); link;
         link = known->links.at[link - 1].next) {
        uint32_t position = known->links.at[link - 1].position;
        const sm_stored *last = &known->batch->stored.at[position];
        if (sm_run_id_equal(last->id, stored->file.last_run))
            return last->was_known || !known->has_earlier.at[position];
    }
    return false;
}

void sm_known_settle(sm_known *known)
{
    sm_stored *all = known->batch->stored.at;
    size_t count = known->batch->stored.count;
    bool may_have_grown = false;
    for (size_t i = 0; i < count; i++)
        may_have_grown |= all[i].file.may_have_grown;
    if (!may_have_grown)
        return;
    /* The shorter state of a file may be in this very batch. */
    for (size_t i = 0; i < count; i++)
        note(known, all[i].id, all[i].time_ns, false);
    for (size_t i = 0; i < count; i++)
        all[i].was_known |= known->has_earlier.at[i] && has_grown(known, &all[i]);
}

void sm_known_fini(sm_known *known)
{
    SM_DICT_FINI(&known->keys);
    SM_VEC_FINI(&known->first_link);
    SM_VEC_FINI(&known->links);
    SM_VEC_FINI(&known->has_earlier);
}
