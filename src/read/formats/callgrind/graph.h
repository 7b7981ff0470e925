/* What a file's lines add up to: columns of costs (events.c), and functions and their calls (graph.c). */
#ifndef SM_READ_FORMATS_CALLGRIND_GRAPH_H
#define SM_READ_FORMATS_CALLGRIND_GRAPH_H

#include "base/cycles.h"
#include "read/sink_frames.h"
#include "read/sink_samples.h"

typedef enum sm_callgrind_producer {
    SM_CALLGRIND_BY_OTHER,
    SM_CALLGRIND_BY_YAPPI,
    /* These end a file with a line of sums, so a cut shows. */
    SM_CALLGRIND_BY_XDEBUG,
    SM_CALLGRIND_BY_VALGRIND,
    SM_CALLGRIND_BY_XTREE, /* valgrind's heap trees */
    SM_CALLGRIND_BY_STACKMILL
} sm_callgrind_producer;

typedef struct sm_callgrind_name {
    sm_string_id name, file, object;
} sm_callgrind_name;

/* A routine is a function as the file spells it, so `f` and `f'2` are two. */
typedef struct sm_callgrind_routine {
    sm_frame_id frame; /* at no particular place */
    uint32_t line;     /* where it starts, or 0 */
    uint32_t account;  /* one more than its position, or 0 */
    bool is_built_in;
    uint8_t fiber_role; /* the forest's to set */
} sm_callgrind_routine;

/* Where in a routine a cost arises. What the options do not keep is ignored. */
typedef struct sm_callgrind_place {
    uint32_t routine, line;
    sm_string_id file; /* none: the routine's own */
    uint64_t address;
} sm_callgrind_place;

/* Set `sink`, and zero the rest. */
typedef struct sm_callgrind_graph {
    sm_sink *sink;
    sm_callgrind_producer producer;
    sm_labels_id labels;

    sm_string_id listed; /* what follows `events:`; none outside a run */
    SM_DICT(struct sm_callgrind_definition) definitions;
    /* The header's lines come in any order, so these are set by sm_callgrind_declare(). */
    sm_string_id declared;    /* what was listed then, unless a new definition has come since */
    SM_VEC(sm_slice) columns; /* their names in the file: the listed ones, then the derived */
    size_t listed_count;
    size_t main_column; /* the first, unless another says more */
    SM_VEC(struct sm_callgrind_term) terms;
    sm_sample_type *type; /* a value for each column, and then the calls once there are some */
    sm_i64_vec values;

    SM_DICT(sm_callgrind_name) names;
    SM_VEC(sm_callgrind_routine) routines; /* by row of those */
    sm_u32_vec latest; /* by string: one more than the routine last asked for by that name */
    bool has_levels;

    SM_VEC(struct sm_callgrind_account) accounts;
    sm_i64_vec unpaid;      /* by account, then by column */
    SM_DICT(sm_edge) edges; /* between accounts, if `has_loose_sums` */
    bool has_loose_sums;    /* a converter wrote the file */
} sm_callgrind_graph;

/* Takes the next word off `rest`; spaces and tabs part words. */
bool sm_callgrind_next_word(sm_slice *rest, sm_slice *word);
sm_status sm_callgrind_define(sm_callgrind_graph *graph, sm_slice text);
/* Settles the graph first, if the columns change. */
sm_status sm_callgrind_declare(sm_callgrind_graph *graph);
/* Sets `values` from the first `count` columns, and a count of calls or SM_NULL. */
sm_status sm_callgrind_load(sm_callgrind_graph *graph, const int64_t *costs, size_t count, int64_t calls);

/* Finds or adds a routine. `line` is where it starts, or 0, and counts only if it is new. */
sm_status sm_callgrind_intern(sm_callgrind_graph *graph, sm_callgrind_name key, uint32_t line,
                              uint32_t *routine);

/* Hot. The same, but a name mostly stands for the routine that it did last. */
static inline sm_status sm_callgrind_find(sm_callgrind_graph *graph, sm_callgrind_name key, uint32_t line,
                                          uint32_t *routine)
{
    uint32_t latest = key.name.row < graph->latest.count ? graph->latest.at[key.name.row] : 0;
    *routine = latest - 1;
    bool is_same = latest && graph->names.at[*routine].file.row == key.file.row &&
                   graph->names.at[*routine].object.row == key.object.row;
    return SM_UNLIKELY(!is_same) ? sm_callgrind_intern(graph, key, line, routine) : SM_OK;
}

sm_status sm_callgrind_find_callee(sm_callgrind_graph *graph, sm_callgrind_name key, uint32_t *routine);
sm_status sm_callgrind_frame(const sm_callgrind_graph *graph, sm_callgrind_place place, sm_frame_id *frame);

/* Each takes the first `count` columns. `returns` is how many of its calls are known to have ended. */
sm_status sm_callgrind_add_self(sm_callgrind_graph *graph, sm_callgrind_place place, const int64_t *costs,
                                size_t count, int64_t returns);
sm_status sm_callgrind_add_calls(sm_callgrind_graph *graph, sm_callgrind_place place, uint32_t callee,
                                 const int64_t *costs, size_t count, int64_t calls);

/* Adds the root edges and the functions' calls, and starts afresh. */
sm_status sm_callgrind_settle(sm_callgrind_graph *graph);
void sm_callgrind_graph_fini(sm_callgrind_graph *graph);

#endif
