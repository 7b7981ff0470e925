/* Pieces of JSON text. */
#include "codec/json/writer.h"

#include <inttypes.h>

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
