/* A view of events, as a table to print. */
#ifndef SM_RENDER_TABLE_EVENT_TABLE_H
#define SM_RENDER_TABLE_EVENT_TABLE_H

#include "events/rowset.h"
#include "render/table/table.h"

typedef struct sm_shown_field {
    const char *name;
    sm_field field;
    bool is_optional;     /* people are not shown it if it is all unknown */
    bool is_for_programs; /* people are never shown it */
} sm_shown_field;

/* Writes the first `limit` rows. Addresses are hexadecimal text for people, and numbers for programs. */
sm_status sm_write_events(const sm_rowset *view, const sm_shown_field *fields, size_t count, size_t limit,
                          const sm_table_style *style, sm_output *output, sm_error *error);

#endif
