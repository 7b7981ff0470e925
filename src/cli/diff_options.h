/* The options of `diff`, in the form that options.h describes. */
#ifndef SM_CLI_DIFF_OPTIONS_H
#define SM_CLI_DIFF_OPTIONS_H

/* clang-format off */
#define SM_DIFF_OPTIONS(X) \
    X(VS, 0, "vs", NULL, "The inputs after this are the later side")
/* clang-format on */

#endif
