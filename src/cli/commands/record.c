/* `record`: runs a command with the PHP extension loaded or under perf, or attaches to one that is running.
 * cli/recorded.h takes the profile from there. */
#include <unistd.h>

#include "cli/attach/attach.h"
#include "cli/command.h"
#include "cli/recorded.h"
#include "cli/terminal.h"
#include "record/native.h"
#include "record/php.h"
#include "record/program.h"

enum { DEFAULT_HZ = 1000, MAX_HZ = 10000, MAX_RUNS = 100000 };
enum { DEFAULT_STACK_BYTES = 16 << 10, MAX_STACK_BYTES = 64 << 10 };

static sm_status check_mode(const sm_args *args, sm_error *error)
{
    const char *misplaced;
    if (!sm_args_has(args, SM_OPT_ATTACH)) {
        if ((misplaced = sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_DURATION, SM_OPT_STACKS_ONCE))))
            return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs --pid", misplaced);
        return args->operands.count
                   ? SM_OK
                   : sm_fail(error, SM_ERR_ARGUMENT,
                             "name a command, as in `stackmill record -- php script.php`, or a "
                             "running process with --pid");
    }
    if (args->operands.count)
        return sm_fail(error, SM_ERR_ARGUMENT, "give either --pid or a command, not both");
    if ((misplaced =
             sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_RUNS, SM_OPT_ALLOC_INTERVAL, SM_OPT_EXTENSION))))
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s is for a command that record starts, not for --pid",
                       misplaced);
    misplaced =
        sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_DURATION, SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_LABEL,
                                              SM_OPT_CLOCK, SM_OPT_FREQUENCY, SM_OPT_METRIC, SM_OPT_ROWS));
    return misplaced && sm_args_has(args, SM_OPT_STACKS_ONCE)
               ? sm_fail(error, SM_ERR_ARGUMENT,
                         "--once prints stacks and makes no profile, so it takes no --%s", misplaced)
               : SM_OK;
}

/* What both kinds of recording take. Errors are found now, and not after a long run. */
typedef struct common_options {
    const char *clock; /* NULL if none is given */
    uint32_t hz, runs, pid;
    int64_t duration_ns;
} common_options;

static sm_status read_common_options(sm_session *session, common_options *common)
{
    static const char *const clocks[] = {"wall", "cpu", NULL};
    const sm_args *args = &session->args;
    sm_error *error = &session->error;
    SM_TRY(check_mode(args, error));
    SM_TRY(sm_recorded_check(session));
    unsigned clock = SM_COUNT(clocks) - 1;
    SM_TRY(sm_args_choice(args, SM_OPT_CLOCK, clocks, &clock, error));
    *common = (common_options){clocks[clock], .hz = DEFAULT_HZ};
    SM_TRY(sm_args_number(args, SM_OPT_FREQUENCY, 1, MAX_HZ, &common->hz, error));
    SM_TRY(sm_args_number(args, SM_OPT_ATTACH, 1, INT32_MAX, &common->pid, error));
    SM_TRY(sm_args_duration(args, SM_OPT_DURATION, &common->duration_ns, error));
    return sm_args_number(args, SM_OPT_RUNS, 1, MAX_RUNS, &common->runs, error);
}

static void warn_if_stopped(const sm_session *session, const sm_command_recording *recording, uint32_t runs)
{
    if (runs > 1 && (recording->started < runs || recording->exit_status))
        sm_session_tell(session, "warning", "stopped in run %u of %u", recording->started, runs);
}

static sm_status read_native_options(sm_session *session, const common_options *common,
                                     sm_native_options *native)
{
    const sm_args *args = &session->args;
    sm_error *error = &session->error;
    static const char *const metrics[] = {"time", "wall", "cpu", "samples", "off-cpu", "blocked", NULL};
    uint32_t stack_bytes = DEFAULT_STACK_BYTES;
    SM_TRY(sm_args_choice(args, SM_OPT_METRIC, metrics, &(unsigned){0}, error));
    SM_TRY(sm_args_size(args, SM_OPT_STACK_SIZE, MAX_STACK_BYTES, &stack_bytes, error));
    /* A whole record must fit in 64 KiB. */
    native->perf = (sm_perf_settings){common->hz, (uint32_t)sm_clamp(stack_bytes, 8, MAX_STACK_BYTES - 8),
                                      .counts_cycles = sm_perf_can_count_cycles()};
    native->prefers_wall = common->clock && strcmp(common->clock, "wall") == 0;
    native->command = args->operands;
    native->runs = common->runs;
    native->pid = (pid_t)common->pid;
    native->duration_ns = common->duration_ns;
    return SM_OK;
}

static sm_status record_native(sm_session *session, const common_options *common, const char *program,
                               sm_command_recording *recording)
{
    sm_catalog symbols = {0};
    sm_native_options native = {.symbols = &symbols};
    SM_TRY(read_native_options(session, common, &native));
    sm_error name;
    if (native.pid)
        sm_error_set(&name, "process %d", native.pid);
    else
        sm_error_set(&name, "%s", program);
    native.name = name.message;
    sm_words *folders = &session->options.symbols;
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < folders->count; i++)
        status = sm_catalog_add(&symbols, folders->at[i], &session->error);
    *folders = (sm_words){0}; /* the profile will have its names */
    if (!status)
        sm_session_tell(session, NULL, "sampling %s as native code, with perf's %s%s", native.name,
                        native.perf.counts_cycles ? "cycles" : "cpu-clock",
                        native.pid && !native.duration_ns ? ", until it ends, or Ctrl-C" : "");
    status = status ? status : sm_native_record(recording, &native, &session->error);
    sm_catalog_fini(&symbols);
    SM_TRY(status);
    warn_if_stopped(session, recording, native.runs);
    const sm_profile *profile = recording->profile;
    bool is_empty = !profile->parts[SM_PART_SAMPLES].keys.count;
    if (is_empty && native.pid && !sm_args_has(&session->args, SM_OPT_NATIVE))
        return sm_fail(&session->error, SM_ERR_NOT_FOUND,
                       "%s is not PHP, and none of its threads ran meanwhile", native.name);
    if (is_empty)
        sm_session_tell(session, "warning", "the profile is empty, since %s",
                        native.pid ? "none of its threads ran meanwhile"
                                   : "the command ended before the first sample");
    bool has_lines = false;
    for (uint32_t row = 0; row < profile->frames.count; row++)
        has_lines |= profile->frames.at[row].line > 0;
    return sm_recorded_deliver(session, recording->profile, native.name,
                               native.pid ? STDOUT_FILENO : STDERR_FILENO,
                               has_lines ? SM_BY_LINE : SM_BY_FUNCTION);
}

static sm_status read_php_options(sm_session *session, const common_options *common, sm_php_options *php)
{
    const sm_args *args = &session->args;
    *php = (sm_php_options){args->operands, sm_args_text(args, SM_OPT_EXTENSION),
                            common->clock ? common->clock : "wall", common->hz, .runs = common->runs};
    SM_TRY(sm_args_size(args, SM_OPT_ALLOC_INTERVAL, INT32_MAX, &php->alloc_interval_bytes, &session->error));
    const char *metrics[] = {
        "time", "wall", "cpu", "samples", php->alloc_interval_bytes ? "alloc_space" : NULL, NULL};
    return sm_args_choice(args, SM_OPT_METRIC, metrics, &(unsigned){0}, &session->error);
}

static sm_status record(sm_session *session, sm_command_recording *recording)
{
    const sm_args *args = &session->args;
    common_options common;
    SM_TRY(read_common_options(session, &common));
    const char *for_php = sm_args_first_of(
        args, SM_OPTION_LIST(SM_OPT_PHP, SM_OPT_EXTENSION, SM_OPT_ALLOC_INTERVAL, SM_OPT_STACKS_ONCE));
    const char *for_native =
        sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_NATIVE, SM_OPT_STACK_SIZE, SM_OPT_SYMBOLS));
    if (for_php && for_native)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--%s is for PHP, and --%s for native code", for_php,
                       for_native);
    const char *program = NULL, *metric = sm_args_text(args, SM_OPT_METRIC);
    sm_program_kind kind =
        args->operands.count ? sm_program_classify(&args->operands, &program) : SM_PROGRAM_PHP;
    bool has_native_metric =
        !program && metric && (strcmp(metric, "off-cpu") == 0 || strcmp(metric, "blocked") == 0);
    if (for_native || (!for_php && (kind == SM_PROGRAM_NATIVE || has_native_metric)))
        return record_native(session, &common, program, recording);

    sm_php_options php;
    SM_TRY(read_php_options(session, &common, &php));
    if (!program) {
        bool is_not_php = false;
        sm_attach_options attach = {(pid_t)common.pid, common.hz, strcmp(php.clock, "cpu") == 0,
                                    .duration_ns = common.duration_ns};
        sm_status status = sm_attach_run(session, attach, &is_not_php);
        return is_not_php && !for_php ? record_native(session, &common, program, recording) : status;
    }
    if (!for_php)
        sm_session_tell(session, NULL,
                        kind == SM_PROGRAM_PHP ? "sampling %s as PHP"
                                               : "sampling the PHP that %s starts; --native samples any code",
                        program);
    SM_TRY(sm_php_record(recording, &php, &session->error));
    warn_if_stopped(session, recording, php.runs);
    return sm_recorded_deliver(session, recording->profile, php.command.at[0], STDERR_FILENO, SM_BY_FUNCTION);
}

static sm_status run(sm_session *session)
{
    sm_command_recording recording = {0};
    sm_status status = record(session, &recording);
    session->exit_status = recording.exit_status;
    /* The command's own failure says more than ours. */
    if (status && session->exit_status) {
        sm_terminal_message(NULL, sm_error_text(&session->error, status));
        sm_output_fini(&session->output);
        status = SM_OK;
    }
    sm_profile_free(recording.profile);
    return status;
}

const sm_command sm_command_record = {
    .name = "record",
    .operands = "[-o FILE] (-- COMMAND... | --pid PID)",
    .summary = "Sample a command or a running process: PHP, or native code",
    .examples =
        "stackmill record -- php script.php  # the top functions, of every PHP process that it starts\n"
        "stackmill record -o run.html -- php script.php  # and a flame graph\n"
        "stackmill record -o before.mill --runs 10 -- php script.php  # enough runs for `diff`\n"
        "stackmill record -o tests.pb.gz --clock cpu -- vendor/bin/phpunit  # for pprof\n"
        "stackmill record -o run.mill -- ./server  # C, C++, Rust or Go: its hot lines, and its waits\n"
        "stackmill record --pid 1234 --duration 10s -o pool.html  # a running PHP, or all of FPM's workers\n"
        "stackmill record --pid 1234 --once  # why is it stuck?\n",
    .options = SM_OPTION_LIST(SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_NATIVE, SM_OPT_PHP, SM_OPT_ATTACH,
                              SM_OPT_DURATION, SM_OPT_STACKS_ONCE, SM_OPT_RUNS, SM_OPT_LABEL, SM_OPT_CLOCK,
                              SM_OPT_FREQUENCY, SM_OPT_ALLOC_INTERVAL, SM_OPT_EXTENSION, SM_OPT_STACK_SIZE,
                              SM_OPT_SYMBOLS, SM_OPT_METRIC, SM_OPT_ROWS, SM_OPT_QUIET),
    .groups = SM_OPTION_GROUPS(NULL),
    .run = run,
};
