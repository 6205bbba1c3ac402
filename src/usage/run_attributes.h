/* What `usage` can tell runs apart by, besides their groups and statuses. Each combination of values gets a number. */
#pragma once

#include "store/runs.h"
#include "write/table.h"

enum {
    ATTRIBUTE_COUNT = DIMENSION_COUNT + 13 /* the dimensions come first; the sums know only those */
};

struct run_attributes {
    uint32_t used;       /* a bit for each fact */
    unsigned dimensions; /* those of the bits that are dimensions */
    size_t of_runs;      /* how many of the others are used */
    struct map combinations;
};

const char *attribute_name(size_t fact);
void run_attributes_init(struct run_attributes *attributes, uint32_t used);

/* Adds the SQL, over "runs r", for the `of_runs` columns that run_attributes_number reads. */
void run_attributes_add_columns(const struct run_attributes *attributes, struct buffer *sql);

uint32_t run_attributes_combine(struct run_attributes *attributes, const uint32_t names[DIMENSION_COUNT],
                                sqlite3_stmt *row);

/* `row` begins with those columns, and may be NULL if there are none. */
static inline uint32_t run_attributes_number(struct run_attributes *attributes, const uint32_t names[DIMENSION_COUNT],
                                             sqlite3_stmt *row)
{
    return attributes->used ? run_attributes_combine(attributes, names, row) : 0;
}

/* Sets the values of the used facts, among ATTRIBUTE_COUNT. */
void run_attributes_values(const struct run_attributes *attributes, struct store *store, uint32_t number,
                           struct value *values);
void run_attributes_release(struct run_attributes *attributes);
