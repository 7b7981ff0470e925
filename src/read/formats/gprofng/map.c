/* Reads map.xml, whose times count from the start of its own process.
 *
 *     <event kind="map" object="segment" tstamp="0.0008" vaddr="0x557DAB023000" size="4096"
 *            foffset="+0x00001000" modes="0x005" name="/srv/io"/>
 *     <event kind="unmap" tstamp="1.5" vaddr="0x557DAB023000"/> */
#include "read/formats/gprofng/process.h"

enum { MODE_EXECUTE = 4 };

static bool read_time(const sm_gprofng_process *process, const sm_gprofng_element *element, int64_t *ts)
{
    bool is_known = sm_gprofng_time(element, ts);
    *ts = sm_gprofng_minus(*ts, sm_gprofng_minus(process->zero_ns, process->log->start_ns));
    return is_known;
}

/* A segment is part of a file. A "dynfunc" is a single function that no file holds, as in the vdso. */
static sm_status add_mapping(sm_gprofng_process *process, const sm_gprofng_element *element, bool is_file)
{
    sm_code_mapping code = {.from_ns = INT64_MIN};
    uint64_t modes = MODE_EXECUTE, size;
    if (!sm_gprofng_number(element, "vaddr", &code.mapping.start) ||
        !sm_gprofng_number(element, "size", &size) ||
        (is_file &&
         !(read_time(process, element, &code.from_ns) && sm_gprofng_number(element, "modes", &modes) &&
           sm_gprofng_number(element, "foffset", &code.mapping.file_offset))))
        return sm_sink_damage(process->sink, &sm_damage_bad_line);
    if (!(modes & MODE_EXECUTE))
        return SM_OK;
    code.mapping.end = code.mapping.start + size;
    SM_TRY(sm_gprofng_text(process->sink, sm_gprofng_attribute(element, "name"), &code.mapping.path));
    SM_TRY(sm_gprofng_text(process->sink, sm_gprofng_attribute(element, "funcname"), &code.function));
    return sm_address_space_map(&process->space, code);
}

static sm_status on_start(void *context, const sm_gprofng_element *element)
{
    sm_gprofng_process *process = context;
    sm_slice kind = sm_gprofng_attribute(element, "kind"), object = sm_gprofng_attribute(element, "object");
    if (sm_slice_is(kind, "map") && (sm_slice_is(object, "segment") || sm_slice_is(object, "dynfunc")))
        return add_mapping(process, element, sm_slice_is(object, "segment"));
    if (!sm_slice_is(kind, "unmap"))
        return SM_OK;
    uint64_t start;
    int64_t ts = 0;
    return sm_gprofng_number(element, "vaddr", &start) && read_time(process, element, &ts)
               ? sm_address_space_unmap(&process->space, start, ts)
               : sm_sink_damage(process->sink, &sm_damage_bad_line);
}

sm_status sm_gprofng_read_map(sm_gprofng_process *process)
{
    return sm_gprofng_xml_read(process->sink, &(sm_gprofng_xml_handler){process, on_start, NULL});
}
