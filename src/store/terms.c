/* The part of the filter language that a store can answer from its index, and a shorthand for it. */
#include "store/terms.h"

#include "store/times.h"

typedef struct narrowing {
    sm_store_filter *filter;
    int64_t now_s;
    sm_error *error;
} narrowing;

/* The first of `stops` that is in neither quotes nor brackets, or the end. */
static const char *find_outside(sm_slice text, const char *stops)
{
    int closing = 0;
    bool in_brackets = false;
    for (const char *at = text.at; at < sm_slice_end(text); at++) {
        if (closing)
            closing = *at == closing ? 0 : closing;
        else if (!in_brackets && *at && strchr(stops, *at))
            return at;
        else if (*at == '"' || *at == '\'' || *at == '`')
            closing = (unsigned char)*at;
        else
            in_brackets = *at == '(' || (in_brackets && *at != ')');
    }
    return sm_slice_end(text);
}

static bool take_piece(sm_slice *rest, const char *separators, sm_slice *piece)
{
    if (!rest->at)
        return false;
    const char *end = find_outside(*rest, separators);
    *piece = sm_slice_trim(sm_slice_between(rest->at, end));
    *rest = sm_slice_between(end, sm_slice_end(*rest));
    if (!rest->size)
        rest->at = NULL;
    else if (!sm_slice_skip(rest, "&&"))
        *rest = sm_slice_from(*rest, 1);
    return true;
}

static sm_slice unquoted(sm_slice text)
{
    text = sm_slice_trim(text);
    bool is_quoted =
        text.size >= 2 && text.at[0] && strchr("\"'`", text.at[0]) && text.at[text.size - 1] == text.at[0];
    return is_quoted ? (sm_slice){text.at + 1, text.size - 2} : text;
}

static sm_status fail_term(const narrowing *n, sm_slice term)
{
    return sm_fail(n->error, SM_ERR_ARGUMENT,
                   "'%.*s' is neither a label, such as version=2, nor a time range, such as 4h..2h or 2h..",
                   SM_SLICE_ARGS(term));
}

static sm_status narrow_times(const narrowing *n, sm_slice since, sm_slice until, int64_t shift_s)
{
    int64_t since_s = 0, until_s = SM_STORE_END_S;
    if (since.size)
        SM_TRY(sm_time_parse(since, n->now_s, &since_s, n->error));
    if (until.size)
        SM_TRY(sm_time_parse(until, n->now_s, &until_s, n->error));
    if (since_s >= until_s)
        return sm_fail(n->error, SM_ERR_ARGUMENT, "in a range the earlier time must come first");
    since_s += since.size ? shift_s : 0;
    until_s += until.size ? shift_s : 0;
    n->filter->since_s = since_s > n->filter->since_s ? since_s : n->filter->since_s;
    n->filter->until_s = until_s < n->filter->until_s ? until_s : n->filter->until_s;
    return SM_OK;
}

static sm_status add_test(const narrowing *n, sm_slice term, sm_slice key, sm_slice value, sm_slice sign)
{
    key = sm_slice_trim(key);
    sm_slice_skip(&key, "label.");
    sm_label_test test = {unquoted(key), unquoted(value), sm_slice_starts(sign, "!"),
                          sm_slice_ends(sign, "~")};
    return test.key.size && test.value.size ? sm_store_filter_add(n->filter, test, n->error)
                                            : fail_term(n, term);
}

static sm_status narrow_by_list(const narrowing *n, sm_slice term, const char *bracket)
{
    sm_slice key = sm_slice_trim(sm_slice_between(term.at, bracket));
    if (!sm_slice_ends(key, " in") || !sm_slice_ends(term, ")"))
        return fail_term(n, term);
    key.size -= strlen(" in");
    for (sm_slice values = sm_slice_between(bracket + 1, sm_slice_end(term) - 1), value;
         take_piece(&values, ",", &value);)
        SM_TRY(add_test(n, term, key, value, SM_SLICE("=")));
    return SM_OK;
}

static sm_status narrow(const narrowing *n, sm_slice term)
{
    const char *sign = find_outside(term, "=!<>~("), *dots = sm_slice_find(term, "..");
    sm_slice name = sm_slice_trim(sm_slice_between(term.at, sign)),
             rest = sm_slice_between(sign, sm_slice_end(term));
    if (find_outside(term, "|") != sm_slice_end(term) || (!rest.size && !dots))
        return fail_term(n, term);
    if (!rest.size)
        return narrow_times(n, unquoted(sm_slice_between(term.at, dots)),
                            unquoted(sm_slice_between(dots + 2, sign)), 0);
    if (*sign == '(')
        return narrow_by_list(n, term, sign);
    static const char *const label_signs[] = {"==", "=", "!=", "~", "!~"};
    for (size_t i = 0; i < SM_COUNT(label_signs); i++) {
        if (sm_slice_skip(&rest, label_signs[i]))
            return add_test(n, term, name, rest, sm_slice_of(label_signs[i]));
    }
    if (!(sm_slice_is(name, "ts") || sm_slice_is(name, "time")) ||
        !(sm_slice_skip(&rest, "<") || sm_slice_skip(&rest, ">")))
        return fail_term(n, term);
    bool includes = sm_slice_skip(&rest, "=");
    sm_slice time = unquoted(rest);
    if (!time.size)
        return fail_term(n, term);
    return *sign == '<' ? narrow_times(n, SM_SLICE(""), time, includes)
                        : narrow_times(n, time, SM_SLICE(""), !includes);
}

sm_status sm_store_filter_narrow(sm_store_filter *filter, sm_slice text, int64_t now_s, sm_error *error)
{
    for (sm_slice term; take_piece(&text, ",&", &term);)
        SM_TRY(narrow(&(narrowing){filter, now_s, error}, term));
    filter->since_s = filter->since_s < SM_STORE_END_S ? filter->since_s : SM_STORE_END_S;
    return SM_OK;
}
