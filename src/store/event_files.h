/* Which runs a store keeps the events of, and making their files. They are those of our sampler that were
 * kept for being slow, failed or triggered, and those that were drawn at random and then failed or were slow.
 */
#ifndef SM_STORE_EVENT_FILES_H
#define SM_STORE_EVENT_FILES_H

#include "read/options.h"
#include "store/batch.h"
#include "store/filter.h"

/* Makes the options read the events of a file that may have such a run, once the labels of `annotation` are
 * set. Those of any other file are passed over. */
void sm_event_files_prepare(sm_read_options *options, const sm_store_filter *annotation);

/* Gives the event file of each such run that has event tables to its `stored`, which is by run, from 0. The
 * files live in the arena. One that is too large is left out, and the profile gets a note. The runs must have
 * their ids, times and labels. */
sm_status sm_event_files_make(sm_profile *profile, sm_stored *stored, sm_arena *arena);

#endif
