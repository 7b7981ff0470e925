/* Grouping runs. Each distinct set of labels is spelt once, and equal spellings are a group. */
#include "model/run_groups.h"

#include "model/labels.h"

typedef struct grouper {
    const sm_profile *profile;
    sm_label_keys keys;
    sm_pool spellings;
    sm_buffer text;
    uint32_t *of_labels; /* by label set: its group plus one */
} grouper;

/* Each value is followed by its size, so that no two lists of values look the same. */
static sm_status find_group(grouper *g, sm_labels_id set, uint32_t *group)
{
    g->text.count = 0;
    for (size_t i = 0; i < g->keys.count; i++) {
        size_t start = g->text.count;
        if (!sm_slice_is(g->keys.at[i], SM_LABEL_PATH) || !sm_labels_print_page(&g->text, g->profile, set))
            sm_label_print(&g->text, g->profile, sm_profile_find_label(g->profile, set, g->keys.at[i]));
        size_t size = g->text.count - start;
        sm_buffer_add(&g->text, (sm_slice){(const char *)&size, sizeof size});
    }
    SM_TRY(g->text.status);
    return sm_pool_intern(&g->spellings, sm_buffer_slice(&g->text), group);
}

static sm_status assign_runs(grouper *g, sm_run_groups *groups)
{
    for (uint32_t run = 1; run <= g->profile->run_count; run++) {
        sm_labels_id set = sm_profile_run(g->profile, run).labels;
        if (!g->of_labels[set.row]) {
            SM_TRY(find_group(g, set, &g->of_labels[set.row]));
            g->of_labels[set.row]++;
        }
        groups->of_run[run] = g->of_labels[set.row] - 1;
    }
    groups->count = g->spellings.count;
    return SM_OK;
}

/* A counting sort. */
static sm_status list_runs(sm_run_groups *groups, uint32_t run_count)
{
    uint32_t *starts = groups->starts = SM_NEW_ARRAY(uint32_t, groups->count);
    if (!starts)
        return SM_ERR_MEMORY;
    for (uint32_t run = 1; run <= run_count; run++)
        starts[groups->of_run[run]]++;
    for (uint32_t group = 1; group <= groups->count; group++)
        starts[group] += starts[group - 1];
    for (uint32_t run = run_count; run; run--)
        groups->runs[--starts[groups->of_run[run]]] = run;
    return SM_OK;
}

sm_status sm_run_groups_init(sm_run_groups *groups, const sm_profile *profile, sm_label_keys keys)
{
    *groups = (sm_run_groups){.of_run = SM_NEW_ARRAY(uint32_t, profile->run_count),
                              .runs = SM_NEW_ARRAY(uint32_t, profile->run_count)};
    grouper g = {profile, keys, .of_labels = SM_NEW_ARRAY(uint32_t, profile->labels.count)};
    sm_status status =
        groups->of_run && groups->runs && g.of_labels ? assign_runs(&g, groups) : SM_ERR_MEMORY;
    sm_pool_fini(&g.spellings);
    sm_buffer_fini(&g.text);
    free(g.of_labels);
    return status ? status : list_runs(groups, profile->run_count);
}

void sm_run_groups_fini(sm_run_groups *groups)
{
    free(groups->of_run);
    free(groups->runs);
    free(groups->starts);
}
