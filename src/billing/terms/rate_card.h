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

/* What a row can name. A row that names an earlier selector beats every row that leaves that selector empty. */
enum selector {
    SELECT_ACCOUNT,
    SELECT_QOS,
    SELECT_GPU_TYPE,
    SELECT_PARTITION,
    SELECT_CLUSTER,
    SELECTOR_COUNT
};

/* The columns of a card that follow its selectors. */
enum {
    RATE_RESOURCE = SELECTOR_COUNT, /* the last one in a struct term_key */
    RATE_FROM,
    RATE_UNTIL,
    RATE_PRICE,
    RATE_CURRENCY
};

struct cluster_rename {
    symbol old_name, new_name;
};

/* An index of the rows of an edition, which must outlive it. */
struct card {
    struct edition edition;
    symbol currency;                      /* 0 if there are no rows */
    struct map rates;                     /* struct term_group; the names are in lower case, and 0 matches everything */
    uint32_t shapes;                      /* a bit for each combination of selectors that a row names */
    struct map priced;                    /* a set of the symbols of the resources */
    ARRAY(struct cluster_rename) renames; /* the oldest first */
};

extern const struct sheet_kind card_kind;

void card_init(struct card *card, const struct edition *edition);

/* Lets renamed clusters keep their prices: those that were renamed at that posting, or with INT64_MAX are now. */
void card_follow_renames(struct card *card, struct store *store, int64_t posting);

/* The row that prices a resource of a run with those names, in any letter case, or NULL. Its amount is the price. */
const struct term *card_find(const struct card *card, struct term_key run, int64_t time);
void card_release(struct card *card);

/* Adds a note for each row that no run in the history is priced by. */
void note_unused_rates(struct store *store, const struct edition *edition, struct table *table);
