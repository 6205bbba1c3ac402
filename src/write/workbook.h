/* An Excel workbook of several tables. */
#pragma once

#include "base/error.h"
#include "write/table.h"

struct worksheet {
    const char *name; /* at most 25 characters, none of []:*?/\ */
    const struct table *table;
    bool with_total;
};

/*
 * Writes a sheet for each table, and a last one with the first table's title and notes. If the workbook cannot be made
 * whole, as when TMPDIR is full, this fails and writes nothing to the stream.
 */
bool workbook_save(const struct worksheet *sheets, size_t count, FILE *stream, struct error *error);
