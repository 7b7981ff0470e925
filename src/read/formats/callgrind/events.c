/* From event names to metrics.
 *
 *     events: Ir Dr Time_(10ns)
 *     event: Ir : Instruction fetches
 *     event: Cost = Ir + 10 * Dr : An estimate
 */
#include "read/formats/callgrind/events.h"

#include "read/formats/callgrind/tokens.h"

/* They are searched one by one. */
enum { MAX_DEFINITIONS = 4096 };

/* In a leak tree, DB includes DIB, which IB also has where it was allocated. */
static const char *const leak_sums[] = {"inuse_space_(bytes) = RB + PB + IB + DB + -1 DIB",
                                        "inuse_objects = RBk + PBk + IBk + DBk"};

static const sm_damage_kind bad_event = {
    "bad_event", "an \"event:\" line derives an event from unknown ones; that event was left out", false};

typedef struct definition {
    sm_slice name, formula, title;
} definition;

static definition parse_definition(sm_slice text)
{
    definition parsed = {.title = text};
    sm_slice_next(&parsed.title, ':', &parsed.formula);
    sm_slice_next(&parsed.formula, '=', &parsed.name);
    parsed.name = sm_slice_trim(parsed.name);
    parsed.title = parsed.title.at ? sm_slice_trim(parsed.title) : SM_SLICE("");
    return parsed;
}

static definition definition_at(const sm_callgrind_events *events, const sm_sink *sink, size_t i)
{
    return parse_definition(sm_profile_text(sink->profile, events->definitions.at[i]));
}

sm_status sm_callgrind_events_define(sm_callgrind_events *events, sm_sink *sink, sm_slice text)
{
    sm_string_id id;
    SM_TRY(sm_profile_string(sink->profile, text, &id));
    for (size_t i = 0; i < events->definitions.count; i++) {
        if (events->definitions.at[i].row == id.row)
            return SM_OK;
    }
    if (events->definitions.count == MAX_DEFINITIONS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "more than %d \"event:\" lines", MAX_DEFINITIONS);
    SM_TRY(sm_sink_property(sink, "event", text));
    return SM_VEC_PUSH(&events->definitions, id);
}

/* Valgrind gives the unit in the long name: "sysTime (elapsed ms)", "Possibly lost Bytes". */
static sm_slice unit_from_title(const sm_callgrind_events *events, const sm_sink *sink, sm_slice name)
{
    for (size_t i = 0; i < events->definitions.count; i++) {
        definition known = definition_at(events, sink, i);
        sm_slice unit;
        if (!sm_slice_equal(known.name, name))
            continue;
        if (sm_slice_ends(known.title, " Bytes") || sm_slice_find(known.title, " Bytes ("))
            return SM_SLICE("bytes");
        if (!sm_slice_ends(known.title, ")"))
            continue;
        known.title.size--;
        if (sm_slice_cut_last(&known.title, ' ', &unit)) {
            sm_slice_skip(&unit, "(");
            if (sm_unit_ns(unit))
                return unit;
        }
    }
    return SM_SLICE("count");
}

/* Splits "Time_(10ns)". */
static bool take_unit(sm_slice *name, sm_slice *unit)
{
    const char *mark = sm_slice_find(*name, "_(");
    if (!mark || mark == name->at || !sm_slice_ends(*name, ")"))
        return false;
    *unit = sm_slice_between(mark + 2, sm_slice_end(*name) - 1);
    *name = sm_slice_between(name->at, mark);
    return true;
}

static unsigned roles_of(sm_slice name)
{
    static const struct {
        const char *name;
        sm_role role;
    } known[] = {{"time", SM_ROLE_TIME},
                 {"Time", SM_ROLE_TIME},
                 {"wt", SM_ROLE_TIME},
                 {"wall", SM_ROLE_TIME},
                 {"cpu", SM_ROLE_CPU},
                 {"memory", SM_ROLE_MEMORY},
                 {"Memory", SM_ROLE_MEMORY},
                 {"mu", SM_ROLE_MEMORY},
                 {"curB", SM_ROLE_INUSE_SPACE},
                 {"totB", SM_ROLE_ALLOC_SPACE},
                 {"inuse_space", SM_ROLE_INUSE_SPACE}};
    for (size_t i = 0; i < SM_COUNT(known); i++) {
        if (sm_slice_is(name, known[i].name))
            return known[i].role;
    }
    return 0;
}

static sm_status add_column(sm_callgrind_events *events, sm_sink *sink, sm_slice spelling,
                            sm_callgrind_producer producer)
{
    sm_slice name = spelling, unit = unit_from_title(events, sink, name);
    bool has_unit = take_unit(&name, &unit), is_xdebug = producer == SM_CALLGRIND_BY_XDEBUG;
    /* Python's converters call their event "ns", "microseconds" or, in yappi's microseconds, "Ticks". */
    bool is_ticks = producer == SM_CALLGRIND_BY_YAPPI && sm_slice_is(name, "Ticks");
    bool is_clock = is_ticks || (!has_unit && name.size > 1 && sm_unit_ns(name));
    if ((has_unit || is_xdebug) && sm_slice_is(name, "Time")) {
        name = SM_SLICE("time");
        unit = has_unit ? unit : SM_SLICE("us");
    } else if ((has_unit || is_xdebug) && sm_slice_is(name, "Memory")) {
        name = SM_SLICE("memory");
        unit = has_unit ? unit : SM_SLICE("bytes");
    } else if (sm_slice_is(name, "calls")) {
        name = SM_SLICE("Calls"); /* the other spelling is the sum of the `calls=` lines */
    } else if (is_clock) {
        unit = sm_slice_of(is_ticks ? "us" : sm_unit_find(name)->name);
    }
    sm_sample_type *type = events->type;
    size_t column = events->columns.count;
    SM_TRY(sm_sink_type_metric(sink, type, name, unit, is_clock ? SM_ROLE_TIME : roles_of(name)));
    for (size_t i = 0; i < column; i++) {
        if (type->values.at[i].metric.row == type->values.at[column].metric.row)
            return sm_sink_fail(sink, SM_ERR_FORMAT, "the header lists the event \"%.*s\" twice",
                                SM_SLICE_ARGS(name));
    }
    events->main_column = is_clock && !events->main_column ? column : events->main_column;
    return SM_VEC_PUSH(&events->columns, spelling);
}

/* The number of columns if there is none of this name. */
static size_t find_column(const sm_callgrind_events *events, sm_slice name)
{
    size_t i = 0;
    while (i < events->columns.count && !sm_slice_equal(events->columns.at[i], name))
        i++;
    return i;
}

/* "Dr", "10 Dr" or "10 * Dr". */
static bool parse_term(const sm_callgrind_events *events, sm_slice text, sm_callgrind_term *term)
{
    text = sm_slice_trim(text);
    size_t digits = sm_slice_starts(text, "-");
    while (digits < text.size && sm_is_digit(text.at[digits]))
        digits++;
    *term = (sm_callgrind_term){.to = events->columns.count, .factor = 1};
    if (digits && !sm_parse_i64(sm_slice_head(text, digits), &term->factor))
        return false;
    text = sm_slice_trim(sm_slice_from(text, digits));
    sm_slice_skip(&text, "*");
    term->from = find_column(events, sm_slice_trim(text));
    return term->from < term->to;
}

static sm_status derive(sm_callgrind_events *events, sm_sink *sink, definition derived)
{
    size_t earlier_terms = events->terms.count;
    for (sm_slice text; sm_slice_next(&derived.formula, '+', &text);) {
        sm_callgrind_term term;
        if (!parse_term(events, text, &term)) {
            events->terms.count = earlier_terms;
            return sm_sink_damage(sink, &bad_event);
        }
        SM_TRY(SM_VEC_PUSH(&events->terms, term));
    }
    return add_column(events, sink, derived.name, SM_CALLGRIND_BY_OTHER);
}

sm_status sm_callgrind_events_declare(sm_callgrind_events *events, sm_sink *sink,
                                      sm_callgrind_producer producer)
{
    /* One type serves all headers, so that memory does not grow with appended runs. */
    if (!events->type)
        SM_TRY(sm_sink_type_without_events(sink, &events->type));
    events->type->values.count = events->type->rules.count = 0;
    events->columns.count = events->terms.count = events->main_column = 0;
    sm_slice rest = sm_profile_text(sink->profile, events->listed);
    for (sm_slice name; sm_callgrind_next_word(&rest, &name);)
        SM_TRY(add_column(events, sink, name, producer));
    events->listed_count = events->columns.count;
    if (producer == SM_CALLGRIND_BY_XTREE && find_column(events, SM_SLICE("DIB")) < events->listed_count) {
        for (size_t i = 0; i < SM_COUNT(leak_sums); i++)
            SM_TRY(derive(events, sink, parse_definition(sm_slice_of(leak_sums[i]))));
        events->main_column = events->columns.count > events->listed_count ? events->listed_count : 0;
    }
    for (size_t i = 0; i < events->definitions.count; i++) {
        definition known = definition_at(events, sink, i);
        if (known.formula.at && find_column(events, known.name) == events->columns.count)
            SM_TRY(derive(events, sink, known));
    }
    return SM_VEC_COVER(&events->values, events->columns.count + 1);
}

sm_status sm_callgrind_events_load(sm_callgrind_events *events, sm_sink *sink, const int64_t *numbers,
                                   size_t count, int64_t calls)
{
    int64_t *values = events->values.at;
    for (size_t i = 0; i < events->columns.count; i++)
        values[i] = i < count ? numbers[i] : 0;
    for (size_t i = 0; i < events->terms.count; i++) {
        const sm_callgrind_term *term = &events->terms.at[i];
        int64_t product;
        if (__builtin_mul_overflow(values[term->from], term->factor, &product) ||
            __builtin_add_overflow(values[term->to], product, &values[term->to]) ||
            values[term->to] == SM_NULL)
            return sm_sink_overflow(sink);
    }
    values[events->columns.count] = calls;
    if (calls == SM_NULL || events->type->values.count > events->columns.count)
        return SM_OK;
    return sm_sink_type_metric(sink, events->type, SM_SLICE("calls"), SM_SLICE("count"), SM_ROLE_CALLS);
}
