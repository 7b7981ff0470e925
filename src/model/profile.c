/* Creating a profile and interning into its dictionaries. */
#include "model/profile.h"

#include "base/number.h"

_Static_assert(sizeof(sm_mapping) == 40 && sizeof(sm_function) == 24 && sizeof(sm_frame) == 40 &&
                   sizeof(sm_label) == 24 && sizeof(sm_sum_key) == 12,
               "dictionary rows are compared as bytes, so they must have no padding");

sm_profile *sm_profile_new(void)
{
    sm_profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;
    profile->divisor = 1;
    uint32_t row;
    if (sm_pool_intern(&profile->strings, SM_SLICE(""), &row) ||
        sm_profile_mapping(profile, &(sm_mapping){0}, &(sm_mapping_id){0}) ||
        sm_profile_function(profile, &(sm_function){0}, &(sm_function_id){0}) ||
        sm_profile_frame(profile, &(sm_frame){0}, &(sm_frame_id){0}) ||
        sm_profile_stack(profile, SM_STACK_ROOT, (sm_frame_id){0}, &(sm_stack_id){0}) ||
        SM_DICT_INTERN(&profile->labels, &(sm_label){0}, &row)) {
        sm_profile_free(profile);
        return NULL;
    }
    return profile;
}

void sm_sums_fini(sm_sums *sums)
{
    SM_DICT_FINI(&sums->keys);
    for (size_t i = 0; i < sums->columns.count; i++)
        SM_VEC_FINI(&sums->columns.at[i]);
    SM_VEC_FINI(&sums->columns);
}

void sm_content_ids_fini(sm_content_ids *ids)
{
    SM_VEC_FINI(&ids->frames);
    SM_VEC_FINI(&ids->stacks);
    SM_VEC_FINI(&ids->labels);
}

static void drop_tables(sm_profile *profile)
{
    for (size_t i = 0; i < profile->tables.count; i++)
        sm_events_fini(&profile->tables.at[i]);
    SM_VEC_FINI(&profile->tables);
}

void sm_profile_free(sm_profile *profile)
{
    if (!profile)
        return;
    sm_pool_fini(&profile->strings);
    SM_DICT_FINI(&profile->mappings);
    SM_DICT_FINI(&profile->functions);
    SM_DICT_FINI(&profile->frames);
    SM_DICT_FINI(&profile->stacks);
    SM_DICT_FINI(&profile->labels);
    SM_VEC_FINI(&profile->same_as);
    SM_VEC_FINI(&profile->edge_of_text);
    sm_content_ids_fini(&profile->content_ids);
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        sm_sums_fini(&profile->parts[part]);
    drop_tables(profile);
    SM_VEC_FINI(&profile->metrics);
    SM_VEC_FINI(&profile->sources);
    SM_VEC_FINI(&profile->offers);
    SM_VEC_FINI(&profile->properties);
    SM_VEC_FINI(&profile->damage);
    SM_VEC_FINI(&profile->runs);
    SM_VEC_FINI(&profile->own_kinds);
    free(profile);
}

void sm_profile_clear(sm_profile *profile)
{
    for (sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        SM_DICT_CLEAR(&sums->keys);
        for (size_t i = 0; i < sums->columns.count; i++)
            sums->columns.at[i].count = 0;
    }
    profile->same_as.count = profile->metrics.count = profile->sources.count = 0;
    profile->offers.count = profile->properties.count = profile->damage.count = profile->runs.count = 0;
    profile->default_metric.row = profile->run_count = 0;
    profile->own_kinds.count = 0;
    profile->divisor = 1;
    drop_tables(profile);
}

sm_status sm_profile_mapping(sm_profile *profile, const sm_mapping *mapping, sm_mapping_id *id)
{
    return SM_DICT_INTERN(&profile->mappings, mapping, &id->row);
}

sm_status sm_profile_function(sm_profile *profile, const sm_function *function, sm_function_id *id)
{
    return SM_DICT_INTERN(&profile->functions, function, &id->row);
}

sm_status sm_profile_frame(sm_profile *profile, const sm_frame *frame, sm_frame_id *id)
{
    return SM_DICT_INTERN(&profile->frames, frame, &id->row);
}

sm_status sm_profile_frame_named(sm_profile *profile, sm_slice name, sm_frame_id *id)
{
    sm_function function = {0};
    sm_frame frame = {0};
    SM_TRY(sm_profile_string(profile, name, &function.name));
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    return sm_profile_frame(profile, &frame, id);
}

/* Labels with one key keep their order, which the caller has put in `rest`. */
static int compare_labels(const void *left, const void *right, void *profile)
{
    const sm_label *a = left, *b = right;
    int order = sm_slice_compare(sm_profile_text(profile, a->key), sm_profile_text(profile, b->key));
    return order ? order : SM_ORDER(a->rest.row, b->rest.row);
}

sm_status sm_profile_labels(sm_profile *profile, sm_label *labels, size_t count, sm_labels_id *id)
{
    for (size_t i = 0; i < count; i++)
        labels[i].rest.row = (uint32_t)i;
    if (count > 1)
        qsort_r(labels, count, sizeof *labels, compare_labels, profile);
    *id = SM_NO_LABELS;
    while (count--) {
        labels[count].rest = *id;
        SM_TRY(SM_DICT_INTERN(&profile->labels, &labels[count], &id->row));
    }
    return SM_OK;
}

static uint32_t rows_before_run(const sm_sums *sums, uint64_t run)
{
    uint32_t low = 0;
    for (uint32_t high = sums->keys.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (sums->keys.at[middle].run < run)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sm_row_range sm_sums_of_runs(const sm_sums *sums, uint32_t first_run, uint32_t last_run)
{
    if (!last_run)
        return (sm_row_range){0, sums->keys.count};
    return (sm_row_range){rows_before_run(sums, first_run), rows_before_run(sums, (uint64_t)last_run + 1)};
}

sm_status sm_profile_set_run(sm_profile *profile, uint32_t number, sm_run run)
{
    while (profile->runs.count < number)
        SM_TRY(SM_VEC_PUSH(&profile->runs, (sm_run){.size = 1}));
    profile->runs.at[number - 1] = run;
    return SM_OK;
}

sm_status sm_profile_add_property(sm_profile *profile, const char *key, sm_slice text)
{
    sm_property property = {0};
    SM_TRY(sm_profile_string(profile, sm_slice_of(key), &property.key));
    SM_TRY(sm_profile_string(profile, text, &property.text));
    return SM_VEC_PUSH(&profile->properties, property);
}

void sm_profile_drop_property(sm_profile *profile, const char *key)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->properties.count; i++) {
        if (!sm_slice_is(sm_profile_text(profile, profile->properties.at[i].key), key))
            profile->properties.at[kept++] = profile->properties.at[i];
    }
    profile->properties.count = kept;
}

sm_status sm_profile_damage(sm_profile *profile, sm_damage damage)
{
    enum { MAX_PLACES = 1000 }; /* of one kind; the last counts all further cases */
    for (size_t i = 0, places = 0; i < profile->damage.count; i++) {
        if (profile->damage.at[i].kind.row == damage.kind.row &&
            (!damage.is_itemised || profile->damage.at[i].place.row == damage.place.row ||
             ++places == MAX_PLACES)) {
            profile->damage.at[i].count += damage.count;
            return SM_OK;
        }
    }
    return SM_VEC_PUSH(&profile->damage, damage);
}

uint64_t sm_profile_damage_count(const sm_profile *profile, size_t row)
{
    const sm_damage *damage = profile->damage.at;
    uint64_t count = 0;
    for (size_t i = 0; i < profile->damage.count && !damage[row].is_note; i++) {
        if (damage[i].kind.row == damage[row].kind.row && i < row)
            return 0;
        count += damage[i].kind.row == damage[row].kind.row ? damage[i].count : 0;
    }
    return count;
}

const sm_events *sm_profile_find_table(const sm_profile *profile, sm_slice name)
{
    for (size_t i = 0; i < profile->tables.count; i++) {
        if (sm_slice_equal(sm_profile_text(profile, profile->tables.at[i].name), name))
            return &profile->tables.at[i];
    }
    return NULL;
}

uint32_t sm_profile_find_column(const sm_profile *profile, const sm_events *table, sm_slice name)
{
    for (uint32_t i = 0; i < table->columns.count; i++) {
        if (sm_slice_equal(sm_profile_text(profile, table->columns.at[i].name), name))
            return i;
    }
    return SM_NO_COLUMN;
}

const sm_label *sm_profile_find_label(const sm_profile *profile, sm_labels_id labels, sm_slice key)
{
    for (; labels.row; labels = profile->labels.at[labels.row].rest) {
        if (sm_slice_equal(sm_profile_text(profile, profile->labels.at[labels.row].key), key))
            return &profile->labels.at[labels.row];
    }
    return NULL;
}

bool sm_profile_is_damaged(const sm_profile *profile)
{
    for (size_t i = 0; i < profile->damage.count; i++) {
        if (!profile->damage.at[i].is_note)
            return true;
    }
    return false;
}

bool sm_profile_marks_recursion(const sm_profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (profile->sources.at[i].runs && !profile->sources.at[i].marks_recursion)
            return false;
    }
    return true;
}

int64_t sm_frame_recursion(const sm_profile *profile, const sm_frame *frame)
{
    sm_slice level = sm_profile_text(profile, frame->level);
    int64_t number;
    if (!level.size || !sm_parse_i64(sm_slice_from(level, 1), &number) || number < 1 || number > INT32_MAX)
        return 0;
    return number - (level.at[0] == '\'');
}

sm_access sm_profile_access(const sm_profile *profile)
{
    sm_access access = {0};
    for (size_t i = 0; i < profile->sources.count; i++)
        access = sm_access_stricter(access, profile->sources.at[i].access);
    return access;
}

unsigned sm_profile_detail(const sm_profile *profile)
{
    unsigned detail = 0;
    for (size_t i = 0; i < profile->sources.count; i++)
        detail |= profile->sources.at[i].detail;
    return detail;
}

const sm_source *sm_profile_find_eventless(const sm_profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (profile->sources.at[i].runs && !profile->sources.at[i].has_events)
            return &profile->sources.at[i];
    }
    return NULL;
}

sm_string_id sm_profile_property(const sm_profile *profile, uint32_t source, const char *key)
{
    for (size_t i = 0; i < profile->properties.count; i++) {
        const sm_property *property = &profile->properties.at[i];
        if (property->source == source && sm_slice_is(sm_profile_text(profile, property->key), key))
            return property->text;
    }
    return (sm_string_id){0};
}

int64_t sm_profile_public_id(const sm_profile *profile, sm_function_id id)
{
    const sm_function *function = &profile->functions.at[sm_profile_identity(profile, id).row];
    const sm_string_id texts[] = {function->name, function->file, function->module, function->link_name};
    uint64_t hashes[SM_COUNT(texts) + 1] = {[SM_COUNT(texts)] =
                                                (uint64_t)function->line << 32 | function->column};
    for (size_t i = 0; i < SM_COUNT(texts); i++)
        hashes[i] =
            sm_hash_bytes(sm_profile_text(profile, texts[i]).at, sm_profile_text(profile, texts[i]).size);
    return (int64_t)(sm_hash_bytes(hashes, sizeof hashes) >> 11 | 1);
}
