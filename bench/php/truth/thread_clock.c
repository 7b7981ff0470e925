/* A PHP extension for bench/php-truth with one function, thread_cpu_ns(). PHP has only the whole process's
 * CPU time, which includes the profiler's thread. */
#include <php.h>
#include <time.h>

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(returns_int, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()

static PHP_FUNCTION(thread_cpu_ns)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    RETURN_LONG(now.tv_sec * 1000000000 + now.tv_nsec);
}

static const zend_function_entry functions[] = {PHP_FE(thread_cpu_ns, returns_int) PHP_FE_END};

static zend_module_entry thread_clock_module_entry = {
    STANDARD_MODULE_HEADER,    "thread_clock", functions, NULL, NULL, NULL, NULL, NULL, NULL,
    STANDARD_MODULE_PROPERTIES};

ZEND_GET_MODULE(thread_clock)
