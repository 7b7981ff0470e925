/* The queries about the flame graph: `flame`, its boxes in columns, and `export`, what is in view as a file.
 */
#include <math.h>

#include "model/copy.h"
#include "model/secrets.h"
#include "render/flame/flame.h"
#include "report/zoom.h"
#include "viewer/request.h"
#include "write/export.h"
#include "write/folded.h"

enum { DEFAULT_WIDTH = 1200, MAX_WIDTH = 20000, MAX_DEPTH = 8192, SHARE_STEPS = 1000000 };
enum { MAX_LAYOUT_BYTES = 8000000, MAX_DOWNLOAD_BYTES = 2000000000 }; /* the first is about 40,000 boxes */

typedef struct picture {
    sm_tree tree;
    uint32_t zoomed;
    sm_tree_search search;
    sm_flame_layout layout;
    SM_VEC(sm_flame_box) boxes; /* the zoomed one's ancestors, and then the layout's that are functions */
    SM_DICT(uint32_t) functions;
    uint32_t *positions; /* these two are by node */
    bool *has_match;
} picture;

static sm_status zoom(sm_request *request, sm_tree *tree, uint32_t *node)
{
    const char *path = NULL;
    bool invert = false;
    SM_TRY(sm_request_flag(request, "invert", &invert));
    SM_TRY(sm_request_text(request, "path", &path));
    SM_TRY(sm_query_tree(&request->query, invert, false, tree));
    return sm_tree_find_path(tree, path, node, &request->query.user.error);
}

typedef enum column { DEPTH, X, W, NAME, CHILD, SELF, TOTAL, CALLS, BEFORE, MATCH, COLUMNS } column;

static int64_t share(const picture *p, int64_t size)
{
    int64_t whole = p->tree.nodes.at[p->zoomed].size;
    return whole ? llround((double)size / (double)whole * SHARE_STEPS) : 0;
}

/* 1 for a match, and 2 if one lies in what is left out below the box. */
static int64_t match_of(const picture *p, const sm_flame_box *box)
{
    const sm_tree_node *nodes = p->tree.nodes.at, *node = &nodes[box->key];
    if (!p->search.matches || (node->depth && p->search.matches[node->key]))
        return p->search.matches != NULL;
    for (uint32_t child = node->first_child; box->unseen && child < node->first_child + node->child_count;
         child++) {
        if (p->has_match[child] && (nodes[child].size < p->layout.min_width || box->unseen < 0))
            return 2;
    }
    return 0;
}

static int64_t cell(const picture *p, const sm_flame_box *box, column which)
{
    const sm_tree_node *node = &p->tree.nodes.at[box->key];
    switch (which) {
    case DEPTH:
        return node->depth;
    case X:
        return share(p, box->start);
    case W:
        return box->depth ? share(p, box->start + box->width) - share(p, box->start) : SHARE_STEPS;
    case NAME:
        return node->depth
                   ? SM_DICT_FIND(&p->functions, &(uint32_t){sm_tree_function(&p->tree, box->key)}) + 1
                   : 0;
    case CHILD:
        return p->positions[box->key];
    case SELF:
        return node->self;
    case TOTAL:
        return node->total;
    case CALLS:
        return node->calls;
    case BEFORE:
        return p->tree.before.at[box->key].total;
    default:
        return match_of(p, box);
    }
}

/* A box's `unseen` becomes positive if narrow children are left out, and negative if all are, for their
 * depth. */
static sm_status list_boxes(picture *p, uint32_t max_depth)
{
    const sm_tree_node *nodes = p->tree.nodes.at;
    p->boxes.count = 0;
    SM_TRY(SM_VEC_COVER(&p->boxes, nodes[p->zoomed].depth));
    for (uint32_t node = p->zoomed; node; node = nodes[node].parent)
        p->boxes.at[nodes[node].depth - 1].key = nodes[node].parent;
    for (size_t i = 0; i < p->layout.boxes.count; i++) {
        sm_flame_box box = p->layout.boxes.at[i];
        box.unseen = box.depth == max_depth ? -1 : 1;
        if (box.key != SM_FLAME_LEFT_OUT)
            SM_TRY(SM_VEC_PUSH(&p->boxes, box));
    }
    SM_DICT_FINI(&p->functions);
    for (size_t i = 1; i < p->boxes.count; i++)
        SM_TRY(SM_DICT_INTERN(&p->functions, &(uint32_t){sm_tree_function(&p->tree, p->boxes.at[i].key)},
                              &(uint32_t){0}));
    free(p->positions);
    free(p->has_match);
    p->positions = sm_tree_positions(&p->tree);
    p->has_match = sm_tree_search_nodes(&p->search, &p->tree);
    return p->positions && p->has_match ? SM_OK : SM_ERR_MEMORY;
}

static void put_picture(sm_request *request, const picture *p)
{
    sm_json_writer *json = &request->json;
    const sm_stack_costs *costs = p->tree.costs;
    int64_t divisor = costs->measure.divisor, before_divisor = (int64_t)costs->before_divisor;
    const struct {
        const char *key;
        int64_t divisor; /* 0: the column is null */
    } columns[COLUMNS] = {{"depth", 1},
                          {"x", SHARE_STEPS},
                          {"w", SHARE_STEPS},
                          {"name", 1},
                          {"child", 1},
                          {"self", divisor},
                          {"total", divisor},
                          {"calls", costs->calls_measure.divisor},
                          {"before", before_divisor},
                          {"match", 1}};
    /* Here `total` is a column, and the whole is its first cell. */
    sm_reply_measure(json, &costs->measure, NULL);
    if (before_divisor)
        sm_json_put_quotient(json, "total_before", costs->before.total[0], before_divisor);
    sm_json_put_quotient(json, "matched", p->search.cost, p->search.matches ? divisor : 0);
    sm_reply_functions(request, costs->keys->functions, p->functions.at, p->functions.count, "all",
                       SM_MAX_NAME_BYTES);
    for (column which = 0; which < COLUMNS; which++) {
        if (!columns[which].divisor) {
            sm_json_put_null(json, columns[which].key);
            continue;
        }
        sm_json_open(json, columns[which].key, '[');
        for (size_t i = 0; i < p->boxes.count; i++)
            sm_json_put_quotient(json, NULL, cell(p, &p->boxes.at[i], which), columns[which].divisor);
        sm_json_close(json, ']');
    }
}

/* Leaves out narrow boxes, and in the end deep ones, until the reply is small enough. */
static sm_status draw(picture *p, sm_request *request)
{
    enum { CAVEAT_BYTES = 50000, FEW_COLUMNS = 200 };
    sm_error *error = &request->query.user.error;
    const char *text = NULL;
    int64_t width = DEFAULT_WIDTH;
    SM_TRY(sm_request_integer(request, "width", 1, MAX_WIDTH, &width));
    SM_TRY(sm_request_text(request, "search", &text));
    SM_TRY(zoom(request, &p->tree, &p->zoomed));
    if (text)
        SM_TRY(sm_tree_search_init(&p->search, &p->tree, text, error));
    int64_t whole = p->tree.nodes.at[p->zoomed].size;
    sm_flame_limits limits = {whole ? (whole - 1) / (2 * width) + 1 : 1, MAX_DEPTH, MAX_LAYOUT_BYTES};
    const sm_json_writer start = request->json;
    for (size_t start_bytes = request->reply.count;;
         request->json = start, request->reply.count = start_bytes) {
        sm_flame_layout_fini(&p->layout);
        SM_TRY(sm_flame_layout_build(&p->layout, &p->tree, p->zoomed, &limits, error));
        SM_TRY(list_boxes(p, limits.max_depth));
        put_picture(request, p);
        if (request->reply.count <= SM_MAX_REPLY_BYTES - CAVEAT_BYTES || limits.max_depth == 1)
            return SM_OK;
        limits.min_width = p->layout.min_width;
        if (limits.min_width <= whole / FEW_COLUMNS)
            limits.min_width *= 2;
        else
            limits.max_depth /= 2;
    }
}

static sm_status answer_flame(sm_request *request)
{
    picture p = {0};
    sm_status status = draw(&p, request);
    sm_tree_fini(&p.tree);
    sm_tree_search_fini(&p.search);
    sm_flame_layout_fini(&p.layout);
    SM_VEC_FINI(&p.boxes);
    SM_DICT_FINI(&p.functions);
    free(p.positions);
    free(p.has_match);
    return status;
}

typedef struct download {
    sm_tree tree;
    sm_selection zoomed;
    sm_whole_query whole; /* of what is zoomed */
    sm_profile *copy;
    sm_output output;
} download;

/* Of a comparison, only a picture holds both sides. */
static sm_status write_download(download *d, sm_request *request)
{
    enum { AS_SVG, AS_PPROF, AS_FOLDED, AS_NOTHING };
    static const char *const formats[] = {"svg", "pprof", "folded", NULL};
    static const char *const names[] = {"flame.svg", "profile.pb.gz", "profile.folded"};
    static const char *const types[] = {"image/svg+xml", "application/gzip", "text/plain; charset=utf-8"};
    sm_query *query = &request->query;
    size_t format = AS_NOTHING;
    uint32_t node;
    SM_TRY(sm_request_choice(request, "as", formats, &format));
    if (format == AS_NOTHING)
        return sm_fail(&query->user.error, SM_ERR_ARGUMENT, "as must be one of svg, pprof, folded");
    SM_TRY(zoom(request, &d->tree, &node));
    bool is_diff = query->dataset->options.is_diff;
    SM_TRY(sm_query_zoom(
        query, &d->tree, node,
        is_diff && format != AS_SVG ? query->dataset->diff.sides[SM_AFTER] : (sm_run_range){0}, &d->zoomed));
    request->file_name = names[format];
    request->content_type = types[format];
    SM_TRY(sm_profile_copy(&d->zoomed.profile, false, &d->copy));
    SM_TRY(sm_profile_drop_secrets(d->copy));
    if (format == AS_PPROF) {
        const sm_writer *writer;
        SM_TRY(sm_writer_choose("pprof", NULL, &writer, &query->user.error));
        return sm_export(
            writer, d->copy,
            (sm_write_job){NULL, query->metric, &d->output, &query->user.error, .threads = query->threads});
    }
    sm_status status = sm_whole_query_begin(&d->whole, d->copy, query->metric);
    d->whole.dataset.diff = query->dataset->diff;
    d->whole.dataset.options.is_diff = is_diff && format == AS_SVG;
    sm_flame_options options = sm_flame_defaults();
    if (!status)
        status = format == AS_FOLDED ? sm_write_folded(&d->whole.query, d->tree.invert, &d->output)
                 : is_diff           ? sm_flame_diff_write(&d->whole.query, d->tree.invert, NULL, &d->output)
                                     : sm_flame_write(&d->whole.query, d->tree.invert, &options, &d->output);
    query->user.error = d->whole.query.user.error;
    return status;
}

static sm_status answer_export(sm_request *request)
{
    download d = {.output.max_bytes = MAX_DOWNLOAD_BYTES};
    sm_status status = write_download(&d, request);
    sm_buffer_fini(&request->reply);
    request->reply = d.output.text;
    d.output.text = (sm_buffer){0};
    sm_output_fini(&d.output);
    sm_whole_query_fini(&d.whole);
    sm_profile_free(d.copy);
    sm_selection_fini(&d.zoomed);
    sm_tree_fini(&d.tree);
    return status;
}

const sm_endpoint sm_flame_endpoints[] = {
    {"flame", SM_NEEDS_SUMS, answer_flame}, {"export", SM_NEEDS_SUMS, answer_export}, {0}};
