/* Printing and checking labels. */
#include "model/labels.h"

#include "base/number.h"
#include "base/text.h"

void sm_label_print(sm_buffer *buffer, const sm_profile *profile, const sm_label *label)
{
    if (label && label->text.row)
        sm_buffer_add(buffer, sm_profile_text(profile, label->text));
    else if (label)
        sm_buffer_i64(buffer, label->number);
}

sm_status sm_labels_require(const sm_profile *profile, sm_slice key, sm_error *error)
{
    sm_suggestion suggestion = {.typed = key};
    for (uint32_t row = 1; row < profile->labels.count; row++) {
        sm_slice other = sm_profile_text(profile, profile->labels.at[row].key);
        if (sm_slice_equal(other, key))
            return SM_OK;
        sm_suggestion_offer(&suggestion, other);
    }
    sm_error_set(error, "no sample has a label '%.*s' (`stackmill info` lists the labels)",
                 SM_SLICE_ARGS(key));
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_NOT_FOUND;
}
