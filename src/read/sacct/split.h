/* Cuts a row of sacct's text into its cells. sacct escapes nothing, so free text may hold the delimiter. */
#pragma once

#include "read/sacct/columns.h"
#include "read/table/cells.h"

enum {
    MAX_PIECES = 20000 /* between delimiters, in one row */
};

/* Cuts the text at every delimiter. Stops after one piece more than MAX_PIECES. */
void split_at_delimiters(const struct sacct_header *header, struct slice text, struct cells *pieces);

enum regrouping {
    REGROUPED,
    REGROUPING_IMPOSSIBLE,
    REGROUPING_AMBIGUOUS /* there are several ways, and they differ in more than free text */
};

/* Joins pieces until there is one for each column, and each has its column's shape. Where several
 * columns could take the extra pieces, a command line gets them, and otherwise the leftmost column. */
enum regrouping split_regroup(const struct sacct_header *header, struct cells *pieces);
