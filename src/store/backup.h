/* A copy of the database that is whole, also while others use it. */
#pragma once

#include "store/store.h"

/*
 * Writes the copy beside its target, verifies it and renames it. The only database that it replaces is an earlier
 * backup of this one. After a failure the target is as it was.
 */
bool store_back_up(struct store *store, const char *target, struct error *error);
