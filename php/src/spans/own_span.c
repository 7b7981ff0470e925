/* What it runs is sampled as ever, so it is counted and not timed. */
#include "own_span.h"

#include "span.h"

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

PHP_FUNCTION(stackmill_span)
{
    if (sm_spans_are_on() && Z_TYPE_P(sm_argument(execute_data, 0)) == IS_STRING) {
        sm_span_name(SM_SPAN_OWN);
        sm_span_around(SM_SPAN_COUNTED, do_work, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        do_work(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
}
