/* Storing a sequence's definitions. */
#include "read/formats/perfetto/reader.h"

static sm_status define(sm_perfetto *r, sm_perfetto_store **store, sm_perfetto_kind kind, sm_slice message)
{
    sm_proto fields = sm_proto_of(message);
    sm_proto_field id = {0};
    while (sm_proto_next(&fields, &id) && id.tag != SM_PROTO_VARINT(1))
        continue;
    SM_TRY(sm_perfetto_check(r, fields));
    if (id.tag != SM_PROTO_VARINT(1) || sm_perfetto_find(*store, kind, id.value))
        return SM_OK;
    if (!*store && !(*store = calloc(1, sizeof **store)))
        return SM_ERR_MEMORY;
    sm_perfetto_store *to = *store;
    if (to->bytes.count + message.size > UINT32_MAX)
        return sm_sink_fail(r->sink, SM_ERR_LIMIT, "a sequence has more than 4 GiB of interned data");
    SM_TRY(SM_VEC_PUSH(&to->entries,
                       (sm_perfetto_entry){(uint32_t)to->bytes.count, (uint32_t)message.size, 0, 0}));
    sm_buffer_add(&to->bytes, message);
    SM_TRY(to->bytes.status);
    return sm_id_map_set(&to->ids[kind], id.value, (uint32_t)to->entries.count);
}

sm_status sm_perfetto_define(sm_perfetto *r, sm_perfetto_store **store, sm_slice bytes, const uint8_t *kinds,
                             size_t count)
{
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        unsigned number = field.tag >> 3;
        if (number < count && kinds[number] && field.tag == SM_PROTO_BYTES(number))
            SM_TRY(define(r, store, kinds[number], sm_proto_bytes(&field)));
    }
    return sm_perfetto_check(r, message);
}

/* Keeps the memory, unless wiping it would cost more than filling it did. */
void sm_perfetto_forget(sm_perfetto_store *store)
{
    for (size_t kind = 0; store && store->entries.count && kind < SM_PERFETTO_KINDS; kind++) {
        sm_id_map *ids = &store->ids[kind];
        if (ids->sparse.count || ids->dense.count > 8 * ids->count + 128)
            sm_id_map_fini(ids);
        else if (ids->count)
            memset(ids->dense.at, 0, ids->dense.count * sizeof *ids->dense.at);
        ids->count = 0;
    }
    if (store)
        store->bytes.count = store->entries.count = 0;
}

void sm_perfetto_store_free(sm_perfetto_store *store)
{
    if (!store)
        return;
    sm_buffer_fini(&store->bytes);
    SM_VEC_FINI(&store->entries);
    SM_VEC_FINI(&store->counted);
    for (size_t kind = 0; kind < SM_PERFETTO_KINDS; kind++)
        sm_id_map_fini(&store->ids[kind]);
    free(store);
}
