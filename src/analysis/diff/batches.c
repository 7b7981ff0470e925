/* Weighing runs, and dealing them into batches. A run here can already be the sum of many, from a store. */
#include "analysis/diff/batches.h"

#include <math.h>

#include "base/number.h"
#include "model/labels.h"
#include "model/rewrite.h"

/* The runs of one page on one side. */
typedef struct stratum {
    uint32_t count, dealt;
    uint32_t first_batch;
    double size;
    double sum, squares; /* of the runs' totals; the second is of total^2 / size */
    double batch_sizes[SM_MAX_BATCHES];
} stratum;

/* What one old run adds to a new one. */
typedef struct share {
    uint32_t to, from;
    double factor;
} share;

typedef struct batching {
    sm_profile *profile;
    const sm_run_groups *pages;
    sm_comparison *comparison;
    bool is_pooled;              /* all runs count as one page */
    stratum (*strata)[SM_SIDES]; /* by page */
    uint32_t page_count;
    SM_VEC(share) shares;
    uint32_t run_count;
    struct {
        double size;
        bool is_weighted; /* so its values need more places */
    } runs[1 + SM_SIDES * (1 + SM_MAX_BATCHES)];
} batching;

static stratum *page_of(const batching *b, uint32_t run)
{
    return b->strata[b->is_pooled ? 0 : b->pages->of_run[run]];
}

static bool is_shared(const stratum *page)
{
    return page[SM_BEFORE].count && page[SM_AFTER].count;
}

static void survey(batching *b, sm_metric_id metric)
{
    sm_comparison *c = b->comparison;
    memset(b->strata, 0, b->page_count * sizeof *b->strata);
    for (uint32_t number = 1; number <= b->profile->run_count; number++) {
        sm_run run = sm_profile_run(b->profile, number);
        stratum *s = &page_of(b, number)[run.side];
        double total = (double)sm_metric_total_of_runs(b->profile, metric, (sm_run_range){number, number});
        s->count++;
        s->size += (double)run.size;
        s->sum += total;
        s->squares += total * total / (double)run.size;
    }
    for (uint32_t page = 0; page < b->page_count; page++) {
        for (sm_side side = 0; side < SM_SIDES && is_shared(b->strata[page]); side++)
            c->runs[side] += (int64_t)b->strata[page][side].size;
        c->pages += is_shared(b->strata[page]);
    }
}

static void warn_of_left_out(const batching *b, sm_warnings *warnings)
{
    for (sm_side side = 0; side < SM_SIDES; side++) {
        uint32_t count = 0, busiest = 0;
        double runs = 0;
        for (uint32_t page = 0; page < b->page_count; page++) {
            if (b->strata[page][!side].count || !b->strata[page][side].count)
                continue;
            busiest = count++ && b->strata[busiest][side].size >= b->strata[page][side].size ? busiest : page;
            runs += b->strata[page][side].size;
        }
        if (!count)
            continue;
        sm_labels_id labels = sm_profile_run(b->profile, b->pages->runs[b->pages->starts[busiest]]).labels;
        sm_buffer route = {0};
        sm_labels_print_page(&route, b->profile, labels);
        sm_warn(warnings, "%.0f run%s left out, as only the %s side has %s%s", runs, runs == 1 ? "" : "s",
                side == SM_BEFORE ? "earlier" : "later",
                route.count ? sm_buffer_string(&route) : "runs without a path",
                count > 1 ? " and other pages" : "");
        sm_buffer_fini(&route);
    }
}

/* The page's share of every mean. */
static double weight_of(const batching *b, const stratum *page)
{
    return is_shared(page) ? page[SM_AFTER].size / (double)b->comparison->runs[SM_AFTER] : 0;
}

/* A page with fewer runs than there are batches is missing from some, which makes them differ by more than
 * noise. This is how wide that leaves the confidence interval of the total, squared and but for a factor. */
static double width_with(const batching *b, sm_side side, uint32_t batches)
{
    double mean = 0, variance = 0;
    for (uint32_t page = 0; page < b->page_count; page++) {
        const stratum *s = &b->strata[page][side];
        double weight = weight_of(b, b->strata[page]);
        if (weight == 0)
            continue;
        double own = s->sum / s->size,
               spread = s->count > 1 ? (s->squares - own * s->sum) / (s->count - 1) : 0;
        mean += weight * own;
        variance += weight * weight *
                    (fmax(0, spread) / s->size + own * own * fmax(0, 1.0 / s->count - 1.0 / batches));
    }
    double widening = 1 + 2.0 / (batches - 1); /* roughly that of Student's t over the normal */
    return (variance + 1e-4 * mean * mean) * widening * widening;
}

static uint32_t choose_batches(const batching *b, sm_side side)
{
    uint32_t most = 0;
    double repeated = 0;
    for (uint32_t page = 0; page < b->page_count; page++) {
        const stratum *s = &b->strata[page][side];
        most = is_shared(b->strata[page]) && s->count > most ? s->count : most;
        repeated += s->count > 1 ? weight_of(b, b->strata[page]) : 0;
    }
    /* Most pages ran once, as in a test suite: that is one run of the suite. */
    if (most < 2 || repeated < 0.5)
        return 1;
    uint32_t each = (most + SM_MAX_BATCHES - 1) / SM_MAX_BATCHES, best = (most + each - 1) / each;
    for (uint32_t fewer = best - 1; fewer > 1; fewer--)
        best = width_with(b, side, fewer) < width_with(b, side, best) ? fewer : best;
    return best;
}

static sm_status add_mean(batching *b, sm_side side)
{
    sm_comparison *c = b->comparison;
    uint32_t to = ++b->run_count;
    double squares = 0;
    for (uint32_t number = 1; number <= b->profile->run_count; number++) {
        const stratum *page = page_of(b, number);
        sm_run run = sm_profile_run(b->profile, number);
        if (run.side != side || !is_shared(page))
            continue;
        double factor =
            page[SM_AFTER].size * (double)c->runs[side] / ((double)c->runs[SM_AFTER] * page[side].size);
        b->runs[to].is_weighted |= factor != 1;
        squares += factor * factor * (double)run.size;
        SM_TRY(SM_VEC_PUSH(&b->shares, (share){to, number, factor}));
    }
    b->runs[to].size = (double)c->runs[side];
    c->effective_runs[side] = b->runs[to].size * b->runs[to].size / squares;
    c->sides[side] = c->batches[side] = (sm_run_range){to, to};
    return SM_OK;
}

static sm_status add_batches(batching *b, sm_side side, uint32_t count)
{
    uint32_t first = b->run_count + 1;
    size_t first_share = b->shares.count;
    for (uint32_t page = 0, next = 0; page < b->page_count; page++) {
        b->strata[page][side].first_batch = next;
        next = (next + b->strata[page][side].count) % count;
    }
    for (uint32_t number = 1; number <= b->profile->run_count; number++) {
        sm_run run = sm_profile_run(b->profile, number);
        stratum *s = &page_of(b, number)[side];
        if (run.side != side || !is_shared(page_of(b, number)))
            continue;
        uint32_t batch = (s->first_batch + s->dealt++) % count;
        s->batch_sizes[batch] += (double)run.size;
        b->runs[first + batch].size += (double)run.size;
        b->runs[first + batch].is_weighted = b->comparison->pages > 1;
        SM_TRY(SM_VEC_PUSH(&b->shares, (share){first + batch, number, 1}));
    }
    b->run_count += count;
    b->comparison->batches[side] = (sm_run_range){first, b->run_count};
    for (size_t i = first_share; b->comparison->pages > 1 && i < b->shares.count; i++) {
        share *part = &b->shares.at[i];
        const stratum *page = page_of(b, part->from), *s = &page[side];
        double size = s->count < count ? s->size / count : s->batch_sizes[part->to - first];
        part->factor = weight_of(b, page) / size * b->runs[part->to].size;
    }
    return SM_OK;
}

static int compare_shares(const void *left, const void *right)
{
    const share *a = left, *b = right;
    return a->to != b->to ? SM_ORDER(a->to, b->to) : SM_ORDER(a->from, b->from);
}

/* What weighted values are multiplied by, so that they keep six more places or as many as fit. */
static sm_status choose_scale(const batching *b, double *scale)
{
    const sm_profile *profile = b->profile;
    double *factors = SM_NEW_ARRAY(double, profile->run_count), largest = 0;
    if (!factors)
        return SM_ERR_MEMORY;
    for (const share *part = b->shares.at; part < b->shares.at + b->shares.count; part++)
        factors[part->from] += part->factor;
    for (uint32_t run = 1; run <= b->run_count; run++)
        largest = fmax(largest,
                       b->runs[run].size * (double)profile->divisor * (double)sm_power_of_ten(SM_MAX_PLACES));
    for (sm_metric_id m = {0}; m.row < profile->metrics.count && b->comparison->pages > 1; m.row++) {
        double magnitude = 0;
        for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
            for (uint32_t row = 0; row < sums->keys.count; row++)
                magnitude += fabs((double)sm_sums_value(sums, m, row)) * factors[sums->keys.at[row].run];
        }
        largest = fmax(largest, magnitude);
    }
    free(factors);
    *scale = 1;
    for (unsigned places = 0; places < SM_MAX_PLACES && largest * *scale < 0x1p62 / 100; places++)
        *scale *= 10;
    return SM_OK;
}

/* `row_of` is by stack: the last new row that it got, plus one. */
static sm_status add_share(sm_rewrite *rewrite, sm_part part, share from, uint32_t *row_of)
{
    sm_profile *profile = rewrite->profile;
    const sm_sums *old = &rewrite->old[part];
    for (sm_row_range rows = sm_sums_of_runs(old, from.from, from.from); rows.begin < rows.end;
         rows.begin++) {
        sm_stack_id stack = old->keys.at[rows.begin].stack;
        uint32_t row = row_of[stack.row] - 1;
        if (!row_of[stack.row] || profile->parts[part].keys.at[row].run != from.to) {
            SM_TRY(SM_DICT_APPEND(&profile->parts[part].keys, (&(sm_sum_key){stack, .run = from.to}), &row));
            row_of[stack.row] = row + 1;
        }
        for (sm_metric_id m = {0}; m.row < old->columns.count; m.row++) {
            int64_t value = sm_sums_value(old, m, rows.begin);
            double weighted = (double)value * from.factor;
            if (from.factor != 1 && fabs(weighted) >= 0x1p63)
                return SM_ERR_LIMIT;
            SM_TRY(sm_profile_add(profile, part, row, m, from.factor == 1 ? value : llrint(weighted)));
        }
    }
    return SM_OK;
}

static sm_status replace_runs(batching *b)
{
    sm_profile *profile = b->profile;
    if (b->shares.count)
        qsort(b->shares.at, b->shares.count, sizeof *b->shares.at, compare_shares);
    double scale;
    SM_TRY(choose_scale(b, &scale));
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = SM_OK;
    for (sm_part part = 0; !status && part < SM_PART_COUNT; part++) {
        uint32_t *row_of = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
        status = row_of ? SM_OK : SM_ERR_MEMORY;
        for (size_t i = 0; !status && rewrite.old[part].keys.count && i < b->shares.count; i++) {
            share next = b->shares.at[i];
            next.factor *= b->runs[next.to].is_weighted ? scale : 1;
            status = add_share(&rewrite, part, next, row_of);
        }
        free(row_of);
    }
    sm_rewrite_fini(&rewrite);
    profile->runs.count = 0;
    profile->run_count = b->run_count;
    for (uint32_t run = 1; !status && run <= b->run_count; run++)
        status = sm_profile_set_run(
            profile, run,
            (sm_run){.size = llrint(b->runs[run].size * (b->runs[run].is_weighted ? scale : 1))});
    return status;
}

static sm_status make(batching *b, sm_metric_id metric, sm_warnings *warnings)
{
    survey(b, metric);
    if ((b->is_pooled = !b->comparison->pages))
        survey(b, metric);
    warn_of_left_out(b, warnings);
    for (sm_side side = 0; side < SM_SIDES; side++)
        SM_TRY(add_mean(b, side));
    for (sm_side side = 0; side < SM_SIDES; side++) {
        uint32_t count = choose_batches(b, side);
        if (count > 1)
            SM_TRY(add_batches(b, side, count));
    }
    return replace_runs(b);
}

sm_status sm_batches_make(sm_profile *profile, const sm_run_groups *pages, sm_metric_id metric,
                          sm_comparison *comparison, sm_warnings *warnings)
{
    batching b = {profile, pages, comparison, .page_count = pages->count};
    b.strata = calloc(b.page_count, sizeof *b.strata);
    sm_status status = b.strata ? make(&b, metric, warnings) : SM_ERR_MEMORY;
    free(b.strata);
    SM_VEC_FINI(&b.shares);
    return status;
}
