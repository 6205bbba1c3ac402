/* Writes rows many to a statement, which is several times faster than one at a time. */
#pragma once

#include "base/memory.h"
#include "store/db.h"

struct bulk_value {
    int64_t number;   /* UNKNOWN for NULL; for text, its length */
    const char *text; /* NULL unless it is text */
};

struct bulk {
    struct db *db;
    char *head; /* INSERT INTO table (columns) */
    size_t columns, count;
    struct bulk_value *values;
    int64_t *bound; /* what the large statement's parameters hold, so that equal numbers are not bound again */
    struct arena texts;
    sqlite3_stmt *one, *many;
};

void bulk_init(struct bulk *bulk, struct db *db, const char *head, size_t columns);

/* The values of the next row, all of which the caller sets. */
struct bulk_value *bulk_row(struct bulk *bulk);

static inline struct bulk_value bulk_number(int64_t number)
{
    return (struct bulk_value){number, NULL};
}

/* Copies the text. Empty text is NULL. */
static inline struct bulk_value bulk_text(struct bulk *bulk, struct slice text)
{
    if (!text.length)
        return bulk_number(UNKNOWN);
    return (struct bulk_value){(int64_t)text.length, arena_copy(&bulk->texts, text.data, text.length)};
}

/* Writes the rows that are waiting. Until then, queries do not see them. */
void bulk_flush(struct bulk *bulk);
void bulk_release(struct bulk *bulk);
