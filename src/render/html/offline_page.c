/* Choosing the frames, functions and edges that an offline file keeps, and writing them into the page as rows
 * of numbers. web/offline/data.ts describes the JSON. */
#include "render/html/offline_page.h"

#include "events/quickselect.h"
#include "render/html/assets.h"
#include "render/json.h"
#include "report/functions.h"
#include "symbols/names.h"

/* Each frame of the limit costs up to about 80 bytes, with its edge and half a function, and without names.
 */
enum { FIRST_METRIC_FRAMES = 50000, OTHER_METRIC_FRAMES = 10000 };
/* What a frame has in place of a function. */
enum { ROOT = -1, LEFT_OUT = -2, LEFT_OUT_NEGATIVE = -3 };

typedef struct page {
    sm_buffer text, note, spelling;
    sm_json_writer json;
    sm_pool strings; /* the JSON has rows of this in place of text */
} page;

typedef struct edge_row {
    uint32_t caller, callee; /* places among the functions that are kept */
    sm_cost cost;
} edge_row;

/* For one metric, of which at most `limit` frames, as many edges and about half as many functions are kept.
 */
typedef struct builder {
    page *page;
    size_t limit;
    sm_query query;
    const sm_graph *graph;
    sm_tree tree;
    sm_i64_vec sizes;                 /* of the candidates for a cutoff */
    int64_t split_size, frame_cutoff; /* what lies below a frame narrower than the first is not counted */
    sm_u32_vec place;                 /* by group: its position among the functions that are kept, plus one */
    SM_VEC(edge_row) edges;
    sm_u32_vec pending;
    size_t frames_left_out, functions_left_out, edges_left_out;
} builder;

/* At most `limit` of the sizes are above the result. Equal sizes share one fate, so their order cannot show.
 * Empties `sizes`. */
static int64_t take_cutoff(sm_i64_vec *sizes, size_t limit)
{
    size_t count = sizes->count;
    sizes->count = 0;
    return count <= limit ? -1 : sm_quickselect(sizes->at, count, count - limit - 1);
}

static int64_t size_of(sm_cost cost)
{
    uint64_t self = sm_magnitude(cost.self), total = sm_magnitude(cost.total);
    return (int64_t)(self > total ? self : total);
}

static void put_row(sm_json_writer *json, const int64_t *values, size_t count)
{
    sm_json_open(json, NULL, '[');
    for (size_t i = 0; i < count; i++)
        sm_json_put_integer(json, NULL, values[i]);
    sm_json_close(json, ']');
}

/* The tree's stacks may be estimated, and then it numbers its groups by itself. */
static uint32_t group_of_key(const builder *b, uint32_t key)
{
    const sm_tree_keys *keys = b->tree.costs->keys;
    return keys->groups[key]
               ? b->graph->groups->of_function[keys->functions->rows.at[keys->groups[key]].function.row]
               : 0;
}

/* The tree is split only until it has more wide frames than can be kept. */
static sm_status choose_frames(builder *b)
{
    const sm_tree *tree = &b->tree;
    b->split_size = tree->nodes.at[0].size / (int64_t)b->limit * 4;
    do {
        b->split_size = b->split_size < 8 ? 0 : b->split_size / 2;
        SM_TRY(sm_tree_grow(&b->tree, b->split_size, 0, &b->query.user.error));
        b->sizes.count = 0;
        for (size_t node = 1; node < tree->nodes.count; node++) {
            if (tree->nodes.at[node].size >= b->split_size)
                SM_TRY(SM_VEC_PUSH(&b->sizes, tree->nodes.at[node].size));
        }
    } while (b->split_size && b->sizes.count <= b->limit);
    b->frame_cutoff = take_cutoff(&b->sizes, b->limit);
    SM_TRY(SM_VEC_COVER(&b->place, b->graph->groups->rows.count));
    for (size_t node = 1; node < tree->nodes.count; node++) {
        if (tree->nodes.at[node].size > b->frame_cutoff)
            b->place.at[group_of_key(b, tree->nodes.at[node].key)] = 1;
        else
            b->frames_left_out++;
    }
    return SM_OK;
}

static sm_status put_string(page *p, sm_slice text)
{
    uint32_t row;
    SM_TRY(sm_pool_intern(&p->strings, text, &row));
    sm_json_put_integer(&p->json, NULL, row);
    return SM_OK;
}

static sm_status put_function(builder *b, uint32_t group)
{
    page *p = b->page;
    const sm_groups *groups = b->graph->groups;
    const sm_profile *profile = groups->profile;
    const sm_group *row = &groups->rows.at[group];
    sm_cost cost = b->graph->costs[group];
    const sm_slice texts[] = {sm_groups_name(groups, group), groups->shown[group],
                              sm_profile_text(profile, row->file), sm_profile_text(profile, row->module),
                              sm_groups_family(groups, group)};
    const int64_t values[] = {row->line, sm_profile_public_id(profile, row->function), cost.self, cost.total,
                              cost.calls};
    sm_json_open(&p->json, NULL, '[');
    for (size_t i = 0; i < SM_COUNT(texts); i++)
        SM_TRY(put_string(p, texts[i]));
    for (size_t i = 0; i < SM_COUNT(values); i++)
        sm_json_put_integer(&p->json, NULL, values[i]);
    /* Patterns try these too, and the page cannot demangle. */
    for (unsigned nth = 1; nth < SM_SPELLINGS; nth++) {
        sm_slice spelling = sm_function_spelling(profile, row->function, nth, &p->spelling);
        if (spelling.size && !sm_slice_equal(spelling, texts[0]))
            SM_TRY(put_string(p, spelling));
    }
    sm_json_close(&p->json, ']');
    return p->spelling.status;
}

/* The costliest, and those of the frames that are kept, in order of name. */
static sm_status put_functions(builder *b)
{
    const sm_graph *graph = b->graph;
    for (uint32_t group = 1; group < graph->groups->rows.count; group++) {
        if (!sm_cost_is_zero(graph->costs[group]))
            SM_TRY(SM_VEC_PUSH(&b->sizes, size_of(graph->costs[group])));
    }
    int64_t cutoff = take_cutoff(&b->sizes, b->limit / 2);
    for (uint32_t key = 0, kept = 0; key < b->tree.costs->keys->count; key++) {
        uint32_t group = group_of_key(b, key);
        bool has_cost = group && !sm_cost_is_zero(graph->costs[group]);
        if (group && (b->place.at[group] || (has_cost && size_of(graph->costs[group]) > cutoff))) {
            b->place.at[group] = ++kept;
            SM_TRY(put_function(b, group));
        } else {
            b->functions_left_out += has_cost;
        }
    }
    return SM_OK;
}

static int by_ends(const void *left, const void *right)
{
    const edge_row *a = left, *b = right;
    return a->caller != b->caller ? SM_ORDER(a->caller, b->caller) : SM_ORDER(a->callee, b->callee);
}

static sm_status put_edges(builder *b)
{
    const sm_graph *graph = b->graph;
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        sm_edge edge = graph->edges.at[row];
        sm_cost cost = graph->edge_costs.at[row];
        if (!edge.caller || sm_cost_is_zero(cost))
            continue;
        b->edges_left_out++;
        uint32_t caller = b->place.at[edge.caller], callee = b->place.at[edge.callee];
        if (!caller || !callee)
            continue;
        SM_TRY(SM_VEC_PUSH(&b->edges, (edge_row){caller - 1, callee - 1, cost}));
        SM_TRY(SM_VEC_PUSH(&b->sizes, size_of(cost)));
    }
    int64_t cutoff = take_cutoff(&b->sizes, b->limit);
    if (b->edges.count)
        qsort(b->edges.at, b->edges.count, sizeof *b->edges.at, by_ends);
    for (size_t i = 0; i < b->edges.count; i++) {
        const edge_row *edge = &b->edges.at[i];
        if (size_of(edge->cost) <= cutoff)
            continue;
        put_row(&b->page->json,
                (const int64_t[]){edge->caller, edge->callee, edge->cost.total, edge->cost.calls}, 4);
        b->edges_left_out--;
    }
    return SM_OK;
}

/* Children that are too narrow become a stand-in, so that they do not pass for self cost. */
static sm_status put_frames(builder *b)
{
    sm_json_writer *json = &b->page->json;
    const sm_tree_node *nodes = b->tree.nodes.at;
    SM_TRY(SM_VEC_PUSH(&b->pending, 0));
    while (b->pending.count) {
        const sm_tree_node *node = &nodes[b->pending.at[--b->pending.count]];
        int64_t gains = 0, losses = 0;
        for (uint32_t child = node->first_child + node->child_count; child-- > node->first_child;) {
            int64_t gained = (int64_t)(((__int128_t)nodes[child].size + nodes[child].total) / 2);
            if (nodes[child].size > b->frame_cutoff) {
                SM_TRY(SM_VEC_PUSH(&b->pending, child));
            } else {
                gains += gained;
                losses += nodes[child].total - gained;
            }
        }
        int64_t function = node->depth ? (int64_t)b->place.at[group_of_key(b, node->key)] - 1 : ROOT;
        put_row(json, (const int64_t[]){node->depth, function, node->self, node->calls}, 4);
        if (gains)
            put_row(json, (const int64_t[]){node->depth + 1, LEFT_OUT, gains, 0}, 4);
        if (losses)
            put_row(json, (const int64_t[]){node->depth + 1, LEFT_OUT_NEGATIVE, losses, 0}, 4);
    }
    return SM_OK;
}

static void note_cuts(const builder *b, const char *metric)
{
    const struct {
        size_t count;
        const char *noun;
    } cuts[] = {{b->frames_left_out, "frame"},
                {b->functions_left_out, "function"},
                {b->edges_left_out, "caller-callee pair"}};
    sm_buffer *note = &b->page->note;
    bool is_first = true;
    for (size_t i = 0; i < SM_COUNT(cuts); i++) {
        if (!cuts[i].count)
            continue;
        if (is_first)
            sm_buffer_printf(note, "%s%s, ", note->count ? "; of " : "The cheapest parts: of ", metric);
        sm_buffer_printf(note, "%s%s%zu %s%s", is_first ? "" : ", ", !i && b->split_size ? "at least " : "",
                         cuts[i].count, cuts[i].noun, cuts[i].count == 1 ? "" : "s");
        is_first = false;
    }
}

static sm_status put_metric(builder *b, sm_dataset *dataset, const char *name)
{
    static const struct {
        const char *key;
        sm_status (*put)(builder *b);
    } lists[] = {{"functions", put_functions}, {"edges", put_edges}, {"frames", put_frames}};
    sm_json_writer *json = &b->page->json;
    SM_TRY(sm_query_begin(&b->query, dataset, &(sm_query_options){.metric = name}));
    SM_TRY(sm_query_graph(&b->query, SM_BY_FUNCTION, true, &b->graph));
    SM_TRY(sm_query_tree(&b->query, false, false, &b->tree));
    SM_TRY(choose_frames(b));
    const sm_measure *measure = &b->graph->measure;
    sm_json_open(json, NULL, '{');
    sm_json_put_text(json, "name", sm_slice_of(name));
    sm_json_put_text(json, "unit", measure->unit);
    sm_json_put_dimension(json, measure->unit);
    sm_json_put_integer(json, "total", b->graph->total);
    sm_json_put_integer(json, "base", measure->base);
    sm_json_put_integer(json, "divisor", measure->divisor);
    sm_json_put_integer(json, "calls_divisor", b->graph->calls.divisor);
    sm_json_put_bool(json, "counts_all_calls", sm_measure_counts_all(&b->graph->calls));
    sm_json_put_bool(json, "is_calls",
                     b->query.profile->metrics.at[b->query.metric.row].roles & SM_ROLE_CALLS);
    sm_json_put_bool(json, "functions_estimated", measure->estimated);
    sm_json_put_bool(json, "frames_estimated", b->tree.costs->measure.estimated);
    sm_json_put_bool(json, "is_pruned", b->frames_left_out > 0);
    sm_json_put_caveats(json, b->query.profile, &b->query.warnings, true);
    for (size_t i = 0; i < SM_COUNT(lists); i++) {
        sm_json_open(json, lists[i].key, '[');
        SM_TRY(lists[i].put(b));
        sm_json_close(json, ']');
    }
    sm_json_close(json, '}');
    note_cuts(b, name);
    return SM_OK;
}

static sm_status add_metric(page *p, sm_dataset *dataset, sm_metric_id metric, sm_warnings *warnings,
                            sm_error *error)
{
    bool is_first = metric.row == dataset->metric.row;
    const char *name = sm_metric_unique_name(dataset->sums, metric);
    builder b = {p, .limit = is_first ? FIRST_METRIC_FRAMES : OTHER_METRIC_FRAMES};
    sm_status status = name ? put_metric(&b, dataset, name) : SM_OK;
    *error = b.query.user.error;
    if (is_first)
        sm_warnings_add(warnings, &b.query.warnings);
    sm_tree_fini(&b.tree);
    sm_query_fini(&b.query);
    SM_VEC_FINI(&b.sizes);
    SM_VEC_FINI(&b.place);
    SM_VEC_FINI(&b.edges);
    SM_VEC_FINI(&b.pending);
    return status;
}

static sm_status put_profile(page *p, sm_dataset *dataset, const char *title, sm_warnings *warnings,
                             sm_error *error)
{
    const sm_profile *profile = dataset->sums;
    sm_json_writer *json = &p->json;
    sm_buffer *note = &p->note;
    SM_TRY(sm_pool_intern(&p->strings, SM_SLICE(""), &(uint32_t){0}));
    sm_json_open(json, NULL, '{');
    sm_dataset_title(dataset, note);
    sm_json_put_text(json, "title", title ? sm_slice_of(title) : sm_buffer_slice(note));
    note->count = 0;
    sm_json_put_text(json, "format", sm_profile_text(profile, profile->sources.at[0].format));
    sm_json_open(json, "metrics", '[');
    SM_TRY(add_metric(p, dataset, dataset->metric, warnings, error));
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        if (metric.row != dataset->metric.row)
            SM_TRY(add_metric(p, dataset, metric, warnings, error));
    }
    sm_json_close(json, ']');
    sm_json_open(json, "strings", '[');
    for (uint32_t row = 0; row < p->strings.count; row++)
        sm_json_put_text(json, NULL, p->strings.at[row]);
    sm_json_close(json, ']');
    sm_buffer_text(note, note->count ? ". Totals include them." : "");
    if (sm_profile_detail(profile) & SM_DETAIL_TIMES)
        sm_buffer_text(note, note->count ? " Also single events." : "Single events and their times.");
    sm_buffer_text(note, note->count ? " To see everything, run stackmill view." : "");
    sm_json_put_text_if_any(json, "left_out", sm_buffer_slice(note));
    sm_json_close(json, '}');
    return note->status ? note->status : p->text.status;
}

static void fill_page(sm_buffer *html, sm_slice json)
{
    static const char tag[] = "<script type=\"application/json\" id=\"profile\">";
    const char *rest = strstr(sm_embedded_offline_html, tag) + strlen(tag);
    sm_buffer_add(html, (sm_slice){sm_embedded_offline_html, (size_t)(rest - sm_embedded_offline_html)});
    /* JSON has '<' only within strings, and without it no text can end the element. */
    for (size_t i = 0; i < json.size; i++) {
        if (json.at[i] == '<')
            sm_buffer_text(html, "\\u003c");
        else
            sm_buffer_char(html, json.at[i]);
    }
    sm_buffer_text(html, rest);
}

sm_status sm_offline_page_write(sm_dataset *dataset, const char *title, sm_output *output,
                                sm_warnings *warnings, sm_error *error)
{
    page p = {.json.text = &p.text};
    sm_status status = put_profile(&p, dataset, title, warnings, error);
    if (!status)
        fill_page(&output->text, sm_buffer_slice(&p.text));
    sm_buffer_fini(&p.text);
    sm_buffer_fini(&p.note);
    sm_buffer_fini(&p.spelling);
    sm_pool_fini(&p.strings);
    return status ? status : sm_output_spill(output, error);
}
