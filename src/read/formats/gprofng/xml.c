/* Drives expat over a file of the collector's. */
#include <expat.h>

#include "read/formats/gprofng/files.h"

enum { NS_PLACES = 9 };

typedef struct parse {
    sm_sink *sink;
    const sm_gprofng_xml_handler *handler;
    XML_Parser expat;
    uint64_t lines_before;
    sm_buffer text;
    sm_status status;
} parse;

static void XMLCALL on_start(void *context, const char *name, const char **attributes)
{
    parse *p = context;
    p->text.count = 0;
    if (p->status)
        return;
    p->sink->place = p->lines_before + XML_GetCurrentLineNumber(p->expat);
    p->status = p->handler->start(p->handler->context, &(sm_gprofng_element){name, attributes});
}

static void XMLCALL on_text(void *context, const char *text, int size)
{
    sm_buffer_add(&((parse *)context)->text, (sm_slice){text, (size_t)size});
}

static void XMLCALL on_end(void *context, const char *name)
{
    parse *p = context;
    if (!p->status && !(p->status = p->text.status) && p->handler->end)
        p->status = p->handler->end(p->handler->context, name, sm_buffer_slice(&p->text));
}

/* Parses up to the first error, and takes all through its line off `rest`. */
static sm_status parse_some(parse *p, sm_slice *rest)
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
    SM_TRY(p->status);

    enum XML_Error error = XML_GetErrorCode(p->expat);
    if (error == XML_ERROR_NO_MEMORY)
        return SM_ERR_MEMORY;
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

static sm_status parse_all(parse *p, sm_buffer *content)
{
    size_t kept = 0;
    for (size_t i = 0; i < content->count; i++) {
        if (content->at[i])
            content->at[kept++] = content->at[i];
    }
    content->count = kept;
    sm_slice rest = sm_buffer_slice(content);
    sm_slice_skip(&rest, "\xef\xbb\xbf");
    while (rest.size)
        SM_TRY(parse_some(p, &rest));
    return SM_OK;
}

sm_status sm_gprofng_xml_read(sm_sink *sink, const sm_gprofng_xml_handler *handler)
{
    sink->place_is_line = true;
    sink->place = 1;
    parse p = {.sink = sink, .handler = handler, .expat = XML_ParserCreate(NULL)};
    if (!p.expat)
        return SM_ERR_MEMORY;
    sm_buffer content = {0};
    sm_status status = sm_gprofng_file_load(sink, &content);
    if (!status)
        status = parse_all(&p, &content);
    XML_ParserFree(p.expat);
    sm_buffer_fini(&content);
    sm_buffer_fini(&p.text);
    return status;
}

sm_slice sm_gprofng_attribute(const sm_gprofng_element *element, const char *name)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2) {
        if (strcmp(pair[0], name) == 0)
            return sm_slice_of(pair[1]);
    }
    return SM_SLICE("");
}

/* Paths and arguments are bytes in no known encoding. Expat reads them as Latin-1, and this undoes that. */
sm_status sm_gprofng_text(sm_sink *sink, sm_slice utf8, sm_string_id *id)
{
    sm_buffer *bytes = &sink->text;
    bytes->count = 0;
    for (size_t i = 0; i < utf8.size; i++) {
        unsigned byte = (unsigned char)utf8.at[i];
        if ((byte & 0xfe) == 0xc2 && i + 1 < utf8.size)
            byte = (byte & 3) << 6 | ((unsigned char)utf8.at[++i] & 0x3f);
        sm_buffer_char(bytes, (char)byte);
    }
    return bytes->status ? bytes->status : sm_profile_string(sink->profile, sm_buffer_slice(bytes), id);
}

bool sm_gprofng_number(const sm_gprofng_element *element, const char *name, uint64_t *value)
{
    sm_slice text = sm_gprofng_attribute(element, name);
    sm_slice_skip(&text, "+");
    return sm_slice_skip(&text, "0x") ? sm_parse_hex(text, value) : sm_parse_u64(text, value);
}

bool sm_gprofng_time(const sm_gprofng_element *element, int64_t *ns)
{
    sm_decimal time;
    if (sm_parse_decimal(sm_gprofng_attribute(element, "tstamp"), NS_PLACES, 0, &time))
        return false;
    *ns = time.digits;
    return true;
}
