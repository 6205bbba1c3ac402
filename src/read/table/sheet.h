/*
 * A small table that someone saved from a spreadsheet, such as a rate card. The header may stand below a title, in any
 * order and letter case; commas, semicolons or tabs may separate; and numbers and dates are spelled the local way.
 */
#pragma once

#include "read/source.h"

enum sheet_type {
    SHEET_TEXT,
    SHEET_NUMBER,
    SHEET_QUANTITY, /* a number that may have a unit before or after it: 50%, $1.10 */
    SHEET_DATE      /* perhaps with a time */
};

/* A list of these ends with NULL names. */
struct sheet_column {
    const char *names; /* with commas between, the proper one first; in a header, space and "-" stand for "_" */
    enum sheet_type type;
    bool required; /* in the header and in every row */
};

/* Its text is empty if the cell is, or if the file lacks the column. */
struct sheet_cell {
    struct slice text; /* trimmed, and ended by NUL; a number is respelled as in -1234.5 */
    struct slice unit;
    struct datetime date;
};

struct sheet_row {
    int64_t line;
    struct sheet_cell *cells; /* in the order of the declared columns */
};

struct sheet {
    const char *name;  /* for messages */
    struct slice text; /* all of the file, in UTF-8 */
    const struct sheet_column *columns;
    ARRAY(struct sheet_row) rows; /* without the empty ones */
    struct arena arena;
};

/* Reads a file, or "-". Of the options it uses the encoding and the date order. Release the sheet also on failure. */
bool sheet_read(struct sheet *sheet, const char *path, const struct sheet_column *columns,
                const struct read_options *options, struct error *error);

/* The same for a file's text. */
bool sheet_parse(struct sheet *sheet, const char *name, struct slice text, const struct sheet_column *columns,
                 enum date_order order, struct error *error);

/* Like fail, with the file and the line before the message. */
bool sheet_fail(const struct sheet *sheet, int64_t line, struct error *error, const char *format, ...) PRINTF_LIKE(4);

/* The instant of a date cell in that zone, or UNKNOWN if it is empty. */
int64_t sheet_time(const struct sheet_cell *cell, const struct zone *zone);
void sheet_release(struct sheet *sheet);
