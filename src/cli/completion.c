/* What can be completed, whatever the shell. */
#include "cli/completion.h"

#include "read/format.h"
#include "render/flame/palette.h"
#include "write/writer.h"

static bool lists(const sm_option_id *ids, sm_option_id id)
{
    while (*ids && *ids != id)
        ids++;
    return *ids;
}

static bool takes(const sm_command *command, sm_option_id id)
{
    for (const sm_option_group *const *group = command->groups; *group; group++) {
        if (lists((*group)->ids, id))
            return true;
    }
    return id == SM_OPT_HELP || lists(command->options, id);
}

sm_option_id sm_completion_next(const sm_command *command, sm_option_id after)
{
    for (sm_option_id id = after + 1; id < SM_OPT_COUNT; id++) {
        if (sm_options[id].help && takes(command, id))
            return id;
    }
    return SM_OPT_NONE;
}

/* The value at `index`, or NULL after the last. test_completion.py checks that commands accept these. */
static const char *choice(const sm_command *command, sm_option_id id, size_t index)
{
    static const char *const styles[] = {"table", "markdown", "tsv", "csv", "json", NULL};
    static const char *const clocks[] = {"wall", "cpu", NULL};
    static const char *const groupings[] = {"stack", "function", "line",   "file", "module",
                                            "class", "package",  "label:", NULL};
    switch (id) {
    case SM_OPT_FROM:
        return sm_formats[index] ? sm_formats[index]->name : NULL;
    case SM_OPT_TO:
        return sm_writer_at(index, &sm_writer_sqlite) ? sm_writer_at(index, &sm_writer_sqlite)->name : NULL;
    case SM_OPT_COLORS:
        return sm_palette_names[index];
    case SM_OPT_FORMAT:
        return styles[index];
    case SM_OPT_CLOCK:
        return clocks[index];
    case SM_OPT_BY:
        return groupings[command == &sm_command_heap ? index : index + 1];
    default:
        return NULL;
    }
}

sm_value_kind sm_completion_kind(sm_option_id id)
{
    const char *value = sm_options[id].value;
    if (!value)
        return SM_VALUE_NONE;
    if (strcmp(value, "FILE") == 0)
        return SM_VALUE_FILE;
    if (strcmp(value, "DIR") == 0 || id == SM_OPT_STORE)
        return SM_VALUE_FOLDER;
    return choice(NULL, id, 0) ? SM_VALUE_CHOICE : SM_VALUE_TEXT;
}

void sm_completion_choices(sm_buffer *text, const sm_command *command, sm_option_id id, const char *separator)
{
    const char *name;
    for (size_t i = 0; (name = choice(command, id, i)); i++) {
        /* Two readers can share a name. */
        size_t first = 0;
        while (strcmp(choice(command, id, first), name) != 0)
            first++;
        if (first == i)
            sm_buffer_printf(text, "%s%s", i ? separator : "", name);
    }
}
