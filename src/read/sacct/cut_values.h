/* Values that are not all there: sacct cut them to their column's width, or the file ends within them. */
#pragma once

#include "read/sacct/row.h"
#include "read/table/cells.h"

/* Whether a row is of use without the column, so that a cut value costs only itself. */
bool may_be_unknown(const struct column *column);

/*
 * Completes the cells of a lined-up row that end in sacct's '+', or makes them CUT_CELL. Returns a column with which
 * neither can be done, or NULL.
 */
const struct column *settle_cut_cells(const struct sacct_header *header, struct cells *cells);

enum wholeness {
    VALUE_WHOLE,
    VALUE_IN_DOUBT,
    VALUE_CUT
};

/* What the last cell shows of itself, in a row that was parsed from a line without a line break. */
enum wholeness last_cell_wholeness(const struct row_parser *parser, struct slice line);
