/* Reading numbers with units, strings and names. */
#include "filter/words.h"

#include "base/number.h"
#include "model/units.h"

static sm_slice take_word(sm_slice *rest)
{
    size_t size = 0;
    while (size < rest->size && sm_is_name_byte(rest->at[size]))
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
