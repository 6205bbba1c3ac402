#include "cli/output_options.h"

#include "base/outfile.h"

const struct option_spec output_options[] = {
    {"format", "FORMAT", "table, csv, json, jsonl, markdown, xlsx or html; else from the suffix of -o", 0},
    {"output", "FILE", "write to this file, which appears whole or not at all", 'o'},
    {"csv-dialect", "NAME", "rfc4180, or excel-eu for semicolons, decimal commas and a byte-order mark", 0},
    {"wide", NULL, "show every column of a table, whatever the terminal's width", 0},
    {0},
};

void write_output(const struct output *output, const struct table *table)
{
    struct error error;
    exit_unless(output_write(output, table, &error), &error);
}

struct output output_of(const struct invocation *invocation)
{
    const char *dialect = option(invocation, "csv-dialect"), *format = option(invocation, "format"),
               *path = option(invocation, "output");
    struct output output = {.european = dialect && strcasecmp(dialect, "excel-eu") == 0,
                            .wide = option(invocation, "wide")};
    struct error error;
    if (dialect && !output.european && strcasecmp(dialect, "rfc4180") != 0)
        usage_error(invocation, "unknown CSV dialect '%s'; the dialects are rfc4180, excel-eu", dialect);
    if (!output_choose(&output, format ? format : dialect ? "csv" : NULL, path, &error))
        usage_error(invocation, "%s", error.message);
    if (!outfile_check(path, (struct outfile_options){0}, &error))
        usage_error(invocation, "%s", error.message);
    return output;
}
