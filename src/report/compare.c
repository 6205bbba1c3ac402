#include "report/compare.h"

#include "base/hash.h"
#include "base/map.h"

#include <math.h>

struct compared_column {
    size_t column;
    bool adds_up; /* so a group without a row had none of it */
    bool is_percent;
};

struct earlier_row {
    uint64_t key; /* a hash of its keys */
    const char *row;
};

struct period_comparison {
    const struct table *tables[2]; /* the present and the previous */
    const enum period_data *data;
    bool has_floor;
    struct table *merged;
    ARRAY(struct compared_column) numbers;
    bool *is_key, is_by_time;
    size_t own_count; /* how many columns come before since and until */
    struct value *values[2], *out;
};

struct window window_before(struct window window)
{
    int64_t first = day_of_time(window.since), end = day_of_time(window.until);
    int64_t month = month_of_day(first), end_month = month_of_day(end), since = 2 * window.since - window.until;
    if (since > 0 && window.since == month_start(month) && window.until == month_start(end_month))
        since = month_start(2 * month - end_month);
    else if (since > 0 && window.since == day_start(first) && window.until == day_start(end))
        since = day_start(2 * first - end);
    return (struct window){larger(since, 0), window.since};
}

static bool has_text(struct period_comparison *comparison, size_t column)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < comparison->tables[side]->rows.count; i++) {
            table_row(comparison->tables[side], comparison->tables[side]->rows.items[i], comparison->values[0]);
            if (comparison->values[0][column].type == VALUE_TEXT)
                return true;
        }
    return false;
}

/* Without a header to say so, the columns with text are the keys. */
static void classify_columns(struct period_comparison *comparison, const struct definition *definition)
{
    const struct table *table = comparison->tables[0];
    for (size_t i = 0; i < table->columns.count && !table->columns.items[i].only_in_files;
         i++, comparison->own_count++) {
        const struct table_column *column = &table->columns.items[i];
        const struct column_definition *defined = definition_column(definition, column->name);
        comparison->is_key[i] = column->is_key || (!defined && has_text(comparison, i));
        comparison->is_by_time |= column->is_key && column->unit == UNIT_DATE;
        bool is_number =
            defined ? column->unit != UNIT_NONE && column->unit != UNIT_TIME && column->unit != UNIT_DATE : true;
        if (!comparison->is_key[i] && is_number)
            *ARRAY_PUSH(comparison->numbers) =
                (struct compared_column){i, defined && defined->adds_up, column->unit == UNIT_PERCENT};
    }
}

static void add_column(struct table *merged, struct table_column like, const char *name, const char *label)
{
    like.name = name;
    like.label = label;
    *ARRAY_PUSH(merged->columns) = like;
}

static void add_comparison_columns(struct table *merged, struct table_column column,
                                   const struct compared_column *number)
{
    struct arena *arena = &merged->arena;
    const char *label = column.label ? column.label : column.name;
    /* A terminal shows the comparison only for the report's main column. */
    column.is_detail |= column.dispensability > 0;
    column.has_bar = column.hide_if_empty = false;
    add_column(merged, column, arena_format(arena, "previous_%s", column.name),
               arena_format(arena, "%s before", label));
    column.is_detail |= !number->is_percent;
    add_column(merged, column, arena_format(arena, "%s_change", column.name),
               number->is_percent ? "Change (points)" : "Change");
    column.is_detail = merged->columns.items[merged->columns.count - 2].is_detail;
    column.unit = UNIT_PERCENT;
    if (!number->is_percent)
        add_column(merged, column, arena_format(arena, "%s_change_pct", column.name), "Change");
}

static void add_columns(struct period_comparison *comparison)
{
    const struct table *table = comparison->tables[0];
    struct table *merged = comparison->merged;
    for (size_t i = 0; i < comparison->own_count; i++)
        *ARRAY_PUSH(merged->columns) = table->columns.items[i];
    for (size_t i = 0; i < comparison->numbers.count; i++)
        add_comparison_columns(merged, table->columns.items[comparison->numbers.items[i].column],
                               &comparison->numbers.items[i]);
    static const char *const bounds[] = {"previous_since", "previous_until", "since", "until"};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        table_add_column(merged, bounds[i], UNIT_TIME)->only_in_files = true;
}

static uint64_t hash_of_keys(struct period_comparison *comparison, size_t side, const char *row)
{
    uint64_t hash = 0;
    const struct value *values = comparison->values[side];
    table_row(comparison->tables[side], row, comparison->values[side]);
    for (size_t i = 0; i < comparison->own_count; i++)
        if (comparison->is_key[i] && values[i].type >= VALUE_TEXT)
            hash = hash_bytes(values[i].text.data, values[i].text.length, hash);
        else if (comparison->is_key[i])
            hash = hash_mix(hash, values[i].type == VALUE_NULL ? UINT64_MAX : (uint64_t)values[i].integer);
    return hash;
}

/* A group that is missing on one side had no runs there, unless a floor hides it or its day may be before the data. */
static void fill_missing(struct period_comparison *comparison, size_t side)
{
    bool had_no_runs =
        !comparison->has_floor && comparison->data[side] >= (comparison->is_by_time ? HAS_DATA : HAS_LAST_PART);
    struct value *values = comparison->values[side];
    const struct value *other = comparison->values[!side];
    for (size_t i = 0; i < comparison->own_count; i++)
        values[i] = comparison->is_key[i] ? other[i] : NULL_VALUE;
    for (size_t i = 0; i < comparison->numbers.count && had_no_runs; i++) {
        const struct compared_column *number = &comparison->numbers.items[i];
        if (number->adds_up && other[number->column].type != VALUE_NULL)
            values[number->column] = integer_value(0);
    }
}

/* Either row may be NULL. */
static const struct value *merge_rows(struct period_comparison *comparison, const char *present, const char *previous)
{
    const char *rows[] = {present, previous};
    for (size_t side = 0; side < 2; side++)
        if (rows[side])
            table_row(comparison->tables[side], rows[side], comparison->values[side]);
    if (!present || !previous)
        fill_missing(comparison, present != NULL);
    struct value *out = mempcpy(comparison->out, comparison->values[0], comparison->own_count * sizeof *out);
    for (size_t i = 0; i < comparison->numbers.count; i++) {
        const struct compared_column *number = &comparison->numbers.items[i];
        const struct value *now = &comparison->values[0][number->column],
                           *before = &comparison->values[1][number->column];
        double change = value_number(now) - value_number(before);
        bool is_whole = now->type == VALUE_INTEGER && before->type == VALUE_INTEGER && fabs(change) < 1e18;
        *out++ = *before;
        *out++ = is_whole ? integer_value(now->integer - before->integer) : real_value(change);
        if (!number->is_percent)
            *out++ = real_value(100 * change / fabs(value_number(before)));
    }
    for (size_t side = 2; side--;) {
        *out++ = integer_value(comparison->tables[side]->since);
        *out++ = integer_value(comparison->tables[side]->until);
    }
    return comparison->out;
}

static void add_rows(struct period_comparison *comparison)
{
    const struct table *table = comparison->tables[0], *previous = comparison->tables[1];
    struct map earlier = MAP_OF(struct earlier_row);
    for (size_t i = 0; i < previous->rows.count; i++)
        ((struct earlier_row *)map_put(&earlier, &(uint64_t){hash_of_keys(comparison, 1, previous->rows.items[i])}))
            ->row = previous->rows.items[i];
    for (size_t i = 0; i < table->rows.count; i++) {
        struct earlier_row *match = map_put(&earlier, &(uint64_t){hash_of_keys(comparison, 0, table->rows.items[i])});
        table_add_row(comparison->merged, merge_rows(comparison, table->rows.items[i], match->row));
        match->row = NULL;
    }
    /* The period before may have a day or an hour that this one lacks, and it was read without the floor. */
    for (size_t i = 0; i < earlier.count && !comparison->is_by_time && !comparison->has_floor; i++) {
        const struct earlier_row *unmatched = map_at(&earlier, i);
        if (unmatched->row)
            table_add_row(comparison->merged, merge_rows(comparison, NULL, unmatched->row));
    }
    if (table->total || previous->total)
        table_set_total(comparison->merged, merge_rows(comparison, table->total, previous->total));
    map_release(&earlier);
}

void compare_tables(struct table *table, const struct table *previous, const struct definition *definition,
                    const enum period_data data[2], bool has_floor)
{
    size_t count = table->columns.count;
    struct value *values = allocate(6 * count + 4, sizeof *values);
    /* The table gets new columns and rows. The old rows stay in its arena. */
    struct table present = *table;
    memset(&table->columns, 0, sizeof table->columns);
    memset(&table->rows, 0, sizeof table->rows);
    struct period_comparison comparison = {{&present, previous},
                                           data,
                                           has_floor,
                                           table,
                                           .is_key = allocate(count, sizeof(bool)),
                                           .values = {values, values + count},
                                           .out = values + 2 * count};
    classify_columns(&comparison, definition);
    add_columns(&comparison);
    add_rows(&comparison);
    free(present.columns.items);
    free(present.rows.items);
    free(comparison.numbers.items);
    free(comparison.is_key);
    free(values);
}
