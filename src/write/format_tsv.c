/* Nothing is quoted, so that cut and awk can split every line at its tabs. The escapes are those of PostgreSQL. */
#include "write/delimited.h"
#include "write/output.h"

static void add_escaped(struct buffer *out, struct slice text)
{
    static const char special[] = "\t\n\r\\", letters[] = "tnr\\";
    const char *rest = text.data;
    for (const char *found; (found = strpbrk(rest, special)); rest = found + 1) {
        buffer_add(out, slice_between(rest, found));
        buffer_format(out, "\\%c", letters[strchr(special, *found) - special]);
    }
    buffer_add_text(out, rest);
}

static void write_tsv(const struct table *table, const struct output *output, FILE *stream)
{
    (void)output;
    /* A spreadsheet would take a leading quotation mark off, and so uncover a formula or join several cells. */
    delimited_write(table, &(struct delimited_style){"", '\t', '.', "\n", "", "=+-@\"", add_escaped}, stream);
}

const struct format format_tsv = {"tsv", "tsv", .write = write_tsv};
