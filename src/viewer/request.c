/* Typed, bounded parameters, and the pieces that replies share. */
#include "viewer/request.h"

#include <inttypes.h>
#include <stdio.h>

#include "render/short_name.h"

static sm_status read_nth(sm_request *request, const char *name, size_t nth, const char **value)
{
    sm_slice text;
    if (!request->lookup(request->connection, name, nth, &text) || !text.size)
        return SM_OK;
    if (text.size > SM_MAX_PARAMETER_BYTES || memchr(text.at, '\0', text.size))
        return sm_fail(&request->query.user.error, SM_ERR_ARGUMENT,
                       "%s must be text of at most %d bytes, without NUL", name, SM_MAX_PARAMETER_BYTES);
    *value = text.at;
    return SM_OK;
}

sm_status sm_request_text(sm_request *request, const char *name, const char **value)
{
    return read_nth(request, name, 0, value);
}

sm_status sm_request_texts(sm_request *request, const char *name, sm_words *values)
{
    for (size_t nth = 0;; nth++) {
        const char *text = NULL;
        SM_TRY(read_nth(request, name, nth, &text));
        if (!text)
            return SM_OK;
        if (nth == SM_MAX_REPEATS)
            return sm_fail(&request->query.user.error, SM_ERR_ARGUMENT, "%s can be given at most %d times",
                           name, SM_MAX_REPEATS);
        SM_TRY(SM_VEC_PUSH(values, text));
    }
}

sm_status sm_request_integer(sm_request *request, const char *name, int64_t least, int64_t most,
                             int64_t *value)
{
    const char *text = NULL;
    int64_t number;
    SM_TRY(sm_request_text(request, name, &text));
    if (!text)
        return SM_OK;
    if (!sm_parse_i64(sm_slice_of(text), &number) || number < least || number > most)
        return sm_fail(&request->query.user.error, SM_ERR_ARGUMENT,
                       "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name, least,
                       most, text);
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
    const char *text = NULL;
    SM_TRY(sm_request_text(request, name, &text));
    if (!text)
        return SM_OK;
    sm_error reason;
    sm_error_set(&reason, "%s must be one of", name);
    for (size_t i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *value = i;
            return SM_OK;
        }
        sm_error_append(&reason, " %s,", choices[i]);
    }
    return sm_fail(&request->query.user.error, SM_ERR_ARGUMENT, "%s not '%s'", reason.message, text);
}

static sm_status read_ids(sm_request *request, sm_frame_rule rule)
{
    char name[16];
    sm_words texts = {0};
    snprintf(name, sizeof name, "%s_id", sm_frame_rule_names[rule]);
    sm_status status = sm_request_texts(request, name, &texts);
    for (size_t i = 0; !status && i < texts.count; i++) {
        int64_t id;
        status = sm_parse_i64(sm_slice_of(texts.at[i]), &id)
                     ? SM_VEC_PUSH(&request->frames.ids[rule], id)
                     : sm_fail(&request->query.user.error, SM_ERR_ARGUMENT,
                               "%s must be a function's id, not '%s'", name, texts.at[i]);
    }
    SM_VEC_FINI(&texts);
    return status;
}

sm_status sm_request_select(sm_request *request, bool needs_events)
{
    sm_query_options options = {.range = {false, INT64_MIN, INT64_MAX}, .needs_events = needs_events};
    sm_time_range *range = &options.range;
    SM_TRY(sm_request_text(request, "metric", &options.metric));
    SM_TRY(sm_request_text(request, "where", &options.where));
    SM_TRY(sm_request_integer(request, "from", -INT64_MAX, INT64_MAX, &range->from_ns));
    SM_TRY(sm_request_integer(request, "to", -INT64_MAX, INT64_MAX, &range->to_ns));
    if (range->from_ns > range->to_ns)
        return sm_fail(&request->query.user.error, SM_ERR_ARGUMENT, "from must not be later than to");
    range->is_set = range->from_ns != INT64_MIN || range->to_ns != INT64_MAX;
    for (sm_frame_rule rule = 0; rule < SM_FRAME_RULES; rule++) {
        SM_TRY(sm_request_texts(request, sm_frame_rule_names[rule], &request->frames.patterns[rule]));
        SM_TRY(read_ids(request, rule));
    }
    options.frames = request->frames;
    return sm_query_begin(&request->query, request->dataset, &options);
}

void sm_reply_measure(sm_json_writer *json, const sm_measure *measure, const int64_t *total)
{
    sm_json_put_measure(json, measure, total);
    sm_json_put_dimension(json, measure->unit);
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

sm_slice sm_reply_name(sm_request *request, sm_slice name, size_t max_bytes)
{
    if (name.size <= max_bytes)
        return name;
    request->scratch.count = 0;
    sm_buffer_short_name(&request->scratch, name, (double)max_bytes, sm_byte_ruler);
    return sm_buffer_slice(&request->scratch);
}

void sm_reply_functions(sm_request *request, const sm_groups *functions, const uint32_t *rows, size_t count,
                        const char *first_name, size_t max_name_bytes)
{
    sm_json_writer *json = &request->json;
    for (int are_groups = 0; are_groups <= 1; are_groups++) {
        sm_json_open(json, are_groups ? "groups" : "names", '[');
        sm_json_put_text(json, NULL, sm_slice_of(are_groups ? "" : first_name));
        for (size_t i = 0; i < count && request->reply.count <= SM_MAX_REPLY_BYTES; i++) {
            sm_slice text = are_groups ? sm_groups_family(functions, rows[i]) : functions->shown[rows[i]];
            sm_json_put_text(json, NULL, sm_reply_name(request, text, max_name_bytes));
        }
        sm_json_close(json, ']');
    }
    sm_json_open(json, "function_ids", '[');
    sm_json_put_integer(json, NULL, 0);
    for (size_t i = 0; i < count; i++)
        sm_json_put_integer(
            json, NULL,
            rows[i] ? sm_profile_public_id(functions->profile, functions->rows.at[rows[i]].function) : 0);
    sm_json_close(json, ']');
}
