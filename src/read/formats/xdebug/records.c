/* Lexing Xdebug traces. */
#include "read/formats/xdebug/records.h"

#include "base/number.h"
#include "read/common/lines.h"
#include "read/detect.h"
#include "read/formats/xdebug/layout.h"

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
    line = sm_lines_trim(line);
    if (sm_slice_starts(line, "TRACE START"))
        return SM_XDEBUG_START;
    if (sm_slice_starts(line, "TRACE END"))
        return SM_XDEBUG_END;
    bool is_header = sm_slice_starts(line, "Version: ") || sm_slice_starts(line, "File format: ");
    return is_header || !line.size ? SM_XDEBUG_BLANK : SM_XDEBUG_TEXT;
}

/* The plain twin of layout.h and find_name(), for every kind of line. Leaves an entry's name in `*name`. */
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
    if (!is_timed || depth > SM_XDEBUG_MAX_LEVEL)
        return SM_XDEBUG_BROKEN;
    record->level = (unsigned)depth & SM_XDEBUG_MAX_LEVEL;
    record->number = (uint32_t)call;
    if (kind.at[0] == '1')
        return rest.at ? SM_XDEBUG_BROKEN : SM_XDEBUG_EXIT;
    *name = next_column(&rest);
    return name->size && rest.at ? SM_XDEBUG_ENTRY : SM_XDEBUG_BROKEN;
}

/* Takes the name of an ordinary entry, or else declines. */
SM_SCAN_INLINE bool find_name(const char *start, const char *end, sm_slice *name, bool is_wide)
{
    const char *block = start;
    uint64_t tabs;
    while (!(tabs = sm_scan_bytes(block, '\t', is_wide))) {
        if ((block += 64) >= end)
            return false;
    }
    *name = sm_slice_between(start, block + __builtin_ctzll(tabs));
    return name->size && sm_slice_end(*name) + 1 < end && sm_is_digit(name->at[name->size + 1]);
}

static sm_slice with_call_site(sm_slice name, const char *line_end)
{
    sm_slice rest = sm_slice_between(name.at, line_end), last = name;
    for (int column = 0; column < 5 && rest.at; column++)
        last = next_column(&rest);
    return sm_slice_between(name.at, sm_slice_end(last));
}

static bool wants_call_sites(const sm_read_options *options)
{
    return options->lines || options->events >= SM_EVENTS_FILTER;
}

static void begin_batch(sm_xdebug_lexer *lexer, sm_slice lines)
{
    sm_local_interner_begin(&lexer->sites);
    lexer->lines = lines;
    lexer->records.count = 0;
}

static sm_slice line_at(const sm_xdebug_lexer *lexer, size_t i)
{
    const char *text = lexer->lines.at;
    return sm_slice_between(i ? text + lexer->ends.at[i - 1] + 1 : text, text + lexer->ends.at[i]);
}

/* Returns an entry's name. */
__attribute__((noinline)) static sm_slice lex_plainly(sm_xdebug_lexer *lexer, size_t i)
{
    sm_xdebug_record *record = &lexer->records.at[i];
    sm_slice name = sm_slice_head(lexer->lines, 0);
    record->level = 0; /* it shares a word with the kind, and not every line has one */
    record->kind = parse_plainly(line_at(lexer, i), record, &name) & 15;
    record->columns = (uint32_t)(name.at - lexer->lines.at);
    return name;
}

/* For a line that does not have the layout of the one before. */
__attribute__((noinline)) static void lex_unlike(sm_xdebug_lexer *lexer, size_t i, sm_xdebug_layout *layout)
{
    sm_slice line = line_at(lexer, i);
    sm_xdebug_record *record = &lexer->records.at[i];
    const char *tab = memchr(line.at, '\t', line.size), *name = NULL;
    if (tab && sm_xdebug_layout_learn(layout, tab))
        name = sm_xdebug_layout_read(layout, line.at, sm_slice_end(line), record, false);
    if (name)
        record->columns = (uint32_t)(name - lexer->lines.at);
    else
        lex_plainly(lexer, i);
}

SM_SCAN_INLINE void lex_numbers(sm_xdebug_lexer *lexer, bool is_wide)
{
    const char *text = lexer->lines.at, *line = text;
    const uint32_t *ends = lexer->ends.at;
    uint32_t *entry = lexer->entries.at;
    sm_xdebug_record *record = lexer->records.at;
    sm_xdebug_layout layout = sm_xdebug_layout_none(text);
    for (size_t i = 0, count = lexer->ends.count; i < count; line = text + ends[i++] + 1, record++) {
        const char *name = sm_xdebug_layout_read(&layout, line, text + ends[i], record, is_wide);
        if (SM_UNLIKELY(!name))
            lex_unlike(lexer, i, &layout);
        else
            record->columns = (uint32_t)(name - text);
        *entry = (uint32_t)i;
        entry += record->kind == SM_XDEBUG_ENTRY;
    }
    lexer->entries.count = (size_t)(entry - lexer->entries.at);
}

/* A line that turns out to be no entry gets the empty word. */
SM_SCAN_INLINE sm_status lex_names(sm_xdebug_lexer *lexer, bool has_sites, bool is_wide)
{
    size_t count = lexer->entries.count;
    SM_TRY(SM_VEC_RESERVE(&lexer->names, count));
    SM_TRY(SM_VEC_RESERVE(&lexer->words, count));
    const uint32_t *entries = lexer->entries.at;
    sm_xdebug_record *records = lexer->records.at;
    for (size_t i = 0; i < count; i++) {
        const char *end = lexer->lines.at + lexer->ends.at[entries[i]];
        sm_slice name;
        if (SM_UNLIKELY(!find_name(lexer->lines.at + records[entries[i]].columns, end, &name, is_wide)))
            name = lex_plainly(lexer, entries[i]);
        lexer->names.at[i] = has_sites && name.size ? with_call_site(name, end) : name;
    }
    SM_TRY(sm_pool_intern_all(&lexer->sites.words, lexer->names.at, count, lexer->words.at));
    for (size_t i = 0; i < count; i++)
        records[entries[i]].word = lexer->words.at[i];
    return SM_OK;
}

SM_SCAN_INLINE sm_status lex_computerised(sm_xdebug_lexer *lexer, const sm_read_options *options,
                                          sm_slice lines, size_t *line_count, bool is_wide)
{
    begin_batch(lexer, lines);
    SM_TRY(sm_scan_newlines(lines, &lexer->ends, is_wide));
    SM_TRY(SM_VEC_RESERVE(&lexer->records, lexer->ends.count));
    SM_TRY(SM_VEC_RESERVE(&lexer->entries, lexer->ends.count));
    lex_numbers(lexer, is_wide);
    SM_TRY(lex_names(lexer, wants_call_sites(options), is_wide));
    *line_count = lexer->records.count = lexer->ends.count;
    return sm_local_interner_end(&lexer->sites);
}

SM_SCAN_WIDE static sm_status lex_wide(sm_xdebug_lexer *lexer, const sm_read_options *options, sm_slice lines,
                                       size_t *line_count)
{
    return lex_computerised(lexer, options, lines, line_count, true);
}

sm_status sm_xdebug_lex_computerised(void *state, const sm_read_options *options, sm_slice lines,
                                     size_t *line_count)
{
    return sm_scan_is_wide() ? lex_wide(state, options, lines, line_count)
                             : lex_computerised(state, options, lines, line_count, false);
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
 * It is kept as a column of the computerised form, so text with a tab is no name. */
static sm_slice human_name(sm_slice call)
{
    size_t braces = 0;
    for (size_t size = 0; size < call.size && call.at[size] != '\t'; size++) {
        char c = call.at[size];
        if (c == '(' && !braces)
            return sm_slice_head(call, size);
        braces += c == '{';
        braces -= c == '}' && braces;
    }
    return sm_slice_head(call, 0);
}

/* Any other text after a call is taken for the rest of its arguments. */
static bool ends_as_call(sm_slice line)
{
    sm_slice number;
    return sm_slice_cut_last(&line, ':', &number) && sm_parse_u64(number, &(uint64_t){0}) &&
           sm_slice_find(line, "  -> ");
}

/* Seconds with four places, and few enough to fit as microseconds. */
static bool is_human_time(sm_slice word)
{
    enum { PLACES = 4, MAX_WHOLE_DIGITS = 12 };
    if (word.size < PLACES + 2 || word.size > PLACES + 1 + MAX_WHOLE_DIGITS)
        return false;
    size_t point = word.size - PLACES - 1, digits = 0;
    for (size_t i = 0; i < word.size; i++)
        digits += sm_is_digit(word.at[i]);
    return digits == word.size - 1 && (word.at[point] == '.' || word.at[point] == ',');
}

static sm_xdebug_kind parse_human(sm_slice line, bool wants_time, sm_xdebug_record *record, sm_slice *name)
{
    sm_slice rest = line;
    sm_slice time = next_word(&rest);
    if (sm_slice_is(time, "=>"))
        return SM_XDEBUG_VALUE;
    if (!is_human_time(time) || !parse_memory(next_word(&rest), &record->memory_bytes))
        return ends_as_call(line) ? SM_XDEBUG_BROKEN : frame_kind(line);
    /* Without exits, the time cannot be charged to anyone. Only a row shows it. */
    if (wants_time && !parse_time(time, &record->time_us))
        return SM_XDEBUG_BROKEN;
    size_t indent = skip_spaces(&rest);
    if (!rest.size)
        return SM_XDEBUG_CLOSING;
    if (rest.size > 1 && (rest.at[0] == '+' || rest.at[0] == '-') && sm_is_digit(rest.at[1])) {
        next_word(&rest); /* the column that show_mem_delta adds */
        indent = skip_spaces(&rest);
    }
    if (sm_slice_starts(rest, ">=>"))
        return SM_XDEBUG_VALUE;
    record->level = (unsigned)(indent / 2) & SM_XDEBUG_MAX_LEVEL;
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

sm_status sm_xdebug_lex_human(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    sm_xdebug_lexer *lexer = state;
    begin_batch(lexer, lines);
    lines.size--;
    for (sm_slice line; sm_slice_next(&lines, '\n', &line);) {
        line = sm_slice_trim_end(line);
        sm_xdebug_record record = {0};
        sm_slice name = line;
        record.kind = parse_human(line, options->events >= SM_EVENTS_FILTER, &record, &name) & 15;
        if (record.kind == SM_XDEBUG_ENTRY) {
            sm_slice site =
                wants_call_sites(options) ? with_human_call_site(&lexer->scratch, name, line) : name;
            SM_TRY(lexer->scratch.status);
            SM_TRY(sm_pool_intern(&lexer->sites.words, site, &record.word));
        }
        SM_TRY(SM_VEC_PUSH(&lexer->records, record));
    }
    *line_count = lexer->records.count;
    return sm_local_interner_end(&lexer->sites);
}

typedef enum form { FORM_NONE, FORM_COMPUTERISED, FORM_HUMAN } form;

static bool has_fraction(sm_slice numbers)
{
    return sm_slice_find(numbers, ".") || sm_slice_find(numbers, ",");
}

static form detect_form(sm_slice head)
{
    bool has_version = false, has_start = false;
    sm_head_lines lines = {head, 0};
    for (sm_slice line, name; sm_head_next_line(&lines, &line);) {
        sm_xdebug_record record;
        sm_xdebug_kind kind = parse_plainly(line, &record, &name);
        if (kind == SM_XDEBUG_ENTRY && has_fraction(sm_slice_between(line.at, name.at)))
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
    SM_VEC_FINI(&lexer->entries);
    SM_VEC_FINI(&lexer->names);
    SM_VEC_FINI(&lexer->words);
    sm_local_interner_fini(&lexer->sites);
    sm_buffer_fini(&lexer->scratch);
}
