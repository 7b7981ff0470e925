/* Gathering a catalogue's entries, and turning them into runs. */
#include "store/catalogue.h"

#include "model/labels.h"
#include "model/metric.h"
#include "store/times.h"

sm_status sm_catalogue_find_kind(sm_catalogue *catalogue, uint64_t id, sm_kind_entries **kind)
{
    size_t position = 0;
    while (position < catalogue->kinds.count && catalogue->kinds.at[position].kind.id != id)
        position++;
    if (position == catalogue->kinds.count)
        SM_TRY(SM_VEC_PUSH(&catalogue->kinds, (sm_kind_entries){.kind.id = id}));
    *kind = &catalogue->kinds.at[position];
    return SM_OK;
}

sm_status sm_kind_entries_add(sm_kind_entries *kind, sm_entry entry, sm_slice totals)
{
    if (kind->entries.count == UINT32_MAX - 1)
        return SM_ERR_MEMORY;
    entry.row = (uint32_t)kind->entries.count;
    size_t first = kind->totals.count;
    SM_TRY(SM_VEC_COVER(&kind->totals, first + totals.size / sizeof *kind->totals.at));
    if (totals.size)
        memcpy(kind->totals.at + first, totals.at, totals.size);
    return SM_VEC_PUSH(&kind->entries, entry);
}

static int compare_entries(const void *left, const void *right)
{
    const sm_entry *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return SM_ORDER(a->time_ns, b->time_ns);
    if (a->id.high != b->id.high)
        return SM_ORDER(a->id.high, b->id.high);
    return a->id.low != b->id.low ? SM_ORDER(a->id.low, b->id.low) : SM_ORDER(a->piece, b->piece);
}

size_t sm_kind_entries_next(const sm_kind_entries *kind, size_t first)
{
    const sm_entry *entries = kind->entries.at;
    size_t end = first + 1;
    while (end < kind->entries.count && sm_run_id_equal(entries[end].id, entries[first].id))
        end++;
    return end;
}

void sm_kind_entries_finish(sm_kind_entries *kind)
{
    sm_entry *entries = kind->entries.at;
    size_t count = kind->entries.count, sorted = 1;
    while (sorted < count && compare_entries(&entries[sorted - 1], &entries[sorted]) < 0)
        sorted++;
    if (sorted < count)
        qsort(entries, count, sizeof *entries, compare_entries);
    kind->kind.first_s = entries[0].time_ns / SM_NS_PER_S;
    kind->kind.last_s = entries[count - 1].time_ns / SM_NS_PER_S;
    for (size_t first = 0; first < count; first = sm_kind_entries_next(kind, first))
        kind->kind.profiles++;
}

static sm_status add_totals(sm_kind_entries *kind, const sm_entry *entry, uint32_t run)
{
    sm_profile *profile = kind->kind.description;
    const int64_t *totals = kind->totals.at + entry->row * profile->metrics.count;
    uint32_t row;
    SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, (sm_sum_key){SM_STACK_ROOT, entry->labels, run}, &row));
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++)
        SM_TRY(sm_profile_add(profile, SM_PART_SAMPLES, row, m, totals[m.row]));
    return SM_OK;
}

sm_status sm_kind_entries_make_runs(sm_kind_entries *kind, sm_side side)
{
    sm_profile *profile = kind->kind.description;
    const sm_entry *entries = kind->entries.at;
    SM_TRY(SM_DICT_RESERVE(&profile->parts[SM_PART_SAMPLES].keys, kind->entries.count));
    profile->run_count = profile->sources.at[0].runs = (uint32_t)kind->kind.profiles;
    for (size_t i = 0, number = 1; i < kind->entries.count; number++) {
        sm_run run = {.size = 1,
                      .start_ns = entries[i].time_ns,
                      .id = entries[i].id,
                      .labels = entries[i].labels,
                      .side = side};
        for (size_t end = sm_kind_entries_next(kind, i); i < end; i++) {
            SM_TRY(sm_labels_intersect(profile, &run.labels, entries[i].labels));
            if (entries[i].passes)
                SM_TRY(add_totals(kind, &entries[i], (uint32_t)number));
        }
        SM_TRY(sm_profile_set_run(profile, (uint32_t)number, run));
    }
    return SM_OK;
}

void sm_catalogue_fini(sm_catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->kinds.count; i++) {
        sm_kind_entries *kind = &catalogue->kinds.at[i];
        sm_profile_free(kind->kind.description);
        SM_VEC_FINI(&kind->kind.namesakes);
        SM_VEC_FINI(&kind->entries);
        SM_VEC_FINI(&kind->totals);
    }
    SM_VEC_FINI(&catalogue->kinds);
}
