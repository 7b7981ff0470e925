/* Decoding a file: its dictionaries and what describes the profile, its sums, and its event tables. */
#include <math.h>

#include "base/number.h"
#include "mill/schema.h"
#include "mill/sections.h"
#include "mill/store_index.h"
#include "model/bulk.h"
#include "model/difference.h"
#include "model/event_tables.h"
#include "model/identity.h"

typedef struct decoder {
    const sm_mill_reading *reading;
    sm_profile *profile;
    sm_slice rest;                            /* of the open section */
    sm_u32_vec ids[SM_MILL_DICTIONARY_COUNT]; /* by id in the file: the profile's row */
    sm_i64_vec column, times;
    sm_u32_vec scratch, base_rows;
    void *rows; /* of the list that was read last */
    size_t count;
} decoder;

/* Fails with a message that names `what` unless `is_valid`. */
#define REQUIRE(d, is_valid, what) \
    ((is_valid) ? SM_OK            \
                : sm_fail((d)->reading->error, SM_ERR_FORMAT, "the .mill file's %s are not valid", what))

/* Gives the rows that were read last to a vector. */
#define MOVE_ROWS(d, vec) \
    (free((vec)->at), (vec)->at = (d)->rows, (vec)->count = (vec)->capacity = (d)->count, (d)->rows = NULL)

/* Leaves `count` values in d->column. */
static sm_status read_column(decoder *d, size_t count, const int64_t *base, const char *what)
{
    SM_TRY(SM_VEC_RESERVE(&d->column, count + 1));
    return REQUIRE(d, sm_mill_take_column(&d->rest, d->column.at, count, base), what);
}

/* Leaves the rows in d->rows, with ids checked and turned into the profile's. */
static sm_status read_list(decoder *d, const sm_mill_list *list)
{
    SM_TRY(REQUIRE(d, sm_mill_take_count(&d->rest, &d->count), list->name));
    free(d->rows);
    if (!(d->rows = calloc(d->count + 1, list->row_size)))
        return SM_ERR_MEMORY;
    for (const sm_mill_field *field = list->fields; field < list->fields + list->field_count; field++) {
        SM_TRY(read_column(d, d->count, NULL, list->name));
        const sm_u32_vec *ids = field->kind < SM_MILL_DICTIONARY_COUNT ? &d->ids[field->kind] : NULL;
        for (size_t i = 0; i < d->count; i++) {
            int64_t value = d->column.at[i];
            bool is_valid =
                (!ids || (uint64_t)value < ids->count) &&
                sm_mill_field_set(field, (char *)d->rows + i * list->row_size, ids ? ids->at[value] : value);
            SM_TRY(REQUIRE(d, is_valid, list->name));
        }
    }
    return SM_OK;
}

static sm_status intern_strings(decoder *d, sm_buffer *text)
{
    for (size_t i = 0; i < d->count; i++) {
        uint64_t shared = (uint64_t)d->times.at[i], size = (uint64_t)d->column.at[i];
        SM_TRY(REQUIRE(d, shared <= text->count && shared <= UINT8_MAX && size <= d->rest.size, "strings"));
        text->count = shared;
        sm_buffer_add(text, sm_slice_head(d->rest, size));
        d->rest = sm_slice_from(d->rest, size);
        SM_TRY(text->status);
        SM_TRY(
            sm_pool_intern(&d->profile->strings, sm_buffer_slice(text), &d->ids[SM_MILL_STRING].at[i + 1]));
    }
    return SM_OK;
}

static sm_status read_strings(decoder *d)
{
    SM_TRY(REQUIRE(d, sm_mill_take_count(&d->rest, &d->count), "strings"));
    SM_TRY(SM_VEC_COVER(&d->ids[SM_MILL_STRING], d->count + 1));
    SM_TRY(SM_VEC_RESERVE(&d->times, d->count + 1));
    SM_TRY(REQUIRE(d, sm_mill_take_column(&d->rest, d->times.at, d->count, NULL), "strings"));
    SM_TRY(read_column(d, d->count, NULL, "strings"));
    sm_buffer text = {0};
    sm_status status = intern_strings(d, &text);
    sm_buffer_fini(&text);
    return status;
}

static sm_status intern_frame(const decoder *d, sm_frame frame, uint32_t *row)
{
    frame = sm_frame_keep(frame, d->reading->lines, d->reading->addresses);
    return SM_DICT_INTERN(&d->profile->frames, &frame, row);
}

static sm_status intern_row(const decoder *d, sm_mill_kind kind, const void *content, uint32_t *row)
{
    sm_profile *profile = d->profile;
    switch (kind) {
    case SM_MILL_MAPPING:
        return SM_DICT_INTERN(&profile->mappings, (const sm_mapping *)content, row);
    case SM_MILL_FUNCTION:
        return SM_DICT_INTERN(&profile->functions, (const sm_function *)content, row);
    case SM_MILL_FRAME:
        return intern_frame(d, *(const sm_frame *)content, row);
    case SM_MILL_STACK:
        return SM_DICT_INTERN(&profile->stacks, (const sm_stack *)content, row);
    default:
        return SM_DICT_INTERN(&profile->labels, (const sm_label *)content, row);
    }
}

static sm_status read_dictionary(decoder *d, sm_mill_kind kind)
{
    const sm_mill_list *list = &sm_mill_dictionaries[kind];
    SM_TRY(read_list(d, list));
    SM_TRY(SM_VEC_COVER(&d->ids[kind], d->count + 1));
    if (kind == SM_MILL_STACK)
        SM_TRY(SM_DICT_RESERVE(&d->profile->stacks, d->count + 1));
    sm_u32_vec *path = &d->scratch;
    path->count = 0;
    for (size_t i = 0; i < d->count; i++) {
        void *content = (char *)d->rows + i * list->row_size;
        uint32_t *row = &d->ids[kind].at[i + 1];
        if (list->fields[0].kind != SM_MILL_PARENT) {
            SM_TRY(intern_row(d, kind, content, row));
            continue;
        }
        size_t levels_up = (size_t)sm_mill_field_get(list->fields, content);
        SM_TRY(REQUIRE(d, levels_up <= path->count, list->name));
        path->count -= levels_up;
        sm_mill_field_set(list->fields, content, path->count ? path->at[path->count - 1] : 0);
        SM_TRY(intern_row(d, kind, content, row));
        SM_TRY(SM_VEC_PUSH(path, *row));
    }
    return SM_OK;
}

static sm_status check_description(decoder *d)
{
    sm_profile *p = d->profile;
    SM_TRY(REQUIRE(d, p->metrics.count <= SM_MILL_MAX_METRICS, "metrics"));
    for (size_t i = 0; i < p->metrics.count; i++)
        SM_TRY(REQUIRE(d, p->metrics.at[i].places <= SM_MAX_PLACES, "metrics"));
    SM_TRY(REQUIRE(d, p->sources.count, "sources"));
    for (size_t i = 0; i < p->sources.count; i++)
        SM_TRY(
            REQUIRE(d, !__builtin_add_overflow(p->run_count, p->sources.at[i].runs, &p->run_count), "runs"));
    for (size_t i = 0; i < p->offers.count; i++) {
        sm_offer offer = p->offers.at[i];
        SM_TRY(REQUIRE(d,
                       offer.source < p->sources.count && offer.metric.row < p->metrics.count &&
                           (!i || offer.source >= p->offers.at[i - 1].source),
                       "offers"));
    }
    for (size_t i = 0; i < p->properties.count; i++)
        SM_TRY(REQUIRE(d, p->properties.at[i].source < p->sources.count, "properties"));
    uint64_t metric, divisor;
    SM_TRY(REQUIRE(d,
                   sm_mill_take_number(&d->rest, &metric) && sm_mill_take_number(&d->rest, &divisor) &&
                       (!metric || metric < p->metrics.count) &&
                       divisor - 1 < (uint64_t)(INT64_MAX / sm_power_of_ten(SM_MAX_PLACES)),
                   "metrics"));
    p->default_metric.row = (uint32_t)metric;
    p->divisor = (int64_t)divisor;
    return SM_OK;
}

static sm_status read_dictionaries(decoder *d)
{
    sm_profile *p = d->profile;
    SM_TRY(read_strings(d));
    for (sm_mill_kind kind = SM_MILL_MAPPING; kind < SM_MILL_DICTIONARY_COUNT; kind++)
        SM_TRY(read_dictionary(d, kind));
    SM_TRY(read_list(d, &sm_mill_metrics));
    MOVE_ROWS(d, &p->metrics);
    SM_TRY(read_list(d, &sm_mill_sources));
    MOVE_ROWS(d, &p->sources);
    SM_TRY(read_list(d, &sm_mill_offers));
    MOVE_ROWS(d, &p->offers);
    SM_TRY(read_list(d, &sm_mill_properties));
    MOVE_ROWS(d, &p->properties);
    SM_TRY(read_list(d, &sm_mill_damage));
    MOVE_ROWS(d, &p->damage);
    return check_description(d);
}

static bool has_shape(const sm_profile *profile, sm_part part, sm_stack_id stack)
{
    sm_stack_id parent = profile->stacks.at[stack.row].parent;
    return part == SM_PART_SAMPLES ||
           (part == SM_PART_COSTS ? !parent.row : stack.row && !profile->stacks.at[parent.row].parent.row);
}

static sm_status read_part(decoder *d, sm_part part)
{
    sm_profile *profile = d->profile;
    SM_TRY(read_list(d, &sm_mill_keys));
    SM_TRY(SM_VEC_COVER(&d->scratch, d->count + 1));
    if (d->count)
        SM_TRY(SM_DICT_RESERVE(&profile->parts[part].keys, d->count));
    const sm_sum_key *keys = d->rows;
    bool may_have_base =
        d->reading->bases && sm_pool_find(&profile->strings, SM_SLICE(SM_LABEL_BASE)) != SM_POOL_MISSING;
    d->base_rows.count = 0;
    for (size_t i = 0; i < d->count; i++) {
        sm_sum_key key = keys[i];
        SM_TRY(REQUIRE(d,
                       key.run >= (i ? keys[i - 1].run : 1) && key.run <= profile->run_count &&
                           has_shape(profile, part, key.stack),
                       "sums"));
        if (may_have_base && sm_labels_mark_base(profile, key.labels))
            SM_TRY(SM_VEC_PUSH(&d->base_rows, (uint32_t)i));
        key.labels.row *= d->reading->labels;
        key.run *= d->reading->runs;
        SM_TRY(sm_profile_row(profile, part, key, &d->scratch.at[i]));
    }
    for (sm_metric_id m = {0}; m.row < profile->metrics.count && d->count; m.row++) {
        SM_TRY(read_column(d, d->count, NULL, "sums"));
        sm_status status = sm_profile_add_all(profile, part, m, d->scratch.at, d->column.at, d->count, 1);
        SM_TRY(REQUIRE(d, status != SM_ERR_LIMIT, "sums"));
        SM_TRY(status);
        for (size_t i = 0; i < d->base_rows.count; i++)
            profile->metrics.at[m.row].base += (int64_t)sm_magnitude(d->column.at[d->base_rows.at[i]]);
    }
    return SM_OK;
}

static sm_status read_sums(decoder *d)
{
    SM_TRY(REQUIRE(d, d->profile->run_count <= d->rest.size + SM_MILL_FREE_RUNS, "runs"));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(read_part(d, part));
    if (d->reading->bases)
        sm_profile_settle_bases(d->profile);
    return SM_OK;
}

static sm_status read_runs(decoder *d)
{
    SM_TRY(read_list(d, &sm_mill_runs));
    SM_TRY(REQUIRE(d, d->count <= d->profile->run_count, "runs"));
    MOVE_ROWS(d, &d->profile->runs);
    for (size_t i = 0; i < d->profile->runs.count; i++) {
        sm_run *run = &d->profile->runs.at[i];
        run->size = 1;
        SM_TRY(REQUIRE(d, !run->start_ns || sm_is_time(run->start_ns), "runs"));
    }
    return SM_OK;
}

/* The index is read as a file without one, so this goes no deeper. */
static sm_status read_store_index(decoder *d)
{
    uint64_t offset;
    sm_mill_reading reading = {d->reading->codec, .labels = true, .runs = true,
                               .events = true,    &offset,        d->reading->error};
    sm_profile *index = sm_profile_new();
    sm_status status = index ? sm_mill_decode(d->rest, &reading, index) : SM_ERR_MEMORY;
    if (!status && (status = sm_index_describe_runs(index, d->profile)) == SM_ERR_FORMAT)
        status = REQUIRE(d, false, "stored runs");
    sm_profile_free(index);
    return status;
}

static bool is_valid_rule(const sm_profile *profile, const sm_events *table, const sm_event_rule *rule)
{
    bool has_column =
        rule->column < table->columns.count && table->columns.at[rule->column].type <= SM_TYPE_ADDRESS;
    return rule->metric.row < profile->metrics.count && (has_column || rule->column == SM_NO_COLUMN) &&
           rule->divisor > 0;
}

static sm_status read_description(decoder *d, sm_events *table)
{
    SM_TRY(read_list(d, &sm_mill_columns));
    MOVE_ROWS(d, &table->columns);
    SM_TRY(REQUIRE(d, table->columns.count <= SM_MAX_COLUMNS && sm_events_has_its_columns(d->profile, table),
                   "columns"));
    for (size_t i = 0; i < table->columns.count; i++)
        SM_TRY(REQUIRE(
            d, table->columns.at[i].type <= SM_TYPE_SOURCE && table->columns.at[i].places <= SM_MAX_PLACES,
            "columns"));
    SM_TRY(read_list(d, &sm_mill_rules));
    MOVE_ROWS(d, &table->rules);
    for (size_t i = 0; i < table->rules.count; i++)
        SM_TRY(REQUIRE(d, is_valid_rule(d->profile, table, &table->rules.at[i]), "rules"));
    return SM_OK;
}

static bool is_finite(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value);
}

/* Checks the cells in d->column, and turns ids into the profile's. */
static bool convert_cells(decoder *d, const sm_event_column *column, uint32_t position, size_t count)
{
    sm_mill_kind kind = sm_mill_kind_of(column->type);
    const sm_u32_vec *ids = kind < SM_MILL_DICTIONARY_COUNT ? &d->ids[kind] : NULL;
    uint64_t limit = ids                             ? ids->count
                     : sm_type_is_text(column->type) ? sm_column_id_count(d->profile, column)
                     : position == SM_EVENT_RUN      ? (uint64_t)d->profile->run_count + 1
                                                     : 0;
    bool is_needed = position >= SM_EVENT_SOURCE && position <= SM_EVENT_RUN,
         is_ordered = position == SM_EVENT_SOURCE || position == SM_EVENT_RUN;
    int64_t *cells = d->column.at, least = position == SM_EVENT_RUN;
    for (size_t row = 0; row < count && (limit || column->type == SM_TYPE_DOUBLE); row++) {
        if (cells[row] == SM_NULL && !is_needed)
            continue;
        if (limit ? cells[row] < least || (uint64_t)cells[row] >= limit : !is_finite(cells[row]))
            return false;
        least = is_ordered ? cells[row] : 0;
        cells[row] = ids ? ids->at[cells[row]] : cells[row];
    }
    return true;
}

static sm_status read_table(decoder *d)
{
    sm_profile *profile = d->profile;
    uint64_t name;
    SM_TRY(REQUIRE(d, profile->tables.count < SM_MILL_MAX_TABLES, "tables"));
    SM_TRY(REQUIRE(d, sm_mill_take_number(&d->rest, &name) && name < d->ids[SM_MILL_STRING].count, "tables"));
    sm_string_id id = {d->ids[SM_MILL_STRING].at[name]};
    SM_TRY(REQUIRE(d, !sm_profile_find_table(profile, sm_profile_text(profile, id)), "tables"));
    SM_TRY(SM_VEC_PUSH(&profile->tables, (sm_events){.name = id}));
    sm_events *table = &profile->tables.at[profile->tables.count - 1];
    SM_TRY(read_description(d, table));

    size_t count;
    SM_TRY(REQUIRE(d, sm_mill_take_count(&d->rest, &count), "events"));
    SM_TRY(SM_VEC_RESERVE(&d->times, count + 1));
    for (uint32_t i = 0; i < table->columns.count; i++) {
        SM_TRY(read_column(d, count, i == SM_EVENT_TS ? NULL : d->times.at, "events"));
        if (i == SM_EVENT_TS)
            memcpy(d->times.at, d->column.at, count * sizeof *d->times.at);
        SM_TRY(REQUIRE(d, convert_cells(d, &table->columns.at[i], i, count), "events"));
        for (size_t row = 0; row < count; row++)
            SM_TRY(sm_cells_set(&table->columns.at[i].cells, row, row, d->column.at[row]));
    }
    table->count = (uint32_t)count;
    return SM_OK;
}

/* A section may go on past what we know of it, so that a later version can add optional lists. */
static sm_status read_sections(decoder *d, const sm_mill_sections *sections, sm_buffer *room)
{
    const sm_mill_reading *wanted = d->reading;
    const struct {
        const char *tag;
        sm_status (*read)(decoder *d);
        bool is_wanted, is_required, is_of_runs;
    } kinds[] = {{SM_MILL_DICTIONARIES, read_dictionaries, true, .is_required = true},
                 {SM_MILL_SUMS, read_sums, true, .is_required = true},
                 {SM_MILL_RUNS, read_runs, true, .is_of_runs = true},
                 {SM_INDEX_TAG, read_store_index, wanted->store_index, .is_of_runs = true},
                 {SM_MILL_EVENTS, read_table, .is_wanted = wanted->events}};
    for (size_t k = 0; k < SM_COUNT(kinds); k++) {
        bool is_table = kinds[k].read == read_table;
        bool is_wanted =
            kinds[k].is_wanted || (is_table && wanted->wants_events && wanted->wants_events(d->profile));
        if (!is_wanted || (kinds[k].is_of_runs && !wanted->runs && d->profile->run_count > 1))
            continue;
        size_t found = 0;
        for (size_t i = 0; i < sections->count; i++) {
            if (!sm_slice_is(sections->at[i].tag, kinds[k].tag))
                continue;
            SM_TRY(REQUIRE(d, !found++ || is_table, "sections"));
            SM_TRY(sm_mill_open_section(&sections->at[i], d->reading, room, &d->rest));
            SM_TRY(kinds[k].read(d));
        }
        SM_TRY(REQUIRE(d, found || !kinds[k].is_required, "sections"));
    }
    return SM_OK;
}

sm_status sm_mill_decode(sm_slice file, const sm_mill_reading *reading, sm_profile *profile)
{
    decoder d = {reading, .profile = profile};
    sm_mill_sections sections = {0};
    sm_buffer room = {0};
    sm_status status = sm_mill_list_sections(file, reading, &sections);
    if (!status)
        status = read_sections(&d, &sections, &room);
    SM_VEC_FINI(&sections);
    sm_buffer_fini(&room);
    for (size_t i = 0; i < SM_MILL_DICTIONARY_COUNT; i++)
        SM_VEC_FINI(&d.ids[i]);
    SM_VEC_FINI(&d.column);
    SM_VEC_FINI(&d.times);
    SM_VEC_FINI(&d.scratch);
    SM_VEC_FINI(&d.base_rows);
    free(d.rows);
    return status;
}
