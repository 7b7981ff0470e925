/* `perf script` text: putting its lines, which syntax.h describes, together into samples. */
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/perf/queue.h"
#include "read/formats/perf/tokens.h"

/* The meaning of a word that is no frame. Others mean their site plus one. */
#define NOT_A_FRAME UINT32_MAX

static const sm_damage_kind open_end = {
    "open_end", "no blank line follows the last sample, so its stack may be cut short; it was counted", true};

typedef struct sample {
    sm_perf_kind opened_by; /* SM_PERF_BLANK if no sample is open */
    sm_perf_sample header;
    bool has_chain;
    uint64_t line;
    uint64_t blank_line; /* the last, if a blank line follows each of its lines; otherwise 0 */
} sample;

typedef struct reader {
    sm_perf_queue queue;
    sample sample;
    sm_u32_vec sites; /* of the open sample, from the leaf up */
    bool saw_sample, saw_header, saw_chain, saw_module;
    bool saw_closed_chain; /* by a blank line, as perf closes all */
    bool is_orphaned;      /* frames without a header are being skipped */
} reader;

/* A header with no more than a name and a number is believed only if frames come with it. */
static bool is_believable(const reader *r)
{
    const sample *s = &r->sample;
    return r->sites.count || s->header.fields.time_ns != SM_PERF_ABSENT ||
           (s->opened_by == SM_PERF_HEADER && (s->header.event.row || (r->saw_sample && !r->saw_module)));
}

static void forget_sample(reader *r)
{
    r->sample = (sample){.opened_by = SM_PERF_BLANK};
    r->sites.count = 0;
}

static sm_status close_sample(reader *r, sm_sink *sink)
{
    sample *s = &r->sample;
    if (s->opened_by == SM_PERF_BLANK)
        return SM_OK;
    uint64_t place = sink->place;
    sink->place = s->line;
    SM_TRY(sm_sink_check_depth(sink, r->sites.count));
    if (is_believable(r)) {
        SM_TRY(sm_perf_queue_add(&r->queue, sink, &s->header, &r->sites));
        r->saw_sample = true;
        r->saw_header |= s->opened_by >= SM_PERF_HEADER;
        r->saw_chain |= s->has_chain;
    } else if (r->saw_sample) {
        SM_TRY(sm_sink_damage(sink, &sm_damage_bad_line));
    }
    sink->place = place;
    forget_sample(r);
    return SM_OK;
}

static sm_status learn_frame(reader *r, const sm_sink *sink, sm_perf_lexer *l, uint32_t word)
{
    sm_perf_frame frame;
    uint32_t site = NOT_A_FRAME - 1;
    if (sm_perf_parse_frame(l->lines.words.at[word], &frame)) {
        SM_TRY(sm_perf_frames_site(&r->queue.frames, sink->options, &frame, &site));
        r->saw_module |= frame.module.size > 0;
    }
    l->lines.meanings.at[word] = site + 1;
    return SM_OK;
}

static inline sm_status add_frame(reader *r, sm_sink *sink, sm_perf_lexer *l, uint32_t word)
{
    if (SM_UNLIKELY(!l->lines.meanings.at[word]))
        SM_TRY(learn_frame(r, sink, l, word));
    uint32_t meaning = l->lines.meanings.at[word];
    if (SM_UNLIKELY(meaning == NOT_A_FRAME))
        return r->saw_sample || r->sites.count ? sm_sink_damage(sink, &sm_damage_bad_line) : SM_OK;
    return SM_VEC_PUSH(&r->sites, meaning - 1);
}

static sm_status intern_name(sm_sink *sink, sm_perf_lexer *l, uint32_t word, sm_string_id *name)
{
    name->row = l->names.meanings.at[word];
    if (!name->row)
        SM_TRY(sm_profile_string(sink->profile, l->names.words.at[word], name));
    l->names.meanings.at[word] = name->row;
    return SM_OK;
}

static sm_status join_header(reader *r, sm_sink *sink, sm_perf_lexer *l, sm_perf_kind kind,
                             const sm_perf_header_token *header)
{
    SM_TRY(close_sample(r, sink));
    r->is_orphaned = false;
    r->sample = (sample){.opened_by = kind, .header.fields = header->fields, .line = sink->place};
    SM_TRY(intern_name(sink, l, header->comm, &r->sample.header.comm));
    return intern_name(sink, l, header->event, &r->sample.header.event);
}

/* The first frame of a chain, or a frame outside one. */
static sm_status join_first_frame(reader *r, sm_sink *sink, sm_perf_lexer *l, sm_perf_kind kind,
                                  uint32_t word)
{
    if (r->sample.opened_by == SM_PERF_FRAME)
        SM_TRY(close_sample(r, sink));
    if (r->sample.opened_by != SM_PERF_BLANK) {
        r->sample.has_chain = true;
        r->sites.count = 0; /* what looked like a frame in the header was a tracepoint's text */
    } else if (r->saw_header) {
        bool reported = r->is_orphaned;
        r->is_orphaned = true;
        return reported ? SM_OK : sm_sink_damage(sink, &sm_damage_bad_line);
    } else {
        const int64_t none = SM_PERF_ABSENT;
        r->sample = (sample){kind,
                             {.fields = {none, none, none, none, none}},
                             .has_chain = kind == SM_PERF_CHAIN,
                             .line = sink->place};
    }
    return add_frame(r, sink, l, word);
}

/* Line ends converted twice leave a blank after every line, and then it takes two to end a sample. */
static sm_status join_blank(reader *r, sm_sink *sink)
{
    sample *s = &r->sample;
    bool is_spacing = s->blank_line
                          ? sink->place > s->blank_line + 1
                          : s->opened_by == SM_PERF_HEADER && !r->sites.count && sink->place == s->line + 1;
    r->saw_closed_chain |= s->has_chain;
    if (!is_spacing)
        return close_sample(r, sink);
    s->blank_line = sink->place;
    return SM_OK;
}

/* perf ends every line, but editors may not. A last line counts if it closes with its module. */
static bool is_whole(const reader *r, const sm_sink *sink, const sm_perf_lexer *l)
{
    sm_perf_kind kind = l->kinds.at[0];
    sm_perf_frame frame;
    if (sink->stream_cut)
        return false;
    if (!l->words.count)
        return kind == SM_PERF_OTHER;
    if (kind == SM_PERF_SOURCE)
        return true;
    return sm_perf_parse_frame(l->lines.words.at[l->words.at[0]], &frame) &&
           (frame.module.size || !r->saw_module);
}

static bool awaits_frames(const reader *r)
{
    return r->sample.opened_by != SM_PERF_BLANK && !r->sites.count && !r->sample.blank_line;
}

/* Frames come from the leaf up, so a chain that is cut would have the wrong root. */
static sm_status drop_cut_sample(reader *r, sm_sink *sink)
{
    if (r->sample.has_chain || awaits_frames(r))
        forget_sample(r);
    return sm_sink_cut(sink);
}

static sm_status join(void *state, sm_sink *sink, void *lexed)
{
    reader *r = state;
    sm_perf_lexer *l = lexed;
    if (sink->unterminated && !is_whole(r, sink, l))
        return drop_cut_sample(r, sink);
    const uint32_t *word = l->words.at;
    const sm_perf_header_token *header = l->headers.at;
    for (size_t i = 0; i < l->ends.count; i++, sink->place++) {
        sm_perf_kind kind = l->kinds.at[i];
        if (kind <= SM_PERF_FRAME) {
            SM_TRY(r->sample.has_chain ? add_frame(r, sink, l, *word)
                                       : join_first_frame(r, sink, l, kind, *word));
            word++;
        } else if (kind == SM_PERF_SOURCE) {
            if (sink->options->lines && r->sites.count)
                SM_TRY(sm_perf_frames_locate(&r->queue.frames, l->lines.words.at[*word],
                                             &r->sites.at[r->sites.count - 1]));
            word++;
        } else if (kind <= SM_PERF_BARE) {
            SM_TRY(join_header(r, sink, l, kind, header));
            if ((header++)->has_frame)
                SM_TRY(add_frame(r, sink, l, *word++));
        } else {
            SM_TRY(kind == SM_PERF_BLANK ? join_blank(r, sink) : close_sample(r, sink));
        }
    }
    return SM_OK;
}

static bool detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        sm_perf_header header;
        sm_perf_frame frame;
        sm_perf_kind kind = sm_perf_classify(line, &header);
        bool is_timed = kind == SM_PERF_HEADER && header.fields.time_ns != SM_PERF_ABSENT;
        if (is_timed && (header.fields.tid != SM_PERF_ABSENT || header.event.size))
            return true;
        if (kind == SM_PERF_HEADER && header.frame.size && sm_perf_parse_frame(header.frame, &frame) &&
            frame.symbol.size + frame.module.size)
            return true;
        /* perf right-aligns an address in 16 columns, which sets it apart from an indented word. */
        sm_slice address = sm_slice_head(sm_slice_from(line, line.at[0] == '\t'), 16);
        if (kind <= SM_PERF_FRAME && sm_perf_parse_frame(line, &frame) &&
            (frame.module.size ||
             (address.size == 16 && sm_parse_hex(sm_slice_trim(address), &frame.address))))
            return true;
        if (kind == SM_PERF_OTHER && (line.at[0] != '#' || sm_slice_starts(line, "# perf version")))
            return true;
    }
    return false;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    forget_sample(state);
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
    bool lacks_its_chain = r->saw_chain && awaits_frames(r);
    if (sink->cut_reported || (lacks_its_chain && is_believable(r)))
        SM_TRY(drop_cut_sample(r, sink));
    if (r->sample.has_chain && !r->sample.blank_line && (r->saw_closed_chain || sink->unterminated))
        SM_TRY(sm_sink_damage(sink, &open_end));
    SM_TRY(close_sample(r, sink));
    if (!r->saw_sample && !sink->cut_reported)
        return sm_sink_fail(sink, SM_ERR_FORMAT,
                            "no samples; expected what `perf script` prints after `perf record`");
    return sm_perf_queue_finish(&r->queue, sink);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_perf_queue_fini(&r->queue);
    SM_VEC_FINI(&r->sites);
}

static sm_evidence weigh_detect(sm_slice head)
{
    return detect(head) ? SM_YES : SM_NO;
}

const sm_format sm_format_perf_script = {
    .name = "perf-script",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .detect = weigh_detect,
    .reader_size = sizeof(reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_size = sizeof(sm_perf_lexer),
    .lex = sm_perf_lex,
    .join = join,
    .lexer_fini = sm_perf_lexer_fini,
};
