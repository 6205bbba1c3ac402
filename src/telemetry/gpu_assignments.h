/* Records of which GPU a job held, and the site's map of Slurm's indexes. */
#pragma once

#include "telemetry/devices.h"

/* It names the GPU by `slurm_index`, `uuid` or `position`. A row of the map has NO_JOB, the first and one other. */
struct holding {
    int64_t job, step, time;
    symbol cluster, host, uuid;
    int64_t slurm_index, position;
};

#define EMPTY_HOLDING ((struct holding){.step = NOT_GIVEN, .slurm_index = NOT_GIVEN, .position = NOT_GIVEN})

/* True if it is new. A row of the map replaces the last one for its host and index. */
bool holding_store(struct store *store, const struct holding *holding);
