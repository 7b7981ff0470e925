/* Sends statements over HTTP, such that each either runs whole or fails. */
#include "store/clickhouse/client.h"

#include "store/clickhouse/error.h"
#include "store/clickhouse/libcurl.h"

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

struct sm_ch_client {
    sm_access access;
    const sm_libcurl *curl;
    CURL *handle;
    struct curl_slist *headers; /* of the last request */
    sm_ch_form form;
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

static bool add_header(sm_ch_client *client, const char *header)
{
    struct curl_slist *longer = client->curl->slist_append(client->headers, header);
    if (longer)
        client->headers = longer;
    return longer;
}

#define SET(client, option, value) \
    ((client)->curl->easy_setopt((client)->handle, CURLOPT_##option, value) == CURLE_OK)

/* By default libcurl verifies the certificate and its name, and follows no redirect. */
static bool configure(sm_ch_client *client)
{
    sm_access *access = &client->access;
    if (access->user.count && !(SET(client, USERNAME, sm_buffer_string(&access->user)) &&
                                SET(client, PASSWORD, sm_buffer_string(&access->password))))
        return false;
    if (access->ca_file) {
        /* The system's authorities are trusted no longer. Not every TLS library has a folder of them. */
        (void)SET(client, CAPATH, NULL);
        if (!SET(client, CAINFO, access->ca_file))
            return false;
    }
    return SET(client, NOSIGNAL, 1L) && SET(client, ERRORBUFFER, client->cause) &&
           SET(client, WRITEFUNCTION, receive) && SET(client, USERAGENT, "stackmill/" SM_VERSION) &&
           SET(client, MAXCONNECTS, 1L) && SET(client, TCP_KEEPALIVE, 1L) &&
           SET(client, CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S) && SET(client, LOW_SPEED_LIMIT, 1L) &&
           SET(client, LOW_SPEED_TIME, access->timeout_s);
}

static sm_status prepare(sm_ch_client *client, const char *url, sm_error *error)
{
    SM_TRY(sm_access_init(&client->access, url, error));
    SM_TRY(sm_libcurl_load(&client->curl, error));
    client->handle = client->curl->easy_init();
    if (!client->handle)
        return SM_ERR_MEMORY;
    if (!configure(client))
        return sm_fail(error, SM_ERR_IO, "%s: libcurl lacks an option that is needed",
                       sm_ch_client_name(client));
    return SM_OK;
}

sm_status sm_ch_client_open(const char *url, sm_ch_client **client, sm_error *error)
{
    *client = calloc(1, sizeof **client);
    sm_status status = *client ? prepare(*client, url, error) : SM_ERR_MEMORY;
    if (status) {
        sm_ch_client_close(*client);
        *client = NULL;
    }
    return status;
}

void sm_ch_client_close(sm_ch_client *client)
{
    if (!client)
        return;
    if (client->handle) {
        client->curl->easy_cleanup(client->handle);
        client->curl->slist_free_all(client->headers);
    }
    sm_access_fini(&client->access);
    sm_ch_form_fini(&client->form);
    sm_buffer_fini(&client->url);
    sm_buffer_fini(&client->packed);
    sm_buffer_fini(&client->unwanted_reply);
    free(client);
}

const char *sm_ch_client_name(const sm_ch_client *client)
{
    return client->access.name.at;
}

const char *sm_ch_client_database(const sm_ch_client *client)
{
    return client->access.database.at;
}

static void add_parameter(sm_ch_client *client, sm_slice name, const char *suffix, sm_slice value)
{
    /* To libcurl a size of 0 means text that ends with a NUL. */
    char *escaped = client->curl->easy_escape(client->handle, value.size ? value.at : "", (int)value.size);
    if (escaped)
        sm_buffer_printf(&client->url, "&%.*s%s=%s", SM_SLICE_ARGS(name), suffix, escaped);
    else
        client->url.status = SM_ERR_MEMORY;
    client->curl->free(escaped);
}

static bool is_insert(const sm_statement *statement)
{
    return statement->rows.size || sm_slice_starts(statement->sql, "INSERT");
}

static sm_status write_url(sm_ch_client *client, const sm_statement *statement)
{
    sm_buffer *url = &client->url;
    url->count = 0;
    /* Without this, a query that fails in the middle of its result has already answered 200. */
    sm_buffer_printf(url, "%s/?wait_end_of_query=1", client->access.origin.at);
    for (size_t i = 0; i < SM_COUNT(guards); i++)
        if (client->has_guard[i] && (!guards[i].is_for_insert || is_insert(statement)))
            add_parameter(client, sm_slice_of(guards[i].name), "", sm_slice_of(guards[i].value));
    for (const char *const *setting = statement->settings; setting && *setting; setting++) {
        sm_slice name, value = sm_slice_of(*setting);
        sm_slice_next(&value, '=', &name);
        add_parameter(client, name, "", value);
    }
    for (size_t i = 0; i < statement->tables.count; i++) {
        const sm_ch_attachment *table = &statement->tables.at[i];
        add_parameter(client, sm_slice_of(table->name), "_format", SM_SLICE("RowBinary"));
        add_parameter(client, sm_slice_of(table->name), "_structure", sm_slice_of(table->structure));
    }
    if (statement->rows.size)
        add_parameter(client, SM_SLICE("query"), "", statement->sql);
    sm_buffer_string(url);
    return url->status;
}

/* Gzips the rows into `client->packed`. False if that would not make them smaller. */
static bool pack(sm_ch_client *client, sm_slice rows)
{
    client->packed.count = 0;
    if (rows.size < MIN_PACKED_BYTES || rows.size > MAX_PACKED_BYTES ||
        !sm_buffer_room(&client->packed, rows.size))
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
    stream->next_out = (uint8_t *)client->packed.at;
    stream->avail_in = stream->avail_out = (uint32_t)rows.size;
    if (isal_deflate_stateless(stream) == COMP_OK)
        client->packed.count = stream->total_out;
    free(state);
    return client->packed.count;
}

static sm_status set_body(sm_ch_client *client, const sm_statement *statement)
{
    const char *type = "Content-Type: application/octet-stream";
    bool is_packed = pack(client, statement->rows);
    sm_slice body = is_packed              ? sm_buffer_slice(&client->packed)
                    : statement->rows.size ? statement->rows
                                           : statement->sql;
    if (statement->tables.count) {
        SM_TRY(sm_ch_form_write(&client->form, statement->sql, &statement->tables));
        type = client->form.header.at;
        body = sm_buffer_slice(&client->form.body);
    }
    client->curl->slist_free_all(client->headers);
    client->headers = NULL;
    /* An empty Expect saves libcurl's wait for leave to send a large body. */
    bool is_set = add_header(client, type) && add_header(client, "Expect:") &&
                  (!is_packed || add_header(client, "Content-Encoding: gzip")) &&
                  SET(client, HTTPHEADER, client->headers) &&
                  SET(client, POSTFIELDSIZE_LARGE, (curl_off_t)body.size) && SET(client, POSTFIELDS, body.at);
    return is_set ? SM_OK : SM_ERR_MEMORY;
}

static sm_status fail_to_reach(const sm_ch_client *client, CURLcode code, sm_error *error)
{
    sm_error_set(error, "%s: ", sm_ch_client_name(client));
    if (code == CURLE_OPERATION_TIMEDOUT)
        sm_error_append(error, "no answer in time (%d s to connect, then STACKMILL_STORE_TIMEOUT, now %ld s)",
                        CONNECT_TIMEOUT_S, client->access.timeout_s);
    else if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
        sm_error_append(error, "the answer is not HTTP; give ClickHouse's HTTP port, usually 8123");
    else
        sm_error_append(error, "%s", client->cause[0] ? client->cause : client->curl->easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        sm_error_append(error,
                        "; the certificate must be for this host, and from an authority that the system "
                        "or STACKMILL_STORE_CA has");
    return SM_ERR_IO;
}

static sm_status exchange(sm_ch_client *client, sm_statement *statement, sm_buffer *reply, sm_error *error)
{
    SM_TRY(write_url(client, statement));
    SM_TRY(set_body(client, statement));
    reply->count = 0;
    /* When a kept connection closes without an answer, libcurl silently sends the request again. The server
     * may have taken the rows the first time, so an insert gets a new connection, where it never does. */
    if (!(SET(client, FRESH_CONNECT, (long)is_insert(statement)) && SET(client, URL, client->url.at) &&
          SET(client, WRITEDATA, reply)))
        return SM_ERR_MEMORY;
    CURLcode code = client->curl->easy_perform(client->handle);
    SM_TRY(reply->status);
    if (code)
        return fail_to_reach(client, code, error);
    long http_status = 0;
    client->curl->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &http_status);
    if (http_status == 200 && !(is_insert(statement) && reply->count))
        return SM_OK;
    statement->server_code = sm_ch_explain_error(&client->access, http_status, sm_buffer_slice(reply), error);
    reply->count = 0;
    return SM_ERR_IO;
}

/* Learns which guards the server has. Every ClickHouse has the first, so this also keeps us from handing
 * profiles to some other server that answers 200 to anything. */
static sm_status greet(sm_ch_client *client, int *server_code, sm_error *error)
{
    sm_buffer sql = {0}, *reply = &client->unwanted_reply;
    sm_buffer_text(&sql, "SELECT name FROM system.settings WHERE name IN (");
    for (size_t i = 0; i < SM_COUNT(guards); i++)
        sm_buffer_printf(&sql, "%s'%s'", i ? ", " : "", guards[i].name);
    sm_buffer_text(&sql, ") FORMAT TabSeparated");
    sm_statement statement = {.sql = sm_buffer_slice(&sql)};
    sm_status status = sql.status ? sql.status : exchange(client, &statement, reply, error);
    sm_buffer_fini(&sql);
    *server_code = statement.server_code;
    SM_TRY(status);

    for (sm_slice name, names = sm_buffer_slice(reply); sm_slice_next(&names, '\n', &name);)
        for (size_t i = 0; i < SM_COUNT(guards); i++)
            client->has_guard[i] |= sm_slice_is(name, guards[i].name);
    client->is_greeted = client->has_guard[0];
    if (client->is_greeted)
        return SM_OK;
    sm_ch_explain_error(&client->access, 200, SM_SLICE(""), error);
    return SM_ERR_IO;
}

sm_status sm_ch_client_run(sm_ch_client *client, sm_statement *statement, sm_error *error)
{
    statement->server_code = 0;
    if (!client->is_greeted)
        SM_TRY(greet(client, &statement->server_code, error));
    return exchange(client, statement, statement->reply ? statement->reply : &client->unwanted_reply, error);
}
