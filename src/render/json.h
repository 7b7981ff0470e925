/* The parts of a report as JSON, for the command, the viewer and the offline page alike. */
#ifndef SM_RENDER_JSON_H
#define SM_RENDER_JSON_H

#include "report/report.h"

/* The members `metric`, `unit` and `estimated`, and unless that is NULL `total`. */
void sm_json_put_measure(sm_json_writer *json, const sm_measure *measure, const int64_t *total);

/* For a page, which has no table of units: the members `dimension` ("time", "size" or null) and `unit_size`,
 * in nanoseconds or bytes. */
void sm_json_put_dimension(sm_json_writer *json, sm_slice unit);

/* The members `damage`, `notes` and `warnings`. Either pointer may be NULL. Damage has its kind and count,
 * and `with_texts` also what a page needs to explain it. */
void sm_json_put_caveats(sm_json_writer *json, const sm_profile *profile, const sm_warnings *warnings,
                         bool with_texts);

/* A cell in the form that its column gives it. */
void sm_json_put_cell(sm_json_writer *json, const char *key, const sm_report *report, const sm_column *column,
                      sm_cell cell);

#endif
