/* Help text. */
#include "cli/help.h"

enum { HELP_COLUMN = 26, HELP_WIDTH = 80 };

const char sm_help_purpose[] = "reads the files of many profilers, and says what is hot and why";

const char sm_help_inputs[] =
    "An INPUT is a file, a folder or -; with none, standard input is read. The format\n"
    "and any compression are detected. Several inputs add up.\n";

bool sm_example_next(sm_slice *rest, sm_example *example)
{
    sm_slice line;
    if (!sm_slice_next(rest, '\n', &line) || !line.size)
        return false;
    static const char mark[] = "  # ";
    const char *comment = sm_slice_find(line, mark);
    example->line = comment ? sm_slice_between(line.at, comment) : line;
    example->purpose = comment ? sm_slice_from(line, example->line.size + strlen(mark)) : SM_SLICE("");
    return true;
}

void sm_help_overview(sm_buffer *text)
{
    sm_buffer_printf(text, "stackmill %s.\n\nUsage: stackmill COMMAND [OPTION...] [INPUT...]\n\nCommands:\n",
                     sm_help_purpose);
    for (const sm_command *const *command = sm_commands; *command; command++)
        sm_buffer_printf(text, "  %-9s %s\n", (*command)->name, (*command)->summary);
    sm_buffer_printf(text,
                     "\n%s\nExamples:\n"
                     "  stackmill top trace.xt.gz\n"
                     "  stackmill flame perf.data -o cpu.svg\n"
                     "  stackmill record -- ./program\n\n"
                     "`stackmill help COMMAND` shows a command's options.\n"
                     "`stackmill --generate man|bash|zsh|fish` prints the manual page or completion.\n",
                     sm_help_inputs);
}

static void add_option(sm_buffer *text, const sm_option *option)
{
    size_t line_start = text->count;
    sm_buffer_printf(text, "  %c%c%c", option->letter ? '-' : ' ', option->letter ? option->letter : ' ',
                     option->letter && option->name ? ',' : ' ');
    if (option->name)
        sm_buffer_printf(text, " --%s", option->name);
    if (option->value)
        sm_buffer_printf(text, " %s", option->value);
    sm_buffer_char(text, ' ');
    for (sm_slice rest = sm_slice_of(option->help), word; sm_slice_next(&rest, ' ', &word);) {
        if (text->count - line_start + 1 + word.size > HELP_WIDTH) {
            sm_buffer_char(text, '\n');
            line_start = text->count;
        }
        size_t column = text->count - line_start;
        sm_buffer_repeat(text, ' ', column < HELP_COLUMN ? HELP_COLUMN - column : 1);
        sm_buffer_add(text, word);
    }
    sm_buffer_char(text, '\n');
}

static void add_group(sm_buffer *text, const sm_option_group *group)
{
    sm_buffer_printf(text, "\n%s:\n", group->title);
    for (const sm_option_id *id = group->ids; *id; id++) {
        if (sm_options[*id].help)
            add_option(text, &sm_options[*id]);
    }
}

void sm_help_command(sm_buffer *text, const sm_command *command)
{
    sm_buffer_printf(text, "%s.\n\nUsage: stackmill %s [OPTION...] %s\n\n%s\nExamples:\n", command->summary,
                     command->name, command->operands, sm_help_inputs);
    sm_example example;
    for (sm_slice rest = sm_slice_of(command->examples); sm_example_next(&rest, &example);) {
        if (example.purpose.size)
            sm_buffer_printf(text, "  # %.*s\n", SM_SLICE_ARGS(example.purpose));
        sm_buffer_printf(text, "  %.*s\n", SM_SLICE_ARGS(example.line));
    }
    add_group(text, &(sm_option_group){"Options", command->options});
    for (const sm_option_group *const *group = command->groups; *group; group++)
        add_group(text, *group);
}
