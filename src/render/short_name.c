/* Shortening a function's name. The parts are the same in every language:
 *
 *     void shop::Cache<int>::put(int) const (a/cache.cc:12)
 *     front                  method         place
 */
#include "render/short_name.h"

#include <strings.h>

#include "base/text.h"

#define ELLIPSIS "\xe2\x80\xa6"

/* A name with less in its brackets, and where its method lies in that text. */
typedef struct outline {
    sm_buffer text;
    size_t start, end;
} outline;

static bool is_in(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_word_byte(char c)
{
    return sm_is_letter(c) || sm_is_digit(c) || c == '_' || c == '$' || (c & 0x80);
}

static bool is_listed(sm_slice word, const char *list)
{
    for (sm_slice rest = sm_slice_of(list), each; sm_slice_next(&rest, ' ', &each);) {
        if (sm_slice_equal(word, each))
            return true;
    }
    return false;
}

/* Takes a word, a C++ operator, a separator or a byte, so that "operator<" and "->" hold no bracket. */
static sm_slice next_token(sm_slice *rest)
{
    const char *start = rest->at;
    while (rest->size && is_word_byte(rest->at[0]))
        *rest = sm_slice_from(*rest, 1);
    if (rest->at == start) {
        if (!sm_slice_skip(rest, ":::") && !sm_slice_skip(rest, "::") && !sm_slice_skip(rest, "->") &&
            !sm_slice_skip(rest, "<init>") && !sm_slice_skip(rest, "<clinit>"))
            *rest = sm_slice_from(*rest, 1);
    } else if (sm_slice_is(sm_slice_between(start, rest->at), "operator") && !sm_slice_skip(rest, "<=>")) {
        if (sm_slice_skip(rest, "<")) {
            sm_slice_skip(rest, "<");
            sm_slice_skip(rest, "=");
            sm_slice_skip(rest, " ");
        } else {
            bool is_spelt = sm_slice_skip(rest, " "); /* "operator unsigned long" */
            while (rest->size && (is_spelt ? !is_in(*rest->at, "(<>") : is_in(*rest->at, "-+*/%^&|~!=>,")))
                *rest = sm_slice_from(*rest, 1);
        }
    }
    return sm_slice_between(start, rest->at);
}

/* Takes what follows an opening bracket, and appends an ellipsis for it. One that is never closed belongs to
 * a name that its profiler has cut, and takes the rest. */
static sm_slice add_arguments(sm_buffer *text, const char *opener, sm_slice *rest)
{
    const char *closer = *opener == '<' ? ">" : *opener == '[' ? "]" : ")";
    size_t depth = 1, parentheses = 0;
    while (depth && rest->size) {
        sm_slice token = next_token(rest);
        int c = token.size == 1 ? *token.at : 0;
        if (!parentheses && (c == *opener || c == *closer))
            depth = c == *opener ? depth + 1 : depth - 1;
        else if (c == '(' || (c == ')' && parentheses)) /* "Array<(1<2)>" */
            parentheses = c == '(' ? parentheses + 1 : parentheses - 1;
    }
    sm_slice group = sm_slice_between(opener, rest->at);
    if (group.size <= (depth ? 2U : 3U))
        sm_buffer_add(text, group);
    else
        sm_buffer_printf(text, "%c" ELLIPSIS "%s", *opener, depth ? "" : closer);
    return group;
}

/* Arguments follow a name, unlike "<T as Trait>", ".(*T)" and "(anonymous)". "b.php(12)" is a line. */
static bool opens_arguments(sm_slice before, char bracket, sm_slice after)
{
    if (!before.size || (bracket == '(' && after.size && sm_is_digit(after.at[0])))
        return false;
    return is_word_byte(before.at[0]) || (bracket == '<' && sm_slice_is(before, "::")) ||
           (is_in(before.at[before.size - 1], ")]>") && !sm_slice_is(before, "->"));
}

/* Not so a number, a Rust hash, a file's extension or a compiler's suffix. */
static bool starts_method(sm_slice before, sm_slice token)
{
    size_t hash = token.at[0] == 'h';
    while (hash && hash < token.size && sm_is_hex(token.at[hash]))
        hash++;
    if (sm_is_digit(token.at[0]) || hash == 17)
        return false;
    if (sm_slice_is(before, "."))
        return !is_listed(token,
                          "c cc cpp h go rs java js mjs ts php py rb so cold part isra constprop llvm");
    return is_listed(before, ":: ::: -> \\ / #");
}

/* Goes on to the last slash of the path that `rest` is in. Returns whether there was one. */
static bool skip_folders(sm_slice *rest)
{
    const char *start = rest->at, *end = sm_slice_end(*rest);
    for (sm_slice ahead = *rest, token; ahead.size && !is_in(ahead.at[0], ":)}>");) {
        token = next_token(&ahead);
        *rest = *token.at == '/' ? sm_slice_between(token.at, end) : *rest;
    }
    return rest->at != start;
}

/* Empties the brackets that begin with one of `openers`, and drops the folders of a path within the name. */
static void make_outline(outline *o, sm_slice name, const char *openers)
{
    bool is_text = sm_slice_starts(name, "["), is_settled = is_text; /* "[sql] SELECT a.b" is all method */
    size_t word = 0;
    for (sm_slice rest = name, before = SM_SLICE(""), token; rest.size; before = token) {
        size_t at = o->text.count;
        token = next_token(&rest);
        word = sm_slice_is(before, " ") ? at : word;
        is_settled &= is_text || !is_listed(before, ":: ->");
        if (token.size == 1 && is_in(*token.at, openers) && opens_arguments(before, *token.at, rest)) {
            token = add_arguments(&o->text, token.at, &rest);
            if (is_settled || sm_slice_is(before, "operator"))
                continue;
            o->start = word > o->start ? word : o->start; /* after a return type */
            if (o->end <= o->start)
                o->end = sm_slice_is(before, "::") ? at - 2 : at;
        } else if (*token.at == '/' && before.size && is_in(before.at[before.size - 1], ":{ ") &&
                   skip_folders(&rest)) {
            sm_buffer_text(&o->text, ELLIPSIS);
            if (!is_settled && word == at) { /* "render /app/page.js:12" */
                o->end = o->end > o->start ? o->end : at - 1;
                is_settled = true;
            }
        } else {
            o->start = !is_settled && starts_method(before, token) ? at : o->start;
            sm_buffer_add(&o->text, token);
        }
    }
    o->end = o->end > o->start ? o->end : o->text.count;
}

/* Where the name's place begins, with its space; the end if it has none. */
static size_t find_place(sm_slice name)
{
    size_t at = name.size, depth = 0;
    if (!sm_slice_ends(name, ")"))
        return name.size;
    do {
        at--;
        depth = name.at[at] == ')' ? depth + 1 : depth - (name.at[at] == '(');
    } while (at && depth);
    return at > 1 && name.at[at - 1] == ' ' ? at - 1 : name.size;
}

static double width_of(sm_ruler ruler, sm_slice text)
{
    return ruler.measure(ruler.context, text);
}

/* Unlike sm_text_next(), this leaves a byte that is not UTF-8 as it is. */
static sm_slice next_character(sm_slice *rest)
{
    const char *start = rest->at;
    uint32_t code;
    sm_text_next(rest, &code);
    return sm_slice_between(start, rest->at);
}

/* The first place from `at` to cut the front: after a separator, else at a word in the class's name. */
static size_t find_cut(const char *text, size_t at, size_t method)
{
    size_t word = method;
    for (; at < method; at++) {
        char before = text[at - 1], c = text[at];
        bool is_separated = is_in(before, ":.\\/# ") || (at > 1 && before == '>' && text[at - 2] == '-');
        if (is_separated && c != ':' && !sm_slice_starts((sm_slice){text + at, method - at}, ELLIPSIS))
            return at;
        if (word == method && sm_is_letter(c) && (!sm_is_letter(before) || (before >= 'a' && c < 'a')))
            word = at;
    }
    return word;
}

static bool add_if_fits(sm_buffer *buffer, const char *mark, sm_slice text, double room, sm_ruler ruler)
{
    if (width_of(ruler, sm_slice_of(mark)) + width_of(ruler, text) > room)
        return false;
    sm_buffer_text(buffer, mark);
    sm_buffer_add(buffer, text);
    return true;
}

/* Appends the longest form that fits and has the whole method, if there is one. */
static bool add_whole_method(sm_buffer *buffer, sm_slice name, const outline *o, double room, sm_ruler ruler)
{
    sm_slice text = sm_buffer_slice(&o[1].text), method = {text.at + o[1].start, o[1].end - o[1].start};
    if (add_if_fits(buffer, "", name, room, ruler) ||
        add_if_fits(buffer, "", sm_buffer_slice(&o[0].text), room, ruler) ||
        add_if_fits(buffer, "", text, room, ruler))
        return true;
    double excess = width_of(ruler, text) + width_of(ruler, SM_SLICE(ELLIPSIS)) - room;
    for (sm_slice rest = text; rest.at < method.at;) {
        excess -= width_of(ruler, next_character(&rest));
        if (excess <= 0) {
            sm_buffer_text(buffer, ELLIPSIS);
            sm_buffer_add(buffer, sm_slice_from(text, find_cut(text.at, text.size - rest.size, o[1].start)));
            return true;
        }
    }
    return (o[1].start && add_if_fits(buffer, ELLIPSIS, method, room, ruler)) ||
           add_if_fits(buffer, "", method, room, ruler);
}

static void add_start(sm_buffer *buffer, sm_slice text, double room, sm_ruler ruler)
{
    for (room -= width_of(ruler, SM_SLICE(ELLIPSIS)); text.size && room >= 0;) {
        sm_slice character = next_character(&text);
        room -= width_of(ruler, character);
        sm_buffer_add(buffer, room >= 0 ? character : SM_SLICE(""));
    }
    sm_buffer_text(buffer, ELLIPSIS);
}

static bool is_of_span(sm_slice name)
{
    sm_slice kind;
    return sm_slice_next(&name, ' ', &kind) && name.at &&
           is_listed(kind, "[sql] [http] [cache] [template] [hook] [span]");
}

static bool has_at(sm_slice text, size_t at, const char *word)
{
    return at + strlen(word) <= text.size && strncasecmp(text.at + at, word, strlen(word)) == 0;
}

/* A query's tables and conditions tell more than its columns. */
static void add_span(sm_buffer *buffer, sm_slice name, double room, sm_ruler ruler)
{
    size_t columns = strlen("[sql] select "), from = columns + 1;
    bool has_columns = has_at(name, 0, "[sql] select ") && !has_at(name, columns, "* from ");
    while (has_columns && from < name.size && !has_at(name, from, " from "))
        from++;
    sm_buffer brief = {0};
    if (has_columns && from < name.size) {
        sm_buffer_add(&brief, sm_slice_head(name, columns));
        sm_buffer_text(&brief, ELLIPSIS);
        sm_buffer_add(&brief, sm_slice_from(name, from));
        name = brief.status ? name : sm_buffer_slice(&brief);
    }
    if (!add_if_fits(buffer, "", name, room, ruler))
        add_start(buffer, name, room, ruler);
    sm_buffer_fini(&brief);
}

void sm_buffer_short_name(sm_buffer *buffer, sm_slice name, double room, sm_ruler ruler)
{
    if (add_if_fits(buffer, "", name, room, ruler))
        return;
    if (is_of_span(name)) {
        add_span(buffer, name, room, ruler);
        return;
    }
    sm_slice place = sm_slice_from(name, find_place(name));
    name.size -= place.size;
    outline o[2] = {0};
    make_outline(&o[0], name, "<[");
    make_outline(&o[1], name, "<[(");
    if (o[0].text.status || o[1].text.status) {
        buffer->status = SM_ERR_MEMORY;
    } else if (place.size && add_whole_method(buffer, name, o, room - width_of(ruler, place), ruler)) {
        sm_buffer_add(buffer, place);
    } else if (!add_whole_method(buffer, name, o, room, ruler)) {
        add_start(buffer, sm_slice_from(sm_buffer_slice(&o[1].text), o[1].start), room, ruler);
    }
    sm_buffer_fini(&o[0].text);
    sm_buffer_fini(&o[1].text);
}

static double count_bytes(const void *context, sm_slice text)
{
    (void)context;
    return (double)text.size;
}

const sm_ruler sm_byte_ruler = {count_bytes, NULL};
