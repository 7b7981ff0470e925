/* What XHGui says of a request, in a document's `meta`: its URL and its time. */
#ifndef SM_READ_FORMATS_XHPROF_META_H
#define SM_READ_FORMATS_XHPROF_META_H

#include "read/sink.h"

typedef enum sm_xhgui_text { SM_XHGUI_URL, SM_XHGUI_SIMPLE_URL, SM_XHGUI_DATE, SM_XHGUI_TEXTS } sm_xhgui_text;

/* The fields that can give the time, the best first. */
typedef enum sm_xhgui_clock {
    SM_XHGUI_TS_MICRO,
    SM_XHGUI_SERVER_FLOAT,
    SM_XHGUI_TS,
    SM_XHGUI_SERVER_TIME,
    SM_XHGUI_CLOCKS
} sm_xhgui_clock;

/* How a value within such a field is meant. */
typedef enum sm_xhgui_spelling {
    SM_XHGUI_SECONDS,      /* `sec`, of PHP's MongoDate */
    SM_XHGUI_MICROSECONDS, /* `usec`, beside it */
    SM_XHGUI_MILLISECONDS, /* MongoDB's `$date`, which can also be a date in words */
    SM_XHGUI_BARE          /* a date, or a number whose size tells its unit */
} sm_xhgui_spelling;

/* Of the current document. A zeroed one is empty. */
typedef struct sm_xhgui_meta {
    sm_buffer texts[SM_XHGUI_TEXTS], scratch;
    int64_t sec_ns, usec_ns;
    int64_t former_sec_ns, former_usec_ns; /* the first release read them only as plain integers */
    int64_t times_ns[SM_XHGUI_CLOCKS];
} sm_xhgui_meta;

void sm_xhgui_begin(sm_xhgui_meta *meta);
sm_status sm_xhgui_set_text(sm_xhgui_meta *meta, sm_sink *sink, sm_xhgui_text which, sm_slice text);
/* A time that makes no sense is left out; the run is of use without it. */
void sm_xhgui_set_time(sm_xhgui_meta *meta, sm_xhgui_clock clock, sm_xhgui_spelling spelling, sm_slice text);
/* Call it once for each document, before its run is handed to the sink. `*start_ns` is 0 if it is unknown. */
sm_status sm_xhgui_end(sm_xhgui_meta *meta, sm_sink *sink, sm_labels_id *labels, int64_t *start_ns);
void sm_xhgui_fini(sm_xhgui_meta *meta);

#endif
