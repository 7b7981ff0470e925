/* Where this thread's VM is, and what it is doing between calls. */
#include "thread.h"

#include <php.h>

#include <Zend/zend_generators.h>
#include <stdatomic.h>

#include "fatal_error.h"
#include "lasting_memory.h"

#define SAME_PLACE(ours, theirs, field) \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, field), #theirs " has changed")
#define SAME_VALUE(name) _Static_assert(SM_ZEND_##name == ZEND_##name, #name " has changed")

_Static_assert(sizeof(void *) == sizeof(sm_address), "only 64-bit PHP is supported");
_Static_assert(offsetof(zend_executor_globals, current_execute_data) ==
                   offsetof(zend_executor_globals, vm_stack_top) + offsetof(sm_zend_vm, current_execute_data),
               "zend_executor_globals has changed");
_Static_assert(sizeof(sm_zend_op) == sizeof(zend_op) &&
                   sizeof(sm_zend_string) == offsetof(zend_string, val) &&
                   SM_ZEND_CALL_SLOTS == ZEND_CALL_FRAME_SLOT && SM_ZEND_SLOT_BYTES == sizeof(zval) &&
                   SM_ZEND_CLASS_NAME_AT == offsetof(zend_class_entry, name) &&
                   SM_ZEND_CLASS_METHODS_AT == offsetof(zend_class_entry, function_table) &&
                   sizeof(sm_zend_bucket) == sizeof(Bucket),
               "a size has changed");
SAME_PLACE(sm_zend_call, zend_execute_data, call);
SAME_PLACE(sm_zend_call, zend_execute_data, func);
SAME_PLACE(sm_zend_call, zend_execute_data, prev_execute_data);
SAME_PLACE(sm_zend_function, zend_op_array, function_name);
SAME_PLACE(sm_zend_function, zend_op_array, scope);
SAME_PLACE(sm_zend_function, zend_op_array, num_args);
SAME_PLACE(sm_zend_op, zend_op, result);
SAME_PLACE(sm_zend_op, zend_op, lineno);
SAME_PLACE(sm_zend_op, zend_op, opcode);
SAME_PLACE(sm_zend_table, HashTable, arData);
SAME_PLACE(sm_zend_table, HashTable, nNumUsed);
SAME_PLACE(sm_zend_bucket, Bucket, h);
SAME_VALUE(RETURN);
SAME_VALUE(ACC_CALL_VIA_TRAMPOLINE);
SAME_VALUE(ACC_CLOSURE);
SAME_VALUE(ACC_FAKE_CLOSURE);
SAME_VALUE(CALL_TOP);
SAME_VALUE(CALL_ALLOCATED);
SAME_VALUE(CALL_CLOSURE);
SAME_VALUE(CALL_GENERATOR);
SAME_VALUE(DO_FCALL);
SAME_VALUE(DO_ICALL);
SAME_VALUE(DO_FCALL_BY_NAME);
SAME_VALUE(INCLUDE_OR_EVAL);
SAME_VALUE(CHECK_UNDEF_ARGS);
#if PHP_VERSION_ID >= 80400
SAME_VALUE(FRAMELESS_ICALL_0);
SAME_VALUE(FRAMELESS_ICALL_3);
#endif

ZEND_TLS volatile sm_address activity_callers[SM_ZEND_ACTIVITIES];

ZEND_TLS uint64_t code_epoch = 1;
ZEND_TLS bool is_watched; /* some sampler has started in this request */

static atomic_bool needs_hooks;
static __typeof__(gc_collect_cycles) next_collect;
static __typeof__(zend_compile_file) next_compile_file;
static __typeof__(zend_compile_string) next_compile_string;

/* Activities nest. */
#define DURING(activity, statement)                                           \
    do {                                                                      \
        sm_address outer = activity_callers[activity];                        \
        activity_callers[activity] = (uintptr_t)EG(current_execute_data) + 1; \
        SM_ON_FATAL_ERROR(statement, activity_callers[activity] = outer);     \
        activity_callers[activity] = outer;                                   \
    } while (0)

static int on_collect(void)
{
    volatile int count = 0;
    DURING(SM_ZEND_GC, count = next_collect());
    return count;
}

static zend_never_inline zend_op_array *compile_watched(zend_file_handle *file, int type)
{
    zend_op_array *volatile code = NULL;
    DURING(SM_ZEND_COMPILE, code = next_compile_file(file, type));
    /* What OPcache has stored has no reference count, and is never freed. */
    code_epoch += code && code->refcount;
    sm_lasting_memory_note(code);
    return code;
}

/* MediaWiki includes a thousand files in a request. */
static zend_op_array *on_compile_file(zend_file_handle *file, int type)
{
    return is_watched ? compile_watched(file, type) : next_compile_file(file, type);
}

static zend_op_array *on_compile_string(zend_string *source, const char *name, zend_compile_position position)
{
    zend_op_array *volatile code = NULL;
    DURING(SM_ZEND_COMPILE, code = next_compile_string(source, name, position));
    code_epoch++;
    return code;
}

/* Not before the first request: OPcache hooks the compiler after every module has started, and its optimiser
 * and cache must be within our hook. */
static void add_hooks(void)
{
    next_collect = gc_collect_cycles;
    next_compile_file = zend_compile_file;
    next_compile_string = zend_compile_string;
    atomic_thread_fence(memory_order_release);
    gc_collect_cycles = on_collect;
    zend_compile_file = on_compile_file;
    zend_compile_string = on_compile_string;
}

void sm_thread_startup(void)
{
    needs_hooks = true;
}

void sm_thread_shutdown(void)
{
    if (gc_collect_cycles == on_collect)
        gc_collect_cycles = next_collect;
    if (zend_compile_file == on_compile_file)
        zend_compile_file = next_compile_file;
    if (zend_compile_string == on_compile_string)
        zend_compile_string = next_compile_string;
}

void sm_thread_begin_request(void)
{
    if (needs_hooks && atomic_exchange(&needs_hooks, false))
        add_hooks();
    is_watched = false;
    sm_lasting_memory_begin_request();
    sm_lasting_memory_add(&EG(vm_stack_top), sizeof(sm_zend_vm));
    sm_lasting_memory_add(activity_callers, sizeof activity_callers);
}

static sm_zend_thread describe(void)
{
    return (sm_zend_thread)
    {
        .layout = SM_ZEND_LAYOUT_OF_HEADERS,
        .executor_globals = (uintptr_t)&EG(vm_stack_top) - offsetof(zend_executor_globals, vm_stack_top),
#if PHP_VERSION_ID >= 80400
        .frameless_functions = (uintptr_t)zend_flf_functions,
#endif
        .activity_callers = (uintptr_t)activity_callers
    };
}

sm_zend_thread sm_thread_for_helper(void)
{
    const zend_execute_data *call = EG(current_execute_data);
    while (call && !(call->func && ZEND_USER_CODE(call->func->type)))
        call = call->prev_execute_data;
    sm_lasting_memory_note(call ? &call->func->op_array : NULL);
    is_watched = true;
    sm_zend_thread thread = describe();
    thread.interrupt = &EG(vm_interrupt);
    thread.memory = (sm_memory){.pid = getpid(), .mapped = sm_lasting_memory()};
    return thread;
}

sm_zend_thread sm_thread_for_itself(const sm_zend_thread *like)
{
    sm_zend_thread thread = describe();
    static const sm_mapped_memory everything = {{{1, UINT64_MAX}}, 1};
    thread.memory.mapped = &everything;
    thread.is_paused = true;
    thread.code_epoch = next_compile_file ? code_epoch : 0;
    thread.root = like ? like->root : NULL;
    thread.marks = like ? like->marks : NULL;
    return thread;
}
