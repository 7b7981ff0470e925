/* Writes multipart/form-data (RFC 7578): the statement in fields named `query`, which the server joins, and
 * then a file for each table. The statement cannot go in the URL, where 18.16 takes only 16 kB. */
#include "store/clickhouse/form.h"

#include <stdio.h>

/* Current releases limit a field to http_max_field_value_size, which is 128 kB by default. */
enum { MAX_FIELD_BYTES = 64 << 10 };

static bool occurs(const char *boundary, sm_slice sql, const sm_ch_attachments *tables)
{
    bool is_found = sm_slice_find(sql, boundary);
    for (size_t i = 0; i < tables->count && !is_found; i++)
        is_found = sm_slice_find(tables->at[i].rows, boundary);
    return is_found;
}

static void add_part(sm_buffer *body, const char *boundary, const char *name, bool is_file, sm_slice content)
{
    sm_buffer_printf(body, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary, name);
    if (is_file)
        sm_buffer_printf(body, "; filename=\"%s\"", name);
    sm_buffer_text(body, "\r\n\r\n");
    sm_buffer_add(body, content);
    sm_buffer_text(body, "\r\n");
}

sm_status sm_ch_form_write(sm_ch_form *form, sm_slice sql, const sm_ch_attachments *tables)
{
    char boundary[32];
    unsigned attempt = 0;
    do
        snprintf(boundary, sizeof boundary, "stackmill%ux", attempt++);
    while (occurs(boundary, sql, tables));

    form->body.count = form->header.count = 0;
    /* The fields are of about one size, since current releases overrun a part of a single byte. */
    for (size_t fields = sql.size / MAX_FIELD_BYTES + 1; fields; fields--) {
        sm_slice field = sm_slice_head(sql, sql.size / fields);
        add_part(&form->body, boundary, "query", false, field);
        sql = sm_slice_from(sql, field.size);
    }
    for (size_t i = 0; i < tables->count; i++)
        add_part(&form->body, boundary, tables->at[i].name, true, tables->at[i].rows);
    sm_buffer_printf(&form->body, "--%s--\r\n", boundary);
    sm_buffer_printf(&form->header, "Content-Type: multipart/form-data; boundary=%s", boundary);
    sm_buffer_string(&form->header);
    return form->body.status ? form->body.status : form->header.status;
}

void sm_ch_form_fini(sm_ch_form *form)
{
    sm_buffer_fini(&form->body);
    sm_buffer_fini(&form->header);
}
