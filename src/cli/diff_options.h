/* The options of `diff`, in the form that options.h describes. */
#ifndef SM_CLI_DIFF_OPTIONS_H
#define SM_CLI_DIFF_OPTIONS_H

/* clang-format off */
#define SM_DIFF_OPTIONS(X) \
    X(VS, 0, "vs", NULL, "The inputs after this are the later side") \
    X(NORMALIZE, 0, "normalize", NULL, "Compare shares: scale every run to the later side's total") \
    X(FAIL_ABOVE, 0, "fail-above", "PCT", "Exit with 3 if the whole grew by more than PCT percent, beyond noise")
/* clang-format on */

#endif
