/* XHProf runs, serialised or as JSON. A run is one map, of edges or of samples:
 *
 *     "main()==>f"        => {ct: 2, wt: 130, ...}     calls and inclusive costs
 *     "main()"            => {ct: 1, wt: 150, ...}     a root
 *     "1700000000.100000" => "main()==>f==>f@1"        sample mode
 *
 * `f@1` is f while it is already on the stack once. Tideways writes many roots, and some producers write
 * edges from a function to itself. Runs may follow each other in one file. */
#include "read/format.h"
#include "read/formats/xhprof/json.h"
#include "read/formats/xhprof/serialized.h"

typedef struct reader {
    sm_xhprof_run run;
    bool is_json;
    sm_xhprof_json json;
    sm_xhprof_serialized serialized;
} reader;

static bool detect(sm_slice head)
{
    return sm_xhprof_serialized_detect(head) || sm_xhprof_json_detect(head);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    r->run.sink = sink;
    r->serialized.offset = sink->place;
    r->json.run = r->serialized.run = &r->run;
    head = sm_slice_trim(head);
    r->is_json = sm_slice_starts(head, "{") || sm_slice_starts(head, "[");
    SM_TRY(sm_profile_string(sink->profile,
                             SM_SLICE("XHProf records cpu only with XHPROF_FLAGS_CPU, mu and pmu only with "
                                      "XHPROF_FLAGS_MEMORY, and samples only in sample mode"),
                             &sm_sink_source(sink)->hint));
    return r->is_json ? sm_xhprof_json_start(&r->json, head) : SM_OK;
}

static sm_status feed(void *state, sm_sink *sink, sm_slice bytes)
{
    reader *r = state;
    return r->is_json ? sm_json_sink_feed(&r->json.text, sink, bytes)
                      : sm_xhprof_serialized_feed(&r->serialized, bytes);
}

static sm_status finish(void *state, sm_sink *sink)
{
    (void)sink;
    reader *r = state;
    return r->is_json ? sm_xhprof_json_finish(&r->json) : sm_xhprof_serialized_finish(&r->serialized);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_xhprof_json_fini(&r->json);
    sm_xhprof_serialized_fini(&r->serialized);
    sm_xhprof_fini(&r->run);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_xhprof = {
    .name = "xhprof",
    .kind = SM_STREAM,
    .request_labels = SM_MAY_HAVE_PATH,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .feed = feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
