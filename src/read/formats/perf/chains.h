/* From the frame lines of `perf script` to stacks. They are nearly all of a file and repeat endlessly, so
 * each distinct one is parsed and named once. */
#ifndef SM_READ_FORMATS_PERF_CHAINS_H
#define SM_READ_FORMATS_PERF_CHAINS_H

#include "base/hash.h"
#include "read/sink_frames.h"

/* A site is a distinct frame line, less what does not matter to the options, and perhaps with a newline and
 * its source line. Site 0 is no frame. This is all that a site's frames depend on. */
typedef struct sm_perf_use {
    uint32_t site, host; /* the host is the function that it is inlined in, or else the site itself */
    uint32_t is_java;
} sm_perf_use;

/* It serves one sink. Zeroed, it is empty. */
typedef struct sm_perf_chains {
    sm_slice lines;         /* the batch */
    sm_u32_vec ends, sites; /* by line: its end, and its site if it is known to have a frame */
    sm_u32_vec chain;       /* the lines of the open sample's frames, from the leaf up */

    bool keeps_addresses;
    sm_pool texts; /* by site */
    SM_VEC(uint8_t) kinds;
    sm_u32_vec frames; /* by site: its frame, if that is named, the only one, and the same in any sample */
    SM_DICT(sm_perf_use) uses;
    sm_u32_vec use_ends, named; /* by use: where its frames end in `named` */
    sm_u32_vec stacks;          /* the frames of the batch's closed samples, each from the root on */
    sm_buffer text;

    struct sm_perf_cache *cache;
    SM_VEC(uint16_t) entries;     /* by line of the batch: its place in the cache */
    sm_u32_vec missed;            /* lines that it lacks */
    SM_VEC(XXH128_hash_t) hashes; /* of those */
} sm_perf_chains;

typedef struct sm_perf_closed_chain {
    size_t first, count; /* in `stacks` */
    XXH128_hash_t hash;
} sm_perf_closed_chain;

/* Begins a batch, and finds the sites of all frames that follow a tab. */
sm_status sm_perf_chains_begin(sm_perf_chains *chains, const sm_read_options *options, sm_slice lines);

static inline sm_slice sm_perf_chains_line(const sm_perf_chains *chains, size_t i)
{
    const char *text = chains->lines.at;
    return sm_slice_between(i ? text + chains->ends.at[i - 1] + 1 : text, text + chains->ends.at[i]);
}

/* Adds a frame of line `i` to the open sample, or returns SM_ERR_FORMAT if it is none. */
sm_status sm_perf_chains_add(sm_perf_chains *chains, size_t i, sm_slice frame);
/* Gives its last frame a source line. */
sm_status sm_perf_chains_locate(sm_perf_chains *chains, sm_slice source);

/* Finding a sample's stack takes two steps, so that the cache misses of many can overlap. */
sm_status sm_perf_chains_close(sm_perf_chains *chains, sm_sink *sink, sm_frame_id root, bool is_java,
                               sm_perf_closed_chain *closed);
sm_status sm_perf_chains_stack(sm_perf_chains *chains, sm_sink *sink, const sm_perf_closed_chain *closed,
                               sm_stack_id *stack);

void sm_perf_chains_fini(sm_perf_chains *chains);

#endif
