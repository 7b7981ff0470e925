/* Joining the chunks of a CPU profile. */
#include "read/formats/trace_event/chunks.h"

void sm_trace_profile_fini(sm_trace_profile *profile)
{
    sm_v8_profile_fini(&profile->v8);
    SM_VEC_FINI(&profile->chunks);
}

static sm_status find_row(sm_v8_tree *tree, const sm_v8_tree *chunk, uint32_t chunk_row, uint32_t *row)
{
    const sm_v8_node *node = &chunk->nodes.at[chunk_row];
    return sm_v8_tree_row(tree, node->id, node->place, row);
}

static sm_status add_nodes(sm_v8_tree *tree, sm_sink *sink, const sm_v8_tree *chunk)
{
    for (uint32_t i = 0; i < chunk->nodes.count; i++) {
        const sm_v8_node *node = &chunk->nodes.at[i];
        uint32_t row, parent;
        SM_TRY(find_row(tree, chunk, i, &row));
        if (node->is_defined)
            SM_TRY(sm_v8_tree_define(tree, sink, row, node->frame, 0, node->place));
        if (node->parent != SM_V8_NO_NODE) {
            SM_TRY(find_row(tree, chunk, node->parent, &parent));
            SM_TRY(sm_v8_tree_link(tree, sink, parent, row, node->place));
        }
    }
    return SM_OK;
}

sm_status sm_trace_profile_add(sm_trace_profile *profile, sm_sink *sink, const sm_v8_profile *chunk,
                               int64_t ts_ns)
{
    sm_v8_profile *whole = &profile->v8;
    /* A trace's buffer can overflow and lose chunks. */
    whole->tree.may_have_gaps = true;
    SM_TRY(add_nodes(&whole->tree, sink, &chunk->tree));
    if (chunk->times_us.count != chunk->samples.count)
        SM_TRY(sm_sink_damage(sink, &sm_v8_damage_sample_times));
    if (!chunk->samples.count)
        return SM_OK;
    SM_TRY(
        SM_VEC_PUSH(&profile->chunks, (sm_trace_chunk){ts_ns, whole->samples.count, chunk->samples.count}));
    for (size_t i = 0; i < chunk->samples.count; i++) {
        uint32_t row;
        SM_TRY(find_row(&whole->tree, &chunk->tree, chunk->samples.at[i], &row));
        SM_TRY(SM_VEC_PUSH(&whole->samples, row));
        SM_TRY(SM_VEC_PUSH(&whole->times_us, i < chunk->times_us.count ? chunk->times_us.at[i] : 0));
    }
    return SM_OK;
}

static int compare_chunks(const void *left, const void *right)
{
    const sm_trace_chunk *a = left, *b = right;
    return a->ts_ns != b->ts_ns ? SM_ORDER(a->ts_ns, b->ts_ns) : SM_ORDER(a->first, b->first);
}

sm_status sm_trace_profile_order(sm_trace_profile *profile)
{
    if (profile->chunks.count < 2)
        return SM_OK;
    qsort(profile->chunks.at, profile->chunks.count, sizeof *profile->chunks.at, compare_chunks);
    sm_v8_profile *whole = &profile->v8;
    size_t count = whole->samples.count, done = 0;
    uint32_t *samples = SM_NEW_ARRAY(uint32_t, count);
    int64_t *times = SM_NEW_ARRAY(int64_t, count);
    if (!samples || !times) {
        free(samples);
        free(times);
        return SM_ERR_MEMORY;
    }
    for (size_t i = 0; i < profile->chunks.count; i++) {
        sm_trace_chunk chunk = profile->chunks.at[i];
        memcpy(samples + done, whole->samples.at + chunk.first, chunk.count * sizeof *samples);
        memcpy(times + done, whole->times_us.at + chunk.first, chunk.count * sizeof *times);
        done += chunk.count;
    }
    SM_VEC_FINI(&whole->samples);
    SM_VEC_FINI(&whole->times_us);
    whole->samples = (sm_u32_vec){samples, count, count};
    whole->times_us = (sm_i64_vec){times, count, count};
    return SM_OK;
}
