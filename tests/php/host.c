/* A server that embeds PHP as FrankenPHP does, for the tests. It has FrankenPHP's SAPI name and its functions
 * frankenphp_handle_request() and frankenphp_finish_request(), but takes its orders from standard input:
 *
 *     host [SETTING=VALUE...]
 *
 *     classic THREAD SCRIPT           starts a thread that runs the script for each request
 *     worker THREAD SCRIPT            starts a thread whose script loops over frankenphp_handle_request()
 *     send THREAD URI [NAME=VALUE...] queues a request. The pairs go to $_SERVER, as HTTP_COOKIE=a=1 does
 *     stop THREAD                     lets a thread finish its queue and end, and waits for that
 *
 * THREAD is a number below 64. Once PHP is done with a request, a line is printed, with tabs between the URI,
 * the status, each header and the body. The end of the input stops all threads and shuts PHP down.
 * A PHP that is not thread-safe can have one thread at a time. */
#include <php.h>

#include <SAPI.h>
#include <php_main.h>
#include <php_variables.h>
#include <pthread.h>
#include <zend_exceptions.h>

enum { MAX_THREADS = 64, MAX_WORDS = 16, LINE_BYTES = 4096 };

typedef struct request {
    char text[LINE_BYTES];
    char *words[MAX_WORDS + 1]; /* the URI, the pairs and a NULL */
    FILE *reply;                /* NULL if no client waits for one */
    char *reply_text;
    size_t reply_size;
} request;

typedef struct thread {
    pthread_t id;
    FILE *queue_in, *queue_out;
    char *script;
    bool is_worker, is_booting, is_stopping;
    request request;
} thread;

static _Thread_local thread *self;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "host: %s\n", message);
    _exit(2);
}

static void split(request *request)
{
    char *rest = NULL;
    for (size_t i = 0; i < MAX_WORDS; i++)
        request->words[i] = strtok_r(i ? NULL : request->text, " \n", &rest);
}

static char *variable(const char *name)
{
    size_t length = strlen(name);
    for (char **pair = self->request.words + 1; *pair; pair++) {
        if (strncmp(*pair, name, length) == 0 && (*pair)[length] == '=')
            return *pair + length + 1;
    }
    return NULL;
}

/* The SAPI */

static size_t write_body(const char *text, size_t size)
{
    for (size_t i = 0; self && self->request.reply && i < size; i++)
        fputc(text[i] == '\n' || text[i] == '\t' ? ' ' : text[i], self->request.reply);
    return size;
}

static int send_headers(sapi_headers_struct *headers)
{
    FILE *reply = self->request.reply;
    if (reply) {
        fprintf(reply, "%d\t", headers->http_response_code);
        for (zend_llist_element *link = headers->headers.head; link; link = link->next)
            fprintf(reply, "%s\t", ((sapi_header_struct *)link->data)->header);
    }
    return SAPI_HEADER_SENT_SUCCESSFULLY;
}

/* Unlike FPM's, it knows nothing of the request. */
static char *read_environment(const char *name, size_t length)
{
    return getenv(name);
}

static size_t read_post(char *buffer, size_t size) /* NOLINT(readability-non-const-parameter) */
{
    return 0;
}

static char *read_cookies(void)
{
    return variable("HTTP_COOKIE");
}

static void register_variables(zval *server)
{
    php_register_variable("SCRIPT_FILENAME", self->script, server);
    php_register_variable("REQUEST_URI", SG(request_info).request_uri, server);
    php_register_variable("REQUEST_METHOD", SG(request_info).request_method, server);
    for (char **pair = self->request.words + 1; *pair; pair++) {
        size_t length = strcspn(*pair, "=");
        char *name = estrndup(*pair, length);
        php_register_variable(name, variable(name) ? variable(name) : "", server);
        efree(name);
    }
}

static void log_message(const char *message, int priority)
{
    fprintf(stderr, "%s\n", message);
}

static int deactivate(void)
{
    return SUCCESS;
}

static sapi_module_struct sapi = {.name = "frankenphp",
                                  .pretty_name = "stackmill's test host",
                                  .deactivate = deactivate,
                                  .ub_write = write_body,
                                  .getenv = read_environment,
                                  .sapi_error = zend_error,
                                  .send_headers = send_headers,
                                  .read_post = read_post,
                                  .read_cookies = read_cookies,
                                  .register_server_variables = register_variables,
                                  .log_message = log_message,
                                  .php_ini_ignore = 1};

/* Requests */

static void describe_request(void)
{
    char *uri = self->request.words[0], *query = strchr(uri, '?'), *method = variable("REQUEST_METHOD");
    SG(server_context) = self;
    SG(sapi_headers).http_response_code = 200;
    SG(request_info).request_method = method ? method : "GET";
    SG(request_info).request_uri = uri;
    SG(request_info).query_string = query ? query + 1 : "";
}

/* A worker's script starts in a GET with an empty URI that nobody sent. It gets the same again when it is
 * told to stop. */
static void make_up_request(void)
{
    self->request.words[0] = "";
    self->request.words[1] = NULL;
    describe_request();
}

static bool wait_for_request(void)
{
    request *request = &self->request;
    self->is_stopping = !fgets(request->text, LINE_BYTES, self->queue_out);
    if (self->is_stopping)
        return false;
    split(request);
    request->reply = open_memstream(&request->reply_text, &request->reply_size);
    if (!request->words[0] || !request->reply)
        fail("a request needs a URI");
    describe_request();
    return true;
}

static void answer_request(void)
{
    request *request = &self->request;
    SG(request_info).request_method = SG(request_info).request_uri = SG(request_info).query_string = NULL;
    SG(request_info).cookie_data = NULL;
    if (!request->reply)
        return;
    fclose(request->reply);
    request->reply = NULL;
    printf("%s\t%s\n", request->words[0], request->reply_text);
    fflush(stdout);
    free(request->reply_text);
}

/* Between a worker's requests only the SAPI and the output start afresh. No extension's RINIT or RSHUTDOWN
 * runs, and the superglobals are the last request's until after sapi_activate(). */
static void enter_worker_request(void)
{
    php_output_activate();
    sapi_activate();
    const char *names[] = {"_GET", "_COOKIE", "_SERVER"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        zend_auto_global *global = zend_hash_str_find_ptr(CG(auto_globals), names[i], strlen(names[i]));
        global->armed = global->auto_global_callback(global->name);
    }
    SG(sapi_started) = 1;
}

static void leave_worker_request(void)
{
    php_output_end_all();
    php_output_deactivate();
    sapi_deactivate();
    answer_request();
}

static PHP_FUNCTION(frankenphp_handle_request)
{
    zend_fcall_info call;
    zend_fcall_info_cache handler;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "f", &call, &handler) == FAILURE)
        RETURN_THROWS();
    if (self->is_booting)
        leave_worker_request();
    self->is_booting = false;

    if (!wait_for_request())
        make_up_request();
    enter_worker_request();
    if (self->is_stopping)
        RETURN_FALSE;

    zval result;
    call.retval = &result;
    zend_call_function(&call, &handler);
    zval_ptr_dtor(&result);
    if (EG(exception) && zend_is_unwind_exit(EG(exception)))
        zend_bailout();
    if (EG(exception))
        zend_exception_error(EG(exception), E_ERROR);
    leave_worker_request();
    RETURN_TRUE;
}

static PHP_FUNCTION(frankenphp_finish_request)
{
    php_output_end_all();
    sapi_send_headers();
    RETURN_TRUE;
}

ZEND_BEGIN_ARG_INFO_EX(takes_handler, 0, 0, 1)
ZEND_ARG_CALLABLE_INFO(0, handler, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(takes_nothing, 0, 0, 0)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {PHP_FE(frankenphp_handle_request, takes_handler) PHP_FE(
    frankenphp_finish_request, takes_nothing) PHP_FE_END};

static zend_module_entry module = {
    STANDARD_MODULE_HEADER,    "frankenphp", functions, NULL, NULL, NULL, NULL, NULL, NULL,
    STANDARD_MODULE_PROPERTIES};

/* Threads */

static void run_script(void)
{
    if (php_request_startup() == FAILURE)
        fail("a request did not start");
    zend_file_handle file;
    zend_stream_init_filename(&file, self->script);
    file.primary_script = true;
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
    php_request_shutdown(NULL);
    answer_request();
}

static void *run_thread(void *own)
{
    self = own;
#ifdef ZTS
    ts_resource(0);
#endif
    /* A worker's script is started again after exit() or a fatal error. */
    while (self->is_worker && !self->is_stopping) {
        self->is_booting = true;
        make_up_request();
        run_script();
        if (self->is_booting)
            fail("the worker's script did not reach frankenphp_handle_request()");
    }
    while (!self->is_worker && wait_for_request())
        run_script();
#ifdef ZTS
    ts_free_thread();
#endif
    return NULL;
}

static void start_thread(thread *slot, const char *script, bool is_worker)
{
    int ends[2];
    if (pipe(ends) != 0)
        fail("no pipe");
    *slot = (thread){.queue_out = fdopen(ends[0], "r"),
                     .queue_in = fdopen(ends[1], "w"),
                     .script = strdup(script),
                     .is_worker = is_worker};
    if (!slot->queue_out || !slot->queue_in || !slot->script ||
        pthread_create(&slot->id, NULL, run_thread, slot) != 0)
        fail("no thread");
}

static void stop_thread(thread *slot)
{
    fclose(slot->queue_in);
    pthread_join(slot->id, NULL);
    fclose(slot->queue_out);
    free(slot->script);
    slot->script = NULL;
}

static void obey(char *line, thread *threads)
{
    const char *order = strsep(&line, " \n"), *number = strsep(&line, " \n"), *rest = strsep(&line, "\n");
    unsigned long position = number ? strtoul(number, NULL, 10) : MAX_THREADS;
    if (position >= MAX_THREADS || !rest)
        fail("an order needs a thread's number, and a newline");
    thread *slot = &threads[position];
    if (!slot->script && (strcmp(order, "classic") == 0 || strcmp(order, "worker") == 0)) {
        start_thread(slot, rest, strcmp(order, "worker") == 0);
    } else if (slot->script && strcmp(order, "send") == 0) {
        fprintf(slot->queue_in, "%s\n", rest);
        fflush(slot->queue_in);
    } else if (slot->script && strcmp(order, "stop") == 0) {
        stop_thread(slot);
    } else {
        fail("no such order for that thread");
    }
}

int main(int count, char **arguments)
{
    char *settings = NULL;
    size_t settings_size = 0;
    FILE *text = open_memstream(&settings, &settings_size);
    for (int i = 1; i < count; i++)
        fprintf(text, "%s\n", arguments[i]);
    fclose(text);

#ifdef ZTS
    php_tsrm_startup();
#endif
    zend_signal_startup();
    sapi_startup(&sapi);
    sapi.ini_entries = settings;
    if (php_module_startup(&sapi, &module) == FAILURE)
        fail("PHP did not start");

    static thread threads[MAX_THREADS];
    for (char line[LINE_BYTES]; fgets(line, sizeof line, stdin);)
        obey(line, threads);
    for (thread *slot = threads; slot < threads + MAX_THREADS; slot++) {
        if (slot->script)
            stop_thread(slot);
    }

    php_module_shutdown();
    sapi_shutdown();
#ifdef ZTS
    tsrm_shutdown();
#endif
    free(settings);
    return 0;
}
