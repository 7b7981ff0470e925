/* From a sequence's ids to the profile's stacks. Each id is worked out on its first use. Frames keep their
 * mapping, address and line whatever the options say, because symbols can come last.
 *
 * Within this file SM_ERR_NOT_FOUND means that an id was not defined, and that this has been counted. */
#include "read/formats/perfetto/reader.h"

enum { STRING_TEXT = 2, CALLSTACK_FRAME_IDS = 2, INLINE_FRAMES = 1, MAX_PATH_BYTES = 64 * 1024 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_REL_PC, FRAME_SOURCE_PATH, FRAME_LINE };
enum { INLINE_NAME = 1, INLINE_FILE, INLINE_LINE };
enum { MAPPING_BUILD_ID = 2, MAPPING_ELF_OFFSET, MAPPING_START, MAPPING_END, MAPPING_LOAD_BIAS };
enum { MAPPING_PATH_IDS = 7, MAPPING_EXACT_OFFSET };
enum { MAX_KNOWN_STACKS = 1 << 15, MAX_KNOWN_DEPTH = 256 };

#define STACK_LOST " id is not defined; stacks that need it were lost"
static const sm_damage_kind unknown_string = {"unknown_string", "a string" STACK_LOST, false},
                            unknown_mapping = {"unknown_mapping", "a mapping" STACK_LOST, false},
                            unknown_frame = {"unknown_frame", "a frame" STACK_LOST, false},
                            unknown_callstack = {"unknown_callstack",
                                                 "a callstack id is not defined; the stack was lost", false},
                            empty_callstack = {"empty_callstack",
                                               "a callstack has no frames; the stack was lost", false};

/* Where ids are sought. */
typedef struct scope {
    sm_perfetto *r;
    const sm_perfetto_store *interned, *dump;
} scope;

static sm_status lose(sm_perfetto *r, const sm_damage_kind *kind)
{
    SM_TRY(sm_sink_damage(r->sink, kind));
    return SM_ERR_NOT_FOUND;
}

/* Narrows the scope to that of the entry: what outlasts a dump must not depend on it. */
__attribute__((always_inline)) static inline sm_perfetto_entry *find(scope *in, sm_perfetto_kind kind,
                                                                     uint64_t id)
{
    /* A dump has one set of ids for all its strings. */
    sm_perfetto_entry *entry =
        sm_perfetto_find(in->dump, kind < SM_PERFETTO_MAPPINGS ? SM_PERFETTO_NAMES : kind, id);
    if (entry)
        return entry;
    in->dump = NULL;
    return sm_perfetto_find(in->interned, kind, id);
}

static sm_status parse_entry(const scope *in, const sm_perfetto_entry *entry, sm_perfetto_record *record)
{
    SM_TRY(sm_sink_charge_text(in->r->sink, entry->size));
    return sm_perfetto_parse(in->r, sm_perfetto_message(in->dump ? in->dump : in->interned, entry), record);
}

static sm_status resolve_string(scope in, sm_perfetto_kind kind, uint64_t id, sm_string_id *string)
{
    sm_perfetto_entry *entry = id ? find(&in, kind, id) : NULL;
    string->row = entry ? entry->row : 0;
    if (!entry || string->row)
        return entry || !id ? SM_OK : lose(in.r, &unknown_string);
    sm_perfetto_record record;
    SM_TRY(parse_entry(&in, entry, &record));
    SM_TRY(sm_perfetto_string(in.r, &record, STRING_TEXT, string));
    entry->row = string->row;
    return SM_OK;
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
static sm_status join_path(scope in, sm_proto mapping, sm_string_id *id)
{
    sm_buffer *path = &in.r->text;
    path->count = 0;
    sm_perfetto_numbers parts = {.message = mapping};
    for (uint64_t part;
         path->count < MAX_PATH_BYTES && sm_perfetto_next_number(&parts, MAPPING_PATH_IDS, &part);) {
        scope found = in;
        const sm_perfetto_entry *entry = find(&found, SM_PERFETTO_MAPPING_PATHS, part);
        if (!entry)
            break;
        sm_perfetto_record string;
        SM_TRY(parse_entry(&found, entry, &string));
        sm_buffer_char(path, '/');
        sm_buffer_add(path, part ? sm_perfetto_bytes(&string, STRING_TEXT) : SM_SLICE(""));
    }
    SM_TRY(sm_perfetto_check(in.r, parts.message));
    SM_TRY(path->status);
    sm_slice text = sm_buffer_slice(path);
    return sm_profile_string(in.r->sink->profile, sm_slice_from(text, sm_slice_starts(text, "//")), id);
}

static sm_status resolve_mapping(scope in, uint64_t iid, sm_mapping_id *id)
{
    sm_profile *profile = in.r->sink->profile;
    sm_perfetto_entry *entry = find(&in, SM_PERFETTO_MAPPINGS, iid);
    id->row = entry ? entry->row : 0;
    if (!entry || id->row)
        return entry ? SM_OK : lose(in.r, &unknown_mapping);
    sm_perfetto_record record;
    SM_TRY(parse_entry(&in, entry, &record));
    /* The ELF file can lie within an APK. Android 10 gives no exact offset. */
    uint64_t exact = sm_perfetto_number(&record, MAPPING_EXACT_OFFSET);
    uint64_t elf_start = sm_perfetto_number(&record, MAPPING_ELF_OFFSET);
    sm_mapping mapping = {.start = sm_perfetto_number(&record, MAPPING_START),
                          .end = sm_perfetto_number(&record, MAPPING_END),
                          .file_offset = exact > elf_start ? exact - elf_start : 0,
                          .load_bias = sm_perfetto_number(&record, MAPPING_LOAD_BIAS)};
    sm_string_id raw;
    SM_TRY(resolve_string(in, SM_PERFETTO_BUILD_IDS, sm_perfetto_number(&record, MAPPING_BUILD_ID), &raw));
    SM_TRY(sm_perfetto_build_id(in.r, sm_profile_text(profile, raw), &mapping.build_id));
    SM_TRY(join_path(in, record.all, &mapping.path));
    SM_TRY(sm_profile_mapping(profile, &mapping, id));
    entry->row = id->row;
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

__attribute__((noinline)) static sm_status build_frame(scope in, sm_perfetto_entry *entry)
{
    sm_profile *profile = in.r->sink->profile;
    sm_perfetto_record record;
    SM_TRY(parse_entry(&in, entry, &record));
    sm_function function = {0};
    sm_frame frame = {.line = (uint32_t)sm_perfetto_number(&record, FRAME_LINE)};
    SM_TRY(resolve_string(in, SM_PERFETTO_NAMES, sm_perfetto_number(&record, FRAME_NAME), &function.name));
    SM_TRY(resolve_string(in, SM_PERFETTO_SOURCE_PATHS, sm_perfetto_number(&record, FRAME_SOURCE_PATH),
                          &function.file));
    if (sm_perfetto_number(&record, FRAME_MAPPING)) {
        SM_TRY(resolve_mapping(in, sm_perfetto_number(&record, FRAME_MAPPING), &frame.mapping));
        const sm_mapping *mapping = &profile->mappings.at[frame.mapping.row];
        frame.address = sm_perfetto_number(&record, FRAME_REL_PC) - sm_perfetto_rel_pc_shift(mapping);
        function.module = mapping->path;
    }
    return intern_frame(profile, function, frame, &entry->row);
}

/* After each clear a profiler defines much the same stacks again, and one look-up of all their frames is
 * faster than one for each (benchmark: top-perfetto). */
static sm_status intern_stack(sm_perfetto *r, const uint32_t *frames, size_t depth, sm_stack_id *stack)
{
    if (!depth)
        return sm_sink_damage(r->sink, &empty_callstack);
    sm_slice key = {(const char *)frames, depth * sizeof *frames};
    uint32_t row = sm_pool_find(&r->known_frames, key);
    if ((stack->row = sm_id_map_get(&r->known_stacks, row)))
        return SM_OK;
    for (size_t i = 0; i < depth; i++)
        SM_TRY(sm_sink_push(r->sink, (sm_frame_id){frames[i]}));
    SM_TRY(sm_sink_take_stack(r->sink, SM_ROOT_FIRST, stack));
    if (r->known_stacks.count == MAX_KNOWN_STACKS || depth > MAX_KNOWN_DEPTH)
        return SM_OK;
    SM_TRY(sm_pool_intern(&r->known_frames, key, &row));
    return sm_id_map_set(&r->known_stacks, row, stack->row);
}

__attribute__((noinline)) static sm_status build_stack(scope in, sm_slice callstack, sm_stack_id *stack)
{
    /* One that fails is tried again for each sample, since what it lacks may have come. */
    SM_TRY(sm_sink_charge(in.r->sink, callstack.size));
    SM_TRY(SM_VEC_RESERVE(&in.r->frames, callstack.size));
    uint32_t *frames = in.r->frames.at;
    size_t depth = 0;
    sm_perfetto_numbers ids = {.message = sm_proto_of(callstack)};
    for (uint64_t id; sm_perfetto_next_number(&ids, CALLSTACK_FRAME_IDS, &id);) {
        scope found = in;
        sm_perfetto_entry *frame = find(&found, SM_PERFETTO_FRAMES, id);
        if (SM_UNLIKELY(!frame))
            return lose(in.r, &unknown_frame);
        if (SM_UNLIKELY(!frame->row))
            SM_TRY(build_frame(found, frame));
        frames[depth++] = frame->row;
    }
    SM_TRY(sm_perfetto_check(in.r, ids.message));
    return intern_stack(in.r, frames, depth, stack);
}

sm_status sm_perfetto_stack(sm_perfetto *r, const sm_perfetto_store *interned, const sm_perfetto_store *dump,
                            uint64_t id, sm_stack_id *stack)
{
    scope in = {r, interned, dump};
    sm_perfetto_entry *entry = find(&in, SM_PERFETTO_CALLSTACKS, id);
    stack->row = entry ? entry->row : 0;
    if (!entry || stack->row)
        return entry ? SM_OK : sm_sink_damage(r->sink, &unknown_callstack);
    sm_status status = build_stack(in, sm_perfetto_message(in.dump ? dump : interned, entry), stack);
    entry->row = stack->row;
    return status == SM_ERR_NOT_FOUND ? SM_OK : status;
}

sm_status sm_perfetto_inline_stack(sm_perfetto *r, sm_slice bytes, sm_stack_id *stack)
{
    sm_proto frames = sm_proto_of(bytes);
    *stack = SM_STACK_ROOT;
    for (r->frames.count = 0; sm_perfetto_next(&frames, INLINE_FRAMES, &bytes);) {
        sm_perfetto_record record;
        sm_function function = {0};
        SM_TRY(sm_perfetto_parse(r, bytes, &record));
        SM_TRY(sm_perfetto_string(r, &record, INLINE_NAME, &function.name));
        SM_TRY(sm_perfetto_string(r, &record, INLINE_FILE, &function.file));
        sm_frame frame = {.line = (uint32_t)sm_perfetto_number(&record, INLINE_LINE)};
        SM_TRY(SM_VEC_PUSH(&r->frames, 0));
        SM_TRY(intern_frame(r->sink->profile, function, frame, &r->frames.at[r->frames.count - 1]));
    }
    SM_TRY(sm_perfetto_check(r, frames));
    return intern_stack(r, r->frames.at, r->frames.count, stack);
}
