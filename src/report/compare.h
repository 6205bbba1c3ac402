/* Sets a report beside the same report for the period before. */
#pragma once

#include "report/definition.h"
#include "report/window.h"

/* As many whole months or days as the window has, or else as many seconds. */
struct window window_before(struct window window);

/*
 * Adds previous_X, X_change and X_change_pct to `table` for each of its numbers, from the row of `previous` that has
 * the same keys. `has_data` says for each of the two whether the database covers any of its period.
 */
void compare_tables(struct table *table, const struct table *previous, const struct definition *definition,
                    const bool has_data[2]);
