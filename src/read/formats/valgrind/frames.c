/* Taking valgrind's frames apart. */
#include "read/formats/valgrind/frames.h"

/* The inside of the parentheses that end the text, if a space comes before them. */
static bool find_last_group(sm_slice text, sm_slice *group)
{
    for (size_t at = text.size, depth = 0; sm_slice_ends(text, ")") && --at;) {
        depth += text.at[at] == ')';
        if (text.at[at] == '(' && !--depth) {
            *group = sm_slice_between(text.at + at + 1, sm_slice_end(text) - 1);
            return text.at[at - 1] == ' ';
        }
    }
    return false;
}

static bool cut_line(sm_slice *place, uint32_t *line)
{
    sm_slice file = *place, digits;
    uint64_t number;
    if (!sm_slice_cut_last(&file, ':', &digits) || !sm_parse_u64(digits, &number) || number > UINT32_MAX)
        return false;
    *place = file;
    *line = (uint32_t)number;
    return true;
}

static sm_status intern(sm_sink *sink, sm_slice text, sm_string_id *id)
{
    return sm_slice_is(text, "???") ? SM_OK : sm_profile_string(sink->profile, text, id);
}

sm_status sm_valgrind_read_frame(sm_sink *sink, sm_slice text, sm_valgrind_frame *frame)
{
    *frame = (sm_valgrind_frame){0};
    sm_slice rest = text, digits, group;
    if (sm_slice_skip(&rest, "0x") && sm_slice_next(&rest, ':', &digits) && rest.at &&
        sm_parse_hex(digits, &frame->address))
        text = sm_slice_trim(rest);
    if (!find_last_group(text, &group))
        return intern(sink, text, &frame->function.name);
    sm_slice name = sm_slice_between(text.at, group.at - strlen(" ("));
    bool is_module = sm_slice_skip(&group, "in ");
    if (!is_module && cut_line(&group, &frame->line)) {
        cut_line(&group, &frame->line); /* in Rust, the last number is a column */
        SM_TRY(intern(sink, group, &frame->function.file));
    } else if (is_module || sm_slice_starts(group, "/")) { /* the second is heaptrack_print's form */
        SM_TRY(intern(sink, group, &frame->function.module));
    } else {
        name = text;
    }
    return intern(sink, name, &frame->function.name);
}

sm_status sm_valgrind_stack(sm_sink *sink, const sm_valgrind_frames *frames, sm_stack_id *stack)
{
    SM_TRY(sm_sink_charge(sink, frames->count));
    if (!frames->count)
        SM_TRY(sm_sink_push_text(sink, &(sm_frame_text){0}));
    /* Inlined functions have the address of the one that holds them. So has a recursive call of that one. */
    const sm_valgrind_frame *holder = NULL;
    for (size_t i = frames->count; i--;) {
        const sm_valgrind_frame *own = &frames->at[i];
        holder = holder && own->address && own->address == holder->address ? holder : own;
        sm_frame frame = {.line = own->line,
                          .inlined = own->function.name.row != holder->function.name.row ||
                                     own->line != holder->line,
                          .address = own->address};
        sm_frame_id id;
        SM_TRY(sm_sink_frame_in(sink, own->function, frame, &id));
        SM_TRY(sm_sink_push(sink, id));
    }
    return sm_sink_take_stack(sink, SM_ROOT_FIRST, stack);
}
