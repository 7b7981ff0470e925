/* Who may read some data, besides the user who has it now. */
#ifndef SM_BASE_ACCESS_H
#define SM_BASE_ACCESS_H

#include <stdint.h>

typedef enum sm_readers { SM_READERS_ALL, SM_READERS_GROUP, SM_READERS_OWNER } sm_readers;

/* A zeroed one restricts nothing. */
typedef struct sm_access {
    sm_readers readers;
    uint32_t group; /* for SM_READERS_GROUP */
} sm_access;

/* For data that is made from both. */
static inline sm_access sm_access_stricter(sm_access a, sm_access b)
{
    if (a.readers == SM_READERS_GROUP && b.readers == SM_READERS_GROUP && a.group != b.group)
        return (sm_access){.readers = SM_READERS_OWNER};
    return a.readers > b.readers ? a : b;
}

#endif
