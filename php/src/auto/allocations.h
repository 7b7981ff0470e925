/* Sampling PHP's allocator. */
#ifndef SM_PHP_AUTO_ALLOCATIONS_H
#define SM_PHP_AUTO_ALLOCATIONS_H

#include <stdint.h>

/* Calls back about once in `interval_bytes`, with the bytes that the sample stands for. The callback runs
 * inside the allocator, and must not use it. Does nothing if another tool has replaced the allocator. */
void sm_allocations_start(int64_t interval_bytes, void (*on_sample)(int64_t bytes));
/* Call it before the request ends. Does nothing unless sampling is on. */
void sm_allocations_stop(void);

#endif
