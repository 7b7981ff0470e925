/* The memory of a PHP thread that is sure to stay mapped, and which the helper can so read without a system
 * call. It holds most of what a sample needs. */
#ifndef SM_PHP_LASTING_MEMORY_H
#define SM_PHP_LASTING_MEMORY_H

#include <php.h>

#include "sampling/memory.h"

/* For RINIT, and for RSHUTDOWN once the request's own sampler has stopped. */
void sm_lasting_memory_begin_request(void);
void sm_lasting_memory_end_request(void);

/* Adds what is known after compiling. `code` may be NULL. */
void sm_lasting_memory_note(const zend_op_array *code);
/* Adds a variable that lasts as long as the request. */
void sm_lasting_memory_add(const volatile void *at, size_t size);

const sm_mapped_memory *sm_lasting_memory(void);

#endif
