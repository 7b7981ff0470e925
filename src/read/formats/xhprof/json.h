/* Runs as JSON: bare maps, or XHGui's documents. */
#ifndef SM_READ_FORMATS_XHPROF_JSON_H
#define SM_READ_FORMATS_XHPROF_JSON_H

#include "read/common/json_sink.h"
#include "read/formats/xhprof/run.h"

enum { SM_XHPROF_LABELS = 4 };

/* Set `run` and zero the rest. */
typedef struct sm_xhprof_json {
    sm_xhprof_run *run;
    sm_json_sink text;                 /* feed this */
    sm_label labels[SM_XHPROF_LABELS]; /* of the current document; key 0 for one that it lacks */
    int64_t seconds, microseconds;
} sm_xhprof_json;

bool sm_xhprof_json_detect(sm_slice head);
sm_status sm_xhprof_json_start(sm_xhprof_json *json, sm_slice head);
sm_status sm_xhprof_json_finish(sm_xhprof_json *json);
void sm_xhprof_json_fini(sm_xhprof_json *json);

#endif
