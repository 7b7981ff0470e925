/* Parsing the lines of `perf script`. */
#include "read/formats/perf/syntax.h"

#include "base/number.h"
#include "read/formats/perf/frames.h"

/* Where the fields' order leaves a number in doubt, its width with the spaces before it decides. */
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };

typedef struct word {
    sm_slice text;
    size_t width;
} word;

static word take_first(sm_slice *text)
{
    const char *start = text->at, *end = sm_slice_end(*text), *first = start;
    while (first < end && sm_is_space(*first))
        first++;
    const char *stop = first;
    while (stop < end && !sm_is_space(*stop))
        stop++;
    *text = sm_slice_between(stop, end);
    return (word){sm_slice_between(first, stop), (size_t)(stop - start)};
}

/* `text` has no spaces at its end, before or after. */
static word take_last(sm_slice *text)
{
    const char *end = sm_slice_end(*text);
    while (text->size && !sm_is_space(text->at[text->size - 1]))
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
    /* Early versions of simpleperf, which put a tab here, leave out the microseconds' leading zeros. */
    const char *point = sm_slice_end(text)[1] == '\t' ? memchr(text.at, '.', text.size) : NULL;
    if (point && sm_slice_end(text) - point < 7) {
        int64_t fraction = *time_ns % 1000000000;
        *time_ns += fraction / sm_power_of_ten((unsigned)(7 - (sm_slice_end(text) - point))) - fraction;
    }
    return true;
}

static bool parse_ids(sm_slice text, sm_perf_header *header)
{
    int64_t pid = SM_NULL, tid;
    sm_slice last = text;
    if ((sm_slice_cut_last(&text, '/', &last) && !sm_parse_i64(text, &pid)) || !sm_parse_i64(last, &tid))
        return false;
    header->pid = pid;
    header->tid = tid;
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
    if (parse_cpu(last, &header->cpu)) {
        text = rest;
        last = take_last(&rest).text;
    }
    header->comm = sm_slice_trim(parse_ids(last, header) ? rest : text);
}

/* Where the flags of a branch start, as in "0x4010/0x4020/P/-/-/3"; or NULL. */
static const char *find_branch(sm_slice text)
{
    const char *end = sm_slice_end(text);
    for (const char *at = text.at; (at = memchr(at, '/', (size_t)(end - at))) && end - at > 6; at++) {
        if (at[2] == '/' && at[4] == '/' && at[6] == '/' && strchr("PM-", at[1]) && strchr("X-", at[3]) &&
            strchr("A-", at[5]))
            return at;
    }
    return NULL;
}

static bool is_page_size(sm_slice text)
{
    return sm_slice_is(text, "N/A") || (text.size > 1 && strchr("BKMGT", text.at[text.size - 1]) &&
                                        is_count(sm_slice_head(text, text.size - 1), &(int64_t){0}));
}

/* Cuts off the fields that follow a sample's frames: registers, branches, the instruction, the physical
 * address, page sizes and IPC. They are at the end of its only line, of its source line, or on their own. */
static sm_slice without_last_fields(sm_slice text)
{
    static const char *const marks[] = {" ABI:", " ilen: ", " insn: ", "\t IPC: ", "\t\t"};
    bool may_have_marks = !sm_slice_ends(text, ")") || memchr(text.at, '\t', text.size);
    for (size_t i = 0; may_have_marks && i < SM_COUNT(marks); i++) {
        const char *mark = sm_slice_find(text, marks[i]);
        text = sm_slice_trim_end(mark ? sm_slice_between(text.at, mark) : text);
    }
    if (sm_slice_ends(text, ")"))
        return text;
    const char *branch = find_branch(text);
    if (branch) {
        text = sm_slice_between(text.at, branch);
        /* With -F brstacksym, the first branch follows the module or the offset without a space. */
        const char *path = sm_slice_find(text, " (/"), *name = sm_slice_find(text, " (["),
                   *module = path && (!name || path < name) ? path : name,
                   *offset = sm_slice_find(text, "+0x");
        if (module)
            return sm_slice_between(text.at,
                                    module + 1 + sm_perf_group_size(sm_slice_between(module + 1, branch)));
        if (offset)
            return sm_slice_between(text.at, offset);
        take_last(&text);
        return text;
    }
    for (sm_slice rest = text; text.size; text = rest) {
        word last = take_last(&rest);
        bool is_physical = is_address(last) && text.size - rest.size == ADDRESS_WIDTH - 1;
        bool is_cgroup = last.text.at[0] == '/' && sm_slice_ends(rest, ")");
        if (!is_physical && !is_cgroup && !is_page_size(last.text))
            break;
    }
    return text;
}

/* Takes a one-line sample's frame off the end of `text`. With -F +addr it has the last of two addresses. */
static sm_slice cut_frame(sm_slice *text)
{
    sm_slice rest = *text, frame = sm_slice_from(*text, text->size);
    while (rest.size) {
        sm_slice before = rest;
        word w = take_first(&rest);
        if (w.width >= ADDRESS_WIDTH && is_address(w)) {
            *text = frame.size ? *text : sm_slice_between(text->at, before.at);
            frame = before;
        } else if (frame.size && (sm_slice_starts(w.text, "ABI:") || find_branch(w.text))) {
            break;
        }
    }
    return frame.size ? without_last_fields(frame) : frame;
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
            header->period = period;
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
        if (sm_perf_parse_time(text, &header->time_ns)) {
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
    if (last.width >= PERIOD_WIDTH && is_count(last.text, &header->period))
        task = rest;
    parse_task(task, header);
}

/* A short address in decimal digits looks like a thread id or a period; only a symbol after it tells. If the
 * indent is lost, it takes a module or the kernel's kind of address. */
static bool is_frame_alone(sm_slice line, const sm_perf_header *header)
{
    bool may_be = line.at[0] == ' ' || sm_slice_starts(line, "ffff") || sm_slice_ends(line, ")");
    word first = take_first(&line);
    return may_be && is_address(first) &&
           (first.width >= ADDRESS_WIDTH - 1 || (line.size && !header->event.size && header->tid == SM_NULL));
}

/* Lines after a tab that are no frames: the code that -F brstackinsn lists, simpleperf's tracing data, and
 * the instruction or IPC below a chain. */
static bool is_listing(sm_slice line)
{
    sm_slice rest = line;
    word first = take_first(&rest);
    if (!sm_slice_starts(line, "\t"))
        return false;
    if (!is_address(first))
        return sm_slice_starts(line, "\t\t") || sm_slice_ends(first.text, ":") || sm_slice_ends(line, ":") ||
               sm_slice_is(first.text, "...");
    return first.text.size == 16 ? sm_slice_starts(rest, "\t")
                                 : sm_slice_starts(line, "\t\t") && first.width < 6;
}

/* Whether the line that would have been blank, below a chain, has only the last fields. */
static bool is_last_fields(sm_slice line)
{
    if (line.at[0] != ' ' || sm_slice_starts(line, " 0x"))
        return find_branch(line);
    return !without_last_fields(line).size;
}

sm_perf_kind sm_perf_classify(sm_slice line, sm_perf_header *header)
{
    *header = sm_perf_no_header();
    if (!line.size)
        return SM_PERF_BLANK;
    /* Older versions of simpleperf put the tab after the address. */
    if (line.at[0] == '\t' ||
        (line.size > 16 && line.at[16] == '\t' && sm_slice_end(sm_perf_address(line)) == line.at + 16)) {
        header->frame = line;
        return is_listing(line) ? SM_PERF_OTHER : SM_PERF_CHAIN;
    }
    if (line.at[0] == '#' || (line.at[0] == '|' && line.size > 1 && sm_is_digit(line.at[1])) ||
        (memchr(line.at, '_', line.size) && sm_slice_find(line, "PERF_RECORD_")))
        return SM_PERF_OTHER;
    if (parse_timed(line, header))
        return sm_slice_is(header->event, "metric") ? SM_PERF_OTHER : SM_PERF_HEADER;
    if (is_last_fields(line))
        return SM_PERF_OTHER;
    bool is_indented = sm_slice_starts(line, "  ") && line.at[2] != ' ';
    parse_untimed(is_indented ? without_last_fields(line) : line, header);
    bool has_task = header->comm.size || header->tid != SM_NULL || header->period != SM_NULL;
    if (header->frame.size && (has_task || header->event.size))
        return SM_PERF_HEADER;
    if (is_frame_alone(line, header)) {
        header->frame = without_last_fields(line);
        return SM_PERF_FRAME;
    }
    if (header->tid != SM_NULL || header->cpu != SM_NULL || header->period != SM_NULL)
        return SM_PERF_HEADER;
    return is_indented ? SM_PERF_SOURCE : SM_PERF_BARE;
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

static sm_slice without_offset(sm_slice text)
{
    sm_slice before = text, offset;
    bool has_one = sm_slice_cut_last(&before, '+', &offset) && sm_slice_skip(&offset, "0x") &&
                   sm_parse_hex(offset, &(uint64_t){0});
    return has_one ? before : text;
}

bool sm_perf_parse_frame(sm_slice line, sm_frame_text *frame)
{
    line = sm_slice_trim_end(line);
    *frame = (sm_frame_text){.module = SM_SLICE("")};
    if (is_listing(line) || !sm_parse_hex(take_first(&line).text, &frame->address))
        return false;
    /* An argument list follows its name without a space. */
    const char *group = opening_of_last_group(line);
    if (group && sm_is_space(group[-1])) {
        frame->module = without_offset(sm_slice_between(group + 1, sm_slice_end(line) - 1));
        frame->is_inlined = sm_slice_is(frame->module, "inlined");
        line = sm_slice_between(line.at, group);
    }
    frame->name = without_offset(sm_slice_trim(line));
    return true;
}

void sm_perf_parse_source(sm_slice line, sm_frame_text *frame)
{
    sm_slice after, number;
    uint64_t value;
    line = sm_slice_trim(without_last_fields(line));
    frame->is_inlined |= sm_slice_ends(line, " (inlined)");
    if (sm_slice_cut_last(&line, ':', &after) && sm_slice_next(&after, ' ', &number) &&
        sm_parse_u64(number, &value) && value <= UINT32_MAX) {
        frame->file = line;
        frame->line = (uint32_t)value;
    }
}
