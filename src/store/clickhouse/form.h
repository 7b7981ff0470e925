/* A SELECT and the tables that travel with it, as the body of one HTTP request. ClickHouse calls such tables
 * external data. */
#ifndef SM_STORE_CLICKHOUSE_FORM_H
#define SM_STORE_CLICKHOUSE_FORM_H

#include "base/buffer.h"

typedef struct sm_ch_attachment {
    const char *name;      /* by which the statement reads it; letters, digits and underscores */
    const char *structure; /* as in "id UInt64, cell UInt32" */
    sm_slice rows;         /* in RowBinary; there may be none */
} sm_ch_attachment;

typedef SM_VEC(sm_ch_attachment) sm_ch_attachments;

typedef struct sm_ch_form {
    sm_buffer body;
    sm_buffer header; /* the Content-Type line, with a NUL after it */
} sm_ch_form;

/* Replaces what `form` held. A zeroed form is empty. */
sm_status sm_ch_form_write(sm_ch_form *form, sm_slice sql, const sm_ch_attachments *tables);
void sm_ch_form_fini(sm_ch_form *form);

#endif
