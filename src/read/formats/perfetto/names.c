/* The final names of frames. A symbol goes before a deobfuscated name, and that before the frame's own. */
#include "model/rewrite.h"
#include "read/formats/perfetto/reader.h"

enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESSES, ADDRESS_REL_PC = 1, ADDRESS_LINES };
enum { LINE_NAME = 1, LINE_FILE, LINE_NUMBER };
enum { MAP_PACKAGE = 1, MAP_CLASSES = 3, OBFUSCATED_NAME = 1, CLEAR_NAME, CLASS_METHODS = 4 };

/* Apps of the system image do not say their package; these are the ones that Perfetto knows. */
static const struct {
    const char *mark, *package;
} system_apps[] = {
    {"/SystemUIGoogle.apk", "com.android.systemui"},
    {"/Phonesky.apk", "com.android.vending"},
    {"/Maps/Maps.apk", "com.google.android.apps.maps"},
    {"/NexusLauncherRelease.apk", "com.google.android.apps.nexuslauncher"},
    {"/Photos/Photos.apk", "com.google.android.apps.photos"},
    {"/WellbeingPrebuilt.apk", "com.google.android.apps.wellbeing"},
    {"DevicePersonalizationPrebuilt", "com.google.android.as"},
    {"MatchMaker", "com.google.android.as"},
    {"DeviceIntelligenceNetworkPrebuilt", "com.google.android.as.oss"},
    {"SettingsIntelligenceGooglePrebuilt", "com.google.android.settings.intelligence"},
    {"/PrebuiltGmail.apk", "com.google.android.gm"},
    {"PrebuiltGmsCore", "com.google.android.gms"},
    {"com.google.android.gms", "com.google.android.gms"},
    {"/Velvet.apk", "com.google.android.googlequicksearchbox"},
    {"/LatinIMEGooglePrebuilt.apk", "com.google.android.inputmethod.latin"},
    {"/PrebuiltBugle.apk", "com.google.android.apps.messaging"},
};

static sm_status read_address(sm_perfetto *r, sm_perfetto_place place, sm_slice bytes)
{
    sm_perfetto_names *names = &r->names;
    sm_perfetto_record address, line;
    SM_TRY(sm_perfetto_parse(r, bytes, &address));
    place.rel_pc = sm_perfetto_number(&address, ADDRESS_REL_PC);
    if (SM_DICT_FIND(&names->places, &place) != SM_DICT_MISSING)
        return SM_OK;
    uint32_t first = (uint32_t)names->symbols.count, row;
    while (sm_perfetto_next(&address.all, ADDRESS_LINES, &bytes)) {
        SM_TRY(sm_perfetto_parse(r, bytes, &line));
        sm_function symbol = {.line = (uint32_t)sm_perfetto_number(&line, LINE_NUMBER)};
        SM_TRY(sm_perfetto_string(r, &line, LINE_NAME, &symbol.name));
        SM_TRY(sm_perfetto_string(r, &line, LINE_FILE, &symbol.file));
        SM_TRY(SM_VEC_PUSH(&names->symbols, symbol));
    }
    if (names->symbols.count == first)
        return SM_OK;
    SM_TRY(SM_DICT_INTERN(&names->places, &place, &row));
    return SM_VEC_PUSH(&names->symbols_of_place, (sm_row_range){first, (uint32_t)names->symbols.count});
}

sm_status sm_perfetto_read_symbols(sm_perfetto *r, sm_slice bytes)
{
    sm_perfetto_record module;
    sm_perfetto_place place = {0};
    SM_TRY(sm_perfetto_parse(r, bytes, &module));
    SM_TRY(sm_perfetto_string(r, &module, MODULE_PATH, &place.path));
    SM_TRY(sm_perfetto_build_id(r, sm_perfetto_bytes(&module, MODULE_BUILD_ID), &place.build_id));
    while (sm_perfetto_next(&module.all, MODULE_ADDRESSES, &bytes))
        SM_TRY(read_address(r, place, bytes));
    return SM_OK;
}

/* Leaves "class.method package" in the reader's text. The class may be empty, and the package NULL. */
static sm_status spell(sm_perfetto *r, sm_slice class_name, sm_slice method, const sm_slice *package)
{
    r->text.count = 0;
    sm_buffer_add(&r->text, class_name);
    sm_buffer_repeat(&r->text, '.', class_name.size > 0);
    sm_buffer_add(&r->text, method);
    if (package) {
        sm_buffer_char(&r->text, ' ');
        sm_buffer_add(&r->text, *package);
    }
    return r->text.status ? r->text.status : sm_sink_charge_text(r->sink, r->text.count);
}

static sm_status read_class(sm_perfetto *r, sm_slice package, sm_slice bytes)
{
    sm_perfetto_record owner, method;
    SM_TRY(sm_perfetto_parse(r, bytes, &owner));
    while (sm_perfetto_next(&owner.all, CLASS_METHODS, &bytes)) {
        SM_TRY(sm_perfetto_parse(r, bytes, &method));
        uint32_t clear, word;
        sm_slice name = sm_perfetto_bytes(&method, CLEAR_NAME);
        SM_TRY(spell(r, sm_slice_find(name, ".") ? SM_SLICE("") : sm_perfetto_bytes(&owner, CLEAR_NAME), name,
                     NULL));
        SM_TRY(sm_pool_intern(&r->names.words, sm_buffer_slice(&r->text), &clear));
        for (int in_package = 0; in_package < 2; in_package++) {
            SM_TRY(spell(r, sm_perfetto_bytes(&owner, OBFUSCATED_NAME),
                         sm_perfetto_bytes(&method, OBFUSCATED_NAME), in_package ? &package : NULL));
            SM_TRY(sm_pool_intern(&r->names.words, sm_buffer_slice(&r->text), &word));
            SM_TRY(sm_id_map_set(&r->names.clear_of_word, word, clear + 1));
        }
    }
    return SM_OK;
}

sm_status sm_perfetto_read_deobfuscation(sm_perfetto *r, sm_slice bytes)
{
    sm_perfetto_record map;
    SM_TRY(sm_perfetto_parse(r, bytes, &map));
    while (sm_perfetto_next(&map.all, MAP_CLASSES, &bytes))
        SM_TRY(read_class(r, sm_perfetto_bytes(&map, MAP_PACKAGE), bytes));
    return SM_OK;
}

/* An installed app lies in /data/app/[~~RANDOM/]PACKAGE-RANDOM/. That need not come first, as in
 * "[anon:dalvik-classes.dex extracted in memory from /data/app/...]". */
static bool find_package(sm_slice path, sm_slice *package)
{
    const char *start = sm_slice_find(path, "/data/app/");
    if (start) {
        sm_slice rest = sm_slice_between(start + strlen("/data/app/"), sm_slice_end(path)), folder;
        if (sm_slice_starts(rest, "~"))
            sm_slice_next(&rest, '/', &folder);
        if (sm_slice_next(&rest, '/', &folder) && sm_slice_next(&folder, '-', package) && folder.at)
            return true;
    }
    for (size_t i = 0; i < SM_COUNT(system_apps); i++) {
        *package = sm_slice_of(system_apps[i].package);
        if (sm_slice_find(path, system_apps[i].mark))
            return true;
    }
    return false;
}

static sm_status deobfuscate(sm_perfetto *r, sm_profile *profile, sm_function *function)
{
    sm_slice path = sm_profile_text(profile, function->module), package;
    SM_TRY(sm_sink_charge_text(r->sink, path.size));
    bool has_package = find_package(path, &package);
    /* The path of JIT-compiled code tells no package, so any map applies to it. */
    if (!has_package && !sm_slice_starts(path, "/memfd:"))
        return SM_OK;
    SM_TRY(spell(r, SM_SLICE(""), sm_profile_text(profile, function->name), has_package ? &package : NULL));
    uint32_t clear =
        sm_id_map_get(&r->names.clear_of_word, sm_pool_find(&r->names.words, sm_buffer_slice(&r->text)));
    return clear ? sm_profile_string(profile, r->names.words.at[clear - 1], &function->name) : SM_OK;
}

/* Innermost first; empty if there are none. */
static sm_row_range symbols_of(const sm_perfetto *r, const sm_profile *profile, sm_frame_id id)
{
    const sm_frame *frame = &profile->frames.at[id.row];
    const sm_mapping *mapping = &profile->mappings.at[frame->mapping.row];
    sm_perfetto_place place = {mapping->path, mapping->build_id,
                               frame->address + sm_perfetto_rel_pc_shift(mapping)};
    uint32_t row = frame->mapping.row ? SM_DICT_FIND(&r->names.places, &place) : SM_DICT_MISSING;
    return row == SM_DICT_MISSING ? (sm_row_range){0} : r->names.symbols_of_place.at[row];
}

static sm_status name_frame(void *reader, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    sm_perfetto *r = reader;
    sm_frame frame = profile->frames.at[id.row];
    sm_function own = profile->functions.at[frame.function.row];
    own.module = profile->mappings.at[frame.mapping.row].path;
    if (r->names.words.count)
        SM_TRY(deobfuscate(r, profile, &own));
    sm_row_range range = symbols_of(r, profile, id);
    do {
        sm_function function = own;
        if (range.end > range.begin) {
            sm_function symbol = r->names.symbols.at[--range.end];
            function =
                (sm_function){.name = symbol.name.row ? symbol.name : own.name, symbol.file, own.module};
            frame.line = symbol.line;
        }
        SM_TRY(sm_sink_frame_in(r->sink, function, frame, &id));
        SM_TRY(SM_VEC_PUSH(frames, id.row));
        frame.inlined = 1;
    } while (range.end > range.begin);
    return sm_sink_charge_text(r->sink, sm_profile_text(profile, own.name).size);
}

sm_status sm_perfetto_name_frames(sm_perfetto *r)
{
    sm_profile *profile = r->sink->profile;
    for (uint32_t row = 1; r->names.places.count && row < profile->stacks.count; row++) {
        sm_row_range inlined = symbols_of(r, profile, profile->stacks.at[row].frame);
        SM_TRY(sm_sink_charge(r->sink, inlined.end - inlined.begin));
    }
    return sm_profile_replace_frames(profile, name_frame, r);
}
