/* What an output format gives `convert`. */
#ifndef SM_WRITE_WRITER_H
#define SM_WRITE_WRITER_H

#include "io/output.h"
#include "report/query.h"

/* What a format can hold, beyond one metric by function name. */
typedef enum sm_capacity {
    SM_HOLDS_STACKS = 1, /* otherwise it holds a call graph */
    SM_HOLDS_METRICS = 2,
    SM_HOLDS_FILES = 4,
    SM_HOLDS_LINES = 8,
    SM_HOLDS_ADDRESSES = 16,
    SM_HOLDS_LABELS = 32,
    SM_HOLDS_ORDER = 64, /* in time */
    SM_HOLDS_ALL = 255   /* the profile as it is, in either shape, with its runs and events */
} sm_capacity;

typedef struct sm_write_job {
    /* Has only the format's shape: samples, or costs and edges with recursion marked by levels. */
    const sm_profile *profile;
    sm_metric_id metric; /* the one to write, or to make the default */
    sm_output *output;
    sm_error *error;
    /* For whatever the format loses that its capacities do not tell, such as fractions. May be NULL. */
    void (*note)(void *context, const char *text);
    void *context;
    unsigned threads; /* 0: one for each core */
    bool keeps_order; /* write the events, which have passed sm_timeline_check(), in place of the sums */
    sm_query *query;  /* of all of the profile; sm_export() sets it. Its error is the job's */
} sm_write_job;

void sm_write_note(const sm_write_job *job, const char *format, ...) SM_PRINTF(2, 3);

typedef struct sm_writer {
    const char *name;
    const char *const *patterns; /* of file names that mean this format, for fnmatch(); ends with NULL */
    unsigned capacities;         /* a set of sm_capacity */
    sm_status (*write)(const sm_write_job *job);
} sm_writer;

#define SM_PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Ends with NULL. The first whose pattern matches a file's name wins. */
extern const sm_writer *const sm_writers[];

#endif
