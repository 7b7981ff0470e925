/* Appending event tables. */
#include "model/import_events.h"

#include "base/buffer.h"
#include "base/number.h"
#include "model/units.h"

typedef struct copy {
    sm_importer *importer;
    const sm_event_import *how;
    const sm_events *from;
    sm_events *to;
    sm_u32_vec target; /* by incoming column */
    sm_i64_vec scales; /* and what its cells are multiplied by */
    sm_u32_vec rows;
    sm_buffer name;
} copy;

static sm_status find_table(copy *c)
{
    sm_profile *profile = c->importer->to;
    sm_events table = {.name = c->from->name};
    SM_TRY(sm_import_string(c->importer, &table.name));
    const sm_events *known = sm_profile_find_table(profile, sm_profile_text(profile, table.name));
    size_t position = known ? (size_t)(known - profile->tables.at) : profile->tables.count;
    if (!known)
        SM_TRY(SM_VEC_PUSH(&profile->tables, table));
    c->to = &profile->tables.at[position];
    return SM_OK;
}

static bool is_taken(const copy *c, uint32_t position)
{
    for (size_t i = 0; i < c->target.count; i++) {
        if (c->target.at[i] == position)
            return true;
    }
    return false;
}

static sm_status scale(int64_t *cell, int64_t factor)
{
    return *cell != SM_NULL && __builtin_mul_overflow(*cell, factor, cell) ? SM_ERR_LIMIT : SM_OK;
}

static bool converts(const sm_profile *profile, const sm_event_column *a, const sm_event_column *b)
{
    sm_dimension dimension = sm_unit_find(sm_profile_text(profile, a->unit))->dimension;
    return a->type == SM_TYPE_INTEGER && dimension &&
           dimension == sm_unit_find(sm_profile_text(profile, b->unit))->dimension;
}

/* As with metrics, the finest unit wins. */
static sm_status share_unit(copy *c, uint32_t position, const sm_event_column *incoming,
                            int64_t *their_factor)
{
    sm_profile *profile = c->importer->to;
    sm_event_column *known = &c->to->columns.at[position];
    const sm_unit *ours = sm_unit_find(sm_profile_text(profile, known->unit)),
                  *theirs = sm_unit_find(sm_profile_text(profile, incoming->unit)),
                  *common = sm_unit_common(ours, theirs);
    unsigned places = known->places > incoming->places ? known->places : incoming->places;
    int64_t factor = ours->size / common->size;
    *their_factor = theirs->size / common->size;
    SM_TRY(scale(&factor, sm_power_of_ten(places - known->places)));
    SM_TRY(scale(their_factor, sm_power_of_ten(places - incoming->places)));
    known->places = places;
    for (uint32_t row = 0; factor > 1 && row < c->to->count; row++) {
        int64_t cell = sm_events_get(c->to, position, row);
        SM_TRY(scale(&cell, factor));
        SM_TRY(sm_events_set(c->to, position, row, cell));
    }
    for (sm_event_rule *rule = c->to->rules.at; rule < c->to->rules.at + c->to->rules.count; rule++)
        SM_TRY(scale(&rule->divisor, rule->column == position && !rule->counts ? factor : 1));
    return common == ours ? SM_OK : sm_profile_string(profile, sm_slice_of(common->name), &known->unit);
}

static sm_status find_column(copy *c, sm_event_column column, uint32_t *position, int64_t *factor)
{
    sm_profile *profile = c->importer->to;
    SM_TRY(sm_import_string(c->importer, &column.description));
    SM_TRY(sm_import_string(c->importer, &column.unit));
    SM_TRY(sm_import_string(c->importer, &column.states));
    c->name.count = 0;
    for (sm_buffer_add(&c->name, sm_profile_text(c->importer->from, column.name)); !c->name.status;
         sm_buffer_char(&c->name, '_')) {
        *position = sm_profile_find_column(profile, c->to, sm_buffer_slice(&c->name));
        if (*position == SM_NO_COLUMN) {
            *position = (uint32_t)c->to->columns.count;
            SM_TRY(sm_profile_string(profile, sm_buffer_slice(&c->name), &column.name));
            return sm_events_add_column(c->to, column);
        }
        const sm_event_column *known = &c->to->columns.at[*position];
        if (known->type != column.type || known->states.row != column.states.row || is_taken(c, *position))
            continue;
        if (known->unit.row == column.unit.row && known->places == column.places)
            return SM_OK;
        if (converts(profile, known, &column))
            return share_unit(c, *position, &column, factor);
    }
    return c->name.status;
}

static sm_status import_cell(const copy *c, uint32_t column, int64_t *cell)
{
    union {
        sm_string_id string;
        sm_stack_id stack;
        sm_labels_id labels;
    } id = {{(uint32_t)*cell}};
    sm_type type = c->from->columns.at[column].type;
    if (*cell == SM_NULL)
        return SM_OK;
    if (type == SM_TYPE_STRING)
        SM_TRY(sm_import_string(c->importer, &id.string));
    else if (type == SM_TYPE_STACK)
        SM_TRY(sm_import_stack(c->importer, &id.stack));
    else if (type == SM_TYPE_LABELS)
        SM_TRY(sm_import_labels(c->importer, &id.labels));
    else if (c->how->only_run && (type == SM_TYPE_SOURCE || column == SM_EVENT_RUN))
        id.string.row = type != SM_TYPE_SOURCE;
    else if (type == SM_TYPE_SOURCE || column == SM_EVENT_RUN)
        id.string.row += type == SM_TYPE_SOURCE ? c->how->sources_before : c->how->runs_before;
    else
        return scale(cell, c->scales.at[column]);
    *cell = id.string.row;
    return SM_OK;
}

static sm_status append_column(const copy *c, uint32_t target)
{
    uint32_t column = 0;
    while (column < c->target.count && c->target.at[column] != target)
        column++;
    for (size_t i = 0, end = c->to->count; i < c->rows.count; i++, end++) {
        int64_t cell = column < c->target.count ? sm_events_get(c->from, column, c->rows.at[i]) : SM_NULL;
        if (cell != SM_NULL)
            SM_TRY(import_cell(c, column, &cell));
        SM_TRY(sm_cells_set(&c->to->columns.at[target].cells, end, end, cell));
    }
    return SM_OK;
}

/* A thousand inputs of one kind share their rules. */
static sm_status append_rule(const copy *c, sm_event_rule rule)
{
    if (c->how->only_run) {
        if (c->how->only_source < rule.first_source || c->how->only_source > rule.last_source)
            return SM_OK;
        rule.first_source = rule.last_source = 0;
    }
    if (c->how->routes) {
        sm_route route = c->how->routes[rule.metric.row];
        rule.metric = route.metric;
        if (__builtin_mul_overflow(rule.factor, route.factor, &rule.factor))
            return SM_ERR_LIMIT;
    }
    if (rule.column != SM_NO_COLUMN && !rule.counts)
        SM_TRY(scale(&rule.divisor, c->scales.at[rule.column]));
    rule.column = rule.column == SM_NO_COLUMN ? SM_NO_COLUMN : c->target.at[rule.column];
    rule.first_source += c->how->sources_before;
    rule.last_source += c->how->sources_before;
    for (size_t i = c->to->rules.count; i--;) {
        sm_event_rule *known = &c->to->rules.at[i];
        if (known->last_source + 1 == rule.first_source && known->metric.row == rule.metric.row &&
            known->column == rule.column && known->counts == rule.counts && known->kinds == rule.kinds &&
            known->divisor == rule.divisor && known->factor == rule.factor) {
            known->last_source = rule.last_source;
            return SM_OK;
        }
    }
    return SM_VEC_PUSH(&c->to->rules, rule);
}

static uint32_t first_row_after_run(const sm_events *table, uint32_t run)
{
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (sm_events_get(table, SM_EVENT_RUN, middle) > run)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static sm_status append_table(copy *c)
{
    SM_TRY(find_table(c));
    c->target.count = c->scales.count = c->rows.count = 0;
    for (size_t i = 0; i < c->from->columns.count; i++) {
        uint32_t position = 0;
        int64_t factor = 1;
        SM_TRY(find_column(c, c->from->columns.at[i], &position, &factor));
        SM_TRY(SM_VEC_PUSH(&c->scales, factor));
        SM_TRY(SM_VEC_PUSH(&c->target, position));
    }
    uint32_t run = c->how->only_run, end = run ? first_row_after_run(c->from, run) : c->from->count;
    for (uint32_t row = run ? first_row_after_run(c->from, run - 1) : 0; row < end; row++) {
        if (!c->how->wants_stack || c->how->wants_stack[sm_events_stack(c->from, row).row])
            SM_TRY(SM_VEC_PUSH(&c->rows, row));
    }
    if (c->rows.count >= UINT32_MAX - c->to->count)
        return SM_ERR_LIMIT;
    for (uint32_t target = 0; target < c->to->columns.count; target++)
        SM_TRY(append_column(c, target));
    c->to->count += (uint32_t)c->rows.count;
    c->to->dropped += c->from->dropped;
    for (size_t i = 0; i < c->from->rules.count && c->target.count; i++)
        SM_TRY(append_rule(c, c->from->rules.at[i]));
    return SM_OK;
}

sm_status sm_import_events(sm_importer *importer, const sm_event_import *how)
{
    copy c = {importer, .how = how};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < importer->from->tables.count; i++) {
        c.from = &importer->from->tables.at[i];
        status = append_table(&c);
    }
    SM_VEC_FINI(&c.target);
    SM_VEC_FINI(&c.scales);
    SM_VEC_FINI(&c.rows);
    sm_buffer_fini(&c.name);
    return status;
}
