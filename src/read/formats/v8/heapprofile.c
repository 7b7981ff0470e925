/* V8's sampling heap profiles, as Node's --heap-prof and Chrome's DevTools save them:
 *
 *     {"head": {"callFrame": {"functionName": "(root)", ...}, "selfSize": 0, "children": [{...}]}}
 *
 * `selfSize` is the estimate of live bytes. Newer files also list `samples`, which add up to another total
 * and are not read. Profiles that follow each other in one file are runs. */
#include "read/common/json_sink.h"
#include "read/format.h"
#include "read/formats/v8/fields.h"

enum { PROFILE = SM_V8_FIELDS, SAMPLE, ORDINAL };

static const sm_json_rule rules[] = {{SM_JSON_TOP, NULL, SM_JSON_OBJECT, PROFILE},
                                     {PROFILE, "head", SM_JSON_OBJECT, SM_V8_HEAD},
                                     {PROFILE, "samples", SM_JSON_ARRAY, SM_V8_SAMPLES},
                                     {SM_V8_SAMPLES, NULL, SM_JSON_OBJECT, SAMPLE},
                                     {SAMPLE, "ordinal", SM_JSON_NUMBER, ORDINAL},
                                     SM_V8_HEAD_RULES("selfSize"),
                                     SM_V8_FRAME_RULES(SM_V8_CALL_FRAME),
                                     {0}};

typedef struct reader {
    sm_json_sink json; /* first, for sm_json_sink_feed() */
    sm_sink *sink;
    sm_v8_fields fields;
    sm_v8_profile profile;
    sm_metric_id inuse_space;
} reader;

static sm_status on_probed(void *context, const sm_json_event *event)
{
    bool *fits = context;
    *fits = event->node == SM_V8_WEIGHT || event->node == ORDINAL;
    return *fits || (event->node == PROFILE && event->type == SM_JSON_END) ? SM_ERR_NOT_FOUND : SM_OK;
}

static bool detect(sm_slice head)
{
    bool fits = false;
    sm_json_probe(head, rules, on_probed, &fits);
    return fits;
}

static sm_status end_profile(reader *r)
{
    sm_sink_next_run(r->sink);
    SM_TRY(sm_v8_tree_resolve(&r->profile.tree, r->sink));
    SM_TRY(sm_v8_tree_report(&r->profile.tree, r->sink, r->inuse_space));
    sm_v8_profile_fini(&r->profile);
    return SM_OK;
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    if (event->node != PROFILE || event->type != SM_JSON_END)
        return sm_v8_fields_take(&r->fields, r->sink, &r->profile, event);
    if (!r->profile.tree.nodes.count)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected a heap profile, with \"head\"");
    return end_profile(r);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = sink;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("inuse_space"), SM_SLICE("bytes"),
                          SM_ROLE_INUSE_SPACE | SM_ROLE_MEMORY, &r->inuse_space));
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (!is_cut)
        return SM_OK;
    SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_v8_fields_abandon(&r->fields, sink, &r->profile.tree));
    return end_profile(r);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    sm_v8_fields_fini(&r->fields);
    sm_v8_profile_fini(&r->profile);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_heapprofile = {
    .name = "heapprofile",
    .kind = SM_STREAM,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .feed = sm_json_sink_feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
