/* A differential flame graph: its colours, hover texts and notes.
 *
 * A box is as wide as its larger side, or as all its children need, so code that is gone keeps its place.
 * Its colour follows the change in its total, so a parent that grew looks grown. */

#include <math.h>

#include "render/flame/flame.h"
#include "report/amount.h"

/* Orange and blue stay apart in every common kind of colour blindness, and both can carry black text. */
enum { SAME_COLOR = 0xe3e1de, GREW_COLOR = 0xf5821f, SHRANK_COLOR = 0x4c9be8, LEFT_OUT_COLOR = 0xcfcfcf };

/* Twice this still fits 64 bits. */
#define MAX_AMOUNT 4e18
/* The outlines of narrower boxes would hide their colour. */
#define MIN_OUTLINED_PX 8

static double amount(const sm_flame *g, sm_side side, int64_t value)
{
    return (double)value /
           (side == SM_BEFORE ? g->tree.costs->before_divisor : (double)g->tree.costs->measure.divisor);
}

static double total(const sm_flame *g, sm_side side, uint32_t node)
{
    return amount(g, side, side == SM_BEFORE ? g->tree.before.at[node].total : g->tree.nodes.at[node].total);
}

static double self(const sm_flame *g, sm_side side, uint32_t node)
{
    return amount(g, side, side == SM_BEFORE ? g->tree.before.at[node].self : g->tree.nodes.at[node].self);
}

static bool is_absent(const sm_flame *g, sm_side side, uint32_t node)
{
    return !(g->tree.before.at[node].sides >> side & 1);
}

static double larger_size(const sm_flame *g, uint32_t node)
{
    return fmax(fabs(total(g, SM_BEFORE, node)), fabs(total(g, SM_AFTER, node)));
}

/* Scaling leaves equal shares a rounding error apart, which is no change. */
static double difference(double before, double after)
{
    return fabs(after - before) > 1e-14 * fabs(before) ? after - before : 0;
}

static double change(const sm_flame *g, uint32_t node)
{
    return difference(total(g, SM_BEFORE, node), total(g, SM_AFTER, node));
}

/* A mean or a scaled amount keeps two places, or six if it is small. */
static void add_amount(const sm_flame *g, sm_buffer *text, double value)
{
    sm_measure measure = g->measure;
    value *= (double)g->options.factor.digits / (double)sm_power_of_ten(g->options.factor.places);
    measure.divisor = fabs(value) < 0.1 ? 1000000 : fabs(value) < 1e13 ? 100 : 1;
    sm_buffer_amount(text, llround(value * (double)measure.divisor), &measure);
}

static void add_change(const sm_flame *g, sm_buffer *text, double delta)
{
    sm_buffer_text(text, delta > 0 ? "+" : "");
    add_amount(g, text, delta);
}

/* "40 → 50 samples, +10, +25.0%" */
static void add_totals(const sm_flame *g, sm_buffer *text, uint32_t node)
{
    double before = total(g, SM_BEFORE, node), delta = change(g, node);
    sm_buffer_text(text, g->measure.estimated ? "estimated " : "");
    add_amount(g, text, before);
    sm_buffer_text(text, " \xe2\x86\x92 ");
    add_amount(g, text, total(g, SM_AFTER, node));
    if (!sm_unit_find(g->measure.unit)->size) /* times and sizes come with their own */
        sm_flame_add_unit(g, text);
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
    const sm_flame *g = context;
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
static void color_boxes(sm_flame *g)
{
    double largest = 0;
    for (uint32_t node = 0; node < g->tree.nodes.count; node++)
        largest = fmax(largest, fabs(change(g, node)));
    double step_px = (g->options.style.width_px - 2 * SM_FLAME_MARGIN_PX) / (double)g->span;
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
        box->color =
            blend(SAME_COLOR, (delta > 0) != g->options.swaps_colors ? GREW_COLOR : SHRANK_COLOR, strength);
    }
}

static void write_notes(sm_flame *g, const sm_comparison *comparison, bool is_scaled)
{
    sm_buffer *notes = &g->notes;
    long long before_runs = comparison->runs[SM_BEFORE], after_runs = comparison->runs[SM_AFTER];
    sm_buffer_text(notes,
                   g->options.swaps_colors ? "Blue grew and orange shrank" : "Orange grew and blue shrank");
    sm_buffer_text(notes, ", callees included. Dashed frames are new or removed. "
                          "A box is at least as wide as its larger side.\n");
    if (before_runs > 1 || after_runs > 1)
        sm_buffer_printf(notes, "Values are means of %lld run%s before and %lld after%s.\n", before_runs,
                         before_runs == 1 ? "" : "s", after_runs,
                         comparison->pages > 1 ? ", both for the later mix of pages" : "");
    if (is_scaled)
        sm_buffer_text(notes, "Shares are compared: the earlier side is scaled to the size of the later.\n");
    if (g->measure.estimated)
        sm_buffer_text(notes, SM_FLAME_ESTIMATED_NOTE);
    if (g->tree.costs->has_negative)
        sm_buffer_text(notes, "Some values are negative. Widths count them by their size.\n");
    if (g->layout.has_narrow)
        sm_buffer_text(notes, "Some frames are too narrow to draw. Grey boxes gather them.\n");
}

static sm_status lay_out(sm_flame *g, sm_query *query, bool invert, sm_buffer *subtitle)
{
    SM_TRY(sm_flame_lay_out(g, query, invert));
    if (larger_size(g, 0) * (double)g->options.factor.digits > MAX_AMOUNT)
        return sm_fail(&query->user.error, SM_ERR_LIMIT, "the values are too large to compare in a picture");
    const sm_comparison *diff = &query->dataset->diff;
    bool is_scaled = diff->normalize && !is_absent(g, SM_BEFORE, 0) && !is_absent(g, SM_AFTER, 0);
    color_boxes(g);
    write_notes(g, diff, is_scaled);
    if (!is_scaled && !g->options.style.subtitle) {
        add_totals(g, subtitle, 0);
        g->options.style.subtitle = sm_buffer_string(subtitle);
    }
    return subtitle->status;
}

sm_flame_options sm_flame_diff_defaults(void)
{
    sm_flame_options options = sm_flame_defaults();
    options.style.title = "Differential Flame Graph";
    options.style.background = (sm_background){0xffffff, 0xffffff};
    return options;
}

sm_status sm_flame_diff_write(sm_query *query, bool invert, const sm_flame_options *options,
                              sm_output *output)
{
    sm_flame g = {.options = options ? *options : sm_flame_diff_defaults()};
    sm_buffer subtitle = {0};
    sm_status status = lay_out(&g, query, invert, &subtitle);
    status = sm_flame_finish(&g, status, describe, output, &query->user.error);
    sm_buffer_fini(&subtitle);
    return status;
}
