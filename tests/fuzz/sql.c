/* SQL without its values. The input is tried as a statement, and its parts as the strings and comments of
 * one. Those are full of a letter that the statement lacks, so the result must lack it too. */
#include "base/sql_memo.h"
#include "fuzz.h"

#define MARK 'Z'

enum { MAX_CHANGED = 32 };

typedef struct writing {
    sm_buffer sql;
    sm_sql_dialect dialect;
    bool has_escapes; /* as the server is set */
} writing;

/* Doubles the bytes of `doubled`, puts a backslash before those of `escaped`, and leaves out those of
 * `dropped`. */
static void add_value(writing *w, sm_slice value, const char *doubled, const char *escaped,
                      const char *dropped)
{
    for (size_t i = 0; i < value.size; i++) {
        char c = (char)(sm_is_letter(value.at[i]) ? MARK : value.at[i]);
        if (c && strchr(escaped, c))
            sm_buffer_char(&w->sql, '\\');
        else if (c && strchr(doubled, c))
            sm_buffer_char(&w->sql, c);
        if (!c || !strchr(dropped, c))
            sm_buffer_char(&w->sql, c);
    }
}

static void add_between(writing *w, const char *opener, sm_slice value, const char *doubled,
                        const char *escaped, const char *dropped, const char *closer)
{
    sm_buffer_text(&w->sql, opener);
    add_value(w, value, doubled, escaped, dropped);
    sm_buffer_text(&w->sql, closer);
}

static void add_literal(writing *w, unsigned way, sm_slice value)
{
    bool is_postgres = w->dialect == SM_SQL_POSTGRESQL, is_mysql = w->dialect == SM_SQL_MYSQL;
    const char *escaped = !w->has_escapes ? "" : way & 8 ? "\\'\"" : "\\";
    way %= 8;
    if (way == 1 && !is_postgres)
        add_between(w, "\"", value, "\"", is_mysql ? escaped : "", "", "\"");
    else if (way == 1)
        add_between(w, "E'", value, "", "\\'", "", "'");
    else if (way == 2 && is_postgres)
        add_between(w, "$a$", value, "", "", "", "$a$");
    else if (way == 3)
        add_between(w, is_mysql ? "1 #" : "1 --", value, "", "", is_postgres ? "\r\n" : "\n", "\n");
    else if (way == 4)
        add_between(w, "/* ", value, "", "", "/", " */ 1");
    else if (way == 5 && is_postgres)
        add_between(w, "/* /* ", value, "", "", "/", " */ Z */ 1");
    else
        add_between(w, "'", value, "'", escaped, "", "'");
}

static sm_buffer text_of(sm_slice sql, sm_sql_dialect dialect)
{
    sm_buffer text = {0};
    char *exact = malloc(sql.size + !sql.size); /* so that a read past the end shows */
    sm_add_sql_text(&text, (sm_slice){memcpy(exact, sql.at, sql.size), sql.size}, dialect);
    free(exact);
    FUZZ_CHECK(text.count && text.count <= SM_MAX_SQL_TEXT_BYTES, "%zu bytes", text.count);
    FUZZ_CHECK(!memchr(text.at, '\'', text.count), "a quote is left: %s", sm_buffer_string(&text));
    return text;
}

/* A statement must not get the text of another that was remembered: here, one with other digits and letters.
 */
static void check_memo(sm_slice sql, sm_sql_dialect dialect, sm_slice expected)
{
    sm_sql_memo memo = {0};
    sm_buffer other = {0}, text = {0};
    for (size_t changed = 0; changed < sql.size && changed < MAX_CHANGED; changed++) {
        other.count = text.count = 0;
        sm_buffer_add(&other, sql);
        other.at[changed] = sm_is_digit(sql.at[changed]) ? '7' : 'q';
        sm_sql_memo_add_text(&memo, &text, sm_buffer_slice(&other), dialect);
        text.count = 0;
        sm_sql_memo_add_text(&memo, &text, sql, dialect);
        FUZZ_CHECK(sm_slice_equal(sm_buffer_slice(&text), expected), "after %s, the text is %s",
                   sm_buffer_string(&other), sm_buffer_string(&text));
        sm_sql_memo_fini(&memo);
    }
    sm_buffer_fini(&other);
    sm_buffer_fini(&text);
}

void fuzz_sql(const char *name, sm_slice input)
{
    static const char *const glue[] = {", ", " or b = ", ") and c in (", "||", " when d then "};
    (void)name;
    unsigned choice = input.size ? (unsigned char)*input.at : 0;
    input = sm_slice_from(input, input.size > 0);
    writing w = {.dialect = choice % SM_SQL_DIALECTS};
    w.has_escapes = choice / SM_SQL_DIALECTS % 2 && w.dialect != SM_SQL_SQLITE;
    sm_buffer text = text_of(input, w.dialect);
    check_memo(input, w.dialect, sm_buffer_slice(&text));
    sm_buffer_fini(&text);

    sm_buffer_text(&w.sql, "select a from t where a in (1");
    for (sm_slice part; sm_slice_next(&input, '\xff', &part);) {
        unsigned way = part.size ? (unsigned char)*part.at : 0;
        sm_buffer_text(&w.sql, glue[way / 16 % SM_COUNT(glue)]);
        add_literal(&w, way, sm_slice_from(part, part.size > 0));
    }
    sm_buffer_char(&w.sql, ')');
    text = text_of(sm_buffer_slice(&w.sql), w.dialect);
    FUZZ_CHECK(!memchr(text.at, MARK, text.count), "%s gave %s", sm_buffer_string(&w.sql),
               sm_buffer_string(&text));
    sm_buffer_fini(&text);
    sm_buffer_fini(&w.sql);
}
