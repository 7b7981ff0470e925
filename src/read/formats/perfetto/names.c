/* Names, which can come after their samples and so are given at the end.
 *
 * For a frame, a symbol goes before a deobfuscated name, and that before its own. A process or thread has the
 * last name of its id: an Android app starts out with the zygote's. */
#include "model/rewrite.h"
#include "read/formats/perfetto/reader.h"

enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESSES, ADDRESS_REL_PC = 1, ADDRESS_LINES };
enum { LINE_NAME = 1, LINE_FILE, LINE_NUMBER };
enum { MAP_PACKAGE = 1, MAP_CLASSES = 3, OBFUSCATED_NAME = 1, CLEAR_NAME, CLASS_METHODS = 4 };
enum { TREE_PROCESSES = 1, TREE_THREADS, TREE_ID = 1, TREE_THREAD_NAME = 2, TREE_CMDLINE = 3 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5, THREAD_REFERENCE_US };
enum { TRACK_PROCESS = 3, TRACK_THREAD, PROCESS_PID = 1, PROCESS_NAME = 6 };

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
    sm_proto_record address, line;
    SM_TRY(sm_perfetto_parse(r, bytes, &address));
    place.rel_pc = sm_proto_get(&address, ADDRESS_REL_PC);
    if (SM_DICT_FIND(&r->places, &place) != SM_DICT_MISSING)
        return SM_OK;
    uint32_t first = (uint32_t)r->symbols.count, row;
    while (sm_proto_next_bytes(&address.all, ADDRESS_LINES, &bytes)) {
        SM_TRY(sm_perfetto_parse(r, bytes, &line));
        sm_function symbol = {.line = (uint32_t)sm_proto_get(&line, LINE_NUMBER)};
        SM_TRY(sm_perfetto_string(r, &line, LINE_NAME, &symbol.name));
        SM_TRY(sm_perfetto_string(r, &line, LINE_FILE, &symbol.file));
        SM_TRY(SM_VEC_PUSH(&r->symbols, symbol));
    }
    if (r->symbols.count == first)
        return SM_OK;
    SM_TRY(SM_DICT_INTERN(&r->places, &place, &row));
    return SM_VEC_PUSH(&r->symbols_of_place, (sm_row_range){first, (uint32_t)r->symbols.count});
}

sm_status sm_perfetto_read_symbols(sm_perfetto *r, sm_slice bytes)
{
    sm_proto_record module;
    sm_perfetto_place place = {0};
    SM_TRY(sm_perfetto_parse(r, bytes, &module));
    SM_TRY(sm_perfetto_string(r, &module, MODULE_PATH, &place.path));
    SM_TRY(sm_perfetto_build_id(r, sm_proto_get_bytes(&module, MODULE_BUILD_ID), &place.build_id));
    while (sm_proto_next_bytes(&module.all, MODULE_ADDRESSES, &bytes))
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
    sm_proto_record owner, method;
    SM_TRY(sm_perfetto_parse(r, bytes, &owner));
    while (sm_proto_next_bytes(&owner.all, CLASS_METHODS, &bytes)) {
        SM_TRY(sm_perfetto_parse(r, bytes, &method));
        uint32_t clear, word;
        sm_slice name = sm_proto_get_bytes(&method, CLEAR_NAME);
        SM_TRY(spell(r, sm_slice_find(name, ".") ? SM_SLICE("") : sm_proto_get_bytes(&owner, CLEAR_NAME),
                     name, NULL));
        SM_TRY(sm_pool_intern(&r->words, sm_buffer_slice(&r->text), &clear));
        for (int in_package = 0; in_package < 2; in_package++) {
            SM_TRY(spell(r, sm_proto_get_bytes(&owner, OBFUSCATED_NAME),
                         sm_proto_get_bytes(&method, OBFUSCATED_NAME), in_package ? &package : NULL));
            SM_TRY(sm_pool_intern(&r->words, sm_buffer_slice(&r->text), &word));
            SM_TRY(sm_id_map_set(&r->clear_of_word, word, clear + 1));
        }
    }
    return SM_OK;
}

sm_status sm_perfetto_read_deobfuscation(sm_perfetto *r, sm_slice bytes)
{
    sm_proto_record map;
    SM_TRY(sm_perfetto_parse(r, bytes, &map));
    while (sm_proto_next_bytes(&map.all, MAP_CLASSES, &bytes))
        SM_TRY(read_class(r, sm_proto_get_bytes(&map, MAP_PACKAGE), bytes));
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
    uint32_t clear = sm_id_map_get(&r->clear_of_word, sm_pool_find(&r->words, sm_buffer_slice(&r->text)));
    return clear ? sm_profile_string(profile, r->words.at[clear - 1], &function->name) : SM_OK;
}

/* Innermost first; empty if there are none. */
static sm_row_range symbols_of(const sm_perfetto *r, const sm_profile *profile, sm_frame_id id)
{
    const sm_frame *frame = &profile->frames.at[id.row];
    const sm_mapping *mapping = &profile->mappings.at[frame->mapping.row];
    sm_perfetto_place place = {mapping->path, mapping->build_id,
                               frame->address + sm_perfetto_rel_pc_shift(mapping)};
    uint32_t row = frame->mapping.row ? SM_DICT_FIND(&r->places, &place) : SM_DICT_MISSING;
    return row == SM_DICT_MISSING ? (sm_row_range){0} : r->symbols_of_place.at[row];
}

static sm_status name_frame(void *reader, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    sm_perfetto *r = reader;
    sm_frame frame = profile->frames.at[id.row];
    sm_function own = profile->functions.at[frame.function.row];
    own.module = profile->mappings.at[frame.mapping.row].path;
    if (r->words.count)
        SM_TRY(deobfuscate(r, profile, &own));
    sm_row_range range = symbols_of(r, profile, id);
    do {
        sm_function function = own;
        if (range.end > range.begin) {
            sm_function symbol = r->symbols.at[--range.end];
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

static sm_status set_name(sm_perfetto *r, sm_id_map *names, int64_t id, sm_slice name)
{
    if (!r->sink->options->labels || !name.size || id == SM_NULL)
        return SM_OK;
    sm_string_id string;
    SM_TRY(sm_profile_string(r->sink->profile, name, &string));
    return sm_id_map_set(names, (uint64_t)id, string.row);
}

sm_status sm_perfetto_read_process_tree(sm_perfetto *r, sm_slice bytes)
{
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        bool is_process = field.tag == SM_PROTO_BYTES(TREE_PROCESSES);
        if (!is_process && field.tag != SM_PROTO_BYTES(TREE_THREADS))
            continue;
        sm_proto_record task;
        SM_TRY(sm_perfetto_parse(r, sm_proto_bytes(&field), &task));
        sm_slice name;
        if (sm_proto_next_bytes(&task.all, is_process ? TREE_CMDLINE : TREE_THREAD_NAME, &name))
            SM_TRY(set_name(r, is_process ? &r->process_names : &r->thread_names,
                            sm_perfetto_id(&task, TREE_ID), name));
    }
    return sm_perfetto_check(r, message);
}

static sm_status describe_thread(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes)
{
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    s->pid = sm_perfetto_id(&record, THREAD_PID);
    s->tid = sm_perfetto_id(&record, THREAD_TID);
    if (sm_proto_has(&record, THREAD_REFERENCE_US))
        s->reference_ns = (int64_t)(sm_proto_get(&record, THREAD_REFERENCE_US) * 1000);
    return set_name(r, &r->thread_names, s->tid, sm_proto_get_bytes(&record, THREAD_NAME));
}

sm_status sm_perfetto_read_thread(sm_perfetto *r, sm_slice bytes)
{
    r->sequence->has_thread_descriptor = true;
    return describe_thread(r, r->sequence, bytes);
}

sm_status sm_perfetto_read_track(sm_perfetto *r, sm_slice bytes)
{
    sm_proto_record track, process;
    sm_perfetto_sequence other; /* a writer can describe the tracks of other threads too */
    SM_TRY(sm_perfetto_parse(r, bytes, &track));
    if (sm_proto_has(&track, TRACK_THREAD))
        return describe_thread(r, r->sequence->has_thread_descriptor ? &other : r->sequence,
                               sm_proto_get_bytes(&track, TRACK_THREAD));
    SM_TRY(sm_perfetto_parse(r, sm_proto_get_bytes(&track, TRACK_PROCESS), &process));
    return set_name(r, &r->process_names, sm_perfetto_id(&process, PROCESS_PID),
                    sm_proto_get_bytes(&process, PROCESS_NAME));
}

static sm_status intern_labels(sm_perfetto *r, const sm_perfetto_origin *of, bool with_names,
                               sm_labels_id *id)
{
    const sm_slice *texts = r->sink->profile->strings.at;
    uint32_t process = with_names ? sm_id_map_get(&r->process_names, (uint64_t)of->pid) : 0;
    uint32_t thread = with_names ? sm_id_map_get(&r->thread_names, (uint64_t)of->tid) : 0;
    return SM_SINK_LABELS(r->sink, id, SM_NUMBER_LABEL("pid", of->pid), SM_NUMBER_LABEL("tid", of->tid),
                          SM_NUMBER_LABEL("cpu_id", of->cpu), SM_TEXT_LABEL("process", texts[process]),
                          SM_TEXT_LABEL("thread", texts[thread]), SM_TEXT_LABEL("heap", texts[of->heap.row]),
                          SM_TEXT_LABEL("counter", texts[of->counter.row]));
}

sm_status sm_perfetto_labels(sm_perfetto *r, const sm_perfetto_origin *origin, sm_labels_id *labels)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&r->origins, origin, &row));
    if (row == r->labels_of_origin.count) {
        SM_TRY(intern_labels(r, origin, false, labels));
        SM_TRY(SM_VEC_PUSH(&r->labels_of_origin, *labels));
    }
    *labels = r->labels_of_origin.at[row];
    return SM_OK;
}

static sm_status name_labels(void *named, sm_profile *profile, sm_labels_id *set)
{
    (void)profile;
    set->row = sm_id_map_get(named, set->row);
    return SM_OK;
}

sm_status sm_perfetto_add_names(sm_perfetto *r)
{
    sm_profile *profile = r->sink->profile;
    for (uint32_t row = 1; r->places.count && row < profile->stacks.count; row++) {
        sm_row_range inlined = symbols_of(r, profile, profile->stacks.at[row].frame);
        SM_TRY(sm_sink_charge(r->sink, inlined.end - inlined.begin));
    }
    SM_TRY(sm_profile_replace_frames(profile, name_frame, r));
    if (!r->process_names.count && !r->thread_names.count)
        return SM_OK;
    for (uint32_t row = 0; row < r->origins.count; row++) {
        sm_labels_id labels;
        SM_TRY(intern_labels(r, &r->origins.at[row], true, &labels));
        SM_TRY(sm_id_map_set(&r->named_labels, r->labels_of_origin.at[row].row, labels.row));
    }
    return sm_profile_replace_labels(profile, name_labels, &r->named_labels);
}
