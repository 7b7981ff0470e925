/* Walking, sorting and searching a profile's event tables. */
#include "report/events.h"

#include "api/answer.h"

static const sm_event_column *column_at(const sm_profile *profile, size_t table, size_t column)
{
    bool exists = table < profile->tables.count && column < profile->tables.at[table].columns.count;
    return exists ? &profile->tables.at[table].columns.at[column] : NULL;
}

stackmill_status stackmill_profile_get_table(const stackmill_profile *profile, size_t index,
                                             stackmill_table *table)
{
    const sm_profile *p = sm_api_model(profile);
    if (index >= p->tables.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_events *events = &p->tables.at[index];
    stackmill_table found = {.name = sm_profile_text(p, events->name).at,
                             .column_count = events->columns.count,
                             .row_count = events->count};
    return SM_API_GIVE(table, &found);
}

stackmill_status stackmill_profile_get_column(const stackmill_profile *profile, size_t table, size_t index,
                                              stackmill_column *column)
{
    static const stackmill_type types[] = {
        [SM_TYPE_INTEGER] = STACKMILL_TYPE_INTEGER, [SM_TYPE_ADDRESS] = STACKMILL_TYPE_ADDRESS,
        [SM_TYPE_DOUBLE] = STACKMILL_TYPE_REAL,     [SM_TYPE_STRING] = STACKMILL_TYPE_STRING,
        [SM_TYPE_ENUM] = STACKMILL_TYPE_STRING,     [SM_TYPE_STACK] = STACKMILL_TYPE_STACK,
        [SM_TYPE_LABELS] = STACKMILL_TYPE_LABELS,   [SM_TYPE_SOURCE] = STACKMILL_TYPE_SOURCE};
    const sm_profile *p = sm_api_model(profile);
    const sm_event_column *c = column_at(p, table, index);
    if (!c)
        return STACKMILL_ERROR_NOT_FOUND;
    stackmill_column found = {.name = sm_profile_text(p, c->name).at,
                              .unit = sm_profile_text(p, c->unit).at,
                              .divisor = sm_power_of_ten(c->places),
                              .type = types[c->type]};
    return SM_API_GIVE(column, &found);
}

/* sm_api_publish() has made each state a string. */
static stackmill_string_id state_string(const sm_profile *profile, const sm_event_column *column,
                                        int64_t state)
{
    sm_slice name;
    return sm_column_state(profile, column, state, &name) ? sm_pool_find(&profile->strings, name) : 0;
}

static stackmill_cell known_cell(const sm_profile *profile, const sm_event_column *column, int64_t value)
{
    stackmill_cell cell = {.is_known = true};
    if (column->type == SM_TYPE_INTEGER || column->type == SM_TYPE_ADDRESS)
        cell.integer = value;
    else if (column->type == SM_TYPE_DOUBLE)
        memcpy(&cell.real, &value, sizeof cell.real);
    else
        cell.id = column->type == SM_TYPE_ENUM ? state_string(profile, column, value) : (uint32_t)value;
    return cell;
}

stackmill_status stackmill_profile_get_cell(const stackmill_profile *profile, size_t table, size_t column,
                                            size_t row, stackmill_cell *cell)
{
    const sm_profile *p = sm_api_model(profile);
    const sm_event_column *c = column_at(p, table, column);
    if (!c || row >= p->tables.at[table].count)
        return STACKMILL_ERROR_NOT_FOUND;
    int64_t value = sm_cells_get(&c->cells, (uint32_t)row);
    stackmill_cell found = value == SM_NULL ? (stackmill_cell){0} : known_cell(p, c, value);
    return SM_API_GIVE(cell, &found);
}

struct stackmill_rowset {
    sm_api_answer answer;
};

static sm_status build(stackmill_rowset *rowset, const stackmill_profile *profile,
                       const stackmill_rowset_options *given, sm_error *error)
{
    const sm_profile *p = sm_api_model(profile);
    sm_api_answer *answer = &rowset->answer;
    stackmill_rowset_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    if (options.table >= p->tables.count)
        return sm_fail(error, SM_ERR_NOT_FOUND, "there is no event table %zu; the profile has %zu",
                       options.table, p->tables.count);
    SM_TRY(sm_api_ask(answer, profile, NULL));
    answer->whole.query.threads = sm_api_threads(options.threads);
    return sm_report_events(&answer->report, &answer->whole.query,
                            &(sm_events_options){&p->tables.at[options.table], .sort = options.sort});
}

stackmill_status stackmill_rowset_new(const stackmill_profile *profile,
                                      const stackmill_rowset_options *options, stackmill_rowset **rowset,
                                      stackmill_error *error)
{
    stackmill_rowset *made = calloc(1, sizeof *made);
    sm_status status =
        made ? build(made, profile, options, &made->answer.whole.query.user.error) : SM_ERR_MEMORY;
    *rowset = status ? NULL : made;
    return sm_api_answered((sm_api_answer *)made, status, error);
}

void stackmill_rowset_free(stackmill_rowset *rowset)
{
    sm_api_answer_free((sm_api_answer *)rowset);
}

stackmill_status stackmill_rowset_get_row(const stackmill_rowset *rowset, size_t position, size_t *row)
{
    const sm_rowset *rows = sm_report_rowset(&rowset->answer.report);
    if (position >= rows->count)
        return STACKMILL_ERROR_NOT_FOUND;
    *row = sm_rowset_row(rows, (uint32_t)position);
    return STACKMILL_OK;
}

/* The reverse of known_cell(). */
static sm_status value_of(const sm_profile *profile, const sm_event_column *column,
                          const stackmill_cell *given, int64_t *value, sm_error *error)
{
    stackmill_cell cell;
    SM_TRY(SM_API_TAKE(&cell, given, error));
    *value = cell.is_known ? cell.integer : SM_NULL;
    if (!cell.is_known || column->type == SM_TYPE_INTEGER || column->type == SM_TYPE_ADDRESS)
        return SM_OK;
    if (column->type == SM_TYPE_DOUBLE) {
        memcpy(value, &cell.real, sizeof *value);
        return SM_OK;
    }
    if (column->type == SM_TYPE_ENUM) {
        stackmill_string_id state;
        for (*value = 0; (state = state_string(profile, column, *value)); ++*value) {
            if (state == cell.id)
                return SM_OK;
        }
    } else if ((*value = cell.id) < (int64_t)sm_column_id_count(profile, column)) {
        return SM_OK;
    }
    return sm_fail(error, SM_ERR_ARGUMENT, "column '%s' cannot hold the id %u",
                   sm_profile_text(profile, column->name).at, cell.id);
}

static sm_status seek(const sm_rowset *rows, const stackmill_cell *const *cells, size_t count,
                      stackmill_relation relation, uint32_t *position, sm_error *error)
{
    if (!count || count > rows->key_count)
        return sm_fail(error, SM_ERR_ARGUMENT, "there are %zu cells, and the rowset has %zu sort keys", count,
                       rows->key_count);
    if (relation < STACKMILL_LESS || relation > STACKMILL_GREATER)
        return sm_fail(error, SM_ERR_ARGUMENT, "%d is no stackmill_relation", (int)relation);
    int64_t values[SM_MAX_SORT_KEYS];
    for (size_t i = 0; i < count; i++)
        SM_TRY(value_of(rows->profile, &rows->table->columns.at[rows->keys[i].field.column], cells[i],
                        &values[i], error));
    return sm_rowset_seek(rows, values, count, (sm_relation)(relation - STACKMILL_LESS), position)
               ? SM_OK
               : sm_fail(error, SM_ERR_NOT_FOUND, "there is no such row");
}

stackmill_status stackmill_rowset_seek(const stackmill_rowset *rowset, const stackmill_cell *const *cells,
                                       size_t count, stackmill_relation relation, size_t *position,
                                       stackmill_error *error)
{
    sm_error reason;
    uint32_t found;
    sm_status status = seek(sm_report_rowset(&rowset->answer.report), cells, count, relation, &found,
                            sm_error_blank(&reason));
    if (!status)
        *position = found;
    return sm_api_result(status, &reason, error);
}
