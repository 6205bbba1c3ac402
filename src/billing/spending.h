/* How much of each budget is gone, and when it runs out. */
#pragma once

#include "billing/ledger/ledger.h"
#include "billing/terms/budgets.h"

/* Remembers the lines of each stretch of time that it was asked about. */
struct spending {
    struct ledger ledger;
    struct map stretches;
};

struct outlook {
    int64_t used, daily; /* in millionths; UNKNOWN if none of the usage has a price or a known amount */
    int64_t runs_out;    /* a day, past or to come, or UNKNOWN if nothing is being used */
    bool is_partial;     /* some usage is left out, for lack of a price or of a known amount */
};

void spending_init(struct spending *spending, struct store *store);

/* The daily rate is that of the last 30 days, or of the time since the budget began. */
bool spending_outlook(struct spending *spending, const struct term *budget, int64_t now, struct outlook *outlook,
                      struct error *error);
void spending_release(struct spending *spending);
