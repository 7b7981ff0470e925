/* Typed, bounded parameters, and the pieces that replies share. */
#include <inttypes.h>

#include "codec/json/writer.h"
#include "viewer/api.h"

sm_status sm_request_nth_text(sm_request *request, const char *name, size_t nth, sm_slice *value)
{
    sm_slice text;
    if (!request->lookup(request->connection, name, nth, &text) || !text.size)
        return SM_OK;
    if (text.size > SM_MAX_PARAMETER_BYTES || memchr(text.at, '\0', text.size))
        return sm_fail(&request->error, SM_ERR_ARGUMENT, "%s must be text of at most %d bytes, without NUL",
                       name, SM_MAX_PARAMETER_BYTES);
    *value = text;
    return SM_OK;
}

sm_status sm_request_text(sm_request *request, const char *name, sm_slice *value)
{
    return sm_request_nth_text(request, name, 0, value);
}

sm_status sm_request_integer(sm_request *request, const char *name, int64_t least, int64_t most,
                             int64_t *value)
{
    sm_slice text = {0};
    int64_t number;
    SM_TRY(sm_request_text(request, name, &text));
    if (!text.size)
        return SM_OK;
    if (!sm_parse_i64(text, &number) || number < least || number > most)
        return sm_fail(&request->error, SM_ERR_ARGUMENT,
                       "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name, least,
                       most, text.at);
    *value = number;
    return SM_OK;
}

sm_status sm_request_flag(sm_request *request, const char *name, bool *value)
{
    int64_t number = *value;
    SM_TRY(sm_request_integer(request, name, 0, 1, &number));
    *value = number;
    return SM_OK;
}

sm_status sm_request_choice(sm_request *request, const char *name, const char *const *choices, size_t *value)
{
    sm_slice text = {0};
    SM_TRY(sm_request_text(request, name, &text));
    if (!text.size)
        return SM_OK;
    sm_error reason;
    sm_error_set(&reason, "%s must be one of", name);
    for (size_t i = 0; choices[i]; i++) {
        if (sm_slice_is(text, choices[i])) {
            *value = i;
            return SM_OK;
        }
        sm_error_append(&reason, " %s,", choices[i]);
    }
    return sm_fail(&request->error, SM_ERR_ARGUMENT, "%s not '%s'", reason.message, text.at);
}

void sm_reply_amount(sm_buffer *reply, const sm_profile *profile, sm_metric_id metric, int64_t value)
{
    sm_buffer_quotient(reply, value, sm_metric_measure(profile, metric).divisor);
}

void sm_reply_measure_as(sm_buffer *reply, const sm_measure *measure, int64_t total)
{
    sm_buffer_text(reply, "\"metric\":");
    sm_json_string(reply, measure->name);
    sm_buffer_text(reply, ",\"unit\":");
    sm_json_string(reply, measure->unit);
    sm_reply_member(reply, "total", total, measure->divisor);
    sm_buffer_printf(reply, ",\"estimated\":%s", measure->estimated ? "true" : "false");
}

void sm_reply_measure(sm_request *request, int64_t total, bool estimated)
{
    sm_measure measure = sm_metric_measure(request->scope.profile, request->scope.metric);
    measure.estimated = estimated;
    sm_reply_measure_as(&request->reply, &measure, total);
}

void sm_reply_member(sm_buffer *reply, const char *key, int64_t value, int64_t divisor)
{
    sm_buffer_printf(reply, ",\"%s\":%s", key, divisor ? "" : "null");
    if (divisor)
        sm_buffer_quotient(reply, value, divisor);
}

void sm_reply_comma(sm_buffer *reply)
{
    if (reply->count && reply->at[reply->count - 1] != '[')
        sm_buffer_char(reply, ',');
}

sm_slice sm_reply_clip(sm_slice text)
{
    if (text.size <= SM_MAX_NAME_BYTES)
        return text;
    size_t size = SM_MAX_NAME_BYTES;
    while (size > SM_MAX_NAME_BYTES - 3 && (text.at[size] & 0xc0) == 0x80)
        size--;
    return sm_slice_head(text, size);
}
