/* The class ExcimerProfiler. The helper thread takes the samples, and they wait in a queue until the log is
 * looked at, or has enough of them to be flushed. */
#include "../sampler.h"
#include "classes.h"

enum { DEFAULT_PERIOD_NS = 100000000, MAX_QUEUED = 4096 };

typedef struct profiler {
    sm_sampler sampler;
    sm_clock clock;
    uint64_t period_ns, made_ns;
    zend_object *log_object;
    sm_excimer_log *log;
    size_t limit_bytes;
    zval callback;
    zend_long flush_entries;

    /* Under the sampler's lock. */
    bool samples_cpu;
    SM_VEC(sm_excimer_entry) queue;
    size_t due_entries;   /* so many in the queue need PHP's attention */
    sm_importer importer; /* from the sampler's profile to the log's */
    atomic_bool has_queue;

    zend_object std;
} profiler;

static sm_excimer_class class;

#define THIS_PROFILER SM_OBJECT(profiler, Z_OBJ_P(ZEND_THIS))

/* Excimer keeps only the innermost call when the depth is negative; 1 is the nearest to that. */
static uint32_t to_depth(zend_long depth)
{
    return depth < 0 ? 1 : (uint32_t)MIN(depth, INT32_MAX);
}

static bool on_sample(sm_sampler *sampler, sm_sample sample)
{
    profiler *self = sampler->context;
    sm_excimer_entry entry = {sample.wall_ns - self->made_ns,
                              self->samples_cpu ? sample.cpu_periods : sample.periods, sample.stack};
    size_t count = self->queue.count;
    /* As in Excimer, a wait is one entry, with the time of its end. */
    if (count && self->queue.at[count - 1].stack.row == entry.stack.row &&
        (!sample.has_moved || count >= MAX_QUEUED))
        entry.events += self->queue.at[--self->queue.count].events;
    if (entry.events && entry.stack.row)
        (void)SM_VEC_PUSH(&self->queue, entry);
    self->has_queue = self->queue.count > 0;
    return self->queue.count >= self->due_entries || sm_sampler_size_bytes(sampler) >= self->limit_bytes;
}

static bool is_due_for_callback(const profiler *self)
{
    return !Z_ISUNDEF(self->callback) &&
           ((self->flush_entries > 0 && self->log->entries.count >= (size_t)self->flush_entries) ||
            sm_excimer_log_is_full(self->log, self->limit_bytes));
}

/* Moves the queue to the log: all of it, or until the log is due for the callback. With `renews`, the sampler
 * then starts a new profile, as it does when its own has grown as large as a log may be. */
static void drain(profiler *self, bool takes_all, bool renews)
{
    sm_sampler *sampler = &self->sampler;
    pthread_mutex_lock(&sampler->lock);
    self->importer.from = sampler->profile;
    size_t taken = 0;
    /* Usually nothing looks at a log until it is complete. It can then take the sampler's profile as it is.
     */
    if (takes_all && self->queue.count && !self->log->profile) {
        self->log->profile = sampler->profile;
        sampler->profile = NULL;
        self->importer.from = NULL;
        renews = true;
    }
    for (; taken < self->queue.count && (takes_all || !is_due_for_callback(self)); taken++)
        sm_excimer_log_add(self->log, &self->importer, self->queue.at[taken], self->limit_bytes);
    self->queue.count -= taken;
    if (self->queue.count)
        memmove(self->queue.at, self->queue.at + taken, self->queue.count * sizeof *self->queue.at);
    self->has_queue = self->queue.count > 0;
    if (!self->queue.count && (renews || sm_sampler_size_bytes(sampler) >= self->limit_bytes)) {
        sm_sampler_reset(sampler);
        sm_importer_fini(&self->importer);
        self->importer = (sm_importer){0};
    }
    zend_long wanted = Z_ISUNDEF(self->callback) || self->flush_entries <= 0
                           ? MAX_QUEUED
                           : self->flush_entries - (zend_long)self->log->entries.count;
    self->due_entries = is_due_for_callback(self) ? 0 : (size_t)MIN(wanted, MAX_QUEUED);
    pthread_mutex_unlock(&sampler->lock);
}

static void catch_up(void *context)
{
    profiler *self = context;
    if (self->has_queue)
        drain(self, false, false);
}

static void start_log(profiler *self)
{
    self->log_object = sm_excimer_log_object_new();
    self->log = sm_excimer_log_of(self->log_object);
    *self->log = (sm_excimer_log){.period_ns = self->period_ns, .catch_up = catch_up, .profiler = self};
    sm_importer_fini(&self->importer);
    self->importer = (sm_importer){0};
    drain(self, false, false);
}

/* Swaps the log for an empty one, and hands it to the callback and then to the caller. */
static void flush(profiler *self, zval *old)
{
    ZVAL_OBJ(old, self->log_object);
    self->log->catch_up = NULL;
    start_log(self);
    sm_excimer_call(&self->callback, old, &self->sampler.timer, "ExcimerProfiler");
}

static void flush_to_callback(profiler *self)
{
    zval old;
    GC_ADDREF(&self->std); /* the callback may drop the last reference */
    flush(self, &old);
    zval_ptr_dtor(&old);
    OBJ_RELEASE(&self->std);
}

static void on_safe_point(sm_sampler *sampler)
{
    profiler *self = sampler->context;
    drain(self, false, false);
    if (!EG(exception) && is_due_for_callback(self))
        flush_to_callback(self);
}

static void stop(profiler *self)
{
    sm_sampler_stop(&self->sampler);
    drain(self, true, false);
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
    self->sampler =
        (sm_sampler){.on_sample = on_sample,
                     .on_safe_point = on_safe_point,
                     .context = self,
                     .style = SM_ZEND_EXCIMER,
                     .max_depth = to_depth(zend_ini_long(ZEND_STRL("excimer.default_max_depth"), 0)),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    self->period_ns = DEFAULT_PERIOD_NS;
    self->made_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    self->limit_bytes = limit_bytes;
    start_log(self);
    return &self->std;
}

static void destruct(zend_object *object)
{
    profiler *self = SM_OBJECT(profiler, object);
    zend_objects_destroy_object(object);
    drain(self, true, false);
    if (self->log->entries.count)
        flush_to_callback(self);
}

static void free_object(zend_object *object)
{
    profiler *self = SM_OBJECT(profiler, object);
    sm_timer_stop(&self->sampler.timer);
    sm_sampler_reset(&self->sampler);
    sm_importer_fini(&self->importer);
    SM_VEC_FINI(&self->queue);
    if (self->log) {
        self->log->catch_up = NULL;
        OBJ_RELEASE(self->log_object);
    }
    sm_excimer_clear_callback(&self->callback);
    zend_object_std_dtor(object);
}

static PHP_METHOD(ExcimerProfiler, setPeriod)
{
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) == FAILURE)
        RETURN_THROWS();
    profiler *self = THIS_PROFILER;
    self->log->period_ns = self->period_ns = sm_excimer_to_ns(seconds);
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
    profiler *self = THIS_PROFILER;
    pthread_mutex_lock(&self->sampler.lock);
    self->sampler.max_depth = to_depth(depth);
    pthread_mutex_unlock(&self->sampler.lock);
    drain(self, true, true);
}

static PHP_METHOD(ExcimerProfiler, setFlushCallback)
{
    zval *callback;
    zend_long entries;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "zl", &callback, &entries) == FAILURE)
        RETURN_THROWS();
    if (sm_excimer_set_callback(&THIS_PROFILER->callback, callback, "flush"))
        THIS_PROFILER->flush_entries = entries;
    drain(THIS_PROFILER, false, false);
}

static PHP_METHOD(ExcimerProfiler, clearFlushCallback)
{
    sm_excimer_clear_callback(&THIS_PROFILER->callback);
}

static PHP_METHOD(ExcimerProfiler, start)
{
    ZEND_PARSE_PARAMETERS_NONE();
    profiler *self = THIS_PROFILER;
    stop(self);
    self->samples_cpu = self->clock == SM_CLOCK_CPU;
    if (!self->period_ns || !sm_sampler_start(&self->sampler, self->period_ns))
        sm_excimer_warn_not_started(self->period_ns);
}

static PHP_METHOD(ExcimerProfiler, stop)
{
    ZEND_PARSE_PARAMETERS_NONE();
    stop(THIS_PROFILER);
}

static PHP_METHOD(ExcimerProfiler, getLog)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_OBJ_COPY(THIS_PROFILER->log_object);
}

static PHP_METHOD(ExcimerProfiler, flush)
{
    ZEND_PARSE_PARAMETERS_NONE();
    drain(THIS_PROFILER, true, false);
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
