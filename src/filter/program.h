/* A compiled filter, for the files that make and run one.
 *
 * It is a list of steps. Each works on a block of rows, and leaves a number or a truth for each. Text is
 * never looked at by row: a test of text is done once for each id of a dictionary, and rows look it up. */
#ifndef SM_FILTER_PROGRAM_H
#define SM_FILTER_PROGRAM_H

#include "filter/filter.h"
#include "filter/pattern.h"

typedef enum sm_op {
    /* From numbers to a number. */
    SM_OP_MULTIPLY,
    SM_OP_DIVIDE,
    SM_OP_REMAINDER,
    SM_OP_ADD,
    SM_OP_SUBTRACT,
    SM_OP_SHIFT_LEFT,
    SM_OP_SHIFT_RIGHT,
    SM_OP_BIT_AND,
    SM_OP_BIT_XOR,
    SM_OP_BIT_OR,
    /* From numbers or text to a truth. */
    SM_OP_LESS,
    SM_OP_AT_MOST,
    SM_OP_GREATER,
    SM_OP_AT_LEAST,
    SM_OP_EQUAL,
    SM_OP_MATCHES,
    /* From truths to a truth. */
    SM_OP_AND,
    SM_OP_OR,
    SM_OP_NOT,
    SM_OP_CONSTANT, /* `low` */
    SM_OP_LOAD,     /* `column` */
    SM_OP_LOOK_UP,  /* `column`, through lookup number `low` */
    SM_OP_IN_RANGE, /* whether `column` is from `low` to `high` */
    SM_OP_IS_TRUE,
    SM_OP_IS_NULL,
    SM_OP_TO_NUMBER,
    SM_OP_TO_REAL, /* divided by 10^low */
    SM_OP_CHOOSE
} sm_op;

static inline unsigned sm_op_inputs(sm_op op)
{
    return op <= SM_OP_OR ? 2 : op == SM_OP_CHOOSE ? 3 : op == SM_OP_NOT || op > SM_OP_IN_RANGE;
}

typedef struct sm_step {
    sm_op op;
    bool is_real, is_unsigned; /* its inputs */
    uint32_t inputs[3];        /* earlier steps */
    uint32_t column;
    int64_t low, high;
} sm_step;

/* A bit for each id, since a long list of names keeps as many sets over millions of stacks. */
typedef struct sm_truths {
    SM_VEC(uint64_t) words;
    size_t count;
} sm_truths;

static inline bool sm_truths_get(const sm_truths *truths, size_t id)
{
    return truths->words.at[id / 64] >> id % 64 & 1;
}

typedef struct sm_lookup {
    sm_field field;
    sm_op op; /* a comparison with `text`; SM_OP_IS_NULL; or SM_OP_TO_NUMBER for a label's number */
    sm_buffer text, scratch;
    sm_pattern *pattern;
    bool in_ns;
    sm_i64_vec numbers;        /* by id, for SM_OP_TO_NUMBER */
    sm_truths by_frame, by_id; /* for the others; a leaf needs only the first */
} sm_lookup;

struct sm_filter {
    const sm_profile *profile;
    SM_VEC(sm_step) steps; /* the last gives the answer */
    SM_VEC(sm_lookup) lookups;
};

/* Works out the ids that are new since the last call. */
sm_status sm_lookup_update(sm_lookup *lookup, const sm_profile *profile, const sm_events *table,
                           sm_error *error);

/* Replaces each id that is not SM_NULL with its number, or with 0 or 1. */
void sm_lookup_apply(const sm_lookup *lookup, const sm_profile *profile, int64_t *ids, size_t count);
void sm_lookup_fini(sm_lookup *lookup);

/* One operation on known values; SM_NULL for an overflow or a division by 0. */
int64_t sm_op_calculate(sm_op op, int64_t a, int64_t b);

/* Whether a comparison holds of two values whose order is -1, 0 or 1. */
static inline bool sm_op_holds(sm_op op, int order)
{
    return order < 0   ? op == SM_OP_LESS || op == SM_OP_AT_MOST
           : order > 0 ? op == SM_OP_GREATER || op == SM_OP_AT_LEAST
                       : op != SM_OP_LESS && op != SM_OP_GREATER;
}

#endif
