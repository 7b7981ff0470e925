/* The class ExcimerProfiler. */
#include "classes.h"

enum { DEFAULT_PERIOD_NS = 100000000 };

typedef struct profiler {
    sm_timer timer;
    sm_clock clock;
    uint64_t period_ns, made_ns;
    zend_object *log;
    size_t limit_bytes;
    zval callback;
    zend_long flush_entries;
    zend_object std;
} profiler;

static sm_excimer_class class;

#define THIS_PROFILER SM_OBJECT(profiler, Z_OBJ_P(ZEND_THIS))

/* Excimer keeps only the innermost call when the depth is negative; 1 is the nearest to that. */
static uint32_t to_depth(zend_long depth)
{
    return depth < 0 ? 1 : (uint32_t)MIN(depth, INT32_MAX);
}

static void start_log(profiler *self, uint32_t max_depth)
{
    self->log = sm_excimer_log_object_new();
    sm_excimer_log_of(self->log)->capture.max_depth = max_depth;
    sm_excimer_log_of(self->log)->period_ns = self->period_ns;
}

/* Swaps the log for an empty one, and hands it to the callback and then to the caller. */
static void flush(profiler *self, zval *old)
{
    ZVAL_OBJ(old, self->log);
    start_log(self, sm_excimer_log_of(self->log)->capture.max_depth);
    sm_excimer_call(&self->callback, old, &self->timer, "ExcimerProfiler");
}

static void flush_to_callback(profiler *self)
{
    zval old;
    GC_ADDREF(&self->std); /* the callback may drop the last reference */
    flush(self, &old);
    zval_ptr_dtor(&old);
    OBJ_RELEASE(&self->std);
}

static void on_tick(sm_timer *timer, sm_tick tick)
{
    profiler *self = timer->context;
    sm_excimer_log *log = sm_excimer_log_of(self->log);
    uint64_t time_ns = sm_clock_now_ns(SM_CLOCK_WALL) - self->made_ns;
    bool has_room = sm_excimer_log_add(log, (zend_long)tick.count, time_ns, self->limit_bytes);
    bool has_enough = self->flush_entries > 0 && log->entries.count >= (size_t)self->flush_entries;
    if (!Z_ISUNDEF(self->callback) && !EG(exception) && (has_enough || !has_room))
        flush_to_callback(self);
}

/* The child goes on sampling, and keeps the log like the rest of its parent's memory. */
static void on_fork(sm_timer *timer)
{
    (void)timer;
}

static size_t read_limit_bytes(void)
{
    zend_string *name = zend_string_init(ZEND_STRL("excimer.max_log_size"), false);
    zend_long limit = zend_ini_parse_quantity_warn(zend_ini_get_value(name), name);
    zend_string_release(name);
    return limit > 0 ? (size_t)limit : SIZE_MAX;
}

static zend_object *create(zend_class_entry *entry)
{
    size_t limit_bytes = read_limit_bytes();
    profiler *self = SM_OBJECT(profiler, sm_excimer_object_new(&class, entry));
    self->timer.on_tick = on_tick;
    self->timer.on_fork = on_fork;
    self->timer.context = self;
    self->period_ns = DEFAULT_PERIOD_NS;
    self->made_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    self->limit_bytes = limit_bytes;
    start_log(self, to_depth(zend_ini_long(ZEND_STRL("excimer.default_max_depth"), 0)));
    return &self->std;
}

static void destruct(zend_object *object)
{
    profiler *self = SM_OBJECT(profiler, object);
    zend_objects_destroy_object(object);
    if (sm_excimer_log_of(self->log)->entries.count)
        flush_to_callback(self);
}

static void free_object(zend_object *object)
{
    profiler *self = SM_OBJECT(profiler, object);
    sm_timer_stop(&self->timer);
    if (self->log)
        OBJ_RELEASE(self->log);
    sm_excimer_clear_callback(&self->callback);
    zend_object_std_dtor(object);
}

static PHP_METHOD(ExcimerProfiler, setPeriod)
{
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) == FAILURE)
        RETURN_THROWS();
    profiler *self = THIS_PROFILER;
    sm_excimer_log_of(self->log)->period_ns = self->period_ns = sm_excimer_to_ns(seconds);
}

static PHP_METHOD(ExcimerProfiler, setEventType)
{
    zend_long event_type;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "l", &event_type) == FAILURE)
        RETURN_THROWS();
    sm_excimer_set_clock(&THIS_PROFILER->clock, event_type);
}

static PHP_METHOD(ExcimerProfiler, setMaxDepth)
{
    zend_long depth;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "l", &depth) == FAILURE)
        RETURN_THROWS();
    sm_excimer_log_of(THIS_PROFILER->log)->capture.max_depth = to_depth(depth);
}

static PHP_METHOD(ExcimerProfiler, setFlushCallback)
{
    zval *callback;
    zend_long entries;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "zl", &callback, &entries) == FAILURE)
        RETURN_THROWS();
    if (sm_excimer_set_callback(&THIS_PROFILER->callback, callback, "flush"))
        THIS_PROFILER->flush_entries = entries;
}

static PHP_METHOD(ExcimerProfiler, clearFlushCallback)
{
    sm_excimer_clear_callback(&THIS_PROFILER->callback);
}

static PHP_METHOD(ExcimerProfiler, start)
{
    ZEND_PARSE_PARAMETERS_NONE();
    profiler *self = THIS_PROFILER;
    sm_excimer_start(&self->timer, self->clock, sm_timer_stagger_ns(self->period_ns), self->period_ns);
}

static PHP_METHOD(ExcimerProfiler, stop)
{
    ZEND_PARSE_PARAMETERS_NONE();
    sm_timer_stop(&THIS_PROFILER->timer);
}

static PHP_METHOD(ExcimerProfiler, getLog)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_OBJ_COPY(THIS_PROFILER->log);
}

static PHP_METHOD(ExcimerProfiler, flush)
{
    ZEND_PARSE_PARAMETERS_NONE();
    flush(THIS_PROFILER, return_value);
}

// clang-format off
SM_ARGS_0(no_args)
SM_ARGS_1(period_args, period)
SM_ARGS_1(event_type_args, event_type)
SM_ARGS_1(depth_args, max_depth)
SM_ARGS_2(callback_args, callback, max_samples)
ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(log_args, 0, 0, ExcimerLog, 0)
ZEND_END_ARG_INFO()

static const zend_function_entry methods[] = {
    PHP_ME(ExcimerProfiler, setPeriod, period_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, setEventType, event_type_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, setMaxDepth, depth_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, setFlushCallback, callback_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, clearFlushCallback, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, start, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, stop, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, getLog, log_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerProfiler, flush, no_args, ZEND_ACC_PUBLIC)
    PHP_FE_END
};
// clang-format on

void sm_excimer_register_profiler(void)
{
    sm_excimer_class_register(&class, "ExcimerProfiler", methods, offsetof(profiler, std), create,
                              free_object);
    class.handlers.dtor_obj = destruct;
}
