/* PHP's heap unmaps a chunk once it is empty. Its first chunk, where the VM's stack begins, holds the heap
 * itself. One with a block of the compiler's arena, as most functions and their names are, lasts until the
 * request ends. OPcache's shared memory lasts as long as the process. */
#include "lasting_memory.h"

#include "timer.h"

ZEND_TLS struct {
    sm_mapped_memory mapped;
    const zend_arena *arena; /* the last that was added */
    bool has_chunks;         /* the heap is PHP's own, and the request goes on */
    bool has_sought_cache;
    sm_address_range cache;
} self;

static void add(sm_address_range range)
{
    sm_mapped_memory *mapped = &self.mapped;
    if (mapped->count == SM_MAX_MAPPED_RANGES || sm_mapped_memory_holds(mapped, range.begin, 1))
        return;
    mapped->ranges[mapped->count] = range;
    mapped->count++;
}

void sm_lasting_memory_add(const volatile void *at, size_t size)
{
    add((sm_address_range){(uintptr_t)at, (uintptr_t)at + size});
}

/* What starts where a chunk would is a huge block, which can be shorter. */
static void add_chunk_of(const void *block)
{
    size_t offset = (uintptr_t)block % ZEND_MM_CHUNK_SIZE;
    if (self.has_chunks && offset)
        sm_lasting_memory_add((const char *)block - offset, ZEND_MM_CHUNK_SIZE);
}

void sm_lasting_memory_begin_request(void)
{
    self.has_chunks = is_zend_mm();
    self.arena = NULL;
    add_chunk_of(zend_mm_get_heap());
    if (self.cache.end)
        add(self.cache);
}

/* An ExcimerProfiler samples on while the request is freed. */
void sm_lasting_memory_end_request(void)
{
    self.has_chunks = false;
    self.mapped.count = 0;
    sm_timers_wait_for_helper();
}

/* Empty unless it is shared with other processes. */
static sm_address_range find_shared_mapping(const void *at)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    sm_address_range found = {0};
    char *line = NULL, *rest;
    /* "BEGIN-END rw-s ..." */
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        sm_address_range range = {.begin = strtoull(line, &rest, 16)};
        range.end = strtoull(rest + 1, &rest, 16);
        if (sm_range_holds(range, (uintptr_t)at, 1) && rest[strlen(" rw-")] == 's')
            found = range;
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

void sm_lasting_memory_note(const zend_op_array *code)
{
    if (CG(arena) != self.arena)
        add_chunk_of(self.arena = CG(arena));
    /* Only what OPcache has stored has no reference count. */
    if (!self.has_chunks || !code || code->refcount || self.has_sought_cache)
        return;
    self.has_sought_cache = true;
    self.cache = find_shared_mapping(code->opcodes);
    if (self.cache.end)
        add(self.cache);
}

const sm_mapped_memory *sm_lasting_memory(void)
{
    return &self.mapped;
}
