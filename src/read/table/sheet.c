#include "read/table/sheet.h"

#include "base/buffer.h"
#include "base/text.h"
#include "read/table/locale_number.h"
#include "read/table/quoted.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_TITLE_LINES = 100,
    MAX_LINES_IN_ROW = 100,
    NO_COLUMN = -1
};

struct parser {
    struct sheet *sheet;
    struct error *error;
    size_t column_count;
    struct slice rest;
    int64_t line; /* the last that was taken */
    char delimiter;
    struct cells cells;
    ARRAY(int) places; /* the declared column that each of the file's is */

    /* What the cells that can be read in only one way say about the others. */
    enum date_order order;
    bool has_points, has_commas, has_groups;
};

bool sheet_fail(const struct sheet *sheet, int64_t line, struct error *error, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, "%s:%" PRId64 ": %s", sheet->name, line, cause);
}

static struct slice column_name(const struct sheet_column *column)
{
    return take_until(&(struct slice){column->names, strlen(column->names)}, ',');
}

static struct slice take_line(struct parser *parser)
{
    struct slice line = {parser->rest.data, strcspn(parser->rest.data, "\r\n")};
    parser->rest = slice_after(parser->rest, line.length);
    while (take_char(&parser->rest, '\r') && parser->rest.data[strspn(parser->rest.data, "\r")] == '\n')
        continue;
    take_char(&parser->rest, '\n');
    parser->line++;
    return line;
}

/* Spreadsheets pad with no-break spaces too. */
static struct slice trim(struct slice text)
{
    for (size_t before = 0; before != text.length;) {
        before = text.length;
        text = slice_trim(text);
        take_word(&text, "\u00a0");
        if (text.length >= 2 && slice_is(slice_after(text, text.length - 2), "\u00a0"))
            text.length -= 2;
    }
    return text;
}

static bool spells(struct slice heading, struct slice name)
{
    for (size_t i = 0; i < heading.length; i++) {
        char c = (char)(is_letter(heading.data[i]) ? heading.data[i] | 0x20 : heading.data[i]);
        take_char(&name, '_');
        if (!strchr("_- \n", c) && !take_char(&name, c))
            return false;
    }
    return !name.length;
}

static int column_headed(const struct parser *parser, struct slice heading)
{
    for (size_t i = 0; i < parser->column_count; i++)
        for (struct slice names = slice_of(parser->sheet->columns[i].names); names.length;)
            if (spells(trim(heading), take_until(&names, ',')))
                return (int)i;
    return NO_COLUMN;
}

static size_t count_headings(const struct parser *parser)
{
    size_t count = 0;
    for (size_t i = 0; i < parser->cells.of.count; i++)
        count += column_headed(parser, parser->cells.of.items[i]) != NO_COLUMN;
    return count;
}

/* Leaves the header in the cells. It is the first line that names two columns. */
static bool find_header(struct parser *parser)
{
    while (parser->rest.length && parser->line < MAX_TITLE_LINES) {
        struct slice line = take_line(parser);
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            parser->delimiter = *delimiter;
            if (quoted_split(line, *delimiter, &parser->cells, &parser->sheet->arena) == QUOTED_READ &&
                count_headings(parser) >= (parser->column_count > 1 ? 2 : 1))
                return true;
        }
    }
    return false;
}

static bool bad_header(const struct parser *parser, int64_t line, const char *problem, struct slice heading)
{
    struct buffer names = {0};
    for (const struct sheet_column *column = parser->sheet->columns; column->names; column++)
        buffer_format(&names, "%s%.*s%s", names.length ? ", " : "", SLICE(column_name(column)),
                      column->required ? " (required)" : "");
    sheet_fail(parser->sheet, line, parser->error, "%s '%.*s'; the columns are %s", problem, QUOTED(heading),
               buffer_text(&names));
    buffer_release(&names);
    return false;
}

static bool has_column(const struct parser *parser, int column)
{
    for (size_t i = 0; i < parser->places.count; i++)
        if (parser->places.items[i] == column)
            return true;
    return false;
}

static bool read_header(struct parser *parser)
{
    struct slice start = parser->rest;
    if (!find_header(parser))
        return bad_header(parser, 1, "no header of a CSV file in",
                          (struct slice){start.data, strcspn(start.data, "\r\n")});
    for (size_t i = 0; i < parser->cells.of.count; i++) {
        struct slice heading = trim(parser->cells.of.items[i]);
        int column = column_headed(parser, heading);
        if (heading.length && (column == NO_COLUMN || has_column(parser, column)))
            return bad_header(parser, parser->line, column == NO_COLUMN ? "unknown column" : "repeated column",
                              heading);
        *ARRAY_PUSH(parser->places) = column;
    }
    for (size_t i = 0; i < parser->column_count; i++)
        if (parser->sheet->columns[i].required && !has_column(parser, (int)i))
            return bad_header(parser, parser->line, "missing column", column_name(&parser->sheet->columns[i]));
    return true;
}

/* Splits the next row, which goes on over line breaks while a quote is open. */
static bool take_cells(struct parser *parser)
{
    int64_t first = parser->line + 1;
    struct slice row = take_line(parser);
    enum quoted_outcome outcome;
    /* A comment. Without the space it may be a spreadsheet's #N/A, which must not pass unseen. */
    if (take_word(&(struct slice){row.data, row.length}, "# "))
        row.length = 0;
    while ((outcome = quoted_split(row, parser->delimiter, &parser->cells, &parser->sheet->arena)) == QUOTED_OPEN &&
           parser->rest.length && parser->line - first < MAX_LINES_IN_ROW)
        row = slice_between(row.data, slice_end(take_line(parser)));
    return outcome == QUOTED_READ ||
           sheet_fail(parser->sheet, first, parser->error, "a quote is %s",
                      outcome == QUOTED_OPEN ? "never closed"
                                             : "misplaced; quote the whole cell, and double the quotes in it");
}

/* Whether the cell and the next are one number that its decimal comma cut in two. */
static bool is_cut_number(const struct parser *parser, size_t i)
{
    int64_t number;
    const struct slice *cells = parser->cells.of.items;
    return parser->delimiter == ',' && parser->cells.of.count > parser->places.count &&
           i + 1 < parser->cells.of.count && slice_to_number(cells[i], &number) &&
           slice_to_number(cells[i + 1], &number);
}

static bool add_row(struct parser *parser, int64_t line)
{
    struct sheet *sheet = parser->sheet;
    struct sheet_row row = {line, arena_take(&sheet->arena, parser->column_count * sizeof *row.cells)};
    size_t filled = 0;
    for (size_t i = 0; i < parser->column_count; i++)
        row.cells[i] = (struct sheet_cell){.text = slice_of(""), .unit = slice_of("")};
    for (size_t i = 0; i < parser->cells.of.count; i++) {
        struct slice text = trim(parser->cells.of.items[i]);
        int column = i < parser->places.count ? parser->places.items[i] : NO_COLUMN;
        if (!text.length)
            continue;
        if (column == NO_COLUMN || is_cut_number(parser, i))
            return sheet_fail(sheet, line, parser->error,
                              "the row has more cells than the header has names; put a cell with '%c' in quotes",
                              parser->delimiter);
        row.cells[column].text = slice_of(arena_text(&sheet->arena, text));
        filled++;
    }
    bool repeats_header = filled > 1 && count_headings(parser) == filled;
    if (filled && !repeats_header)
        *ARRAY_PUSH(sheet->rows) = row;
    return true;
}

static bool survey_cell(struct parser *parser, const struct sheet_column *column, struct sheet_cell *cell)
{
    struct locale_number numeral;
    if (column->type == SHEET_DATE) {
        if (!parser->order && datetime_parse(cell->text, DATE_ORDER_UNKNOWN, &cell->date) == DATETIME_READ)
            parser->order = cell->date.order;
    } else if (locale_number_parse(cell->text, &numeral, &parser->sheet->arena)) {
        parser->has_points |= numeral.decimal_mark == '.';
        parser->has_commas |= numeral.decimal_mark == ',';
        parser->has_groups |= numeral.is_grouped;
    }
    return true;
}

/* What the other numbers show, or else what goes with the separator. 0 if neither tells. */
static int decimal_mark(const struct parser *parser)
{
    if (parser->has_points || parser->has_commas)
        return !parser->has_commas ? '.' : !parser->has_points ? ',' : '\0';
    return parser->delimiter == ',' ? '.' : parser->delimiter == ';' ? ',' : '\0';
}

static bool read_number(struct parser *parser, const struct sheet_column *column, struct sheet_cell *cell)
{
    struct locale_number numeral;
    int mark = decimal_mark(parser);
    if (!locale_number_parse(cell->text, &numeral, &parser->sheet->arena) ||
        (numeral.unit.length && column->type != SHEET_QUANTITY))
        return fail(parser->error, "is not a number");
    if (numeral.open_mark && numeral.open_mark != mark) {
        if (!mark || !parser->has_groups)
            return fail(parser->error,
                        "is ambiguous: '%c' could mark thousands or decimals; leave it out, or write "
                        "a fourth decimal",
                        numeral.open_mark);
        locale_number_close_mark(&numeral, &parser->sheet->arena);
    }
    cell->text = numeral.text;
    cell->unit = numeral.unit;
    return true;
}

static bool read_cell(struct parser *parser, const struct sheet_column *column, struct sheet_cell *cell)
{
    if (column->type != SHEET_DATE)
        return read_number(parser, column, cell);
    enum datetime_outcome outcome = datetime_parse(cell->text, parser->order, &cell->date);
    if (outcome == DATETIME_AMBIGUOUS)
        return fail(parser->error, "is ambiguous: day or month could come first; write it as 2026-11-03, or give "
                                   "--date-order");
    return outcome == DATETIME_READ || fail(parser->error, "is not a date such as 2026-11-03");
}

typedef bool cell_visitor(struct parser *parser, const struct sheet_column *column, struct sheet_cell *cell);

static bool visit_cells(struct parser *parser, cell_visitor *visit)
{
    struct sheet *sheet = parser->sheet;
    for (size_t at = 0; at < sheet->rows.count; at++) {
        const struct sheet_row *row = &sheet->rows.items[at];
        for (size_t i = 0; i < parser->column_count; i++) {
            const struct sheet_column *column = &sheet->columns[i];
            struct sheet_cell *cell = &row->cells[i];
            if (!cell->text.length && column->required)
                return sheet_fail(sheet, row->line, parser->error, "%.*s is empty", SLICE(column_name(column)));
            if (cell->text.length && column->type != SHEET_TEXT && !visit(parser, column, cell))
                return sheet_fail(sheet, row->line, parser->error, "%.*s '%.*s' %s", SLICE(column_name(column)),
                                  QUOTED(cell->text), parser->error->message);
        }
    }
    return true;
}

static bool check_encoding(struct sheet *sheet, struct error *error)
{
    struct slice rest = sheet->text;
    for (int64_t number = 1; rest.length; number++) {
        struct slice line = take_until(&rest, '\n');
        if (!slice_equal(text_repair(line, &sheet->arena), line))
            return sheet_fail(sheet, number, error, "it is not UTF-8 text; save it as CSV UTF-8, or give --encoding");
    }
    return true;
}

bool sheet_parse(struct sheet *sheet, const char *name, struct slice text, const struct sheet_column *columns,
                 enum date_order order, struct error *error)
{
    *sheet = (struct sheet){.columns = columns};
    sheet->name = arena_text(&sheet->arena, slice_of(name));
    sheet->text = (struct slice){arena_text(&sheet->arena, text), text.length};
    struct parser parser = {sheet, error, .rest = sheet->text, .order = order};
    while (columns[parser.column_count].names)
        parser.column_count++;
    bool read = check_encoding(sheet, error) && read_header(&parser);
    while (read && parser.rest.length) {
        int64_t line = parser.line + 1;
        read = take_cells(&parser) && add_row(&parser, line);
    }
    free(parser.cells.of.items);
    free(parser.places.items);
    return read && visit_cells(&parser, survey_cell) && visit_cells(&parser, read_cell);
}

bool sheet_read(struct sheet *sheet, const char *path, const struct sheet_column *columns,
                const struct read_options *options, struct error *error)
{
    bool is_piped = strcmp(path, "-") == 0;
    int descriptor = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    *sheet = (struct sheet){0};
    if (descriptor < 0)
        return fail(error, "%s: %s", path, strerror(errno));
    struct source source;
    source_open(&source, is_piped ? "standard input" : path, descriptor, options->encoding);
    while (source_extend(&source))
        continue;
    bool read = source.failed ? fail(error, "%s", source.error.message)
                              : sheet_parse(sheet, source.name, source.window, columns, options->date_order, error);
    source_close(&source);
    return read;
}

int64_t sheet_time(const struct sheet_cell *cell, const struct zone *zone)
{
    return cell->text.length ? datetime_instants(&cell->date, zone).first : UNKNOWN;
}

void sheet_release(struct sheet *sheet)
{
    free(sheet->rows.items);
    arena_release(&sheet->arena);
}
