/* Sends statements over HTTP, such that each either runs whole or fails. */
#include "store/clickhouse/client.h"

#include "store/clickhouse/backoff.h"
#include "store/clickhouse/error.h"
#include "store/clickhouse/libcurl.h"

#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECT_TIMEOUT_S = 10, MIN_PACKED_BYTES = 1024, MAX_PACKED_BYTES = 1 << 30 };

struct sm_ch_client {
    sm_ch_access access;
    const sm_libcurl *curl;
    CURL *handle;
    struct curl_slist *headers; /* of the last request */
    sm_ch_form form;
    sm_ch_settings settings;
    char quorum[16];     /* the value of insert_quorum, or "" */
    sm_ch_answer answer; /* to the last request */
    sm_buffer url, packed, unwanted_reply;
    char cause[CURL_ERROR_SIZE];
};

static size_t receive(const char *bytes, size_t size, size_t count, void *context)
{
    sm_buffer *reply = context;
    sm_buffer_add(reply, (sm_slice){bytes, size * count});
    return reply->status ? 0 : size * count;
}

static size_t receive_header(const char *bytes, size_t size, size_t count, void *context)
{
    sm_ch_answer_add_header(context, (sm_slice){bytes, size * count});
    return size * count;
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
    sm_ch_access *access = &client->access;
    if (access->user.count && !(SET(client, USERNAME, sm_buffer_string(&access->user)) &&
                                SET(client, PASSWORD, sm_buffer_string(&access->password))))
        return false;
    if (sm_ch_access_shuns_proxies(access) && !SET(client, PROXY, ""))
        return false;
    if (access->ca_file) {
        /* The system's authorities are trusted no longer. Not every TLS library has a folder of them. */
        (void)SET(client, CAPATH, NULL);
        if (!SET(client, CAINFO, access->ca_file))
            return false;
    }
    return SET(client, NOSIGNAL, 1L) && SET(client, ERRORBUFFER, client->cause) &&
           SET(client, HEADERFUNCTION, receive_header) && SET(client, HEADERDATA, &client->answer) &&
           SET(client, WRITEFUNCTION, receive) && SET(client, USERAGENT, "stackmill/" SM_VERSION) &&
           SET(client, MAXCONNECTS, 1L) && SET(client, TCP_KEEPALIVE, 1L) &&
           SET(client, CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S) && SET(client, LOW_SPEED_LIMIT, 1L) &&
           SET(client, LOW_SPEED_TIME, access->timeout_s);
}

static sm_status prepare(sm_ch_client *client, const char *url, sm_error *error)
{
    SM_TRY(sm_ch_access_init(&client->access, url, error));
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
    sm_ch_access_fini(&client->access);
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

long sm_ch_client_timeout_s(const sm_ch_client *client)
{
    return client->access.timeout_s;
}

unsigned sm_ch_client_release(const sm_ch_client *client)
{
    return client->settings.release;
}

void sm_ch_client_set_quorum(sm_ch_client *client, unsigned replicas)
{
    if (replicas)
        snprintf(client->quorum, sizeof client->quorum, "%u", replicas);
    else
        snprintf(client->quorum, sizeof client->quorum, "auto");
}

static void add_parameter(sm_ch_client *client, const char *name, const char *suffix, sm_slice value)
{
    /* To libcurl a size of 0 means text that ends with a NUL. */
    char *escaped = client->curl->easy_escape(client->handle, value.size ? value.at : "", (int)value.size);
    if (escaped)
        sm_buffer_printf(&client->url, "&%s%s=%s", name, suffix, escaped);
    else
        client->url.status = SM_ERR_MEMORY;
    client->curl->free(escaped);
}

static sm_ch_action action_of(const sm_statement *statement)
{
    if (sm_slice_starts(statement->sql, "INSERT"))
        return SM_CH_INSERT;
    bool is_ddl = sm_slice_starts(statement->sql, "CREATE") || sm_slice_starts(statement->sql, "ALTER");
    return is_ddl ? SM_CH_DDL : SM_CH_SELECT;
}

static sm_status write_url(sm_ch_client *client, const sm_statement *statement)
{
    sm_buffer *url = &client->url;
    url->count = 0;
    /* Without this, a query that fails in the middle of its result has already answered 200. */
    sm_buffer_printf(url, "%s/?wait_end_of_query=1", client->access.origin.at);
    sm_ch_settings_write(&client->settings, action_of(statement), url);
    if (client->quorum[0] && action_of(statement) == SM_CH_INSERT)
        sm_buffer_printf(url, "&insert_quorum=%s", client->quorum);
    for (size_t i = 0; i < statement->tables.count; i++) {
        const sm_ch_attachment *table = &statement->tables.at[i];
        add_parameter(client, table->name, "_format", SM_SLICE("RowBinary"));
        add_parameter(client, table->name, "_structure", sm_slice_of(table->structure));
    }
    if (statement->rows.size)
        add_parameter(client, "query", "", statement->sql);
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
    if (sm_ch_access_shuns_proxies(&client->access) && client->access.has_proxy &&
        !client->answer.http_status)
        sm_error_append(error, "; the proxy was not used, since it could read the password: use https://");
    return SM_ERR_IO;
}

static sm_status exchange(sm_ch_client *client, sm_statement *statement, sm_buffer *reply, sm_error *error)
{
    sm_ch_action action = action_of(statement);
    sm_ch_answer *answer = &client->answer;
    *answer = (sm_ch_answer){0};
    statement->server_code = 0;
    reply->count = 0;
    SM_TRY(write_url(client, statement));
    SM_TRY(set_body(client, statement));
    /* When a kept connection closes without an answer, libcurl silently sends the request again. The server
     * may have taken the rows the first time, so an insert gets a new connection, where it never does. */
    if (!(SET(client, FRESH_CONNECT, (long)(action == SM_CH_INSERT)) && SET(client, URL, client->url.at) &&
          SET(client, WRITEDATA, reply)))
        return SM_ERR_MEMORY;
    CURLcode code = client->curl->easy_perform(client->handle);
    SM_TRY(reply->status);
    client->curl->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &answer->http_status);
    answer->body = sm_buffer_slice(reply);
    if (!code && sm_ch_answer_is_result(answer, action))
        return SM_OK;
    statement->server_code = sm_ch_explain_error(&client->access, answer, action, error);
    reply->count = 0;
    /* A server may break the connection after it has written its error. */
    return code && !statement->server_code ? fail_to_reach(client, code, error) : SM_ERR_IO;
}

/* This also keeps us from handing profiles to some other server that answers 200 to anything. */
static sm_status ask_settings(sm_ch_client *client, sm_statement *question, sm_error *error)
{
    SM_TRY(exchange(client, question, &client->unwanted_reply, error));
    if (sm_ch_settings_learn(&client->settings, client->answer.body))
        return SM_OK;
    sm_ch_explain_error(&client->access, &client->answer, SM_CH_SELECT, error);
    return SM_ERR_IO;
}

/* Whether the account's own settings may be why the question got no answer. */
static bool may_be_spoiled(const sm_ch_client *client, int server_code)
{
    return server_code ? !sm_ch_error_is_about_login(server_code)
                       : client->answer.http_status == 200 && !client->answer.body.size;
}

static sm_status greet(sm_ch_client *client, int *server_code, sm_error *error)
{
    sm_buffer sql = {0};
    sm_ch_settings_ask(&sql);
    sm_statement question = {.sql = sm_buffer_slice(&sql)};
    client->settings = (sm_ch_settings){0};
    sm_status status = sql.status ? sql.status : ask_settings(client, &question, error);
    *server_code = question.server_code;
    bool goes_on = status && may_be_spoiled(client, question.server_code);
    for (unsigned attempt = 0; goes_on && sm_ch_settings_guess(&client->settings, attempt); attempt++) {
        sm_error ignored;
        if (!ask_settings(client, &question, &ignored))
            status = SM_OK;
        goes_on = question.server_code == SM_CH_UNKNOWN_SETTING;
    }
    sm_buffer_fini(&sql);
    return status;
}

/* Replicas take one insert at a time, and one that lags refuses to read until it has caught up. Any of our
 * inserts can be made twice. */
static bool is_transient(int server_code)
{
    return server_code == SM_CH_UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE ||
           server_code == SM_CH_REPLICA_IS_NOT_IN_QUORUM;
}

sm_status sm_ch_client_run(sm_ch_client *client, sm_statement *statement, sm_error *error)
{
    if (!client->settings.release)
        SM_TRY(greet(client, &statement->server_code, error));
    sm_ch_backoff backoff = {.limit_s = client->access.timeout_s};
    sm_status status;
    do
        status =
            exchange(client, statement, statement->reply ? statement->reply : &client->unwanted_reply, error);
    while (status && is_transient(statement->server_code) && sm_ch_backoff_pause(&backoff));
    return status;
}
