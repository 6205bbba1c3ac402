#include "write/delimited.h"

#include "write/render.h"

static bool would_run_as_formula(struct slice text, const char *marks)
{
    if (text.length && strchr("\t\r\n", text.data[0]))
        return true;
    text = slice_trim(text);
    return text.length && strchr(marks, text.data[0]);
}

static void add_row(struct buffer *out, const struct table *table, const struct value *values,
                    const struct delimited_style *style)
{
    size_t line = out->length;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (i)
            buffer_add_char(out, style->separator);
        size_t begin = out->length;
        if (values[i].type != VALUE_TEXT && values[i].type != VALUE_JSON) {
            render_plain(out, &values[i], table->columns.items[i].unit);
            for (size_t at = begin; style->decimal_mark != '.' && at < out->length; at++)
                if (out->data[at] == '.')
                    out->data[at] = style->decimal_mark;
        } else if (would_run_as_formula(values[i].text, style->formula_marks)) {
            char *marked = format_text("'%s", values[i].text.data);
            style->add_text(out, slice_of(marked));
            free(marked);
        } else {
            style->add_text(out, values[i].text);
        }
    }
    if (out->length == line)
        buffer_add_text(out, style->empty_line);
    for (const char *end = style->line_end; *end; end++)
        buffer_add_char(out, *end);
}

void delimited_write(const struct table *table, const struct delimited_style *style, FILE *stream)
{
    struct buffer out = {0};
    struct value *values = allocate(table->columns.count, sizeof *values);
    buffer_add_text(&out, style->start);
    for (size_t i = 0; i < table->columns.count; i++)
        values[i] = text_value(slice_of(table->columns.items[i].name));
    add_row(&out, table, values, style);
    for (struct table_cursor row = {.table = table}; table_next(&row);) {
        add_row(&out, table, row.values, style);
        render_flush(&out, stream, false);
    }
    render_flush(&out, stream, true);
    free(values);
}
