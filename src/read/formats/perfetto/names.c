/* Collecting symbols and deobfuscation maps, and applying them. A symbol goes before a deobfuscated name, and
 * that before the frame's own. */
#include "read/formats/perfetto/names.h"

#include "model/rewrite.h"
#include "read/formats/perfetto/packages.h"
#include "read/formats/perfetto/stacks.h"

enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESSES };
enum { ADDRESS_REL_PC = 1, ADDRESS_LINES };
enum { LINE_NAME = 1, LINE_FILE, LINE_NUMBER };
enum { MAP_PACKAGE = 1, MAP_CLASSES = 3 };
enum { OBFUSCATED_NAME = 1, CLEAR_NAME, CLASS_METHODS = 4 };

static sm_status read_address(sm_perfetto_context *context, sm_perfetto_names *names, sm_perfetto_place place,
                              sm_slice bytes)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, bytes, &record));
    place.rel_pc = sm_perfetto_number(&record, ADDRESS_REL_PC);
    if (SM_DICT_FIND(&names->places, &place) != SM_DICT_MISSING)
        return SM_OK;
    uint32_t first = (uint32_t)names->symbols.count, row;
    sm_proto lines = sm_proto_of(bytes);
    for (sm_slice line; sm_perfetto_next(&lines, ADDRESS_LINES, &line);) {
        SM_TRY(sm_perfetto_parse(context, line, &record));
        sm_perfetto_symbol symbol = {.line = (uint32_t)sm_perfetto_number(&record, LINE_NUMBER)};
        SM_TRY(sm_perfetto_string(context, &record, LINE_NAME, &symbol.name));
        SM_TRY(sm_perfetto_string(context, &record, LINE_FILE, &symbol.file));
        SM_TRY(SM_VEC_PUSH(&names->symbols, symbol));
    }
    if (names->symbols.count == first)
        return SM_OK;
    SM_TRY(SM_DICT_INTERN(&names->places, &place, &row));
    return SM_VEC_PUSH(&names->symbols_of_place, (sm_row_range){first, (uint32_t)names->symbols.count});
}

sm_status sm_perfetto_read_symbols(sm_perfetto_context *context, sm_perfetto_names *names, sm_slice module)
{
    sm_perfetto_record record;
    sm_perfetto_place place = {0};
    SM_TRY(sm_perfetto_parse(context, module, &record));
    SM_TRY(sm_perfetto_string(context, &record, MODULE_PATH, &place.path));
    SM_TRY(sm_perfetto_build_id(context->sink->profile, sm_perfetto_bytes(&record, MODULE_BUILD_ID),
                                &place.build_id));
    sm_proto addresses = sm_proto_of(module);
    for (sm_slice address; sm_perfetto_next(&addresses, MODULE_ADDRESSES, &address);)
        SM_TRY(read_address(context, names, place, address));
    return SM_OK;
}

static void spell_method(sm_buffer *text, sm_slice class_name, sm_slice method)
{
    text->count = 0;
    sm_buffer_add(text, class_name);
    if (class_name.size)
        sm_buffer_char(text, '.');
    sm_buffer_add(text, method);
}

static void spell_package(sm_buffer *text, sm_slice package)
{
    sm_buffer_char(text, ' ');
    sm_buffer_add(text, package);
}

static sm_status intern_word(sm_sink *sink, sm_perfetto_names *names, uint32_t *word)
{
    SM_TRY(names->text.status);
    SM_TRY(sm_sink_charge_text(sink, names->text.count));
    SM_TRY(sm_pool_intern(&names->words, sm_buffer_slice(&names->text), word));
    return SM_VEC_COVER(&names->clear_of_word, names->words.count);
}

static sm_status read_class(sm_perfetto_context *context, sm_perfetto_names *names, sm_slice package,
                            sm_slice bytes)
{
    sm_perfetto_record owner, method;
    SM_TRY(sm_perfetto_parse(context, bytes, &owner));
    sm_proto methods = sm_proto_of(bytes);
    for (sm_slice member; sm_perfetto_next(&methods, CLASS_METHODS, &member);) {
        SM_TRY(sm_perfetto_parse(context, member, &method));
        uint32_t clear, anywhere, in_package;
        sm_slice name = sm_perfetto_bytes(&method, CLEAR_NAME);
        spell_method(&names->text,
                     sm_slice_find(name, ".") ? SM_SLICE("") : sm_perfetto_bytes(&owner, CLEAR_NAME), name);
        SM_TRY(intern_word(context->sink, names, &clear));
        spell_method(&names->text, sm_perfetto_bytes(&owner, OBFUSCATED_NAME),
                     sm_perfetto_bytes(&method, OBFUSCATED_NAME));
        SM_TRY(intern_word(context->sink, names, &anywhere));
        spell_package(&names->text, package);
        SM_TRY(intern_word(context->sink, names, &in_package));
        names->clear_of_word.at[anywhere] = names->clear_of_word.at[in_package] = clear + 1;
    }
    return SM_OK;
}

sm_status sm_perfetto_read_deobfuscation(sm_perfetto_context *context, sm_perfetto_names *names, sm_slice map)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, map, &record));
    sm_proto classes = sm_proto_of(map);
    for (sm_slice bytes; sm_perfetto_next(&classes, MAP_CLASSES, &bytes);)
        SM_TRY(read_class(context, names, sm_perfetto_bytes(&record, MAP_PACKAGE), bytes));
    return SM_OK;
}

typedef struct namer {
    sm_perfetto_names *names;
    sm_sink *sink;
} namer;

static sm_status deobfuscate(sm_perfetto_names *names, sm_profile *profile, sm_function *function)
{
    sm_slice path = sm_profile_text(profile, function->module), package;
    spell_method(&names->text, SM_SLICE(""), sm_profile_text(profile, function->name));
    /* The path of JIT-compiled code tells no package, so any map applies to it. */
    if (sm_perfetto_package(path, &package))
        spell_package(&names->text, package);
    else if (!sm_slice_starts(path, "/memfd:"))
        return SM_OK;
    SM_TRY(names->text.status);
    uint32_t word = sm_pool_find(&names->words, sm_buffer_slice(&names->text));
    if (word == SM_POOL_MISSING || !names->clear_of_word.at[word])
        return SM_OK;
    return sm_profile_string(profile, names->words.at[names->clear_of_word.at[word] - 1], &function->name);
}

/* Innermost first; empty if there are none. */
static sm_row_range symbols_of(const sm_perfetto_names *names, const sm_profile *profile, sm_frame_id id)
{
    const sm_frame *frame = &profile->frames.at[id.row];
    const sm_mapping *mapping = &profile->mappings.at[frame->mapping.row];
    sm_perfetto_place place = {mapping->path, mapping->build_id,
                               frame->address + sm_perfetto_rel_pc_shift(mapping)};
    uint32_t row = frame->mapping.row ? SM_DICT_FIND(&names->places, &place) : SM_DICT_MISSING;
    return row == SM_DICT_MISSING ? (sm_row_range){0} : names->symbols_of_place.at[row];
}

static sm_status push_frame(const namer *n, sm_profile *profile, sm_function function, sm_frame frame,
                            sm_u32_vec *frames)
{
    if (!function.name.row)
        SM_TRY(sm_sink_name_after_module(n->sink, &n->names->text, &function));
    if (!n->sink->options->lines)
        frame.line = 0;
    if (!n->sink->options->addresses)
        frame.address = frame.mapping.row = 0;
    sm_frame_id id;
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status name_frame(void *context, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    const namer *n = context;
    sm_perfetto_names *names = n->names;
    sm_frame frame = profile->frames.at[id.row];
    sm_mapping mapping = profile->mappings.at[frame.mapping.row];
    sm_function function = profile->functions.at[frame.function.row];
    function.module = mapping.path;
    if (names->words.count) {
        SM_TRY(sm_sink_charge_text(n->sink, sm_profile_text(profile, mapping.path).size));
        SM_TRY(deobfuscate(names, profile, &function));
    }
    SM_TRY(sm_sink_charge_text(n->sink, sm_profile_text(profile, function.name).size));

    sm_row_range range = symbols_of(names, profile, id);
    if (range.end == range.begin)
        return push_frame(n, profile, function, frame, frames);
    for (; range.end > range.begin; frame.inlined = 1) {
        sm_perfetto_symbol symbol = names->symbols.at[--range.end];
        sm_function named = {.name = symbol.name.row ? symbol.name : function.name,
                             .file = symbol.file,
                             .module = mapping.path};
        frame.line = symbol.line;
        SM_TRY(push_frame(n, profile, named, frame, frames));
    }
    return SM_OK;
}

sm_status sm_perfetto_name_frames(sm_sink *sink, sm_perfetto_names *names)
{
    sm_profile *profile = sink->profile;
    for (uint32_t row = 1; names->places.count && row < profile->stacks.count; row++) {
        sm_row_range inlined = symbols_of(names, profile, profile->stacks.at[row].frame);
        SM_TRY(sm_sink_charge(sink, inlined.end - inlined.begin));
    }
    return sm_profile_replace_frames(profile, name_frame, &(namer){names, sink});
}

void sm_perfetto_names_fini(sm_perfetto_names *names)
{
    SM_DICT_FINI(&names->places);
    SM_VEC_FINI(&names->symbols_of_place);
    SM_VEC_FINI(&names->symbols);
    sm_pool_fini(&names->words);
    SM_VEC_FINI(&names->clear_of_word);
    sm_buffer_fini(&names->text);
}
