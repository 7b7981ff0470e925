/* Finding the labels and ids of an input's runs, choosing among them, and dropping the detail again. */
#include "read/run_detail.h"

#include "filter/where.h"
#include "model/identity.h"
#include "model/labels.h"
#include "model/rewrite.h"
#include "model/runs.h"

static bool may_have(const sm_format *format, sm_slice key)
{
    if (sm_slice_is(key, SM_LABEL_PATH))
        return format->request_labels & SM_MAY_HAVE_PATH;
    return !sm_slice_is(key, SM_LABEL_KEPT) || format->request_labels & SM_MAY_HAVE_KEPT;
}

static bool may_have_any(const sm_format *format, sm_label_keys keys)
{
    if (!keys.at)
        return true;
    bool may = false;
    for (size_t i = 0; i < keys.count; i++)
        may |= may_have(format, keys.at[i]);
    return may;
}

sm_read_options sm_run_detail_widen(const sm_read_options *wanted, const sm_format *format)
{
    sm_read_options used = *wanted;
    sm_run_detail detail = wanted->of_runs.detail;
    if (detail == SM_RUNS_KEYED && !may_have_any(format, wanted->of_runs.keys))
        used.of_runs.detail = detail = SM_RUNS_PLAIN;
    if (detail == SM_RUNS_KEYED && !wanted->labels && !wanted->where && !wanted->events)
        used.label_keys = wanted->of_runs.keys;
    if (detail >= SM_RUNS_KEYED)
        used.labels = used.runs = true;
    if (detail == SM_RUNS_IDENTIFIED)
        used.lines = used.addresses = true;
    if (detail >= SM_RUNS_LABELLED) {
        used.where = NULL;
        if (wanted->where || wanted->events == SM_EVENTS_COUNT)
            used.events = SM_EVENTS_KEEP;
    }
    return used;
}

static sm_status filter_late(sm_profile *profile, const sm_read_options *wanted, sm_error *error)
{
    sm_where where = {wanted->where, wanted->labels, true, wanted->events == SM_EVENTS_KEEP,
                      .threads = wanted->threads};
    sm_status status = sm_where_apply(&where, profile, error);
    sm_where_fini(&where);
    return status;
}

static void only_count_events(sm_profile *profile)
{
    for (size_t i = 0; i < profile->tables.count; i++) {
        sm_events *table = &profile->tables.at[i];
        table->dropped += table->count;
        table->count = 0;
    }
}

static sm_status keep_wanted_places(void *context, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    const sm_read_options *wanted = context;
    sm_frame frame = sm_frame_keep(profile->frames.at[id.row], wanted->lines, wanted->addresses);
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status drop_from_sums(sm_profile *profile, const sm_read_options *wanted,
                                const sm_read_options *used)
{
    if (wanted->of_runs.only_totals)
        return sm_profile_total_runs(profile);
    if (used->labels != wanted->labels || used->runs != wanted->runs)
        SM_TRY(sm_profile_rekey(profile, (sm_rekeying){wanted->labels, .keeps_runs = wanted->runs}));
    unsigned extra = (used->lines != wanted->lines ? SM_DETAIL_LINES : 0) |
                     (used->addresses != wanted->addresses ? SM_DETAIL_ADDRESSES : 0);
    return extra & sm_profile_detail(profile)
               ? sm_profile_replace_frames(profile, keep_wanted_places, (void *)wanted)
               : SM_OK;
}

static sm_status drop_run_labels(sm_profile *profile, sm_label_keys keys)
{
    for (size_t i = 0; i < profile->runs.count; i++)
        SM_TRY(sm_labels_keep_keys(profile, &profile->runs.at[i].labels, keys));
    return SM_OK;
}

sm_status sm_run_detail_settle(sm_profile *profile, const sm_path *path, const sm_read_options *wanted,
                               const sm_read_options *used, sm_error *error)
{
    const sm_run_options *of_runs = &used->of_runs;
    if (of_runs->detail == SM_RUNS_IDENTIFIED)
        SM_TRY(sm_profile_identify_runs(profile, path->changed_ns));
    else if (of_runs->detail && !used->where) /* a filter has found them, before it took any rows away */
        SM_TRY(sm_profile_find_run_labels(profile));
    if (of_runs->wants_times)
        SM_TRY(sm_profile_date_runs(profile, path->changed_ns));
    if (of_runs->detail && of_runs->choose)
        SM_TRY(of_runs->choose(of_runs->context, path, profile, error));
    if (!profile->sources.count)
        return SM_OK;
    if (wanted->where && !used->where)
        SM_TRY(filter_late(profile, wanted, error));
    if (used->events != wanted->events)
        only_count_events(profile);
    SM_TRY(drop_from_sums(profile, wanted, used));
    if (wanted->of_runs.detail)
        return drop_run_labels(profile, of_runs->keys);
    return wanted->labels ? SM_OK : drop_run_labels(profile, SM_NO_LABEL_KEYS);
}
