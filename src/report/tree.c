/* Listing a call tree's nodes. */
#include "report/tree.h"

#include "events/quickselect.h"

static const sm_column exact[] = {
    {"depth", SM_FIELD_DEPTH, .is_text = false},       {"function", SM_FIELD_NAME, .is_text = true},
    {"self", SM_FIELD_SELF, .measure = SM_AS_COST},    {"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
    {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS}, SM_PLACE_COLUMNS};
static const sm_column for_people[] = {{"total", SM_FIELD_TOTAL, .measure = SM_AS_COST},
                                       {"total%", SM_FIELD_TOTAL, .as_share = true},
                                       {"self", SM_FIELD_SELF, .measure = SM_AS_COST},
                                       {"calls", SM_FIELD_CALLS, .measure = SM_AS_CALLS, .optional = true},
                                       {"function", SM_FIELD_SHOWN_NAME, .is_text = true, .is_name = true}};
const sm_columns sm_tree_columns = SM_COLUMNS(exact);

typedef struct listing {
    sm_tree tree;
    uint32_t *positions; /* by node */
    int64_t *weights;    /* by node, if there is a limit: the size of the largest total at or below it */
    sm_u32_vec pending;
} listing;

static void listing_fini(void *context)
{
    listing *l = context;
    sm_tree_fini(&l->tree);
    free(l->positions);
    free(l->weights);
    SM_VEC_FINI(&l->pending);
}

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    const listing *l = context;
    const sm_tree_node *node = &l->tree.nodes.at[row];
    const sm_groups *functions = l->tree.costs->keys->functions;
    switch (field) {
    case SM_FIELD_DEPTH:
        return sm_cell_number(node->depth - 1);
    case SM_FIELD_PARENT:
        return sm_cell_number_if(node->parent, l->positions[node->parent]);
    case SM_FIELD_SELF:
        return sm_cell_number(node->self);
    case SM_FIELD_TOTAL:
        return sm_cell_number(node->total);
    case SM_FIELD_CALLS:
        return sm_cell_number_if(sm_measure_knows(&l->tree.costs->calls_measure, node->calls), node->calls);
    case SM_FIELD_SHOWN_NAME:
        return (sm_cell){SM_CELL_TEXT, node->depth - 1, .text = sm_tree_name(&l->tree, row)};
    default:
        return sm_group_cell(functions, sm_tree_function(&l->tree, row), field);
    }
}

/* Of a large tree, only as much as the limit can show. No total is larger than its node's size, or its
 * parent's. */
static sm_status grow(sm_tree *tree, uint32_t max_depth, size_t limit, bool *is_whole, sm_error *error)
{
    enum { FEW_STACKS = 20000, FEW_INVERTED = 2000, NARROWING = 4 };
    int64_t least = limit && tree->costs->profile->stacks.count > (tree->invert ? FEW_INVERTED : FEW_STACKS)
                        ? tree->nodes.at[0].size
                        : 0;
    for (;; least /= NARROWING) {
        SM_TRY(sm_tree_grow(tree, least, max_depth, error));
        size_t large = 0;
        for (size_t node = 1; least && node < tree->nodes.count; node++)
            large += (int64_t)sm_magnitude(tree->nodes.at[node].total) >= least;
        *is_whole = !least;
        if (!least || large > limit)
            return SM_OK;
    }
}

/* Finds the least weight that is shown, and how many nodes of just that weight are. A node weighs no less
 * than its children and precedes them, so none is shown without its parent. */
static sm_status weigh(listing *l, size_t limit, int64_t *least, size_t *ties)
{
    const sm_tree *tree = &l->tree;
    size_t count = tree->nodes.count;
    int64_t *weights = l->weights = SM_NEW_ARRAY(int64_t, 2 * count);
    if (!weights)
        return SM_ERR_MEMORY;
    for (size_t node = count; node-- > 1;) {
        int64_t own = (int64_t)sm_magnitude(tree->nodes.at[node].total),
                *parent = &weights[tree->nodes.at[node].parent];
        weights[count + node] = weights[node] = own > weights[node] ? own : weights[node];
        *parent = weights[node] > *parent ? weights[node] : *parent;
    }
    *least = sm_quickselect(weights + count + 1, count - 1, count - 1 - limit);
    *ties = limit;
    for (size_t node = 1; node < count; node++)
        *ties -= weights[node] > *least;
    return SM_OK;
}

static sm_status list_nodes(sm_report *report, listing *l, const sm_page *page)
{
    static const sm_order usual = {{{SM_FIELD_TOTAL, true}}, 1};
    const sm_tree *tree = &l->tree;
    int64_t least = 0;
    size_t ties = 0;
    if (page->limit && page->limit < tree->nodes.count - 1)
        SM_TRY(weigh(l, page->limit, &least, &ties));
    if (!(l->positions = SM_NEW_ARRAY(uint32_t, tree->nodes.count)))
        return SM_ERR_MEMORY;
    SM_TRY(SM_VEC_PUSH(&l->pending, 0));
    while (l->pending.count) {
        uint32_t node = l->pending.at[--l->pending.count];
        if (node && l->weights && l->weights[node] == least && !ties)
            continue;
        ties -= node && l->weights && l->weights[node] == least;
        l->positions[node] = (uint32_t)report->rows.count;
        if (node)
            SM_TRY(SM_VEC_PUSH(&report->rows, node));
        size_t first = l->pending.count;
        for (uint32_t i = 0, child = tree->nodes.at[node].first_child; i < tree->nodes.at[node].child_count;
             i++, child++) {
            if (!l->weights || l->weights[child] >= least)
                SM_TRY(SM_VEC_PUSH(&l->pending, child));
        }
        uint32_t *low = l->pending.at + first, *high = l->pending.at + l->pending.count;
        sm_report_sort(report, page->order.count ? &page->order : &usual, low, (size_t)(high - low));
        for (; low + 1 < high; low++) {
            uint32_t swapped = *--high;
            *high = *low;
            *low = swapped;
        }
    }
    return SM_OK;
}

sm_status sm_report_tree(sm_report *report, sm_query *query, bool invert, uint32_t max_depth,
                         const sm_page *page)
{
    *report = (sm_report){sm_tree_columns, SM_COLUMNS(for_people), .cell = cell};
    listing *l = sm_report_new_context(report, sizeof *l, listing_fini);
    bool is_whole;
    SM_TRY(l ? sm_query_tree(query, invert, false, &l->tree) : SM_ERR_MEMORY);
    const sm_stack_costs *costs = l->tree.costs;
    SM_TRY(sm_report_set_total(report, costs->profile, costs->measure, costs->calls_measure,
                               costs->cost.total[0]));
    SM_TRY(grow(&l->tree, max_depth, page->limit, &is_whole, &query->user.error));
    SM_TRY(list_nodes(report, l, page));
    report->rows_left_out = is_whole ? l->tree.nodes.count - 1 - report->rows.count : SIZE_MAX;
    return SM_OK;
}
