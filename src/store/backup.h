/* A copy of the database that is whole, also while others use it. */
#pragma once

#include "store/store.h"

/* Writes the copy beside its target, verifies it and renames it. Exits, and leaves the target as it was, otherwise. */
void store_back_up(struct store *store, const char *target);
