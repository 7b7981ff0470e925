/* HTTP, by libmicrohttpd: who may ask, and the headers that keep a page to itself. */
#include "viewer/http.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "render/html/assets.h"
#include "viewer/microhttpd.h"
#include "viewer/routes.h"

enum { MAX_CONNECTIONS = 256, IDLE_SECONDS = 120, REQUEST_BYTES = 256 * 1024 };
/* The default follows `ulimit -s`, which can be too little for one query or too much for 256. */
enum { STACK_BYTES = 1024 * 1024 };

static const char *const safety_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
     "img-src 'self' data:; base-uri 'none'; form-action 'none'; "
     "frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"}};

/* Takes over the response, which may be NULL. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code, const char *type,
                               struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    bool is_ready = sm_mhd.add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < SM_COUNT(safety_headers); i++)
        is_ready =
            is_ready && sm_mhd.add_response_header(response, safety_headers[i][0], safety_headers[i][1]);
    if (code == MHD_HTTP_METHOD_NOT_ALLOWED)
        is_ready = is_ready && sm_mhd.add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = is_ready ? sm_mhd.queue_response(connection, code, response) : MHD_NO;
    sm_mhd.destroy_response(response);
    return result;
}

static enum MHD_Result send_static(struct MHD_Connection *connection, unsigned code, const char *type,
                                   sm_slice body)
{
    return respond(connection, code, type,
                   sm_mhd.create_response_from_buffer(body.size, (void *)body.at, MHD_RESPMEM_PERSISTENT));
}

#define REFUSE(connection, code, reason) \
    send_static(connection, code, "application/json", SM_SLICE("{\"error\":\"" reason "\"}"))

typedef struct search {
    const char *name;
    size_t to_skip;
    sm_slice found;
} search;

static enum MHD_Result visit_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    search *s = context;
    if (!value_size || name_size != strlen(s->name) || strcasecmp(name, s->name) != 0 || s->to_skip--)
        return MHD_YES;
    s->found = (sm_slice){value, value_size};
    return MHD_NO;
}

static bool lookup(void *connection, const char *name, size_t nth, sm_slice *value)
{
    search s = {name, .to_skip = nth};
    sm_mhd.get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, visit_parameter, &s);
    *value = s.found;
    return s.found.size;
}

static enum MHD_Result send_answer(const sm_http *http, struct MHD_Connection *connection, sm_slice name)
{
    sm_request request = {lookup, connection, .viewer = http->viewer};
    unsigned code = sm_viewer_answer(&request, name);
    struct MHD_Response *response =
        sm_mhd.create_response_from_buffer(request.reply.count, request.reply.at, MHD_RESPMEM_MUST_FREE);
    if (!response)
        sm_buffer_fini(&request.reply);
    if (response && request.file_name) {
        char disposition[80];
        snprintf(disposition, sizeof disposition, "attachment; filename=\"%s\"", request.file_name);
        sm_mhd.add_response_header(response, "Content-Disposition", disposition);
    }
    return respond(connection, code, request.content_type ? request.content_type : "application/json",
                   response);
}

/* Another site's name that resolves to loopback is refused. The port may differ from ours, in a tunnel. */
static bool is_our_host(struct MHD_Connection *connection)
{
    const char *header = sm_mhd.lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    /* The library leaves the spaces that may end a header, and a host's name has no case. */
    sm_slice name = sm_slice_trim(sm_slice_of(header ? header : "")), port;
    if (sm_slice_cut_last(&name, ':', &port) && !sm_parse_u64(port, &(uint64_t){0}))
        return false;
    return sm_slice_is(name, "127.0.0.1") ||
           (name.size == strlen("localhost") && strncasecmp(name.at, "localhost", name.size) == 0);
}

/* Takes the token off the path, in a time that does not tell how much of it was right. */
static bool skip_token(const sm_http *http, sm_slice *path)
{
    if (!sm_slice_skip(path, "/") || path->size < SM_TOKEN_DIGITS)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < SM_TOKEN_DIGITS; i++)
        difference |= (unsigned char)(path->at[i] ^ http->token[i]);
    *path = sm_slice_from(*path, SM_TOKEN_DIGITS);
    return !difference && sm_slice_skip(path, "/");
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)version;
    (void)upload;
    sm_slice path = sm_slice_of(url);
    if (!is_our_host(connection))
        return REFUSE(connection, MHD_HTTP_FORBIDDEN, "the host must be 127.0.0.1 or localhost");
    if (!skip_token(context, &path))
        return REFUSE(connection, MHD_HTTP_FORBIDDEN, "use the whole address that stackmill view printed");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return REFUSE(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served");
    /* A reply before the whole request has been taken would close the connection. */
    if (!*state || *upload_size) {
        *state = context;
        *upload_size = 0;
        return MHD_YES;
    }
    if (sm_slice_skip(&path, "api/"))
        return send_answer(context, connection, path);
    if (!path.size)
        return send_static(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
                           sm_slice_of(sm_embedded_index_html));
    if (sm_slice_is(path, "app.js"))
        return send_static(connection, MHD_HTTP_OK, "text/javascript; charset=utf-8",
                           sm_slice_of(sm_embedded_app_js));
    if (sm_slice_is(path, "app.css"))
        return send_static(connection, MHD_HTTP_OK, "text/css; charset=utf-8",
                           sm_slice_of(sm_embedded_app_css));
    return REFUSE(connection, MHD_HTTP_NOT_FOUND, "there is no such file");
}

static sm_status make_token(sm_http *http, sm_error *error)
{
    unsigned char bytes[SM_TOKEN_DIGITS / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return sm_fail(error, SM_ERR_IO, "cannot get random bytes: %s", strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(http->token + 2 * i, 3, "%02x", bytes[i]);
    return SM_OK;
}

/* The library would bind a socket too, but not say why it could not. */
static sm_status listen_on(uint16_t *port, int *listener, sm_error *error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int file = *listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (file >= 0 && setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(file, (struct sockaddr *)&address, size) == 0 && listen(file, SOMAXCONN) == 0 &&
        getsockname(file, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return SM_OK;
    }
    sm_error_set(error, "cannot listen on 127.0.0.1:%u: %s; --port names another", *port, strerror(errno));
    if (file >= 0)
        close(file);
    return SM_ERR_IO;
}

sm_status sm_http_start(sm_http *http, sm_viewer *viewer, uint16_t port, sm_error *error)
{
    *http = (sm_http){.viewer = viewer};
    int listener;
    SM_TRY(sm_microhttpd_load(error));
    SM_TRY(make_token(http, error));
    SM_TRY(listen_on(&port, &listener, error));
    snprintf(http->url, sizeof http->url, "http://127.0.0.1:%u/%s/", port, http->token);
    http->daemon = sm_mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle,
        http, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)REQUEST_BYTES, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_END);
    return http->daemon ? SM_OK : sm_fail(error, SM_ERR_IO, "cannot start the web server");
}

void sm_http_stop(sm_http *http)
{
    sm_mhd.stop_daemon(http->daemon);
}
