/* Labels as users name and read them. */
#ifndef SM_MODEL_LABELS_H
#define SM_MODEL_LABELS_H

#include "base/buffer.h"
#include "model/import.h"

/* The labels that mean something to us: a request's page, and why its profile was kept. */
#define SM_LABEL_PATH "path"
#define SM_LABEL_KEPT "kept"
#define SM_KEPT_AT_RANDOM "random"
#define SM_LABEL_OUTCOME "outcome"

/* Appends a label's value; nothing for NULL. */
void sm_label_print(sm_buffer *buffer, const sm_profile *profile, const sm_label *label);

/* Appends the page: the route of the set's label `path`. False, and nothing, if it has no such text. */
bool sm_labels_print_page(sm_buffer *buffer, const sm_profile *profile, sm_labels_id set);

/* Interns a label's key and its text. */
sm_status sm_label_set_text(sm_label *label, sm_profile *profile, sm_slice key, sm_slice text);

/* Takes out of `*set` the labels that `other` lacks. */
sm_status sm_labels_intersect(sm_profile *profile, sm_labels_id *set, sm_labels_id other);

/* Adds the labels of `other`, in place of any with their keys. */
sm_status sm_labels_override(sm_profile *profile, sm_labels_id *set, sm_labels_id other);

/* Takes out those with other keys. */
sm_status sm_labels_keep_keys(sm_profile *profile, sm_labels_id *set, sm_label_keys keys);

/* Brings each key's numbers to one unit, or where units do not convert makes them part of the text. Labels
 * that become equal stay in rows of their own. */
sm_status sm_labels_unify_units(sm_profile *profile);

/* Fails, with a suggestion, unless some label has this key. */
sm_status sm_labels_require(const sm_profile *profile, sm_slice key, sm_error *error);

#endif
