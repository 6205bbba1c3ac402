#include "dashboard/svg.h"

#include "write/html.h"

#include <math.h>
#include <time.h>

enum {
    MOST_GRID_STEPS = 5,
    MOST_TIME_LABELS = 7
};

#define BAR_GAP 0.08     /* on either side, of a period's width */
#define THINNEST_BAR 0.6 /* in percent of the height, so that a small value does not look like zero */

struct drawing {
    const struct chart *chart;
    const struct period *periods;
    size_t count;
    double step, top; /* of the grid */
    struct buffer *out;
};

static double x_of(const struct drawing *drawing, int64_t time)
{
    struct window window = drawing->chart->axis->window;
    return 100.0 * (double)(time - window.since) / (double)(window.until - window.since);
}

static double left_of(const struct drawing *drawing, size_t at)
{
    return x_of(drawing, drawing->periods[at].window.since);
}

static double width_of(const struct drawing *drawing, size_t at)
{
    return x_of(drawing, drawing->periods[at].window.until) - left_of(drawing, at);
}

static double middle_of(const struct drawing *drawing, size_t at)
{
    return left_of(drawing, at) + width_of(drawing, at) / 2;
}

static double y_of(const struct drawing *drawing, double value)
{
    return 100 - 100 * value / drawing->top;
}

/* The height of a period's first `count` series, on top of each other or side by side. */
static double height_of(const struct chart *chart, size_t at, size_t count)
{
    double height = 0;
    for (size_t i = 0; i < count; i++) {
        double value = fmax(chart->series[i].values[at], 0);
        height = chart->is_stacked ? height + value : fmax(height, value);
    }
    return height;
}

static void choose_scale(struct drawing *drawing)
{
    static const double multiples[] = {1, 2, 5, 10};
    const struct chart *chart = drawing->chart;
    double highest = chart->unit == UNIT_PERCENT ? 100 : 0;
    for (size_t at = 0; at < drawing->count; at++)
        highest = fmax(highest, height_of(chart, at, chart->count) * (1 - 1e-9));
    highest = highest > 0 ? highest : 1;
    double power = pow(10, floor(log10(highest / MOST_GRID_STEPS)));
    size_t choice = 0;
    while (choice + 1 < COUNT_OF(multiples) && multiples[choice] * power * MOST_GRID_STEPS < highest)
        choice++;
    drawing->step = fmax(multiples[choice] * power, chart->unit == UNIT_COUNT ? 1 : 0);
    drawing->top = ceil(highest / drawing->step) * drawing->step;
}

static void add_grid(struct drawing *drawing)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    while (prefix + 1 < COUNT_OF(prefixes) && drawing->step >= 1000 * pow(1000, (double)prefix))
        prefix++;
    for (int i = 0; i * drawing->step < drawing->top + drawing->step / 2; i++) {
        double y = y_of(drawing, i * drawing->step);
        buffer_format(drawing->out,
                      "<line class=\"%s\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                      "<text class=\"y\" x=\"-7\" y=\"%.2f%%\">%g%s%s</text>\n",
                      i ? "rule" : "base", y, y, y, i * drawing->step / pow(1000, (double)prefix),
                      i ? prefixes[prefix] : "", drawing->chart->unit == UNIT_PERCENT ? "%" : "");
    }
}

static struct label time_label(const struct axis *axis, int64_t time)
{
    const char *unit = axis->unit->name;
    struct label label;
    struct tm parts;
    localtime_r(&(time_t){time}, &parts);
    bool names_hour = strcmp(unit, "hour") == 0 && parts.tm_hour;
    strftime(label.text, sizeof label.text,
             names_hour                   ? "%H:%M"
             : strcmp(unit, "month") == 0 ? "%b %Y"
                                          : "%b %-d",
             &parts);
    return label;
}

/* Every other label is minor, and a narrow chart hides those. */
static void add_time_labels(struct drawing *drawing)
{
    static const size_t strides[] = {1, 2, 3, 4, 6, 7, 8, 12, 14, 21, 24, 48, 120, 240};
    size_t choice = 0;
    while (choice + 1 < COUNT_OF(strides) && drawing->count > strides[choice] * MOST_TIME_LABELS)
        choice++;
    size_t first = drawing->count > 1 && drawing->periods[0].is_partial;
    for (size_t at = first, made = 0; at < drawing->count; at += strides[choice], made++) {
        double x = middle_of(drawing, at);
        buffer_format(drawing->out,
                      "<g class=\"x%s\"><line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"100%%\" y2=\"102.5%%\"/>"
                      "<text x=\"%.2f%%\" y=\"100%%\" dy=\"18\">%s</text></g>\n",
                      made % 2 ? " minor" : "", x, x, x,
                      time_label(drawing->chart->axis, drawing->periods[at].window.since).text);
    }
}

/* A period is hatched if any series of a stack is unavailable, or if all lines are. */
static bool is_unavailable(const struct chart *chart, size_t at)
{
    size_t missing = 0, wanted = 0;
    for (const struct chart_series *series = chart->series; series < chart->series + chart->count; series++) {
        wanted += !series->is_dashed;
        missing += !series->is_dashed && isnan(series->values[at]);
    }
    return chart->is_stacked ? missing > 0 : missing == wanted;
}

static bool add_hatching(struct drawing *drawing)
{
    size_t before = drawing->out->length;
    for (size_t at = 0, first = 0; at <= drawing->count; at++) {
        if (at < drawing->count && is_unavailable(drawing->chart, at))
            continue;
        if (at > first)
            buffer_format(drawing->out,
                          "<rect class=\"unavailable\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>\n",
                          left_of(drawing, first),
                          x_of(drawing, drawing->periods[at - 1].window.until) - left_of(drawing, first));
        first = at + 1;
    }
    return drawing->out->length > before;
}

static void add_bars(struct drawing *drawing, size_t which)
{
    const struct chart *chart = drawing->chart;
    for (size_t at = 0; at < drawing->count; at++) {
        double value = chart->series[which].values[at], width = width_of(drawing, at),
               below = height_of(chart, at, which);
        if (value > 0)
            buffer_format(drawing->out, "M%.2f %.2fh%.2fv-%.2fh-%.2fz", left_of(drawing, at) + width * BAR_GAP,
                          y_of(drawing, below), width * (1 - 2 * BAR_GAP),
                          fmax(100 * value / drawing->top, below > 0 ? 0 : THINNEST_BAR), width * (1 - 2 * BAR_GAP));
    }
}

static void add_line(struct drawing *drawing, size_t which)
{
    const double *values = drawing->chart->series[which].values;
    for (size_t at = 0; at < drawing->count; at++) {
        if (isnan(values[at]))
            continue;
        bool begins = !at || isnan(values[at - 1]), ends = at + 1 == drawing->count || isnan(values[at + 1]);
        double y = y_of(drawing, values[at]), width = width_of(drawing, at);
        if (begins && ends)
            buffer_format(drawing->out, "M%.2f %.2fh%.2f", left_of(drawing, at) + width / 4, y, width / 2);
        else
            buffer_format(drawing->out, "%c%.2f %.2f", begins ? 'M' : 'L', middle_of(drawing, at), y);
    }
}

static void add_shapes(struct drawing *drawing)
{
    const struct chart *chart = drawing->chart;
    buffer_add_text(drawing->out, "<svg class=\"shapes\" viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n");
    for (size_t which = chart->count; which-- > 0;) {
        const struct chart_series *series = &chart->series[which];
        buffer_format(drawing->out, "<path class=\"%s c%d%s\" d=\"", chart->is_stacked ? "bars" : "line",
                      series->colour, series->is_dashed ? " dashed" : "");
        (chart->is_stacked ? add_bars : add_line)(drawing, which);
        buffer_add_text(drawing->out, "\"/>\n");
    }
    buffer_add_text(drawing->out, "</svg>\n");
}

/* A browser shows a title on hover by itself; the script makes a better tooltip of the same lines. */
static void add_values(struct drawing *drawing)
{
    const struct chart *chart = drawing->chart;
    int decimals = chart->unit == UNIT_COUNT || drawing->top > 1000 ? 0 : drawing->top > 10 ? 1 : 2;
    struct shown_column shown = {.column = &(struct table_column){.unit = chart->unit}, .decimals = decimals};
    struct buffer text = {0};
    for (size_t at = 0; at < drawing->count; at++) {
        text.length = 0;
        struct window window = drawing->periods[at].window;
        if (strcmp(chart->axis->unit->name, "hour") == 0)
            buffer_format(&text, "%s, for %" PRId64 " minutes", label_of_moment(window.since).text,
                          (window.until - window.since) / MINUTE);
        else
            describe_period(&text, &(struct table){.since = window.since, .until = window.until});
        buffer_format(drawing->out, "<rect class=\"period\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"><title>",
                      left_of(drawing, at), width_of(drawing, at));
        html_escape(drawing->out, buffer_slice(&text));
        for (const struct chart_series *series = chart->series; series < chart->series + chart->count; series++) {
            struct value value = real_value(series->values[at]);
            text.length = 0;
            buffer_format(&text, "%s: ", series->label);
            render_for_people(&text, &value, &shown);
            buffer_add_char(drawing->out, '\n');
            html_escape(drawing->out, buffer_slice(&text));
        }
        buffer_add_text(drawing->out, "</title></rect>\n");
    }
    buffer_release(&text);
}

static void add_legend(struct buffer *out, const struct chart *chart, bool has_hatching)
{
    for (const struct chart_series *series = chart->series; series < chart->series + chart->count; series++) {
        struct label style = label_format("c%d%s", series->colour,
                                          series->is_dashed   ? " dashed"
                                          : chart->is_stacked ? ""
                                                              : " line");
        html_fill(out, series_has_values(chart, series) ? "legend-entry" : "legend-entry-unavailable",
                  SLOTS("style", style.text, "label", series->label));
    }
    if (has_hatching)
        html_fill(out, "legend-hatching", NULL);
}

void svg_add_chart(struct buffer *out, const struct chart *chart, const char *title)
{
    struct buffer picture = {0}, legend = {0};
    struct drawing drawing = {chart, chart->axis->periods.items, chart->axis->periods.count, .out = &picture};
    choose_scale(&drawing);
    add_legend(&legend, chart, add_hatching(&drawing));
    add_grid(&drawing);
    add_time_labels(&drawing);
    add_shapes(&drawing);
    add_values(&drawing);
    html_fill(out, "chart", SLOTS("title", title, "picture", buffer_text(&picture), "legend", buffer_text(&legend)));
    buffer_release(&picture);
    buffer_release(&legend);
}
