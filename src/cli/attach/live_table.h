/* The top functions of the last few seconds, drawn again and again in one place on a terminal. */
#ifndef SM_CLI_ATTACH_LIVE_TABLE_H
#define SM_CLI_ATTACH_LIVE_TABLE_H

#include "cli/session.h"
#include "record/attach/sampler.h"

typedef struct sm_live_table {
    const sm_session *session; /* for its options */
    sm_attach_sampler *sampler;
    int file;
    unsigned lines; /* that are on the screen now */
} sm_live_table;

sm_status sm_live_table_draw(sm_live_table *table);
/* Leaves the cursor where the table began. */
void sm_live_table_erase(sm_live_table *table);

#endif
