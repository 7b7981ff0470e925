/* Writing the dictionaries. What this process has sent before is left out. */
#include "store/clickhouse/dictionaries.h"

enum { MOST_REMEMBERED = 1 << 22 };

typedef struct sending {
    sm_ch *ch;
    const sm_batch *batch;
    const sm_content_ids *ids;
    uint32_t week;
    uint64_t partition; /* a hash of service and week */
    uint32_t *depths;   /* by stack */
    sm_buffer kinds, frames, stacks;
} sending;

/* The depth of the parent of a row at this depth: the last of 0, 8, 16 ... 64, 80 ... 128, 160 ... below it.
 * Steps that grow keep the number of levels, each of which is a query, small for any depth. */
static uint32_t cut_below(uint32_t depth, uint8_t *level)
{
    uint64_t cut = 0, step = 8;
    for (*level = 0; cut + step < depth; ++*level) {
        cut += step;
        if (cut == 8 * step)
            step *= 2;
    }
    return (uint32_t)cut;
}

static sm_status claim(sending *send, sm_ch_table table, uint64_t id, bool *is_new)
{
    uint64_t parts[] = {send->partition, table, id}, key = sm_hash_bytes(parts, sizeof parts);
    uint32_t row, count = send->ch->sent.count;
    SM_TRY(SM_DICT_INTERN(&send->ch->sent, &key, &row));
    *is_new = row == count;
    return SM_OK;
}

static void put_string(sm_buffer *rows, const sm_profile *profile, sm_string_id id)
{
    sm_row_put_text(rows, sm_profile_text(profile, id));
}

static sm_status add_kind(sending *send)
{
    const sm_profile *profile = send->batch->profile;
    bool is_new;
    SM_TRY(claim(send, SM_CH_KINDS, send->batch->kind, &is_new));
    if (!is_new)
        return SM_OK;
    sm_row_put_u64(&send->kinds, send->batch->kind);
    sm_row_put_length(&send->kinds, profile->metrics.count);
    for (size_t i = 0; i < profile->metrics.count; i++)
        put_string(&send->kinds, profile, profile->metrics.at[i].name);
    sm_row_put_length(&send->kinds, profile->metrics.count);
    for (size_t i = 0; i < profile->metrics.count; i++)
        put_string(&send->kinds, profile, profile->metrics.at[i].unit);
    sm_buffer file = {0};
    sm_status status = sm_kind_encode(profile, &file);
    sm_row_put_text(&send->kinds, sm_buffer_slice(&file));
    sm_buffer_fini(&file);
    return status;
}

static sm_status add_frame(sending *send, sm_frame_id id)
{
    bool is_new;
    SM_TRY(claim(send, SM_CH_FRAMES, send->ids->frames.at[id.row], &is_new));
    if (!is_new)
        return SM_OK;
    const sm_profile *profile = send->batch->profile;
    const sm_frame *frame = &profile->frames.at[id.row];
    const sm_function *function = &profile->functions.at[frame->function.row];
    const sm_mapping *mapping = &profile->mappings.at[frame->mapping.row];
    sm_buffer *rows = &send->frames;
    sm_row_put_text(rows, send->batch->service);
    sm_row_put_u32(rows, send->week);
    sm_row_put_u64(rows, send->ids->frames.at[id.row]);
    put_string(rows, profile, function->name);
    put_string(rows, profile, function->file);
    put_string(rows, profile, function->module);
    put_string(rows, profile, function->link_name);
    sm_row_put_u32(rows, function->line);
    sm_row_put_u32(rows, function->column);
    put_string(rows, profile, frame->file);
    sm_row_put_u32(rows, frame->line);
    sm_row_put_u32(rows, frame->column);
    put_string(rows, profile, frame->level);
    sm_row_put_u8(rows, (uint8_t)frame->inlined);
    sm_row_put_u8(rows, (uint8_t)frame->folded);
    sm_row_put_u64(rows, frame->address);
    put_string(rows, profile, mapping->path);
    put_string(rows, profile, mapping->build_id);
    sm_row_put_u64(rows, mapping->start);
    sm_row_put_u64(rows, mapping->end);
    sm_row_put_u64(rows, mapping->file_offset);
    sm_row_put_u64(rows, mapping->load_bias);
    return rows->status;
}

/* Writes the row of `*stack`, and moves on to its parent. */
static sm_status add_stack_row(sending *send, uint32_t *stack)
{
    const sm_stack *stacks = send->batch->profile->stacks.at;
    sm_buffer *rows = &send->stacks;
    uint8_t level;
    size_t count = send->depths[*stack] - cut_below(send->depths[*stack], &level);
    sm_row_put_text(rows, send->batch->service);
    sm_row_put_u32(rows, send->week);
    sm_row_put_u8(rows, level);
    sm_row_put_u64(rows, send->ids->stacks.at[*stack]);
    sm_row_put_length(rows, count);
    if (!sm_buffer_room(rows, count * sizeof(uint64_t)))
        return SM_ERR_MEMORY;
    for (size_t i = count; i--; *stack = stacks[*stack].parent.row) {
        sm_frame_id frame = stacks[*stack].frame;
        memcpy(rows->at + rows->count + i * sizeof(uint64_t), &send->ids->frames.at[frame.row],
               sizeof(uint64_t));
        SM_TRY(add_frame(send, frame));
    }
    rows->count += count * sizeof(uint64_t);
    sm_row_put_u64(rows, send->ids->stacks.at[*stack]);
    return rows->status;
}

static sm_status add_stack(sending *send, uint32_t stack)
{
    while (stack) {
        bool is_new;
        SM_TRY(claim(send, SM_CH_STACKS, send->ids->stacks.at[stack], &is_new));
        if (!is_new)
            break;
        SM_TRY(add_stack_row(send, &stack));
    }
    return SM_OK;
}

static sm_status send_all(sending *send, const sm_u32_vec *stacks, sm_error *error)
{
    const sm_profile *profile = send->batch->profile;
    send->depths = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    if (!send->depths)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        send->depths[row] = send->depths[profile->stacks.at[row].parent.row] + 1;
    SM_TRY(add_kind(send));
    for (size_t i = 0; i < stacks->count; i++)
        SM_TRY(add_stack(send, stacks->at[i]));
    SM_TRY(sm_ch_insert(send->ch, SM_CH_KINDS, "id, metrics, units, description", &send->kinds, error));
    SM_TRY(sm_ch_insert(send->ch, SM_CH_FRAMES, "service, week, " SM_CH_FRAME_COLUMNS, &send->frames, error));
    return sm_ch_insert(send->ch, SM_CH_STACKS, "service, week, level, id, frames, parent", &send->stacks,
                        error);
}

sm_status sm_ch_send_dictionaries(sm_ch *ch, const sm_batch *batch, const sm_content_ids *ids, uint32_t week,
                                  const sm_u32_vec *stacks, sm_error *error)
{
    sending send = {.ch = ch, .batch = batch, .ids = ids, .week = week};
    send.partition = sm_hash_bytes(batch->service.at, batch->service.size) + week;
    sm_status status = send_all(&send, stacks, error);
    /* Rows are noted as sent before they are, so after a failure nothing is known. */
    if (status || ch->sent.count > MOST_REMEMBERED)
        SM_DICT_FINI(&ch->sent);
    free(send.depths);
    sm_buffer_fini(&send.kinds);
    sm_buffer_fini(&send.frames);
    sm_buffer_fini(&send.stacks);
    return status;
}
