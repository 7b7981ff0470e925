/* Loading a library and finding its functions. */
#include "io/library.h"

#include <dlfcn.h>
#include <string.h>

sm_status sm_library_load(const char *file, const sm_library_function *functions, size_t count,
                          sm_error *error)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return sm_fail(error, SM_ERR_IO, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return sm_fail(error, SM_ERR_IO, "it lacks %s", functions[i].name);
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return SM_OK;
}
