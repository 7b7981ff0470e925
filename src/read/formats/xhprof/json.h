/* Runs as JSON: bare maps, or XHGui's documents. */
#ifndef SM_READ_FORMATS_XHPROF_JSON_H
#define SM_READ_FORMATS_XHPROF_JSON_H

#include "read/common/json_sink.h"
#include "read/formats/xhprof/meta.h"
#include "read/formats/xhprof/run.h"

/* Set `run` and zero the rest. */
typedef struct sm_xhprof_json {
    sm_xhprof_run *run;
    sm_json_sink text; /* feed this */
    sm_xhgui_meta meta;
    sm_xhgui_clock clock; /* the field that is being read */
} sm_xhprof_json;

bool sm_xhprof_json_detect(sm_slice head);
sm_status sm_xhprof_json_start(sm_xhprof_json *json, sm_slice head);
sm_status sm_xhprof_json_finish(sm_xhprof_json *json);
void sm_xhprof_json_fini(sm_xhprof_json *json);

#endif
