#include "store/bulk.h"

#include "base/buffer.h"

enum {
    ROWS = 32
};

/* In `bound`, for a parameter that holds text. No value is this number. */
#define HOLDS_TEXT (UNKNOWN + 1)

void bulk_init(struct bulk *bulk, struct db *db, const char *head, size_t columns)
{
    *bulk =
        (struct bulk){db, format_text("%s", head), columns, .values = allocate(ROWS * columns, sizeof *bulk->values),
                      .bound = allocate(ROWS * columns, sizeof *bulk->bound)};
    for (size_t i = 0; i < ROWS * columns; i++)
        bulk->bound[i] = UNKNOWN;
}

static sqlite3_stmt *prepare_for(const struct bulk *bulk, size_t rows)
{
    struct buffer sql = {0};
    buffer_format(&sql, "%s VALUES ", bulk->head);
    for (size_t i = 0; i < rows * bulk->columns; i++)
        buffer_add_text(&sql, i == 0 ? "(?" : i % bulk->columns ? ",?" : "),(?");
    buffer_add_char(&sql, ')');
    sqlite3_stmt *statement = db_prepare(bulk->db, buffer_text(&sql));
    buffer_release(&sql);
    return statement;
}

static void bind(sqlite3_stmt *statement, size_t index, struct bulk_value value)
{
    if (value.text)
        sqlite3_bind_text(statement, (int)index + 1, value.text, (int)value.number, SQLITE_STATIC);
    else if (known(value.number))
        sqlite3_bind_int64(statement, (int)index + 1, value.number);
    else
        sqlite3_bind_null(statement, (int)index + 1);
}

static void write_all_at_once(struct bulk *bulk)
{
    if (!bulk->many)
        bulk->many = prepare_for(bulk, ROWS);
    for (size_t i = 0; i < ROWS * bulk->columns; i++) {
        struct bulk_value value = bulk->values[i];
        if (value.text || value.number != bulk->bound[i])
            bind(bulk->many, i, value);
        bulk->bound[i] = value.text ? HOLDS_TEXT : value.number;
    }
    db_next(bulk->db, bulk->many);
}

static void write_one_by_one(struct bulk *bulk)
{
    if (!bulk->one)
        bulk->one = prepare_for(bulk, 1);
    for (size_t row = 0; row < bulk->count; row++) {
        for (size_t i = 0; i < bulk->columns; i++)
            bind(bulk->one, i, bulk->values[row * bulk->columns + i]);
        db_next(bulk->db, bulk->one);
    }
}

void bulk_flush(struct bulk *bulk)
{
    if (!bulk->count)
        return;
    if (bulk->count == ROWS)
        write_all_at_once(bulk);
    else
        write_one_by_one(bulk);
    bulk->count = 0;
    arena_clear(&bulk->texts);
}

struct bulk_value *bulk_row(struct bulk *bulk)
{
    if (bulk->count == ROWS)
        bulk_flush(bulk);
    return bulk->values + bulk->count++ * bulk->columns;
}

void bulk_release(struct bulk *bulk)
{
    sqlite3_finalize(bulk->one);
    sqlite3_finalize(bulk->many);
    arena_release(&bulk->texts);
    free(bulk->head);
    free(bulk->values);
    free(bulk->bound);
}
