/* The typing half of the filter compiler: it turns operators on terms into steps. parse.c calls it. */
#ifndef SM_FILTER_TERMS_H
#define SM_FILTER_TERMS_H

#include "filter/program.h"

typedef enum sm_term_kind {
    SM_TERM_CONSTANT, /* SM_NULL too */
    SM_TERM_STRING,
    SM_TERM_NAME, /* a field or an enum's state, depending on what it meets */
    SM_TERM_NUMBERS,
    SM_TERM_TRUTHS
} sm_term_kind;

/* A value within an expression. A number stands for value / 10^places of its unit. */
typedef struct sm_term {
    sm_term_kind kind;
    const char *at; /* where it starts in the expression */
    sm_slice text;  /* of a name, or between a string's quotes */
    bool is_label;  /* a name that came after "label." */
    int64_t constant;
    uint32_t step;
    unsigned places;
    int64_t unit_ns; /* 0 unless it is a time */
    int64_t factor;  /* 0 unless it has a unit. For one such as hours or KiB, its size in seconds or bytes */
    bool is_real, is_unsigned;
} sm_term;

typedef struct sm_compiler {
    sm_filter *filter;
    const sm_events *table; /* NULL: only the syntax is checked */
    sm_filter_names names;
    sm_error *error;
    const char *fault;   /* the place of the error */
    sm_slice wrong_name; /* if that is one */
} sm_compiler;

#define sm_compiler_fail(compiler, place, ...) \
    ((compiler)->fault = (place), sm_fail((compiler)->error, SM_ERR_ARGUMENT, __VA_ARGS__))

/* Each leaves its result in the first term. */
sm_status sm_term_combine(sm_compiler *compiler, sm_op op, sm_term *left, sm_term right);
sm_status sm_term_choose(sm_compiler *compiler, sm_term *condition, sm_term yes, sm_term no);
sm_status sm_term_to_truths(sm_compiler *compiler, sm_term *term);

#endif
