/* Beginning and merging shards. */
#include "read/shard.h"

/* Past this a shard starts afresh, which bounds its memory on input that never repeats itself. */
enum { MAX_ROWS = 1 << 20, MAX_TEXT_BYTES = 32 << 20 };

void sm_shard_fini(sm_shard *shard)
{
    if (!shard->log.is_borrowing)
        sm_profile_free(shard->sink.profile);
    sm_sink_fini(&shard->sink);
    SM_VEC_FINI(&shard->log.entries);
    SM_VEC_FINI(&shard->log.values);
    SM_VEC_FINI(&shard->log.frames);
    SM_VEC_FINI(&shard->numbered);
    sm_importer_fini(&shard->importer);
    SM_VEC_FINI(&shard->stacks);
    *shard = (sm_shard){0};
}

static bool is_full(const sm_profile *profile)
{
    return (size_t)profile->stacks.count + profile->frames.count + profile->labels.count > MAX_ROWS ||
           profile->strings.bytes.held_bytes > MAX_TEXT_BYTES;
}

sm_status sm_shard_begin(sm_shard *shard, const sm_sink *sink, bool *is_new)
{
    sm_sink *own = &shard->sink;
    if (own->profile && !shard->log.is_borrowing && (is_full(own->profile) || shard->log.numbered > MAX_ROWS))
        sm_shard_fini(shard);
    *is_new = !own->profile;
    if (*is_new) {
        shard->log.is_borrowing = sink->is_scratch && sink->options->threads == 1;
        *own = (sm_sink){shard->log.is_borrowing ? sink->profile : sm_profile_new(), sink->options,
                         sink->name, &shard->error, .log = &shard->log};
        shard->importer = (sm_importer){own->profile, .to = sink->profile};
    }
    own->place = own->budget_bytes = own->charged_steps = own->frames.count = 0;
    shard->log.entries.count = shard->log.values.count = shard->log.frames.count = 0;
    shard->status = SM_OK;
    return own->profile ? SM_OK : SM_ERR_MEMORY;
}

/* Hot. */
static inline sm_status import_frame(sm_shard *shard, sm_frame_id *frame)
{
    const sm_u32_vec *known = &shard->importer.frames;
    if (SM_UNLIKELY(frame->row >= known->count || !known->at[frame->row]))
        return sm_import_frame(&shard->importer, frame);
    frame->row = known->at[frame->row] - 1;
    return SM_OK;
}

static sm_status copy_stack(sm_shard *shard, sm_sink *sink, sm_stack_id from, uint32_t *to)
{
    const sm_stack *stacks = shard->sink.profile->stacks.at;
    for (; from.row; from = stacks[from.row].parent) {
        sm_frame_id frame = stacks[from.row].frame;
        SM_TRY(import_frame(shard, &frame));
        SM_TRY(sm_sink_push(sink, frame));
    }
    SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, &from));
    *to = from.row;
    return SM_OK;
}

/* Moves `*at` past the stack. */
static sm_status copy_numbered(sm_shard *shard, sm_sink *sink, uint32_t **at)
{
    uint32_t count = **at, *frames = *at + 1;
    *at = frames + count;
    for (uint32_t i = 0; i < count; i++) {
        sm_frame_id frame = {frames[i]};
        SM_TRY(import_frame(shard, &frame));
        frames[i] = frame.row;
    }
    sm_stack_id stack;
    SM_TRY(sm_stack_path_intern(&sink->path, sink->profile, frames, count, &stack));
    return SM_VEC_PUSH(&shard->numbered, stack.row);
}

static inline sm_status translate(sm_shard *shard, sm_sink *sink, sm_sink_entry *entry, sm_decimal *values,
                                  uint32_t **listed)
{
    sm_stack_id *stack = &entry->event.stack;
    if (stack->row >= SM_FIRST_NUMBERED_STACK) {
        uint32_t number = stack->row - SM_FIRST_NUMBERED_STACK;
        if (number == shard->numbered.count)
            SM_TRY(copy_numbered(shard, sink, listed));
        stack->row = shard->numbered.at[number];
    } else {
        uint32_t *known = &shard->stacks.at[stack->row];
        if (!*known)
            SM_TRY(copy_stack(shard, sink, *stack, known));
        stack->row = *known;
    }
    if (entry->event.labels.row)
        SM_TRY(sm_import_labels(&shard->importer, &entry->event.labels));
    for (size_t i = 0; i < entry->type->values.count; i++) {
        if (!entry->type->values.at[i].is_string || values[i].digits == SM_NULL)
            continue;
        sm_string_id text = {(uint32_t)values[i].digits};
        SM_TRY(sm_import_string(&shard->importer, &text));
        values[i].digits = text.row;
    }
    return SM_OK;
}

sm_status sm_shard_merge(sm_shard *shard, sm_sink *sink, uint64_t first_place, sm_route_sample *route,
                         void *context)
{
    if (!shard->log.is_borrowing)
        SM_TRY(SM_VEC_COVER(&shard->stacks, shard->sink.profile->stacks.count));
    SM_TRY(SM_VEC_RESERVE(&shard->log.values, 1));
    sm_decimal *values = shard->log.values.at;
    uint32_t *listed = shard->log.frames.at;
    for (size_t i = 0; i < shard->log.entries.count; i++) {
        sm_sink_entry *entry = &shard->log.entries.at[i];
        sink->place = first_place + entry->place;
        if (!entry->type) {
            SM_TRY(sm_sink_damage(sink, entry->damage));
            continue;
        }
        if (!shard->log.is_borrowing)
            SM_TRY(translate(shard, sink, entry, values, &listed));
        SM_TRY(route ? route(context, sink, entry->type, &entry->event, values)
                     : sm_sink_decimal_sample(sink, entry->type, &entry->event, values));
        values += entry->type->values.count;
    }
    sink->place = first_place + shard->sink.place;
    return shard->status && shard->status != SM_ERR_MEMORY
               ? sm_sink_fail(sink, shard->status, "%s", shard->error.message)
               : shard->status;
}
