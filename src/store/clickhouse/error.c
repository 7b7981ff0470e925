/* Reads ClickHouse's errors, which 18.16 and current releases write like this:
 *
 *     Code: 60, e.displayText() = DB::Exception: Table a.b doesn't exist., e.what() = DB::Exception
 *     Code: 60. DB::Exception: Table a.b does not exist. (UNKNOWN_TABLE) (version 26.7.1.1)
 *
 * An error may hold others, from the shards, on further lines. Any other body is not quoted: a proxy's page
 * can repeat the request's credentials in any encoding. */
#include "store/clickhouse/error.h"

#include "base/number.h"
#include "base/text.h"

enum {
    READONLY = 164,
    UNKNOWN_USER = 192,
    WRONG_PASSWORD = 193,
    REQUIRED_PASSWORD = 194,
    IP_ADDRESS_NOT_ALLOWED = 195,
    ALL_CONNECTION_TRIES_FAILED = 279,
    AUTHENTICATION_FAILED = 516
};

enum { MAX_READ_BYTES = 1 << 16, MAX_QUOTED_BYTES = 400 };

static const char login_advice[] = "the server refused the login; check STACKMILL_STORE_USER and "
                                   "STACKMILL_STORE_PASSWORD, or STACKMILL_STORE_CREDENTIALS";

static int code_of(sm_slice body)
{
    if (!sm_slice_skip(&body, "Poco::Exception. "))
        sm_slice_skip(&body, "std::exception. ");
    if (!sm_slice_skip(&body, "Code: "))
        return 0;
    size_t size = 0;
    while (size < body.size && sm_is_digit(body.at[size]))
        size++;
    uint64_t code;
    return sm_parse_u64(sm_slice_head(body, size), &code) && code <= UINT16_MAX ? (int)code : 0;
}

static sm_slice before(sm_slice text, const char *mark)
{
    const char *found = sm_slice_find(text, mark);
    return found ? sm_slice_between(text.at, found) : text;
}

static sm_slice after(sm_slice text, const char *mark)
{
    const char *found = sm_slice_find(text, mark);
    return found ? sm_slice_between(found + strlen(mark), sm_slice_end(text)) : text;
}

/* Of a list of failed connections, the last says best which shard is down. */
static sm_slice last_attempt(sm_slice text)
{
    sm_slice last = text;
    for (sm_slice line; sm_slice_next(&text, '\n', &line);)
        if (code_of(line))
            last = line;
    return last;
}

static sm_slice gist_of(sm_slice text)
{
    static const char *const tails[] = {"\n", ", e.what() = ", ", Stack trace", " (version "};
    for (size_t i = 0; i < SM_COUNT(tails); i++)
        text = before(text, tails[i]);
    return sm_slice_trim(after(text, "Exception: "));
}

static void quote(const sm_access *access, int code, sm_slice body, sm_error *error)
{
    sm_buffer redacted = {0}, line = {0};
    /* Before any cut, which could leave part of a password. */
    sm_access_redact(access, sm_slice_head(body, MAX_READ_BYTES), &redacted);
    sm_slice text = sm_buffer_slice(&redacted);
    if (code == ALL_CONNECTION_TRIES_FAILED) {
        sm_buffer_text(&line, "a shard is out of reach: ");
        text = last_attempt(text);
    }
    text = gist_of(text);
    sm_buffer_printable(&line, sm_slice_head(text, MAX_QUOTED_BYTES));
    sm_error_append(error, "%s%s", sm_buffer_string(&line), text.size > MAX_QUOTED_BYTES ? "..." : "");
    sm_buffer_fini(&redacted);
    sm_buffer_fini(&line);
}

static bool is_about_login(int code)
{
    return (code >= UNKNOWN_USER && code <= IP_ADDRESS_NOT_ALLOWED) || code == AUTHENTICATION_FAILED;
}

static const char *meaning_of(long http_status)
{
    if (http_status == 401 || http_status == 403)
        return login_advice;
    if (http_status / 100 == 3)
        return "the server redirects, which is not followed; give the final URL";
    if (http_status / 100 == 5)
        return "the server, or a proxy before it, failed";
    return "the answer is not ClickHouse's; give its HTTP port, usually 8123, or 8443 for https";
}

int sm_ch_explain_error(const sm_access *access, long http_status, sm_slice body, sm_error *error)
{
    int code = code_of(body);
    sm_error_set(error, "%s: ", access->name.at);
    if (!code) {
        sm_error_append(error, "%s (HTTP status %ld)", meaning_of(http_status), http_status);
        return 0;
    }
    if (is_about_login(code))
        sm_error_append(error, "%s", login_advice);
    else
        quote(access, code, body, error);
    sm_error_append(error, " (ClickHouse error %d)", code);
    if (code == READONLY)
        sm_error_append(error, "; an account needs readonly=2 to read a store, and readonly=0 to change it");
    return code;
}
