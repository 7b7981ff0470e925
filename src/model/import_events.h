/* Copying event tables from one profile into another. */
#ifndef SM_MODEL_IMPORT_EVENTS_H
#define SM_MODEL_IMPORT_EVENTS_H

#include "model/import.h"

/* Where the values of one incoming metric go. */
typedef struct sm_route {
    sm_metric_id metric;
    int64_t factor;
} sm_route;

typedef struct sm_event_import {
    const sm_route *routes; /* by incoming metric; NULL if metrics keep their ids and scales */
    uint32_t sources_before, runs_before;
    const bool *wants_stack; /* by incoming stack; NULL for all rows */
    /* Unless it is 0, only this run's rows are copied. It becomes run 1, and `only_source` source 0. */
    uint32_t only_run, only_source;
} sm_event_import;

/* Appends each table to the one of its name. Columns match by name, type and unit; a row has SM_NULL in those
 * that its own table lacks, and one whose name alone is taken gets a '_' after it. */
sm_status sm_import_events(sm_importer *importer, const sm_event_import *how);

#endif
