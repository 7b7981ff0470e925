/* The table of commands, in the order in which help lists them. */
#include "cli/command.h"

const sm_command *const sm_commands[] = {
    &sm_command_info,   &sm_command_top,   &sm_command_callers, &sm_command_list,  &sm_command_tree,
    &sm_command_fold,   &sm_command_flame, &sm_command_diff,    &sm_command_runs,  &sm_command_events,
    &sm_command_heap,   &sm_command_sql,   &sm_command_convert, &sm_command_merge,

    &sm_command_record, &sm_command_view,  &sm_command_push,    &sm_command_store, NULL,
};
