/* A comparison in words, and the same as JSON. */
#include "cli/diff_summary.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/report.h"
#include "codec/json/writer.h"
#include "render/table/people.h"
#include "report/amount.h"

#define ARROW " \xe2\x86\x92 "

static void spell_medians(sm_buffer *text, sm_medians medians, const sm_measure *measure)
{
    sm_buffer_amount(text, medians.before, measure);
    sm_buffer_text(text, ARROW);
    sm_buffer_amount(text, medians.after, measure);
}

static void spell_delta(sm_buffer *text, sm_medians medians, const sm_measure *measure)
{
    sm_buffer_repeat(text, '+', medians.after > medians.before);
    sm_buffer_amount(text, sm_medians_delta(medians), measure);
}

void sm_diff_spell_growth(const sm_diff *diff, sm_buffer *text)
{
    spell_delta(text, diff->whole, &diff->measure);
    if (!diff->whole.before)
        return;
    sm_buffer_text(text, diff->whole.after > diff->whole.before ? " (+" : " (");
    sm_buffer_share(text, sm_medians_delta(diff->whole), diff->whole.before);
    sm_buffer_char(text, ')');
}

/* The edge out of a function that grew most, if that is most of the culprit's growth; otherwise 0. */
static uint32_t main_outlet(const sm_diff_summary *s, const sm_culprit *culprit)
{
    const sm_diff *diff = s->diff;
    int64_t most = sm_medians_delta(diff->items[culprit->item].of[SM_TOTAL]) / 2;
    uint32_t best = 0;
    for (uint32_t edge = diff->runs.function_count; edge < diff->runs.item_count; edge++) {
        sm_edge ends = sm_runs_edge(&diff->runs, edge);
        int64_t grown = sm_medians_delta(diff->items[edge].of[SM_TOTAL]);
        if (ends.caller != culprit->call.callee || ends.callee == ends.caller || grown < most)
            continue;
        if (grown > most ||
            (best &&
             sm_slice_compare(s->names[ends.callee], s->names[sm_runs_edge(&diff->runs, best).callee]) < 0)) {
            best = edge;
            most = grown;
        }
    }
    return best;
}

static void spell_outlet(const sm_diff_summary *s, const sm_culprit *culprit, sm_buffer *text)
{
    uint32_t edge = main_outlet(s, culprit);
    if (!edge)
        return;
    sm_medians calls = s->diff->items[edge].of[SM_CALLS];
    sm_measure count = sm_calls_measure(s->diff->calls_divisor);
    sm_buffer_text(text, "; most goes to ");
    if (sm_medians_delta(calls) > s->diff->calls_divisor) {
        sm_buffer_amount(text, sm_medians_delta(calls), &count);
        sm_buffer_text(text, calls.before ? " more calls of " : " calls of ");
    }
    sm_buffer_printable(text, s->names[sm_runs_edge(&s->diff->runs, edge).callee]);
}

static void spell_reason(const sm_diff_summary *s, const sm_culprit *culprit, sm_buffer *text)
{
    const sm_diff *diff = s->diff;
    const sm_diff_item *item = &diff->items[culprit->item];
    sm_measure count = sm_calls_measure(diff->calls_divisor);
    switch (culprit->reason) {
    case SM_NEW_CALL:
        sm_buffer_text(text, "new call");
        break;
    case SM_MORE_CALLS:
        sm_buffer_text(text, "called more often, ");
        spell_medians(text, item->of[SM_CALLS], &count);
        sm_buffer_text(text, " times");
        break;
    case SM_SLOWER:
        if (diff->calls_divisor)
            sm_buffer_text(text,
                           sm_unit_ns(diff->measure.unit) ? "slower each time, " : "costlier each time, ");
        sm_buffer_text(text, "its own cost grew ");
        spell_medians(text, item->of[SM_SELF], &diff->measure);
        return;
    case SM_MORE_OR_SLOWER:
        sm_buffer_text(text, "called more often or slower each time, ");
        spell_medians(text, item->of[SM_TOTAL], &diff->measure);
        break;
    }
    spell_outlet(s, culprit, text);
}

static void spell_culprit(const sm_diff_summary *s, const sm_culprit *culprit, sm_buffer *text)
{
    sm_buffer_printable(text, s->names[culprit->call.callee]);
    if (culprit->call.caller) {
        sm_buffer_text(text, ", from ");
        sm_buffer_printable(text, s->names[culprit->call.caller]);
    }
    sm_buffer_text(text, " (");
    spell_delta(text, s->diff->items[culprit->item].of[SM_TOTAL], &s->diff->measure);
    sm_buffer_text(text, "): ");
    spell_reason(s, culprit, text);
}

static void spell_whole(const sm_diff_summary *s, sm_buffer *text)
{
    const sm_diff *diff = s->diff;
    sm_buffer_text(text, "Total ");
    sm_buffer_printable(text, diff->measure.name);
    sm_buffer_text(text, ": ");
    spell_medians(text, diff->whole, &diff->measure);
    sm_buffer_text(text, ", ");
    sm_diff_spell_growth(diff, text);
    sm_buffer_text(text, diff->measure.estimated ? " (the breakdown is estimated)" : "");
    bool is_damaged = false;
    for (size_t i = 0; i < s->profile->damage.count; i++)
        is_damaged |= !s->profile->damage.at[i].is_note;
    sm_buffer_text(text, is_damaged ? ", from damaged input" : "");
}

static void spell_verdict(const sm_diff_summary *s, sm_buffer *text)
{
    const sm_runs *runs = &s->diff->runs;
    const char *relation = s->diff->verdict == SM_REAL ? "beyond" : "within";
    if (s->diff->verdict == SM_UNTESTED)
        sm_buffer_text(text, "One run a side cannot tell a change from noise; give several, with --vs.");
    else if (s->diff->profiles[SM_BEFORE] + s->diff->profiles[SM_AFTER] > runs->count)
        sm_buffer_printf(text,
                         "That is %s the noise (for each profile; %" PRId64 " before and %" PRId64 " after).",
                         relation, s->diff->profiles[SM_BEFORE], s->diff->profiles[SM_AFTER]);
    else if (runs->count == SM_SIDES)
        sm_buffer_printf(text, "That is %s the counting error of the samples.", relation);
    else
        sm_buffer_printf(text, "That is %s the noise (medians of %u and %u runs).", relation,
                         runs->size[SM_BEFORE], runs->size[SM_AFTER]);
    sm_buffer_text(text, s->normalized ? " Below, every run is scaled to the later total." : "");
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

void sm_diff_summary_for_people(const sm_diff_summary *summary, const sm_table_style *style, sm_buffer *text)
{
    const sm_culprits *culprits = &summary->diff->culprits;
    sm_buffer line = {0};
    spell_whole(summary, &line);
    end_line(&line, style, true, text);
    spell_verdict(summary, &line);
    end_line(&line, style, false, text);
    sm_buffer_char(text, '\n');
    const char *heading =
        summary->diff->verdict == SM_UNTESTED ? "Where the growth seems to begin" : "Where the growth begins";
    sm_buffer_text(&line, culprits->count ? heading : "No call stands out as a culprit.");
    end_line(&line, style, culprits->count, text);
    for (size_t i = 0; i < culprits->count; i++) {
        sm_buffer_printf(text, "%zu. ", i + 1);
        spell_culprit(summary, &culprits->at[i], &line);
        end_line(&line, style, false, text);
    }
    sm_buffer_char(text, '\n');
    sm_buffer_fini(&line);
}

static void add_json_culprit(const sm_diff_summary *s, const sm_culprit *culprit, sm_buffer *text)
{
    static const char *const kinds[] = {[SM_NEW_CALL] = "new_call",
                                        [SM_MORE_CALLS] = "more_calls",
                                        [SM_SLOWER] = "slower",
                                        [SM_MORE_OR_SLOWER] = "more_calls_or_slower"};
    const sm_diff *diff = s->diff;
    sm_buffer_text(text, "{\"caller\": ");
    sm_json_optional(text, sm_groups_name(&diff->runs.graph.groups, culprit->call.caller));
    sm_buffer_text(text, ", \"function\": ");
    sm_json_string(text, sm_groups_name(&diff->runs.graph.groups, culprit->call.callee));
    sm_buffer_text(text, ", \"total_delta\": ");
    sm_buffer_quotient(text, sm_medians_delta(diff->items[culprit->item].of[SM_TOTAL]),
                       diff->measure.divisor);
    sm_buffer_printf(text, ", \"kind\": \"%s\", \"reason\": ", kinds[culprit->reason]);
    sm_buffer reason = {0};
    spell_reason(s, culprit, &reason);
    sm_json_string(text, sm_buffer_slice(&reason));
    sm_buffer_char(text, '}');
    text->status = text->status ? text->status : reason.status;
    sm_buffer_fini(&reason);
}

static void add_json_amount(const sm_diff *diff, const char *key, int64_t value, sm_buffer *text)
{
    sm_buffer_printf(text, "\"%s\": ", key);
    sm_buffer_quotient(text, value, diff->measure.divisor);
    sm_buffer_text(text, ", ");
}

void sm_diff_summary_json(const sm_diff_summary *summary, sm_buffer *text)
{
    static const char *const verdicts[] = {
        [SM_UNTESTED] = "null", [SM_NOISE] = "\"noise\"", [SM_REAL] = "\"real\""};
    const sm_diff *diff = summary->diff;
    add_json_amount(diff, "total_before", diff->whole.before, text);
    add_json_amount(diff, "total_after", diff->whole.after, text);
    add_json_amount(diff, "total_delta", sm_medians_delta(diff->whole), text);
    sm_buffer_printf(
        text, "\"change\": %s, \"runs_before\": %" PRId64 ", \"runs_after\": %" PRId64 ", \"culprits\": [",
        verdicts[diff->verdict], diff->profiles[SM_BEFORE], diff->profiles[SM_AFTER]);
    for (size_t i = 0; i < diff->culprits.count; i++) {
        sm_buffer_text(text, i ? ",\n" : "\n");
        add_json_culprit(summary, &diff->culprits.at[i], text);
    }
    sm_buffer_text(text, "], ");
}
