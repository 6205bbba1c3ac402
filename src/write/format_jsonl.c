#include "write/json_writer.h"
#include "write/output.h"
#include "write/render.h"

static void write_lines(const struct table *table, const struct output *output, FILE *stream)
{
    (void)output;
    struct buffer out = {0};
    struct json_writer writer;
    struct value *values = allocate(table->columns.count, sizeof *values);
    json_writer_init(&writer, &out, false);
    for (size_t i = 0; i < table->rows.count; i++) {
        json_write_row(&writer, table, table->rows.items[i], values);
        json_write_line_end(&writer);
        render_flush(&out, stream, false);
    }
    render_flush(&out, stream, true);
    json_writer_release(&writer);
    free(values);
}

const struct format format_jsonl = {"jsonl", "jsonl,ndjson", .write = write_lines};
