/* From a catalogue's runs and their groups to the runs of a sum. */
#include "store/groups.h"

#include "base/number.h"
#include "model/labels.h"

sm_status sm_grouping_init(sm_grouping *grouping, const sm_profile *catalogue, const uint32_t *group_of_run,
                           const sm_store_filter *filter, uint32_t input)
{
    *grouping = (sm_grouping){catalogue, group_of_run, .filter = *filter};
    int64_t first_s = SM_STORE_END_S, last_s = 0;
    for (uint32_t i = 0, number = 1; i < catalogue->sources.count; i++) {
        for (uint32_t end = number + catalogue->sources.at[i].runs, row; number < end; number++) {
            if (!group_of_run[number] || catalogue->sources.at[i].input != input)
                continue;
            sm_run run = sm_profile_run(catalogue, number);
            int64_t time_s = run.start_ns / SM_NS_PER_S;
            first_s = time_s < first_s ? time_s : first_s;
            last_s = time_s > last_s ? time_s : last_s;
            SM_TRY(SM_DICT_INTERN(&grouping->ids, &run.id, &row));
            if (row == grouping->runs.count)
                SM_TRY(SM_VEC_PUSH(&grouping->runs, number));
        }
    }
    grouping->filter.since_s = first_s;
    grouping->filter.until_s = last_s + 1;
    return SM_OK;
}

void sm_grouping_fini(sm_grouping *grouping)
{
    SM_DICT_FINI(&grouping->ids);
    SM_VEC_FINI(&grouping->runs);
}

static uint32_t run_of(const sm_grouping *grouping, sm_run_id id)
{
    return grouping->runs.at[SM_DICT_FIND(&grouping->ids, &id)];
}

static int compare_kinds(const void *left, const void *right, void *grouping)
{
    const sm_kind_entries *a = left, *b = right;
    return SM_ORDER(run_of(grouping, a->entries.at[0].id), run_of(grouping, b->entries.at[0].id));
}

void sm_grouping_order_kinds(const sm_grouping *grouping, sm_catalogue *listed)
{
    qsort_r(listed->kinds.at, listed->kinds.count, sizeof *listed->kinds.at, compare_kinds, (void *)grouping);
}

typedef struct making {
    const sm_grouping *grouping;
    sm_importer importer;      /* from the catalogue */
    SM_DICT(uint32_t) numbers; /* of the groups, as they are met */
    SM_VEC(sm_run) runs;       /* like `numbers` */
    sm_u32_vec order, run_of_row;
} making;

/* The entries come in order of time, so a group's first has its start. */
static sm_status join_group(making *m, sm_run_id id, uint32_t *row)
{
    const sm_grouping *grouping = m->grouping;
    uint32_t number = run_of(grouping, id);
    sm_run run = sm_profile_run(grouping->catalogue, number);
    SM_TRY(SM_DICT_INTERN(&m->numbers, &grouping->group_of_run[number], row));
    bool is_new = *row == m->runs.count;
    if (is_new || m->runs.at[*row].labels.row)
        SM_TRY(sm_import_labels(&m->importer, &run.labels));
    if (is_new) {
        run.size = 1;
        return SM_VEC_PUSH(&m->runs, run);
    }
    sm_run *group = &m->runs.at[*row];
    group->size++;
    group->id = (sm_run_id){0};
    return group->labels.row ? sm_labels_intersect(m->importer.to, &group->labels, run.labels) : SM_OK;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const uint32_t *numbers = context;
    return SM_ORDER(numbers[*(const uint32_t *)left], numbers[*(const uint32_t *)right]);
}

static sm_status number_runs(making *m)
{
    sm_profile *profile = m->importer.to;
    uint32_t count = m->numbers.count;
    SM_TRY(SM_VEC_COVER(&m->run_of_row, count));
    for (uint32_t row = 0; row < count; row++)
        SM_TRY(SM_VEC_PUSH(&m->order, row));
    qsort_r(m->order.at, count, sizeof *m->order.at, compare_rows, m->numbers.at);
    profile->run_count = profile->sources.at[0].runs = count;
    for (uint32_t run = 1; run <= count; run++) {
        m->run_of_row.at[m->order.at[run - 1]] = run;
        SM_TRY(sm_profile_set_run(profile, run, m->runs.at[m->order.at[run - 1]]));
    }
    return SM_OK;
}

static sm_status make_runs(making *m, const sm_kind_entries *kind, sm_members *members)
{
    for (size_t first = 0; first < kind->entries.count; first = sm_kind_entries_next(kind, first)) {
        const sm_entry *entry = &kind->entries.at[first];
        while (!entry->passes)
            entry++;
        uint32_t row;
        SM_TRY(join_group(m, entry->id, &row));
        SM_TRY(SM_VEC_PUSH(members, (sm_member){entry->id, entry->upload, entry->piece, row}));
    }
    if (!m->numbers.count)
        return SM_OK;
    SM_TRY(number_runs(m));
    for (size_t i = 0; i < members->count; i++)
        members->at[i].run = m->run_of_row.at[members->at[i].run];
    return SM_OK;
}

sm_status sm_grouping_make_runs(const sm_grouping *grouping, sm_kind_entries *kind, sm_members *members)
{
    making m = {grouping, .importer = {grouping->catalogue, .to = kind->kind.description}};
    sm_status status = make_runs(&m, kind, members);
    sm_importer_fini(&m.importer);
    SM_DICT_FINI(&m.numbers);
    SM_VEC_FINI(&m.runs);
    SM_VEC_FINI(&m.order);
    SM_VEC_FINI(&m.run_of_row);
    return status;
}
