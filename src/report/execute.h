/* Executes a report's SQL once, for one window. */
#pragma once

#include "report/report.h"
#include "report/report_time.h"

struct execution_context {
    /* Given. The request has the window that the user asked for, and the plan says which part is read instead. */
    struct comparison_plan plan;
    /* Found. */
    bool has_floor;            /* the rows depend on :floor, so a group without a row may have had runs */
    bool counts_more;          /* see report_time_counts_more */
    ARRAY(bool) is_comparable; /* for each row, if something is compared; the caller frees the items */
    bool is_total_comparable;
};

/* Fills an empty table with rows that are not yet in order. */
bool execute_report(struct store *store, const struct definition *definition, const struct request *request,
                    struct table *table, struct execution_context *context, struct error *error);
