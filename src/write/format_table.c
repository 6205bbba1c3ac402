/* A table for a terminal. It fits the width by leaving out bars, then shortening names, then leaving out columns. */
#include "base/text.h"
#include "write/output.h"
#include "write/render.h"

#include <math.h>
#include <unistd.h>

enum {
    GAP = 2,
    BAR_CELLS = 6,
    COMFORTABLE_TEXT = 16,
    SHORTEST_TEXT = 8,
    NOTE_WIDTH = 80
};

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define GREEN "\033[32m"
#define PLAIN "\033[0m"

struct placed_column {
    struct shown_column shown;
    struct slice label[2]; /* on two lines */
    size_t width;
};

struct page {
    const struct table *table;
    ARRAY(struct placed_column) columns;
    struct value *values;
    struct buffer out, cell, visible, left_out;
    bool has_bars, has_colour;
};

/* Breaks a label at the space that makes it narrowest. */
static void break_label(struct placed_column *placed)
{
    struct slice label = slice_of(column_label(placed->shown.column));
    size_t narrowest = label.length;
    placed->label[0] = slice_of("");
    placed->label[1] = label;
    for (size_t i = 0; i < label.length && label.length > placed->width && placed->shown.column->label; i++) {
        size_t width = i > label.length - i - 1 ? i : label.length - i - 1;
        if (label.data[i] == ' ' && width < narrowest) {
            narrowest = width;
            placed->label[0] = (struct slice){label.data, i};
            placed->label[1] = slice_after(label, i + 1);
        }
    }
    for (size_t i = 0; i < 2; i++)
        placed->width = (size_t)larger((int64_t)placed->width, (int64_t)text_width(placed->label[i]));
}

static struct slice visible_text(struct page *page, struct slice text)
{
    page->visible.length = 0;
    render_visible(&page->visible, text);
    return buffer_slice(&page->visible);
}

static struct slice cell_text(struct page *page, size_t position, bool is_total)
{
    const struct shown_column *shown = &page->columns.items[position].shown;
    const struct value *value = &page->values[shown->index];
    if (is_total && value->type == VALUE_NULL && (shown->column->is_key || !shown->is_number))
        return slice_of(position ? "" : "Total");
    page->cell.length = 0;
    render_for_people(&page->cell, value, shown);
    return value->type < VALUE_TEXT ? buffer_slice(&page->cell) : visible_text(page, buffer_slice(&page->cell));
}

static void measure_row(struct page *page, const char *row)
{
    table_row(page->table, row, page->values);
    for (size_t i = 0; i < page->columns.count; i++) {
        size_t width = text_width(cell_text(page, i, row == page->table->total));
        if (width > page->columns.items[i].width)
            page->columns.items[i].width = width;
    }
}

static bool shows_bar(const struct page *page, const struct placed_column *placed)
{
    return page->has_bars && placed->shown.column->has_bar;
}

static size_t page_width(const struct page *page)
{
    size_t width = 0;
    for (size_t i = 0; i < page->columns.count; i++)
        width += (i ? GAP : 0) + page->columns.items[i].width +
                 (shows_bar(page, &page->columns.items[i]) ? BAR_CELLS + 1 : 0);
    return width;
}

static bool can_shorten(const struct placed_column *placed)
{
    return !placed->shown.is_number && placed->shown.column->unit == UNIT_NONE && !placed->shown.column->stays_whole;
}

static void shorten_text(struct page *page, size_t room, size_t shortest)
{
    for (size_t width = page_width(page); width > room;) {
        struct placed_column *widest = NULL;
        for (struct placed_column *each = page->columns.items; each < page->columns.items + page->columns.count; each++)
            if (can_shorten(each) && each->width > shortest && (!widest || each->width > widest->width))
                widest = each;
        if (!widest)
            return;
        size_t step = widest->width > room ? widest->width - room : 1;
        widest->width -= step;
        width -= step;
    }
}

static bool leave_out_column(struct page *page)
{
    struct placed_column *columns = page->columns.items;
    size_t chosen = 0;
    for (size_t i = 1; i < page->columns.count; i++)
        if (!columns[i].shown.column->is_key &&
            (!chosen || columns[i].shown.column->dispensability >= columns[chosen].shown.column->dispensability))
            chosen = i;
    if (!chosen)
        return false;
    buffer_add_item(&page->left_out, ", ", columns[chosen].shown.column->name);
    memmove(&columns[chosen], &columns[chosen + 1], (--page->columns.count - chosen) * sizeof *columns);
    return true;
}

/* How wide the page would be if no text took more than `most` cells. */
static size_t width_with_text_at(const struct page *page, size_t most)
{
    size_t width = page_width(page);
    for (size_t i = 0; i < page->columns.count; i++)
        if (can_shorten(&page->columns.items[i]) && page->columns.items[i].width > most)
            width -= page->columns.items[i].width - most;
    return width;
}

static void fit(struct page *page, size_t room)
{
    page->has_bars = page->has_bars && page_width(page) <= room;
    while (width_with_text_at(page, COMFORTABLE_TEXT) > room && page->columns.count > 3 && leave_out_column(page))
        continue;
    shorten_text(page, room, SHORTEST_TEXT);
}

static void add_spaces(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), ' ', count);
    out->length += count;
}

static void add_styled(struct page *page, struct slice text, const char *style)
{
    if (style && page->has_colour && text.length)
        buffer_format(&page->out, "%s%.*s" PLAIN, style, SLICE(text));
    else
        buffer_add(&page->out, text);
}

static void add_cell(struct page *page, size_t position, struct slice text, const char *style)
{
    const struct placed_column *placed = &page->columns.items[position];
    size_t width = text_width(text);
    bool is_cut = width > placed->width;
    if (is_cut) {
        text = text_fit(text, placed->width - 1);
        width = text_width(text) + 1;
    }
    add_spaces(&page->out, (position ? GAP : 0) + (placed->shown.is_number ? placed->width - width : 0));
    add_styled(page, text, style);
    if (is_cut)
        buffer_add_text(&page->out, "…");
    add_spaces(&page->out, placed->shown.is_number ? 0 : placed->width - width);
}

static void add_bar(struct page *page, double percent)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long length = isnan(percent) ? 0 : lround(fmax(0, fmin(percent, 100)) * BAR_CELLS * 8 / 100);
    page->cell.length = 0;
    for (long rest = length; rest > 0; rest -= 8)
        buffer_add_text(&page->cell, eighths[rest < 8 ? rest : 8]);
    add_spaces(&page->out, 1);
    add_styled(page, buffer_slice(&page->cell), percent < 25 ? RED : percent < 60 ? YELLOW : GREEN);
    add_spaces(&page->out, BAR_CELLS - (size_t)(length + 7) / 8);
}

static void end_line(struct page *page)
{
    while (page->out.length && page->out.data[page->out.length - 1] == ' ')
        page->out.length--;
    buffer_add_char(&page->out, '\n');
}

static void add_row(struct page *page, const char *row)
{
    bool is_total = row == page->table->total;
    table_row(page->table, row, page->values);
    for (size_t i = 0; i < page->columns.count; i++) {
        const struct value *value = &page->values[page->columns.items[i].shown.index];
        add_cell(page, i, cell_text(page, i, is_total), is_total ? BOLD : value->type == VALUE_NULL ? DIM : NULL);
        if (shows_bar(page, &page->columns.items[i]))
            add_bar(page, value_number(value));
    }
    end_line(page);
}

static void add_rule(struct page *page)
{
    page->cell.length = 0;
    for (size_t i = page_width(page); i; i--)
        buffer_add_char(&page->cell, '-');
    add_styled(page, buffer_slice(&page->cell), DIM);
    end_line(page);
}

static void add_labels(struct page *page, size_t line)
{
    bool any = false;
    for (size_t i = 0; i < page->columns.count; i++)
        any |= page->columns.items[i].label[line].length > 0;
    for (size_t i = 0; any && i < page->columns.count; i++) {
        add_cell(page, i, visible_text(page, page->columns.items[i].label[line]), BOLD);
        if (shows_bar(page, &page->columns.items[i]))
            add_bar(page, NAN);
    }
    if (any)
        end_line(page);
}

static void add_body(struct page *page, const struct output *output, size_t room, FILE *stream)
{
    const struct table *table = page->table;
    struct shown_columns shown = render_choose_columns(table, output->wide);
    for (size_t i = 0; i < shown.of.count; i++)
        *ARRAY_PUSH(page->columns) = (struct placed_column){.shown = shown.of.items[i]};
    free(shown.of.items);
    bool has_total = table->total != NULL;
    for (size_t i = 0; i < table->rows.count + has_total; i++)
        measure_row(page, i < table->rows.count ? table->rows.items[i] : table->total);
    for (size_t i = 0; i < page->columns.count; i++)
        break_label(&page->columns.items[i]);
    fit(page, output->wide ? SIZE_MAX : room);
    add_labels(page, 0);
    add_labels(page, 1);
    add_rule(page);
    for (size_t i = 0; i < table->rows.count; i++) {
        add_row(page, table->rows.items[i]);
        render_flush(&page->out, stream, false);
    }
    if (has_total) {
        add_rule(page);
        add_row(page, table->total);
    }
}

static void write_table(const struct table *table, const struct output *output, FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool on_terminal = isatty(fileno(stream));
    size_t room = stream_width(stream), prose = room < NOTE_WIDTH ? room : NOTE_WIDTH;
    struct page page = {table, .values = allocate(table->columns.count, sizeof *page.values), .has_bars = on_terminal,
                        .has_colour =
                            on_terminal && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0)};
    if (table->title) {
        render_title(&page.cell, table);
        render_wrapped(&page.visible, buffer_slice(&page.cell), 0, room);
        page.visible.length--;
        add_styled(&page, buffer_slice(&page.visible), BOLD);
        buffer_add_text(&page.out, table->rows.count ? "\n\n" : "\n");
    }
    if (table->rows.count || !table->title)
        add_body(&page, output, room, stream);
    if (page.left_out.length)
        buffer_add_text(&page.left_out, " did not fit; --wide shows every column.");
    if (table->notes.count || page.left_out.length)
        buffer_add_char(&page.out, '\n');
    for (size_t i = 0; i < table->notes.count + (page.left_out.length > 0); i++) {
        buffer_add_text(&page.out, "* ");
        render_wrapped(&page.out,
                       i < table->notes.count ? slice_of(table->notes.items[i]) : buffer_slice(&page.left_out), 2,
                       prose);
    }
    render_flush(&page.out, stream, true);
    buffer_release(&page.cell);
    buffer_release(&page.visible);
    buffer_release(&page.left_out);
    free(page.columns.items);
    free(page.values);
}

const struct format format_table = {"table", "txt", .for_people = true, .carries_notes = true, .write = write_table};
