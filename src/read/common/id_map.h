/* From a file's ids to numbers of ours, which are never 0. Most files count their ids up from 0 or 1, and
 * then a look-up is an index into an array. */
#ifndef SM_READ_COMMON_ID_MAP_H
#define SM_READ_COMMON_ID_MAP_H

#include "base/dict.h"

/* A zeroed map is empty. */
typedef struct sm_id_map {
    sm_u32_vec dense; /* by id */
    SM_DICT(uint64_t) sparse_ids;
    sm_u32_vec sparse; /* by row of those */
    size_t count;      /* of calls of sm_id_map_set() */
} sm_id_map;

/* For sm_id_map_get(), which would otherwise be too large to be inlined. */
__attribute__((noinline, unused)) static uint32_t sm_id_map_get_sparse(const sm_id_map *map, uint64_t id)
{
    uint32_t row = SM_DICT_FIND(&map->sparse_ids, &id);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each of those ids has a value. */
    return row == SM_DICT_MISSING ? 0 : map->sparse.at[row];
}

/* 0 if the id is unknown. */
static inline uint32_t sm_id_map_get(const sm_id_map *map, uint64_t id)
{
    return id < map->dense.count && map->dense.at[id] ? map->dense.at[id] : sm_id_map_get_sparse(map, id);
}

/* Replaces any earlier value. */
static inline sm_status sm_id_map_set(sm_id_map *map, uint64_t id, uint32_t value)
{
    if (id < 4 * ++map->count + 64) {
        SM_TRY(SM_VEC_COVER(&map->dense, id + 1));
        map->dense.at[id] = value;
        return SM_OK;
    }
    uint32_t row;
    SM_TRY(SM_VEC_COVER(&map->sparse, (size_t)map->sparse_ids.count + 1));
    SM_TRY(SM_DICT_INTERN(&map->sparse_ids, &id, &row));
    map->sparse.at[row] = value;
    return SM_OK;
}

/* Leaves an empty map. */
static inline void sm_id_map_fini(sm_id_map *map)
{
    SM_VEC_FINI(&map->dense);
    SM_DICT_FINI(&map->sparse_ids);
    SM_VEC_FINI(&map->sparse);
    map->count = 0;
}

#endif
