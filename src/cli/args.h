/* A parsed command line. Everything in it is borrowed from argv. */
#ifndef SM_CLI_ARGS_H
#define SM_CLI_ARGS_H

#include <stdbool.h>

#include "base/number.h"
#include "base/vec.h"
#include "cli/options.h"

typedef struct sm_args {
    sm_words values[SM_OPT_COUNT]; /* one for each time the option was given; "" for a switch */
    sm_words operands;
    size_t operands_before[SM_OPT_COUNT]; /* how many came before the option was last given */
    int last_word[SM_OPT_COUNT];          /* its position in argv then; 0 if it was not given */
} sm_args;

/* argv[0] is the command's name, and the two lists are its options. Call sm_args_fini() whether or not this
 * succeeds. */
sm_status sm_args_parse(sm_args *args, const sm_option_id *own, const sm_option_group *const *groups,
                        int argc, char **argv, sm_error *error);
void sm_args_fini(sm_args *args);

/* Whether the name that -o gives ends in `extension`, such as ".svg", in any case. */
bool sm_args_output_is(const sm_args *args, const char *extension);

static inline bool sm_args_output_is_html(const sm_args *args)
{
    return sm_args_output_is(args, ".html") || sm_args_output_is(args, ".htm");
}

/* The last value given, or NULL. */
static inline const char *sm_args_text(const sm_args *args, sm_option_id id)
{
    return args->values[id].count ? args->values[id].at[args->values[id].count - 1] : NULL;
}

static inline bool sm_args_has(const sm_args *args, sm_option_id id)
{
    return args->values[id].count > 0;
}

/* The name of the first of these options that was given, or NULL. */
const char *sm_args_first_of(const sm_args *args, const sm_option_id *ids);

/* These leave `*value` as it is if the option was not given. */
sm_status sm_args_number(const sm_args *args, sm_option_id id, uint32_t min, uint32_t max, uint32_t *value,
                         sm_error *error);
/* Bytes, from 1 up: 4096, 64K as in php.ini, or 1MiB. */
sm_status sm_args_size(const sm_args *args, sm_option_id id, uint32_t max, uint32_t *bytes, sm_error *error);
/* A time above 0, with its unit: 10s, 1.5m. */
sm_status sm_args_duration(const sm_args *args, sm_option_id id, int64_t *ns, sm_error *error);
/* A percentage, with or without its sign. Only a share must be 100 or less. */
sm_status sm_args_percent(const sm_args *args, sm_option_id id, bool is_share, sm_decimal *value,
                          sm_error *error);
/* Finds the position of the option's value among `choices`, which end with NULL. */
sm_status sm_args_choice(const sm_args *args, sm_option_id id, const char *const *choices, unsigned *value,
                         sm_error *error);

#endif
