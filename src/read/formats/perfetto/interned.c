/* Storing a sequence's definitions. */
#include "read/formats/perfetto/interned.h"

/* An id indexes an array only if the bytes stored so far justify one of that size. */
enum { DENSE_FLOOR = 64, BYTES_PER_DENSE_ID = 4 };

sm_perfetto_entry *sm_perfetto_find_sparse(const sm_perfetto_entries *entries, uint64_t id)
{
    uint32_t row = SM_DICT_FIND(&entries->sparse_ids, &id);
    return row == SM_DICT_MISSING ? NULL : &entries->sparse.at[row];
}

static sm_status add_entry(sm_perfetto_entries *entries, uint64_t id, sm_perfetto_entry entry)
{
    if (id == entries->dense.count)
        return SM_VEC_PUSH(&entries->dense, entry);
    if (id < DENSE_FLOOR + entry.end / BYTES_PER_DENSE_ID) {
        SM_TRY(SM_VEC_COVER(&entries->dense, id + 1));
        entries->dense.at[id] = entry;
        return SM_OK;
    }
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&entries->sparse_ids, &id, &row));
    return SM_VEC_PUSH(&entries->sparse, entry);
}

sm_status sm_perfetto_define(sm_perfetto_context *context, sm_perfetto_store *store, sm_perfetto_kind kind,
                             sm_slice message)
{
    sm_proto fields = sm_proto_of(message);
    sm_proto_field id = {0};
    while (sm_perfetto_field(&fields, &id) && id.tag != SM_PROTO_VARINT(1))
        continue;
    SM_TRY(sm_perfetto_check(context, &fields));
    if (id.tag != SM_PROTO_VARINT(1) || sm_perfetto_find(store, kind, id.value))
        return SM_OK;
    if (store->bytes.count + message.size > UINT32_MAX)
        return sm_sink_fail(context->sink, SM_ERR_LIMIT, "a sequence has more than 4 GiB of interned data");
    sm_buffer_add(&store->bytes, message);
    SM_TRY(store->bytes.status);
    sm_perfetto_entry entry = {(uint32_t)store->bytes.count, (uint32_t)message.size, 0};
    return add_entry(&store->kinds[kind], id.value, entry);
}

sm_status sm_perfetto_define_all(sm_perfetto_context *context, sm_perfetto_store *store,
                                 sm_slice interned_data)
{
    static const uint8_t kind_of_field[] = {
        [5] = SM_PERFETTO_NAMES,      [6] = SM_PERFETTO_FRAMES,         [7] = SM_PERFETTO_CALLSTACKS,
        [16] = SM_PERFETTO_BUILD_IDS, [17] = SM_PERFETTO_MAPPING_PATHS, [18] = SM_PERFETTO_SOURCE_PATHS,
        [19] = SM_PERFETTO_MAPPINGS,  [48] = SM_PERFETTO_TASKS,         [49] = SM_PERFETTO_EXECUTIONS,
        [50] = SM_PERFETTO_COUNTERS};
    sm_proto message = sm_proto_of(interned_data);
    for (sm_proto_field field; sm_perfetto_field(&message, &field);) {
        unsigned number = field.tag >> 3;
        if (number < SM_COUNT(kind_of_field) && kind_of_field[number] && field.tag == SM_PROTO_BYTES(number))
            SM_TRY(sm_perfetto_define(context, store, kind_of_field[number], sm_proto_bytes(&field)));
    }
    return sm_perfetto_check(context, &message);
}

void sm_perfetto_store_clear(sm_perfetto_store *store)
{
    if (!store->bytes.count)
        return;
    store->bytes.count = 0;
    for (size_t kind = 0; kind < SM_PERFETTO_KINDS; kind++) {
        sm_perfetto_entries *entries = &store->kinds[kind];
        if (entries->sparse.count)
            SM_DICT_FINI(&entries->sparse_ids);
        entries->dense.count = entries->sparse.count = 0;
    }
}

void sm_perfetto_store_fini(sm_perfetto_store *store)
{
    sm_buffer_fini(&store->bytes);
    for (size_t kind = 0; kind < SM_PERFETTO_KINDS; kind++) {
        SM_VEC_FINI(&store->kinds[kind].dense);
        SM_DICT_FINI(&store->kinds[kind].sparse_ids);
        SM_VEC_FINI(&store->kinds[kind].sparse);
    }
}
