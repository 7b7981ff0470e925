/* Runs the sampler a second at a time, and in between tells its warnings and draws the live table. */
#include "cli/attach/attach.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/dates.h"
#include "cli/attach/live_table.h"
#include "cli/attach/present_stacks.h"
#include "cli/recorded.h"
#include "cli/terminal.h"
#include "io/input.h"
#include "record/child.h"
#include "report/amount.h"

enum { MAX_MISSED_PERCENT = 10 };

/* Each process and thread keeps a few files open. */
static void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void tell_warnings(sm_session *session, const sm_target *target)
{
    sm_warnings_add(&session->query.warnings, &target->warnings);
    sm_session_finish(session, SM_OK);
}

static sm_status sample(sm_session *session, sm_attach_sampler *sampler)
{
    sm_live_table table = {session, sampler, .file = STDOUT_FILENO};
    bool is_live = !session->is_quiet && sm_terminal_is_capable(table.file);
    sm_session_tell(session, NULL, "sampling %s%s", sampler->name,
                    sampler->options.duration_ns ? "" : " until it ends, or Ctrl-C");
    sm_status status = SM_OK;
    while (!status && !sampler->is_done) {
        if (!table.lines)
            tell_warnings(session, &sampler->target);
        status = sm_attach_sampler_run(sampler, SM_NS_PER_S);
        if (!status && is_live && !sampler->is_done)
            status = sm_live_table_draw(&table);
    }
    sm_live_table_erase(&table);
    tell_warnings(session, &sampler->target);
    return status;
}

static void tell_summary(const sm_session *session, const sm_attach_sampler *sampler)
{
    int64_t due = sampler->ticks_due, missed = due - sampler->ticks_taken;
    sm_buffer time = {0};
    sm_buffer_amount(&time, sampler->elapsed_ns, &(sm_measure){.unit = SM_SLICE("ns"), .divisor = 1});
    size_t threads = sampler->recording.threads.count;
    sm_session_tell(session, NULL,
                    "%zu thread%s ran PHP in %s; %" PRId64 " of %" PRId64 " ticks were on time", threads,
                    threads == 1 ? "" : "s", sm_buffer_string(&time), sampler->ticks_taken, due);
    sm_buffer_fini(&time);
    if (missed * 100 > due * MAX_MISSED_PERCENT)
        sm_session_tell(session, "warning",
                        "the sampler could not keep up, so the profile is coarser than it looks; try a lower "
                        "--frequency");
    if (!threads)
        sm_session_tell(session, "warning", "the profile is empty, since no PHP code ran meanwhile");
}

static sm_status record(sm_session *session, sm_attach_sampler *sampler)
{
    SM_TRY(sample(session, sampler));
    tell_summary(session, sampler);
    return sm_attach_sampler_fill_profile(sampler, 0);
}

/* Where we may not read a process's memory, we can often still see what it has mapped. */
static bool maps_no_php(pid_t pid)
{
    sm_error path;
    sm_buffer maps = {0};
    sm_error_set(&path, "/proc/%d/maps", pid);
    bool does = !sm_input_read_whole(path.message, &maps, &(sm_error){0}) && maps.count &&
                !sm_slice_find(sm_buffer_slice(&maps), "php");
    sm_buffer_fini(&maps);
    return does;
}

static sm_status attach(sm_session *session, sm_attach_sampler *sampler, const sm_attach_options *options,
                        bool *is_not_php)
{
    sm_status status = sm_attach_sampler_open(sampler, options, &session->error);
    const sm_target *target = &sampler->target;
    *is_not_php = status && status == target->failure && !target->has_ended &&
                  (status == SM_ERR_NOT_FOUND ||
                   (status == SM_ERR_IO && target->processes.count == 1 && maps_no_php(target->pid)));
    SM_TRY(status);
    if (sm_args_has(&session->args, SM_OPT_STACKS_ONCE)) {
        tell_warnings(session, &sampler->target);
        return sm_present_stacks_write(&sampler->target, &session->output.text);
    }
    sm_child_catch_signals();
    status = record(session, sampler);
    sm_child_release_signals();
    SM_TRY(status);
    return sm_recorded_deliver(session, sampler->recording.profile, sampler->name, STDOUT_FILENO,
                               SM_BY_FUNCTION);
}

sm_status sm_attach_run(sm_session *session, sm_attach_options options, bool *is_not_php)
{
    options.must_stop = sm_child_was_interrupted;
    raise_file_limit();
    sm_attach_sampler sampler = {0};
    sm_status status = attach(session, &sampler, &options, is_not_php);
    sm_attach_sampler_fini(&sampler);
    return status;
}
