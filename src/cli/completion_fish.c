/* Completion for fish. */
#include "cli/completion.h"

static const char opening[] =
    "# Completion for fish, from `stackmill --generate fish`.\n"
    "function __stackmill_in\n"
    "    set -l words (commandline -opc)\n"
    "    test \"$words[2]\" = \"$argv[1]\"\n"
    "end\n"
    "complete -c stackmill -n __stackmill_in -f -a help -d 'Show the options of a command'\n"
    "complete -c stackmill -n __stackmill_in -l help -d 'List the commands'\n"
    "complete -c stackmill -n __stackmill_in -l version -d 'Show the version'\n"
    "complete -c stackmill -n __stackmill_in -l generate -d 'Print the manual page or completion'\n"
    "complete -c stackmill -n '__stackmill_in --generate' -f -a 'man bash zsh fish'\n";

/* Ends a line with its description. */
static void describe(sm_buffer *text, const char *words)
{
    sm_buffer_text(text, " -d '");
    for (; *words; words++)
        sm_buffer_printf(text, "%s%c", strchr("'\\", *words) ? "\\" : "", *words);
    sm_buffer_text(text, "'\n");
}

static void add_option(sm_buffer *text, const sm_command *command, sm_option_id id)
{
    static const char *const values[] = {
        [SM_VALUE_NONE] = "",           [SM_VALUE_TEXT] = " -x",
        [SM_VALUE_FILE] = " -r -F",     [SM_VALUE_FOLDER] = " -x -a '(__fish_complete_directories)'",
        [SM_VALUE_CHOICE] = " -x -a '",
    };
    const sm_option *option = &sm_options[id];
    sm_value_kind kind = sm_completion_kind(id);
    sm_buffer_printf(text, "complete -c stackmill -n '__stackmill_in %s'", command->name);
    if (option->letter)
        sm_buffer_printf(text, " -s %c", option->letter);
    if (option->name)
        sm_buffer_printf(text, " -l %s", option->name);
    sm_buffer_text(text, values[kind]);
    if (kind == SM_VALUE_CHOICE) {
        sm_completion_choices(text, command, id, " ");
        sm_buffer_char(text, '\'');
    }
    describe(text, option->help);
}

static void add_verbs(sm_buffer *text, const sm_command *command)
{
    sm_buffer_printf(text, "complete -c stackmill -n '__stackmill_in %s' -f\n", command->name);
    sm_buffer_printf(
        text,
        "complete -c stackmill -n '__stackmill_in %s; and not __fish_seen_subcommand_from %s' -a '%s'\n",
        command->name, command->verbs, command->verbs);
}

void sm_completion_fish(sm_buffer *text)
{
    sm_buffer_text(text, opening);
    for (const sm_command *const *command = sm_commands; *command; command++) {
        sm_buffer_printf(text, "\ncomplete -c stackmill -n '__stackmill_in; or __stackmill_in help' -f -a %s",
                         (*command)->name);
        describe(text, (*command)->summary);
        if ((*command)->verbs)
            add_verbs(text, *command);
        for (sm_option_id id = SM_OPT_NONE; (id = sm_completion_next(*command, id));)
            add_option(text, *command, id);
    }
}
