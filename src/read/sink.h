/* What a reader reports to. A reader knows nothing of files or threads: it interns into `profile` by way of
 * sink_frames.h, and reports values through sink_samples.h. Its complaints go to the functions here, which
 * add the file and the place. */
#ifndef SM_READ_SINK_H
#define SM_READ_SINK_H

#include <stdatomic.h>

#include "model/metric.h"
#include "model/stack_path.h"
#include "read/common/local_interner.h"
#include "read/options.h"
#include "read/sample_type.h"

/* A kind of damage. Those of one format alone are defined beside its reader. */
typedef struct sm_damage_kind {
    const char *name; /* for scripts */
    const char *text; /* for people: what is wrong, and what we did about it */
    bool is_note;
} sm_damage_kind;

extern const sm_damage_kind sm_damage_bad_line;
/* Text that is no data at all. Above the first sample it is a title, as an unfinished last line it is a cut,
 * and elsewhere it is a bad line. */
extern const sm_damage_kind sm_damage_stray_line;

/* Where and when a sample was taken. */
typedef struct sm_event {
    int64_t ts, pid, tid; /* each may be SM_NULL */
    sm_stack_id stack;
    sm_labels_id labels;
    uint32_t thread_index; /* 0: number the threads in order of arrival */
} sm_event;

/* What a shard has been told; see shard.h. */
typedef struct sm_sink_entry {
    uint64_t place;
    const sm_sample_type *type; /* NULL for damage */
    union {
        sm_event event;
        const sm_damage_kind *damage; /* so a shard's kinds must be static */
    };
} sm_sink_entry;

typedef struct sm_sink_log {
    SM_VEC(sm_sink_entry) entries;
    SM_VEC(sm_decimal) values;
    bool is_borrowing; /* the shard's dictionaries are the real sink's */
    uint32_t numbered; /* how many stacks sm_sink_new_stack() has given */
    sm_u32_vec frames; /* for each that is new in this batch, a count and its frames */
} sm_sink_log;

#define SM_FIRST_NUMBERED_STACK (UINT32_C(1) << 31)

typedef struct sm_thread_key {
    int64_t pid, tid;
} sm_thread_key;

typedef struct sm_sink {
    /* It has no metrics or sums yet, but its dictionaries may hold rows of earlier inputs. */
    sm_profile *profile;
    const sm_read_options *options;
    const char *name;
    sm_error *error;
    int64_t changed_ns; /* since 1970: when the input was last written; 0 for a pipe */

    /* Where the reader is. The driver sets it to the start of each batch, and the reader moves it on. */
    uint64_t place;
    bool place_is_line; /* otherwise it is a byte offset in the decompressed input */
    bool unterminated;  /* the batch ends with the input's last line, which had no newline */
    bool stream_cut; /* with `unterminated`: a compressed stream broke off, so the line is surely not whole */
    /* For a shard of a format with `is_boundary`: the batch is the last, and a compressed stream broke off.
     */
    bool ends_input, ends_cut_input;

    /* A reader sets this if no row of its events changes once it is added. A filter then needs no memory for
     * them. */
    bool rows_are_final;
    bool calls_in_order; /* they come in order of entry, which tells more than their depth where times tie */

    /* The rest is the sink's own. */
    uint64_t budget_bytes, charged_steps; /* see sm_sink_charge() */
    bool cut_reported, runs_are_settled, has_samples;
    uint64_t unterminated_line, bad_lines;
    atomic_int *spare_threads; /* see sm_pipeline_run_in_pool() */
    bool is_scratch;  /* the profile will only be merged from, so the order of its rows shows nowhere */
    sm_sink_log *log; /* if it is a shard */
    sm_sample_type *types;
    sm_i64_vec stored, cells;
    sm_u32_vec frames;
    sm_stack_path path;
    sm_local_interner parsed_frames;
    SM_VEC(sm_label) labels;
    sm_buffer text;
    sm_pool passed_kinds;
    sm_u64_vec passed_counts;
    struct sm_where *where;
    SM_DICT(sm_thread_key) threads; /* that events have named */
    uint32_t last_thread;
} sm_sink;

/* Leaves the profile alone. */
void sm_sink_fini(sm_sink *sink);

/* This input's row in the table of sources. */
static inline sm_source *sm_sink_source(sm_sink *sink)
{
    return &sink->profile->sources.at[0];
}

/* What to tell someone who asks for a metric that this input lacks. */
static inline sm_status sm_sink_hint(sm_sink *sink, const char *text)
{
    return sm_profile_string(sink->profile, sm_slice_of(text), &sm_sink_source(sink)->hint);
}

/* Declares a metric, or finds it if it was declared before. The first is the default. */
sm_status sm_sink_metric(sm_sink *sink, sm_slice name, sm_slice unit, unsigned roles, sm_metric_id *metric);

/* Begins another run. An input that never calls this is one run, or none if it declares no metric. */
void sm_sink_next_run(sm_sink *sink);

/* When the current run began, in ns since 1970. A time that makes no sense is passed over. */
sm_status sm_sink_run_start(sm_sink *sink, int64_t start_ns);

/* The row for a stack in the current run. Intern labels only if the options keep them. */
static inline sm_status sm_sink_row(sm_sink *sink, sm_part part, sm_stack_id stack, sm_labels_id labels,
                                    uint32_t *row)
{
    uint32_t run = sink->profile->run_count ? sink->profile->run_count : 1;
    return sm_profile_row(sink->profile, part, (sm_sum_key){stack, labels, sink->options->runs ? run : 0},
                          row);
}

sm_status sm_sink_overflow(sm_sink *sink);

/* Adds a value in the metric's stored form: a whole number, unless decimals were added to it. */
static inline sm_status sm_sink_add(sm_sink *sink, sm_part part, uint32_t row, sm_metric_id metric,
                                    int64_t value)
{
    sm_status status = sm_profile_add(sink->profile, part, row, metric, value);
    return SM_UNLIKELY(status == SM_ERR_LIMIT) ? sm_sink_overflow(sink) : status;
}

/* For a metric that can have fractions. All its values must come this way. */
sm_status sm_sink_add_decimal(sm_sink *sink, sm_part part, uint32_t row, sm_metric_id metric,
                              sm_decimal value);

/* Gives a value's stored form, and the metric more places if it needs them. */
sm_status sm_sink_store_decimal(sm_sink *sink, sm_metric_id metric, sm_decimal value, int64_t *stored);

/* Names code without a symbol after its module, as in "[libc.so]". */
sm_status sm_sink_name_after_module(sm_sink *sink, sm_buffer *scratch, sm_function *function);

sm_status sm_sink_property(sm_sink *sink, const char *key, sm_slice text);

/* Counts damage at the current place. Fails if the options are strict. */
sm_status sm_sink_damage(sm_sink *sink, const sm_damage_kind *kind);
/* The same for several cases, of which the first is at the current place. Not for a shard. */
sm_status sm_sink_damage_many(sm_sink *sink, const sm_damage_kind *kind, uint64_t count);
/* Says something that is no damage, with a text as by printf(). The first of each name is kept. Not for a
 * shard. */
sm_status sm_sink_note(sm_sink *sink, const char *name, const char *format, ...) SM_PRINTF(3, 4);
/* Counts things that the file has and we do not read. One note lists each kind with its count. `what` is
 * plural, as in "counter events". Not for a shard. */
sm_status sm_sink_pass_over(sm_sink *sink, sm_slice what, uint64_t count);
/* Like sm_sink_damage(), for damage of which each of the first thousand cases is to be named. */
sm_status sm_sink_itemise(sm_sink *sink, const sm_damage_kind *kind);
/* The input stops short. It counts once, however many layers notice. */
sm_status sm_sink_cut(sm_sink *sink);

/* For the driver, at the end: makes that note. */
sm_status sm_sink_note_passed_over(sm_sink *sink);

/* Under --strict, fails if the file has brought damage along from the input that it was made from. */
sm_status sm_sink_check_carried_damage(sm_sink *sink);
/* Takes the lines that codec/caveats.h describes, once the metrics are declared, and makes that check. Other
 * lines are passed over. */
sm_status sm_sink_caveats(sm_sink *sink, const sm_buffer *lines);

enum { SM_SINK_MAX_DEPTH = 1 << 22 };

/* For sm_sink_check_depth(). */
sm_status sm_sink_too_deep(sm_sink *sink);

static inline sm_status sm_sink_check_depth(sm_sink *sink, uint64_t frames)
{
    return SM_UNLIKELY(frames > SM_SINK_MAX_DEPTH) ? sm_sink_too_deep(sink) : SM_OK;
}

/* Where a file refers to its own parts, a few bytes can stand for any amount of time and memory. Readers of
 * such formats have a work budget: the bytes that they get add steps to it, and following references is
 * charged to it. A step is a frame or a few words of text. */
enum { SM_SINK_FREE_STEPS = 1 << 23, SM_SINK_STEPS_PER_BYTE = 64, SM_SINK_TEXT_BYTES_PER_STEP = 16 };

static inline void sm_sink_add_budget(sm_sink *sink, uint64_t size_bytes)
{
    sink->budget_bytes += size_bytes;
}

/* For sm_sink_charge(). */
sm_status sm_sink_over_budget(sm_sink *sink);

static inline sm_status sm_sink_charge(sm_sink *sink, uint64_t steps)
{
    sink->charged_steps += steps;
    return SM_UNLIKELY(sink->charged_steps > SM_SINK_FREE_STEPS + sink->budget_bytes * SM_SINK_STEPS_PER_BYTE)
               ? sm_sink_over_budget(sink)
               : SM_OK;
}

static inline sm_status sm_sink_charge_text(sm_sink *sink, size_t size_bytes)
{
    return sm_sink_charge(sink, size_bytes / SM_SINK_TEXT_BYTES_PER_STEP);
}

void sm_sink_explain(sm_sink *sink, const char *format, ...) SM_PRINTF(2, 3);
/* Like sm_fail(), with the file and the current place before the message. */
#define sm_sink_fail(sink, status, ...) (sm_sink_explain(sink, __VA_ARGS__), (status))

#endif
