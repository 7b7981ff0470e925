/* Decoding a file: its lists, and its sums. */
#include "mill/decoder.h"
#include "model/bulk.h"

sm_status sm_mill_read_column(sm_mill_decoder *d, size_t count, const int64_t *base, const char *what)
{
    SM_TRY(SM_VEC_RESERVE(&d->column, count + 1));
    return sm_mill_require(d, sm_mill_take_column(&d->rest, d->column.at, count, base), what);
}

sm_status sm_mill_read_list(sm_mill_decoder *d, const sm_mill_list *list)
{
    SM_TRY(sm_mill_require(d, sm_mill_take_count(&d->rest, &d->count), list->name));
    free(d->rows);
    if (!(d->rows = calloc(d->count + 1, list->row_size)))
        return SM_ERR_MEMORY;
    for (const sm_mill_field *field = list->fields; field < list->fields + list->field_count; field++) {
        SM_TRY(sm_mill_read_column(d, d->count, NULL, list->name));
        const sm_u32_vec *ids = field->kind < SM_MILL_DICTIONARY_COUNT ? &d->ids[field->kind] : NULL;
        for (size_t i = 0; i < d->count; i++) {
            int64_t value = d->column.at[i];
            bool is_valid =
                (!ids || (uint64_t)value < ids->count) &&
                sm_mill_field_set(field, (char *)d->rows + i * list->row_size, ids ? ids->at[value] : value);
            SM_TRY(sm_mill_require(d, is_valid, list->name));
        }
    }
    return SM_OK;
}

static bool has_shape(const sm_profile *profile, sm_part part, sm_stack_id stack)
{
    sm_stack_id parent = profile->stacks.at[stack.row].parent;
    return part == SM_PART_SAMPLES ||
           (part == SM_PART_COSTS ? !parent.row : stack.row && !profile->stacks.at[parent.row].parent.row);
}

static sm_status read_part(sm_mill_decoder *d, sm_part part)
{
    sm_profile *profile = d->profile;
    SM_TRY(sm_mill_read_list(d, &sm_mill_keys));
    SM_TRY(SM_VEC_COVER(&d->scratch, d->count + 1));
    if (d->count)
        SM_TRY(SM_DICT_RESERVE(&profile->parts[part].keys, d->count));
    const sm_sum_key *keys = d->rows;
    for (size_t i = 0; i < d->count; i++) {
        sm_sum_key key = keys[i];
        SM_TRY(sm_mill_require(d,
                               key.run >= (i ? keys[i - 1].run : 1) && key.run <= profile->run_count &&
                                   has_shape(profile, part, key.stack),
                               "sums"));
        key.labels.row *= d->reading->labels;
        key.run *= d->reading->runs;
        SM_TRY(sm_profile_row(profile, part, key, &d->scratch.at[i]));
    }
    for (sm_metric_id m = {0}; m.row < profile->metrics.count && d->count; m.row++) {
        SM_TRY(sm_mill_read_column(d, d->count, NULL, "sums"));
        sm_status status = sm_profile_add_all(profile, part, m, d->scratch.at, d->column.at, d->count, 1);
        SM_TRY(sm_mill_require(d, status != SM_ERR_LIMIT, "sums"));
        SM_TRY(status);
    }
    return SM_OK;
}

static sm_status read_sums(sm_mill_decoder *d)
{
    SM_TRY(sm_mill_require(d, d->profile->run_count <= d->rest.size + SM_MILL_FREE_RUNS, "runs"));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(read_part(d, part));
    return SM_OK;
}

/* A section may go on past what we know of it, so that a later version can add optional lists. */
static sm_status read_sections(sm_mill_decoder *d, const sm_mill_sections *sections, sm_buffer *room)
{
    const struct {
        const char *tag;
        sm_status (*read)(sm_mill_decoder *d);
    } kinds[] = {{SM_MILL_DICTIONARIES, sm_mill_read_dictionaries},
                 {SM_MILL_SUMS, read_sums},
                 {SM_MILL_EVENTS, sm_mill_read_table}};
    for (size_t k = 0; k < SM_COUNT(kinds) - !d->reading->events; k++) {
        size_t found = 0;
        bool may_repeat = kinds[k].read == sm_mill_read_table;
        for (size_t i = 0; i < sections->count; i++) {
            if (!sm_slice_is(sections->at[i].tag, kinds[k].tag))
                continue;
            SM_TRY(sm_mill_require(d, !found++ || may_repeat, "sections"));
            SM_TRY(sm_mill_open_section(&sections->at[i], d->reading, room, &d->rest));
            SM_TRY(kinds[k].read(d));
        }
        SM_TRY(sm_mill_require(d, found || may_repeat, "sections"));
    }
    return SM_OK;
}

sm_status sm_mill_decode(sm_slice file, const sm_mill_reading *reading, sm_profile *profile)
{
    sm_mill_decoder d = {reading, .profile = profile};
    sm_mill_sections sections = {0};
    sm_buffer room = {0};
    sm_status status = sm_mill_list_sections(file, reading, &sections);
    if (!status)
        status = read_sections(&d, &sections, &room);
    SM_VEC_FINI(&sections);
    sm_buffer_fini(&room);
    for (size_t i = 0; i < SM_MILL_DICTIONARY_COUNT; i++)
        SM_VEC_FINI(&d.ids[i]);
    SM_VEC_FINI(&d.column);
    SM_VEC_FINI(&d.times);
    SM_VEC_FINI(&d.scratch);
    free(d.rows);
    return status;
}
