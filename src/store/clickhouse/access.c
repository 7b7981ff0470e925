/* Reads a store's URL and the STACKMILL_STORE_ variables. */
#include "store/clickhouse/access.h"

#include "base/number.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

enum { DEFAULT_TIMEOUT_S = 300, MAX_TIMEOUT_S = 86400, MAX_CREDENTIALS_BYTES = 4096 };

/* NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static sm_status keep(sm_buffer *buffer, sm_slice text)
{
    sm_buffer_add(buffer, text);
    sm_buffer_string(buffer);
    return buffer->status;
}

/* Where SCHEME://HOST[:PORT] ends, or NULL if the URL does not start so. */
static const char *end_of_origin(const char *url)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return NULL;
    const char *host = strchr(url, '/') + 2;
    const char *at = host + strspn(host, LETTERS DIGITS ".-_");
    if (*host == '[') {
        at += 1 + strspn(host + 1, DIGITS "abcdefABCDEF:.");
        if (*at++ != ']')
            return NULL;
    }
    if (at == host)
        return NULL;
    if (*at == ':') {
        sm_slice digits = {at + 1, strspn(at + 1, DIGITS)};
        uint64_t port;
        if (!sm_parse_u64(digits, &port) || port == 0 || port > UINT16_MAX)
            return NULL;
        at = sm_slice_end(digits);
    }
    return *at == '/' || !*at ? at : NULL;
}

static sm_status read_url(sm_ch_access *access, const char *url, sm_error *error)
{
    if (strpbrk(url, "@?#"))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "a store's URL may not hold credentials or a query, which other users can see; set "
                       "STACKMILL_STORE_USER and STACKMILL_STORE_PASSWORD, or STACKMILL_STORE_CREDENTIALS");
    const char *path = end_of_origin(url);
    if (!path)
        return sm_fail(error, SM_ERR_ARGUMENT, "a store's URL must be http(s)://HOST[:PORT][/DATABASE]");
    const char *start = path + (*path == '/');
    sm_slice database = {start, strspn(start, LETTERS DIGITS "_")};
    const char *rest = sm_slice_end(database);
    if (sm_is_digit(*start) || (*rest && strcmp(rest, "/") != 0))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "the database in a store's URL may hold only letters, digits and underscores, and may "
                       "not start with a digit");
    SM_TRY(keep(&access->name, sm_slice_between(url, database.size ? rest : path)));
    SM_TRY(keep(&access->origin, sm_slice_between(url, path)));
    return keep(&access->database, database.size ? database : SM_SLICE("stackmill"));
}

/* Spaces may be part of a password, so only line ends are dropped. */
static sm_status parse_credentials(sm_ch_access *access, sm_slice text)
{
    sm_slice_skip(&text, "\xef\xbb\xbf");
    if (memchr(text.at, 0, text.size))
        return SM_ERR_FORMAT;
    for (sm_slice line, user; sm_slice_next(&text, '\n', &line);) {
        if (!sm_slice_trim(line).size)
            continue;
        line.size -= sm_slice_ends(line, "\r");
        sm_slice_next(&line, ':', &user);
        if (access->user.count || !line.at || !user.size)
            return SM_ERR_FORMAT;
        SM_TRY(keep(&access->user, user));
        SM_TRY(keep(&access->password, line));
    }
    return access->user.count ? SM_OK : SM_ERR_FORMAT;
}

/* Messages name the variable and not the path, in case it was given the credentials themselves. */
static sm_status read_credentials_file(sm_ch_access *access, const char *path, sm_error *error)
{
    char text[MAX_CREDENTIALS_BYTES];
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        return sm_fail(error, SM_ERR_IO, "cannot read the file that STACKMILL_STORE_CREDENTIALS names: %s",
                       strerror(cause));
    sm_status status = size < sizeof text ? parse_credentials(access, (sm_slice){text, size}) : SM_ERR_FORMAT;
    if (status == SM_ERR_FORMAT)
        sm_error_set(error, "the file that STACKMILL_STORE_CREDENTIALS names must hold one line of UTF-8, "
                            "USER:PASSWORD");
    return status;
}

static sm_status read_credentials(sm_ch_access *access, sm_error *error)
{
    const char *path = variable("STACKMILL_STORE_CREDENTIALS");
    const char *user = variable("STACKMILL_STORE_USER");
    const char *password = variable("STACKMILL_STORE_PASSWORD");
    if (path && (user || password))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "set either STACKMILL_STORE_CREDENTIALS, or STACKMILL_STORE_USER and "
                       "STACKMILL_STORE_PASSWORD, not both");
    if (path)
        return read_credentials_file(access, path, error);
    if (user && strchr(user, ':'))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "STACKMILL_STORE_USER may not hold a colon; the password goes in "
                       "STACKMILL_STORE_PASSWORD");
    SM_TRY(keep(&access->user, sm_slice_of(user ? user : password ? "default" : "")));
    return keep(&access->password, sm_slice_of(password ? password : ""));
}

static sm_status read_timeout(sm_ch_access *access, sm_error *error)
{
    const char *text = variable("STACKMILL_STORE_TIMEOUT");
    uint64_t seconds = DEFAULT_TIMEOUT_S;
    if (text && (!sm_parse_u64(sm_slice_of(text), &seconds) || seconds == 0 || seconds > MAX_TIMEOUT_S))
        return sm_fail(error, SM_ERR_ARGUMENT, "STACKMILL_STORE_TIMEOUT must be from 1 to %d seconds",
                       MAX_TIMEOUT_S);
    access->timeout_s = (long)seconds;
    return SM_OK;
}

sm_status sm_ch_access_init(sm_ch_access *access, const char *url, sm_error *error)
{
    *access = (sm_ch_access){.ca_file = variable("STACKMILL_STORE_CA")};
    access->has_proxy = variable("http_proxy") || variable("all_proxy") || variable("ALL_PROXY");
    SM_TRY(read_url(access, url, error));
    SM_TRY(read_credentials(access, error));
    return read_timeout(access, error);
}

void sm_ch_access_fini(sm_ch_access *access)
{
    sm_buffer_fini(&access->name);
    sm_buffer_fini(&access->origin);
    sm_buffer_fini(&access->database);
    sm_buffer_fini(&access->user);
    sm_buffer_fini(&access->password);
}

bool sm_ch_access_shuns_proxies(const sm_ch_access *access)
{
    return access->password.count && strncasecmp(access->origin.at, "https:", 6) != 0;
}

/* Without the padding. */
static void add_base64(sm_buffer *out, sm_slice bytes)
{
    static const char alphabet[] = LETTERS DIGITS "+/";
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | (unsigned char)bytes.at[i];
        for (count += 8; count >= 6; count -= 6)
            sm_buffer_char(out, alphabet[bits >> (count - 6) & 63]);
    }
    if (count)
        sm_buffer_char(out, alphabet[bits << (6 - count) & 63]);
}

static size_t longest_prefix(sm_slice text, const sm_slice *candidates, size_t count)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].size > longest &&
            sm_slice_equal(sm_slice_head(text, candidates[i].size), candidates[i]))
            longest = candidates[i].size;
    return longest;
}

void sm_ch_access_redact(const sm_ch_access *access, sm_slice text, sm_buffer *out)
{
    sm_slice user = sm_buffer_slice(&access->user), password = sm_buffer_slice(&access->password);
    sm_buffer pair = {0}, token = {0};
    if (user.size)
        sm_buffer_printf(&pair, "%.*s:%.*s", SM_SLICE_ARGS(user), SM_SLICE_ARGS(password));
    add_base64(&token, sm_buffer_slice(&pair));
    const sm_slice secrets[] = {user, password, sm_buffer_slice(&token)};
    /* Secrets may overlap, so every position is tried, even within one. */
    for (size_t at = 0, hidden_to = 0; at < text.size && !pair.status && !token.status; at++) {
        size_t size = longest_prefix(sm_slice_from(text, at), secrets, SM_COUNT(secrets));
        if (at >= hidden_to)
            sm_buffer_add(out, size ? SM_SLICE("***") : (sm_slice){text.at + at, 1});
        if (at + size > hidden_to)
            hidden_to = at + size;
    }
    sm_buffer_fini(&pair);
    sm_buffer_fini(&token);
}
