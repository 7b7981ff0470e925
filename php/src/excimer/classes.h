/* What Excimer's four classes share. */
#ifndef SM_PHP_EXCIMER_CLASSES_H
#define SM_PHP_EXCIMER_CLASSES_H

#include "../timer.h"
#include "log.h"

/* The struct that ends in this zend_object, named `std`. */
#define SM_OBJECT(type, object) ((type *)((char *)(object)-offsetof(type, std)))

/* Argument lists, for methods that declare no types. */
#define SM_ARGS_0(name)                   \
    ZEND_BEGIN_ARG_INFO_EX(name, 0, 0, 0) \
    ZEND_END_ARG_INFO()
#define SM_ARGS_1(name, first)            \
    ZEND_BEGIN_ARG_INFO_EX(name, 0, 0, 1) \
    ZEND_ARG_INFO(0, first)               \
    ZEND_END_ARG_INFO()
#define SM_ARGS_2(name, first, second)    \
    ZEND_BEGIN_ARG_INFO_EX(name, 0, 0, 2) \
    ZEND_ARG_INFO(0, first)               \
    ZEND_ARG_INFO(0, second)              \
    ZEND_END_ARG_INFO()

typedef struct sm_excimer_class {
    zend_class_entry *entry;
    zend_object_handlers handlers;
} sm_excimer_class;

/* `offset` is that of the zend_object within the object's struct. */
void sm_excimer_class_register(sm_excimer_class *class, const char *name, const zend_function_entry *methods,
                               size_t offset, zend_object *(*create)(zend_class_entry *),
                               void (*free_object)(zend_object *));
/* A zeroed object of the class, or of its subclass `entry`. */
zend_object *sm_excimer_object_new(const sm_excimer_class *class, zend_class_entry *entry);

/* 0 unless `seconds` is positive. */
uint64_t sm_excimer_to_ns(double seconds);
/* These two warn if they cannot do it. `role` is "flush" or "timer". */
void sm_excimer_set_clock(sm_clock *clock, zend_long event_type);
bool sm_excimer_set_callback(zval *callback, zval *value, const char *role);
/* Warns that a timer was not started: for having no time set, or else for want of a thread. */
void sm_excimer_warn_not_started(bool has_time);

void sm_excimer_clear_callback(zval *callback);
/* Calls `callback`, if it is set. If it cannot be called from here, warns and stops the timer. */
void sm_excimer_call(zval *callback, zval *argument, sm_timer *timer, const char *class_name);

void sm_excimer_register_profiler(void);
void sm_excimer_register_log(void);
void sm_excimer_register_timer(void);

/* An empty ExcimerLog, and the log within one, brought up to date. */
zend_object *sm_excimer_log_object_new(void);
sm_excimer_log *sm_excimer_log_of(zend_object *object);

extern const zend_function_entry sm_excimer_functions[];

#endif
