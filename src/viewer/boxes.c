/* Splitting boxes. Pending boxes and their members are both stacks, with the next box's members on top. */
#include "viewer/boxes.h"

typedef struct member {
    uint32_t at;     /* the stack whose leaf has the box's name */
    uint32_t origin; /* the stack whose cost it brings: `at` with all below, or if inverted the leaf's own */
} member;

typedef struct pending {
    sm_box box;
    size_t first_member;
} pending;

/* What has one name, among the members one level further on. */
typedef struct part {
    double size;
    uint32_t count;
    uint32_t place; /* where its next member goes, plus one; 0 if the part is left out */
} part;

typedef struct cutter {
    const sm_box_query *query;
    const sm_stack_costs *costs;
    const sm_cost_columns *brought;
    SM_VEC(pending) todo;
    SM_VEC(member) members, next;
    sm_u32_vec next_names;
    part *parts;      /* by name */
    sm_u32_vec names; /* of the parts in use */
    double least_size;
} cutter;

static inline sm_status add_next(cutter *c, member m)
{
    uint32_t name = sm_stack_costs_name(c->costs, m.at);
    if (!c->parts[name].count++)
        SM_TRY(SM_VEC_PUSH(&c->names, name));
    c->parts[name].size += sm_columns_size(c->brought, m.origin);
    SM_TRY(SM_VEC_PUSH(&c->next_names, name));
    return SM_VEC_PUSH(&c->next, m);
}

static sm_status step_down(cutter *c, pending *p)
{
    const sm_stack_costs *costs = c->costs;
    for (size_t i = p->first_member; i < c->members.count; i++) {
        uint32_t stack = c->members.at[i].at;
        p->box.self += costs->self.cost[stack];
        for (uint32_t at = costs->links[stack].first_child; at; at = costs->links[at].next_sibling)
            SM_TRY(add_next(c, (member){at, at}));
    }
    return SM_OK;
}

static sm_status step_up(cutter *c, pending *p)
{
    for (size_t i = p->first_member; i < c->members.count; i++) {
        member m = c->members.at[i];
        m.at = c->costs->profile->stacks.at[m.at].parent.row;
        if (m.at)
            SM_TRY(add_next(c, m));
        else
            p->box.self += c->costs->self.cost[m.origin];
    }
    return SM_OK;
}

static sm_status step_to_leaves(cutter *c, pending *root)
{
    const sm_stack_costs *costs = c->costs;
    root->box.self = costs->self.cost[0];
    for (uint32_t at = 1; at < costs->profile->stacks.count; at++) {
        if (sm_columns_size(&costs->self, at) > 0 || (costs->calls && costs->calls[at]))
            SM_TRY(add_next(c, (member){at, at}));
    }
    return SM_OK;
}

static void add_up(const cutter *c, pending *p)
{
    const sm_cost_columns *brought = p->box.depth ? c->brought : &c->costs->total;
    for (size_t i = p->first_member; i < c->members.count; i++) {
        uint32_t origin = c->members.at[i].origin;
        p->box.total += brought->cost[origin];
        p->box.before += brought->before ? brought->before[origin] : 0;
        p->box.calls += c->costs->calls ? c->costs->calls[origin] : 0;
    }
}

static int compare_names(const void *left, const void *right)
{
    return SM_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_names(cutter *c)
{
    enum { SCAN_IS_CHEAPER = 64 };
    if (c->names.count > c->costs->names->count / SCAN_IS_CHEAPER) {
        c->names.count = 0;
        for (uint32_t name = 0; name < c->costs->names->count; name++) {
            if (c->parts[name].count)
                c->names.at[c->names.count++] = name;
        }
    } else if (c->names.count > 1) {
        qsort(c->names.at, c->names.count, sizeof *c->names.at, compare_names);
    }
}

static bool is_wanted(const cutter *c, const sm_box *box)
{
    const sm_u32_vec *path = &c->query->path;
    if (box->depth <= path->count)
        return box->child == path->at[box->depth - 1];
    return box->size >= c->least_size && box->depth - path->count <= c->query->max_depth;
}

/* Pushes the wanted parts, last first, and makes room for their members. */
static sm_status push_parts(cutter *c, const sm_box *parent)
{
    double end = parent->x;
    uint32_t child = 0;
    for (size_t i = 0; i < c->names.count; i++) {
        end += c->parts[c->names.at[i]].size;
        child += c->parts[c->names.at[i]].size > 0;
    }
    for (size_t i = c->names.count; i--;) {
        part *p = &c->parts[c->names.at[i]];
        if (p->size == 0)
            continue;
        end -= p->size;
        sm_box box = {parent->depth + 1, c->names.at[i], --child, .size = p->size};
        box.x = box.depth > c->query->path.count && end > 0 ? end : 0;
        if (!is_wanted(c, &box))
            continue;
        SM_TRY(SM_VEC_PUSH(&c->todo, (pending){box, c->members.count}));
        SM_TRY(SM_VEC_RESERVE(&c->members, c->members.count + p->count));
        p->place = (uint32_t)c->members.count + 1;
        c->members.count += p->count;
    }
    return SM_OK;
}

static void deal_members(cutter *c, sm_box *parent)
{
    const bool *leads_on = parent->depth >= c->query->path.count ? c->query->leads_on : NULL;
    for (size_t i = 0; i < c->next.count; i++) {
        part *p = &c->parts[c->next_names.at[i]];
        if (p->place)
            c->members.at[p->place++ - 1] = c->next.at[i];
        else if (leads_on && p->size > 0)
            parent->hides_match |= leads_on[c->next.at[i].at];
    }
    for (size_t i = 0; i < c->names.count; i++)
        c->parts[c->names.at[i]] = (part){0};
    c->names.count = c->next.count = c->next_names.count = 0;
}

/* Replaces the box on top with its wanted children. */
static sm_status split(cutter *c, sm_box *box, sm_error *error)
{
    pending p = c->todo.at[--c->todo.count];
    if (p.box.depth == c->query->path.count)
        c->least_size = p.box.size * c->query->least_share;
    add_up(c, &p);
    SM_TRY(!c->query->invert ? step_down(c, &p) : p.box.depth ? step_up(c, &p) : step_to_leaves(c, &p));
    c->members.count = p.first_member;
    sort_names(c);
    SM_TRY(push_parts(c, &p.box));
    deal_members(c, &p.box);
    *box = p.box;
    if (box->depth < c->query->path.count && !c->todo.count)
        return sm_fail(error, SM_ERR_NOT_FOUND, "path leads to no frame: level %u has no child %u",
                       box->depth + 1, c->query->path.at[box->depth]);
    return SM_OK;
}

static sm_status cutter_init(cutter *c, const sm_box_query *query)
{
    const sm_stack_costs *costs = query->costs;
    *c = (cutter){query, costs, query->invert ? &costs->self : &costs->total,
                  .parts = SM_NEW_ARRAY(part, costs->names->count)};
    if (!c->parts)
        return SM_ERR_MEMORY;
    SM_TRY(SM_VEC_PUSH(&c->members, (member){0, 0}));
    return SM_VEC_PUSH(&c->todo, (pending){.box.size = sm_columns_size(&costs->total, 0)});
}

static void cutter_fini(cutter *c)
{
    SM_VEC_FINI(&c->todo);
    SM_VEC_FINI(&c->members);
    SM_VEC_FINI(&c->next);
    SM_VEC_FINI(&c->next_names);
    SM_VEC_FINI(&c->names);
    free(c->parts);
}

sm_status sm_boxes_cut(sm_boxes *boxes, const sm_box_query *query, sm_error *error)
{
    cutter c;
    sm_status status = cutter_init(&c, query);
    for (boxes->count = 0; !status && c.todo.count && boxes->count <= query->max_count;) {
        sm_box box;
        status = split(&c, &box, error);
        status = status ? status : SM_VEC_PUSH(boxes, box);
    }
    cutter_fini(&c);
    return status;
}

sm_status sm_boxes_mark_zoomed(const sm_box_query *query, bool *stacks, sm_error *error)
{
    const sm_profile *profile = query->costs->profile;
    cutter c;
    sm_status status = cutter_init(&c, query);
    for (size_t level = 0; !status && level < query->path.count; level++)
        status = split(&c, &(sm_box){0}, error);
    for (size_t i = 0; !status && i < c.members.count; i++)
        stacks[c.members.at[i].origin] = true;
    for (uint32_t row = 1; (!query->invert || !query->path.count) && row < profile->stacks.count; row++)
        stacks[row] |= stacks[profile->stacks.at[row].parent.row];
    cutter_fini(&c);
    return status;
}

sm_status sm_box_query_read(sm_box_query *query, sm_request *request)
{
    sm_slice path = {0};
    SM_TRY(sm_request_flag(request, "invert", &query->invert));
    SM_TRY(sm_request_text(request, "path", &path));
    for (sm_slice rest = path, piece; path.size && sm_slice_next(&rest, '.', &piece);) {
        uint64_t position;
        if (!sm_parse_u64(piece, &position) || position > UINT32_MAX || sm_slice_ends(path, "."))
            return sm_fail(&request->error, SM_ERR_ARGUMENT,
                           "path must be positions with dots between them, such as 0.3.1, not '%s'", path.at);
        SM_TRY(SM_VEC_PUSH(&query->path, (uint32_t)position));
    }
    return sm_stack_costs_get(request, &query->costs);
}
