/* The option table, and the groups that several commands share. */
#include "cli/options.h"

#include <stddef.h>

const sm_option sm_options[SM_OPT_COUNT] = {
#define SM_OPTION_ROW(id, letter, name, value, help) [SM_OPT_##id] = {letter, name, value, help},
    SM_OPTIONS(SM_OPTION_ROW)};

const sm_option_group sm_table_options = {"Table", SM_OPTION_LIST(SM_OPT_FORMAT, SM_OPT_ROWS, SM_OPT_SORT)};

const sm_option_group sm_stack_options = {
    "Stacks (the first seven can be repeated)",
    SM_OPTION_LIST(SM_OPT_FOCUS, SM_OPT_IGNORE, SM_OPT_HIDE, SM_OPT_SHOW, SM_OPT_RENAME, SM_OPT_KEEP,
                   SM_OPT_SYMBOLS, SM_OPT_NO_INLINE, SM_OPT_PRUNE, SM_OPT_ROOT_LABEL, SM_OPT_SPLIT_RECURSION,
                   SM_OPT_DEMANGLE, SM_OPT_NO_DEMANGLE)};

const sm_option_group sm_event_stack_options = {
    "Stacks (the first six can be repeated)",
    SM_OPTION_LIST(SM_OPT_FOCUS, SM_OPT_IGNORE, SM_OPT_HIDE, SM_OPT_SHOW, SM_OPT_RENAME, SM_OPT_SYMBOLS,
                   SM_OPT_NO_INLINE, SM_OPT_DEMANGLE, SM_OPT_NO_DEMANGLE)};

const sm_option_group sm_merge_options = {"Several runs (they add up by default)",
                                          SM_OPTION_LIST(SM_OPT_MEAN, SM_OPT_WEIGHTS)};

const sm_option_group sm_reading_options = {
    "Reading",
    SM_OPTION_LIST(SM_OPT_RUN, SM_OPT_WHERE, SM_OPT_FROM, SM_OPT_JOBS, SM_OPT_STRICT, SM_OPT_QUIET)};

const sm_option_group sm_perf_options = {"For perf.data and perf script, as in stackcollapse-perf.pl",
                                         SM_OPTION_LIST(SM_OPT_PID, SM_OPT_TID, SM_OPT_KERNEL, SM_OPT_JIT,
                                                        SM_OPT_ALL, SM_OPT_ADDRS, SM_OPT_EVENT_FILTER)};

const sm_option_group sm_store_options = {
    "Which store and which profiles",
    SM_OPTION_LIST(SM_OPT_STORE, SM_OPT_SERVICE, SM_OPT_LABEL, SM_OPT_SINCE, SM_OPT_UNTIL)};
