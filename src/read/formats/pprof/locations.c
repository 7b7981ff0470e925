/* Resolving each location once, so that a sample only looks its frames up. */
#include "read/formats/pprof/locations.h"

static const sm_damage_kind missing_mapping = {
    "missing_mapping", "a location refers to a mapping that the profile does not have; it has no module",
    false};

/* Producers write -1 for a line that they do not know. */
static uint32_t position(uint64_t number)
{
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

static sm_status read_mapping(sm_pprof_locations *all, sm_pprof_file *file, sm_slice message)
{
    sm_pprof_record record;
    SM_TRY(sm_pprof_read_record(file, message, &record));
    SM_TRY(sm_pprof_ids_add(&all->mapping_ids, file, "mapping", record.of[SM_PPROF_ID]));
    sm_mapping mapping = {.start = record.of[SM_PPROF_MAPPING_START],
                          .end = record.of[SM_PPROF_MAPPING_END],
                          .file_offset = record.of[SM_PPROF_MAPPING_OFFSET]};
    SM_TRY(sm_pprof_string(file, record.of[SM_PPROF_MAPPING_PATH], &mapping.path));
    SM_TRY(sm_pprof_string(file, record.of[SM_PPROF_MAPPING_BUILD_ID], &mapping.build_id));
    sm_mapping_id id;
    SM_TRY(sm_profile_mapping(file->sink->profile, &mapping, &id));
    return SM_VEC_PUSH(&all->mappings, id);
}

static sm_status read_function(sm_pprof_locations *all, sm_pprof_file *file, sm_slice message)
{
    sm_pprof_record record;
    SM_TRY(sm_pprof_read_record(file, message, &record));
    SM_TRY(sm_pprof_ids_add(&all->function_ids, file, "function", record.of[SM_PPROF_ID]));
    sm_function function = {.line = position(record.of[SM_PPROF_FUNCTION_LINE])};
    SM_TRY(sm_pprof_string(file, record.of[SM_PPROF_FUNCTION_NAME], &function.name));
    SM_TRY(sm_pprof_string(file, record.of[SM_PPROF_FUNCTION_LINK_NAME], &function.link_name));
    SM_TRY(sm_pprof_string(file, record.of[SM_PPROF_FUNCTION_FILE], &function.file));
    if (!function.name.row)
        function.name = function.link_name;
    sm_slice name = sm_profile_text(file->sink->profile, function.name);
    bool is_dropped;
    SM_TRY(sm_sink_charge_text(file->sink, name.size));
    SM_TRY(sm_pprof_drop_test(&all->drop, file->sink, name, &is_dropped));
    return SM_VEC_PUSH(&all->functions, (sm_pprof_function){function, is_dropped});
}

/* `frame` has all but its function. Keeps only the detail that the options ask for. */
static sm_status add_frame(sm_pprof_locations *all, sm_sink *sink, sm_function function, sm_frame frame)
{
    sm_profile *profile = sink->profile;
    sm_sink_source(sink)->detail |=
        (frame.line ? SM_DETAIL_LINES : 0) | (frame.address ? SM_DETAIL_ADDRESSES : 0);
    function.module = profile->mappings.at[frame.mapping.row].path;
    if (!function.name.row)
        SM_TRY(sm_sink_name_after_module(sink, &all->name, &function));
    if (!sink->options->addresses)
        frame = (sm_frame){
            .line = frame.line, .column = frame.column, .inlined = frame.inlined && sink->options->lines};
    if (!sink->options->lines)
        frame.line = frame.column = 0;
    sm_frame_id id;
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(&all->far_frames, id.row);
}

/* `depth` counts the location's lines above this one. */
static sm_status read_line(sm_pprof_locations *all, sm_pprof_file *file, sm_slice message, sm_frame frame,
                           uint32_t depth)
{
    sm_pprof_record record;
    SM_TRY(sm_pprof_read_record(file, message, &record));
    uint64_t id = record.of[SM_PPROF_LINE_FUNCTION];
    uint32_t row = sm_pprof_ids_find(&all->function_ids, id);
    if (id && row == SM_DICT_MISSING)
        return sm_pprof_missing(file, "function", id);
    sm_pprof_function known = id ? all->functions.at[row] : (sm_pprof_function){0};
    if (known.is_dropped && all->drops.count <= all->locations.count) {
        SM_TRY(SM_VEC_COVER(&all->drops, all->locations.count + 1));
        all->drops.at[all->locations.count] = depth + 1;
    }
    frame.line = position(record.of[SM_PPROF_LINE_NUMBER]);
    frame.column = position(record.of[SM_PPROF_LINE_COLUMN]);
    frame.inlined = depth > 0;
    return add_frame(all, file->sink, known.function, frame);
}

static sm_status read_lines(sm_pprof_locations *all, sm_pprof_file *file, sm_slice location, sm_frame frame)
{
    all->lines.count = 0;
    sm_proto proto = sm_proto_of(location);
    for (sm_proto_field field; sm_proto_next(&proto, &field);) {
        if (field.tag == SM_PROTO_BYTES(SM_PPROF_LOCATION_LINE))
            SM_TRY(SM_VEC_PUSH(&all->lines, sm_proto_bytes(&field)));
    }
    for (uint32_t depth = 0; depth < all->lines.count; depth++)
        SM_TRY(read_line(all, file, all->lines.at[all->lines.count - 1 - depth], frame, depth));
    return all->lines.count ? SM_OK : add_frame(all, file->sink, (sm_function){0}, frame);
}

static sm_status read_location(sm_pprof_locations *all, sm_pprof_file *file, sm_slice message)
{
    sm_pprof_record record;
    SM_TRY(sm_pprof_read_record(file, message, &record));
    SM_TRY(sm_pprof_ids_add(&all->ids, file, "location", record.of[SM_PPROF_ID]));
    sm_frame frame = {.address = record.of[SM_PPROF_LOCATION_ADDRESS],
                      .folded = record.of[SM_PPROF_LOCATION_FOLDED] != 0};
    uint32_t mapping = sm_pprof_ids_find(&all->mapping_ids, record.of[SM_PPROF_LOCATION_MAPPING]);
    if (mapping != SM_DICT_MISSING)
        frame.mapping = all->mappings.at[mapping];
    else if (record.of[SM_PPROF_LOCATION_MAPPING])
        SM_TRY(sm_sink_damage(file->sink, &missing_mapping));

    uint32_t first = (uint32_t)all->far_frames.count;
    SM_TRY(read_lines(all, file, message, frame));
    sm_pprof_location location = {{first}, (uint32_t)all->far_frames.count - first};
    if (location.count <= SM_PPROF_NEAR_FRAMES) {
        memcpy(location.frames, all->far_frames.at + first, location.count * sizeof *location.frames);
        all->far_frames.count = first;
    }
    return SM_VEC_PUSH(&all->locations, location);
}

sm_status sm_pprof_locations_read(sm_pprof_locations *all, sm_pprof_file *file)
{
    const sm_pprof_messages *fields = file->fields;
    SM_TRY(sm_pprof_drop_init(&all->drop, file));
    for (size_t i = 0; i < fields[SM_PPROF_MAPPING].count; i++)
        SM_TRY(read_mapping(all, file, fields[SM_PPROF_MAPPING].at[i]));
    for (size_t i = 0; i < fields[SM_PPROF_FUNCTION].count; i++)
        SM_TRY(read_function(all, file, fields[SM_PPROF_FUNCTION].at[i]));
    for (size_t i = 0; i < fields[SM_PPROF_LOCATION].count; i++)
        SM_TRY(read_location(all, file, fields[SM_PPROF_LOCATION].at[i]));
    return SM_OK;
}

void sm_pprof_locations_fini(sm_pprof_locations *all)
{
    SM_DICT_FINI(&all->ids.ids);
    SM_VEC_FINI(&all->locations);
    SM_VEC_FINI(&all->far_frames);
    SM_VEC_FINI(&all->drops);
    SM_DICT_FINI(&all->mapping_ids.ids);
    SM_DICT_FINI(&all->function_ids.ids);
    SM_VEC_FINI(&all->mappings);
    SM_VEC_FINI(&all->functions);
    sm_pprof_drop_fini(&all->drop);
    SM_VEC_FINI(&all->lines);
    sm_buffer_fini(&all->name);
}
