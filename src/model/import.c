/* Copying dictionary rows between profiles. */
#include "model/import.h"

void sm_importer_fini(sm_importer *importer)
{
    sm_u32_vec *vectors[] = {&importer->strings,   &importer->functions, &importer->frames,
                             &importer->stacks,    &importer->labels,    &importer->rewrites,
                             &importer->rewritten, &importer->pending,   &importer->is_key};
    for (size_t i = 0; i < SM_COUNT(vectors); i++)
        SM_VEC_FINI(vectors[i]);
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_VEC_FINI(&importer->plain_rows[part]);
}

static bool recall(const sm_u32_vec *known, uint32_t *row)
{
    if (*row >= known->count || !known->at[*row])
        return *row == 0;
    *row = known->at[*row] - 1;
    return true;
}

static sm_status remember(sm_u32_vec *known, uint32_t row_count, uint32_t from, uint32_t to)
{
    SM_TRY(SM_VEC_COVER(known, row_count));
    known->at[from] = to + 1;
    return SM_OK;
}

sm_status sm_import_string(sm_importer *importer, sm_string_id *id)
{
    sm_string_id from = *id;
    if (recall(&importer->strings, &id->row))
        return SM_OK;
    sm_slice text =
        importer->respell ? importer->respell(importer, from, NULL) : sm_profile_text(importer->from, from);
    SM_TRY(sm_profile_string(importer->to, text, id));
    return remember(&importer->strings, importer->from->strings.count, from.row, id->row);
}

#define IMPORT_STRINGS(importer, ...) import_strings(importer, (sm_string_id *[]){__VA_ARGS__, NULL})

static sm_status import_strings(sm_importer *importer, sm_string_id **ids)
{
    for (; *ids; ids++)
        SM_TRY(sm_import_string(importer, *ids));
    return SM_OK;
}

static sm_status import_function_fields(sm_importer *importer, sm_function *function)
{
    return IMPORT_STRINGS(importer, &function->name, &function->file, &function->module,
                          &function->link_name);
}

sm_status sm_import_function(sm_importer *importer, sm_function_id *id)
{
    uint32_t from = id->row;
    if (recall(&importer->functions, &id->row))
        return SM_OK;
    sm_function function = importer->from->functions.at[from];
    SM_TRY(import_function_fields(importer, &function));
    SM_TRY(sm_profile_function(importer->to, &function, id));
    return remember(&importer->functions, importer->from->functions.count, from, id->row);
}

sm_status sm_import_frame_fields(sm_importer *importer, sm_frame *frame)
{
    if (frame->mapping.row) {
        sm_mapping mapping = importer->from->mappings.at[frame->mapping.row];
        SM_TRY(IMPORT_STRINGS(importer, &mapping.path, &mapping.build_id));
        SM_TRY(sm_profile_mapping(importer->to, &mapping, &frame->mapping));
    }
    return IMPORT_STRINGS(importer, &frame->file, &frame->level);
}

sm_status sm_import_frame(sm_importer *importer, sm_frame_id *id)
{
    uint32_t from = id->row;
    if (recall(&importer->frames, &id->row))
        return SM_OK;
    sm_frame frame = importer->from->frames.at[from];
    SM_TRY(sm_import_function(importer, &frame.function));
    SM_TRY(sm_import_frame_fields(importer, &frame));
    SM_TRY(sm_profile_frame(importer->to, &frame, id));
    return remember(&importer->frames, importer->from->frames.count, from, id->row);
}

sm_status sm_import_frame_as(sm_importer *importer, sm_frame_id id, sm_function function,
                             const sm_slice *name, sm_u32_vec *frames)
{
    sm_frame frame = importer->from->frames.at[id.row];
    frame.file = frame.line ? sm_frame_file(importer->from, &frame) : frame.file;
    frame.file.row *= frame.file.row != function.file.row;
    SM_TRY(import_function_fields(importer, &function));
    if (name)
        SM_TRY(sm_profile_string(importer->to, *name, &function.name));
    SM_TRY(sm_import_frame_fields(importer, &frame));
    SM_TRY(sm_profile_function(importer->to, &function, &frame.function));
    SM_TRY(sm_profile_frame(importer->to, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status extend_rewritten(sm_importer *importer, sm_stack_id *stack, sm_frame_id frame)
{
    sm_u32_vec *rewritten = &importer->rewritten;
    SM_TRY(SM_VEC_COVER(&importer->rewrites, importer->from->frames.count));
    if (!importer->rewrites.at[frame.row]) {
        SM_TRY(SM_VEC_PUSH(rewritten, 0));
        size_t first = rewritten->count;
        SM_TRY(importer->rewrite(importer, frame, rewritten));
        rewritten->at[first - 1] = (uint32_t)(rewritten->count - first);
        importer->rewrites.at[frame.row] = (uint32_t)first;
    }
    const uint32_t *frames = &rewritten->at[importer->rewrites.at[frame.row]];
    for (uint32_t i = 0; i < frames[-1]; i++)
        SM_TRY(sm_profile_stack(importer->to, *stack, (sm_frame_id){frames[i]}, stack));
    return SM_OK;
}

sm_status sm_import_stack(sm_importer *importer, sm_stack_id *id)
{
    const sm_profile *from = importer->from;
    size_t base = importer->pending.count;
    for (; !recall(&importer->stacks, &id->row); *id = from->stacks.at[id->row].parent)
        SM_TRY(SM_VEC_PUSH(&importer->pending, id->row));
    while (importer->pending.count > base) {
        uint32_t row = importer->pending.at[--importer->pending.count];
        sm_frame_id frame = from->stacks.at[row].frame;
        if (importer->rewrite) {
            SM_TRY(extend_rewritten(importer, id, frame));
        } else {
            SM_TRY(sm_import_frame(importer, &frame));
            SM_TRY(sm_profile_stack(importer->to, *id, frame, id));
        }
        SM_TRY(remember(&importer->stacks, from->stacks.count, row, id->row));
    }
    return SM_OK;
}

bool sm_label_keys_have(sm_label_keys keys, sm_slice key)
{
    for (size_t i = 0; i < keys.count; i++) {
        if (sm_slice_equal(keys.at[i], key))
            return true;
    }
    return !keys.at;
}

static sm_status prepend_label(sm_importer *importer, sm_label label, sm_labels_id *set)
{
    label.rest = *set;
    SM_TRY(importer->respell
               ? sm_profile_string(importer->to, importer->respell(importer, label.text, &label), &label.text)
               : sm_import_string(importer, &label.text));
    SM_TRY(IMPORT_STRINGS(importer, &label.key, &label.unit));
    return SM_DICT_INTERN(&importer->to->labels, &label, &set->row);
}

sm_status sm_import_labels(sm_importer *importer, sm_labels_id *id)
{
    const sm_profile *from = importer->from;
    size_t base = importer->pending.count;
    for (; !recall(&importer->labels, &id->row); *id = from->labels.at[id->row].rest)
        SM_TRY(SM_VEC_PUSH(&importer->pending, id->row));
    while (importer->pending.count > base) {
        uint32_t row = importer->pending.at[--importer->pending.count];
        sm_label label = from->labels.at[row];
        if (sm_label_keys_have(importer->only_keys, sm_profile_text(from, label.key)))
            SM_TRY(prepend_label(importer, label, id));
        SM_TRY(remember(&importer->labels, from->labels.count, row, id->row));
    }
    return SM_OK;
}

sm_status sm_import_label_keys(sm_importer *importer)
{
    const sm_profile *from = importer->from;
    for (; importer->labels_seen < from->labels.count; importer->labels_seen++) {
        sm_labels_id id = {importer->labels_seen};
        uint32_t key = from->labels.at[id.row].key.row;
        SM_TRY(SM_VEC_COVER(&importer->is_key, (size_t)key + 1));
        if (id.row && !importer->is_key.at[key]) {
            importer->is_key.at[key] = 1;
            SM_TRY(sm_import_labels(importer, &id));
        }
    }
    return SM_OK;
}

static sm_status append_property(sm_importer *importer, sm_property property, uint32_t source)
{
    property.source = source;
    SM_TRY(IMPORT_STRINGS(importer, &property.key, &property.text));
    return SM_VEC_PUSH(&importer->to->properties, property);
}

static sm_status append_source(sm_importer *importer, sm_source source)
{
    SM_TRY(IMPORT_STRINGS(importer, &source.path, &source.format, &source.producer, &source.hint,
                          &source.period_name, &source.period_unit));
    return SM_VEC_PUSH(&importer->to->sources, source);
}

static sm_status append_damage(sm_importer *importer)
{
    for (size_t i = 0; i < importer->from->damage.count; i++) {
        sm_damage damage = importer->from->damage.at[i];
        SM_TRY(IMPORT_STRINGS(importer, &damage.kind, &damage.text, &damage.place));
        SM_TRY(sm_profile_damage(importer->to, damage));
    }
    return SM_OK;
}

static sm_status import_run(sm_importer *importer, uint32_t number, uint32_t new_number)
{
    sm_run run = sm_profile_run(importer->from, number);
    SM_TRY(sm_import_labels(importer, &run.labels));
    return sm_profile_set_run(importer->to, new_number, run);
}

sm_status sm_import_sources(sm_importer *importer)
{
    const sm_profile *from = importer->from;
    sm_profile *to = importer->to;
    for (size_t i = 0; i < from->properties.count; i++)
        SM_TRY(append_property(importer, from->properties.at[i],
                               from->properties.at[i].source + (uint32_t)to->sources.count));
    for (size_t i = 0; i < from->sources.count; i++)
        SM_TRY(append_source(importer, from->sources.at[i]));
    SM_TRY(append_damage(importer));
    for (uint32_t number = 1; number <= from->runs.count; number++)
        SM_TRY(import_run(importer, number, to->run_count + number));
    to->run_count += from->run_count;
    return SM_OK;
}

static sm_status import_metrics(sm_importer *importer)
{
    const sm_profile *from = importer->from;
    sm_profile *to = importer->to;
    for (size_t i = 0; i < from->metrics.count; i++) {
        sm_metric metric = from->metrics.at[i];
        metric.magnitude = 0;
        SM_TRY(IMPORT_STRINGS(importer, &metric.name, &metric.unit, &metric.quantity));
        SM_TRY(SM_VEC_PUSH(&to->metrics, metric));
    }
    to->default_metric = from->default_metric;
    to->divisor = from->divisor;
    return SM_OK;
}

sm_status sm_import_description(sm_importer *importer)
{
    SM_TRY(import_metrics(importer));
    for (size_t i = 0; i < importer->from->offers.count; i++)
        SM_TRY(SM_VEC_PUSH(&importer->to->offers, importer->from->offers.at[i]));
    return sm_import_sources(importer);
}

sm_status sm_import_run_description(sm_importer *importer, uint32_t source, uint32_t run)
{
    const sm_profile *from = importer->from;
    sm_profile *to = importer->to;
    SM_TRY(import_metrics(importer));
    for (size_t i = 0; i < from->offers.count; i++) {
        if (from->offers.at[i].source == source)
            SM_TRY(SM_VEC_PUSH(&to->offers, (sm_offer){0, from->offers.at[i].metric}));
    }
    for (size_t i = 0; i < from->properties.count; i++) {
        if (from->properties.at[i].source == source)
            SM_TRY(append_property(importer, from->properties.at[i], 0));
    }
    sm_source own = from->sources.at[source];
    own.runs = to->run_count = 1;
    SM_TRY(append_source(importer, own));
    SM_TRY(append_damage(importer));
    return import_run(importer, run, 1);
}
