/* The clock is read after the name and the stack, so a span's time is the built-in's own. */
#include "span.h"

#include "../auto/run.h"

ZEND_TLS struct {
    sm_buffer text;
    sm_span_kind kind;
} name;

sm_buffer *sm_span_name(sm_span_kind kind)
{
    name.kind = kind;
    name.text.status = SM_OK;
    sm_span_name_begin(&name.text, kind);
    return &name.text;
}

sm_span_log *sm_span_log_lock(void)
{
    sm_php_run *run = sm_request_run();
    if (run)
        pthread_mutex_lock(&run->sampler.lock);
    return run ? &run->spans : NULL;
}

void sm_span_log_unlock(void)
{
    pthread_mutex_unlock(&sm_request_run()->sampler.lock);
}

sm_span_id sm_span_begin(unsigned roles)
{
    sm_span_log *log = sm_span_log_lock();
    sm_open_span span = {name.kind, .roles = roles};
    sm_span_id id = {0};
    if (!log)
        return id;
    /* The walker itself finds the frame of stackmill_span(). */
    sm_slice text = name.kind == SM_SPAN_OWN ? SM_SLICE("") : sm_buffer_slice(&name.text);
    if (!sm_php_run_walk_here(sm_request_run(), &span.stack)) {
        span.began_ns = sm_clock_now_ns(SM_CLOCK_WALL);
        id = sm_span_log_begin(log, span, text, (uintptr_t)EG(current_execute_data));
    }
    sm_span_log_unlock();
    return id;
}

void sm_span_end(sm_span_id id)
{
    uint64_t now_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    sm_span_log *log = sm_span_log_lock();
    if (log) {
        sm_span_log_end(log, id, now_ns, -1);
        sm_span_log_unlock();
    }
}

void sm_span_around(unsigned roles, zif_handler handler, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_span_id id = sm_span_begin(roles);
    SM_IN_SPAN(id, handler(INTERNAL_FUNCTION_PARAM_PASSTHRU));
    sm_span_end(id);
}

/* Only this thread changes the marks. */
bool sm_span_is_running_here(void)
{
    const sm_php_run *run = sm_request_run();
    const sm_zend_marks *marks = run ? &run->spans.marks : &(sm_zend_marks){0};
    return marks->count && marks->at[marks->count - 1].call == (uintptr_t)EG(current_execute_data);
}

void sm_span_end_request(void)
{
    sm_buffer_fini(&name.text);
}
