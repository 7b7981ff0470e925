/* Reads data.frameinfo, where each stack is stored once under the key that events give, and resolves each
 * once for all the events that share it.
 *
 *     frame packet: u16 size, u16 type, u32 header size, u64 key, then records
 *     record:       u32 size, u32 kind, u64 piece id, addresses
 *     piece packet: u16 size, u16 type, u32 flags, u64 piece id, addresses
 *
 * If the top bit of the kind or the flags is set, the last address is the id of the next piece. */
#include "read/formats/gprofng/experiment.h"

enum { FRAME_PACKET = 11, PIECE_PACKET = 17, NATIVE_STACK = 1, HEADER_BYTES = 16, WORD_BYTES = 8 };
#define LINKED 0x80000000U
/* Marks that the collector puts in place of the outermost address. */
#define TRUNCATED_STACK ((uint64_t)-2)
#define UNWIND_FAILED ((uint64_t)-3)

static const sm_damage_kind missing_stack = {
    "missing_stack", "data.frameinfo lacks all or part of an event's stack; it has the frames that are known",
    false};
static const sm_damage_kind stack_loop = {
    "stack_loop", "the links of a stack in data.frameinfo form a loop; it was followed once", false};

/* Addresses, leaf first, which another piece may continue toward the root. A key stands for an empty one. */
typedef struct sm_gprofng_piece {
    size_t first, count; /* in `addresses` */
    uint64_t link;       /* 0: none */
    uint64_t visit;      /* the last site whose stack passed here, plus one */
} sm_gprofng_piece;

/* `record` has a header, and the kind or flags and the id are at the same places in both forms. */
static sm_status add_piece(sm_gprofng_process *p, sm_slice record)
{
    uint64_t id = sm_scan_word(record.at + 8);
    const char *words = record.at + HEADER_BYTES;
    sm_gprofng_piece piece = {.first = p->addresses.count,
                              .count = (record.size - HEADER_BYTES) / WORD_BYTES};
    /* An empty record refers to a piece that is stored elsewhere. */
    if (!piece.count || sm_id_map_get(&p->piece_rows, id))
        return SM_OK;
    if (sm_gprofng_u32(record.at + 4) & LINKED)
        piece.link = sm_scan_word(words + --piece.count * WORD_BYTES);
    for (size_t i = 0; i < piece.count; i++)
        SM_TRY(SM_VEC_PUSH(&p->addresses, sm_scan_word(words + i * WORD_BYTES)));
    SM_TRY(SM_VEC_PUSH(&p->pieces, piece));
    return sm_id_map_set(&p->piece_rows, id, (uint32_t)p->pieces.count);
}

static sm_status read_packet(void *process, const char *start)
{
    sm_gprofng_process *p = process;
    sm_slice packet = {start, sm_gprofng_u16(start)};
    if (sm_gprofng_u16(start + 2) != FRAME_PACKET)
        return sm_gprofng_u16(start + 2) == PIECE_PACKET ? add_piece(p, packet) : SM_OK;
    uint64_t key = sm_scan_word(packet.at + 8), id = 0;
    size_t at = sm_gprofng_u32(packet.at + 4);
    while (at >= HEADER_BYTES && at + HEADER_BYTES <= packet.size) {
        sm_slice record = {packet.at + at, sm_gprofng_u32(packet.at + at)};
        if (record.size < HEADER_BYTES || record.size > packet.size - at)
            break;
        if ((sm_gprofng_u32(record.at + 4) & ~LINKED) == NATIVE_STACK) {
            id = sm_scan_word(record.at + 8);
            SM_TRY(add_piece(p, record));
        }
        at += record.size;
    }
    if (at != packet.size)
        return sm_sink_damage(p->sink, &sm_gprofng_damage_bad_packet);
    if (sm_id_map_get(&p->key_rows, key))
        return SM_OK;
    SM_TRY(SM_VEC_PUSH(&p->pieces, (sm_gprofng_piece){.link = id}));
    return sm_id_map_set(&p->key_rows, key, (uint32_t)p->pieces.count);
}

sm_status sm_gprofng_read_stacks(sm_gprofng_process *process)
{
    return sm_gprofng_walk_file(process->sink,
                                &(sm_gprofng_walk){process, 0, HEADER_BYTES, .read = read_packet});
}

static sm_status push_address(sm_gprofng_process *p, uint64_t address, int64_t ts, bool is_leaf)
{
    sm_frame_id frame;
    SM_TRY(sm_address_space_frame(&p->space, address, ts, &frame));
    if (!frame.row) {
        const char *name = address == TRUNCATED_STACK ? "<Truncated-stack>"
                           : address == UNWIND_FAILED ? "<Stack-unwind-failed>"
                                                      : "<Unknown>";
        SM_TRY(sm_profile_frame_named(p->sink->profile, sm_slice_of(name), &frame));
    }
    /* gprofng charges the jump through the linker's table to the caller. */
    return is_leaf && sm_slice_is(sm_profile_frame_name(p->sink->profile, frame), "@plt")
               ? SM_OK
               : sm_sink_push(p->sink, frame);
}

static sm_status push_stack(sm_gprofng_process *p, uint64_t key, int64_t ts)
{
    uint32_t row = key ? sm_id_map_get(&p->key_rows, key) : 0;
    if (!row)
        return key ? sm_sink_damage(p->sink, &missing_stack) : SM_OK;
    for (uint64_t first_id = p->pieces.at[row - 1].link, id = first_id; id; id = p->pieces.at[row - 1].link) {
        if (!(row = sm_id_map_get(&p->piece_rows, id)))
            return sm_sink_damage(p->sink, &missing_stack);
        sm_gprofng_piece *piece = &p->pieces.at[row - 1];
        if (piece->visit == p->site_keys.count)
            return sm_sink_damage(p->sink, &stack_loop);
        piece->visit = p->site_keys.count;
        SM_TRY(sm_sink_charge(p->sink, 1 + piece->count));
        for (size_t i = 0; i < piece->count; i++)
            SM_TRY(push_address(p, p->addresses.at[piece->first + i], ts, id == first_id && !i));
    }
    return SM_OK;
}

sm_status sm_gprofng_find_site(sm_gprofng_process *process, sm_gprofng_site_key key, uint32_t *site)
{
    SM_TRY(SM_DICT_INTERN(&process->site_keys, &key, site));
    if (*site < process->sites.count)
        return SM_OK;
    sm_event added = {.pid = process->pid, .tid = key.tid};
    SM_TRY(SM_DICT_INTERN(&process->threads, &key.tid, &added.thread_index));
    added.thread_index++;
    SM_TRY(push_stack(process, (uint64_t)key.stack_key, key.epoch_ns));
    SM_TRY(sm_sink_take_stack(process->sink, SM_LEAF_FIRST, &added.stack));
    SM_TRY(SM_SINK_LABELS(process->sink, &added.labels, SM_TEXT_LABEL("process", process->name),
                          SM_NUMBER_LABEL("pid", process->pid), SM_NUMBER_LABEL("tid", key.tid)));
    return SM_VEC_PUSH(&process->sites, added);
}
