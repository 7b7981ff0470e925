/* SQL without its values. */
#include "unit.h"

#include "base/sql_text.h"

/* Each case is a statement and its text. */
static void check(sm_sql_dialect dialect, const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sm_buffer out = {0};
        sm_add_sql_text(&out, sm_slice_of(cases[i][0]), dialect);
        assert_string_equal(sm_buffer_string(&out), cases[i][1]);
        sm_buffer_fini(&out);
    }
}

static void values_go_and_lists_become_one(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"select * from item where id = 42", "select * from item where id = ?"},
        {"  SELECT a.b,\n\tc  FROM t1 ( x ) ; ", "SELECT a.b, c FROM t1 (x)"},
        {"select -1.5e-3, a-1, a - 1, .5 x, 0x1F y, 'it''s' z, x'00' b, :name c, $1 d, ? e",
         "select ?, a-?, a - ?, ? x, ? y, ? z, ? b, ? c, ? d, ? e"},
        {"update t set a = TRUE, b = null where c is null and d is not false",
         "update t set a = ?, b = ? where c is null and d is not false"},
        {"select 1 /* ann's */ from t -- bob's\nlimit 10, 20", "select ? from t limit ?"},
        {"delete from t where id in (1)", "delete from t where id in (?)"},
        {"delete from t where id in (1, -2,'3', NULL)", "delete from t where id in (?)"},
        {"insert into t (a, b) values (1, now()), (2, now()), (3, now()) returning a",
         "insert into t (a, b) values (?, now()) returning a"},
        {"insert into t values(1,'a'),(null,'b')", "insert into t values(?)"},
        {"select a, a from t where (id = 1 or id = 2 OR id = 3) or xid = 4 or id = 5",
         "select a, a from t where (id = ?) or xid = ? or id = ?"},
        {"set a = case id when 1 then 'a' when 2 then 'b' when 3 then 'c' end",
         "set a = case id when ? then ? end"},
        {"select sha256(a) from wp_2_posts, tmp_1699999 where b between 1 and 2",
         "select sha256(a) from wp_2_posts, tmp_? where b between ? and ?"}};
    for (sm_sql_dialect dialect = 0; dialect < SM_SQL_DIALECTS; dialect++)
        check(dialect, cases, SM_COUNT(cases));
}

static void what_cannot_be_parsed_keeps_its_first_word(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"", "?"},
                                           {"'secret", "?"},
                                           {"select 'secret", "select"},
                                           {" /* a */ (SELECT a /* secret", "SELECT"},
                                           {"select (secret", "select"},
                                           {"select secret)", "select"},
                                           {"select 'O'Brien', 'O'Fallon'", "select"},
                                           {"select q'[it's secret']'", "select"},
                                           {"select \\ secret", "select"},
                                           {"select \x01 secret", "select"},
                                           {"averyverylongsecretword '", "?"}};
    for (sm_sql_dialect dialect = 0; dialect < SM_SQL_DIALECTS; dialect++)
        check(dialect, cases, SM_COUNT(cases));
}

static void each_database_has_its_own_quoting(void **state)
{
    (void)state;
    static const char *const mysql[][2] = {
        {"select `a b`, \"secret\" from t where a = 'it\\'s' and b = '\\\\' # secret",
         "select `a b`, ? from t where a = ? and b = ?"},
        {"select _utf8mb4'secret' a, 5--3", "select ? a, ?-?"},
        {"select /*!40001 SQL_NO_CACHE */ a", "select a"},
        {"select /*!40001 'a */ secret' */ a", "select"},
        /* With NO_BACKSLASH_ESCAPES, these are two strings and a comment. */
        {"select 'a\\', ' secret ' -- '\n", "select"}};
    static const char *const postgres[][2] = {
        {"select \"a b\", 'c:\\' x, E'it\\'s' y, $$it's$$ z, $a$ $$ $a$ w",
         "select \"a b\", ? x, ? y, ? z, ? w"},
        {"select a /* b /* c */ secret */ #> d::text", "select a #> d::text"},
        {"select array[$1::int, $2::int, $3::int]", "select array[?::int]"}};
    static const char *const sqlite[][2] = {
        {"select [a b], `c`, 'c:\\' x, $name y", "select [a b], `c`, ? x, ? y"},
        {"select \"u\".\"id\" from \"users\" as \"u\" where name = \"secret\"",
         "select \"u\".\"id\" from \"users\" as \"u\" where name = ?"},
        {"select a is distinct from \"secret\"", "select a is distinct from ?"}};
    static const char *const other[][2] = {{"select $$ secret $$", "select"},
                                           {"select a # secret", "select"}};
    check(SM_SQL_MYSQL, mysql, SM_COUNT(mysql));
    check(SM_SQL_POSTGRESQL, postgres, SM_COUNT(postgres));
    check(SM_SQL_SQLITE, sqlite, SM_COUNT(sqlite));
    check(SM_SQL_OTHER, other, SM_COUNT(other));
}

static void a_long_statement_keeps_both_ends(void **state)
{
    (void)state;
    sm_buffer sql = {0}, out = {0};
    sm_buffer_text(&sql, "select a");
    for (int i = 0; i < 900; i++)
        sm_buffer_printf(&sql, ", c%d", i);
    sm_buffer_text(&sql, " from t where a in (0");
    for (int i = 0; i < 100000; i++)
        sm_buffer_printf(&sql, ", %d", i);
    sm_buffer_char(&sql, ')');
    sm_add_sql_text(&out, sm_buffer_slice(&sql), SM_SQL_MYSQL);
    assert_in_range(out.count, SM_MAX_SQL_TEXT_BYTES - 8, SM_MAX_SQL_TEXT_BYTES);
    assert_true(sm_slice_starts(sm_buffer_slice(&out), "select a, c0, c1"));
    assert_true(sm_slice_ends(sm_buffer_slice(&out), "c899 from t where a in (?)"));
    sm_buffer_fini(&sql);
    sm_buffer_fini(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_go_and_lists_become_one),
                                       cmocka_unit_test(what_cannot_be_parsed_keeps_its_first_word),
                                       cmocka_unit_test(each_database_has_its_own_quoting),
                                       cmocka_unit_test(a_long_statement_keeps_both_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
