/* Our own format. The file is gathered whole, since nothing may be used before it is checked. Its sources
 * take the place of the one that the driver made. */
#include "io/mill_zstd.h"
#include "model/run_parts.h"
#include "read/format.h"

/* Only the first four bytes, so that a file that was copied as text gets our message. */
static sm_evidence detect(sm_slice head)
{
    return sm_slice_starts(head, "\x89MIL") ? SM_YES : SM_NO;
}

static sm_status feed(void *file, sm_sink *sink, sm_slice bytes)
{
    (void)sink;
    sm_buffer_add(file, bytes);
    return ((sm_buffer *)file)->status;
}

static sm_status finish(void *file, sm_sink *sink)
{
    const sm_read_options *options = sink->options;
    sm_profile *profile = sink->profile;
    sink->calls_in_order = true;
    sm_error reason;
    sm_mill_reading reading = {&sm_mill_zstd,
                               options->lines,
                               options->addresses,
                               options->labels,
                               options->runs,
                               options->events != SM_EVENTS_NONE,
                               &sink->place,
                               &reason,
                               .store_index = true,
                               .bases = true,
                               .wants_events = options->wants_mill_events};
    sm_status status = sm_mill_decode(sm_buffer_slice(file), &reading, profile);
    if (status)
        return status == SM_ERR_FORMAT ? sm_sink_fail(sink, status, "%s", reason.message) : status;
    for (sm_source *source = profile->sources.at; source < profile->sources.at + profile->sources.count;
         source++) {
        source->is_stored = true;
        /* A run of our sampler came from no other file, and holds its id in place of a path. */
        if (sm_slice_is(sm_profile_text(profile, source->format), "mill"))
            SM_TRY(sm_profile_string(profile, sm_slice_of(sink->name), &source->path));
    }
    uint32_t part = sm_profile_part(profile);
    if (part)
        SM_TRY(sm_profile_close_parts(profile, (sm_part_range){part, part}, 1));
    return sm_sink_check_carried_damage(sink);
}

static void reader_fini(void *file)
{
    sm_buffer_fini(file);
}

const sm_format sm_format_mill = {.name = "mill",
                                  .kind = SM_STREAM,
                                  .request_labels = SM_MAY_HAVE_PATH | SM_MAY_HAVE_KEPT,
                                  .detect = detect,
                                  .reader_size = sizeof(sm_buffer),
                                  .feed = feed,
                                  .finish = finish,
                                  .reader_fini = reader_fini};
