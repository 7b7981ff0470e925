/* Labels by key, in memory of our own, so that the helper thread can read them. */
#ifndef SM_PHP_AUTO_LABELS_H
#define SM_PHP_AUTO_LABELS_H

#include "base/buffer.h"
#include "model/profile.h"

enum { SM_MAX_LABEL_BYTES = 1024 };

typedef struct sm_php_label {
    sm_buffer key, text;
    int64_t number;
    bool is_number; /* otherwise an empty text hides the label */
} sm_php_label;

typedef SM_VEC(sm_php_label) sm_php_labels;

/* NULL if there is none. */
sm_php_label *sm_php_labels_find(const sm_php_labels *labels, sm_slice key);

/* Each adds a label or replaces one. A text is cut at SM_MAX_LABEL_BYTES. It is lost if memory is out. */
void sm_php_labels_set_text(sm_php_labels *labels, sm_slice key, sm_slice text);
void sm_php_labels_set_number(sm_php_labels *labels, sm_slice key, int64_t number);
/* Sets `path` to the route of a URL. */
void sm_php_labels_set_route(sm_php_labels *labels, sm_slice url);
void sm_php_labels_remove(sm_php_labels *labels, sm_slice key);

/* The script's own labels, and those of ours that they do not replace. */
sm_status sm_php_labels_intern(const sm_php_labels *own, const sm_php_labels *ours, sm_profile *profile,
                               sm_labels_id *set);

void sm_php_labels_fini(sm_php_labels *labels);

#endif
