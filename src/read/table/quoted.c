#include "read/table/quoted.h"

#include <csv.h>

struct split {
    struct cells *cells;
    struct arena *arena;
    size_t records;
};

static void on_cell(void *text, size_t length, void *context)
{
    struct split *split = context;
    *ARRAY_PUSH(split->cells->of) = (struct slice){arena_text(split->arena, (struct slice){text, length}), length};
}

static void on_record(int terminator, void *context)
{
    (void)terminator;
    ((struct split *)context)->records++;
}

enum quoted_outcome quoted_split(struct slice text, char delimiter, struct cells *cells, struct arena *arena)
{
    struct csv_parser parser;
    struct split split = {cells, arena, 0};
    cells->of.count = 0;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, text.length + 2);
    enum quoted_outcome outcome = QUOTED_READ;
    if (csv_parse(&parser, text.data, text.length, on_cell, on_record, &split) != text.length || split.records)
        outcome = QUOTED_MALFORMED;
    else if (csv_fini(&parser, on_cell, on_record, &split) != 0)
        outcome = QUOTED_OPEN;
    csv_free(&parser);
    return outcome;
}
