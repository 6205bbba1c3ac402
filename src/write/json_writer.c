#include "write/json_writer.h"

#include "write/render.h"

#include <yajl/yajl_gen.h>

static void print_to_buffer(void *buffer, const char *text, size_t length)
{
    buffer_add(buffer, (struct slice){text, length});
}

void json_writer_init(struct json_writer *writer, struct buffer *out, bool indented)
{
    *writer = (struct json_writer){yajl_gen_alloc(NULL), {0}};
    yajl_gen_config(writer->generator, yajl_gen_print_callback, print_to_buffer, out);
    yajl_gen_config(writer->generator, yajl_gen_beautify, (int)indented);
    yajl_gen_config(writer->generator, yajl_gen_indent_string, "  ");
}

void json_write_mark(struct json_writer *writer, char mark)
{
    if (mark == '{' || mark == '[')
        (mark == '{' ? yajl_gen_map_open : yajl_gen_array_open)(writer->generator);
    else
        (mark == '}' ? yajl_gen_map_close : yajl_gen_array_close)(writer->generator);
}

void json_write_text(struct json_writer *writer, struct slice text)
{
    yajl_gen_string(writer->generator, (const unsigned char *)text.data, text.length);
}

void json_write_value(struct json_writer *writer, struct value value, enum unit unit)
{
    if (value.type == VALUE_NULL) {
        yajl_gen_null(writer->generator);
    } else if (value.type == VALUE_TEXT) {
        json_write_text(writer, value.text);
    } else {
        writer->scratch.length = 0;
        render_plain(&writer->scratch, &value, unit);
        /* YAJL passes a "number" through as it is, which serves for true, false and ready JSON too. */
        if (unit == UNIT_TIME && value.type == VALUE_INTEGER)
            json_write_text(writer, buffer_slice(&writer->scratch));
        else
            yajl_gen_number(writer->generator, writer->scratch.data, writer->scratch.length);
    }
}

void json_write_member(struct json_writer *writer, const char *key, struct value value, enum unit unit)
{
    json_write_text(writer, slice_of(key));
    json_write_value(writer, value, unit);
}

void json_write_row(struct json_writer *writer, const struct table *table, const struct value *values)
{
    json_write_mark(writer, '{');
    for (size_t i = 0; i < table->columns.count; i++)
        if (values[i].type != VALUE_NULL || !table->omit_nulls)
            json_write_member(writer, table->columns.items[i].name, values[i], table->columns.items[i].unit);
    json_write_mark(writer, '}');
}

void json_write_line_end(struct json_writer *writer)
{
    yajl_gen_reset(writer->generator, "\n");
}

void json_writer_release(struct json_writer *writer)
{
    yajl_gen_free(writer->generator);
    buffer_release(&writer->scratch);
}
