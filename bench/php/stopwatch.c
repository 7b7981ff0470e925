/* A PHP extension for bench/php-cost, loaded after a profiler. It times the profiler's interrupt handler,
 * which is where Excimer takes a sample, and stackmill's hooks around a request. */
#include <php.h>
#include <time.h>

static void (*take_sample)(zend_execute_data *);
static zend_module_entry profiler;
static uint64_t wall_ns, hooks_ns, others_ns, interrupts_ns;

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void time_sample(zend_execute_data *call)
{
    uint64_t start_ns = now_ns(CLOCK_MONOTONIC);
    take_sample(call);
    interrupts_ns += now_ns(CLOCK_MONOTONIC) - start_ns;
}

static zend_result time_hook(zend_result (*hook)(int, int), int type, int module_number)
{
    uint64_t start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    zend_result result = hook(type, module_number);
    hooks_ns += now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return result;
}

static PHP_RINIT_FUNCTION(profiler)
{
    return time_hook(profiler.request_startup_func, type, module_number);
}

static PHP_RSHUTDOWN_FUNCTION(profiler)
{
    return time_hook(profiler.request_shutdown_func, type, module_number);
}

static PHP_MINIT_FUNCTION(stopwatch)
{
    zend_module_entry *module = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("stackmill"));
    if (module) {
        profiler = *module;
        module->request_startup_func = PHP_RINIT(profiler);
        module->request_shutdown_func = PHP_RSHUTDOWN(profiler);
    }
    wall_ns = now_ns(CLOCK_MONOTONIC);
    take_sample = zend_interrupt_function;
    zend_interrupt_function = time_sample;
    return take_sample ? SUCCESS : FAILURE;
}

static PHP_RSHUTDOWN_FUNCTION(stopwatch)
{
    wall_ns = now_ns(CLOCK_MONOTONIC) - wall_ns;
    uint64_t own_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    others_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
    return SUCCESS;
}

/* One line of nanoseconds: the request, the hooks, the other threads' CPU time, and the interrupts. */
static PHP_MSHUTDOWN_FUNCTION(stopwatch)
{
    zend_interrupt_function = take_sample;
    fprintf(stderr, "stopwatch %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", wall_ns, hooks_ns,
            others_ns, interrupts_ns);
    return SUCCESS;
}

static zend_module_entry stopwatch_module_entry = {
    STANDARD_MODULE_HEADER,
    "stopwatch",
    NULL,
    PHP_MINIT(stopwatch),
    PHP_MSHUTDOWN(stopwatch),
    NULL,
    PHP_RSHUTDOWN(stopwatch),
    NULL,
    SM_VERSION,
    STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(stopwatch)
