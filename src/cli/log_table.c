#include "cli/log_table.h"

enum {
    MAX_LOG_COLUMNS = 16
};

void fill_log_table(struct table *table, const struct table_column *columns, struct db *db, sqlite3_stmt *row)
{
    for (; columns->name; columns++)
        *table_add_column(table, columns->name, columns->unit) = *columns;
    while (db_next(db, row)) {
        struct value values[MAX_LOG_COLUMNS];
        for (int i = 0; i < (int)table->columns.count; i++)
            values[i] = sqlite3_column_type(row, i) == SQLITE_INTEGER ? integer_value(db_integer(row, i))
                                                                      : text_value(db_bytes(row, i));
        table_add_row(table, values);
    }
}
