/* The width of a label's text. */
#include "render/flame/label.h"

#include "base/text.h"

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

double sm_label_width_px(const void *context, sm_slice text)
{
    const sm_font *font = context;
    double width = 0;
    while (text.size) {
        uint32_t code;
        sm_text_next(&text, &code);
        width += advance(font, code);
    }
    return width * font->size_px;
}
