/* `perf script` text: putting its lines, which syntax.h describes, together into samples. */
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/perf/chains.h"
#include "read/formats/perf/frames.h"
#include "read/formats/perf/metrics.h"
#include "read/formats/perf/syntax.h"

static const sm_damage_kind open_end = {
    "open_end", "no blank line follows the last sample, so its stack may be cut short; it was counted", true};
static const sm_damage_kind lost_samples = {
    "lost_samples", "perf lost samples while it recorded; a larger `perf record -m` helps", true};

/* What the start of a file has, and so is expected of the rest. */
typedef struct shape {
    bool has_headers, has_times, has_periods, has_chains, has_modules, closes_chains;
    bool has_event; /* the one that was asked for */
} shape;

enum { CPU, EVENT, PERIOD, VALUES };

typedef struct reader {
    shape shape;
    sm_sample_type *certain, *doubtful; /* for the shards; the second is a title if it comes first */
    sm_perf_metrics metrics;            /* belongs to route() */
} reader;

typedef struct sample {
    sm_perf_kind opened_by; /* SM_PERF_BLANK if no sample is open */
    bool has_chain;
    bool is_orphaned; /* frames without a header are being skipped */
    uint64_t line;
    uint64_t blank_line; /* the last, if a blank line follows each of its lines; otherwise 0 */
} sample;

/* One that waits for its stack. */
typedef struct closed_sample {
    const sm_sample_type *type;
    uint64_t line;
    sm_event event;
    int64_t values[VALUES];
    sm_perf_closed_chain chain;
} closed_sample;

typedef struct lexer {
    const reader *reader;
    sm_sink *sink;
    sm_perf_chains chains;
    sample sample;
    SM_VEC(closed_sample) closed;

    sm_perf_header header; /* of the open sample, or the last */
    sm_slice header_line;  /* empty unless the next header may be taken for its like */
    bool is_interned;      /* the rest are that header's */
    sm_frame_id root;
    sm_labels_id labels;
    sm_string_id event;
} lexer;

static void forget_sample(lexer *l)
{
    l->sample = (sample){.opened_by = SM_PERF_BLANK};
    l->chains.chain.count = 0;
}

/* NULL if the sample is not to be believed: a header of only a name and a number could be any text. */
static const sm_sample_type *type_of_sample(const lexer *l)
{
    const reader *r = l->reader;
    bool is_header = l->sample.opened_by == SM_PERF_HEADER;
    if (l->chains.chain.count || l->header.time_ns != SM_NULL || (is_header && l->header.event.size))
        return r->certain;
    return is_header && !r->shape.has_modules && !r->shape.has_times ? r->doubtful : NULL;
}

static sm_status report_closed(lexer *l)
{
    uint64_t place = l->sink->place;
    for (size_t i = 0; i < l->closed.count; i++) {
        closed_sample *s = &l->closed.at[i];
        l->sink->place = s->line;
        SM_TRY(sm_perf_chains_stack(&l->chains, l->sink, &s->chain, &s->event.stack));
        SM_TRY(sm_sink_sample(l->sink, s->type, &s->event, s->values));
    }
    l->closed.count = 0;
    l->sink->place = place;
    return SM_OK;
}

static sm_status report_damage(lexer *l, const sm_damage_kind *kind)
{
    SM_TRY(report_closed(l));
    return sm_sink_damage(l->sink, kind);
}

static sm_status keep_sample(lexer *l, const sm_sample_type *type)
{
    const sm_perf_header *h = &l->header;
    if (!l->is_interned) {
        SM_TRY(sm_perf_root_frame(l->sink, h->comm, h->pid, h->tid, &l->root));
        SM_TRY(sm_profile_string(l->sink->profile, h->event, &l->event));
        SM_TRY(SM_SINK_LABELS(l->sink, &l->labels, SM_NUMBER_LABEL("pid", h->pid),
                              SM_NUMBER_LABEL("tid", h->tid), SM_NUMBER_LABEL("cpu_id", h->cpu),
                              SM_TEXT_LABEL("thread", h->comm)));
        l->is_interned = true;
    }
    closed_sample s = {type,
                       l->sample.line,
                       {h->time_ns, h->pid, h->tid, .labels = l->labels},
                       .values = {h->cpu, l->event.row, h->period}};
    SM_TRY(sm_perf_chains_close(&l->chains, l->sink, l->root, sm_slice_starts(h->comm, "java"), &s.chain));
    return SM_VEC_PUSH(&l->closed, s);
}

static sm_status close_sample(lexer *l)
{
    if (l->sample.opened_by != SM_PERF_BLANK) {
        const sm_sample_type *type = type_of_sample(l);
        uint64_t place = l->sink->place;
        l->sink->place = l->sample.line;
        SM_TRY(type ? keep_sample(l, type) : report_damage(l, &sm_damage_stray_line));
        l->sink->place = place;
    }
    forget_sample(l);
    return SM_OK;
}

static sm_status open_sample(lexer *l, sm_perf_kind kind, const sm_perf_header *header, sm_slice line)
{
    SM_TRY(close_sample(l));
    l->sample = (sample){kind, .has_chain = kind == SM_PERF_CHAIN, .line = l->sink->place};
    l->header = *header;
    l->header_line = sm_slice_head(line, header->time.size && !header->frame.size ? SIZE_MAX : 0);
    l->is_interned = false;
    return SM_OK;
}

/* Most headers differ from the one before only in their time. */
static bool repeats_header(const lexer *l, sm_slice line, int64_t *time_ns)
{
    if (!line.size || line.size != l->header_line.size)
        return false;
    size_t start = (size_t)(l->header.time.at - l->header_line.at), end = start + l->header.time.size;
    return memcmp(line.at, l->header_line.at, start) == 0 &&
           sm_slice_equal(sm_slice_from(line, end), sm_slice_from(l->header_line, end)) &&
           sm_perf_parse_time((sm_slice){line.at + start, l->header.time.size}, time_ns);
}

static sm_status add_frame(lexer *l, sm_slice frame)
{
    sm_status status = sm_perf_chains_add(&l->chains, l->sink->place - 1, frame);
    if (status != SM_ERR_FORMAT)
        return status;
    return report_damage(l, l->chains.chain.count ? &sm_damage_bad_line : &sm_damage_stray_line);
}

static sm_status read_frame(lexer *l, sm_perf_kind kind, sm_slice frame)
{
    sample *s = &l->sample;
    if (s->opened_by == SM_PERF_BLANK && l->reader->shape.has_headers) {
        bool is_reported = s->is_orphaned;
        s->is_orphaned = true;
        bool is_frame = l->chains.sites.at[l->sink->place - 1];
        return is_reported ? SM_OK : report_damage(l, is_frame ? &sm_damage_bad_line : &sm_damage_stray_line);
    }
    if (s->opened_by == SM_PERF_BLANK || s->opened_by == SM_PERF_FRAME) {
        sm_perf_header none = sm_perf_no_header();
        SM_TRY(open_sample(l, kind, &none, frame));
    } else if (!s->has_chain) {
        s->has_chain = true;
        l->chains.chain.count = 0; /* what looked like a frame in the header was another field */
    }
    return add_frame(l, frame);
}

/* Line ends converted twice leave a blank after every line, and then it takes two to end a sample. */
static sm_status read_blank(lexer *l)
{
    sample *s = &l->sample;
    uint64_t line = l->sink->place;
    bool is_spacing = s->blank_line
                          ? line > s->blank_line + 1
                          : s->opened_by == SM_PERF_HEADER && !l->chains.chain.count && line == s->line + 1;
    s->blank_line = line;
    return is_spacing ? SM_OK : close_sample(l);
}

static sm_status read_line(lexer *l, sm_slice untrimmed)
{
    sm_slice line = sm_lines_trim(untrimmed);
    sm_perf_header header;
    if (repeats_header(l, line, &header.time_ns)) {
        SM_TRY(close_sample(l));
        l->sample = (sample){SM_PERF_HEADER, .line = l->sink->place};
        l->header.time_ns = header.time_ns;
        return SM_OK;
    }
    sm_perf_kind kind = sm_perf_classify(line, &header);
    switch (kind) {
    case SM_PERF_CHAIN:
    case SM_PERF_FRAME:
        return read_frame(l, kind, header.frame);
    case SM_PERF_SOURCE:
        return l->chains.chain.count && (l->sink->options->lines || sm_slice_ends(line, "(inlined)"))
                   ? sm_perf_chains_locate(&l->chains, line)
                   : SM_OK;
    case SM_PERF_HEADER:
    case SM_PERF_BARE:
        SM_TRY(open_sample(l, kind, &header, line));
        return header.frame.size ? add_frame(l, header.frame) : SM_OK;
    case SM_PERF_BLANK:
        return read_blank(l);
    default:
        SM_TRY(close_sample(l));
        return sm_slice_find(line, " PERF_RECORD_LOST") ? report_damage(l, &lost_samples) : SM_OK;
    }
}

/* perf ends every line, but editors may not. A last line counts if it closes with its module. */
static bool is_whole(const lexer *l, sm_slice line)
{
    sm_perf_header header;
    sm_perf_kind kind = sm_perf_classify(sm_lines_trim(line), &header);
    sm_frame_text frame;
    if (l->sink->stream_cut || kind == SM_PERF_OTHER || kind == SM_PERF_SOURCE)
        return !l->sink->stream_cut;
    return sm_perf_parse_frame(header.frame, &frame) && (frame.module.size || !l->reader->shape.has_modules);
}

/* Frames come from the leaf up, so a chain that is cut would have the wrong root. */
static sm_status end_input(lexer *l, bool is_cut)
{
    const sample *s = &l->sample;
    const shape *expected = &l->reader->shape;
    bool awaits_frames = s->opened_by != SM_PERF_BLANK && !l->chains.chain.count && !s->blank_line;
    is_cut |= awaits_frames && expected->has_chains && type_of_sample(l);
    if (is_cut && (s->has_chain || awaits_frames))
        forget_sample(l);
    if (s->has_chain && !s->blank_line && (expected->closes_chains || l->sink->unterminated))
        SM_TRY(report_damage(l, &open_end));
    SM_TRY(close_sample(l));
    SM_TRY(report_closed(l));
    return is_cut ? sm_sink_cut(l->sink) : SM_OK;
}

static sm_status read_records(const void *state, void *lexing, sm_sink *sink, sm_slice lines)
{
    lexer *l = lexing;
    l->reader = state;
    l->sink = sink;
    l->header_line.size = l->closed.count = 0;
    forget_sample(l);
    SM_TRY(sm_perf_chains_begin(&l->chains, sink->options, lines));
    sample *s = &l->sample;
    sm_u32_vec *chain = &l->chains.chain;
    const uint32_t *known = l->chains.sites.at;
    size_t count = l->chains.ends.count;
    if (sink->unterminated)
        l->chains.sites.at[count - 1] = 0;
    for (size_t i = 0; i < count; i++) {
        if (known[i] && (s->has_chain || (s->opened_by == SM_PERF_HEADER && !chain->count))) {
            uint32_t *line = chain->at + chain->count;
            while (known[i])
                *line++ = (uint32_t)i++;
            chain->count = (size_t)(line - chain->at);
            s->has_chain = true;
            if (i == count)
                break;
        }
        sink->place = i + 1;
        sm_slice line = sm_perf_chains_line(&l->chains, i);
        if (sink->unterminated && i + 1 == count && !is_whole(l, line))
            return end_input(l, true);
        SM_TRY(read_line(l, line));
    }
    sink->place = count;
    if (sink->ends_input)
        return end_input(l, sink->ends_cut_input);
    SM_TRY(close_sample(l));
    return report_closed(l);
}

static sm_perf_kind kind_of(sm_slice line)
{
    return sm_perf_classify(sm_lines_trim(line), &(sm_perf_header){0});
}

/* A header ends the sample before it. Without headers, chains have an empty line in their place. */
static bool is_boundary(sm_slice before, sm_slice after)
{
    if (after.size > 1 && after.at[0] == '\t')
        return false;
    sm_perf_kind kind = kind_of(after);
    return kind == SM_PERF_HEADER || kind == SM_PERF_BARE ||
           (kind == SM_PERF_BLANK && kind_of(before) >= SM_PERF_BLANK);
}

static bool is_boundary_of_frames(sm_slice before, sm_slice after)
{
    return kind_of(after) == SM_PERF_FRAME || is_boundary(before, after);
}

static sm_status route(void *state, sm_sink *sink, const sm_sample_type *type, const sm_event *event,
                       const sm_decimal *values)
{
    reader *r = state;
    if (type == r->doubtful && !r->metrics.events.count)
        return SM_OK;
    return sm_perf_metrics_sample(&r->metrics, sink, *event, (sm_string_id){(uint32_t)values[EVENT].digits},
                                  values[CPU].digits, values[PERIOD].digits);
}

/* Looks at the first samples, or at all of the head if an `event` is sought. */
static shape learn_shape(sm_slice head, const char *event)
{
    enum { MAX_HEADERS = 32 };
    shape found = {0};
    sm_perf_kind before = SM_PERF_BLANK;
    size_t headers = 0;
    for (sm_slice line; (event || headers < MAX_HEADERS) && sm_slice_next(&head, '\n', &line);) {
        sm_perf_header header;
        sm_perf_kind kind = sm_perf_classify(sm_lines_trim(line), &header);
        sm_frame_text frame;
        if (!found.has_modules && sm_perf_parse_frame(header.frame, &frame))
            found.has_modules = frame.module.size > 0;
        bool begins_chain = kind <= SM_PERF_FRAME && (before == SM_PERF_HEADER || before == SM_PERF_BARE);
        found.has_times |= header.time_ns != SM_NULL;
        found.has_periods |= header.time_ns != SM_NULL && header.period != SM_NULL;
        found.has_headers |= found.has_times || begins_chain || (kind == SM_PERF_HEADER && header.frame.size);
        found.has_chains |= kind == SM_PERF_CHAIN || begins_chain;
        found.closes_chains |= found.has_chains && kind == SM_PERF_BLANK && head.at;
        found.has_event |= event && sm_slice_is(header.event, event);
        headers += kind == SM_PERF_HEADER || kind == SM_PERF_FRAME;
        before = kind;
    }
    return found;
}

/* perf right-aligns an address in `width` columns, but so may any table. */
static sm_evidence weigh_frame(sm_slice text, size_t width)
{
    sm_frame_text frame;
    sm_slice offset;
    /* bpftrace can print frames as perf does, but its offsets are decimal. */
    if (!sm_perf_parse_frame(text, &frame) ||
        (sm_slice_cut_last(&(sm_slice){frame.name.at, frame.name.size}, '+', &offset) &&
         sm_parse_u64(offset, &(uint64_t){0})))
        return SM_NO;
    bool is_indented = sm_is_space(text.at[0]);
    if ((is_indented || frame.address >> 24) &&
        (sm_slice_starts(frame.module, "/") || sm_slice_starts(frame.module, "[")))
        return SM_YES;
    if (!is_indented || sm_slice_end(sm_perf_address(text)) != text.at + width)
        return SM_NO;
    return text.at[0] == '\t' ? SM_YES : frame.name.size ? SM_MAYBE : SM_NO;
}

static sm_evidence weigh_line(sm_slice line)
{
    /* Folded stacks are long, and would take time to parse. */
    if (sm_is_digit(line.at[line.size - 1]) && memchr(line.at, ';', line.size))
        return SM_NO;
    sm_perf_header header;
    sm_perf_kind kind = sm_perf_classify(line, &header);
    bool is_timed = header.time_ns != SM_NULL;
    if ((is_timed && (header.tid != SM_NULL || (header.event.size && header.period != SM_NULL))) ||
        (kind == SM_PERF_OTHER && sm_slice_find(line, " PERF_RECORD_")))
        return SM_YES;
    sm_evidence evidence = weigh_frame(header.frame, kind == SM_PERF_HEADER ? 18 : 17);
    /* ftrace's lines are much the same, but have "COMM-TID [CPU]". */
    if (!evidence && is_timed && header.event.size && header.cpu == SM_NULL &&
        !memchr(header.comm.at, '[', header.comm.size))
        return SM_MAYBE;
    return evidence == SM_MAYBE && memchr(line.at, '%', line.size) ? SM_NO : evidence;
}

static sm_evidence weigh(sm_slice head)
{
    unsigned fitting = 0;
    bool has_banner = false;
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        /* A map of bpftrace's, whose keys can hold anything. */
        if (line.at[0] == '@' && memchr(line.at, '[', line.size))
            return SM_NO;
        has_banner |= sm_slice_starts(line, "# perf version");
        sm_evidence evidence = weigh_line(line);
        if (evidence == SM_YES)
            return SM_YES;
        fitting += evidence == SM_MAYBE;
    }
    return fitting && 2 * fitting >= lines.count ? SM_MAYBE
           : has_banner && !lines.count          ? SM_NEED_MORE
                                                 : SM_NO;
}

/* With `-F ip,sym` and no call chains, each line is a sample that looks like a frame of a chain. */
static sm_evidence detect_frames(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    sm_slice line;
    while (sm_head_next_line(&lines, &line) && line.at[0] == '#')
        continue;
    if (!lines.count || line.at[0] != ' ' || kind_of(line) != SM_PERF_FRAME)
        return SM_NO;
    shape found = learn_shape(head, NULL);
    return found.has_headers || found.has_chains ? SM_NO : weigh(head);
}

static sm_evidence detect(sm_slice head)
{
    return detect_frames(head) ? SM_NO : weigh(head);
}

static sm_status declare_values(sm_sink *sink, sm_sample_type **type)
{
    SM_TRY(sm_sink_type_without_events(sink, type));
    for (int i = 0; i < VALUES; i++)
        SM_TRY(sm_sink_type_column(
            sink, *type, &(sm_column_spec){"", .type = i == EVENT ? SM_TYPE_STRING : SM_TYPE_INTEGER}));
    return SM_OK;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    reader *r = state;
    r->shape = learn_shape(head, sink->options->perf.event);
    r->metrics = (sm_perf_metrics){.has_periods = r->shape.has_periods, .has_exact_name = r->shape.has_event};
    SM_TRY(declare_values(sink, &r->certain));
    SM_TRY(declare_values(sink, &r->doubtful));
    sm_error producer = {"perf"};
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (sm_slice_skip(&line, "# perf version : "))
            sm_error_set(&producer, "perf %.*s", SM_SLICE_ARGS(line));
        else if (sm_slice_skip(&line, "# cmdline : "))
            SM_TRY(sm_sink_property(sink, "command", line));
    }
    return sm_profile_string(sink->profile, sm_slice_of(producer.message), &sm_sink_source(sink)->producer);
}

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    if (!r->metrics.events.count && !sink->cut_reported)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "no samples; expected what `perf script` prints after `perf record`");
    return sm_perf_metrics_finish(&r->metrics, sink);
}

static void reader_fini(void *state)
{
    sm_perf_metrics_fini(&((reader *)state)->metrics);
}

static void lexer_fini(void *state)
{
    lexer *l = state;
    sm_perf_chains_fini(&l->chains);
    SM_VEC_FINI(&l->closed);
}

#define EITHER_FORM                                                                                    \
    .name = "perf-script", .kind = SM_RECORDS,                                                         \
    .detail = SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES, .reader_size = sizeof(reader), \
    .start = start, .finish = finish, .reader_fini = reader_fini, .lexer_size = sizeof(lexer),         \
    .lexer_fini = lexer_fini, .read_records = read_records, .route = route

const sm_format sm_format_perf_script = {EITHER_FORM, .detect = detect, .is_boundary = is_boundary};
const sm_format sm_format_perf_script_frames = {EITHER_FORM, .detect = detect_frames,
                                                .is_boundary = is_boundary_of_frames};
