/* A chain of blocks that grow with what is held, so that small profiles stay small. */
#include "base/arena.h"

#include <stdlib.h>

enum { MIN_BLOCK_BYTES = 4096, MAX_BLOCK_BYTES = 1 << 20 };

struct sm_arena_block {
    struct sm_arena_block *older;
    _Alignas(max_align_t) char bytes[];
};

const char *sm_arena_copy(sm_arena *arena, sm_slice text)
{
    size_t wanted = text.size + 1;
    if (wanted > arena->free_bytes) {
        size_t size = arena->held_bytes < MAX_BLOCK_BYTES ? arena->held_bytes : MAX_BLOCK_BYTES;
        size += wanted + MIN_BLOCK_BYTES;
        struct sm_arena_block *block = malloc(sizeof *block + size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        *arena = (sm_arena){block, block->bytes, size, arena->held_bytes + size};
    }
    char *copy = arena->free_at;
    memcpy(copy, text.at, text.size);
    copy[text.size] = '\0';
    arena->free_at += wanted;
    arena->free_bytes -= wanted;
    return copy;
}

sm_status sm_arena_keep(sm_arena *arena, const sm_buffer *text, sm_slice *copy)
{
    *copy = (sm_slice){text->status ? NULL : sm_arena_copy(arena, sm_buffer_slice(text)), text->count};
    return copy->at ? SM_OK : SM_ERR_MEMORY;
}

/* A block of its own, so that pages which are never touched cost nothing. */
void *sm_arena_array(sm_arena *arena, size_t size_bytes)
{
    struct sm_arena_block *block = calloc(1, sizeof *block + size_bytes);
    if (!block)
        return NULL;
    block->older = arena->newest;
    arena->newest = block;
    return block->bytes;
}

void sm_arena_fini(sm_arena *arena)
{
    while (arena->newest) {
        struct sm_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (sm_arena){0};
}
