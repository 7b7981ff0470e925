/* Mappings, functions and locations become frames, once, so that a sample only looks them up. */
#include <inttypes.h>

#include "filter/pattern.h"
#include "read/formats/pprof/reader.h"

static const sm_damage_kind missing_mapping = {
    "missing_mapping", "a location refers to a mapping that the profile does not have; it has no module",
    false};
static const sm_damage_kind bad_pattern = {
    "bad_pattern", "drop_frames or keep_frames is not a regular expression; no frames were dropped", false};

typedef struct function {
    sm_function function;
    bool is_dropped;
} function;

typedef struct tables {
    sm_pprof_reader *reader;
    sm_sink *sink;
    sm_id_map mappings, function_rows; /* each plus one */
    SM_VEC(function) functions;
    sm_pattern *drop, *keep; /* for the functions that pprof cuts off, with their callees */
    SM_VEC(sm_slice) lines;
} tables;

static sm_status compile(const tables *t, unsigned field, sm_pattern **regex)
{
    sm_slice text;
    SM_TRY(sm_pprof_text(t->reader, sm_pprof_number(t->reader, field), &text));
    if (!text.size)
        return SM_OK;
    sm_buffer whole = {0};
    sm_buffer_text(&whole, "^(");
    sm_buffer_add(&whole, text);
    sm_buffer_text(&whole, ")\\z");
    sm_status status = whole.status ? whole.status : sm_pattern_new(sm_buffer_slice(&whole), regex);
    sm_buffer_fini(&whole);
    return status || sm_pattern_is_regex(*regex) ? status : SM_ERR_ARGUMENT;
}

/* pprof matches a name whole, but without its arguments. */
static sm_status test_drop(const tables *t, sm_slice name, bool *is_dropped)
{
    sm_slice_skip(&name, "."); /* PowerPC's mark of an entry point */
    sm_slice rest = name;
    while (rest.size) {
        if (sm_slice_skip(&rest, "(anonymous namespace)") || sm_slice_skip(&rest, "operator()"))
            continue;
        if (rest.at[0] == '(')
            break;
        rest = sm_slice_from(rest, 1);
    }
    name = sm_slice_between(name.at, rest.at);
    bool is_kept = false;
    sm_error error;
    sm_status status = sm_pattern_match(t->drop, name, is_dropped, &error);
    if (!status && *is_dropped && t->keep)
        status = sm_pattern_match(t->keep, name, &is_kept, &error);
    *is_dropped &= !is_kept;
    return status ? sm_sink_fail(t->sink, SM_ERR_LIMIT, "drop_frames: %s", sm_error_text(&error, status))
                  : SM_OK;
}

static sm_status define(const tables *t, sm_id_map *map, const char *kind, uint64_t id, size_t row)
{
    if (!id)
        return sm_sink_fail(t->sink, SM_ERR_FORMAT, "this %s has no id", kind);
    if (sm_id_map_get(map, id))
        return sm_sink_fail(
            t->sink, SM_ERR_FORMAT,
            "a second %s has the id %" PRIu64 "; if profiles were joined, give each as a file", kind, id);
    return sm_id_map_set(map, id, (uint32_t)row + 1);
}

/* Producers write -1 for a line that they do not know. */
static uint32_t position(uint64_t number)
{
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

static sm_status read_mapping(tables *t, const sm_proto_record *record)
{
    sm_mapping mapping = {.start = sm_proto_get(record, SM_PPROF_MAPPING_START),
                          .end = sm_proto_get(record, SM_PPROF_MAPPING_END),
                          .file_offset = sm_proto_get(record, SM_PPROF_MAPPING_OFFSET)};
    SM_TRY(sm_pprof_string(t->reader, sm_proto_get(record, SM_PPROF_MAPPING_PATH), &mapping.path));
    SM_TRY(sm_pprof_string(t->reader, sm_proto_get(record, SM_PPROF_MAPPING_BUILD_ID), &mapping.build_id));
    sm_mapping_id id;
    SM_TRY(sm_profile_mapping(t->sink->profile, &mapping, &id));
    return define(t, &t->mappings, "mapping", sm_proto_get(record, SM_PPROF_ID), id.row);
}

static sm_status read_function(tables *t, const sm_proto_record *record)
{
    SM_TRY(define(t, &t->function_rows, "function", sm_proto_get(record, SM_PPROF_ID), t->functions.count));
    sm_function own = {.line = position(sm_proto_get(record, SM_PPROF_FUNCTION_LINE))};
    SM_TRY(sm_pprof_string(t->reader, sm_proto_get(record, SM_PPROF_FUNCTION_NAME), &own.name));
    SM_TRY(sm_pprof_string(t->reader, sm_proto_get(record, SM_PPROF_FUNCTION_LINK_NAME), &own.link_name));
    SM_TRY(sm_pprof_string(t->reader, sm_proto_get(record, SM_PPROF_FUNCTION_FILE), &own.file));
    own.name = own.name.row ? own.name : own.link_name;
    sm_slice name = sm_profile_text(t->sink->profile, own.name);
    bool is_dropped = false;
    SM_TRY(sm_sink_charge_text(t->sink, name.size));
    SM_TRY(t->drop && name.size ? test_drop(t, name, &is_dropped) : SM_OK);
    return SM_VEC_PUSH(&t->functions, (function){own, is_dropped});
}

/* `frame` has what the location's lines share. */
static sm_status read_line(tables *t, sm_slice message, sm_frame frame, uint32_t *location)
{
    sm_sink *sink = t->sink;
    sm_proto_record line;
    SM_TRY(sm_pprof_check(sink, sm_proto_parse(message, &line)));
    uint32_t row = sm_id_map_get(&t->function_rows, sm_proto_get(&line, SM_PPROF_LINE_FUNCTION));
    if (!row && sm_proto_get(&line, SM_PPROF_LINE_FUNCTION))
        return sm_pprof_missing(sink, "function", sm_proto_get(&line, SM_PPROF_LINE_FUNCTION));
    function known = row ? t->functions.at[row - 1] : (function){0};
    known.function.module = sink->profile->mappings.at[frame.mapping.row].path;
    frame.line = position(sm_proto_get(&line, SM_PPROF_LINE_NUMBER));
    frame.column = position(sm_proto_get(&line, SM_PPROF_LINE_COLUMN));
    frame.inlined = location[SM_PPROF_FRAME_COUNT] && (sink->options->lines || sink->options->addresses);
    if (known.is_dropped && !location[SM_PPROF_DROP])
        location[SM_PPROF_DROP] = location[SM_PPROF_FRAME_COUNT] + 1;
    sm_sink_source(sink)->detail |=
        (frame.line ? SM_DETAIL_LINES : 0) | (frame.address ? SM_DETAIL_ADDRESSES : 0);
    sm_frame_id id;
    SM_TRY(sm_sink_frame_in(sink, known.function, frame, &id));
    location[SM_PPROF_FRAMES + location[SM_PPROF_FRAME_COUNT]++] = id.row;
    return SM_OK;
}

static sm_status read_location(tables *t, sm_proto_record *record)
{
    sm_pprof_reader *r = t->reader;
    SM_TRY(define(t, &r->location_starts, "location", sm_proto_get(record, SM_PPROF_ID), r->locations.count));
    uint32_t mapping = sm_id_map_get(&t->mappings, sm_proto_get(record, SM_PPROF_LOCATION_MAPPING));
    if (!mapping && sm_proto_get(record, SM_PPROF_LOCATION_MAPPING))
        SM_TRY(sm_sink_damage(t->sink, &missing_mapping));
    sm_frame frame = {.mapping = {mapping ? mapping - 1 : 0},
                      .address = sm_proto_get(record, SM_PPROF_LOCATION_ADDRESS),
                      .folded = sm_proto_get(record, SM_PPROF_LOCATION_FOLDED) != 0};
    for (sm_slice line; sm_proto_next_bytes(&record->all, SM_PPROF_LOCATION_LINE, &line);)
        SM_TRY(SM_VEC_PUSH(&t->lines, line));
    SM_TRY(t->lines.count ? SM_OK : SM_VEC_PUSH(&t->lines, SM_SLICE("")));
    size_t start = r->locations.count;
    SM_TRY(SM_VEC_COVER(&r->locations, start + SM_PPROF_FRAMES + t->lines.count));
    while (t->lines.count)
        SM_TRY(read_line(t, t->lines.at[--t->lines.count], frame, r->locations.at + start));
    return SM_OK;
}

static sm_status read_tables(tables *t)
{
    sm_status status = compile(t, SM_PPROF_DROP_FRAMES, &t->drop);
    status = status || !t->drop ? status : compile(t, SM_PPROF_KEEP_FRAMES, &t->keep);
    if (status == SM_ERR_ARGUMENT) {
        sm_pattern_free(t->drop);
        t->drop = NULL;
        status = sm_sink_damage(t->sink, &bad_pattern);
    }
    SM_TRY(status);
    static const unsigned order[] = {SM_PPROF_MAPPING, SM_PPROF_FUNCTION, SM_PPROF_LOCATION};
    for (const unsigned *kind = order; kind < order + SM_COUNT(order); kind++) {
        for (size_t i = 0; i < t->reader->fields[*kind].count; i++) {
            sm_slice message = sm_pprof_open(t->reader, t->reader->fields[*kind].at[i]);
            sm_proto_record record;
            SM_TRY(sm_pprof_check(t->sink, sm_proto_parse(message, &record)));
            SM_TRY(*kind == SM_PPROF_MAPPING    ? read_mapping(t, &record)
                   : *kind == SM_PPROF_FUNCTION ? read_function(t, &record)
                                                : read_location(t, &record));
        }
    }
    return SM_OK;
}

sm_status sm_pprof_read_locations(sm_pprof_reader *r)
{
    tables t = {r, .sink = r->sink};
    sm_status status = read_tables(&t);
    sm_id_map_fini(&t.mappings);
    sm_id_map_fini(&t.function_rows);
    SM_VEC_FINI(&t.functions);
    sm_pattern_free(t.drop);
    sm_pattern_free(t.keep);
    SM_VEC_FINI(&t.lines);
    return status;
}
