#include "write/delimited.h"
#include "write/output.h"

#include <csv.h>

static void add_quoted(struct buffer *out, struct slice text)
{
    /* A semicolon or tab is quoted too, for the spreadsheet that takes it for the separator. */
    if (!strpbrk(text.data, ",;\t\"\r\n") && slice_trim(text).length == text.length) {
        buffer_add(out, text);
        return;
    }
    size_t room = 2 * text.length + 2;
    char *end = buffer_reserve(out, room);
    out->length += csv_write(end, room, text.data, text.length);
}

static void write_csv(const struct table *table, const struct output *output, FILE *stream)
{
    static const struct delimited_style styles[] = {
        [CSV_PLAIN] = {"", ',', '.', "\n", "\"\"", "=+-@", add_quoted},
        [CSV_RFC4180] = {"", ',', '.', "\r\n", "\"\"", "=+-@", add_quoted},
        [CSV_EXCEL_EU] = {"\xef\xbb\xbf", ';', ',', "\r\n", "\"\"", "=+-@", add_quoted},
    };
    delimited_write(table, &styles[output->dialect], stream);
}

const struct format format_csv = {"csv", "csv", .write = write_csv};
