/* Working out quantities from names, roles and sources. */
#include "model/quantity.h"

#include "base/buffer.h"
#include "model/units.h"

#define UNKNOWN "unknown"

/* perf spells an event as "cycles", "cycles:ppp", "cycles/period=9/" or "cpu_core/cycles/u". */
static sm_slice event_of(sm_slice name)
{
    sm_slice rest = name, head, inner, modifiers;
    if (!sm_slice_next(&rest, '/', &head) || !sm_slice_next(&rest, '/', &inner) || !rest.at) {
        rest = name;
        bool has_modifiers = sm_slice_cut_last(&rest, ':', &modifiers) &&
                             strspn(modifiers.at, "ukhpPGHSDIWebR") >= modifiers.size;
        return has_modifiers ? rest : name;
    }
    sm_slice first_term = inner;
    sm_slice_next(&inner, ',', &first_term);
    if (first_term.size && !memchr(first_term.at, '=', first_term.size))
        return first_term;
    return sm_slice_starts(first_term, "event=") || sm_slice_starts(first_term, "config=") ? name : head;
}

sm_slice sm_quantity_named(sm_slice name)
{
    static const char *const usual[][2] = {{"time", "wall"},
                                           {"Time", "wall"},
                                           {"wt", "wall"},
                                           {"wall-time", "wall"},
                                           {"wall_time", "wall"},
                                           {"cpu-clock", "cpu"},
                                           {"task-clock", "cpu"},
                                           {"totalcpu", "cpu"},
                                           {"sync", "delay"},
                                           {"lock", "delay"},
                                           {"mu", "memory"},
                                           {"zmac", "alloc_objects"},
                                           {"heapallocbytes", "alloc_space"},
                                           {"heapleakbytes", "inuse_space"},
                                           {"heapalloccnt", "alloc_objects"},
                                           {"heapleakcnt", "inuse_objects"},
                                           {"cpu-cycles", "cycles"},
                                           {"faults", "page-faults"},
                                           {"cs", "context-switches"},
                                           {"branch-instructions", "branches"}};
    name = event_of(name);
    for (size_t i = 0; i < SM_COUNT(usual); i++) {
        if (name.size && *name.at == *usual[i][0] && sm_slice_is(name, usual[i][0]))
            return sm_slice_of(usual[i][1]);
    }
    return name;
}

static sm_slice name_of(const sm_profile *profile, sm_metric_id metric)
{
    return sm_profile_text(profile, profile->metrics.at[metric.row].name);
}

/* The role of time is left out: it says only which metric `-m time` picks, which may be a wait. */
static sm_slice own_quantity(const sm_profile *profile, sm_metric_id metric)
{
    static const struct {
        sm_role role;
        const char *quantity;
    } by_role[] = {{SM_ROLE_CALLS, "calls"},
                   {SM_ROLE_CPU, "cpu"},
                   {SM_ROLE_ALLOC_SPACE, "alloc_space"},
                   {SM_ROLE_INUSE_SPACE, "inuse_space"},
                   {SM_ROLE_MEMORY, "memory"}};
    for (size_t i = 0; i < SM_COUNT(by_role); i++) {
        if (profile->metrics.at[metric.row].roles & by_role[i].role)
            return sm_slice_of(by_role[i].quantity);
    }
    return sm_quantity_named(name_of(profile, metric));
}

/* What a source's `period` and `samples` count; empty if it does not say. Its offers are from `first` on. */
static sm_slice find_sampled(const sm_profile *profile, size_t first)
{
    uint32_t row = profile->offers.at[first].source;
    const sm_source *source = &profile->sources.at[row];
    sm_slice format = sm_profile_text(profile, source->format);
    sm_string_id named =
        source->period_name.row ? source->period_name : sm_profile_property(profile, row, "event");
    if (named.row)
        return sm_quantity_named(sm_profile_text(profile, named));
    if (sm_slice_is(format, "cpuprofile") || sm_slice_is(format, "trace-event"))
        return SM_SLICE("wall");
    /* A store, or another tool's file, keeps only the metrics: perf's event follows those two. */
    bool has_period = false;
    for (size_t i = first; i < profile->offers.count && profile->offers.at[i].source == row; i++) {
        sm_metric_id metric = profile->offers.at[i].metric;
        if (sm_slice_is(name_of(profile, metric), "period"))
            has_period = true;
        else if (!sm_slice_is(name_of(profile, metric), "samples") &&
                 (has_period || sm_unit_ns(sm_profile_text(profile, profile->metrics.at[metric.row].unit))))
            return own_quantity(profile, metric);
    }
    return SM_SLICE("");
}

static sm_status set_quantity(sm_profile *profile, sm_metric_id metric, size_t first_offer)
{
    sm_slice quantity = own_quantity(profile, metric);
    bool is_count = sm_slice_is(quantity, "samples");
    if (is_count || sm_slice_is(quantity, "period")) {
        sm_slice sampled =
            first_offer < profile->offers.count ? find_sampled(profile, first_offer) : SM_SLICE("");
        quantity = sampled.size ? sampled : is_count ? SM_SLICE(UNKNOWN) : quantity;
        is_count &= sampled.size > 0;
    }
    sm_string_id *id = &profile->metrics.at[metric.row].quantity;
    if (!is_count)
        return sm_profile_string(profile, quantity, id);
    sm_buffer text = {0};
    sm_buffer_add(&text, quantity);
    sm_buffer_text(&text, SM_SAMPLES_SUFFIX);
    sm_status status = text.status ? text.status : sm_profile_string(profile, sm_buffer_slice(&text), id);
    sm_buffer_fini(&text);
    return status;
}

sm_status sm_profile_find_quantities(sm_profile *profile)
{
    const sm_offer *offers = profile->offers.at;
    for (size_t i = 0, first = 0; i < profile->offers.count; i++) {
        first = offers[i].source == offers[first].source ? first : i;
        if (!profile->metrics.at[offers[i].metric.row].quantity.row)
            SM_TRY(set_quantity(profile, offers[i].metric, first));
    }
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        if (!profile->metrics.at[metric.row].quantity.row)
            SM_TRY(set_quantity(profile, metric, SIZE_MAX));
    }
    return SM_OK;
}

bool sm_metric_is_unknown(const sm_profile *profile, sm_metric_id metric)
{
    return sm_slice_is(sm_profile_text(profile, profile->metrics.at[metric.row].quantity), UNKNOWN);
}
