/* Shared libraries that only some commands need. With their TLS libraries they would otherwise take longer to
 * load than most commands take to run (benchmark: top-small). */
#ifndef SM_IO_LIBRARY_H
#define SM_IO_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

typedef struct sm_library_function {
    const char *name;
    void *pointer; /* to the function pointer to set */
} sm_library_function;

/* The library stays until the process ends. A failure's message is only the system's reason. */
sm_status sm_library_load(const char *file, const sm_library_function *functions, size_t count,
                          sm_error *error);

#endif
