/* Numbers a process's threads, and resolves each stack once for all the events that share it. */
#include "read/formats/gprofng/process.h"

sm_gprofng_header sm_gprofng_header_of(const sm_gprofng_layout *layout)
{
    return (sm_gprofng_header){sm_gprofng_number_field(layout, "TSTAMP"),
                               sm_gprofng_number_field(layout, "LWPID"),
                               sm_gprofng_number_field(layout, "FRINFO")};
}

sm_status sm_gprofng_process_enter(sm_gprofng_process *process, int64_t tid, int64_t ns)
{
    const sm_i64_vec *epochs = &process->space.epochs;
    uint32_t epoch = sm_gprofng_space_epoch(&process->space, ns);
    sm_gprofng_context context = {tid, epoch};
    process->last.tid = tid;
    process->last.from_ns = epochs->at[epoch];
    process->last.until_ns = epoch + 1 < epochs->count ? epochs->at[epoch + 1] : INT64_MAX;
    return SM_DICT_INTERN(&process->contexts, &context, &process->last.row);
}

sm_status sm_gprofng_process_labels(const sm_gprofng_process *process, int64_t tid, sm_labels_id *labels)
{
    static const char *const keys[] = {"process", "pid", "tid"};
    sm_profile *profile = process->sink->profile;
    *labels = SM_NO_LABELS;
    if (!process->sink->options->labels)
        return SM_OK;
    sm_label all[] = {{.text = process->name}, {.number = process->log->pid}, {.number = tid}};
    for (size_t i = 0; i < SM_COUNT(keys); i++)
        SM_TRY(sm_profile_string(profile, sm_slice_of(keys[i]), &all[i].key));
    size_t first = !process->name.row, end = SM_COUNT(all) - (tid == SM_NULL);
    return sm_profile_labels(profile, all + first, end - first, labels);
}

sm_status sm_gprofng_process_add_site(sm_gprofng_process *process, uint64_t stack_key)
{
    sm_gprofng_context context = process->contexts.at[process->last.row];
    sm_gprofng_site site = {.event = {.pid = process->log->pid, .tid = context.tid}};
    sm_event *event = &site.event;
    SM_TRY(SM_DICT_INTERN(&process->threads, &context.tid, &event->thread_index));
    event->thread_index++;
    SM_TRY(sm_gprofng_stacks_resolve(&process->stacks, stack_key, (uint32_t)context.epoch, &event->stack));
    SM_TRY(sm_gprofng_process_labels(process, context.tid, &event->labels));
    SM_TRY(sm_sink_row(process->sink, SM_PART_SAMPLES, event->stack, event->labels, &site.sum_row));
    return SM_VEC_PUSH(&process->sites, site);
}

void sm_gprofng_process_fini(sm_gprofng_process *process)
{
    sm_gprofng_space_fini(&process->space);
    sm_gprofng_stacks_fini(&process->stacks);
    SM_DICT_FINI(&process->threads);
    SM_DICT_FINI(&process->contexts);
    SM_DICT_FINI(&process->site_keys);
    SM_VEC_FINI(&process->sites);
}
