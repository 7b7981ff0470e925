/* The table of readable formats. A row `X(id)` stands for the `sm_format_id` that its reader defines. */
#include "read/format.h"

/* Folded stacks come last: a title or a header of any other text format can look like one. */
/* clang-format off */
#define FORMATS(X)  \
    X(mill)         \
    X(pprof)        \
    X(speedscope)   \
    X(perfetto)     \
    X(heapprofile)  \
    X(cpuprofile)   \
    X(trace_event)  \
    X(gprofng)      \
    X(xhprof)       \
    X(xdebug_trace) \
    X(xdebug_human) \
    X(callgrind)    \
    X(perf_script)  \
    X(folded)
/* clang-format on */

#define DECLARE(id) extern const sm_format sm_format_##id;
FORMATS(DECLARE)

#define ADDRESS(id) &sm_format_##id,
const sm_format *const sm_formats[] = {FORMATS(ADDRESS) NULL};
