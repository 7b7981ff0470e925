/* Sends statements over HTTP, such that each either runs whole or fails. */
#include "store/clickhouse/link.h"

#include "store/clickhouse/libcurl.h"
#include "store/clickhouse/refusal.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

enum { CONNECT_TIMEOUT_S = 10, MIN_PACKED_BYTES = 1024, MAX_PACKED_BYTES = 1 << 30 };

/* What an account's profile could otherwise set so that a statement succeeds with only part of its work done.
 * A server refuses a setting that it does not know, so it is first asked which of these it has. */
static const struct guard {
    const char *name, *value;
    bool is_for_insert;
} guards[] = {
    {"skip_unavailable_shards", "0", false},
    {"read_overflow_mode", "throw", false},
    {"read_overflow_mode_leaf", "throw", false},
    {"group_by_overflow_mode", "throw", false},
    {"sort_overflow_mode", "throw", false},
    {"result_overflow_mode", "throw", false},
    {"timeout_overflow_mode", "throw", false},
    {"timeout_overflow_mode_leaf", "throw", false},
    {"set_overflow_mode", "throw", false},
    {"join_overflow_mode", "throw", false},
    {"transfer_overflow_mode", "throw", false},
    {"distinct_overflow_mode", "throw", false},
    {"limit", "0", false},
    {"offset", "0", false},
    {"use_query_cache", "0", false},
    {"insert_distributed_sync", "1", true},
    {"distributed_foreground_insert", "1", true},
    {"async_insert", "0", true},
};

struct sm_link {
    sm_access access;
    const sm_libcurl *curl;
    CURL *handle;
    struct curl_slist *plain_headers, *gzip_headers;
    bool is_greeted;
    bool has_guard[SM_COUNT(guards)];
    sm_buffer url, packed, unwanted_reply;
    char cause[CURL_ERROR_SIZE];
};

static size_t receive(const char *bytes, size_t size, size_t count, void *context)
{
    sm_buffer *reply = context;
    sm_buffer_add(reply, (sm_slice){bytes, size * count});
    return reply->status ? 0 : size * count;
}

static bool add_header(sm_link *link, struct curl_slist **list, const char *header)
{
    struct curl_slist *longer = link->curl->slist_append(*list, header);
    if (longer)
        *list = longer;
    return longer;
}

/* An empty Expect saves libcurl's wait for leave to send a large body. */
static bool add_common_headers(sm_link *link, struct curl_slist **list)
{
    return add_header(link, list, "Content-Type: application/octet-stream") &&
           add_header(link, list, "Expect:");
}

#define SET(link, option, value) \
    ((link)->curl->easy_setopt((link)->handle, CURLOPT_##option, value) == CURLE_OK)

/* By default libcurl verifies the certificate and its name, and follows no redirect. */
static bool configure(sm_link *link)
{
    sm_access *access = &link->access;
    if (access->user.count && !(SET(link, USERNAME, sm_buffer_string(&access->user)) &&
                                SET(link, PASSWORD, sm_buffer_string(&access->password))))
        return false;
    if (access->ca_file) {
        /* The system's authorities are trusted no longer. Not every TLS library has a folder of them. */
        (void)SET(link, CAPATH, NULL);
        if (!SET(link, CAINFO, access->ca_file))
            return false;
    }
    return SET(link, NOSIGNAL, 1L) && SET(link, ERRORBUFFER, link->cause) &&
           SET(link, WRITEFUNCTION, receive) && SET(link, USERAGENT, "stackmill/" SM_VERSION) &&
           SET(link, MAXCONNECTS, 1L) && SET(link, TCP_KEEPALIVE, 1L) &&
           SET(link, CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S) && SET(link, LOW_SPEED_LIMIT, 1L) &&
           SET(link, LOW_SPEED_TIME, access->timeout_s);
}

static sm_status prepare(sm_link *link, const char *url, sm_error *error)
{
    SM_TRY(sm_access_init(&link->access, url, error));
    SM_TRY(sm_libcurl_load(&link->curl, error));
    link->handle = link->curl->easy_init();
    if (!link->handle || !add_common_headers(link, &link->plain_headers) ||
        !add_common_headers(link, &link->gzip_headers) ||
        !add_header(link, &link->gzip_headers, "Content-Encoding: gzip"))
        return SM_ERR_MEMORY;
    if (!configure(link))
        return sm_fail(error, SM_ERR_IO, "%s: libcurl lacks an option that is needed", sm_link_name(link));
    return SM_OK;
}

sm_status sm_link_open(const char *url, sm_link **link, sm_error *error)
{
    *link = calloc(1, sizeof **link);
    sm_status status = *link ? prepare(*link, url, error) : SM_ERR_MEMORY;
    if (status) {
        sm_link_close(*link);
        *link = NULL;
    }
    return status;
}

void sm_link_close(sm_link *link)
{
    if (!link)
        return;
    if (link->handle) {
        link->curl->easy_cleanup(link->handle);
        link->curl->slist_free_all(link->plain_headers);
        link->curl->slist_free_all(link->gzip_headers);
    }
    sm_access_fini(&link->access);
    sm_buffer_fini(&link->url);
    sm_buffer_fini(&link->packed);
    sm_buffer_fini(&link->unwanted_reply);
    free(link);
}

const char *sm_link_name(const sm_link *link)
{
    return link->access.name.at;
}

const char *sm_link_database(const sm_link *link)
{
    return link->access.database.at;
}

static void add_parameter(sm_link *link, sm_slice name, sm_slice value)
{
    /* To libcurl a size of 0 means text that ends with a NUL. */
    char *escaped = link->curl->easy_escape(link->handle, value.size ? value.at : "", (int)value.size);
    if (escaped)
        sm_buffer_printf(&link->url, "&%.*s=%s", SM_SLICE_ARGS(name), escaped);
    else
        link->url.status = SM_ERR_MEMORY;
    link->curl->free(escaped);
}

static bool is_insert(const sm_statement *statement)
{
    return statement->rows.size || sm_slice_starts(statement->sql, "INSERT");
}

static sm_status write_url(sm_link *link, const sm_statement *statement)
{
    sm_buffer *url = &link->url;
    url->count = 0;
    /* Without this, a query that fails in the middle of its result has already answered 200. */
    sm_buffer_printf(url, "%s/?wait_end_of_query=1", link->access.origin.at);
    for (size_t i = 0; i < SM_COUNT(guards); i++)
        if (link->has_guard[i] && (!guards[i].is_for_insert || is_insert(statement)))
            add_parameter(link, sm_slice_of(guards[i].name), sm_slice_of(guards[i].value));
    for (const char *const *setting = statement->settings; setting && *setting; setting++) {
        sm_slice name, value = sm_slice_of(*setting);
        sm_slice_next(&value, '=', &name);
        add_parameter(link, name, value);
    }
    if (statement->rows.size)
        add_parameter(link, SM_SLICE("query"), statement->sql);
    sm_buffer_string(url);
    return url->status;
}

/* Gzips the rows into `link->packed`. False if that would not make them smaller. */
static bool pack(sm_link *link, sm_slice rows)
{
    link->packed.count = 0;
    if (rows.size < MIN_PACKED_BYTES || rows.size > MAX_PACKED_BYTES ||
        !sm_buffer_room(&link->packed, rows.size))
        return false;
    struct {
        struct isal_zstream stream;
        uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    } *state = malloc(sizeof *state);
    if (!state)
        return false;
    struct isal_zstream *stream = &state->stream;
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->level = 1;
    stream->level_buf = state->tables;
    stream->level_buf_size = sizeof state->tables;
    stream->next_in = (uint8_t *)rows.at;
    stream->next_out = (uint8_t *)link->packed.at;
    stream->avail_in = stream->avail_out = (uint32_t)rows.size;
    if (isal_deflate_stateless(stream) == COMP_OK)
        link->packed.count = stream->total_out;
    free(state);
    return link->packed.count;
}

static sm_status fail_to_reach(const sm_link *link, CURLcode code, sm_error *error)
{
    sm_error_set(error, "%s: ", sm_link_name(link));
    if (code == CURLE_OPERATION_TIMEDOUT)
        sm_error_append(error, "no answer in time (%d s to connect, then STACKMILL_STORE_TIMEOUT, now %ld s)",
                        CONNECT_TIMEOUT_S, link->access.timeout_s);
    else if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
        sm_error_append(error, "the answer is not HTTP; give ClickHouse's HTTP port, usually 8123");
    else
        sm_error_append(error, "%s", link->cause[0] ? link->cause : link->curl->easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        sm_error_append(error,
                        "; the certificate must be for this host, and from an authority that the system "
                        "or STACKMILL_STORE_CA has");
    return SM_ERR_IO;
}

static sm_status exchange(sm_link *link, sm_statement *statement, sm_buffer *reply, sm_error *error)
{
    SM_TRY(write_url(link, statement));
    bool is_packed = pack(link, statement->rows);
    sm_slice body = is_packed              ? sm_buffer_slice(&link->packed)
                    : statement->rows.size ? statement->rows
                                           : statement->sql;
    reply->count = 0;
    /* When a kept connection closes without an answer, libcurl silently sends the request again. The server
     * may have taken the rows the first time, so an insert gets a new connection, where libcurl never does.
     */
    if (!(SET(link, FRESH_CONNECT, (long)is_insert(statement)) && SET(link, URL, link->url.at) &&
          SET(link, HTTPHEADER, is_packed ? link->gzip_headers : link->plain_headers) &&
          SET(link, POSTFIELDSIZE_LARGE, (curl_off_t)body.size) && SET(link, POSTFIELDS, body.at) &&
          SET(link, WRITEDATA, reply)))
        return SM_ERR_MEMORY;
    CURLcode code = link->curl->easy_perform(link->handle);
    SM_TRY(reply->status);
    if (code)
        return fail_to_reach(link, code, error);
    long http_status = 0;
    link->curl->easy_getinfo(link->handle, CURLINFO_RESPONSE_CODE, &http_status);
    if (http_status == 200 && !(is_insert(statement) && reply->count))
        return SM_OK;
    statement->server_code = sm_refusal_explain(&link->access, http_status, sm_buffer_slice(reply), error);
    reply->count = 0;
    return SM_ERR_IO;
}

/* Learns which guards the server has. Every ClickHouse has the first, so this also keeps us from handing
 * profiles to some other server that answers 200 to anything. */
static sm_status greet(sm_link *link, int *server_code, sm_error *error)
{
    sm_buffer sql = {0}, *reply = &link->unwanted_reply;
    sm_buffer_text(&sql, "SELECT name FROM system.settings WHERE name IN (");
    for (size_t i = 0; i < SM_COUNT(guards); i++)
        sm_buffer_printf(&sql, "%s'%s'", i ? ", " : "", guards[i].name);
    sm_buffer_text(&sql, ") FORMAT TabSeparated");
    sm_statement statement = {.sql = sm_buffer_slice(&sql)};
    sm_status status = sql.status ? sql.status : exchange(link, &statement, reply, error);
    sm_buffer_fini(&sql);
    *server_code = statement.server_code;
    SM_TRY(status);

    for (sm_slice name, names = sm_buffer_slice(reply); sm_slice_next(&names, '\n', &name);)
        for (size_t i = 0; i < SM_COUNT(guards); i++)
            link->has_guard[i] |= sm_slice_is(name, guards[i].name);
    link->is_greeted = link->has_guard[0];
    if (link->is_greeted)
        return SM_OK;
    sm_refusal_explain(&link->access, 200, SM_SLICE(""), error);
    return SM_ERR_IO;
}

sm_status sm_link_run(sm_link *link, sm_statement *statement, sm_error *error)
{
    statement->server_code = 0;
    if (!link->is_greeted)
        SM_TRY(greet(link, &statement->server_code, error));
    return exchange(link, statement, statement->reply ? statement->reply : &link->unwanted_reply, error);
}
