/* Reads log.xml.
 *
 *     <process pid="11815"></process>
 *     <profile name="profile" ptimer="5000">
 *       <profdata fname="profile"/>
 *       <profpckt kind="8"> <field name="TSTAMP" offset="28" type="INT64"/> ... </profpckt>
 *     </profile>
 *     <event kind="run" tstamp="581.970483428" time="1798196231"/> */
#include "read/formats/gprofng/log.h"

#include "base/dates.h"

enum { NS_PER_US = 1000, TIMER_CHANGED = 207, MAX_LAYOUTS = 64 };

static const struct {
    const char *name;
    uint32_t size;
} types[] = {
    [SM_GPROFNG_INT32] = {"INT32", 4},   [SM_GPROFNG_UINT32] = {"UINT32", 4},
    [SM_GPROFNG_INT64] = {"INT64", 8},   [SM_GPROFNG_UINT64] = {"UINT64", 8},
    [SM_GPROFNG_DOUBLE] = {"DOUBLE", 8}, [SM_GPROFNG_STRING] = {"STRING", 0},
};

typedef struct parser {
    sm_sink *sink;
    sm_gprofng_log *log;
    sm_gprofng_layout profile; /* what the layouts of the current profile share */
    bool in_layout, in_command;
} parser;

static sm_status keep_text(parser *p, const sm_gprofng_element *element, const char *name, const char **text)
{
    sm_string_id id;
    SM_TRY(sm_gprofng_text(p->sink, sm_gprofng_attribute(element, name), &id));
    *text = sm_profile_text(p->sink->profile, id).at;
    return SM_OK;
}

static sm_status start_profile(parser *p, const sm_gprofng_element *element)
{
    uint64_t tick_us;
    p->profile = (sm_gprofng_layout){0};
    if (sm_gprofng_number(element, "ptimer", &tick_us) && tick_us <= INT32_MAX)
        p->profile.tick_ns = (int64_t)tick_us * NS_PER_US;
    return keep_text(p, element, "name", &p->profile.profile);
}

static sm_status start_layout(parser *p, const sm_gprofng_element *element)
{
    sm_gprofng_layout layout = p->profile;
    uint64_t type;
    p->in_layout = sm_gprofng_number(element, "kind", &type) && type && type < UINT16_MAX && layout.profile &&
                   *layout.profile && layout.file && *layout.file && !strchr(layout.file, '/');
    if (!p->in_layout)
        return sm_sink_damage(p->sink, &sm_damage_bad_line);
    if (p->log->layouts.count == MAX_LAYOUTS)
        return sm_sink_fail(p->sink, SM_ERR_LIMIT, "there are more than %d kinds of packet", MAX_LAYOUTS);
    layout.type = (uint16_t)type;
    return SM_VEC_PUSH(&p->log->layouts, layout);
}

static sm_status add_field(parser *p, const sm_gprofng_element *element)
{
    sm_gprofng_layout *layout = &p->log->layouts.at[p->log->layouts.count - 1];
    sm_gprofng_field field = {0};
    for (unsigned type = SM_GPROFNG_INT32; type < SM_COUNT(types); type++) {
        if (sm_slice_is(sm_gprofng_attribute(element, "type"), types[type].name))
            field.type = (sm_gprofng_type)type;
    }
    SM_TRY(keep_text(p, element, "name", &field.name));
    SM_TRY(keep_text(p, element, "uname", &field.description));
    uint64_t offset;
    if (!field.type || !*field.name || !sm_gprofng_number(element, "offset", &offset) || offset > UINT16_MAX)
        return sm_sink_damage(p->sink, &sm_damage_bad_line);
    if (layout->fields.count == SM_GPROFNG_MAX_FIELDS)
        return sm_sink_fail(p->sink, SM_ERR_LIMIT, "a kind of packet has more than %d fields",
                            SM_GPROFNG_MAX_FIELDS);
    field.offset = (uint32_t)offset;
    if (layout->least_size < field.offset + types[field.type].size)
        layout->least_size = field.offset + types[field.type].size;
    return SM_VEC_PUSH(&layout->fields, field);
}

static void note_process(parser *p, const sm_gprofng_element *element)
{
    uint64_t number;
    if (sm_gprofng_number(element, "pid", &number) && number <= INT64_MAX)
        p->log->pid = (int64_t)number;
    if (sm_gprofng_number(element, "wsize", &number))
        p->log->word_bits = number;
    p->in_command = !element->attributes[0];
}

static void note_event(sm_gprofng_log *log, const sm_gprofng_element *element)
{
    sm_slice kind = sm_gprofng_attribute(element, "kind");
    uint64_t number;
    int64_t ns;
    if (sm_slice_is(kind, "cwarn") && sm_gprofng_number(element, "id", &number))
        log->lost_timer |= number == TIMER_CHANGED;
    log->has_ended |= sm_slice_is(kind, "exit") || sm_slice_is(kind, "exec_start");
    if (!sm_gprofng_time(element, &ns))
        return;
    if (sm_slice_is(kind, "run")) {
        log->start_ns = ns;
        if (sm_gprofng_number(element, "time", &number) && number < INT64_MAX / SM_NS_PER_S)
            log->date_ns = (int64_t)number * SM_NS_PER_S;
    } else if (ns > log->duration_ns) {
        log->duration_ns = ns;
    }
}

static sm_status on_start(void *context, const sm_gprofng_element *element)
{
    parser *p = context;
    sm_slice name = sm_slice_of(element->name);
    p->log->is_experiment |= sm_slice_is(name, "experiment");
    if (sm_slice_is(name, "process"))
        note_process(p, element);
    else if (sm_slice_is(name, "event"))
        note_event(p->log, element);
    else if (sm_slice_is(name, "profile"))
        return start_profile(p, element);
    else if (sm_slice_is(name, "profdata"))
        return keep_text(p, element, "fname", &p->profile.file);
    else if (sm_slice_is(name, "profpckt"))
        return start_layout(p, element);
    else if (sm_slice_is(name, "field") && p->in_layout)
        return add_field(p, element);
    return SM_OK;
}

static sm_status on_end(void *context, const char *name, sm_slice text)
{
    parser *p = context;
    p->in_layout &= strcmp(name, "profpckt") != 0;
    if (strcmp(name, "collector") == 0)
        return sm_gprofng_text(p->sink, text, &p->log->version);
    if (strcmp(name, "process") == 0 && p->in_command)
        return sm_gprofng_text(p->sink, text, &p->log->command);
    return SM_OK;
}

sm_status sm_gprofng_log_read(sm_sink *sink, sm_gprofng_log *log)
{
    parser p = {.sink = sink, .log = log};
    log->word_bits = 64;
    return sm_gprofng_xml_read(sink, &(sm_gprofng_xml_handler){&p, on_start, on_end});
}

void sm_gprofng_log_fini(sm_gprofng_log *log)
{
    for (size_t i = 0; i < log->layouts.count; i++) {
        SM_VEC_FINI(&log->layouts.at[i].fields);
        SM_VEC_FINI(&log->layouts.at[i].sources);
    }
    SM_VEC_FINI(&log->layouts);
}

sm_gprofng_field sm_gprofng_find_field(const sm_gprofng_layout *layout, const char *name, bool is_text)
{
    for (size_t i = 0; i < layout->fields.count; i++) {
        const sm_gprofng_field *field = &layout->fields.at[i];
        if (strcmp(field->name, name) == 0 &&
            (is_text ? field->type == SM_GPROFNG_STRING : field->type <= SM_GPROFNG_UINT64))
            return *field;
    }
    return (sm_gprofng_field){0};
}
