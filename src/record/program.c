/* A program is judged by its name, and then by its file: a script's first line, or a binary's symbols. */
#include "record/program.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "io/paths.h"
#include "symbols/elf_file.h"

static bool is_one_of(sm_slice name, const char *names)
{
    for (sm_slice rest = sm_slice_of(names), other; sm_slice_next(&rest, ' ', &other);) {
        if (sm_slice_equal(name, other))
            return true;
    }
    return false;
}

/* As in php, php8.2, php-fpm and php-cgi8.2; or a server whose workers are PHP. */
static bool is_php_name(sm_slice name)
{
    return is_one_of(name, "frankenphp rr symfony apache2 apache2ctl apachectl httpd unitd") ||
           (sm_slice_skip(&name, "php") && (!name.size || sm_is_digit(*name.at) || *name.at == '-'));
}

static bool is_shell_name(sm_slice name)
{
    return is_one_of(name, "sh bash dash zsh ksh ash fish busybox make gmake just task su script");
}

static bool is_wrapper_name(sm_slice name)
{
    return is_one_of(name, "env nice nohup ionice chrt taskset numactl timeout time stdbuf setsid setarch "
                           "setpriv runuser sudo doas gosu flock xargs prlimit unshare");
}

static bool is_executable(const char *path)
{
    return sm_file_is_regular(path) && access(path, X_OK) == 0;
}

/* As execvp() does. */
static bool find_program(const char *word, char path[PATH_MAX])
{
    const char *list = getenv("PATH");
    sm_slice rest = sm_slice_of(strchr(word, '/') ? "" : list ? list : "/bin:/usr/bin");
    for (sm_slice folder; sm_slice_next(&rest, ':', &folder);) {
        if (snprintf(path, PATH_MAX, "%.*s%s%s", SM_SLICE_ARGS(folder), folder.size ? "/" : "", word) <
                PATH_MAX &&
            is_executable(path))
            return true;
    }
    return false;
}

/* It then exports PHP's functions, or links to them. */
static bool embeds_php(const char *path)
{
    Elf *elf = sm_elf_open(path);
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(sm_elf_section_named(elf, ".dynstr", &header), NULL);
    sm_slice names = data && data->d_buf ? (sm_slice){data->d_buf, data->d_size} : SM_SLICE("");
    bool does = sm_slice_find(names, "zend_execute") || sm_slice_find(names, "libphp");
    elf_end(elf);
    return does;
}

static sm_program_kind classify_file(const char *path)
{
    char line[256] = "";
    FILE *file = fopen(path, "re");
    bool is_read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    sm_slice rest = sm_slice_trim(sm_slice_of(line));
    if (is_read && !sm_slice_skip(&rest, "#!"))
        return embeds_php(path)                   ? SM_PROGRAM_PHP
               : sm_slice_starts(rest, "\177ELF") ? SM_PROGRAM_NATIVE
                                                  : SM_PROGRAM_SHELL;
    for (sm_slice word; sm_slice_next(&rest, ' ', &word);) {
        if (is_php_name(sm_slice_basename(word)) || is_shell_name(sm_slice_basename(word)))
            return is_php_name(sm_slice_basename(word)) ? SM_PROGRAM_PHP : SM_PROGRAM_SHELL;
    }
    return SM_PROGRAM_NATIVE;
}

sm_program_kind sm_program_classify(const sm_words *command, const char **word)
{
    sm_program_kind kind = SM_PROGRAM_SHELL;
    bool is_decided = false;
    char path[PATH_MAX];
    *word = command->at[0];
    for (size_t i = 0; i < command->count; i++) {
        sm_slice name = sm_slice_basename(sm_slice_of(command->at[i]));
        bool is_candidate = !is_decided && !is_wrapper_name(name);
        if (!(is_candidate || is_php_name(name)) || !find_program(command->at[i], path)) {
            is_decided |= is_candidate && !i;
            continue;
        }
        *word = command->at[i];
        if (is_php_name(name))
            return SM_PROGRAM_PHP;
        kind = is_shell_name(name) ? SM_PROGRAM_SHELL : classify_file(path);
        is_decided = true;
    }
    return kind;
}
