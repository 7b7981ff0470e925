/* The rule for keeping events, and encoding one run. */
#include "store/event_files.h"

#include <inttypes.h>

#include "base/number.h"
#include "io/mill_zstd.h"
#include "model/copy.h"
#include "model/labels.h"
#include "model/run_parts.h"

enum { FIRST_SERVER_ERROR = 500 };

/* `text` is empty if the label is `number`. */
static bool is_cause(sm_slice key, sm_slice text, int64_t number)
{
    if (sm_slice_is(key, SM_LABEL_KEPT))
        return sm_slice_is(text, "slow") || sm_slice_is(text, "failed") || sm_slice_is(text, "trigger");
    if (sm_slice_is(key, SM_LABEL_OUTCOME))
        return !sm_slice_is(text, "ok");
    return sm_slice_is(key, "status") && (!text.size || sm_parse_i64(text, &number)) &&
           number >= FIRST_SERVER_ERROR;
}

static bool label_is_cause(const sm_profile *profile, const sm_label *label)
{
    return is_cause(sm_profile_text(profile, label->key), sm_profile_text(profile, label->text),
                    label->number);
}

static bool is_samplers(const sm_profile *profile, uint32_t source)
{
    return sm_slice_is(sm_profile_text(profile, profile->sources.at[source].format), "mill");
}

static bool has_samplers(const sm_profile *profile)
{
    for (uint32_t source = 0; source < profile->sources.count; source++) {
        if (is_samplers(profile, source))
            return true;
    }
    return false;
}

/* By the dictionaries alone, since the runs do not have their labels yet. */
static bool may_keep_events(const sm_profile *profile)
{
    bool has_cause = false;
    for (uint32_t row = 1; row < profile->labels.count; row++)
        has_cause |= label_is_cause(profile, &profile->labels.at[row]);
    for (size_t i = 0; i < profile->properties.count; i++) {
        sm_slice key = sm_profile_text(profile, profile->properties.at[i].key),
                 text = sm_profile_text(profile, profile->properties.at[i].text);
        /* A run without samples has its labels only here. */
        bool is_label = sm_slice_is(key, "label") && sm_slice_next(&text, '=', &key) && text.at;
        has_cause |= is_label ? is_cause(key, text, 0) : sm_slice_is(key, SM_PROPERTY_SLOW);
    }
    return has_cause && has_samplers(profile);
}

void sm_event_files_prepare(sm_read_options *options, const sm_store_filter *annotation)
{
    bool gives_cause = false;
    for (size_t i = 0; i < annotation->tests.count; i++)
        gives_cause |= is_cause(annotation->tests.at[i].key, annotation->tests.at[i].value, 0);
    options->events = SM_EVENTS_NONE;
    options->wants_mill_events = gives_cause ? has_samplers : may_keep_events;
}

static bool keeps_events(const sm_profile *profile, uint32_t source, uint32_t run)
{
    if (!profile->tables.count || !is_samplers(profile, source))
        return false;
    for (sm_labels_id set = sm_profile_run(profile, run).labels; set.row;
         set = profile->labels.at[set.row].rest) {
        if (label_is_cause(profile, &profile->labels.at[set.row]))
            return true;
    }
    return sm_profile_property(profile, source, SM_PROPERTY_SLOW).row;
}

static sm_status encode(const sm_profile *profile, uint32_t source, uint32_t run, sm_buffer *out)
{
    sm_profile *alone;
    SM_TRY(sm_profile_copy_run(profile, source, run, &alone));
    /* A reader names the source itself, and its time and labels may have been changed for the store. */
    alone->sources.at[0].path = (sm_string_id){0};
    alone->sources.at[0].start_ns = alone->runs.at[0].start_ns;
    sm_profile_drop_property(alone, "label");
    sm_status status = sm_mill_encode(alone, &sm_mill_zstd_fast, out);
    sm_profile_free(alone);
    return status;
}

static sm_status note_too_large(sm_profile *profile, uint32_t run, size_t size_bytes)
{
    sm_damage note = {.is_note = true, .is_itemised = true, .count = 1};
    sm_error place, text;
    sm_error_set(&place, "run %016" PRIx64, sm_profile_run(profile, run).id.high);
    sm_error_set(&text,
                 "its events take %.1f MiB, and a store keeps at most %d MiB, so only its sums are stored",
                 (double)size_bytes / (1 << 20), SM_MAX_EVENT_FILE_BYTES >> 20);
    SM_TRY(sm_profile_string(profile, SM_SLICE("events_too_large"), &note.kind));
    SM_TRY(sm_profile_string(profile, sm_slice_of(place.message), &note.place));
    SM_TRY(sm_profile_string(profile, sm_slice_of(text.message), &note.text));
    return sm_profile_damage(profile, note);
}

/* One that is too large gets only its size. */
static sm_status make(const sm_profile *profile, uint32_t source, uint32_t run, sm_arena *arena,
                      sm_slice *file)
{
    sm_buffer bytes = {0};
    sm_status status = encode(profile, source, run, &bytes);
    *file = (sm_slice){NULL, bytes.count};
    if (!status && bytes.count <= SM_MAX_EVENT_FILE_BYTES)
        status = sm_arena_keep(arena, &bytes, file);
    sm_buffer_fini(&bytes);
    return status;
}

sm_status sm_event_files_make(sm_profile *profile, sm_stored *stored, sm_arena *arena)
{
    for (uint32_t source = 0, run = 1; source < profile->sources.count; source++) {
        for (uint32_t end = run + profile->sources.at[source].runs; run < end; run++) {
            if (keeps_events(profile, source, run))
                SM_TRY(make(profile, source, run, arena, &stored[run - 1].extras.event_file));
        }
    }
    /* Only now, since each file has a copy of the profile's notes. */
    for (uint32_t run = 1; run <= profile->run_count; run++) {
        sm_slice *file = &stored[run - 1].extras.event_file;
        if (file->size > SM_MAX_EVENT_FILE_BYTES) {
            SM_TRY(note_too_large(profile, run, file->size));
            file->size = 0;
        }
    }
    return SM_OK;
}
