/* The endpoint `events`: one page of a sorted event table. */
#include <inttypes.h>
#include <math.h>

#include "query/selection.h"
#include "server/event_axis.h"
#include "write/event_table.h"
#include "write/json.h"

enum { MAX_PAGE_ROWS = 1000, MAX_COLUMNS = 64, MAX_CELL_BYTES = 1000, SAMPLE_ROWS = 32768 };

typedef struct page {
    int64_t offset, limit;
    uint32_t count; /* of all rows that match */
    sm_view order;  /* of no rows: it only holds the keys and their ranks */
    sm_shown_field shown[MAX_COLUMNS + 1];
    size_t shown_count;
    sm_view view;
    sm_buffer text;
} page;

/* The first key of some rows, such that lower comes earlier and unknown last. */
static void load_places(const page *p, const uint32_t *rows, size_t first, size_t count, int64_t *places)
{
    const sm_view_key *key = &p->order.keys[0];
    const bool descending = key->descending;
    sm_cells_load(&p->view.table->columns.at[key->field.column].cells, rows, first, count, places);
    sm_ranks_apply(&p->order.ranks[0], places, count);
    for (size_t i = 0; i < count; i++)
        places[i] = places[i] == SM_NULL ? INT64_MAX : descending ? -places[i] - 1 : places[i] - 1;
}

/* A place that at least `wanted` rows reach, since that many of a sample do. */
static sm_status find_bound(const page *p, size_t wanted, int64_t *bound)
{
    int64_t *places = SM_NEW_ARRAY(int64_t, SAMPLE_ROWS);
    if (!places)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0; i < SAMPLE_ROWS; i++)
        load_places(p, NULL, sm_view_row(&p->view, i * (p->view.count / SAMPLE_ROWS)), 1, &places[i]);
    *bound = sm_select(places, SAMPLE_ROWS, wanted - 1);
    free(places);
    return SM_OK;
}

static sm_status collect_leaders(const page *p, int64_t bound, size_t ties, sm_u32_vec *rows)
{
    int64_t places[SM_AXIS_BLOCK_ROWS];
    for (size_t first = 0; first < p->view.count; first += SM_AXIS_BLOCK_ROWS) {
        size_t count = sm_axis_block(first, p->view.count);
        load_places(p, p->view.rows ? p->view.rows + first : NULL, first, count, places);
        for (size_t i = 0; i < count; i++) {
            if (places[i] > bound || (places[i] == bound && !ties))
                continue;
            ties -= places[i] == bound;
            SM_TRY(SM_VEC_PUSH(rows, sm_view_row(&p->view, (uint32_t)(first + i))));
        }
    }
    return SM_OK;
}

/* Drops rows that cannot be on an early page, so that millions need not be sorted to show a hundred. */
static sm_status keep_leaders(page *p)
{
    size_t wanted = (size_t)(p->offset + p->limit);
    if (p->view.count < SAMPLE_ROWS || wanted > SAMPLE_ROWS)
        return SM_OK;
    int64_t bound;
    SM_TRY(find_bound(p, wanted, &bound));
    sm_u32_vec rows = {0};
    sm_status status = collect_leaders(p, bound, p->order.key_count == 1 ? wanted : SIZE_MAX, &rows);
    if (!status)
        status = sm_view_set_rows(&p->view, rows.at, (uint32_t)rows.count);
    SM_VEC_FINI(&rows);
    return status;
}

static void write_text(sm_buffer *reply, page *p, const sm_field *field, int64_t cell)
{
    p->text.count = 0;
    if (!sm_field_print(&p->text, p->view.profile, &p->view.table->columns.at[field->column], field, cell)) {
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
    const sm_event_column *column = &p->view.table->columns.at[field->column];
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

/* As in the terminal, people are spared the columns that say nothing. The leaf comes last. */
static void choose_columns(page *p)
{
    const sm_events *table = p->view.table;
    for (uint32_t i = 0; i < table->columns.count && p->shown_count < MAX_COLUMNS; i++) {
        const sm_event_column *column = &table->columns.at[i];
        bool is_common = i > SM_EVENT_TS && i < SM_EVENT_COMMON;
        bool is_dull = !column->cells.width && (is_common || column->cells.constant == SM_NULL);
        if (!column->is_hidden && !is_dull && i != SM_EVENT_STACK)
            p->shown[p->shown_count++] =
                (sm_shown_field){sm_profile_text(p->view.profile, column->name).at, .field.column = i};
    }
    p->shown[p->shown_count++] =
        (sm_shown_field){"leaf", .field = {SM_EVENT_STACK, .part = SM_LEAF_OF_STACK}};
}

static void write_columns(sm_buffer *reply, const page *p)
{
    for (size_t i = 0; i < p->shown_count; i++) {
        const sm_shown_field *shown = &p->shown[i];
        const sm_event_column *column = &p->view.table->columns.at[shown->field.column];
        sm_buffer_text(reply, i ? ",{\"name\":" : "{\"name\":");
        sm_json_string(reply, sm_slice_of(shown->name));
        sm_buffer_text(reply, ",\"unit\":");
        sm_json_optional(reply, sm_profile_text(p->view.profile, column->unit));
        sm_buffer_printf(reply, ",\"is_text\":%s}", sm_type_is_text(column->type) ? "true" : "false");
    }
}

/* A page of very long texts ends early. */
static void write_rows(sm_buffer *reply, page *p)
{
    for (int64_t at = p->offset;
         at < p->offset + p->limit && at < p->view.count && reply->count < SM_MAX_REPLY_BYTES / 2; at++) {
        sm_buffer_text(reply, at > p->offset ? ",[" : "[");
        for (size_t i = 0; i < p->shown_count; i++) {
            sm_buffer_text(reply, i ? "," : "");
            write_cell(reply, p, &p->shown[i].field, sm_view_row(&p->view, (uint32_t)at));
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

/* As for --sort, numbers descend and text ascends unless told. */
static sm_status read_key(const sm_view *view, sm_slice name, sm_view_key *key, sm_error *error)
{
    bool ascends = sm_slice_ends(name, ":asc"), descends = sm_slice_ends(name, ":desc");
    name.size -= ascends ? strlen(":asc") : descends ? strlen(":desc") : 0;
    if (name.size > 1 && name.at[0] == '`' && sm_slice_ends(name, "`"))
        name = sm_slice_between(name.at + 1, sm_slice_end(name) - 1);
    if (!sm_field_find(view->profile, view->table, name, &key->field)) {
        sm_error_set(error, "there is no column or label '%.*s'", SM_SLICE_ARGS(name));
        sm_field_explain(view->profile, view->table, name, error);
        return SM_ERR_ARGUMENT;
    }
    key->descending =
        descends || (!ascends && !sm_type_is_text(view->table->columns.at[key->field.column].type));
    return SM_OK;
}

static sm_status read_order(sm_view *order, sm_slice list, sm_error *error)
{
    sm_view_key keys[SM_MAX_VIEW_KEYS];
    size_t count = 0;
    for (sm_slice name; sm_slice_next(&list, ',', &name); count++) {
        if (count == SM_MAX_VIEW_KEYS)
            return sm_fail(error, SM_ERR_ARGUMENT, "'sort' takes up to %d keys", SM_MAX_VIEW_KEYS);
        SM_TRY(read_key(order, sm_slice_trim(name), &keys[count], error));
    }
    return count ? sm_view_sort(order, keys, count) : SM_OK;
}

static sm_status find_rows(sm_request *request, page *p)
{
    const sm_events *table;
    sm_slice sort = {0};
    SM_TRY(find_table(request, &table));
    SM_TRY(sm_request_text(request, "sort", &sort));
    SM_TRY(sm_request_integer(request, "offset", 0, UINT32_MAX, &p->offset));
    SM_TRY(sm_request_integer(request, "limit", 1, MAX_PAGE_ROWS, &p->limit));
    p->order = (sm_view){request->scope.profile, table, .threads = 1};
    SM_TRY(read_order(&p->order, sort, &request->error));
    SM_TRY(sm_request_view(request, table, SM_SCOPE_ALL, &p->view));
    p->count = p->view.count;
    if (!p->order.key_count)
        return SM_OK;
    SM_TRY(keep_leaders(p));
    return sm_view_sort(&p->view, p->order.keys, p->order.key_count);
}

static sm_status answer(sm_request *request)
{
    page p = {.limit = 100};
    sm_status status = find_rows(request, &p);
    if (!status) {
        choose_columns(&p);
        sm_buffer_printf(&request->reply, "{\"count\":%" PRIu32 ",\"columns\":[", p.count);
        write_columns(&request->reply, &p);
        sm_buffer_text(&request->reply, "],\"rows\":[");
        write_rows(&request->reply, &p);
        sm_buffer_text(&request->reply, "]}");
        status = p.text.status;
    }
    sm_view_fini(&p.order);
    sm_view_fini(&p.view);
    sm_buffer_fini(&p.text);
    return status;
}

const sm_endpoint sm_endpoint_events = {"events", true, answer};
