/* Writes a table in the format that the user chose. */
#pragma once

#include "base/error.h"
#include "write/table.h"

struct output {
    const struct format *format;
    const char *path; /* NULL for stdout */
    bool european;    /* CSV with semicolons, decimal commas and a byte-order mark */
    bool wide;        /* show people every column */
};

/* An output format. Each is defined in a file src/write/format_NAME.c as `const struct format format_NAME`. */
struct format {
    const char *name;
    const char *suffixes; /* of the files that ask for it, with commas between */
    bool for_people;      /* it shows a title and a total line */
    bool carries_notes;   /* otherwise they go to stderr */
    bool is_binary;
    void (*write)(const struct table *table, const struct output *output, FILE *stream);
};

/* The format with that name or, for NULL, the one that the path's suffix asks for, else the table. Lists them on
 * failure. */
bool output_choose(struct output *output, const char *name, const char *path, struct error *error);
void output_list_formats(struct buffer *names);
bool output_is(const struct output *output, const char *format_name);

/* Writes all of it. After a failure a file is as it was. */
bool output_write(const struct output *output, const struct table *table, struct error *error);
