/* The target for the filter language, and for a store's terms and times. The first byte of an input chooses
 * among them, and the rest is the text. */
#include "filter/filter.h"
#include "fuzz.h"
#include "store/terms.h"
#include "store/times.h"

enum { FIXTURES_WITH_EVENTS = 3, TERMS = FIXTURES_WITH_EVENTS, TIME, CHOICES };
enum { MAX_ROWS = 64, NOW_S = 1772366400 };

/* Whether a row passes cannot depend on the rows that it is tested with. */
static void check_rows(sm_filter *filter, const sm_events *table)
{
    sm_error error = {""};
    sm_u32_vec all = {0}, again = {0};
    uint32_t count = table->count < MAX_ROWS ? table->count : MAX_ROWS;
    if (fuzz_succeeded(sm_filter_run(filter, table, NULL, count, 1, &all, &error), &error, "filtering") &&
        all.count) {
        FUZZ_CHECK(!sm_filter_run(filter, table, all.at, (uint32_t)all.count, 1, &again, &error) &&
                       again.count == all.count,
                   "of %zu rows that passed, %zu pass again", all.count, again.count);
    }
    SM_VEC_FINI(&all);
    SM_VEC_FINI(&again);
}

static void try_filter(const sm_profile *profile, sm_slice text, sm_filter_names names)
{
    sm_error syntax_error = {""}, error = {""};
    bool is_valid = fuzz_succeeded(sm_filter_check_syntax(text, &syntax_error), &syntax_error, "parsing");
    sm_filter *filter = NULL;
    const sm_events *table = profile->tables.at;
    if (fuzz_succeeded(sm_filter_new(profile, table, text, names, &filter, &error), &error, "compiling")) {
        FUZZ_CHECK(is_valid, "a filter compiles, but its syntax is refused: %s", syntax_error.message);
        check_rows(filter, table);
        sm_filter_free(filter);
    }
}

static bool is_stored_time(int64_t time_s)
{
    return time_s >= 0 && time_s <= SM_STORE_END_S;
}

static void try_terms(sm_slice text)
{
    sm_error error = {""};
    sm_store_filter filter = SM_STORE_EVERYTHING;
    if (fuzz_succeeded(sm_store_filter_narrow(&filter, text, NOW_S, &error), &error, "narrowing")) {
        FUZZ_CHECK(is_stored_time(filter.since_s) && is_stored_time(filter.until_s),
                   "a time is out of range");
        bool *passing;
        fuzz_succeeded(sm_store_filter_label_sets(&filter, fuzz_fixture(1), &passing, &error), &error,
                       "testing labels");
        free(passing);
    }
    sm_store_filter_fini(&filter);
}

static void try_time(sm_slice text)
{
    sm_error error = {""};
    int64_t time_s, again_s;
    if (!fuzz_succeeded(sm_time_parse(text, NOW_S, &time_s, &error), &error, "reading a time"))
        return;
    FUZZ_CHECK(is_stored_time(time_s), "the time is out of range");
    sm_buffer printed = {0};
    sm_time_print(&printed, time_s);
    FUZZ_CHECK(!sm_time_parse(sm_buffer_slice(&printed), NOW_S, &again_s, &error) && again_s == time_s,
               "%s does not read back", sm_buffer_string(&printed));
    sm_buffer_fini(&printed);
}

void fuzz_filter(const char *name, sm_slice input)
{
    (void)name;
    /* Neither an argument nor a parameter can hold a NUL. */
    if (!input.size || memchr(input.at, '\0', input.size))
        return;
    unsigned number = (unsigned char)(input.at[0] - '0'), choice = number % CHOICES;
    sm_slice text = sm_slice_from(input, 1);
    if (choice == TERMS)
        try_terms(text);
    else if (choice == TIME)
        try_time(text);
    else
        try_filter(fuzz_fixture(choice), text,
                   number < CHOICES ? SM_NAMES_MUST_EXIST : SM_NAMES_MAY_BE_LABELS);
}
