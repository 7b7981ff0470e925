/* `[http]` through curl_multi. A transfer is counted where it is added, and lasts as long as curl says. The
 * time for which PHP waits is shared among the transfers that were under way, where it waits.
 *
 * Only the application may read which transfers have ended. But curl brings the total time of all the others
 * up to date in each curl_multi_exec(), so a wait is settled after the next of those. */
#include "../timer.h"
#include "curl.h"
#include "object_notes.h"
#include "span.h"
#include "spans.h"

enum { INFO_TOTAL_TIME_US = 0x600000 + 50, NS_PER_US = 1000 };

typedef struct transfer {
    sm_object_ref multi, easy;
    sm_span_id span;
    zend_long total_us;
    bool has_begun, is_under_way;
} transfer;

ZEND_TLS struct {
    SM_VEC(transfer) transfers;
    SM_VEC(sm_span_id) under_way; /* scratch */
    sm_span_id wait;              /* a paused one, of this multi handle */
    const zend_object *waiter;
} self;

static zend_long read_total_us(zend_object *easy)
{
    zval total;
    sm_curl_get_info(easy, INFO_TOTAL_TIME_US, &total);
    return Z_TYPE(total) == IS_LONG ? Z_LVAL(total) : 0;
}

static void settle_wait(sm_span_log *log)
{
    self.under_way.count = 0;
    for (const transfer *t = self.transfers.at; t < self.transfers.at + self.transfers.count; t++) {
        if (t->multi.object == self.waiter && t->is_under_way)
            (void)SM_VEC_PUSH(&self.under_way, t->span);
    }
    sm_span_log_share(log, self.wait, self.under_way.at, self.under_way.count);
    self.wait = (sm_span_id){0};
}

/* Ends the transfers of a multi handle, or just one of them; and any whose handles have gone. */
static void end_transfers(const zend_object *multi, const zend_object *easy)
{
    sm_span_log *log = self.transfers.count ? sm_span_log_lock() : NULL;
    size_t kept = 0;
    if (log && self.wait.began_ns && (!easy || self.waiter == multi))
        settle_wait(log);
    for (const transfer *t = self.transfers.at; log && t < self.transfers.at + self.transfers.count; t++) {
        bool goes_on = sm_object_is_alive(t->multi) && sm_object_is_alive(t->easy) &&
                       sm_span_log_is_open(log, t->span) &&
                       (t->multi.object != multi || (easy && t->easy.object != easy));
        if (goes_on)
            self.transfers.at[kept++] = *t;
        else if (t->has_begun)
            sm_span_log_end(log, t->span, 0, t->total_us * NS_PER_US);
        else
            sm_span_log_cancel(log, t->span);
    }
    self.transfers.count = kept;
    if (log)
        sm_span_log_unlock();
}

static void add(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (!sm_spans_are_on() || Z_TYPE_P(return_value) != IS_LONG || Z_LVAL_P(return_value))
        return;
    zend_object *multi = sm_object_of(sm_argument(execute_data, 0)),
                *easy = sm_object_of(sm_argument(execute_data, 1));
    if (SM_VEC_RESERVE(&self.transfers, self.transfers.count + 1) || !sm_curl_name_span(easy))
        return;
    sm_span_id span = sm_span_begin(SM_SPAN_COUNTED);
    self.transfers.at[self.transfers.count++] = (transfer){sm_object_ref_of(multi), sm_object_ref_of(easy),
                                                           span, read_total_us(easy), .is_under_way = true};
}

/* Until it is settled, a wait goes by the name of one transfer. Returns whether there was any. */
static bool wait(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS, sm_span_id *id)
{
    const zend_object *multi = sm_object_of(sm_argument(execute_data, 0));
    const transfer *named = NULL;
    for (size_t i = 0; sm_spans_are_on() && i < self.transfers.count && !(named && named->is_under_way);
         i++) {
        const transfer *t = &self.transfers.at[i];
        named = t->multi.object == multi && sm_object_is_alive(t->easy) ? t : named;
    }
    if (!named || !sm_curl_name_span(named->easy.object)) {
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return false;
    }
    sm_span_id own = *id = sm_span_begin(SM_SPAN_TIMED);
    SM_IN_SPAN(own, wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU));
    uint64_t now_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    sm_span_log *log = sm_span_log_lock();
    if (log) {
        sm_span_log_pause(log, own, now_ns);
        sm_span_log_unlock();
    }
    return true;
}

/* Settles the wait before, and makes this one the next. */
static void pass_wait(const zend_object *multi, sm_span_id id)
{
    sm_span_log *log = sm_span_log_lock();
    if (log) {
        settle_wait(log);
        sm_span_log_unlock();
    }
    self.wait = id;
    self.waiter = multi;
}

static void select_sockets(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_span_id id;
    if (wait(wrapped, INTERNAL_FUNCTION_PARAM_PASSTHRU, &id))
        pass_wait(sm_object_of(sm_argument(execute_data, 0)), id);
}

static void perform(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_span_id id;
    if (!wait(wrapped, INTERNAL_FUNCTION_PARAM_PASSTHRU, &id))
        return;
    const zend_object *multi = sm_object_of(sm_argument(execute_data, 0));
    for (transfer *t = self.transfers.at; t < self.transfers.at + self.transfers.count; t++) {
        if (t->multi.object != multi || !sm_object_is_alive(t->easy))
            continue;
        zend_long total_us = read_total_us(t->easy.object);
        t->has_begun |= t->is_under_way = total_us != t->total_us;
        t->total_us = total_us;
    }
    pass_wait(multi, id);
    pass_wait(multi, (sm_span_id){0});
    const zval *running = sm_argument(execute_data, 1);
    if (Z_TYPE_P(running) == IS_LONG && !Z_LVAL_P(running))
        end_transfers(multi, NULL);
}

static void read_news(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    const zval *easy = Z_TYPE_P(return_value) == IS_ARRAY
                           ? zend_hash_str_find(Z_ARRVAL_P(return_value), ZEND_STRL("handle"))
                           : NULL;
    if (easy)
        end_transfers(sm_object_of(sm_argument(execute_data, 0)), sm_object_of(easy));
}

/* Without a second argument, it is all of them. */
static void take_out(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    end_transfers(sm_object_of(sm_argument(execute_data, 0)), sm_object_of(sm_argument(execute_data, 1)));
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* It may have the place of one that has gone. */
static void init(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    end_transfers(sm_object_of(return_value), NULL);
}

void sm_curl_multi_wrap(void)
{
    static const sm_wrapper wrappers[] = {{"curl_multi_init", .call = init},
                                          {"curl_multi_add_handle", .call = add},
                                          {"curl_multi_select", .call = select_sockets},
                                          {"curl_multi_exec", .call = perform},
                                          {"curl_multi_info_read", .call = read_news},
                                          {"curl_multi_remove_handle curl_multi_close", .call = take_out}};
    sm_wrap(wrappers, SM_COUNT(wrappers));
}

void sm_curl_multi_end_request(void)
{
    SM_VEC_FINI(&self.transfers);
    SM_VEC_FINI(&self.under_way);
    self.wait = (sm_span_id){0};
}
