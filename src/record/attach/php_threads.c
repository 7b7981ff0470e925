/* A debugger would stop a thread and read its thread pointer. But glibc tells the kernel of each thread's
 * list of robust mutexes, whose head lies in the thread's `struct pthread`, and the kernel passes that on:
 *
 *     ... the stack | thread-local variables | pthread: ... head ... the values of pthread_setspecific() ...
 *
 * One of those values is that of TSRM, PHP's manager of each thread's resources. It is known by what it
 * points to, so neither glibc's version nor the processor matters. */
#include "record/attach/php_threads.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    SEARCHED_WORDS = 128, /* the first 32 keys take two each, and start within 20 words */
    MAX_PTHREAD_BYTES = 4096,
    MAX_SCRIPT_DEPTH_BYTES = 128 * 1024 /* of the C stack, where a script begins */
};

/* The start of a thread's resources. Those that are used most lie behind it, in the same block. */
typedef struct tsrm_entry {
    sm_address storage; /* an array of their addresses */
    int32_t count;
    sm_address pthread;
} tsrm_entry;

/* 0 if the thread has none. */
static sm_address find_head(pid_t tid)
{
    sm_address head;
    size_t head_bytes;
    return syscall(SYS_get_robust_list, tid, &head, &head_bytes) == 0 ? head : 0;
}

static bool are_resources(const sm_engine *engine, sm_memory *memory, sm_address candidate, sm_address head)
{
    tsrm_entry entry;
    sm_address globals;
    int32_t position = engine->executor_globals_id - 1;
    return candidate >= SM_MEMORY_PAGE_BYTES && candidate % sizeof(sm_address) == 0 &&
           sm_memory_read_one(memory, candidate, &entry, sizeof entry) &&
           head - entry.pthread < MAX_PTHREAD_BYTES && position >= 0 && position < entry.count &&
           sm_memory_read_one(memory, entry.storage + (size_t)position * sizeof globals, &globals,
                              sizeof globals) &&
           globals == candidate + engine->executor_globals;
}

bool sm_php_thread_resources(const sm_engine *engine, pid_t tid, sm_guard *resources)
{
    sm_memory memory = {.pid = engine->pid};
    sm_address head = find_head(tid), words[SEARCHED_WORDS];
    if (!sm_memory_read_one(&memory, head, words, sizeof words))
        return false;
    for (size_t i = 0; i < SEARCHED_WORDS; i++) {
        *resources = (sm_guard){head + i * sizeof *words, words[i]};
        if (are_resources(engine, &memory, words[i], head))
            return true;
    }
    return false;
}

pid_t sm_php_thread_of_script(const sm_engine *engine, const sm_pids *tids)
{
    /* Where a fatal error would jump to, which is on the C stack. */
    sm_address bailout;
    if (tids->count < 2 ||
        !sm_memory_read_one(&(sm_memory){.pid = engine->pid}, engine->executor_globals + SM_ZEND_BAILOUT_AT,
                            &bailout, sizeof bailout))
        return 0;
    for (size_t i = 0; bailout && i < tids->count; i++) {
        if (tids->at[i] != engine->pid && find_head(tids->at[i]) - bailout < MAX_SCRIPT_DEPTH_BYTES)
            return tids->at[i];
    }
    return 0;
}
