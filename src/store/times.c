/* Reading and printing times. */
#include "store/times.h"

#include <time.h>

#include "base/number.h"
#include "model/units.h"
#include "store/filter.h"

static bool parse_age(sm_slice text, int64_t *age_s)
{
    size_t digits = 0;
    while (digits < text.size && sm_is_digit(text.at[digits]))
        digits++;
    int64_t length_s = sm_unit_typed_ns(sm_slice_from(text, digits)) / SM_NS_PER_S;
    uint64_t count;
    return length_s && sm_parse_u64(sm_slice_head(text, digits), &count) &&
           !__builtin_mul_overflow(count, length_s, age_s);
}

/* A short bare number is more likely an age without its unit, or a date without its dashes. */
static bool parse_seconds(sm_slice text, int64_t *time_s)
{
    return (sm_slice_skip(&text, "@") || text.size == strlen("1772323200")) && sm_parse_i64(text, time_s);
}

static bool parse_date_as(const char *text, const char *format, int64_t *time_s)
{
    struct tm parts = {.tm_isdst = -1};
    const char *rest = strptime(text, format, &parts);
    bool is_local = rest && !*rest;
    if (rest && !is_local)
        rest = strptime(rest, " %z", &parts);
    if (!rest || *rest)
        return false;
    long east_s = parts.tm_gmtoff;
    int day = parts.tm_mday;
    *time_s = is_local ? mktime(&parts) : timegm(&parts) - east_s;
    return parts.tm_mday == day; /* 30 February has become a day in March */
}

static bool parse_date(sm_slice text, int64_t *time_s)
{
    static const char *const formats[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R",
                                          "%Y-%m-%d"};
    char copy[64] = "";
    if (text.size >= sizeof copy || text.size < sizeof "2026-3-1" - 1 || text.at[4] != '-')
        return false;
    memcpy(copy, text.at, text.size);
    for (size_t i = 0; i < SM_COUNT(formats); i++) {
        if (parse_date_as(copy, formats[i], time_s))
            return true;
    }
    return false;
}

sm_status sm_time_parse(sm_slice text, int64_t now_s, int64_t *time_s, sm_error *error)
{
    int64_t age_s = 0;
    if (sm_slice_is(text, "now") || parse_age(text, &age_s))
        *time_s = now_s - age_s;
    else if (!parse_seconds(text, time_s) && !parse_date(text, time_s))
        return sm_fail(
            error, SM_ERR_ARGUMENT,
            "'%.*s' is not a time; write an age such as 15m, 2h or 30d, or a date such as 2026-03-01 or "
            "2026-03-01T14:30Z",
            SM_SLICE_ARGS(text));
    *time_s = *time_s < 0 ? 0 : *time_s > SM_STORE_END_S ? SM_STORE_END_S : *time_s;
    return SM_OK;
}

void sm_time_print(sm_buffer *buffer, int64_t time_s)
{
    time_t time = time_s;
    struct tm parts;
    char text[40];
    sm_buffer_add(
        buffer,
        (sm_slice){text, gmtime_r(&time, &parts) ? strftime(text, sizeof text, "%FT%TZ", &parts) : 0});
}
