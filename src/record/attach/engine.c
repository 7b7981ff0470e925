/* PHP exports its globals for the sake of its extensions, so even a stripped one names them. Its version
 * comes from the first of its modules, which is the core. */
#include "record/attach/engine.h"

#include <errno.h>
#include <unistd.h>

#include "record/attach/dynamic_symbols.h"
#include "record/attach/gc_flag.h"
#include "sampling/procfs.h"

#if defined(__x86_64__)
#define OWN_INSTRUCTIONS SM_X86_64
#elif defined(__aarch64__)
#define OWN_INSTRUCTIONS SM_ARM64
#else
#define OWN_INSTRUCTIONS SM_OTHER_INSTRUCTIONS
#endif

enum { AUXV_BYTES = 1024, NAME_BYTES = 64 };

static sm_status fail_permission(pid_t pid, sm_error *error)
{
    sm_error_set(error, "no permission to read the memory of process %d; ", pid);
    if (geteuid() != 0)
        sm_error_append(error,
                        "run stackmill with sudo. Being the same user is not enough for a server that has "
                        "changed its user, or if kernel.yama.ptrace_scope is above 0. ");
    sm_error_append(error,
                    "%s a container, root needs CAP_SYS_PTRACE (docker run --cap-add SYS_PTRACE), or "
                    "attach from the host",
                    geteuid() != 0 ? "In" : "in");
    return SM_ERR_IO;
}

static sm_status fail_not_php(pid_t pid, int folder, sm_error *error)
{
    char bytes[NAME_BYTES];
    sm_slice name = sm_slice_trim(sm_procfs_read(folder, "comm", bytes, sizeof bytes));
    return sm_fail(
        error, SM_ERR_NOT_FOUND,
        "process %d (%.*s) is not PHP, nor is any process below it; `pgrep -a php` lists those that "
        "are. A PHP that is linked statically exports no symbols, and cannot be attached to",
        pid, SM_SLICE_ARGS(name));
}

/* False while PHP is starting or ending. */
static bool read_core_module(sm_engine *engine, const sm_dynamic_symbols *symbols, uint32_t *module_api)
{
    sm_memory *memory = symbols->memory;
    sm_guard *modules = &engine->guard;
    sm_address core, text;
    uint8_t is_zts;
    modules->at = sm_dynamic_symbols_find(symbols, "module_registry") + SM_ZEND_HASH_DATA_AT;
    if (!sm_memory_read_one(memory, modules->at, &modules->value, sizeof modules->value) ||
        !sm_memory_read_one(memory, modules->value, &core, sizeof core))
        return false;
    sm_memory_read reads[] = {{core + SM_ZEND_MODULE_API_AT, module_api, sizeof *module_api},
                              {core + SM_ZEND_MODULE_ZTS_AT, &is_zts, sizeof is_zts},
                              {core + SM_ZEND_MODULE_VERSION_AT, &text, sizeof text}};
    if (!sm_memory_read_all(memory, reads, SM_COUNT(reads)))
        return false;
    engine->is_zts = is_zts;
    return sm_memory_read_one(memory, text, engine->version_text, sizeof engine->version_text - 1) &&
           sm_is_digit(engine->version_text[0]);
}

/* 0 if there is no such variable. */
static uint64_t value_of(const sm_dynamic_symbols *symbols, const char *name, size_t size)
{
    uint64_t value = 0;
    return sm_memory_read_one(symbols->memory, sm_dynamic_symbols_find(symbols, name), &value, size) ? value
                                                                                                     : 0;
}

static sm_address find_globals(const sm_engine *engine, const sm_dynamic_symbols *symbols, const char *name,
                               const char *zts_name)
{
    return engine->is_zts ? value_of(symbols, zts_name, sizeof(size_t))
                          : sm_dynamic_symbols_find(symbols, name);
}

static bool find_variables(sm_engine *engine, const sm_dynamic_symbols *symbols)
{
    sm_address compiler = find_globals(engine, symbols, "compiler_globals", "compiler_globals_offset");
    sm_address sapi = find_globals(engine, symbols, "sapi_globals", "sapi_globals_offset");
    engine->executor_globals = find_globals(engine, symbols, "executor_globals", "executor_globals_offset");
    engine->executor_globals_id = (int32_t)value_of(symbols, "executor_globals_id", sizeof(int32_t));
    engine->in_compilation = compiler + SM_ZEND_IN_COMPILATION_AT;
    engine->request_time = sapi + SM_ZEND_REQUEST_TIME_AT;
    engine->frameless_functions = sm_dynamic_symbols_find(symbols, "zend_flf_functions");
    engine->gc_active =
        sm_gc_flag_find(symbols->memory, (sm_gc_getters){OWN_INSTRUCTIONS, engine->is_zts,
                                                         sm_dynamic_symbols_find(symbols, "gc_enabled"),
                                                         sm_dynamic_symbols_find(symbols, "gc_protected")});
    return compiler && sapi && engine->executor_globals;
}

sm_status sm_engine_find(sm_engine *engine, pid_t pid, int folder, sm_error *error)
{
    *engine = (sm_engine){.pid = pid};
    char bytes[AUXV_BYTES];
    sm_slice auxv = sm_procfs_read(folder, "auxv", bytes, sizeof bytes);
    sm_memory memory = {.pid = pid, .failure = auxv.size ? 0 : errno};
    if (sm_auxv_is_32_bit(auxv))
        return sm_fail(
            error, SM_ERR_FORMAT,
            "process %d is a 32-bit program, and only a 64-bit PHP can be sampled; run a 64-bit build", pid);
    sm_dynamic_symbols symbols;
    uint32_t module_api = 0;
    bool is_php = auxv.size && sm_dynamic_symbols_open(&symbols, &memory, auxv, "zend_execute");
    if (!is_php && (memory.failure == EPERM || memory.failure == EACCES))
        return fail_permission(pid, error);
    if (!is_php && memory.failure && memory.failure != EFAULT && memory.failure != ESRCH &&
        memory.failure != ENOENT)
        return sm_fail(error, SM_ERR_IO, "cannot read process %d: %s", pid, strerror(memory.failure));
    if (!is_php || !read_core_module(engine, &symbols, &module_api))
        return fail_not_php(pid, folder, error);
    engine->version = sm_php_version_find(module_api);
    if (!engine->version)
        return sm_fail(error, SM_ERR_FORMAT,
                       "process %d is PHP %s, and this stackmill can read only PHP " SM_PHP_VERSIONS
                       "; upgrade %s",
                       pid, engine->version_text, module_api < SM_OLDEST_MODULE_API ? "PHP" : "stackmill");
    return find_variables(engine, &symbols) ? SM_OK : fail_not_php(pid, folder, error);
}
