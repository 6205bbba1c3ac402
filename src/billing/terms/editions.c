#include "billing/terms/editions.h"

#include "billing/terms/editions.sql.h"

int64_t edition_in_force(struct store *store, const struct sheet_kind *kind)
{
    return db_run(&store->db, sql_in_force, "t", kind->name);
}

int64_t edition_add(struct store *store, const struct sheet_kind *kind, const struct sheet *sheet,
                    enum date_order order)
{
    int64_t edition = known_or(edition_in_force(store, kind), 0) + 1;
    db_run(&store->db, sql_add, "tiittis", kind->name, edition, clock_now(), store_operator(), sheet->name,
           (int64_t)order, sheet->text);
    return edition;
}

bool edition_load(struct store *store, const struct sheet_kind *kind, int64_t edition, struct sheet *sheet)
{
    struct error error;
    *sheet = (struct sheet){0};
    sqlite3_stmt *row = db_query(&store->db, sql_load, "ti", kind->name, edition);
    if (!db_next(&store->db, row))
        return false;
    if (!sheet_parse(sheet, db_text(row, 0), db_bytes(row, 1), kind->columns, (enum date_order)db_integer(row, 2),
                     &error))
        die(STATUS_FAILED, "%s holds a damaged copy of %s", store->db.path, error.message);
    sqlite3_reset(row);
    return true;
}

void editions_list(struct store *store, const struct sheet_kind *kind, struct table *table)
{
    static const struct table_column columns[] = {
        {"edition", "Edition", .is_key = true},
        {"source", "File", .dispensability = 1},
        {"imported_at", "Imported", .unit = UNIT_TIME},
        {"imported_by", "By", .is_key = true},
        {"replaced_at", "Replaced", UNIT_TIME, .is_key = true},
        {"replaced_by", "By", .is_key = true},
    };
    add_columns(table, columns, COUNT_OF(columns));
    for (sqlite3_stmt *row = db_query(&store->db, sql_history, "ti", kind->name, UNKNOWN); db_next(&store->db, row);) {
        struct value values[COUNT_OF(columns)];
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            values[i] = value_of_column(row, (int)i);
        table_add_row(table, values);
    }
}

void edition_describe(struct store *store, const struct sheet_kind *kind, int64_t edition, struct table *table)
{
    for (sqlite3_stmt *row = db_query(&store->db, sql_history, "ti", kind->name, edition); db_next(&store->db, row);) {
        table_add_note(table, "Edition %" PRId64 ", which %s imported from %s on %s.", edition, db_text(row, 3),
                       db_text(row, 1), label_of_moment(db_integer(row, 2)).text);
        if (db_text(row, 5))
            table_add_note(table, "%s replaced it on %s.", db_text(row, 5), label_of_moment(db_integer(row, 4)).text);
        else if (edition > 1)
            table_add_note(table, "'slurm-analyze %s history' lists the editions that it replaced.", kind->name);
    }
}

struct window row_validity(const struct sheet_cell *from, const struct sheet_cell *until, const struct zone *zone)
{
    return (struct window){sheet_time(from, zone), known_or(sheet_time(until, zone), INT64_MAX)};
}

bool check_validity(const struct sheet *sheet, int64_t line, struct window validity, struct error *error)
{
    return validity.since < validity.until ||
           sheet_fail(sheet, line, error, "until (%s) is not after from (%s); it is the first day that is left out",
                      label_of_moment(validity.until).text, label_of_moment(validity.since).text);
}

void add_changes(struct times *changes, struct window validity)
{
    if (known(validity.since))
        *ARRAY_PUSH(changes->of) = validity.since;
    if (validity.until != INT64_MAX)
        *ARRAY_PUSH(changes->of) = validity.until;
}

int64_t next_change(const struct times *changes, int64_t since, int64_t until)
{
    for (size_t i = 0; changes && i < changes->of.count; i++)
        if (changes->of.items[i] > since)
            until = smaller(until, changes->of.items[i]);
    return until;
}

struct value date_value(int64_t time)
{
    if (!known(time) || time == INT64_MAX)
        return NULL_VALUE;
    return symbol_value(symbol_of(slice_of(label_of_moment(time).text)));
}

struct value decimal_value(const struct label *number)
{
    return number->text[0] ? (struct value){VALUE_DECIMAL, .text = slice_of(number->text)} : NULL_VALUE;
}

symbol symbol_in_lower_case(struct slice text)
{
    struct buffer lower = {0};
    for (size_t i = 0; i < text.length; i++)
        buffer_add_char(&lower, (char)(is_letter(text.data[i]) ? text.data[i] | 0x20 : text.data[i]));
    symbol name = symbol_of(buffer_slice(&lower));
    buffer_release(&lower);
    return name;
}

void add_columns(struct table *table, const struct table_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(table->columns) = columns[i];
}
