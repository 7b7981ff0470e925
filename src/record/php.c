/* The settings are a file in a temporary folder, which is added to PHP_INI_SCAN_DIR. So they reach every PHP
 * process below the command, and the user's own ini files are still read. */
#include "record/php.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "events/one_run.h"
#include "model/labels.h"
#include "model/merge.h"
#include "model/runs.h"
#include "read/part_list.h"
#include "read/read.h"
#include "record/child.h"
#include "record/workspace.h"

/* For `php -n`, which takes its settings from its command line, where the folder's name must not show. */
#define OUTPUT_VARIABLE "STACKMILL_RECORD_DIR"

enum { CHECKPOINT_MS = 200 }; /* about what Ctrl-C loses */

typedef struct recording {
    const sm_php_options *options;
    sm_command_recording *result;
    sm_error *error;
    sm_workspace space;
    bool skips_ini_files;
    sm_buffer extension;
    sm_pool settings; /* each is NAME=VALUE; all but the output folder */
    sm_words argv;
    sm_merger merger;
} recording;

static sm_status set(recording *r, const char *name, const char *value)
{
    /* Only single quotes keep PHP from expanding ${...}, and they have no escapes. */
    if (strpbrk(value, "'\r\n"))
        return sm_fail(r->error, SM_ERR_IO, "PHP cannot take a path with a quote or a line break as %s: %s",
                       name, value);
    sm_buffer text = {0};
    sm_buffer_printf(&text, "%s='%s'", name, value);
    sm_status status =
        text.status ? text.status : sm_pool_intern(&r->settings, sm_buffer_slice(&text), &(uint32_t){0});
    sm_buffer_fini(&text);
    return status;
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
    const char *named = r->options->extension;
    if (named && !realpath(named, path))
        return sm_fail(r->error, SM_ERR_IO, "cannot read %s: %s", named, strerror(errno));
    /* PHP looks for a bare name in its extension_dir, where packages install it. */
    if (!named && !find_own_extension(path))
        return set(r, "extension", "stackmill");
    sm_buffer_printf(&r->extension, "%s", path);
    SM_TRY(r->extension.status);
    if (!r->skips_ini_files)
        SM_TRY(sm_workspace_share_library(&r->space, &r->extension, r->error));
    return set(r, "extension", r->extension.at);
}

static sm_status choose_settings(recording *r)
{
    SM_TRY(set_extension(r));
    SM_TRY(set(r, "stackmill.one_in", "1"));
    SM_TRY(set(r, "stackmill.slow_ms", "0"));
    SM_TRY(set(r, "stackmill.max_dir_size", "0"));
    /* A program that finds Excimer may run differently, as MediaWiki does. */
    SM_TRY(set(r, "stackmill.excimer_api", "0"));
    SM_TRY(set_number(r, "stackmill.checkpoint_ms", CHECKPOINT_MS));
    SM_TRY(set(r, "stackmill.clock", r->options->clock));
    SM_TRY(set_number(r, "stackmill.frequency", r->options->hz));
    return set_number(r, "stackmill.alloc_interval", r->options->alloc_interval_bytes);
}

/* Each time has a folder of its own, so a process that outlives its command is not taken for the next's. */
static sm_status write_settings(recording *r)
{
    SM_TRY(sm_workspace_open_profiles(&r->space, r->error));
    if (r->skips_ini_files && setenv(OUTPUT_VARIABLE, r->space.profiles.at, 1) != 0)
        return SM_ERR_MEMORY;
    sm_buffer text = {0};
    for (size_t i = 0; i < r->settings.count; i++)
        sm_buffer_printf(&text, "%s\n", r->settings.at[i].at);
    sm_buffer_printf(&text, "stackmill.output_dir='%s'\n", r->space.profiles.at);
    sm_status status = text.status;
    status =
        status ? status : sm_workspace_write(&r->space, "stackmill.ini", sm_buffer_slice(&text), r->error);
    sm_buffer_fini(&text);
    return status;
}

/* An empty item in the list stands for PHP's own folder, but an empty list for none. */
static sm_status extend_scan_path(const recording *r)
{
    const char *before = getenv("PHP_INI_SCAN_DIR");
    sm_buffer list = {0};
    sm_buffer_printf(&list, "%s%s%s", before ? before : "", before && !*before ? "" : ":",
                     r->space.folder.at);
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
    const sm_words *command = &r->options->command;
    SM_TRY(SM_VEC_PUSH(&r->argv, command->at[0]));
    for (size_t i = 0; r->skips_ini_files && i <= r->settings.count; i++) {
        SM_TRY(SM_VEC_PUSH(&r->argv, "-d"));
        SM_TRY(SM_VEC_PUSH(&r->argv, i < r->settings.count ? r->settings.at[i].at
                                                           : "stackmill.output_dir=${" OUTPUT_VARIABLE "}"));
    }
    for (size_t i = 1; i < command->count; i++)
        SM_TRY(SM_VEC_PUSH(&r->argv, command->at[i]));
    return SM_VEC_PUSH(&r->argv, NULL);
}

/* The sampler's ids and notes of labels are those of single processes. */
static sm_status join_processes(sm_profile *profile)
{
    SM_TRY(sm_profile_find_run_labels(profile));
    sm_run run = {.size = 1, .labels = profile->runs.at[0].labels};
    for (size_t i = 1; i < profile->runs.count; i++)
        SM_TRY(sm_labels_intersect(profile, &run.labels, profile->runs.at[i].labels));
    if (profile->run_count > 1)
        profile->properties.count = 0;
    SM_TRY(sm_profile_make_one_run(profile));
    return sm_profile_set_run(profile, 1, run);
}

/* Adds what the command left, if anything. */
static sm_status collect(recording *r, bool *has_any)
{
    const sm_read_options all = {.lines = true, .labels = true, .runs = true, .events = SM_EVENTS_KEEP};
    sm_paths paths = {0};
    sm_profile *profile = NULL;
    sm_status status = sm_workspace_collect_profiles(&r->space, &paths, r->error);
    status = status ? status : sm_paths_group_parts(&paths, 0, r->error);
    if (!status && paths.list.count)
        status = sm_read(&paths, &all, &profile, r->error);
    *has_any = profile && profile->run_count;
    if (*has_any && r->options->runs)
        status = join_processes(profile);
    if (*has_any && !status)
        status = sm_merger_add(&r->merger, profile, 1, NULL, r->error);
    sm_profile_free(profile);
    sm_paths_fini(&paths);
    return status;
}

static sm_status run_series(recording *r)
{
    sm_command_recording *result = r->result;
    bool has_any;
    do {
        SM_TRY(write_settings(r));
        result->started++;
        sm_status status = sm_child_run(r->argv.at, &result->exit_status, r->error);
        if (status)
            return r->merger.sum ? SM_OK : status;
        SM_TRY(collect(r, &has_any));
    } while (result->started < r->options->runs && has_any && !result->exit_status &&
             !sm_child_was_interrupted());
    return r->merger.sum
               ? SM_OK
               : sm_fail(r->error, SM_ERR_NOT_FOUND,
                         "%s left no profile: it ran no PHP script, was killed early, or could not load "
                         "stackmill.so (see --extension). --native records any program",
                         r->argv.at[0]);
}

static sm_status record(recording *r)
{
    SM_TRY(sm_workspace_make(&r->space, r->error));
    SM_TRY(choose_settings(r));
    SM_TRY(extend_scan_path(r));
    SM_TRY(build_command(r));
    return run_series(r);
}

sm_status sm_php_record(sm_command_recording *result, const sm_php_options *options, sm_error *error)
{
    recording r = {options, result, error, .skips_ini_files = skips_ini_files(&options->command)};
    sm_child_catch_signals();
    sm_status status = sm_merger_finish(&r.merger, record(&r), &result->profile);
    sm_workspace_fini(&r.space);
    sm_child_release_signals();
    sm_buffer_fini(&r.extension);
    sm_pool_fini(&r.settings);
    SM_VEC_FINI(&r.argv);
    return status;
}
