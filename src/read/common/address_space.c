/* Finding the mapping that held an address at a time. */
#include "read/common/address_space.h"

enum { MOVES_PER_STEP = 256 };

/* How many spans start at or below the address. */
static size_t spans_through(const sm_address_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = space->spans.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->spans.at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t newest_layer(const sm_address_space *space, uint64_t address)
{
    size_t count = spans_through(space, address);
    return count ? space->spans.at[count - 1].newest : 0;
}

/* Finds the span that starts at an address, by cutting one in two if need be. */
static sm_status split(sm_address_space *space, uint64_t address, size_t *span)
{
    size_t after = spans_through(space, address), moved = space->spans.count - after;
    bool is_there = after && space->spans.at[after - 1].start == address;
    *span = after - is_there;
    if (is_there)
        return SM_OK;
    sm_code_span added = {address, newest_layer(space, address)};
    SM_TRY(SM_VEC_PUSH(&space->spans, added));
    memmove(space->spans.at + after + 1, space->spans.at + after, moved * sizeof added);
    space->spans.at[after] = added;
    return sm_sink_charge(space->sink, moved / MOVES_PER_STEP);
}

/* A change that claims to be earlier than the one before is taken to come with it. */
static sm_status note_change(sm_address_space *space, int64_t *ns)
{
    sm_i64_vec *changes = &space->changes;
    if (!changes->count || *ns > changes->at[changes->count - 1])
        SM_TRY(SM_VEC_PUSH(changes, *ns));
    *ns = changes->at[changes->count - 1];
    return SM_OK;
}

sm_status sm_address_space_map(sm_address_space *space, sm_code_mapping mapping)
{
    if (mapping.mapping.end <= mapping.mapping.start)
        return SM_OK;
    size_t first, end;
    SM_TRY(note_change(space, &mapping.from_ns));
    SM_TRY(split(space, mapping.mapping.start, &first));
    SM_TRY(split(space, mapping.mapping.end, &end));
    SM_TRY(sm_sink_charge(space->sink, end - first));
    for (sm_code_span *span = space->spans.at + first; span < space->spans.at + end; span++) {
        SM_TRY(SM_VEC_PUSH(&space->layers, (sm_code_layer){(uint32_t)space->mappings.count, span->newest}));
        span->newest = (uint32_t)space->layers.count;
    }
    mapping.until_ns = INT64_MAX;
    return SM_VEC_PUSH(&space->mappings, mapping);
}

sm_status sm_address_space_unmap(sm_address_space *space, uint64_t address, int64_t ns)
{
    uint32_t layer = newest_layer(space, address);
    sm_code_mapping *mapping = layer ? &space->mappings.at[space->layers.at[layer - 1].mapping] : NULL;
    if (!mapping || mapping->until_ns != INT64_MAX)
        return SM_OK;
    mapping->until_ns = ns;
    return note_change(space, &mapping->until_ns);
}

static sm_status find_mapping(sm_address_space *space, uint64_t address, int64_t ns,
                              const sm_code_mapping **found)
{
    *found = NULL;
    for (uint32_t layer = newest_layer(space, address); layer; layer = space->layers.at[layer - 1].older) {
        const sm_code_mapping *mapping = &space->mappings.at[space->layers.at[layer - 1].mapping];
        *found = ns < mapping->until_ns ? mapping : *found;
        if (mapping->from_ns <= ns)
            break;
        SM_TRY(sm_sink_charge(space->sink, 1));
    }
    return SM_OK;
}

static sm_status add_frame(sm_address_space *space, const sm_code_mapping *code, uint64_t address)
{
    const sm_mapping *mapping = &code->mapping;
    sm_function function = {.name = code->function, .module = mapping->path};
    sm_frame frame = {.address = address};
    sm_frame_id id;
    if (!function.name.row)
        SM_TRY(space->name(space->context, mapping, address - mapping->start + mapping->file_offset,
                           &function.name));
    if (space->sink->options->addresses)
        SM_TRY(sm_profile_mapping(space->sink->profile, mapping, &frame.mapping));
    SM_TRY(sm_sink_frame_in(space->sink, function, frame, &id));
    return SM_VEC_PUSH(&space->frames, id);
}

sm_status sm_address_space_frame(sm_address_space *space, uint64_t address, int64_t ns, sm_frame_id *frame)
{
    const sm_code_mapping *code;
    *frame = (sm_frame_id){0};
    SM_TRY(find_mapping(space, address, ns, &code));
    if (!code)
        return SM_OK;
    sm_code_place place = {address, (uint64_t)(code - space->mappings.at)};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&space->places, &place, &row));
    if (row == space->frames.count)
        SM_TRY(add_frame(space, code, address));
    *frame = space->frames.at[row];
    return SM_OK;
}

sm_epoch sm_address_space_epoch(const sm_address_space *space, int64_t ns)
{
    sm_epoch epoch = {INT64_MIN, INT64_MAX};
    for (size_t low = 0, high = space->changes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->changes.at[middle] <= ns) {
            epoch.from_ns = space->changes.at[middle];
            low = middle + 1;
        } else {
            epoch.until_ns = space->changes.at[middle];
            high = middle;
        }
    }
    return epoch;
}

void sm_address_space_fini(sm_address_space *space)
{
    SM_VEC_FINI(&space->mappings);
    SM_VEC_FINI(&space->spans);
    SM_VEC_FINI(&space->layers);
    SM_VEC_FINI(&space->changes);
    SM_DICT_FINI(&space->places);
    SM_VEC_FINI(&space->frames);
}
