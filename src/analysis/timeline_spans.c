/* Nesting pieces of self cost into spans. Callers come from a piece's stack, not from other rows, so they
 * are there even if a filter took their own rows. */
#include "analysis/timeline_spans.h"

sm_status sm_span_nest_init(sm_span_nest *nest)
{
    const sm_profile *profile = nest->profile;
    nest->first = nest->timeline->spans.count;
    nest->depths = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    if (!nest->depths)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        nest->depths[row] = nest->depths[profile->stacks.at[row].parent.row] + 1;
    /* No stack is deeper than there are stacks, and untouched pages cost nothing. */
    return SM_VEC_RESERVE(&nest->open, (size_t)profile->stacks.count + 1);
}

void sm_span_nest_fini(sm_span_nest *nest)
{
    free(nest->depths);
    SM_VEC_FINI(&nest->open);
}

/* Drops what stands on a narrow span, and joins it to a narrow sibling just before it. */
static void gather(sm_span_nest *nest, size_t position)
{
    sm_span *span = &nest->timeline->spans.at[position];
    span->gathered = 1;
    nest->timeline->spans.count = position + 1;
    if (position == nest->first)
        return;
    sm_span *before = span - 1;
    if (!before->gathered || before->depth != span->depth ||
        span->start - (before->start + before->width) >= nest->options.min_width)
        return;
    before->width = nest->drawn_to - before->start;
    before->covered += span->covered;
    before->gathered += before->gathered < UINT32_MAX;
    if (before->function.row != span->function.row)
        before->function.row = 0;
    nest->timeline->spans.count = position;
}

void sm_span_nest_close(sm_span_nest *nest, size_t depth)
{
    while (nest->open.count > depth) {
        size_t position = nest->open.at[--nest->open.count].position;
        sm_span *span = &nest->timeline->spans.at[position];
        span->width = span->covered = nest->drawn_to - span->start;
        if (span->width < nest->options.min_width)
            gather(nest, position);
    }
}

static sm_function_id function_of(const sm_profile *profile, uint32_t stack)
{
    return sm_profile_identity(profile, profile->frames.at[profile->stacks.at[stack].frame.row].function);
}

/* Makes the open spans those of `stack`. */
static sm_status move_to(sm_span_nest *nest, uint32_t stack)
{
    sm_open_span *open = nest->open.at;
    uint32_t depth = nest->depths[stack], level = depth;
    for (; level && (level > nest->open.count || open[level - 1].stack != stack); level--) {
        open[level - 1].stack = stack;
        stack = nest->profile->stacks.at[stack].parent.row;
    }
    nest->excess_frames += (int64_t)(depth - level) - SM_SPAN_FRAMES_PER_PIECE;
    if (nest->excess_frames > SM_SPAN_FREE_FRAMES) {
        nest->timeline->is_too_deep = true;
        return SM_ERR_LIMIT;
    }
    for (; level < depth; level++) {
        sm_function_id function = function_of(nest->profile, open[level].stack);
        if (level < nest->open.count &&
            nest->timeline->spans.at[open[level].position].function.row == function.row)
            continue;
        sm_span_nest_close(nest, level);
        open[nest->open.count++].position = nest->timeline->spans.count;
        SM_TRY(SM_VEC_PUSH(&nest->timeline->spans,
                           (sm_span){.start = nest->drawn_to, .function = function, .depth = level}));
    }
    sm_span_nest_close(nest, depth);
    return SM_OK;
}

sm_status sm_span_nest_add(sm_span_nest *nest, uint32_t stack, int64_t start, int64_t width)
{
    const sm_timeline_options *options = &nest->options;
    if (width <= 0)
        return SM_OK;
    if (options->packed || start < nest->cursor)
        start = nest->cursor;
    if (__builtin_add_overflow(start, width, &nest->cursor))
        return SM_ERR_LIMIT;
    int64_t end = options->to && options->to < nest->cursor ? options->to : nest->cursor;
    start = start < options->from ? options->from : start;
    if (start >= end)
        return SM_OK;
    if (start > nest->drawn_to)
        sm_span_nest_close(nest, 0);
    nest->drawn_to = start;
    if (!options->tracks_only)
        SM_TRY(move_to(nest, stack));
    nest->drawn_to = end;
    nest->timeline->has_stackless |= !stack;
    return SM_OK;
}

sm_status sm_span_nest_end_track(sm_span_nest *nest, sm_track track)
{
    sm_span_nest_close(nest, 0);
    track.first = nest->first;
    track.count = nest->timeline->spans.count - nest->first;
    track.end = nest->drawn_to;
    nest->first += track.count;
    nest->cursor = nest->drawn_to = 0;
    return track.end ? SM_VEC_PUSH(&nest->timeline->tracks, track) : SM_OK;
}
