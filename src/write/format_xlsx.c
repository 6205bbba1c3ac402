/* A sheet has the CSV's columns under a frozen header, with numbers as numbers, dates as dates and text as text. */
#include "base/stop.h"
#include "base/text/text.h"
#include "base/time/calendar.h"
#include "base/time/datetime.h"
#include "write/output.h"
#include "write/render.h"
#include "write/workbook.h"
#include "write/xlsx_check.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xlsxwriter.h>

enum {
    ROWS_IN_SHEET = 1048574, /* between the header and a total */
    MOST_COLUMNS = 16384,
    LONGEST_TEXT = 32000, /* in bytes; a cell takes 32767 characters */
    ROWS_MEASURED = 1000,
    WIDEST_COLUMN = 60,
    TALLEST_ROW = 400,
    NOTE_WIDTH = 90,
    SERIAL_OF_1970 = 25569
};

enum style {
    STYLE_PLAIN,
    STYLE_COUNT,
    STYLE_AMOUNT,
    STYLE_PERCENT,
    STYLE_MONEY,
    STYLE_EXACT,
    STYLE_DATE,
    STYLE_TIME,
    STYLES
};

/* "_)" keeps a number clear of the text in the next cell. */
static const char *const number_formats[STYLES] = {
    [STYLE_COUNT] = "#,##0_)",           [STYLE_AMOUNT] = "#,##0.00_)",          [STYLE_PERCENT] = "0.0_)",
    [STYLE_MONEY] = "#,##0.00_)",        [STYLE_EXACT] = "#,##0.00##########_)", [STYLE_DATE] = "yyyy-mm-dd",
    [STYLE_TIME] = "yyyy-mm-dd hh:mm:ss"};

static const char needs_room[] = "its temporary files could not be written whole; set TMPDIR to a folder with room";

struct workbook_writer {
    lxw_workbook *workbook;
    lxw_format *formats[2][STYLES]; /* the second are bold */
    lxw_format *heading, *prose;
    struct buffer text;
    int64_t row_bytes; /* the size of the XML of all finished sheets' rows */
    const char *fault; /* the first failure, after which no more rows are written */
};

static void check(struct workbook_writer *book, lxw_error outcome)
{
    if (outcome != LXW_NO_ERROR && !book->fault)
        book->fault = lxw_strerror(outcome);
}

static void add_formats(struct workbook_writer *book)
{
    for (size_t i = 0; i < 2 * (size_t)STYLES; i++) {
        lxw_format *format = book->formats[i / STYLES][i % STYLES] = workbook_add_format(book->workbook);
        if (number_formats[i % STYLES])
            format_set_num_format(format, number_formats[i % STYLES]);
        if (i >= STYLES)
            format_set_bold(format);
    }
    book->heading = workbook_add_format(book->workbook);
    format_set_bold(book->heading);
    format_set_bg_color(book->heading, 0xE8ECF2);
    book->prose = workbook_add_format(book->workbook);
    format_set_text_wrap(book->prose);
    format_set_align(book->prose, LXW_ALIGN_VERTICAL_TOP);
}

static void write_text(struct workbook_writer *book, lxw_worksheet *sheet, lxw_row_t row, lxw_col_t column,
                       struct slice text, lxw_format *format)
{
    if (text.length > LONGEST_TEXT)
        for (text.length = LONGEST_TEXT; (text.data[text.length] & 0xc0) == 0x80;)
            text.length--;
    book->text.length = 0;
    while (text.length) {
        /* Excel reads _x0041_ as a character, and that is the only spelling for two that XML forbids. */
        bool looks_escaped = text.length > 6 && text.data[0] == '_' && text.data[1] == 'x' && text.data[6] == '_';
        if (take_word(&text, "\xef\xbf\xbe") || take_word(&text, "\xef\xbf\xbf")) {
            buffer_add_text(&book->text, text.data[-1] == '\xbe' ? "_xFFFE_" : "_xFFFF_");
            continue;
        }
        if (looks_escaped)
            buffer_add_text(&book->text, "_x005F_");
        else
            buffer_add_char(&book->text, text.data[0]);
        text = slice_after(text, 1);
    }
    check(book, worksheet_write_string(sheet, row, column, buffer_text(&book->text), format));
}

/* The style in which a value is a number, and that number; STYLES for text. */
static enum style number_of(const struct value *value, enum unit unit, double *number)
{
    struct datetime date;
    *number = value_number(value);
    if (value->type == VALUE_INTEGER && unit == UNIT_TIME) {
        *number = SERIAL_OF_1970 + (double)(value->integer + zone_offset(NULL, value->integer)) / DAY;
        return STYLE_TIME;
    }
    /* A month or a week stays text: it is no day. */
    if (value->type == VALUE_TEXT && unit == UNIT_DATE && value->text.length == strlen("2026-11-03") &&
        datetime_parse(value->text, DATE_ORDER_UNKNOWN, &date) == DATETIME_READ) {
        *number = SERIAL_OF_1970 + (double)date.seconds / DAY;
        return STYLE_DATE;
    }
    if (isnan(*number))
        return STYLES;
    return unit == UNIT_MONEY             ? STYLE_MONEY
           : value->type == VALUE_DECIMAL ? STYLE_EXACT
           : unit == UNIT_PERCENT         ? STYLE_PERCENT
           : unit == UNIT_AMOUNT          ? STYLE_AMOUNT
           : unit == UNIT_NONE            ? STYLE_PLAIN
                                          : STYLE_COUNT;
}

static void write_row(struct workbook_writer *book, lxw_worksheet *sheet, lxw_row_t row, const struct table *table,
                      const struct value *values, bool is_bold)
{
    for (lxw_col_t i = 0; i < table->columns.count; i++) {
        double number;
        enum style style = number_of(&values[i], table->columns.items[i].unit, &number);
        if (values[i].type == VALUE_BOOLEAN)
            check(book, worksheet_write_boolean(sheet, row, i, (int)values[i].integer, NULL));
        else if (style != STYLES)
            check(book, worksheet_write_number(sheet, row, i, number, book->formats[is_bold][style]));
        else if (values[i].type != VALUE_NULL)
            write_text(book, sheet, row, i, values[i].text, book->formats[is_bold][STYLE_PLAIN]);
    }
}

/* A number that does not fit its column shows as ###, so there is room for thousands marks and decimals. */
static void set_widths(struct workbook_writer *book, lxw_worksheet *sheet, const struct table *table,
                       struct value *values)
{
    size_t *widths = allocate(table->columns.count, sizeof *widths);
    size_t step = table->rows.count / ROWS_MEASURED + 1;
    for (size_t row = 0; row < table->rows.count; row += step) {
        table_row(table, table->rows.items[row], values);
        for (size_t i = 0; i < table->columns.count; i++) {
            book->text.length = 0;
            render_plain(&book->text, &values[i], table->columns.items[i].unit);
            size_t width = text_width(buffer_slice(&book->text)) + (isnan(value_number(&values[i])) ? 2 : 5);
            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    for (lxw_col_t i = 0; i < table->columns.count; i++) {
        double heading = (double)strlen(table->columns.items[i].name) + 4;
        check(book, worksheet_set_column(sheet, i, i, fmin(fmax((double)widths[i], heading), WIDEST_COLUMN), NULL));
    }
    free(widths);
}

/* Returns NULL after a failure. */
static lxw_worksheet *add_sheet(struct workbook_writer *book, const char *name, size_t number)
{
    if (book->fault)
        return NULL;
    struct label numbered = label_format(number > 1 ? "%s %zu" : "%s", name, number);
    /* The library creates a temporary file and unlinks it at once. A signal must not come between the two. */
    stop_defer();
    lxw_worksheet *sheet = workbook_add_worksheet(book->workbook, numbered.text);
    stop_allow();
    if (!sheet)
        book->fault = needs_room;
    return sheet;
}

/* The library keeps a sheet's rows in a temporary file, and ignores errors in writing it. */
static void finish_sheet(struct workbook_writer *book, lxw_worksheet *sheet)
{
    lxw_worksheet_write_single_row(sheet);
    if (fflush(sheet->optimize_tmpfile) != 0 || ferror(sheet->optimize_tmpfile))
        book->fault = needs_room;
    book->row_bytes += ftello(sheet->optimize_tmpfile);
}

/* Rows beyond what a sheet holds go on in the next. */
static void write_sheets(struct workbook_writer *book, const struct worksheet *given)
{
    const struct table *table = given->table;
    if (table->columns.count > MOST_COLUMNS)
        book->fault = "a sheet takes at most 16384 columns";
    struct value *values = allocate(table->columns.count, sizeof *values);
    for (size_t first = 0; !first || first < table->rows.count; first += ROWS_IN_SHEET) {
        lxw_worksheet *sheet = add_sheet(book, given->name, first / ROWS_IN_SHEET + 1);
        if (!sheet)
            break;
        lxw_row_t row = 0;
        set_widths(book, sheet, table, values);
        for (lxw_col_t i = 0; i < table->columns.count; i++)
            write_text(book, sheet, row, i, slice_of(table->columns.items[i].name), book->heading);
        for (; row < ROWS_IN_SHEET && first + row < table->rows.count; row++) {
            table_row(table, table->rows.items[first + row], values);
            write_row(book, sheet, row + 1, table, values, false);
        }
        if (table->columns.count)
            check(book, worksheet_autofilter(sheet, 0, 0, row, (lxw_col_t)(table->columns.count - 1)));
        if (given->with_total && table->total && first + row == table->rows.count) {
            table_row(table, table->total, values);
            values[0] = values[0].type == VALUE_NULL ? text_value(slice_of("Total")) : values[0];
            write_row(book, sheet, row + 1, table, values, true);
        }
        worksheet_freeze_panes(sheet, 1, 0);
        worksheet_set_landscape(sheet);
        worksheet_fit_to_pages(sheet, 1, 0);
        check(book, worksheet_repeat_rows(sheet, 0, 0));
        finish_sheet(book, sheet);
    }
    free(values);
}

static void write_notes(struct workbook_writer *book, const struct table *table)
{
    lxw_worksheet *sheet = table->title || table->notes.count ? add_sheet(book, "Notes", 1) : NULL;
    if (!sheet)
        return;
    struct buffer title = {0};
    check(book, worksheet_set_column(sheet, 0, 0, NOTE_WIDTH + 10, NULL));
    worksheet_fit_to_pages(sheet, 1, 0);
    if (table->title)
        render_title(&title, table);
    write_text(book, sheet, 0, 0, buffer_slice(&title), book->formats[true][STYLE_PLAIN]);
    for (lxw_row_t i = 0; i < table->notes.count; i++) {
        size_t lines = strlen(table->notes.items[i]) / NOTE_WIDTH + 1;
        check(book, worksheet_set_row(sheet, i + 2, fmin((double)lines * LXW_DEF_ROW_HEIGHT + 1, TALLEST_ROW), NULL));
        write_text(book, sheet, i + 2, 0, slice_of(table->notes.items[i]), book->prose);
    }
    finish_sheet(book, sheet);
    buffer_release(&title);
}

static void copy_if_whole(struct workbook_writer *book, int descriptor, FILE *stream)
{
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    char *archive = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (archive == MAP_FAILED) {
        book->fault = strerror(errno);
        return;
    }
    if (xlsx_is_whole((struct slice){archive, size}, book->row_bytes))
        fwrite(archive, 1, size, stream);
    else
        book->fault = needs_room;
    munmap(archive, size);
}

bool workbook_save(const struct worksheet *sheets, size_t count, FILE *stream, struct error *error)
{
    /* The library writes only to a file that it opens itself. */
    int descriptor = memfd_create("workbook", MFD_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "cannot write the workbook: %s", strerror(errno));
    struct label path = label_format("/proc/self/fd/%d", descriptor);
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = getenv("TMPDIR")};
    struct workbook_writer book = {.workbook = workbook_new_opt(path.text, &options)};
    if (!book.workbook) {
        close(descriptor);
        return fail(error, "cannot write the workbook: out of memory");
    }
    /* The period's end stands for the time of creation, so that the same data makes the same file. */
    check(&book, workbook_set_properties(
                     book.workbook, &(lxw_doc_properties){.created = known_or(sheets->table->until, clock_now())}));
    add_formats(&book);
    for (size_t i = 0; i < count; i++)
        write_sheets(&book, &sheets[i]);
    write_notes(&book, sheets->table);
    check(&book, workbook_close(book.workbook));
    if (!book.fault)
        copy_if_whole(&book, descriptor, stream);
    close(descriptor);
    buffer_release(&book.text);
    return !book.fault || fail(error, "cannot write the workbook: %s", book.fault);
}

static bool write_xlsx(const struct table *table, const struct output *output, FILE *stream, struct error *error)
{
    (void)output;
    return workbook_save(&(struct worksheet){"Data", table, false}, 1, stream, error);
}

const struct format format_xlsx = {"xlsx", "xlsx", .carries_notes = true, .is_binary = true, .try_write = write_xlsx};
