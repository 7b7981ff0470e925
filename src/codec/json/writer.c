/* Writing JSON. */
#include "codec/json/writer.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

void sm_json_string(sm_buffer *buffer, sm_slice text)
{
    sm_buffer_char(buffer, '"');
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && is_plain(text.at[plain]))
            plain++;
        sm_buffer_add(buffer, sm_slice_head(text, plain));
        text = sm_slice_from(text, plain);
        if (!text.size)
            break;
        uint32_t code;
        sm_slice character = sm_text_next(&text, &code);
        if (code == '"' || code == '\\')
            sm_buffer_char(buffer, '\\');
        if (code < ' ' || (code >= 0x7f && code < 0xa0))
            sm_buffer_printf(buffer, "\\u%04x", code);
        else
            sm_buffer_add(buffer, character);
    }
    sm_buffer_char(buffer, '"');
}

static void end_line_if_asked(sm_json_writer *json)
{
    if (json->starts_line)
        sm_buffer_char(json->text, '\n');
    json->starts_line = false;
}

static inline void begin_value(sm_json_writer *json, const char *key)
{
    if (json->follows_value)
        sm_buffer_add(json->text, (sm_slice){", ", json->is_spaced && !json->starts_line ? 2 : 1});
    end_line_if_asked(json);
    if (key) {
        sm_json_string(json->text, sm_slice_of(key));
        sm_buffer_add(json->text, (sm_slice){": ", json->is_spaced ? 2 : 1});
    }
    json->follows_value = true;
}

void sm_json_open(sm_json_writer *json, const char *key, char bracket)
{
    begin_value(json, key);
    sm_buffer_char(json->text, bracket);
    json->follows_value = false;
}

void sm_json_close(sm_json_writer *json, char bracket)
{
    end_line_if_asked(json);
    sm_buffer_char(json->text, bracket);
    json->follows_value = true;
}

void sm_json_put_text(sm_json_writer *json, const char *key, sm_slice text)
{
    begin_value(json, key);
    sm_json_string(json->text, text);
}

void sm_json_put_text_if_any(sm_json_writer *json, const char *key, sm_slice text)
{
    if (text.size)
        sm_json_put_text(json, key, text);
    else
        sm_json_put_null(json, key);
}

void sm_json_put_quotient(sm_json_writer *json, const char *key, int64_t value, int64_t divisor)
{
    begin_value(json, key);
    if (divisor)
        sm_buffer_quotient(json->text, value, divisor);
    else
        sm_buffer_text(json->text, "null");
}

void sm_json_put_bool(sm_json_writer *json, const char *key, bool value)
{
    sm_json_put_raw(json, key, sm_slice_of(value ? "true" : "false"));
}

void sm_json_put_raw(sm_json_writer *json, const char *key, sm_slice text)
{
    begin_value(json, key);
    sm_buffer_add(json->text, text);
}

void sm_json_optional(sm_buffer *buffer, sm_slice text)
{
    if (text.size)
        sm_json_string(buffer, text);
    else
        sm_buffer_text(buffer, "null");
}

void sm_json_damage(sm_buffer *buffer, const sm_profile *profile)
{
    const char *separator = "";
    sm_buffer_char(buffer, '[');
    for (size_t i = 0; i < profile->damage.count; i++) {
        const sm_damage *damage = &profile->damage.at[i];
        uint64_t count = sm_profile_damage_count(profile, i);
        if (!count)
            continue;
        sm_buffer_printf(buffer, "%s{\"kind\": ", separator);
        sm_json_string(buffer, sm_profile_text(profile, damage->kind));
        sm_buffer_printf(buffer, ", \"count\": %" PRIu64 "}", count);
        separator = ", ";
    }
    sm_buffer_char(buffer, ']');
}
