/* Cutting a request into jobs, and choosing which to sample. No failure here reaches the application. */
#include "request.h"

#include <SAPI.h>
#include <Zend/zend_exceptions.h>

#include "allocations.h"
#include "model/labels.h"
#include "origin.h"
#include "run.h"
#include "trigger.h"

enum { MAX_LABELS = 64, MAX_KEY_BYTES = 128 };

typedef enum phase {
    OFF,   /* there is no request, or nothing is to be profiled */
    WHOLE, /* the request is one run so far. If it turns out to be a worker, this was its start and a wait */
    IN_JOB,
    WAITING /* between jobs */
} phase;

ZEND_TLS struct {
    phase phase;
    bool is_sampling;
    sm_php_labels labels; /* the script's own */
    sm_php_run run;
} request;

static int (*next_activate)(void);
static int (*next_deactivate)(void);

/* What sends the response before the script has ended. */
static const char *const finisher_names[] = {"fastcgi_finish_request", "frankenphp_finish_request",
                                             "litespeed_finish_request"};
static zif_handler finisher;

sm_php_run *sm_request_run(void)
{
    return request.is_sampling ? &request.run : NULL;
}

bool sm_request_may_be_sampled(void)
{
    return request.phase != OFF;
}

/* Returns whether it was triggered. */
static bool begin_run(phase next, const char *offer)
{
    const sm_settings *settings = sm_settings_now();
    request.phase = next;
    bool is_drawn = settings->one_in && sm_random_u64() % (uint64_t)settings->one_in == 0;
    bool is_triggered = sm_trigger_matches(offer) || sm_origin_has_trigger();
    sm_choice choice = is_triggered ? SM_CHOSEN_BY_TRIGGER : is_drawn ? SM_CHOSEN_AT_RANDOM : SM_UNCHOSEN;
    request.is_sampling =
        (choice || settings->slow_ms) && sm_php_run_begin(&request.run, choice, &request.labels);
    if (!request.is_sampling)
        return false;
    if (is_triggered)
        sm_origin_announce(request.run.id);
    return is_triggered;
}

static void end_run(bool is_wanted)
{
    if (!request.is_sampling)
        return;
    request.is_sampling = false;
    sm_php_run_end(&request.run, is_wanted);
}

static void end_job(bool is_wanted)
{
    end_run(is_wanted);
    sm_php_labels_fini(&request.labels);
    request.phase = WAITING;
}

static bool begin_job(const char *offer)
{
    end_job(request.phase == IN_JOB);
    return begin_run(IN_JOB, offer);
}

void sm_request_begin(void)
{
    sm_trigger_hide();
    if (!sm_origin_is_real())
        return;
    sm_settings_log_useless();
    if (*sm_settings_now()->output_dir)
        begin_run(WHOLE, NULL);
}

void sm_request_end(void)
{
    end_job(true);
    sm_allocations_stop();
    request.phase = OFF;
}

/* FrankenPHP's worker is one request to PHP, within which the server activates and deactivates itself for
 * each of its own. $_SERVER is made after this hook, so the job begins with its first opcode. */
static void begin_served_job(void)
{
    if (request.phase != OFF)
        begin_job(NULL);
}

/* A worker that is told to stop is activated once more, with a made-up GET that has no path. */
static int on_activate(void)
{
    const char *uri = SG(request_info).request_uri;
    if (request.phase != OFF && uri && *uri == '/')
        sm_call_soon(begin_served_job);
    return next_activate ? next_activate() : SUCCESS;
}

static int on_deactivate(void)
{
    if (request.phase != OFF) {
        sm_call_soon(NULL);
        end_job(request.phase == IN_JOB);
    }
    return next_deactivate ? next_deactivate() : SUCCESS;
}

static ZEND_NAMED_FUNCTION(finish_response)
{
    finisher(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (request.is_sampling && Z_TYPE_P(return_value) == IS_TRUE)
        sm_php_run_mark_response(&request.run);
}

/* FrankenPHP has two names for one function. */
static void replace_finisher(zif_handler from, zif_handler to)
{
    for (size_t i = 0; i < SM_COUNT(finisher_names); i++) {
        zend_internal_function *function =
            zend_hash_str_find_ptr(CG(function_table), finisher_names[i], strlen(finisher_names[i]));
        if (function && !from)
            from = finisher = function->handler;
        if (function && function->handler == from)
            function->handler = to;
    }
}

void sm_request_startup(void)
{
    next_activate = sapi_module.activate;
    next_deactivate = sapi_module.deactivate;
    sapi_module.activate = on_activate;
    sapi_module.deactivate = on_deactivate;
    replace_finisher(NULL, finish_response);
}

void sm_request_shutdown(void)
{
    if (sapi_module.activate == on_activate)
        sapi_module.activate = next_activate;
    if (sapi_module.deactivate == on_deactivate)
        sapi_module.deactivate = next_deactivate;
    replace_finisher(finish_response, finisher);
}

/* `number` counts if there is no text. */
static bool set_label(sm_slice key, const zend_string *text, zend_long number, bool is_null)
{
    static const char *const built_in[] = {"service", "host",        "script",      "method",
                                           "status",  SM_LABEL_PATH, SM_LABEL_KEPT, SM_LABEL_OUTCOME};
    sm_php_labels *labels = &request.labels;
    sm_slice value = text ? (sm_slice){ZSTR_VAL(text), ZSTR_LEN(text)} : SM_SLICE("");
    bool is_built_in = false, is_number = !text && !is_null;
    for (size_t i = 0; i < SM_COUNT(built_in); i++)
        is_built_in |= sm_slice_is(key, built_in[i]);
    if (!key.size || key.size > MAX_KEY_BYTES || value.size > SM_MAX_LABEL_BYTES)
        return false;
    if (!is_number && !value.size && !is_built_in)
        sm_php_labels_remove(labels, key);
    else if (labels->count >= MAX_LABELS && !sm_php_labels_find(labels, key))
        return false;
    else if (is_number)
        sm_php_labels_set_number(labels, key, number);
    /* A framework's own pattern, such as /users/{id?}, is a route already. */
    else if (sm_slice_is(key, SM_LABEL_PATH) && *value.at == '/' && !strchr(value.at, '{'))
        sm_php_labels_set_route(labels, value);
    else
        sm_php_labels_set_text(labels, key, value);
    return true;
}

PHP_FUNCTION(stackmill_label)
{
    zend_string *key, *text;
    zend_long number = 0;
    bool is_null;
    /* clang-format off */
    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_STR(key)
        Z_PARAM_STR_OR_LONG_OR_NULL(text, number, is_null)
    ZEND_PARSE_PARAMETERS_END();
    /* clang-format on */
    if (request.phase == OFF)
        RETURN_FALSE;
    /* It is kept even if this job is not sampled: after stackmill_flush(), the next may be. */
    if (request.is_sampling)
        pthread_mutex_lock(&request.run.sampler.lock);
    bool is_set = set_label((sm_slice){ZSTR_VAL(key), ZSTR_LEN(key)}, text, number, is_null);
    if (request.is_sampling)
        pthread_mutex_unlock(&request.run.sampler.lock);
    RETURN_BOOL(is_set && request.is_sampling);
}

PHP_FUNCTION(stackmill_begin)
{
    char *offer = NULL;
    size_t size;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|s!", &offer, &size) == FAILURE)
        RETURN_THROWS();
    if (request.phase != OFF && begin_job(offer))
        RETURN_STRING(request.run.id);
}

PHP_FUNCTION(stackmill_end)
{
    (void)return_value;
    zval *failure = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|O!", &failure, zend_ce_throwable) == FAILURE)
        RETURN_THROWS();
    if (failure && request.is_sampling && !request.run.outcome)
        request.run.outcome = SM_OUTCOME_EXCEPTION;
    if (request.phase != OFF)
        end_job(true);
}

PHP_FUNCTION(stackmill_flush)
{
    (void)return_value;
    ZEND_PARSE_PARAMETERS_NONE();
    if (request.phase != WHOLE && request.phase != IN_JOB)
        return;
    end_run(true);
    begin_run(request.phase, NULL);
}
