/* The files of valgrind's DHAT, and of Rust's dhat crate:
 *
 *     {"dhatFileVersion": 2, "mode": "heap", "cmd": "./shop",
 *      "pps": [{"tb": 7200, "tbk": 1, "gb": 7200, "eb": 0, "fs": [1, 2]}],
 *      "ftbl": ["[root]", "0x48417B4: malloc (vg_replace_malloc.c:381)", "0x1092D5: main (shop.c:12)"]}
 *
 * A program point has sums, and its frames as positions in the table, leaf first. In other modes "tb" and
 * "tbk" count something else. Profiles that follow each other in one file are runs. */
#include "read/common/json_sink.h"
#include "read/format.h"
#include "read/formats/valgrind/frames.h"

enum { PROFILE = 1, VERSION, MODE, COMMAND, POINTS, POINT, STACK, INDEX, TABLE, FRAME, FIRST_SUM };
enum { SUMS = 7, SUMS_OF_EVERY_MODE = 2 };

static const sm_json_rule rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, PROFILE},  {PROFILE, "dhatFileVersion", SM_JSON_ANY, VERSION},
    {PROFILE, "mode", SM_JSON_STRING, MODE},       {PROFILE, "cmd", SM_JSON_STRING, COMMAND},
    {PROFILE, "pps", SM_JSON_ARRAY, POINTS},       {PROFILE, "ftbl", SM_JSON_ARRAY, TABLE},
    {POINTS, NULL, SM_JSON_OBJECT, POINT},         {POINT, "tb", SM_JSON_NUMBER, FIRST_SUM},
    {POINT, "tbk", SM_JSON_NUMBER, FIRST_SUM + 1}, {POINT, "eb", SM_JSON_NUMBER, FIRST_SUM + 2},
    {POINT, "ebk", SM_JSON_NUMBER, FIRST_SUM + 3}, {POINT, "gb", SM_JSON_NUMBER, FIRST_SUM + 4},
    {POINT, "rb", SM_JSON_NUMBER, FIRST_SUM + 5},  {POINT, "wb", SM_JSON_NUMBER, FIRST_SUM + 6},
    {POINT, "fs", SM_JSON_ARRAY, STACK},           {STACK, NULL, SM_JSON_NUMBER, INDEX},
    {TABLE, NULL, SM_JSON_STRING, FRAME},          {0}};

typedef struct metric {
    const char *name, *unit;
    unsigned roles;
} metric;

static const metric of_heap[SUMS] = {{"alloc_space", "bytes", SM_ROLE_ALLOC_SPACE},
                                     {"alloc_objects", "count", 0},
                                     {"inuse_space", "bytes", SM_ROLE_INUSE_SPACE},
                                     {"inuse_objects", "count", 0},
                                     {"peak_space", "bytes", 0},
                                     {"read_bytes", "bytes", 0},
                                     {"written_bytes", "bytes", 0}},
                    of_copies[SUMS] = {{"copied_bytes", "bytes", 0}, {"copies", "count", 0}},
                    of_others[SUMS] = {{"units", "count", 0}, {"events", "count", 0}};

static const sm_damage_kind missing_frame = {"missing_frame",
                                             "\"ftbl\" lacks a frame of a stack; it was left out", false};

typedef struct point {
    int64_t sums[SUMS];
    size_t end_index;
} point;

typedef struct reader {
    sm_json_sink json; /* first, for SM_JSON_STREAM */
    sm_sink *sink;
    const metric *metrics; /* NULL until the mode is known */
    unsigned sums_seen;    /* a bit for each */
    point open;
    SM_VEC(point) points;
    sm_i64_vec indices;
    sm_valgrind_frames table, stack;
} reader;

static sm_evidence weigh(void *context, const sm_json_event *event)
{
    (void)context;
    return event->node == VERSION ? SM_YES : SM_NO;
}

static sm_evidence detect(sm_slice head)
{
    return sm_slice_find(head, "\"dhatFileVersion\"") ? sm_json_evidence(head, rules, weigh, NULL) : SM_NO;
}

static sm_status report_point(reader *r, const sm_sample_type *type, const point *p, size_t first_index,
                              bool is_cut)
{
    r->stack.count = 0;
    for (size_t i = first_index; i < p->end_index; i++) {
        uint64_t index = (uint64_t)r->indices.at[i];
        if (index >= r->table.count)
            SM_TRY(is_cut ? SM_OK : sm_sink_damage(r->sink, &missing_frame));
        else if (index) /* 0 is "[root]" */
            SM_TRY(SM_VEC_PUSH(&r->stack, r->table.at[index]));
    }
    int64_t values[SUMS];
    for (size_t i = 0, count = 0; i < SUMS; i++) {
        if (r->sums_seen >> i & 1)
            values[count++] = p->sums[i];
    }
    sm_event event = sm_event_of(SM_STACK_ROOT);
    SM_TRY(sm_valgrind_stack(r->sink, &r->stack, &event.stack));
    return sm_sink_sample(r->sink, type, &event, values);
}

static sm_status end_profile(reader *r, bool is_cut)
{
    if (!r->metrics)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected a profile of DHAT's, with \"mode\"");
    sm_sample_type *type;
    sm_sink_next_run(r->sink);
    SM_TRY(sm_sink_type_without_events(r->sink, &type));
    r->sums_seen = (r->metrics == of_heap ? r->sums_seen : 0) | ((1U << SUMS_OF_EVERY_MODE) - 1);
    for (const metric *m = r->metrics; m < r->metrics + SUMS; m++) {
        if (r->sums_seen >> (m - r->metrics) & 1)
            SM_TRY(sm_sink_type_metric(r->sink, type, sm_slice_of(m->name), sm_slice_of(m->unit), m->roles));
    }
    sm_sink_add_budget(r->sink, r->indices.count);
    for (size_t i = 0; i < r->points.count; i++)
        SM_TRY(report_point(r, type, &r->points.at[i], i ? r->points.at[i - 1].end_index : 0, is_cut));
    r->metrics = NULL;
    r->points.count = r->indices.count = r->table.count = r->sums_seen = 0;
    return SM_OK;
}

static sm_status read_number(reader *r, const sm_json_event *event)
{
    sm_decimal value;
    if (sm_parse_decimal(event->text, 0, SM_MAX_PLACES, &value) || value.places || value.digits < 0)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected a whole number from 0 to 2^63");
    int64_t number = value.digits;
    if (event->node == VERSION)
        return number == 2 ? SM_OK
                           : sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected version 2 of DHAT's format");
    if (event->node == INDEX)
        return SM_VEC_PUSH(&r->indices, number);
    r->sums_seen |= 1U << (event->node - FIRST_SUM);
    r->open.sums[event->node - FIRST_SUM] = number;
    return SM_OK;
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    reader *r = context;
    switch (event->node) {
    case PROFILE:
        return event->type == SM_JSON_END ? end_profile(r, false) : SM_OK;
    case MODE:
        r->metrics = sm_slice_ends(event->text, "heap") ? of_heap
                     : sm_slice_is(event->text, "copy") ? of_copies
                                                        : of_others;
        return SM_OK;
    case COMMAND:
        return sm_sink_property(r->sink, "command", event->text);
    case POINT:
        r->open.end_index = r->indices.count;
        if (event->type == SM_JSON_END && r->open.sums[0] == SM_NULL)
            return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected \"tb\" in this program point");
        if (event->type == SM_JSON_END)
            SM_TRY(SM_VEC_PUSH(&r->points, r->open));
        r->open = (point){.sums = {SM_NULL}};
        return SM_OK;
    case FRAME:
        SM_TRY(SM_VEC_PUSH(&r->table, (sm_valgrind_frame){0}));
        return sm_valgrind_read_frame(r->sink, event->text, &r->table.at[r->table.count - 1]);
    default:
        return event->type == SM_JSON_NUMBER || event->node == VERSION ? read_number(r, event) : SM_OK;
    }
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->sink = sink;
    return sm_json_sink_init(&r->json, sink, rules, on_value, r);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->json, &is_cut));
    if (is_cut)
        SM_TRY(sm_sink_cut(sink));
    return r->metrics || !sink->profile->run_count ? end_profile(r, true) : SM_OK;
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_json_sink_fini(&r->json);
    SM_VEC_FINI(&r->points);
    SM_VEC_FINI(&r->indices);
    SM_VEC_FINI(&r->table);
    SM_VEC_FINI(&r->stack);
}

const sm_format sm_format_dhat = {
    .name = "dhat",
    SM_JSON_STREAM,
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
};
