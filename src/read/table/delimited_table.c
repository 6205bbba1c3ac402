#include "read/table/delimited_table.h"

enum {
    MOST_LINES_ABOVE = 20
};

static bool is_spelled(struct slice name, struct slice spelling)
{
    for (const char *at = name.data; at < slice_end(name); at++) {
        if (!is_letter(*at) && !is_digit(*at))
            continue;
        take_char(&spelling, '_');
        if (!take_char(&spelling, (char)(*at | 0x20)))
            return false;
    }
    return !spelling.length;
}

static int column_named(struct slice name, const char *const *columns)
{
    for (int column = 0; columns[column]; column++)
        for (struct slice spellings = slice_of(columns[column]); spellings.length;)
            if (is_spelled(name, take_until(&spellings, ',')))
                return column;
    return -1;
}

static bool read_header(struct slice line, char delimiter, const char *const *columns, unsigned required,
                        struct delimited_header *header)
{
    header->delimiter = delimiter;
    memset(header->positions, -1, sizeof header->positions);
    for (header->width = 0; line.length; header->width++) {
        int column = column_named(take_until(&line, delimiter), columns);
        if (column >= 0 && header->positions[column] < 0) {
            header->positions[column] = (int)header->width;
            required &= ~(1U << column);
        }
    }
    return !required;
}

bool delimited_find_header(struct slice head, const char *const *columns, unsigned required,
                           struct delimited_header *header)
{
    for (header->line = 1; head.length && header->line <= MOST_LINES_ABOVE; header->line++) {
        struct slice line = slice_trim(take_until(&head, '\n'));
        line.length = line.length < 4096 ? line.length : 0;
        for (const char *delimiter = "|\t;, "; *delimiter; delimiter++)
            if (read_header(line, *delimiter, columns, required, header))
                return true;
    }
    return false;
}

bool delimited_open(struct delimited_table *listing, struct source *source, const char *const *columns,
                    unsigned required, int free_text, struct error *error)
{
    *listing = (struct delimited_table){source, .columns = columns, .free_text = free_text};
    delimited_find_header(source->window, columns, required, &listing->header);
    while (source->line < listing->header.line && source_take_line(source, &listing->line))
        continue;
    listing->is_plain = listing->header.delimiter == '|' && !slice_has(listing->line, '"');
    listing->has_final_delimiter = listing->line.length && slice_end(listing->line)[-1] == '|';
    return listing->header.delimiter != ' ' ||
           fail(error,
                "%s:%" PRId64 ": its columns are only lined up, and sacctmgr cuts long values then; export it with -P",
                source->name, source->line);
}

/* sacctmgr quotes nothing, so the delimiters that are too many are part of the free text. */
static void split_plain(struct delimited_table *listing)
{
    struct slice rest = listing->line;
    rest.length -= listing->has_final_delimiter && slice_end(rest)[-1] == '|';
    size_t count = 1;
    for (size_t i = 0; i < rest.length; i++)
        count += rest.data[i] == '|';
    int free_text = listing->free_text < 0 ? -1 : listing->header.positions[listing->free_text];
    while (listing->parts.of.count < count) {
        struct slice part = take_until(&rest, '|');
        for (; (int)listing->parts.of.count == free_text && count > listing->header.width; count--)
            part = slice_between(part.data, slice_end(take_until(&rest, '|')));
        *ARRAY_PUSH(listing->parts.of) = part;
    }
}

static void split(struct delimited_table *listing)
{
    const struct delimited_header *header = &listing->header;
    arena_clear(&listing->arena);
    listing->parts.of.count = 0;
    listing->problem = NULL;
    if (listing->is_plain)
        split_plain(listing);
    else if (quoted_split(listing->line, header->delimiter, &listing->parts, &listing->arena) != QUOTED_READ)
        listing->problem = "its quotes do not match";
    size_t count = listing->parts.of.count;
    while (count > header->width && !listing->parts.of.items[count - 1].length)
        count--;
    if (!listing->problem && (count > header->width || (count < header->width && listing->is_plain)))
        listing->problem = arena_format(&listing->arena, "it has %zu fields, and the header %zu", count, header->width);
    for (size_t i = 0; listing->columns[i]; i++) {
        struct slice *cell = &listing->cells[i];
        *cell = header->positions[i] >= 0 && (size_t)header->positions[i] < count
                    ? listing->parts.of.items[header->positions[i]]
                    : slice_of("");
        while (cell->length && is_blank(slice_end(*cell)[-1]))
            cell->length--;
    }
}

static bool says_nothing(const struct delimited_table *listing)
{
    size_t filled = 0, names = 0;
    for (int i = 0; listing->columns[i]; i++) {
        filled += listing->cells[i].length > 0;
        names += column_named(listing->cells[i], listing->columns) == i;
    }
    return !listing->problem && (!filled || (names > 1 && names == filled));
}

bool delimited_next(struct delimited_table *listing)
{
    struct line line;
    while (source_find_line(listing->source, 0, &line) && source_take_line(listing->source, &listing->line)) {
        if (!slice_trim(listing->line).length ||
            take_word(&(struct slice){listing->line.data, listing->line.length}, "sacctmgr: "))
            continue;
        split(listing);
        listing->is_cut_off = listing->problem && !line.is_whole;
        if (!says_nothing(listing))
            return true;
    }
    return false;
}

bool delimited_close(struct delimited_table *listing, struct error *error)
{
    free(listing->parts.of.items);
    arena_release(&listing->arena);
    return !listing->is_cut_off || fail(error, "%s:%" PRId64 ": the file is cut off within this row; export it again",
                                        listing->source->name, listing->source->line);
}
