/* The profile's dictionaries as tables. Row 0 of a dictionary means none, so it is null in SQL. */
#include "analysis/stacks.h"
#include "filter/field.h"
#include "sql/catalog.h"

sm_sql_value sm_sql_stack(sm_sql_vtab *table, const sm_profile *profile, sm_stack_id stack)
{
    sm_stack_print(&table->scratch, profile, stack);
    return sm_sql_text(sm_buffer_slice(&table->scratch));
}

sm_sql_value sm_sql_leaf(const sm_profile *profile, sm_stack_id stack)
{
    return sm_sql_text(sm_profile_frame_name(profile, profile->stacks.at[stack.row].frame));
}

static const sm_sql_column mappings_columns[] = {
    SM_SQL_COLUMN("id", ID),
    SM_SQL_COLUMN("path", TEXT),
    SM_SQL_COLUMN("build_id", TEXT),
    SM_SQL_COLUMN("start", NUMBER),
    SM_SQL_COLUMN("end", NUMBER),
    SM_SQL_COLUMN("file_offset", NUMBER),
    SM_SQL_COLUMN("load_bias", NUMBER),
};

static sm_sql_value mappings_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    const sm_profile *profile = table->catalog->profile;
    const sm_mapping *mapping = &profile->mappings.at[row];
    const sm_sql_value cells[] = {sm_sql_integer(row),
                                  sm_sql_string(profile, mapping->path),
                                  sm_sql_string(profile, mapping->build_id),
                                  sm_sql_integer((int64_t)mapping->start),
                                  sm_sql_integer((int64_t)mapping->end),
                                  sm_sql_integer((int64_t)mapping->file_offset),
                                  sm_sql_integer((int64_t)mapping->load_bias)};
    return cells[column];
}

static const sm_sql_column functions_columns[] = {
    SM_SQL_COLUMN("id", ID),       SM_SQL_COLUMN("name", TEXT),   SM_SQL_COLUMN("file", TEXT),
    SM_SQL_COLUMN("line", NUMBER), SM_SQL_COLUMN("module", TEXT), SM_SQL_COLUMN("link_name", TEXT),
};

static sm_sql_value functions_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { ID, NAME, FILE_NAME, LINE, MODULE, LINK_NAME };
    const sm_profile *profile = table->catalog->profile;
    const sm_function *function = &profile->functions.at[row];
    switch (column) {
    case NAME:
        return sm_sql_string(profile, function->name);
    case FILE_NAME:
        return sm_sql_string(profile, function->file);
    case LINE:
        return sm_sql_nonzero(function->line);
    case MODULE:
        return sm_sql_string(profile, function->module);
    default:
        return sm_sql_string(profile, function->link_name);
    }
}

static const sm_sql_column frames_columns[] = {
    SM_SQL_COLUMN("id", ID),          SM_SQL_COLUMN("function_id", KEY), SM_SQL_COLUMN("mapping_id", KEY),
    SM_SQL_COLUMN("function", TEXT),  SM_SQL_COLUMN("file", TEXT),       SM_SQL_COLUMN("line", NUMBER),
    SM_SQL_COLUMN("address", NUMBER), SM_SQL_COLUMN("inlined", NUMBER),
};

static sm_sql_value frames_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { ID, FUNCTION_ID, MAPPING_ID, FUNCTION, FILE_NAME, LINE, ADDRESS, INLINED };
    const sm_profile *profile = table->catalog->profile;
    const sm_frame *frame = &profile->frames.at[row];
    const sm_function *function = &profile->functions.at[frame->function.row];
    switch (column) {
    case FUNCTION_ID:
        return sm_sql_nonzero(sm_profile_identity(profile, frame->function).row);
    case MAPPING_ID:
        return sm_sql_nonzero(frame->mapping.row);
    case FUNCTION:
        return sm_sql_string(profile, function->name);
    case FILE_NAME:
        return sm_sql_string(profile, sm_frame_file(profile, frame));
    case LINE:
        return sm_sql_nonzero(frame->line);
    case ADDRESS:
        return sm_sql_nonzero((int64_t)frame->address);
    default:
        return sm_sql_integer(frame->inlined);
    }
}

static const sm_sql_column stacks_columns[] = {
    SM_SQL_COLUMN("id", ID),        SM_SQL_COLUMN("parent_id", KEY), SM_SQL_COLUMN("frame_id", KEY),
    SM_SQL_COLUMN("depth", NUMBER), SM_SQL_COLUMN("leaf", TEXT),     SM_SQL_COLUMN("stack", TEXT),
};

static sm_status load_stacks(sm_sql_vtab *table)
{
    return (table->catalog->stack_depths = sm_stacks_depths(table->catalog->profile)) ? SM_OK : SM_ERR_MEMORY;
}

static sm_sql_value stacks_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { ID, PARENT_ID, FRAME_ID, DEPTH, LEAF, STACK };
    const sm_sql_catalog *catalog = table->catalog;
    const sm_stack *stack = &catalog->profile->stacks.at[row];
    switch (column) {
    case PARENT_ID:
        return sm_sql_nonzero(stack->parent.row);
    case FRAME_ID:
        return sm_sql_nonzero(stack->frame.row);
    case DEPTH:
        return sm_sql_integer(catalog->stack_depths[row] - 1);
    case LEAF:
        return sm_sql_leaf(catalog->profile, (sm_stack_id){row});
    default:
        return sm_sql_stack(table, catalog->profile, (sm_stack_id){row});
    }
}

static const sm_sql_column labels_columns[] = {
    SM_SQL_COLUMN("labels_id", KEY),
    SM_SQL_COLUMN("key", TEXT),
    SM_SQL_COLUMN("value", NUMBER),
    SM_SQL_COLUMN("unit", TEXT),
};

static sm_status load_labels(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->catalog;
    const sm_profile *profile = catalog->profile;
    for (uint32_t set = 1; set < profile->labels.count; set++) {
        for (uint32_t row = set; row; row = profile->labels.at[row].rest.row) {
            SM_TRY(SM_VEC_PUSH(&catalog->label_sets, set));
            SM_TRY(SM_VEC_PUSH(&catalog->label_rows, row));
        }
    }
    table->end = (uint32_t)catalog->label_sets.count;
    return SM_OK;
}

static sm_sql_value labels_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { LABELS_ID, KEY, VALUE, UNIT };
    const sm_sql_catalog *catalog = table->catalog;
    const sm_profile *profile = catalog->profile;
    const sm_label *label = &profile->labels.at[catalog->label_rows.at[row]];
    switch (column) {
    case LABELS_ID:
        return sm_sql_nonzero(catalog->label_sets.at[row]);
    case KEY:
        return sm_sql_string(profile, label->key);
    case VALUE:
        return label->text.row ? sm_sql_string(profile, label->text) : sm_sql_integer(label->number);
    default:
        return sm_sql_string(profile, label->unit);
    }
}

static const sm_sql_column sources_columns[] = {
    SM_SQL_COLUMN("id", ID),         SM_SQL_COLUMN("path", TEXT),       SM_SQL_COLUMN("format", TEXT),
    SM_SQL_COLUMN("producer", TEXT), SM_SQL_COLUMN("start_ns", NUMBER), SM_SQL_COLUMN("duration_ns", NUMBER),
    SM_SQL_COLUMN("runs", NUMBER),
};

static sm_sql_value sources_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    const sm_profile *profile = table->catalog->profile;
    const sm_source *source = &profile->sources.at[row];
    const sm_sql_value cells[] = {sm_sql_integer(row),
                                  sm_sql_string(profile, source->path),
                                  sm_sql_string(profile, source->format),
                                  sm_sql_string(profile, source->producer),
                                  sm_sql_nonzero(source->start_ns),
                                  sm_sql_nonzero(source->duration_ns),
                                  sm_sql_integer(source->runs)};
    return cells[column];
}

static const sm_sql_column metrics_columns[] = {
    SM_SQL_COLUMN("name", TEXT),
    SM_SQL_COLUMN("unit", TEXT),
    SM_SQL_COLUMN("total", NUMBER),
    SM_SQL_COLUMN("estimated", NUMBER),
    {"chosen", SM_SQL_NUMBER, .is_hidden = true},
};

static sm_sql_value metrics_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { NAME, UNIT, TOTAL, ESTIMATED, CHOSEN };
    const sm_profile *profile = table->catalog->profile;
    sm_measure measure = sm_metric_measure(profile, (sm_metric_id){row});
    switch (column) {
    case NAME:
        return sm_sql_text(measure.name);
    case UNIT:
        return sm_sql_text(measure.unit);
    case TOTAL:
        return sm_sql_quotient(sm_metric_total(profile, (sm_metric_id){row}), measure.divisor);
    case CHOSEN:
        return sm_sql_integer(row == table->catalog->query->metric.row);
    default:
        return sm_sql_integer(measure.estimated);
    }
}

sm_status sm_sql_add_dictionaries(sm_sql_catalog *catalog)
{
    const sm_profile *p = catalog->profile;
    const sm_sql_vtab tables[] = {
        {"mappings", SM_SQL_COLUMNS(mappings), .first = 1, .end = p->mappings.count},
        {"functions", SM_SQL_COLUMNS(functions), .first = 1, .end = p->functions.count},
        {"frames", SM_SQL_COLUMNS(frames), .first = 1, .end = p->frames.count},
        {"stacks", SM_SQL_COLUMNS(stacks), .first = 1, .end = p->stacks.count, .load = load_stacks},
        {"labels", SM_SQL_COLUMNS(labels), .load = load_labels},
        {"sources", SM_SQL_COLUMNS(sources), .end = (uint32_t)p->sources.count},
        {"metrics", SM_SQL_COLUMNS(metrics), .end = (uint32_t)p->metrics.count}};
    return sm_sql_add_tables(catalog, tables, SM_COUNT(tables));
}
