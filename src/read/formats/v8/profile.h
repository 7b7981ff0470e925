/* One of V8's profiles: a call tree, and perhaps samples. Nodes, links and mentions of ids may come in any
 * order, and times come after all samples and can go backwards. So everything is kept until the end. */
#ifndef SM_READ_FORMATS_V8_PROFILE_H
#define SM_READ_FORMATS_V8_PROFILE_H

#include "codec/json/reader.h"
#include "read/common/stack_table.h"
#include "read/sink_samples.h"

/* An entry of `positionTicks`. It has the node's hits from those of the entry before up to `end`. */
typedef struct sm_v8_ticks {
    uint32_t line, end;
} sm_v8_ticks;

/* What the stack table does not hold of a node. */
typedef struct sm_v8_node {
    int64_t id;
    uint64_t place; /* of its definition, or until then of its first mention */
    int64_t weight; /* hitCount or selfSize */
    uint32_t first_ticks, ticks_count;
    uint32_t ticks_used; /* samples that have been given a line */
    sm_stack_id stack;   /* once it is resolved */
} sm_v8_node;

/* Zeroed, it is empty. A node's number is its position plus one. */
typedef struct sm_v8_profile {
    sm_stack_table tree; /* a node has no frame until it is defined */
    SM_VEC(sm_v8_node) nodes;
    SM_VEC(sm_v8_ticks) ticks;
    sm_u32_vec samples;       /* numbers of nodes; a sample of node 0 is left out */
    sm_i64_vec times_us;      /* each from the one before, unless `has_timestamps` */
    sm_i64_vec lines;         /* of the samples, or 0; it may stop short */
    int64_t start_us, end_us; /* an end of 0 is unknown */
    bool has_timestamps;
    bool may_have_gaps; /* a node that is never defined is damage, and not an error */
} sm_v8_profile;

void sm_v8_profile_fini(sm_v8_profile *profile);

/* An id that no file uses, for a node without one (line 0) or for a line of a node. */
static inline int64_t sm_v8_own_id(size_t number, uint32_t line)
{
    return INT64_MIN + (int64_t)(number << 32 | line);
}

/* The number of the node with this id, which may be defined later. */
sm_status sm_v8_mention(sm_v8_profile *profile, sm_json_integer id, uint32_t *number);
/* Both may repeat what is known, and fail if they contradict it. */
sm_status sm_v8_define(sm_v8_profile *profile, sm_sink *sink, const sm_v8_node *node, sm_frame_id frame);
sm_status sm_v8_link(sm_v8_profile *profile, sm_sink *sink, int64_t parent, int64_t child, uint64_t place);

/* Adds the next part of a profile that was written in parts. */
sm_status sm_v8_profile_append(sm_v8_profile *profile, sm_sink *sink, const sm_v8_profile *part);

/* Gives every node its stack, without V8's "(root)", and puts the samples in order, with absolute times. */
sm_status sm_v8_profile_resolve(sm_v8_profile *profile, sm_sink *sink);

/* Declares the first `count` of `samples`, `wall` and `cpu`. Slices cover the same time, so beside them the
 * second is `sampled_wall`. */
sm_status sm_v8_sample_type(sm_sink *sink, size_t count, bool has_slices, sm_sample_type **type);

/* These take a resolved profile. A sample's wall is the time to the next, or to the end; so is its cpu,
 * unless it is idle. Hits count only if there are no samples. Rows' times count from `origin_us`. */
sm_status sm_v8_report_samples(const sm_v8_profile *profile, sm_sink *sink, sm_event thread,
                               int64_t origin_us, bool has_slices);
sm_status sm_v8_report_weights(const sm_v8_profile *profile, sm_sink *sink, const sm_sample_type *type,
                               sm_event thread);

#endif
