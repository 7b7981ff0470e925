/* Arbitrary bytes as XML text. */
#include "render/flame/xml.h"

#include "base/text.h"

/* White space is escaped too, since parsers normalise it. */
static const char *const references[] = {
    ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;", ['"'] = "&quot;",
    ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;"};

static const char *reference(uint32_t code)
{
    return code < SM_COUNT(references) ? references[code] : NULL;
}

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x80 && !reference(byte);
}

static void add_special(sm_buffer *buffer, sm_slice *text)
{
    uint32_t code;
    sm_slice character = sm_text_next(text, &code);
    if (reference(code)) {
        sm_buffer_text(buffer, reference(code));
    } else if (code < 0x20) {
        sm_buffer_text(buffer, "\xe2\x90");
        sm_buffer_char(buffer, (char)(0x80 + code));
    } else {
        sm_buffer_add(buffer, code == 0xfffe || code == 0xffff ? SM_SLICE("\xef\xbf\xbd") : character);
    }
}

void sm_buffer_xml(sm_buffer *buffer, sm_slice text)
{
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && is_plain((unsigned char)text.at[plain]))
            plain++;
        sm_buffer_add(buffer, sm_slice_head(text, plain));
        text = sm_slice_from(text, plain);
        if (text.size)
            add_special(buffer, &text);
    }
}
