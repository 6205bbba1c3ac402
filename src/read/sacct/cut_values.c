#include "read/sacct/cut_values.h"

#include "slurm/states.h"

bool may_be_unknown(const struct column *column)
{
    return column->shape <= SHAPE_LIST || column->cell <= CELL_SINCE_24_11 || column->cell == CELL_LIMIT ||
           column->cell == CELL_REQ_TRES;
}

/* Completes a value where its beginning or the row's name leaves no doubt. */
static bool complete_value(const struct column *column, struct slice *cell, struct slice name, struct arena *arena)
{
    static const char *const states[] = {"CANCELLED", "OUT_OF_MEMORY"};
    static const char *const steps[] = {"batch", "extern", "interactive"};
    struct slice kept = {cell->data, cell->length - 1};
    if (column->shape == SHAPE_STATE)
        for (size_t i = 0; i < COUNT_OF(states); i++)
            if (kept.length >= 5 && strncmp(kept.data, states[i], 5) == 0) {
                *cell = slice_of(states[i]);
                return true;
            }
    if (column->shape == SHAPE_ID && slice_find(kept, "_[")) {
        *cell = kept;
        return true;
    }
    struct slice step = kept, job = take_until(&step, '.');
    for (size_t i = 0; column->shape == SHAPE_ID && job.length < kept.length && i < COUNT_OF(steps); i++)
        if (step.length ? strncmp(steps[i], step.data, step.length) == 0 : slice_is(name, steps[i])) {
            *cell = slice_of(arena_format(arena, "%.*s.%s", SLICE(job), steps[i]));
            return true;
        }
    return false;
}

const struct column *settle_cut_cells(const struct sacct_header *header, struct cells *cells)
{
    size_t named = header->position[CELL_NAME];
    struct slice name = named ? cells->of.items[named - 1] : slice_of("");
    arena_clear(&cells->arena);
    for (size_t i = 0; i < header->count; i++) {
        const struct column *column = header->columns[i];
        struct slice *cell = &cells->of.items[i];
        if (!cell->length || cell->length < header->layout.widths[i] || slice_end(*cell)[-1] != '+' ||
            complete_value(column, cell, name, &cells->arena))
            continue;
        /* Text that the column cannot hold is another's, and costs only its row. */
        if (column->shape >= SHAPE_NUMBER && column->shape <= SHAPE_ID && !is_digit(cell->data[0]) &&
            !may_be_unknown(column))
            continue;
        /* A count of CPUs stands in for the list of all that was allocated. */
        if (!may_be_unknown(column) && !(column->cell == CELL_ALLOC_TRES && header->position[CELL_CPUS]))
            return column;
        *cell = CUT_CELL;
    }
    return NULL;
}

static bool ends_in_seconds(struct slice text)
{
    struct slice rest = text;
    take_until(&rest, ':');
    return slice_has(rest, ':') && text.length > 3 && slice_end(text)[-3] == ':';
}

/* Current releases end an allocation with its nodes, so only digits of that number can be missing. */
static enum wholeness allocation_wholeness(const struct row_parser *parser, struct slice text)
{
    const struct reading_lists *lists = &parser->builder.alloc;
    const char *comma = memrchr(text.data, ',', text.length);
    int64_t nodes = lists_get(lists, KIND_ALLOC, TRES_NODE).value, counted = 0;
    struct slice node_list = parser->record.row.node_list;
    size_t position = parser->header->position[CELL_NODES];
    if (!known(nodes))
        return parser->header->may_be_csv && !parser->has_seen_nodes ? VALUE_IN_DOUBT : VALUE_CUT;
    if (!comma || !slice_begins(slice_between(comma, slice_end(text)), ",node="))
        return VALUE_IN_DOUBT;
    bool is_vouched_for =
        lists_get(lists, KIND_ALLOC, TRES_CPU).value / 10 < nodes ||
        (node_list.length && !slice_has(node_list, '[') && !slice_has(node_list, ',')) ||
        (position && slice_to_number(slice_trim(parser->cells[position - 1]), &counted) && counted == nodes);
    return is_vouched_for ? VALUE_WHOLE : VALUE_IN_DOUBT;
}

enum wholeness last_cell_wholeness(const struct row_parser *parser, struct slice line)
{
    const struct sacct_header *header = parser->header;
    const struct column *column = header->columns[header->count - 1];
    struct slice text = slice_trim(parser->cells[header->count - 1]);
    size_t full_width = header->layout.starts[header->count];
    if (header->fixed_width && (line.length < header->layout.starts[header->count - 1] || full_width))
        return full_width && line.length + 1 >= full_width ? VALUE_WHOLE : VALUE_CUT;
    if (column->cell <= CELL_SINCE_24_11 || header_without_terminator(header, line).length < line.length ||
        (header->may_be_csv && slice_end(line)[-1] == '"'))
        return VALUE_WHOLE;
    if (!text.length)
        return VALUE_IN_DOUBT;
    if (column->cell == CELL_ALLOC_TRES)
        return allocation_wholeness(parser, text);
    if (column->shape == SHAPE_STATE)
        return phase_of(symbol_slice(parser->record.row.state)) != PHASE_UNKNOWN ? VALUE_WHOLE : VALUE_CUT;
    if (column->shape != SHAPE_DURATION && column->shape != SHAPE_TIME)
        return VALUE_IN_DOUBT;
    /* A word such as Unknown, or a Unix time, could not have been parsed in part. */
    int64_t seconds;
    bool is_whole = ends_in_seconds(text) || !is_digit(text.data[0]) ||
                    (slice_to_number(text, &seconds) && text.length >= 10) ||
                    (text.length == strlen("00:00.000") && text.data[5] == '.' && column->shape == SHAPE_DURATION);
    return is_whole ? VALUE_WHOLE : VALUE_IN_DOUBT;
}
