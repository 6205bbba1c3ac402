#include "report/statement.h"

#include "report/statement.sql.h"

static int allow_only_reading(void *context, int action, const char *first, const char *second, const char *database,
                              const char *view)
{
    static const char *const harmless_pragmas[] = {"table_info", "table_xinfo",     "table_list", "index_list",
                                                   "index_info", "integrity_check", "quick_check"};
    (void)context;
    (void)database;
    (void)view;
    if (action == SQLITE_PRAGMA) {
        for (size_t i = 0; i < COUNT_OF(harmless_pragmas); i++)
            if (strcasecmp(first, harmless_pragmas[i]) == 0)
                return SQLITE_OK;
        return second ? SQLITE_DENY : SQLITE_OK;
    }
    /* Writes are left to sqlite3_stmt_readonly, because connecting a virtual table looks like one here. */
    bool reaches_out = action == SQLITE_ATTACH || action == SQLITE_DETACH || action == SQLITE_TRANSACTION ||
                       action == SQLITE_SAVEPOINT ||
                       (action == SQLITE_FUNCTION &&
                        (strcasecmp(second, "load_extension") == 0 || strcasecmp(second, "fts3_tokenizer") == 0));
    return reaches_out ? SQLITE_DENY : SQLITE_OK;
}

/* SQLite 3.34 cannot say where an error is, but its messages end with, or quote, the word that it stumbled on. */
static const char *place_of_error(const char *statement, const char *message)
{
    struct slice word = slice_of(message);
    if (take_word(&word, "near \""))
        word = take_until(&word, '"');
    else
        word = slice_of(strstr(message, ": ") ? strstr(message, ": ") + 2 : "");
    const char *first_code = NULL;
    for (struct slice rest = slice_of(statement); rest.length;) {
        struct slice line = slice_trim(take_until(&rest, '\n'));
        if (slice_find(line, "--"))
            line = slice_between(line.data, slice_find(line, "--"));
        first_code = first_code || !line.length ? first_code : line.data;
        if (word.length && memmem(line.data, line.length, word.data, word.length))
            return line.data;
    }
    return first_code ? first_code : statement;
}

static bool explain(struct store *store, const char *path, const char *text, const char *statement, struct error *error)
{
    struct buffer message = {0};
    if (path) {
        int line = 1;
        for (const char *at = text, *place = place_of_error(statement, error->message); at < place; at++)
            line += *at == '\n';
        buffer_format(&message, "%s:%d: ", path, line);
    }
    buffer_add_text(&message, error->message);
    if (strstr(error->message, "no such table"))
        buffer_add_text(&message, "; the views are jobs, steps, tres and usage_daily");
    if (strstr(error->message, "no such column"))
        for (sqlite3_stmt *row = db_query(&store->db, sql_public_columns, "t", statement); db_next(&store->db, row);)
            buffer_format(&message, "; there is %s", db_text(row, 0));
    fail(error, "%s", buffer_text(&message));
    buffer_release(&message);
    return false;
}

bool statement_prepare(struct store *store, const char *path, const char *text, const char **rest,
                       sqlite3_stmt **statement, struct error *error)
{
    sqlite3 *handle = store->db.handle;
    const char *begin = *rest;
    sqlite3_set_authorizer(handle, allow_only_reading, NULL);
    int result = sqlite3_prepare_v2(handle, begin, -1, statement, rest);
    sqlite3_set_authorizer(handle, NULL, NULL);
    bool writes = result == SQLITE_AUTH || (*statement && !sqlite3_stmt_readonly(*statement));
    if (result != SQLITE_OK && result != SQLITE_ERROR && !writes)
        db_fail(&store->db);
    if (result != SQLITE_OK || writes)
        fail(error, "%s",
             writes ? "SQL here is read-only: it may not change or attach anything" : sqlite3_errmsg(handle));
    if (result == SQLITE_OK && !writes)
        return true;
    sqlite3_finalize(*statement);
    *statement = NULL;
    return explain(store, path, text, begin, error);
}

struct value statement_value(sqlite3_stmt *row, int column)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (struct value){VALUE_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return real_value(sqlite3_value_double(value));
    case SQLITE_NULL:
        return NULL_VALUE;
    default:
        return (struct value){VALUE_TEXT, .text = db_bytes(row, column)};
    }
}

static bool read_rows(struct store *store, sqlite3_stmt *statement, struct table *table, struct error *error)
{
    int count = sqlite3_column_count(statement), result;
    struct value *values = allocate((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        table_add_column(table, sqlite3_column_name(statement, i), UNIT_NONE);
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < count; i++)
            values[i] = statement_value(statement, i);
        table_add_row(table, values);
    }
    free(values);
    return result == SQLITE_DONE || fail(error, "%s", sqlite3_errmsg(store->db.handle));
}

bool statement_query(struct store *store, const char *sql, struct table *table, struct error *error)
{
    sqlite3_stmt *statement = NULL, *second = NULL;
    const char *rest = sql;
    bool done = statement_prepare(store, NULL, sql, &rest, &statement, error) &&
                statement_prepare(store, NULL, sql, &rest, &second, error);
    if (done && (!statement || second))
        done = fail(error, "give one SQL statement, such as: SELECT * FROM jobs LIMIT 10");
    done = done && read_rows(store, statement, table, error);
    sqlite3_finalize(statement);
    sqlite3_finalize(second);
    return done;
}
