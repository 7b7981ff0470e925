/* V8's CPU profiles and sampling heap profiles, as Node and Chrome's DevTools save them:
 *
 *     {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)", ...}, "children": [2]}, ...],
 *      "startTime": 100, "endTime": 900, "samples": [2, 2], "timeDeltas": [120, 130]}
 *     {"head": {"callFrame": {"functionName": "(root)", ...}, "selfSize": 0, "children": [{...}]}}
 *
 * Nodes may name a `parent` instead. Old CPU profiles nest them under `head`, have `timestamps`, and give
 * their start and end in seconds. `hitCount` disagrees with the samples in real files, so it counts only
 * where there are none. `selfSize` is the estimate of live bytes; a heap profile's `samples` add up to
 * another total and are not read. Profiles that follow each other in one file are runs. */
#include "read/formats/v8/profile.h"

enum { ALLOCATION = SM_V8_FIELDS, ORDINAL };

static const sm_json_rule cpu_rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, SM_V8_PROFILE}, SM_V8_CPU_RULES, {0}};

static const sm_json_rule heap_rules[] = {{SM_JSON_TOP, NULL, SM_JSON_OBJECT, SM_V8_PROFILE},
                                          {SM_V8_PROFILE, "head", SM_JSON_OBJECT, SM_V8_NODE},
                                          {SM_V8_PROFILE, "samples", SM_JSON_ARRAY, SM_V8_SAMPLES},
                                          {SM_V8_SAMPLES, NULL, SM_JSON_OBJECT, ALLOCATION},
                                          {ALLOCATION, "ordinal", SM_JSON_NUMBER, ORDINAL},
                                          {SM_V8_CHILDREN, NULL, SM_JSON_OBJECT, SM_V8_NODE},
                                          {SM_V8_NODE, "selfSize", SM_JSON_NUMBER, SM_V8_WEIGHT},
                                          {SM_V8_NODE, "children", SM_JSON_ARRAY, SM_V8_CHILDREN},
                                          SM_V8_FUNCTION_RULES,
                                          {0}};

typedef struct reader {
    sm_json_sink json; /* first, for SM_JSON_STREAM */
    sm_v8_profile profile;
    sm_sample_type *heap; /* NULL for a CPU profile */
} reader;

static sm_evidence weigh(void *context, const sm_json_event *event)
{
    /* Both formats' nested nodes have names. */
    bool *is_nested = context;
    *is_nested |= sm_slice_is(event->key, "head");
    bool fits = event->node == SM_V8_WEIGHT || event->node == ORDINAL ||
                (event->node == SM_V8_NAME && !*is_nested) ||
                (event->node == SM_V8_TIMES && sm_slice_is(event->key, "timeDeltas"));
    return fits ? SM_YES : SM_NO;
}

static sm_evidence detect_cpu(sm_slice head)
{
    return sm_json_evidence(head, cpu_rules, weigh, &(bool){false});
}

static sm_evidence detect_heap(sm_slice head)
{
    return sm_json_evidence(head, heap_rules, weigh, &(bool){false});
}

static sm_status end_profile(reader *r, sm_sink *sink)
{
    sm_v8_profile *profile = &r->profile;
    sm_sink_next_run(sink);
    SM_TRY(sm_v8_resolve(profile, sink, sink->cut_reported));
    if (r->heap)
        return sm_v8_report_weights(profile, sink, r->heap, sm_event_of(SM_STACK_ROOT));
    int64_t *total_ns = &sm_sink_source(sink)->duration_ns, duration_us = profile->end_us - profile->start_us;
    if (duration_us > 0 && duration_us <= (INT64_MAX - *total_ns) / 1000)
        *total_ns += duration_us * 1000;
    return sm_v8_report_samples(profile, sink, sm_event_of(SM_STACK_ROOT), profile->start_us, false);
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    if (event->node != SM_V8_PROFILE)
        return event->node < SM_V8_FIELDS ? sm_v8_take(&r->profile, &r->json, event) : SM_OK;
    if (event->type != SM_JSON_END) {
        sm_v8_profile_fini(&r->profile);
        return SM_OK;
    }
    if (!r->profile.has_nodes && !r->profile.has_head)
        return sm_sink_fail(r->json.sink, SM_ERR_FORMAT, "expected a %s \"head\"",
                            r->heap ? "heap profile, with" : "CPU profile, with \"nodes\" or");
    return end_profile(r, r->json.sink);
}

static sm_status start_cpu(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    SM_TRY(sm_sink_hint(sink, "a .cpuprofile has wall and cpu only if it lists the times of its samples"));
    return sm_json_sink_init(&r->json, sink, cpu_rules, on_value, r);
}

static sm_status start_heap(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &r->heap));
    SM_TRY(sm_sink_type_metric(sink, r->heap, SM_SLICE("inuse_space"), SM_SLICE("bytes"),
                               SM_ROLE_INUSE_SPACE | SM_ROLE_MEMORY));
    return sm_json_sink_init(&r->json, sink, heap_rules, on_value, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (!is_cut)
        return SM_OK;
    SM_TRY(sm_sink_cut(sink));
    return end_profile(r, sink);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    sm_v8_profile_fini(&r->profile);
}

const sm_format sm_format_cpuprofile = {
    .name = "cpuprofile",
    SM_JSON_STREAM,
    .detail = SM_DETAIL_TIMES,
    .detect = detect_cpu,
    .reader_size = sizeof(reader),
    .start = start_cpu,
    .finish = finish,
    .reader_fini = reader_fini,
};

const sm_format sm_format_heapprofile = {
    .name = "heapprofile",
    SM_JSON_STREAM,
    .detect = detect_heap,
    .reader_size = sizeof(reader),
    .start = start_heap,
    .finish = finish,
    .reader_fini = reader_fini,
};
