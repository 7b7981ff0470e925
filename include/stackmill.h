/* libstackmill: build a profile and write it in any format, or read any profiler's file and ask questions.
 *
 * Errors.    A call that can fail returns a status. If its `error` is not NULL, a failure also leaves a
 *            message there. A handle that could not be made is set to NULL. Nothing prints or exits.
 * Structs.   A struct that starts with `size` may gain fields at its end. Zero it and set `size` to its
 *            sizeof, whether you fill it or we do. Zero is the default of every field, and `options` may be
 *            NULL. Fields that this version lacks come back as zero, and setting one is an error.
 * Ownership. Arguments are borrowed for the call, and pointers must be valid unless NULL is mentioned. Text
 *            that comes back ends in NUL, is never NULL, and lives as long as the handle that gave it. Each
 *            `_free` takes NULL.
 * Threads.   There is no global state. A builder is for one thread at a time. The other handles never change,
 *            so threads can share them without locks until they are freed. Threads that a call starts have
 *            ended when it returns, and no answer depends on their number. No call is async-signal-safe.
 * Values.    They are exact integers. Divided by the `divisor` that comes with them, they are in its `unit`.
 *
 * A program that is built against this header works with every later libstackmill.so.1. Enums can gain
 * values, and the wording of messages can change. */
#ifndef STACKMILL_H
#define STACKMILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define STACKMILL_API __attribute__((visibility("default")))
#else
#define STACKMILL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The release that is running, such as "1.2.0". */
STACKMILL_API const char *stackmill_version(void);

typedef enum stackmill_status {
    STACKMILL_OK = 0,
    STACKMILL_ERROR_MEMORY = 1,
    STACKMILL_ERROR_IO = 2,       /* the system refused a read or a write */
    STACKMILL_ERROR_FORMAT = 3,   /* the input is not what it should be */
    STACKMILL_ERROR_LIMIT = 4,    /* a value or a size is beyond what can be held exactly */
    STACKMILL_ERROR_ARGUMENT = 5, /* the request makes no sense, whatever the input */
    STACKMILL_ERROR_NOT_FOUND = 6 /* the profile lacks what was asked for */
} stackmill_status;

/* Room for a message. It needs no setting up, and will never grow. */
typedef struct stackmill_error {
    char message[1024];
} stackmill_error;

/* ---- What a profile is made of ---- */

typedef struct stackmill_profile stackmill_profile;

/* An id has meaning only in the builder or profile that gave it. 0 is the empty string, no mapping, no
 * frame, the empty stack, or no labels. */
typedef uint32_t stackmill_string_id;
typedef uint32_t stackmill_mapping_id;
typedef uint32_t stackmill_frame_id;
typedef uint32_t stackmill_stack_id;
typedef uint32_t stackmill_labels_id;

/* A binary, where it lay in memory. */
typedef struct stackmill_mapping {
    size_t size;
    stackmill_string_id path;
    stackmill_string_id build_id; /* in hexadecimal */
    uint64_t start, end, file_offset;
} stackmill_mapping;

/* A place within a function. Lines count from 1, and 0 is unknown. */
typedef struct stackmill_frame {
    size_t size;
    stackmill_string_id function, file, module; /* with `function_line`, these tell functions apart */
    uint32_t function_line;
    stackmill_string_id line_file; /* the file of `line`, if it is not the function's */
    uint32_t line;
    uint32_t inlined; /* 1 if the function was inlined into its caller, otherwise 0 */
    stackmill_mapping_id mapping;
    uint64_t address;
} stackmill_frame;

/* A stack is its innermost frame and the stack of that frame's callers, whose id is lower. */
typedef struct stackmill_stack {
    size_t size;
    stackmill_stack_id parent;
    stackmill_frame_id frame;
} stackmill_stack;

/* A set of labels is one label and the rest of the set. A key may repeat. */
typedef struct stackmill_label {
    size_t size;
    stackmill_labels_id rest;
    stackmill_string_id key;
    stackmill_string_id text; /* 0: the label is `number`, in `unit` */
    stackmill_string_id unit;
    int64_t number;
} stackmill_label;

/* One input or recording. In building, any text may be NULL. */
typedef struct stackmill_source {
    size_t size;
    const char *name;   /* its path, or what messages are to call it */
    const char *format; /* ignored in building */
    const char *producer;
    int64_t start_ns; /* since 1970 */
    int64_t duration_ns;
    int64_t period; /* between samples, such as 10 "ms" of "cpu" */
    const char *period_unit, *period_name;
} stackmill_source;

/* Detail that is kept only on request, since it costs memory. */
typedef enum stackmill_keep {
    STACKMILL_KEEP_LINES = 1,
    STACKMILL_KEEP_ADDRESSES = 2, /* and mappings */
    STACKMILL_KEEP_LABELS = 4,
    STACKMILL_KEEP_RUNS = 8,   /* the sums of each file, or each run within a file, for a diff */
    STACKMILL_KEEP_EVENTS = 16 /* each sample, call or allocation, with its time; keeps runs too */
} stackmill_keep;

STACKMILL_API void stackmill_profile_free(stackmill_profile *profile);

/* ---- Building ----
 *
 * Equal content gets the same id, and every id is checked. A call that is refused changes nothing, except
 * that after STACKMILL_ERROR_MEMORY all later calls fail too, and the builder can only be freed. */

typedef struct stackmill_builder stackmill_builder;

typedef struct stackmill_builder_options {
    size_t size;
    uint64_t keep; /* STACKMILL_KEEP_EVENTS, or 0 for sums alone. All other detail is always kept */
} stackmill_builder_options;

typedef struct stackmill_sample {
    size_t size;
    stackmill_stack_id stack;
    stackmill_labels_id labels;
    const int64_t *values; /* one for each metric, in the order of their adding */
    size_t value_count;
    /* These count only if events are kept. Samples may come in any order. */
    int64_t time_ns;  /* from the start of the recording; not negative */
    int64_t pid, tid; /* 0: unknown */
} stackmill_sample;

STACKMILL_API stackmill_status stackmill_builder_new(const stackmill_builder_options *options,
                                                     stackmill_builder **builder, stackmill_error *error);
STACKMILL_API void stackmill_builder_free(stackmill_builder *builder);

/* Metrics come before the first sample, and the first is the default. The units "ns", "us", "ms", "s",
 * "bytes" and "count" are understood, and any other is passed on. */
STACKMILL_API stackmill_status stackmill_builder_add_metric(stackmill_builder *builder, const char *name,
                                                            const char *unit, stackmill_error *error);
/* The text need not end in NUL. */
STACKMILL_API stackmill_status stackmill_builder_add_string(stackmill_builder *builder, const char *text,
                                                            size_t length, stackmill_string_id *id,
                                                            stackmill_error *error);
STACKMILL_API stackmill_status stackmill_builder_add_mapping(stackmill_builder *builder,
                                                             const stackmill_mapping *mapping,
                                                             stackmill_mapping_id *id,
                                                             stackmill_error *error);
/* A frame needs a function's name. */
STACKMILL_API stackmill_status stackmill_builder_add_frame(stackmill_builder *builder,
                                                           const stackmill_frame *frame,
                                                           stackmill_frame_id *id, stackmill_error *error);
/* The stack in which `parent` calls `frame`. Start from 0, with the outermost frame. */
STACKMILL_API stackmill_status stackmill_builder_add_stack(stackmill_builder *builder,
                                                           stackmill_stack_id parent,
                                                           stackmill_frame_id frame, stackmill_stack_id *id,
                                                           stackmill_error *error);
/* The set of this label and its `rest`. The order in which different keys are added makes no difference. */
STACKMILL_API stackmill_status stackmill_builder_add_label(stackmill_builder *builder,
                                                           const stackmill_label *label,
                                                           stackmill_labels_id *id, stackmill_error *error);
STACKMILL_API stackmill_status stackmill_builder_add_sample(stackmill_builder *builder,
                                                            const stackmill_sample *sample,
                                                            stackmill_error *error);

/* Moves the samples so far into a new profile of one run, which has ids of its own. The builder keeps its
 * metrics and ids, so it can go on to the next profile. `source` may be NULL. */
STACKMILL_API stackmill_status stackmill_builder_finish(stackmill_builder *builder,
                                                        const stackmill_source *source,
                                                        stackmill_profile **profile, stackmill_error *error);

/* ---- Reading, merging and writing ---- */

typedef enum stackmill_read_flag {
    STACKMILL_READ_STRICT = 1,         /* damage is an error; otherwise it is listed in the profile */
    STACKMILL_READ_ESTIMATE_STACKS = 2 /* turn a call graph into whole stacks, whose costs are estimates */
} stackmill_read_flag;

typedef struct stackmill_read_options {
    size_t size;
    const char *format; /* as `stackmill --from` takes it; NULL: detect it */
    uint64_t keep;      /* a set of stackmill_keep */
    uint64_t flags;     /* a set of stackmill_read_flag */
    size_t threads;     /* at most this many, with the caller's; 0: one for each core */
    /* Folders with the binaries of a perf.data file, which is named as it is read. It ends with NULL, and may
     * be NULL. */
    const char *const *symbols;
} stackmill_read_options;

/* Compression is detected. A path can be a file, a pipe, or a folder, whose files add up. */
STACKMILL_API stackmill_status stackmill_read_path(const char *path, const stackmill_read_options *options,
                                                   stackmill_profile **profile, stackmill_error *error);
STACKMILL_API stackmill_status stackmill_read_memory(const void *bytes, size_t length,
                                                     const stackmill_read_options *options,
                                                     stackmill_profile **profile, stackmill_error *error);

typedef struct stackmill_merge_options {
    size_t size;
    uint64_t keep; /* STACKMILL_KEEP_RUNS, STACKMILL_KEEP_EVENTS or 0. All other detail is always kept */
} stackmill_merge_options;

/* Adds up one or more profiles in a new one. Functions match by name and then by path. Metrics match
 * where they measure one quantity, and the finest unit wins. */
STACKMILL_API stackmill_status stackmill_merge(const stackmill_profile *const *profiles, size_t count,
                                               const stackmill_merge_options *options,
                                               stackmill_profile **merged, stackmill_error *error);

typedef struct stackmill_write_options {
    size_t size;
    /* As `stackmill convert --to` takes it, or "flame" for an SVG; NULL: as the path's ending suggests. */
    const char *format;
    const char *metric; /* the one to write, or to make the default; NULL: the profile's default */
    size_t threads;     /* as in reading */
    /* If not NULL, it is told on the caller's thread of whatever the format loses or estimates. */
    void (*note)(void *context, const char *text);
    void *note_context;
} stackmill_write_options;

/* Events are written if the profile has them and the format holds them. A file appears whole or not at all.
 */
STACKMILL_API stackmill_status stackmill_write_path(const stackmill_profile *profile, const char *path,
                                                    const stackmill_write_options *options,
                                                    stackmill_error *error);
/* A NUL follows the bytes, and is not counted. Release them with free(). */
STACKMILL_API stackmill_status stackmill_write_memory(const stackmill_profile *profile,
                                                      const stackmill_write_options *options, char **bytes,
                                                      size_t *length, stackmill_error *error);

/* ---- Selecting ---- */

typedef enum stackmill_select_flag {
    STACKMILL_SELECT_NO_INLINE =
        1,                     /* remove inlined frames, giving their cost to the function that holds them */
    STACKMILL_SELECT_MEAN = 2, /* the mean of the runs that are left, in place of their sum */
    STACKMILL_SELECT_DEMANGLE = 4, /* give C++ and Rust functions their demangled names */
    /* To filter the frames of a call graph, its stacks are estimated, from the sum of its runs. With this
     * each run gets its own, as stackmill_diff_new() needs. */
    STACKMILL_SELECT_KEEP_RUNS = 8
} stackmill_select_flag;

/* Each field means what the command's option of that name does. A list ends with NULL, and may be NULL. */
typedef struct stackmill_select_options {
    size_t size;
    const char *metric; /* becomes the default; inputs that lack it are left out */
    const char *where;  /* needs STACKMILL_KEEP_LABELS and STACKMILL_KEEP_EVENTS */
    const char *const *focus, *const *ignore, *const *hide, *const *show;
    const char *const *symbols; /* folders; needs STACKMILL_KEEP_ADDRESSES */
    uint64_t flags;             /* a set of stackmill_select_flag */
    size_t threads;             /* as in reading */
    /* If not NULL, it is told on the caller's thread of each warning, such as a pattern that matches nothing.
     */
    void (*note)(void *context, const char *text);
    void *note_context;
} stackmill_select_options;

/* Makes a new profile of the sums and events that are selected. It does not need the old one afterwards. */
STACKMILL_API stackmill_status stackmill_select(const stackmill_profile *profile,
                                                const stackmill_select_options *options,
                                                stackmill_profile **selected, stackmill_error *error);

/* ---- Walking a profile ----
 *
 * No `_get_` call allocates or needs a message. Each fails only with STACKMILL_ERROR_NOT_FOUND, for an index
 * or an id past the last, or with STACKMILL_ERROR_ARGUMENT, if the struct's `size` is not set. */

typedef struct stackmill_profile_info {
    size_t size;
    size_t metric_count, source_count, damage_count, sum_count, table_count;
    size_t string_count, mapping_count, frame_count, stack_count, labels_count; /* ids are below these */
    /* Some cost is known only by caller and callee. It is in a stackmill_graph, and in no sum. */
    bool has_call_graph;
} stackmill_profile_info;

typedef struct stackmill_metric {
    size_t size;
    const char *name, *unit;
    int64_t divisor;
    int64_t total;
    bool estimated;       /* the input does not say exactly which stack each value belongs to */
    const char *quantity; /* what it measures, such as "cpu" or "delay"; only equal ones add up or compare */
} stackmill_metric;

/* Something that was wrong with an input, or is worth knowing about it. */
typedef struct stackmill_damage {
    size_t size;
    const char *kind;  /* for programs, such as "cut" */
    const char *text;  /* for people */
    const char *place; /* of the first case */
    uint64_t count;
    bool is_note; /* nothing is wrong */
} stackmill_damage;

/* The self cost of a stack with a set of labels. Several sums can have the same two, and then add up. */
typedef struct stackmill_sum {
    size_t size;
    stackmill_stack_id stack;
    stackmill_labels_id labels;
    int64_t value;
} stackmill_sum;

/* Finds a metric's index as `stackmill --metric` does; NULL finds the default. */
STACKMILL_API stackmill_status stackmill_profile_find_metric(const stackmill_profile *profile,
                                                             const char *name, size_t *index,
                                                             stackmill_error *error);

STACKMILL_API stackmill_status stackmill_profile_get_info(const stackmill_profile *profile,
                                                          stackmill_profile_info *info);
STACKMILL_API stackmill_status stackmill_profile_get_metric(const stackmill_profile *profile, size_t index,
                                                            stackmill_metric *metric);
STACKMILL_API stackmill_status stackmill_profile_get_source(const stackmill_profile *profile, size_t index,
                                                            stackmill_source *source);
STACKMILL_API stackmill_status stackmill_profile_get_damage(const stackmill_profile *profile, size_t index,
                                                            stackmill_damage *damage);
STACKMILL_API stackmill_status stackmill_profile_get_sum(const stackmill_profile *profile, size_t metric,
                                                         size_t index, stackmill_sum *sum);

/* NULL for an id past the last. The text is any bytes, even NUL; `length` may be NULL. */
STACKMILL_API const char *stackmill_profile_string(const stackmill_profile *profile, stackmill_string_id id,
                                                   size_t *length);
STACKMILL_API stackmill_status stackmill_profile_get_mapping(const stackmill_profile *profile,
                                                             stackmill_mapping_id id,
                                                             stackmill_mapping *mapping);
STACKMILL_API stackmill_status stackmill_profile_get_frame(const stackmill_profile *profile,
                                                           stackmill_frame_id id, stackmill_frame *frame);
STACKMILL_API stackmill_status stackmill_profile_get_stack(const stackmill_profile *profile,
                                                           stackmill_stack_id id, stackmill_stack *stack);
STACKMILL_API stackmill_status stackmill_profile_get_label(const stackmill_profile *profile,
                                                           stackmill_labels_id id, stackmill_label *label);

/* ---- Events ----
 *
 * Tables and columns are named as in `stackmill events`. Rows are in order of their runs, then of time. */

typedef struct stackmill_table {
    size_t size;
    const char *name;
    size_t column_count, row_count;
} stackmill_table;

/* Says which field of a cell holds its value. */
typedef enum stackmill_type {
    STACKMILL_TYPE_INTEGER = 1, /* `integer` */
    STACKMILL_TYPE_ADDRESS = 2, /* `integer`, cast to uint64_t */
    STACKMILL_TYPE_REAL = 3,    /* `real` */
    STACKMILL_TYPE_STRING = 4,  /* `id` */
    STACKMILL_TYPE_STACK = 5,   /* `id` */
    STACKMILL_TYPE_LABELS = 6,  /* `id` */
    STACKMILL_TYPE_SOURCE = 7   /* `id` is the index of a source */
} stackmill_type;

typedef struct stackmill_column {
    size_t size;
    const char *name, *unit;
    int64_t divisor;
    stackmill_type type;
} stackmill_column;

typedef struct stackmill_cell {
    size_t size;
    int64_t integer;
    double real;
    uint32_t id;
    bool is_known; /* if not, all three are 0 */
} stackmill_cell;

STACKMILL_API stackmill_status stackmill_profile_get_table(const stackmill_profile *profile, size_t index,
                                                           stackmill_table *table);
STACKMILL_API stackmill_status stackmill_profile_get_column(const stackmill_profile *profile, size_t table,
                                                            size_t index, stackmill_column *column);
STACKMILL_API stackmill_status stackmill_profile_get_cell(const stackmill_profile *profile, size_t table,
                                                          size_t column, size_t row, stackmill_cell *cell);

/* ---- Sorting and seeking in an event table ---- */

typedef struct stackmill_rowset stackmill_rowset;

typedef struct stackmill_rowset_options {
    size_t size;
    size_t table; /* its index */
    const char *
        sort; /* as `stackmill events --sort` takes it, such as "duration:desc,ts"; NULL: the table's order */
    size_t threads; /* as in reading */
} stackmill_rowset_options;

/* "Less" means earlier in the order, so for a descending key it is the greater value. */
typedef enum stackmill_relation {
    STACKMILL_LESS = 1, /* these two find the last such position */
    STACKMILL_AT_MOST = 2,
    STACKMILL_EQUAL = 3, /* and these three the first */
    STACKMILL_AT_LEAST = 4,
    STACKMILL_GREATER = 5
} stackmill_relation;

/* An order over all rows of a table. The sort is stable, and unknown values come last. Free it before its
 * profile. */
STACKMILL_API stackmill_status stackmill_rowset_new(const stackmill_profile *profile,
                                                    const stackmill_rowset_options *options,
                                                    stackmill_rowset **rowset, stackmill_error *error);
STACKMILL_API void stackmill_rowset_free(stackmill_rowset *rowset);
/* `*row` is for stackmill_profile_get_cell(). */
STACKMILL_API stackmill_status stackmill_rowset_get_row(const stackmill_rowset *rowset, size_t position,
                                                        size_t *row);
/* A binary search by a cell for each of the first `count` sort keys, each as stackmill_profile_get_cell()
 * would give it for that key's column. STACKMILL_ERROR_NOT_FOUND if no row is so related to them. */
STACKMILL_API stackmill_status stackmill_rowset_seek(const stackmill_rowset *rowset,
                                                     const stackmill_cell *const *cells, size_t count,
                                                     stackmill_relation relation, size_t *position,
                                                     stackmill_error *error);

/* ---- Cost by function, and between functions ----
 *
 * This works for every profile, whether it has stacks or a call graph. Recursion counts once in a total. */

typedef struct stackmill_graph stackmill_graph;

typedef struct stackmill_graph_options {
    size_t size;
    const char *metric; /* NULL: the default */
} stackmill_graph_options;

typedef struct stackmill_graph_info {
    size_t size;
    size_t row_count, edge_count;
    size_t metric;         /* its index in the profile, which has its unit, divisor and total */
    int64_t calls_divisor; /* 0 if the profile does not count calls */
    bool estimated;        /* the figures are, which those of a call graph that is not filtered never are */
} stackmill_graph_info;

typedef struct stackmill_graph_row {
    size_t size;
    const char *function, *file, *module;
    uint32_t line;
    int64_t self, total, calls;
} stackmill_graph_row;

#define STACKMILL_NO_CALLER SIZE_MAX

typedef struct stackmill_graph_edge {
    size_t size;
    size_t caller, callee; /* rows; an outermost call has STACKMILL_NO_CALLER */
    int64_t total, calls;
} stackmill_graph_edge;

/* Rows come by falling self cost, then name; edges by caller, then callee. Free it before its profile. */
STACKMILL_API stackmill_status stackmill_graph_new(const stackmill_profile *profile,
                                                   const stackmill_graph_options *options,
                                                   stackmill_graph **graph, stackmill_error *error);
STACKMILL_API void stackmill_graph_free(stackmill_graph *graph);
STACKMILL_API stackmill_status stackmill_graph_get_info(const stackmill_graph *graph,
                                                        stackmill_graph_info *info);
STACKMILL_API stackmill_status stackmill_graph_get_row(const stackmill_graph *graph, size_t index,
                                                       stackmill_graph_row *row);
STACKMILL_API stackmill_status stackmill_graph_get_edge(const stackmill_graph *graph, size_t index,
                                                        stackmill_graph_edge *edge);

/* ---- The call tree ---- */

typedef struct stackmill_tree stackmill_tree;

typedef enum stackmill_tree_flag {
    STACKMILL_TREE_INVERT = 1 /* start from the leaves: a node's children are its callers */
} stackmill_tree_flag;

typedef struct stackmill_tree_options {
    size_t size;
    const char *metric; /* NULL: the default */
    uint64_t flags;     /* a set of stackmill_tree_flag */
    size_t max_depth;   /* this many levels; 0: all */
} stackmill_tree_options;

typedef struct stackmill_tree_info {
    size_t size;
    size_t node_count;
    size_t metric;         /* its index in the profile, which has its unit, divisor and total */
    int64_t calls_divisor; /* 0 if the profile does not count calls */
    bool estimated;        /* as it is for a call graph, which has no stacks */
} stackmill_tree_info;

typedef struct stackmill_tree_node {
    size_t size;
    size_t parent; /* an earlier node, or STACKMILL_NO_CALLER */
    size_t depth;  /* from 0 */
    const char *function, *file, *module;
    uint32_t line;
    int64_t self, total, calls;
} stackmill_tree_node;

/* Nodes come depth first, the costliest child first, as in `stackmill tree`. Free it before its profile. */
STACKMILL_API stackmill_status stackmill_tree_new(const stackmill_profile *profile,
                                                  const stackmill_tree_options *options,
                                                  stackmill_tree **tree, stackmill_error *error);
STACKMILL_API void stackmill_tree_free(stackmill_tree *tree);
STACKMILL_API stackmill_status stackmill_tree_get_info(const stackmill_tree *tree, stackmill_tree_info *info);
STACKMILL_API stackmill_status stackmill_tree_get_node(const stackmill_tree *tree, size_t index,
                                                       stackmill_tree_node *node);

/* ---- Comparing ----
 *
 * A side's figure is the mean of its runs, like pages with like, so a profile of several runs must have kept
 * them. */

typedef struct stackmill_diff stackmill_diff;

typedef enum stackmill_diff_flag {
    STACKMILL_DIFF_NORMALIZE = 1 /* in rows, scale the earlier side's costs to the later side's whole */
} stackmill_diff_flag;

typedef struct stackmill_diff_options {
    size_t size;
    const char *metric; /* NULL: the earlier side's default */
    uint64_t flags;     /* a set of stackmill_diff_flag */
} stackmill_diff_options;

typedef enum stackmill_verdict {
    STACKMILL_VERDICT_UNTESTED = 0, /* there is too little to tell a change from noise */
    STACKMILL_VERDICT_NOISE = 1,
    STACKMILL_VERDICT_REAL = 2
} stackmill_verdict;

typedef struct stackmill_diff_info {
    size_t size;
    size_t row_count;
    const char *metric, *unit;
    int64_t divisor;
    int64_t calls_divisor; /* 0 unless both sides count calls */
    int64_t total_before, total_after;
    stackmill_verdict verdict;
} stackmill_diff_info;

typedef struct stackmill_diff_row {
    size_t size;
    const char *function, *file, *module;
    uint32_t line;
    int64_t self_before, self_after, total_before, total_after, calls_before, calls_after;
    stackmill_verdict verdict;
} stackmill_diff_row;

/* Rows come by the size of their change in self cost, largest first, then name. It needs neither profile
 * afterwards. */
STACKMILL_API stackmill_status stackmill_diff_new(const stackmill_profile *before,
                                                  const stackmill_profile *after,
                                                  const stackmill_diff_options *options,
                                                  stackmill_diff **diff, stackmill_error *error);
STACKMILL_API void stackmill_diff_free(stackmill_diff *diff);
STACKMILL_API stackmill_status stackmill_diff_get_info(const stackmill_diff *diff, stackmill_diff_info *info);
STACKMILL_API stackmill_status stackmill_diff_get_row(const stackmill_diff *diff, size_t index,
                                                      stackmill_diff_row *row);

#ifdef __cplusplus
}
#endif

#endif
