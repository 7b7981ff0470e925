/* heaptrack's files. A line is a letter and hexadecimal numbers:
 *
 *     v 10400 3              the versions of heaptrack and of the format
 *     s 4 main               a string; before format 3 it has no length
 *     i 55e0f0 1 2 3 1a      an address, its module, and its function, file and line; further threes are the
 *                            functions that it was inlined into
 *     t 1 0                  a trace: an address and its parent
 *     a bb8 1                a class of allocation: a size and a trace
 *     + 0                    one is allocated
 *     - 0                    one is freed
 *     c b                    the time in ms, about a hundred times a second
 *
 * Strings, addresses and traces are numbered from 1, and classes from 0. A damaged one keeps its number, so
 * that the later ones keep theirs. Stacks are trimmed as heaptrack_print trims them. */
#include <inttypes.h>

#include "base/scan.h"
#include "read/common/heap_tracker.h"
#include "read/common/lines.h"
#include "read/format.h"

enum { NEWEST_FORMAT = 3, SIZED_STRINGS_FORMAT = 3, NS_PER_MS = 1000000, MAX_CLASS = INT32_MAX };

static const sm_heap_spec spec = {.names = {"alloc_space", "alloc_objects", "inuse_space", "inuse_objects",
                                            "temporary_objects", "peak_space"}};

/* Any line but a plain allocation or free. */
typedef struct other_line {
    sm_slice text;
    size_t steps_before;
} other_line;

typedef struct lexer {
    sm_u32_vec steps; /* for the tracker */
    SM_VEC(other_line) others;
} lexer;

typedef struct address {
    size_t first_frame, end_frame; /* innermost first; operator new has none */
    bool starts_stack;
} address;

typedef struct trace {
    sm_stack_id stack;
    uint32_t site; /* plus one, once it has one */
} trace;

/* Files that were joined give a run each. */
typedef struct recording {
    uint64_t format;
    SM_VEC(sm_string_id) strings;
    SM_VEC(address) addresses;
    SM_VEC(sm_frame_id) frames;
    SM_VEC(trace) traces;
    int64_t ts; /* of the next event; each takes 1 ns, which keeps them in order between two clock lines */
    uint64_t page_bytes, most_pages;
    bool in_command, has_ended;
} recording;

typedef struct reader {
    sm_sink *sink;
    sm_heap_type type;
    sm_heap_tracker tracker;
    recording run;
} reader;

static bool take_number(sm_slice *fields, uint64_t *number)
{
    sm_slice field;
    return sm_slice_next(fields, ' ', &field) && sm_parse_hex(field, number);
}

/* Gives 0, which stands for none, if it fails. */
static bool take_index(sm_slice *fields, size_t count, uint64_t *index)
{
    bool is_known = take_number(fields, index) && *index < count;
    *index = is_known ? *index : 0;
    return is_known;
}

static bool is_header(sm_slice line, uint64_t *version, uint64_t *format)
{
    return sm_slice_skip(&line, "v ") && take_number(&line, version) && take_number(&line, format) &&
           !line.at;
}

static bool is_record(sm_slice line)
{
    return line.at[0] && strchr("vxXIASmsita+-cR", line.at[0]) && (line.size == 1 || line.at[1] == ' ');
}

static sm_evidence detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    uint64_t version, format;
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        /* The header alone could be a folded stack. */
        if (is_header(line, &version, &format))
            return version >= 0x10000 && sm_head_next_line(&lines, &line) && is_record(line) ? SM_YES : SM_NO;
    }
    return SM_NO;
}

/* Hot. Takes a class of up to seven lower-case digits, without a branch for each. */
static inline bool lex_step(const char *line, size_t size, uint32_t *step)
{
    const uint64_t ones = 0x0101010101010101U;
    if (size - 3 >= 7 || (line[0] != '+' && line[0] != '-') || line[1] != ' ')
        return false;
    unsigned unused_bits = 8 * (10 - (unsigned)size);
    uint64_t text = sm_scan_word(line + 2) << unused_bits | '0' * ones >> (64 - unused_bits);
    uint64_t digits = ((text & 0xf * ones) + (text >> 6 & ones) * 9) & 0xf * ones;
    uint64_t letters = (digits + 6 * ones) >> 4 & ones;
    bool spells_text = digits + '0' * ones + letters * ('a' - '0' - 10) == text;
    digits = (digits << 4 | digits >> 8) & 0x00ff00ff00ff00ffU;
    digits = (digits << 8 | digits >> 16) & 0x0000ffff0000ffffU;
    *step = (uint32_t)(digits << 16 | digits >> 32) * 2 + (line[0] == '-');
    return spells_text;
}

static sm_status lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    lexer *l = state;
    SM_TRY(SM_VEC_RESERVE(&l->steps, lines.size / strlen("+ 0\n") + 1));
    uint32_t *steps = l->steps.at;
    size_t count = l->others.count = 0;
    sm_scanner ends = sm_scanner_start(lines, '\n');
    for (const char *line = lines.at, *end; line < sm_slice_end(lines); line = end + 1) {
        end = sm_scanner_next(&ends);
        if (lex_step(line, (size_t)(end - line), &steps[count]))
            count++;
        else
            SM_TRY(SM_VEC_PUSH(&l->others, (other_line){sm_slice_between(line, end), count}));
    }
    l->steps.count = count;
    *line_count = count + l->others.count;
    return SM_OK;
}

static sm_status bad_unless(reader *r, bool is_good)
{
    return is_good ? SM_OK : sm_sink_damage(r->sink, &sm_damage_bad_line);
}

static sm_status read_string(reader *r, sm_slice fields)
{
    uint64_t size;
    sm_string_id string = {0};
    bool is_good = r->run.format < SIZED_STRINGS_FORMAT || take_number(&fields, &size);
    if (is_good && fields.at)
        SM_TRY(sm_profile_string(r->sink->profile, fields, &string));
    SM_TRY(SM_VEC_PUSH(&r->run.strings, string));
    return bad_unless(r, is_good);
}

static bool take_string(const reader *r, sm_slice *fields, sm_string_id *string)
{
    uint64_t index;
    bool is_known = take_index(fields, r->run.strings.count, &index);
    *string = r->run.strings.at[index];
    return is_known;
}

static bool is_operator_new(sm_slice name)
{
    if (!sm_slice_skip(&name, "operator new"))
        return false;
    sm_slice_skip(&name, "[]");
    return sm_slice_is(name, "(unsigned long)") || sm_slice_is(name, "(unsigned int)");
}

static sm_status read_address(reader *r, sm_slice fields)
{
    recording *run = &r->run;
    sm_function function = {0};
    sm_frame frame = {0};
    address added = {.first_frame = run->frames.count};
    bool is_good = take_number(&fields, &frame.address) && take_string(r, &fields, &function.module);
    do {
        uint64_t line = 0;
        sm_frame_id id;
        is_good = is_good && (!fields.at || take_string(r, &fields, &function.name));
        is_good = is_good &&
                  (!fields.at || (take_string(r, &fields, &function.file) && take_number(&fields, &line)));
        frame.line = line <= UINT32_MAX ? (uint32_t)line : 0;
        frame.inlined = is_good && fields.at;
        SM_TRY(sm_sink_frame_in(r->sink, function, frame, &id));
        SM_TRY(SM_VEC_PUSH(&run->frames, id));
    } while (frame.inlined);
    sm_slice name = sm_profile_frame_name(r->sink->profile, run->frames.at[added.first_frame]);
    added.end_frame = is_operator_new(name) ? added.first_frame : run->frames.count;
    added.starts_stack = sm_slice_is(name, "main") || sm_slice_is(name, "__libc_start_main") ||
                         sm_slice_is(name, "__static_initialization_and_destruction_0");
    SM_TRY(SM_VEC_PUSH(&run->addresses, added));
    return bad_unless(r, is_good);
}

static sm_status read_trace(reader *r, sm_slice fields)
{
    recording *run = &r->run;
    uint64_t index, parent = 0;
    bool is_good = take_index(&fields, run->addresses.count, &index) &&
                   take_index(&fields, run->traces.count, &parent) && !fields.at;
    const address *place = &run->addresses.at[index];
    sm_stack_id stack = place->starts_stack ? SM_STACK_ROOT : run->traces.at[parent].stack;
    /* Each line earns a frame or more, but an address can stand for any number. */
    sm_sink_add_budget(r->sink, 1);
    SM_TRY(sm_sink_charge(r->sink, place->end_frame - place->first_frame));
    for (size_t i = place->end_frame; i-- > place->first_frame;)
        SM_TRY(sm_profile_stack(r->sink->profile, stack, run->frames.at[i], &stack));
    SM_TRY(SM_VEC_PUSH(&run->traces, (trace){stack, 0}));
    return bad_unless(r, is_good);
}

static sm_status add_site(reader *r, trace *own)
{
    sm_event origin = sm_event_of(own->stack);
    if (!origin.stack.row) {
        SM_TRY(sm_sink_push_text(r->sink, &(sm_frame_text){0}));
        SM_TRY(sm_sink_take_stack(r->sink, SM_ROOT_FIRST, &origin.stack));
    }
    own->site = (uint32_t)r->tracker.sites.count + 1;
    return sm_heap_tracker_add_site(&r->tracker, &origin);
}

static sm_status read_class(reader *r, sm_slice fields)
{
    uint64_t size, index = 0;
    bool has_size = take_number(&fields, &size) && size <= INT64_MAX;
    bool is_good = has_size && take_index(&fields, r->run.traces.count, &index) && !fields.at;
    trace *own = &r->run.traces.at[index];
    if (!own->site)
        SM_TRY(add_site(r, own));
    SM_TRY(sm_heap_tracker_add_class(&r->tracker, has_size ? (int64_t)size : 0, own->site - 1));
    return bad_unless(r, is_good);
}

/* Moves the place past them. */
static sm_status play(reader *r, const uint32_t *steps, size_t count)
{
    for (size_t done = 0, played; done < count; done += played) {
        SM_TRY(sm_heap_tracker_play_classes(&r->tracker, steps + done, count - done, r->run.ts, &played));
        r->run.ts += (int64_t)played;
        r->run.has_ended = false;
        r->sink->place += played;
        if (done + played < count) {
            SM_TRY(sm_sink_damage(r->sink, r->run.format ? &sm_damage_bad_line : &sm_damage_stray_line));
            r->sink->place++;
            played++;
        }
    }
    return SM_OK;
}

static sm_status read_number(reader *r, char letter, sm_slice fields)
{
    recording *run = &r->run;
    uint64_t number;
    if (!take_number(&fields, &number) || (letter != 'I' && fields.at))
        return bad_unless(r, false);
    if (letter == 'I')
        run->page_bytes = number;
    else if (letter == 'R')
        run->most_pages = number > run->most_pages ? number : run->most_pages;
    else if (number > (letter == 'c' ? INT64_MAX / 2 / NS_PER_MS : MAX_CLASS))
        return bad_unless(r, false);
    else if (letter != 'c')
        return play(r, &(uint32_t){(uint32_t)number * 2 + (letter == '-')}, 1);
    else if ((int64_t)number * NS_PER_MS > run->ts)
        run->ts = (int64_t)number * NS_PER_MS;
    return SM_OK;
}

static void run_fini(reader *r)
{
    sm_heap_tracker_fini(&r->tracker);
    SM_VEC_FINI(&r->run.strings);
    SM_VEC_FINI(&r->run.addresses);
    SM_VEC_FINI(&r->run.frames);
    SM_VEC_FINI(&r->run.traces);
    r->run = (recording){0};
}

static sm_status end_run(reader *r)
{
    const recording *run = &r->run;
    sm_source *source = sm_sink_source(r->sink);
    source->duration_ns = run->ts > source->duration_ns ? run->ts : source->duration_ns;
    sm_error rss;
    sm_error_set(&rss, "%" PRIu64, run->most_pages * run->page_bytes);
    if (run->most_pages && run->page_bytes)
        SM_TRY(sm_sink_property(r->sink, "peak_rss_bytes", sm_slice_of(rss.message)));
    SM_TRY(sm_heap_tracker_finish(&r->tracker));
    return run->has_ended ? SM_OK : sm_sink_cut(r->sink);
}

static sm_status begin_run(reader *r, uint64_t version, uint64_t format)
{
    if (!format || format > NEWEST_FORMAT)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "expected heaptrack's format 1 to %d, and not %" PRIu64,
                            NEWEST_FORMAT, format);
    if (r->run.format)
        SM_TRY(end_run(r));
    run_fini(r);
    sm_sink_next_run(r->sink);
    r->run.format = format;
    SM_TRY(SM_VEC_COVER(&r->run.strings, 1));
    SM_TRY(SM_VEC_PUSH(&r->run.addresses, (address){.starts_stack = true}));
    SM_TRY(SM_VEC_COVER(&r->run.traces, 1));
    sm_error producer;
    sm_error_set(&producer, "heaptrack %u.%u.%u", (uint8_t)(version >> 16), (uint8_t)(version >> 8),
                 (uint8_t)version);
    return sm_profile_string(r->sink->profile, sm_slice_of(producer.message),
                             &sm_sink_source(r->sink)->producer);
}

static sm_status read_line(reader *r, sm_slice line)
{
    uint64_t version, format;
    if (is_header(line, &version, &format))
        return begin_run(r, version, format);
    r->run.has_ended |= sm_slice_starts(line, "# strings: ");
    if (!r->run.format || !line.size || line.at[0] == '#')
        return SM_OK;
    /* An argument of the command may have several lines. */
    if (!is_record(line))
        return bad_unless(r, r->run.in_command);
    r->run.in_command = line.at[0] == 'X';
    sm_slice fields = sm_slice_from(line, sm_slice_head(line, 2).size);
    switch (line.at[0]) {
    case 's':
        return read_string(r, fields);
    case 'i':
        return read_address(r, fields);
    case 't':
        return read_trace(r, fields);
    case 'a':
        return read_class(r, fields);
    case 'X':
        return sm_sink_property(r->sink, "command", fields);
    case 'S':
        return sm_sink_pass_over(r->sink, SM_SLICE("leak suppressions"), 1);
    case 'A':
        return SM_OK;
    case 'v':
        return bad_unless(r, false);
    case 'x':
    case 'm':
        return sm_sink_fail(
            r->sink, SM_ERR_FORMAT,
            "this is from `heaptrack --raw`, and has no names yet; where the program and its libraries "
            "are, run `heaptrack --interpret FILE` or pipe it, unpacked, through heaptrack_interpret");
    default:
        return read_number(r, line.at[0], fields);
    }
}

static sm_status join(void *state, sm_sink *sink, void *tokens)
{
    reader *r = state;
    const lexer *l = tokens;
    /* Of a line without its end, a number may have lost digits. */
    if (sink->unterminated && !r->run.has_ended)
        return SM_OK;
    size_t done = 0;
    for (size_t i = 0; i < l->others.count; i++) {
        const other_line *other = &l->others.at[i];
        SM_TRY(play(r, l->steps.at + done, other->steps_before - done));
        done = other->steps_before;
        uint64_t place = sink->place;
        SM_TRY(read_line(r, sm_lines_trim(other->text)));
        sink->place = place + 1;
    }
    return play(r, l->steps.at + done, l->steps.count - done);
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    reader *r = state;
    r->tracker = (sm_heap_tracker){r->sink = sink, .type = &r->type};
    return sm_heap_declare(sink, &spec, &r->type);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    return r->run.format
               ? end_run(r)
               : sm_sink_fail(sink, SM_ERR_FORMAT, "expected heaptrack's first line, such as \"v 10400 3\"");
}

static void reader_fini(void *state)
{
    run_fini(state);
}

static void lexer_fini(void *state)
{
    lexer *l = state;
    SM_VEC_FINI(&l->steps);
    SM_VEC_FINI(&l->others);
}

const sm_format sm_format_heaptrack = {
    .name = "heaptrack",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES | SM_DETAIL_TIMES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .lexer_size = sizeof(lexer),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_fini = lexer_fini,
    .lex = lex,
    .join = join,
};
