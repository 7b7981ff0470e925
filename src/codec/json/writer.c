/* Writing JSON. */
#include "codec/json/writer.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* Bytes that are not UTF-8 become U+FFFD. */
static void add_string(sm_buffer *buffer, sm_slice text)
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

static inline void begin_value(sm_json_writer *json, const char *key)
{
    enum { MAX_QUICK_KEY = 32 };
    if (!sm_buffer_room(json->text, MAX_QUICK_KEY + sizeof ", \"\": "))
        return;
    char *at = json->text->at + json->text->count;
    if (json->follows_value)
        *at++ = ',';
    if (json->starts_line || (json->follows_value && json->is_spaced))
        *at++ = json->starts_line ? '\n' : ' ';
    json->starts_line = false;
    json->follows_value = true;
    json->text->count = (size_t)(at - json->text->at);
    if (!key)
        return;
    /* Hot: an export has several keys for each call, and those are short words in lower case. */
    size_t size = 0;
    for (; size < MAX_QUICK_KEY && (unsigned char)(key[size] - 'a') < 26; size++)
        at[size + 1] = key[size];
    if (key[size]) {
        add_string(json->text, sm_slice_of(key));
        sm_buffer_text(json->text, json->is_spaced ? ": " : ":");
        return;
    }
    at[0] = at[size + 1] = '"';
    at[size + 2] = ':';
    at[size + 3] = ' ';
    json->text->count += size + 3 + json->is_spaced;
}

void sm_json_open(sm_json_writer *json, const char *key, char bracket)
{
    begin_value(json, key);
    sm_buffer_char(json->text, bracket);
    json->follows_value = false;
}

void sm_json_close(sm_json_writer *json, char bracket)
{
    if (json->starts_line)
        sm_buffer_char(json->text, '\n');
    json->starts_line = false;
    sm_buffer_char(json->text, bracket);
    json->follows_value = true;
}

void sm_json_put_text(sm_json_writer *json, const char *key, sm_slice text)
{
    begin_value(json, key);
    add_string(json->text, text);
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
