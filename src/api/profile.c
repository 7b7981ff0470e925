/* The handle of a profile, and walking its dictionaries and sums. */
#include "api/boundary.h"
#include "model/metric.h"

/* Callers see the states of an enum as strings, which cannot be added once the profile is shared. */
static sm_status intern_states(sm_profile *profile, const sm_events *table)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        sm_slice states = sm_profile_text(profile, table->columns.at[i].states);
        for (sm_slice state; sm_slice_next(&states, ',', &state);)
            SM_TRY(sm_profile_string(profile, state, &(sm_string_id){0}));
    }
    return SM_OK;
}

sm_status sm_api_publish(sm_status status, sm_profile *profile, stackmill_profile **handle)
{
    for (size_t i = 0; !status && i < profile->tables.count; i++)
        status = intern_states(profile, &profile->tables.at[i]);
    if (status)
        sm_profile_free(profile);
    *handle = status ? NULL : (stackmill_profile *)profile;
    return status;
}

void stackmill_profile_free(stackmill_profile *profile)
{
    sm_profile_free((sm_profile *)profile);
}

stackmill_status stackmill_profile_find_metric(const stackmill_profile *profile, const char *name,
                                               size_t *index, stackmill_error *error)
{
    sm_error reason;
    sm_metric_id metric;
    sm_status status = sm_metric_choose(sm_api_model(profile), name, &metric, sm_error_blank(&reason));
    if (!status)
        *index = metric.row;
    return sm_api_result(status, &reason, error);
}

stackmill_status stackmill_profile_get_info(const stackmill_profile *profile, stackmill_profile_info *info)
{
    const sm_profile *p = sm_api_model(profile);
    stackmill_profile_info found = {.metric_count = p->metrics.count,
                                    .source_count = p->sources.count,
                                    .damage_count = p->damage.count,
                                    .sum_count = p->parts[SM_PART_SAMPLES].keys.count,
                                    .table_count = p->tables.count,
                                    .string_count = p->strings.count,
                                    .mapping_count = p->mappings.count,
                                    .frame_count = p->frames.count,
                                    .stack_count = p->stacks.count,
                                    .labels_count = p->labels.count,
                                    .has_call_graph = sm_profile_has_edges(p)};
    return SM_API_GIVE(info, &found);
}

stackmill_status stackmill_profile_get_metric(const stackmill_profile *profile, size_t index,
                                              stackmill_metric *metric)
{
    const sm_profile *p = sm_api_model(profile);
    if (index >= p->metrics.count)
        return STACKMILL_ERROR_NOT_FOUND;
    sm_metric_id id = {(uint32_t)index};
    sm_measure measure = sm_metric_measure(p, id);
    stackmill_metric found = {.name = measure.name.at,
                              .unit = measure.unit.at,
                              .divisor = measure.divisor,
                              .total = sm_metric_total(p, id),
                              .estimated = measure.estimated,
                              .quantity = sm_profile_text(p, p->metrics.at[index].quantity).at};
    return SM_API_GIVE_GROWN(metric, &found, offsetof(stackmill_metric, quantity));
}

stackmill_status stackmill_profile_get_source(const stackmill_profile *profile, size_t index,
                                              stackmill_source *source)
{
    const sm_profile *p = sm_api_model(profile);
    if (index >= p->sources.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_source *row = &p->sources.at[index];
    stackmill_source found = {.name = sm_profile_text(p, row->path).at,
                              .format = sm_profile_text(p, row->format).at,
                              .producer = sm_profile_text(p, row->producer).at,
                              .start_ns = row->start_ns,
                              .duration_ns = row->duration_ns,
                              .period = row->period,
                              .period_unit = sm_profile_text(p, row->period_unit).at,
                              .period_name = sm_profile_text(p, row->period_name).at};
    return SM_API_GIVE(source, &found);
}

stackmill_status stackmill_profile_get_damage(const stackmill_profile *profile, size_t index,
                                              stackmill_damage *damage)
{
    const sm_profile *p = sm_api_model(profile);
    if (index >= p->damage.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_damage *row = &p->damage.at[index];
    stackmill_damage found = {.kind = sm_profile_text(p, row->kind).at,
                              .text = sm_profile_text(p, row->text).at,
                              .place = sm_profile_text(p, row->place).at,
                              .count = row->count,
                              .is_note = row->is_note};
    return SM_API_GIVE(damage, &found);
}

stackmill_status stackmill_profile_get_sum(const stackmill_profile *profile, size_t metric, size_t index,
                                           stackmill_sum *sum)
{
    const sm_profile *p = sm_api_model(profile);
    const sm_sums *sums = &p->parts[SM_PART_SAMPLES];
    if (metric >= p->metrics.count || index >= sums->keys.count)
        return STACKMILL_ERROR_NOT_FOUND;
    stackmill_sum found = {.stack = sums->keys.at[index].stack.row,
                           .labels = sums->keys.at[index].labels.row,
                           .value = sm_sums_value(sums, (sm_metric_id){(uint32_t)metric}, (uint32_t)index)};
    return SM_API_GIVE(sum, &found);
}

const char *stackmill_profile_string(const stackmill_profile *profile, stackmill_string_id id, size_t *length)
{
    const sm_profile *p = sm_api_model(profile);
    sm_slice text = id < p->strings.count ? p->strings.at[id] : (sm_slice){0};
    if (length)
        *length = text.size;
    return text.at;
}

stackmill_status stackmill_profile_get_mapping(const stackmill_profile *profile, stackmill_mapping_id id,
                                               stackmill_mapping *mapping)
{
    const sm_profile *p = sm_api_model(profile);
    if (id >= p->mappings.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_mapping *row = &p->mappings.at[id];
    stackmill_mapping found = {.path = row->path.row,
                               .build_id = row->build_id.row,
                               .start = row->start,
                               .end = row->end,
                               .file_offset = row->file_offset};
    return SM_API_GIVE(mapping, &found);
}

stackmill_status stackmill_profile_get_frame(const stackmill_profile *profile, stackmill_frame_id id,
                                             stackmill_frame *frame)
{
    const sm_profile *p = sm_api_model(profile);
    if (id >= p->frames.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_frame *row = &p->frames.at[id];
    const sm_function *function = &p->functions.at[sm_profile_identity(p, row->function).row];
    stackmill_frame found = {.function = function->name.row,
                             .file = function->file.row,
                             .module = function->module.row,
                             .function_line = function->line,
                             .line_file = row->file.row,
                             .line = row->line,
                             .inlined = row->inlined,
                             .mapping = row->mapping.row,
                             .address = row->address};
    return SM_API_GIVE(frame, &found);
}

stackmill_status stackmill_profile_get_stack(const stackmill_profile *profile, stackmill_stack_id id,
                                             stackmill_stack *stack)
{
    const sm_profile *p = sm_api_model(profile);
    if (id >= p->stacks.count)
        return STACKMILL_ERROR_NOT_FOUND;
    stackmill_stack found = {.parent = p->stacks.at[id].parent.row, .frame = p->stacks.at[id].frame.row};
    return SM_API_GIVE(stack, &found);
}

stackmill_status stackmill_profile_get_label(const stackmill_profile *profile, stackmill_labels_id id,
                                             stackmill_label *label)
{
    const sm_profile *p = sm_api_model(profile);
    if (id >= p->labels.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_label *row = &p->labels.at[id];
    stackmill_label found = {.rest = row->rest.row,
                             .key = row->key.row,
                             .text = row->text.row,
                             .unit = row->unit.row,
                             .number = row->number};
    return SM_API_GIVE(label, &found);
}
