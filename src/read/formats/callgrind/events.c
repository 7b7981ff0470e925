/* From event names to metrics.
 *
 *     events: Ir Dr Time_(10ns)
 *     event: Ir : Instruction fetches
 *     event: Cost = Ir + 10 * Dr : An estimate
 */
#include "read/formats/callgrind/graph.h"

/* They are searched one by one. */
enum { MAX_DEFINITIONS = 4096 };

/* In a leak tree, DB includes DIB, which IB also has where it was allocated. */
static const char *const leak_sums[] = {"inuse_space_(bytes) = RB + PB + IB + DB + -1 DIB",
                                        "inuse_objects = RBk + PBk + IBk + DBk"};

static const sm_damage_kind bad_event = {
    "bad_event", "an \"event:\" line derives an event from unknown ones; that event was left out", false};

/* Adds `factor` times one column to a later one. */
typedef struct sm_callgrind_term {
    size_t from, to;
    int64_t factor;
} sm_callgrind_term;

/* The parts of an `event:` line. They point into the profile's strings, so equal lines give equal rows. */
typedef struct sm_callgrind_definition {
    sm_slice name, formula, title;
} definition;

bool sm_callgrind_next_word(sm_slice *rest, sm_slice *word)
{
    *rest = sm_slice_trim(*rest);
    size_t size = 0;
    while (size < rest->size && !sm_is_space(rest->at[size]))
        size++;
    *word = sm_slice_head(*rest, size);
    *rest = sm_slice_from(*rest, size);
    return size > 0;
}

static definition parse_definition(sm_slice text)
{
    definition parsed = {.title = text};
    sm_slice_next(&parsed.title, ':', &parsed.formula);
    sm_slice_next(&parsed.formula, '=', &parsed.name);
    parsed.name = sm_slice_trim(parsed.name);
    parsed.title = parsed.title.at ? sm_slice_trim(parsed.title) : SM_SLICE("");
    return parsed;
}

sm_status sm_callgrind_define(sm_callgrind_graph *graph, sm_slice text)
{
    sm_string_id id;
    uint32_t row, known = graph->definitions.count;
    SM_TRY(sm_profile_string(graph->sink->profile, text, &id));
    definition parsed = parse_definition(sm_profile_text(graph->sink->profile, id));
    SM_TRY(SM_DICT_INTERN(&graph->definitions, &parsed, &row));
    if (row == MAX_DEFINITIONS)
        return sm_sink_fail(graph->sink, SM_ERR_LIMIT, "more than %d \"event:\" lines", MAX_DEFINITIONS);
    if (row < known)
        return SM_OK;
    graph->declared.row = 0;
    return sm_sink_property(graph->sink, "event", text);
}

/* Valgrind gives the unit in the long name: "sysTime (elapsed ms)", "Possibly lost Bytes". */
static sm_slice unit_from_title(const sm_callgrind_graph *graph, sm_slice name)
{
    for (size_t i = 0; i < graph->definitions.count; i++) {
        sm_slice title = graph->definitions.at[i].title, unit;
        if (!sm_slice_equal(graph->definitions.at[i].name, name))
            continue;
        if (sm_slice_ends(title, " Bytes") || sm_slice_find(title, " Bytes ("))
            return SM_SLICE("bytes");
        if (sm_slice_ends(title, ")") && sm_slice_cut_last(&title, ' ', &unit)) {
            unit.size--;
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
    if (sm_slice_is(name, "time") || sm_slice_is(name, "Time") || sm_slice_is(name, "wt") ||
        sm_slice_is(name, "wall"))
        return SM_ROLE_TIME;
    if (sm_slice_is(name, "memory") || sm_slice_is(name, "Memory") || sm_slice_is(name, "mu"))
        return SM_ROLE_MEMORY;
    if (sm_slice_is(name, "curB") || sm_slice_is(name, "inuse_space"))
        return SM_ROLE_INUSE_SPACE;
    return sm_slice_is(name, "totB") ? SM_ROLE_ALLOC_SPACE : sm_slice_is(name, "cpu") ? SM_ROLE_CPU : 0;
}

static sm_status add_column(sm_callgrind_graph *graph, sm_slice spelling, sm_callgrind_producer producer)
{
    sm_slice name = spelling, unit = unit_from_title(graph, name);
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
    sm_sample_type *type = graph->type;
    size_t column = graph->columns.count;
    SM_TRY(sm_sink_type_metric(graph->sink, type, name, unit, is_clock ? SM_ROLE_TIME : roles_of(name)));
    for (size_t i = 0; i < column; i++) {
        if (type->values.at[i].metric.row == type->values.at[column].metric.row)
            return sm_sink_fail(graph->sink, SM_ERR_FORMAT, "the header lists the event \"%.*s\" twice",
                                SM_SLICE_ARGS(name));
    }
    graph->main_column = is_clock && !graph->main_column ? column : graph->main_column;
    return SM_VEC_PUSH(&graph->columns, spelling);
}

/* The number of columns if there is none of this name. */
static size_t find_column(const sm_callgrind_graph *graph, sm_slice name)
{
    size_t i = 0;
    while (i < graph->columns.count && !sm_slice_equal(graph->columns.at[i], name))
        i++;
    return i;
}

/* "Dr", "10 Dr" or "10 * Dr". */
static bool parse_term(const sm_callgrind_graph *graph, sm_slice text, sm_callgrind_term *term)
{
    text = sm_slice_trim(text);
    size_t digits = sm_slice_starts(text, "-");
    while (digits < text.size && sm_is_digit(text.at[digits]))
        digits++;
    *term = (sm_callgrind_term){.to = graph->columns.count, .factor = 1};
    if (digits && !sm_parse_i64(sm_slice_head(text, digits), &term->factor))
        return false;
    text = sm_slice_trim(sm_slice_from(text, digits));
    sm_slice_skip(&text, "*");
    term->from = find_column(graph, sm_slice_trim(text));
    return term->from < term->to;
}

static sm_status derive(sm_callgrind_graph *graph, definition derived)
{
    size_t earlier_terms = graph->terms.count;
    for (sm_slice text; sm_slice_next(&derived.formula, '+', &text);) {
        sm_callgrind_term term;
        if (!parse_term(graph, text, &term)) {
            graph->terms.count = earlier_terms;
            return sm_sink_damage(graph->sink, &bad_event);
        }
        SM_TRY(SM_VEC_PUSH(&graph->terms, term));
    }
    return add_column(graph, derived.name, SM_CALLGRIND_BY_OTHER);
}

sm_status sm_callgrind_declare(sm_callgrind_graph *graph)
{
    if (graph->declared.row == graph->listed.row)
        return SM_OK;
    SM_TRY(sm_callgrind_settle(graph));
    graph->declared = graph->listed;
    /* One type serves all headers, so that memory does not grow with appended runs. */
    if (!graph->type)
        SM_TRY(sm_sink_type_without_events(graph->sink, &graph->type));
    graph->type->values.count = graph->type->rules.count = 0;
    graph->columns.count = graph->terms.count = graph->main_column = 0;
    sm_slice rest = sm_profile_text(graph->sink->profile, graph->listed);
    for (sm_slice name; sm_callgrind_next_word(&rest, &name);)
        SM_TRY(add_column(graph, name, graph->producer));
    graph->listed_count = graph->columns.count;
    if (graph->producer == SM_CALLGRIND_BY_XTREE &&
        find_column(graph, SM_SLICE("DIB")) < graph->listed_count) {
        for (size_t i = 0; i < SM_COUNT(leak_sums); i++)
            SM_TRY(derive(graph, parse_definition(sm_slice_of(leak_sums[i]))));
        graph->main_column = graph->columns.count > graph->listed_count ? graph->listed_count : 0;
    }
    for (size_t i = 0; i < graph->definitions.count; i++) {
        definition known = graph->definitions.at[i];
        if (known.formula.at && find_column(graph, known.name) == graph->columns.count)
            SM_TRY(derive(graph, known));
    }
    return SM_VEC_COVER(&graph->values, graph->columns.count + 1);
}

sm_status sm_callgrind_load(sm_callgrind_graph *graph, const int64_t *costs, size_t count, int64_t calls)
{
    int64_t *values = graph->values.at;
    for (size_t i = 0; i < graph->columns.count; i++)
        values[i] = i < count ? costs[i] : 0;
    for (size_t i = 0; i < graph->terms.count; i++) {
        const sm_callgrind_term *term = &graph->terms.at[i];
        int64_t product;
        if (__builtin_mul_overflow(values[term->from], term->factor, &product) ||
            __builtin_add_overflow(values[term->to], product, &values[term->to]) ||
            values[term->to] == SM_NULL)
            return sm_sink_overflow(graph->sink);
    }
    values[graph->columns.count] = calls;
    if (calls == SM_NULL || graph->type->values.count > graph->columns.count)
        return SM_OK;
    return sm_sink_type_metric(graph->sink, graph->type, SM_SLICE("calls"), SM_SLICE("count"), SM_ROLE_CALLS);
}
