/* Hashing content. */
#include "model/content_ids.h"

#include <endian.h>

void sm_hashed_number(sm_buffer *bytes, uint64_t number)
{
    uint64_t little = htole64(number);
    sm_buffer_add(bytes, (sm_slice){(const char *)&little, sizeof little});
}

void sm_hashed_string(sm_buffer *bytes, const sm_profile *profile, sm_string_id id)
{
    sm_hashed_number(bytes, sm_profile_text(profile, id).size);
    sm_buffer_add(bytes, sm_profile_text(profile, id));
}

uint64_t sm_hashed_take(sm_buffer *bytes)
{
    sm_slice all = sm_buffer_slice(bytes);
    bytes->count = 0;
    return sm_hash_bytes(all.at, all.size);
}

static uint64_t frame_id(sm_buffer *bytes, const sm_profile *profile, const sm_frame *frame)
{
    const sm_function *function = &profile->functions.at[frame->function.row];
    const sm_mapping *mapping = &profile->mappings.at[frame->mapping.row];
    const sm_string_id strings[] = {function->name, function->file, function->module, function->link_name,
                                    frame->file,    frame->level,   mapping->path,    mapping->build_id};
    const uint64_t numbers[] = {function->line, function->column,     frame->line,       frame->column,
                                frame->inlined, frame->folded,        frame->address,    mapping->start,
                                mapping->end,   mapping->file_offset, mapping->load_bias};
    for (size_t i = 0; i < SM_COUNT(strings); i++)
        sm_hashed_string(bytes, profile, strings[i]);
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        sm_hashed_number(bytes, numbers[i]);
    return sm_hashed_take(bytes);
}

static uint64_t label_id(sm_buffer *bytes, const sm_profile *profile, const sm_label *label)
{
    sm_hashed_string(bytes, profile, label->key);
    sm_hashed_string(bytes, profile, label->text);
    sm_hashed_string(bytes, profile, label->unit);
    sm_hashed_number(bytes, (uint64_t)label->number);
    return sm_hashed_take(bytes);
}

uint64_t sm_stack_content_id(uint64_t parent, uint64_t frame)
{
    const uint64_t pair[] = {htole64(parent), htole64(frame)};
    return sm_hash_bytes(pair, sizeof pair);
}

sm_status sm_content_ids_extend(sm_content_ids *ids, const sm_profile *profile)
{
    const size_t frames = ids->frames.count, stacks = ids->stacks.count, labels = ids->labels.count;
    SM_TRY(SM_VEC_COVER(&ids->frames, profile->frames.count));
    SM_TRY(SM_VEC_COVER(&ids->stacks, profile->stacks.count));
    SM_TRY(SM_VEC_COVER(&ids->labels, profile->labels.count));
    sm_buffer bytes = {0};
    for (size_t row = frames ? frames : 1; row < profile->frames.count; row++)
        ids->frames.at[row] = frame_id(&bytes, profile, &profile->frames.at[row]);
    for (size_t row = stacks ? stacks : 1; row < profile->stacks.count; row++) {
        sm_stack stack = profile->stacks.at[row];
        ids->stacks.at[row] =
            sm_stack_content_id(ids->stacks.at[stack.parent.row], ids->frames.at[stack.frame.row]);
    }
    for (size_t row = labels ? labels : 1; row < profile->labels.count; row++) {
        const sm_label *label = &profile->labels.at[row];
        ids->labels.at[row] = ids->labels.at[label->rest.row] + label_id(&bytes, profile, label);
    }
    sm_status status = bytes.status;
    sm_buffer_fini(&bytes);
    return status;
}

sm_status sm_content_ids_init(sm_content_ids *ids, const sm_profile *profile)
{
    *ids = (sm_content_ids){0};
    return sm_content_ids_extend(ids, profile);
}
