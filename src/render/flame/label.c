/* Shortening a name for its box. */
#include "render/flame/label.h"

#include "base/text.h"
#include "render/flame/xml.h"

#define ELLIPSIS SM_SLICE("\xe2\x80\xa6")

size_t sm_label_prefix(sm_slice name)
{
    size_t prefix = 0;
    for (size_t i = 0; i + 1 < name.size; i++) {
        char c = name.at[i];
        bool letter = (unsigned char)((c | 0x20) - 'a') < 26;
        /* "kworker/0:1" is a name of its own. */
        if ((c == '\\' || c == '/') && !sm_is_digit(name.at[i + 1]))
            prefix = i + 1;
        else if (!letter && !sm_is_digit(c) && c != '_' && c != '.' && c != '-')
            break;
    }
    return prefix;
}

/* As a part of the font's size. The classes follow Verdana and DejaVu Sans, erring on the wide side. */
static double advance(const sm_font *font, uint32_t code)
{
    enum { FIRST_WIDE = 0x1100, FIRST_EMOJI = 0x1f000 };
    if (code < ' ' || code >= FIRST_WIDE)
        return code >= FIRST_EMOJI ? 1.3 : 1;
    if (font->advance > 0)
        return font->advance;
    if (code >= 0x80)
        return 0.72;
    if (strchr("ijl'", (int)code))
        return 0.29;
    if (strchr(" !\"(),-./:;IJ[\\]frt|", (int)code))
        return 0.42;
    if (strchr("%@MWm", (int)code))
        return 0.98;
    if (strchr("#&+<=>^w~", (int)code))
        return 0.83;
    return code >= 'A' && code <= 'Z' ? 0.71 : 0.61;
}

double sm_label_width_px(const sm_font *font, sm_slice text)
{
    double width = 0;
    while (text.size) {
        uint32_t code;
        sm_text_next(&text, &code);
        width += advance(font, code);
    }
    return width * font->size_px;
}

/* The longest start of the text that fits. */
static sm_slice fitting(const sm_font *font, sm_slice text, double room_px)
{
    for (sm_slice rest = text; rest.size;) {
        const char *before = rest.at;
        uint32_t code;
        sm_text_next(&rest, &code);
        room_px -= advance(font, code) * font->size_px;
        if (room_px < 0)
            return sm_slice_between(text.at, before);
    }
    return text;
}

void sm_buffer_label(sm_buffer *buffer, const sm_font *font, sm_slice name, double room_px)
{
    if (fitting(font, name, room_px).size < name.size)
        name = sm_slice_from(name, sm_label_prefix(name));
    if (fitting(font, name, room_px).size == name.size) {
        sm_buffer_xml(buffer, name);
        return;
    }
    sm_buffer_xml(buffer, fitting(font, name, room_px - sm_label_width_px(font, ELLIPSIS)));
    sm_buffer_add(buffer, ELLIPSIS);
}
