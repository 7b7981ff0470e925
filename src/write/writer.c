/* The table of writable formats, and their notes. */
#include "write/writer.h"

#include <stdarg.h>
#include <stdio.h>

#define WRITERS(X) \
    X(mill) X(folded) X(speedscope) X(trace_event) X(pprof) X(xhprof) X(xhprof_json) X(callgrind)

#define DECLARE(id) extern const sm_writer sm_writer_##id;
WRITERS(DECLARE)

#define ADDRESS(id) &sm_writer_##id,
const sm_writer *const sm_writers[] = {WRITERS(ADDRESS) NULL};

void sm_write_note(const sm_write_job *job, const char *format, ...)
{
    sm_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (job->note)
        job->note(job->context, text.message);
}
