/* `[span]`: stackmill_span(). */
#include "span.h"
#include "spans.h"

static ZEND_NAMED_FUNCTION(do_work)
{
    zend_string *unused;
    zend_fcall_info work;
    zend_fcall_info_cache cache;
    /* clang-format off */
    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_STR(unused)
        Z_PARAM_FUNC(work, cache)
    ZEND_PARSE_PARAMETERS_END();
    /* clang-format on */
    zval result;
    work.retval = &result;
    if (zend_call_function(&work, &cache) == SUCCESS && !Z_ISUNDEF(result)) {
        if (Z_ISREF(result))
            zend_unwrap_reference(&result);
        RETURN_COPY_VALUE(&result);
    }
}

/* What it runs is sampled as ever, so it is counted and not timed. */
static PHP_FUNCTION(stackmill_span)
{
    if (sm_spans_are_on() && Z_TYPE_P(sm_argument(execute_data, 0)) == IS_STRING) {
        sm_span_name(SM_SPAN_OWN);
        sm_span_around(SM_SPAN_COUNTED, do_work, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        do_work(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
}

/* clang-format off */
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arguments, 0, 2, IS_MIXED, 0)
    ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, work, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
    PHP_FE(stackmill_span, arguments)
    PHP_FE_END
};
/* clang-format on */

void sm_own_spans_register(int type)
{
    zend_register_functions(NULL, functions, NULL, type);
}
