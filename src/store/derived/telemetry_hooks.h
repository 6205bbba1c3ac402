/*
 * What refresh.c needs from GPU telemetry, which lies over the runs. src/telemetry/telemetry.c implements it, because
 * that layer in turn reads runs and marks them dirty.
 */
#pragma once

#include "store/runs.h"

/* One transaction's state. It costs next to nothing in a database without telemetry. */
struct telemetry_changes;

struct telemetry_changes *overlay_open(struct store *store);

/* The run's true mean utilization in millionths, or UNKNOWN. */
int64_t overlay_mean_ppm(struct telemetry_changes *changes, const struct run *run);

/* A run was stored, changed or removed: `before` or `after` may be NULL. */
void overlay_run_changed(struct telemetry_changes *changes, const struct run *before, const struct run *after);

/* Runs were renamed or deleted in bulk, or the time zone changed. */
void overlay_review(struct telemetry_changes *changes);

/* Attributes again what has changed, and marks dirty the runs whose mean it moved. The runs must be settled. */
void overlay_settle(struct telemetry_changes *changes);
void overlay_close(struct telemetry_changes *changes);
