/* Types and units in filters. */
#include "filter/terms.h"

#include <strings.h>

#include "model/labels.h"
#include "model/metric.h"

enum { MAX_STEPS = 4000, MAX_POWER = 18 };

static sm_status emit(sm_compiler *c, sm_step step, sm_term_kind kind, sm_term *result)
{
    if (c->filter->steps.count == MAX_STEPS)
        return sm_compiler_fail(c, result->at, "the filter has more than %d operations", MAX_STEPS);
    if (kind == SM_TERM_TRUTHS)
        *result = (sm_term){.at = result->at};
    result->kind = kind;
    result->step = (uint32_t)c->filter->steps.count;
    return SM_VEC_PUSH(&c->filter->steps, step);
}

static sm_status find_field(sm_compiler *c, const sm_term *name, sm_field *field)
{
    bool found = sm_field_find(c->filter->profile, c->table, name->text, field);
    if (name->is_label) {
        *field = (sm_field){SM_EVENT_LABELS, SM_ONE_LABEL, name->text};
        found = sm_labels_require(c->filter->profile, name->text, &(sm_error){0}) == SM_OK;
    }
    if (found || c->names == SM_NAMES_MAY_BE_LABELS)
        return SM_OK;
    c->wrong_name = name->text;
    return sm_compiler_fail(c, name->at, "there is no column or label '%.*s'", SM_SLICE_ARGS(name->text));
}

static const sm_event_column *column_of(const sm_compiler *c, const sm_field *field)
{
    return &c->table->columns.at[field->column];
}

/* The new lookup is the filter's last. */
static sm_status look_up(sm_compiler *c, sm_lookup lookup, sm_term *result)
{
    SM_TRY(SM_VEC_PUSH(&c->filter->lookups, lookup));
    sm_step step = {SM_OP_LOOK_UP, .column = lookup.field.column,
                    .low = (int64_t)c->filter->lookups.count - 1};
    return emit(c, step, SM_TERM_NUMBERS, result);
}

/* Makes a constant or numbers of any term. A label that is to meet a time is read as one. */
static sm_status to_number(sm_compiler *c, sm_term *term, bool meets_time)
{
    if (term->kind == SM_TERM_STRING)
        return sm_compiler_fail(c, term->at, "expected a number here, not a string");
    if (term->kind == SM_TERM_TRUTHS)
        return emit(c, (sm_step){SM_OP_TO_NUMBER, .inputs = {term->step}}, SM_TERM_NUMBERS, term);
    if (term->kind != SM_TERM_NAME)
        return SM_OK;
    sm_field field;
    SM_TRY(find_field(c, term, &field));
    const sm_event_column *column = column_of(c, &field);
    if (field.part == SM_ONE_LABEL) {
        term->factor = term->unit_ns = meets_time;
        return look_up(c, (sm_lookup){field, SM_OP_TO_NUMBER, .in_ns = meets_time}, term);
    }
    if (sm_type_is_text(column->type) && column->type != SM_TYPE_ENUM)
        return sm_compiler_fail(c, term->at, "'%.*s' is text; compare it with a string in quotes",
                                SM_SLICE_ARGS(term->text));
    term->places = column->places;
    const sm_unit *unit = sm_unit_find(sm_profile_text(c->filter->profile, column->unit));
    term->unit_ns = unit->dimension == SM_TIME ? sm_clamp(unit->size, 1, sm_unit_ns(SM_SLICE("s"))) : 0;
    term->factor = term->unit_ns ? unit->size / term->unit_ns : unit->size;
    term->is_real = column->type == SM_TYPE_DOUBLE;
    term->is_unsigned = column->type == SM_TYPE_ADDRESS;
    return emit(c, (sm_step){SM_OP_LOAD, .column = field.column}, SM_TERM_NUMBERS, term);
}

static sm_status to_step(sm_compiler *c, sm_term *term)
{
    return term->kind == SM_TERM_CONSTANT
               ? emit(c, (sm_step){SM_OP_CONSTANT, .low = term->constant}, SM_TERM_NUMBERS, term)
               : SM_OK;
}

sm_status sm_term_to_truths(sm_compiler *c, sm_term *term)
{
    if (term->kind == SM_TERM_TRUTHS || !c->table)
        return SM_OK;
    SM_TRY(to_number(c, term, false));
    SM_TRY(to_step(c, term));
    return emit(c, (sm_step){SM_OP_IS_TRUE, .inputs = {term->step}}, SM_TERM_TRUTHS, term);
}

static sm_status apply(sm_compiler *c, sm_op op, sm_term *left, sm_term right)
{
    bool is_test = op > SM_OP_BIT_OR;
    if (!is_test && left->kind == SM_TERM_CONSTANT && right.kind == SM_TERM_CONSTANT) {
        bool is_known = left->constant != SM_NULL && right.constant != SM_NULL;
        left->constant = is_known ? sm_op_calculate(op, left->constant, right.constant) : SM_NULL;
        return SM_OK;
    }
    SM_TRY(to_step(c, left));
    SM_TRY(to_step(c, &right));
    left->is_unsigned |= right.is_unsigned;
    sm_step step = {op, left->is_real, left->is_unsigned, .inputs = {left->step, right.step}};
    return emit(c, step, is_test ? SM_TERM_TRUTHS : SM_TERM_NUMBERS, left);
}

/* A value of 1 is 10^this of its base unit. */
static int exponent_of(const sm_term *term)
{
    int exponent = -(int)term->places;
    for (int64_t ns = term->unit_ns; ns > 1; ns /= 10)
        exponent++;
    return exponent;
}

static sm_status to_real(sm_compiler *c, sm_term *term)
{
    if (term->is_real)
        return SM_OK;
    SM_TRY(to_step(c, term));
    sm_step step = {SM_OP_TO_REAL, .inputs = {term->step}, .low = -exponent_of(term)};
    *term = (sm_term){.at = term->at, .is_real = true, .unit_ns = term->unit_ns != 0, .factor = term->factor};
    return emit(c, step, SM_TERM_NUMBERS, term);
}

static sm_status to_base_unit(sm_compiler *c, sm_term *term)
{
    if (term->factor == 1)
        return SM_OK;
    sm_term factor = {SM_TERM_CONSTANT, term->at, .constant = term->factor};
    term->factor = 1;
    if (term->is_real)
        SM_TRY(to_real(c, &factor));
    return apply(c, SM_OP_MULTIPLY, term, factor);
}

/* Brings two numbers to one scale. A constant without a unit is in the other's. */
static sm_status align(sm_compiler *c, sm_term *a, sm_term *b)
{
    sm_term *plain = a->unit_ns ? b : a, *timed = a->unit_ns ? a : b;
    if (timed->unit_ns && !plain->unit_ns) {
        if (plain->kind != SM_TERM_CONSTANT && timed->kind == SM_TERM_CONSTANT)
            return sm_compiler_fail(c, timed->at, "this is a time, and the other side is not");
        plain->unit_ns = timed->unit_ns;
    }
    if (a->factor && b->factor && a->factor != b->factor) {
        SM_TRY(to_base_unit(c, a));
        SM_TRY(to_base_unit(c, b));
    }
    a->factor = a->factor ? a->factor : b->factor;
    if (a->is_real || b->is_real) {
        SM_TRY(to_real(c, a));
        return to_real(c, b);
    }
    int gap = exponent_of(a) - exponent_of(b);
    sm_term *coarse = gap > 0 ? a : b, *fine = gap > 0 ? b : a;
    if (abs(gap) > MAX_POWER)
        return sm_compiler_fail(c, b->at, "the two sides differ too much in scale");
    int64_t factor = sm_power_of_ten((unsigned)abs(gap));
    if (gap)
        SM_TRY(apply(c, SM_OP_MULTIPLY, coarse, (sm_term){SM_TERM_CONSTANT, b->at, .constant = factor}));
    coarse->places = fine->places;
    coarse->unit_ns = fine->unit_ns;
    return SM_OK;
}

static sm_status to_numbers(sm_compiler *c, sm_term *a, sm_term *b)
{
    SM_TRY(to_number(c, a, b->unit_ns != 0));
    return to_number(c, b, a->unit_ns != 0);
}

static sm_status calculate(sm_compiler *c, sm_op op, sm_term *left, sm_term right)
{
    bool is_sum = op == SM_OP_ADD || op == SM_OP_SUBTRACT || op == SM_OP_REMAINDER;
    SM_TRY(to_number(c, left, is_sum && right.unit_ns));
    SM_TRY(to_number(c, &right, is_sum && left->unit_ns));
    bool is_ratio = op == SM_OP_DIVIDE && left->factor && right.factor && !left->unit_ns == !right.unit_ns;
    bool is_real = left->is_real || right.is_real, has_fraction = is_real || left->places || right.places;
    if (is_sum || is_ratio)
        SM_TRY(align(c, left, &right));
    if (op == SM_OP_REMAINDER ? is_real : op >= SM_OP_SHIFT_LEFT && has_fraction)
        return sm_compiler_fail(c, left->at, "this operator takes whole numbers");
    if (has_fraction && (op == SM_OP_DIVIDE || (op == SM_OP_MULTIPLY &&
                                                (is_real || left->places + right.places > SM_MAX_PLACES)))) {
        SM_TRY(to_real(c, left));
        SM_TRY(to_real(c, &right));
    }
    SM_TRY(apply(c, op, left, right));
    if (op == SM_OP_MULTIPLY) {
        left->places += right.places;
        left->unit_ns = left->unit_ns ? left->unit_ns : right.unit_ns;
        left->factor = left->factor ? left->factor : right.factor;
    } else if (is_ratio) {
        left->factor = left->unit_ns = left->places = 0;
    }
    return SM_OK;
}

/* Within a string, a backslash is special only before a quote or another backslash. */
static void unescape(sm_buffer *to, sm_slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        i += text.at[i] == '\\' && i + 1 < text.size && strchr("\\\"'", text.at[i + 1]);
        sm_buffer_char(to, text.at[i]);
    }
}

static sm_status test_text(sm_compiler *c, sm_op op, sm_term *left, sm_field field, const sm_term *string)
{
    if (!sm_type_is_text(column_of(c, &field)->type))
        return sm_compiler_fail(c, string->at, "'%.*s' is a number; leave out the quotes",
                                SM_SLICE_ARGS(left->text));
    SM_TRY(look_up(c, (sm_lookup){field, .op = op}, left));
    sm_lookup *lookup = &c->filter->lookups.at[c->filter->lookups.count - 1];
    c->fault = string->at;
    if (op == SM_OP_MATCHES) {
        SM_TRY(sm_pattern_new(string->text, &lookup->pattern));
        SM_TRY(sm_pattern_check(lookup->pattern, c->error));
    }
    unescape(&lookup->text, string->text);
    SM_TRY(lookup->text.status);
    return sm_term_to_truths(c, left);
}

static sm_status test_null(sm_compiler *c, sm_term *term)
{
    sm_field field;
    if (term->kind == SM_TERM_NAME) {
        SM_TRY(find_field(c, term, &field));
        if (sm_type_is_text(column_of(c, &field)->type)) {
            SM_TRY(look_up(c, (sm_lookup){field, .op = SM_OP_IS_NULL}, term));
            SM_TRY(sm_term_to_truths(c, term));
            return apply(c, SM_OP_NOT, term, *term);
        }
    }
    SM_TRY(to_number(c, term, false));
    SM_TRY(to_step(c, term));
    return emit(c, (sm_step){SM_OP_IS_NULL, .inputs = {term->step}}, SM_TERM_TRUTHS, term);
}

/* Turns `state` into its number if `name` is an enum. */
static sm_status resolve_state(sm_compiler *c, const sm_term *name, sm_term *state)
{
    const sm_profile *profile = c->filter->profile;
    uint32_t column = name->kind == SM_TERM_NAME && !name->is_label
                          ? sm_profile_find_column(profile, c->table, name->text)
                          : SM_NO_COLUMN;
    if (column == SM_NO_COLUMN || c->table->columns.at[column].type != SM_TYPE_ENUM ||
        (state->kind != SM_TERM_NAME && state->kind != SM_TERM_STRING))
        return SM_OK;
    sm_slice all = sm_profile_text(profile, c->table->columns.at[column].states), rest = all, other;
    for (int64_t position = 0; sm_slice_next(&rest, ',', &other); position++) {
        if (other.size == state->text.size && strncasecmp(other.at, state->text.at, other.size) == 0) {
            *state = (sm_term){SM_TERM_CONSTANT, state->at, .constant = position};
            return SM_OK;
        }
    }
    return sm_compiler_fail(c, state->at, "'%.*s' is one of %s", SM_SLICE_ARGS(name->text), all.at);
}

/* The commonest test, of a column against a constant, is one step that needs no load. */
static bool test_range(sm_compiler *c, sm_op op, sm_term *left, const sm_term *right)
{
    if (left->kind != SM_TERM_NUMBERS || right->kind != SM_TERM_CONSTANT || right->constant == SM_NULL ||
        left->is_real || (op != SM_OP_EQUAL && (left->is_unsigned || right->is_unsigned)))
        return false;
    sm_step *step = &c->filter->steps.at[left->step];
    if (step->op != SM_OP_LOAD || (op == SM_OP_GREATER && right->constant == INT64_MAX))
        return false;
    step->op = SM_OP_IN_RANGE;
    step->low = sm_op_holds(op, -1) ? -INT64_MAX : right->constant + (op == SM_OP_GREATER);
    step->high = sm_op_holds(op, 1) ? INT64_MAX : right->constant - (op == SM_OP_LESS);
    *left = (sm_term){SM_TERM_TRUTHS, left->at, .step = left->step};
    return true;
}

static sm_status compare(sm_compiler *c, sm_op op, sm_term *left, sm_term right)
{
    static const sm_op mirror[] = {[SM_OP_LESS] = SM_OP_GREATER,
                                   [SM_OP_AT_MOST] = SM_OP_AT_LEAST,
                                   [SM_OP_GREATER] = SM_OP_LESS,
                                   [SM_OP_AT_LEAST] = SM_OP_AT_MOST,
                                   [SM_OP_EQUAL] = SM_OP_EQUAL};
    if (op == SM_OP_MATCHES && (left->kind != SM_TERM_NAME || right.kind != SM_TERM_STRING))
        return sm_compiler_fail(c, left->kind == SM_TERM_NAME ? right.at : left->at,
                                "~ takes a column or a label, and then a regular expression in quotes");
    if (op != SM_OP_MATCHES) {
        SM_TRY(resolve_state(c, left, &right));
        SM_TRY(resolve_state(c, &right, left));
    }
    if (left->kind <= SM_TERM_STRING && right.kind > SM_TERM_STRING) {
        sm_term constant = *left;
        *left = right;
        right = constant;
        op = mirror[op];
    }
    sm_field field;
    if (left->kind == SM_TERM_NAME && right.kind == SM_TERM_STRING) {
        SM_TRY(find_field(c, left, &field));
        return test_text(c, op, left, field, &right);
    }
    if (op == SM_OP_EQUAL && right.kind == SM_TERM_CONSTANT && right.constant == SM_NULL)
        return test_null(c, left);
    bool is_bare = left->kind == SM_TERM_NAME;
    SM_TRY(to_numbers(c, left, &right));
    SM_TRY(align(c, left, &right));
    return is_bare && test_range(c, op, left, &right) ? SM_OK : apply(c, op, left, right);
}

sm_status sm_term_combine(sm_compiler *c, sm_op op, sm_term *left, sm_term right)
{
    if (!c->table)
        return SM_OK;
    if (op <= SM_OP_BIT_OR)
        return calculate(c, op, left, right);
    if (op <= SM_OP_MATCHES)
        return compare(c, op, left, right);
    SM_TRY(sm_term_to_truths(c, left));
    if (op != SM_OP_NOT)
        SM_TRY(sm_term_to_truths(c, &right));
    return apply(c, op, left, op == SM_OP_NOT ? *left : right);
}

sm_status sm_term_choose(sm_compiler *c, sm_term *condition, sm_term yes, sm_term no)
{
    if (!c->table)
        return SM_OK;
    SM_TRY(sm_term_to_truths(c, condition));
    SM_TRY(to_numbers(c, &yes, &no));
    SM_TRY(align(c, &yes, &no));
    SM_TRY(to_step(c, &yes));
    SM_TRY(to_step(c, &no));
    sm_step step = {SM_OP_CHOOSE, .inputs = {condition->step, yes.step, no.step}};
    yes.at = condition->at;
    *condition = yes;
    return emit(c, step, SM_TERM_NUMBERS, condition);
}
