/* Routes, and secrets within text. */
#include "unit.h"

#include "base/secrets.h"

typedef void cleaner(sm_buffer *out, sm_slice text);

/* Each case is a text and its result, which is NULL if that is the same. A result must not change again. */
static void check(cleaner *clean, const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *expected = cases[i][1] ? cases[i][1] : cases[i][0];
        for (int pass = 0; pass < 2; pass++) {
            sm_buffer out = {0};
            clean(&out, sm_slice_of(pass ? expected : cases[i][0]));
            assert_string_equal(sm_buffer_string(&out), expected);
            sm_buffer_fini(&out);
        }
    }
}

static void routes_lose_ids_and_keep_words(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", NULL},
        {"/", NULL},
        {"/blog/top-10-tips-for-html5/v2/getUserByIdAndName/index.php", NULL},
        {"/wiki/Datenschutzgrundverordnung/%E6%97%A5%E6%9C%AC/facade/@ann/", NULL},
        {"https://ann:pw@shop.test", "/"},
        {"//ann:pw@shop.test/a", "/a"},
        {"http://shop.test:80/a;sid=1/b?key=2#c", "/a/b"},
        {"/users/4711/reset/9f86d081884c7d659a2feaa0c55ad015;jsessionid=x", "/users/{id}/reset/{id}"},
        {"/a/550e8400-e29b-41d4-a716-446655440000/a1b2c3d4", "/a/{id}/{id}"},
        {"/a/42.json/2026-03-01/ann@shop.test", "/a/{id}.json/{id}/{id}"},
        {"/a/%34%32/users%2F42/b%3Bc/d%253Fkey%253D1", "/a/{id}/{id}/b/d"},
        {"/t/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.x7KqP2mZ/k3J9xQ2mVb7Lr8TzW1nY", "/t/{id}/{id}"},
        {"/reset&key=1/a", "/reset"},
        {"/a/key=word/b", "/a/key={id}/b"},
        {"GET /a/1?b", "GET /a/{id}"}};
    check(sm_add_route, cases, SM_COUNT(cases));
}

static void text_loses_only_secrets(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"empty? ?f@@YAXXZ operator%= a?b:c", NULL},
        {"{closure:phar:///srv/9f86d081884c7d659a2feaa0c55ad015/a#b;c.php:12}", NULL},
        {"https://cdn.test/12/react@18.2.0/main.9f86d081884c7d65.js", NULL},
        {"webpack://pkg@1.0/a.js", NULL},
        {"RegExp: ^http://(?:www)/?a=b", NULL},
        {"f (https://ann@a.test/b.js?key=1#c:12:5) g", "f (https://a.test/b.js:12:5) g"},
        {"https://a.test/reset/9f86d081884c7d659a2feaa0c55ad015", "https://a.test/reset/{id}"},
        {"postgres://ann:p/a#ss@db:5432/shop?ssl", "postgres://db:5432/shop"},
        {"__script::/a.php?key=1 reset?key=1", "__script::/a.php reset"}};
    check(sm_add_without_secrets, cases, SM_COUNT(cases));
}

static void commands_lose_their_arguments(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"php Job2.php --password x", "php Job2.php"},
                                           {"artisan queue:work", NULL},
                                           {"mysql -psecret", "mysql"},
                                           {"curl https://ann:pw@a.test", "curl"},
                                           {"/index.php?key", "/index.php"}};
    check(sm_add_program, cases, SM_COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(routes_lose_ids_and_keep_words),
                                       cmocka_unit_test(text_loses_only_secrets),
                                       cmocka_unit_test(commands_lose_their_arguments)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
