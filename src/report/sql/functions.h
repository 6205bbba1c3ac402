/* The SQL functions that reports and their relations use. docs/own-reports.md describes the public ones. */
#pragma once

#include "report/relations/relation.h"

struct functions;

struct functions *functions_attach(const struct relations *relations);

/* Adds the times at which hourly_price() can change. */
void functions_add_price_changes(struct functions *functions, struct times *changes);

/* Fails if budget_outlooks() did, if an application rule is wrong, or if PCRE2 gave up on one. */
bool functions_check(const struct functions *functions, struct error *error);

/* The statements that use the functions must have been finalized. */
void functions_release(struct functions *functions);

/* Adds a job's name without its numbers, and without the separators that those leave behind. */
void add_name_stem(struct buffer *stem, struct slice name);
