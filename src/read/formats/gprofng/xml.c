/* The collector's XML files: elements without a root, padded with NULs, and perhaps still growing. log.xml
 * tells of the process, and of how its packets are laid out:
 *
 *     <process pid="11815"></process>
 *     <profile name="profile" ptimer="5000">
 *       <profdata fname="profile"/>
 *       <profpckt kind="8"> <field name="TSTAMP" offset="28" type="INT64"/> ... </profpckt>
 *     </profile>
 *     <event kind="run" tstamp="581.970483428" time="1798196231"/>
 *
 * The times of map.xml count from the start of its own process:
 *
 *     <event kind="map" object="segment" tstamp="0.0008" vaddr="0x557DAB023000" size="4096"
 *            foffset="+0x00001000" modes="0x005" name="/srv/io"/>
 *     <event kind="unmap" tstamp="1.5" vaddr="0x557DAB023000"/> */
#include <expat.h>

#include "base/dates.h"
#include "read/formats/gprofng/experiment.h"

enum { NS_PLACES = 9, NS_PER_US = 1000, TIMER_CHANGED = 207, MAX_LAYOUTS = 64, MODE_EXECUTE = 4 };

typedef struct parser {
    sm_gprofng_process *process;
    sm_sink *sink;
    sm_gprofng_xml file;
    XML_Parser expat;
    sm_status status;
    uint64_t lines_before;
    /* Of the last start tag. */
    const char **attributes; /* names and values in turn, then NULL */
    sm_buffer text;          /* that follows it */
    sm_string_id *text_id;   /* where that goes, if it is wanted */

    sm_gprofng_layout profile; /* what the layouts of the current profile share */
    bool in_layout;
} parser;

/* Empty if it is absent. */
static sm_slice attribute(const parser *p, const char *name)
{
    const char **pair = p->attributes;
    while (*pair && strcmp(*pair, name) != 0)
        pair += 2;
    return sm_slice_of(*pair ? pair[1] : "");
}

/* Decimal, or hexadecimal after "0x" or "+0x". */
static bool get_number(const parser *p, const char *name, uint64_t *value)
{
    sm_slice text = attribute(p, name);
    sm_slice_skip(&text, "+");
    return sm_slice_skip(&text, "0x") ? sm_parse_hex(text, value) : sm_parse_u64(text, value);
}

static bool get_time(const parser *p, int64_t from_ns, int64_t *ns)
{
    sm_decimal time = {0};
    bool is_known = !sm_parse_decimal(attribute(p, "tstamp"), NS_PLACES, 0, &time);
    *ns = sm_gprofng_minus(time.digits, from_ns);
    return is_known;
}

/* Paths and arguments are bytes in no known encoding. Expat reads them as Latin-1, and this undoes that. */
static sm_status intern(const parser *p, sm_slice utf8, sm_string_id *id)
{
    sm_buffer *bytes = &p->sink->text;
    bytes->count = 0;
    for (size_t i = 0; i < utf8.size; i++) {
        unsigned byte = (unsigned char)utf8.at[i];
        if ((byte & 0xfe) == 0xc2 && i + 1 < utf8.size)
            byte = (byte & 3) << 6 | ((unsigned char)utf8.at[++i] & 0x3f);
        sm_buffer_char(bytes, (char)byte);
    }
    return bytes->status ? bytes->status : sm_profile_string(p->sink->profile, sm_buffer_slice(bytes), id);
}

static sm_status get_text(const parser *p, const char *name, const char **text)
{
    sm_string_id id;
    SM_TRY(intern(p, attribute(p, name), &id));
    *text = sm_profile_text(p->sink->profile, id).at;
    return SM_OK;
}

static sm_status add_layout(parser *p)
{
    sm_gprofng_layout layout = p->profile;
    uint64_t type;
    p->in_layout = get_number(p, "kind", &type) && type && type < UINT16_MAX && layout.profile &&
                   *layout.profile && layout.file && *layout.file && !strchr(layout.file, '/');
    if (!p->in_layout)
        return sm_sink_damage(p->sink, &sm_damage_bad_line);
    if (p->process->layouts.count == MAX_LAYOUTS)
        return sm_sink_fail(p->sink, SM_ERR_LIMIT, "there are more than %d kinds of packet", MAX_LAYOUTS);
    layout.type = (uint16_t)type;
    return SM_VEC_PUSH(&p->process->layouts, layout);
}

static sm_status add_field(const parser *p, sm_gprofng_layout *layout)
{
    static const sm_gprofng_field types[] = {{"INT32", .size = 4, .is_signed = true},
                                             {"UINT32", .size = 4},
                                             {"INT64", .size = 8},
                                             {"UINT64", .size = 8},
                                             {"DOUBLE", .type = SM_TYPE_DOUBLE, .size = 8},
                                             {"STRING", .type = SM_TYPE_STRING}};
    sm_gprofng_field field = {0};
    for (size_t i = 0; i < SM_COUNT(types); i++)
        field = sm_slice_is(attribute(p, "type"), types[i].name) ? types[i] : field;
    uint64_t offset;
    if (!field.name || !attribute(p, "name").size || !get_number(p, "offset", &offset) || offset > UINT16_MAX)
        return sm_sink_damage(p->sink, &sm_damage_bad_line);
    if (layout->fields.count == SM_GPROFNG_MAX_FIELDS)
        return sm_sink_fail(p->sink, SM_ERR_LIMIT, "a kind of packet has more than %d fields",
                            SM_GPROFNG_MAX_FIELDS);
    field.offset = (uint32_t)offset;
    SM_TRY(get_text(p, "name", &field.name));
    SM_TRY(get_text(p, "uname", &field.description));
    if (layout->least_size < field.offset + field.size)
        layout->least_size = field.offset + field.size;
    return SM_VEC_PUSH(&layout->fields, field);
}

static void note_event(const parser *p, sm_gprofng_process *process)
{
    sm_slice kind = attribute(p, "kind");
    uint64_t number;
    int64_t ns;
    process->lost_timer |=
        sm_slice_is(kind, "cwarn") && get_number(p, "id", &number) && number == TIMER_CHANGED;
    process->has_ended |= sm_slice_is(kind, "exit") || sm_slice_is(kind, "exec_start");
    if (!get_time(p, 0, &ns))
        return;
    if (sm_slice_is(kind, "run")) {
        process->start_ns = ns;
        if (get_number(p, "time", &number) && number < INT64_MAX / SM_NS_PER_S)
            process->date_ns = (int64_t)number * SM_NS_PER_S;
    } else if (ns > process->duration_ns) {
        process->duration_ns = ns;
    }
}

static sm_status read_log_element(parser *p, sm_slice name)
{
    sm_gprofng_process *process = p->process;
    uint64_t number;
    process->is_experiment |= sm_slice_is(name, "experiment");
    if (sm_slice_is(name, "collector")) {
        p->text_id = &process->version;
    } else if (sm_slice_is(name, "process")) {
        if (get_number(p, "pid", &number) && number <= INT64_MAX)
            process->pid = (int64_t)number;
        if (get_number(p, "wsize", &number))
            process->is_not_64_bit = number != 64;
        p->text_id = *p->attributes ? NULL : &process->command;
    } else if (sm_slice_is(name, "event")) {
        note_event(p, process);
    } else if (sm_slice_is(name, "profile")) {
        bool has_timer = get_number(p, "ptimer", &number) && number <= INT32_MAX;
        p->profile = (sm_gprofng_layout){.tick_ns = has_timer ? (int64_t)number * NS_PER_US : 0};
        return get_text(p, "name", &p->profile.profile);
    } else if (sm_slice_is(name, "profdata")) {
        return get_text(p, "fname", &p->profile.file);
    } else if (sm_slice_is(name, "profpckt")) {
        return add_layout(p);
    } else if (sm_slice_is(name, "field") && p->in_layout) {
        return add_field(p, &process->layouts.at[process->layouts.count - 1]);
    }
    return SM_OK;
}

/* A segment is part of a file. A "dynfunc" is a single function that no file holds, as in the vdso. */
static sm_status read_map_element(const parser *p)
{
    sm_slice kind = attribute(p, "kind"), object = attribute(p, "object");
    bool is_unmap = sm_slice_is(kind, "unmap"), is_file = sm_slice_is(object, "segment");
    if (!is_unmap && !(sm_slice_is(kind, "map") && (is_file || sm_slice_is(object, "dynfunc"))))
        return SM_OK;
    sm_code_mapping code = {.from_ns = INT64_MIN};
    uint64_t modes = MODE_EXECUTE, size;
    int64_t zero_ns = sm_gprofng_minus(p->process->zero_ns, p->process->start_ns);
    if (!get_number(p, "vaddr", &code.mapping.start) ||
        ((is_unmap || is_file) && !get_time(p, zero_ns, &code.from_ns)))
        return sm_sink_damage(p->sink, &sm_damage_bad_line);
    if (is_unmap)
        return sm_address_space_unmap(&p->process->space, code.mapping.start, code.from_ns);
    if (!get_number(p, "size", &size) ||
        (is_file && !(get_number(p, "modes", &modes) && get_number(p, "foffset", &code.mapping.file_offset))))
        return sm_sink_damage(p->sink, &sm_damage_bad_line);
    if (!(modes & MODE_EXECUTE))
        return SM_OK;
    code.mapping.end = code.mapping.start + size;
    SM_TRY(intern(p, attribute(p, "name"), &code.mapping.path));
    SM_TRY(intern(p, attribute(p, "funcname"), &code.function));
    return sm_address_space_map(&p->process->space, code);
}

static void XMLCALL on_start(void *context, const char *name, const char **attributes)
{
    parser *p = context;
    if (p->status)
        return;
    p->attributes = attributes;
    p->text.count = 0;
    p->text_id = NULL;
    p->sink->place = p->lines_before + XML_GetCurrentLineNumber(p->expat);
    p->status = p->file == SM_GPROFNG_MAP ? read_map_element(p) : read_log_element(p, sm_slice_of(name));
}

static void XMLCALL on_text(void *context, const char *text, int size)
{
    sm_buffer_add(&((parser *)context)->text, (sm_slice){text, (size_t)size});
}

static void XMLCALL on_end(void *context, const char *name)
{
    parser *p = context;
    p->in_layout &= strcmp(name, "profpckt") != 0;
    if (!p->status && p->text_id)
        p->status = p->text.status ? p->text.status : intern(p, sm_buffer_slice(&p->text), p->text_id);
    p->text_id = NULL;
}

/* Parses up to the first error, and takes all through its line off `rest`. */
static sm_status parse_some(parser *p, sm_slice *rest)
{
    static const char root[] = "<file>";
    /* Expat copies all that it is given, so each new start costs as much as the rest. */
    if (sm_sink_charge_text(p->sink, rest->size))
        return sm_sink_fail(p->sink, SM_ERR_LIMIT, "too many lines up to this one are not XML");
    XML_ParserReset(p->expat, "ISO-8859-1");
    XML_SetUserData(p->expat, p);
    XML_SetElementHandler(p->expat, on_start, on_end);
    XML_SetCharacterDataHandler(p->expat, on_text);
    if (XML_Parse(p->expat, root, sizeof root - 1, false))
        XML_Parse(p->expat, rest->at, (int)rest->size, true);
    enum XML_Error error = XML_GetErrorCode(p->expat);
    SM_TRY(error == XML_ERROR_NO_MEMORY ? SM_ERR_MEMORY : p->status);
    /* Our root is never closed, so that is how a whole file ends. */
    if (error == XML_ERROR_NONE || error == XML_ERROR_NO_ELEMENTS) {
        rest->size = 0;
        return SM_OK;
    }
    /* After a new start, the ends of elements that were open are no further error. */
    bool is_echo = p->lines_before && error == XML_ERROR_TAG_MISMATCH;
    sm_slice line;
    for (XML_Size left = XML_GetCurrentLineNumber(p->expat); left && sm_slice_next(rest, '\n', &line); left--)
        p->sink->place = ++p->lines_before;
    return is_echo ? SM_OK : sm_sink_damage(p->sink, &sm_damage_bad_line);
}

sm_status sm_gprofng_read_xml(sm_gprofng_process *process, sm_gprofng_xml file)
{
    parser p = {process, process->sink, file, .expat = XML_ParserCreate(NULL)};
    p.sink->place_is_line = true;
    p.sink->place = 1;
    sm_buffer content = {0};
    sm_status status = p.expat ? sm_gprofng_load_file(p.sink, &content) : SM_ERR_MEMORY;
    sm_slice rest = {sm_buffer_slice(&content).at, 0};
    for (size_t i = 0; i < content.count; i++) {
        if (content.at[i])
            content.at[rest.size++] = content.at[i];
    }
    sm_slice_skip(&rest, "\xef\xbb\xbf");
    while (!status && rest.size)
        status = parse_some(&p, &rest);
    XML_ParserFree(p.expat);
    sm_buffer_fini(&content);
    sm_buffer_fini(&p.text);
    return status;
}
