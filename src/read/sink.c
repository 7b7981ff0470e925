/* Metrics, runs and damage, as readers report them. */
#include "read/sink.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "codec/caveats.h"
#include "mill/mill.h"
#include "model/identity.h"

enum { MAX_ITEMISED = 1000 };

const sm_damage_kind sm_damage_bad_line = {"bad_line", "this line does not fit the format; it was skipped",
                                           false};
const sm_damage_kind sm_damage_stray_line = {"stray_line", "", false};
static const sm_damage_kind cut = {"cut", "the input is cut short; the answer is for what is there", false};

void sm_sink_fini(sm_sink *sink)
{
    for (sm_sample_type *type; (type = sink->types); free(type)) {
        sink->types = type->next;
        SM_VEC_FINI(&type->values);
        SM_VEC_FINI(&type->rules);
    }
    SM_VEC_FINI(&sink->stored);
    SM_VEC_FINI(&sink->cells);
    SM_VEC_FINI(&sink->frames);
    sm_stack_path_fini(&sink->path);
    sm_local_interner_fini(&sink->parsed_frames);
    SM_VEC_FINI(&sink->labels);
    sm_buffer_fini(&sink->text);
    sm_pool_fini(&sink->passed_kinds);
    SM_VEC_FINI(&sink->passed_counts);
    SM_DICT_FINI(&sink->threads);
}

static void name_place(const sm_sink *sink, sm_error *text)
{
    sm_error_set(text, sink->place_is_line ? "%s:%" PRIu64 : "%s: offset %" PRIu64, sink->name, sink->place);
}

void sm_sink_explain(sm_sink *sink, const char *format, ...)
{
    sm_error detail;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail.message, sizeof detail.message, format, arguments);
    va_end(arguments);
    if (sink->log) {
        *sink->error = detail; /* the merge knows the place */
        return;
    }
    name_place(sink, sink->error);
    sm_error_append(sink->error, ": %s", detail.message);
}

sm_status sm_sink_metric(sm_sink *sink, sm_slice name, sm_slice unit, unsigned roles, sm_metric_id *metric)
{
    sm_profile *profile = sink->profile;
    sm_metric declared = {.roles = roles};
    SM_TRY(sm_profile_string(profile, name, &declared.name));
    SM_TRY(sm_profile_string(profile, unit, &declared.unit));
    for (metric->row = 0; metric->row < profile->metrics.count; metric->row++) {
        const sm_metric *known = &profile->metrics.at[metric->row];
        if (known->name.row == declared.name.row && known->unit.row == declared.unit.row)
            return SM_OK;
    }
    if (metric->row == SM_MILL_MAX_METRICS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "more than %d metrics", SM_MILL_MAX_METRICS);
    SM_TRY(SM_VEC_PUSH(&profile->metrics, declared));
    return SM_VEC_PUSH(&profile->offers, (sm_offer){0, *metric});
}

void sm_sink_next_run(sm_sink *sink)
{
    sink->profile->run_count++;
}

sm_status sm_sink_run_start(sm_sink *sink, int64_t start_ns)
{
    uint32_t number = sink->profile->run_count ? sink->profile->run_count : 1;
    /* Memory is not to grow with runs that are only added up. */
    if (!sm_is_time(start_ns) || (!sink->options->runs && number > 1))
        return SM_OK;
    return sm_profile_set_run(sink->profile, number, (sm_run){.size = 1, .start_ns = start_ns});
}

sm_status sm_sink_overflow(sm_sink *sink)
{
    return sm_sink_fail(sink, SM_ERR_LIMIT, "the values overflow: their sum does not fit in 64 bits");
}

sm_status sm_sink_too_deep(sm_sink *sink)
{
    return sm_sink_fail(sink, SM_ERR_LIMIT, "the stack is deeper than %d frames", SM_SINK_MAX_DEPTH);
}

sm_status sm_sink_over_budget(sm_sink *sink)
{
    return sm_sink_fail(sink, SM_ERR_LIMIT,
                        "the input expands too far: its references stand for over %d frames, or %d bytes of "
                        "text, for each of its bytes",
                        SM_SINK_STEPS_PER_BYTE, SM_SINK_STEPS_PER_BYTE * SM_SINK_TEXT_BYTES_PER_STEP);
}

/* A metric's own column gains places with it. No cell overflows, since the sums did not. */
static sm_status refine_column(sm_events *table, sm_event_rule *rule, unsigned places)
{
    for (uint32_t row = 0; row < table->count; row++) {
        int64_t cell = sm_events_get(table, rule->column, row);
        SM_TRY(sm_events_set(table, rule->column, row, cell == SM_NULL ? cell : cell * rule->factor));
    }
    table->columns.at[rule->column].places = places;
    rule->factor = 1;
    return SM_OK;
}

static sm_status refine(sm_sink *sink, sm_metric_id metric, unsigned places)
{
    sm_profile *profile = sink->profile;
    if (sm_metric_refine(profile, metric, places))
        return sm_sink_overflow(sink);
    for (size_t i = 0; i < profile->tables.count; i++) {
        sm_events *table = &profile->tables.at[i];
        for (size_t k = 0; k < table->rules.count; k++) {
            sm_event_rule *rule = &table->rules.at[k];
            if (rule->metric.row == metric.row && rule->column != SM_NO_COLUMN &&
                table->columns.at[rule->column].name.row == profile->metrics.at[metric.row].name.row)
                SM_TRY(refine_column(table, rule, places));
        }
    }
    return SM_OK;
}

sm_status sm_sink_store_decimal(sm_sink *sink, sm_metric_id metric, sm_decimal value, int64_t *stored)
{
    const sm_metric *kept = &sink->profile->metrics.at[metric.row];
    if (value.places > kept->places)
        SM_TRY(refine(sink, metric, value.places));
    return __builtin_mul_overflow(value.digits, sm_power_of_ten(kept->places - value.places), stored)
               ? sm_sink_overflow(sink)
               : SM_OK;
}

sm_status sm_sink_add_decimal(sm_sink *sink, sm_part part, uint32_t row, sm_metric_id metric,
                              sm_decimal value)
{
    SM_TRY(sm_sink_store_decimal(sink, metric, value, &value.digits));
    return sm_sink_add(sink, part, row, metric, value.digits);
}

sm_status sm_sink_name_after_module(sm_sink *sink, sm_buffer *scratch, sm_function *function)
{
    sm_slice base = sm_slice_basename(sm_profile_text(sink->profile, function->module));
    SM_TRY(sm_sink_charge_text(sink, base.size));
    scratch->count = 0;
    sm_buffer_char(scratch, '[');
    sm_buffer_add(scratch, base.size ? base : SM_SLICE("unknown"));
    sm_buffer_char(scratch, ']');
    SM_TRY(scratch->status);
    return sm_profile_string(sink->profile, sm_buffer_slice(scratch), &function->name);
}

sm_status sm_sink_property(sm_sink *sink, const char *key, sm_slice text)
{
    return sm_profile_add_property(sink->profile, key, text);
}

static sm_status count_damage(sm_sink *sink, const sm_damage_kind *kind, bool is_itemised, uint64_t count)
{
    if (sink->options->strict && !kind->is_note) {
        const char *remedy = strchr(kind->text, ';');
        int size = remedy ? (int)(remedy - kind->text) : (int)strlen(kind->text);
        return sm_sink_fail(sink, SM_ERR_FORMAT, "%.*s (fatal with --strict)", size, kind->text);
    }
    sm_profile *profile = sink->profile;
    sm_damage damage = {.is_note = kind->is_note, .is_itemised = is_itemised, .count = count};
    SM_TRY(sm_profile_string(profile, sm_slice_of(kind->name), &damage.kind));
    bool is_new = true;
    for (size_t i = 0; i < profile->damage.count; i++)
        is_new &= profile->damage.at[i].kind.row != damage.kind.row;
    if (is_new || is_itemised) {
        sm_error place;
        name_place(sink, &place);
        SM_TRY(sm_profile_string(profile, sm_slice_of(kind->is_note ? sink->name : place.message),
                                 &damage.place));
        SM_TRY(sm_profile_string(profile, sm_slice_of(kind->text), &damage.text));
    }
    return sm_profile_damage(profile, damage);
}

sm_status sm_sink_damage(sm_sink *sink, const sm_damage_kind *kind)
{
    if (sink->log)
        return SM_VEC_PUSH(&sink->log->entries, (sm_sink_entry){sink->place, .damage = kind});
    if (kind == &sm_damage_stray_line) {
        if (!sink->has_samples && !sink->stream_cut)
            return SM_OK;
        kind = sink->place == sink->unterminated_line ? &cut : &sm_damage_bad_line;
    }
    if (kind == &cut && sink->cut_reported)
        return SM_OK;
    sink->cut_reported |= kind == &cut;
    sink->bad_lines += kind == &sm_damage_bad_line;
    return count_damage(sink, kind, false, 1);
}

sm_status sm_sink_damage_many(sm_sink *sink, const sm_damage_kind *kind, uint64_t count)
{
    return count ? count_damage(sink, kind, false, count) : SM_OK;
}

sm_status sm_sink_note(sm_sink *sink, const char *name, const char *format, ...)
{
    sm_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    return count_damage(sink, &(sm_damage_kind){name, text.message, true}, false, 1);
}

sm_status sm_sink_pass_over(sm_sink *sink, sm_slice what, uint64_t count)
{
    uint32_t kind;
    SM_TRY(sm_pool_intern(&sink->passed_kinds, what, &kind));
    SM_TRY(SM_VEC_COVER(&sink->passed_counts, (size_t)kind + 1));
    sink->passed_counts.at[kind] += count;
    return SM_OK;
}

sm_status sm_sink_note_passed_over(sm_sink *sink)
{
    enum { MAX_NAMED = 6, MAX_NAME_BYTES = 48 };
    sm_error list = {""};
    uint64_t named = 0, others = 0;
    for (size_t kind = 0; kind < sink->passed_counts.count; kind++) {
        uint64_t count = sink->passed_counts.at[kind];
        if (count && named < MAX_NAMED)
            sm_error_append(&list, "%s%.*s (%" PRIu64 ")", named++ ? ", " : "",
                            SM_SLICE_ARGS(sm_slice_head(sink->passed_kinds.at[kind], MAX_NAME_BYTES)), count);
        else
            others += count;
    }
    if (others)
        sm_error_append(&list, ", others (%" PRIu64 ")", others);
    return named ? sm_sink_note(sink, "passed_over", "these were not read: %s", list.message) : SM_OK;
}

sm_status sm_sink_itemise(sm_sink *sink, const sm_damage_kind *kind)
{
    return count_damage(sink, kind, sink->profile->damage.count < MAX_ITEMISED, 1);
}

sm_status sm_sink_cut(sm_sink *sink)
{
    return sm_sink_damage(sink, &cut);
}

sm_status sm_sink_check_carried_damage(sm_sink *sink)
{
    const sm_profile *profile = sink->profile;
    for (size_t i = 0; i < profile->damage.count && sink->options->strict; i++) {
        const sm_damage *damage = &profile->damage.at[i];
        if (!damage->is_note)
            return sm_fail(sink->error, SM_ERR_FORMAT,
                           "%s was made from a damaged input, which is fatal with --strict: %s: %s",
                           sink->name, sm_profile_text(profile, damage->place).at,
                           sm_profile_text(profile, damage->text).at);
    }
    return SM_OK;
}

sm_status sm_sink_caveats(sm_sink *sink, const sm_buffer *lines)
{
    SM_TRY(lines->status);
    for (sm_slice rest = sm_buffer_slice(lines), line; sm_slice_next(&rest, '\n', &line);) {
        sm_status status = sm_caveats_parse(sink->profile, line);
        if (status != SM_ERR_FORMAT)
            SM_TRY(status);
    }
    return sm_sink_check_carried_damage(sink);
}
