/* Bytes that never move and are freed together. A zeroed arena is empty. */
#ifndef SM_BASE_ARENA_H
#define SM_BASE_ARENA_H

#include "base/buffer.h"

typedef struct sm_arena {
    struct sm_arena_block *newest;
    char *free_at;
    size_t free_bytes;
    size_t held_bytes;
} sm_arena;

/* A copy of `text` with a NUL after it, or NULL when memory is out. */
const char *sm_arena_copy(sm_arena *arena, sm_slice text);
/* The same for what a buffer holds, unless that has failed. */
sm_status sm_arena_keep(sm_arena *arena, const sm_buffer *text, sm_slice *copy);
/* As SM_NEW_ARRAY(), but freed with the arena. */
#define SM_ARENA_ARRAY(arena, type, count) ((type *)sm_arena_array(arena, (size_t)(count) * sizeof(type)))
void *sm_arena_array(sm_arena *arena, size_t size_bytes);
void sm_arena_fini(sm_arena *arena);

#endif
