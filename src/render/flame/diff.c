/* A differential flame graph: its colours, hover texts and notes. */
#include "render/flame/diff.h"

#include <math.h>

#include "model/runs.h"
#include "report/amount.h"

/* Orange and blue stay apart in every common kind of colour blindness, and both can carry black text. */
enum { SAME_COLOR = 0xe3e1de, GREW_COLOR = 0xf5821f, SHRANK_COLOR = 0x4c9be8, LEFT_OUT_COLOR = 0xcfcfcf };

/* Twice this still fits 64 bits. */
#define MAX_AMOUNT 4e18
/* The outlines of narrower boxes would hide their colour. */
#define MIN_OUTLINED_PX 8

typedef struct graph {
    sm_flame_options options;
    const sm_diff_options *diff;
    bool is_scaled;
    sm_tree tree;
    sm_flame_layout layout;
    sm_buffer subtitle, notes;
} graph;

static double amount(const graph *g, sm_side side, int64_t value)
{
    return (double)value /
           (side == SM_BEFORE ? g->tree.costs->before_divisor : (double)g->tree.costs->measure.divisor);
}

static double total(const graph *g, sm_side side, uint32_t node)
{
    return amount(g, side, side == SM_BEFORE ? g->tree.before.at[node].total : g->tree.nodes.at[node].total);
}

static double self(const graph *g, sm_side side, uint32_t node)
{
    return amount(g, side, side == SM_BEFORE ? g->tree.before.at[node].self : g->tree.nodes.at[node].self);
}

static bool is_absent(const graph *g, sm_side side, uint32_t node)
{
    return !(g->tree.before.at[node].sides >> side & 1);
}

static double larger_size(const graph *g, uint32_t node)
{
    return fmax(fabs(total(g, SM_BEFORE, node)), fabs(total(g, SM_AFTER, node)));
}

/* Scaling leaves equal shares a rounding error apart, which is no change. */
static double difference(double before, double after)
{
    return fabs(after - before) > 1e-14 * fabs(before) ? after - before : 0;
}

static double change(const graph *g, uint32_t node)
{
    return difference(total(g, SM_BEFORE, node), total(g, SM_AFTER, node));
}

/* A mean or a scaled amount keeps two places, or six if it is small. */
static void add_amount(const graph *g, sm_buffer *text, double value)
{
    sm_measure measure = g->tree.costs->measure;
    measure.divisor = fabs(value) < 0.1 ? 1000000 : fabs(value) < 1e13 ? 100 : 1;
    sm_buffer_amount(text, llround(value * (double)measure.divisor), &measure);
}

static void add_change(const graph *g, sm_buffer *text, double delta)
{
    sm_buffer_text(text, delta > 0 ? "+" : "");
    add_amount(g, text, delta);
}

/* Times and sizes come with their own unit. */
static void add_unit(const graph *g, sm_buffer *text)
{
    const sm_measure *measure = &g->tree.costs->measure;
    if (sm_unit_find(measure->unit)->size)
        return;
    sm_buffer_char(text, ' ');
    sm_buffer_add(text,
                  !measure->unit.size || sm_slice_is(measure->unit, "count") ? measure->name : measure->unit);
}

/* "40 → 50 samples, +10, +25.0%" */
static void add_totals(const graph *g, sm_buffer *text, uint32_t node)
{
    double before = total(g, SM_BEFORE, node), delta = change(g, node);
    sm_buffer_text(text, g->tree.costs->measure.estimated ? "estimated " : "");
    add_amount(g, text, before);
    sm_buffer_text(text, " \xe2\x86\x92 ");
    add_amount(g, text, total(g, SM_AFTER, node));
    add_unit(g, text);
    if (is_absent(g, SM_BEFORE, node) || is_absent(g, SM_AFTER, node)) {
        sm_buffer_text(text, is_absent(g, SM_AFTER, node) ? ", removed" : ", new");
    } else if (delta == 0) {
        sm_buffer_text(text, ", unchanged");
    } else {
        sm_buffer_text(text, ", ");
        add_change(g, text, delta);
        if (fabs(delta) < 1e9 * fabs(before)) {
            sm_buffer_text(text, delta > 0 ? ", +" : ", -");
            sm_buffer_share(text, llround(fabs(delta / before) * 1000), 1000);
        }
    }
}

static void describe(const void *context, const sm_flame_box *box, sm_buffer *text)
{
    const graph *g = context;
    if (box->key == SM_FLAME_LEFT_OUT) {
        sm_buffer_text(text, "not drawn");
        return;
    }
    add_totals(g, text, box->key);
    double own = difference(self(g, SM_BEFORE, box->key), self(g, SM_AFTER, box->key));
    if (own != 0) {
        sm_buffer_text(text, "; self ");
        add_change(g, text, own);
    }
}

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8)
        color |= (uint32_t)llround((from >> shift & 255) * (1 - part) + (to >> shift & 255) * part) << shift;
    return color;
}

/* A colour is strong if the change is large both for the frame and for the picture. By the first alone every
 * stray sample would glare, and by the second alone so would the root of two like profiles. */
static void color_boxes(graph *g)
{
    double largest = 0;
    for (uint32_t node = 0; node < g->tree.nodes.count; node++)
        largest = fmax(largest, fabs(change(g, node)));
    double step_px = (g->options.style.width_px - 2 * SM_FLAME_MARGIN_PX) / (double)g->tree.nodes.at[0].size;
    for (size_t i = 0; i < g->layout.boxes.count; i++) {
        sm_flame_box *box = &g->layout.boxes.at[i];
        if (box->key == SM_FLAME_LEFT_OUT) {
            box->color = LEFT_OUT_COLOR;
            continue;
        }
        double delta = change(g, box->key);
        double weight = delta == 0 ? 0 : delta / largest * delta / larger_size(g, box->key);
        /* The curve is steep at first, so that a twentieth shows. */
        double strength = weight >= 1 ? 1 : 1.15 * weight / (weight + 0.15);
        box->is_outlined = (is_absent(g, SM_BEFORE, box->key) || is_absent(g, SM_AFTER, box->key)) &&
                           (double)box->width * step_px >= MIN_OUTLINED_PX;
        /* Only its colour tells a new frame from a removed one. */
        if (box->is_outlined && delta != 0)
            strength = fmax(strength, 0.4);
        box->color = blend(SAME_COLOR, delta > 0 ? GREW_COLOR : SHRANK_COLOR, strength);
    }
}

static void write_notes(graph *g)
{
    sm_buffer *notes = &g->notes;
    long long before_runs = sm_profile_size_of_runs(g->tree.costs->profile, g->diff->sides[SM_BEFORE]),
              after_runs = sm_profile_size_of_runs(g->tree.costs->profile, g->diff->sides[SM_AFTER]);
    sm_buffer_text(notes, "Orange grew and blue shrank, callees included. Dashed frames are new or removed. "
                          "A box is at least as wide as its larger side.\n");
    if (before_runs > 1 || after_runs > 1)
        sm_buffer_printf(notes, "Values are means of %lld run%s before and %lld after.\n", before_runs,
                         before_runs == 1 ? "" : "s", after_runs);
    if (g->is_scaled)
        sm_buffer_text(notes, "Shares are compared: the earlier side is scaled to the size of the later.\n");
    if (g->tree.costs->measure.estimated)
        sm_buffer_text(notes, SM_FLAME_ESTIMATED_NOTE);
    if (g->tree.costs->has_negative)
        sm_buffer_text(notes, "Some values are negative. Widths count them by their size.\n");
    if (g->layout.has_narrow)
        sm_buffer_text(notes, "Some frames are too narrow to draw. Grey boxes gather them.\n");
    sm_flame_note_cuts(notes, &g->layout, &g->options);
}

static sm_status write_graph(graph *g, sm_output *output, sm_error *error)
{
    if (!g->tree.nodes.at[0].size)
        return sm_fail(error, SM_ERR_NOT_FOUND, "nothing to draw: no stack has any '%s'",
                       g->tree.costs->measure.name.at);
    if (larger_size(g, 0) > MAX_AMOUNT)
        return sm_fail(error, SM_ERR_LIMIT, "the values are too large to compare in a picture");
    g->is_scaled = g->diff->normalize && !is_absent(g, SM_BEFORE, 0) && !is_absent(g, SM_AFTER, 0);
    sm_flame_limits limits = sm_flame_limits_for(&g->options, g->tree.nodes.at[0].size);
    SM_TRY(sm_flame_layout_build(&g->layout, &g->tree, 0, &limits, error));
    color_boxes(g);
    write_notes(g);
    SM_TRY(g->notes.status);

    sm_flame_style style = g->options.style;
    if (!style.subtitle && !g->is_scaled) {
        add_totals(g, &g->subtitle, 0);
        style.subtitle = sm_buffer_string(&g->subtitle);
        SM_TRY(g->subtitle.status);
    }
    sm_flame_picture picture = {.boxes = g->layout.boxes.at,
                                .count = g->layout.boxes.count,
                                .span = g->tree.nodes.at[0].size,
                                .notes = sm_buffer_slice(&g->notes),
                                .describe = describe,
                                .context = g};
    return sm_flame_draw(&picture, &style, output, error);
}

sm_status sm_flame_diff_write(sm_query *query, bool invert, sm_output *output)
{
    graph g = {sm_flame_defaults(), .diff = &query->dataset->diff};
    g.options.style.title = "Differential Flame Graph";
    g.options.style.background = (sm_background){0xffffff, 0xffffff};
    sm_status status = sm_query_tree(query, invert, false, &g.tree);
    status = status ? status : write_graph(&g, output, &query->user.error);
    sm_tree_fini(&g.tree);
    sm_flame_layout_fini(&g.layout);
    sm_buffer_fini(&g.subtitle);
    sm_buffer_fini(&g.notes);
    return status;
}
