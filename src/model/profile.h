/* The profile: interned dictionaries, and columns of exact sums that point into them.
 *
 * One thread builds a profile through the functions here and in metric.h. From then on it is passed as
 * const, never changes, and can be shared between threads without locks. Everyone may read the fields. */
#ifndef SM_MODEL_PROFILE_H
#define SM_MODEL_PROFILE_H

#include "base/access.h"
#include "base/dict.h"
#include "base/pool.h"
#include "model/events.h"

typedef struct sm_mapping {
    sm_string_id path, build_id;
    uint64_t start, end, file_offset, load_bias;
} sm_mapping;

typedef struct sm_function {
    sm_string_id name, file, module;
    sm_string_id link_name; /* the linker's name, where a format stores both */
    uint32_t line, column;  /* where it starts, from 1 */
} sm_function;

/* A place within a function. */
typedef struct sm_frame {
    sm_function_id function;
    sm_mapping_id mapping;
    sm_string_id file;  /* the file of `line`; none means the function's own */
    sm_string_id level; /* the producer's mark for a recursive call, "@2" or "'2"; none for the outermost */
    uint32_t line, column;
    uint32_t inlined; /* 1 if the function was inlined into the frame above */
    uint32_t folded;  /* 1 if the linker merged several functions at this address */
    uint64_t address;
} sm_frame;

/* A parent's row always precedes its children's. */
typedef struct sm_stack {
    sm_stack_id parent;
    sm_frame_id frame;
} sm_stack;

/* A set of labels is a list, sorted by key: this label and the `rest`. A key may repeat. */
typedef struct sm_label {
    sm_labels_id rest;
    sm_string_id key;
    sm_string_id text; /* none: the label is `number` */
    sm_string_id unit;
    int64_t number;
} sm_label;

/* Profilers record either whole stacks or a call graph, and a merged profile can hold both.
 *
 * In a call graph, the metric that counts calls has a function's calls as its self cost, and an edge's
 * calls as its total. Whatever nobody calls has a root edge, which holds its total. */
typedef enum sm_part {
    SM_PART_SAMPLES, /* self cost of whole stacks */
    SM_PART_COSTS,   /* call graph: self cost of stacks of one frame */
    SM_PART_EDGES,   /* call graph: total cost and calls of stacks (caller, callee), or (callee) for a root */
    SM_PART_COUNT
} sm_part;

typedef struct sm_sum_key {
    sm_stack_id stack;
    sm_labels_id labels;
    uint32_t run; /* from 1 if the runs are kept apart, otherwise 0 */
} sm_sum_key;

/* Rows are in order of their runs. */
typedef struct sm_sums {
    SM_DICT(sm_sum_key) keys;
    SM_VEC(sm_i64_vec) columns; /* by metric; whatever is missing at the end of either level is 0 */
} sm_sums;

/* Names that pick a metric whatever its format calls it. */
typedef enum sm_role {
    SM_ROLE_TIME = 1,
    SM_ROLE_CPU = 2,
    SM_ROLE_MEMORY = 4,
    SM_ROLE_CALLS = 8,
    SM_ROLE_ALLOC_SPACE = 16,
    SM_ROLE_INUSE_SPACE = 32
} sm_role;

typedef struct sm_metric {
    sm_string_id name, unit;
    sm_string_id quantity; /* what it measures; see quantity.h */
    unsigned roles;        /* a set of sm_role */
    unsigned places;       /* stored values are 10^places times the real ones */
    bool estimated;        /* the format cannot tell exactly where the values belong */
    uint64_t magnitude; /* at least the sum of all magnitudes, at most INT64_MAX: no later sum can overflow */
    int64_t base;       /* 0, or in a saved difference what shares are of; see difference.h */
} sm_metric;

/* What a format can tell apart within a function or a stack. */
typedef enum sm_detail {
    SM_DETAIL_LINES = 1,
    SM_DETAIL_ADDRESSES = 2,
    SM_DETAIL_LABELS = 4,
    SM_DETAIL_TIMES = 8
} sm_detail;

/* One input. */
typedef struct sm_source {
    sm_string_id path, format, producer;
    sm_string_id hint; /* what to tell someone who asks for a metric that it lacks */
    sm_string_id period_name, period_unit;
    int64_t period;
    int64_t start_ns; /* since 1970; 0 if unknown */
    int64_t duration_ns;
    uint32_t runs;               /* numbered on from those of the source before; 0 if it was left out */
    unsigned detail;             /* a set of sm_detail: what the input has, whether or not it was kept */
    bool is_stored;              /* it came by way of a .mill file */
    sm_metric_id default_metric; /* its own, after a merge */
    uint32_t input;              /* which of the files that were read it came from */
    bool is_summed;  /* it was read without its labels or events, so no filter can tell its samples apart */
    bool has_events; /* its rows are in the tables */
    bool marks_recursion; /* a call graph in which every recursive call has a level, so totals are exact */
    sm_access access;     /* of its file */
} sm_source;

/* Comes from a run's content, labels and time; docs/formats/store-formats.md defines it. */
typedef struct sm_run_id {
    uint64_t high, low;
} sm_run_id;

static inline bool sm_run_id_equal(sm_run_id a, sm_run_id b)
{
    return a.high == b.high && a.low == b.low;
}

typedef enum sm_side { SM_BEFORE, SM_AFTER, SM_SIDES } sm_side;

/* One request, job or recording. What was not asked for, or is not known, is 0. */
typedef struct sm_run {
    int64_t size; /* what it counts for in a mean: its weight, or the number of runs that it is the sum of */
    int64_t start_ns; /* since 1970; if 0, its source's stands in */
    sm_run_id id;
    sm_labels_id labels; /* those that all its samples share, whether or not the sums keep labels */
    sm_side side;        /* in a comparison */
    bool has_file_time;  /* it has no time of its own, and `start_ns` is when its file was last changed */
} sm_run;

enum { SM_MAX_OWN_METRICS = 64 };

/* How runs would have been read without the others of their file, which can have more metrics. */
typedef struct sm_own_kind {
    uint32_t first_run; /* it holds until the next one's */
    bool marks_recursion;
    uint8_t metric_count, metrics[SM_MAX_OWN_METRICS];
} sm_own_kind;

/* Says that a source has a metric. Ordered by source. */
typedef struct sm_offer {
    uint32_t source;
    sm_metric_id metric;
} sm_offer;

/* Anything else that a source says of itself: its command line, a comment. A key may repeat. */
typedef struct sm_property {
    uint32_t source;
    sm_string_id key, text;
} sm_property;

/* One kind of damage, over all sources. */
typedef struct sm_damage {
    sm_string_id kind, text;
    sm_string_id place; /* of the first case, ready to print */
    bool is_note;       /* worth saying, but nothing is wrong with the input */
    bool is_itemised;   /* each place has a row of its own */
    uint64_t count;
} sm_damage;

/* An edge's stacks in SM_PART_EDGES, and those of its ends in SM_PART_COSTS. */
typedef struct sm_edge_stacks {
    sm_stack_id edge, caller, callee;
} sm_edge_stacks;

/* By row of a profile's dictionaries; see content_ids.h. Row 0 has the id 0. */
typedef struct sm_content_ids {
    sm_u64_vec frames, stacks, labels;
} sm_content_ids;

typedef struct sm_profile {
    sm_pool strings;
    SM_DICT(sm_mapping) mappings;
    SM_DICT(sm_function) functions;
    SM_DICT(sm_frame) frames;
    SM_DICT(sm_stack) stacks;
    SM_DICT(sm_label) labels;
    sm_u32_vec same_as; /* see sm_profile_identity() */
    /* By string: what a text such as "a==>b" was found to mean. It lasts as long as the dictionaries, so the
     * many files that pass through one scratch profile take each such text apart only once. */
    SM_VEC(sm_edge_stacks) edge_of_text;
    sm_content_ids content_ids; /* kept for the same reason, by identity.h; they may stop short */

    sm_sums parts[SM_PART_COUNT];
    SM_VEC(sm_metric) metrics;
    sm_metric_id default_metric;
    int64_t divisor; /* 1, or for a mean what every sum is to be divided by */

    SM_VEC(sm_events) tables; /* empty unless events were asked for */

    SM_VEC(sm_source) sources;
    SM_VEC(sm_offer) offers;
    SM_VEC(sm_property) properties;
    SM_VEC(sm_damage) damage;
    uint32_t run_count;
    SM_VEC(sm_run) runs;           /* may stop short; see sm_profile_run() */
    SM_VEC(sm_own_kind) own_kinds; /* from a reader to identity.h; no copy has them */
} sm_profile;

/* NULL when memory is out. */
sm_profile *sm_profile_new(void);
void sm_profile_free(sm_profile *profile);
/* Forgets everything but the dictionaries, whose ids stay valid. */
void sm_profile_clear(sm_profile *profile);

void sm_sums_fini(sm_sums *sums);
void sm_content_ids_fini(sm_content_ids *ids);

/* Interning. Equal content gives the same id, and all-zero content gives row 0. */

static inline sm_status sm_profile_string(sm_profile *profile, sm_slice text, sm_string_id *id)
{
    return sm_pool_intern(&profile->strings, text, &id->row);
}

sm_status sm_profile_mapping(sm_profile *profile, const sm_mapping *mapping, sm_mapping_id *id);
sm_status sm_profile_function(sm_profile *profile, const sm_function *function, sm_function_id *id);
sm_status sm_profile_frame(sm_profile *profile, const sm_frame *frame, sm_frame_id *id);
/* The frame of a function of which only the name is known. An empty name gives none. */
sm_status sm_profile_frame_named(sm_profile *profile, sm_slice name, sm_frame_id *id);
/* Sorts `labels`, and ignores their `rest`. */
sm_status sm_profile_labels(sm_profile *profile, sm_label *labels, size_t count, sm_labels_id *id);

/* The frame, less what is not to be told apart. */
static inline sm_frame sm_frame_keep(sm_frame frame, bool lines, bool addresses)
{
    if (!lines)
        frame.file.row = frame.line = frame.column = 0;
    if (!addresses)
        frame.address = frame.mapping.row = frame.folded = 0;
    return frame;
}

/* Hot. Frame 0 adds nothing to the root. */
static inline sm_status sm_profile_stack(sm_profile *profile, sm_stack_id parent, sm_frame_id frame,
                                         sm_stack_id *id)
{
    sm_stack stack = {parent, frame};
    return SM_DICT_INTERN(&profile->stacks, &stack, &id->row);
}

/* Hot. The row of a part that holds the sums for `key`; add to it with sm_profile_add(). */
static inline sm_status sm_profile_row(sm_profile *profile, sm_part part, sm_sum_key key, uint32_t *row)
{
    return SM_DICT_INTERN(&profile->parts[part].keys, &key, row);
}

/* Replaces what is known of a run. */
sm_status sm_profile_set_run(sm_profile *profile, uint32_t number, sm_run run);

/* Removes every property with this key. */
void sm_profile_drop_property(sm_profile *profile, const char *key);

/* Adds one to the first source's. */
sm_status sm_profile_add_property(sm_profile *profile, const char *key, sm_slice text);

/* Adds `damage.count` cases to that kind's counter. The first place is the one kept. */
sm_status sm_profile_damage(sm_profile *profile, sm_damage damage);

/* Reading. */

/* The text is followed by a NUL, and lives as long as the profile. */
static inline sm_slice sm_profile_text(const sm_profile *profile, sm_string_id id)
{
    return profile->strings.at[id.row];
}

/* Bytewise order. */
static inline int sm_profile_compare_texts(const sm_profile *profile, sm_string_id a, sm_string_id b)
{
    return a.row == b.row ? 0 : sm_slice_compare(sm_profile_text(profile, a), sm_profile_text(profile, b));
}

/* The function that stands for this one in every answer. It differs when an earlier input had the same
 * function under another path or line. */
static inline sm_function_id sm_profile_identity(const sm_profile *profile, sm_function_id id)
{
    bool matched = id.row < profile->same_as.count && profile->same_as.at[id.row];
    return matched ? (sm_function_id){profile->same_as.at[id.row]} : id;
}

/* The same for a frame's function. */
static inline sm_function_id sm_profile_function_of(const sm_profile *profile, sm_frame_id frame)
{
    return sm_profile_identity(profile, profile->frames.at[frame.row].function);
}

/* The file of a frame's line, which is that of the version that ran. */
static inline sm_string_id sm_frame_file(const sm_profile *profile, const sm_frame *frame)
{
    return frame->file.row ? frame->file : profile->functions.at[frame->function.row].file;
}

/* Gives a frame another function, and keeps its line in the file that it was in. */
static inline void sm_frame_move(const sm_profile *profile, sm_frame *frame, sm_function_id function)
{
    if (function.row == frame->function.row)
        return;
    sm_string_id file = frame->line ? sm_frame_file(profile, frame) : frame->file;
    frame->file.row = file.row == profile->functions.at[function.row].file.row ? 0 : file.row;
    frame->function = function;
}

static inline sm_slice sm_profile_frame_name(const sm_profile *profile, sm_frame_id frame)
{
    return sm_profile_text(profile, profile->functions.at[profile->frames.at[frame.row].function.row].name);
}

/* 0 for SM_NO_METRIC. */
static inline int64_t sm_sums_value(const sm_sums *sums, sm_metric_id metric, uint32_t row)
{
    bool stored = metric.row < sums->columns.count && row < sums->columns.at[metric.row].count;
    return stored ? sums->columns.at[metric.row].at[row] : 0;
}

/* Whether a row is 0 in every metric. */
static inline bool sm_sums_is_zero(const sm_sums *sums, uint32_t row)
{
    for (sm_metric_id m = {0}; m.row < sums->columns.count; m.row++) {
        if (sm_sums_value(sums, m, row))
            return false;
    }
    return true;
}

typedef struct sm_row_range {
    uint32_t begin, end;
} sm_row_range;

/* Runs are numbered from 1, and both ends belong to the range. A zeroed range is all runs. */
typedef struct sm_run_range {
    uint32_t first, last;
} sm_run_range;

sm_row_range sm_sums_of_runs(const sm_sums *sums, uint32_t first_run, uint32_t last_run);

/* Runs are numbered from 1. */
static inline sm_run sm_profile_run(const sm_profile *profile, uint32_t run)
{
    return run <= profile->runs.count ? profile->runs.at[run - 1] : (sm_run){.size = 1};
}

static inline int64_t sm_profile_run_size(const sm_profile *profile, uint32_t run)
{
    return sm_profile_run(profile, run).size;
}

static inline bool sm_profile_has_edges(const sm_profile *profile)
{
    return profile->parts[SM_PART_COSTS].keys.count || profile->parts[SM_PART_EDGES].keys.count;
}

/* NULL if there is none. */
const sm_events *sm_profile_find_table(const sm_profile *profile, sm_slice name);
/* SM_NO_COLUMN if there is none. */
uint32_t sm_profile_find_column(const sm_profile *profile, const sm_events *table, sm_slice name);

/* The cases of the kind of damage in this row; 0 for a note, and for any row of the kind but its first. */
uint64_t sm_profile_damage_count(const sm_profile *profile, size_t row);
bool sm_profile_is_damaged(const sm_profile *profile);

/* Whether every source with runs marks its recursion. */
bool sm_profile_marks_recursion(const sm_profile *profile);
/* How often a frame's function is on the stack above it, by its level: XHProf's f@1 is callgrind's f'2. */
int64_t sm_frame_recursion(const sm_profile *profile, const sm_frame *frame);
/* What any of the sources has: a set of sm_detail. */
unsigned sm_profile_detail(const sm_profile *profile);
/* The strictest of the sources'. */
sm_access sm_profile_access(const sm_profile *profile);
/* The first source with runs whose rows are not in the event tables, or NULL. */
const sm_source *sm_profile_find_eventless(const sm_profile *profile);
/* The text of a source's first property with this key; empty if there is none. */
sm_string_id sm_profile_property(const sm_profile *profile, uint32_t source, const char *key);

/* A function's id for other programs. It depends only on the function's name and place, so it is the same
 * each time that a profile is read. It has 53 bits, as JavaScript's numbers do, and is never 0. */
int64_t sm_profile_public_id(const sm_profile *profile, sm_function_id id);

/* The first label of a set with this key, or NULL. */
const sm_label *sm_profile_find_label(const sm_profile *profile, sm_labels_id labels, sm_slice key);

#endif
