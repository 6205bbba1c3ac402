#include "base/time/zone.h"
#include "write/json_writer.h"
#include "write/output.h"
#include "write/render.h"

static void write_json(const struct table *table, const struct output *output, FILE *stream)
{
    (void)output;
    struct buffer out = {0};
    struct json_writer writer;
    json_writer_init(&writer, &out, true);
    if (table->name) {
        json_write_mark(&writer, '{');
        json_write_member(&writer, "report", text_value(slice_of(table->name)), UNIT_NONE);
        json_write_member(&writer, "since", integer_value(table->since), UNIT_TIME);
        json_write_member(&writer, "until", integer_value(table->until), UNIT_TIME);
        json_write_member(&writer, "timezone", text_value(slice_of(zone_in_use())), UNIT_NONE);
        json_write_text(&writer, slice_of("rows"));
    }
    json_write_mark(&writer, '[');
    for (struct table_cursor row = {.table = table}; table_next(&row);) {
        json_write_row(&writer, table, row.values);
        render_flush(&out, stream, false);
    }
    json_write_mark(&writer, ']');
    if (table->name) {
        json_write_text(&writer, slice_of("notes"));
        json_write_mark(&writer, '[');
        for (size_t i = 0; i < table->notes.count; i++)
            json_write_text(&writer, slice_of(table->notes.items[i]));
        json_write_mark(&writer, ']');
        json_write_mark(&writer, '}');
    }
    render_flush(&out, stream, true);
    json_writer_release(&writer);
}

const struct format format_json = {"json", "json", .carries_notes = true, .write = write_json};
