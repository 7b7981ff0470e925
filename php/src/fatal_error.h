/* A fatal error leaves a statement by longjmp(). */
#ifndef SM_PHP_FATAL_ERROR_H
#define SM_PHP_FATAL_ERROR_H

#include <php.h>

/* Runs `cleanup` only then, and passes the error on. */
#define SM_ON_FATAL_ERROR(statement, cleanup) \
    do {                                      \
        zend_try                              \
        {                                     \
            statement;                        \
        }                                     \
        zend_catch                            \
        {                                     \
            cleanup;                          \
            zend_bailout();                   \
        }                                     \
        zend_end_try();                       \
    } while (0)

#endif
