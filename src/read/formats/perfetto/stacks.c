/* From a sequence's definitions to the profile's stacks. Each id is worked out on its first use. Frames keep
 * their mapping, address and line whatever the options say, because symbols can come last.
 *
 * Within this file SM_ERR_NOT_FOUND means that an id was not defined, and that this has been counted. */
#include "read/formats/perfetto/reader.h"

enum { STRING_TEXT = 2, CALLSTACK_FRAME_IDS = 2, INLINE_FRAMES = 1, MAX_PATH_BYTES = 64 * 1024 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_REL_PC, FRAME_SOURCE_PATH, FRAME_LINE };
enum { INLINE_NAME = 1, INLINE_FILE, INLINE_LINE };
enum { MAPPING_BUILD_ID = 2, MAPPING_ELF_OFFSET, MAPPING_START, MAPPING_END, MAPPING_LOAD_BIAS };
enum { MAPPING_PATH_IDS = 7, MAPPING_EXACT_OFFSET };
enum { MAX_KNOWN_STACKS = 1 << 15, MAX_KNOWN_DEPTH = 256 };

static sm_status define(sm_perfetto *r, sm_perfetto_store **store, unsigned kind, sm_slice message)
{
    sm_proto fields = sm_proto_of(message);
    sm_proto_field id;
    while (sm_proto_next(&fields, &id) && id.tag != SM_PROTO_VARINT(1))
        continue;
    SM_TRY(sm_perfetto_check(r, fields));
    if (id.tag != SM_PROTO_VARINT(1) || (*store && sm_id_map_get(&(*store)->ids[kind], id.value)))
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
    if (!store || !store->entries.count)
        return;
    for (sm_id_map *ids = store->ids; ids < store->ids + SM_PERFETTO_KINDS; ids++) {
        if (ids->sparse.count || ids->dense.count > 8 * ids->count + 128)
            sm_id_map_fini(ids);
        else if (ids->count)
            memset(ids->dense.at, 0, ids->dense.count * sizeof *ids->dense.at);
        ids->count = 0;
    }
    store->bytes.count = store->entries.count = 0;
    store->counted = NULL;
}

/* Sets `*dump` to NULL unless the entry is there: what outlasts a dump must not depend on it. */
__attribute__((always_inline)) static inline sm_perfetto_entry *
find(sm_perfetto *r, const sm_perfetto_store **dump, unsigned kind, uint64_t id)
{
    /* A dump has one set of ids for all its strings. */
    sm_perfetto_entry *entry =
        sm_perfetto_find(*dump, kind < SM_PERFETTO_MAPPINGS ? SM_PERFETTO_NAMES : kind, id);
    *dump = entry ? *dump : NULL;
    return entry ? entry : sm_perfetto_find(r->sequence->interned, kind, id);
}

static sm_status lose(sm_perfetto *r, unsigned kind)
{
    static const sm_damage_kind unknown[] = {
        {"unknown_string", "a string id is not defined; stacks that need it were lost", false},
        {"unknown_mapping", "a mapping id is not defined; stacks that need it were lost", false},
        {"unknown_frame", "a frame id is not defined; stacks that need it were lost", false},
        {"unknown_callstack", "a callstack id is not defined; the stack was lost", false}};
    SM_TRY(
        sm_sink_damage(r->sink, &unknown[kind < SM_PERFETTO_MAPPINGS ? 0 : kind - SM_PERFETTO_MAPPINGS + 1]));
    return SM_ERR_NOT_FOUND;
}

/* Makes a row of the profile from a definition. One that fails is tried again at each use, since what it
 * lacks may have come. */
typedef sm_status builder(sm_perfetto *r, const sm_perfetto_store *dump, sm_slice bytes, uint32_t *row);

__attribute__((always_inline)) static inline sm_status resolve(sm_perfetto *r, const sm_perfetto_store *dump,
                                                               unsigned kind, uint64_t id, builder *build,
                                                               uint32_t *row)
{
    sm_perfetto_entry *entry = find(r, &dump, kind, id);
    if (SM_UNLIKELY(!entry))
        return lose(r, kind);
    if (SM_UNLIKELY(!entry->row)) {
        SM_TRY(sm_sink_charge_text(r->sink, entry->size));
        SM_TRY(build(r, dump, sm_perfetto_message(dump ? dump : r->sequence->interned, entry), &entry->row));
    }
    *row = entry->row;
    return SM_OK;
}

static sm_status build_string(sm_perfetto *r, const sm_perfetto_store *dump, sm_slice bytes, uint32_t *row)
{
    (void)dump;
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    return sm_pool_intern(&r->sink->profile->strings, sm_proto_get_bytes(&record, STRING_TEXT), row);
}

/* The string whose id is in a field. Id 0 is the empty one. */
static inline sm_status resolve_string(sm_perfetto *r, const sm_perfetto_store *dump, unsigned kind,
                                       const sm_proto_record *record, unsigned field, sm_string_id *string)
{
    uint64_t id = sm_proto_get(record, field);
    string->row = 0;
    return id ? resolve(r, dump, kind, id, build_string, &string->row) : SM_OK;
}

sm_status sm_perfetto_build_id(sm_perfetto *r, sm_slice raw, sm_string_id *id)
{
    enum { BREAKPAD_ID_BYTES = 33 }; /* Chrome's module ids, which are text already */
    if (raw.size == BREAKPAD_ID_BYTES)
        return sm_profile_string(r->sink->profile, raw, id);
    SM_TRY(sm_sink_charge_text(r->sink, raw.size));
    r->text.count = 0;
    for (size_t i = 0; i < raw.size; i++) {
        sm_buffer_char(&r->text, "0123456789abcdef"[(unsigned char)raw.at[i] >> 4]);
        sm_buffer_char(&r->text, "0123456789abcdef"[raw.at[i] & 15]);
    }
    SM_TRY(r->text.status);
    return sm_profile_string(r->sink->profile, sm_buffer_slice(&r->text), id);
}

/* An unknown component ends the path, as it does in Perfetto. */
static sm_status join_path(sm_perfetto *r, const sm_perfetto_store *dump, sm_proto mapping, sm_string_id *id)
{
    sm_buffer *path = &r->text;
    path->count = 0;
    sm_proto_repeated parts = {.message = mapping};
    for (uint64_t part;
         path->count < MAX_PATH_BYTES && sm_proto_next_repeated(&parts, MAPPING_PATH_IDS, &part);) {
        const sm_perfetto_store *in = dump;
        const sm_perfetto_entry *entry = find(r, &in, SM_PERFETTO_MAPPING_PATHS, part);
        if (!entry)
            break;
        sm_proto_record string;
        SM_TRY(sm_sink_charge_text(r->sink, entry->size));
        SM_TRY(sm_perfetto_parse(r, sm_perfetto_message(in ? in : r->sequence->interned, entry), &string));
        sm_buffer_char(path, '/');
        sm_buffer_add(path, part ? sm_proto_get_bytes(&string, STRING_TEXT) : SM_SLICE(""));
    }
    SM_TRY(sm_perfetto_check(r, parts.message));
    SM_TRY(path->status);
    sm_slice text = sm_buffer_slice(path);
    return sm_profile_string(r->sink->profile, sm_slice_from(text, sm_slice_starts(text, "//")), id);
}

static sm_status build_mapping(sm_perfetto *r, const sm_perfetto_store *dump, sm_slice bytes, uint32_t *row)
{
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    /* The ELF file can lie within an APK. Android 10 gives no exact offset. */
    uint64_t exact = sm_proto_get(&record, MAPPING_EXACT_OFFSET);
    uint64_t elf_start = sm_proto_get(&record, MAPPING_ELF_OFFSET);
    sm_mapping mapping = {.start = sm_proto_get(&record, MAPPING_START),
                          .end = sm_proto_get(&record, MAPPING_END),
                          .file_offset = exact > elf_start ? exact - elf_start : 0,
                          .load_bias = sm_proto_get(&record, MAPPING_LOAD_BIAS)};
    sm_string_id raw;
    SM_TRY(resolve_string(r, dump, SM_PERFETTO_BUILD_IDS, &record, MAPPING_BUILD_ID, &raw));
    SM_TRY(sm_perfetto_build_id(r, sm_profile_text(r->sink->profile, raw), &mapping.build_id));
    SM_TRY(join_path(r, dump, record.all, &mapping.path));
    sm_mapping_id id;
    SM_TRY(sm_profile_mapping(r->sink->profile, &mapping, &id));
    *row = id.row;
    return SM_OK;
}

static sm_status intern_frame(sm_profile *profile, sm_function function, sm_frame frame, uint32_t *row)
{
    /* Frame 0 would vanish from the top of a stack. Other nameless frames are named once, at the end. */
    if (!function.name.row && !frame.mapping.row)
        SM_TRY(sm_profile_string(profile, SM_SLICE("[unknown]"), &function.name));
    if (function.name.row || function.file.row)
        SM_TRY(sm_profile_function(profile, &function, &frame.function));
    sm_frame_id id;
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    *row = id.row;
    return SM_OK;
}

__attribute__((noinline)) static sm_status build_frame(sm_perfetto *r, const sm_perfetto_store *dump,
                                                       sm_slice bytes, uint32_t *row)
{
    sm_profile *profile = r->sink->profile;
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    sm_function function = {0};
    sm_frame frame = {.line = (uint32_t)sm_proto_get(&record, FRAME_LINE)};
    SM_TRY(resolve_string(r, dump, SM_PERFETTO_NAMES, &record, FRAME_NAME, &function.name));
    SM_TRY(resolve_string(r, dump, SM_PERFETTO_SOURCE_PATHS, &record, FRAME_SOURCE_PATH, &function.file));
    uint64_t mapping_id = sm_proto_get(&record, FRAME_MAPPING);
    if (mapping_id) {
        SM_TRY(resolve(r, dump, SM_PERFETTO_MAPPINGS, mapping_id, build_mapping, &frame.mapping.row));
        const sm_mapping *mapping = &profile->mappings.at[frame.mapping.row];
        frame.address = sm_proto_get(&record, FRAME_REL_PC) - sm_perfetto_rel_pc_shift(mapping);
        function.module = mapping->path;
    }
    return intern_frame(profile, function, frame, row);
}

/* After each clear a profiler defines much the same stacks again, and one look-up of all their frames is
 * faster than one for each (benchmark: top-perfetto). */
static sm_status intern_stack(sm_perfetto *r, const uint32_t *frames, size_t depth, sm_stack_id *stack)
{
    if (!depth)
        return sm_perfetto_damage(r, "empty_callstack", "a callstack has no frames; the stack was lost");
    sm_slice key = {(const char *)frames, depth * sizeof *frames};
    uint32_t row = sm_pool_find(&r->known_frames, key);
    if ((stack->row = sm_id_map_get(&r->known_stacks, row)))
        return SM_OK;
    SM_TRY(sm_sink_check_depth(r->sink, depth));
    SM_TRY(sm_sink_new_stack(r->sink, frames, depth, stack));
    if (r->known_stacks.count == MAX_KNOWN_STACKS || depth > MAX_KNOWN_DEPTH)
        return SM_OK;
    SM_TRY(sm_pool_intern(&r->known_frames, key, &row));
    return sm_id_map_set(&r->known_stacks, row, stack->row);
}

__attribute__((noinline)) static sm_status build_stack(sm_perfetto *r, const sm_perfetto_store *dump,
                                                       sm_slice bytes, uint32_t *row)
{
    SM_TRY(sm_sink_charge(r->sink, bytes.size));
    SM_TRY(SM_VEC_RESERVE(&r->frames, bytes.size));
    uint32_t *frames = r->frames.at;
    size_t depth = 0;
    sm_proto_repeated ids = {.message = sm_proto_of(bytes)};
    for (uint64_t id; sm_proto_next_repeated(&ids, CALLSTACK_FRAME_IDS, &id);)
        SM_TRY(resolve(r, dump, SM_PERFETTO_FRAMES, id, build_frame, &frames[depth++]));
    SM_TRY(sm_perfetto_check(r, ids.message));
    sm_stack_id stack = SM_STACK_ROOT;
    SM_TRY(intern_stack(r, frames, depth, &stack));
    *row = stack.row;
    return SM_OK;
}

sm_status sm_perfetto_stack(sm_perfetto *r, const sm_perfetto_store *dump, uint64_t id, sm_stack_id *stack)
{
    *stack = SM_STACK_ROOT;
    sm_status status = resolve(r, dump, SM_PERFETTO_CALLSTACKS, id, build_stack, &stack->row);
    return status == SM_ERR_NOT_FOUND ? SM_OK : status;
}

sm_status sm_perfetto_inline_stack(sm_perfetto *r, sm_slice bytes, sm_stack_id *stack)
{
    sm_proto frames = sm_proto_of(bytes);
    *stack = SM_STACK_ROOT;
    for (r->frames.count = 0; sm_proto_next_bytes(&frames, INLINE_FRAMES, &bytes);) {
        sm_proto_record record;
        sm_function function = {0};
        SM_TRY(sm_perfetto_parse(r, bytes, &record));
        SM_TRY(sm_perfetto_string(r, &record, INLINE_NAME, &function.name));
        SM_TRY(sm_perfetto_string(r, &record, INLINE_FILE, &function.file));
        sm_frame frame = {.line = (uint32_t)sm_proto_get(&record, INLINE_LINE)};
        SM_TRY(SM_VEC_PUSH(&r->frames, 0));
        SM_TRY(intern_frame(r->sink->profile, function, frame, &r->frames.at[r->frames.count - 1]));
    }
    SM_TRY(sm_perfetto_check(r, frames));
    return intern_stack(r, r->frames.at, r->frames.count, stack);
}
