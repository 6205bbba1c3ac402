/* Executes a report's SQL once, for one window. */
#pragma once

#include "report/report.h"

struct execution_context {
    int64_t shown_since;  /* given: UNKNOWN, or buckets are labelled as if the window began then */
    struct window extent; /* found: the part of history that has data for the report */
    bool has_floor;       /* found: the rows depend on :floor, so a group without a row may have had runs */
};

/* Fills an empty table with rows that are not yet in order. */
bool execute_report(struct store *store, const struct definition *definition, const struct request *request,
                    struct table *table, struct execution_context *context, struct error *error);
