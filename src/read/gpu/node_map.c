#include "read/gpu/node_map.h"

#include "read/table/sheet.h"

enum {
    HOST,
    NODE
};

static const struct sheet_column columns[] = {
    [HOST] = {"host,hostname,instance,address", SHEET_TEXT, true},
    [NODE] = {"node,node_name", SHEET_TEXT, true},
    {0},
};

bool read_node_map(const char *path, node_map_consumer *take, void *consumer, struct error *error)
{
    struct sheet sheet;
    bool read = sheet_read(&sheet, path, columns, &(struct read_options){0}, error);
    for (size_t i = 0; read && i < sheet.rows.count; i++) {
        const struct sheet_cell *cells = sheet.rows.items[i].cells;
        if (slice_has(cells[NODE].text, '[') || slice_has(cells[NODE].text, ','))
            read = sheet_fail(&sheet, sheet.rows.items[i].line, error, "node must be one name, not a list");
        else
            take(consumer, cells[HOST].text, cells[NODE].text);
    }
    sheet_release(&sheet);
    return read;
}
