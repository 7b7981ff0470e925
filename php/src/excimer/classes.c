/* Objects, callbacks and warnings common to Excimer's classes. The warnings' words are part of its API. */
#include "classes.h"

void sm_excimer_class_register(sm_excimer_class *class, const char *name, const zend_function_entry *methods,
                               size_t offset, zend_object *(*create)(zend_class_entry *),
                               void (*free_object)(zend_object *))
{
    zend_class_entry entry;
    INIT_CLASS_ENTRY_EX(entry, name, strlen(name), methods);
    class->entry = zend_register_internal_class(&entry);
    class->entry->create_object = create;
    class->handlers = std_object_handlers;
    class->handlers.offset = (int)offset;
    class->handlers.free_obj = free_object;
    class->handlers.clone_obj = NULL;
}

zend_object *sm_excimer_object_new(const sm_excimer_class *class, zend_class_entry *entry)
{
    size_t offset = (size_t) class->handlers.offset;
    zend_object *object = (zend_object *)((char *)zend_object_alloc(offset + sizeof *object, entry) + offset);
    zend_object_std_init(object, entry);
    object_properties_init(object, entry);
    object->handlers = &class->handlers;
    return object;
}

uint64_t sm_excimer_to_ns(double seconds)
{
    const double longest_seconds = 4e9; /* so that adding a clock's reading cannot overflow */
    return seconds > 0 ? (uint64_t)(MIN(seconds, longest_seconds) * 1e9 + 0.5) : 0;
}

void sm_excimer_set_clock(sm_clock *clock, zend_long event_type)
{
    if (event_type == SM_CLOCK_WALL || event_type == SM_CLOCK_CPU)
        *clock = (sm_clock)event_type;
    else
        php_error_docref(NULL, E_WARNING, "Invalid event type");
}

void sm_excimer_warn_not_started(bool has_time)
{
    php_error_docref(NULL, E_WARNING, "Unable to start %s",
                     has_time ? "the timer thread" : "timer with a value of zero duration and period");
}

/* The old value goes last, since its destructor may use the object. */
static void replace(zval *callback, zval *value)
{
    zval old;
    ZVAL_COPY_VALUE(&old, callback);
    ZVAL_COPY(callback, value);
    zval_ptr_dtor(&old);
}

bool sm_excimer_set_callback(zval *callback, zval *value, const char *role)
{
    char *reason = NULL;
    bool is_callable = zend_is_callable_ex(value, NULL, 0, NULL, NULL, &reason);
    if (is_callable)
        replace(callback, value);
    else
        php_error_docref(NULL, E_WARNING, "%s callback is not callable: %s", role, reason);
    if (reason)
        efree(reason);
    return is_callable;
}

void sm_excimer_clear_callback(zval *callback)
{
    zval undefined = {0};
    replace(callback, &undefined);
}

void sm_excimer_call(zval *callback, zval *argument, sm_timer *timer, const char *class_name)
{
    if (Z_ISUNDEF_P(callback))
        return;
    /* The callback may replace itself. */
    zval held, result;
    ZVAL_COPY(&held, callback);
    zend_fcall_info call;
    zend_fcall_info_cache cache;
    char *reason = NULL;
    if (zend_fcall_info_init(&held, 0, &call, &cache, NULL, &reason) == SUCCESS) {
        call.retval = &result;
        call.params = argument;
        call.param_count = 1;
        zend_call_function(&call, &cache);
        zval_ptr_dtor(&result);
    } else {
        sm_timer_stop(timer);
        zend_error(E_WARNING, "%s callback is not callable (during event): %s", class_name, reason);
    }
    if (reason)
        efree(reason);
    zval_ptr_dtor(&held);
}
