/* Looking samples up in batches. */
#include "read/formats/perf/queue.h"

enum { NAME_WORDS = 2, TASK_WORDS = 6 };

static size_t head_words(const sm_read_options *options)
{
    return NAME_WORDS + (options->labels || options->perf.pid || options->perf.tid ? TASK_WORDS : 0);
}

static sm_status find_row(sm_perf_queue *queue, sm_sink *sink, size_t i, uint32_t *meaning)
{
    const sm_perf_sample *sample = &queue->waiting[i];
    size_t first = (i ? queue->key_ends[i - 1] : 0) + head_words(sink->options);
    const sm_u32_vec sites = {.at = queue->keys.at + first, .count = queue->key_ends[i] - first};
    sm_stack_id stack;
    SM_TRY(sm_perf_frames_stack(&queue->frames, sink, sm_profile_text(sink->profile, sample->comm),
                                &sample->fields, &sites, &stack));
    SM_TRY(sm_perf_totals_row(&queue->totals, sink, stack, sample->comm, sample->event, &sample->fields,
                              meaning));
    ++*meaning;
    return SM_OK;
}

static sm_status add_rows(sm_perf_queue *queue, sm_sink *sink, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sm_perf_key key = queue->totals.keys.at[queue->seen.meanings.at[words[i]] - 1];
        SM_TRY(SM_VEC_PUSH(&queue->rows.waiting, (sm_perf_row){queue->waiting[i].fields, key}));
    }
    if (!sm_perf_totals_is_settled(&queue->totals, sink))
        return SM_OK;
    SM_TRY(sm_perf_totals_declare(&queue->totals, sink));
    return sm_perf_rows_flush(&queue->rows, &queue->totals, sink);
}

static sm_status flush(sm_perf_queue *queue, sm_sink *sink)
{
    sm_slice keys[SM_PERF_QUEUE_SIZE];
    uint32_t words[SM_PERF_QUEUE_SIZE];
    size_t count = queue->count;
    if (!count)
        return SM_OK;
    for (size_t i = 0, start = 0; i < count; start = queue->key_ends[i++])
        keys[i] =
            sm_slice_between((char *)(queue->keys.at + start), (char *)(queue->keys.at + queue->key_ends[i]));
    sm_local_interner_begin(&queue->seen);
    SM_TRY(sm_pool_intern_all(&queue->seen.words, keys, count, words));
    SM_TRY(sm_local_interner_end(&queue->seen));
    for (size_t i = 0; i < count; i++) {
        uint32_t *meaning = &queue->seen.meanings.at[words[i]];
        if (!*meaning)
            SM_TRY(find_row(queue, sink, i, meaning));
        SM_TRY(sm_perf_totals_add(&queue->totals, sink, *meaning - 1, queue->waiting[i].fields.period));
    }
    queue->count = queue->keys.count = 0;
    return sink->options->events >= SM_EVENTS_FILTER ? add_rows(queue, sink, words, count) : SM_OK;
}

sm_status sm_perf_queue_add(sm_perf_queue *queue, sm_sink *sink, const sm_perf_sample *sample,
                            const sm_u32_vec *sites)
{
    sm_u32_vec *keys = &queue->keys;
    size_t head = head_words(sink->options);
    SM_TRY(SM_VEC_RESERVE(keys, keys->count + NAME_WORDS + TASK_WORDS + sites->count));
    uint32_t *key = keys->at + keys->count;
    const int64_t task[TASK_WORDS / 2] = {sample->fields.pid, sample->fields.tid, sample->fields.cpu};
    key[0] = sample->comm.row;
    key[1] = sample->event.row;
    memcpy(key + NAME_WORDS, task, sizeof task);
    if (sites->count)
        memcpy(key + head, sites->at, sites->count * sizeof *key);
    queue->waiting[queue->count] = *sample;
    queue->key_ends[queue->count++] = keys->count += head + sites->count;
    return queue->count == SM_PERF_QUEUE_SIZE ? flush(queue, sink) : SM_OK;
}

sm_status sm_perf_queue_finish(sm_perf_queue *queue, sm_sink *sink)
{
    SM_TRY(flush(queue, sink));
    SM_TRY(sm_perf_totals_emit(&queue->totals, sink));
    if (sink->options->events)
        SM_TRY(sm_perf_rows_flush(&queue->rows, &queue->totals, sink));
    if (sink->options->events == SM_EVENTS_COUNT)
        sink->profile->tables.at[queue->rows.table].dropped = queue->totals.sample_count;
    return SM_OK;
}

void sm_perf_queue_fini(sm_perf_queue *queue)
{
    sm_perf_frames_fini(&queue->frames);
    sm_perf_totals_fini(&queue->totals);
    sm_perf_rows_fini(&queue->rows);
    SM_VEC_FINI(&queue->keys);
    sm_local_interner_fini(&queue->seen);
}
