/* Replacing a profile's sums. */
#include "model/rewrite.h"

#include "model/import.h"

void sm_rewrite_init(sm_rewrite *rewrite, sm_profile *profile)
{
    rewrite->profile = profile;
    memcpy(rewrite->old, profile->parts, sizeof rewrite->old);
    memset(profile->parts, 0, sizeof profile->parts);
    for (size_t i = 0; i < profile->metrics.count; i++)
        profile->metrics.at[i].magnitude = 0;
}

void sm_rewrite_fini(sm_rewrite *rewrite)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        sm_sums_fini(&rewrite->old[part]);
}

sm_status sm_rewrite_carry(sm_rewrite *rewrite, sm_part from, uint32_t row, sm_part to, sm_sum_key key,
                           unsigned carry)
{
    sm_profile *profile = rewrite->profile;
    uint32_t target;
    SM_TRY(sm_profile_row(profile, to, key, &target));
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++) {
        int64_t value = sm_sums_value(&rewrite->old[from], m, row);
        if (carry & (profile->metrics.at[m.row].roles & SM_ROLE_CALLS ? SM_CARRY_CALLS : SM_CARRY_COSTS))
            SM_TRY(sm_profile_add(profile, to, target, m, carry & SM_CARRY_NEGATED ? -value : value));
    }
    return SM_OK;
}

sm_status sm_profile_node(sm_profile *profile, sm_frame_id frame, sm_frame_id *node)
{
    const sm_frame *row = &profile->frames.at[frame.row];
    return sm_profile_frame(
        profile, &(sm_frame){.function = sm_profile_identity(profile, row->function), .level = row->level},
        node);
}

typedef struct replacer {
    sm_frame_replacer *replace;
    void *context;
} replacer;

static sm_status call_replacer(sm_importer *importer, sm_frame_id frame, sm_u32_vec *frames)
{
    const replacer *r = importer->context;
    return r->replace(r->context, importer->to, frame, frames);
}

static sm_status replace_in_sums(sm_rewrite *rewrite, sm_importer *importer)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < rewrite->old[part].keys.count; row++) {
            sm_sum_key key = rewrite->old[part].keys.at[row];
            SM_TRY(sm_import_stack(importer, &key.stack));
            SM_TRY(sm_rewrite_carry(rewrite, part, row, part, key, SM_CARRY_ALL));
        }
    }
    return SM_OK;
}

static sm_status replace_in_table(sm_events *table, sm_importer *importer)
{
    for (uint32_t row = 0; row < table->count; row++) {
        sm_stack_id stack = sm_events_stack(table, row);
        SM_TRY(sm_import_stack(importer, &stack));
        SM_TRY(sm_events_set(table, SM_EVENT_STACK, row, stack.row));
    }
    return SM_OK;
}

sm_status sm_profile_replace_frames(sm_profile *profile, sm_frame_replacer *replace, void *context)
{
    sm_importer importer = {profile, profile, call_replacer, .context = &(replacer){replace, context}};
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = replace_in_sums(&rewrite, &importer);
    for (size_t i = 0; !status && i < profile->tables.count; i++)
        status = replace_in_table(&profile->tables.at[i], &importer);
    sm_rewrite_fini(&rewrite);
    sm_importer_fini(&importer);
    return status;
}

typedef struct relabelling {
    sm_rewrite rewrite;
    sm_labels_replacer *replace;
    void *context;
    sm_labels_id last, last_became; /* neighbours mostly have one set */
} relabelling;

static sm_status relabel(relabelling *r, sm_labels_id *set)
{
    if (set->row != r->last.row) {
        r->last = r->last_became = *set;
        SM_TRY(r->replace(r->context, r->rewrite.profile, &r->last_became));
    }
    *set = r->last_became;
    return SM_OK;
}

static sm_status relabel_all(relabelling *r)
{
    sm_profile *profile = r->rewrite.profile;
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < r->rewrite.old[part].keys.count; row++) {
            sm_sum_key key = r->rewrite.old[part].keys.at[row];
            SM_TRY(relabel(r, &key.labels));
            SM_TRY(sm_rewrite_carry(&r->rewrite, part, row, part, key, SM_CARRY_ALL));
        }
    }
    for (size_t i = 0; i < profile->tables.count; i++) {
        sm_events *table = &profile->tables.at[i];
        for (uint32_t row = 0; row < table->count; row++) {
            sm_labels_id set = {(uint32_t)sm_events_get(table, SM_EVENT_LABELS, row)};
            SM_TRY(relabel(r, &set));
            SM_TRY(sm_events_set(table, SM_EVENT_LABELS, row, set.row));
        }
    }
    for (size_t i = 0; i < profile->runs.count; i++)
        SM_TRY(relabel(r, &profile->runs.at[i].labels));
    return SM_OK;
}

sm_status sm_profile_replace_labels(sm_profile *profile, sm_labels_replacer *replace, void *context)
{
    relabelling r = {.replace = replace, context, .last = {UINT32_MAX}};
    sm_rewrite_init(&r.rewrite, profile);
    sm_status status = relabel_all(&r);
    sm_rewrite_fini(&r.rewrite);
    return status;
}

sm_status sm_profile_collapse(sm_profile *profile, bool keep_labels, bool keep_runs)
{
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; !status && row < rewrite.old[part].keys.count; row++) {
            sm_sum_key key = rewrite.old[part].keys.at[row];
            key.labels.row *= keep_labels;
            key.run *= keep_runs;
            status = sm_rewrite_carry(&rewrite, part, row, part, key, SM_CARRY_ALL);
        }
    }
    sm_rewrite_fini(&rewrite);
    return status;
}

/* Whether two rows may get one key. Usually a run has one set of labels. */
static bool may_join_rows(const sm_sums *sums, sm_rekeying how)
{
    const sm_sum_key *keys = sums->keys.at;
    for (uint32_t row = 1; row < sums->keys.count; row++) {
        if (keys[row].run != keys[row - 1].run
                ? !how.keeps_runs
                : keys[row].labels.row != keys[row - 1].labels.row && !how.keeps_labels)
            return true;
    }
    return false;
}

static sm_status rekey_part(sm_profile *profile, sm_sums *sums, sm_rekeying how)
{
    uint32_t count = sums->keys.count;
    bool may_join = may_join_rows(sums, how);
    if (may_join) {
        SM_TRY(SM_DICT_RESERVE(&sums->keys, (size_t)count + 1)); /* which makes an index, if there is none */
        SM_DICT_CLEAR(&sums->keys);
    }
    sums->keys.count = 0;
    for (uint32_t row = 0, kept = 0; row < count; row++) {
        sm_sum_key key = sums->keys.at[row];
        bool is_kept = !key.run || !how.new_run || (key.run = how.new_run[key.run]);
        key.labels.row *= how.keeps_labels;
        key.run *= how.keeps_runs;
        if (is_kept && may_join)
            SM_TRY(SM_DICT_INTERN(&sums->keys, &key, &kept));
        else if (is_kept)
            sums->keys.at[kept = sums->keys.count++] = key;
        for (size_t m = 0; m < sums->columns.count; m++) {
            sm_i64_vec *column = &sums->columns.at[m];
            int64_t value = row < column->count ? column->at[row] : 0;
            if (!value)
                continue;
            column->at[row] = 0;
            if (is_kept)
                column->at[kept] += value;
            else
                profile->metrics.at[m].magnitude -= sm_magnitude(value);
        }
    }
    if (!may_join)
        SM_DICT_UNINDEX(&sums->keys);
    return SM_OK;
}

sm_status sm_profile_rekey(sm_profile *profile, sm_rekeying how)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(rekey_part(profile, &profile->parts[part], how));
    return SM_OK;
}
