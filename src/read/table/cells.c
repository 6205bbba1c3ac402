#include "read/table/cells.h"

static void add_cell(void *text, size_t length, void *context)
{
    struct cells *cells = context;
    *ARRAY_PUSH(cells->of) = (struct slice){arena_text(&cells->arena, (struct slice){text, length}), length};
}

/* The source finds the ends of lines, so libcsv must see none. */
static int ends_no_row(unsigned char byte)
{
    (void)byte;
    return false;
}

enum csv_outcome cells_split_csv(struct cells *cells, char delimiter, struct source *source, size_t begin,
                                 struct line *last, int64_t *lines)
{
    struct csv_parser *parser = &cells->parser;
    struct line line = *last;
    if (!cells->is_parser_ready) {
        csv_free(parser);
        csv_init(parser, CSV_STRICT | CSV_STRICT_FINI);
        csv_set_term_func(parser, ends_no_row);
    }
    csv_set_delim(parser, (unsigned char)delimiter);
    arena_clear(&cells->arena);
    cells->of.count = 0;
    cells->is_parser_ready = false;
    for (int64_t count = 1; count <= MAX_LINES_IN_ROW; count++) {
        size_t length = line.end - begin;
        csv_set_blk_size(parser, length + 2);
        if (csv_parse(parser, source->window.data + begin, length, add_cell, NULL, cells) != length)
            return CSV_QUOTE_MISPLACED;
        /* While a quote is open this fails and changes nothing, so the parser can go on with the next line. */
        if (csv_fini(parser, add_cell, NULL, cells) == 0) {
            cells->is_parser_ready = true;
            *last = line;
            *lines = count;
            return CSV_ROW_READ;
        }
        begin = line.end;
        if (!source_find_line(source, line.next, &line))
            break;
    }
    return CSV_QUOTE_OPEN;
}

void cells_release(struct cells *cells)
{
    free(cells->of.items);
    arena_release(&cells->arena);
    csv_free(&cells->parser);
}

bool is_empty_row(struct slice line, const char *delimiter)
{
    for (size_t i = 0; i < line.length; i++)
        if (!strchr(" \t\",;\x1a", line.data[i]) && !strchr(delimiter, line.data[i]))
            return false;
    return true;
}
