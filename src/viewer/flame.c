/* The query `flame`: the boxes that are on the screen, in columns. */
#include <math.h>

#include "analysis/groups.h"
#include "base/text.h"
#include "codec/json/writer.h"
#include "viewer/boxes.h"

enum { DEFAULT_WIDTH = 1200, MAX_WIDTH = 20000, MAX_BOXES = 40000, MAX_DEPTH = 8192, SHARE_STEPS = 1000000 };

typedef struct picture {
    sm_box_query query;
    sm_boxes boxes;
    SM_DICT(uint32_t) names; /* those in the reply, but for the root's, which comes first there */
    bool *name_matches, *leads_on;
    int64_t matched;
} picture;

static sm_status search(picture *p, sm_slice text)
{
    const sm_stack_costs *costs = p->query.costs;
    const sm_stack *stacks = costs->profile->stacks.at;
    uint32_t count = costs->profile->stacks.count;
    bool *marks = p->leads_on = SM_NEW_ARRAY(bool, count);
    p->name_matches = SM_NEW_ARRAY(bool, costs->names->count);
    if (!marks || !p->name_matches)
        return SM_ERR_MEMORY;
    for (uint32_t name = 0; name < costs->names->count; name++)
        p->name_matches[name] = sm_text_contains(sm_stack_costs_text(costs, name), text);
    for (uint32_t row = 1; row < count; row++) {
        marks[row] = marks[stacks[row].parent.row] | p->name_matches[sm_stack_costs_name(costs, row)];
        p->matched += marks[row] * costs->self.cost[row];
    }
    p->query.leads_on = marks;
    if (p->query.invert)
        return SM_OK;
    memset(marks, 0, count);
    for (uint32_t row = count; row-- > 1;) {
        marks[row] |=
            p->name_matches[sm_stack_costs_name(costs, row)] && sm_columns_size(&costs->total, row) > 0;
        marks[stacks[row].parent.row] |= marks[row];
    }
    return SM_OK;
}

typedef enum column { DEPTH, X, W, NAME, CHILD, SELF, TOTAL, CALLS, BEFORE, MATCH, COLUMNS } column;

static int64_t share(const picture *p, double size)
{
    double whole = p->boxes.at[p->query.path.count].size;
    return whole > 0 ? llround(size / whole * SHARE_STEPS) : 0;
}

static int64_t cell(const picture *p, const sm_box *box, column which)
{
    switch (which) {
    case DEPTH:
        return box->depth;
    case X:
        return share(p, box->x);
    case W:
        return box->depth > p->query.path.count ? share(p, box->x + box->size) - share(p, box->x)
                                                : SHARE_STEPS;
    case NAME:
        return box->depth ? SM_DICT_FIND(&p->names, &box->name) + 1 : 0;
    case CHILD:
        return box->child;
    case SELF:
        return box->self;
    case TOTAL:
        return box->total;
    case CALLS:
        return box->calls;
    case BEFORE:
        return box->before;
    default:
        return box->depth && p->name_matches && p->name_matches[box->name] ? 1 : 2 * box->hides_match;
    }
}

static void write_columns(const picture *p, sm_buffer *reply)
{
    const sm_stack_costs *costs = p->query.costs;
    const struct {
        const char *key;
        int64_t divisor; /* 0: the column is null */
    } columns[COLUMNS] = {{"depth", 1},
                          {"x", SHARE_STEPS},
                          {"w", SHARE_STEPS},
                          {"name", 1},
                          {"child", 1},
                          {"self", costs->measure.divisor},
                          {"total", costs->measure.divisor},
                          {"calls", costs->calls_divisor},
                          {"before", costs->before_divisor},
                          {"match", 1}};
    for (column which = 0; which < COLUMNS; which++) {
        sm_buffer_printf(reply, ",\"%s\":%s", columns[which].key, columns[which].divisor ? "[" : "null");
        if (!columns[which].divisor)
            continue;
        for (size_t i = 0; i < p->boxes.count; i++) {
            sm_reply_comma(reply);
            sm_buffer_quotient(reply, cell(p, &p->boxes.at[i], which), columns[which].divisor);
        }
        sm_buffer_char(reply, ']');
    }
}

static sm_slice group_of(const sm_stack_costs *costs, uint32_t name)
{
    sm_string_id module = costs->profile->functions.at[costs->names->function[name].row].module;
    return module.row ? sm_profile_text(costs->profile, module)
                      : sm_class_of(sm_stack_costs_text(costs, name));
}

static void write_texts(const picture *p, sm_slice (*text)(const sm_stack_costs *, uint32_t),
                        sm_buffer *reply)
{
    for (uint32_t i = 0; i < p->names.count && reply->count <= SM_MAX_REPLY_BYTES; i++) {
        sm_buffer_char(reply, ',');
        sm_json_string(reply, sm_reply_clip(text(p->query.costs, p->names.at[i])));
    }
    sm_buffer_char(reply, ']');
}

static sm_status write_picture(picture *p, sm_buffer *reply)
{
    const sm_stack_costs *costs = p->query.costs;
    SM_DICT_FINI(&p->names);
    for (size_t i = 1; i < p->boxes.count; i++)
        SM_TRY(SM_DICT_INTERN(&p->names, &p->boxes.at[i].name, &(uint32_t){0}));
    reply->count = 0;
    /* Here `total` is a column, and the whole is its first cell. */
    sm_buffer_text(reply, "{\"metric\":");
    sm_json_string(reply, costs->measure.name);
    sm_buffer_text(reply, ",\"unit\":");
    sm_json_string(reply, costs->measure.unit);
    sm_buffer_printf(reply, ",\"estimated\":%s", costs->measure.estimated ? "true" : "false");
    if (costs->before_divisor)
        sm_reply_member(reply, "total_before", costs->total.before[0], costs->before_divisor);
    sm_reply_member(reply, "matched", p->matched, p->name_matches ? costs->measure.divisor : 0);
    sm_buffer_text(reply, ",\"names\":[\"all\"");
    write_texts(p, sm_stack_costs_text, reply);
    sm_buffer_text(reply, ",\"groups\":[\"\"");
    write_texts(p, group_of, reply);
    write_columns(p, reply);
    sm_buffer_char(reply, '}');
    return reply->status;
}

/* Leaves out narrow boxes, and in the end deep ones, until the reply is small enough. */
static sm_status draw(picture *p, sm_request *request)
{
    sm_box_query *query = &p->query;
    sm_slice text = {0};
    int64_t width = DEFAULT_WIDTH;
    SM_TRY(sm_request_integer(request, "width", 1, MAX_WIDTH, &width));
    SM_TRY(sm_request_text(request, "search", &text));
    SM_TRY(sm_box_query_read(query, request));
    if (text.size)
        SM_TRY(search(p, text));
    query->least_share = 0.5 / (double)width;
    query->max_depth = MAX_DEPTH;
    query->max_count = MAX_BOXES;
    for (;;) {
        SM_TRY(sm_boxes_cut(&p->boxes, query, &request->error));
        if (p->boxes.count <= MAX_BOXES) {
            SM_TRY(write_picture(p, &request->reply));
            if (request->reply.count <= SM_MAX_REPLY_BYTES || !query->max_depth)
                return SM_OK;
        }
        if (query->least_share < 0.005)
            query->least_share *= 2;
        else
            query->max_depth /= 2;
    }
}

static sm_status answer(sm_request *request)
{
    picture p = {0};
    sm_status status = draw(&p, request);
    SM_VEC_FINI(&p.query.path);
    SM_VEC_FINI(&p.boxes);
    SM_DICT_FINI(&p.names);
    free(p.name_matches);
    free(p.leads_on);
    return status;
}

const sm_endpoint sm_endpoint_flame = {"flame", false, answer};
