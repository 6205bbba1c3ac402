/* A copy of the runs for other programs to read, without what they should not see. */
#pragma once

#include "store/store.h"

/* Writes it beside `path` and renames it. The only database that it replaces is another snapshot. */
bool snapshot_publish(struct store *source, const char *path, bool anonymous, struct error *error);

/* Adds what a snapshot has for the speed of Grafana. The sums must be up to date. */
void snapshot_make_tables(struct store *store);
