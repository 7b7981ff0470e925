/* The filter is tried on copies of the label sets, which have each value in both spellings. */
#include "load/file_labels.h"

#include "model/labels.h"
#include "model/secrets.h"

typedef struct spellings {
    const sm_store_filter *filter;
    const sm_profile *file;
    sm_profile *copies;
    uint32_t *copy_of; /* by label set of the file */
    SM_VEC(sm_label) labels;
    sm_buffer text;
} spellings;

static sm_status add_spelling(spellings *s, sm_slice key, sm_slice value, int64_t number)
{
    sm_label label = {.number = number};
    SM_TRY(sm_label_set_text(&label, s->copies, key, value));
    return SM_VEC_PUSH(&s->labels, label);
}

static sm_status spell_if_tested(spellings *s, const sm_label *label)
{
    sm_slice key = sm_profile_text(s->file, label->key), value = sm_profile_text(s->file, label->text);
    bool is_tested = false;
    for (size_t i = 0; i < s->filter->tests.count; i++)
        is_tested |= sm_slice_equal(s->filter->tests.at[i].key, key);
    SM_TRY(is_tested ? add_spelling(s, key, value, label->number) : SM_OK);
    if (!is_tested || !value.size)
        return SM_OK;
    s->text.count = 0;
    sm_add_label_without_secrets(&s->text, key, value);
    SM_TRY(s->text.status);
    return s->text.count ? add_spelling(s, key, sm_buffer_slice(&s->text), 0) : SM_OK;
}

static sm_status copy_set(spellings *s, sm_labels_id set)
{
    uint32_t *copy = &s->copy_of[set.row];
    if (*copy)
        return SM_OK;
    s->labels.count = 0;
    for (; set.row; set = s->file->labels.at[set.row].rest)
        SM_TRY(spell_if_tested(s, &s->file->labels.at[set.row]));
    SM_TRY(sm_profile_labels(s->copies, s->labels.at, s->labels.count, &set));
    *copy = set.row + 1;
    return SM_OK;
}

/* The dictionary also holds the sets of earlier files. */
static sm_status copy_used_sets(spellings *s)
{
    const sm_profile *file = s->file;
    for (uint32_t run = 1; run <= file->run_count; run++)
        SM_TRY(copy_set(s, sm_profile_run(file, run).labels));
    for (const sm_sums *sums = file->parts; sums < file->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            SM_TRY(copy_set(s, sums->keys.at[row].labels));
    }
    for (size_t i = 0; i < file->tables.count; i++) {
        const sm_events *table = &file->tables.at[i];
        for (uint32_t row = 0; row < table->count; row++)
            SM_TRY(copy_set(s, (sm_labels_id){(uint32_t)sm_events_get(table, SM_EVENT_LABELS, row)}));
    }
    return SM_OK;
}

sm_status sm_file_labels_test(const sm_store_filter *filter, const sm_profile *file, bool *passing,
                              sm_error *error)
{
    spellings s = {filter, file, sm_profile_new(), .copy_of = SM_NEW_ARRAY(uint32_t, file->labels.count)};
    bool *copy_passes = NULL;
    sm_status status = s.copies && s.copy_of ? copy_used_sets(&s) : SM_ERR_MEMORY;
    status = status ? status : sm_store_filter_label_sets(filter, s.copies, &copy_passes, error);
    for (uint32_t row = 0; !status && row < file->labels.count; row++)
        passing[row] = s.copy_of[row] && copy_passes[s.copy_of[row] - 1];
    free(copy_passes);
    sm_profile_free(s.copies);
    free(s.copy_of);
    SM_VEC_FINI(&s.labels);
    sm_buffer_fini(&s.text);
    return status;
}
