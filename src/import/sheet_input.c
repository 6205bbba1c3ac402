#include "import/sheet_input.h"

#include "read/table/delimited_table.h"

enum {
    MOST_BYTES = 256 << 20
};

char sheet_input_delimiter(struct slice head, const struct sheet_column *columns, size_t count)
{
    const char *names[MAX_DELIMITED_COLUMNS + 1] = {0};
    struct delimited_header header;
    for (size_t i = 0; i < count; i++)
        names[i] = columns[i].names;
    if (!delimited_find_header(head, names, (1U << count) - 1, &header) || header.delimiter == ' ')
        return '\0';
    return header.delimiter;
}

bool sheet_input_read(struct import_file *file, struct sheet *sheet, const struct sheet_column *columns,
                      struct error *error)
{
    struct source *source = file->source;
    *sheet = (struct sheet){0};
    while (source->window.length <= MOST_BYTES && source_extend(source))
        continue;
    if (source->window.length > MOST_BYTES)
        return fail(error, "%s: it is larger than %d MiB; split it", source->name, MOST_BYTES >> 20);
    return sheet_parse(sheet, source->name, source->window, columns, file->options->date_order, error);
}
