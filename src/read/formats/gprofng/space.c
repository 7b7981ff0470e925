/* Reads map.xml, and names addresses.
 *
 *     <event kind="map" object="segment" tstamp="0.0008" vaddr="0x557DAB023000" size="4096"
 *            foffset="+0x00001000" modes="0x005" name="/srv/io"/>
 *     <event kind="unmap" tstamp="1.5" vaddr="0x557DAB023000"/> */
#include "read/formats/gprofng/space.h"

#include "read/formats/gprofng/xml.h"

enum { MODE_EXECUTE = 4, SEGMENTS_PER_STEP = 256 };

/* Marks that the collector puts in place of the outermost address. */
#define TRUNCATED_STACK ((uint64_t)-2)
#define UNWIND_FAILED ((uint64_t)-3)

static sm_status add_segment(sm_gprofng_space *space, const sm_gprofng_element *element)
{
    sm_profile *profile = space->sink->profile;
    sm_gprofng_segment segment = {.from_ns = INT64_MIN, .until_ns = INT64_MAX};
    sm_slice object = sm_gprofng_attribute(element, "object");
    bool is_file = sm_slice_is(object, "segment");
    if (!is_file && !sm_slice_is(object, "dynfunc"))
        return SM_OK;
    uint64_t modes = MODE_EXECUTE;
    if (!sm_gprofng_number(element, "vaddr", &segment.start) ||
        !sm_gprofng_number(element, "size", &segment.size) ||
        (is_file &&
         !(sm_gprofng_time(element, &segment.from_ns) && sm_gprofng_number(element, "modes", &modes) &&
           sm_gprofng_number(element, "foffset", &segment.file_offset))))
        return sm_sink_damage(space->sink, &sm_damage_bad_line);
    if (!(modes & MODE_EXECUTE))
        return SM_OK;
    SM_TRY(sm_profile_string(profile, sm_gprofng_attribute(element, "name"), &segment.path));
    SM_TRY(sm_profile_string(profile, sm_gprofng_attribute(element, "funcname"), &segment.function));
    SM_TRY(SM_VEC_PUSH(&space->epochs, segment.from_ns));
    return SM_VEC_PUSH(&space->segments, segment);
}

static sm_status end_segment(sm_gprofng_space *space, const sm_gprofng_element *element)
{
    uint64_t start;
    int64_t ns;
    if (!sm_gprofng_number(element, "vaddr", &start) || !sm_gprofng_time(element, &ns))
        return sm_sink_damage(space->sink, &sm_damage_bad_line);
    SM_TRY(sm_sink_charge(space->sink, space->segments.count / SEGMENTS_PER_STEP));
    for (size_t i = 0; i < space->segments.count; i++) {
        sm_gprofng_segment *segment = &space->segments.at[i];
        if (segment->start == start && segment->until_ns == INT64_MAX) {
            segment->until_ns = ns;
            SM_TRY(SM_VEC_PUSH(&space->epochs, ns));
        }
    }
    return SM_OK;
}

static sm_status on_start(void *space, const sm_gprofng_element *element)
{
    sm_slice kind = sm_gprofng_attribute(element, "kind");
    if (sm_slice_is(kind, "map"))
        return add_segment(space, element);
    return sm_slice_is(kind, "unmap") ? end_segment(space, element) : SM_OK;
}

static int compare_times(const void *a, const void *b)
{
    return SM_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

sm_status sm_gprofng_space_read(sm_gprofng_space *space)
{
    SM_TRY(SM_VEC_PUSH(&space->epochs, INT64_MIN));
    SM_TRY(sm_gprofng_xml_read(space->sink, &(sm_gprofng_xml_handler){space, on_start, NULL}));
    qsort(space->epochs.at, space->epochs.count, sizeof *space->epochs.at, compare_times);
    return SM_OK;
}

uint32_t sm_gprofng_space_epoch(const sm_gprofng_space *space, int64_t ns)
{
    size_t low = 0;
    for (size_t high = space->epochs.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(space->epochs.at[middle] <= ns ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

/* The newest segment that holds the address at that time. A library runs before the collector logs it, so
 * failing that it is the first to come. */
static const sm_gprofng_segment *find_segment(const sm_gprofng_space *space, uint64_t address, int64_t ns)
{
    const sm_gprofng_segment *current = NULL, *coming = NULL;
    for (size_t i = 0; i < space->segments.count; i++) {
        const sm_gprofng_segment *segment = &space->segments.at[i];
        if (address - segment->start >= segment->size || segment->until_ns <= ns)
            continue;
        if (segment->function.row)
            return segment;
        if (segment->from_ns <= ns && (!current || segment->from_ns >= current->from_ns))
            current = segment;
        if (segment->from_ns > ns && (!coming || segment->from_ns < coming->from_ns))
            coming = segment;
    }
    return current ? current : coming;
}

static sm_status open_object(sm_gprofng_space *space, sm_slice path, sm_gprofng_object *object)
{
    sm_buffer *copy = &space->objects->text;
    copy->count = 0;
    sm_buffer_printf(copy, "%s/", space->objects->folder);
    sm_gprofng_archive_name(copy, path);
    SM_TRY(sm_gprofng_object_open(object, space->sink, sm_buffer_string(copy)));
    SM_TRY(copy->status);
    /* Code that no file backs, such as [vdso], has nothing to archive. */
    if (!object->is_missing || !sm_slice_starts(path, "/"))
        return SM_OK;
    sm_error text;
    sm_error_set(&text,
                 "the archive has no readable copy of %s; its frames are named by address (`gprofng archive` "
                 "makes the copies)",
                 path.at);
    return sm_sink_itemise(space->sink, &(sm_damage_kind){"missing_archive", text.message, false});
}

static sm_status name_code(sm_gprofng_space *space, const sm_gprofng_segment *segment, uint64_t address,
                           sm_string_id *name)
{
    sm_gprofng_objects *objects = space->objects;
    sm_slice path = sm_profile_text(space->sink->profile, segment->path);
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&objects->paths, &segment->path, &row));
    SM_TRY(SM_VEC_COVER(&objects->list, (size_t)row + 1));
    sm_gprofng_object *object = &objects->list.at[row];
    if (!object->is_opened)
        SM_TRY(open_object(space, path, object));
    sm_gprofng_object_name(object, path, address - segment->start + segment->file_offset, &objects->text);
    SM_TRY(objects->text.status);
    SM_TRY(sm_sink_charge_text(space->sink, objects->text.count));
    return sm_profile_string(space->sink->profile, sm_buffer_slice(&objects->text), name);
}

static sm_status make_frame(sm_gprofng_space *space, uint64_t address, uint32_t epoch, sm_frame_id *id)
{
    sm_profile *profile = space->sink->profile;
    SM_TRY(sm_sink_charge(space->sink, space->segments.count / SEGMENTS_PER_STEP));
    const sm_gprofng_segment *segment = find_segment(space, address, space->epochs.at[epoch]);
    if (!segment) {
        const char *name = address == TRUNCATED_STACK ? "<Truncated-stack>"
                           : address == UNWIND_FAILED ? "<Stack-unwind-failed>"
                                                      : "<Unknown>";
        return sm_profile_frame_named(profile, sm_slice_of(name), id);
    }
    sm_function function = {.name = segment->function, .module = segment->path};
    if (!function.name.row)
        SM_TRY(name_code(space, segment, address, &function.name));
    sm_frame frame = {0};
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    if (space->sink->options->addresses) {
        sm_mapping mapping = {.path = segment->path,
                              .start = segment->start,
                              .end = segment->start + segment->size,
                              .file_offset = segment->file_offset};
        SM_TRY(sm_profile_mapping(profile, &mapping, &frame.mapping));
        frame.address = address;
    }
    return sm_profile_frame(profile, &frame, id);
}

sm_status sm_gprofng_space_frame(sm_gprofng_space *space, uint64_t address, uint32_t epoch,
                                 sm_frame_id *frame)
{
    sm_gprofng_place place = {address, epoch};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&space->places, &place, &row));
    if (row == space->frames.count) {
        SM_TRY(make_frame(space, address, epoch, frame));
        SM_TRY(SM_VEC_PUSH(&space->frames, *frame));
    }
    *frame = space->frames.at[row];
    return SM_OK;
}

void sm_gprofng_space_fini(sm_gprofng_space *space)
{
    SM_VEC_FINI(&space->segments);
    SM_VEC_FINI(&space->epochs);
    SM_DICT_FINI(&space->places);
    SM_VEC_FINI(&space->frames);
}

void sm_gprofng_objects_fini(sm_gprofng_objects *objects)
{
    for (size_t i = 0; i < objects->list.count; i++)
        sm_gprofng_object_fini(&objects->list.at[i]);
    SM_VEC_FINI(&objects->list);
    SM_DICT_FINI(&objects->paths);
    sm_buffer_fini(&objects->text);
}
