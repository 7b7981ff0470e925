/* Encoding. Every dictionary is put in order of its content, so that the bytes cannot depend on the order in
 * which things were met; that also sets alike rows side by side for the compressor. */
#include "base/number.h"
#include "mill/schema.h"
#include "mill/sections.h"
#include "model/copy.h"
#include "model/identity.h"

typedef struct encoder {
    const sm_profile *profile;
    const sm_mill_codec *codec;
    bool is_hasty; /* the bytes may depend on the order after all */
    sm_mill_file file;
    sm_mill_writer section;
    sm_u32_vec numbers[SM_MILL_DICTIONARY_COUNT]; /* by row: its id in the file */

    /* Of the list being written. */
    sm_i64_vec values; /* row after row */
    size_t width;
    sm_u32_vec order, sizes;
    sm_i64_vec column, times;
} encoder;

static sm_status begin_list(encoder *e, size_t count)
{
    sm_mill_put_number(&e->section.bytes, count);
    SM_TRY(SM_VEC_COVER(&e->order, count + 1));
    SM_TRY(SM_VEC_COVER(&e->column, count + 1));
    for (uint32_t i = 0; i < count; i++)
        e->order.at[i] = i;
    return SM_OK;
}

static int compare_strings(const void *left, const void *right, void *texts)
{
    return sm_slice_compare(((const sm_slice *)texts)[*(const uint32_t *)left],
                            ((const sm_slice *)texts)[*(const uint32_t *)right]);
}

static sm_status put_strings(encoder *e)
{
    const sm_slice *texts = e->profile->strings.at + 1;
    size_t count = e->profile->strings.count - 1;
    SM_TRY(begin_list(e, count));
    SM_TRY(SM_VEC_COVER(&e->numbers[SM_MILL_STRING], count + 1));
    SM_TRY(SM_VEC_COVER(&e->values, count + 1));
    qsort_r(e->order.at, count, sizeof *e->order.at, compare_strings, (void *)texts);
    for (uint32_t i = 0; i < count; i++) {
        sm_slice text = texts[e->order.at[i]], before = i ? texts[e->order.at[i - 1]] : SM_SLICE("");
        size_t shared = 0;
        while (shared < before.size && shared < UINT8_MAX && text.at[shared] == before.at[shared])
            shared++;
        e->values.at[i] = (int64_t)shared;
        e->column.at[i] = (int64_t)(text.size - shared);
        e->numbers[SM_MILL_STRING].at[e->order.at[i] + 1] = i + 1;
    }
    SM_TRY(sm_mill_put_column(&e->section, e->values.at, count, NULL, true));
    SM_TRY(sm_mill_put_column(&e->section, e->column.at, count, NULL, false));
    for (uint32_t i = 0; i < count; i++)
        sm_buffer_add(&e->section.bytes, sm_slice_from(texts[e->order.at[i]], (size_t)e->values.at[i]));
    return SM_VEC_PUSH(&e->section.breaks, e->section.bytes.count);
}

static sm_status load_list(encoder *e, const sm_mill_list *list, const void *rows, size_t count)
{
    SM_TRY(begin_list(e, count));
    e->width = list->field_count;
    SM_TRY(SM_VEC_COVER(&e->values, count * e->width + 1));
    int64_t *to = e->values.at;
    for (const char *row = rows; count--; row += list->row_size) {
        for (const sm_mill_field *field = list->fields; field < list->fields + list->field_count; field++) {
            int64_t value = sm_mill_field_get(field, row);
            *to++ = field->kind < SM_MILL_DICTIONARY_COUNT ? e->numbers[field->kind].at[value] : value;
        }
    }
    return SM_OK;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const encoder *e = context;
    const int64_t *a = e->values.at + *(const uint32_t *)left * e->width,
                  *b = e->values.at + *(const uint32_t *)right * e->width;
    size_t i = 0;
    while (i + 1 < e->width && a[i] == b[i])
        i++;
    return SM_ORDER(a[i], b[i]);
}

static sm_status put_fields(encoder *e, size_t count)
{
    for (size_t field = 0; field < e->width; field++) {
        for (size_t i = 0; i < count; i++)
            e->column.at[i] = e->values.at[e->order.at[i] * e->width + field];
        SM_TRY(sm_mill_put_column(&e->section, e->column.at, count, NULL, field == 0));
    }
    return SM_OK;
}

static sm_status put_list(encoder *e, const sm_mill_list *list, const void *rows, size_t count)
{
    SM_TRY(load_list(e, list, rows, count));
    return put_fields(e, count);
}

#define PUT_LIST(e, list, vec) put_list(e, &(list), (vec).at, (vec).count)

/* A counting sort. */
static sm_status order_by_parent(encoder *e, size_t count)
{
    e->sizes.count = 0;
    SM_TRY(SM_VEC_COVER(&e->sizes, count + 2));
    uint32_t *starts = e->sizes.at;
    for (size_t row = 0; row < count; row++)
        starts[e->values.at[row * e->width] + 1]++;
    for (size_t parent = 1; parent <= count; parent++)
        starts[parent] += starts[parent - 1];
    for (uint32_t row = 0; row < count; row++)
        e->order.at[starts[e->values.at[row * e->width]]++] = row;
    return SM_OK;
}

/* Goes from the order by parent to depth first, and from parents to steps up. A tree's row n is the list's n
 * - 1. */
static sm_status walk_tree(encoder *e, size_t count, uint32_t *numbers)
{
    e->sizes.count = 0;
    SM_TRY(SM_VEC_COVER(&e->sizes, count + 1));
    uint32_t *sizes = e->sizes.at, *depths = sizes;
    for (size_t row = count; row; row--)
        sizes[e->values.at[(row - 1) * e->width]] += ++sizes[row];
    for (uint32_t i = 0, parent = UINT32_MAX, next = 0; i < count; i++) {
        uint32_t row = e->order.at[i] + 1, own_parent = (uint32_t)e->values.at[(row - 1) * e->width];
        next = own_parent == parent ? next : numbers[own_parent] + 1;
        parent = own_parent;
        numbers[row] = next;
        next += sizes[row];
    }
    depths[0] = 0;
    for (uint32_t row = 1; row <= count; row++) {
        e->order.at[numbers[row] - 1] = row - 1;
        depths[row] = depths[e->values.at[(row - 1) * e->width]] + 1;
    }
    for (size_t i = 0; i < count; i++)
        e->values.at[e->order.at[i] * e->width] =
            (i ? depths[e->order.at[i - 1] + 1] : 0) + 1 - depths[e->order.at[i] + 1];
    return SM_OK;
}

/* Row 0 is not stored. */
static sm_status put_dictionary(encoder *e, sm_mill_kind kind, const void *rows, size_t count)
{
    const sm_mill_list *list = &sm_mill_dictionaries[kind];
    SM_TRY(SM_VEC_COVER(&e->numbers[kind], count));
    SM_TRY(load_list(e, list, (const char *)rows + list->row_size, --count));
    bool is_tree = list->fields[0].kind == SM_MILL_PARENT;
    if (!e->is_hasty)
        qsort_r(e->order.at, count, sizeof *e->order.at, compare_rows, e);
    else if (is_tree)
        SM_TRY(order_by_parent(e, count));
    if (is_tree)
        SM_TRY(walk_tree(e, count, e->numbers[kind].at));
    for (uint32_t i = 0; i < count; i++)
        e->numbers[kind].at[e->order.at[i] + 1] = i + 1;
    return put_fields(e, count);
}

static sm_status put_dictionaries(encoder *e)
{
    const sm_profile *p = e->profile;
    SM_TRY(put_strings(e));
    SM_TRY(put_dictionary(e, SM_MILL_MAPPING, p->mappings.at, p->mappings.count));
    SM_TRY(put_dictionary(e, SM_MILL_FUNCTION, p->functions.at, p->functions.count));
    SM_TRY(put_dictionary(e, SM_MILL_FRAME, p->frames.at, p->frames.count));
    SM_TRY(put_dictionary(e, SM_MILL_STACK, p->stacks.at, p->stacks.count));
    SM_TRY(put_dictionary(e, SM_MILL_LABELS, p->labels.at, p->labels.count));
    SM_TRY(PUT_LIST(e, sm_mill_metrics, p->metrics));
    SM_TRY(PUT_LIST(e, sm_mill_sources, p->sources));
    SM_TRY(PUT_LIST(e, sm_mill_offers, p->offers));
    SM_TRY(PUT_LIST(e, sm_mill_properties, p->properties));
    SM_TRY(PUT_LIST(e, sm_mill_damage, p->damage));
    sm_mill_put_number(&e->section.bytes, p->default_metric.row);
    sm_mill_put_number(&e->section.bytes, (uint64_t)p->divisor);
    return sm_mill_add_section(&e->file, SM_MILL_DICTIONARIES, true, &e->section, e->codec);
}

static sm_status put_part(encoder *e, const sm_sums *sums)
{
    size_t count = sums->keys.count;
    SM_TRY(load_list(e, &sm_mill_keys, sums->keys.at, count));
    for (size_t i = 0; i < count; i++)
        e->values.at[i * e->width] += !e->values.at[i * e->width]; /* the only run, if none were kept apart */
    qsort_r(e->order.at, count, sizeof *e->order.at, compare_rows, e);
    SM_TRY(put_fields(e, count));
    for (sm_metric_id m = {0}; m.row < e->profile->metrics.count; m.row++) {
        for (size_t i = 0; i < count; i++)
            e->column.at[i] = sm_sums_value(sums, m, e->order.at[i]);
        SM_TRY(sm_mill_put_column(&e->section, e->column.at, count, NULL, false));
    }
    return SM_OK;
}

static sm_status put_sums(encoder *e)
{
    sm_buffer *bytes = &e->section.bytes;
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(put_part(e, &e->profile->parts[part]));
    while (!bytes->status && bytes->count + SM_MILL_FREE_RUNS < e->profile->run_count)
        sm_buffer_char(bytes, '\0');
    return sm_mill_add_section(&e->file, SM_MILL_SUMS, true, &e->section, e->codec);
}

static sm_status put_runs(encoder *e)
{
    const sm_profile *profile = e->profile;
    size_t count = profile->runs.count;
    while (count && !sm_run_has_id(&profile->runs.at[count - 1]) && !profile->runs.at[count - 1].start_ns &&
           !profile->runs.at[count - 1].labels.row)
        count--;
    if (!count)
        return SM_OK;
    SM_TRY(put_list(e, &sm_mill_runs, profile->runs.at, count));
    return sm_mill_add_section(&e->file, SM_MILL_RUNS, false, &e->section, e->codec);
}

static sm_status put_table(encoder *e, const sm_events *table)
{
    sm_mill_put_number(&e->section.bytes, e->numbers[SM_MILL_STRING].at[table->name.row]);
    SM_TRY(PUT_LIST(e, sm_mill_columns, table->columns));
    SM_TRY(PUT_LIST(e, sm_mill_rules, table->rules));
    sm_mill_put_number(&e->section.bytes, table->count);
    SM_TRY(SM_VEC_COVER(&e->column, (size_t)table->count + 1));
    SM_TRY(SM_VEC_COVER(&e->times, (size_t)table->count + 1));
    for (size_t i = 0; i < table->columns.count; i++) {
        int64_t *cells = i == SM_EVENT_TS ? e->times.at : e->column.at;
        sm_mill_kind kind = sm_mill_kind_of(table->columns.at[i].type);
        /* One cell tells all of a column that is constant. */
        size_t count =
            i != SM_EVENT_TS && table->count && !table->columns.at[i].cells.width ? 1 : table->count;
        sm_cells_load(&table->columns.at[i].cells, NULL, 0, count, cells);
        for (size_t row = 0; row < count && kind < SM_MILL_DICTIONARY_COUNT; row++)
            cells[row] = cells[row] == SM_NULL ? SM_NULL : e->numbers[kind].at[cells[row]];
        SM_TRY(sm_mill_put_column(&e->section, cells, count, i == SM_EVENT_TS ? NULL : e->times.at,
                                  i == SM_EVENT_TS));
    }
    return sm_mill_add_section(&e->file, SM_MILL_EVENTS, false, &e->section, e->codec);
}

static sm_status encode(encoder *e, const sm_mill_extra *extras, size_t extra_count, sm_buffer *out)
{
    SM_TRY(put_dictionaries(e));
    SM_TRY(put_sums(e));
    SM_TRY(put_runs(e));
    for (size_t i = 0; i < e->profile->tables.count; i++)
        SM_TRY(put_table(e, &e->profile->tables.at[i]));
    for (size_t i = 0; i < extra_count; i++) {
        if (!extras[i].bytes.size)
            continue;
        sm_buffer_add(&e->section.bytes, extras[i].bytes);
        SM_TRY(sm_mill_add_section(&e->file, extras[i].tag, false, &e->section, NULL));
    }
    return sm_mill_finish_file(&e->file, out);
}

static sm_status encode_and_free(encoder e, const sm_mill_extra *extras, size_t extra_count, sm_buffer *out)
{
    sm_status status = encode(&e, extras, extra_count, out);
    sm_buffer_fini(&e.file.directory);
    sm_buffer_fini(&e.file.bodies);
    sm_buffer_fini(&e.section.bytes);
    SM_VEC_FINI(&e.section.breaks);
    for (size_t i = 0; i < SM_MILL_DICTIONARY_COUNT; i++)
        SM_VEC_FINI(&e.numbers[i]);
    SM_VEC_FINI(&e.values);
    SM_VEC_FINI(&e.order);
    SM_VEC_FINI(&e.sizes);
    SM_VEC_FINI(&e.column);
    SM_VEC_FINI(&e.times);
    return status;
}

sm_status sm_mill_encode_with(const sm_profile *profile, const sm_mill_codec *codec,
                              const sm_mill_extra *extras, size_t extra_count, sm_buffer *out)
{
    sm_profile *copy;
    SM_TRY(sm_profile_copy(profile, true, &copy));
    sm_status status = encode_and_free((encoder){copy, .codec = codec}, extras, extra_count, out);
    sm_profile_free(copy);
    return status;
}

sm_status sm_mill_encode(const sm_profile *profile, const sm_mill_codec *codec, sm_buffer *out)
{
    return sm_mill_encode_with(profile, codec, NULL, 0, out);
}

sm_status sm_mill_encode_hastily(const sm_profile *profile, sm_buffer *out)
{
    return encode_and_free((encoder){profile, .is_hasty = true}, NULL, 0, out);
}
