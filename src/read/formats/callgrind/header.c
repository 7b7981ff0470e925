/* The lines "key: value" of a callgrind file, and the parts and runs that they mark. */
#include "read/formats/callgrind/reader.h"

static const sm_damage_kind wrong_totals = {
    "wrong_totals", "the costs above do not add up to these totals; the answer is for the costs", false};

sm_status sm_callgrind_declare(sm_callgrind_reader *r, sm_sink *sink)
{
    sm_callgrind_context *now = &r->now;
    if (!sm_callgrind_in_run(r))
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a line \"events:\" that names the costs by now");
    sm_callgrind_events *events = &r->arcs.events;
    bool is_first = !events->columns.count;
    if (is_first || r->declared.row != events->listed.row) {
        SM_TRY(sm_callgrind_arcs_settle(&r->arcs, now->producer));
        SM_TRY(sm_callgrind_events_declare(events, sink, now->producer));
    }
    r->declared = events->listed;
    r->arcs.has_loose_sums = now->producer < SM_CALLGRIND_BY_XDEBUG;
    r->part_costs.count = 0;
    SM_TRY(SM_VEC_COVER(&r->part_costs, events->columns.count));
    if (!now->position_count)
        now->position_count = now->line_column = 1;
    now->is_declared = true;
    now->builds_tree = now->producer == SM_CALLGRIND_BY_XDEBUG && is_first && now->position_count == 1 &&
                       !events->terms.count && events->listed_count <= SM_CALLGRIND_XDEBUG_COLUMNS;
    return SM_OK;
}

sm_status sm_callgrind_end_run(sm_callgrind_reader *r, sm_sink *sink)
{
    sm_callgrind_context *now = &r->now;
    if (!sm_callgrind_in_run(r))
        return SM_OK;
    if (!now->is_declared)
        SM_TRY(sm_callgrind_declare(r, sink));
    if (now->producer >= SM_CALLGRIND_BY_XDEBUG && !now->is_closed)
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_callgrind_end_last_block(r, sink));
    if (r->forest.has_fibers)
        SM_TRY(sm_callgrind_fibers_count_once(&r->forest, sink, now->run_time));
    SM_TRY(now->builds_tree ? sm_callgrind_forest_to_samples(&r->forest, &r->arcs)
                            : sm_callgrind_arcs_settle(&r->arcs, now->producer));
    /* pprofile's sampler leaves its microseconds at 0. */
    sm_metric_id metric = r->arcs.events.type->values.at[r->arcs.events.main_column].metric;
    if (r->arcs.events.main_column && sink->profile->metrics.at[metric.row].magnitude)
        sink->profile->default_metric = metric;
    /* Valgrind marks all recursion or, with --separate-recs=1, none. */
    bool is_marked =
        now->producer == SM_CALLGRIND_BY_STACKMILL ? now->says_marked : r->arcs.routines.has_levels;
    r->lacks_levels |= !now->builds_tree && !is_marked;

    *now = (sm_callgrind_context){0};
    r->arcs.labels = SM_NO_LABELS;
    r->arcs.events.listed.row = 0;
    r->arcs.events.columns.count = r->arcs.events.definitions.count = 0;
    sm_id_map_fini(&r->objects);
    sm_id_map_fini(&r->files);
    sm_id_map_fini(&r->functions);
    return SM_OK;
}

/* A header line that changes the columns. Xdebug has no parts, so there it begins another run. */
static sm_status reopen_header(sm_callgrind_reader *r, sm_sink *sink)
{
    if (r->now.producer == SM_CALLGRIND_BY_XDEBUG && r->now.is_declared) {
        SM_TRY(sm_callgrind_end_run(r, sink));
        r->now.producer = SM_CALLGRIND_BY_XDEBUG;
    }
    r->now.is_declared = r->now.has_function = r->now.is_closed = false;
    return SM_OK;
}

static sm_status read_version(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    SM_TRY(sm_callgrind_end_run(r, sink));
    /* Xdebug before 2.2 names no creator. */
    if (sm_slice_is(value, "0.9.6"))
        r->now.producer = SM_CALLGRIND_BY_XDEBUG;
    sm_slice major = value;
    uint64_t number;
    sm_slice_next(&value, '.', &major);
    if (sm_parse_u64(major, &number) && number > 1)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "version %.*s of callgrind's format is unknown; expected 1",
                            SM_SLICE_ARGS(major));
    return SM_OK;
}

static sm_status read_creator(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    if (r->now.is_declared)
        SM_TRY(sm_callgrind_end_run(r, sink));
    /* In the order of sm_callgrind_producer. */
    static const char *const creators[] = {"", "yappi", "xdebug", "callgrind-", "xtree-", "stackmill"};
    for (size_t i = 0; i < SM_COUNT(creators); i++)
        r->now.producer = sm_slice_starts(value, creators[i]) ? (sm_callgrind_producer)i : r->now.producer;
    return sm_profile_string(sink->profile, value, &sm_sink_source(sink)->producer);
}

static sm_status read_events(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    if (!value.size)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected the names of the costs after \"events:\"");
    SM_TRY(reopen_header(r, sink));
    if (!sm_callgrind_in_run(r))
        sm_sink_next_run(sink);
    return sm_profile_string(sink->profile, value, &r->arcs.events.listed);
}

static sm_status read_event(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    SM_TRY(reopen_header(r, sink));
    size_t known = r->arcs.events.definitions.count;
    SM_TRY(sm_callgrind_events_define(&r->arcs.events, sink, value));
    r->declared.row = r->arcs.events.definitions.count == known ? r->declared.row : 0;
    return SM_OK;
}

static sm_status read_positions(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    sm_callgrind_context *now = &r->now;
    SM_TRY(reopen_header(r, sink));
    now->position_count = now->address_column = now->line_column = 0;
    for (sm_slice word; sm_callgrind_next_word(&value, &word);) {
        if (++now->position_count > SM_CALLGRIND_MAX_POSITIONS)
            return sm_sink_fail(sink, SM_ERR_FORMAT, "expected at most the positions \"instr bb line\"");
        if (sm_slice_is(word, "line"))
            now->line_column = now->position_count;
        else if (sm_slice_is(word, "instr") || sm_slice_is(word, "addr"))
            now->address_column = now->position_count;
    }
    return SM_OK;
}

static sm_status read_thread(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    int64_t thread;
    SM_TRY(sm_callgrind_arcs_settle(&r->arcs, r->now.producer));
    return sm_parse_i64(value, &thread)
               ? SM_SINK_LABELS(sink, &r->arcs.labels, SM_NUMBER_LABEL("thread", thread))
               : SM_OK;
}

static sm_status read_command(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    /* Of appended runs only the first is described, so that memory does not grow with their number. */
    return sink->profile->run_count > sm_callgrind_in_run(r) ? SM_OK
                                                             : sm_sink_property(sink, "command", value);
}

static sm_status read_description(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    (void)sink;
    r->now.says_marked |= sm_slice_is(value, "Recursion: marked");
    if (r->now.producer == SM_CALLGRIND_BY_STACKMILL)
        sm_buffer_printf(&r->caveats, "%.*s\n", SM_SLICE_ARGS(value));
    return SM_OK;
}

static sm_status read_summary(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    (void)sink;
    sm_slice word;
    if (!sm_callgrind_next_word(&value, &word) || !sm_parse_i64(word, &r->now.run_time) ||
        r->now.run_time < 0)
        r->now.run_time = 0;
    r->now.is_closed |= r->now.producer == SM_CALLGRIND_BY_XDEBUG;
    r->now.block_is_whole = true;
    return SM_OK;
}

static sm_status read_totals(sm_callgrind_reader *r, sm_sink *sink, sm_slice value)
{
    r->now.is_closed = true;
    /* Converters put all kinds of things here, and anywhere. */
    if (r->now.producer != SM_CALLGRIND_BY_VALGRIND || !r->now.is_declared || sink->unterminated)
        return SM_OK;
    bool agrees = true;
    for (size_t i = 0; i < r->arcs.events.listed_count; i++) {
        sm_slice word;
        int64_t total = 0;
        agrees &= (!sm_callgrind_next_word(&value, &word) || sm_parse_i64(word, &total)) &&
                  total == r->part_costs.at[i];
        r->part_costs.at[i] = 0;
    }
    return agrees ? SM_OK : sm_sink_damage(sink, &wrong_totals);
}

/* Whether the line is "key: value". */
static bool is_header(sm_slice line)
{
    size_t size = 0;
    while (size < line.size && sm_is_letter(line.at[size]))
        size++;
    return size && size < line.size && line.at[size] == ':';
}

sm_status sm_callgrind_join_text(sm_callgrind_reader *r, sm_sink *sink, sm_slice line)
{
    static const struct {
        const char *key;
        sm_status (*read)(sm_callgrind_reader *r, sm_sink *sink, sm_slice value);
    } headers[] = {{"version:", read_version}, {"creator:", read_creator},     {"events:", read_events},
                   {"event:", read_event},     {"positions:", read_positions}, {"thread:", read_thread},
                   {"cmd:", read_command},     {"summary:", read_summary},     {"totals:", read_totals},
                   {"desc:", read_description}};
    r->now.in_call = false;
    for (size_t i = 0; i < SM_COUNT(headers); i++) {
        if (sm_slice_skip(&line, headers[i].key))
            return headers[i].read(r, sink, sm_slice_trim(line));
    }
    if (sm_slice_starts(line, "==== NEW PROFILING FILE"))
        return sm_callgrind_end_run(r, sink);
    return is_header(line) || !sm_callgrind_in_run(r) ? SM_OK : sm_sink_damage(sink, &sm_damage_bad_line);
}
