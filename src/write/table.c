#include "write/table.h"

#include "base/decimal.h"
#include "base/text/text.h"
#include "store/db.h"

#include <math.h>

struct value integer_value(int64_t number)
{
    return known(number) ? (struct value){VALUE_INTEGER, .integer = number} : NULL_VALUE;
}

struct value real_value(double number)
{
    return isfinite(number) ? (struct value){VALUE_REAL, .real = number} : NULL_VALUE;
}

struct value text_value(struct slice text)
{
    return text.length ? (struct value){VALUE_TEXT, .text = text} : NULL_VALUE;
}

double value_number(const struct value *value)
{
    double number;
    if (value->type == VALUE_DECIMAL)
        return decimal_parse(value->text, &number) ? number : NAN;
    if (value->type == VALUE_INTEGER || value->type == VALUE_BOOLEAN)
        return (double)value->integer;
    return value->type == VALUE_REAL ? value->real : NAN;
}

struct table_column *table_add_column(struct table *table, const char *name, enum unit unit)
{
    struct table_column *column = ARRAY_PUSH(table->columns);
    *column =
        (struct table_column){arena_text(&table->arena, text_repair(slice_of(name), &table->arena)), .unit = unit};
    return column;
}

int table_find_column(const struct table *table, struct slice name)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (slice_is(name, table->columns.items[i].name))
            return (int)i;
    return -1;
}

static const char *pack(struct table *table, const struct value *values)
{
    struct buffer *packed = &table->packing;
    packed->length = 0;
    for (const struct value *value = values; value < values + table->columns.count; value++) {
        struct slice text = value->type >= VALUE_TEXT ? text_repair(value->text, &table->arena) : (struct slice){"", 0};
        char *out = buffer_reserve(packed, 2 + VARINT_WIDTH + text.length);
        *out++ = (char)value->type;
        if (value->type == VALUE_REAL) {
            out = mempcpy(out, &value->real, sizeof value->real);
        } else if (value->type >= VALUE_TEXT) {
            out = mempcpy(put_varint(out, text.length), text.data, text.length);
            *out++ = '\0';
        } else if (value->type != VALUE_NULL) {
            out = put_varint(out, (uint64_t)value->integer);
        }
        packed->length = (size_t)(out - packed->data);
    }
    return arena_copy(&table->arena, packed->data, packed->length);
}

static const char *unpack(const char *at, struct value *value)
{
    value->type = (enum value_type)(unsigned char)*at++;
    if (value->type == VALUE_REAL) {
        memcpy(&value->real, at, sizeof value->real);
        return at + sizeof value->real;
    }
    uint64_t number = value->type == VALUE_NULL ? 0 : take_varint(&at, at + VARINT_WIDTH);
    if (value->type < VALUE_TEXT) {
        value->integer = (int64_t)number;
        return at;
    }
    value->text = (struct slice){at, number};
    return at + number + 1;
}

void table_row(const struct table *table, const char *row, struct value *values)
{
    for (size_t i = 0; i < table->columns.count; i++)
        row = unpack(row, &values[i]);
}

bool table_next(struct table_cursor *cursor)
{
    const struct table *table = cursor->table;
    if (cursor->rows_read == table->rows.count) {
        free(cursor->values);
        return false;
    }
    if (!cursor->values)
        cursor->values = allocate(table->columns.count, sizeof *cursor->values);
    table_row(table, table->rows.items[cursor->rows_read++], cursor->values);
    return true;
}

void table_add_row(struct table *table, const struct value *values)
{
    *ARRAY_PUSH(table->rows) = pack(table, values);
}

void table_set_total(struct table *table, const struct value *values)
{
    table->total = pack(table, values);
}

void table_add_note(struct table *table, const char *format, ...)
{
    char note[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    *ARRAY_PUSH(table->notes) = arena_text(&table->arena, text_repair(slice_of(note), &table->arena));
}

struct sort_context {
    const struct sort_key *keys;
    size_t count;
    struct sort_value {
        double number; /* NAN for text and NULL */
        const char *text;
    } * values; /* `count` for each row */
};

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct sort_context *sorting = context;
    size_t row_a = *(const size_t *)first, row_b = *(const size_t *)second;
    const struct sort_value *a = &sorting->values[row_a * sorting->count],
                            *b = &sorting->values[row_b * sorting->count];
    for (size_t i = 0; i < sorting->count; i++) {
        int kind_a = a[i].text ? 1 : isnan(a[i].number) ? 2 : 0, kind_b = b[i].text ? 1 : isnan(b[i].number) ? 2 : 0;
        if (kind_a != kind_b)
            return kind_a - kind_b;
        int order = a[i].text && b[i].text ? strverscmp(a[i].text, b[i].text)
                                           : (a[i].number > b[i].number) - (a[i].number < b[i].number);
        if (order)
            return sorting->keys[i].descending ? -order : order;
    }
    return row_a < row_b ? -1 : 1;
}

void table_sort(struct table *table, const struct sort_key *keys, size_t count)
{
    size_t rows = table->rows.count;
    struct sort_context sorting = {keys, count, allocate(rows * count, sizeof *sorting.values)};
    struct value *values = allocate(table->columns.count, sizeof *values);
    size_t *order = allocate(rows, sizeof *order);
    for (size_t row = 0; row < rows; row++) {
        order[row] = row;
        table_row(table, table->rows.items[row], values);
        for (size_t i = 0; i < count; i++) {
            const struct value *value = &values[keys[i].column];
            sorting.values[row * count + i] =
                (struct sort_value){value_number(value), value->type == VALUE_TEXT ? value->text.data : NULL};
        }
    }
    qsort_r(order, rows, sizeof *order, compare_rows, &sorting);
    const char **sorted = allocate(rows, sizeof *sorted);
    for (size_t row = 0; row < rows; row++)
        sorted[row] = table->rows.items[order[row]];
    free(table->rows.items);
    table->rows.items = sorted;
    table->rows.capacity = rows;
    free(order);
    free(values);
    free(sorting.values);
}

void table_release(struct table *table)
{
    free(table->columns.items);
    free(table->rows.items);
    free(table->notes.items);
    arena_release(&table->arena);
    buffer_release(&table->packing);
    *table = EMPTY_TABLE;
}

struct value value_of_column(sqlite3_stmt *row, int column)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (struct value){VALUE_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return real_value(sqlite3_value_double(value));
    case SQLITE_NULL:
        return NULL_VALUE;
    default:
        return (struct value){VALUE_TEXT, .text = db_bytes(row, column)};
    }
}
