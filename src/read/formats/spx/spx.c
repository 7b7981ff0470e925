/* A full report of php-spx is two files. KEY.txt.gz (or .zst) has the events, which lexer.h describes, and
 * then the functions, counted from 0:
 *
 *     [events]
 *     0 1 0 0
 *     0 0 173717 1288
 *     [functions]
 *     /srv/shop/cart.php
 *
 * Only KEY.json says which metrics the values are. SPX writes it, and the functions, when the request ends.
 */
#include <stdio.h>

#include "read/common/function_list.h"
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/spx/lexer.h"
#include "read/formats/spx/metadata.h"

typedef enum section { TITLE, EVENTS, FUNCTIONS } section;

typedef struct reader {
    sm_sink *sink;
    bool has_metadata, is_compact;
    section section;
    sm_call_type type;
    sm_call_tracker calls;
    sm_function_list list;
    uint64_t event_count;
    uint32_t recent[SM_SPX_MAX_BACK]; /* the functions of the latest events, by their number */
} reader;

static sm_evidence detect(sm_slice head)
{
    if (sm_spx_is_metadata(head))
        return SM_YES;
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (!sm_slice_is(line, "[events]"))
            continue;
        /* The first event enters the first function. */
        bool fits = !sm_head_next_line(&lines, &line) || sm_slice_is(line, "[functions]") ||
                    sm_slice_starts(line, "0 1") || sm_slice_find(sm_slice_head(line, 8), "|0|a");
        return !fits ? SM_NO : line.size ? SM_YES : SM_MAYBE;
    }
    return SM_NO;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    if (sm_spx_is_metadata(head))
        return sm_fail(sink->error, SM_ERR_FORMAT,
                       "%s only describes an SPX report; it must be a file KEY.json, beside the events in "
                       "KEY.txt.gz or KEY.txt.zst",
                       sink->name);
    r->sink = sink;
    r->calls = (sm_call_tracker){&r->type, .thread = sm_event_of(SM_STACK_ROOT)};
    SM_TRY(sm_call_type_init(&r->type, sink));
    SM_TRY(sm_spx_read_metadata(&r->type, &r->calls.thread, &r->has_metadata));
    sm_sink_source(sink)->detail |= r->type.clock >= 0 ? SM_DETAIL_TIMES : 0;
    SM_TRY(sm_sink_type_rule(sink, r->type.samples, SM_SLICE("calls"), SM_SLICE("count"), SM_ROLE_CALLS,
                             (sm_event_rule){.column = SM_NO_COLUMN}));
    if (r->has_metadata)
        return SM_OK;
    static const char advice[] = "SPX names its metrics in KEY.json, so give KEY.txt.gz with that beside it";
    SM_TRY(sm_profile_string(sink->profile, sm_slice_of(advice), &sm_sink_source(sink)->hint));
    return sm_sink_note(sink, "spx_without_json", "only calls are counted: %s", advice);
}

static sm_status advance_by_fractions(sm_call_tracker *calls, const sm_spx_token *token,
                                      const int64_t *values)
{
    unsigned places = token->has_fractions ? SM_SPX_PLACES : calls->places;
    int64_t value_factor = sm_power_of_ten(token->has_fractions ? 0 : places),
            total_factor = token->has_changes ? sm_power_of_ten(places - calls->places) : 0;
    sm_decimal totals[SM_MAX_CALL_TOTALS];
    for (size_t i = 0; i < calls->type->total_count; i++) {
        __int128_t total = (__int128_t)values[i] * value_factor + (__int128_t)calls->totals[i] * total_factor;
        if (total != (int64_t)total)
            return sm_sink_overflow(calls->type->sink);
        totals[i] = (sm_decimal){(int64_t)total, places};
    }
    return sm_calls_advance_decimal(calls, totals);
}

static sm_status advance(sm_call_tracker *calls, const sm_spx_token *token, const int64_t *values)
{
    if (SM_UNLIKELY(token->has_fractions || calls->places))
        return advance_by_fractions(calls, token, values);
    int64_t totals[SM_MAX_CALL_TOTALS];
    for (size_t i = 0; token->has_changes && i < calls->type->total_count; i++) {
        if (__builtin_add_overflow(calls->totals[i], values[i], &totals[i]))
            return sm_sink_overflow(calls->type->sink);
    }
    return sm_calls_advance(calls, token->has_changes ? totals : values);
}

/* The caller's frame gets the line of the call. */
static sm_status enter_from_line(reader *r, sm_frame_id frame, uint32_t function, uint32_t line)
{
    sm_profile *profile = r->sink->profile;
    sm_stack caller = profile->stacks.at[sm_calls_innermost(&r->calls)->stack.row];
    sm_frame at_line = profile->frames.at[caller.frame.row];
    at_line.line = line;
    sm_stack_id stack;
    SM_TRY(sm_profile_frame(profile, &at_line, &caller.frame));
    SM_TRY(sm_profile_stack(profile, caller.parent, caller.frame, &stack));
    return sm_calls_enter_below(&r->calls, stack, frame, function);
}

static sm_status take_event(reader *r, const sm_spx_token *token, const int64_t *values)
{
    uint32_t function = token->function;
    if (SM_UNLIKELY(token->value_count != r->type.total_count && r->has_metadata))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "the event has %d values, but the JSON names %u metrics",
                            token->value_count, r->type.total_count);
    if (token->refers_back) {
        if (function > r->event_count)
            return sm_sink_fail(r->sink, SM_ERR_FORMAT, "the event refers to one before the first");
        function = r->recent[(r->event_count - function) % SM_SPX_MAX_BACK];
    }
    r->recent[r->event_count++ % SM_SPX_MAX_BACK] = function;
    r->is_compact = token->is_compact;
    SM_TRY(advance(&r->calls, token, values));
    const sm_open_call *open = sm_calls_innermost(&r->calls);
    if (token->kind == SM_SPX_ENTRY) {
        /* SPX numbers functions as it meets them. This also bounds the names that a cut file needs. */
        if (SM_UNLIKELY(function > r->list.needed))
            return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                                "function %u comes before function %u; is a line missing?", function,
                                (unsigned)r->list.needed);
        sm_frame_id frame;
        SM_TRY(sm_function_list_frame(&r->list, r->sink, function, &frame));
        return r->sink->options->lines && token->call_line && open
                   ? enter_from_line(r, frame, function, token->call_line)
                   : sm_calls_enter(&r->calls, frame, function);
    }
    if (SM_UNLIKELY(!open || open->tag != function))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "function %u returns, but is not the one running; is a line missing?", function);
    return sm_calls_leave(&r->calls);
}

/* SPX 0.5 writes FILE:LINE:NAME. A file and a name can both hold colons, but hardly around a number. */
static sm_status add_function(reader *r, sm_slice name)
{
    sm_function function = {0};
    uint64_t line;
    sm_slice rest = name;
    for (sm_slice piece; r->is_compact && sm_slice_next(&rest, ':', &piece) && rest.at;) {
        if (piece.at > name.at && sm_parse_u64(piece, &line) && line <= UINT32_MAX) {
            function.line = (uint32_t)line;
            SM_TRY(
                sm_profile_string(r->sink->profile, sm_slice_between(name.at, piece.at - 1), &function.file));
            name = rest;
            break;
        }
    }
    SM_TRY(sm_profile_string(r->sink->profile, name, &function.name));
    return SM_VEC_PUSH(&r->list.functions, function);
}

static sm_status take_text(reader *r, sm_slice text)
{
    if (sm_slice_is(text, "[events]") && r->section != TITLE)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "another SPX report starts here; give each as a file, beside its JSON");
    if (sm_slice_is(text, r->section == TITLE ? "[events]" : "[functions]") && r->section != FUNCTIONS) {
        r->section++;
        return SM_OK;
    }
    if (!text.size || r->section == TITLE)
        return SM_OK;
    /* Each function has an event, so any further line is no name. */
    bool is_name = r->section == FUNCTIONS && r->list.functions.count < r->list.needed;
    return is_name ? add_function(r, text) : sm_sink_damage(r->sink, &sm_damage_bad_line);
}

static sm_status join(void *state, sm_sink *sink, void *tokens)
{
    reader *r = state;
    const sm_spx_lexer *lexer = tokens;
    /* A line without its end may lack more, unless it is the last name of a whole file. */
    if (sink->unterminated && r->section != TITLE &&
        (sink->stream_cut || r->list.functions.count + 1 < r->list.needed ||
         (r->section == EVENTS && r->event_count)))
        return sm_sink_cut(sink);
    const int64_t *values = lexer->values.at;
    const sm_slice *text = lexer->texts.at;
    for (size_t i = 0; i < lexer->tokens.count; i++, sink->place++) {
        const sm_spx_token *token = &lexer->tokens.at[i];
        if (SM_UNLIKELY(token->kind == SM_SPX_TEXT)) {
            SM_TRY(take_text(r, *text++));
            continue;
        }
        if (r->section == EVENTS)
            SM_TRY(take_event(r, token, values));
        else if (r->section == FUNCTIONS)
            SM_TRY(sm_sink_damage(sink, &sm_damage_bad_line));
        values += token->value_count;
    }
    return SM_OK;
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    if (r->section == TITLE)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "there is no line [events], with which an SPX report starts");
    if (r->section == EVENTS || r->calls.open.count || r->list.functions.count < r->list.needed)
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_calls_leave_all(&r->calls));
    sm_sink_source(sink)->detail |= r->is_compact ? SM_DETAIL_LINES : 0;
    r->is_compact = false;
    while (r->list.functions.count < r->list.needed) {
        char name[32];
        snprintf(name, sizeof name, "[function %zu]", r->list.functions.count);
        SM_TRY(add_function(r, sm_slice_of(name)));
    }
    return sm_function_list_settle(&r->list, sink);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_calls_fini(&r->calls);
    sm_function_list_fini(&r->list);
}

const sm_format sm_format_spx = {
    .name = "spx",
    .kind = SM_STREAM,
    .request_labels = SM_MAY_HAVE_PATH,
    .detect = detect,
    .find_data = sm_spx_find_events,
    .reader_size = sizeof(reader),
    .lexer_size = sizeof(sm_spx_lexer),
    .start = start,
    .lex = sm_spx_lex,
    .join = join,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_fini = sm_spx_lexer_fini,
};
