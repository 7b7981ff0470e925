/* Parsing the lines of `perf script`. */
#include "read/formats/perf/syntax.h"

#include "base/number.h"

/* Where the fields' order leaves a number in doubt, its width with the spaces before it decides. */
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };

typedef struct word {
    sm_slice text;
    size_t width;
} word;

static word take_first(sm_slice *text)
{
    const char *start = text->at, *end = sm_slice_end(*text), *first = start;
    while (first < end && *first == ' ')
        first++;
    const char *stop = first;
    while (stop < end && *stop != ' ')
        stop++;
    *text = sm_slice_between(stop, end);
    return (word){sm_slice_between(first, stop), (size_t)(stop - start)};
}

/* `text` has no spaces at its end, before or after. */
static word take_last(sm_slice *text)
{
    const char *end = sm_slice_end(*text);
    while (text->size && text->at[text->size - 1] != ' ')
        text->size--;
    sm_slice found = sm_slice_between(sm_slice_end(*text), end);
    *text = sm_slice_trim_end(*text);
    return (word){found, (size_t)(end - sm_slice_end(*text)) + !text->size};
}

static bool is_address(word w)
{
    return sm_parse_hex(w.text, &(uint64_t){0});
}

static bool is_count(sm_slice text, int64_t *value)
{
    return text.size && sm_is_digit(text.at[0]) && sm_parse_i64(text, value);
}

bool sm_perf_parse_time(sm_slice text, int64_t *time_ns)
{
    if (text.size < 6 || !sm_is_digit(text.at[0]) || text.at[--text.size] != ':')
        return false;
    sm_decimal value;
    if (!(memchr(text.at, '.', text.size) || memchr(text.at, ',', text.size)) ||
        sm_parse_decimal(text, 9, 0, &value))
        return false;
    *time_ns = value.digits;
    return true;
}

static bool parse_ids(sm_slice text, sm_perf_fields *fields)
{
    int64_t pid = SM_PERF_ABSENT, tid;
    sm_slice last = text;
    if ((sm_slice_cut_last(&text, '/', &last) && !sm_parse_i64(text, &pid)) || !sm_parse_i64(last, &tid))
        return false;
    fields->pid = pid;
    fields->tid = tid;
    return true;
}

static bool parse_cpu(sm_slice text, int64_t *cpu)
{
    return sm_slice_ends(text, "]") && sm_slice_skip(&text, "[") &&
           sm_parse_i64(sm_slice_head(text, text.size - 1), cpu);
}

/* What -F +misc and +tod put between the CPU and the time: "U", or a date and a time of day. */
static sm_slice without_extras(sm_slice text)
{
    sm_slice rest = text, last = take_last(&rest).text;
    if (last.size > 8 && last.at[2] == ':' && last.at[5] == ':' && sm_is_digit(last.at[0])) {
        take_last(&rest);
        text = rest;
        last = take_last(&rest).text;
    }
    bool is_mode = last.size && last.size <= 3 && rest.size && strchr("KUHGg", last.at[0]);
    if (!is_mode)
        return text;
    char before = rest.at[rest.size - 1];
    return sm_is_digit(before) || before == ']' ? rest : text;
}

/* Parses "COMM [PID/]TID [CPU]" from the right. */
static void parse_task(sm_slice text, sm_perf_header *header)
{
    sm_slice rest = text;
    sm_slice last = take_last(&rest).text;
    if (parse_cpu(last, &header->fields.cpu)) {
        text = rest;
        last = take_last(&rest).text;
    }
    header->comm = sm_slice_trim(parse_ids(last, &header->fields) ? rest : text);
}

/* Takes a one-line sample's frame off the end of `text`. With -F +addr it has the last of two addresses. */
static sm_slice cut_frame(sm_slice *text)
{
    sm_slice rest = *text, frame = sm_slice_from(*text, text->size);
    const char *first = NULL;
    while (rest.size) {
        sm_slice before = rest;
        word w = take_first(&rest);
        if (w.width >= ADDRESS_WIDTH && is_address(w)) {
            frame = before;
            first = first ? first : before.at;
        }
    }
    if (first)
        *text = sm_slice_between(text->at, first);
    return frame;
}

static void parse_after_event(sm_slice rest, sm_perf_header *header)
{
    sm_slice all = rest;
    header->frame = cut_frame(&rest);
    if (!header->frame.size && sm_slice_ends(all, ")") && is_address(take_first(&rest)))
        header->frame = all;
}

static bool is_event(sm_slice text)
{
    return text.size > 1 && text.at[text.size - 1] == ':';
}

static void parse_after_time(sm_slice rest, sm_perf_header *header)
{
    sm_slice after = rest;
    word w = take_first(&after);
    int64_t period;
    if (is_count(w.text, &period)) {
        sm_slice beyond = after;
        word next = take_first(&beyond);
        if (w.width < ADDRESS_WIDTH || is_event(next.text)) {
            header->fields.period = period;
            rest = after;
            after = beyond;
            w = next;
        }
    }
    if (is_event(w.text)) {
        header->event = sm_slice_head(w.text, w.text.size - 1);
        rest = after;
    }
    parse_after_event(rest, header);
}

static bool parse_timed(sm_slice line, sm_perf_header *header)
{
    for (sm_slice rest = line; rest.size;) {
        sm_slice before = sm_slice_between(line.at, rest.at);
        sm_slice text = take_first(&rest).text;
        if (sm_perf_parse_time(text, &header->fields.time_ns)) {
            header->time = text;
            parse_task(without_extras(before), header);
            parse_after_time(rest, header);
            return true;
        }
    }
    return false;
}

static void parse_untimed(sm_slice line, sm_perf_header *header)
{
    header->frame = cut_frame(&line);
    sm_slice task = line;
    bool is_first = true;
    for (sm_slice rest = line; rest.size; is_first = false) {
        sm_slice before = sm_slice_between(line.at, rest.at), text = take_first(&rest).text;
        /* A first word that ends in a colon is part of COMM ("sshd: user"), unless it is the only one. */
        if (is_event(text) && (!is_first || !rest.size)) {
            header->event = sm_slice_head(text, text.size - 1);
            task = before;
            break;
        }
    }
    sm_slice rest = task;
    word last = take_last(&rest);
    if (last.width >= PERIOD_WIDTH && is_count(last.text, &header->fields.period))
        task = rest;
    parse_task(task, header);
}

/* A short address in decimal digits looks like a thread id or a period; only a symbol after it tells. */
static bool is_frame_alone(sm_slice line, const sm_perf_header *header)
{
    word first = take_first(&line);
    return is_address(first) && (first.width >= ADDRESS_WIDTH - 1 ||
                                 (line.size && !header->event.size && header->fields.tid == SM_PERF_ABSENT));
}

static bool is_side_record(sm_slice line)
{
    return memchr(line.at, '_', line.size) && sm_slice_find(line, "PERF_RECORD_");
}

sm_perf_kind sm_perf_classify(sm_slice line, sm_perf_header *header)
{
    if (!line.size)
        return SM_PERF_BLANK;
    if (line.at[0] == '\t')
        return SM_PERF_CHAIN;
    if (line.at[0] == '#' || is_side_record(line))
        return SM_PERF_OTHER;

    const sm_slice none = {line.at, 0};
    *header =
        (sm_perf_header){{SM_PERF_ABSENT, SM_PERF_ABSENT, SM_PERF_ABSENT, SM_PERF_ABSENT, SM_PERF_ABSENT},
                         none,
                         none,
                         none,
                         none};
    if (parse_timed(line, header))
        return SM_PERF_HEADER;
    parse_untimed(line, header);
    const sm_perf_fields *f = &header->fields;
    bool has_task = header->comm.size || f->tid != SM_PERF_ABSENT || f->period != SM_PERF_ABSENT;
    if (header->frame.size && (has_task || header->event.size))
        return SM_PERF_HEADER;
    if ((line.at[0] == ' ' || sm_slice_starts(line, "ffff")) && is_frame_alone(line, header))
        return SM_PERF_FRAME;
    if (f->tid != SM_PERF_ABSENT || f->cpu != SM_PERF_ABSENT || f->period != SM_PERF_ABSENT)
        return SM_PERF_HEADER;
    return sm_slice_starts(line, "  ") && line.at[2] != ' ' ? SM_PERF_SOURCE : SM_PERF_BARE;
}

/* Where the '(' is that the last byte of `text` closes; NULL if there is none. */
static const char *opening_of_last_group(sm_slice text)
{
    size_t depth = 0;
    for (size_t i = sm_slice_ends(text, ")") ? text.size : 0; i--;) {
        depth += text.at[i] == ')';
        if (text.at[i] == '(' && --depth == 0)
            return text.at + i;
    }
    return NULL;
}

bool sm_perf_parse_frame(sm_slice line, sm_perf_frame *frame)
{
    line = sm_slice_trim(line);
    if (!sm_parse_hex(take_first(&line).text, &frame->address))
        return false;
    frame->module = (sm_slice){line.at, 0};
    /* An argument list follows its name without a space. */
    const char *group = opening_of_last_group(line);
    if (group && group[-1] == ' ') {
        frame->module = sm_slice_between(group + 1, sm_slice_end(line) - 1);
        line = sm_slice_between(line.at, group);
    }
    sm_slice symbol = frame->symbol = sm_slice_trim(line), offset;
    if (sm_slice_cut_last(&symbol, '+', &offset) && sm_slice_skip(&offset, "0x") &&
        sm_parse_hex(offset, &(uint64_t){0}))
        frame->symbol = symbol;
    return true;
}

/* The brackets in an operator's name pair with nothing. */
static size_t operator_size(sm_slice text)
{
    sm_slice rest = text;
    if (!sm_slice_skip(&rest, "operator"))
        return 0;
    if (!sm_slice_skip(&rest, "()")) {
        while (rest.size && rest.at[0] && strchr("<>=-*", rest.at[0]))
            rest = sm_slice_from(rest, 1);
    }
    return text.size - rest.size;
}

/* The size of the group that `text` opens, or of all of it if that never closes. */
static size_t group_size(sm_slice text)
{
    size_t depth = 0, size = 0;
    do {
        depth += text.at[size] == '(';
        depth -= text.at[size] == ')';
    } while (++size < text.size && depth);
    return size;
}

sm_slice sm_perf_cut_arguments(sm_slice symbol)
{
    size_t depth = 0;
    for (size_t at = 0, step; at < symbol.size; at += step) {
        sm_slice rest = sm_slice_from(symbol, at);
        char c = rest.at[0];
        step = c == 'o' ? operator_size(rest) : sm_slice_starts(rest, "->") ? 2 : 0;
        if (step)
            continue;
        step = 1;
        if (c == '<' || c == '[' || c == '{') {
            depth++;
        } else if (c == '>' || c == ']' || c == '}') {
            depth -= depth > 0;
        } else if (c == '(' && !depth) {
            step = group_size(rest);
            rest = sm_slice_from(rest, step);
            bool is_scope = sm_slice_starts(rest, "::") || sm_slice_starts(rest, " const::") ||
                            sm_slice_starts(rest, ".");
            if (at && !is_scope)
                return sm_slice_head(symbol, at);
        }
    }
    return symbol;
}
