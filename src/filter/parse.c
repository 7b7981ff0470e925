/* Parsing a filter by precedence, with stacks of its own, so that no nesting can exhaust the machine's. */
#include "base/number.h"
#include "base/text.h"
#include "filter/terms.h"
#include "model/units.h"

static bool is_name_byte(char c)
{
    return sm_is_digit(c) || sm_is_letter(c) || c == '_' || c == '.' || (unsigned char)c >= 0x80;
}

static sm_slice take_word(sm_slice *rest)
{
    size_t size = 0;
    while (size < rest->size && is_name_byte(rest->at[size]))
        size++;
    sm_slice word = sm_slice_head(*rest, size);
    *rest = sm_slice_from(*rest, size);
    return word;
}

static sm_status scale(sm_compiler *c, sm_slice digits, const sm_unit *unit, sm_term *term)
{
    /* A time is shifted before it is rounded, so that 1.000000001s keeps its nanosecond. */
    int shift = 0;
    int64_t factor = unit->size;
    for (; factor % 10 == 0; factor /= 10)
        shift++;
    sm_decimal value;
    sm_status status = sm_parse_decimal(digits, shift, SM_MAX_PLACES, &value);
    if (status || __builtin_mul_overflow(value.digits, factor, &term->constant))
        return sm_compiler_fail(c, term->at,
                                status == SM_ERR_FORMAT ? "this is not a number"
                                                        : "this number does not fit in 64 bits");
    for (term->places = value.places; term->places && term->constant % 10 == 0; term->places--)
        term->constant /= 10;
    term->unit_ns = unit->dimension == SM_TIME;
    term->factor = unit->dimension != SM_NO_DIMENSION;
    return SM_OK;
}

static sm_status read_number(sm_compiler *c, sm_slice word, sm_term *term)
{
    uint64_t whole;
    if (sm_slice_skip(&word, "0x") || sm_slice_skip(&word, "0X") ? sm_parse_hex(word, &whole)
                                                                 : sm_parse_u64(word, &whole)) {
        term->constant = (int64_t)whole;
        term->is_unsigned = term->constant < 0;
        return SM_OK;
    }
    size_t size = word.size;
    while (size && !sm_is_digit(word.at[size - 1]))
        size--;
    if (size == word.size && word.at == term->at)
        return scale(c, word, &(sm_unit){.size = 1}, term);
    sm_slice suffix = sm_slice_from(word, size);
    for (const sm_unit *unit = sm_units; unit->name && word.at == term->at; unit++) {
        if (sm_slice_is(suffix, unit->name) || sm_slice_is(suffix, unit->symbol))
            return scale(c, sm_slice_head(word, size), unit, term);
    }
    return sm_compiler_fail(c, term->at,
                            "expected a number; the units are ns, us, ms, s, min, h, d, w, B, KiB, MiB, GiB, "
                            "TiB, PiB, kB, MB and GB");
}

static sm_status read_quoted(sm_compiler *c, sm_slice *rest, sm_term *term)
{
    char quote = rest->at[0];
    size_t end = 1;
    while (end < rest->size && rest->at[end] != quote)
        end += rest->at[end] == '\\' && quote != '`' ? 2 : 1;
    if (end >= rest->size)
        return sm_compiler_fail(c, rest->at, "this %c is never closed", quote);
    term->kind = quote == '`' ? SM_TERM_NAME : SM_TERM_STRING;
    term->text = sm_slice_between(rest->at + 1, rest->at + end);
    *rest = sm_slice_from(*rest, end + 1);
    return SM_OK;
}

/* Takes a number, a string or a name off the start of `rest`. */
static sm_status read_term(sm_compiler *c, sm_slice *rest, sm_term *term)
{
    *term = (sm_term){SM_TERM_CONSTANT, .at = rest->at};
    term->is_label = sm_slice_skip(rest, "label.");
    if (sm_slice_starts(*rest, "`") ||
        (!term->is_label && (sm_slice_starts(*rest, "\"") || sm_slice_starts(*rest, "'"))))
        return read_quoted(c, rest, term);
    sm_slice word = take_word(rest);
    if (!word.size)
        return sm_compiler_fail(c, word.at, "expected a name, a number or a string");
    if (!term->is_label && (sm_is_digit(word.at[0]) || word.at[0] == '.'))
        return read_number(c, word, term);
    term->text = word;
    term->constant = sm_slice_is(word, "null") ? SM_NULL : sm_slice_is(word, "true");
    if (term->is_label || (!term->constant && !sm_slice_is(word, "false")))
        term->kind = SM_TERM_NAME;
    return SM_OK;
}

typedef enum form { INFIX, NEGATED_INFIX, PREFIX, QUESTION, COLON, BRACKET, LIST } form;

typedef struct symbol {
    const char *text;
    form form;
    unsigned precedence; /* 0 for what only its closing takes off the stack */
    sm_op op;
    int64_t operand; /* a prefix is `op` with this on the right */
} symbol;

enum { EQUALITY = 7, UNARY = 12 };

/* A symbol comes before those that it starts with. */
static const symbol infixes[] = {{"||", INFIX, 2, SM_OP_OR, 0},
                                 {"&&", INFIX, 3, SM_OP_AND, 0},
                                 {"|", INFIX, 4, SM_OP_BIT_OR, 0},
                                 {"^", INFIX, 5, SM_OP_BIT_XOR, 0},
                                 {"&", INFIX, 6, SM_OP_BIT_AND, 0},
                                 {"==", INFIX, EQUALITY, SM_OP_EQUAL, 0},
                                 {"!=", NEGATED_INFIX, EQUALITY, SM_OP_EQUAL, 0},
                                 {"~", INFIX, EQUALITY, SM_OP_MATCHES, 0},
                                 {"!~", NEGATED_INFIX, EQUALITY, SM_OP_MATCHES, 0},
                                 {"<<", INFIX, 9, SM_OP_SHIFT_LEFT, 0},
                                 {">>", INFIX, 9, SM_OP_SHIFT_RIGHT, 0},
                                 {"<=", INFIX, 8, SM_OP_AT_MOST, 0},
                                 {">=", INFIX, 8, SM_OP_AT_LEAST, 0},
                                 {"<", INFIX, 8, SM_OP_LESS, 0},
                                 {">", INFIX, 8, SM_OP_GREATER, 0},
                                 {"+", INFIX, 10, SM_OP_ADD, 0},
                                 {"-", INFIX, 10, SM_OP_SUBTRACT, 0},
                                 {"*", INFIX, 11, SM_OP_MULTIPLY, 0},
                                 {"/", INFIX, 11, SM_OP_DIVIDE, 0},
                                 {"%", INFIX, 11, SM_OP_REMAINDER, 0},
                                 {0}};
static const symbol prefixes[] = {{"!", PREFIX, UNARY, SM_OP_NOT, 0},
                                  {"-", PREFIX, UNARY, SM_OP_MULTIPLY, -1},
                                  {"+", PREFIX, UNARY, SM_OP_MULTIPLY, 1},
                                  {"~", PREFIX, UNARY, SM_OP_BIT_XOR, -1},
                                  {"(", .form = BRACKET},
                                  {0}};
static const symbol question = {"?", .form = QUESTION}, colon = {":", COLON, .precedence = 1},
                    list = {"(", .form = LIST};

typedef struct pending {
    const symbol *symbol;
    const char *at;
} pending;

typedef struct parser {
    sm_compiler compiler;
    sm_slice rest;
    SM_VEC(sm_term) terms;
    SM_VEC(pending) waiting;
} parser;

static void skip_spaces(parser *p)
{
    while (p->rest.size && sm_is_space(p->rest.at[0]))
        p->rest = sm_slice_from(p->rest, 1);
}

static const symbol *take_symbol(parser *p, const symbol *symbols)
{
    skip_spaces(p);
    for (; symbols->text; symbols++) {
        if (sm_slice_skip(&p->rest, symbols->text))
            return symbols;
    }
    return NULL;
}

static sm_status wait_for_right(parser *p, const symbol *s)
{
    return SM_VEC_PUSH(&p->waiting, (pending){s, p->rest.at - strlen(s->text)});
}

static sm_status read_operand(parser *p)
{
    for (const symbol *prefix; (prefix = take_symbol(p, prefixes));)
        SM_TRY(wait_for_right(p, prefix));
    sm_term term;
    SM_TRY(read_term(&p->compiler, &p->rest, &term));
    return SM_VEC_PUSH(&p->terms, term);
}

/* Applies the waiting operators that bind at least this tightly. */
static sm_status reduce(parser *p, unsigned precedence)
{
    sm_compiler *c = &p->compiler;
    while (p->waiting.count && p->waiting.at[p->waiting.count - 1].symbol->precedence >= precedence) {
        const symbol *s = p->waiting.at[--p->waiting.count].symbol;
        p->terms.count -= s->form == PREFIX ? 0 : s->form == COLON ? 2 : 1;
        sm_term *first = &p->terms.at[p->terms.count - 1];
        if (s->form == COLON)
            SM_TRY(sm_term_choose(c, first, first[1], first[2]));
        else
            SM_TRY(sm_term_combine(c, s->op, first,
                                   s->form == PREFIX
                                       ? (sm_term){SM_TERM_CONSTANT, first->at, .constant = s->operand}
                                       : first[1]));
        if (s->form == NEGATED_INFIX)
            SM_TRY(sm_term_combine(c, SM_OP_NOT, first, *first));
    }
    return SM_OK;
}

static bool is_inside(const parser *p, form opening)
{
    return p->waiting.count && p->waiting.at[p->waiting.count - 1].symbol->form == opening;
}

/* Within `x in (...)` the terms are x, whether any item so far equals it, and the item being read. */
static sm_status open_list(parser *p)
{
    SM_TRY(reduce(p, EQUALITY));
    skip_spaces(p);
    if (!sm_slice_skip(&p->rest, "("))
        return sm_compiler_fail(&p->compiler, p->rest.at, "expected a list in brackets, such as (1, 2)");
    SM_TRY(SM_VEC_PUSH(&p->terms, (sm_term){SM_TERM_CONSTANT, .at = p->rest.at}));
    return wait_for_right(p, &list);
}

static sm_status end_item(parser *p, bool is_last)
{
    sm_term *subject = &p->terms.at[p->terms.count - 3], test = *subject;
    SM_TRY(sm_term_combine(&p->compiler, SM_OP_EQUAL, &test, subject[2]));
    SM_TRY(sm_term_combine(&p->compiler, SM_OP_OR, &subject[1], test));
    if (is_last)
        subject[0] = subject[1];
    p->terms.count -= 1 + is_last;
    return SM_OK;
}

static sm_status close_part(parser *p, char mark)
{
    SM_TRY(reduce(p, 1));
    bool fits =
        mark == ':' ? is_inside(p, QUESTION) : is_inside(p, LIST) || (mark == ')' && is_inside(p, BRACKET));
    if (!fits)
        return sm_compiler_fail(&p->compiler, p->rest.at - 1, "this %c belongs to nothing before it", mark);
    if (is_inside(p, LIST))
        SM_TRY(end_item(p, mark == ')'));
    p->waiting.count -= mark != ',';
    return mark == ':' ? wait_for_right(p, &colon) : SM_OK;
}

static sm_status read_operator(parser *p, bool *needs_operand)
{
    const symbol *infix = take_symbol(p, infixes);
    *needs_operand = true;
    if (infix) {
        SM_TRY(reduce(p, infix->precedence));
        return wait_for_right(p, infix);
    }
    sm_slice before = p->rest;
    if (sm_slice_skip(&p->rest, "in") && !(p->rest.size && is_name_byte(p->rest.at[0])))
        return open_list(p);
    char mark = before.at[0];
    p->rest = sm_slice_from(before, 1);
    *needs_operand = mark != ')';
    if (mark == ')' || mark == ',' || mark == ':')
        return close_part(p, mark);
    if (mark != '?')
        return sm_compiler_fail(&p->compiler, before.at,
                                mark == '=' ? "write == to compare"
                                            : "expected an operator, such as ==, <, ~, in, && or ||");
    SM_TRY(reduce(p, colon.precedence + 1));
    return wait_for_right(p, &question);
}

static sm_status parse(parser *p)
{
    for (bool needs_operand = true;;) {
        if (needs_operand)
            SM_TRY(read_operand(p));
        skip_spaces(p);
        if (!p->rest.size)
            break;
        SM_TRY(read_operator(p, &needs_operand));
    }
    SM_TRY(reduce(p, 1));
    if (p->waiting.count)
        return sm_compiler_fail(&p->compiler, p->waiting.at[p->waiting.count - 1].at,
                                is_inside(p, QUESTION) ? "this ? has no :" : "this ( is never closed");
    return sm_term_to_truths(&p->compiler, p->terms.at);
}

static void show_fault(sm_slice text, const char *fault, sm_error *error)
{
    enum { BYTES_AROUND = 70 };
    const char *start = fault - text.at > BYTES_AROUND ? fault - BYTES_AROUND : text.at;
    sm_error_point_at(error, sm_slice_head(sm_slice_between(start, sm_slice_end(text)), 2 * BYTES_AROUND),
                      fault);
}

static sm_status compile(sm_compiler compiler, sm_slice text)
{
    parser p = {compiler, .rest = text};
    sm_status status = parse(&p);
    SM_VEC_FINI(&p.terms);
    SM_VEC_FINI(&p.waiting);
    if (status != SM_ERR_ARGUMENT)
        return status;
    /* A suggestion belongs on the first line, and the columns after the caret. */
    sm_error offer = {""};
    if (compiler.table)
        sm_field_explain(compiler.filter->profile, compiler.table, p.compiler.wrong_name, &offer);
    int suggestion = (int)strcspn(offer.message, "\n");
    sm_error_append(compiler.error, "%.*s", suggestion, offer.message);
    show_fault(text, p.compiler.fault ? p.compiler.fault : text.at, compiler.error);
    sm_error_append(compiler.error, "%s", offer.message + suggestion);
    return status;
}

sm_status sm_filter_check_syntax(sm_slice text, sm_error *error)
{
    return compile((sm_compiler){.error = error}, text);
}

sm_status sm_filter_new(const sm_profile *profile, const sm_events *table, sm_slice text,
                        sm_filter_names names, sm_filter **filter, sm_error *error)
{
    *filter = calloc(1, sizeof **filter);
    if (!*filter)
        return SM_ERR_MEMORY;
    (*filter)->profile = profile;
    sm_status status = compile((sm_compiler){*filter, table, names, error, .wrong_name = SM_SLICE("")}, text);
    if (status) {
        sm_filter_free(*filter);
        *filter = NULL;
    }
    return status;
}
