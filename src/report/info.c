/* Describing a profile: its sources, metrics, labels and damage. */
#include "report/info.h"

#include <time.h>

#include "model/runs.h"
#include "report/amount.h"
#include "store/store.h"

typedef struct fact {
    sm_slice cells[4]; /* kind, name, value, unit */
} fact;

typedef struct label_key {
    sm_slice name;
    int64_t values;
} label_key;

typedef struct description {
    const sm_profile *profile;
    bool for_people;
    SM_VEC(label_key) keys;
    SM_VEC(fact) facts;
    sm_arena texts;
    sm_buffer value;
} description;

/* The text that all sources have in a field, or "mixed". */
#define SHARED(profile, field) shared(profile, offsetof(sm_source, field))

static sm_slice shared(const sm_profile *profile, size_t offset)
{
    sm_string_id first = {0}, id;
    for (size_t i = 0; i < profile->sources.count; i++) {
        memcpy(&id, (const char *)&profile->sources.at[i] + offset, sizeof id);
        if (i && id.row != first.row)
            return SM_SLICE("mixed");
        first = id;
    }
    return sm_profile_text(profile, first);
}

/* A store gives a source for each kind of profile, whose runs are the sums of many. */
static bool is_from_store(const sm_profile *profile)
{
    return sm_profile_property(profile, 0, SM_PROPERTY_PROFILES).row;
}

static int64_t count_runs(const sm_profile *profile)
{
    return is_from_store(profile) ? sm_profile_size_of_runs(profile, (sm_run_range){1, profile->run_count})
                                  : profile->run_count;
}

static sm_slice format_of(const sm_profile *profile)
{
    size_t stored = 0;
    for (size_t i = 0; i < profile->sources.count; i++)
        stored += profile->sources.at[i].is_stored;
    return !stored ? SHARED(profile, format)
                   : sm_slice_of(stored == profile->sources.count ? "mill" : "mixed");
}

static int compare_keys(const void *left, const void *right)
{
    return sm_slice_compare(((const label_key *)left)->name, ((const label_key *)right)->name);
}

static sm_status count_label_values(description *d)
{
    const sm_profile *profile = d->profile;
    SM_DICT(sm_label) values = {0};
    SM_DICT(sm_string_id) keys = {0};
    sm_status status = SM_OK;
    for (uint32_t row = 1; !status && row < profile->labels.count; row++) {
        sm_label label = profile->labels.at[row];
        label.rest = SM_NO_LABELS;
        uint32_t known = values.count, value, key;
        if (SM_DICT_INTERN(&values, &label, &value) || SM_DICT_INTERN(&keys, &label.key, &key) ||
            SM_VEC_COVER(&d->keys, (size_t)key + 1))
            status = SM_ERR_MEMORY;
        else
            d->keys.at[key] =
                (label_key){sm_profile_text(profile, label.key), d->keys.at[key].values + (value == known)};
    }
    SM_DICT_FINI(&values);
    SM_DICT_FINI(&keys);
    if (d->keys.count)
        qsort(d->keys.at, d->keys.count, sizeof *d->keys.at, compare_keys);
    return status;
}

/* The default metric first, then the others in their order. */
static sm_metric_id listed_metric(const sm_profile *profile, uint32_t position)
{
    sm_metric_id first = profile->default_metric;
    return position ? (sm_metric_id){position - (position <= first.row)} : first;
}

static int64_t row_count(const sm_events *table)
{
    return (int64_t)table->dropped + table->count;
}

static void put_count(sm_json_writer *json, const char *name_key, sm_slice name, const char *key,
                      int64_t count)
{
    sm_json_open(json, NULL, '{');
    sm_json_put_text(json, name_key, name);
    sm_json_put_integer(json, key, count);
    sm_json_close(json, '}');
}

static void open_list(sm_json_writer *json, const char *key)
{
    json->starts_line = true;
    sm_json_open(json, key, '[');
}

static void add_json(const void *context, sm_json_writer *json)
{
    const description *d = context;
    const sm_profile *profile = d->profile;
    sm_json_put_text(json, "format", format_of(profile));
    sm_json_put_text_if_any(json, "producer", SHARED(profile, producer));
    sm_json_put_integer(json, "inputs", (int64_t)profile->sources.count);
    sm_json_put_integer(json, "runs", count_runs(profile));
    open_list(json, "metrics");
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        sm_metric_id metric = listed_metric(profile, i);
        sm_measure measure = sm_metric_measure(profile, metric);
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "name", measure.name);
        sm_json_put_text(json, "unit", measure.unit);
        sm_json_put_quotient(json, "total", sm_metric_total(profile, metric), measure.divisor);
        sm_json_put_text(json, "quantity",
                         sm_profile_text(profile, profile->metrics.at[metric.row].quantity));
        sm_json_put_bool(json, "estimated", measure.estimated);
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    open_list(json, "labels");
    for (size_t i = 0; i < d->keys.count; i++)
        put_count(json, "key", d->keys.at[i].name, "values", d->keys.at[i].values);
    sm_json_close(json, ']');
    open_list(json, "tables");
    for (size_t i = 0; i < profile->tables.count; i++)
        put_count(json, "name", sm_profile_text(profile, profile->tables.at[i].name), "rows",
                  row_count(&profile->tables.at[i]));
    sm_json_close(json, ']');
    json->starts_line = true;
}

/* The fact's value is what has been put in d->value. */
static sm_status add_fact(description *d, const char *kind, sm_slice name, sm_slice unit)
{
    sm_slice value;
    SM_TRY(sm_arena_keep(&d->texts, &d->value, &value));
    d->value.count = 0;
    return value.size ? SM_VEC_PUSH(&d->facts, (fact){{sm_slice_of(kind), name, value, unit}}) : SM_OK;
}

static sm_status add_input_fact(description *d, const char *name, sm_slice value)
{
    sm_buffer_add(&d->value, value);
    return add_fact(d, "input", sm_slice_of(name), SM_SLICE(""));
}

static sm_status add_amount(description *d, const char *kind, int64_t value, sm_measure measure)
{
    if (d->for_people)
        sm_buffer_amount(&d->value, value, &measure);
    else
        sm_buffer_quotient(&d->value, value, measure.divisor);
    return add_fact(d, kind, measure.name, measure.unit);
}

static sm_status add_count(description *d, const char *kind, sm_slice name, int64_t count, const char *unit)
{
    return add_amount(d, kind, count, (sm_measure){name, sm_slice_of(unit), .divisor = 1});
}

static sm_status describe_source(description *d, const sm_source *source)
{
    const sm_profile *profile = d->profile;
    time_t seconds = source->start_ns / 1000000000;
    struct tm parts;
    char date[64];
    if (source->start_ns && gmtime_r(&seconds, &parts) && strftime(date, sizeof date, "%F %T UTC", &parts))
        SM_TRY(add_input_fact(d, "start", sm_slice_of(date)));
    if (source->duration_ns)
        SM_TRY(add_count(d, "input", SM_SLICE("duration"), source->duration_ns, "ns"));
    if (source->period)
        SM_TRY(add_count(d, "input", SM_SLICE("period"), source->period,
                         sm_profile_text(profile, source->period_unit).at));
    for (size_t i = 0; i < profile->properties.count; i++) {
        const sm_property *property = &profile->properties.at[i];
        SM_TRY(add_input_fact(d, sm_profile_text(profile, property->key).at,
                              sm_profile_text(profile, property->text)));
    }
    return SM_OK;
}

static sm_status gather_facts(description *d)
{
    const sm_profile *profile = d->profile;
    SM_TRY(add_input_fact(d, "format", format_of(profile)));
    if (sm_slice_is(format_of(profile), "mill"))
        SM_TRY(add_input_fact(d, "made from", SHARED(profile, format)));
    SM_TRY(add_input_fact(d, "producer", SHARED(profile, producer)));
    if (profile->sources.count == 1)
        SM_TRY(describe_source(d, profile->sources.at));
    else
        SM_TRY(add_count(d, "input", sm_slice_of(is_from_store(profile) ? "kinds" : "files"),
                         (int64_t)profile->sources.count, ""));
    SM_TRY(add_count(d, "input", SM_SLICE("runs"), count_runs(profile), ""));
    SM_TRY(add_count(d, "input", SM_SLICE("functions"), profile->functions.count - 1, ""));
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        sm_metric_id metric = listed_metric(profile, i);
        SM_TRY(add_amount(d, i ? "metric" : "default metric", sm_metric_total(profile, metric),
                          sm_metric_measure(profile, metric)));
    }
    for (size_t i = 0; i < d->keys.count; i++)
        SM_TRY(add_count(d, "label", d->keys.at[i].name, d->keys.at[i].values, "values"));
    for (size_t i = 0; i < profile->tables.count; i++)
        SM_TRY(add_count(d, "table", sm_profile_text(profile, profile->tables.at[i].name),
                         row_count(&profile->tables.at[i]), "rows"));
    for (size_t i = 0; i < profile->damage.count; i++) {
        const sm_damage *damage = &profile->damage.at[i];
        uint64_t count = sm_profile_damage_count(profile, i);
        if (count)
            SM_TRY(add_count(d, "damage", sm_profile_text(profile, damage->kind), (int64_t)count, "times"));
    }
    return SM_OK;
}

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    return sm_cell_text_if_any(((const description *)context)->facts.at[row].cells[field]);
}

static void description_fini(void *context)
{
    description *d = context;
    SM_VEC_FINI(&d->keys);
    SM_VEC_FINI(&d->facts);
    sm_arena_fini(&d->texts);
    sm_buffer_fini(&d->value);
}

sm_status sm_report_info(sm_report *report, const sm_profile *profile, bool for_people)
{
    static const sm_column columns[] = {{"kind", 0, .is_text = true},
                                        {"name", 1, .is_text = true},
                                        {"value", 2, .is_text = true},
                                        {"unit", 3, .is_text = true}};
    *report = (sm_report){SM_COLUMNS(columns), SM_COLUMNS(columns),  cell,
                          .profile = profile,  .add_json = add_json, .has_no_json_rows = true};
    description *d = sm_report_new_context(report, sizeof *d, description_fini);
    if (!d)
        return SM_ERR_MEMORY;
    *d = (description){profile, .for_people = for_people};
    SM_TRY(count_label_values(d));
    SM_TRY(gather_facts(d));
    report->rows.count = d->facts.count;
    return SM_OK;
}
