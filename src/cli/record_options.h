/* The options of `record`, in the form that options.h describes. */
#ifndef SM_CLI_RECORD_OPTIONS_H
#define SM_CLI_RECORD_OPTIONS_H

/* clang-format off */
#define SM_RECORD_OPTIONS(X) \
    X(CLOCK, 0, "clock", "CLOCK", "wall, which counts waiting too, or cpu; wall by default") \
    X(FREQUENCY, 0, "frequency", "N", "Samples a second; 1000 by default") \
    X(ALLOC_INTERVAL, 0, "alloc-interval", "N", "Also sample allocations, about one in every N bytes") \
    X(EXTENSION, 0, "extension", "FILE", "The stackmill.so to load, if this PHP needs another build")
/* clang-format on */

#endif
