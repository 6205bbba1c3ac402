/* Sets a report beside the same part of the period before. */
#pragma once

#include "report/report.h"

/*
 * Fills an empty table with the report, and adds previous_X, X_change and X_change_pct for each of its numbers. They
 * are unavailable where the period before lacks a part that this one has.
 */
bool execute_with_previous(struct store *store, const struct definition *definition, const struct request *request,
                           struct table *table, struct error *error);
