/* DTrace's stacks, as `@[execname, ustack()] = count()` prints them. See docs/internals/readers.md.
 *     __gzip                                  a key that is no stack (_ is a space)
 *     ______________gzip`deflate+0x2b0        frames, leaf first; there may be several stacks
 *     _______________14                       only the value ends an entry; a key may come before it */
#include "read/common/lines.h"
#include "read/format.h"

#define FRAME_INDENT "              "
enum { WIDEST_PID = 9 }; /* a key that is a number has fewer columns than a value */

static sm_evidence detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    for (sm_slice line, word; sm_head_next_line(&lines, &line);) {
        if (sm_slice_skip(&line, FRAME_INDENT) && sm_slice_next(&line, ' ', &word) && word.size &&
            (memchr(word.at + 1, '`', word.size - 1) ||
             (!line.at && sm_slice_skip(&word, "0x") && sm_parse_hex(word, &(uint64_t){0}))))
            return SM_YES;
    }
    return SM_NO;
}

static sm_status start(void *reader, sm_sink *sink, sm_slice head)
{
    (void)head;
    sm_sample_type **type = reader;
    SM_TRY(sm_sink_type_without_events(sink, type));
    return sm_sink_type_metric(sink, *type, SM_SLICE("samples"), SM_SLICE("count"), 0);
}

static bool ends_entry(sm_slice line, sm_slice next)
{
    (void)next;
    line = sm_lines_trim(line);
    return line.size > WIDEST_PID && sm_parse_i64(sm_slice_trim(line), &(int64_t){0});
}

static bool parse_frame(sm_slice text, sm_frame_text *frame)
{
    sm_slice name = text = sm_slice_trim(text), offset, module;
    frame->name = sm_slice_cut_last(&name, '+', &offset) && sm_slice_starts(offset, "0x") ? name : text;
    if (sm_slice_next(&text, '`', &module) && text.at)
        frame->module = module;
    return true;
}

static sm_status end_entry(const sm_sample_type *type, sm_sink *sink, const sm_slice keys[2], int64_t value)
{
    for (int i = 2; i--;)
        SM_TRY(keys[i].size ? sm_sink_push_text(sink, &(sm_frame_text){.name = keys[i]}) : SM_OK);
    sm_event event = sm_event_of(SM_STACK_ROOT);
    SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, &event.stack));
    return sm_sink_sample(sink, type, &event, &value);
}

static sm_status read_entries(const void *reader, void *lexer, sm_sink *sink, sm_slice lines)
{
    (void)lexer;
    static const sm_damage_kind drops = {"lost_samples", "DTrace dropped data; it is missing", false};
    sm_slice key = {0};
    for (sm_slice line; sm_lines_next(sink, &lines, &line);) {
        sm_slice before = line, last = line;
        int64_t value;
        if (sm_is_digit(line.at[line.size - 1]) && sm_slice_cut_last(&before, ' ', &last) &&
            sm_parse_i64(last, &value) &&
            (ends_entry(line, line) || (sink->frames.count && sm_slice_ends(before, " ")))) {
            SM_TRY(end_entry(*(sm_sample_type *const *)reader, sink, (sm_slice[]){key, sm_slice_trim(before)},
                             value));
            key.size = 0;
        } else if (sm_slice_starts(line, FRAME_INDENT)) {
            SM_TRY(sm_sink_push_parsed(sink, line, parse_frame));
        } else if (sm_slice_find(line, "-- Distribution --")) {
            return sm_sink_fail(sink, SM_ERR_FORMAT, "histograms are not read; use count() or sum()");
        } else if (sm_slice_starts(line, "dtrace: ") || sm_slice_ends(line, "FUNCTION:NAME") ||
                   (sm_is_digit(*sm_slice_trim(line).at) &&
                    sm_slice_find(line, ":"))) { /* a probe that fired */
            SM_TRY(sm_slice_find(line, " drop") ? sm_sink_damage(sink, &drops) : SM_OK);
        } else if (line.at[0] == ' ' && !key.size) {
            key = sm_slice_trim(line);
        } else {
            SM_TRY(sm_sink_damage(sink, &sm_damage_stray_line));
        }
    }
    return sink->frames.count ? sm_sink_cut(sink) : SM_OK;
}

const sm_format sm_format_dtrace = {
    .name = "dtrace",
    .kind = SM_RECORDS,
    .detect = detect,
    .reader_size = sizeof(sm_sample_type *),
    .start = start,
    .read_records = read_entries,
    .is_boundary = ends_entry,
    .expected = "stacks and their values, as DTrace prints `@[ustack()] = count()`",
};
