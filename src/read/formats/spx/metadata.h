/* An SPX report's KEY.json, which names the metrics of KEY.txt.gz and describes the request. */
#ifndef SM_READ_FORMATS_SPX_METADATA_H
#define SM_READ_FORMATS_SPX_METADATA_H

#include "read/common/call_tracker.h"

bool sm_spx_is_metadata(sm_slice head);

/* As sm_format describes it. Appends nothing if the events are not there. */
void sm_spx_find_events(const char *path, sm_slice head, sm_buffer *events_path);

/* Reads the JSON beside the sink's input, if there is one. Declares its metrics as totals of `type`, gives
 * the run its start, and `thread` its ids and labels. */
sm_status sm_spx_read_metadata(sm_call_type *type, sm_event *thread, bool *is_found);

#endif
