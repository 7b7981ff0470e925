/* The settings are a file in a private folder, which is added to PHP_INI_SCAN_DIR. So they reach every PHP
 * process below the command, and the user's own ini files are still read. */
#include "record/php.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "io/paths.h"
#include "io/private_folder.h"
#include "record/child.h"

enum { SETTING_COUNT = 8 };

/* A process that a signal kills loses what it has not written yet. */
#define ROTATE_SECONDS "5"

typedef struct recording {
    const sm_php_options *options;
    sm_php_recording *result;
    sm_error *error;
    sm_buffer settings[SETTING_COUNT]; /* each is NAME='VALUE' */
    size_t setting_count;
    sm_words argv;
} recording;

static sm_status set(recording *r, const char *name, const char *value)
{
    /* Only single quotes keep PHP from expanding ${...}, and they have no escapes. */
    if (strpbrk(value, "'\r\n"))
        return sm_fail(r->error, SM_ERR_IO, "PHP cannot take a path with a quote or a line break as %s: %s",
                       name, value);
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
    const char *named = r->options->extension;
    if (named && !realpath(named, path))
        return sm_fail(r->error, SM_ERR_IO, "cannot read %s: %s", named, strerror(errno));
    if (named)
        return set(r, "extension", path);
    /* PHP looks for a bare name in its extension_dir, where packages install it. */
    return set(r, "extension", find_own_extension(path) ? path : "stackmill");
}

static sm_status choose_settings(recording *r)
{
    SM_TRY(set_extension(r));
    SM_TRY(set(r, "stackmill.one_in", "1"));
    SM_TRY(set(r, "stackmill.max_dir_size", "0"));
    SM_TRY(set(r, "stackmill.rotate_seconds", ROTATE_SECONDS));
    SM_TRY(set(r, "stackmill.clock", r->options->clock));
    SM_TRY(set_number(r, "stackmill.frequency", r->options->hz));
    return set_number(r, "stackmill.alloc_interval", r->options->alloc_interval_bytes);
}

static sm_status make_folders(recording *r)
{
    /* A colon would split it in PHP_INI_SCAN_DIR. */
    SM_TRY(sm_private_folder_make(&r->result->folder, "stackmill-record-", ":", r->error));
    sm_buffer_printf(&r->result->profiles, "%s/profiles", r->result->folder.at);
    SM_TRY(r->result->profiles.status);
    if (mkdir(r->result->profiles.at, S_IRWXU) != 0)
        return sm_fail(r->error, SM_ERR_IO, "cannot make %s: %s", r->result->profiles.at, strerror(errno));
    return set(r, "stackmill.output_dir", r->result->profiles.at);
}

static sm_status write_settings(recording *r)
{
    sm_buffer path = {0};
    sm_output file = {0};
    sm_buffer_printf(&path, "%s/stackmill.ini", r->result->folder.at);
    sm_status status = path.status ? path.status : sm_output_open(&file, path.at, r->error);
    for (size_t i = 0; i < r->setting_count; i++)
        sm_buffer_printf(&file.text, "%s\n", r->settings[i].at);
    if (!status)
        status = sm_output_commit(&file, r->error);
    sm_output_fini(&file);
    sm_buffer_fini(&path);
    return status;
}

/* An empty item in the list stands for PHP's own folder, but an empty list for none. */
static sm_status extend_scan_path(const recording *r)
{
    const char *before = getenv("PHP_INI_SCAN_DIR");
    sm_buffer list = {0};
    sm_buffer_printf(&list, "%s%s%s", before ? before : "", before && !*before ? "" : ":",
                     r->result->folder.at);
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
    for (size_t i = 0; i < r->setting_count && skips_ini_files(command); i++) {
        SM_TRY(SM_VEC_PUSH(&r->argv, "-d"));
        SM_TRY(SM_VEC_PUSH(&r->argv, r->settings[i].at));
    }
    for (size_t i = 1; i < command->count; i++)
        SM_TRY(SM_VEC_PUSH(&r->argv, command->at[i]));
    return SM_VEC_PUSH(&r->argv, NULL);
}

static sm_status record(recording *r)
{
    SM_TRY(choose_settings(r));
    SM_TRY(make_folders(r));
    SM_TRY(write_settings(r));
    SM_TRY(extend_scan_path(r));
    SM_TRY(build_command(r));
    SM_TRY(sm_child_run(r->argv.at, &r->result->exit_status, r->error));
    sm_paths paths = {0};
    bool has_profiles = !sm_paths_add(&paths, r->result->profiles.at, r->error) && paths.list.count;
    sm_paths_fini(&paths);
    return has_profiles
               ? SM_OK
               : sm_fail(r->error, SM_ERR_NOT_FOUND,
                         "%s left no profile: it ran no PHP script, was killed early, or could not load "
                         "stackmill.so (see --extension)",
                         r->argv.at[0]);
}

sm_status sm_php_record(sm_php_recording *result, const sm_php_options *options, sm_error *error)
{
    recording r = {options, result, .error = error};
    sm_status status = record(&r);
    for (size_t i = 0; i < r.setting_count; i++)
        sm_buffer_fini(&r.settings[i]);
    SM_VEC_FINI(&r.argv);
    return status;
}

void sm_php_recording_fini(sm_php_recording *result)
{
    sm_private_folder_remove(&result->folder);
    sm_buffer_fini(&result->profiles);
}
