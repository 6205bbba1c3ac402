/* Runs a report's SQL once, for one window. */
#pragma once

#include "report/report.h"

struct outcome {
    int64_t shown_since;  /* given: UNKNOWN, or buckets are labelled as if the window began then */
    struct window extent; /* the part of history that has data for the report */
};

/* Fills an empty table with rows that are not yet in order. */
enum exit_status execute_report(struct store *store, const struct definition *definition, const struct request *request,
                                struct table *table, struct outcome *outcome, struct error *error);
