/* Finding the parts of a URL, and those of them that can be kept. */
#include "base/secrets.h"

#include <strings.h>

#include "base/number.h"
#include "base/tokens.h"

/* No name of a page is longer, so a segment that is must be data. */
enum { MAX_SEGMENT_BYTES = 512, MAX_EXTENSION_BYTES = 5, MAX_LINE_DIGITS = 7 };

/* Takes a character off text that is not empty. A redirect's target is encoded twice, as in `%253F`. */
static char take_decoded(sm_slice *text)
{
    uint64_t code = (unsigned char)text->at[0];
    *text = sm_slice_from(*text, 1);
    while (code == '%' && text->size >= 2 && sm_is_hex(text->at[0]) && sm_is_hex(text->at[1])) {
        sm_parse_hex(sm_slice_head(*text, 2), &code);
        *text = sm_slice_from(*text, 2);
    }
    return (char)code;
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static sm_slice before_any(sm_slice text, const char *enders)
{
    size_t size = 0;
    while (size < text.size && !is_one_of(text.at[size], enders))
        size++;
    return sm_slice_head(text, size);
}

static sm_slice before_any_decoded(sm_slice text, const char *enders)
{
    for (sm_slice rest = text; rest.size;) {
        const char *at = rest.at;
        if (is_one_of(take_decoded(&rest), enders))
            return sm_slice_between(text.at, at);
    }
    return text;
}

/* The `.json` of `42.json`; empty if there is none. */
static sm_slice extension_of(sm_slice name)
{
    sm_slice stem = name, tail;
    bool has_one = sm_slice_cut_last(&stem, '.', &tail) && stem.size && tail.size &&
                   tail.size <= MAX_EXTENSION_BYTES && !memchr(stem.at, '@', stem.size);
    for (size_t i = 0; has_one && i < tail.size; i++)
        has_one = (tail.at[i] >= 'a' && tail.at[i] <= 'z') || (i && sm_is_digit(tail.at[i]));
    return sm_slice_from(name, has_one ? stem.size : name.size);
}

static void add_segment(sm_buffer *out, sm_slice segment, bool (*is_secret)(sm_slice text))
{
    char plain[MAX_SEGMENT_BYTES];
    sm_slice decoded = {plain, 0}, rest = segment;
    while (rest.size && decoded.size < sizeof plain)
        plain[decoded.size++] = take_decoded(&rest);
    sm_slice extension = extension_of(decoded);
    /* An encoded slash divides it too, as in `users%2F42`. */
    bool is_hidden = rest.size;
    for (sm_slice parts = {plain, decoded.size - extension.size}, part; sm_slice_next(&parts, '/', &part);)
        is_hidden |= is_secret(part);
    sm_buffer_add(out, is_hidden ? SM_SLICE(SM_SECRET_PLACEHOLDER) : segment);
    if (is_hidden && !rest.size)
        sm_buffer_add(out, extension);
}

static bool is_nothing(sm_slice text)
{
    (void)text;
    return false;
}

/* The path of a script keeps its numbers, and its last segment if that names a file: a bundle's hash is no
 * secret. */
static void add_path(sm_buffer *out, sm_slice path, bool is_script)
{
    path = before_any_decoded(path, "?#");
    bool has_values = !is_script && memchr(path.at, '/', path.size);
    for (sm_slice segment; sm_slice_next(&path, '/', &segment);) {
        segment = before_any_decoded(segment, ";");
        sm_slice name = has_values ? before_any_decoded(segment, "=") : segment;
        bool is_file = !path.at && extension_of(before_any(segment, ":")).size;
        /* A query that has lost its `?`, or a value by name, as in `/reset&key=1` and `/key=1/`. */
        bool has_value = name.size < segment.size;
        if (has_value)
            name = before_any_decoded(name, "&");
        add_segment(out, name, !is_script ? sm_is_id : is_file ? is_nothing : sm_is_token);
        if (has_value && segment.at[name.size] == '&')
            return;
        if (has_value)
            sm_buffer_text(out, "=" SM_SECRET_PLACEHOLDER);
        if (path.at)
            sm_buffer_char(out, '/');
    }
}

typedef struct url_parts {
    sm_slice start; /* up to and with the `//`; empty if there is none */
    sm_slice host, rest;
} url_parts;

static bool is_web(sm_slice start)
{
    static const char *const schemes[] = {"http://", "https://", "ws://", "wss://", "ftp://"};
    for (size_t i = 0; i < SM_COUNT(schemes); i++) {
        size_t size = strlen(schemes[i]);
        if (start.size >= size && strncasecmp(sm_slice_end(start) - size, schemes[i], size) == 0)
            return true;
    }
    return false;
}

/* `pkg@1.0` in a bundler's URL is no account. A password may hold a bare `/` or `?`, and then it looks like
 * a port that is no number. */
static sm_slice past_credentials(sm_slice text, bool may_lack_password)
{
    sm_slice authority = before_any(text, "/?#"), host = authority, port, after;
    uint64_t number;
    if (sm_slice_cut_last(&host, '@', &after))
        return may_lack_password || memchr(host.at, ':', host.size) ? sm_slice_from(text, host.size + 1)
                                                                    : text;
    bool is_cut = sm_slice_cut_last(&host, ':', &port) && port.size && host.at[0] != '[' &&
                  !sm_parse_u64(port, &number);
    const char *at = is_cut ? memchr(text.at, '@', text.size) : NULL;
    return at ? sm_slice_between(at + 1, sm_slice_end(text)) : text;
}

static url_parts split(sm_slice url)
{
    sm_slice head = before_any(url, "/?#"), rest = sm_slice_from(url, head.size);
    bool has_account = !head.size && rest.size > 2 &&
                       memchr(rest.at + 2, '@', before_any(sm_slice_from(rest, 2), "/?#").size);
    if ((!sm_slice_ends(head, ":") && !has_account) || !sm_slice_skip(&rest, "//"))
        return (url_parts){sm_slice_head(url, 0), sm_slice_head(url, 0), url};
    url_parts parts = {.start = sm_slice_between(url.at, rest.at)};
    rest = past_credentials(rest, has_account || is_web(parts.start));
    parts.host = before_any_decoded(rest, "/?#;");
    parts.rest = sm_slice_from(rest, parts.host.size);
    return parts;
}

void sm_add_route(sm_buffer *out, sm_slice url)
{
    url_parts parts = split(url);
    if (parts.start.size && !sm_slice_starts(parts.rest, "/"))
        sm_buffer_char(out, '/');
    else
        add_path(out, parts.rest, false);
}

void sm_add_url_as_route(sm_buffer *out, sm_slice url)
{
    url_parts parts = split(url);
    sm_buffer_add(out, parts.start);
    sm_buffer_add(out, parts.host);
    add_path(out, parts.rest, false);
}

/* The `:12:5` that some profilers put after a script's URL, and any brackets that close there. */
static sm_slice ending_of(sm_slice word)
{
    size_t start = word.size;
    while (start && is_one_of(word.at[start - 1], ")]}>"))
        start--;
    for (int numbers = 0; numbers < 2; numbers++) {
        size_t digits = 0;
        while (digits < start && digits < MAX_LINE_DIGITS && sm_is_digit(word.at[start - digits - 1]))
            digits++;
        if (!digits || digits == start || word.at[start - digits - 1] != ':')
            break;
        start -= digits + 1;
    }
    return sm_slice_from(word, start);
}

/* Without a scheme, only `name=` tells a query from Ruby's `empty?` or a mangled name. */
static sm_slice before_bare_query(sm_slice word)
{
    sm_slice path = before_any_decoded(word, "?"), query = sm_slice_from(word, path.size);
    sm_slice name = before_any_decoded(query, "=");
    bool is_path = before_any_decoded(path, "/.").size < path.size;
    bool is_name = name.size > 1 && sm_is_letter(name.at[name.size - 1]);
    return name.size < query.size && (is_path || (path.size && is_name)) ? path : word;
}

static void add_word(sm_buffer *out, sm_slice word)
{
    const char *mark = sm_slice_find(before_any(word, "?"), "://");
    sm_slice ending = ending_of(word), body = {word.at, word.size - ending.size};
    if (mark && mark > word.at && sm_is_letter(mark[-1]) && mark + strlen("://") <= sm_slice_end(body)) {
        sm_slice start = sm_slice_between(word.at, mark + strlen("://"));
        sm_slice rest = past_credentials(sm_slice_from(body, start.size), is_web(start));
        sm_slice host = before_any(rest, "/?#;");
        sm_buffer_add(out, start);
        sm_buffer_add(out, is_web(start) ? host : before_any(rest, "?"));
        if (is_web(start))
            add_path(out, sm_slice_from(rest, host.size), true);
    } else {
        sm_buffer_add(out, before_bare_query(body));
    }
    sm_buffer_add(out, ending);
}

bool sm_may_hold_secrets(sm_slice text)
{
    return memchr(text.at, '?', text.size) || memchr(text.at, '%', text.size) || sm_slice_find(text, "://");
}

void sm_add_without_secrets(sm_buffer *out, sm_slice text)
{
    /* V8 names the code of a regular expression by its pattern, and in our SQL a `?` stands for a value. */
    while (text.size && !sm_slice_starts(text, "RegExp: ") && !sm_slice_starts(text, SM_SQL_FRAME_PREFIX)) {
        sm_slice word = before_any(text, " \t\r\n\"");
        add_word(out, word);
        text = sm_slice_from(text, word.size);
        sm_buffer_add(out, sm_slice_head(text, 1));
        text = sm_slice_from(text, text.size > 0);
    }
    sm_buffer_add(out, text);
}

static bool is_script_or_subcommand(sm_slice word)
{
    for (size_t i = 0; i < word.size; i++) {
        char c = word.at[i];
        if (!(c >= 'a' && c <= 'z') && !is_one_of(c, i ? "/.:_-" : "/."))
            return extension_of(word).size && word.at[0] != '-' && before_any(word, "=:@").size == word.size;
    }
    return word.size;
}

void sm_add_program(sm_buffer *out, sm_slice command)
{
    sm_slice program = before_any(command, " \t\n");
    sm_slice next = before_any(sm_slice_trim(sm_slice_from(command, program.size)), " \t\n");
    add_word(out, before_any(program, "?"));
    if (is_script_or_subcommand(next)) {
        sm_buffer_char(out, ' ');
        sm_buffer_add(out, next);
    }
}
