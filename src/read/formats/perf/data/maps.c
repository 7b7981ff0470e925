/* Most processes have a few dozen mappings, which are just copied. `perf inject --jit` makes one for each
 * function, so larger maps are layers that merge as the digits of a binary counter carry. */
#include "read/formats/perf/data/maps.h"

#include <stdlib.h>

enum { COPIED_MAPPINGS = 64 };

/* It takes a share of `older`. */
static sm_perf_maps *new_layer(sm_perf_maps *older, size_t room)
{
    sm_perf_maps *maps = malloc(sizeof *maps + room * sizeof *maps->at);
    if (!maps)
        return NULL;
    *maps = (sm_perf_maps){older, .users = 1};
    if (older)
        older->users++;
    return maps;
}

void sm_perf_maps_release(sm_perf_maps *maps)
{
    while (maps && !--maps->users) {
        sm_perf_maps *older = maps->older;
        free(maps);
        maps = older;
    }
}

/* Appends what a mapping has between two addresses. A JIT's pages then join up again. */
static void append(sm_perf_maps *maps, sm_perf_mapping mapping, uint64_t from, uint64_t until)
{
    mapping.start = from > mapping.start ? from : mapping.start;
    mapping.end = until < mapping.end ? until : mapping.end;
    if (mapping.start >= mapping.end)
        return;
    sm_perf_mapping *last = maps->count ? &maps->at[maps->count - 1] : NULL;
    if (last && last->end == mapping.start && last->module == mapping.module && last->bias == mapping.bias)
        last->end = mapping.end;
    else
        maps->at[maps->count++] = mapping;
}

static sm_perf_maps *merge(const sm_perf_maps *newer)
{
    const sm_perf_maps *older = newer->older;
    sm_perf_maps *both = new_layer(older->older, older->count + 2 * newer->count);
    if (!both)
        return NULL;
    const sm_perf_mapping *next = newer->at, *end = newer->at + newer->count;
    uint64_t covered = 0;
    for (const sm_perf_mapping *old = older->at; old < older->at + older->count; old++) {
        for (; next < end && next->start < old->end; covered = next++->end) {
            append(both, *old, covered, next->start);
            append(both, *next, 0, UINT64_MAX);
        }
        append(both, *old, covered, UINT64_MAX);
    }
    for (; next < end; next++)
        append(both, *next, 0, UINT64_MAX);
    return both;
}

sm_status sm_perf_maps_add(sm_perf_maps **maps, sm_perf_mapping added)
{
    if (added.start >= added.end)
        return SM_OK;
    sm_perf_maps *layer = new_layer(*maps, 1);
    if (layer)
        layer->at[layer->count++] = added;
    while (layer) {
        sm_perf_maps_release(*maps);
        *maps = layer;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the layer has a share of its own. */
        if (!layer->older || layer->older->count > 2 * layer->count + COPIED_MAPPINGS)
            return SM_OK;
        layer = merge(layer);
    }
    return SM_ERR_MEMORY;
}
