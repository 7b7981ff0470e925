/* Completion for bash. It does not need the bash-completion package. */
#include "cli/completion.h"

static const char opening[] = "# Completion for bash, from `stackmill --generate bash`.\n"
                              "_stackmill_verbs() {\n"
                              "    local verb\n"
                              "    for verb; do\n"
                              "        [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *\" $verb \"* ]] && return\n"
                              "    done\n"
                              "    words+=\" $*\"\n"
                              "}\n"
                              "_stackmill() {\n"
                              "    local word=$2 previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
                              "    # Bash splits --name=value into three words.\n"
                              "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                              "    if ((COMP_CWORD == 1)); then\n"
                              "        words='help --help --version --generate";

static const char ending[] = "    esac\n"
                             "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                             "    [[ ${COMPREPLY[*]} == *: ]] && compopt -o nospace\n"
                             "    return 0\n"
                             "}\n"
                             "complete -F _stackmill stackmill\n";

static void add_commands(sm_buffer *text)
{
    for (const sm_command *const *command = sm_commands; *command; command++)
        sm_buffer_printf(text, " %s", (*command)->name);
}

static void add_spellings(sm_buffer *text, const sm_option *option, const char *separator)
{
    if (option->letter)
        sm_buffer_printf(text, "-%c%s", option->letter, option->name ? separator : "");
    if (option->name)
        sm_buffer_printf(text, "--%s", option->name);
}

static void add_value(sm_buffer *text, const sm_command *command, sm_option_id id)
{
    sm_value_kind kind = sm_completion_kind(id);
    if (kind == SM_VALUE_NONE)
        return;
    sm_buffer_text(text, "        ");
    add_spellings(text, &sm_options[id], " | ");
    sm_buffer_text(text, ") ");
    if (kind == SM_VALUE_CHOICE) {
        sm_buffer_text(text, "words='");
        sm_completion_choices(text, command, id, " ");
        sm_buffer_text(text, "' ");
    } else if (kind != SM_VALUE_TEXT) {
        sm_buffer_printf(text, "compopt -o %s ", kind == SM_VALUE_FILE ? "default" : "dirnames");
    }
    sm_buffer_text(text, ";;\n");
}

static void add_command(sm_buffer *text, const sm_command *command)
{
    sm_buffer_printf(text, "    %s)\n        case $previous in\n", command->name);
    for (sm_option_id id = SM_OPT_NONE; (id = sm_completion_next(command, id));)
        add_value(text, command, id);
    sm_buffer_text(text, "        *)\n            [[ $word == -* ]] && words='");
    for (sm_option_id id = SM_OPT_NONE; (id = sm_completion_next(command, id));) {
        sm_buffer_char(text, ' ');
        add_spellings(text, &sm_options[id], " ");
    }
    sm_buffer_text(text, "'\n            ");
    if (command->verbs)
        sm_buffer_printf(text, "_stackmill_verbs %s", command->verbs);
    else
        sm_buffer_text(text, "compopt -o default");
    sm_buffer_text(text, " ;;\n        esac ;;\n");
}

void sm_completion_bash(sm_buffer *text)
{
    sm_buffer_text(text, opening);
    add_commands(text);
    sm_buffer_text(text, "'\n"
                         "    fi\n"
                         "    ((COMP_CWORD > 1)) && case ${COMP_WORDS[1]} in\n"
                         "    --generate) ((COMP_CWORD == 2)) && words='man bash zsh fish' ;;\n"
                         "    help) ((COMP_CWORD == 2)) && words='");
    add_commands(text);
    sm_buffer_text(text, "' ;;\n");
    for (const sm_command *const *command = sm_commands; *command; command++)
        add_command(text, *command);
    sm_buffer_text(text, ending);
}
