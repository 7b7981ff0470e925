/* Taking apart a PHP function's name. */
#include "transform/php_spelling.h"

#include "base/vec.h"

static sm_slice take_identifier(sm_slice *text)
{
    size_t size = 0;
    for (; size < text->size; size++) {
        char c = text->at[size];
        if (!sm_is_letter(c) && !sm_is_digit(c) && c != '_' && c != '\\' && !(c & 0x80))
            break;
    }
    sm_slice identifier = sm_slice_head(*text, size);
    *text = sm_slice_from(*text, size);
    return identifier;
}

/* Whether the text is `opening`, something and "}". */
static bool is_braced(sm_slice text, const char *opening, sm_slice *inside)
{
    if (!sm_slice_skip(&text, opening) || !sm_slice_ends(text, "}"))
        return false;
    *inside = sm_slice_head(text, text.size - 1);
    return true;
}

/* Where the "(3) : eval()'d code" after a path starts, or NULL. Excimer writes underscores for the spaces. */
static const char *find_eval(sm_slice place)
{
    const char *mark = sm_slice_find(place, ") : eval()'d code");
    mark = mark ? mark : sm_slice_find(place, ")_:_eval()'d_code");
    return mark ? memrchr(place.at, '(', (size_t)(mark - place.at)) : NULL;
}

static bool is_script(sm_slice name)
{
    static const char *const extensions[] = {".php", ".phtml", ".inc", ".phar", ".module"};
    bool has_drive = name.size > 2 && name.at[1] == ':' && name.at[2] == '\\';
    if (!has_drive && !sm_slice_starts(name, "/") && !sm_slice_starts(name, "phar://"))
        return false;
    for (size_t i = 0; i < SM_COUNT(extensions); i++) {
        if (sm_slice_ends(name, extensions[i]))
            return true;
    }
    return false;
}

static bool is_include(sm_slice name, sm_slice *place)
{
    bool braced = is_braced(name, "{", &name);
    sm_slice word = take_identifier(&name);
    bool is_keyword = sm_slice_is(word, "include") || sm_slice_is(word, "include_once") ||
                      sm_slice_is(word, "require") || sm_slice_is(word, "require_once");
    if (is_keyword && !name.size)
        return true;
    if (!is_keyword && !sm_slice_is(word, "load") && !sm_slice_is(word, "run_init"))
        return false;
    /* A method of a class named "load" has neither a folder nor an extension. */
    if (!sm_slice_skip(&name, braced ? ":" : "::") ||
        !(is_keyword || sm_slice_find(name, "/") || sm_slice_find(name, ".")))
        return false;
    *place = name;
    return true;
}

static bool skip_separator(sm_slice *text)
{
    return sm_slice_skip(text, "::") || sm_slice_skip(text, "->");
}

/* Takes a class and its separator off the name, if it has them. */
static void take_owner(sm_slice *name, sm_php_spelling *spelling)
{
    sm_slice rest = *name;
    bool braced = sm_slice_skip(&rest, "{anonymous-class:");
    if (!braced && !take_identifier(&rest).size)
        return;
    bool is_anonymous = braced || sm_slice_skip(&rest, "@anonymous");
    const char *place = rest.at;
    while (is_anonymous && rest.size && !sm_slice_starts(rest, "::") && !sm_slice_starts(rest, "->"))
        rest = sm_slice_from(rest, 1);
    const char *end = rest.at;
    if (!skip_separator(&rest))
        return;
    spelling->is_anonymous = is_anonymous;
    spelling->owner = sm_slice_between(name->at, end);
    /* Xdebug closes a brace after the place; in PHP's own name one byte comes before it. */
    if (place < end)
        spelling->owner_place = braced ? sm_slice_between(place, end - 1) : sm_slice_between(place + 1, end);
    *name = rest;
}

static sm_php_kind read_callable(sm_slice name, sm_php_spelling *spelling)
{
    sm_slice_skip(&name, "php::");
    take_owner(&name, spelling);
    spelling->word = take_identifier(&name);
    if (sm_slice_is(name, "{closure}") || is_braced(name, "{closure:", &spelling->place))
        return SM_PHP_CLOSURE;
    bool is_function = spelling->word.size && (!name.size || is_braced(name, ":{", &spelling->place));
    return is_function ? SM_PHP_FUNCTION : SM_PHP_FOREIGN;
}

sm_php_spelling sm_php_spelling_of(sm_slice name)
{
    sm_slice none = sm_slice_head(name, 0), rest = name;
    sm_php_spelling spelling = {.owner = none, .owner_place = none, .word = none, .place = none};
    if (sm_slice_is(name, "{main}") || sm_slice_is(name, "main()")) {
        spelling.kind = SM_PHP_MAIN;
    } else if (is_include(name, &spelling.place)) {
        spelling.kind = SM_PHP_INCLUDE;
    } else if (sm_slice_is(name, "eval")) {
        spelling.kind = SM_PHP_EVAL;
    } else if (find_eval(name) && sm_slice_ends(name, "code")) {
        sm_slice_skip(&rest, "eval::");
        spelling.kind = SM_PHP_EVAL;
        spelling.place = rest;
    } else if (is_script(name)) {
        spelling.kind = SM_PHP_SCRIPT;
        spelling.place = name;
    } else {
        spelling.kind = read_callable(name, &spelling);
    }
    return spelling;
}

/* Takes off one ":8", ":8-9", ":8$0" or "(8)". */
static sm_slice without_lines(sm_slice place)
{
    bool bracketed = sm_slice_ends(place, ")");
    sm_slice head = sm_slice_head(place, place.size - bracketed), lines;
    if (!sm_slice_cut_last(&head, bracketed ? '(' : ':', &lines) || !lines.size || !sm_is_digit(lines.at[0]))
        return place;
    for (size_t i = 0; i < lines.size; i++) {
        if (!sm_is_hex(lines.at[i]) && lines.at[i] != '-' && lines.at[i] != '$')
            return place;
    }
    return head;
}

sm_slice sm_php_place_path(sm_slice place, uint32_t *line)
{
    const char *end = sm_slice_end(place);
    place = without_lines(place);
    const char *number = sm_slice_end(place);
    while (is_braced(place, "{closure:", &place))
        place = without_lines(place);
    const char *eval = find_eval(place);
    if (eval) {
        place = sm_slice_between(place.at, eval);
        number = eval;
    }
    for (*line = 0; end - number > 1 && sm_is_digit(*++number);)
        *line = *line * 10 + (uint32_t)(*number - '0');
    return place;
}

sm_slice sm_php_place_anchor(sm_slice place)
{
    uint32_t line;
    place = sm_php_place_path(place, &line);
    if (sm_slice_ends(place, "()"))
        return place;
    sm_slice file = sm_slice_basename(place), folder = file;
    sm_slice_cut_last(&folder, '\\', &file);
    return file;
}
