#include "write/json_writer.h"
#include "write/output.h"
#include "write/render.h"

static void write_lines(const struct table *table, const struct output *output, FILE *stream)
{
    (void)output;
    struct buffer out = {0};
    struct json_writer writer;
    json_writer_init(&writer, &out, false);
    for (struct table_cursor row = {.table = table}; table_next(&row);) {
        json_write_row(&writer, table, row.values);
        json_write_line_end(&writer);
        render_flush(&out, stream, false);
    }
    render_flush(&out, stream, true);
    json_writer_release(&writer);
}

const struct format format_jsonl = {"jsonl", "jsonl,ndjson", .write = write_lines};
