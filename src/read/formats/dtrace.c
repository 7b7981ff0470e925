/* DTrace's aggregations by stack, as `@[execname, ustack()] = count()` prints them. This is the reader to
 * copy: docs/internals/readers.md walks through it.
 *
 *     __gzip                                  a key that is no stack (_ is a space)
 *     ______________gzip`deflate+0x2b0        frames, leaf first; a key may have several stacks
 *     ______________gzip`main+0x512
 *     _______________14                       only the value ends an entry */
#include "read/common/lines.h"
#include "read/format.h"

#define FRAME_INDENT "              "
enum { WIDEST_NUMERIC_KEY = 9 }; /* a pid is printed in fewer columns than a value */

static sm_evidence detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (sm_slice_skip(&line, FRAME_INDENT) && line.at[0] != ' ' &&
            (sm_slice_find(line, "`") || (sm_slice_skip(&line, "0x") && sm_parse_hex(line, &(uint64_t){0}))))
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
    return line.size > WIDEST_NUMERIC_KEY && sm_parse_i64(sm_slice_trim(line), &(int64_t){0});
}

static sm_status push_frame(sm_sink *sink, sm_slice text)
{
    sm_slice name = text, offset, module;
    if (!sm_slice_cut_last(&name, '+', &offset) || !sm_slice_starts(offset, "0x"))
        name = text;
    sm_slice_next(&text, '`', &module);
    return sm_sink_push_text(sink, &(sm_frame_text){name, .module = text.at ? module : SM_SLICE("")});
}

static sm_status read_entries(const void *reader, void *lexer, sm_sink *sink, sm_slice lines)
{
    (void)lexer;
    sm_slice key = {0};
    for (sm_slice line; sm_lines_next(sink, &lines, &line);) {
        sm_slice text = sm_slice_trim(line), before = line, last = text;
        sm_slice_cut_last(&before, ' ', &last);
        int64_t value;
        if (sm_slice_starts(line, "dtrace: ") && sm_slice_find(line, " drop")) {
            static const sm_damage_kind drops = {"lost_samples", "DTrace dropped data; it is missing", false};
            SM_TRY(sm_sink_damage(sink, &drops));
        } else if (sm_slice_starts(line, "dtrace: ") || sm_slice_ends(line, "FUNCTION:NAME") ||
                   (sm_is_digit(text.at[0]) && sm_slice_find(last, ":") && sm_slice_find(text, "  "))) {
            continue; /* the probe that fired, or its heading */
        } else if (sm_slice_find(text, "-- Distribution --")) {
            return sm_sink_fail(sink, SM_ERR_FORMAT,
                                "histograms are not read; aggregate with count() or sum()");
        } else if ((sink->frames.count || ends_entry(line, line)) && sm_slice_ends(before, " ") &&
                   sm_parse_i64(last, &value)) {
            const sm_slice roots[] = {sm_slice_trim(before), key}; /* a key can follow the stack too */
            for (size_t i = 0; i < SM_COUNT(roots); i++)
                SM_TRY(roots[i].size ? sm_sink_push_text(sink, &(sm_frame_text){.name = roots[i]}) : SM_OK);
            sm_event event = sm_event_of(SM_STACK_ROOT);
            SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, &event.stack));
            SM_TRY(sm_sink_sample(sink, *(sm_sample_type *const *)reader, &event, &value));
            key.size = 0;
        } else if (sm_slice_starts(line, FRAME_INDENT)) {
            SM_TRY(push_frame(sink, text));
        } else if (line.at[0] == ' ' && !key.size) {
            key = text;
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
