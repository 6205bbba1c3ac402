/* What `usage` can tell runs apart by, besides their groups and statuses. Each combination of values gets a number. */
#pragma once

#include "store/runs.h"
#include "write/table.h"

enum {
    ATTRIBUTE_COUNT = DIMENSION_COUNT + 13 /* the dimensions come first; the stored sums have only those */
};

#define ALL_DIMENSIONS ((1U << DIMENSION_COUNT) - 1)

extern const struct run_attribute {
    const char *name;
    const char *sql; /* over "runs r"; NULL for a dimension */
    bool is_text;
} all_run_attributes[];

struct run_attributes {
    uint32_t used;       /* a bit for each attribute */
    struct arena *arena; /* keeps their texts */
    struct map combinations, texts;
};

void run_attributes_init(struct run_attributes *attributes, uint32_t used, struct arena *arena);

/* The number of a run's combination. `row` begins with the `sql` of each used attribute that has one. */
uint32_t run_attributes_number(struct run_attributes *attributes, const uint32_t names[DIMENSION_COUNT],
                               sqlite3_stmt *row);

/* The number in `fewer`, which uses only some of the attributes, of one of the combinations. */
uint32_t run_attributes_narrow(const struct run_attributes *attributes, uint32_t number, struct run_attributes *fewer);

/* Sets the values of a combination's attributes, among ATTRIBUTE_COUNT. */
void run_attributes_values(const struct run_attributes *attributes, struct store *store, uint32_t number,
                           struct value *values);
void run_attributes_release(struct run_attributes *attributes);
