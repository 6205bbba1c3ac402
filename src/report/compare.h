/* Sets a report beside the same report for the period before. */
#pragma once

#include "base/time/window.h"
#include "report/definition.h"

/* What the database has of a period. */
enum period_data {
    HAS_NO_DATA,
    HAS_LAST_PART,
    HAS_DATA
};

/* As many whole months or days as the window has, or else as many seconds. */
struct window window_before(struct window window);

/*
 * Adds previous_X, X_change and X_change_pct to `table` for each of its numbers, from the row of `previous` that has
 * the same keys. `data` is for the periods of the two, in that order. With `has_floor`, a missing row is not 0.
 */
void compare_tables(struct table *table, const struct table *previous, const struct definition *definition,
                    const enum period_data data[2], bool has_floor);
