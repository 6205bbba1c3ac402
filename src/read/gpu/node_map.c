#include "read/gpu/node_map.h"

#include "base/map.h"
#include "base/symbol.h"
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

struct listed_host {
    symbol key, node;
};

bool read_node_map(const char *path, node_map_consumer *take, void *consumer, struct error *error)
{
    struct sheet sheet;
    struct map hosts = MAP_OF(struct listed_host);
    bool read = sheet_read(&sheet, path, columns, &(struct read_options){0}, error);
    for (size_t i = 0; read && i < sheet.rows.count; i++) {
        const struct sheet_cell *cells = sheet.rows.items[i].cells;
        struct listed_host *host = map_put(&hosts, &(symbol){symbol_of(cells[HOST].text)});
        host->node = host->node ? host->node : symbol_of(cells[NODE].text);
        if (host->node != symbol_of(cells[NODE].text))
            read = sheet_fail(&sheet, sheet.rows.items[i].line, error, "this host has another node above");
        else if (slice_has(cells[NODE].text, '[') || slice_has(cells[NODE].text, ','))
            read = sheet_fail(&sheet, sheet.rows.items[i].line, error, "node must be one name, not a list");
        else
            take(consumer, cells[HOST].text, cells[NODE].text);
    }
    map_release(&hosts);
    sheet_release(&sheet);
    return read;
}
