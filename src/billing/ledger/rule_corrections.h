/*
 * A rebuild may change the figures of a closed month. The difference becomes a correction like any other, and the
 * table rule_corrections records it, so that an invoice can tell it from late records.
 */
#pragma once

#include "billing/ledger/ledger.h"

/* Rebuilds the database, and records what that changes for each closed month. */
void rebuild_with_corrections(struct store *store);

/* Adds what rebuilds contributed to the corrections for the month `corrected` on the invoice of `month`. */
void rule_correction_lines(struct store *store, const struct billing_month *month, int64_t corrected,
                           struct map *lines);
