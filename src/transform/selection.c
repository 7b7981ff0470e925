/* Selections. Each array is either the whole's, or a copy that the selection owns. */
#include "transform/selection.h"

#include "base/parallel.h"
#include "model/copy.h"
#include "model/event_sums.h"
#include "model/rewrite.h"
#include "transform/estimate_stacks.h"

void sm_selection_init(sm_selection *selection, const sm_profile *whole)
{
    sm_profile *profile = &selection->profile;
    *selection = (sm_selection){*whole, .whole = whole};
    profile->frames.index = (sm_dict_index){.capacity = whole->frames.count};
    profile->stacks.index = (sm_dict_index){.capacity = whole->stacks.count};
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        profile->parts[part].keys.index = (sm_dict_index){0};
}

#define IS_OWN(selection, array) ((selection)->profile.array.at != (selection)->whole->array.at)

/* Makes an array the selection's own. After a failure it is NULL. */
#define OWN(selection, array)                                                                         \
    (IS_OWN(selection, array) || ((selection)->profile.array.at = duplicate(                          \
                                      (selection)->whole->array.at, (selection)->profile.array.count, \
                                      sizeof *(selection)->whole->array.at))                          \
         ? SM_OK                                                                                      \
         : SM_ERR_MEMORY)

static void *duplicate(const void *items, size_t count, size_t size)
{
    void *copy = malloc((count + 1) * size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

static void replace_part(sm_selection *selection, sm_part part, sm_sums sums)
{
    sm_sums *old = &selection->profile.parts[part];
    if (!IS_OWN(selection, parts[part].keys))
        old->keys.at = NULL;
    if (!IS_OWN(selection, parts[part].columns))
        memset(&old->columns, 0, sizeof old->columns);
    sm_sums_fini(old);
    *old = sums;
}

void sm_selection_fini(sm_selection *selection)
{
    if (!selection->whole)
        return;
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        replace_part(selection, part, (sm_sums){0});
    if (IS_OWN(selection, frames))
        SM_DICT_FINI(&selection->profile.frames);
    if (IS_OWN(selection, stacks))
        SM_DICT_FINI(&selection->profile.stacks);
    if (IS_OWN(selection, metrics))
        SM_VEC_FINI(&selection->profile.metrics);
    free(selection->shown);
    free(selection->counted);
}

/* `rows` of NULL is all of them. */
static sm_status gather(sm_sums *to, const sm_sums *from, const uint32_t *rows, uint32_t count)
{
    if (!(to->keys.at = SM_NEW_ARRAY(sm_sum_key, count)))
        return SM_ERR_MEMORY;
    for (; to->keys.count < count; to->keys.count++)
        to->keys.at[to->keys.count] = from->keys.at[rows ? rows[to->keys.count] : to->keys.count];
    SM_TRY(SM_VEC_COVER(&to->columns, from->columns.count));
    for (sm_metric_id m = {0}; m.row < from->columns.count; m.row++) {
        sm_i64_vec *column = &to->columns.at[m.row];
        SM_TRY(SM_VEC_RESERVE(column, count));
        for (uint32_t i = 0; i < count; i++)
            column->at[i] = sm_sums_value(from, m, rows ? rows[i] : i);
        column->count = count;
    }
    return SM_OK;
}

sm_status sm_selection_keep_rows(sm_selection *selection, sm_part part, const uint32_t *rows, uint32_t count)
{
    sm_sums taken = {0};
    sm_status status = gather(&taken, &selection->profile.parts[part], rows, count);
    replace_part(selection, part, taken);
    return status;
}

static sm_status own_part(sm_selection *selection, sm_part part)
{
    bool is_own = IS_OWN(selection, parts[part].keys) && IS_OWN(selection, parts[part].columns);
    return is_own ? SM_OK
                  : sm_selection_keep_rows(selection, part, NULL, selection->profile.parts[part].keys.count);
}

sm_status sm_selection_keep_stacks(sm_selection *selection, const bool *stacks, sm_run_range runs)
{
    const sm_sums *samples = &selection->profile.parts[SM_PART_SAMPLES];
    sm_row_range range = sm_sums_of_runs(samples, runs.first, runs.last);
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, range.end - range.begin), count = 0;
    for (uint32_t row = range.begin; rows && row < range.end; row++) {
        rows[count] = row;
        count += stacks[samples->keys.at[row].stack.row];
    }
    sm_status status = rows ? sm_selection_keep_rows(selection, SM_PART_SAMPLES, rows, count) : SM_ERR_MEMORY;
    free(rows);
    return status;
}

static sm_status add_stretch(const sm_rowset *rows, sm_row_range stretch, sm_metric_id metric,
                             int64_t *by_stack)
{
    int64_t stacks[SM_BLOCK_ROWS], values[SM_BLOCK_ROWS];
    bool overflows = false;
    for (size_t first = stretch.begin; first < stretch.end; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, stretch.end);
        sm_rowset_load(rows, SM_EVENT_STACK, first, count, stacks);
        SM_TRY(sm_events_values(rows->profile, rows->table, metric, rows->rows ? rows->rows + first : NULL,
                                first, count, values));
        for (size_t i = 0; i < count; i++)
            overflows |= __builtin_add_overflow(by_stack[stacks[i]], values[i], &by_stack[stacks[i]]);
    }
    return overflows ? SM_ERR_LIMIT : SM_OK;
}

typedef struct summing {
    const sm_stretches *events;
    size_t count;
    const sm_u32_vec *metrics;
    sm_sums *sums;
} summing;

static sm_status sum_metric(void *context, size_t part)
{
    const summing *s = context;
    sm_metric_id metric = {s->metrics->at[part]};
    sm_i64_vec *column = &s->sums->columns.at[metric.row];
    SM_TRY(SM_VEC_COVER(column, s->sums->keys.count));
    for (const sm_stretches *found = s->events; found < s->events + s->count; found++) {
        for (size_t i = 0; i < found->positions.count && sm_events_adds_to(found->rows.table, metric); i++)
            SM_TRY(add_stretch(&found->rows, found->positions.at[i], metric, column->at));
    }
    return SM_OK;
}

sm_status sm_selection_sum_events(sm_selection *selection, const sm_stretches *events, size_t count,
                                  const sm_u32_vec *metrics, unsigned threads)
{
    sm_profile *profile = &selection->profile;
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        replace_part(selection, part, (sm_sums){0});
    sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    if (!(sums->keys.at = SM_NEW_ARRAY(sm_sum_key, profile->stacks.count)))
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < profile->stacks.count; row++)
        sums->keys.at[sums->keys.count++].stack.row = row;
    SM_TRY(SM_VEC_COVER(&sums->columns, profile->metrics.count));
    return sm_parallel_for(threads, metrics->count, sum_metric, &(summing){events, count, metrics, sums});
}

sm_status sm_selection_estimate_stacks(sm_selection *selection, sm_estimating how)
{
    if (!sm_profile_has_edges(&selection->profile))
        return SM_OK;
    SM_TRY(OWN(selection, frames));
    SM_TRY(OWN(selection, stacks));
    SM_TRY(OWN(selection, metrics));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(own_part(selection, part));
    SM_TRY(sm_profile_collapse(&selection->profile, how.by_label, how.by_run));
    return sm_profile_estimate_stacks(&selection->profile, how.metric);
}

/* Links each stack to its nearest caller that is shown, and makes a hidden one a copy of that. */
sm_status sm_selection_hide_frames(sm_selection *selection, const sm_frame_filter *filter)
{
    if (!sm_frame_filter_hides(filter))
        return SM_OK;
    const sm_profile *profile = &selection->profile;
    SM_TRY(OWN(selection, stacks));
    uint32_t *shown = selection->shown = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    if (!shown)
        return SM_ERR_MEMORY;
    sm_stack *stacks = profile->stacks.at;
    for (uint32_t row = 1; row < profile->stacks.count; row++) {
        const sm_frame *frame = &profile->frames.at[stacks[row].frame.row];
        uint32_t parent = shown[stacks[row].parent.row];
        bool is_hidden = (filter->hides && filter->rules[frame->function.row] >> SM_HIDE & 1) ||
                         (filter->no_inline && frame->inlined);
        shown[row] = is_hidden ? parent : row;
        stacks[row] = is_hidden ? stacks[parent] : (sm_stack){{parent}, stacks[row].frame};
    }
    return SM_OK;
}

static sm_status move_sums(sm_selection *selection, sm_metric_id metric)
{
    const uint32_t *shown = selection->shown;
    const sm_profile *profile = &selection->profile;
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    for (size_t i = 0; i < samples->columns.count; i++) {
        if (i == metric.row || !(profile->metrics.at[i].roles & SM_ROLE_CALLS))
            continue;
        SM_TRY(own_part(selection, SM_PART_SAMPLES));
        for (size_t row = 0; row < samples->columns.at[i].count && row < samples->keys.count; row++)
            samples->columns.at[i].at[row] *=
                shown[samples->keys.at[row].stack.row] == samples->keys.at[row].stack.row;
    }
    SM_TRY(OWN(selection, parts[SM_PART_SAMPLES].keys));
    for (uint32_t row = 0; row < samples->keys.count; row++)
        samples->keys.at[row].stack.row = shown[samples->keys.at[row].stack.row];
    return SM_OK;
}

sm_status sm_selection_filter_frames(sm_selection *selection, const sm_frame_filter *filter,
                                     sm_estimating how)
{
    if (sm_selection_needs_stacks(filter))
        SM_TRY(sm_selection_estimate_stacks(selection, how));
    if (sm_frame_filter_drops(filter)) {
        if (!(selection->counted = sm_frame_filter_stacks(filter, &selection->profile)))
            return SM_ERR_MEMORY;
        /* Edges are left only if the focus is on nothing. */
        replace_part(selection, SM_PART_COSTS, (sm_sums){0});
        replace_part(selection, SM_PART_EDGES, (sm_sums){0});
        SM_TRY(sm_selection_keep_stacks(selection, selection->counted, (sm_run_range){0}));
    }
    SM_TRY(sm_selection_hide_frames(selection, filter));
    return selection->shown ? move_sums(selection, how.metric) : SM_OK;
}

sm_status sm_profile_filter_frames(const sm_profile *profile, const sm_frame_filter *filter,
                                   sm_estimating how, sm_profile **copy)
{
    sm_selection selection;
    sm_selection_init(&selection, profile);
    *copy = NULL;
    sm_status status = sm_selection_filter_frames(&selection, filter, how);
    if (!status)
        status =
            sm_profile_copy_with((sm_importer){.from = &selection.profile}, true, selection.counted, copy);
    sm_selection_fini(&selection);
    return status;
}

static bool has_stack(const sm_profile *profile)
{
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < samples->keys.count; row++) {
        if (samples->keys.at[row].stack.row)
            return true;
    }
    return sm_profile_has_edges(profile);
}

void sm_selection_warn(const sm_profile *whole, const sm_profile *selected, const sm_frame_filter *filter,
                       sm_warnings *warnings)
{
    sm_warnings_add(warnings, &filter->warnings);
    if ((!filter->has_focus || filter->is_focus_found) && !has_stack(selected) && has_stack(whole))
        sm_warn(warnings, "no stack is left after --focus, --ignore, --hide and --show");
}
