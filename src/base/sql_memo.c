/* A statement's shape is a hash of all that lies between its values. */
#include "base/sql_memo.h"

#include "base/hash.h"

enum { VALUE = 1, DOUBT = 2 };

/* Past one of the second sort, only a parser can tell what is a value. */
static const unsigned char stops[256] = {
    ['0'] = VALUE, ['1'] = VALUE, ['2'] = VALUE, ['3'] = VALUE, ['4'] = VALUE,  ['5'] = VALUE,
    ['6'] = VALUE, ['7'] = VALUE, ['8'] = VALUE, ['9'] = VALUE, ['\''] = VALUE, ['"'] = DOUBT,
    ['`'] = DOUBT, ['['] = DOUBT, ['/'] = DOUBT, ['#'] = DOUBT, ['$'] = DOUBT,  ['-'] = DOUBT};

/* The end of the value that starts here; `at` if it is a digit of a name; NULL if there is any doubt. */
static const char *skip_value(sm_slice sql, const char *at)
{
    const char *end = sm_slice_end(sql);
    if (*at == '\'') {
        const char *closer = memchr(at + 1, '\'', (size_t)(end - at - 1));
        return closer && closer[-1] != '\\' ? closer + 1 : NULL;
    }
    bool is_in_name = at > sql.at && (sm_is_letter(at[-1]) || sm_is_digit(at[-1]) || at[-1] == '_' ||
                                      (unsigned char)at[-1] >= 0x80);
    while (!is_in_name && at < end && sm_is_digit(*at))
        at++;
    return at;
}

static uint64_t shape_of(sm_slice sql, sm_sql_dialect dialect)
{
    uint64_t hash = dialect;
    const char *from = sql.at, *end = sm_slice_end(sql);
    for (const char *at = from, *next; at < end;) {
        while (at + 1 < end && !(stops[(unsigned char)at[0]] | stops[(unsigned char)at[1]]))
            at += 2;
        at += at < end && !stops[(unsigned char)*at];
        if (at == end || stops[(unsigned char)*at] == DOUBT || !(next = skip_value(sql, at)))
            break;
        if (next > at) {
            hash = sm_hash_u64(hash + (*at == '\'')) ^ sm_hash_bytes(from, (size_t)(at - from));
            from = next;
        }
        at = next > at ? next : at + 1;
    }
    return sm_hash_u64(hash + 2) ^ sm_hash_bytes(from, (size_t)(end - from));
}

void sm_sql_memo_add_text(sm_sql_memo *memo, sm_buffer *out, sm_slice sql, sm_sql_dialect dialect)
{
    uint64_t shape = shape_of(sql, dialect);
    size_t slot = shape % SM_SQL_MEMO_SLOTS, start = out->count;
    sm_buffer *text = &memo->texts[slot];
    if (memo->shapes[slot] == shape && text->count) {
        sm_buffer_add(out, sm_buffer_slice(text));
        return;
    }
    sm_add_sql_text(out, sql, dialect);
    memo->is_used = true;
    memo->shapes[slot] = shape;
    text->count = 0;
    sm_buffer_add(text, sm_slice_from(sm_buffer_slice(out), start));
}

void sm_sql_memo_fini(sm_sql_memo *memo)
{
    for (size_t slot = 0; memo->is_used && slot < SM_SQL_MEMO_SLOTS; slot++)
        sm_buffer_fini(&memo->texts[slot]);
    memo->is_used = false;
}
