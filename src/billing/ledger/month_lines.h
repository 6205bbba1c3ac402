/* Works out what a month's invoice says: its usage, its credits, and the corrections of the closed months before it. */
#pragma once

#include "billing/pricing/pricer.h"

/* Adds the month's lines, rounded but not tidy: the stored ones if it is closed. */
void month_lines(struct store *store, const struct billing_month *month, struct map *lines);

/* Hands out the charges that make up the month's lines. Those of corrections take long to find. */
void month_charges(struct store *store, const struct billing_month *month, bool with_corrections,
                   struct charge_sink sink);

/* Changes when a closed month's usage does, or moves past a change of its terms. */
int64_t month_fingerprint(struct store *store, const struct billing_month *closed);

/* Whether anything that a closed month's bill depends on may have changed since its last count. */
bool needs_recount(struct store *store, const struct billing_month *closed);

/*
 * Adds a recount of a closed month, less all that was billed for it, as corrections in another month.
 * Returns whether it took any price from today's card.
 */
bool correction_lines(struct store *store, const struct billing_month *closed, int64_t billed_in, struct map *lines);

/* Adds the lines for the runs in a window of the month, on those terms. */
void usage_lines(struct store *store, const struct terms *terms, const struct billing_month *month,
                 struct window window, struct map *lines);

/* Adds a line for each manual credit of an open month. */
void credit_lines(struct store *store, const struct terms *terms, const struct billing_month *month, struct map *lines);
