/* Processes and threads as labels. Their names can come after their samples. The last name of an id is the
 * one used: an Android app starts out with the zygote's. */
#include "model/rewrite.h"
#include "read/formats/perfetto/reader.h"

enum { TREE_PROCESSES = 1, TREE_THREADS, TREE_ID = 1, TREE_THREAD_NAME = 2, TREE_CMDLINE = 3 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5, THREAD_REFERENCE_US };
enum { TRACK_PROCESS = 3, TRACK_THREAD, PROCESS_PID = 1, PROCESS_NAME = 6 };

static sm_status set_name(sm_perfetto *r, sm_id_map *names, int64_t id, sm_slice name)
{
    if (!r->sink->options->labels || !name.size || id == SM_NULL)
        return SM_OK;
    sm_string_id string;
    SM_TRY(sm_profile_string(r->sink->profile, name, &string));
    return sm_id_map_set(names, (uint64_t)id, string.row);
}

sm_status sm_perfetto_read_process_tree(sm_perfetto *r, sm_slice bytes)
{
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        bool is_process = field.tag == SM_PROTO_BYTES(TREE_PROCESSES);
        if (!is_process && field.tag != SM_PROTO_BYTES(TREE_THREADS))
            continue;
        sm_perfetto_record task;
        SM_TRY(sm_perfetto_parse(r, sm_proto_bytes(&field), &task));
        sm_slice name;
        if (sm_perfetto_next(&task.all, is_process ? TREE_CMDLINE : TREE_THREAD_NAME, &name))
            SM_TRY(set_name(r, is_process ? &r->process_names : &r->thread_names,
                            sm_perfetto_id(&task, TREE_ID), name));
    }
    return sm_perfetto_check(r, message);
}

sm_status sm_perfetto_read_thread(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    s->pid = sm_perfetto_id(&record, THREAD_PID);
    s->tid = sm_perfetto_id(&record, THREAD_TID);
    if (sm_perfetto_has(&record, THREAD_REFERENCE_US))
        s->reference_ns = (int64_t)(sm_perfetto_number(&record, THREAD_REFERENCE_US) * 1000);
    return set_name(r, &r->thread_names, s->tid, sm_perfetto_bytes(&record, THREAD_NAME));
}

sm_status sm_perfetto_read_track(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes)
{
    sm_perfetto_record track, process;
    sm_perfetto_sequence other; /* a writer can describe the tracks of other threads too */
    SM_TRY(sm_perfetto_parse(r, bytes, &track));
    if (sm_perfetto_has(&track, TRACK_THREAD))
        return sm_perfetto_read_thread(r, s->has_thread_descriptor ? &other : s,
                                       sm_perfetto_bytes(&track, TRACK_THREAD));
    SM_TRY(sm_perfetto_parse(r, sm_perfetto_bytes(&track, TRACK_PROCESS), &process));
    return set_name(r, &r->process_names, sm_perfetto_id(&process, PROCESS_PID),
                    sm_perfetto_bytes(&process, PROCESS_NAME));
}

static sm_status intern_labels(sm_perfetto *r, const sm_perfetto_origin *of, bool with_names,
                               sm_labels_id *id)
{
    const sm_slice *texts = r->sink->profile->strings.at;
    uint32_t process = with_names ? sm_id_map_get(&r->process_names, (uint64_t)of->pid) : 0;
    uint32_t thread = with_names ? sm_id_map_get(&r->thread_names, (uint64_t)of->tid) : 0;
    return SM_SINK_LABELS(r->sink, id, SM_NUMBER_LABEL("pid", of->pid), SM_NUMBER_LABEL("tid", of->tid),
                          SM_NUMBER_LABEL("cpu_id", of->cpu), SM_TEXT_LABEL("process", texts[process]),
                          SM_TEXT_LABEL("thread", texts[thread]), SM_TEXT_LABEL("heap", texts[of->heap.row]),
                          SM_TEXT_LABEL("counter", texts[of->counter.row]));
}

sm_status sm_perfetto_labels(sm_perfetto *r, const sm_perfetto_origin *origin, sm_labels_id *labels)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&r->origins, origin, &row));
    if (row == r->labels_of_origin.count) {
        SM_TRY(intern_labels(r, origin, false, labels));
        SM_TRY(SM_VEC_PUSH(&r->labels_of_origin, *labels));
    }
    *labels = r->labels_of_origin.at[row];
    return SM_OK;
}

static sm_status replace(void *named, sm_profile *profile, sm_labels_id *set)
{
    (void)profile;
    set->row = sm_id_map_get(named, set->row);
    return SM_OK;
}

sm_status sm_perfetto_name_tasks(sm_perfetto *r)
{
    if (!r->process_names.count && !r->thread_names.count)
        return SM_OK;
    sm_id_map named = {0};
    sm_status status = SM_OK;
    for (uint32_t row = 0; !status && row < r->origins.count; row++) {
        sm_labels_id labels;
        status = intern_labels(r, &r->origins.at[row], true, &labels);
        status = status ? status : sm_id_map_set(&named, r->labels_of_origin.at[row].row, labels.row);
    }
    status = status ? status : sm_profile_replace_labels(r->sink->profile, replace, &named);
    sm_id_map_fini(&named);
    return status;
}
