/* Lexing Xdebug traces. */
#include "read/formats/xdebug/records.h"

#include <inttypes.h>

#include "base/dates.h"
#include "base/number.h"
#include "base/scan_wide.h"
#include "read/common/lines.h"

/* Reading the numbers of a trace's line by the layout of an earlier one.
 *
 *     18 \t 897462 \t 1 \t 200.700623 \t 29107264
 *     level number    kind time          memory
 *
 * After the level, the widths and the leading digits seldom change. So two masks check a line, and all that
 * varies is four numbers of up to eight digits. The trace benchmarks spend most of their time here. */

enum { FRACTION_DIGITS = 6, MAX_LEVEL = (1 << 28) - 1 };

/* The last digits of a column, and the value of those before them. */
typedef struct digit_field {
    size_t at, size;
    int64_t base;
} digit_field;

/* Offsets and bits count from the tab after the level. */
typedef struct line_layout {
    const char *model;
    uint64_t digits; /* bytes that can be any digit */
    uint64_t fixed;  /* bytes that must be the model's */
    digit_field number, fraction, memory;
    size_t kind_at, end;
} line_layout;

static inline uint64_t field_bits(digit_field field)
{
    return ((1ULL << field.size) - 1) << field.at;
}

/* For a column of 1 to 16 digits. */
static inline digit_field field_of(const char *text, unsigned at, unsigned size)
{
    if (size <= 8)
        return (digit_field){at, size, 0};
    return (digit_field){at + size - 8, 8, sm_scan_number(text + at, size - 8) * 100000000LL};
}

/* Makes `text` the model, if its columns are as Xdebug writes them. */
static inline bool learn_layout(line_layout *layout, const char *text)
{
    enum { MAX_BYTES = 48, US_PER_S = 1000000 };
    uint64_t stops = (~sm_scan_digits(text, false) | UINT64_MAX << MAX_BYTES) & ~1ULL;
    unsigned number_end = sm_scan_take(&stops), kind_end = sm_scan_take(&stops), point = sm_scan_take(&stops);
    unsigned time_end = sm_scan_take(&stops), end = sm_scan_take(&stops);
    unsigned number_size = number_end - 1, seconds_size = point - kind_end - 1,
             memory_size = end - time_end - 1;
    if (number_size - 1 >= 16 || kind_end != number_end + 2 || seconds_size - 1 >= 8 ||
        time_end != point + 1 + FRACTION_DIGITS || memory_size - 1 >= 16 || end >= MAX_BYTES)
        return false;
    if (text[0] != '\t' || text[number_end] != '\t' || text[kind_end] != '\t' ||
        (text[point] != '.' && text[point] != ',') || text[time_end] != '\t')
        return false;
    layout->model = text;
    layout->number = field_of(text, 1, number_size);
    layout->kind_at = number_end + 1;
    layout->fraction = (digit_field){point + 1, FRACTION_DIGITS,
                                     (int64_t)sm_scan_number(text + kind_end + 1, seconds_size) * US_PER_S};
    layout->memory = field_of(text, time_end + 1, memory_size);
    layout->end = end;
    layout->digits = field_bits(layout->number) | 1ULL << layout->kind_at | field_bits(layout->fraction) |
                     field_bits(layout->memory);
    layout->fixed = ((1ULL << end) - 1) & ~layout->digits;
    return true;
}

/* Takes an entry or an exit up to its memory, and returns what follows the tab after that; or declines with
 * NULL. Entries and exits alternate at random, so nothing branches on the kind. */
SM_SCAN_INLINE const char *read_by_layout(const line_layout *layout, const char *line, const char *end,
                                          sm_xdebug_record *record, bool is_wide)
{
    uint64_t digits = sm_scan_digits(line, is_wide);
    unsigned level_size = (unsigned)__builtin_ctzll(~digits | 1U << 8);
    const char *text = line + level_size, *stop = text + layout->end;
    if (SM_UNLIKELY(!level_size || (layout->digits & ~(digits >> level_size)) ||
                    (layout->fixed & ~sm_scan_same(text, layout->model, is_wide))))
        return NULL;
    unsigned kind = (unsigned)(text[layout->kind_at] - '0');
    bool is_tab = *stop == '\t', is_end = stop + (*stop == '\r') == end;
    if (SM_UNLIKELY((1U << kind & (is_tab << SM_XDEBUG_ENTRY | is_end << SM_XDEBUG_EXIT)) == 0))
        return NULL;

    const uint64_t fields[4] = {sm_scan_field(line, level_size),
                                sm_scan_field(text + layout->number.at, (unsigned)layout->number.size),
                                sm_scan_field(text + layout->fraction.at, FRACTION_DIGITS),
                                sm_scan_field(text + layout->memory.at, (unsigned)layout->memory.size)};
    struct {
        uint32_t level, number, fraction, memory;
    } values;
    sm_scan_four_numbers(fields, &values);
    record->time_us = layout->fraction.base + values.fraction;
    record->memory_bytes = layout->memory.base + values.memory;
    record->number = (uint32_t)layout->number.base + values.number;
    record->level = values.level & MAX_LEVEL;
    record->kind = kind & 1;
    return stop + 1;
}

static sm_slice next_column(sm_slice *rest)
{
    sm_slice column = SM_SLICE("");
    sm_slice_next(rest, '\t', &column);
    return column;
}

sm_xdebug_columns sm_xdebug_split(sm_slice text)
{
    sm_slice rest = text;
    sm_slice_next(&text, '\n', &rest);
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

int64_t sm_xdebug_start_ns(sm_slice line)
{
    return sm_slice_skip(&line, "TRACE START [") ? sm_parse_date_ns(line) / SM_NS_PER_S * SM_NS_PER_S : 0;
}

static sm_xdebug_kind frame_kind(sm_slice line, sm_xdebug_record *record)
{
    line = sm_lines_trim(line);
    if (sm_slice_starts(line, "TRACE START")) {
        record->time_us = sm_xdebug_start_ns(line) / 1000;
        return SM_XDEBUG_START;
    }
    if (sm_slice_starts(line, "TRACE END"))
        return SM_XDEBUG_END;
    bool is_header = sm_slice_starts(line, "Version: ") || sm_slice_starts(line, "File format: ");
    return is_header || !line.size ? SM_XDEBUG_BLANK : SM_XDEBUG_TEXT;
}

/* The plain twin of read_by_layout() and find_name(), for every kind of line. Leaves an entry's name in
 * `*name`. */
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
        return frame_kind(line, record);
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

/* Takes the name of an ordinary entry, or else declines. */
static inline bool find_name(const char *start, const char *end, sm_slice *name)
{
    sm_scanner tabs = sm_scanner_start(sm_slice_between(start, end), '\t');
    *name = sm_slice_between(start, sm_scanner_next(&tabs));
    return name->size && sm_slice_end(*name) + 1 < end && sm_is_digit(name->at[name->size + 1]);
}

static sm_slice with_call_site(sm_slice name, const char *line_end)
{
    sm_scanner tabs = sm_scanner_start(sm_slice_between(name.at, line_end), '\t');
    for (int column = 0; column < 4; column++)
        sm_scanner_next(&tabs);
    return sm_slice_between(name.at, sm_scanner_next(&tabs));
}

static bool wants_call_sites(const sm_read_options *options)
{
    return options->lines || options->events >= SM_EVENTS_FILTER;
}

static sm_slice line_at(const sm_xdebug_lexer *lexer, size_t i)
{
    const char *text = lexer->lines.at;
    return sm_slice_between(i ? text + lexer->ends.at[i - 1] + 1 : text, text + lexer->ends.at[i]);
}

/* Finds the lines of a batch, and makes room for their records. */
SM_SCAN_INLINE sm_status begin_batch(sm_xdebug_lexer *lexer, sm_slice lines, size_t *line_count, bool is_wide)
{
    sm_local_interner_begin(&lexer->sites);
    lexer->lines = lines;
    SM_TRY(sm_scan_newlines(lines, &lexer->ends, is_wide));
    *line_count = lexer->ends.count;
    return SM_VEC_RESERVE(&lexer->records, lexer->ends.count);
}

/* Returns an entry's name. */
__attribute__((noinline)) static sm_slice lex_plainly(sm_xdebug_lexer *lexer, size_t i)
{
    sm_xdebug_record *record = &lexer->records.at[i];
    sm_slice name = sm_slice_head(lexer->lines, 0);
    record->level = 0; /* it shares a word with the kind, and not every line has one */
    record->kind = parse_plainly(line_at(lexer, i), record, &name) & 15;
    return name;
}

/* For a line that does not have the layout of the one before. Returns where an entry's name starts. */
__attribute__((noinline)) static const char *lex_unlike(sm_xdebug_lexer *lexer, size_t i, line_layout *layout)
{
    sm_slice line = line_at(lexer, i);
    const char *tab = memchr(line.at, '\t', line.size), *name = NULL;
    if (tab && learn_layout(layout, tab))
        name = read_by_layout(layout, line.at, sm_slice_end(line), &lexer->records.at[i], false);
    return name ? name : lex_plainly(lexer, i).at;
}

/* Returns the number of entries. */
SM_SCAN_INLINE size_t lex_numbers(sm_xdebug_lexer *lexer, bool is_wide)
{
    const char *text = lexer->lines.at, *line = text;
    const uint32_t *ends = lexer->ends.at;
    uint32_t *entry = lexer->entries.at;
    sm_xdebug_record *record = lexer->records.at;
    line_layout layout = {.model = text, .digits = UINT64_MAX}; /* no line has this one */
    for (size_t i = 0, count = lexer->ends.count; i < count; line = text + ends[i++] + 1, record++) {
        const char *name = read_by_layout(&layout, line, text + ends[i], record, is_wide);
        if (SM_UNLIKELY(!name))
            name = lex_unlike(lexer, i, &layout);
        record->columns = (uint32_t)(name - text);
        *entry = (uint32_t)i;
        entry += record->kind == SM_XDEBUG_ENTRY;
    }
    return (size_t)(entry - lexer->entries.at);
}

/* Takes the numbers of all lines, and then the names of the entries. A line that turns out to be no entry
 * gets the empty word. */
SM_SCAN_INLINE sm_status lex_computerised(sm_xdebug_lexer *lexer, bool has_sites, sm_slice lines,
                                          size_t *line_count, bool is_wide)
{
    SM_TRY(begin_batch(lexer, lines, line_count, is_wide));
    SM_TRY(SM_VEC_RESERVE(&lexer->entries, lexer->ends.count));
    size_t count = lex_numbers(lexer, is_wide);
    SM_TRY(SM_VEC_RESERVE(&lexer->names, count));
    SM_TRY(SM_VEC_RESERVE(&lexer->words, count));
    const uint32_t *entries = lexer->entries.at;
    sm_xdebug_record *records = lexer->records.at;
    for (size_t i = 0; i < count; i++) {
        const char *end = lexer->lines.at + lexer->ends.at[entries[i]];
        sm_slice name;
        if (SM_UNLIKELY(!find_name(lexer->lines.at + records[entries[i]].columns, end, &name)))
            name = lex_plainly(lexer, entries[i]);
        lexer->names.at[i] = has_sites && name.size ? with_call_site(name, end) : name;
    }
    SM_TRY(sm_pool_intern_all(&lexer->sites.words, lexer->names.at, count, lexer->words.at));
    for (size_t i = 0; i < count; i++)
        records[entries[i]].word = lexer->words.at[i];
    return sm_local_interner_end(&lexer->sites);
}

SM_SCAN_WIDE static sm_status lex_wide(sm_xdebug_lexer *lexer, bool has_sites, sm_slice lines, size_t *count)
{
    return lex_computerised(lexer, has_sites, lines, count, true);
}

sm_status sm_xdebug_lex_computerised(void *state, const sm_read_options *options, sm_slice lines,
                                     size_t *line_count)
{
    return sm_scan_is_wide() ? lex_wide(state, wants_call_sites(options), lines, line_count)
                             : lex_computerised(state, wants_call_sites(options), lines, line_count, false);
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

/* Takes the ":12" off the end of a call. */
static bool cut_line_number(sm_slice *call, uint64_t *number)
{
    sm_slice digits;
    return sm_slice_cut_last(call, ':', &digits) && sm_parse_u64(digits, number);
}

/* Any other text after a call is taken for the rest of its arguments. */
static bool ends_as_call(sm_slice line)
{
    return cut_line_number(&line, &(uint64_t){0}) && sm_slice_find(line, "  -> ");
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
        return ends_as_call(line) ? SM_XDEBUG_BROKEN : frame_kind(line, record);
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
    record->level = (unsigned)(indent / 2) & MAX_LEVEL;
    *name = sm_slice_skip(&rest, "-> ") ? human_name(rest) : SM_SLICE("");
    return name->size ? SM_XDEBUG_ENTRY : SM_XDEBUG_BROKEN;
}

/* Spells the name and the call site as the computerised form's columns. `rest` is "(arguments) file". */
static sm_slice with_human_call_site(sm_buffer *columns, sm_slice name, sm_slice rest, uint64_t line)
{
    /* Arguments can hold ") " as well, and so can the name of evaluated code, "f.php(3) : eval()'d code". */
    for (size_t at = rest.size; at-- > 2;) {
        if (rest.at[at - 2] == ')' && rest.at[at - 1] == ' ' && rest.at[at] != ':') {
            columns->count = 0;
            sm_buffer_printf(columns, "%.*s\t1\t\t%.*s\t%" PRIu64, SM_SLICE_ARGS(name),
                             SM_SLICE_ARGS(sm_slice_from(rest, at)), line);
            return sm_buffer_slice(columns);
        }
    }
    return name;
}

static sm_xdebug_switch switch_of(sm_slice name)
{
    return sm_slice_is(name, "Fiber->start")                                         ? SM_XDEBUG_STARTS
           : sm_slice_is(name, "Fiber::suspend")                                     ? SM_XDEBUG_SUSPENDS
           : sm_slice_is(name, "Fiber->resume") || sm_slice_is(name, "Fiber->throw") ? SM_XDEBUG_RESUMES
                                                                                     : SM_XDEBUG_NO_SWITCH;
}

sm_status sm_xdebug_lex_human(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    sm_xdebug_lexer *lexer = state;
    SM_TRY(begin_batch(lexer, lines, line_count, false));
    for (size_t i = 0; i < lexer->ends.count; i++) {
        sm_slice line = sm_slice_trim_end(line_at(lexer, i)), name = line, file;
        sm_xdebug_record *record = &lexer->records.at[i];
        *record = (sm_xdebug_record){0};
        record->kind = parse_human(line, options->events >= SM_EVENTS_FILTER, record, &name) & 15;
        if (record->kind != SM_XDEBUG_ENTRY)
            continue;
        record->clues.fiber_switch = switch_of(name) & 3;
        sm_slice rest = sm_slice_between(sm_slice_end(name), sm_slice_end(line));
        uint64_t number;
        bool has_site = cut_line_number(&rest, &number);
        if (has_site && wants_call_sites(options))
            name = with_human_call_site(&lexer->scratch, name, rest, number);
        if (has_site && sm_slice_cut_last(&rest, ' ', &file)) {
            record->clues.file_hash = (uint32_t)sm_hash_bytes(file.at, file.size);
            record->clues.line = number & 0x3fffffff;
        }
        SM_TRY(lexer->scratch.status);
        SM_TRY(sm_pool_intern(&lexer->sites.words, name, &record->word));
    }
    return sm_local_interner_end(&lexer->sites);
}

static bool has_fraction(sm_slice numbers)
{
    return sm_slice_find(numbers, ".") || sm_slice_find(numbers, ",");
}

/* The first entry tells the form. A trace without any has its header. */
static sm_evidence detect(sm_slice head, bool is_human)
{
    bool has_version = false, has_start = false;
    sm_head_lines lines = {head, 0};
    for (sm_slice line, name; sm_head_next_line(&lines, &line);) {
        sm_xdebug_record record;
        if (sm_is_digit(line.at[0]) && parse_plainly(line, &record, &name) == SM_XDEBUG_ENTRY &&
            has_fraction(sm_slice_between(line.at, name.at)))
            return is_human ? SM_NO : SM_YES;
        if (sm_is_digit(sm_slice_trim(line).at[0]) &&
            parse_human(line, false, &record, &name) == SM_XDEBUG_ENTRY)
            return is_human ? SM_YES : SM_NO;
        has_version |= sm_slice_starts(line, "Version: ");
        has_start |=
            sm_slice_starts(line, "TRACE START [") || (has_version && sm_slice_starts(line, "File format: "));
    }
    return has_start && has_version != is_human ? SM_YES : SM_NO;
}

sm_evidence sm_xdebug_detect_computerised(sm_slice head)
{
    return detect(head, false);
}

sm_evidence sm_xdebug_detect_human(sm_slice head)
{
    return detect(head, true);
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
