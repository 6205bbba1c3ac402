/*
 * What refresh.c needs from GPU telemetry, which lies over the runs. src/telemetry/telemetry.c implements it, because
 * that layer in turn reads runs and marks them dirty.
 */
#pragma once

#include "store/runs.h"

/* One transaction's state. It costs next to nothing in a database without telemetry. */
struct overlay;

struct overlay *overlay_open(struct store *store);

/* The run's true mean utilization in millionths, or UNKNOWN. */
int64_t overlay_mean_ppm(struct overlay *overlay, const struct run *run);

/* A run was stored, changed or removed: `before` or `after` may be NULL. */
void overlay_run_changed(struct overlay *overlay, const struct run *before, const struct run *after);

/* Runs were renamed or deleted in bulk, or the time zone changed. */
void overlay_review(struct overlay *overlay);

/* Attributes again what has changed, and marks dirty the runs whose mean it moved. The runs must be settled. */
void overlay_settle(struct overlay *overlay);
void overlay_close(struct overlay *overlay);
