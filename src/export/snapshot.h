/* A copy of the runs for other programs to read, without what they should not see. */
#pragma once

#include "store/store.h"

/* Whether the path is one of our databases and no snapshot, and so must not be replaced by one. */
bool snapshot_would_destroy(const char *path);

/* Writes it beside `path` and renames it, or exits. */
void snapshot_publish(struct store *source, const char *path, bool anonymous);
