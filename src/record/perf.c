/* perf starts with its events off, and answers on a descriptor when it has turned them on. It is no parent of
 * the command, whose files, environment and signals are therefore as if we had only run it. */
#include "record/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

enum { MOST_BUFFER_KB = 8192, ALL_BUFFERS_KB = 128 * 1024, FREE_BUFFER_KB = 512, MAX_MESSAGE_BYTES = 4096 };

/* Returns an errno. */
static int try_event(uint32_t type, uint64_t config)
{
    struct perf_event_attr event = {
        type,          sizeof event,        config,         .sample_period = 1 << 30,
        .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1};
    long file = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return file < 0 || close((int)file) != 0 ? errno : 0;
}

bool sm_perf_can_count_cycles(void)
{
    return !try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

/* Each CPU has one, and copies of stacks fill the usual 512 KiB in a thirtieth of a second. Past that size it
 * counts as locked memory. */
static unsigned buffer_kb(void)
{
    struct rlimit locked = {0};
    uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), all_kb = ALL_BUFFERS_KB;
    if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur / 1024 < all_kb)
        all_kb = locked.rlim_cur / 1024;
    unsigned kb = MOST_BUFFER_KB;
    while (kb > FREE_BUFFER_KB && kb * cpus > all_kb)
        kb /= 2;
    return kb;
}

/* The words are separated by spaces, and none holds one. Times are on the clock of jitdump files. */
static void add_command(sm_buffer *line, const sm_perf_settings *settings, const sm_pids *targets,
                        int control, int ready)
{
    sm_buffer_printf(
        line,
        "perf record --output=- --event=%s --event=context-switches/period=1,name=context-switches/ "
        "--switch-events "
        "--freq=%u --call-graph=dwarf,%u --clockid=monotonic --no-bpf-event --delay=-1 --control=fd:%d,%d",
        settings->counts_cycles ? "cycles" : "cpu-clock", settings->hz, settings->stack_bytes, control,
        ready);
#ifdef __aarch64__
    /* perf would also ask for a register of SVE, which software events cannot give. */
    sm_buffer_text(line, " --user-regs=lr,sp,pc");
    for (int number = 0; number < 30; number++)
        sm_buffer_printf(line, ",x%d", number);
#endif
    if (!settings->is_plain)
        sm_buffer_printf(line, " --buildid-mmap --mmap-pages=%uK", buffer_kb());
    for (size_t i = 0; i < targets->count; i++)
        sm_buffer_printf(line, "%s%d", i ? "," : " --pid=", targets->at[i]);
}

/* Returns an errno. In a group of its own, perf does not get the terminal's Ctrl-C. */
static int spawn(sm_perf_recorder *recorder, char *const *argv, int output, int control, int ready)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, recorder->messages, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, control, control);
    posix_spawn_file_actions_adddup2(&files, ready, ready);
    sigset_t defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE); /* which ends it if we have gone */
    sigaddset(&defaults, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(&recorder->pid, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static int spawn_line(sm_perf_recorder *recorder, sm_buffer *line, int output, int control, int ready)
{
    char *argv[32] = {0}, *rest = line->status ? NULL : line->at;
    for (size_t i = 0; rest && i + 1 < SM_COUNT(argv); i++)
        argv[i] = strsep(&rest, " ");
    return argv[0] ? spawn(recorder, argv, output, control, ready) : ENOMEM;
}

sm_status sm_perf_recorder_start(sm_perf_recorder *recorder, const sm_perf_settings *settings,
                                 const sm_pids *targets, int ready, sm_error *error)
{
    static const char enable[] = "enable\n";
    int data[2] = {-1, -1}, control[2] = {-1, -1};
    recorder->messages = memfd_create("perf", MFD_CLOEXEC);
    bool is_ready = recorder->messages >= 0 && pipe2(data, O_CLOEXEC) == 0 &&
                    pipe2(control, O_CLOEXEC) == 0 && write(control[1], enable, sizeof enable - 1) > 0;
    int failure = errno;
    sm_buffer line = {0};
    add_command(&line, settings, targets, control[0], ready);
    failure = is_ready ? spawn_line(recorder, &line, data[1], control[0], ready) : failure;
    sm_buffer_fini(&line);
    recorder->data = data[0];
    recorder->control = control[1];
    close(data[1]);
    close(control[0]);
    if (!failure)
        return SM_OK;
    close(recorder->data);
    close(recorder->control);
    close(recorder->messages);
    if (failure == ENOENT)
        return sm_fail(error, SM_ERR_IO,
                       "native code is recorded by perf, which is not in PATH; install linux-perf (Debian), "
                       "linux-tools-generic (Ubuntu) or perf (Fedora, Arch)");
    return sm_fail(error, SM_ERR_IO, "cannot run perf: %s", strerror(failure));
}

static void explain_refusal(sm_error *reason)
{
    char bytes[16];
    sm_slice level = sm_slice_trim(sm_procfs_read(AT_FDCWD, PARANOID, bytes, sizeof bytes));
    sm_error_set(reason, "perf is not allowed to record, with kernel.perf_event_paranoid at %.*s; %s",
                 SM_SLICE_ARGS(level),
                 geteuid() == 0 ? "in a container, root needs CAP_PERFMON (docker run --cap-add PERFMON)"
                                : "run stackmill with sudo, or for your own processes `sudo sysctl "
                                  "kernel.perf_event_paranoid=1`");
}

bool sm_perf_recorder_stop(sm_perf_recorder *recorder, sm_error *reason)
{
    kill(recorder->pid, SIGINT);
    while (waitpid(recorder->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    char bytes[MAX_MESSAGE_BYTES];
    sm_slice messages = sm_procfs_reread(recorder->messages, bytes, sizeof bytes), line = SM_SLICE("");
    close(recorder->messages);
    close(recorder->control);
    /* Where it may open no event at all, perf blames the kernel's age. */
    int failure = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    if (failure == EACCES || failure == EPERM || sm_slice_find(messages, "perf_event_paranoid setting")) {
        explain_refusal(reason);
        return true;
    }
    /* Warnings and a bare "Error:" come before the cause. */
    const char *cause = sm_slice_find(messages, "Error:");
    messages = cause ? sm_slice_between(cause + strlen("Error:"), sm_slice_end(messages)) : messages;
    messages = sm_slice_trim(messages);
    sm_slice_next(&messages, '\n', &line);
    sm_error_set(reason, "perf could not record (it must be 5.10 or later)%s%.*s", line.size ? ": " : "",
                 SM_SLICE_ARGS(line));
    return false;
}
