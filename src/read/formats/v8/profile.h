/* One of V8's profiles, in a file of its own or within a trace: a call tree, and perhaps samples. Nodes,
 * links and mentions of ids may come in any order, and times come after all samples and can go backwards. So
 * everything is kept until the end. */
#ifndef SM_READ_FORMATS_V8_PROFILE_H
#define SM_READ_FORMATS_V8_PROFILE_H

#include "read/common/json_sink.h"
#include "read/common/stack_table.h"

/* Nodes for tables of JSON rules. A reader numbers its own from SM_V8_FIELDS. */
enum {
    SM_V8_PROFILE = 1,
    SM_V8_START,
    SM_V8_END,
    SM_V8_NODES,
    SM_V8_SAMPLES,
    SM_V8_SAMPLE,
    SM_V8_TIMES,
    SM_V8_TIME,
    SM_V8_SAMPLE_LINE,
    SM_V8_NODE,
    /* The rest are within a node. */
    SM_V8_ID,
    SM_V8_PARENT_ID,
    SM_V8_CHILDREN,
    SM_V8_CHILD_ID,
    SM_V8_WEIGHT,
    SM_V8_CALL_FRAME,
    SM_V8_NAME,
    SM_V8_URL,
    SM_V8_LINE,
    SM_V8_COLUMN,
    SM_V8_POSITIONS,
    SM_V8_POSITION,
    SM_V8_TICKS_LINE,
    SM_V8_TICKS,
    SM_V8_FIELDS
};

/* clang-format off */
/* The last rules of SM_V8_NODE: its function, in a `callFrame` or in the node itself. */
#define SM_V8_FUNCTION_RULES                                                    \
    {SM_V8_NODE, "callFrame", SM_JSON_OBJECT, SM_V8_CALL_FRAME},                \
    {SM_V8_NODE, "functionName", SM_JSON_STRING, SM_V8_NAME},                   \
    {SM_V8_NODE, "url", SM_JSON_STRING, SM_V8_URL},                             \
    {SM_V8_NODE, "lineNumber", SM_JSON_NUMBER, SM_V8_LINE},                     \
    {SM_V8_NODE, "columnNumber", SM_JSON_NUMBER, SM_V8_COLUMN},                 \
    {SM_V8_CALL_FRAME, "functionName", SM_JSON_STRING, SM_V8_NAME},             \
    {SM_V8_CALL_FRAME, "url", SM_JSON_STRING, SM_V8_URL},                       \
    {SM_V8_CALL_FRAME, "lineNumber", SM_JSON_NUMBER, SM_V8_LINE},               \
    {SM_V8_CALL_FRAME, "columnNumber", SM_JSON_NUMBER, SM_V8_COLUMN}

/* All that is below SM_V8_PROFILE in a CPU profile. */
#define SM_V8_CPU_RULES                                                         \
    {SM_V8_PROFILE, "nodes", SM_JSON_ARRAY, SM_V8_NODES},                       \
    {SM_V8_PROFILE, "head", SM_JSON_OBJECT, SM_V8_NODE},                        \
    {SM_V8_PROFILE, "samples", SM_JSON_ARRAY, SM_V8_SAMPLES},                   \
    {SM_V8_PROFILE, "timeDeltas", SM_JSON_ARRAY, SM_V8_TIMES},                  \
    {SM_V8_PROFILE, "timestamps", SM_JSON_ARRAY, SM_V8_TIMES},                  \
    {SM_V8_PROFILE, "startTime", SM_JSON_NUMBER, SM_V8_START},                  \
    {SM_V8_PROFILE, "endTime", SM_JSON_NUMBER, SM_V8_END},                      \
    {SM_V8_NODES, NULL, SM_JSON_OBJECT, SM_V8_NODE},                            \
    {SM_V8_NODE, "id", SM_JSON_NUMBER, SM_V8_ID},                               \
    {SM_V8_NODE, "parent", SM_JSON_NUMBER, SM_V8_PARENT_ID},                    \
    {SM_V8_NODE, "children", SM_JSON_ARRAY, SM_V8_CHILDREN},                    \
    {SM_V8_NODE, "hitCount", SM_JSON_NUMBER, SM_V8_WEIGHT},                     \
    {SM_V8_NODE, "positionTicks", SM_JSON_ARRAY, SM_V8_POSITIONS},              \
    SM_V8_FUNCTION_RULES,                                                       \
    {SM_V8_CHILDREN, NULL, SM_JSON_NUMBER, SM_V8_CHILD_ID},                     \
    {SM_V8_CHILDREN, NULL, SM_JSON_OBJECT, SM_V8_NODE},                         \
    {SM_V8_POSITIONS, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, SM_V8_POSITION},   \
    {SM_V8_POSITION, "line", SM_JSON_NUMBER, SM_V8_TICKS_LINE},                 \
    {SM_V8_POSITION, "ticks", SM_JSON_NUMBER, SM_V8_TICKS},                     \
    {SM_V8_SAMPLES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS, SM_V8_SAMPLE},     \
    {SM_V8_TIMES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS, SM_V8_TIME}
/* clang-format on */

/* What the stack table does not hold of a node. */
typedef struct sm_v8_node {
    int64_t id;
    uint64_t place;          /* of its definition, or until then of its first mention */
    int64_t weight, wall_us; /* hitCount or selfSize, or what its samples add up to */
    uint32_t first_ticks, ticks_count;
    uint32_t ticks_used; /* samples that have been given a line */
    sm_stack_id stack;   /* once it is resolved */
} sm_v8_node;

typedef struct __attribute__((packed)) sm_v8_sample {
    int64_t time_us; /* until it is resolved: from the one before, unless `has_timestamps` */
    uint32_t node;   /* a sample of node 0 is left out */
} sm_v8_sample;

/* Zeroed, it is empty. A node's number is its position plus one. */
typedef struct sm_v8_profile {
    sm_stack_table tree; /* a node has no frame until it is defined */
    SM_VEC(sm_v8_node) nodes;
    SM_VEC(struct sm_v8_ticks) ticks;
    SM_VEC(sm_v8_sample) samples;
    size_t time_count;        /* times fill `samples` too, and may stop short of its count or go beyond */
    sm_u32_vec lines;         /* of the samples, or 0; it may stop short */
    int64_t start_us, end_us; /* an end of 0 is unknown */
    int64_t old_start_us, old_end_us; /* if the numbers were seconds */
    bool has_nodes, has_head, has_timestamps, skips_times, is_in_call_frame;
    SM_VEC(struct sm_v8_draft) drafts; /* the nodes whose objects are open */
    SM_VEC(sm_json_integer) children;  /* of all drafts */
    sm_string_id last_url;
} sm_v8_profile;

/* Leaves an empty profile. */
void sm_v8_profile_fini(sm_v8_profile *profile);

/* Takes an event of one of the JSON nodes above. */
sm_status sm_v8_take(sm_v8_profile *profile, sm_json_sink *json, const sm_json_event *event);

/* A line or a column; 0 if the text is none. */
uint32_t sm_v8_position(sm_slice text, bool counts_from_0);

/* The number of the node with this id, which may be defined later. */
sm_status sm_v8_mention(sm_v8_profile *profile, int64_t id, uint64_t place, uint32_t *number);
/* Both may repeat what is known, and fail if they contradict it. */
sm_status sm_v8_define(sm_v8_profile *profile, sm_sink *sink, const sm_v8_node *node, sm_frame_id frame);
sm_status sm_v8_link(sm_v8_profile *profile, sm_sink *sink, int64_t parent, int64_t child, uint64_t place);

/* Adds the next part of a profile that was written in parts. */
sm_status sm_v8_append(sm_v8_profile *profile, sm_sink *sink, const sm_v8_profile *part);

/* Gives every node its stack, without V8's "(root)", and puts the samples in order, with absolute times. A
 * node that was never defined is damage if the profile may have gaps, and otherwise an error. */
sm_status sm_v8_resolve(sm_v8_profile *profile, sm_sink *sink, bool may_have_gaps);

/* Declares the first `count` of `samples`, `wall` and `cpu`. Slices cover the same time, so beside them the
 * second is `sampled_wall`. */
sm_status sm_v8_sample_type(sm_sink *sink, size_t count, bool has_slices, sm_sample_type **type);

/* These take a resolved profile. A sample's wall is the time to the next, or to the end; so is its cpu,
 * unless it is idle. Hits count only if there are no samples. Rows' times count from `origin_us`. */
sm_status sm_v8_report_samples(sm_v8_profile *profile, sm_sink *sink, sm_event thread, int64_t origin_us,
                               bool has_slices);
sm_status sm_v8_report_weights(const sm_v8_profile *profile, sm_sink *sink, const sm_sample_type *type,
                               sm_event thread);

#endif
