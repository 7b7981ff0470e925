/* A comparison in words, and the same as JSON. */
#include "render/table/diff_summary.h"

#include <math.h>

#include "base/text.h"
#include "report/amount.h"
#include "report/functions.h"

#define ARROW " \xe2\x86\x92 "

static void spell_means(sm_buffer *text, sm_means means, const sm_measure *measure)
{
    sm_buffer_amount(text, means.before, measure);
    sm_buffer_text(text, ARROW);
    sm_buffer_amount(text, means.after, measure);
}

static void spell_delta(sm_buffer *text, sm_means means, const sm_measure *measure)
{
    sm_buffer_repeat(text, '+', means.after > means.before);
    sm_buffer_amount(text, sm_means_delta(means), measure);
}

void sm_diff_spell_growth(const sm_diff *diff, sm_buffer *text)
{
    spell_delta(text, diff->whole, &diff->measure);
    if (!diff->whole.before)
        return;
    sm_buffer_text(text, diff->whole.after > diff->whole.before ? " (+" : " (");
    sm_buffer_share(text, sm_means_delta(diff->whole), diff->whole.before);
    sm_buffer_char(text, ')');
}

/* The edge out of a function that grew most, if that is most of the culprit's growth; otherwise 0. */
static uint32_t main_outlet(const sm_diff *diff, const sm_culprit *culprit)
{
    int64_t most = sm_means_delta(diff->items[culprit->item].of[SM_TOTAL]) / 2;
    uint32_t best = 0;
    for (uint32_t edge = diff->costs.function_count; edge < diff->costs.item_count; edge++) {
        sm_edge ends = sm_costs_edge(&diff->costs, edge);
        int64_t grown = sm_means_delta(diff->items[edge].of[SM_TOTAL]);
        if (ends.caller != culprit->call.callee || ends.callee == ends.caller || grown < most)
            continue;
        if (grown > most ||
            (best &&
             sm_slice_compare(diff->costs.groups->shown[ends.callee],
                              diff->costs.groups->shown[sm_costs_edge(&diff->costs, best).callee]) < 0)) {
            best = edge;
            most = grown;
        }
    }
    return best;
}

static void spell_outlet(const sm_diff *diff, const sm_culprit *culprit, sm_buffer *text)
{
    uint32_t edge = main_outlet(diff, culprit);
    if (!edge)
        return;
    sm_means calls = diff->items[edge].of[SM_CALLS];
    sm_buffer_text(text, "; most goes to ");
    if (sm_means_delta(calls) > diff->calls.divisor) {
        sm_buffer_amount(text, sm_means_delta(calls), &diff->calls);
        sm_buffer_text(text, calls.before ? " more calls of " : " calls of ");
    }
    sm_buffer_printable(text, diff->costs.groups->shown[sm_costs_edge(&diff->costs, edge).callee]);
}

static void spell_reason(const sm_diff *diff, const sm_culprit *culprit, sm_buffer *text)
{
    const sm_diff_item *item = &diff->items[culprit->item];
    switch (culprit->reason) {
    case SM_NEW_CALL:
        sm_buffer_text(text,
                       diff->comparison.is_of_slowest ? "a call that usual runs do not make" : "new call");
        break;
    case SM_MORE_CALLS:
        sm_buffer_text(text, "called more often, ");
        spell_means(text, item->of[SM_CALLS], &diff->calls);
        sm_buffer_text(text, " times");
        break;
    case SM_SLOWER:
        if (sm_measure_knows(&diff->calls, item->of[SM_CALLS].after))
            sm_buffer_text(text,
                           sm_unit_ns(diff->measure.unit) ? "slower each time, " : "costlier each time, ");
        sm_buffer_text(text, "its own cost grew ");
        spell_means(text, item->of[SM_SELF], &diff->measure);
        return;
    case SM_MORE_OR_SLOWER:
        sm_buffer_text(text, "called more often or slower each time, ");
        spell_means(text, item->of[SM_TOTAL], &diff->measure);
        break;
    }
    spell_outlet(diff, culprit, text);
}

/* Rounded down, so that the sum stays within what grew; the nudge keeps 149.99999999999997 from becoming 149.
 */
static int64_t explains(const sm_diff *diff, const sm_culprit *culprit)
{
    return (int64_t)(culprit->explains * (double)diff->scale * (1 + 1e-14));
}

/* Where the culprit is defined. A built-in has no file, so its caller stands in. */
static const sm_group *place_of(const sm_diff *diff, const sm_culprit *culprit)
{
    const sm_group *functions = diff->costs.groups->rows.at;
    bool is_own = sm_is_source_file(diff->costs.profile, functions[culprit->call.callee].file);
    bool is_callers = sm_is_source_file(diff->costs.profile, functions[culprit->call.caller].file);
    return &functions[is_own ? culprit->call.callee : is_callers ? culprit->call.caller : 0];
}

static void spell_culprit(const sm_diff *diff, const sm_culprit *culprit, sm_buffer *text)
{
    const sm_group *place = place_of(diff, culprit);
    spell_delta(text, (sm_means){0, explains(diff, culprit)}, &diff->measure);
    sm_buffer_text(text, " in ");
    sm_buffer_printable(text, diff->costs.groups->shown[culprit->call.callee]);
    if (culprit->call.caller) {
        sm_buffer_text(text, ", from ");
        sm_buffer_printable(text, diff->costs.groups->shown[culprit->call.caller]);
    }
    sm_buffer_text(text, ": ");
    spell_reason(diff, culprit, text);
    if (!place->file.row)
        return;
    sm_buffer_text(text, " (");
    sm_buffer_printable(text, sm_profile_text(diff->costs.profile, place->file));
    if (place->line)
        sm_buffer_printf(text, ":%u", place->line);
    sm_buffer_char(text, ')');
}

static void spell_whole(const sm_diff *diff, sm_buffer *text)
{
    sm_buffer_text(text, "Total ");
    sm_buffer_printable(text, diff->measure.name);
    sm_buffer_text(text, ": ");
    if (diff->comparison.is_of_shares) {
        sm_buffer_amount(text, diff->whole.after, &diff->measure);
    } else {
        spell_means(text, diff->whole, &diff->measure);
        sm_buffer_text(text, ", ");
        sm_diff_spell_growth(diff, text);
    }
    sm_buffer_text(text, diff->measure.estimated ? " (the breakdown is estimated)" : "");
    sm_buffer_text(text, sm_profile_is_damaged(diff->costs.groups->profile) ? ", from damaged input" : "");
}

static void spell_runs(const sm_comparison *comparison, sm_buffer *text)
{
    const sm_measure count = {.unit = SM_SLICE(""), .divisor = 1};
    sm_buffer_text(text, "means of ");
    sm_buffer_amount(text, comparison->runs[SM_BEFORE], &count);
    sm_buffer_text(text, comparison->is_of_slowest ? " usual and " : " and ");
    sm_buffer_amount(text, comparison->runs[SM_AFTER], &count);
    sm_buffer_text(text, comparison->is_of_slowest ? " slow runs" : " runs");
    if (comparison->pages > 1)
        sm_buffer_printf(text, ", like with like over %u pages", comparison->pages);
}

static void spell_verdict(const sm_diff *diff, sm_buffer *text)
{
    const sm_comparison *comparison = &diff->comparison;
    if (comparison->is_of_shares) {
        sm_buffer_text(text, "The earlier side measures something else, so only shares are compared.");
    } else if (comparison->judges_nothing) {
        sm_buffer_text(text, "These runs were not drawn at random, so nothing is judged.");
    } else if (diff->verdict == SM_UNTESTED && !comparison->is_of_slowest) {
        sm_buffer_printf(text, "One run %s cannot tell a change from noise; give several, with --vs.",
                         comparison->pages > 1 ? "of each page" : "a side");
    } else {
        sm_buffer_text(text, comparison->is_of_slowest  ? "These are "
                             : diff->verdict == SM_REAL ? "That is beyond the noise ("
                                                        : "That is within the noise (");
        spell_runs(comparison, text);
        sm_buffer_text(text, comparison->is_of_slowest ? "." : ").");
    }
    sm_buffer_text(text,
                   comparison->normalize ? " Below, the earlier side is scaled to the later total." : "");
}

/* Moves what has been spelt to the output, as one line. */
static void end_line(sm_buffer *line, const sm_table_style *style, bool is_bold, sm_buffer *text)
{
    if (style->format == SM_AS_MARKDOWN) {
        sm_buffer_text(text, is_bold ? "**" : "");
        sm_markdown_text(text, sm_buffer_slice(line));
        sm_buffer_text(text, is_bold ? "**\n" : "");
    } else {
        sm_buffer_text(text, is_bold && style->colour ? "\x1b[1m" : "");
        sm_buffer_add(text, sm_buffer_slice(line));
        sm_buffer_text(text, is_bold && style->colour ? "\x1b[0m" : "");
    }
    sm_buffer_char(text, '\n');
    text->status = text->status ? text->status : line->status;
    line->count = 0;
}

static void spell_label(const sm_slow_label *label, sm_buffer *text)
{
    enum { STEPS = 1000 };
    sm_buffer_printable(text, label->key);
    sm_buffer_char(text, '=');
    sm_buffer_printable(text, label->value);
    sm_buffer_text(text, ": ");
    sm_buffer_share(text, llround(label->slow_share * STEPS), STEPS);
    sm_buffer_text(text, " of the slow runs have it, and ");
    sm_buffer_share(text, llround(label->other_share * STEPS), STEPS);
    sm_buffer_text(text, " of the others");
}

static void list_labels(const sm_slow_labels *labels, const sm_table_style *style, sm_buffer *line,
                        sm_buffer *text)
{
    sm_buffer_text(line, labels->count ? "Which runs are slow" : "No label predicts which runs are slow.");
    end_line(line, style, labels->count, text);
    for (size_t i = 0; i < labels->count; i++) {
        sm_buffer_printf(text, "%zu. ", i + 1);
        spell_label(&labels->at[i], line);
        end_line(line, style, false, text);
    }
    sm_buffer_char(text, '\n');
}

void sm_diff_summary_for_people(const sm_diff *diff, const sm_table_style *style, sm_buffer *text)
{
    const sm_culprits *culprits = &diff->culprits;
    sm_buffer line = {0};
    spell_whole(diff, &line);
    end_line(&line, style, true, text);
    spell_verdict(diff, &line);
    end_line(&line, style, false, text);
    sm_buffer_char(text, '\n');
    const char *heading = diff->comparison.is_of_slowest ? "What makes them slow"
                          : diff->verdict == SM_UNTESTED ? "Where the growth seems to begin"
                                                         : "Where the growth begins";
    sm_buffer_text(&line, culprits->count ? heading : "No call stands out as a culprit.");
    end_line(&line, style, culprits->count, text);
    for (size_t i = 0; i < culprits->count; i++) {
        sm_buffer_printf(text, "%zu. ", i + 1);
        spell_culprit(diff, &culprits->at[i], &line);
        end_line(&line, style, false, text);
    }
    sm_buffer_char(text, '\n');
    if (diff->slow_labels && !diff->comparison.judges_nothing)
        list_labels(diff->slow_labels, style, &line, text);
    sm_buffer_fini(&line);
}

static void put_spelt(sm_json_writer *json, const char *key, sm_buffer *text)
{
    sm_json_put_text(json, key, sm_buffer_slice(text));
    json->text->status = json->text->status ? json->text->status : text->status;
    sm_buffer_fini(text);
}

static void put_culprit(sm_json_writer *json, const sm_diff *diff, const sm_culprit *culprit,
                        bool is_for_page)
{
    static const char *const kinds[] = {[SM_NEW_CALL] = "new_call",
                                        [SM_MORE_CALLS] = "more_calls",
                                        [SM_SLOWER] = "slower",
                                        [SM_MORE_OR_SLOWER] = "more_calls_or_slower"};
    const sm_groups *functions = diff->costs.groups;
    sm_edge call = culprit->call;
    sm_buffer reason = {0};
    json->starts_line = json->is_spaced;
    sm_json_open(json, NULL, '{');
    sm_json_put_text_if_any(json, "caller", sm_groups_name(functions, call.caller));
    sm_json_put_text(json, "function", sm_groups_name(functions, call.callee));
    const sm_group *place = place_of(diff, culprit);
    sm_json_put_text_if_any(json, "file", sm_profile_text(functions->profile, place->file));
    sm_json_put_quotient(json, "line", place->line, place->line != 0);
    sm_json_put_quotient(json, "explains", explains(diff, culprit), diff->measure.divisor);
    if (is_for_page) {
        sm_json_put_quotient(json, "caller_id", sm_group_cell(functions, call.caller, SM_FIELD_ID).number,
                             call.caller != 0);
        sm_json_put_integer(json, "id", sm_group_cell(functions, call.callee, SM_FIELD_ID).number);
        sm_json_put_text_if_any(json, "caller_name", functions->shown[call.caller]);
        sm_json_put_text(json, "name", functions->shown[call.callee]);
    }
    sm_json_put_quotient(json, "total_delta", sm_means_delta(diff->items[culprit->item].of[SM_TOTAL]),
                         diff->measure.divisor);
    sm_json_put_text(json, "kind", sm_slice_of(kinds[culprit->reason]));
    spell_reason(diff, culprit, &reason);
    put_spelt(json, "reason", &reason);
    sm_json_close(json, '}');
}

static void put_labels(sm_json_writer *json, const sm_slow_labels *labels)
{
    sm_json_open(json, "labels", '[');
    for (const sm_slow_label *label = labels->at; label < labels->at + labels->count; label++) {
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "key", label->key);
        sm_json_put_text(json, "value", label->value);
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
}

void sm_json_put_diff(sm_json_writer *json, const sm_diff *diff, bool is_for_page)
{
    int64_t divisor = diff->comparison.is_of_shares ? 0 : diff->measure.divisor;
    sm_json_put_quotient(json, "total_before", diff->whole.before, divisor);
    sm_json_put_quotient(json, "total_after", diff->whole.after, diff->measure.divisor);
    sm_json_put_quotient(json, "total_delta", sm_means_delta(diff->whole), divisor);
    sm_json_put_text_if_any(json, "change", sm_slice_of(sm_verdict_names[diff->verdict]));
    sm_json_put_integer(json, "runs_before", diff->comparison.runs[SM_BEFORE]);
    sm_json_put_integer(json, "runs_after", diff->comparison.runs[SM_AFTER]);
    sm_json_open(json, "culprits", '[');
    for (size_t i = 0; i < diff->culprits.count; i++)
        put_culprit(json, diff, &diff->culprits.at[i], is_for_page);
    sm_json_close(json, ']');
    if (diff->slow_labels)
        put_labels(json, diff->slow_labels);
    if (!is_for_page)
        return;
    sm_buffer summary = {0};
    spell_whole(diff, &summary);
    sm_buffer_char(&summary, '\n');
    spell_verdict(diff, &summary);
    for (size_t i = 0; diff->slow_labels && i < diff->slow_labels->count; i++) {
        sm_buffer_char(&summary, '\n');
        spell_label(&diff->slow_labels->at[i], &summary);
        sm_buffer_char(&summary, '.');
    }
    put_spelt(json, "summary", &summary);
}
