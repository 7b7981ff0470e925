/* The endpoint `events`: one page of a sorted event table. */
#include <inttypes.h>
#include <math.h>

#include "codec/json/writer.h"
#include "render/table/event_query.h"
#include "viewer/api.h"

enum { MAX_PAGE_ROWS = 1000, MAX_COLUMNS = 64, MAX_CELL_BYTES = 1000 };

typedef struct page {
    int64_t offset, limit;
    uint32_t count; /* of all rows that match */
    sm_event_query query;
    sm_profile hiding; /* borrows all but its stacks */
    sm_buffer text;
} page;

static void write_text(sm_buffer *reply, page *p, const sm_field *field, int64_t cell)
{
    p->text.count = 0;
    if (!sm_field_print(&p->text, p->query.view.profile, &p->query.view.table->columns.at[field->column],
                        field, cell)) {
        sm_buffer_text(reply, "null");
        return;
    }
    if (p->text.count > MAX_CELL_BYTES) {
        p->text.count = MAX_CELL_BYTES;
        sm_buffer_text(&p->text, "…");
    }
    sm_json_string(reply, sm_buffer_slice(&p->text));
}

static void write_cell(sm_buffer *reply, page *p, const sm_field *field, uint32_t row)
{
    const sm_event_column *column = &p->query.view.table->columns.at[field->column];
    union {
        int64_t whole;
        double real;
    } cell = {sm_cells_get(&column->cells, row)};
    if (cell.whole == SM_NULL || (column->type == SM_TYPE_DOUBLE && !isfinite(cell.real)))
        sm_buffer_text(reply, "null");
    else if (column->type == SM_TYPE_INTEGER && column->places)
        sm_buffer_printf(reply, "%" PRId64 "e-%u", cell.whole, column->places);
    else if (column->type == SM_TYPE_INTEGER)
        sm_buffer_printf(reply, "%" PRId64, cell.whole);
    else if (column->type == SM_TYPE_DOUBLE)
        sm_buffer_printf(reply, "%.17g", cell.real);
    else if (column->type == SM_TYPE_ADDRESS) /* as text, since a browser's numbers have only 53 bits */
        sm_buffer_printf(reply, "\"0x%" PRIx64 "\"", (uint64_t)cell.whole);
    else
        write_text(reply, p, field, cell.whole);
}

/* As in the terminal, people are spared the columns that say nothing. The leaf, which is last, stays. */
static void drop_dull_columns(sm_event_query *query)
{
    size_t kept = 0;
    for (size_t i = 0; i < query->shown.count; i++) {
        sm_shown_field shown = query->shown.at[i];
        const sm_cells *cells = &query->view.table->columns.at[shown.field.column].cells;
        bool is_dull = shown.is_for_programs || (!cells->width && cells->constant == SM_NULL);
        if (!shown.is_optional || (!is_dull && kept < MAX_COLUMNS))
            query->shown.at[kept++] = shown;
    }
    query->shown.count = kept;
}

static void write_columns(sm_buffer *reply, const page *p)
{
    for (size_t i = 0; i < p->query.shown.count; i++) {
        const sm_shown_field *shown = &p->query.shown.at[i];
        const sm_event_column *column = &p->query.view.table->columns.at[shown->field.column];
        sm_buffer_text(reply, i ? ",{\"name\":" : "{\"name\":");
        sm_json_string(reply, sm_slice_of(shown->name));
        sm_buffer_text(reply, ",\"unit\":");
        sm_json_optional(reply, sm_profile_text(p->query.view.profile, column->unit));
        sm_buffer_printf(reply, ",\"is_text\":%s}", sm_type_is_text(column->type) ? "true" : "false");
    }
}

/* A page of very long texts ends early. */
static void write_rows(sm_buffer *reply, page *p)
{
    for (int64_t at = p->offset;
         at < p->offset + p->limit && at < p->query.view.count && reply->count < SM_MAX_REPLY_BYTES / 2;
         at++) {
        sm_buffer_text(reply, at > p->offset ? ",[" : "[");
        for (size_t i = 0; i < p->query.shown.count; i++) {
            sm_buffer_text(reply, i ? "," : "");
            write_cell(reply, p, &p->query.shown.at[i].field, sm_rowset_row(&p->query.view, (uint32_t)at));
        }
        sm_buffer_char(reply, ']');
    }
}

static sm_status find_table(sm_request *request, const sm_events **table)
{
    const sm_profile *profile = request->scope.profile;
    sm_slice name = SM_SLICE("");
    SM_TRY(sm_request_text(request, "table", &name));
    *table = name.size ? sm_profile_find_table(profile, name) : profile->tables.at;
    return *table ? SM_OK : sm_fail(&request->error, SM_ERR_NOT_FOUND, "there is no table '%s'", name.at);
}

/* A stack that ends in a hidden function reads as its caller's. */
static sm_status hide_leaves(page *p, const sm_scope *scope)
{
    const sm_profile *profile = scope->profile;
    p->hiding = *profile;
    sm_stack *stacks = p->hiding.stacks.at = SM_NEW_ARRAY(sm_stack, profile->stacks.count);
    if (!stacks)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < profile->stacks.count; row++) {
        sm_stack stack = profile->stacks.at[row];
        bool is_hidden = scope->is_hidden[profile->frames.at[stack.frame.row].function.row];
        stacks[row] = is_hidden ? stacks[stack.parent.row] : stack;
    }
    p->query.view.profile = &p->hiding;
    return SM_OK;
}

static sm_status find_rows(sm_request *request, page *p)
{
    sm_event_query *query = &p->query;
    const sm_events *table;
    sm_slice sort = {0};
    SM_TRY(find_table(request, &table));
    SM_TRY(sm_request_text(request, "sort", &sort));
    SM_TRY(sm_request_integer(request, "offset", 0, UINT32_MAX, &p->offset));
    SM_TRY(sm_request_integer(request, "limit", 1, MAX_PAGE_ROWS, &p->limit));
    SM_TRY(sm_request_view(request, table, SM_SCOPE_ALL, &query->view));
    SM_TRY(sm_event_query_read(query, NULL, NULL, sort.at, &request->error));
    if (request->scope.is_hidden)
        SM_TRY(hide_leaves(p, &request->scope));
    p->count = query->view.count;
    if (!query->order_count)
        return SM_OK;
    return sm_rowset_sort_start(&query->view, query->order, query->order_count,
                                (size_t)(p->offset + p->limit));
}

static sm_status answer(sm_request *request)
{
    page p = {.limit = 100};
    sm_status status = find_rows(request, &p);
    if (!status) {
        drop_dull_columns(&p.query);
        sm_buffer_printf(&request->reply, "{\"count\":%" PRIu32 ",\"columns\":[", p.count);
        write_columns(&request->reply, &p);
        sm_buffer_text(&request->reply, "],\"rows\":[");
        write_rows(&request->reply, &p);
        sm_buffer_text(&request->reply, "]}");
        status = p.text.status;
    }
    sm_event_query_fini(&p.query);
    free(p.hiding.stacks.at);
    sm_buffer_fini(&p.text);
    return status;
}

const sm_endpoint sm_endpoint_events = {"events", true, answer};
