/* The JSON that V8's formats share: call frames, and the nodes, samples and times of a CPU profile. */
#ifndef SM_READ_FORMATS_V8_FIELDS_H
#define SM_READ_FORMATS_V8_FIELDS_H

#include "codec/json/reader.h"
#include "read/formats/v8/samples.h"

/* Nodes for tables of JSON rules. A reader numbers its own from SM_V8_FIELDS. */
enum {
    SM_V8_NODES = 1,
    SM_V8_NODE,
    SM_V8_CHILD_IDS,
    SM_V8_CHILD_ID,
    SM_V8_PARENT_ID,
    SM_V8_HEAD, /* a node with its children nested in it */
    SM_V8_HEAD_CHILDREN,
    SM_V8_ID,
    SM_V8_WEIGHT,
    SM_V8_CALL_FRAME,
    SM_V8_NAME,
    SM_V8_URL,
    SM_V8_LINE,
    SM_V8_COLUMN,
    SM_V8_SAMPLES,
    SM_V8_SAMPLE,
    SM_V8_TIMES,
    SM_V8_TIME,
    SM_V8_FIELDS
};

/* clang-format off */
#define SM_V8_FRAME_RULES(parent)                                               \
    {parent, "functionName", SM_JSON_STRING, SM_V8_NAME},                       \
    {parent, "url", SM_JSON_STRING, SM_V8_URL},                                 \
    {parent, "lineNumber", SM_JSON_NUMBER, SM_V8_LINE},                         \
    {parent, "columnNumber", SM_JSON_NUMBER, SM_V8_COLUMN}

/* What is below SM_V8_NODES, SM_V8_SAMPLES and SM_V8_TIMES. */
#define SM_V8_CPU_RULES                                                         \
    {SM_V8_NODES, NULL, SM_JSON_OBJECT, SM_V8_NODE},                            \
    {SM_V8_NODE, "id", SM_JSON_NUMBER, SM_V8_ID},                               \
    {SM_V8_NODE, "hitCount", SM_JSON_NUMBER, SM_V8_WEIGHT},                     \
    {SM_V8_NODE, "callFrame", SM_JSON_OBJECT, SM_V8_CALL_FRAME},                \
    {SM_V8_NODE, "children", SM_JSON_ARRAY, SM_V8_CHILD_IDS},                   \
    {SM_V8_NODE, "parent", SM_JSON_NUMBER, SM_V8_PARENT_ID},                    \
    SM_V8_FRAME_RULES(SM_V8_NODE),                                              \
    {SM_V8_CHILD_IDS, NULL, SM_JSON_NUMBER, SM_V8_CHILD_ID},                    \
    {SM_V8_SAMPLES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS, SM_V8_SAMPLE},     \
    {SM_V8_TIMES, NULL, SM_JSON_NUMBER | SM_JSON_INTEGERS, SM_V8_TIME}

/* What is below SM_V8_HEAD, but for its id. */
#define SM_V8_HEAD_RULES(weight_key)                                            \
    {SM_V8_HEAD_CHILDREN, NULL, SM_JSON_OBJECT, SM_V8_HEAD},                    \
    {SM_V8_HEAD, weight_key, SM_JSON_NUMBER, SM_V8_WEIGHT},                     \
    {SM_V8_HEAD, "callFrame", SM_JSON_OBJECT, SM_V8_CALL_FRAME},                \
    {SM_V8_HEAD, "children", SM_JSON_ARRAY, SM_V8_HEAD_CHILDREN},               \
    SM_V8_FRAME_RULES(SM_V8_HEAD)
/* clang-format on */

/* A node whose object is open. */
typedef struct sm_v8_draft {
    sm_function function;
    sm_json_integer id, parent; /* absent while the place is 0 */
    int64_t weight;
    uint32_t row; /* if it is nested */
} sm_v8_draft;

/* Zeroed, it is ready. */
typedef struct sm_v8_fields {
    SM_VEC(sm_v8_draft) drafts;
    SM_VEC(sm_json_integer) children; /* of the innermost draft */
    sm_string_id last_url;
    sm_u32_vec frame_by_function;
} sm_v8_fields;

void sm_v8_fields_fini(sm_v8_fields *fields);

/* Takes an event of one of the nodes above into `profile`. */
sm_status sm_v8_fields_take(sm_v8_fields *fields, sm_sink *sink, sm_v8_profile *profile,
                            const sm_json_event *event);

/* After a cut: defines the nested nodes that are still open, with what is known of them. */
sm_status sm_v8_fields_abandon(sm_v8_fields *fields, sm_sink *sink, sm_v8_tree *tree);

/* An event's number times 10^shift, rounded to a whole one. */
sm_status sm_v8_number(sm_sink *sink, const sm_json_event *event, int shift, int64_t *value);

#endif
