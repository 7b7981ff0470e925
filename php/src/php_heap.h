/* The start of PHP's zend_mm_heap, which is private, and the same from PHP 7.0 to 8.5. */
#ifndef SM_PHP_PHP_HEAP_H
#define SM_PHP_PHP_HEAP_H

#include <php.h>

typedef struct sm_php_heap {
    int use_custom_heap;
    void *storage;
    size_t size, peak; /* as memory_get_usage() and memory_get_peak_usage() give them */
} sm_php_heap;

/* This thread's, which any thread may read until the request ends. NULL if it does not look like that. */
static inline volatile sm_php_heap *sm_php_heap_find(void)
{
    sm_php_heap *heap = (sm_php_heap *)zend_mm_get_heap();
    bool is_known =
        heap->size && heap->size == zend_memory_usage(false) && heap->peak == zend_memory_peak_usage(false);
    return is_known ? heap : NULL;
}

#endif
