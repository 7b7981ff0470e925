/* Resolving the names in a question about events, and spelling its cells. In a grouped one, a field is a
 * column of the groups' table. */
#include "report/events.h"

#include <inttypes.h>

typedef struct shown_field {
    const char *name;
    sm_field field;
    bool is_optional;     /* people are not shown it if it is all unknown */
    bool is_for_programs; /* people are never shown it */
} shown_field;

typedef struct listing {
    sm_rowset rows; /* of `groups`, once it is grouped */
    SM_VEC(shown_field) shown;
    sm_sort_key order[SM_MAX_SORT_KEYS];
    size_t order_count;

    bool is_grouped;
    sm_events groups;
    SM_VEC(shown_field) keys;
    SM_VEC(sm_summary) summaries;
    sm_arena names;

    sm_reader reader;
    sm_selection hiding;
    SM_VEC(sm_column) columns;
    sm_buffer text;
} listing;

static bool next_item(sm_slice *list, sm_slice *item)
{
    if (!sm_slice_next(list, ',', item))
        return false;
    *item = sm_slice_trim(*item);
    return true;
}

static sm_status find_field(const listing *q, sm_slice name, sm_field *field, sm_error *error)
{
    if (name.size > 1 && name.at[0] == '`' && sm_slice_ends(name, "`"))
        name = sm_slice_between(name.at + 1, sm_slice_end(name) - 1);
    if (sm_field_find(q->rows.profile, q->rows.table, name, field))
        return SM_OK;
    sm_error_set(error, "there is no column or label '%.*s'", SM_SLICE_ARGS(name));
    sm_field_explain(q->rows.profile, q->rows.table, name, error);
    return SM_ERR_ARGUMENT;
}

/* Leaves in `text` the name of the column to summarise. */
static bool read_summary(sm_slice *text, sm_summary *summary)
{
    sm_slice rest = *text, function;
    sm_decimal share = {500000, 0};
    *summary = (sm_summary){SM_COUNT_ROWS, .column = 0};
    if (sm_slice_is(rest, "count") || sm_slice_is(rest, "count()") || sm_slice_is(rest, "count(*)"))
        return true;
    if (!sm_slice_ends(rest, ")") || !sm_slice_next(&rest, '(', &function) || !rest.at)
        return false;
    summary->kind = sm_slice_is(function, "sum")   ? SM_SUM
                    : sm_slice_is(function, "min") ? SM_MINIMUM
                    : sm_slice_is(function, "max") ? SM_MAXIMUM
                                                   : SM_PERCENTILE;
    if (summary->kind == SM_PERCENTILE && !sm_slice_is(function, "median") &&
        (!sm_slice_skip(&function, "p") || sm_parse_decimal(function, 4, 0, &share) ||
         (uint64_t)share.digits > 1000000))
        return false;
    summary->millionths = (uint32_t)share.digits;
    *text = sm_slice_trim(sm_slice_head(rest, rest.size - 1));
    return true;
}

static sm_status add_summary(listing *q, sm_slice name, sm_summary summary, sm_field *field, sm_error *error)
{
    if (summary.kind != SM_COUNT_ROWS) {
        SM_TRY(find_field(q, name, field, error));
        sm_type type = q->rows.table->columns.at[field->column].type;
        if (type != SM_TYPE_INTEGER && type != SM_TYPE_DOUBLE)
            return sm_fail(error, SM_ERR_ARGUMENT,
                           "'%.*s' is not a column of amounts, so it can only be grouped by",
                           SM_SLICE_ARGS(name));
        summary.column = field->column;
    }
    size_t i = 0;
    while (i < q->summaries.count && memcmp(&q->summaries.at[i], &summary, sizeof summary) != 0)
        i++;
    *field = (sm_field){.column = (uint32_t)(q->keys.count + i)};
    return i < q->summaries.count ? SM_OK : SM_VEC_PUSH(&q->summaries, summary);
}

static sm_status resolve(listing *q, sm_slice name, sm_field *field, sm_error *error)
{
    sm_summary summary;
    if (q->is_grouped && read_summary(&name, &summary))
        return add_summary(q, name, summary, field, error);
    SM_TRY(find_field(q, name, field, error));
    for (uint32_t i = 0; i < q->keys.count; i++) {
        const sm_field *key = &q->keys.at[i].field;
        if (key->column == field->column && key->part == field->part &&
            (key->part != SM_ONE_LABEL || sm_slice_equal(key->key, field->key))) {
            field->column = i;
            return SM_OK;
        }
    }
    return q->is_grouped ? sm_fail(error, SM_ERR_ARGUMENT,
                                   "'%.*s' differs within a group; add it to --group-by, or take its sum(), "
                                   "min(), max(), median() or p99()",
                                   SM_SLICE_ARGS(name))
                         : SM_OK;
}

static sm_status show(listing *q, sm_slice name, shown_field shown, sm_error *error)
{
    shown.name = sm_arena_copy(&q->names, name);
    if (!shown.name)
        return SM_ERR_MEMORY;
    SM_TRY(resolve(q, sm_slice_of(shown.name), &shown.field, error));
    return SM_VEC_PUSH(&q->shown, shown);
}

static sm_status read_keys(listing *q, sm_slice list, sm_error *error)
{
    for (sm_slice name; next_item(&list, &name);) {
        shown_field key = {.name = sm_arena_copy(&q->names, name)};
        if (!key.name)
            return SM_ERR_MEMORY;
        if (q->keys.count == SM_MAX_SORT_KEYS)
            return sm_fail(error, SM_ERR_ARGUMENT, "--group-by takes up to %d keys", SM_MAX_SORT_KEYS);
        SM_TRY(find_field(q, name, &key.field, error));
        SM_TRY(SM_VEC_PUSH(&q->keys, key));
    }
    return SM_OK;
}

/* The count, and the sum of every amount. */
static sm_status show_usual_summaries(listing *q, sm_error *error)
{
    SM_TRY(show(q, SM_SLICE("count"), (shown_field){0}, error));
    for (size_t i = SM_EVENT_COMMON; i < q->rows.table->columns.count; i++) {
        const sm_event_column *column = &q->rows.table->columns.at[i];
        sm_slice name = sm_profile_text(q->rows.profile, column->name);
        sm_error call;
        sm_error_set(&call, "sum(%s)", name.at);
        if (column->unit.row && !column->is_hidden && !sm_slice_is(name, "live"))
            SM_TRY(show(q, sm_slice_of(call.message), (shown_field){.is_optional = true}, error));
    }
    return SM_OK;
}

/* People are spared the stack, and the common columns that say the same in every row. */
static sm_status show_usual_columns(listing *q, sm_error *error)
{
    for (uint32_t i = 0; i < q->rows.table->columns.count; i++) {
        const sm_event_column *column = &q->rows.table->columns.at[i];
        bool is_dull =
            i == SM_EVENT_STACK || (i > SM_EVENT_TS && i < SM_EVENT_COMMON && !column->cells.width);
        if (!column->is_hidden)
            SM_TRY(SM_VEC_PUSH(&q->shown, (shown_field){sm_profile_text(q->rows.profile, column->name).at,
                                                        {.column = i},
                                                        true,
                                                        is_dull}));
    }
    return show(q, SM_SLICE("leaf"), (shown_field){0}, error);
}

static bool is_listed(sm_slice list, const char *name)
{
    for (sm_slice item; next_item(&list, &item);) {
        if (sm_slice_is(item, name))
            return true;
    }
    return false;
}

static sm_status choose_columns(listing *q, sm_slice list, sm_error *error)
{
    sm_summary summary;
    for (sm_slice rest = list, name; next_item(&rest, &name);)
        q->is_grouped |= sm_profile_find_column(q->rows.profile, q->rows.table, name) == SM_NO_COLUMN &&
                         read_summary(&name, &summary);
    for (size_t i = 0; i < q->keys.count; i++) {
        if (!is_listed(list, q->keys.at[i].name))
            SM_TRY(show(q, sm_slice_of(q->keys.at[i].name), (shown_field){0}, error));
    }
    if (!list.at)
        return q->is_grouped ? show_usual_summaries(q, error) : show_usual_columns(q, error);
    for (sm_slice name; next_item(&list, &name);)
        SM_TRY(show(q, name, (shown_field){0}, error));
    return SM_OK;
}

static sm_status add_sort_key(void *context, sm_slice name, sm_column *found, sm_error *error)
{
    listing *q = context;
    sm_field *field = &q->order[q->order_count++].field;
    SM_TRY(resolve(q, name, field, error));
    uint32_t column = field->column < q->keys.count ? q->keys.at[field->column].field.column : field->column;
    bool is_summary = q->is_grouped && field->column >= q->keys.count;
    found->is_text = !is_summary && sm_type_is_text(q->rows.table->columns.at[column].type);
    return SM_OK;
}

static sm_status read_order(listing *q, const char *keys, sm_error *error)
{
    sm_order order;
    SM_TRY(sm_order_read(&order, keys, add_sort_key, q, error));
    for (size_t i = 0; i < order.count; i++)
        q->order[i].descending = order.keys[i].descending;
    return SM_OK;
}

/* Groups that tie are in the order of their keys. */
static sm_status group(listing *q)
{
    sm_field keys[SM_MAX_SORT_KEYS];
    sm_sort_key order[SM_MAX_SORT_KEYS];
    for (uint32_t i = 0; i < q->keys.count; i++) {
        keys[i] = q->keys.at[i].field;
        order[i] = (sm_sort_key){{i, keys[i].part, keys[i].key}, false};
    }
    SM_TRY(sm_rowset_group(&q->rows, keys, q->keys.count, q->summaries.at, q->summaries.count, &q->groups));
    sm_rowset_fini(&q->rows);
    q->rows = sm_rowset_of(q->rows.profile, &q->groups, q->rows.threads);
    return sm_rowset_sort(&q->rows, order, q->keys.count);
}

static sm_slice list_of(const char *text)
{
    return text ? sm_slice_of(text) : (sm_slice){0};
}

static sm_cell spelled(const listing *l, sm_cell_kind kind)
{
    return (sm_cell){kind, .text = sm_buffer_slice(&l->text)};
}

static sm_cell cell(const void *context, uint32_t row, unsigned shown)
{
    listing *l = (listing *)context; /* for the room to spell in */
    const sm_profile *profile = l->rows.profile;
    const sm_field *field = &l->shown.at[shown].field;
    const sm_event_column *column = &l->rows.table->columns.at[field->column];
    union {
        int64_t whole;
        double real;
    } value = {sm_cells_get(&column->cells, row)};
    l->text.count = 0;
    if (value.whole == SM_NULL || column->type == SM_TYPE_INTEGER)
        return sm_cell_number_if(value.whole != SM_NULL, value.whole);
    if (column->type == SM_TYPE_DOUBLE) {
        sm_buffer_printf(&l->text, l->reader == SM_FOR_PEOPLE ? "%.6g" : "%.17g", value.real);
        return spelled(l, SM_CELL_NUMERAL);
    }
    if (column->type == SM_TYPE_ADDRESS) {
        sm_buffer_printf(&l->text, l->reader != SM_FOR_PROGRAMS ? "0x%" PRIx64 : "%" PRIu64,
                         (uint64_t)value.whole);
        return spelled(l, l->reader == SM_FOR_BROWSERS ? SM_CELL_TEXT : SM_CELL_NUMERAL);
    }
    if (!sm_field_print(&l->text, profile, column, field, value.whole))
        return (sm_cell){0};
    const sm_label *label =
        field->part == SM_ONE_LABEL
            ? sm_profile_find_label(profile, (sm_labels_id){(uint32_t)value.whole}, field->key)
            : NULL;
    return spelled(l, label && !label->text.row && l->reader != SM_FOR_BROWSERS ? SM_CELL_NUMERAL
                                                                                : SM_CELL_TEXT);
}

static sm_status add_columns(sm_report *report, listing *l)
{
    for (unsigned i = 0; i < l->shown.count; i++) {
        const shown_field *shown = &l->shown.at[i];
        const sm_event_column *column = &l->rows.table->columns.at[shown->field.column];
        bool is_unknown =
            l->reader == SM_FOR_BROWSERS && !column->cells.width && column->cells.constant == SM_NULL;
        if (l->reader != SM_FOR_PROGRAMS && (shown->is_for_programs || (shown->is_optional && is_unknown)))
            continue;
        SM_TRY(
            SM_VEC_PUSH(&report->measures,
                        (sm_measure){sm_slice_of(shown->name), sm_profile_text(l->rows.profile, column->unit),
                                     sm_power_of_ten(column->places), .estimated = false}));
        SM_TRY(SM_VEC_PUSH(
            &l->columns,
            (sm_column){shown->name, i, sm_type_is_text(column->type),
                        column->unit.row || column->places ? (unsigned)report->measures.count : 0,
                        .is_name = shown->field.part == SM_LEAF_OF_STACK, .optional = shown->is_optional}));
    }
    report->exact = report->for_people = (sm_columns){l->columns.at, l->columns.count};
    return SM_OK;
}

static void listing_fini(void *context)
{
    listing *l = context;
    sm_rowset_fini(&l->rows);
    SM_VEC_FINI(&l->shown);
    sm_events_fini(&l->groups);
    SM_VEC_FINI(&l->keys);
    SM_VEC_FINI(&l->summaries);
    sm_arena_fini(&l->names);
    sm_selection_fini(&l->hiding);
    SM_VEC_FINI(&l->columns);
    sm_buffer_fini(&l->text);
}

sm_status sm_report_events(sm_report *report, sm_query *query, const sm_events_options *options)
{
    sm_error *error = &query->user.error;
    *report = (sm_report){.cell = cell, .profile = query->profile};
    listing *l = sm_report_new_context(report, sizeof *l, listing_fini);
    SM_TRY(l ? sm_query_events(query, options->table, true, &l->rows) : SM_ERR_MEMORY);
    sm_selection_init(&l->hiding, query->profile);
    SM_TRY(sm_selection_hide_frames(&l->hiding, query->filter));
    l->rows.profile = &l->hiding.profile;
    l->reader = options->reader;
    l->is_grouped = options->group_by != NULL;
    SM_TRY(read_keys(l, list_of(options->group_by), error));
    SM_TRY(choose_columns(l, list_of(options->columns), error));
    SM_TRY(read_order(l, options->sort, error));
    if (!options->sort && l->summaries.count)
        l->order[l->order_count++] = (sm_sort_key){{.column = (uint32_t)l->keys.count}, true};
    if (l->is_grouped)
        SM_TRY(group(l));
    size_t count = l->rows.count, shown = options->limit && options->limit < count ? options->limit : count;
    if (l->order_count)
        SM_TRY(shown < count ? sm_rowset_sort_start(&l->rows, l->order, l->order_count, shown)
                             : sm_rowset_sort(&l->rows, l->order, l->order_count));
    report->rows = (sm_u32_vec){l->rows.rows, .count = shown};
    report->rows_left_out = count - shown;
    return add_columns(report, l);
}

const sm_rowset *sm_report_rowset(const sm_report *report)
{
    return &((const listing *)report->context)->rows;
}
