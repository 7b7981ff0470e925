/* Colours for flame graphs. A name's hash picks a place in a range of hues, and a shade. */
#include "render/flame/palette.h"

#include "base/hash.h"
#include "base/number.h"

const char *const sm_palette_names[] = {"hot",  "mem",    "io",     "red",    "green",  "blue",
                                        "aqua", "yellow", "purple", "orange", "wakeup", "chain",
                                        "java", "js",     "perl",   NULL};

static const uint32_t ranges[][2] = {
    [SM_PALETTE_HOT] = {0xee5a32, 0xf9cb38},    [SM_PALETTE_MEM] = {0x58c83c, 0x2cd0b4},
    [SM_PALETTE_IO] = {0x8888e8, 0x84b4f4},     [SM_PALETTE_RED] = {0xe85454, 0xfa8878},
    [SM_PALETTE_GREEN] = {0x44bc50, 0x84e468},  [SM_PALETTE_BLUE] = {0x6488f0, 0x84b4fc},
    [SM_PALETTE_AQUA] = {0x38b4bc, 0x68dcd4},   [SM_PALETTE_YELLOW] = {0xc8b834, 0xecdc4c},
    [SM_PALETTE_PURPLE] = {0xac74dc, 0xdc94ec}, [SM_PALETTE_ORANGE] = {0xe47c14, 0xfca434}};

enum { SEPARATOR_COLOR = 0xb0b0b0 };

static bool holds(sm_slice name, const char *part)
{
    return sm_slice_find(name, part) != NULL;
}

static bool in_java_package(sm_slice name)
{
    static const char *const packages[] = {"java/", "javax/", "jdk/", "sun/", "com/", "org/", "net/", "io/"};
    sm_slice_skip(&name, "L");
    for (size_t i = 0; i < SM_COUNT(packages); i++) {
        if (sm_slice_starts(name, packages[i]))
            return true;
    }
    return false;
}

static sm_palette native_range(sm_slice name)
{
    if (sm_slice_ends(name, "_[k]"))
        return SM_PALETTE_ORANGE;
    return holds(name, "::") ? SM_PALETTE_YELLOW : SM_PALETTE_RED;
}

static sm_palette java_range(sm_slice name)
{
    if (sm_slice_ends(name, "_[i]"))
        return SM_PALETTE_AQUA;
    /* perf-map-agent writes "Class;::method", and folding turns the semicolon into a colon. */
    bool java = sm_slice_ends(name, "_[j]") || in_java_package(name) || holds(name, ":::");
    return java ? SM_PALETTE_GREEN : native_range(name);
}

static sm_palette js_range(sm_slice name)
{
    const char *path = sm_slice_find(name, "/");
    if (sm_slice_ends(name, "_[j]"))
        return path ? SM_PALETTE_GREEN : SM_PALETTE_AQUA;
    if (holds(name, "::"))
        return SM_PALETTE_YELLOW;
    if (sm_slice_is(name, " ") || (path && holds(sm_slice_between(path, sm_slice_end(name)), ".js")))
        return SM_PALETTE_GREEN;
    return holds(name, ":") ? SM_PALETTE_AQUA : native_range(name);
}

static sm_palette choose_range(sm_palette palette, sm_slice name)
{
    switch (palette) {
    case SM_PALETTE_WAKEUP:
        return SM_PALETTE_AQUA;
    case SM_PALETTE_CHAIN:
        return sm_slice_ends(name, "_[w]") ? SM_PALETTE_AQUA : SM_PALETTE_BLUE;
    case SM_PALETTE_JAVA:
        return java_range(name);
    case SM_PALETTE_JS:
        return js_range(name);
    case SM_PALETTE_PERL:
        return !holds(name, "::") && (holds(name, "Perl") || holds(name, ".pl")) ? SM_PALETTE_GREEN
                                                                                 : native_range(name);
    default:
        return palette;
    }
}

/* Goes `part` 255ths of the way from one colour to another. */
static uint32_t blend(uint32_t from, uint32_t to, uint32_t part)
{
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8)
        color |= ((from >> shift & 255) * (255 - part) + (to >> shift & 255) * part) / 255 << shift;
    return color;
}

uint32_t sm_palette_color(sm_palette palette, sm_slice name)
{
    if (sm_slice_is(name, "-") || sm_slice_is(name, "--"))
        return SEPARATOR_COLOR;
    const uint32_t *range = ranges[choose_range(palette, name)];
    uint64_t hash = sm_hash_bytes(name.at, name.size);
    return blend(blend(range[0], range[1], hash & 255), 0xffffff, hash >> 8 & 63);
}

static bool is_cold(sm_palette palette)
{
    return palette == SM_PALETTE_IO || palette == SM_PALETTE_WAKEUP || palette == SM_PALETTE_CHAIN;
}

sm_palette sm_palette_contrast(sm_palette palette)
{
    bool bluish = is_cold(palette) || palette == SM_PALETTE_BLUE || palette == SM_PALETTE_AQUA ||
                  palette == SM_PALETTE_PURPLE;
    return bluish ? SM_PALETTE_ORANGE : SM_PALETTE_BLUE;
}

sm_slice sm_palette_unmarked(sm_palette palette, sm_slice name)
{
    bool marked =
        palette >= SM_PALETTE_CHAIN && (sm_slice_ends(name, "_[k]") || sm_slice_ends(name, "_[j]") ||
                                        sm_slice_ends(name, "_[i]") || sm_slice_ends(name, "_[w]"));
    return marked ? sm_slice_head(name, name.size - strlen("_[k]")) : name;
}

enum { YELLOW, BLUE, GREEN, GREY };

static const struct {
    const char *name;
    sm_background colors;
} backgrounds[] = {[YELLOW] = {"yellow", {0xfdfdfb, 0xfbf5dc}},
                   [BLUE] = {"blue", {0xfcfcfe, 0xe6eafc}},
                   [GREEN] = {"green", {0xfbfdfb, 0xe4f5e4}},
                   [GREY] = {"grey", {0xfcfcfc, 0xececec}}};

sm_background sm_palette_background(sm_palette palette)
{
    if (palette >= SM_PALETTE_RED && palette <= SM_PALETTE_ORANGE)
        return backgrounds[GREY].colors;
    return backgrounds[palette == SM_PALETTE_MEM ? GREEN : is_cold(palette) ? BLUE : YELLOW].colors;
}

bool sm_background_parse(sm_slice text, sm_background *background)
{
    for (size_t i = 0; i < SM_COUNT(backgrounds); i++) {
        if (sm_slice_is(text, backgrounds[i].name)) {
            *background = backgrounds[i].colors;
            return true;
        }
    }
    uint64_t color;
    if (!sm_slice_skip(&text, "#") || text.size != 6 || !sm_parse_hex(text, &color))
        return false;
    *background = (sm_background){(uint32_t)color, (uint32_t)color};
    return true;
}
