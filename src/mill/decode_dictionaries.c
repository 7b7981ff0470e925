/* Decoding the dictionaries, and what describes the profile. */
#include "base/number.h"
#include "mill/decoder.h"

static sm_status intern_strings(sm_mill_decoder *d, sm_buffer *text)
{
    for (size_t i = 0; i < d->count; i++) {
        uint64_t shared = (uint64_t)d->times.at[i], size = (uint64_t)d->column.at[i];
        SM_TRY(sm_mill_require(d, shared <= text->count && shared <= UINT8_MAX && size <= d->rest.size,
                               "strings"));
        text->count = shared;
        sm_buffer_add(text, sm_slice_head(d->rest, size));
        d->rest = sm_slice_from(d->rest, size);
        SM_TRY(text->status);
        SM_TRY(
            sm_pool_intern(&d->profile->strings, sm_buffer_slice(text), &d->ids[SM_MILL_STRING].at[i + 1]));
    }
    return SM_OK;
}

static sm_status read_strings(sm_mill_decoder *d)
{
    SM_TRY(sm_mill_require(d, sm_mill_take_count(&d->rest, &d->count), "strings"));
    SM_TRY(SM_VEC_COVER(&d->ids[SM_MILL_STRING], d->count + 1));
    SM_TRY(SM_VEC_RESERVE(&d->times, d->count + 1));
    SM_TRY(sm_mill_require(d, sm_mill_take_column(&d->rest, d->times.at, d->count, NULL), "strings"));
    SM_TRY(sm_mill_read_column(d, d->count, NULL, "strings"));
    sm_buffer text = {0};
    sm_status status = intern_strings(d, &text);
    sm_buffer_fini(&text);
    return status;
}

static sm_status intern_frame(const sm_mill_decoder *d, sm_frame frame, uint32_t *row)
{
    frame = sm_frame_keep(frame, d->reading->lines, d->reading->addresses);
    return SM_DICT_INTERN(&d->profile->frames, &frame, row);
}

static sm_status intern_row(const sm_mill_decoder *d, sm_mill_kind kind, const void *content, uint32_t *row)
{
    sm_profile *profile = d->profile;
    switch (kind) {
    case SM_MILL_MAPPING:
        return SM_DICT_INTERN(&profile->mappings, (const sm_mapping *)content, row);
    case SM_MILL_FUNCTION:
        return SM_DICT_INTERN(&profile->functions, (const sm_function *)content, row);
    case SM_MILL_FRAME:
        return intern_frame(d, *(const sm_frame *)content, row);
    case SM_MILL_STACK:
        return SM_DICT_INTERN(&profile->stacks, (const sm_stack *)content, row);
    default:
        return SM_DICT_INTERN(&profile->labels, (const sm_label *)content, row);
    }
}

static sm_status read_dictionary(sm_mill_decoder *d, sm_mill_kind kind)
{
    const sm_mill_list *list = &sm_mill_dictionaries[kind];
    SM_TRY(sm_mill_read_list(d, list));
    SM_TRY(SM_VEC_COVER(&d->ids[kind], d->count + 1));
    if (kind == SM_MILL_STACK)
        SM_TRY(SM_DICT_RESERVE(&d->profile->stacks, d->count + 1));
    sm_u32_vec *path = &d->scratch;
    path->count = 0;
    for (size_t i = 0; i < d->count; i++) {
        void *content = (char *)d->rows + i * list->row_size;
        uint32_t *row = &d->ids[kind].at[i + 1];
        if (list->fields[0].kind != SM_MILL_PARENT) {
            SM_TRY(intern_row(d, kind, content, row));
            continue;
        }
        size_t levels_up = (size_t)sm_mill_field_get(list->fields, content);
        SM_TRY(sm_mill_require(d, levels_up <= path->count, list->name));
        path->count -= levels_up;
        sm_mill_field_set(list->fields, content, path->count ? path->at[path->count - 1] : 0);
        SM_TRY(intern_row(d, kind, content, row));
        SM_TRY(SM_VEC_PUSH(path, *row));
    }
    return SM_OK;
}

static sm_status check_description(sm_mill_decoder *d)
{
    sm_profile *p = d->profile;
    SM_TRY(sm_mill_require(d, p->metrics.count <= SM_MILL_MAX_METRICS, "metrics"));
    for (size_t i = 0; i < p->metrics.count; i++)
        SM_TRY(sm_mill_require(d, p->metrics.at[i].places <= SM_MAX_PLACES, "metrics"));
    SM_TRY(sm_mill_require(d, p->sources.count, "sources"));
    for (size_t i = 0; i < p->sources.count; i++)
        SM_TRY(sm_mill_require(d, !__builtin_add_overflow(p->run_count, p->sources.at[i].runs, &p->run_count),
                               "runs"));
    for (size_t i = 0; i < p->offers.count; i++) {
        sm_offer offer = p->offers.at[i];
        SM_TRY(sm_mill_require(d,
                               offer.source < p->sources.count && offer.metric.row < p->metrics.count &&
                                   (!i || offer.source >= p->offers.at[i - 1].source),
                               "offers"));
    }
    for (size_t i = 0; i < p->properties.count; i++)
        SM_TRY(sm_mill_require(d, p->properties.at[i].source < p->sources.count, "properties"));
    uint64_t metric, divisor;
    SM_TRY(sm_mill_require(d,
                           sm_mill_take_number(&d->rest, &metric) &&
                               sm_mill_take_number(&d->rest, &divisor) &&
                               (!metric || metric < p->metrics.count) &&
                               divisor - 1 < (uint64_t)(INT64_MAX / sm_power_of_ten(SM_MAX_PLACES)),
                           "metrics"));
    p->default_metric.row = (uint32_t)metric;
    p->divisor = (int64_t)divisor;
    return SM_OK;
}

sm_status sm_mill_read_dictionaries(sm_mill_decoder *d)
{
    sm_profile *p = d->profile;
    SM_TRY(read_strings(d));
    for (sm_mill_kind kind = SM_MILL_MAPPING; kind < SM_MILL_DICTIONARY_COUNT; kind++)
        SM_TRY(read_dictionary(d, kind));
    SM_TRY(sm_mill_read_list(d, &sm_mill_metrics));
    SM_MILL_MOVE_ROWS(d, &p->metrics);
    SM_TRY(sm_mill_read_list(d, &sm_mill_sources));
    SM_MILL_MOVE_ROWS(d, &p->sources);
    SM_TRY(sm_mill_read_list(d, &sm_mill_offers));
    SM_MILL_MOVE_ROWS(d, &p->offers);
    SM_TRY(sm_mill_read_list(d, &sm_mill_properties));
    SM_MILL_MOVE_ROWS(d, &p->properties);
    SM_TRY(sm_mill_read_list(d, &sm_mill_damage));
    SM_MILL_MOVE_ROWS(d, &p->damage);
    return check_description(d);
}
