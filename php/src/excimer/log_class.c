/* The classes ExcimerLog and ExcimerLogEntry. */
#include "classes.h"

#include <Zend/zend_exceptions.h>
#include <Zend/zend_interfaces.h>
#include <ext/spl/spl_exceptions.h>

typedef struct log_object {
    sm_excimer_log log;
    size_t position; /* of the Iterator methods; each foreach has its own */
    zend_object std;
} log_object;

typedef struct entry_object {
    zend_object *log; /* NULL if it was made by reflection */
    sm_excimer_entry entry;
    zend_object std;
} entry_object;

typedef struct log_iterator {
    zend_object_iterator std;
    size_t position;
    zval current;
} log_iterator;

static sm_excimer_class log_class, entry_class;

#define THIS_LOG SM_OBJECT(log_object, Z_OBJ_P(ZEND_THIS))
#define THIS_ENTRIES sm_excimer_log_of(Z_OBJ_P(ZEND_THIS))
#define THIS_ENTRY SM_OBJECT(entry_object, Z_OBJ_P(ZEND_THIS))

sm_excimer_log *sm_excimer_log_of(zend_object *object)
{
    sm_excimer_log *log = &SM_OBJECT(log_object, object)->log;
    if (log->catch_up)
        log->catch_up(log->profiler);
    return log;
}

static zend_object *create_log(zend_class_entry *entry)
{
    return sm_excimer_object_new(&log_class, entry);
}

zend_object *sm_excimer_log_object_new(void)
{
    return create_log(log_class.entry);
}

static void free_log(zend_object *object)
{
    sm_excimer_log_fini(&SM_OBJECT(log_object, object)->log);
    zend_object_std_dtor(object);
}

static zend_object *create_entry(zend_class_entry *entry)
{
    return sm_excimer_object_new(&entry_class, entry);
}

static void free_entry(zend_object *object)
{
    entry_object *self = SM_OBJECT(entry_object, object);
    if (self->log)
        OBJ_RELEASE(self->log);
    zend_object_std_dtor(object);
}

static bool has_entry(const zval *log, size_t position)
{
    return position < sm_excimer_log_of(Z_OBJ_P(log))->entries.count;
}

/* Null if there is none. */
static void get_entry(const zval *log, size_t position, zval *result)
{
    ZVAL_NULL(result);
    if (!has_entry(log, position))
        return;
    entry_object *entry = SM_OBJECT(entry_object, create_entry(entry_class.entry));
    entry->log = Z_OBJ_P(log);
    GC_ADDREF(entry->log);
    entry->entry = sm_excimer_log_of(entry->log)->entries.at[position];
    ZVAL_OBJ(result, &entry->std);
}

static void iterator_forget(zend_object_iterator *iterator)
{
    log_iterator *self = (log_iterator *)iterator;
    zval_ptr_dtor(&self->current);
    ZVAL_NULL(&self->current);
}

static void iterator_free(zend_object_iterator *iterator)
{
    iterator_forget(iterator);
    zval_ptr_dtor(&iterator->data);
}

#if PHP_VERSION_ID >= 80400
typedef zend_result validity;
#else
typedef int validity;
#endif

static validity iterator_valid(zend_object_iterator *iterator)
{
    return has_entry(&iterator->data, ((log_iterator *)iterator)->position) ? SUCCESS : FAILURE;
}

static zval *iterator_current(zend_object_iterator *iterator)
{
    log_iterator *self = (log_iterator *)iterator;
    if (Z_ISNULL(self->current))
        get_entry(&iterator->data, self->position, &self->current);
    return &self->current;
}

static void iterator_key(zend_object_iterator *iterator, zval *key)
{
    ZVAL_LONG(key, (zend_long)((log_iterator *)iterator)->position);
}

static void iterator_next(zend_object_iterator *iterator)
{
    iterator_forget(iterator);
    ((log_iterator *)iterator)->position++;
}

static void iterator_rewind(zend_object_iterator *iterator)
{
    iterator_forget(iterator);
    ((log_iterator *)iterator)->position = 0;
}

static zend_object_iterator *get_iterator(zend_class_entry *entry, zval *log, int by_reference)
{
    static const zend_object_iterator_funcs functions = {
        .dtor = iterator_free,
        .valid = iterator_valid,
        .get_current_data = iterator_current,
        .get_current_key = iterator_key,
        .move_forward = iterator_next,
        .rewind = iterator_rewind,
        .invalidate_current = iterator_forget,
    };
    (void)entry;
    if (by_reference) {
        zend_throw_exception(spl_ce_RuntimeException, "An iterator cannot be used with foreach by reference",
                             0);
        return NULL;
    }
    log_iterator *self = ecalloc(1, sizeof *self);
    zend_iterator_init(&self->std);
    ZVAL_COPY(&self->std.data, log);
    ZVAL_NULL(&self->current);
    self->std.funcs = &functions;
    return &self->std;
}

static PHP_METHOD(ExcimerLog, __construct)
{
    php_error_docref(NULL, E_ERROR, "ExcimerLog cannot be constructed directly");
}

static PHP_METHOD(ExcimerLog, formatCollapsed)
{
    sm_excimer_log_collapsed(THIS_ENTRIES, return_value);
}

static PHP_METHOD(ExcimerLog, getSpeedscopeData)
{
    sm_excimer_log_speedscope(THIS_ENTRIES, return_value);
}

static PHP_METHOD(ExcimerLog, aggregateByFunction)
{
    sm_excimer_log_by_function(THIS_ENTRIES, return_value);
}

static PHP_METHOD(ExcimerLog, getEventCount)
{
    RETURN_LONG(THIS_ENTRIES->events);
}

static PHP_METHOD(ExcimerLog, current)
{
    ZEND_PARSE_PARAMETERS_NONE();
    get_entry(ZEND_THIS, THIS_LOG->position, return_value);
}

static PHP_METHOD(ExcimerLog, key)
{
    ZEND_PARSE_PARAMETERS_NONE();
    if (has_entry(ZEND_THIS, THIS_LOG->position))
        RETURN_LONG((zend_long)THIS_LOG->position);
}

static PHP_METHOD(ExcimerLog, next)
{
    ZEND_PARSE_PARAMETERS_NONE();
    if (has_entry(ZEND_THIS, THIS_LOG->position))
        THIS_LOG->position++;
}

static PHP_METHOD(ExcimerLog, rewind)
{
    ZEND_PARSE_PARAMETERS_NONE();
    THIS_LOG->position = 0;
}

static PHP_METHOD(ExcimerLog, valid)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(has_entry(ZEND_THIS, THIS_LOG->position));
}

static PHP_METHOD(ExcimerLog, count)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG((zend_long)THIS_ENTRIES->entries.count);
}

static PHP_METHOD(ExcimerLog, offsetExists)
{
    zend_long offset;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "l", &offset) == FAILURE)
        RETURN_THROWS();
    RETURN_BOOL(has_entry(ZEND_THIS, (size_t)offset));
}

static PHP_METHOD(ExcimerLog, offsetGet)
{
    zend_long offset;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "l", &offset) == FAILURE)
        RETURN_THROWS();
    get_entry(ZEND_THIS, (size_t)offset, return_value);
}

static PHP_METHOD(ExcimerLog, offsetSet)
{
    php_error_docref(NULL, E_WARNING, "ExcimerLog cannot be modified");
}

static PHP_METHOD(ExcimerLogEntry, __construct)
{
    php_error_docref(NULL, E_ERROR, "ExcimerLogEntry cannot be constructed directly");
}

static PHP_METHOD(ExcimerLogEntry, getTimestamp)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_DOUBLE((double)THIS_ENTRY->entry.time_ns / 1e9);
}

static PHP_METHOD(ExcimerLogEntry, getEventCount)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG(THIS_ENTRY->entry.events);
}

static PHP_METHOD(ExcimerLogEntry, getTrace)
{
    ZEND_PARSE_PARAMETERS_NONE();
    const entry_object *self = THIS_ENTRY;
    if (!self->log)
        RETURN_EMPTY_ARRAY();
    sm_excimer_log_trace(sm_excimer_log_of(self->log), self->entry.stack, return_value);
}

// clang-format off
SM_ARGS_0(no_args)
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(gives_array, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(gives_mixed, 0, 0, IS_MIXED, 0)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(gives_void, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(gives_bool, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(gives_int, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(exists_args, 0, 1, _IS_BOOL, 0)
    ZEND_ARG_INFO(0, offset)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(get_args, 0, 1, IS_MIXED, 0)
    ZEND_ARG_INFO(0, offset)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(set_args, 0, 2, IS_VOID, 0)
    ZEND_ARG_INFO(0, offset)
    ZEND_ARG_INFO(0, value)
ZEND_END_ARG_INFO()
ZEND_BEGIN_ARG_WITH_TENTATIVE_RETURN_TYPE_INFO_EX(unset_args, 0, 1, IS_VOID, 0)
    ZEND_ARG_INFO(0, offset)
ZEND_END_ARG_INFO()

static const zend_function_entry log_methods[] = {
    PHP_ME(ExcimerLog, __construct, no_args, ZEND_ACC_PRIVATE | ZEND_ACC_FINAL)
    PHP_ME(ExcimerLog, formatCollapsed, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, getSpeedscopeData, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, aggregateByFunction, gives_array, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, getEventCount, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, current, gives_mixed, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, key, gives_mixed, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, next, gives_void, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, rewind, gives_void, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, valid, gives_bool, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, count, gives_int, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, offsetExists, exists_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, offsetGet, get_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLog, offsetSet, set_args, ZEND_ACC_PUBLIC)
    PHP_MALIAS(ExcimerLog, offsetUnset, offsetSet, unset_args, ZEND_ACC_PUBLIC)
    PHP_FE_END
};

static const zend_function_entry entry_methods[] = {
    PHP_ME(ExcimerLogEntry, __construct, no_args, ZEND_ACC_PRIVATE | ZEND_ACC_FINAL)
    PHP_ME(ExcimerLogEntry, getTimestamp, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLogEntry, getEventCount, no_args, ZEND_ACC_PUBLIC)
    PHP_ME(ExcimerLogEntry, getTrace, no_args, ZEND_ACC_PUBLIC)
    PHP_FE_END
};
// clang-format on

void sm_excimer_register_log(void)
{
    sm_excimer_class_register(&log_class, "ExcimerLog", log_methods, offsetof(log_object, std), create_log,
                              free_log);
    log_class.entry->get_iterator = get_iterator;
    zend_class_implements(log_class.entry, 3, zend_ce_iterator, zend_ce_countable, zend_ce_arrayaccess);
    sm_excimer_class_register(&entry_class, "ExcimerLogEntry", entry_methods, offsetof(entry_object, std),
                              create_entry, free_entry);
}
