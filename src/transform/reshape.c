/* Reshaping stacks. Each expression runs once for each distinct function. */
#include "transform/reshape.h"

#include "model/import_events.h"
#include "model/metric.h"
#include "symbols/demangle.h"

typedef struct reshaping {
    const sm_reshape *reshape;
    sm_importer importer;
    sm_error *error;
    sm_function *renamed;    /* by function: its row in the result */
    uint8_t *function_rules; /* by function: the kinds of rule that it matches */
    uint8_t *stack_rules;    /* by stack: those of all its frames */
    bool *wants_stack;
    SM_VEC(sm_function)
    merged; /* by name in the result: what the functions that a rename joins have in common */
    sm_buffer name, next_name, demangled;
} reshaping;

sm_status sm_reshape_add(sm_reshape *reshape, sm_rule_kind kind, sm_slice text, sm_error *error)
{
    sm_rule rule = {.kind = kind};
    if (kind == SM_RULE_RENAME && !sm_slice_cut_last(&text, '=', &rule.replacement))
        return sm_fail(error, SM_ERR_ARGUMENT, "a rename has the form RE=TEXT, but '%.*s' has no '='",
                       SM_SLICE_ARGS(text));
    SM_TRY(SM_VEC_RESERVE(&reshape->rules, reshape->rules.count + 1));
    SM_TRY(sm_regex_new(text, &rule.regex, error));
    reshape->rules.at[reshape->rules.count++] = rule;
    return SM_OK;
}

bool sm_reshape_needs_stacks(const sm_reshape *reshape)
{
    for (size_t i = 0; i < reshape->rules.count; i++) {
        if (reshape->rules.at[i].kind != SM_RULE_RENAME)
            return true;
    }
    return false;
}

void sm_reshape_fini(sm_reshape *reshape)
{
    for (size_t i = 0; i < reshape->rules.count; i++)
        sm_regex_free(reshape->rules.at[i].regex);
    SM_VEC_FINI(&reshape->rules);
}

/* Leaves the new name in r->name. */
static sm_status rename_spelling(reshaping *r, sm_slice name, uint8_t *kinds)
{
    const sm_rule *rules = r->reshape->rules.at;
    r->name.count = 0;
    sm_buffer_add(&r->name, name);
    SM_TRY(r->name.status);
    for (size_t i = 0; i < r->reshape->rules.count; i++) {
        if (rules[i].kind != SM_RULE_RENAME)
            continue;
        bool found;
        SM_TRY(sm_regex_replace(rules[i].regex, sm_buffer_slice(&r->name), rules[i].replacement,
                                &r->next_name, &found, r->error));
        sm_buffer former = r->name;
        r->name = r->next_name;
        r->next_name = former;
        *kinds |= found ? SM_RULE_RENAME : 0;
    }
    return SM_OK;
}

static sm_status match_spelling(reshaping *r, sm_slice name, uint8_t *kinds)
{
    const sm_rule *rules = r->reshape->rules.at;
    for (size_t i = 0; i < r->reshape->rules.count; i++) {
        if (rules[i].kind == SM_RULE_RENAME)
            continue;
        bool found;
        SM_TRY(sm_regex_search(rules[i].regex, name, &found, r->error));
        *kinds |= found ? rules[i].kind : 0;
    }
    return SM_OK;
}

/* Leaves the new name in r->name. */
static sm_status match_function(reshaping *r, const sm_function *function, uint8_t *kinds)
{
    sm_slice name = sm_profile_text(r->importer.from, function->name),
             link_name = sm_profile_text(r->importer.from, function->link_name);
    bool is_mangled = sm_demangle(name, SM_DEMANGLE_FULL, &r->demangled);
    SM_TRY(r->demangled.status);
    if (is_mangled)
        SM_TRY(rename_spelling(r, sm_buffer_slice(&r->demangled), kinds));
    if (!(*kinds & SM_RULE_RENAME))
        SM_TRY(rename_spelling(r, name, kinds));
    SM_TRY(match_spelling(r, sm_buffer_slice(&r->name), kinds));
    if (*kinds & SM_RULE_RENAME)
        return SM_OK;
    if (is_mangled)
        return match_spelling(r, sm_buffer_slice(&r->demangled), kinds);
    return sm_looks_mangled(link_name) ? match_spelling(r, link_name, kinds) : SM_OK;
}

static void keep_common(sm_function *common, const sm_function *other)
{
    if (common->file.row != other->file.row || common->line != other->line || common->column != other->column)
        common->line = common->column = 0;
    if (common->file.row != other->file.row)
        common->file.row = 0;
    if (common->module.row != other->module.row)
        common->module.row = 0;
}

static sm_status match_functions(reshaping *r)
{
    const sm_profile *from = r->importer.from;
    for (uint32_t row = 1; row < from->functions.count; row++) {
        sm_function *function = &r->renamed[row];
        *function = from->functions.at[sm_profile_identity(from, (sm_function_id){row}).row];
        SM_TRY(match_function(r, function, &r->function_rules[row]));
        function->name.row = 0;
        SM_TRY(sm_import_function_fields(&r->importer, function));
        SM_TRY(sm_profile_string(r->importer.to, sm_buffer_slice(&r->name), &function->name));
        SM_TRY(SM_VEC_COVER(&r->merged, r->importer.to->strings.count));
        if (r->function_rules[row] & SM_RULE_RENAME) {
            r->merged.at[function->name.row] = *function;
            r->merged.at[function->name.row].link_name.row = 0;
        }
    }
    for (uint32_t row = 1; row < from->functions.count; row++)
        keep_common(&r->merged.at[r->renamed[row].name.row], &r->renamed[row]);
    for (uint32_t row = 1; row < from->functions.count; row++) {
        const sm_function *merged = &r->merged.at[r->renamed[row].name.row];
        if (merged->name.row)
            r->renamed[row] = *merged;
    }
    return SM_OK;
}

static uint8_t frame_rules(const reshaping *r, sm_frame_id frame)
{
    return r->function_rules[r->importer.from->frames.at[frame.row].function.row];
}

static sm_status rewrite_frame(sm_importer *importer, sm_frame_id id, sm_u32_vec *frames)
{
    const reshaping *r = importer->context;
    if (frame_rules(r, id) & SM_RULE_HIDE)
        return SM_OK;
    sm_frame frame = importer->from->frames.at[id.row];
    const sm_function *function = &r->renamed[frame.function.row];
    if (frame.line && !frame.file.row)
        frame.file = importer->from->functions.at[frame.function.row].file;
    SM_TRY(sm_import_frame_fields(importer, &frame));
    if (frame.file.row == function->file.row)
        frame.file.row = 0;
    SM_TRY(sm_profile_function(importer->to, function, &frame.function));
    SM_TRY(sm_profile_frame(importer->to, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status copy_part(reshaping *r, sm_part part, sm_metric_id metric)
{
    const sm_profile *from = r->importer.from;
    const sm_sums *sums = &from->parts[part];
    for (uint32_t from_row = 0; from_row < sums->keys.count; from_row++) {
        sm_sum_key key = sums->keys.at[from_row];
        if (!r->wants_stack[key.stack.row])
            continue;
        bool is_hidden = frame_rules(r, from->stacks.at[key.stack.row].frame) & SM_RULE_HIDE;
        uint32_t row;
        SM_TRY(sm_import_stack(&r->importer, &key.stack));
        SM_TRY(sm_import_labels(&r->importer, &key.labels));
        SM_TRY(sm_profile_row(r->importer.to, part, key, &row));
        for (sm_metric_id m = {0}; m.row < from->metrics.count; m.row++) {
            if (!is_hidden || m.row == metric.row || !(from->metrics.at[m.row].roles & SM_ROLE_CALLS))
                SM_TRY(sm_profile_add(r->importer.to, part, row, m, sm_sums_value(sums, m, from_row)));
        }
    }
    return SM_OK;
}

static sm_status apply(reshaping *r, sm_metric_id metric)
{
    const sm_profile *from = r->importer.from;
    SM_TRY(sm_import_description(&r->importer));
    SM_TRY(match_functions(r));
    for (uint32_t row = 1; row < from->stacks.count; row++) {
        sm_stack stack = from->stacks.at[row];
        r->stack_rules[row] = r->stack_rules[stack.parent.row] | frame_rules(r, stack.frame);
    }
    unsigned wanted = 0;
    for (size_t i = 0; i < r->reshape->rules.count; i++)
        wanted |= r->reshape->rules.at[i].kind & SM_RULE_FOCUS;
    for (uint32_t row = 0; row < from->stacks.count; row++)
        r->wants_stack[row] = (r->stack_rules[row] & (SM_RULE_FOCUS | SM_RULE_IGNORE)) == wanted;
    SM_TRY(sm_import_events(&r->importer, &(sm_event_import){.wants_stack = r->wants_stack}));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(copy_part(r, part, metric));
    /* Functions that a rename has joined can call each other without a level to show it. */
    for (size_t i = 0; i < from->sources.count; i++)
        r->importer.to->sources.at[i].marks_recursion = false;
    return SM_OK;
}

sm_status sm_reshape_apply(const sm_reshape *reshape, const sm_profile *profile, sm_metric_id metric,
                           sm_profile **result, sm_error *error)
{
    *result = sm_profile_new();
    reshaping r = {.reshape = reshape,
                   .importer = {.from = profile, .to = *result, .rewrite = rewrite_frame, .context = &r},
                   .error = error,
                   .renamed = SM_NEW_ARRAY(sm_function, profile->functions.count),
                   .function_rules = SM_NEW_ARRAY(uint8_t, profile->functions.count),
                   .stack_rules = SM_NEW_ARRAY(uint8_t, profile->stacks.count),
                   .wants_stack = SM_NEW_ARRAY(bool, profile->stacks.count)};
    sm_status status = *result && r.renamed && r.function_rules && r.stack_rules && r.wants_stack
                           ? apply(&r, metric)
                           : SM_ERR_MEMORY;
    sm_importer_fini(&r.importer);
    free(r.renamed);
    free(r.function_rules);
    free(r.stack_rules);
    free(r.wants_stack);
    SM_VEC_FINI(&r.merged);
    sm_buffer_fini(&r.name);
    sm_buffer_fini(&r.demangled);
    sm_buffer_fini(&r.next_name);
    if (status) {
        sm_profile_free(*result);
        *result = NULL;
    }
    return status;
}
