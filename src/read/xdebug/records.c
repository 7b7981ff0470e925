/* Lexing Xdebug traces. */
#include "read/xdebug/records.h"

#include "base/number.h"
#include "base/scan.h"
#include "read/detect.h"

enum { US_PER_S = 1000000, MAX_LEVEL = (1 << 28) - 1 };

static sm_slice next_column(sm_slice *rest)
{
    sm_slice column = SM_SLICE("");
    sm_slice_next(rest, '\t', &column);
    return column;
}

sm_xdebug_columns sm_xdebug_split(sm_slice text)
{
    sm_slice rest;
    if (!sm_slice_next(&text, '\n', &rest))
        rest = SM_SLICE("");
    sm_xdebug_columns columns;
    columns.name = next_column(&rest);
    columns.user = next_column(&rest);
    columns.target = next_column(&rest);
    columns.file = next_column(&rest);
    columns.line = sm_slice_trim_end(next_column(&rest));
    return columns;
}

static bool parse_time(sm_slice text, int64_t *time_us)
{
    sm_decimal value;
    if (!text.size || !sm_is_digit(text.at[0]) || sm_parse_decimal(text, 6, 0, &value))
        return false;
    *time_us = value.digits;
    return true;
}

static bool parse_memory(sm_slice text, int64_t *bytes)
{
    return sm_parse_i64(text, bytes) && *bytes >= 0;
}

static sm_xdebug_kind frame_kind(sm_slice line)
{
    if (sm_slice_starts(line, "TRACE START"))
        return SM_XDEBUG_START;
    if (sm_slice_starts(line, "TRACE END"))
        return SM_XDEBUG_END;
    bool is_header = sm_slice_starts(line, "Version: ") || sm_slice_starts(line, "File format: ");
    return is_header || !sm_slice_trim(line).size ? SM_XDEBUG_BLANK : SM_XDEBUG_TEXT;
}

/* The plain twin of parse_quickly(), for every kind of line. Leaves an entry's name in `*name`. */
static sm_xdebug_kind parse_plainly(sm_slice line, sm_xdebug_record *record, sm_slice *name)
{
    sm_slice rest = sm_slice_trim_end(line);
    sm_slice level = next_column(&rest), number = next_column(&rest), kind = next_column(&rest);
    sm_slice time = next_column(&rest), memory = next_column(&rest);
    bool is_timed = parse_time(time, &record->time_us) && parse_memory(memory, &record->memory_bytes);
    if (is_timed && !level.size && !number.size && !kind.size && !rest.at)
        return SM_XDEBUG_CLOSING;
    uint64_t depth, call;
    if (!sm_parse_u64(level, &depth))
        return frame_kind(line);
    if (sm_slice_is(kind, "R") || sm_slice_is(kind, "A"))
        return SM_XDEBUG_VALUE;
    if (!sm_parse_u64(number, &call) || !(sm_slice_is(kind, "0") || sm_slice_is(kind, "1")))
        return SM_XDEBUG_TEXT;
    if (!is_timed || depth > MAX_LEVEL)
        return SM_XDEBUG_BROKEN;
    record->level = (unsigned)depth & MAX_LEVEL;
    record->number = (uint32_t)call;
    if (kind.at[0] == '1')
        return rest.at ? SM_XDEBUG_BROKEN : SM_XDEBUG_EXIT;
    *name = next_column(&rest);
    return name->size && rest.at ? SM_XDEBUG_ENTRY : SM_XDEBUG_BROKEN;
}

/* Takes an ordinary entry or exit, whose five numbers end at its first six non-digits, or else declines.
 * The trace benchmarks spend most of their time here. */
static inline bool parse_quickly(const char *line, const char *end, sm_xdebug_record *record, sm_slice *name)
{
    uint64_t stops = sm_scan_non_digits(line);
    unsigned level_end = sm_scan_take(&stops), number_end = sm_scan_take(&stops),
             kind_end = sm_scan_take(&stops);
    unsigned point = sm_scan_take(&stops), time_end = sm_scan_take(&stops), memory_end = sm_scan_take(&stops);
    unsigned number_size = number_end - level_end - 1, seconds_size = point - kind_end - 1;
    unsigned memory_size = memory_end - time_end - 1, kind = (unsigned char)line[number_end + 1] - '0';

    unsigned misfit =
        ((level_end - 1) | (seconds_size - 1)) >> 3 | ((number_size - 1) | (memory_size - 1)) >> 4;
    misfit |= (kind_end - number_end - 2) | (time_end - point - 7) | kind >> 1 | (memory_end >= 48);
    misfit |= (unsigned)((line[level_end] ^ '\t') | (line[number_end] ^ '\t') | (line[kind_end] ^ '\t') |
                         (line[point] ^ '.') | (line[time_end] ^ '\t'));
    if (misfit)
        return false;

    *record =
        (sm_xdebug_record){.time_us = (int64_t)sm_scan_number(line + kind_end + 1, seconds_size) * US_PER_S +
                                      sm_scan_number(line + point + 1, 6),
                           .memory_bytes = (int64_t)sm_scan_long_number(line + time_end + 1, memory_size),
                           .number = (uint32_t)sm_scan_long_number(line + level_end + 1, number_size),
                           .level = sm_scan_number(line, level_end) & MAX_LEVEL,
                           .kind = kind & 1};
    const char *stop = line + memory_end;
    if (kind == SM_XDEBUG_EXIT)
        return stop == end || (*stop == '\r' && stop + 1 == end);
    if (*stop != '\t')
        return false;
    sm_scanner tabs = sm_scanner_start(sm_slice_between(stop + 1, end), '\t');
    *name = sm_slice_between(stop + 1, sm_scanner_next(&tabs));
    return name->size && sm_slice_end(*name) + 1 < end && sm_is_digit(name->at[name->size + 1]);
}

static sm_slice with_call_site(sm_slice name, const char *line_end)
{
    sm_slice rest = sm_slice_between(name.at, line_end), last = name;
    for (int column = 0; column < 5 && rest.at; column++)
        last = next_column(&rest);
    return sm_slice_between(name.at, sm_slice_end(last));
}

static bool wants_call_sites(const sm_plan *plan)
{
    return plan->lines || plan->events >= SM_EVENTS_FILTER;
}

static void begin_batch(sm_xdebug_lexer *lexer, sm_slice lines)
{
    sm_lexicon_begin(&lexer->sites);
    lexer->lines = lines;
    lexer->records.count = 0;
}

sm_status sm_xdebug_lex_computerised(void *state, const sm_plan *plan, sm_slice lines, size_t *line_count)
{
    sm_xdebug_lexer *lexer = state;
    begin_batch(lexer, lines);
    SM_TRY(sm_scan_newlines(lines, &lexer->ends));
    size_t count = lexer->ends.count;
    bool has_sites = wants_call_sites(plan);
    SM_TRY(SM_VEC_RESERVE(&lexer->records, count));
    const char *line = lines.at;
    for (size_t i = 0; i < count; line = lines.at + lexer->ends.at[i++] + 1) {
        const char *end = lines.at + lexer->ends.at[i];
        sm_xdebug_record *record = &lexer->records.at[i];
        sm_slice name = lines;
        if (SM_UNLIKELY(!parse_quickly(line, end, record, &name))) {
            sm_slice found = lines;
            record->level = 0; /* it shares a word with the kind, and not every line has one */
            record->kind = parse_plainly(sm_slice_between(line, end), record, &found) & 15;
            name = found;
        }
        if (record->kind == SM_XDEBUG_ENTRY) {
            record->columns = (uint32_t)(name.at - lines.at);
            SM_TRY(sm_pool_intern(&lexer->sites.words, has_sites ? with_call_site(name, end) : name,
                                  &record->word));
        }
    }
    *line_count = lexer->records.count = count;
    return sm_lexicon_end(&lexer->sites);
}

static size_t skip_spaces(sm_slice *text)
{
    size_t count = 0;
    while (count < text->size && text->at[count] == ' ')
        count++;
    *text = sm_slice_from(*text, count);
    return count;
}

static sm_slice next_word(sm_slice *text)
{
    skip_spaces(text);
    sm_slice word = {text->at, 0};
    while (word.size < text->size && word.at[word.size] != ' ')
        word.size++;
    *text = sm_slice_from(*text, word.size);
    return word;
}

/* The name ends at the first '(' outside braces; a closure's has its path, which can hold any, within them.
 */
static sm_slice human_name(sm_slice call)
{
    size_t braces = 0;
    for (size_t size = 0; size < call.size; size++) {
        char c = call.at[size];
        if (c == '(' && !braces)
            return sm_slice_head(call, size);
        braces += c == '{';
        braces -= c == '}' && braces;
    }
    return sm_slice_head(call, 0);
}

static sm_xdebug_kind parse_human(sm_slice line, bool wants_time, sm_xdebug_record *record, sm_slice *name)
{
    sm_slice rest = line;
    sm_slice time = next_word(&rest);
    if (sm_slice_is(time, "=>"))
        return SM_XDEBUG_VALUE;
    bool is_time = time.size >= 6 && sm_is_digit(time.at[0]) && sm_is_digit(time.at[time.size - 1]) &&
                   (time.at[time.size - 5] == '.' || time.at[time.size - 5] == ',');
    if (!is_time || !parse_memory(next_word(&rest), &record->memory_bytes))
        return frame_kind(line);
    /* Without exits, the time cannot be charged to anyone. Only a row shows it. */
    if (wants_time && !parse_time(time, &record->time_us))
        record->time_us = 0;
    size_t indent = skip_spaces(&rest);
    if (!rest.size)
        return SM_XDEBUG_CLOSING;
    if (rest.size > 1 && (rest.at[0] == '+' || rest.at[0] == '-') && sm_is_digit(rest.at[1])) {
        next_word(&rest); /* the column that show_mem_delta adds */
        indent = skip_spaces(&rest);
    }
    if (sm_slice_starts(rest, ">=>"))
        return SM_XDEBUG_VALUE;
    record->level = (unsigned)(indent / 2) & MAX_LEVEL;
    *name = sm_slice_skip(&rest, "-> ") ? human_name(rest) : SM_SLICE("");
    return name->size ? SM_XDEBUG_ENTRY : SM_XDEBUG_BROKEN;
}

/* Spells the name and the " file:line" that ends the line as the computerised form's columns. */
static sm_slice with_human_call_site(sm_buffer *columns, sm_slice name, sm_slice line)
{
    sm_slice before = sm_slice_between(sm_slice_end(name), sm_slice_end(line)), number;
    if (!sm_slice_cut_last(&before, ':', &number) || !sm_parse_u64(number, &(uint64_t){0}))
        return name;
    /* Arguments can hold ") " as well, and so can the name of evaluated code, "f.php(3) : eval()'d code". */
    for (size_t at = before.size; at-- > 2;) {
        if (before.at[at - 2] == ')' && before.at[at - 1] == ' ' && before.at[at] != ':') {
            columns->count = 0;
            sm_buffer_printf(columns, "%.*s\t1\t\t%.*s\t%.*s", SM_SLICE_ARGS(name),
                             SM_SLICE_ARGS(sm_slice_from(before, at)), SM_SLICE_ARGS(number));
            return sm_buffer_slice(columns);
        }
    }
    return name;
}

sm_status sm_xdebug_lex_human(void *state, const sm_plan *plan, sm_slice lines, size_t *line_count)
{
    sm_xdebug_lexer *lexer = state;
    begin_batch(lexer, lines);
    lines.size--;
    for (sm_slice line; sm_slice_next(&lines, '\n', &line);) {
        line = sm_slice_trim_end(line);
        sm_xdebug_record record = {0};
        sm_slice name = line;
        record.kind = parse_human(line, plan->events >= SM_EVENTS_FILTER, &record, &name) & 15;
        if (record.kind == SM_XDEBUG_ENTRY) {
            sm_slice site = wants_call_sites(plan) ? with_human_call_site(&lexer->scratch, name, line) : name;
            SM_TRY(lexer->scratch.status);
            SM_TRY(sm_pool_intern(&lexer->sites.words, site, &record.word));
        }
        SM_TRY(SM_VEC_PUSH(&lexer->records, record));
    }
    *line_count = lexer->records.count;
    return sm_lexicon_end(&lexer->sites);
}

typedef enum form { FORM_NONE, FORM_COMPUTERISED, FORM_HUMAN } form;

static form detect_form(sm_slice head)
{
    bool has_version = false, has_start = false;
    sm_head_lines lines = {head, 0};
    for (sm_slice line, name; sm_head_next_line(&lines, &line);) {
        sm_xdebug_record record;
        sm_xdebug_kind kind = parse_plainly(line, &record, &name);
        if (kind == SM_XDEBUG_ENTRY && memchr(line.at, '.', (size_t)(name.at - line.at)))
            return FORM_COMPUTERISED;
        if (parse_human(line, false, &record, &name) == SM_XDEBUG_ENTRY)
            return FORM_HUMAN;
        has_version |= sm_slice_starts(line, "Version: ");
        has_start |=
            sm_slice_starts(line, "TRACE START [") || (has_version && sm_slice_starts(line, "File format: "));
    }
    return !has_start ? FORM_NONE : has_version ? FORM_COMPUTERISED : FORM_HUMAN;
}

bool sm_xdebug_detect_computerised(sm_slice head)
{
    return detect_form(head) == FORM_COMPUTERISED;
}

bool sm_xdebug_detect_human(sm_slice head)
{
    return detect_form(head) == FORM_HUMAN;
}

void sm_xdebug_lexer_fini(void *state)
{
    sm_xdebug_lexer *lexer = state;
    SM_VEC_FINI(&lexer->ends);
    SM_VEC_FINI(&lexer->records);
    sm_lexicon_fini(&lexer->sites);
    sm_buffer_fini(&lexer->scratch);
}
