/* Interning frames, stacks and labels for a reader. */
#include "read/sink_frames.h"

static sm_status intern(sm_sink *sink, sm_slice text, sm_string_id *id)
{
    return text.size ? sm_profile_string(sink->profile, text, id) : SM_OK;
}

sm_status sm_sink_frame_in(sm_sink *sink, sm_function function, sm_frame frame, sm_frame_id *id)
{
    if (!function.name.row)
        SM_TRY(sm_sink_name_after_module(sink, &sink->text, &function));
    frame = sm_frame_keep(frame, sink->options->lines, sink->options->addresses);
    SM_TRY(sm_profile_function(sink->profile, &function, &frame.function));
    return sm_profile_frame(sink->profile, &frame, id);
}

sm_status sm_sink_frame(sm_sink *sink, const sm_frame_text *text, sm_frame_id *id)
{
    sm_function function = {.line = text->start_line};
    SM_TRY(intern(sink, text->name, &function.name));
    SM_TRY(intern(sink, text->file, &function.file));
    SM_TRY(intern(sink, text->module, &function.module));
    sm_frame frame = {.line = text->line, .inlined = text->is_inlined, .address = text->address};
    return sm_sink_frame_in(sink, function, frame, id);
}

sm_status sm_sink_push_text(sm_sink *sink, const sm_frame_text *text)
{
    sm_frame_id frame;
    SM_TRY(sm_sink_frame(sink, text, &frame));
    return sm_sink_push(sink, frame);
}

sm_status sm_sink_push_parsed(sm_sink *sink, sm_slice text,
                              bool (*parse)(sm_slice text, sm_frame_text *frame))
{
    sm_local_interner *known = &sink->parsed_frames;
    uint32_t word;
    sm_local_interner_begin(known);
    SM_TRY(sm_pool_intern(&known->words, text, &word));
    SM_TRY(sm_local_interner_end(known));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is a word, so there are meanings. */
    sm_frame_id id = {known->meanings.at[word]};
    if (SM_UNLIKELY(!id.row)) {
        sm_frame_text frame = {0};
        SM_TRY(parse(text, &frame) ? sm_sink_frame(sink, &frame, &id) : SM_ERR_FORMAT);
        known->meanings.at[word] = id.row;
    }
    return sm_sink_push(sink, id);
}

sm_status sm_sink_take_stack(sm_sink *sink, sm_frame_order order, sm_stack_id *stack)
{
    uint32_t *frames = sink->frames.at;
    size_t count = sink->frames.count;
    sink->frames.count = 0;
    for (size_t i = 0; order == SM_LEAF_FIRST && i < count / 2; i++) {
        uint32_t leaf = frames[i];
        frames[i] = frames[count - 1 - i];
        frames[count - 1 - i] = leaf;
    }
    return sm_stack_path_intern(&sink->path, sink->profile, frames, count, stack);
}

sm_status sm_sink_new_stack(sm_sink *sink, const uint32_t *frames, size_t count, sm_stack_id *stack)
{
    if (!sink->log || sink->log->is_borrowing)
        return sm_stack_path_intern(&sink->path, sink->profile, frames, count, stack);
    stack->row = SM_FIRST_NUMBERED_STACK + sink->log->numbered++;
    sm_u32_vec *listed = &sink->log->frames;
    SM_TRY(SM_VEC_RESERVE(listed, listed->count + 1 + count));
    listed->at[listed->count++] = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        listed->at[listed->count++] = frames[i];
    return SM_OK;
}

sm_status sm_sink_labels(sm_sink *sink, const sm_label_text *labels, size_t count, sm_labels_id *id)
{
    *id = SM_NO_LABELS;
    if (!sink->options->labels)
        return SM_OK;
    sink->labels.count = 0;
    for (const sm_label_text *offered = labels; offered < labels + count; offered++) {
        if (!offered->text.size && offered->number == SM_NULL)
            continue;
        sm_label label = {.number = offered->text.size ? 0 : offered->number};
        SM_TRY(intern(sink, sm_slice_of(offered->key), &label.key));
        SM_TRY(intern(sink, offered->text, &label.text));
        SM_TRY(SM_VEC_PUSH(&sink->labels, label));
    }
    return sm_profile_labels(sink->profile, sink->labels.at, sink->labels.count, id);
}
