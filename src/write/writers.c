/* The table of writable formats. */
#include "write/writer.h"

#define WRITERS(X) \
    X(mill) X(folded) X(speedscope) X(trace_event) X(pprof) X(xhprof) X(xhprof_json) X(callgrind)

#define DECLARE(id) extern const sm_writer sm_writer_##id;
WRITERS(DECLARE)

#define ADDRESS(id) &sm_writer_##id,
const sm_writer *const sm_writers[] = {WRITERS(ADDRESS) NULL};
