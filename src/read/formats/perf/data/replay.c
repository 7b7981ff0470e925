/* From records to the entries of a batch. */
#include "read/formats/perf/data/replay.h"

static inline sm_status share_maps(const sm_perf_replay *r, sm_perf_batch *batch, sm_perf_maps *maps,
                                   size_t *bytes)
{
    if (!maps || maps->batch == r->batch_number)
        return SM_OK;
    SM_TRY(SM_VEC_PUSH(&batch->maps, maps));
    maps->batch = r->batch_number;
    maps->users++;
    *bytes += maps->count * sizeof *maps->at;
    return SM_OK;
}

static inline sm_status share_block(const sm_perf_replay *r, sm_perf_batch *batch, sm_perf_block *block)
{
    if (block->batch == r->batch_number)
        return SM_OK;
    SM_TRY(SM_VEC_PUSH(&batch->blocks, block));
    block->batch = r->batch_number;
    block->users++;
    return SM_OK;
}

/* `task` and `cpu` are NULL if the record lacks them. The entry is the batch's next, but does not count yet.
 */
static inline sm_status begin_entry(sm_perf_replay *r, sm_perf_batch *batch, int64_t ns, const char *task,
                                    const char *cpu, sm_perf_thread **thread)
{
    int32_t pid = task ? (int32_t)sm_scan_u32(task) : SM_PERF_NO_ID;
    int32_t tid = task ? (int32_t)sm_scan_u32(task + 4) : SM_PERF_NO_ID;
    SM_TRY(sm_perf_tasks_find(&r->tasks, pid, tid, thread));
    SM_TRY(SM_VEC_RESERVE(&batch->entries, batch->entries.count + 1));
    sm_perf_entry *entry = &batch->entries.at[batch->entries.count];
    entry->ns = ns;
    entry->pid = pid;
    entry->tid = tid;
    entry->cpu = cpu ? (int32_t)sm_scan_u32(cpu) : SM_PERF_NO_ID;
    entry->comm = (*thread)->comm;
    entry->site_count = entry->walk = 0;
    return SM_OK;
}

/* With `{a,b}:S` a sample of the first event reads the counters of all. Each is a sample of what it gained.
 */
static sm_status add_counters(sm_perf_replay *r, sm_perf_batch *batch, sm_perf_entry entry)
{
    sm_perf_sample sample;
    sm_perf_sample_parse(entry.leader, entry.record, &sample);
    uint64_t format = entry.leader->raw.read_format;
    size_t id_at = format & PERF_FORMAT_GROUP
                       ? 8
                       : 8 + 8 * (size_t)__builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                                        PERF_FORMAT_TOTAL_TIME_RUNNING));
    for (size_t at = 0; at < sample.counters.size; at += sample.counter_bytes) {
        uint64_t count = sm_scan_word(sample.counters.at + at),
                 id = sm_scan_word(sample.counters.at + at + id_at);
        if (!(entry.attr = sm_perf_header_attr(r->order.header, id)))
            continue;
        /* A counter that children inherit counts for each thread apart. */
        id ^= entry.leader->raw.inherit ? (uint64_t)(uint32_t)entry.tid << 32 : 0;
        uint32_t row;
        SM_TRY(SM_DICT_INTERN(&r->counter_ids, &id, &row));
        SM_TRY(SM_VEC_COVER(&r->counts, (size_t)row + 1));
        entry.period = (int64_t)(count - r->counts.at[row]);
        r->counts.at[row] = count;
        if (entry.period > 0)
            SM_TRY(SM_VEC_PUSH(&batch->entries, entry));
    }
    return SM_OK;
}

static inline sm_status add_sample(sm_perf_replay *r, sm_perf_batch *batch, const sm_perf_timed *timed,
                                   size_t *bytes)
{
    const sm_perf_attr *attr = timed->attr;
    const sm_perf_places *at = &attr->in_sample;
    const char *record = timed->record;
    sm_perf_thread *thread;
    SM_TRY(begin_entry(r, batch, timed->ns, at->task ? record + at->task : NULL,
                       at->cpu ? record + at->cpu : NULL, &thread));
    const sm_perf_process *process = &r->tasks.processes.at[thread->process];
    SM_TRY(share_block(r, batch, timed->block));
    SM_TRY(share_maps(r, batch, process->maps, bytes));
    SM_TRY(share_maps(r, batch, r->tasks.kernel_maps, bytes));
    sm_perf_entry *entry = &batch->entries.at[batch->entries.count];
    entry->kind = SM_PERF_SAMPLE;
    entry->period =
        (int64_t)((at->period ? sm_scan_word(record + at->period) : attr->raw.sample_period) & INT64_MAX);
    entry->attr = entry->leader = attr;
    entry->record = record;
    entry->maps = process->maps;
    entry->kernel_maps = r->tasks.kernel_maps;
    entry->jit = process->jit;
    if (SM_UNLIKELY(attr->raw.sample_type & PERF_SAMPLE_READ) && attr->raw.read_format & PERF_FORMAT_ID)
        return add_counters(r, batch, *entry);
    batch->entries.count++;
    return SM_OK;
}

static sm_status add_change(sm_perf_replay *r, sm_perf_batch *batch, const sm_perf_timed *timed,
                            sm_perf_entry_kind kind, const char *task)
{
    sm_perf_thread *thread;
    if (!r->order.header->has_waits || (r->starts_at_exec && !r->tasks.has_seen_exec))
        return SM_OK;
    SM_TRY(begin_entry(r, batch, timed->ns, task, NULL, &thread));
    sm_perf_entry *entry = &batch->entries.at[batch->entries.count++];
    entry->kind = (uint8_t)kind;
    entry->is_preempted = sm_perf_record_misc(timed->record) & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    return SM_OK;
}

static sm_status replay_other(sm_perf_replay *r, sm_perf_batch *batch, const sm_perf_timed *timed)
{
    const char *record = timed->record;
    uint32_t type = sm_perf_record_type(record);
    unsigned misc = sm_perf_record_misc(record);
    if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
        size_t place = timed->attr->in_ending.task;
        return add_change(r, batch, timed,
                          misc & PERF_RECORD_MISC_SWITCH_OUT ? SM_PERF_SWITCH_OUT : SM_PERF_SWITCH_IN,
                          place ? record + sm_perf_record_size(record) - place : NULL);
    }
    SM_TRY(sm_perf_tasks_apply(&r->tasks, timed));
    if (type == PERF_RECORD_COMM && misc & PERF_RECORD_MISC_COMM_EXEC)
        return add_change(r, batch, timed, SM_PERF_THREAD_START, record + 8);
    if (type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT)
        return SM_OK;
    const uint32_t task[] = {sm_scan_u32(record + 8), sm_scan_u32(record + 16)};
    return add_change(r, batch, timed, type == PERF_RECORD_FORK ? SM_PERF_THREAD_START : SM_PERF_THREAD_END,
                      (const char *)task);
}

static void release_maps(sm_perf_batch *batch)
{
    while (batch->maps.count)
        sm_perf_maps_release(batch->maps.at[--batch->maps.count]);
}

sm_status sm_perf_replay_fill(sm_perf_replay *r, sm_perf_batch *batch, bool *is_last, sm_error *error)
{
    release_maps(batch);
    while (batch->blocks.count)
        sm_perf_block_release(&r->blocks, batch->blocks.at[--batch->blocks.count]);
    batch->entries.count = 0;
    r->batch_number++;
    for (size_t bytes = 0; bytes < 2 * r->blocks.read_bytes;) {
        const sm_perf_timed *timed;
        SM_TRY(sm_perf_order_next(&r->order, &timed, error));
        if ((*is_last = !timed))
            break;
        bytes += sm_perf_record_size(timed->record) + sizeof(sm_perf_entry);
        if (sm_perf_record_type(timed->record) != PERF_RECORD_SAMPLE)
            SM_TRY(replay_other(r, batch, timed));
        else if (!r->starts_at_exec || r->tasks.has_seen_exec)
            SM_TRY(add_sample(r, batch, timed, &bytes));
        sm_perf_block_release(&r->blocks, timed->block);
    }
    batch->done_bytes = 0;
    for (size_t i = 0; i < r->order.source_count; i++) {
        const sm_perf_records *records = &r->order.sources[i].records;
        batch->done_bytes += records->input->is_plain ? records->read_offset : records->input->bytes_read;
    }
    return SM_OK;
}

void sm_perf_replay_fini(sm_perf_replay *r)
{
    sm_perf_tasks_fini(&r->tasks);
    sm_perf_order_fini(&r->order);
    sm_perf_blocks_fini(&r->blocks);
    SM_DICT_FINI(&r->counter_ids);
    SM_VEC_FINI(&r->counts);
}

void sm_perf_batch_fini(sm_perf_batch *batch)
{
    release_maps(batch);
    SM_VEC_FINI(&batch->entries);
    SM_VEC_FINI(&batch->sites);
    SM_VEC_FINI(&batch->blocks);
    SM_VEC_FINI(&batch->maps);
}
