/* Name compression, and the functions that the names stand for. */
#ifndef SM_READ_FORMATS_CALLGRIND_NAMES_H
#define SM_READ_FORMATS_CALLGRIND_NAMES_H

#include "read/common/id_map.h"
#include "read/formats/callgrind/tokens.h"

/* The name that a line gives, defines or refers to. `ids` holds rows of strings, plus one. Fails on an id
 * that has no definition. */
sm_status sm_callgrind_name(sm_id_map *ids, sm_sink *sink, const sm_callgrind_token *token,
                            sm_string_id *name);

/* A routine is a function as the file spells it, so `f` and `f'2` are two. */
typedef struct sm_callgrind_routine {
    sm_string_id name, file, object;
} sm_callgrind_routine;

typedef struct sm_callgrind_routines {
    SM_DICT(sm_callgrind_routine) rows;
    SM_VEC(sm_frame_id) frames; /* by routine: its frame at no particular place */
    sm_u32_vec latest;          /* by name: one more than the routine last asked for */
    bool has_levels;
} sm_callgrind_routines;

/* The general case of sm_callgrind_routine_find(). */
sm_status sm_callgrind_routine_any(sm_callgrind_routines *routines, sm_profile *profile,
                                   sm_callgrind_routine key, int64_t line, uint32_t *routine);

/* One more than the routine last asked for by this name; 0 if there is none. */
static inline uint32_t sm_callgrind_routine_latest(const sm_callgrind_routines *routines, sm_string_id name)
{
    return name.row < routines->latest.count ? routines->latest.at[name.row] : 0;
}

/* `line` is where the function starts, or 0. It counts only if the routine is new. */
static inline sm_status sm_callgrind_routine_find(sm_callgrind_routines *routines, sm_profile *profile,
                                                  sm_callgrind_routine key, int64_t line, uint32_t *routine)
{
    uint32_t latest = sm_callgrind_routine_latest(routines, key.name);
    if (SM_UNLIKELY(!latest || routines->rows.at[latest - 1].file.row != key.file.row ||
                    routines->rows.at[latest - 1].object.row != key.object.row))
        return sm_callgrind_routine_any(routines, profile, key, line, routine);
    *routine = latest - 1;
    return SM_OK;
}

/* Where in a routine a cost arises. What the options do not keep is 0. */
typedef struct sm_callgrind_place {
    uint32_t routine;
    sm_string_id file; /* none: the routine's own */
    uint32_t line;
    uint64_t address;
} sm_callgrind_place;

static inline uint32_t sm_callgrind_line_number(int64_t position)
{
    return position > 0 && position <= UINT32_MAX ? (uint32_t)position : 0;
}

sm_status sm_callgrind_frame(const sm_callgrind_routines *routines, sm_profile *profile,
                             sm_callgrind_place place, sm_frame_id *frame);

#endif
