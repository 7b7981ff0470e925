/* Reading numbers with units, strings and names. */
#include "filter/words.h"

#include "base/number.h"

typedef struct unit {
    const char *name;
    int64_t factor;
    bool is_time;
} unit;

static const unit units[] = {{"", 1, false},
                             {"ns", 1, true},
                             {"us", 1000, true},
                             {"\xc2\xb5s", 1000, true},
                             {"ms", 1000000, true},
                             {"s", 1000000000, true},
                             {"min", 60000000000, true},
                             {"h", 3600000000000, true},
                             {"B", 1, false},
                             {"KiB", 1 << 10, false},
                             {"MiB", 1 << 20, false},
                             {"GiB", 1 << 30, false},
                             {"TiB", INT64_C(1) << 40, false},
                             {"kB", 1000, false},
                             {"MB", 1000000, false},
                             {"GB", 1000000000, false}};

static sm_slice take_word(sm_slice *rest)
{
    size_t size = 0;
    while (size < rest->size && sm_is_name_byte(rest->at[size]))
        size++;
    sm_slice word = sm_slice_head(*rest, size);
    *rest = sm_slice_from(*rest, size);
    return word;
}

static sm_status scale(sm_compiler *c, sm_slice digits, const unit *u, sm_term *term)
{
    /* A time is shifted before it is rounded, so that 1.000000001s keeps its nanosecond. */
    int shift = 0;
    int64_t factor = u->factor;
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
    term->unit_ns = u->is_time;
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
    for (const unit *u = units; u < units + SM_COUNT(units) && word.at == term->at; u++) {
        if (sm_slice_is(sm_slice_from(word, size), u->name))
            return scale(c, sm_slice_head(word, size), u, term);
    }
    return sm_compiler_fail(
        c, term->at,
        "expected a number; the units are ns, us, ms, s, min, h, B, KiB, MiB, GiB, TiB, kB, MB and GB");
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

sm_status sm_term_read(sm_compiler *c, sm_slice *rest, sm_term *term)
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
