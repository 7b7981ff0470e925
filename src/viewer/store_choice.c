/* The parameters that choose profiles from a store. */
#include <inttypes.h>
#include <time.h>

#include "store/terms.h"
#include "store/times.h"
#include "viewer/store_browser.h"

enum { MS_PER_S = 1000, MAX_LABELS = 200 };

int64_t sm_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MS_PER_S + now.tv_nsec / (SM_NS_PER_S / MS_PER_S);
}

static sm_status set_terms(sm_choice *choice, sm_side side, sm_slice terms, sm_error *error)
{
    sm_store_filter trial = SM_STORE_EVERYTHING;
    sm_status status = sm_store_filter_narrow(&trial, terms, choice->now_s, error);
    sm_store_filter_fini(&trial);
    SM_TRY(status);
    sm_buffer_add(&choice->terms[side], terms);
    sm_buffer_string(&choice->terms[side]);
    return choice->terms[side].status;
}

sm_status sm_choice_parse(sm_choice *choice, const sm_choice_texts *texts, int64_t now_s, sm_error *error)
{
    *choice = (sm_choice){SM_STORE_EVERYTHING, .now_s = now_s};
    sm_store_filter *filter = &choice->filter;
    if (texts->service.size)
        filter->service = texts->service;
    if (texts->since.size)
        SM_TRY(sm_time_parse(texts->since, now_s, &filter->since_s, error));
    if (texts->until.size)
        SM_TRY(sm_time_parse(texts->until, now_s, &filter->until_s, error));
    if (filter->since_s > filter->until_s)
        return sm_fail(error, SM_ERR_ARGUMENT, "since must not be later than until");
    for (size_t i = 0; i < texts->labels.count; i++)
        SM_TRY(sm_store_filter_label(filter, texts->labels.at[i], error));
    choice->is_diff = texts->before.size || texts->after.size;
    if (!choice->is_diff)
        return SM_OK;
    if (!texts->before.size || !texts->after.size)
        return sm_fail(error, SM_ERR_ARGUMENT, "a comparison needs both sides, before and after");
    SM_TRY(set_terms(choice, SM_BEFORE, texts->before, error));
    return set_terms(choice, SM_AFTER, texts->after, error);
}

static sm_status compare_with_previous(sm_choice *choice, sm_error *error)
{
    sm_store_filter *filter = &choice->filter;
    int64_t since = filter->since_s,
            until = filter->until_s == SM_STORE_END_S ? choice->now_s : filter->until_s;
    if (choice->is_diff)
        return sm_fail(error, SM_ERR_ARGUMENT, "previous cannot be given with before and after");
    if (!since || since >= until)
        return sm_fail(error, SM_ERR_ARGUMENT, "to compare a range with the one before it, choose a range");
    int64_t edges[] = {since > until - since ? since - (until - since) : 0, since, filter->until_s};
    choice->is_diff = true;
    filter->since_s = edges[0];
    for (sm_side side = 0; side < SM_SIDES; side++) {
        sm_buffer_printf(&choice->terms[side], "@%" PRId64 "..@%" PRId64, edges[side], edges[side + 1]);
        sm_buffer_string(&choice->terms[side]);
        SM_TRY(choice->terms[side].status);
    }
    return SM_OK;
}

/* A request that names no service starts from the command line's choice. */
static sm_status read_texts(sm_choice_texts *texts, sm_request *request)
{
    const sm_choice_texts *start = &request->site->shelf->start;
    SM_TRY(sm_request_text(request, "service", &texts->service));
    bool inherits = !texts->service.size;
    if (inherits)
        *texts = (sm_choice_texts){start->service, start->since, start->until, .before = start->before,
                                   start->after};
    SM_TRY(sm_request_text(request, "since", &texts->since));
    SM_TRY(sm_request_text(request, "until", &texts->until));
    SM_TRY(sm_request_text(request, "before", &texts->before));
    SM_TRY(sm_request_text(request, "after", &texts->after));
    for (size_t i = 0;; i++) {
        sm_slice label = {0};
        SM_TRY(sm_request_nth_text(request, "label", i, &label));
        if (!label.size)
            break;
        if (i == MAX_LABELS)
            return sm_fail(&request->error, SM_ERR_ARGUMENT, "label can be given at most %d times",
                           MAX_LABELS);
        SM_TRY(SM_VEC_PUSH(&texts->labels, label));
    }
    inherits &= !texts->labels.count;
    for (size_t i = 0; inherits && i < start->labels.count; i++)
        SM_TRY(SM_VEC_PUSH(&texts->labels, start->labels.at[i]));
    return SM_OK;
}

sm_status sm_choice_read(sm_choice *choice, sm_request *request)
{
    *choice = (sm_choice){0};
    int64_t as_of_ms = 0;
    bool previous = false;
    SM_TRY(sm_request_integer(request, "as_of", 1, SM_STORE_END_S * MS_PER_S - 1, &as_of_ms));
    SM_TRY(sm_request_flag(request, "previous", &previous));
    sm_choice_texts texts = {0};
    sm_status status = read_texts(&texts, request);
    if (!status)
        status = sm_choice_parse(choice, &texts, (as_of_ms ? as_of_ms : sm_clock_ms()) / MS_PER_S,
                                 &request->error);
    SM_VEC_FINI(&texts.labels);
    SM_TRY(status);
    choice->stamp = as_of_ms ? as_of_ms : --request->site->last_own_stamp;
    return previous ? compare_with_previous(choice, &request->error) : SM_OK;
}

void sm_choice_fini(sm_choice *choice)
{
    sm_store_filter_fini(&choice->filter);
    for (sm_side side = 0; side < SM_SIDES; side++)
        sm_buffer_fini(&choice->terms[side]);
}
