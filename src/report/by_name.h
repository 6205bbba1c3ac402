/* Stored reports, run by name. report_run_by_name and report_column in report/report.h do this without exiting. */
#pragma once

#include "report/report.h"

/* Fills an empty table, inside the caller's transaction, or exits. */
void run_stored_report(struct store *store, const char *name, const struct request *request, struct table *table);

/* The position of a column that the report must have. */
size_t column_of(const struct table *table, const char *name);
