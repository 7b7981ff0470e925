/* The text of statements, and running them. */
#include "store/clickhouse/database.h"

#include <errno.h>
#include <sys/random.h>

void sm_ch_quote(sm_buffer *sql, sm_slice text)
{
    sm_buffer_char(sql, '\'');
    for (size_t i = 0; i < text.size; i++) {
        char c = text.at[i];
        if (sm_is_digit(c) || sm_is_letter(c) || c == '_')
            sm_buffer_char(sql, c);
        else
            sm_buffer_printf(sql, "\\x%02x", (unsigned char)c);
    }
    sm_buffer_char(sql, '\'');
}

const char *sm_ch_table_name(sm_ch_table table)
{
    static const char *const names[SM_CH_TABLE_COUNT] = {
        [SM_CH_PROFILES] = "profiles", [SM_CH_STACKS] = "stacks", [SM_CH_FRAMES] = "frames",
        [SM_CH_KINDS] = "kinds",       [SM_CH_DROPS] = "drops",   [SM_CH_META] = "meta",
        [SM_CH_EXTRAS] = "extras"};
    return names[table];
}

void sm_ch_sql_local_table(sm_ch *ch, sm_ch_table table)
{
    sm_ch_sql(ch, "`%s`.%s", sm_ch_client_database(ch->client), sm_ch_table_name(table));
}

void sm_ch_sql_table(sm_ch *ch, sm_ch_table table)
{
    sm_ch_sql_local_table(ch, table);
    if (ch->cluster.count)
        sm_ch_sql(ch, "_all");
}

/* An array of literals is one node to the parser, where a list would be one for each id. */
void sm_ch_sql_ids(sm_ch *ch, const uint64_t *ids, size_t count)
{
    sm_ch_sql(ch, "(SELECT toUInt64(arrayJoin([");
    for (size_t i = 0; i < count; i++)
        sm_ch_sql(ch, "%s%" PRIu64, i ? "," : "", ids[i]);
    sm_ch_sql(ch, "])) AS wanted)");
}

void sm_ch_attach(sm_ch *ch, const char *name, const char *structure, const sm_buffer *rows)
{
    for (size_t i = 0; i < ch->attached.count; i++)
        if (strcmp(ch->attached.at[i].name, name) == 0)
            return;
    if (!ch->sql.status)
        ch->sql.status = rows->status;
    if (!ch->sql.status)
        ch->sql.status =
            SM_VEC_PUSH(&ch->attached, (sm_ch_attachment){name, structure, sm_buffer_slice(rows)});
}

static sm_status run(sm_ch *ch, sm_statement statement, sm_error *error)
{
    SM_TRY(ch->sql.status);
    statement.sql = sm_buffer_slice(&ch->sql);
    statement.tables = ch->attached;
    sm_status status = sm_ch_client_run(ch->client, &statement, error);
    ch->server_code = statement.server_code;
    ch->sql.count = ch->attached.count = 0;
    return status;
}

sm_status sm_ch_execute(sm_ch *ch, sm_error *error)
{
    return run(ch, (sm_statement){.rows = SM_SLICE("")}, error);
}

sm_status sm_ch_select(sm_ch *ch, sm_reply *reply, sm_error *error)
{
    sm_ch_sql(ch, " FORMAT RowBinary");
    SM_TRY(run(ch, (sm_statement){.rows = SM_SLICE(""), .reply = &ch->reply}, error));
    *reply = (sm_reply){.rest = sm_buffer_slice(&ch->reply)};
    return SM_OK;
}

sm_status sm_ch_select_number(sm_ch *ch, uint64_t *number, sm_error *error)
{
    sm_reply reply;
    SM_TRY(sm_ch_select(ch, &reply, error));
    *number = reply.rest.size ? sm_reply_u64(&reply) : 0;
    reply.is_bad |= reply.rest.size > 0;
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_insert(sm_ch *ch, sm_ch_table table, const char *columns, sm_buffer *rows, sm_error *error)
{
    if (rows->status || !rows->count)
        return rows->status;
    sm_ch_sql(ch, "INSERT INTO ");
    sm_ch_sql_table(ch, table);
    if (columns)
        sm_ch_sql(ch, " (%s)", columns);
    sm_ch_sql(ch, " FORMAT RowBinary");
    sm_statement statement = {.rows = sm_buffer_slice(rows)};
    rows->count = 0;
    return run(ch, statement, error);
}

sm_status sm_ch_has_table(sm_ch *ch, sm_ch_table table, bool *has, sm_error *error)
{
    uint64_t count;
    sm_ch_sql(ch,
              "SELECT count() FROM system.tables WHERE name = '%s' AND database = ", sm_ch_table_name(table));
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
    SM_TRY(sm_ch_select_number(ch, &count, error));
    *has = count > 0;
    return SM_OK;
}

sm_status sm_ch_check(const sm_ch *ch, const sm_reply *reply, sm_error *error)
{
    if (!reply->is_bad)
        return SM_OK;
    return sm_fail(error, SM_ERR_FORMAT, "%s: the server's reply is not what was asked for",
                   sm_ch_client_name(ch->client));
}

sm_status sm_ch_lacks(const sm_ch *ch, const char *what, uint64_t id, sm_error *error)
{
    return sm_fail(error, SM_ERR_FORMAT,
                   "%s: %s %" PRIu64 " is missing or damaged; if `store drop` was running, try again",
                   sm_ch_client_name(ch->client), what, id);
}

sm_status sm_ch_random(uint32_t *number, sm_error *error)
{
    if (getentropy(number, sizeof *number))
        return sm_fail(error, SM_ERR_IO, "cannot get a random number: %s", strerror(errno));
    return SM_OK;
}

void sm_ch_fini(sm_ch *ch)
{
    sm_ch_client_close(ch->client);
    sm_buffer_fini(&ch->cluster);
    sm_buffer_fini(&ch->sql);
    SM_VEC_FINI(&ch->attached);
    sm_buffer_fini(&ch->reply);
    sm_buffer_fini(&ch->drops);
    sm_buffer_fini(&ch->passing_values);
    SM_DICT_FINI(&ch->sent);
}
