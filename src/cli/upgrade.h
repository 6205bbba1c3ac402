/* The part of an upgrade that needs the layers above the store. */
#pragma once

#include "store/store.h"

/*
 * Derives a database again under the present rules, inside the caller's transaction. `old_format` is the format
 * version that its tables had before that transaction. What that changes in closed months becomes corrections.
 */
bool upgrade_database(struct store *store, int64_t old_format, struct error *error);
