/* The options of `flame`, in the form that options.h describes. They are flamegraph.pl's. */
#ifndef SM_CLI_FLAME_OPTIONS_H
#define SM_CLI_FLAME_OPTIONS_H

/* clang-format off */
#define SM_FLAME_OPTIONS(X) \
    X(FLAMECHART, 0, "flamechart", NULL, "Keep the order in time, from left to right") \
    X(REVERSE, 0, "reverse", NULL, "The same as --invert") \
    X(INVERTED, 0, "inverted", NULL, "Draw icicles, with the root at the top") \
    X(TITLE, 0, "title", "TEXT", "The title") \
    X(SUBTITLE, 0, "subtitle", "TEXT", "A line under the title") \
    X(NOTES, 0, "notes", "TEXT", "A description to keep in the file, unseen") \
    X(WIDTH, 0, "width", "PIXELS", "The picture's width (1200)") \
    X(HEIGHT, 0, "height", "PIXELS", "The height of each frame (16)") \
    X(MINWIDTH, 0, "minwidth", "N[%]", "Leave out narrower frames; pixels, or a share of the whole (0.1)") \
    X(COUNTNAME, 0, "countname", "TEXT", "What to call the values, in place of their unit") \
    X(NAMETYPE, 0, "nametype", "TEXT", "What to call a name (Function:)") \
    X(FACTOR, 0, "factor", "N", "Multiply the values shown") \
    X(TOTAL, 0, "total", "N", "The value of the full width, to draw several graphs to one scale") \
    X(COLORS, 0, "colors", "PALETTE", \
      "hot, mem, io, wakeup, chain, java, js, perl, red, green, blue, aqua, yellow, purple or orange") \
    X(COLOR, 0, "color", "PALETTE", NULL) \
    X(BGCOLORS, 0, "bgcolors", "COLOR", "The background: yellow, blue, green, grey or #rrggbb") \
    X(BGCOLOR, 0, "bgcolor", "COLOR", NULL) \
    X(HASH, 0, "hash", NULL, "Changes nothing: a name always has the same colour") \
    X(CP, 0, "cp", NULL, NULL) \
    X(RANDOM, 0, "random", NULL, NULL) \
    X(FONTTYPE, 0, "fonttype", "FONT", "The font (Verdana)") \
    X(FONTSIZE, 0, "fontsize", "PIXELS", "Its size (12)") \
    X(FONTWIDTH, 0, "fontwidth", "N", "Its mean character width, as a part of its size (0.59)")
/* clang-format on */

#endif
