/* The rate card: what an hour of each resource costs, for whom and when. */
#pragma once

#include "billing/terms/editions.h"
#include "slurm/measures.h"

/* `charge max` chooses among the first three. The order is part of the database format. */
enum resource {
    RESOURCE_CPU,
    RESOURCE_MEM,
    RESOURCE_GPU,
    RESOURCE_NODE,
    RESOURCE_BILLING,
    RESOURCE_ENERGY,
    RESOURCE_OTHER /* any other TRES, such as a licence */
};

struct resource_info {
    const char *names; /* with commas between, the proper one first */
    const char *unit;
    enum measure measure;
    int64_t per_unit; /* of the measure */
};

extern const struct resource_info resources[RESOURCE_OTHER + 1];

enum resource resource_named(struct slice name);
symbol resource_symbol(enum resource resource);

/* What a row can name. A row that names an earlier one beats any that does not. */
enum selector {
    SELECT_ACCOUNT,
    SELECT_QOS,
    SELECT_GPU_TYPE,
    SELECT_PARTITION,
    SELECT_CLUSTER,
    SELECTOR_COUNT
};

extern const char *const selector_names[SELECTOR_COUNT];

struct rate {
    struct rate_key {
        symbol resource, names[SELECTOR_COUNT]; /* in lower case; 0 matches everything */
    } key;
    struct window validity;
    int64_t price, line;
};

struct card {
    symbol currency;          /* 0 if there is no card */
    ARRAY(struct rate) rates; /* those with one key together, the latest first */
    struct map firsts;        /* of each key in `rates` */
    uint32_t shapes;          /* a bit for each combination of selectors that a row names */
    ARRAY(symbol) priced;     /* the resources */
};

extern const struct sheet_kind card_kind;

/* Dates are read in that zone. Release the card also on failure. */
bool card_from_sheet(struct card *card, const struct sheet *sheet, const struct zone *zone, struct error *error);

/* An edition of UNKNOWN gives a card that prices nothing. */
void card_load(struct card *card, struct store *store, int64_t edition, const struct zone *zone);

/* The row that holds for a resource of a run with those names, in any letter case, or NULL. */
const struct rate *card_find(const struct card *card, struct rate_key run, int64_t time);
void card_add_changes(const struct card *card, struct times *changes);
void card_release(struct card *card);

/* Shows a card, and flags the rows that never apply. */
void card_show(struct store *store, const struct sheet *sheet, struct table *table);
