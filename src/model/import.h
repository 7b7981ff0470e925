/* Copying dictionary rows from one profile into another, each on its first use. */
#ifndef SM_MODEL_IMPORT_H
#define SM_MODEL_IMPORT_H

#include "model/profile.h"

/* The keys of the labels that are wanted. A zeroed list stands for all. */
typedef struct sm_label_keys {
    const sm_slice *at; /* not NULL for a list of none */
    size_t count;
} sm_label_keys;

#define SM_NO_LABEL_KEYS ((sm_label_keys){&(sm_slice){"", 0}, 0})

bool sm_label_keys_have(sm_label_keys keys, sm_slice key);

static inline bool sm_label_keys_want_any(sm_label_keys keys)
{
    return keys.count || !keys.at;
}

/* Set `from`, `to` and perhaps `rewrite`; zero the rest. `from` may grow between calls. */
typedef struct sm_importer {
    const sm_profile *from;
    sm_profile *to;

    /* Optional: turns a frame of `from` into the frames that replace it in `to`, by pushing their rows,
     * outermost first, on `frames`. Pushing none hides it. Called once for each frame. */
    sm_status (*rewrite)(struct sm_importer *importer, sm_frame_id frame, sm_u32_vec *frames);
    void *context;
    /* Optional: the text that a string of `from` becomes, valid until the next call. `label` is the one whose
     * value it is, or NULL. */
    sm_slice (*respell)(struct sm_importer *importer, sm_string_id id, const sm_label *label);
    /* For merging: `to` gets a label for each key of `from`, even if no sum brings one along. A filter's
     * names are checked against the merged profile, after it has removed sums and reading has dropped their
     * labels. */
    bool keeps_label_keys;
    sm_label_keys only_keys; /* labels with other keys are left out of each set */

    /* By row of `from`: the row in `to` plus one, or 0 if not yet known. */
    sm_u32_vec strings, functions, frames, stacks, labels;
    /* By frame of `from`: one more than the position in `rewritten` of a count, which its frames follow. */
    sm_u32_vec rewrites, rewritten;
    /* For merging. By stack of `from`: the row plus one of its sums without labels or a run. */
    sm_u32_vec plain_rows[SM_PART_COUNT];
    sm_u32_vec pending;
    /* For sm_import_label_keys(): the labels seen so far, and by string of `from`, 1 if it was a key. */
    uint32_t labels_seen;
    sm_u32_vec is_key;
} sm_importer;

void sm_importer_fini(sm_importer *importer);

/* Each takes an id of `from` and replaces it with the id in `to`. */
sm_status sm_import_string(sm_importer *importer, sm_string_id *id);
sm_status sm_import_function(sm_importer *importer, sm_function_id *id);
sm_status sm_import_frame(sm_importer *importer, sm_frame_id *id); /* does not rewrite */
sm_status sm_import_stack(sm_importer *importer, sm_stack_id *id);
sm_status sm_import_labels(sm_importer *importer, sm_labels_id *id);

/* Imports one label for each key of `from`. */
sm_status sm_import_label_keys(sm_importer *importer);

/* Replaces the ids within a frame, but for its function, and interns nothing but what those refer to. */
sm_status sm_import_frame_fields(sm_importer *importer, sm_frame *frame);
/* For a `rewrite`: pushes the frame as one of `function`, whose ids are those of `from` too, and which goes
 * by `name` unless that is NULL. The frame's line stays in the file that it was in. */
sm_status sm_import_frame_as(sm_importer *importer, sm_frame_id id, sm_function function,
                             const sm_slice *name, sm_u32_vec *frames);

/* Appends the sources, their properties, their runs and the damage. */
sm_status sm_import_sources(sm_importer *importer);

/* Gives an empty `to` everything but dictionaries and sums; metrics keep their ids. */
sm_status sm_import_description(sm_importer *importer);
/* The same for one run of this source, which become the only ones. */
sm_status sm_import_run_description(sm_importer *importer, uint32_t source, uint32_t run);

#endif
