/* Telling a new line from one that has been written. */
#include "log.h"

#include <php.h>

#include "base/hash.h"
#include "server.h"

static bool is_new(const char *line)
{
    uint64_t hash = sm_hash_bytes(line, strlen(line)) | 1;
    for (size_t i = 0; i < SM_MAX_LOGGED_LINES; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&sm_server_shared()->logged[i], &found, hash))
            return true;
        if (found == hash)
            break;
    }
    return false;
}

void sm_log_once(const char *format, ...)
{
    char line[MAXPATHLEN] = "stackmill: ";
    size_t used = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - used, format, arguments);
    va_end(arguments);
    if (is_new(line))
        php_log_err(line);
}
