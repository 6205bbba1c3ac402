/* What CSV and TSV share: a line of column names, then a line for each row. */
#pragma once

#include "write/table.h"

struct delimited_style {
    const char *start; /* of the file, such as a byte-order mark */
    char separator, decimal_mark;
    const char *line_end;
    const char *empty_line;    /* stands for a line with one empty cell, which readers would skip */
    const char *formula_marks; /* text that begins with one of these gets an apostrophe in front */
    void (*add_text)(struct buffer *out, struct slice text); /* the text ends with NUL */
};

void delimited_write(const struct table *table, const struct delimited_style *style, FILE *stream);
