/* Parsing a command line against a command's options. */
#include "cli/args.h"

#include <getopt.h>
#include <strings.h>

#include "base/text.h"
#include "model/units.h"

enum { OPERAND = 1, FIRST_ID = 256 };

/* What getopt_long() needs to know of one command. */
typedef struct grammar {
    struct option names[SM_OPT_COUNT + 1];
    size_t name_count;
    char letters[2 * SM_OPT_COUNT + 3];
    size_t letter_count;
    sm_option_id id_of_letter[FIRST_ID];
} grammar;

static void allow(grammar *g, const sm_option_id *ids)
{
    for (; *ids; ids++) {
        const sm_option *option = &sm_options[*ids];
        if (option->name)
            g->names[g->name_count++] =
                (struct option){option->name, option->value != NULL, NULL, FIRST_ID + (int)*ids};
        if (option->letter) {
            g->id_of_letter[(unsigned char)option->letter] = *ids;
            g->letters[g->letter_count++] = option->letter;
            if (option->value)
                g->letters[g->letter_count++] = ':';
        }
    }
}

static sm_status fail_unknown(const grammar *g, const char *command, sm_slice name, sm_error *error)
{
    sm_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < g->name_count; i++)
        sm_suggestion_offer(&suggestion, sm_slice_of(g->names[i].name));
    sm_error_set(error, "%s has no option --%.*s", command, SM_SLICE_ARGS(name));
    if (suggestion.best.size)
        sm_error_append(error, "; did you mean '--%s'?", suggestion.best.at);
    return SM_ERR_ARGUMENT;
}

/* Turns one result of getopt_long(), which began at `word`, into an option. It accepts abbreviations;
 * we do not, so that a new option can break no script. */
static sm_status identify(const grammar *g, const char *command, sm_slice word, int result, sm_option_id *id,
                          sm_error *error)
{
    int code = result == '?' || result == ':' ? optopt : result;
    *id = code >= FIRST_ID ? (sm_option_id)(code - FIRST_ID) : g->id_of_letter[(unsigned char)code];
    sm_slice rest = word, name = SM_SLICE("");
    bool is_long = sm_slice_skip(&rest, "--") && sm_slice_next(&rest, '=', &name);
    if (is_long && (!*id || !sm_slice_is(name, sm_options[*id].name)))
        return fail_unknown(g, command, name, error);
    if (!*id)
        return sm_fail(error, SM_ERR_ARGUMENT, "%s has no option -%c", command, code);
    if (result == ':')
        return sm_fail(error, SM_ERR_ARGUMENT, "%s needs a value: %s", word.at, sm_options[*id].value);
    if (result == '?')
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s takes no value", sm_options[*id].name);
    return SM_OK;
}

sm_status sm_args_parse(sm_args *args, const sm_option_id *own, const sm_option_group *const *groups,
                        int argc, char **argv, sm_error *error)
{
    /* Operands come back in place, and getopt_long() prints nothing. */
    grammar g = {.letters = "-:", .letter_count = 2};
    allow(&g, SM_OPTION_LIST(SM_OPT_HELP));
    allow(&g, own);
    for (const sm_option_group *const *group = groups; *group; group++)
        allow(&g, (*group)->ids);

    for (int word = optind, result; (result = getopt_long(argc, argv, g.letters, g.names, NULL)) != -1;
         word = optind) {
        sm_words *words = &args->operands;
        if (result != OPERAND) {
            sm_option_id id;
            SM_TRY(identify(&g, argv[0], sm_slice_of(argv[word]), result, &id, error));
            words = &args->values[id];
            args->operands_before[id] = args->operands.count;
            args->last_word[id] = word;
        }
        SM_TRY(SM_VEC_PUSH(words, optarg ? optarg : ""));
    }
    for (int i = optind; i < argc; i++)
        SM_TRY(SM_VEC_PUSH(&args->operands, argv[i]));
    return SM_OK;
}

void sm_args_fini(sm_args *args)
{
    for (size_t id = 0; id < SM_OPT_COUNT; id++)
        SM_VEC_FINI(&args->values[id]);
    SM_VEC_FINI(&args->operands);
}

const char *sm_args_first_of(const sm_args *args, const sm_option_id *ids)
{
    while (*ids && !sm_args_has(args, *ids))
        ids++;
    return sm_options[*ids].name;
}

bool sm_args_output_is(const sm_args *args, const char *extension)
{
    const char *path = sm_args_text(args, SM_OPT_OUTPUT), *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, extension) == 0;
}

sm_status sm_args_number(const sm_args *args, sm_option_id id, uint32_t min, uint32_t max, uint32_t *value,
                         sm_error *error)
{
    const char *text = sm_args_text(args, id);
    uint64_t number;
    if (!text)
        return SM_OK;
    if (!sm_parse_u64(sm_slice_of(text), &number) || number < min || number > max)
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs a whole number from %u to %u, not '%s'",
                       sm_options[id].name, min, max, text);
    *value = (uint32_t)number;
    return SM_OK;
}

sm_status sm_args_size(const sm_args *args, sm_option_id id, uint32_t max, uint32_t *bytes, sm_error *error)
{
    const char *text = sm_args_text(args, id);
    if (!text)
        return SM_OK;
    sm_slice digits = {text, strspn(text, "0123456789")}, suffix = sm_slice_of(text + digits.size);
    const char with_b[] = {*suffix.at, 'b', '\0'};
    const sm_unit *unit = sm_unit_find(suffix.size ? suffix : SM_SLICE("bytes"));
    if (suffix.size == 1 && !unit->size)
        unit = sm_unit_find(sm_slice_of(with_b));
    uint64_t number;
    if (unit->dimension != SM_SIZE || !sm_parse_u64(digits, &number) || !number ||
        number > max / (uint64_t)unit->size)
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs a size from 1 to %u bytes, such as 64K, not '%s'",
                       sm_options[id].name, max, text);
    *bytes = (uint32_t)(number * (uint64_t)unit->size);
    return SM_OK;
}

sm_status sm_args_duration(const sm_args *args, sm_option_id id, int64_t *ns, sm_error *error)
{
    const char *text = sm_args_text(args, id);
    if (!text)
        return SM_OK;
    sm_slice digits = {text, strspn(text, "0123456789.")};
    sm_decimal number;
    __int128_t length = sm_parse_decimal(digits, 0, SM_MAX_PLACES, &number)
                            ? 0
                            : (__int128_t)number.digits * sm_unit_typed_ns(sm_slice_of(text + digits.size)) /
                                  sm_power_of_ten(number.places);
    if (length <= 0 || length > INT64_MAX)
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs a time with its unit, such as 10s or 2m, not '%s'",
                       sm_options[id].name, text);
    *ns = (int64_t)length;
    return SM_OK;
}

sm_status sm_args_percent(const sm_args *args, sm_option_id id, bool is_share, sm_decimal *value,
                          sm_error *error)
{
    const char *text = sm_args_text(args, id);
    if (!text)
        return SM_OK;
    sm_slice number = sm_slice_of(text);
    number.size -= sm_slice_ends(number, "%");
    if (sm_parse_decimal(number, 0, SM_MAX_PLACES, value) || value->digits < 0 ||
        (is_share && value->digits > 100 * sm_power_of_ten(value->places)))
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs a percentage%s, such as 5 or 2.5, not '%s'",
                       sm_options[id].name, is_share ? " from 0 to 100" : "", text);
    return SM_OK;
}

sm_status sm_args_choice(const sm_args *args, sm_option_id id, const char *const *choices, unsigned *value,
                         sm_error *error)
{
    const char *text = sm_args_text(args, id);
    if (!text)
        return SM_OK;
    sm_suggestion suggestion = {.typed = sm_slice_of(text)};
    sm_error_set(error, "--%s cannot be '%s' (it takes", sm_options[id].name, text);
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *value = i;
            return SM_OK;
        }
        sm_suggestion_offer(&suggestion, sm_slice_of(choices[i]));
        sm_error_append(error, "%s %s", i ? "," : "", choices[i]);
    }
    sm_error_append(error, ")");
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_ARGUMENT;
}
