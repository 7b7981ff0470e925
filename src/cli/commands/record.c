/* `record`: runs a command with the PHP extension loaded, and merges what its processes write.
 *
 * The settings are a file in a private folder, which is added to PHP_INI_SCAN_DIR. So they reach every PHP
 * process below the command, and the user's own ini files are still read. */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "io/paths.h"
#include "record/child.h"
#include "write/export.h"

enum { DEFAULT_HZ = 1000, MAX_HZ = 10000, SETTING_COUNT = 8 };

/* A process that a signal kills loses what it has not written yet. */
#define ROTATE_SECONDS "5"

typedef struct recording {
    sm_session *session;
    const sm_writer *writer;
    sm_buffer folder; /* empty until it exists */
    sm_buffer profiles;
    sm_buffer settings[SETTING_COUNT]; /* each is NAME='VALUE' */
    size_t setting_count;
    sm_words argv;
} recording;

static sm_status set(recording *r, const char *name, const char *value)
{
    /* Only single quotes keep PHP from expanding ${...}, and they have no escapes. */
    if (strpbrk(value, "'\r\n"))
        return sm_fail(&r->session->error, SM_ERR_IO,
                       "PHP cannot take a path with a quote or a line break as %s: %s", name, value);
    sm_buffer *setting = &r->settings[r->setting_count++];
    sm_buffer_printf(setting, "%s='%s'", name, value);
    return setting->status;
}

static sm_status set_number(recording *r, const char *name, uint32_t value)
{
    char text[16];
    snprintf(text, sizeof text, "%u", value);
    return set(r, name, text);
}

/* The one in this program's build folder, or else in the prefix that it was installed to. Under /usr each PHP
 * finds its own, which may be of another version. */
static bool find_own_extension(char path[PATH_MAX])
{
    char program[PATH_MAX];
    sm_slice folder = sm_slice_of(realpath("/proc/self/exe", program) ? program : ""), name;
    if (!sm_slice_cut_last(&folder, '/', &name) || sm_slice_is(folder, "/usr/bin"))
        return false;
    const char *const places[] = {"php", "../" SM_PHP_INSTALL_DIR};
    for (size_t i = 0; i < SM_COUNT(places); i++) {
        if (snprintf(path, PATH_MAX, "%.*s/%s/stackmill.so", SM_SLICE_ARGS(folder), places[i]) < PATH_MAX &&
            access(path, R_OK) == 0)
            return true;
    }
    return false;
}

static sm_status set_extension(recording *r)
{
    char path[PATH_MAX];
    const char *named = sm_args_text(&r->session->args, SM_OPT_EXTENSION);
    if (named && !realpath(named, path))
        return sm_fail(&r->session->error, SM_ERR_IO, "cannot read %s: %s", named, strerror(errno));
    if (named)
        return set(r, "extension", path);
    /* PHP looks for a bare name in its extension_dir, where packages install it. */
    return set(r, "extension", find_own_extension(path) ? path : "stackmill");
}

static sm_status read_options(recording *r)
{
    static const char *const clocks[] = {"wall", "cpu", NULL};
    const sm_args *args = &r->session->args;
    sm_error *error = &r->session->error;
    if (!args->operands.count)
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "name a command: stackmill record -o run.mill -- php script.php");
    if (!r->session->output.owns_file)
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "record needs -o FILE, since standard output is the command's");
    SM_TRY(sm_writer_choose(sm_args_text(args, SM_OPT_TO), sm_args_text(args, SM_OPT_OUTPUT), &r->writer,
                            error));
    unsigned clock = 0;
    uint32_t hz = DEFAULT_HZ, interval_bytes = 0, rows;
    SM_TRY(sm_args_choice(args, SM_OPT_CLOCK, clocks, &clock, error));
    SM_TRY(sm_args_number(args, SM_OPT_FREQUENCY, 1, MAX_HZ, &hz, error));
    SM_TRY(sm_args_number(args, SM_OPT_ALLOC_INTERVAL, 1, INT32_MAX, &interval_bytes, error));
    /* Mistakes are found now, and not after a long run. */
    SM_TRY(sm_args_number(args, SM_OPT_ROWS, 0, UINT32_MAX, &rows, error));
    const char *metrics[] = {"time", "samples", clocks[clock], interval_bytes ? "alloc_space" : NULL, NULL};
    SM_TRY(sm_args_choice(args, SM_OPT_METRIC, metrics, &(unsigned){0}, error));

    SM_TRY(set_extension(r));
    SM_TRY(set(r, "stackmill.one_in", "1"));
    SM_TRY(set(r, "stackmill.max_dir_size", "0"));
    SM_TRY(set(r, "stackmill.rotate_seconds", ROTATE_SECONDS));
    SM_TRY(set(r, "stackmill.clock", clocks[clock]));
    SM_TRY(set_number(r, "stackmill.frequency", hz));
    return set_number(r, "stackmill.alloc_interval", interval_bytes);
}

static sm_status make_folders(recording *r)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' && !strchr(parent, ':') ? parent : P_tmpdir;
    sm_buffer_printf(&r->folder, "%s/stackmill-record-XXXXXX", parent);
    if (r->folder.status || !mkdtemp(r->folder.at)) {
        r->folder.count = 0;
        return sm_fail(&r->session->error, SM_ERR_IO, "cannot make a folder in %s: %s", parent,
                       strerror(errno));
    }
    sm_buffer_printf(&r->profiles, "%s/profiles", r->folder.at);
    SM_TRY(r->profiles.status);
    if (mkdir(r->profiles.at, S_IRWXU) != 0)
        return sm_fail(&r->session->error, SM_ERR_IO, "cannot make %s: %s", r->profiles.at, strerror(errno));
    return set(r, "stackmill.output_dir", r->profiles.at);
}

static sm_status write_settings(recording *r)
{
    sm_buffer path = {0};
    sm_output file = {0};
    sm_buffer_printf(&path, "%s/stackmill.ini", r->folder.at);
    sm_status status = path.status ? path.status : sm_output_open(&file, path.at, &r->session->error);
    for (size_t i = 0; i < r->setting_count; i++)
        sm_buffer_printf(&file.text, "%s\n", r->settings[i].at);
    if (!status)
        status = sm_output_commit(&file, &r->session->error);
    sm_output_fini(&file);
    sm_buffer_fini(&path);
    return status;
}

/* An empty item in the list stands for PHP's own folder, but an empty list for none. */
static sm_status extend_scan_path(const recording *r)
{
    const char *before = getenv("PHP_INI_SCAN_DIR");
    sm_buffer list = {0};
    sm_buffer_printf(&list, "%s%s%s", before ? before : "", before && !*before ? "" : ":", r->folder.at);
    sm_status status = list.status || setenv("PHP_INI_SCAN_DIR", list.at, 1) != 0 ? SM_ERR_MEMORY : SM_OK;
    sm_buffer_fini(&list);
    return status;
}

/* Whether the command is `php -n`, which scans no folder. */
static bool skips_ini_files(const sm_words *command)
{
    sm_slice program = sm_slice_basename(sm_slice_of(command->at[0]));
    if (!sm_slice_skip(&program, "php") || (program.size && !sm_is_digit(*program.at) && *program.at != '-'))
        return false;
    for (size_t i = 1; i < command->count && *command->at[i] == '-' && strcmp(command->at[i], "--") != 0;
         i++) {
        const char *word = command->at[i];
        if (strcmp(word, "--no-php-ini") == 0)
            return true;
        /* Letters can share a dash, up to the first that takes a value. */
        size_t switches = strcspn(word + 1, "-cdfrtzBEFRS");
        if (memchr(word + 1, 'n', switches))
            return true;
        i += word[1] == '-' ? !strchr(word, '=') : word[switches + 1] && !word[switches + 2];
    }
    return false;
}

static sm_status build_command(recording *r)
{
    const sm_words *command = &r->session->args.operands;
    SM_TRY(SM_VEC_PUSH(&r->argv, command->at[0]));
    for (size_t i = 0; i < r->setting_count && skips_ini_files(command); i++) {
        SM_TRY(SM_VEC_PUSH(&r->argv, "-d"));
        SM_TRY(SM_VEC_PUSH(&r->argv, r->settings[i].at));
    }
    for (size_t i = 1; i < command->count; i++)
        SM_TRY(SM_VEC_PUSH(&r->argv, command->at[i]));
    return SM_VEC_PUSH(&r->argv, NULL);
}

static sm_status write_profile(recording *r)
{
    sm_session *session = r->session;
    sm_paths paths = {0};
    bool has_profiles = !sm_paths_add(&paths, r->profiles.at, &session->error) && paths.list.count;
    sm_paths_fini(&paths);
    if (!has_profiles)
        return sm_fail(&session->error, SM_ERR_NOT_FOUND,
                       "%s left no profile: it ran no PHP script, was killed early, or could not load "
                       "stackmill.so (see --extension)",
                       r->argv.at[0]);
    session->args.operands.at[0] = r->profiles.at;
    session->args.operands.count = 1;
    if (r->writer->capacities == SM_HOLDS_ALL)
        SM_TRY(SM_VEC_PUSH(&session->args.values[SM_OPT_EVENTS], ""));
    SM_TRY(sm_command_convert.run(session));
    return sm_output_commit(&session->output, &session->error);
}

/* It reads the folder again, since writing may have reshaped the profile. */
static sm_status print_top(sm_session *session)
{
    if (sm_args_has(&session->args, SM_OPT_QUIET))
        return SM_OK;
    if (!sm_args_has(&session->args, SM_OPT_ROWS))
        SM_TRY(SM_VEC_PUSH(&session->args.values[SM_OPT_ROWS], "10"));
    sm_session top = {.args = session->args,
                      .metric_name = session->metric_name,
                      .output = {.has_file = true, .file = STDERR_FILENO, .name = "standard error"}};
    sm_status status = sm_command_top.run(&top);
    if (!status)
        status = sm_output_commit(&top.output, &top.error);
    session->error = top.error;
    session->args = top.args;
    top.args = (sm_args){0};
    sm_session_fini(&top);
    return status;
}

static sm_status record(recording *r)
{
    SM_TRY(read_options(r));
    SM_TRY(make_folders(r));
    SM_TRY(write_settings(r));
    SM_TRY(extend_scan_path(r));
    SM_TRY(build_command(r));
    SM_TRY(sm_child_run(r->argv.at, &r->session->exit_status, &r->session->error));
    SM_TRY(write_profile(r));
    return print_top(r->session);
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)entry, (void)kind, (void)place;
    remove(path);
    return 0;
}

static sm_status run(sm_session *session)
{
    enum { OPEN_FOLDERS = 4 };
    recording r = {.session = session};
    sm_status status = record(&r);
    /* The command's own failure says more than ours. */
    if (status && session->exit_status) {
        sm_terminal_message(NULL, sm_error_text(&session->error, status));
        sm_output_fini(&session->output);
        status = SM_OK;
    }
    if (r.folder.count)
        nftw(r.folder.at, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    sm_buffer_fini(&r.folder);
    sm_buffer_fini(&r.profiles);
    for (size_t i = 0; i < r.setting_count; i++)
        sm_buffer_fini(&r.settings[i]);
    SM_VEC_FINI(&r.argv);
    return status;
}

const sm_command sm_command_record = {
    .name = "record",
    .operands = "-o FILE -- COMMAND...",
    .summary = "Run a PHP command under the sampler",
    .examples = "stackmill record -o run.mill -- php script.php  # and every PHP process that it starts\n"
                "stackmill record -o tests.pb.gz --clock cpu -- vendor/bin/phpunit  # for pprof\n",
    .options = SM_OPTION_LIST(SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_CLOCK, SM_OPT_FREQUENCY, SM_OPT_ALLOC_INTERVAL,
                              SM_OPT_EXTENSION, SM_OPT_METRIC, SM_OPT_ROWS, SM_OPT_QUIET),
    .groups = SM_OPTION_GROUPS(NULL),
    .run = run,
};
