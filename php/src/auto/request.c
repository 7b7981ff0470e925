/* Choosing requests, and cutting each into runs. No failure here reaches the application. */
#include "request.h"

#include <unistd.h>

#include "allocations.h"
#include "folder.h"
#include "origin.h"
#include "recording.h"
#include "settings.h"

enum { MAX_LABELS = 64, MAX_KEY_BYTES = 128, MAX_VALUE_BYTES = 1024, NS_PER_MS = 1000000 };
#define NS_PER_SECOND INT64_C(1000000000)

ZEND_TLS struct {
    bool is_sampling;
    bool is_chosen; /* by chance or by the trigger; otherwise it is kept only if it is slow */
    bool is_in_run; /* an allocation may be sampled: the run is not being changed */
    bool has_own_status;
    uint64_t began_ns;
    sm_timer timer;
    sm_old_recording recording;
    HashTable labels;
} request;

/* Once for each process: whatever is wrong will be wrong for the next request too. */
static void complain(const char *what, const char *path, int failure)
{
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_complained))
        return;
    char line[MAXPATHLEN];
    snprintf(line, sizeof line, "stackmill: cannot %s %s: %s; this process will not say so again", what, path,
             strerror(failure));
    php_log_err(line);
}

static bool is_kept(uint64_t now_ns)
{
    return request.is_chosen || now_ns - request.began_ns >= (uint64_t)sm_settings_now()->slow_ms * NS_PER_MS;
}

static void save_run(void)
{
    const sm_settings *settings = sm_settings_now();
    sm_buffer path = {0}, file = {0};
    if (*settings->output_dir != '/')
        sm_buffer_printf(&path, "%s/", sm_settings_base_dir());
    sm_buffer_text(&path, settings->output_dir);
    const char *folder = sm_buffer_string(&path);
    if (!request.has_own_status)
        sm_origin_label_status(&request.labels);
    int failure = path.status || sm_old_recording_encode(&request.recording, &request.labels, &file)
                      ? ENOMEM
                      : sm_folder_save(folder, request.recording.id, sm_buffer_slice(&file),
                                       (uint64_t)settings->max_dir_size);
    if (failure)
        complain("write a profile to", folder, failure);
    sm_buffer_fini(&path);
    sm_buffer_fini(&file);
}

static void end_run(void)
{
    int saved = errno;
    request.is_in_run = false;
    /* A forked child's copy of the run is its parent's to write. */
    if (is_kept(sm_clock_now_ns(SM_CLOCK_WALL)) && request.recording.pid == getpid())
        save_run();
    sm_old_recording_fini(&request.recording);
    errno = saved;
}

static void begin_run(sm_old_recording_options options)
{
    sm_old_recording_init(&request.recording, &options);
    request.is_in_run = true;
}

static void rotate(void)
{
    end_run();
    begin_run(request.recording.options);
}

static void on_tick(sm_timer *timer, sm_tick tick)
{
    (void)timer;
    uint64_t now_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    uint64_t limit_ns = (uint64_t)sm_settings_now()->rotate_seconds * NS_PER_SECOND;
    sm_old_recording_add_tick(&request.recording, tick, now_ns);
    if (sm_old_recording_is_full(&request.recording) ||
        (limit_ns && now_ns - request.recording.began_ns >= limit_ns && is_kept(now_ns)))
        rotate();
}

static void on_fork(sm_timer *timer)
{
    (void)timer;
    if (request.recording.pid != getpid())
        rotate();
    request.began_ns = request.recording.began_ns;
}

static void on_allocation(int64_t bytes)
{
    if (request.is_in_run)
        sm_old_recording_add_allocation(&request.recording, bytes);
}

void sm_request_begin(void)
{
    const sm_settings *settings = sm_settings_now();
    if (!*settings->output_dir || !sm_origin_is_real())
        return;
    request.is_chosen = (settings->one_in && sm_random_u64() % (uint64_t)settings->one_in == 0) ||
                        sm_origin_has_trigger(settings->trigger);
    if (!request.is_chosen && !settings->slow_ms)
        return;
    sm_old_recording_options options = {.clock = strcmp(settings->clock, "cpu") == 0 ? SM_CLOCK_CPU
                                                                                     : SM_CLOCK_WALL,
                                        .period_ns = NS_PER_SECOND / settings->frequency,
                                        .max_depth = (uint32_t)settings->max_depth,
                                        .max_bytes = (size_t)settings->max_memory,
                                        .has_allocations = settings->alloc_interval > 0};
    uint64_t period_ns = (uint64_t)options.period_ns;
    request.timer = (sm_timer){.on_tick = on_tick, .on_fork = on_fork};
    if (!sm_timer_start(&request.timer, options.clock, sm_timer_stagger_ns(period_ns), period_ns)) {
        complain("start", "the timer's thread", EAGAIN);
        return;
    }
    zend_hash_init(&request.labels, 0, NULL, ZVAL_PTR_DTOR, false);
    sm_origin_label_start(&request.labels, settings->service);
    begin_run(options);
    request.began_ns = request.recording.began_ns;
    request.has_own_status = false;
    request.is_sampling = true;
    if (options.has_allocations)
        sm_allocations_start(settings->alloc_interval, on_allocation);
}

void sm_request_end(void)
{
    if (!request.is_sampling)
        return;
    request.is_sampling = false;
    sm_allocations_stop();
    sm_tick rest = {.count = sm_timer_stop(&request.timer)};
    if (rest.count)
        sm_old_recording_add_tick(&request.recording, rest, sm_clock_now_ns(SM_CLOCK_WALL));
    end_run();
    zend_hash_destroy(&request.labels);
}

static bool set_label(zend_string *key, zend_string *text, zend_long number, bool is_null)
{
    if (!ZSTR_LEN(key) || ZSTR_LEN(key) > MAX_KEY_BYTES || (text && ZSTR_LEN(text) > MAX_VALUE_BYTES))
        return false;
    if (is_null || (text && !ZSTR_LEN(text))) {
        zend_hash_del(&request.labels, key);
    } else {
        if (zend_hash_num_elements(&request.labels) >= MAX_LABELS && !zend_hash_exists(&request.labels, key))
            return false;
        zval value;
        if (text)
            ZVAL_STR_COPY(&value, text);
        else
            ZVAL_LONG(&value, number);
        zend_hash_update(&request.labels, key, &value);
    }
    request.has_own_status |= zend_string_equals_literal(key, "status");
    return true;
}

static PHP_FUNCTION(stackmill_label)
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
    RETURN_BOOL(request.is_sampling && set_label(key, text, number, is_null));
}

static PHP_FUNCTION(stackmill_flush)
{
    (void)return_value;
    ZEND_PARSE_PARAMETERS_NONE();
    if (!request.is_sampling)
        return;
    rotate();
    request.began_ns = request.recording.began_ns;
}

/* clang-format off */
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(label_arguments, 0, 2, _IS_BOOL, 0)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_MASK(0, value, MAY_BE_STRING | MAY_BE_LONG | MAY_BE_NULL, NULL)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(flush_arguments, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

const zend_function_entry sm_request_functions[] = {
    PHP_FE(stackmill_label, label_arguments)
    PHP_FE(stackmill_flush, flush_arguments)
    PHP_FE_END
};
/* clang-format on */
