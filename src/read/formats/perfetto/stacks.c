/* Resolving callstacks, frames, mappings and strings. Each is worked out on its first use. Within this file
 * SM_ERR_NOT_FOUND means that an id was not defined, and that this has been counted. */
#include "read/formats/perfetto/stacks.h"

enum { STRING_TEXT = 2, CALLSTACK_FRAME_IDS = 2, INLINE_FRAMES = 1 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_REL_PC, FRAME_SOURCE_PATH, FRAME_LINE };
enum { INLINE_NAME = 1, INLINE_FILE, INLINE_LINE };
enum {
    MAPPING_BUILD_ID = 2,
    MAPPING_START_OFFSET,
    MAPPING_START,
    MAPPING_END,
    MAPPING_LOAD_BIAS,
    MAPPING_PATH_IDS,
    MAPPING_EXACT_OFFSET
};
enum { MAX_PATH_BYTES = 64 * 1024 };

static sm_status lose(sm_perfetto_context *context, sm_perfetto_loss loss)
{
    SM_TRY(sm_perfetto_count(context, loss));
    return SM_ERR_NOT_FOUND;
}

/* Narrows the scope to that of the entry: what outlasts a dump must not depend on it. */
__attribute__((always_inline)) static inline sm_perfetto_entry *find(sm_perfetto_scope *scope,
                                                                     sm_perfetto_kind kind, uint64_t id)
{
    if (scope->dump) {
        /* A dump has one set of ids for all its strings. */
        sm_perfetto_entry *entry =
            sm_perfetto_find(scope->dump, kind < SM_PERFETTO_MAPPINGS ? SM_PERFETTO_NAMES : kind, id);
        if (entry)
            return entry;
        scope->dump = NULL;
    }
    return sm_perfetto_find(scope->interned, kind, id);
}

static sm_slice message_of(sm_perfetto_scope scope, const sm_perfetto_entry *entry)
{
    return sm_perfetto_message(scope.dump ? scope.dump : scope.interned, entry);
}

static sm_status parse_entry(sm_perfetto_scope scope, const sm_perfetto_entry *entry,
                             sm_perfetto_record *record)
{
    SM_TRY(sm_sink_charge_text(scope.context->sink, entry->size));
    return sm_perfetto_parse(scope.context, message_of(scope, entry), record);
}

static sm_status resolve_text(sm_perfetto_scope scope, sm_perfetto_kind kind, uint64_t id, sm_slice *text)
{
    *text = SM_SLICE("");
    if (!id)
        return SM_OK;
    const sm_perfetto_entry *entry = find(&scope, kind, id);
    if (!entry)
        return lose(scope.context, SM_PERFETTO_UNKNOWN_STRING);
    sm_perfetto_record string;
    SM_TRY(parse_entry(scope, entry, &string));
    *text = sm_perfetto_bytes(&string, STRING_TEXT);
    return SM_OK;
}

static sm_status resolve_string(sm_perfetto_scope scope, sm_perfetto_kind kind, uint64_t id,
                                sm_string_id *string)
{
    sm_perfetto_entry *entry = id ? find(&scope, kind, id) : NULL;
    string->row = entry ? entry->row : 0;
    if (!id || string->row)
        return SM_OK;
    sm_slice text;
    SM_TRY(resolve_text(scope, kind, id, &text));
    SM_TRY(sm_profile_string(scope.context->sink->profile, text, string));
    if (entry)
        entry->row = string->row;
    return SM_OK;
}

sm_status sm_perfetto_build_id(sm_profile *profile, sm_slice raw, sm_string_id *id)
{
    enum { BREAKPAD_ID_BYTES = 33 }; /* Chrome's module ids, which are text already */
    if (raw.size == BREAKPAD_ID_BYTES)
        return sm_profile_string(profile, raw, id);
    sm_buffer hex = {0};
    for (size_t i = 0; i < raw.size; i++) {
        sm_buffer_char(&hex, "0123456789abcdef"[(unsigned char)raw.at[i] >> 4]);
        sm_buffer_char(&hex, "0123456789abcdef"[raw.at[i] & 15]);
    }
    sm_status status = hex.status ? hex.status : sm_profile_string(profile, sm_buffer_slice(&hex), id);
    sm_buffer_fini(&hex);
    return status;
}

/* An unknown component ends the path, as it does in Perfetto. */
static sm_status join_path(sm_perfetto_scope scope, sm_slice mapping, sm_buffer *path, sm_string_id *id)
{
    sm_perfetto_numbers parts = {.message = sm_proto_of(mapping)};
    for (uint64_t part;
         path->count < MAX_PATH_BYTES && sm_perfetto_next_number(&parts, MAPPING_PATH_IDS, &part);) {
        sm_perfetto_scope found = scope;
        if (!find(&found, SM_PERFETTO_MAPPING_PATHS, part))
            break;
        sm_slice text;
        SM_TRY(resolve_text(found, SM_PERFETTO_MAPPING_PATHS, part, &text));
        sm_buffer_char(path, '/');
        sm_buffer_add(path, text);
    }
    SM_TRY(sm_perfetto_check(scope.context, &parts.message));
    SM_TRY(path->status);
    sm_slice text = sm_buffer_slice(path);
    return sm_profile_string(scope.context->sink->profile, sm_slice_from(text, sm_slice_starts(text, "//")),
                             id);
}

__attribute__((noinline)) static sm_status build_mapping(sm_perfetto_scope scope,
                                                         const sm_perfetto_entry *entry, sm_mapping_id *id)
{
    sm_profile *profile = scope.context->sink->profile;
    sm_perfetto_record record;
    SM_TRY(parse_entry(scope, entry, &record));
    /* The ELF file can lie within an APK, at `start_offset`. Android 10 gives no exact offset. */
    uint64_t exact = sm_perfetto_number(&record, MAPPING_EXACT_OFFSET);
    uint64_t elf_start = sm_perfetto_number(&record, MAPPING_START_OFFSET);
    sm_mapping mapping = {.start = sm_perfetto_number(&record, MAPPING_START),
                          .end = sm_perfetto_number(&record, MAPPING_END),
                          .file_offset = exact > elf_start ? exact - elf_start : 0,
                          .load_bias = sm_perfetto_number(&record, MAPPING_LOAD_BIAS)};
    sm_slice build_id;
    SM_TRY(
        resolve_text(scope, SM_PERFETTO_BUILD_IDS, sm_perfetto_number(&record, MAPPING_BUILD_ID), &build_id));
    SM_TRY(sm_perfetto_build_id(profile, build_id, &mapping.build_id));
    sm_buffer path = {0};
    sm_status status = join_path(scope, message_of(scope, entry), &path, &mapping.path);
    sm_buffer_fini(&path);
    return status ? status : sm_profile_mapping(profile, &mapping, id);
}

static sm_status resolve_mapping(sm_perfetto_scope scope, uint64_t id, sm_mapping_id *mapping)
{
    sm_perfetto_entry *entry = find(&scope, SM_PERFETTO_MAPPINGS, id);
    if (!entry)
        return lose(scope.context, SM_PERFETTO_UNKNOWN_MAPPING);
    mapping->row = entry->row;
    if (!mapping->row)
        SM_TRY(build_mapping(scope, entry, mapping));
    entry->row = mapping->row;
    return SM_OK;
}

static sm_status intern_frame(sm_profile *profile, sm_function function, sm_frame frame, sm_frame_id *id)
{
    /* Frame 0 would vanish from the top of a stack. Other nameless frames are named once, at the end. */
    if (!function.name.row && !frame.mapping.row)
        SM_TRY(sm_profile_string(profile, SM_SLICE("[unknown]"), &function.name));
    if (function.name.row || function.file.row)
        SM_TRY(sm_profile_function(profile, &function, &frame.function));
    return sm_profile_frame(profile, &frame, id);
}

__attribute__((noinline)) static sm_status build_frame(sm_perfetto_scope scope, sm_perfetto_entry *entry)
{
    sm_profile *profile = scope.context->sink->profile;
    sm_perfetto_record record;
    SM_TRY(parse_entry(scope, entry, &record));
    sm_function function = {0};
    sm_frame frame = {.line = (uint32_t)sm_perfetto_number(&record, FRAME_LINE)};
    SM_TRY(resolve_string(scope, SM_PERFETTO_NAMES, sm_perfetto_number(&record, FRAME_NAME), &function.name));
    SM_TRY(resolve_string(scope, SM_PERFETTO_SOURCE_PATHS, sm_perfetto_number(&record, FRAME_SOURCE_PATH),
                          &function.file));
    if (sm_perfetto_number(&record, FRAME_MAPPING)) {
        SM_TRY(resolve_mapping(scope, sm_perfetto_number(&record, FRAME_MAPPING), &frame.mapping));
        const sm_mapping *mapping = &profile->mappings.at[frame.mapping.row];
        frame.address = sm_perfetto_number(&record, FRAME_REL_PC) - sm_perfetto_rel_pc_shift(mapping);
        function.module = mapping->path;
    }
    sm_frame_id id;
    SM_TRY(intern_frame(profile, function, frame, &id));
    entry->row = id.row;
    return SM_OK;
}

/* A stack's first child was usually added right after it, which spares the hashing. */
static inline sm_status descend(sm_profile *profile, sm_stack_id *stack, sm_frame_id frame)
{
    uint32_t next = stack->row + 1;
    if (next < profile->stacks.count && profile->stacks.at[next].parent.row == stack->row &&
        profile->stacks.at[next].frame.row == frame.row) {
        stack->row = next;
        return SM_OK;
    }
    sm_stack_id child;
    SM_TRY(sm_profile_stack(profile, *stack, frame, &child));
    *stack = child;
    return SM_OK;
}

__attribute__((noinline)) static sm_status build_stack(sm_perfetto_scope scope, sm_perfetto_entry *callstack)
{
    sm_profile *profile = scope.context->sink->profile;
    sm_stack_id stack = SM_STACK_ROOT;
    /* One that fails is tried again for each sample, since what it lacks may have come. */
    SM_TRY(sm_sink_charge(scope.context->sink, callstack->size));
    sm_perfetto_numbers frames = {.message = sm_proto_of(message_of(scope, callstack))};
    for (uint64_t id, depth = 1; sm_perfetto_next_number(&frames, CALLSTACK_FRAME_IDS, &id); depth++) {
        SM_TRY(sm_sink_check_depth(scope.context->sink, depth));
        sm_perfetto_scope found = scope;
        sm_perfetto_entry *frame = find(&found, SM_PERFETTO_FRAMES, id);
        if (!frame)
            return lose(scope.context, SM_PERFETTO_UNKNOWN_FRAME);
        if (!frame->row)
            SM_TRY(build_frame(found, frame));
        SM_TRY(descend(profile, &stack, (sm_frame_id){frame->row}));
    }
    SM_TRY(sm_perfetto_check(scope.context, &frames.message));
    callstack->row = stack.row;
    return stack.row ? SM_OK : lose(scope.context, SM_PERFETTO_EMPTY_CALLSTACK);
}

sm_status sm_perfetto_stack(sm_perfetto_scope scope, uint64_t id, sm_stack_id *stack)
{
    *stack = SM_STACK_ROOT;
    sm_perfetto_entry *entry = find(&scope, SM_PERFETTO_CALLSTACKS, id);
    if (!entry)
        return sm_perfetto_count(scope.context, SM_PERFETTO_UNKNOWN_CALLSTACK);
    sm_status status = entry->row ? SM_OK : build_stack(scope, entry);
    stack->row = entry->row;
    return status == SM_ERR_NOT_FOUND ? SM_OK : status;
}

sm_status sm_perfetto_inline_stack(sm_perfetto_context *context, sm_slice callstack, sm_stack_id *stack)
{
    sm_profile *profile = context->sink->profile;
    *stack = SM_STACK_ROOT;
    sm_proto frames = sm_proto_of(callstack);
    size_t depth = 0;
    for (sm_slice bytes; sm_perfetto_next(&frames, INLINE_FRAMES, &bytes);) {
        SM_TRY(sm_sink_check_depth(context->sink, ++depth));
        sm_perfetto_record record;
        sm_function function = {0};
        sm_frame_id frame;
        SM_TRY(sm_perfetto_parse(context, bytes, &record));
        SM_TRY(sm_perfetto_string(context, &record, INLINE_NAME, &function.name));
        SM_TRY(sm_perfetto_string(context, &record, INLINE_FILE, &function.file));
        SM_TRY(intern_frame(profile, function,
                            (sm_frame){.line = (uint32_t)sm_perfetto_number(&record, INLINE_LINE)}, &frame));
        SM_TRY(sm_profile_stack(profile, *stack, frame, stack));
    }
    SM_TRY(sm_perfetto_check(context, &frames));
    return stack->row ? SM_OK : sm_perfetto_count(context, SM_PERFETTO_EMPTY_CALLSTACK);
}
