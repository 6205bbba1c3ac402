/* The cells of a row, and CSV's rules for quotes. Tables and sacct's text share these. */
#pragma once

#include "read/source.h"

#include <csv.h>

enum {
    MAX_LINES_IN_ROW = 2000
};

/* It starts zeroed. */
struct cells {
    ARRAY(struct slice) of;
    struct arena arena; /* for the text of cells that is not in the input as it stands */
    struct csv_parser parser;
    bool is_parser_ready;
};

enum csv_outcome {
    CSV_ROW_READ,
    CSV_QUOTE_OPEN,
    CSV_QUOTE_MISPLACED
};

/*
 * Splits the CSV row whose first line runs from `begin` to `*last` in the source's window. An open quote takes in
 * further lines. On success `*last` is the row's last line and `*lines` their number.
 */
enum csv_outcome cells_split_csv(struct cells *cells, char delimiter, struct source *source, size_t begin,
                                 struct line *last, int64_t *lines);

void cells_release(struct cells *cells);

/* Whether a line has only what a spreadsheet writes for an empty row, or that delimiter. */
bool is_empty_row(struct slice line, const char *delimiter);
