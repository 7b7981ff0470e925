/* The allocator that yajl is given. */
#include "codec/json/heap.h"

#include <stdlib.h>

/* NULL finds a free slot. */
static void **slot_of(sm_json_heap *heap, const void *block)
{
    for (size_t i = 0; i < SM_JSON_HEAP_BLOCKS; i++) {
        if (heap->blocks[i] == block)
            return &heap->blocks[i];
    }
    return NULL;
}

static void *resize(void *context, void *block, size_t size)
{
    sm_json_heap *heap = context;
    void **slot = slot_of(heap, block);
    void *resized = slot ? reallocarray(block, 1, size) : NULL;
    if (!resized)
        longjmp(heap->escape, 1);
    return *slot = resized;
}

static void *allocate(void *context, size_t size)
{
    return resize(context, NULL, size);
}

static void release(void *context, void *block)
{
    void **slot = slot_of(context, block);
    if (slot)
        *slot = NULL;
    free(block);
}

yajl_alloc_funcs sm_json_heap_functions(sm_json_heap *heap)
{
    return (yajl_alloc_funcs){.malloc = allocate, .realloc = resize, .free = release, .ctx = heap};
}

void sm_json_heap_fini(sm_json_heap *heap)
{
    for (size_t i = 0; i < SM_JSON_HEAP_BLOCKS; i++) {
        free(heap->blocks[i]);
        heap->blocks[i] = NULL;
    }
}
