/* The tables of a pprof file under construction: strings, mappings, functions and locations.
 * Each gets a row on its first use. */
#ifndef SM_WRITE_PPROF_TABLES_H
#define SM_WRITE_PPROF_TABLES_H

#include "io/gzip_output.h"
#include "model/profile.h"

/* A frame, and the chain of those that it was inlined into. */
typedef struct sm_pprof_chain {
    uint32_t outer; /* a row of `chains` plus one, or 0 */
    sm_frame_id frame;
} sm_pprof_chain;

typedef struct sm_pprof_step {
    uint32_t chain; /* a row of `chains` plus one; 0 until it is known */
    uint32_t above; /* the stack that is left without that chain */
} sm_pprof_step;

/* Set `profile`, zero the rest, and call sm_pprof_tables_start(). */
typedef struct sm_pprof_tables {
    const sm_profile *profile;
    sm_status status; /* a failure sticks */
    bool has_names;   /* known once the tables are written */

    sm_pool strings;
    SM_DICT(sm_mapping) mappings;
    sm_u32_vec mapping_flags; /* by row of `mappings`: a bit for each has_... field, by its number */
    SM_DICT(sm_function) functions;
    SM_DICT(sm_pprof_chain) chains;
    sm_u32_vec location_of_chain, chain_of_location;
    sm_pprof_step *steps; /* by stack */
    sm_u32_vec pending;
} sm_pprof_tables;

sm_status sm_pprof_tables_start(sm_pprof_tables *tables);
void sm_pprof_tables_fini(sm_pprof_tables *tables);

/* Each gives an index into the string table. */
uint32_t sm_pprof_tables_text(sm_pprof_tables *tables, sm_slice text);
uint32_t sm_pprof_tables_string(sm_pprof_tables *tables, sm_string_id id);

/* Takes the innermost location off a stack other than the root, and gives its id. */
sm_status sm_pprof_tables_pop(sm_pprof_tables *tables, sm_stack_id *stack, uint32_t *location);

/* Call once all samples are written; the strings can still grow. */
sm_status sm_pprof_tables_write(sm_pprof_tables *tables, sm_gzip_output *out, sm_error *error);
sm_status sm_pprof_tables_write_strings(const sm_pprof_tables *tables, sm_gzip_output *out, sm_error *error);

#endif
