/* Finding the rows that can lead an order: a sample gives a bound, and one pass collects what is within it.
 */
#include "events/quickselect.h"
#include "events/rowset.h"

enum { SAMPLE_ROWS = 32768, BLOCK_ROWS = 1024 };

typedef struct race {
    sm_rowset *view;
    const sm_sort_key *key;
    sm_ranks ranks;
    sm_u32_vec leaders;
} race;

/* The key of some rows, such that lower comes earlier and unknown last. */
static void load_places(const race *r, size_t first, size_t count, int64_t *places)
{
    const bool descending = r->key->descending;
    sm_rowset_load(r->view, r->key->field.column, first, count, places);
    sm_ranks_apply(&r->ranks, places, count);
    for (size_t i = 0; i < count; i++)
        places[i] = places[i] == SM_NULL ? INT64_MAX : descending ? -places[i] - 1 : places[i] - 1;
}

/* A place that at least `wanted` rows reach, since that many of a sample do. */
static sm_status find_bound(const race *r, size_t wanted, int64_t *bound)
{
    int64_t *places = SM_NEW_ARRAY(int64_t, SAMPLE_ROWS);
    if (!places)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < SAMPLE_ROWS; i++)
        load_places(r, i * (r->view->count / SAMPLE_ROWS), 1, &places[i]);
    *bound = sm_quickselect(places, SAMPLE_ROWS, wanted - 1);
    free(places);
    return SM_OK;
}

static sm_status keep_leaders(race *r, size_t wanted, size_t ties)
{
    sm_rowset *view = r->view;
    int64_t places[BLOCK_ROWS], bound;
    SM_TRY(sm_ranks_init(&r->ranks, view->profile, &view->table->columns.at[r->key->field.column],
                         &r->key->field));
    SM_TRY(find_bound(r, wanted, &bound));
    for (size_t first = 0; first < view->count; first += BLOCK_ROWS) {
        size_t count = view->count - first < BLOCK_ROWS ? view->count - first : BLOCK_ROWS;
        load_places(r, first, count, places);
        for (size_t i = 0; i < count; i++) {
            if (places[i] > bound || (places[i] == bound && !ties))
                continue;
            ties -= places[i] == bound;
            SM_TRY(SM_VEC_PUSH(&r->leaders, sm_rowset_row(view, (uint32_t)(first + i))));
        }
    }
    return sm_rowset_set_rows(view, r->leaders.at, (uint32_t)r->leaders.count);
}

sm_status sm_rowset_sort_start(sm_rowset *view, const sm_sort_key *keys, size_t count, size_t wanted)
{
    race r = {view, .key = keys};
    bool is_early = view->count >= SAMPLE_ROWS && wanted && wanted <= SAMPLE_ROWS;
    sm_status status = is_early ? keep_leaders(&r, wanted, count == 1 ? wanted : SIZE_MAX) : SM_OK;
    sm_ranks_fini(&r.ranks);
    SM_VEC_FINI(&r.leaders);
    return status ? status : sm_rowset_sort(view, keys, count);
}
