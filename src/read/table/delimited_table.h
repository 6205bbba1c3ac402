/* A table with a header line, as `sacctmgr -P` prints it or as a spreadsheet saves that again. */
#pragma once

#include "read/source.h"
#include "read/table/quoted.h"

enum {
    MAX_DELIMITED_COLUMNS = 12 /* that a reader looks for */
};

/* A reader's columns are a list that ends with NULL. Each is its spellings, in lower case and without spaces, with
 * commas between. */
struct delimited_header {
    char delimiter; /* a space if the columns are only lined up */
    size_t width;
    int positions[MAX_DELIMITED_COLUMNS]; /* -1 for a column that it lacks */
    int64_t line;
};

/* Finds the first of a file's first lines that has all the columns whose bits are set in `required`. */
bool delimited_find_header(struct slice head, const char *const *columns, unsigned required,
                           struct delimited_header *header);

struct delimited_table {
    struct source *source;
    struct delimited_header header;
    const char *const *columns;
    int free_text; /* the column that may hold the delimiter, or -1 */

    /* The current row. */
    struct slice line;
    struct slice cells[MAX_DELIMITED_COLUMNS]; /* trimmed at the end; empty for a column that is missing */
    const char *problem;                       /* or why it has none */

    bool is_plain; /* as sacctmgr prints it, without quotes */
    bool has_final_delimiter, is_cut_off;
    struct cells parts;
    struct arena arena;
};

/* The source must have such a header. Fails, with advice, if its columns are only lined up. Release it either way. */
bool delimited_open(struct delimited_table *listing, struct source *source, const char *const *columns,
                    unsigned required, int free_text, struct error *error);

/* Goes to the next row that is neither empty nor a header. */
bool delimited_next(struct delimited_table *listing);

/* False, with the error, if the file ended within a row. */
bool delimited_close(struct delimited_table *listing, struct error *error);
