/*
 * Keeps what is derived in step with the facts. Whatever can change a run's figures from outside only marks it dirty;
 * before a commit each dirty run is taken out of the sums, derived again and put back.
 */
#pragma once

#include "store/runs.h"

/* Derives the figures of a run that has its steps, stores it and counts it. `old` is NULL, or the run as it was. */
void refresh_save(struct store *store, struct run *run, const struct run *old);

/* Removes a stored run, and takes it out of the sums. */
void refresh_remove(struct store *store, const struct run *run);

void refresh_mark(struct store *store, int64_t run_id);

/* Marks the runs whose ids are the first column of the query. */
void refresh_mark_rows(struct store *store, sqlite3_stmt *rows);

/* After runs were renamed or deleted in bulk, or the time zone changed: works out all sums and groups again. */
void refresh_everything(struct store *store);

/* After the site's declared releases of Slurm changed. */
void refresh_gpu_runs(struct store *store);

/* The transaction's state of GPU telemetry; see overlay.h. */
struct telemetry_changes *refresh_overlay(struct store *store);

/* Refreshes the dirty runs and stores the sums. store_commit calls it. */
void refresh_settle(struct store *store);
void refresher_release(struct store *store);
