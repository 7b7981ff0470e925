/* The manual page. Each command lists its own options; a group that several share is described once. */

#include "cli/completion.h"
#include "cli/help.h"

/* roff would typeset these characters, and a command copied from the page would not run. */
static const char *const literals[UINT8_MAX + 1] = {
    ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
    ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti"};

static void add_slice(sm_buffer *text, sm_slice words)
{
    for (size_t i = 0; i < words.size; i++) {
        char c = words.at[i];
        if (c == '.' && text->count && text->at[text->count - 1] == '\n')
            sm_buffer_text(text, "\\&"); /* or the line would be a request */
        if (literals[(uint8_t)c])
            sm_buffer_text(text, literals[(uint8_t)c]);
        else
            sm_buffer_char(text, c);
    }
}

/* Appends plain `words` between two pieces of roff. */
static void add(sm_buffer *text, const char *before, const char *words, const char *after)
{
    sm_buffer_text(text, before);
    add_slice(text, sm_slice_of(words));
    sm_buffer_text(text, after);
}

static void add_options(sm_buffer *text, const sm_option_id *ids)
{
    for (; *ids; ids++) {
        const sm_option *option = &sm_options[*ids];
        if (!option->help)
            continue;
        sm_buffer_text(text, ".TP\n");
        if (option->letter)
            sm_buffer_printf(text, "\\fB\\-%c\\fR%s", option->letter, option->name ? ", " : "");
        if (option->name)
            add(text, "\\fB\\-\\-", option->name, "\\fR");
        if (option->value)
            add(text, " \\fI", option->value, "\\fR");
        add(text, "\n", option->help, "\n");
    }
}

static void add_examples(sm_buffer *text, const sm_command *command)
{
    sm_buffer_text(text, ".PP\nExamples:\n.RS 4\n.EX\n");
    sm_example example;
    for (sm_slice rest = sm_slice_of(command->examples); sm_example_next(&rest, &example);) {
        if (example.purpose.size) {
            sm_buffer_text(text, "# ");
            add_slice(text, example.purpose);
            sm_buffer_char(text, '\n');
        }
        add_slice(text, example.line);
        sm_buffer_char(text, '\n');
    }
    sm_buffer_text(text, ".EE\n.RE\n");
}

static size_t count_users(const sm_option_group *group, const sm_command **first)
{
    size_t count = 0;
    for (const sm_command *const *command = sm_commands; *command; command++) {
        for (const sm_option_group *const *own = (*command)->groups; *own; own++) {
            if (*own == group && !count++)
                *first = *command;
        }
    }
    return count;
}

static void add_command(sm_buffer *text, const sm_command *command)
{
    add(text, ".SS ", command->name, "\n");
    add(text, "\\fBstackmill ", command->name, "\\fR [OPTION...] ");
    add(text, "", command->operands, "\n");
    add(text, ".PP\n", command->summary, ".\n");
    add_options(text, command->options);
    const sm_command *first;
    for (const sm_option_group *const *group = command->groups; *group; group++) {
        if (count_users(*group, &first) == 1)
            add_options(text, (*group)->ids);
    }
    add_examples(text, command);
}

static void add_shared_group(sm_buffer *text, const sm_option_group *group)
{
    add(text, ".SS ", group->title, "\n");
    const char *before = "Taken by \\fB";
    for (const sm_command *const *command = sm_commands; *command; command++) {
        for (const sm_option_group *const *own = (*command)->groups; *own; own++) {
            if (*own == group) {
                add(text, before, (*command)->name, "\\fR");
                before = ", \\fB";
            }
        }
    }
    sm_buffer_text(text, ".\n");
    add_options(text, group->ids);
}

static void add_shared_options(sm_buffer *text)
{
    sm_buffer_text(text, ".SH SHARED OPTIONS\n"
                         "Options may come before or after inputs. Long ones cannot be abbreviated.\n");
    add_options(text, SM_OPTION_LIST(SM_OPT_HELP));
    for (const sm_command *const *command = sm_commands; *command; command++) {
        for (const sm_option_group *const *group = (*command)->groups; *group; group++) {
            const sm_command *first = NULL;
            if (count_users(*group, &first) > 1 && first == *command)
                add_shared_group(text, *group);
        }
    }
}

static void add_formats(sm_buffer *text, const char *tag, sm_option_id id)
{
    sm_buffer names = {0};
    sm_completion_choices(&names, &sm_command_convert, id, ", ");
    add(text, ".TP\n", tag, "\n");
    add(text, "", sm_buffer_string(&names), "\n");
    if (names.status)
        text->status = names.status;
    sm_buffer_fini(&names);
}

static const char synopsis[] =
    ".SH SYNOPSIS\n"
    "\\fBstackmill\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...] [\\fIINPUT\\fR...]\n.br\n"
    "\\fBstackmill help\\fR [\\fICOMMAND\\fR]\n.br\n"
    "\\fBstackmill \\-\\-generate\\fR man|bash|zsh|fish\n.br\n"
    "\\fBstackmill \\-\\-version\\fR\n";

static const char ending[] = ".SH EXIT STATUS\n"
                             ".TP\n0\nDone, perhaps with warnings\n"
                             ".TP\n1\nFailed\n"
                             ".TP\n2\nWrong usage\n"
                             ".TP\n3\n\\fBdiff \\-\\-fail\\-above\\fR tripped\n"
                             ".SH ENVIRONMENT\n"
                             ".TP\n.B NO_COLOR\nIf it is set and not empty, tables have no colour\n"
                             ".SH SEE ALSO\n"
                             ".BR perf\\-record (1),\n.BR valgrind (1),\n.BR gprofng (1)\n";

void sm_manual_write(sm_buffer *text)
{
    /* No date, so that builds are reproducible. No hyphenation, which would break options' names. */
    sm_buffer_text(text, ".TH STACKMILL 1 \"\" \"stackmill " SM_VERSION "\" \"User Commands\"\n.nh\n.ad l\n");
    add(text, ".SH NAME\nstackmill \\- ", sm_help_purpose, "\n");
    sm_buffer_text(text, synopsis);
    add(text, ".SH DESCRIPTION\n", sm_help_inputs, "");
    add_formats(text, "Formats read (--from)", SM_OPT_FROM);
    add_formats(text, "Formats written (--to)", SM_OPT_TO);
    sm_buffer_text(text, ".SH COMMANDS\nMost commands also take groups of \\fBSHARED OPTIONS\\fR, below.\n");
    for (const sm_command *const *command = sm_commands; *command; command++)
        add_command(text, *command);
    add_shared_options(text);
    sm_buffer_text(text, ending);
}
