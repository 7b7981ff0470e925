/* Two call trees as one differential flame graph: its widths, colours, hover texts and notes. */
#include "render/flame/diff.h"

#include <math.h>

#include "render/flame/pair.h"
#include "report/amount.h"

enum { BEFORE, AFTER, SIDES };

/* Orange and blue stay apart in every common kind of colour blindness, and both can carry black text. */
enum { SAME_COLOR = 0xe3e1de, GREW_COLOR = 0xf5821f, SHRANK_COLOR = 0x4c9be8, LEFT_OUT_COLOR = 0xcfcfcf };

/* The sides have different divisors, so widths are parts of the larger side. */
#define WIDTH_STEPS 1e9
/* Twice this still fits 64 bits. */
#define MAX_AMOUNT 4e18
/* The outlines of narrower boxes would hide their colour. */
#define MIN_OUTLINED_PX 8

typedef struct side {
    const sm_tree *tree;
    int64_t *sizes; /* by the tree's node; see sm_flame_widths() */
    double divisor; /* turns a stored value into the amount shown */
} side;

typedef struct graph {
    const sm_flame_diff *diff;
    const sm_flame_options *options;
    side sides[SIDES];
    bool is_estimated, is_scaled;
    sm_flame_pair pair;
    int64_t *widths; /* by node of the pair */
    sm_flame_layout layout;
    sm_buffer subtitle, notes;
} graph;

sm_flame_options sm_flame_diff_defaults(void)
{
    sm_flame_options options = sm_flame_defaults();
    options.style.title = "Differential Flame Graph";
    options.style.background = (sm_background){0xffffff, 0xffffff};
    return options;
}

/* `column` is by node of that side's own tree. */
static double amount(const graph *g, int which, const int64_t *column, uint32_t node)
{
    uint32_t origin = g->pair.origins[node].node[which];
    return origin == SM_FLAME_ABSENT ? 0 : (double)column[origin] / g->sides[which].divisor;
}

static double total(const graph *g, int which, uint32_t node)
{
    return amount(g, which, g->sides[which].tree->total.at, node);
}

static double self(const graph *g, int which, uint32_t node)
{
    return amount(g, which, g->sides[which].tree->self.at, node);
}

static double size(const graph *g, int which, uint32_t node)
{
    return amount(g, which, g->sides[which].sizes, node);
}

static double larger_size(const graph *g, uint32_t node)
{
    return fmax(size(g, BEFORE, node), size(g, AFTER, node));
}

/* Scaling leaves equal shares a rounding error apart, which is no change. */
static double difference(double before, double after)
{
    return fabs(after - before) > 1e-14 * fabs(before) ? after - before : 0;
}

static double change(const graph *g, uint32_t node)
{
    return difference(total(g, BEFORE, node), total(g, AFTER, node));
}

/* A mean or a scaled amount keeps two places, or six if it is small. */
static void add_amount(const graph *g, sm_buffer *text, double value)
{
    sm_measure measure = g->sides[AFTER].tree->measure;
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
    const sm_measure *measure = &g->sides[AFTER].tree->measure;
    if (sm_unit_ns(measure->unit) || sm_slice_is(measure->unit, "bytes"))
        return;
    sm_buffer_char(text, ' ');
    sm_buffer_add(text,
                  !measure->unit.size || sm_slice_is(measure->unit, "count") ? measure->name : measure->unit);
}

/* "40 → 50 samples, +10, +25.0%" */
static void add_totals(const graph *g, sm_buffer *text, uint32_t node)
{
    double before = total(g, BEFORE, node), delta = change(g, node);
    sm_buffer_text(text, g->is_estimated ? "estimated " : "");
    add_amount(g, text, before);
    sm_buffer_text(text, " \xe2\x86\x92 ");
    add_amount(g, text, total(g, AFTER, node));
    add_unit(g, text);
    if (size(g, BEFORE, node) == 0 || size(g, AFTER, node) == 0) {
        sm_buffer_text(text, size(g, AFTER, node) == 0 ? ", removed" : ", new");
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
    double own = difference(self(g, BEFORE, box->key), self(g, AFTER, box->key));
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
    for (uint32_t node = 0; node < g->pair.shape.nodes.count; node++)
        largest = fmax(largest, fabs(change(g, node)));
    double step_px = (g->options->style.width_px - 2 * SM_FLAME_MARGIN_PX) / (double)g->widths[0];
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
        box->is_outlined = (size(g, BEFORE, box->key) == 0 || size(g, AFTER, box->key) == 0) &&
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
    uint32_t before_runs = g->diff->before.runs, after_runs = g->diff->after.runs;
    sm_buffer_text(notes, "Orange grew and blue shrank, callees included. Dashed frames are new or removed. "
                          "A box is at least as wide as its larger side.\n");
    if (before_runs > 1 || after_runs > 1)
        sm_buffer_printf(notes, "Values are means of %u run%s before and %u after.\n", before_runs,
                         before_runs == 1 ? "" : "s", after_runs);
    if (g->is_scaled)
        sm_buffer_text(notes, "Shares are compared: the earlier side is scaled to the size of the later.\n");
    if (g->is_estimated)
        sm_buffer_text(notes, SM_FLAME_ESTIMATED_NOTE);
    if (g->sides[BEFORE].sizes[0] != g->sides[BEFORE].tree->total.at[0] ||
        g->sides[AFTER].sizes[0] != g->sides[AFTER].tree->total.at[0])
        sm_buffer_text(notes, "Some values are negative. Widths count them by their size.\n");
    if (g->layout.has_narrow)
        sm_buffer_text(notes, "Some frames are too narrow to draw. Grey boxes gather them.\n");
    sm_flame_note_cuts(notes, &g->layout, g->options);
}

static sm_status choose_scale(graph *g, sm_error *error)
{
    double before = size(g, BEFORE, 0), after = size(g, AFTER, 0);
    if (before == 0 && after == 0)
        return sm_fail(error, SM_ERR_NOT_FOUND, "nothing to draw: no stack has any '%.*s'",
                       SM_SLICE_ARGS(g->sides[AFTER].tree->measure.name));
    if (fmax(before, after) > MAX_AMOUNT)
        return sm_fail(error, SM_ERR_LIMIT, "the values are too large to compare in a picture");
    g->is_scaled = g->diff->normalize && before > 0 && after > 0;
    if (g->is_scaled)
        g->sides[BEFORE].divisor *= before / after;
    return SM_OK;
}

static sm_status choose_widths(graph *g)
{
    const sm_tree *shape = &g->pair.shape;
    int64_t *widths = g->widths = SM_NEW_ARRAY(int64_t, shape->nodes.count);
    if (!widths)
        return SM_ERR_MEMORY;
    double whole = larger_size(g, 0);
    /* When its turn comes, a node holds the sum of its children's widths. */
    for (uint32_t node = shape->nodes.count; node--;) {
        int64_t own = llround(larger_size(g, node) / whole * WIDTH_STEPS);
        if (own > widths[node])
            widths[node] = own;
        if (node)
            widths[shape->nodes.at[node].parent] += widths[node];
    }
    return SM_OK;
}

static sm_status open_side(side *s, sm_flame_side given)
{
    *s = (side){given.tree, sm_flame_widths(given.tree), (double)given.tree->measure.divisor * given.runs};
    return s->sizes ? SM_OK : SM_ERR_MEMORY;
}

static sm_status write_graph(graph *g, sm_output *output, sm_error *error)
{
    SM_TRY(open_side(&g->sides[BEFORE], g->diff->before));
    SM_TRY(open_side(&g->sides[AFTER], g->diff->after));
    SM_TRY(sm_flame_pair_build(&g->pair, g->diff->before.tree, g->diff->after.tree));
    SM_TRY(choose_scale(g, error));
    SM_TRY(choose_widths(g));
    sm_flame_limits limits = sm_flame_limits_for(g->options, g->widths[0]);
    SM_TRY(sm_flame_layout_build(&g->layout, &g->pair.shape, g->widths, &limits));
    color_boxes(g);
    write_notes(g);
    SM_TRY(g->notes.status);

    sm_flame_style style = g->options->style;
    if (!style.subtitle && !g->is_scaled) {
        add_totals(g, &g->subtitle, 0);
        style.subtitle = sm_buffer_string(&g->subtitle);
        SM_TRY(g->subtitle.status);
    }
    sm_flame_picture picture = {.boxes = g->layout.boxes.at,
                                .count = g->layout.boxes.count,
                                .span = g->widths[0],
                                .notes = sm_buffer_slice(&g->notes),
                                .describe = describe,
                                .context = g};
    return sm_flame_draw(&picture, &style, output, error);
}

sm_status sm_flame_diff_write(const sm_flame_diff *diff, const sm_flame_options *options, sm_output *output,
                              sm_error *error)
{
    graph g = {.diff = diff,
               .options = options,
               .is_estimated = diff->before.tree->measure.estimated || diff->after.tree->measure.estimated};
    sm_status status = write_graph(&g, output, error);
    free(g.sides[BEFORE].sizes);
    free(g.sides[AFTER].sizes);
    sm_flame_pair_fini(&g.pair);
    free(g.widths);
    sm_flame_layout_fini(&g.layout);
    sm_buffer_fini(&g.subtitle);
    sm_buffer_fini(&g.notes);
    return status;
}
