/* Filtering while reading. The sums that a reader adds are put aside, and made again from the events that
 * match. An input without events is filtered by its rows of sums. */
#ifndef SM_READ_WHERE_H
#define SM_READ_WHERE_H

#include "read/sink.h"

/* For the driver. The sink's options is the reader's; `options` is the one that was asked for. */
typedef struct sm_where sm_where;

/* NULL when memory is out. */
sm_where *sm_where_new(const sm_read_options *options);
void sm_where_free(sm_where *where);

/* Sums and forgets the rows that a table has so far. */
sm_status sm_where_drain(sm_sink *sink, uint32_t table);
sm_status sm_where_finish(sm_sink *sink);

/* Filters the events of a profile that was read with `where_later`. */
sm_status sm_where_apply(sm_profile *profile, const sm_read_options *options, sm_error *error);

/* While reading, a name that one input lacks is only an unknown value. This checks all names against what was
 * read: against `table`, or if that is NULL against whichever table suits. */
sm_status sm_where_check(sm_profile *profile, const sm_events *table, const char *where, sm_error *error);

/* Filters a profile of one source that was not read from a file. It has its labels, and no events. */
sm_status sm_where_apply_to_sums(sm_profile *profile, const sm_read_options *options, sm_error *error);

#endif
