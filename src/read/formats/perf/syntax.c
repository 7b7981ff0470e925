/* Parsing the lines of `perf script`. */
#include "read/formats/perf/syntax.h"

#include "base/number.h"
#include "read/formats/perf/frames.h"

/* Where the fields' order leaves a number in doubt, its width with the spaces before it decides. */
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };

typedef struct word {
    sm_slice text, rest; /* the rest is what it was taken from, without it */
    size_t width;
} word;

static word first_word(sm_slice text)
{
    const char *first = text.at, *end = sm_slice_end(text);
    while (first < end && sm_is_space(*first))
        first++;
    const char *stop = first;
    while (stop < end && !sm_is_space(*stop))
        stop++;
    return (word){sm_slice_between(first, stop), sm_slice_between(stop, end), (size_t)(stop - text.at)};
}

/* `text` has no spaces at its end, and nor has the rest. */
static word last_word(sm_slice text)
{
    size_t start = text.size;
    while (start && !sm_is_space(text.at[start - 1]))
        start--;
    sm_slice rest = sm_slice_trim_end(sm_slice_head(text, start));
    return (word){sm_slice_from(text, start), rest, text.size - rest.size + !rest.size};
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

/* What -F +misc and +tod put between the CPU and the time: "U", or a date and a time of day. */
static sm_slice without_extras(sm_slice text)
{
    word last = last_word(text);
    if (last.text.size > 8 && last.text.at[2] == ':' && last.text.at[5] == ':' &&
        sm_is_digit(last.text.at[0]))
        text = last_word(last.rest).rest;
    word mode = last_word(text);
    bool follows_number =
        mode.rest.size && (sm_is_digit(sm_slice_end(mode.rest)[-1]) || sm_slice_ends(mode.rest, "]"));
    return follows_number && mode.text.size && mode.text.size <= 3 && strchr("KUHGg", mode.text.at[0])
               ? mode.rest
               : text;
}

/* Parses "COMM [PID/]TID [CPU]" from the right. */
static void parse_task(sm_slice text, sm_perf_header *header)
{
    sm_slice cpu = last_word(text).text;
    if (sm_slice_ends(cpu, "]") && sm_slice_skip(&cpu, "[") &&
        sm_parse_i64(sm_slice_head(cpu, cpu.size - 1), &header->cpu))
        text = last_word(text).rest;
    word ids = last_word(text);
    sm_slice tid = ids.text;
    int64_t pid = SM_NULL;
    if ((!sm_slice_cut_last(&ids.text, '/', &tid) || sm_parse_i64(ids.text, &pid)) &&
        sm_parse_i64(tid, &header->tid)) {
        header->pid = pid;
        text = ids.rest;
    }
    header->comm = sm_slice_trim(text);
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

/* With -F brstacksym, the first branch follows the module or the offset without a space. `text` ends where
 * that branch's flags start. */
static sm_slice without_branch(sm_slice text)
{
    const char *path = sm_slice_find(text, " (/"), *name = sm_slice_find(text, " (["),
               *module = path && (!name || path < name) ? path : name, *offset = sm_slice_find(text, "+0x");
    if (!module)
        return offset ? sm_slice_between(text.at, offset) : last_word(text).rest;
    size_t start = (size_t)(module + 1 - text.at);
    return sm_slice_head(text, start + sm_perf_group_size(sm_slice_from(text, start)));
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
    if (branch)
        return without_branch(sm_slice_between(text.at, branch));
    for (word last; (last = last_word(text)).text.size; text = last.rest) {
        bool is_physical = is_address(last) && text.size - last.rest.size == ADDRESS_WIDTH - 1;
        bool is_cgroup = last.text.at[0] == '/' && sm_slice_ends(last.rest, ")");
        if (!is_physical && !is_cgroup && !is_page_size(last.text))
            break;
    }
    return text;
}

/* Finds a one-line sample's frame, which with -F +addr has the last of two addresses. Returns what precedes
 * the first. */
static sm_slice cut_frame(sm_slice text, sm_slice *frame)
{
    for (word w = first_word(text); w.text.size; w = first_word(w.rest)) {
        if (w.width >= ADDRESS_WIDTH && is_address(w)) {
            *frame = (sm_slice){w.rest.at - w.width, w.width + w.rest.size};
            text = sm_slice_head(text, (size_t)(frame->at - text.at));
        } else if (frame->size && (sm_slice_starts(w.text, "ABI:") || find_branch(w.text))) {
            break;
        }
    }
    *frame = frame->size ? without_last_fields(*frame) : *frame;
    return text;
}

static bool is_event(word w)
{
    return w.text.size > 1 && sm_slice_ends(w.text, ":");
}

static void parse_after_time(sm_slice rest, sm_perf_header *header)
{
    word w = first_word(rest);
    if ((w.width < ADDRESS_WIDTH || is_event(first_word(w.rest))) && is_count(w.text, &header->period)) {
        rest = w.rest;
        w = first_word(rest);
    }
    if (is_event(w)) {
        header->event = sm_slice_head(w.text, w.text.size - 1);
        rest = w.rest;
    }
    cut_frame(rest, &header->frame);
    if (!header->frame.size && sm_slice_ends(rest, ")") && is_address(first_word(rest)))
        header->frame = rest;
}

static bool parse_timed(sm_slice line, sm_perf_header *header)
{
    for (word w = first_word(line); w.text.size; w = first_word(w.rest)) {
        if (sm_perf_parse_time(w.text, &header->time_ns)) {
            header->time = w.text;
            parse_task(without_extras(sm_slice_between(line.at, w.rest.at - w.width)), header);
            parse_after_time(w.rest, header);
            return true;
        }
    }
    return false;
}

static void parse_untimed(sm_slice line, sm_perf_header *header)
{
    line = cut_frame(line, &header->frame);
    /* A first word that ends in a colon is part of COMM ("sshd: user"), unless it is the only one. */
    word w = first_word(line);
    while (w.rest.size && !is_event(w = first_word(w.rest)))
        continue;
    if (is_event(w)) {
        header->event = sm_slice_head(w.text, w.text.size - 1);
        line = sm_slice_between(line.at, w.rest.at - w.width);
    }
    word last = last_word(line);
    parse_task(last.width >= PERIOD_WIDTH && is_count(last.text, &header->period) ? last.rest : line, header);
}

/* A short address in decimal digits looks like a thread id or a period; only a symbol after it tells. If the
 * indent is lost, it takes a module or the kernel's kind of address. */
static bool is_frame_alone(sm_slice line, const sm_perf_header *header)
{
    bool may_be = line.at[0] == ' ' || sm_slice_starts(line, "ffff") || sm_slice_ends(line, ")");
    word w = first_word(line);
    return may_be && is_address(w) &&
           (w.width >= ADDRESS_WIDTH - 1 || (w.rest.size && !header->event.size && header->tid == SM_NULL));
}

/* Lines after a tab that are no frames: the code that -F brstackinsn lists, simpleperf's tracing data, and
 * the instruction or IPC below a chain. */
static bool is_listing(sm_slice line)
{
    if (!sm_slice_starts(line, "\t"))
        return false;
    word w = first_word(line);
    if (!is_address(w))
        return sm_slice_starts(line, "\t\t") || sm_slice_ends(w.text, ":") || sm_slice_ends(line, ":") ||
               sm_slice_is(w.text, "...");
    return w.text.size == 16 ? sm_slice_starts(w.rest, "\t") : sm_slice_starts(line, "\t\t") && w.width < 6;
}

sm_perf_kind sm_perf_classify(sm_slice line, sm_perf_header *header)
{
    static const sm_perf_header none = {SM_NULL, SM_NULL, SM_NULL, SM_NULL, SM_NULL,
                                        {"", 0}, {"", 0}, {"", 0}, {"", 0}};
    *header = none;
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
    /* The line that would have been blank, below a chain, may have the last fields. */
    if (line.at[0] != ' ' || sm_slice_starts(line, " 0x") ? find_branch(line) != NULL
                                                          : !without_last_fields(line).size)
        return SM_PERF_OTHER;
    bool is_indented = sm_slice_starts(line, "  ") && line.at[2] != ' ';
    parse_untimed(is_indented ? without_last_fields(line) : line, header);
    bool has_task = header->comm.size || header->tid != SM_NULL || header->period != SM_NULL;
    if (header->frame.size && (has_task || header->event.size))
        return SM_PERF_HEADER;
    if (is_frame_alone(line, header)) {
        *header = none;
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

bool sm_perf_parse_frame(sm_slice text, sm_frame_text *frame)
{
    sm_slice line = text, after, number;
    sm_slice_next(&text, '\n', &line);
    *frame = (sm_frame_text){.module = SM_SLICE("")};
    word address = first_word(sm_slice_trim_end(line));
    if (is_listing(sm_slice_trim_end(line)) || !sm_parse_hex(address.text, &frame->address))
        return false;
    line = address.rest;
    /* An argument list follows its name without a space. */
    const char *group = opening_of_last_group(line);
    if (group && sm_is_space(group[-1])) {
        frame->module = without_offset(sm_slice_between(group + 1, sm_slice_end(line) - 1));
        line = sm_slice_between(line.at, group);
    }
    frame->name = without_offset(sm_slice_trim(line));

    sm_slice source = text.at ? sm_slice_trim(without_last_fields(text)) : SM_SLICE("");
    frame->is_inlined = sm_slice_is(frame->module, "inlined") || sm_slice_ends(source, " (inlined)");
    uint64_t value;
    if (sm_slice_cut_last(&source, ':', &after) && sm_slice_next(&after, ' ', &number) &&
        sm_parse_u64(number, &value) && value <= UINT32_MAX) {
        frame->file = source;
        frame->line = (uint32_t)value;
    }
    return true;
}
