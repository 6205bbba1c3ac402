#include "write/output.h"
#include "write/render.h"

#include <csv.h>

static bool would_run_as_formula(struct slice text)
{
    if (text.length && strchr("\t\r\n", text.data[0]))
        return true;
    text = slice_trim(text);
    return text.length && strchr("=+-@", text.data[0]);
}

static void add_text(struct buffer *out, struct slice text, struct buffer *scratch)
{
    if (would_run_as_formula(text)) {
        scratch->length = 0;
        buffer_add_char(scratch, '\'');
        buffer_add(scratch, text);
        text = slice_of(buffer_text(scratch));
    }
    /* A semicolon or tab is quoted too, for the spreadsheet that takes it for the separator. */
    if (!strpbrk(text.data, ",;\t\"\r\n") && slice_trim(text).length == text.length) {
        buffer_add(out, text);
        return;
    }
    size_t room = 2 * text.length + 2;
    char *end = buffer_reserve(out, room);
    out->length += csv_write(end, room, text.data, text.length);
}

static void add_row(struct buffer *out, const struct table *table, const struct value *values, bool european,
                    struct buffer *scratch)
{
    size_t line = out->length;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (i)
            buffer_add_char(out, european ? ';' : ',');
        size_t begin = out->length;
        if (values[i].type == VALUE_TEXT || values[i].type == VALUE_JSON) {
            add_text(out, values[i].text, scratch);
            continue;
        }
        render_plain(out, &values[i], table->columns.items[i].unit);
        char *point = european && out->length > begin ? memchr(out->data + begin, '.', out->length - begin) : NULL;
        if (point)
            *point = ',';
    }
    /* Readers skip an empty line. */
    buffer_add_text(out, out->length == line ? "\"\"\r\n" : "\r\n");
}

static void write_csv(const struct table *table, const struct output *output, FILE *stream)
{
    struct buffer out = {0}, scratch = {0};
    struct value *values = allocate(table->columns.count, sizeof *values);
    buffer_add_text(&out, output->european ? "\xef\xbb\xbf" : "");
    for (size_t i = 0; i < table->columns.count; i++)
        values[i] = text_value(slice_of(table->columns.items[i].name));
    add_row(&out, table, values, output->european, &scratch);
    for (size_t i = 0; i < table->rows.count; i++) {
        table_row(table, table->rows.items[i], values);
        add_row(&out, table, values, output->european, &scratch);
        render_flush(&out, stream, false);
    }
    render_flush(&out, stream, true);
    buffer_release(&scratch);
    free(values);
}

const struct format format_csv = {"csv", "csv", .write = write_csv};
