/* The queries that answer with rows of functions: `functions`, `callers` and `culprits`. */
#include "base/text.h"
#include "viewer/ledger.h"

enum { DEFAULT_ROWS = 100, MAX_ROWS = 10000, MAX_NEIGHBOURS = 200, LIST_BYTES = SM_MAX_REPLY_BYTES / 4 };

typedef enum sort_key { BY_SELF, BY_TOTAL, BY_CALLS, BY_NAME, BY_SELF_DELTA, BY_TOTAL_DELTA } sort_key;

typedef struct listing {
    const sm_ledger *ledger;
    sm_ledger_rows rows;
    size_t key; /* a sort_key */
    bool ascending;
} listing;

static int64_t sort_value(const listing *l, const sm_ledger_row *row)
{
    if (l->key >= BY_SELF_DELTA)
        return sm_medians_delta(row->figures.of[l->key == BY_SELF_DELTA ? SM_SELF : SM_TOTAL]);
    return l->key == BY_NAME ? 0 : row->figures.of[l->key].after;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const listing *l = context;
    const sm_ledger_row *a = left, *b = right;
    int order = SM_ORDER(sort_value(l, a), sort_value(l, b));
    if (order)
        return l->ascending ? order : -order;
    order = sm_slice_compare(sm_groups_name(l->ledger->groups, a->group),
                             sm_groups_name(l->ledger->groups, b->group));
    if (order)
        return l->key == BY_NAME && !l->ascending ? -order : order;
    return SM_ORDER(a->group, b->group);
}

static sm_status add_row(listing *l, sm_ledger_row row)
{
    for (sm_figure figure = 0; figure < SM_FIGURES; figure++) {
        if (row.figures.of[figure].before || row.figures.of[figure].after)
            return SM_VEC_PUSH(&l->rows, row);
    }
    return SM_OK;
}

/* Sorts the rows, writes a page of them as the member `key`, and forgets them. */
static void write_rows(listing *l, const char *key, size_t offset, size_t limit, size_t max_bytes,
                       sm_buffer *reply)
{
    if (l->rows.count)
        qsort_r(l->rows.at, l->rows.count, sizeof *l->rows.at, compare_rows, l);
    sm_buffer_printf(reply, ",\"%s\":[", key);
    size_t end_bytes = reply->count + max_bytes;
    for (size_t i = offset; i < l->rows.count && i - offset < limit && reply->count < end_bytes; i++)
        sm_ledger_write_row(l->ledger, &l->rows.at[i], reply);
    sm_buffer_char(reply, ']');
    l->rows.count = 0;
}

static sm_status list_functions(listing *l, sm_request *request)
{
    static const char *const keys[] = {"self",       "total",       "calls", "function",
                                       "self_delta", "total_delta", NULL};
    sm_slice search = {0};
    int64_t offset = 0, limit = DEFAULT_ROWS;
    SM_TRY(sm_request_text(request, "search", &search));
    SM_TRY(sm_request_choice(request, "sort", keys, &l->key));
    SM_TRY(sm_request_flag(request, "ascending", &l->ascending));
    SM_TRY(sm_request_integer(request, "offset", 0, UINT32_MAX, &offset));
    SM_TRY(sm_request_integer(request, "limit", 0, MAX_ROWS, &limit));
    SM_TRY(sm_ledger_get(request, &l->ledger));
    for (uint32_t group = 1; group < l->ledger->groups->rows.count; group++) {
        if (!search.size || sm_text_contains(sm_groups_name(l->ledger->groups, group), search))
            SM_TRY(add_row(l, sm_ledger_function(l->ledger, group)));
    }
    sm_ledger_write_measure(l->ledger, &request->reply);
    sm_reply_member(&request->reply, "count", (int64_t)l->rows.count, 1);
    write_rows(l, "rows", (size_t)offset, (size_t)limit, 3 * (size_t)LIST_BYTES, &request->reply);
    sm_buffer_char(&request->reply, '}');
    return SM_OK;
}

static sm_status answer_functions(sm_request *request)
{
    listing l = {0};
    sm_status status = list_functions(&l, request);
    SM_VEC_FINI(&l.rows);
    return status;
}

static sm_status write_neighbours(listing *l, const char *key, const sm_diff_item *edges, sm_buffer *reply)
{
    for (uint32_t group = 1; group < l->ledger->groups->rows.count; group++)
        SM_TRY(add_row(l, (sm_ledger_row){group, edges[group]}));
    write_rows(l, key, 0, MAX_NEIGHBOURS, LIST_BYTES, reply);
    return SM_OK;
}

static sm_status list_callers(listing *l, sm_request *request, const bool *marked, sm_diff_item *edges)
{
    uint32_t count = l->ledger->groups->rows.count;
    SM_TRY(sm_ledger_add_edges(l->ledger, request, marked, edges, edges + count));
    for (uint32_t group = 1; group < count; group++) {
        if (marked[group])
            SM_TRY(add_row(l, sm_ledger_function(l->ledger, group)));
    }
    sm_ledger_write_measure(l->ledger, &request->reply);
    write_rows(l, "self", 0, MAX_NEIGHBOURS, LIST_BYTES, &request->reply);
    SM_TRY(write_neighbours(l, "callers", edges, &request->reply));
    SM_TRY(write_neighbours(l, "callees", edges + count, &request->reply));
    sm_buffer_char(&request->reply, '}');
    return SM_OK;
}

static sm_status answer_callers(sm_request *request)
{
    listing l = {.key = BY_TOTAL};
    SM_TRY(sm_ledger_get(request, &l.ledger));
    bool *marked = NULL;
    sm_diff_item *edges = SM_NEW_ARRAY(sm_diff_item, 2 * (size_t)l.ledger->groups->rows.count);
    sm_status status = edges ? sm_ledger_find(l.ledger, request, &marked) : SM_ERR_MEMORY;
    if (!status)
        status = list_callers(&l, request, marked, edges);
    SM_VEC_FINI(&l.rows);
    free(marked);
    free(edges);
    return status;
}

static sm_status answer_culprits(sm_request *request)
{
    if (!request->site->describe_diff)
        return sm_fail(&request->error, SM_ERR_NOT_FOUND, "culprits need two sides: `stackmill view --diff`");
    const sm_ledger *ledger;
    SM_TRY(sm_ledger_get(request, &ledger));
    sm_buffer_char(&request->reply, '{');
    SM_TRY(request->site->describe_diff(&ledger->diff, ledger->profile, &request->reply));
    sm_reply_measure_as(&request->reply, &ledger->measure, ledger->diff.whole.after);
    sm_buffer_char(&request->reply, '}');
    return SM_OK;
}

const sm_endpoint sm_endpoint_functions = {"functions", false, answer_functions};
const sm_endpoint sm_endpoint_callers = {"callers", false, answer_callers};
const sm_endpoint sm_endpoint_culprits = {"culprits", false, answer_culprits};
