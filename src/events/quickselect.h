/* Finding the nth lowest of some values without sorting them. */
#ifndef SM_EVENTS_QUICKSELECT_H
#define SM_EVENTS_QUICKSELECT_H

#include <stddef.h>
#include <stdint.h>

/* `place` counts from 0. Overwrites `values`. */
int64_t sm_quickselect(int64_t *values, size_t count, size_t place);

#endif
