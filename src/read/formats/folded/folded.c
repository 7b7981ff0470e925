/* Folded stacks: a line for each stack, its frames from the root on, and a value.
 *
 *     main;parse;read token 12
 *     main;parse;read token 12 15      before and after, as difffolded.pl writes them
 *
 * A value may be negative or have a fraction. Stacks may repeat. Excimer 1.0 starts most lines with a ';'. */
#include "base/scan.h"
#include "read/common/local_interner.h"
#include "read/format.h"
#include "read/formats/folded/lines.h"
#include "read/formats/folded/xdebug.h"

/* People often leave out the last newline, but they do not type more lines than this. */
enum { MAX_TYPED_LINES = 100 };

typedef struct reader {
    sm_sample_type *type;
    bool has_two_values;
    sm_xdebug_flame xdebug;
} reader;

typedef struct lexer {
    /* So that a stack that repeats is not taken apart again. */
    SM_DICT(XXH128_hash_t) hashes;
    sm_u32_vec stacks; /* by row of those */
    /* The last that was, whose start the next one shares in a sorted file. */
    sm_slice previous;
    sm_u32_vec ends, frames;
    sm_local_interner names;
    SM_VEC(sm_slice) texts;
} lexer;

static size_t common_prefix(sm_slice a, sm_slice b)
{
    size_t limit = a.size < b.size ? a.size : b.size, size = 0;
    for (; size < limit; size += sizeof(uint64_t)) {
        uint64_t difference = sm_scan_word(a.at + size) ^ sm_scan_word(b.at + size);
        if (difference) {
            size += (unsigned)__builtin_ctzll(difference) / 8;
            break;
        }
    }
    return size < limit ? size : limit;
}

/* Keeps the frames that the stack before had too, and lists the names of the rest. */
static sm_status split_stack(lexer *l, sm_sink *sink, sm_slice stack)
{
    size_t common = common_prefix(stack, l->previous);
    while (l->ends.count && l->ends.at[l->ends.count - 1] >= common)
        l->ends.count--;
    l->texts.count = 0;
    l->previous = stack;
    sm_slice rest = sm_slice_from(stack, l->ends.count ? l->ends.at[l->ends.count - 1] + 1 : 0);
    sm_scanner scanner = sm_scanner_start(rest, ';');
    for (const char *name = rest.at, *end; stack.size && name <= sm_slice_end(stack); name = end + 1) {
        SM_TRY(sm_sink_check_depth(sink, l->ends.count + 1));
        end = sm_scanner_next(&scanner);
        SM_TRY(SM_VEC_PUSH(&l->texts, sm_slice_between(name, end)));
        SM_TRY(SM_VEC_PUSH(&l->ends, (uint32_t)(end - stack.at)));
    }
    return SM_OK;
}

static sm_status intern_stack(lexer *l, sm_sink *sink, sm_slice stack, sm_stack_id *id)
{
    while (sm_slice_skip(&stack, ";"))
        continue;
    SM_TRY(split_stack(l, sink, stack));
    SM_TRY(SM_VEC_RESERVE(&l->frames, l->ends.count + 1));
    uint32_t *rows = l->frames.at + l->ends.count - l->texts.count;
    SM_TRY(sm_pool_intern_all(&l->names.words, l->texts.at, l->texts.count, rows));
    SM_TRY(sm_local_interner_end(&l->names));
    for (size_t i = 0; i < l->texts.count; i++) {
        sm_frame_id frame = {l->names.meanings.at[rows[i]]};
        if (!frame.row)
            SM_TRY(sm_sink_frame(sink, &(sm_frame_text){.name = l->texts.at[i]}, &frame));
        l->names.meanings.at[rows[i]] = frame.row;
        rows[i] = frame.row;
    }
    return sm_sink_new_stack(sink, l->frames.at, l->ends.count, id);
}

static sm_status find_stack(lexer *l, sm_sink *sink, sm_slice stack, sm_stack_id *id)
{
    enum { MAX_HASHES = 1 << 16 };
    if (l->stacks.count == MAX_HASHES) {
        SM_DICT_CLEAR(&l->hashes);
        l->stacks.count = 0;
    }
    XXH128_hash_t hash = XXH3_128bits(stack.at, stack.size);
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&l->hashes, &hash, &row));
    if (row < l->stacks.count) {
        id->row = l->stacks.at[row];
        return SM_OK;
    }
    SM_TRY(intern_stack(l, sink, stack, id));
    return SM_VEC_PUSH(&l->stacks, id->row);
}

/* Whether a number is like "1,234" or "-12,500". */
static bool is_ambiguous(sm_slice number)
{
    sm_slice_skip(&number, "-");
    return number.size > 4 && number.size < 8 && number.at[number.size - 4] == ',' && number.at[0] != '0';
}

static sm_status read_line(const reader *r, lexer *l, sm_sink *sink, sm_slice line)
{
    sm_decimal values[2];
    for (int i = 0; i <= r->has_two_values; i++) {
        const char *end = sm_slice_end(line);
        sm_status status = sm_folded_cut_value(&line, &values[i]);
        if (status == SM_ERR_LIMIT)
            return sm_sink_fail(sink, status, "the value overflows: it does not fit in 64 bits");
        if (status) {
            bool is_broken = !sink->unterminated && memchr(line.at, ';', line.size);
            return sm_sink_damage(sink, is_broken ? &sm_damage_bad_line : &sm_damage_stray_line);
        }
        if (is_ambiguous(sm_slice_between(sm_slice_end(line) + 1, end)))
            return sm_sink_fail(
                sink, SM_ERR_FORMAT,
                "the comma in the value could mark thousands or decimals; remove it or use a point");
    }
    sm_event event = sm_event_of(SM_STACK_ROOT);
    SM_TRY(find_stack(l, sink, line, &event.stack));
    return sm_sink_decimal_sample(sink, r->type, &event, values);
}

static sm_status read_records(const void *r, void *state, sm_sink *sink, sm_slice lines)
{
    lexer *l = state;
    l->previous.size = 0;
    sm_local_interner_begin(&l->names);
    for (sm_slice line; sm_lines_next(sink, &lines, &line);) {
        if (!sink->stream_cut && !sm_folded_is_comment(line))
            SM_TRY(read_line(r, l, sink, line));
    }
    return SM_OK;
}

static sm_status route(void *state, sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                       const sm_decimal *values)
{
    reader *r = state;
    return r->xdebug.type ? sm_xdebug_flame_sample(&r->xdebug, sink, event, *values)
                          : sm_sink_decimal_sample(sink, type, event, values);
}

typedef enum shape { SHAPE_OTHER, SHAPE_SENTENCE, SHAPE_WORDS, SHAPE_SYMBOL, SHAPE_FRAMES } shape;

/* Any line that ends in a number could be a stack, so this tells those of tables and sentences. */
static shape shape_of(sm_slice stack)
{
    if (!stack.size)
        return SHAPE_SYMBOL;
    if (!(stack = sm_slice_trim(stack)).size)
        return SHAPE_OTHER;
    const char *last = sm_slice_end(stack) - 1;
    bool has_letters = false, has_columns = strchr(",;:|", *last), is_code = *last == ')';
    size_t spaces = 0;
    for (const char *at = stack.at; at <= last; at++) {
        if (*at == ';' && at < last && at[1] != ' ')
            return SHAPE_FRAMES;
        bool follows_gap = at > stack.at && (at[-1] == '\t' || (at[-1] == ' ' && at[-2] == ' '));
        has_columns |= !*at || (follows_gap && sm_is_digit(*at));
        has_letters |= !sm_is_digit(*at) && !strchr(" \t.,:-+%", *at);
        is_code |= *at == '<' || *at == '\\' || (*at == ':' && at[1] == ':');
        spaces += *at == ' ';
    }
    if (has_columns || !has_letters)
        return SHAPE_OTHER;
    if (spaces > 1 && !is_code)
        return SHAPE_SENTENCE;
    return !is_code && (spaces || (*stack.at >= 'A' && *stack.at <= 'Z')) ? SHAPE_WORDS : SHAPE_SYMBOL;
}

static sm_evidence detect(sm_slice head)
{
    size_t counts[SHAPE_FRAMES + 1] = {0}, stacks = 0, title_lines = 0;
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (sm_folded_is_comment(line = sm_lines_trim(line)))
            continue;
        sm_status status = sm_folded_cut_value(&line, &(sm_decimal){0});
        shape found = status == SM_ERR_FORMAT ? SHAPE_OTHER : shape_of(line);
        stacks += found != SHAPE_OTHER;
        if (found != SHAPE_OTHER || lines.rest.at)
            ++*(stacks ? &counts[found] : &title_lines);
    }
    if (counts[SHAPE_FRAMES])
        return stacks - counts[SHAPE_SENTENCE] >= counts[SHAPE_OTHER] && stacks * 4 >= title_lines ? SM_MAYBE
                                                                                                   : SM_NO;
    /* A line that is all by itself is no log or report. */
    size_t others = counts[SHAPE_OTHER] + (stacks + title_lines > 1 ? counts[SHAPE_SENTENCE] : 0);
    if (stacks <= 2 * others || stacks < title_lines)
        return SM_NO;
    return counts[SHAPE_SYMBOL] > counts[SHAPE_WORDS] + others + title_lines ? SM_MAYBE : SM_BARELY;
}

static bool has_two_values(sm_slice head)
{
    size_t count = 0;
    sm_head_lines lines = {head, 0};
    for (sm_slice stack; sm_folded_next_stack(&lines, &stack, &(sm_decimal){0}); count++) {
        if (sm_folded_cut_value(&stack, &(sm_decimal){0}))
            return !lines.rest.at && head.size >= SM_HEAD_BYTES && count > 1;
    }
    return count > 1;
}

/* "Run 2" is a stack to the letter. We doubt it if it comes first, has words, and is the root of nothing. */
static sm_status doubt_title(sm_sink *sink, sm_slice head)
{
    sm_head_lines lines = {head, 0};
    sm_slice title, root;
    if (!sm_folded_next_stack(&lines, &title, &(sm_decimal){0}) || memchr(title.at, ';', title.size) ||
        !memchr(title.at, ' ', title.size))
        return SM_OK;
    bool has_callers = false;
    for (sm_slice stack; sm_folded_next_stack(&lines, &stack, &(sm_decimal){0});) {
        if (sm_slice_next(&stack, ';', &root) && sm_slice_equal(root, title))
            return SM_OK;
        has_callers |= stack.at != NULL;
    }
    size_t line = 1;
    for (const char *at = head.at; at < title.at; at++)
        line += *at == '\n';
    return has_callers ? sm_sink_note(sink, "title_or_stack",
                                      "line %zu ends in a number, so it was counted as a stack; if it is a "
                                      "title, start it with \"# \"",
                                      line)
                       : SM_OK;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    SM_TRY(sm_xdebug_flame_start(&r->xdebug, sink, head));
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &r->type));
    SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    r->has_two_values = has_two_values(head);
    if (!r->has_two_values)
        return doubt_title(sink, head);
    SM_TRY(sm_sink_type_metric(sink, r->type, SM_SLICE(SM_METRIC_BEFORE), SM_SLICE("count"), 0));
    return sm_sink_note(sink, "two_values",
                        "its lines end in two numbers, as difffolded.pl writes them; `" SM_METRIC_BEFORE
                        "` is the first and `samples` the second");
}

static sm_status finish(void *state, sm_sink *sink)
{
    (void)state;
    return sink->unterminated && !sink->cut_reported && sink->place > MAX_TYPED_LINES
               ? sm_sink_note(
                     sink, "open_end",
                     "no newline follows the last value, so the file may be cut short; the line was counted")
               : SM_OK;
}

static void lexer_fini(void *state)
{
    lexer *l = state;
    sm_local_interner_fini(&l->names);
    SM_VEC_FINI(&l->texts);
    SM_DICT_FINI(&l->hashes);
    SM_VEC_FINI(&l->stacks);
    SM_VEC_FINI(&l->ends);
    SM_VEC_FINI(&l->frames);
}

static void reader_fini(void *state)
{
    sm_xdebug_flame_fini(&((reader *)state)->xdebug);
}

const sm_format sm_format_folded = {
    .name = "folded",
    .kind = SM_RECORDS,
    .detect = detect,
    .reader_size = sizeof(reader),
    .lexer_size = sizeof(lexer),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_fini = lexer_fini,
    .read_records = read_records,
    .route = route,
    .expected = "folded stacks, lines like \"main;parse 12\"",
};
