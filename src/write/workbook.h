/* An Excel workbook of several tables. */
#pragma once

#include "write/table.h"

struct worksheet {
    const char *name; /* at most 25 characters, none of []:*?/\ */
    const struct table *table;
    bool with_total;
};

/* A last sheet has the first table's title and notes. Exits on failure. */
void workbook_write(const struct worksheet *sheets, size_t count, FILE *stream);
