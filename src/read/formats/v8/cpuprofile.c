/* V8's CPU profiles, as Node's --cpu-prof and Chrome's DevTools save them:
 *
 *     {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)", ...}, "children": [2]}, ...],
 *      "startTime": 100, "endTime": 900, "samples": [2, 2], "timeDeltas": [120, 130]}
 *
 * Nodes may name a `parent` instead. The old layout nests them under `head`, has `timestamps`, and gives its
 * start and end in seconds. `hitCount` disagrees with the samples in real files, so it counts only where
 * there are none. Profiles that follow each other in one file are runs. */
#include "read/common/json_sink.h"
#include "read/format.h"
#include "read/formats/v8/fields.h"

enum { PROFILE = SM_V8_FIELDS, START, END };

static const sm_json_rule rules[] = {{SM_JSON_TOP, NULL, SM_JSON_OBJECT, PROFILE},
                                     {PROFILE, "nodes", SM_JSON_ARRAY, SM_V8_NODES},
                                     {PROFILE, "head", SM_JSON_OBJECT, SM_V8_HEAD},
                                     {PROFILE, "samples", SM_JSON_ARRAY, SM_V8_SAMPLES},
                                     {PROFILE, "timeDeltas", SM_JSON_ARRAY, SM_V8_TIMES},
                                     {PROFILE, "timestamps", SM_JSON_ARRAY, SM_V8_TIMES},
                                     {PROFILE, "startTime", SM_JSON_NUMBER, START},
                                     {PROFILE, "endTime", SM_JSON_NUMBER, END},
                                     SM_V8_CPU_RULES,
                                     SM_V8_HEAD_RULES("hitCount"),
                                     {SM_V8_HEAD, "id", SM_JSON_NUMBER, SM_V8_ID},
                                     SM_V8_FRAME_RULES(SM_V8_CALL_FRAME),
                                     {0}};

/* What one top-level object has said of itself. */
typedef struct header {
    bool has_nodes, has_head;
    int64_t old_start_us, old_end_us; /* if the numbers were seconds */
} header;

typedef struct reader {
    sm_json_sink json; /* first, for sm_json_sink_feed() */
    sm_sink *sink;
    sm_v8_fields fields;
    sm_v8_profile profile;
    header header;
} reader;

typedef struct probe {
    bool is_nested, fits;
} probe;

static sm_status on_probed(void *context, const sm_json_event *event)
{
    probe *p = context;
    p->is_nested |= event->node == SM_V8_HEAD;
    /* A heap profile's nested nodes have names too. */
    p->fits = event->node == SM_V8_WEIGHT || (event->node == SM_V8_NAME && !p->is_nested) ||
              (event->node == SM_V8_TIMES && sm_slice_is(event->key, "timeDeltas"));
    return p->fits || (event->node == PROFILE && event->type == SM_JSON_END) ? SM_ERR_NOT_FOUND : SM_OK;
}

static bool detect(sm_slice head)
{
    probe p = {0};
    sm_json_probe(head, rules, on_probed, &p);
    return p.fits;
}

static sm_status report_hits(sm_v8_tree *tree, sm_sink *sink)
{
    sm_metric_id samples;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &samples));
    SM_TRY(sm_v8_tree_resolve(tree, sink));
    return sm_v8_tree_report(tree, sink, samples);
}

static bool has_hits(const sm_v8_tree *tree)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (tree->nodes.at[i].weight)
            return true;
    }
    return false;
}

static sm_status end_profile(reader *r)
{
    sm_v8_profile *profile = &r->profile;
    if (r->header.has_head && !r->header.has_nodes) {
        profile->start_us = r->header.old_start_us;
        profile->end_us = r->header.old_end_us;
    }
    sm_sink_next_run(r->sink);
    if (!profile->samples.count && has_hits(&profile->tree))
        SM_TRY(report_hits(&profile->tree, r->sink));
    else
        SM_TRY(sm_v8_profile_report(profile, r->sink, (sm_event){.pid = SM_NULL, .tid = SM_NULL},
                                    profile->start_us, false));
    int64_t *total_ns = &sm_sink_source(r->sink)->duration_ns, duration;
    if (profile->end_us > profile->start_us &&
        !__builtin_sub_overflow(profile->end_us, profile->start_us, &duration) &&
        duration <= (INT64_MAX - *total_ns) / 1000)
        *total_ns += duration * 1000;
    sm_v8_profile_fini(profile);
    r->header = (header){0};
    return SM_OK;
}

static sm_status take_time(sm_sink *sink, const sm_json_event *event, int64_t *time_us, int64_t *old_time_us)
{
    SM_TRY(sm_v8_number(sink, event, 0, time_us));
    /* Some late writers of the old layout use microseconds; no clock has reached so many seconds. */
    const int64_t most_seconds = 4000000000;
    *old_time_us = *time_us;
    return *time_us > most_seconds ? SM_OK : sm_v8_number(sink, event, 6, old_time_us);
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    switch (event->node) {
    case PROFILE:
        if (event->type != SM_JSON_END)
            return SM_OK;
        if (!r->header.has_nodes && !r->header.has_head)
            return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected a CPU profile, with \"nodes\" or \"head\"");
        return end_profile(r);
    case START:
        return take_time(r->sink, event, &r->profile.start_us, &r->header.old_start_us);
    case END:
        return take_time(r->sink, event, &r->profile.end_us, &r->header.old_end_us);
    case SM_V8_TIMES:
        if (event->type == SM_JSON_END)
            return SM_OK;
        /* If there are both kinds, they say the same. */
        if (r->profile.times_us.count)
            sm_json_parser_skip(&r->json.parser);
        else
            r->profile.has_timestamps = sm_slice_is(event->key, "timestamps");
        return SM_OK;
    case SM_V8_NODES:
        r->header.has_nodes = true;
        return SM_OK;
    default:
        r->header.has_head |= event->node == SM_V8_HEAD;
        return sm_v8_fields_take(&r->fields, r->sink, &r->profile, event);
    }
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = sink;
    SM_TRY(sm_profile_string(
        sink->profile, SM_SLICE("a .cpuprofile has wall and cpu only if it lists the times of its samples"),
        &sm_sink_source(sink)->hint));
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

const sm_format sm_format_cpuprofile = {
    .name = "cpuprofile",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_TIMES,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .feed = sm_json_sink_feed,
    .finish = finish,
    .reader_fini = reader_fini,
};
