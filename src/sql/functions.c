/* The SQL functions that we add: label(LABELS_ID, KEY), and what lies behind the REGEXP operator. */
#include "filter/pattern.h"
#include "sql/catalog.h"

static sm_slice text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? (sm_slice){text, (size_t)sqlite3_value_bytes(value)} : SM_SLICE("");
}

static void label(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    const sm_profile *profile = ((const sm_sql_catalog *)sqlite3_user_data(result))->profile;
    int64_t set = sqlite3_value_int64(arguments[0]);
    if (set <= 0 || set >= profile->labels.count)
        return;
    const sm_label *found =
        sm_profile_find_label(profile, (sm_labels_id){(uint32_t)set}, text_of(arguments[1]));
    if (!found)
        return;
    sm_slice text = sm_profile_text(profile, found->text);
    if (found->text.row)
        sqlite3_result_text64(result, text.at, text.size, SQLITE_STATIC, SQLITE_UTF8);
    else
        sqlite3_result_int64(result, found->number);
}

static void free_regex(void *regex)
{
    sm_pattern_free(regex);
}

static void regexp(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL || sqlite3_value_type(arguments[1]) == SQLITE_NULL)
        return;
    sm_pattern *kept = sqlite3_get_auxdata(result, 0), *regex = kept;
    sm_error error;
    error.message[0] = '\0';
    bool found = false;
    sm_status status = kept ? SM_OK : sm_pattern_new(text_of(arguments[0]), &regex);
    if (!status) {
        status = kept ? SM_OK : sm_pattern_check(regex, &error);
        status = status ? status : sm_pattern_match(regex, text_of(arguments[1]), &found, &error);
        if (!kept)
            sqlite3_set_auxdata(result, 0, regex, free_regex);
    }
    if (status)
        sqlite3_result_error(result, sm_error_text(&error, status), -1);
    else
        sqlite3_result_int(result, found);
}

sm_status sm_sql_add_functions(sm_sql_catalog *catalog)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    bool failed = sqlite3_create_function(catalog->db, "label", 2, flags, catalog, label, NULL, NULL) ||
                  sqlite3_create_function(catalog->db, "regexp", 2, flags, NULL, regexp, NULL, NULL);
    return failed ? SM_ERR_MEMORY : SM_OK;
}
