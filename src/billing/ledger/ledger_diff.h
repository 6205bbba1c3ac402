/* Compares the runs that a closed month was billed for with those that the history has now. */
#pragma once

#include "billing/ledger/ledger.h"

/*
 * Visits the changes that would bring the ledger up to date. A billed run that was forgotten is no change, and neither
 * is one that came back knowing less, under another cluster's name, or read in another zone. `lost_ids`, a set
 * of int64_t, gets the stored_id of each such run. Both `visit` and `lost_ids` may be NULL.
 */
void ledger_diff(struct ledger *ledger, const struct billing_month *month, billable_visitor *visit, void *context,
                 struct map *lost_ids);
