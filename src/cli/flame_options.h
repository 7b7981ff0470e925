/* The options of `flame`, in the form that options.h describes. They are flamegraph.pl's. */
#ifndef SM_CLI_FLAME_OPTIONS_H
#define SM_CLI_FLAME_OPTIONS_H

/* clang-format off */
#define SM_FLAME_OPTIONS(X) \
    X(TITLE, 0, "title", "TEXT", "The title")
/* clang-format on */

#endif
