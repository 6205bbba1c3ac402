/* --sort and --top, for reports and invoices alike. */
#pragma once

#include "base/error.h"
#include "write/table.h"

enum {
    MAX_SORT_KEYS = 40
};

/* Reads COLUMN[:asc|:desc],... into `keys`, after the first *count. By default, numbers go largest first. */
bool add_sort_keys(const struct table *table, const char *sort, struct sort_key *keys, size_t *count,
                   struct error *error);

/* Orders the table by such a list. */
bool table_sort_by(struct table *table, const char *sort, struct error *error);

/* Keeps the first rows, or all for 0. A note says that the total is still of all of them. */
void table_keep_top(struct table *table, int64_t top);
