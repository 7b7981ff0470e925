/* Copying dictionary rows from one profile into another, each on its first use. */
#ifndef SM_MODEL_IMPORT_H
#define SM_MODEL_IMPORT_H

#include "model/profile.h"

/* Set `from`, `to` and perhaps `rewrite`; zero the rest. `from` may grow between calls. */
typedef struct sm_importer {
    const sm_profile *from;
    sm_profile *to;

    /* Optional: turns a frame of `from` into the frames that replace it in `to`, by pushing their rows,
     * outermost first, on `frames`. Pushing none hides it. Called once for each frame. */
    sm_status (*rewrite)(struct sm_importer *importer, sm_frame_id frame, sm_u32_vec *frames);
    void *context;

    /* By row of `from`: the row in `to` plus one, or 0 if not yet known. */
    sm_u32_vec strings, functions, frames, stacks, labels;
    /* By frame of `from`: one more than the position in `rewritten` of a count, which its frames follow. */
    sm_u32_vec rewrites, rewritten;
    sm_u32_vec pending;
} sm_importer;

void sm_importer_fini(sm_importer *importer);

/* Each takes an id of `from` and replaces it with the id in `to`. */
sm_status sm_import_string(sm_importer *importer, sm_string_id *id);
sm_status sm_import_function(sm_importer *importer, sm_function_id *id);
sm_status sm_import_frame(sm_importer *importer, sm_frame_id *id); /* does not rewrite */
sm_status sm_import_stack(sm_importer *importer, sm_stack_id *id);
sm_status sm_import_labels(sm_importer *importer, sm_labels_id *id);

/* These replace the ids within a row, and intern nothing but what those refer to.
 * The second leaves the frame's function to the caller. */
sm_status sm_import_function_fields(sm_importer *importer, sm_function *function);
sm_status sm_import_frame_fields(sm_importer *importer, sm_frame *frame);

/* Appends the sources, their properties and the damage, and counts the runs. */
sm_status sm_import_sources(sm_importer *importer);

/* Gives an empty `to` everything but dictionaries and sums; metrics keep their ids. */
sm_status sm_import_description(sm_importer *importer);

#endif
