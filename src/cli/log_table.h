/* Shows a log of the database as a table. */
#pragma once

#include "store/db.h"
#include "write/table.h"

/* The columns are in the order of the query's, and ended by a NULL name. */
void fill_log_table(struct table *table, const struct table_column *columns, struct db *db, sqlite3_stmt *row);
