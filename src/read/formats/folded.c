/* Folded stacks: a line for each stack, its frames from the root on, and a value.
 *
 *     main;parse;read token 12
 *
 * Names may hold spaces and end in numbers, so the value is found from the right. It may be negative or
 * have a fraction. Stacks may repeat. Excimer 1.0 starts most lines with a stray ';'. */
#include <inttypes.h>

#include "base/scan.h"
#include "model/stack_path.h"
#include "read/common/lines.h"
#include "read/common/local_interner.h"
#include "read/format.h"
#include "read/sink_events.h"

static const sm_damage_kind two_values = {
    "two_values",
    "every line ends in two numbers, as difffolded.pl writes them; the first was read as part of a name",
    true};
static const sm_damage_kind open_end = {
    "open_end", "no newline follows the last value, so the file may be cut short; the line was counted",
    true};

/* People often leave out the last newline, but they do not type more stacks than this. */
enum { MAX_TYPED_STACKS = 100 };

typedef enum line_kind {
    LINE_BLANK,
    LINE_STACK,
    LINE_TEXT,
    LINE_BROKEN,
    LINE_TOO_LARGE,
    LINE_TOO_DEEP,
    LINE_AMBIGUOUS
} line_kind;

typedef struct token {
    line_kind kind;
    bool has_two_values;
    uint32_t shared; /* frames in common with the stack before, which is most of them in sorted files */
    uint32_t added;  /* the rest, taken in order from `words` */
    sm_decimal value;
} token;

typedef struct lexer {
    SM_VEC(token) tokens;
    SM_VEC(sm_slice) texts;
    sm_u32_vec words; /* by text */
    sm_local_interner names;
    sm_slice previous;
    sm_u32_vec previous_ends; /* where each frame of `previous` ends */
} lexer;

typedef struct reader {
    sm_metric_id samples;
    uint32_t table, cell;
    sm_u32_vec frames; /* of the last stack */
    sm_stack_path path;
    uint64_t stacks, stacks_with_two_values;
    bool has_callers;
    uint64_t title_line; /* of the first stack, while that could be a title; otherwise 0 */
    sm_frame_id title;
} reader;

static sm_slice cut_last_word(sm_slice *line)
{
    const char *end = sm_slice_end(*line);
    while (line->size && !sm_is_space(line->at[line->size - 1]))
        line->size--;
    return sm_slice_between(sm_slice_end(*line), end);
}

/* Whether a number that parsed is like "1,234" or "-12,500". */
static bool is_ambiguous(sm_slice number)
{
    sm_slice_skip(&number, "-");
    return number.size > 4 && number.size < 8 && number.at[number.size - 4] == ',' && number.at[0] != '0';
}

/* "$ cat a | head -n 5" is a shell's, but "$ (jquery.js:3);each 5" is a stack. */
static bool is_command(sm_slice words, bool ends_in_number)
{
    return sm_slice_starts(words, "$ ") &&
           (!ends_in_number || sm_slice_find(words, " -") || sm_slice_find(words, "; "));
}

/* Leaves the stack in `*line`. */
static line_kind split(sm_slice *line, sm_decimal *value)
{
    *line = sm_lines_trim(*line);
    if (!line->size || sm_slice_starts(*line, "# "))
        return LINE_BLANK;
    sm_slice number = cut_last_word(line);
    sm_status status = line->size ? sm_parse_decimal(number, 0, SM_MAX_PLACES, value) : SM_ERR_FORMAT;
    if (is_command(*line, status != SM_ERR_FORMAT))
        return LINE_BLANK;
    if (status == SM_ERR_FORMAT)
        return memchr(line->at, ';', line->size + number.size) ? LINE_BROKEN : LINE_TEXT;
    if (status)
        return LINE_TOO_LARGE;
    if (is_ambiguous(number))
        return LINE_AMBIGUOUS;
    line->size--;
    while (sm_slice_skip(line, ";"))
        continue;
    return LINE_STACK;
}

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

static sm_status lex_stack(lexer *l, sm_slice stack, token *t)
{
    size_t common = common_prefix(stack, l->previous);
    sm_u32_vec *ends = &l->previous_ends;
    while (ends->count && ends->at[ends->count - 1] >= common)
        ends->count--;
    t->shared = (uint32_t)ends->count;
    l->previous = stack;
    if (!stack.size)
        return SM_OK;

    sm_slice rest = sm_slice_from(stack, ends->count ? ends->at[ends->count - 1] + 1 : 0);
    sm_scanner scanner = sm_scanner_start(rest, ';');
    for (const char *name = rest.at; name <= sm_slice_end(stack); t->added++) {
        if (SM_UNLIKELY(ends->count == SM_SINK_MAX_DEPTH)) {
            t->kind = LINE_TOO_DEEP;
            break;
        }
        const char *end = sm_scanner_next(&scanner);
        SM_TRY(SM_VEC_PUSH(&l->texts, sm_slice_between(name, end)));
        SM_TRY(SM_VEC_PUSH(ends, (uint32_t)(end - stack.at)));
        name = end + 1;
    }
    return SM_OK;
}

static bool ends_in_number(sm_slice stack)
{
    size_t size = stack.size;
    while (size && (sm_is_digit(stack.at[size - 1]) || stack.at[size - 1] == '.'))
        size--;
    return size && size < stack.size && stack.at[size - 1] == ' ';
}

static sm_status lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    lexer *l = state;
    sm_local_interner_begin(&l->names);
    l->tokens.count = l->texts.count = l->previous.size = 0;
    lines.size--;
    for (sm_slice line; sm_slice_next(&lines, '\n', &line);) {
        token t = {0};
        t.kind = split(&line, &t.value);
        if (t.kind == LINE_STACK) {
            t.has_two_values = ends_in_number(line);
            SM_TRY(lex_stack(l, line, &t));
        }
        SM_TRY(SM_VEC_PUSH(&l->tokens, t));
    }
    *line_count = l->tokens.count;
    SM_TRY(SM_VEC_RESERVE(&l->words, l->texts.count));
    SM_TRY(sm_pool_intern_all(&l->names.words, l->texts.at, l->texts.count, l->words.at));
    return sm_local_interner_end(&l->names);
}

/* Nothing here overflows, as the sums did not. */
static sm_status add_event(const reader *r, sm_sink *sink, sm_stack_id stack, sm_decimal value)
{
    unsigned places = sink->profile->metrics.at[r->samples.row].places;
    const int64_t cells[] = {SM_NULL, value.digits * sm_power_of_ten(places - value.places)};
    return sm_sink_event(sink, r->table, &(sm_event){SM_NULL, SM_NULL, SM_NULL, stack, .thread_index = 1},
                         cells);
}

/* "Run 2" is a stack to the letter. We doubt it if it comes first, has words, and is the root of nothing. */
static void watch_title(reader *r, const sm_sink *sink)
{
    size_t depth = r->frames.count;
    r->has_callers |= depth > 1;
    if (!r->stacks && depth == 1) {
        r->title.row = r->frames.at[0];
        sm_slice name = sm_profile_frame_name(sink->profile, r->title);
        r->title_line = memchr(name.at, ' ', name.size) ? sink->place : 0;
    } else if (depth && r->frames.at[0] == r->title.row) {
        r->title_line = 0;
    }
}

static sm_status note_title(const reader *r, sm_sink *sink)
{
    sm_error note;
    sm_error_set(&note,
                 "line %" PRIu64
                 " ends in a number, so it was counted as a stack; if it is a title, start it with \"# \"",
                 r->title_line);
    return sm_sink_damage(sink, &(sm_damage_kind){"title_or_stack", note.message, true});
}

static sm_status join_stack(reader *r, sm_sink *sink, lexer *l, const token *t, size_t first)
{
    r->frames.count = t->shared;
    for (size_t i = first; i < first + t->added; i++) {
        uint32_t word = l->words.at[i];
        sm_frame_id frame = {l->names.meanings.at[word]};
        if (!frame.row) {
            SM_TRY(sm_profile_frame_named(sink->profile, l->names.words.at[word], &frame));
            l->names.meanings.at[word] = frame.row;
        }
        SM_TRY(SM_VEC_PUSH(&r->frames, frame.row));
    }
    sm_stack_id stack;
    SM_TRY(sm_stack_path_intern(&r->path, sink->profile, r->frames.at, r->frames.count, &stack));
    watch_title(r, sink);
    r->stacks++;
    r->stacks_with_two_values += t->has_two_values;
    uint32_t row;
    SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, stack, SM_NO_LABELS, &row));
    SM_TRY(sm_sink_add_decimal(sink, SM_PART_SAMPLES, row, r->samples, t->value));
    return sink->options->events ? add_event(r, sink, stack, t->value) : SM_OK;
}

static sm_status join(void *state, sm_sink *sink, void *lexed)
{
    reader *r = state;
    lexer *l = lexed;
    size_t word = 0;
    for (const token *t = l->tokens.at; t < l->tokens.at + l->tokens.count; t++, sink->place++) {
        if (sink->stream_cut || (sink->unterminated && (t->kind == LINE_TEXT || t->kind == LINE_BROKEN)))
            return sm_sink_cut(sink);
        if (t->kind == LINE_TOO_LARGE)
            return sm_sink_fail(sink, SM_ERR_LIMIT, "the value overflows: it does not fit in 64 bits");
        if (t->kind == LINE_TOO_DEEP)
            return sm_sink_too_deep(sink);
        if (t->kind == LINE_AMBIGUOUS)
            return sm_sink_fail(
                sink, SM_ERR_FORMAT,
                "the comma in the value could mark thousands or decimals; remove it or use a point");
        if (t->kind == LINE_STACK)
            SM_TRY(join_stack(r, sink, l, t, word));
        else if (t->kind == LINE_BROKEN || (t->kind == LINE_TEXT && r->stacks))
            SM_TRY(sm_sink_damage(sink, &sm_damage_bad_line));
        word += t->added;
    }
    return SM_OK;
}

/* Nearly any line that ends in a number would pass, so most of those after a title must. */
static bool detect(sm_slice head)
{
    if (memchr(head.at, '\0', head.size))
        return false;
    size_t stacks = 0, others = 0, title_lines = 0;
    bool has_frames = false;
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        line_kind kind = split(&line, &(sm_decimal){0});
        if (kind == LINE_TEXT || kind == LINE_BROKEN) {
            *(stacks ? &others : &title_lines) += lines.rest.at != NULL;
        } else if (kind != LINE_BLANK) {
            stacks++;
            has_frames |= memchr(line.at, ';', line.size) != NULL;
        }
    }
    return has_frames ? stacks >= others && stacks * 4 >= title_lines
                      : stacks > 2 * others && stacks >= title_lines;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &r->samples));
    if (!sink->options->events)
        return SM_OK;
    SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &r->table));
    return sm_sink_metric_column(sink, r->table, r->samples, &r->cell);
}

static sm_status finish(void *state, sm_sink *sink)
{
    const reader *r = state;
    if (!r->stacks)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "no folded stacks; expected lines like \"main;parse 12\"");
    if (sink->unterminated && !sink->cut_reported && r->stacks > MAX_TYPED_STACKS)
        SM_TRY(sm_sink_damage(sink, &open_end));
    if (r->title_line && r->has_callers)
        SM_TRY(note_title(r, sink));
    return r->stacks > 1 && r->stacks_with_two_values == r->stacks ? sm_sink_damage(sink, &two_values)
                                                                   : SM_OK;
}

static void lexer_fini(void *state)
{
    lexer *l = state;
    SM_VEC_FINI(&l->tokens);
    SM_VEC_FINI(&l->texts);
    SM_VEC_FINI(&l->words);
    SM_VEC_FINI(&l->previous_ends);
    sm_local_interner_fini(&l->names);
}

static void reader_fini(void *state)
{
    reader *r = state;
    SM_VEC_FINI(&r->frames);
    sm_stack_path_fini(&r->path);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_MAYBE : SM_NO;
}

const sm_format sm_format_folded = {
    .name = "folded",
    .kind = SM_STREAM,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_size = sizeof(lexer),
    .lex = lex,
    .join = join,
    .lexer_fini = lexer_fini,
};
