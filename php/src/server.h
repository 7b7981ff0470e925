/* What all the processes of a server share, having been forked from one. */
#ifndef SM_PHP_SERVER_H
#define SM_PHP_SERVER_H

#include <stdatomic.h>
#include <stdint.h>

enum { SM_MAX_LOGGED_LINES = 64 };

typedef struct sm_server {
    _Atomic uint64_t logged[SM_MAX_LOGGED_LINES]; /* the lines' hashes */
    _Atomic uint64_t failures_paid_until_ns;
} sm_server;

/* For MINIT and MSHUTDOWN. */
void sm_server_startup(void);
void sm_server_shutdown(void);

sm_server *sm_server_shared(void);

#endif
