/* The text of a speedscope file, whatever its samples are made from. The order of calls is: begin; any number
 * of profiles, each with its samples or events; end. */
#ifndef SM_WRITE_SPEEDSCOPE_JSON_H
#define SM_WRITE_SPEEDSCOPE_JSON_H

#include "write/writer.h"

/* Set `job` and zero the rest. Functions get their numbers on first use, and are listed at the end. */
typedef struct sm_speedscope_json {
    const sm_write_job *job;
    SM_DICT(sm_function_id) functions;
    sm_i64_vec weights; /* of the current profile */
    bool has_profile, has_event;
    int64_t factor, divisor; /* from a stored value to the unit of the current evented profile */
} sm_speedscope_json;

void sm_speedscope_json_begin(sm_speedscope_json *json);
sm_status sm_speedscope_json_end(sm_speedscope_json *json);
void sm_speedscope_json_fini(sm_speedscope_json *json);

/* The index by which stacks name a function. */
sm_status sm_speedscope_json_index(sm_speedscope_json *json, sm_function_id function, uint32_t *index);

void sm_speedscope_json_begin_sampled(sm_speedscope_json *json, sm_slice name);
/* `indexes` is the stack, root first, with commas between. `weight` is a stored value of the job's metric,
 * and not negative. */
sm_status sm_speedscope_json_sample(sm_speedscope_json *json, sm_slice indexes, int64_t weight);
sm_status sm_speedscope_json_end_sampled(sm_speedscope_json *json);

/* Times are stored values, from 0 to `end`. `type` is 'O' to open a frame and 'C' to close it. */
sm_status sm_speedscope_json_begin_evented(sm_speedscope_json *json, sm_slice name, int64_t end);
sm_status sm_speedscope_json_event(sm_speedscope_json *json, char type, uint32_t index, int64_t at);
sm_status sm_speedscope_json_end_evented(sm_speedscope_json *json);

#endif
