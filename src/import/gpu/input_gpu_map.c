/* A site's table of which GPU each of Slurm's indexes is. */
#include "import/gpu/gpu_import.h"
#include "read/table/sheet.h"
#include "slurm/syntax.h"

enum {
    MAX_TITLE_LINES = 20,
    MOST_INDEXES = 4096
};

enum column {
    NODE,
    SLURM_INDEX,
    UUID,
    POSITION,
    CLUSTER
};

static const struct sheet_column columns[] = {
    [NODE] = {"node,nodes,host,hostname", SHEET_TEXT, true},
    [SLURM_INDEX] = {"slurm_index,slurm_idx,idx", SHEET_NUMBER, true},
    [UUID] = {"uuid,gpu_uuid", SHEET_TEXT, false},
    [POSITION] = {"gpu,nvml_index,gpu_id,index", SHEET_NUMBER, false},
    [CLUSTER] = {"cluster", SHEET_TEXT, false},
    {0},
};

static bool recognises(struct slice head, const struct read_options *options)
{
    /* A first line with the proper name is a map even if it is wrong otherwise, and gets that reader's message. */
    bool found =
        !options->columns && slice_find(take_until(&(struct slice){head.data, head.length}, '\n'), "slurm_index");
    for (int i = 0; i < MAX_TITLE_LINES && !found; i++) {
        struct slice line = take_until(&head, '\n');
        struct sheet sheet = {0};
        struct error ignored;
        found = line.length < 200 && sheet_parse(&sheet, "", line, columns, DATE_ORDER_UNKNOWN, &ignored);
        sheet_release(&sheet);
    }
    return found;
}

static bool read_index(const struct sheet_cell *cell, int64_t *index)
{
    return !cell->text.length || (parse_integer(cell->text, index) && *index >= 0 && *index <= MOST_INDEXES);
}

static bool take_row(struct import_file *file, const struct sheet *sheet, const struct sheet_row *row,
                     struct host_names *nodes, struct error *error)
{
    struct gpu_assignment assignment = EMPTY_ASSIGNMENT;
    assignment.uuid = uuid_name(row->cells[UUID].text);
    assignment.cluster = symbol_of(row->cells[CLUSTER].text);
    host_names_expand(nodes, row->cells[NODE].text);
    if (!read_index(&row->cells[SLURM_INDEX], &assignment.slurm_index) ||
        !read_index(&row->cells[POSITION], &assignment.position))
        return sheet_fail(sheet, row->line, error, "an index must be a whole number from 0 to %d", MOST_INDEXES);
    if (!assignment.uuid && assignment.position < 0)
        return sheet_fail(sheet, row->line, error, "the row needs a uuid, or under gpu the exporter's index");
    if (!nodes->of.count || (assignment.uuid && nodes->of.count > 1))
        return sheet_fail(sheet, row->line, error, "node must be a name or, without a uuid, a list such as g[01-08]");
    for (size_t i = 0; i < nodes->of.count; i++) {
        assignment.host = nodes->of.items[i];
        import_assignment(file, assignment);
    }
    return true;
}

static bool read_map(struct import_file *file, struct error *error)
{
    struct source *source = file->source;
    struct host_names nodes = {0};
    struct sheet sheet;
    while (source_extend(source))
        continue;
    bool read = sheet_parse(&sheet, source->name, source->window, columns, DATE_ORDER_UNKNOWN, error);
    for (size_t i = 0; read && i < sheet.rows.count; i++)
        read = take_row(file, &sheet, &sheet.rows.items[i], &nodes, error);
    source_consume(source, source->window.length);
    sheet_release(&sheet);
    free(nodes.of.items);
    return read;
}

const struct input input_gpu_map = {"GPU map", "rows of the GPU map", 15, recognises, read_map};
