/* The class ExcimerTimer, and excimer_set_timeout(). */
#include "classes.h"

typedef struct timer_object {
    sm_timer timer;
    sm_clock clock;
    uint64_t interval_ns, period_ns;
    zval callback;
    bool is_calling;
    uint64_t missed; /* expiries during the callback, which its next call is told of */
    zend_object std;
} timer_object;

static sm_excimer_class class;

#define THIS_TIMER SM_OBJECT(timer_object, Z_OBJ_P(ZEND_THIS))

static void on_tick(sm_timer *timer, uint64_t expiries)
{
    timer_object *self = timer->context;
    /* PHP refuses calls until the exception is caught, and a timeout must not be lost. */
    if (EG(exception)) {
        sm_timer_defer(timer, expiries);
        return;
    }
    /* A callback slower than its period would otherwise nest until the C stack ran out. */
    if (self->is_calling && timer->period_ns) {
        self->missed += expiries;
        return;
    }
    zval count;
    ZVAL_LONG(&count, (zend_long)(expiries + self->missed));
    self->missed = 0;
    GC_ADDREF(&self->std); /* the callback may drop the last reference */
    self->is_calling = true;
    sm_excimer_call(&self->callback, &count, timer, "ExcimerTimer");
    self->is_calling = false;
    OBJ_RELEASE(&self->std);
}

static void start(timer_object *self)
{
    self->missed = 0;
    sm_timer_stop(&self->timer);
    uint64_t first_ns = self->interval_ns ? self->interval_ns : self->period_ns;
    if (!first_ns || !sm_timer_start(&self->timer, self->clock, first_ns, self->period_ns))
        sm_excimer_warn_not_started(first_ns);
}

static zend_object *create(zend_class_entry *entry)
{
    timer_object *self = SM_OBJECT(timer_object, sm_excimer_object_new(&class, entry));
    self->timer.on_tick = on_tick;
    self->timer.context = self;
    return &self->std;
}

static void free_object(zend_object *object)
{
    timer_object *self = SM_OBJECT(timer_object, object);
    sm_timer_stop(&self->timer);
    sm_excimer_clear_callback(&self->callback);
    zend_object_std_dtor(object);
}

static PHP_METHOD(ExcimerTimer, setEventType)
{
    zend_long event_type;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "l", &event_type) == FAILURE)
        RETURN_THROWS();
    sm_excimer_set_clock(&THIS_TIMER->clock, event_type);
}

static PHP_METHOD(ExcimerTimer, setInterval)
{
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) == FAILURE)
        RETURN_THROWS();
    THIS_TIMER->interval_ns = sm_excimer_to_ns(seconds);
}

static PHP_METHOD(ExcimerTimer, setPeriod)
{
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) == FAILURE)
        RETURN_THROWS();
    THIS_TIMER->period_ns = sm_excimer_to_ns(seconds);
}

static PHP_METHOD(ExcimerTimer, setCallback)
{
    zval *callback;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "z!", &callback) == FAILURE)
        RETURN_THROWS();
    if (callback)
        sm_excimer_set_callback(&THIS_TIMER->callback, callback, "timer");
    else
        sm_excimer_clear_callback(&THIS_TIMER->callback);
}

static PHP_METHOD(ExcimerTimer, start)
{
    ZEND_PARSE_PARAMETERS_NONE();
    start(THIS_TIMER);
}

static PHP_METHOD(ExcimerTimer, stop)
{
    ZEND_PARSE_PARAMETERS_NONE();
    sm_timer_stop(&THIS_TIMER->timer);
}

static PHP_METHOD(ExcimerTimer, getTime)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_DOUBLE((double)sm_timer_remaining_ns(&THIS_TIMER->timer) / 1e9);
}

static PHP_FUNCTION(excimer_set_timeout)
{
    zval *callback;
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "zd", &callback, &seconds) == FAILURE)
        RETURN_THROWS();
    timer_object *self = SM_OBJECT(timer_object, create(class.entry));
    if (!sm_excimer_set_callback(&self->callback, callback, "timer")) {
        OBJ_RELEASE(&self->std);
        RETURN_NULL();
    }
    self->interval_ns = sm_excimer_to_ns(seconds);
    start(self);
    RETURN_OBJ(&self->std);
}

// clang-format off
SM_ARGS_0(no_args)
SM_ARGS_1(event_type_args, event_type)
SM_ARGS_1(interval_args, interval)
SM_ARGS_1(period_args, period)
SM_ARGS_1(callback_args, callback)
SM_ARGS_2(timeout_args, callback, interval)

static const zend_function_entry methods[] = {
    PHP_ME(ExcimerTimer, setEventType, event_type_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerTimer, setInterval, interval_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerTimer, setPeriod, period_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerTimer, setCallback, callback_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerTimer, start, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerTimer, stop, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerTimer, getTime, no_args, ZEND_ACC_PUBLIC)
    PHP_FE_END
};

const zend_function_entry sm_excimer_functions[] = {
    PHP_FE(excimer_set_timeout, timeout_args)
    PHP_FE_END
};
// clang-format on

void sm_excimer_register_timer(void)
{
    sm_excimer_class_register(&class, "ExcimerTimer", methods, offsetof(timer_object, std), create,
                              free_object);
}
