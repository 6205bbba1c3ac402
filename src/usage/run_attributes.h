/* What `usage` can tell runs apart by, besides their groups and statuses. Each combination of values gets a number. */
#pragma once

#include "store/runs.h"
#include "write/table.h"

enum {
    FACT_COUNT = DIMENSION_COUNT + 13 /* the dimensions come first; the sums know only those */
};

struct facts {
    uint32_t used;       /* a bit for each fact */
    unsigned dimensions; /* those of the bits that are dimensions */
    size_t of_runs;      /* how many of the others are used */
    struct map combinations;
};

const char *fact_name(size_t fact);
void facts_init(struct facts *facts, uint32_t used);

/* Adds the SQL, over "runs r", for the `of_runs` columns that facts_number reads. */
void facts_add_columns(const struct facts *facts, struct buffer *sql);

uint32_t facts_combine(struct facts *facts, const uint32_t names[DIMENSION_COUNT], sqlite3_stmt *row);

/* `row` begins with those columns, and may be NULL if there are none. */
static inline uint32_t facts_number(struct facts *facts, const uint32_t names[DIMENSION_COUNT], sqlite3_stmt *row)
{
    return facts->used ? facts_combine(facts, names, row) : 0;
}

/* Sets the values of the used facts, among FACT_COUNT. */
void facts_values(const struct facts *facts, struct store *store, uint32_t number, struct value *values);
void facts_release(struct facts *facts);
