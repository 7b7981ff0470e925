/* Reads ClickHouse's errors, which 18.16 and current releases write like this:
 *
 *     Code: 60, e.displayText() = DB::Exception: Table a.b doesn't exist., e.what() = DB::Exception
 *     Code: 60. DB::Exception: Table a.b does not exist. (UNKNOWN_TABLE) (version 26.7.1.1)
 *
 * An error may hold others, from the shards, on further lines. Any other body is not quoted: a proxy's page
 * can repeat the request's credentials in any encoding.
 *
 * An error that comes after a status of 200 follows whatever rows were sent. Since 25.11 it is framed, with a
 * random tag that the header announces:
 *
 *     \r\n__exception__\r\nTAG\r\nCode: 241. DB::Exception: ...\nLENGTH TAG\r\n__exception__\r\n
 *
 * Before that, nothing but its text marks it. */
#include "store/clickhouse/error.h"

#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <strings.h>

enum {
    READONLY = 164,
    UNKNOWN_USER = 192,
    WRONG_PASSWORD = 193,
    REQUIRED_PASSWORD = 194,
    IP_ADDRESS_NOT_ALLOWED = 195,
    AUTHENTICATION_FAILED = 516
};

enum { MAX_READ_BYTES = 1 << 16, MAX_QUOTED_BYTES = 400 };

static const char login_advice[] = "the server refused the login; check STACKMILL_STORE_USER and "
                                   "STACKMILL_STORE_PASSWORD, or STACKMILL_STORE_CREDENTIALS";

static const char failure[] = "the statement failed";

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

static bool read_header(sm_slice line, const char *name, sm_slice *value)
{
    size_t size = strlen(name);
    if (line.size <= size || strncasecmp(line.at, name, size) != 0 || line.at[size] != ':')
        return false;
    *value = sm_slice_trim(sm_slice_from(line, size + 1));
    return true;
}

void sm_ch_answer_add_header(sm_ch_answer *answer, sm_slice line)
{
    sm_slice value;
    uint64_t code;
    if (read_header(line, "X-ClickHouse-Exception-Code", &value) && sm_parse_u64(value, &code) &&
        code <= UINT16_MAX)
        answer->header_code = (int)code;
    if (read_header(line, "X-ClickHouse-Exception-Tag", &value))
        snprintf(answer->tag, sizeof answer->tag, "%.*s", SM_SLICE_ARGS(value));
}

/* From the first error on; empty if there is none. */
static sm_slice first_error(sm_slice text)
{
    for (const char *found; (found = sm_slice_find(text, "Code: ")); text = sm_slice_from(text, 1)) {
        text = sm_slice_between(found, sm_slice_end(text));
        if (code_of(text))
            return text;
    }
    return SM_SLICE("");
}

/* Rows may hold the words of an error, in a label or a function's name. But numbers follow those, and numbers
 * have zero bytes, so rows do not end in a line of text. */
static sm_slice error_after_rows(sm_slice body)
{
    if (!sm_slice_ends(body, "\n"))
        return SM_SLICE("");
    const char *zero = memrchr(body.at, 0, body.size);
    return first_error(zero ? sm_slice_between(zero, sm_slice_end(body)) : body);
}

static const char *find_frame(const sm_ch_answer *answer)
{
    char start[sizeof answer->tag + 32];
    snprintf(start, sizeof start, "__exception__\r\n%s", answer->tag);
    return answer->tag[0] ? sm_slice_find(answer->body, start) : NULL;
}

/* The text of the answer's error; empty if it has none. */
static sm_slice find_error(const sm_ch_answer *answer, sm_ch_action action)
{
    const char *frame = find_frame(answer);
    if (frame)
        return first_error(sm_slice_between(frame, sm_slice_end(answer->body)));
    if (answer->http_status != 200 && code_of(answer->body))
        return answer->body;
    if (answer->http_status != 200 && !answer->header_code)
        return SM_SLICE("");
    /* ON CLUSTER gives a row for each host, which may hold its error. */
    if (action != SM_CH_SELECT || answer->header_code)
        return first_error(answer->body);
    return answer->tag[0] ? SM_SLICE("") : error_after_rows(answer->body);
}

bool sm_ch_answer_is_result(const sm_ch_answer *answer, sm_ch_action action)
{
    if (answer->http_status != 200 || answer->header_code || find_frame(answer) ||
        find_error(answer, action).size)
        return false;
    return action == SM_CH_SELECT || !answer->body.size ||
           (action == SM_CH_DDL && sm_slice_find(before(answer->body, "\n"), "\t"));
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
    static const char *const tails[] = {
        "\r\n",          "\t",        "\nHow to fix this", "\\nHow to fix this", ", e.what() = ",
        ", Stack trace", " (version "};
    for (size_t i = 0; i < SM_COUNT(tails); i++)
        text = before(text, tails[i]);
    return sm_slice_trim(after(text, "Exception: "));
}

static void quote(const sm_ch_access *access, int code, sm_slice body, sm_error *error)
{
    sm_buffer redacted = {0}, line = {0};
    /* Before any cut, which could leave part of a password. */
    sm_ch_access_redact(access, sm_slice_head(body, MAX_READ_BYTES), &redacted);
    sm_slice text = sm_buffer_slice(&redacted);
    if (code == SM_CH_ALL_CONNECTION_TRIES_FAILED) {
        sm_buffer_text(&line, "a shard is out of reach: ");
        text = last_attempt(text);
    }
    text = gist_of(text);
    sm_buffer_printable(&line, sm_slice_head(text, MAX_QUOTED_BYTES));
    sm_error_append(error, "%s%s", sm_buffer_string(&line), text.size > MAX_QUOTED_BYTES ? "..." : "");
    sm_buffer_fini(&redacted);
    sm_buffer_fini(&line);
}

bool sm_ch_error_is_about_login(int code)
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

int sm_ch_explain_error(const sm_ch_access *access, const sm_ch_answer *answer, sm_ch_action action,
                        sm_error *error)
{
    sm_slice text = find_error(answer, action);
    int code = text.size ? code_of(text) : answer->header_code;
    sm_error_set(error, "%s: ", access->name.at);
    if (!code) {
        sm_error_append(error, "%s (HTTP status %ld)",
                        find_frame(answer) ? failure : meaning_of(answer->http_status), answer->http_status);
        return 0;
    }
    if (sm_ch_error_is_about_login(code))
        sm_error_append(error, "%s", login_advice);
    else if (text.size)
        quote(access, code, text, error);
    else
        sm_error_append(error, "%s", failure);
    sm_error_append(error, " (ClickHouse error %d)", code);
    if (code == READONLY)
        sm_error_append(error, "; an account needs readonly=2 to read a store, and readonly=0 to change it");
    return code;
}
