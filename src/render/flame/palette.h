/* Colours for flame graphs, as 0xRRGGBB. They have flamegraph.pl's names and meanings. */
#ifndef SM_RENDER_FLAME_PALETTE_H
#define SM_RENDER_FLAME_PALETTE_H

#include <stdint.h>

#include "base/slice.h"

typedef enum sm_palette {
    /* One range of colours each. */
    SM_PALETTE_HOT,
    SM_PALETTE_MEM,
    SM_PALETTE_IO,
    SM_PALETTE_RED,
    SM_PALETTE_GREEN,
    SM_PALETTE_BLUE,
    SM_PALETTE_AQUA,
    SM_PALETTE_YELLOW,
    SM_PALETTE_PURPLE,
    SM_PALETTE_ORANGE,
    /* These choose among the ranges above. */
    SM_PALETTE_WAKEUP,
    SM_PALETTE_CHAIN,
    SM_PALETTE_JAVA,
    SM_PALETTE_JS,
    SM_PALETTE_PERL
} sm_palette;

extern const char *const sm_palette_names[]; /* by sm_palette; ends with NULL */

/* The same name always gets the same colour, light enough to carry black text. */
uint32_t sm_palette_color(sm_palette palette, sm_slice name);

/* A palette of one range that cannot be taken for any colour of this one. */
sm_palette sm_palette_contrast(sm_palette palette);

/* The name without a mark such as _[k], if the palette tells kinds of code apart. */
sm_slice sm_palette_unmarked(sm_palette palette, sm_slice name);

typedef struct sm_background {
    uint32_t top, bottom;
} sm_background;

sm_background sm_palette_background(sm_palette palette);

/* Reads "yellow", "blue", "green", "grey" or "#rrggbb". */
bool sm_background_parse(sm_slice text, sm_background *background);

#endif
