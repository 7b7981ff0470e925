/* Completion for zsh, as specifications for its _arguments function. */
#include "cli/completion.h"

static const char dispatch[] =
    "    )\n"
    "    if ((CURRENT == 2)); then\n"
    "        commands+=('help:Show the options of a command' '--help:List the commands'\n"
    "            '--version:Show the version' '--generate:Print the manual page or completion')\n"
    "        _describe command commands\n"
    "        return\n"
    "    fi\n"
    "    shift words\n"
    "    ((CURRENT--))\n"
    "    case $words[1] in\n"
    "    --generate) _arguments ':kind:(man bash zsh fish)' ;;\n"
    "    help) ((CURRENT == 2)) && _describe command commands ;;\n";

static const char ending[] = "    esac\n"
                             "}\n"
                             "# The file can be loaded from fpath, or sourced.\n"
                             "if [[ $funcstack[1] == _stackmill ]]; then\n"
                             "    _stackmill \"$@\"\n"
                             "else\n"
                             "    compdef _stackmill stackmill\n"
                             "fi\n";

/* Appends text inside single quotes, where _arguments and _describe give some characters a meaning. */
static void add_escaped(sm_buffer *text, const char *words)
{
    for (; *words; words++) {
        if (*words == '\'')
            sm_buffer_text(text, "'\\''");
        else
            sm_buffer_printf(text, "%s%c", strchr("[]:\\", *words) ? "\\" : "", *words);
    }
}

static void add_choices(sm_buffer *text, const sm_command *command, sm_option_id id)
{
    sm_buffer choices = {0};
    sm_completion_choices(&choices, command, id, " ");
    /* The leading space keeps _arguments from adding options of its own to the call. */
    sm_buffer_text(text, " _stackmill_choices ");
    add_escaped(text, sm_buffer_string(&choices));
    if (choices.status)
        text->status = choices.status;
    sm_buffer_fini(&choices);
}

/* Appends what follows an option's name. `joiner` says how a value can be attached to it. */
static void add_details(sm_buffer *text, const sm_command *command, sm_option_id id, const char *joiner)
{
    sm_value_kind kind = sm_completion_kind(id);
    sm_buffer_printf(text, "%s[", kind == SM_VALUE_NONE ? "" : joiner);
    add_escaped(text, sm_options[id].help);
    sm_buffer_char(text, ']');
    if (kind != SM_VALUE_NONE) {
        sm_buffer_char(text, ':');
        add_escaped(text, sm_options[id].value);
        sm_buffer_char(text, ':');
    }
    if (kind == SM_VALUE_CHOICE) {
        add_choices(text, command, id);
    } else if (kind != SM_VALUE_NONE) {
        sm_buffer_text(text, kind == SM_VALUE_FILE ? "_files" : kind == SM_VALUE_FOLDER ? "_files -/" : " ");
    }
    sm_buffer_text(text, "' \\\n");
}

static void add_command(sm_buffer *text, const sm_command *command)
{
    sm_buffer_printf(text, "    %s) _arguments -s -S \\\n", command->name);
    /* Any option can be given again, hence the stars. */
    for (sm_option_id id = SM_OPT_NONE; (id = sm_completion_next(command, id));) {
        if (sm_options[id].letter) {
            sm_buffer_printf(text, "        '*-%c", sm_options[id].letter);
            add_details(text, command, id, "+");
        }
        if (sm_options[id].name) {
            sm_buffer_printf(text, "        '*--%s", sm_options[id].name);
            add_details(text, command, id, "=");
        }
    }
    if (command->verbs)
        sm_buffer_printf(text, "        ':verb:(%s)' ;;\n", command->verbs);
    else
        sm_buffer_text(text, "        '*:input:_files' ;;\n");
}

void sm_completion_zsh(sm_buffer *text)
{
    sm_buffer_text(text, "#compdef stackmill\n"
                         "# Completion for zsh, from `stackmill --generate zsh`.\n"
                         "_stackmill_choices() {\n"
                         "    compadd -S '' -- ${(M)@:#*:}\n"
                         "    compadd -- ${@:#*:}\n"
                         "    ((compstate[nmatches]))\n"
                         "}\n"
                         "_stackmill() {\n"
                         "    local -a commands=(\n");
    for (const sm_command *const *command = sm_commands; *command; command++) {
        sm_buffer_printf(text, "        '%s:", (*command)->name);
        add_escaped(text, (*command)->summary);
        sm_buffer_text(text, "'\n");
    }
    sm_buffer_text(text, dispatch);
    for (const sm_command *const *command = sm_commands; *command; command++)
        add_command(text, *command);
    sm_buffer_text(text, ending);
}
