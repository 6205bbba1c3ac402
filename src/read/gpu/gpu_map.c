/* A site's table of which GPU each of Slurm's indexes is. */
#include "read/gpu/assignments.h"
#include "read/table/sheet.h"
#include "slurm/syntax.h"

enum map_column {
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

bool is_gpu_map(struct slice head, const struct read_options *options)
{
    /* A first line with slurm_index is meant as a map, so this parser should say what else is wrong with it. */
    return delimited_recognise(head, &(struct delimited_format){.columns = columns}) ||
           (!options->columns && slice_find(take_until(&head, '\n'), "slurm_index"));
}

static bool read_index(const struct sheet_cell *cell, int64_t *index)
{
    *index = UNKNOWN;
    return !cell->text.length || (parse_integer(cell->text, index) && *index >= 0 && *index <= MAX_GPU_INDEX);
}

bool read_gpu_map(const struct parse_context *in, assignment_consumer *take)
{
    struct sheet sheet;
    bool read = sheet_read_source(&sheet, in->source, columns, DATE_ORDER_UNKNOWN, in->error);
    for (size_t i = 0; read && i < sheet.rows.count; i++) {
        const struct sheet_cell *cells = sheet.rows.items[i].cells;
        struct assignment_row row = {cells[CLUSTER].text, cells[NODE].text, .uuid = cells[UUID].text, .time = UNKNOWN};
        const char *problem;
        if (!read_index(&cells[SLURM_INDEX], &row.slurm_index) || !read_index(&cells[POSITION], &row.position))
            problem = "an index must be a whole number from 0 to 4096";
        else if (!row.uuid.length && !known(row.position))
            problem = "the row needs a uuid, or under gpu the exporter's index";
        else
            problem = take(in->consumer, &row);
        read = !problem || sheet_fail(&sheet, sheet.rows.items[i].line, in->error, "%s", problem);
    }
    sheet_release(&sheet);
    return read;
}
