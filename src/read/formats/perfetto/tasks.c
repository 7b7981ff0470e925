/* Reading the names of processes and threads, and making labels. The last name of an id is the one used: an
 * Android app starts out with the zygote's. */
#include "read/formats/perfetto/tasks.h"

#include "model/rewrite.h"

enum { TREE_PROCESSES = 1, TREE_THREADS, TREE_ID = 1, TREE_THREAD_NAME = 2, TREE_CMDLINE = 3 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5, THREAD_REFERENCE_US };
enum { TRACK_PROCESS = 3, TRACK_THREAD, PROCESS_PID = 1, PROCESS_NAME = 6 };

static sm_status set_name(sm_sink *sink, sm_perfetto_task_names *tasks, int64_t id, sm_slice name)
{
    if (!sink->options->labels || !name.size || id == SM_NULL)
        return SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&tasks->ids, &id, &row));
    SM_TRY(SM_VEC_COVER(&tasks->names, (size_t)row + 1));
    return sm_profile_string(sink->profile, name, &tasks->names.at[row]);
}

static sm_string_id name_of(const sm_perfetto_task_names *tasks, int64_t id)
{
    uint32_t row = SM_DICT_FIND(&tasks->ids, &id);
    return row == SM_DICT_MISSING ? (sm_string_id){0} : tasks->names.at[row];
}

sm_status sm_perfetto_read_process_tree(sm_perfetto_context *context, sm_perfetto_tasks *tasks, sm_slice tree)
{
    sm_proto message = sm_proto_of(tree);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        bool is_process = field.tag == SM_PROTO_BYTES(TREE_PROCESSES);
        if (!is_process && field.tag != SM_PROTO_BYTES(TREE_THREADS))
            continue;
        sm_perfetto_record task;
        SM_TRY(sm_perfetto_parse(context, sm_proto_bytes(&field), &task));
        sm_proto words = sm_proto_of(sm_proto_bytes(&field));
        sm_slice name;
        if (sm_perfetto_next(&words, is_process ? TREE_CMDLINE : TREE_THREAD_NAME, &name))
            SM_TRY(set_name(context->sink, is_process ? &tasks->processes : &tasks->threads,
                            sm_perfetto_id(&task, TREE_ID), name));
    }
    return sm_perfetto_check(context, &message);
}

sm_status sm_perfetto_read_thread(sm_perfetto_context *context, sm_perfetto_tasks *tasks, sm_slice descriptor,
                                  sm_perfetto_thread *thread)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, descriptor, &record));
    thread->pid = sm_perfetto_id(&record, THREAD_PID);
    thread->tid = sm_perfetto_id(&record, THREAD_TID);
    if (sm_perfetto_has(&record, THREAD_REFERENCE_US))
        thread->reference_ns = (int64_t)(sm_perfetto_number(&record, THREAD_REFERENCE_US) * 1000);
    return set_name(context->sink, &tasks->threads, thread->tid, sm_perfetto_bytes(&record, THREAD_NAME));
}

sm_status sm_perfetto_read_track(sm_perfetto_context *context, sm_perfetto_tasks *tasks, sm_slice descriptor,
                                 sm_perfetto_thread *thread)
{
    sm_perfetto_record track, process;
    SM_TRY(sm_perfetto_parse(context, descriptor, &track));
    if (sm_perfetto_has(&track, TRACK_THREAD))
        return sm_perfetto_read_thread(context, tasks, sm_perfetto_bytes(&track, TRACK_THREAD), thread);
    SM_TRY(sm_perfetto_parse(context, sm_perfetto_bytes(&track, TRACK_PROCESS), &process));
    return set_name(context->sink, &tasks->processes, sm_perfetto_id(&process, PROCESS_PID),
                    sm_perfetto_bytes(&process, PROCESS_NAME));
}

static sm_status intern_labels(sm_profile *profile, const sm_perfetto_origin *origin, sm_string_id process,
                               sm_string_id thread, sm_labels_id *id)
{
    const struct {
        const char *key;
        sm_string_id text;
        int64_t number;
    } offered[] = {{"pid", {0}, origin->pid},
                   {"tid", {0}, origin->tid},
                   {"cpu_id", {0}, origin->cpu},
                   {"process", process, SM_NULL},
                   {"thread", thread, SM_NULL},
                   {"heap", origin->heap, SM_NULL},
                   {"counter", origin->counter, SM_NULL}};
    sm_label labels[SM_COUNT(offered)];
    size_t count = 0;
    for (size_t i = 0; i < SM_COUNT(offered); i++) {
        if (!offered[i].text.row && offered[i].number == SM_NULL)
            continue;
        labels[count] =
            (sm_label){.text = offered[i].text, .number = offered[i].text.row ? 0 : offered[i].number};
        SM_TRY(sm_profile_string(profile, sm_slice_of(offered[i].key), &labels[count++].key));
    }
    return sm_profile_labels(profile, labels, count, id);
}

sm_status sm_perfetto_labels(sm_sink *sink, sm_perfetto_tasks *tasks, const sm_perfetto_origin *origin,
                             sm_labels_id *labels)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&tasks->origins, origin, &row));
    if (row == tasks->labels_of_origin.count) {
        SM_TRY(intern_labels(sink->profile, origin, (sm_string_id){0}, (sm_string_id){0}, labels));
        SM_TRY(SM_VEC_PUSH(&tasks->labels_of_origin, *labels));
    }
    *labels = tasks->labels_of_origin.at[row];
    return SM_OK;
}

static sm_status relabel_sums(sm_profile *profile, const sm_labels_id *named)
{
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (uint32_t row = 0; !status && row < rewrite.old[SM_PART_SAMPLES].keys.count; row++) {
        sm_sum_key key = rewrite.old[SM_PART_SAMPLES].keys.at[row];
        key.labels = named[key.labels.row];
        status = sm_rewrite_carry(&rewrite, SM_PART_SAMPLES, row, SM_PART_SAMPLES, key, SM_CARRY_ALL);
    }
    sm_rewrite_fini(&rewrite);
    return status;
}

static sm_status relabel(sm_profile *profile, const sm_perfetto_tasks *tasks, sm_labels_id *named)
{
    for (uint32_t row = 0; row < tasks->origins.count; row++) {
        const sm_perfetto_origin *origin = &tasks->origins.at[row];
        SM_TRY(intern_labels(profile, origin, name_of(&tasks->processes, origin->pid),
                             name_of(&tasks->threads, origin->tid),
                             &named[tasks->labels_of_origin.at[row].row]));
    }
    for (size_t i = 0; i < profile->tables.count; i++) {
        sm_events *table = &profile->tables.at[i];
        for (uint32_t row = 0; row < table->count; row++)
            SM_TRY(sm_events_set(table, SM_EVENT_LABELS, row,
                                 named[sm_events_get(table, SM_EVENT_LABELS, row)].row));
    }
    return relabel_sums(profile, named);
}

sm_status sm_perfetto_name_tasks(sm_sink *sink, const sm_perfetto_tasks *tasks)
{
    if (!tasks->processes.ids.count && !tasks->threads.ids.count)
        return SM_OK;
    sm_labels_id *named = SM_NEW_ARRAY(sm_labels_id, sink->profile->labels.count);
    sm_status status = named ? relabel(sink->profile, tasks, named) : SM_ERR_MEMORY;
    free(named);
    return status;
}

void sm_perfetto_tasks_fini(sm_perfetto_tasks *tasks)
{
    SM_DICT_FINI(&tasks->processes.ids);
    SM_VEC_FINI(&tasks->processes.names);
    SM_DICT_FINI(&tasks->threads.ids);
    SM_VEC_FINI(&tasks->threads.names);
    SM_DICT_FINI(&tasks->origins);
    SM_VEC_FINI(&tasks->labels_of_origin);
}
