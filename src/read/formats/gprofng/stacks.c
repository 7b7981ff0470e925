/* Reads stacks, and follows their links.
 *
 *     frame packet: u16 size, u16 type, u32 header size, u64 key, then records
 *     record:       u32 size, u32 kind, u64 piece id, addresses
 *     piece packet: u16 size, u16 type, u32 flags, u64 piece id, addresses
 *
 * If the top bit of the kind or the flags is set, the last address is the id of the next piece. */
#include "read/formats/gprofng/stacks.h"

#include "read/formats/gprofng/packets.h"

enum { FRAME_PACKET = 11, PIECE_PACKET = 17, NATIVE_STACK = 1, HEADER_BYTES = 16, WORD_BYTES = 8 };
#define LINKED 0x80000000U

static const sm_damage_kind missing_stack = {
    "missing_stack", "data.frameinfo lacks all or part of an event's stack; it has the frames that are known",
    false};
static const sm_damage_kind stack_loop = {
    "stack_loop", "the links of a stack in data.frameinfo form a loop; it was followed once", false};

/* `record` has a header, and the kind or flags and the id are at the same places in both forms. */
static sm_status add_piece(sm_gprofng_stacks *stacks, sm_slice record)
{
    uint64_t id = sm_gprofng_u64(record.at + 8);
    const char *words = record.at + HEADER_BYTES;
    sm_gprofng_piece piece = {.first = stacks->addresses.count,
                              .count = (record.size - HEADER_BYTES) / WORD_BYTES};
    /* An empty record refers to a piece that is stored elsewhere. */
    if (!piece.count)
        return SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&stacks->piece_ids, &id, &row));
    if (row < stacks->pieces.count)
        return SM_OK;
    if (sm_gprofng_u32(record.at + 4) & LINKED)
        piece.link = sm_gprofng_u64(words + --piece.count * WORD_BYTES);
    for (size_t i = 0; i < piece.count; i++)
        SM_TRY(SM_VEC_PUSH(&stacks->addresses, (int64_t)sm_gprofng_u64(words + i * WORD_BYTES)));
    return SM_VEC_PUSH(&stacks->pieces, piece);
}

static sm_status add_frame_packet(sm_gprofng_stacks *stacks, sm_slice packet)
{
    uint64_t key = sm_gprofng_u64(packet.at + 8);
    int64_t id = 0;
    size_t at = sm_gprofng_u32(packet.at + 4);
    while (at >= HEADER_BYTES && at + HEADER_BYTES <= packet.size) {
        sm_slice record = {packet.at + at, sm_gprofng_u32(packet.at + at)};
        if (record.size < HEADER_BYTES || record.size > packet.size - at)
            break;
        if ((sm_gprofng_u32(record.at + 4) & ~LINKED) == NATIVE_STACK) {
            id = (int64_t)sm_gprofng_u64(record.at + 8);
            SM_TRY(add_piece(stacks, record));
        }
        at += record.size;
    }
    if (at != packet.size)
        return sm_sink_damage(stacks->space->sink, &sm_gprofng_damage_bad_packet);
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&stacks->keys, &key, &row));
    return row < stacks->piece_of_key.count ? SM_OK : SM_VEC_PUSH(&stacks->piece_of_key, id);
}

static sm_status join(void *context, const sm_gprofng_chunk *chunk)
{
    sm_gprofng_stacks *stacks = context;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        const char *at = chunk->bytes.at + chunk->packets.at[i];
        sm_slice packet = {at, sm_gprofng_u16(at)};
        stacks->space->sink->place = chunk->offset + chunk->packets.at[i];
        if (sm_gprofng_u16(at + 2) == FRAME_PACKET)
            SM_TRY(add_frame_packet(stacks, packet));
        else if (sm_gprofng_u16(at + 2) == PIECE_PACKET)
            SM_TRY(add_piece(stacks, packet));
    }
    return SM_OK;
}

sm_status sm_gprofng_stacks_read(sm_gprofng_stacks *stacks)
{
    sm_sink *sink = stacks->space->sink;
    sm_gprofng_walk walk = {.context = stacks, .least_size = HEADER_BYTES, .join = join};
    sm_gprofng_file file;
    sm_status status = sm_gprofng_file_open(sink, &file);
    if (!status)
        status = sm_gprofng_walk_file(sink, &file, &walk);
    sm_gprofng_file_close(&file);
    return status;
}

/* Sets `chain` to the rows of a stack's pieces, from the leaf's on. */
static sm_status follow_links(sm_gprofng_stacks *stacks, uint64_t key)
{
    sm_sink *sink = stacks->space->sink;
    stacks->chain.count = 0;
    stacks->walks++;
    uint32_t row = SM_DICT_FIND(&stacks->keys, &key);
    if (row == SM_DICT_MISSING)
        return key ? sm_sink_damage(sink, &missing_stack) : SM_OK;
    for (uint64_t id = (uint64_t)stacks->piece_of_key.at[row]; id; id = stacks->pieces.at[row].link) {
        if ((row = SM_DICT_FIND(&stacks->piece_ids, &id)) == SM_DICT_MISSING)
            return sm_sink_damage(sink, &missing_stack);
        if (stacks->pieces.at[row].visit == stacks->walks)
            return sm_sink_damage(sink, &stack_loop);
        stacks->pieces.at[row].visit = stacks->walks;
        SM_TRY(SM_VEC_PUSH(&stacks->chain, row));
    }
    return SM_OK;
}

sm_status sm_gprofng_stacks_resolve(sm_gprofng_stacks *stacks, uint64_t key, uint32_t epoch,
                                    sm_stack_id *stack)
{
    sm_profile *profile = stacks->space->sink->profile;
    SM_TRY(follow_links(stacks, key));
    *stack = SM_STACK_ROOT;
    for (size_t link = stacks->chain.count, depth = 0; link--;) {
        const sm_gprofng_piece *piece = &stacks->pieces.at[stacks->chain.at[link]];
        depth += piece->count;
        SM_TRY(sm_sink_check_depth(stacks->space->sink, depth));
        SM_TRY(sm_sink_charge(stacks->space->sink, 1 + piece->count));
        for (size_t i = piece->count; i--;) {
            sm_frame_id frame;
            SM_TRY(sm_gprofng_space_frame(stacks->space, (uint64_t)stacks->addresses.at[piece->first + i],
                                          epoch, &frame));
            /* gprofng charges the jump through the linker's table to the caller. */
            if (link || i || !sm_slice_is(sm_profile_frame_name(profile, frame), "@plt"))
                SM_TRY(sm_profile_stack(profile, *stack, frame, stack));
        }
    }
    return SM_OK;
}

void sm_gprofng_stacks_fini(sm_gprofng_stacks *stacks)
{
    SM_VEC_FINI(&stacks->addresses);
    SM_DICT_FINI(&stacks->piece_ids);
    SM_DICT_FINI(&stacks->keys);
    SM_VEC_FINI(&stacks->pieces);
    SM_VEC_FINI(&stacks->piece_of_key);
    SM_VEC_FINI(&stacks->chain);
}
