#include "report/sql/sandbox.h"

#include "report/sql/sandbox.sql.h"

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

static bool is_in_name(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

/* Whether the word is in the line, other than as a part of a longer name. */
static bool has_word(struct slice line, struct slice word)
{
    for (size_t i = 0; word.length && i + word.length <= line.length; i++) {
        const char *at = line.data + i, *end = at + word.length;
        bool runs_on = (i && is_in_name(at[-1]) && is_in_name(*at)) ||
                       (end < slice_end(line) && is_in_name(end[-1]) && is_in_name(*end));
        if (!runs_on && memcmp(at, word.data, word.length) == 0)
            return true;
    }
    return false;
}

/* The first line of code that has the word, else the first of all. */
static const char *place_of_word(const char *statement, struct slice word)
{
    const char *first_code = NULL;
    for (struct slice rest = slice_of(statement); rest.length;) {
        struct slice line = slice_trim(take_until(&rest, '\n'));
        if (slice_find(line, "--"))
            line = slice_between(line.data, slice_find(line, "--"));
        first_code = first_code || !line.length ? first_code : line.data;
        if (has_word(line, word))
            return line.data;
    }
    return first_code ? first_code : statement;
}

/* SQLite 3.34 cannot say where an error is, but its messages end with the name that it stumbled on. */
static const char *place_of_error(const char *statement, const char *message)
{
    return place_of_word(statement, slice_of(strstr(message, ": ") ? strstr(message, ": ") + 2 : ""));
}

static int line_of(const char *text, const char *place)
{
    int line = 1;
    for (const char *at = text; at < place; at++)
        line += *at == '\n';
    return line;
}

int sandbox_line(const char *text, sqlite3_stmt *statement, const char *word)
{
    const char *begin = strstr(text, sqlite3_sql(statement));
    return line_of(text, place_of_word(begin ? begin : text, slice_of(word)));
}

/* A word in a syntax error may occur earlier too. The error is in the first line by whose end it shows. */
static const char *place_of_syntax_error(sqlite3 *handle, const char *statement, const char *message)
{
    for (struct slice rest = slice_of(statement); rest.length;) {
        struct slice line = take_until(&rest, '\n');
        sqlite3_stmt *part;
        sqlite3_prepare_v2(handle, statement, (int)(slice_end(line) - statement), &part, NULL);
        bool shows = strcmp(sqlite3_errmsg(handle), message) == 0;
        sqlite3_finalize(part);
        if (shows)
            return line.data;
    }
    return statement;
}

static bool explain(struct store *store, const char *path, const char *text, const char *statement, struct error *error)
{
    struct slice cause = slice_of(error->message);
    struct buffer message = {0};
    if (path) {
        const char *place = slice_find(cause, ": syntax error")
                                ? place_of_syntax_error(store->db.handle, statement, error->message)
                                : place_of_error(statement, error->message);
        buffer_format(&message, "%s:%d: ", path, line_of(text, place));
    }
    buffer_add(&message, cause);
    if (slice_find(cause, "no such table"))
        buffer_add_text(&message, "; the views are jobs, steps, tres and usage_daily");
    if (slice_find(cause, "no such column"))
        for (sqlite3_stmt *row = db_query(&store->db, sql_public_columns, "t", statement); db_next(&store->db, row);)
            buffer_format(&message, "; there is %s", db_text(row, 0));
    fail(error, "%s", buffer_text(&message));
    buffer_release(&message);
    return false;
}

bool sandbox_prepare(struct store *store, const char *path, const char *text, const char **rest,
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

bool sandbox_wrap(struct store *store, const char *path, sqlite3_stmt *inner, const char *clauses,
                  sqlite3_stmt **statement, struct error *error)
{
    struct slice sql = slice_of(sqlite3_sql(inner));
    sql.length -= sql.length && sql.data[sql.length - 1] == ';';
    char *text = format_text("SELECT * FROM (%.*s\n) %s", SLICE(sql), clauses);
    bool prepared = sandbox_prepare(store, path, text, &(const char *){text}, statement, error);
    free(text);
    return prepared;
}

static bool read_rows(struct store *store, sqlite3_stmt *statement, struct table *table, struct error *error)
{
    int count = sqlite3_column_count(statement), result;
    struct value *values = allocate((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        table_add_column(table, sqlite3_column_name(statement, i), UNIT_NONE);
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < count; i++)
            values[i] = value_of_column(statement, i);
        table_add_row(table, values);
    }
    free(values);
    return result == SQLITE_DONE || fail(error, "%s", sqlite3_errmsg(store->db.handle));
}

bool sandbox_query(struct store *store, const char *sql, struct table *table, struct error *error)
{
    sqlite3_stmt *statement = NULL, *second = NULL;
    const char *rest = sql;
    bool done = sandbox_prepare(store, NULL, sql, &rest, &statement, error) &&
                sandbox_prepare(store, NULL, sql, &rest, &second, error);
    if (done && (!statement || second))
        done = fail(error, "give one SQL statement, such as: SELECT * FROM jobs LIMIT 10");
    done = done && read_rows(store, statement, table, error);
    sqlite3_finalize(statement);
    sqlite3_finalize(second);
    return done;
}
