/* bpftrace's maps by stack, as `@[kstack, ustack, comm] = count()` prints them.
 *
 *     @[
 *         vfs_read+566                        leaf first; an empty stack prints nothing
 *     ,
 *         main+140@/srv/copy.c:31             newer versions add the line, and "[inlined] " frames
 *     , copier]: 40
 *
 * With `ustack(perf)` a frame is a tab and "ADDRESS NAME+OFFSET (MODULE)", and with `raw` a bare address.
 * Keys are not quoted, so all the text between two stacks is one root. A script's own output lies between
 * entries. */
#include "read/common/lines.h"
#include "read/format.h"

enum { MAX_KEYS = 16 };

typedef struct reader {
    sm_sample_type *type; /* a value or SM_NULL, and the map's name */
    sm_string_id first_map, last_map;
} reader;

typedef struct entry {
    sm_string_id map; /* with its @; none between entries */
    uint64_t line;
    sm_slice keys[MAX_KEYS];
    size_t key_count;
} entry;

/* Takes "@name[" off a line. */
static bool skip_opening(sm_slice *line, sm_slice *map)
{
    size_t size = sm_slice_starts(*line, "@");
    while (size && size < line->size &&
           (sm_is_letter(line->at[size]) || sm_is_digit(line->at[size]) || line->at[size] == '_'))
        size++;
    if (!size || size == line->size || line->at[size] != '[')
        return false;
    *map = sm_slice_head(*line, size);
    *line = sm_slice_from(*line, size + 1);
    return true;
}

static bool opens_entry(sm_slice before, sm_slice line)
{
    return skip_opening(&line, &before);
}

/* The first map that has a stack. */
static bool find_map(sm_slice head, sm_slice *map)
{
    for (sm_slice line; sm_slice_next(&head, '\n', &line);) {
        line = sm_lines_trim(line);
        if (skip_opening(&line, map) && (!line.size || sm_slice_ends(line, ",")))
            return true;
    }
    return false;
}

static sm_evidence detect(sm_slice head)
{
    bool has_map = sm_slice_starts(head, "@") || sm_slice_find(head, "\n@");
    return has_map && find_map(head, &(sm_slice){0}) ? SM_YES : SM_NO;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    sm_sink_source(sink)->detail |= sm_slice_find(head, "@/") ? SM_DETAIL_LINES : 0;
    SM_TRY(sm_sink_type_without_events(sink, &r->type));
    SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    SM_TRY(sm_sink_type_column(sink, r->type, &(sm_column_spec){"map", .type = SM_TYPE_STRING}));
    sm_slice map;
    return sm_profile_string(sink->profile, find_map(head, &map) ? map : SM_SLICE("@"), &r->first_map);
}

/* Maps count different things, so each has a metric of its own, at which the type's one rule is pointed. */
static sm_status route(void *state, sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                       const sm_decimal *values)
{
    reader *r = state;
    sm_string_id map = {(uint32_t)values[1].digits};
    if (values[0].digits == SM_NULL)
        return sm_sink_pass_over(sink, SM_SLICE("entries whose value is no single number"), 1);
    sm_slice name = map.row == r->first_map.row ? SM_SLICE("samples") : sm_profile_text(sink->profile, map);
    if (map.row != r->last_map.row)
        SM_TRY(sm_sink_metric(sink, name, SM_SLICE("count"), 0, &r->type->rules.at[0].metric));
    r->last_map = map;
    return sm_sink_sample(sink, type, event, (int64_t[]){values[0].digits, map.row});
}

/* Takes a separator and a number off the end of a text, if it has both. */
static bool cut_number(sm_slice *text, char separator, uint64_t *number)
{
    sm_slice before = *text, digits;
    bool has_both = sm_slice_cut_last(&before, separator, &digits) && sm_parse_u64(digits, number);
    *text = has_both ? before : *text;
    return has_both;
}

/* "NAME+OFFSET (MODULE)", where NAME can end in parentheses too. */
static void cut_module(sm_frame_text *frame)
{
    sm_slice name = frame->name, module;
    if (!sm_slice_ends(name, ")") || !sm_slice_cut_last(&name, '(', &module) || !sm_slice_ends(name, " "))
        return;
    module.size--;
    frame->is_inlined = sm_slice_is(module, "inlined");
    if (!frame->is_inlined && !sm_slice_starts(module, "/") && !sm_slice_starts(module, "["))
        return;
    frame->name = sm_slice_trim_end(name);
    if (!frame->is_inlined && !sm_slice_is(module, "[unknown]"))
        frame->module = module;
}

static bool parse_frame(sm_slice line, sm_frame_text *frame)
{
    sm_slice name = frame->name = sm_slice_trim(line), rest = name, part;
    uint64_t number;
    if (line.at[0] == '\t' && sm_slice_next(&rest, ' ', &part) && rest.at &&
        sm_parse_hex(part, &frame->address)) {
        frame->name = rest;
        cut_module(frame);
    } else if (cut_number(&name, ':', &number) && number <= UINT32_MAX &&
               sm_slice_cut_last(&name, '@', &part)) {
        *frame = (sm_frame_text){name, part, .line = (uint32_t)number};
    }
    frame->is_inlined |= sm_slice_skip(&frame->name, "[inlined] ");
    cut_number(&frame->name, '+', &number);
    return true;
}

/* For a line that has the text before, between or after stacks. */
static sm_status read_keys(const reader *r, sm_sink *sink, entry *e, sm_slice text)
{
    sm_slice before = text, value = {"", 0};
    bool is_last = sm_slice_cut_last(&before, ']', &value) && sm_slice_skip(&value, ":");
    for (text = sm_slice_trim(is_last ? before : text); sm_slice_skip(&text, ",");)
        text = sm_slice_trim(text);
    while (sm_slice_ends(text, ","))
        text = sm_slice_trim(sm_slice_head(text, text.size - 1));
    if (text.size && e->key_count == MAX_KEYS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "an entry has more than %d keys between its stacks",
                            MAX_KEYS);
    if (text.size)
        e->keys[e->key_count++] = text;
    if (!is_last)
        return SM_OK;
    while (e->key_count)
        SM_TRY(sm_sink_push_text(sink, &(sm_frame_text){.name = e->keys[--e->key_count]}));
    sm_event event = sm_event_of(SM_STACK_ROOT);
    SM_TRY(sm_sink_take_stack(sink, SM_LEAF_FIRST, &event.stack));
    int64_t values[] = {SM_NULL, e->map.row};
    sm_parse_i64(sm_slice_trim(value), &values[0]);
    e->map.row = 0;
    return sm_sink_sample(sink, r->type, &event, values);
}

static sm_status drop_unfinished(sm_sink *sink, const entry *e)
{
    uint64_t place = sink->place;
    sink->place = e->line;
    sink->frames.count = 0;
    SM_TRY(e->map.row ? sm_sink_cut(sink) : SM_OK);
    sink->place = place;
    return SM_OK;
}

static sm_status read_entries(const void *r, void *lexer, sm_sink *sink, sm_slice lines)
{
    (void)lexer;
    entry e = {0};
    for (sm_slice line, map; sm_lines_next(sink, &lines, &line) && (lines.size || !sink->stream_cut);) {
        bool opens = skip_opening(&line, &map);
        if (opens) {
            SM_TRY(drop_unfinished(sink, &e));
            e = (entry){.line = sink->place};
            SM_TRY(sm_profile_string(sink->profile, map, &e.map));
        }
        if (e.map.row)
            SM_TRY(opens || line.at[0] == ',' || line.at[0] == ']'
                       ? read_keys(r, sink, &e, line)
                       : sm_sink_push_parsed(sink, line, parse_frame));
        else if (line.at[0] == ']')
            SM_TRY(sm_sink_damage(sink, &sm_damage_bad_line));
    }
    return drop_unfinished(sink, &e);
}

const sm_format sm_format_bpftrace = {
    .name = "bpftrace",
    .kind = SM_RECORDS,
    .detect = detect,
    .reader_size = sizeof(reader),
    .start = start,
    .read_records = read_entries,
    .is_boundary = opens_entry,
    .route = route,
    .expected = "a map by stack with count() or sum(), as in `@[ustack] = count()`",
};
