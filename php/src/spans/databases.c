/* `[sql]`: PDO, mysqli, pgsql and SQLite3. */
#include "base/sql_memo.h"
#include "object_notes.h"
#include "span.h"
#include "spans.h"

#if __has_include(<ext/pdo/php_pdo_driver.h>)
#include <ext/pdo/php_pdo_driver.h>
#define HAS_PDO
#endif

/* A statement's own note is its SQL. A connection's is the query whose results are yet to be fetched, and its
 * named notes are PostgreSQL's prepared statements. */
#define OWN SM_SLICE("")

/* The connection of a pgsql function that is given none: the last that was opened. */
ZEND_TLS sm_object_ref default_link;
ZEND_TLS sm_sql_memo memo;

static void name_query(sm_slice sql, int dialect)
{
    sm_sql_memo_add_text(&memo, sm_span_name(SM_SPAN_SQL), sql, (sm_sql_dialect)dialect);
}

static void run(const sm_wrapped *wrapped, sm_slice sql, int dialect, INTERNAL_FUNCTION_PARAMETERS)
{
    if (sm_spans_are_on()) {
        name_query(sql, dialect);
        sm_span_around(SM_SPAN_CALL, wrapped->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
}

/* The connection or statement that a call is about, and the arguments that follow it. */
typedef struct subject {
    zend_object *object;
    uint32_t first;
} subject;

static subject subject_of(const sm_wrapped *wrapped, zend_execute_data *call)
{
    zend_object *object = sm_object_of(sm_argument(call, 0));
    if (object || wrapped->wrapper->variant != SM_SQL_POSTGRESQL)
        return (subject){object, 1};
    return (subject){sm_object_is_alive(default_link) ? default_link.object : NULL, 0};
}

/* A query builder can stand for its text. The built-in would convert it in just this way, and once. False if
 * that throws. */
static bool convert_query(zend_execute_data *call, uint32_t position, sm_slice *sql)
{
    zval *query = sm_argument(call, position);
    zend_string *unused;
    if (Z_TYPE_P(query) == IS_OBJECT && !zend_parse_arg_str(query, &unused, false, position) && EG(exception))
        return false;
    *sql = sm_text_of(query);
    return true;
}

static void query(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_slice sql;
    if (!sm_spans_are_on())
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    else if (convert_query(execute_data, subject_of(wrapped, execute_data).first, &sql))
        run(wrapped, sql, wrapped->wrapper->variant, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* Its results are fetched by another call. */
static void send_query(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    query(wrapped, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    sm_object_note_set(subject_of(wrapped, execute_data).object, OWN,
                       sm_text_of(sm_argument(execute_data, 1)));
}

/* A third argument can ask for that. */
static void query_or_send(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    (Z_TYPE_P(sm_argument(execute_data, 2)) == IS_NULL ? query : send_query)(
        wrapped, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void wait_for_results(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_slice sql = sm_spans_are_on() ? sm_object_note(subject_of(wrapped, execute_data).object, OWN) : OWN;
    if (sql.size) {
        name_query(sql, wrapped->wrapper->variant);
        sm_span_around(SM_SPAN_TIMED, wrapped->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
}

/* The driver writes the statement, which is the row's text. */
static void run_own(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    run(wrapped, sm_slice_of(wrapped->wrapper->text), SM_SQL_OTHER, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* The same, and then the name of a table. */
static void run_on_table(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    char sql[128];
    snprintf(sql, sizeof sql, "%s %s", wrapped->wrapper->text, sm_text_of(sm_argument(execute_data, 1)).at);
    run(wrapped, sm_slice_of(sql), SM_SQL_POSTGRESQL, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* The statement is the result, or else the call's own object. Its SQL, if any, is the last argument. */
static void prepare(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (Z_TYPE_P(return_value) == IS_FALSE || EG(exception))
        return;
    zend_object *made = sm_object_of(return_value);
    zval *sql = ZEND_NUM_ARGS() ? ZEND_CALL_ARG(execute_data, ZEND_NUM_ARGS()) : &EG(uninitialized_zval);
    sm_object_note_set(made ? made : sm_object_of(sm_argument(execute_data, 0)), OWN, sm_text_of(sql));
}

static void execute(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_slice sql = sm_spans_are_on() ? sm_object_note(subject_of(wrapped, execute_data).object, OWN) : OWN;
    run(wrapped, sql, wrapped->wrapper->variant, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void connect_to_postgres(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (sm_object_of(return_value) && sm_request_may_be_sampled())
        default_link = sm_object_ref_of(Z_OBJ_P(return_value));
}

/* The unnamed statement is not the connection's own note. */
static sm_slice name_of_statement(zend_execute_data *call, subject link)
{
    sm_slice name = sm_text_of(sm_argument(call, link.first));
    return name.size ? name : SM_SLICE("\0");
}

static void prepare_named(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (Z_TYPE_P(return_value) == IS_FALSE || EG(exception))
        return;
    subject link = subject_of(wrapped, execute_data);
    sm_object_note_set(link.object, OWN, OWN);
    sm_object_note_set(link.object, name_of_statement(execute_data, link),
                       sm_text_of(sm_argument(execute_data, link.first + 1)));
}

/* It may have been prepared by SQL, or by an earlier request on a persistent connection. */
static sm_slice find_named(const sm_wrapped *wrapped, zend_execute_data *call)
{
    subject link = subject_of(wrapped, call);
    sm_slice sql = sm_object_note(link.object, name_of_statement(call, link));
    return sql.size ? sql : SM_SLICE("EXECUTE ?");
}

static void execute_named(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    run(wrapped, sm_spans_are_on() ? find_named(wrapped, execute_data) : OWN, SM_SQL_POSTGRESQL,
        INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void send_named(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    execute_named(wrapped, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    sm_buffer sql = {0};
    sm_buffer_add(&sql, sm_spans_are_on() ? find_named(wrapped, execute_data) : OWN);
    sm_object_note_set(subject_of(wrapped, execute_data).object, OWN, sm_buffer_slice(&sql));
    sm_buffer_fini(&sql);
}

#ifdef HAS_PDO
static sm_sql_dialect dialect_of(const pdo_dbh_t *connection)
{
    sm_slice driver = sm_slice_of(connection && connection->driver ? connection->driver->driver_name : "");
    return sm_slice_is(driver, "mysql")    ? SM_SQL_MYSQL
           : sm_slice_is(driver, "pgsql")  ? SM_SQL_POSTGRESQL
           : sm_slice_is(driver, "sqlite") ? SM_SQL_SQLITE
                                           : SM_SQL_OTHER;
}

static void query_pdo(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    sm_slice sql;
    if (!sm_spans_are_on())
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    else if (convert_query(execute_data, 1, &sql))
        run(wrapped, sql, dialect_of(Z_PDO_DBH_P(ZEND_THIS)), INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void execute_pdo(const sm_wrapped *wrapped, INTERNAL_FUNCTION_PARAMETERS)
{
    const pdo_stmt_t *statement = Z_PDO_STMT_P(ZEND_THIS);
    const zend_string *sql = statement->query_string;
    if (sm_spans_are_on() && sql)
        run(wrapped, (sm_slice){ZSTR_VAL(sql), ZSTR_LEN(sql)}, dialect_of(statement->dbh),
            INTERNAL_FUNCTION_PARAM_PASSTHRU);
    else
        wrapped->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}
#endif

#define MYSQL .variant = SM_SQL_MYSQL
#define POSTGRESQL .variant = SM_SQL_POSTGRESQL
#define SQLITE .variant = SM_SQL_SQLITE

static const sm_wrapper wrappers[] = {
#ifdef HAS_PDO
    {"pdo::query pdo::exec", .call = query_pdo},
    {"pdostatement::execute", .call = execute_pdo},
#endif
    {"pdo::begintransaction", run_own, .text = "BEGIN"},
    {"pdo::commit mysqli::commit mysqli_commit", run_own, .text = "COMMIT"},
    {"pdo::rollback mysqli::rollback mysqli_rollback", run_own, .text = "ROLLBACK"},

    {"mysqli::query mysqli_query", query_or_send, MYSQL},
    {"mysqli::execute_query mysqli_execute_query", query, MYSQL},
    {"mysqli::real_query mysqli_real_query mysqli::multi_query mysqli_multi_query", send_query, MYSQL},
    {"mysqli::prepare mysqli_prepare mysqli_stmt::prepare mysqli_stmt_prepare mysqli_stmt::__construct "
     "mysqli::stmt_init mysqli_stmt_init",
     prepare, MYSQL},
    {"mysqli_stmt::execute mysqli_stmt_execute mysqli_execute", execute, MYSQL},
    {"mysqli::store_result mysqli_store_result mysqli::next_result mysqli_next_result "
     "mysqli::reap_async_query "
     "mysqli_reap_async_query mysqli_stmt::get_result mysqli_stmt_get_result mysqli_stmt::store_result "
     "mysqli_stmt_store_result",
     wait_for_results, MYSQL},
    {"mysqli::begin_transaction mysqli_begin_transaction", run_own, .text = "START TRANSACTION"},
    {"mysqli::autocommit mysqli_autocommit", run_own, .text = "SET AUTOCOMMIT=?"},
    {"mysqli::set_charset mysqli_set_charset", run_own, .text = "SET NAMES ?"},
    {"mysqli::savepoint mysqli_savepoint", run_own, .text = "SAVEPOINT ?"},
    {"mysqli::release_savepoint mysqli_release_savepoint", run_own, .text = "RELEASE SAVEPOINT ?"},

    {"pg_connect pg_pconnect", connect_to_postgres, POSTGRESQL},
    {"pg_query pg_exec pg_query_params", query, POSTGRESQL},
    {"pg_send_query pg_send_query_params", send_query, POSTGRESQL},
    {"pg_prepare pg_send_prepare", prepare_named, POSTGRESQL},
    {"pg_execute", execute_named, POSTGRESQL},
    {"pg_send_execute", send_named, POSTGRESQL},
    {"pg_get_result", wait_for_results, POSTGRESQL},
    {"pg_insert", run_on_table, .text = "INSERT INTO"},
    {"pg_update", run_on_table, .text = "UPDATE"},
    {"pg_delete", run_on_table, .text = "DELETE FROM"},
    {"pg_select", run_on_table, .text = "SELECT * FROM"},
    {"pg_copy_from pg_copy_to", run_on_table, .text = "COPY"},

    {"sqlite3::query sqlite3::querysingle sqlite3::exec", query, SQLITE},
    {"sqlite3::prepare", prepare, SQLITE},
    {"sqlite3stmt::execute", execute, SQLITE}};

void sm_databases_wrap(void)
{
    sm_wrap(wrappers, SM_COUNT(wrappers));
}

void sm_databases_end_request(void)
{
    default_link.object = NULL;
    sm_sql_memo_fini(&memo);
}
