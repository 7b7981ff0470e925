/* The JSON that V8's formats share: call frames, and the nodes, samples and times of a CPU profile. */
#ifndef SM_READ_FORMATS_V8_FIELDS_H
#define SM_READ_FORMATS_V8_FIELDS_H

#include "read/formats/v8/profile.h"

/* Nodes for tables of JSON rules. A reader numbers its own from SM_V8_FIELDS. */
enum {
    SM_V8_PROFILE = 1,
    SM_V8_START,
    SM_V8_END,
    SM_V8_NODES,
    SM_V8_HEAD_CHILDREN,
    SM_V8_SAMPLES,
    SM_V8_SAMPLE,
    SM_V8_TIMES,
    SM_V8_TIME,
    SM_V8_SAMPLE_LINE,
    SM_V8_NODE,
    SM_V8_HEAD, /* a node with its children nested in it */
    /* The rest are within a node. */
    SM_V8_ID,
    SM_V8_PARENT_ID,
    SM_V8_CHILD_IDS,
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
#define SM_V8_FRAME_RULES(parent)                                               \
    {parent, "functionName", SM_JSON_STRING, SM_V8_NAME},                       \
    {parent, "url", SM_JSON_STRING, SM_V8_URL},                                 \
    {parent, "lineNumber", SM_JSON_NUMBER, SM_V8_LINE},                         \
    {parent, "columnNumber", SM_JSON_NUMBER, SM_V8_COLUMN}

#define SM_V8_CPU_NODE_RULES(parent)                                            \
    {parent, "id", SM_JSON_NUMBER, SM_V8_ID},                                   \
    {parent, "callFrame", SM_JSON_OBJECT, SM_V8_CALL_FRAME},                    \
    {parent, "hitCount", SM_JSON_NUMBER, SM_V8_WEIGHT},                         \
    {parent, "positionTicks", SM_JSON_ARRAY, SM_V8_POSITIONS},                  \
    SM_V8_FRAME_RULES(parent)

/* All that is below SM_V8_PROFILE in a CPU profile. */
#define SM_V8_CPU_RULES                                                         \
    {SM_V8_PROFILE, "nodes", SM_JSON_ARRAY, SM_V8_NODES},                       \
    {SM_V8_PROFILE, "head", SM_JSON_OBJECT, SM_V8_HEAD},                        \
    {SM_V8_PROFILE, "samples", SM_JSON_ARRAY, SM_V8_SAMPLES},                   \
    {SM_V8_PROFILE, "timeDeltas", SM_JSON_ARRAY, SM_V8_TIMES},                  \
    {SM_V8_PROFILE, "timestamps", SM_JSON_ARRAY, SM_V8_TIMES},                  \
    {SM_V8_PROFILE, "startTime", SM_JSON_NUMBER, SM_V8_START},                  \
    {SM_V8_PROFILE, "endTime", SM_JSON_NUMBER, SM_V8_END},                      \
    {SM_V8_NODES, NULL, SM_JSON_OBJECT, SM_V8_NODE},                            \
    {SM_V8_NODE, "children", SM_JSON_ARRAY, SM_V8_CHILD_IDS},                   \
    {SM_V8_NODE, "parent", SM_JSON_NUMBER, SM_V8_PARENT_ID},                    \
    SM_V8_CPU_NODE_RULES(SM_V8_NODE),                                           \
    {SM_V8_CHILD_IDS, NULL, SM_JSON_NUMBER, SM_V8_CHILD_ID},                    \
    {SM_V8_HEAD_CHILDREN, NULL, SM_JSON_OBJECT, SM_V8_HEAD},                    \
    {SM_V8_HEAD, "children", SM_JSON_ARRAY, SM_V8_HEAD_CHILDREN},               \
    SM_V8_CPU_NODE_RULES(SM_V8_HEAD),                                           \
    SM_V8_FRAME_RULES(SM_V8_CALL_FRAME),                                        \
    {SM_V8_POSITIONS, NULL, SM_JSON_OBJECT | SM_JSON_RECORD, SM_V8_POSITION},   \
    {SM_V8_POSITION, "line", SM_JSON_NUMBER, SM_V8_TICKS_LINE},                 \
    {SM_V8_POSITION, "ticks", SM_JSON_NUMBER, SM_V8_TICKS},                     \
    {SM_V8_SAMPLES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS, SM_V8_SAMPLE},     \
    {SM_V8_TIMES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS, SM_V8_TIME}
/* clang-format on */

/* A node whose object is open. */
typedef struct sm_v8_draft {
    sm_v8_node node; /* it has no id while its place is 0 */
    sm_function function;
    sm_json_integer parent; /* the same */
    size_t first_child;
} sm_v8_draft;

/* Zeroed, it is ready. */
typedef struct sm_v8_fields {
    sm_v8_profile profile;
    bool has_nodes, has_head, skips_times, is_in_call_frame;
    int64_t old_start_us, old_end_us; /* if the numbers were seconds */
    SM_VEC(sm_v8_draft) drafts;
    SM_VEC(sm_json_integer) children; /* of all drafts */
    sm_string_id last_url;
    sm_u32_vec frame_by_function;
} sm_v8_fields;

void sm_v8_fields_fini(sm_v8_fields *fields);

/* Takes an event of one of the nodes above. */
sm_status sm_v8_fields_take(sm_v8_fields *fields, sm_sink *sink, const sm_json_event *event);

/* Hands over the profile, and begins the next. After a cut, nested nodes that are still open are defined with
 * what is known of them. */
sm_status sm_v8_fields_end(sm_v8_fields *fields, sm_sink *sink, sm_v8_profile *profile);

/* A line or a column; 0 if the text is none. */
static inline uint32_t sm_v8_position(sm_slice text, bool counts_from_0)
{
    uint64_t value;
    return sm_parse_u64(text, &value) && value < UINT32_MAX ? (uint32_t)value + counts_from_0 : 0;
}

#endif
