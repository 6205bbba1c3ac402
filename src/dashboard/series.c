#include "dashboard/series.h"

#include "base/symbol.h"
#include "report/by_name.h"

#include <math.h>

/* The usual states have colours that say something, and those of failure stand out. */
static const struct named_colour state_colours[] = {
    {"state", "COMPLETED", BLUE}, {"state", "FAILED", RED},         {"state", "TIMEOUT", ORANGE},
    {"state", "CANCELLED", SKY},  {"state", "OUT_OF_MEMORY", PINK}, {"state", "RUNNING", GREEN},
};

struct share {
    uint64_t key; /* the symbol of its name */
    double total;
    size_t series;
};

struct pivot {
    struct page_model *page_model;
    const struct panel *panel;
    struct chart *chart;
    struct value *values;
};

/* A sum of what is known, and unavailable only if nothing is. */
static double add_known(double sum, double number)
{
    return isnan(sum) ? number : isnan(number) ? sum : sum + number;
}

static struct series *add_series(struct pivot *pivot, const char *label, enum colour colour)
{
    struct chart *chart = pivot->chart;
    size_t count = chart->axis->periods.count;
    struct series *series = &chart->series[chart->count++];
    *series = (struct series){label, pivot->panel->needs, colour,
                              .values = arena_take(&pivot->page_model->arena, count * sizeof(double))};
    for (size_t i = 0; i < count; i++)
        series->values[i] = NAN;
    return series;
}

static bool take_row(struct pivot *pivot, size_t row)
{
    const struct table *table = pivot->chart->table;
    table_row(table, table->rows.items[row], pivot->values);
    return panel_keeps(pivot->panel, table, pivot->values);
}

static uint64_t name_in(const struct value *value)
{
    return value->type == VALUE_TEXT ? symbol_of(value->text) : 0;
}

/* Adds each row to its series or, without `shares`, to the only one. Periods without a row are zero, if that is known.
 */
static void fill(struct pivot *pivot, struct series *first, size_t count, size_t column, const struct map *shares)
{
    const struct chart *chart = pivot->chart;
    const struct period *periods = chart->axis->periods.items, *period = NULL;
    size_t period_count = chart->axis->periods.count, split = shares ? column_of(chart->table, pivot->panel->split) : 0;
    struct presence {
        bool has_row[COLOUR_COUNT], has_any_row, has_number;
    } *seen = allocate(period_count, sizeof *seen);
    bool is_ever_known = !chart->table->rows.count; /* else quiet days would be all that a chart shows */
    for (size_t row = 0; row < chart->table->rows.count; row++) {
        if (!take_row(pivot, row) || !(period = axis_find(chart->axis, &pivot->values[0], period)))
            continue;
        /* Capacity may be known for a time whose jobs are not, and would then pass for idle. */
        if (pivot->panel->resource && !period->is_covered)
            continue;
        const struct share *share = shares ? map_find(shares, &(uint64_t){name_in(&pivot->values[split])}) : NULL;
        size_t at = (size_t)(period - periods), which = share ? share->series : 0;
        double number = value_number(&pivot->values[column]);
        seen[at].has_any_row = true;
        seen[at].has_number |= !isnan(number);
        is_ever_known |= !isnan(number);
        if (which < count) {
            first[which].values[at] = add_known(first[which].values[at], number);
            seen[at].has_row[which] = true;
        }
    }
    for (size_t at = 0; at < period_count; at++) {
        bool is_known = seen[at].has_any_row ? seen[at].has_number
                                             : periods[at].is_covered && is_ever_known && !pivot->panel->has_gaps;
        for (size_t which = 0; which < count; which++)
            if (!seen[at].has_row[which] && is_known)
                first[which].values[at] = 0;
    }
    free(seen);
}

static int by_total(const void *first, const void *second)
{
    const struct share *a = first, *b = second;
    double of_a = isnan(a->total) ? 0 : a->total, of_b = isnan(b->total) ? 0 : b->total;
    return of_a != of_b ? (of_a < of_b) - (of_a > of_b)
                        : strcmp(symbol_text((symbol)a->key), symbol_text((symbol)b->key));
}

static struct map rank_names(struct pivot *pivot, size_t column)
{
    const struct table *table = pivot->chart->table;
    struct map shares = MAP_OF(struct share);
    size_t split = column_of(table, pivot->panel->split);
    for (size_t row = 0; row < table->rows.count; row++)
        if (take_row(pivot, row))
            ((struct share *)map_put(&shares, &(uint64_t){name_in(&pivot->values[split])}))->total +=
                add_known(0, value_number(&pivot->values[column]));
    map_sort(&shares, by_total);
    return shares;
}

static enum colour remembered_colour(const struct page_model *page_model, const char *split, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(state_colours) + page_model->colours.count; i++) {
        const struct named_colour *each =
            i < COUNT_OF(state_colours) ? &state_colours[i] : &page_model->colours.items[i - COUNT_OF(state_colours)];
        if (strcmp(each->split, split) == 0 && strcmp(each->name, name) == 0)
            return each->colour;
    }
    return GREY;
}

static void choose_colours(struct pivot *pivot, size_t count)
{
    struct series *first = pivot->chart->series;
    unsigned taken = 1U << GREY;
    for (struct series *series = first; series < first + count; series++) {
        series->colour = remembered_colour(pivot->page_model, pivot->panel->split, series->label);
        taken |= 1U << series->colour;
    }
    for (struct series *series = first; series < first + count; series++) {
        bool clashes = series->colour == GREY;
        for (const struct series *earlier = first; earlier < series; earlier++)
            clashes |= earlier->colour == series->colour;
        if (!clashes)
            continue;
        series->colour = (enum colour)__builtin_ctz(~taken);
        taken |= 1U << series->colour;
        *ARRAY_PUSH(pivot->page_model->colours) =
            (struct named_colour){pivot->panel->split, series->label, series->colour};
    }
}

/* A series for each of the largest, and one for the rest together. Names that never had anything are left out. */
static void split_by_name(struct pivot *pivot, size_t column)
{
    struct chart *chart = pivot->chart;
    struct map shares = rank_names(pivot, column);
    size_t with_something = 0;
    for (size_t i = 0; i < shares.count; i++) {
        struct share *share = map_at(&shares, i);
        share->series = share->total <= 0 ? COLOUR_COUNT : with_something < GREY ? with_something : GREY;
        with_something += share->total > 0;
        if (share->series < GREY)
            add_series(pivot, share->key ? symbol_text((symbol)share->key) : pivot->panel->unnamed, GREY);
    }
    choose_colours(pivot, chart->count);
    size_t others = with_something - chart->count;
    if (others)
        add_series(pivot, arena_format(&pivot->page_model->arena, "%zu other%s", others, PLURAL(others)), GREY);
    if (!with_something)
        add_series(pivot, "All", BLUE);
    fill(pivot, chart->series, chart->count, column, &shares);
    map_release(&shares);
}

struct chart chart_of(struct page_model *page_model, const struct panel *panel)
{
    const struct axis *axis = page_model_axis(page_model, panel->query);
    struct chart chart = {axis, .is_stacked = panel->kind == PANEL_BARS};
    if (!axis->periods.count)
        return chart;
    const struct table *table = chart.table = page_model_ask(page_model, panel->query, axis);
    struct pivot pivot = {page_model, panel, &chart, allocate(table->columns.count, sizeof *pivot.values)};
    chart.unit = table->columns.items[column_of(table, panel->columns[0].name)].unit;
    for (const struct panel_column *each = panel->columns; each < panel->columns + MAX_PANEL_COLUMNS; each++) {
        if (!each->name || (each->is_of_machine && page_model->is_for_group))
            continue;
        if (panel->split) {
            split_by_name(&pivot, column_of(table, each->name));
        } else {
            struct series *series = add_series(&pivot, each->label, each->colour);
            series->is_dashed = each->is_dashed;
            series->needs = each->needs ? each->needs : panel->needs;
            fill(&pivot, series, 1, column_of(table, each->name), NULL);
        }
    }
    free(pivot.values);
    return chart;
}

bool series_has_values(const struct chart *chart, const struct series *series)
{
    for (size_t i = 0; i < chart->axis->periods.count; i++)
        if (!isnan(series->values[i]))
            return true;
    return false;
}

bool chart_has_values(const struct chart *chart)
{
    for (const struct series *series = chart->series; series < chart->series + chart->count; series++)
        if (!series->is_dashed && series_has_values(chart, series))
            return true;
    return false;
}
