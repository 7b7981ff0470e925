/* PHP makes a call in tens of nanoseconds, and a system call takes hundreds. So the top of the VM's stack is
 * copied in one piece, together with the pointer to the innermost call. The rest changes slowly. */
#include "sampling/zend_calls.h"

#include <string.h>

enum {
    CACHE_LINE_BYTES = 64,
    NEAR_BYTES = 512,  /* on each side of the innermost call: its callers, and its temporaries */
    SLACK_BYTES = 4096 /* by which the stack may have grown since the last copy */
};

static sm_memory_read plan_window(sm_zend_window *window, sm_address_range range)
{
    window->range = range;
    return (sm_memory_read){range.begin, window->bytes, range.end - range.begin};
}

/* The part of the VM's stack page around an address; empty if that is elsewhere, as a generator is. */
static sm_address_range around(const sm_zend_vm *vm, sm_address at, size_t below, size_t above)
{
    if (at < vm->vm_stack || at > vm->vm_stack_end)
        return (sm_address_range){0};
    return (sm_address_range){at - vm->vm_stack > below ? at - below : vm->vm_stack,
                              vm->vm_stack_end - at > above ? at + above : vm->vm_stack_end};
}

/* Reads `top`, and then the pointers into it. */
static bool read_vm(sm_zend_calls *calls, sm_zend_thread *thread, sm_address_range top)
{
    uint8_t flags[SM_ZEND_ACTIVITIES] = {0};
    memset(calls->activity_callers, 0, sizeof calls->activity_callers);
    sm_memory_read reads[3 + SM_ZEND_ACTIVITIES] = {
        plan_window(&calls->top, top),
        {thread->executor_globals + thread->layout.vm_stack_top, &calls->vm, sizeof calls->vm},
        {thread->activity_callers, calls->activity_callers,
         thread->activity_callers ? sizeof calls->activity_callers : 0}};
    for (size_t i = 0; i < SM_ZEND_ACTIVITIES; i++)
        reads[3 + i] = (sm_memory_read){thread->activity_flags[i], &flags[i], thread->activity_flags[i] != 0};
    if (!sm_memory_read_all(&thread->memory, reads, SM_COUNT(reads)))
        return false;
    for (size_t i = 0; i < SM_ZEND_ACTIVITIES; i++)
        calls->activity_callers[i] |= flags[i] ? calls->vm.current_execute_data + 1 : 0;
    return true;
}

static sm_address_range guess_top(const sm_zend_vm *vm)
{
    return around(vm, vm->vm_stack_top, SM_ZEND_WINDOW_BYTES - SLACK_BYTES, SLACK_BYTES);
}

/* A read from another core stalls the thread at its next call or return, and so moves what a later read sees.
 * Asking for the place of the last copy first keeps short functions' shares true (bench/php-truth). */
static void prefetch_calls(sm_address last)
{
    for (sm_address offset = 0; offset <= NEAR_BYTES + CACHE_LINE_BYTES; offset += CACHE_LINE_BYTES) {
        __builtin_prefetch(sm_memory_in_place(last - NEAR_BYTES + offset));
    }
}

static sm_status copy_top(sm_zend_calls *calls, sm_zend_thread *thread)
{
    const sm_zend_vm *vm = &calls->vm;
    sm_memory *memory = &thread->memory;
    bool is_remote = !sm_memory_is_mapped(memory, thread->executor_globals + thread->layout.vm_stack_top, 1);
    if (!is_remote && !thread->is_paused)
        prefetch_calls(vm->current_execute_data);
    /* The page that was the top may have been freed. */
    if (!(is_remote && vm->current_execute_data && read_vm(calls, thread, guess_top(vm))) &&
        !read_vm(calls, thread, (sm_address_range){0}))
        return SM_ERR_IO;
    sm_address_range near = around(vm, vm->current_execute_data, NEAR_BYTES, NEAR_BYTES);
    if (near.begin == near.end || thread->is_paused ||
        sm_range_holds(calls->top.range, near.begin, near.end - near.begin))
        return SM_OK;
    if (is_remote)
        return read_vm(calls, thread, guess_top(vm)) ? SM_OK : SM_ERR_FORMAT;
    sm_memory_read read = plan_window(&calls->top, near);
    return sm_memory_read_all(memory, &read, 1) ? SM_OK : SM_ERR_FORMAT;
}

bool sm_zend_calls_read(sm_zend_calls *calls, sm_memory *memory, sm_address from, void *to, size_t size)
{
    const sm_zend_window *window = &calls->top;
    if (!sm_range_holds(window->range, from, size)) {
        if (sm_memory_is_mapped(memory, from, size))
            return sm_memory_read_one(memory, from, to, size);
        window = &calls->page;
    }
    if (!sm_range_holds(window->range, from, size)) {
        /* Callers lie below their callees, so what precedes a call in its page is wanted next. */
        sm_address_range range = {from - from % SM_MEMORY_PAGE_BYTES, from + size};
        sm_memory_read read = plan_window(&calls->page, range);
        if (range.end < from || !sm_memory_read_all(memory, &read, 1)) {
            calls->page.range = (sm_address_range){0};
            return false;
        }
    }
    memcpy(to, window->bytes + (from - window->range.begin), size);
    return true;
}

static inline sm_status add_call(sm_zend_calls *calls, sm_zend_thread *thread, sm_address at)
{
    SM_TRY(SM_VEC_RESERVE(&calls->list, calls->list.count + 1));
    sm_zend_call_copy *copy = &calls->list.at[calls->list.count];
    copy->at = at;
    if (thread->is_paused) {
        copy->call = *(const sm_zend_call *)sm_memory_in_place(at);
        /* PHP leaves a built-in's opline as it finds it. */
        const sm_zend_function *function = sm_memory_in_place(copy->call.func);
        if (function && function->type == SM_ZEND_INTERNAL_FUNCTION)
            copy->call.opline = 0;
    } else if (at % sizeof(sm_address) ||
               !sm_zend_calls_read(calls, &thread->memory, at, &copy->call, sizeof copy->call)) {
        return SM_ERR_FORMAT;
    }
    calls->list.count++;
    return SM_OK;
}

/* Brent's cycle detection: a chain that is read while it changes can lead back into itself. */
typedef struct cycle_detector {
    sm_address mark;
    size_t steps;
} cycle_detector;

static bool is_cycle(cycle_detector *test, sm_address at)
{
    if (at == test->mark)
        return true;
    test->steps++;
    test->mark = test->steps & (test->steps - 1) ? test->mark : at;
    return false;
}

/* They are linked from the outermost inwards, and the last is running and so listed already. */
static sm_status add_delegators(sm_zend_calls *calls, sm_zend_thread *thread, sm_address generator)
{
    sm_zend_call_list *list = &calls->list;
    size_t low = list->count;
    for (cycle_detector test = {0};;) {
        sm_address call, parent;
        sm_memory_read reads[] = {{generator + thread->layout.generator_execute_data, &call, sizeof call},
                                  {generator + thread->layout.generator_parent, &parent, sizeof parent}};
        if (is_cycle(&test, generator) || !sm_memory_read_all(&thread->memory, reads, SM_COUNT(reads)))
            return SM_ERR_FORMAT;
        if (!parent || !call)
            break;
        SM_TRY(add_call(calls, thread, call));
        generator = parent;
    }
    for (size_t high = list->count; low + 1 < high; low++, high--) {
        sm_zend_call_copy outer = list->at[low];
        list->at[low] = list->at[high - 1];
        list->at[high - 1] = outer;
    }
    return SM_OK;
}

sm_status sm_zend_calls_copy(sm_zend_calls *calls, sm_zend_thread *thread, size_t limit, bool adds_delegators)
{
    if (!calls->top.bytes) {
        calls->top.bytes = malloc(SM_ZEND_WINDOW_BYTES + SM_MEMORY_PAGE_BYTES + sizeof(sm_zend_call));
        if (!calls->top.bytes)
            return SM_ERR_MEMORY;
        calls->page.bytes = calls->top.bytes + SM_ZEND_WINDOW_BYTES;
    }
    calls->list.count = 0;
    calls->page.range = (sm_address_range){0};
    SM_TRY(copy_top(calls, thread));
    sm_address at = calls->vm.current_execute_data;
    for (cycle_detector test = {0}; at && limit; limit--) {
        if (is_cycle(&test, at))
            return SM_ERR_FORMAT;
        SM_TRY(add_call(calls, thread, at));
        const sm_zend_call *call = &calls->list.at[calls->list.count - 1].call;
        at = call->prev_execute_data;
        if (call->func)
            continue;
        calls->list.count--;
        if (adds_delegators && (call->info & SM_ZEND_TYPE_MASK) == SM_ZEND_IS_OBJECT)
            SM_TRY(add_delegators(calls, thread, call->object));
    }
    calls->is_cut = at != 0;
    return SM_OK;
}

void sm_zend_calls_fini(sm_zend_calls *calls)
{
    SM_VEC_FINI(&calls->list);
    free(calls->top.bytes);
}
