/* Resolving the names in a query. In a grouped one, a field is a column of the groups' table. */
#include "render/table/event_query.h"

#include "base/number.h"

static bool next_item(sm_slice *list, sm_slice *item)
{
    if (!sm_slice_next(list, ',', item))
        return false;
    *item = sm_slice_trim(*item);
    return true;
}

static sm_status find_field(const sm_event_query *q, sm_slice name, sm_field *field, sm_error *error)
{
    if (name.size > 1 && name.at[0] == '`' && sm_slice_ends(name, "`"))
        name = sm_slice_between(name.at + 1, sm_slice_end(name) - 1);
    if (sm_field_find(q->view.profile, q->view.table, name, field))
        return SM_OK;
    sm_error_set(error, "there is no column or label '%.*s'", SM_SLICE_ARGS(name));
    sm_field_explain(q->view.profile, q->view.table, name, error);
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

static sm_status add_summary(sm_event_query *q, sm_slice name, sm_summary summary, sm_field *field,
                             sm_error *error)
{
    if (summary.kind != SM_COUNT_ROWS) {
        SM_TRY(find_field(q, name, field, error));
        sm_type type = q->view.table->columns.at[field->column].type;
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

static sm_status resolve(sm_event_query *q, sm_slice name, sm_field *field, sm_error *error)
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

static sm_status show(sm_event_query *q, sm_slice name, sm_shown_field shown, sm_error *error)
{
    shown.name = sm_arena_copy(&q->names, name);
    if (!shown.name)
        return SM_ERR_MEMORY;
    SM_TRY(resolve(q, sm_slice_of(shown.name), &shown.field, error));
    return SM_VEC_PUSH(&q->shown, shown);
}

static sm_status read_keys(sm_event_query *q, sm_slice list, sm_error *error)
{
    for (sm_slice name; next_item(&list, &name);) {
        sm_shown_field key = {.name = sm_arena_copy(&q->names, name)};
        if (!key.name)
            return SM_ERR_MEMORY;
        if (q->keys.count == SM_MAX_ROWSET_KEYS)
            return sm_fail(error, SM_ERR_ARGUMENT, "--group-by takes up to %d keys", SM_MAX_ROWSET_KEYS);
        SM_TRY(find_field(q, name, &key.field, error));
        SM_TRY(SM_VEC_PUSH(&q->keys, key));
    }
    return SM_OK;
}

/* The count, and the sum of every amount. */
static sm_status show_usual_summaries(sm_event_query *q, sm_error *error)
{
    SM_TRY(show(q, SM_SLICE("count"), (sm_shown_field){0}, error));
    for (size_t i = SM_EVENT_COMMON; i < q->view.table->columns.count; i++) {
        const sm_event_column *column = &q->view.table->columns.at[i];
        sm_slice name = sm_profile_text(q->view.profile, column->name);
        sm_error call;
        sm_error_set(&call, "sum(%s)", name.at);
        if (column->unit.row && !column->is_hidden && !sm_slice_is(name, "live"))
            SM_TRY(show(q, sm_slice_of(call.message), (sm_shown_field){.is_optional = true}, error));
    }
    return SM_OK;
}

/* People are spared the stack, and the common columns that say the same in every row. */
static sm_status show_usual_columns(sm_event_query *q, sm_error *error)
{
    for (uint32_t i = 0; i < q->view.table->columns.count; i++) {
        const sm_event_column *column = &q->view.table->columns.at[i];
        bool is_dull =
            i == SM_EVENT_STACK || (i > SM_EVENT_TS && i < SM_EVENT_COMMON && !column->cells.width);
        if (!column->is_hidden)
            SM_TRY(SM_VEC_PUSH(&q->shown, (sm_shown_field){sm_profile_text(q->view.profile, column->name).at,
                                                           {.column = i},
                                                           true,
                                                           is_dull}));
    }
    return show(q, SM_SLICE("leaf"), (sm_shown_field){0}, error);
}

static bool is_listed(sm_slice list, const char *name)
{
    for (sm_slice item; next_item(&list, &item);) {
        if (sm_slice_is(item, name))
            return true;
    }
    return false;
}

static sm_status choose_columns(sm_event_query *q, sm_slice list, sm_error *error)
{
    sm_summary summary;
    for (sm_slice rest = list, name; next_item(&rest, &name);)
        q->is_grouped |= sm_profile_find_column(q->view.profile, q->view.table, name) == SM_NO_COLUMN &&
                         read_summary(&name, &summary);
    for (size_t i = 0; i < q->keys.count; i++) {
        if (!is_listed(list, q->keys.at[i].name))
            SM_TRY(show(q, sm_slice_of(q->keys.at[i].name), (sm_shown_field){0}, error));
    }
    if (!list.at)
        return q->is_grouped ? show_usual_summaries(q, error) : show_usual_columns(q, error);
    for (sm_slice name; next_item(&list, &name);)
        SM_TRY(show(q, name, (sm_shown_field){0}, error));
    return SM_OK;
}

/* As in every table, numbers descend and text ascends unless told. */
static sm_status read_order(sm_event_query *q, sm_slice list, sm_error *error)
{
    for (sm_slice name; next_item(&list, &name); q->order_count++) {
        if (q->order_count == SM_MAX_ROWSET_KEYS)
            return sm_fail(error, SM_ERR_ARGUMENT, "cannot sort by more than %d keys", SM_MAX_ROWSET_KEYS);
        bool ascends = sm_slice_ends(name, ":asc"), descends = sm_slice_ends(name, ":desc");
        name.size -= ascends ? strlen(":asc") : descends ? strlen(":desc") : 0;
        sm_field *field = &q->order[q->order_count].field;
        SM_TRY(resolve(q, name, field, error));
        uint32_t column =
            field->column < q->keys.count ? q->keys.at[field->column].field.column : field->column;
        bool is_summary = q->is_grouped && field->column >= q->keys.count;
        q->order[q->order_count].descending =
            descends ||
            (!ascends && (is_summary || !sm_type_is_text(q->view.table->columns.at[column].type)));
    }
    return SM_OK;
}

/* Groups that tie are in the order of their keys. */
static sm_status group(sm_event_query *q)
{
    sm_field keys[SM_MAX_ROWSET_KEYS];
    sm_sort_key order[SM_MAX_ROWSET_KEYS];
    for (uint32_t i = 0; i < q->keys.count; i++) {
        keys[i] = q->keys.at[i].field;
        order[i] = (sm_sort_key){{i, keys[i].part, keys[i].key}, false};
    }
    SM_TRY(sm_rowset_group(&q->view, keys, q->keys.count, q->summaries.at, q->summaries.count, &q->groups));
    sm_rowset_fini(&q->view);
    q->view = sm_rowset_of(q->view.profile, &q->groups, q->view.threads);
    return sm_rowset_sort(&q->view, order, q->keys.count);
}

static sm_slice list_of(const char *text)
{
    return text ? sm_slice_of(text) : (sm_slice){0};
}

sm_status sm_event_query_read(sm_event_query *q, const char *columns, const char *group_by, const char *sort,
                              sm_error *error)
{
    q->is_grouped = group_by != NULL;
    SM_TRY(read_keys(q, list_of(group_by), error));
    SM_TRY(choose_columns(q, list_of(columns), error));
    SM_TRY(read_order(q, list_of(sort), error));
    if (!sort && q->summaries.count)
        q->order[q->order_count++] = (sm_sort_key){{.column = (uint32_t)q->keys.count}, true};
    return SM_OK;
}

sm_status sm_event_query_run(sm_event_query *q, const char *columns, const char *group_by, const char *sort,
                             sm_error *error)
{
    SM_TRY(sm_event_query_read(q, columns, group_by, sort, error));
    if (q->is_grouped)
        SM_TRY(group(q));
    return q->order_count ? sm_rowset_sort(&q->view, q->order, q->order_count) : SM_OK;
}

void sm_event_query_fini(sm_event_query *q)
{
    sm_rowset_fini(&q->view);
    SM_VEC_FINI(&q->shown);
    sm_events_fini(&q->groups);
    SM_VEC_FINI(&q->keys);
    SM_VEC_FINI(&q->summaries);
    sm_arena_fini(&q->names);
}
