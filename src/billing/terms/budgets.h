/* Budgets in money or hours, and how much of each is gone. */
#pragma once

#include "billing/terms/editions.h"

struct budget {
    symbol account, cost_center; /* either may be 0 */
    struct window validity;
    symbol unit;     /* cpu_hours, gpu_hours or a currency */
    symbol resource; /* 0 for money */
    int64_t size;    /* in millionths */
};

struct budgets {
    ARRAY(struct budget) of;
};

extern const struct sheet_kind budgets_kind;

/* Those in force. The caller frees `of.items`. */
struct budgets budgets_load(struct store *store);

/* Remembers the lines of each stretch of time that it was asked about. */
struct spending {
    struct store *store;
    struct map stretches;
};

struct outlook {
    int64_t used, daily; /* in millionths; UNKNOWN if none of the usage has a price or a known amount */
    int64_t runs_out;    /* a day, past or to come, or UNKNOWN if nothing is being used */
    bool is_partial;     /* some usage is left out for those reasons */
};

void spending_init(struct spending *spending, struct store *store);

/* The present rate is that of the last 30 days, or of the time since the budget began. */
struct outlook spending_outlook(struct spending *spending, const struct budget *budget, int64_t now);
void spending_release(struct spending *spending);
