/* Errors are noted as they happen: a shutdown function can clear the last one, or raise another. */
#include "outcome.h"

#include <php.h>

#include <Zend/zend_exceptions.h>
#include <Zend/zend_observer.h>

#include "../server.h"
#include "../timer.h"
#include "base/slice.h"

#define NS_PER_MINUTE UINT64_C(60000000000)

ZEND_TLS _Atomic sm_outcome *watched;

static void (*next_throw_hook)(zend_object *exception);

const char *sm_outcome_name(sm_outcome outcome)
{
    static const char *const names[] = {"ok", "exception", "fatal", "timeout", "memory_limit", "killed"};
    return names[outcome];
}

static void note(sm_outcome outcome)
{
    if (watched && !*watched)
        *watched = outcome;
}

static void on_error(int type, zend_string *file, uint32_t line, zend_string *message)
{
    (void)file, (void)line;
    if (!(type & (E_ERROR | E_CORE_ERROR | E_COMPILE_ERROR | E_PARSE)))
        return;
    sm_slice text = {ZSTR_VAL(message), ZSTR_LEN(message)};
    note(sm_slice_starts(text, "Uncaught ")                ? SM_OUTCOME_EXCEPTION
         : sm_slice_starts(text, "Maximum execution time") ? SM_OUTCOME_TIMEOUT
         : sm_slice_starts(text, "Allowed memory size")    ? SM_OUTCOME_MEMORY_LIMIT
                                                           : SM_OUTCOME_FATAL);
}

/* `op` is the first of a try's catch clauses. Each names its class, and then has that in lower case. */
static bool clauses_catch(const zend_op *op, const zend_class_entry *thrown)
{
    for (; op->opcode == ZEND_CATCH; op = OP_JMP_ADDR(op, op->op2)) {
        const zend_class_entry *class =
            zend_hash_find_ptr(EG(class_table), Z_STR_P(RT_CONSTANT(op, op->op1) + 1));
        if (class && instanceof_function(thrown, class))
            return true;
        if (op->extended_value & ZEND_LAST_CATCH)
            return false;
    }
    return true;
}

/* When in doubt, as within `yield from`, it says yes. */
static bool will_be_caught(const zend_class_entry *thrown)
{
    for (const zend_execute_data *call = EG(current_execute_data); call; call = call->prev_execute_data) {
        if (!call->func)
            return true;
        const zend_op_array *code = &call->func->op_array;
        if (!ZEND_USER_CODE(code->type) || !code->last_try_catch)
            continue;
        uintptr_t at = ((uintptr_t)call->opline - (uintptr_t)code->opcodes) / sizeof(zend_op);
        if (at >= code->last)
            return true;
        for (int i = 0; i < code->last_try_catch; i++) {
            const zend_try_catch_element *block = &code->try_catch_array[i];
            if (at >= block->try_op && at < block->catch_op &&
                clauses_catch(code->opcodes + block->catch_op, thrown))
                return true;
        }
    }
    return false;
}

/* An exception that goes to set_exception_handler() raises no error, and PHP has no hook for it. */
static void on_throw(zend_object *exception)
{
    if (watched && exception && !Z_ISUNDEF(EG(user_exception_handler)) &&
        instanceof_function(exception->ce, zend_ce_throwable) && !will_be_caught(exception->ce))
        note(SM_OUTCOME_EXCEPTION);
    if (next_throw_hook)
        next_throw_hook(exception);
}

void sm_outcome_startup(void)
{
    zend_observer_error_register(on_error);
    next_throw_hook = zend_throw_exception_hook;
    zend_throw_exception_hook = on_throw;
}

void sm_outcome_shutdown(void)
{
    if (zend_throw_exception_hook == on_throw)
        zend_throw_exception_hook = next_throw_hook;
}

void sm_outcome_watch(_Atomic sm_outcome *outcome)
{
    /* These are fatal only if no handler took them, and only then are they the last error. */
    if (!outcome && PG(last_error_message) && PG(last_error_type) & (E_USER_ERROR | E_RECOVERABLE_ERROR))
        note(SM_OUTCOME_FATAL);
    watched = outcome;
}

/* A token bucket that holds a minute's worth, kept as the time at which it will be full again. */
bool sm_outcome_may_keep_failure(unsigned long per_minute)
{
    _Atomic uint64_t *shared = &sm_server_shared()->failures_paid_until_ns;
    uint64_t now_ns = sm_clock_now_ns(SM_CLOCK_WALL), until_ns = *shared;
    while (per_minute) {
        uint64_t next_ns = MAX(until_ns, now_ns) + NS_PER_MINUTE / per_minute;
        if (next_ns > now_ns + NS_PER_MINUTE)
            break;
        if (atomic_compare_exchange_weak(shared, &until_ns, next_ns))
            return true;
    }
    return false;
}
