/* A short list. */
#include "labels.h"

#include "base/secrets.h"
#include "model/labels.h"

sm_php_label *sm_php_labels_find(const sm_php_labels *labels, sm_slice key)
{
    for (size_t i = 0; i < labels->count; i++) {
        if (sm_slice_equal(sm_buffer_slice(&labels->at[i].key), key))
            return &labels->at[i];
    }
    return NULL;
}

static void set(sm_php_labels *labels, sm_slice key, sm_slice text, const int64_t *number)
{
    sm_php_label *label = sm_php_labels_find(labels, key);
    if (!label) {
        if (SM_VEC_PUSH(labels, (sm_php_label){0}))
            return;
        label = &labels->at[labels->count - 1];
        sm_buffer_add(&label->key, key);
    }
    label->text.count = 0;
    sm_buffer_add(&label->text,
                  (sm_slice){text.at, text.size < SM_MAX_LABEL_BYTES ? text.size : SM_MAX_LABEL_BYTES});
    label->is_number = number;
    label->number = number ? *number : 0;
}

void sm_php_labels_set_text(sm_php_labels *labels, sm_slice key, sm_slice text)
{
    set(labels, key, text, NULL);
}

void sm_php_labels_set_number(sm_php_labels *labels, sm_slice key, int64_t number)
{
    set(labels, key, SM_SLICE(""), &number);
}

void sm_php_labels_set_route(sm_php_labels *labels, sm_slice url)
{
    sm_buffer route = {0};
    sm_add_route(&route, url);
    sm_php_labels_set_text(labels, SM_SLICE(SM_LABEL_PATH), sm_buffer_slice(&route));
    sm_buffer_fini(&route);
}

static void free_label(sm_php_label *label)
{
    sm_buffer_fini(&label->key);
    sm_buffer_fini(&label->text);
}

void sm_php_labels_remove(sm_php_labels *labels, sm_slice key)
{
    sm_php_label *label = sm_php_labels_find(labels, key);
    if (label) {
        free_label(label);
        *label = labels->at[--labels->count];
    }
}

sm_status sm_php_labels_intern(const sm_php_labels *own, const sm_php_labels *ours, sm_profile *profile,
                               sm_labels_id *set)
{
    size_t all = own->count + ours->count, count = 0;
    sm_label *list = SM_NEW_ARRAY(sm_label, all);
    sm_status status = list ? SM_OK : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < all; i++) {
        const sm_php_label *label = i < own->count ? &own->at[i] : &ours->at[i - own->count];
        sm_slice key = sm_buffer_slice(&label->key);
        if ((!label->is_number && !label->text.count) || (i >= own->count && sm_php_labels_find(own, key)))
            continue;
        status = sm_label_set_text(&list[count], profile, key, sm_buffer_slice(&label->text));
        list[count++].number = label->number;
    }
    status = status ? status : sm_profile_labels(profile, list, count, set);
    free(list);
    return status;
}

void sm_php_labels_fini(sm_php_labels *labels)
{
    for (size_t i = 0; i < labels->count; i++)
        free_label(&labels->at[i]);
    SM_VEC_FINI(labels);
}
