/* One shared page. */
#include "server.h"

#include <stddef.h>
#include <sys/mman.h>

static sm_server unshared, *shared = &unshared;

void sm_server_startup(void)
{
    void *page = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared = page == MAP_FAILED ? &unshared : page;
}

void sm_server_shutdown(void)
{
    if (shared != &unshared)
        munmap(shared, sizeof *shared);
    shared = &unshared;
}

sm_server *sm_server_shared(void)
{
    return shared;
}
