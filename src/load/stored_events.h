/* Reading the event files that a store keeps of some runs, as if they were the inputs. */
#ifndef SM_LOAD_STORED_EVENTS_H
#define SM_LOAD_STORED_EVENTS_H

#include "load/options.h"
#include "store/store.h"

/* Whether the question would use the events of its runs, if they have any. `read` is what it needs. */
bool sm_stored_events_are_wanted(const sm_load_options *options, const sm_read_options *read);

/* How many of a catalogue's runs have events. */
uint32_t sm_stored_events_count(const sm_profile *catalogue, const sm_extras_index *extras);

typedef struct sm_stored_events {
    sm_store *store;
    const sm_load_options *options;
    sm_read_options read; /* its `where` is left to the caller, and all that it needs is kept */
    const sm_extras_index *extras;
} sm_stored_events;

/* Takes those runs, of which there must be some, out of the catalogue. Each is a source of `*profile`, whose
 * `input` is its side. On failure `*profile` is NULL. */
sm_status sm_stored_events_read(const sm_stored_events *events, sm_profile *catalogue, sm_profile **profile,
                                sm_error *error);

#endif
