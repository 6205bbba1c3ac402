/* For an input that is a small table from a spreadsheet. */
#pragma once

#include "import/jobs/ingest.h"
#include "read/table/sheet.h"

/* That of a file which begins so, if it has a header with the first `count` of the columns; else NUL. */
char sheet_input_delimiter(struct slice head, const struct sheet_column *columns, size_t count);

/* Reads the rest of the source. Release the sheet also on failure. */
bool sheet_input_read(struct import_file *file, struct sheet *sheet, const struct sheet_column *columns,
                      struct error *error);
