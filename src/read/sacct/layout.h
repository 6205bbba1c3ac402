/* Where the columns stand in a table that is lined up with spaces. */
#pragma once

#include "read/sacct/columns.h"

/* The places that a column's name takes in the header line. */
struct extent {
    size_t begin, end;
};

/* Whether the line is the row of dashes under sacct's names. */
bool is_rule(struct slice line);

/* Each of these sets the layout of a header that has its columns, from the rows below it. */

/* False if some row has text between two of the names' columns. The layout is set all the same. */
bool layout_from_names(struct sacct_header *header, const struct extent *names, struct slice rows);

/* For a table without names. `widths` are sacct's, or 0. False if the rows do not show that many columns. */
bool layout_from_rows(struct sacct_header *header, const size_t *widths, struct slice rows);

/* The width in which sacct prints a column unless -o gives one. */
size_t default_width(struct slice name);

/* Cuts a row into one trimmed cell for each column. False if text stands between two columns. */
bool layout_cut(const struct sacct_header *header, struct slice row, struct slice *cells);

/* Puts back cells that have lost their columns. Returns a column that sacct always fills and the row does not, or NULL.
 */
const struct column *layout_complete(const struct sacct_header *header, struct slice *cells);
