/* Drawing a list of boxes as an interactive SVG. The picture is complete without its script.
 *
 *     <g data-box="depth start width unseen characters"><title>name
 * (details)</title><rect/><text/></g>
 *
 * web/svg/flame.ts zooms by the exact numbers, and finds the name as the first `characters` of the title. */
#include "render/flame/svg.h"

#include "base/number.h"
#include "base/text.h"
#include "render/short_name.h"

extern const char sm_embedded_flame_css[], sm_embedded_flame_js[];

enum { LABEL_INSET_PX = 3 };

typedef struct painter {
    const sm_flame_picture *picture;
    const sm_flame_style *style;
    sm_buffer *svg;
    sm_buffer scratch, name;
    double scale; /* pixels for one of the boxes' unit */
    uint32_t rows;
    int64_t boxes_top_px, bar_top_px, height_px;
} painter;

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

/* Appends text that is valid in an element and between double quotes. A parser gives back one character for
 * each that sm_text_next() finds. XML cannot hold them all: a control character becomes its symbol (U+2400
 * onwards), and an invalid byte, U+FFFE or U+FFFF becomes the replacement character. */
static void add_xml(sm_buffer *buffer, sm_slice text)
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

/* An estimate for viewers that run no script; the script measures. `context` is an sm_font, so that this can
 * serve in an sm_ruler. */
static double text_width_px(const void *context, sm_slice text)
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

/* Appends ` name="12.34"`. This runs several times for each box, where printf would take most of the time. */
static void add_length(sm_buffer *svg, const char *name, double px)
{
    int64_t hundredths = (int64_t)(px * 100 + 0.5);
    sm_buffer_char(svg, ' ');
    sm_buffer_text(svg, name);
    sm_buffer_text(svg, "=\"");
    sm_buffer_i64(svg, hundredths / 100);
    char fraction[] = {'.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10)};
    sm_buffer_add(svg, (sm_slice){fraction, hundredths % 100 ? sizeof fraction : 0});
    sm_buffer_char(svg, '"');
}

static void add_fill(sm_buffer *svg, uint32_t color)
{
    char digits[6];
    for (size_t i = sizeof digits; i--; color >>= 4)
        digits[i] = "0123456789abcdef"[color & 15];
    sm_buffer_text(svg, " fill=\"#");
    sm_buffer_add(svg, (sm_slice){digits, sizeof digits});
    sm_buffer_char(svg, '"');
}

static void add_attribute(sm_buffer *svg, const char *name, const char *text)
{
    sm_buffer_printf(svg, " %s=\"", name);
    add_xml(svg, sm_slice_of(text));
    sm_buffer_char(svg, '"');
}

static double inner_width_px(const sm_flame_style *style)
{
    return style->width_px - 2 * SM_FLAME_MARGIN_PX;
}

/* Draws one centred line below `*top_px`, in smaller type if it would not fit, and moves past it. */
static void add_heading(const painter *p, sm_buffer *svg, const char *kind, sm_slice text, double scale,
                        double *top_px)
{
    sm_font font = p->style->font;
    font.size_px *= scale;
    double excess = text_width_px(&font, text) / inner_width_px(p->style);
    *top_px += font.size_px * 1.4;
    sm_buffer_printf(svg, "<text class=\"%s\" text-anchor=\"middle\"", kind);
    add_length(svg, "x", p->style->width_px / 2.0);
    add_length(svg, "y", *top_px);
    add_length(svg, "font-size", excess > 1 ? font.size_px / excess : font.size_px);
    sm_buffer_char(svg, '>');
    add_xml(svg, text);
    sm_buffer_text(svg, "</text>\n");
}

/* Draws the headings into `scratch`, since their height decides the picture's, which comes before them. */
static void plan_page(painter *p)
{
    const sm_flame_style *style = p->style;
    double top_px = 4;
    add_heading(p, &p->scratch, "title", sm_slice_of(style->title), 1.4, &top_px);
    if (style->subtitle)
        add_heading(p, &p->scratch, "subtitle", sm_slice_of(style->subtitle), 1.05, &top_px);
    for (sm_slice notes = p->picture->notes, note; notes.size && sm_slice_next(&notes, '\n', &note);)
        add_heading(p, &p->scratch, "note", note, 0.9, &top_px);

    for (size_t i = 0; i < p->picture->count; i++) {
        if (p->picture->boxes[i].depth >= p->rows)
            p->rows = p->picture->boxes[i].depth + 1;
    }
    p->scale = inner_width_px(style) / (double)p->picture->span;
    p->boxes_top_px = (int64_t)(top_px + style->font.size_px);
    p->bar_top_px = p->boxes_top_px + (int64_t)p->rows * style->row_px + 4;
    p->height_px = p->bar_top_px + (int64_t)(style->font.size_px * 4.25);
}

static void open_page(painter *p)
{
    const sm_flame_style *style = p->style;
    sm_buffer *svg = p->svg;
    sm_buffer_printf(svg,
                     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
                     "width=\"%u\" height=\"%lld\" viewBox=\"0 0 %u %lld\"",
                     style->width_px, (long long)p->height_px, style->width_px, (long long)p->height_px);
    add_attribute(svg, "font-family", style->font.family);
    add_length(svg, "font-size", style->font.size_px);
    sm_buffer_text(svg, ">\n");
    if (style->description) {
        sm_buffer_text(svg, "<desc>");
        add_xml(svg, sm_slice_of(style->description));
        sm_buffer_text(svg, "</desc>\n");
    }
    sm_buffer_printf(
        svg,
        "<style><![CDATA[\n%s]]></style>\n<linearGradient id=\"background\" x2=\"0\" y2=\"1\">"
        "<stop offset=\"0\" stop-color=\"#%06x\"/><stop offset=\"1\" stop-color=\"#%06x\"/>"
        "</linearGradient>\n<rect width=\"100%%\" height=\"100%%\" fill=\"url(#background)\"/>\n",
        sm_embedded_flame_css, style->background.top, style->background.bottom);
    bool dark = (style->background.top >> 8 & 255) < 128;
    sm_buffer_printf(svg, "<g id=\"headings\" fill=\"%s\">\n", dark ? "#eee" : "#222");
    sm_buffer_add(svg, sm_buffer_slice(&p->scratch));
    sm_buffer_text(svg, "<text id=\"hint\" class=\"note\" text-anchor=\"middle\"");
    add_length(svg, "x", style->width_px / 2.0);
    add_length(svg, "y", (double)(p->bar_top_px + p->height_px) / 2);
    sm_buffer_text(svg, ">Open in a browser to zoom and search</text>\n</g>\n<g id=\"frames\"");
    sm_buffer_printf(svg, " data-span=\"%lld\" data-margin=\"%d\" data-inset=\"%d\" data-bar=\"%lld\"",
                     (long long)p->picture->span, SM_FLAME_MARGIN_PX, LABEL_INSET_PX,
                     (long long)p->bar_top_px);
    add_attribute(svg, "data-name-type", style->name_type);
    sm_buffer_text(svg, ">\n");
}

static int64_t count_characters(sm_slice text)
{
    int64_t count = 0;
    for (uint32_t code; text.size; count++) {
        if ((unsigned char)text.at[0] < 0x80)
            text = sm_slice_from(text, 1);
        else
            sm_text_next(&text, &code);
    }
    return count;
}

/* Opens the box's group and gives it its title. Returns the name as the title has it. */
static sm_slice open_box(painter *p, const sm_flame_box *box)
{
    sm_buffer *svg = p->svg;
    sm_slice name = box->name;
    if (name.size > SM_FLAME_NAME_BYTES) {
        p->name.count = 0;
        sm_buffer_short_name(&p->name, name, SM_FLAME_NAME_BYTES, sm_byte_ruler);
        name = sm_buffer_slice(&p->name);
    }
    const int64_t numbers[] = {box->depth, box->start, box->width, box->unseen, count_characters(name)};
    sm_buffer_text(svg, box->is_stand_in ? "<g class=\"stand-in\" data-box=" : "<g data-box=");
    for (size_t i = 0; i < SM_COUNT(numbers); i++) {
        sm_buffer_char(svg, i ? ' ' : '"');
        sm_buffer_i64(svg, numbers[i]);
    }
    sm_buffer_text(svg, "\"><title>");
    add_xml(svg, name);
    sm_buffer_text(svg, " (");
    p->scratch.count = 0;
    p->picture->describe(p->picture->context, box, &p->scratch);
    add_xml(svg, sm_buffer_slice(&p->scratch));
    sm_buffer_text(svg, ")</title>");
    return name;
}

static void draw_box(painter *p, const sm_flame_box *box)
{
    const sm_flame_style *style = p->style;
    sm_buffer *svg = p->svg;
    int64_t row = style->icicle ? box->depth : p->rows - 1 - box->depth;
    double x = SM_FLAME_MARGIN_PX + (double)box->start * p->scale, width = (double)box->width * p->scale;
    double y = (double)(p->boxes_top_px + row * style->row_px), height = style->row_px - (style->row_px > 2);

    sm_slice name = open_box(p, box);
    sm_buffer_text(svg, "<rect");
    add_length(svg, "x", x);
    add_length(svg, "y", y);
    add_length(svg, "width", width);
    add_length(svg, "height", height);
    add_fill(svg, box->color);
    if (box->is_outlined)
        sm_buffer_text(svg, " stroke=\"#333\" stroke-width=\"0.75\" stroke-dasharray=\"3 2\"");
    sm_buffer_text(svg, "/>");

    double room_px = width - 2 * LABEL_INSET_PX;
    if (room_px >= 2 * style->font.size_px && height >= 0.75 * style->font.size_px) {
        sm_buffer_text(svg, "<text");
        add_length(svg, "x", x + LABEL_INSET_PX);
        add_length(svg, "y", y + height / 2 + style->font.size_px / 3);
        sm_buffer_char(svg, '>');
        p->scratch.count = 0;
        sm_buffer_short_name(&p->scratch, name, room_px, (sm_ruler){text_width_px, &style->font});
        add_xml(svg, sm_buffer_slice(&p->scratch));
        sm_buffer_text(svg, "</text>");
    }
    sm_buffer_text(svg, "</g>\n");
}

static sm_status draw(painter *p, sm_output *output, sm_error *error)
{
    plan_page(p);
    open_page(p);
    for (size_t i = 0; i < p->picture->count; i++) {
        draw_box(p, &p->picture->boxes[i]);
        SM_TRY(sm_output_spill(output, error));
    }
    SM_TRY(p->scratch.status);
    SM_TRY(p->name.status);
    sm_buffer_printf(p->svg, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", sm_embedded_flame_js);
    return sm_output_spill(output, error);
}

sm_status sm_flame_draw(const sm_flame_picture *picture, const sm_flame_style *style, sm_output *output,
                        sm_error *error)
{
    painter p = {.picture = picture, .style = style, .svg = &output->text};
    sm_status status = draw(&p, output, error);
    sm_buffer_fini(&p.scratch);
    sm_buffer_fini(&p.name);
    return status;
}
